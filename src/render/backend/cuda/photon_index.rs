//! Builds a photon index on the GPU: sorts the photons by Morton code and computes the bounds of a balanced BVH.

use std::sync::Arc;

use super::executor::{ALIGNMENT, DeviceBuffer, Executor, Result, launch_kernel};
use super::photon_pass::StoredPhotons;
use crate::kernel::device::{
    ComputeMortonKeys, ComputeNodeBounds, DeviceSpan, PhotonIndexView, ReorderPhotons, SortKeys,
};
use crate::kernel::integrator::Photon;
use crate::kernel::math::Bounds;

const MAX_PHOTONS_PER_LEAF: u32 = 8;

pub struct PhotonIndex {
    photons: DeviceBuffer<Photon>,
    node_bounds: DeviceBuffer<Bounds>,
}

impl PhotonIndex {
    /// Returns `None` if there are no photons.
    pub fn build(executor: &Arc<dyn Executor>, stored: &StoredPhotons) -> Result<Option<Self>> {
        let StoredPhotons { count, bounds, .. } = *stored;
        if count == 0 {
            return Ok(None);
        }
        let leaf_count = count.div_ceil(MAX_PHOTONS_PER_LEAF).next_power_of_two();
        let keys = DeviceBuffer::zeroed(executor, count as usize)?;
        let photons = DeviceBuffer::zeroed(executor, count as usize)?;
        let index = Self { photons, node_bounds: DeviceBuffer::zeroed(executor, 2 * leaf_count as usize - 1)? };
        let key_kernel = ComputeMortonKeys { photons: stored.photons.span(), bounds, keys: keys.span() };
        let reorder_kernel = ReorderPhotons {
            keys: keys.span(),
            unsorted_photons: stored.photons.span(),
            sorted_photons: index.photons.span(),
        };
        let sort_rounds = SortKeys::generate_partner_masks(count).map(|round| (round, 0..count));
        let bounds_rounds = (0..=leaf_count.ilog2()).map(|level| (level, 0..leaf_count >> level));
        // SAFETY: every span is of a buffer that outlives the calls.
        unsafe {
            launch_kernel(executor, key_kernel, [(0, 0..count)], None)?;
            launch_kernel(executor, SortKeys { keys: keys.span() }, sort_rounds, None)?;
            launch_kernel(executor, reorder_kernel, [(0, 0..count)], None)?;
            launch_kernel(executor, ComputeNodeBounds(Self::view(Some(&index))), bounds_rounds, None)?;
        }
        Ok(Some(index))
    }

    /// Returns the kernels' view of `index`, which is empty for `None`.
    pub fn view(index: Option<&Self>) -> PhotonIndexView {
        match index {
            Some(index) => PhotonIndexView { photons: index.photons.span(), node_bounds: index.node_bounds.span() },
            None => PhotonIndexView {
                photons: DeviceSpan::new(ALIGNMENT as u64, 0),
                node_bounds: DeviceSpan::new(ALIGNMENT as u64, 0),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::kernel::dispatch::range_query::is_in_cone;
    use crate::kernel::integrator::{PhotonMaps, PhotonTechnique};
    use crate::kernel::math::Ray;
    use crate::kernel::sampling::Rng;
    use crate::render::backend::cuda::emulator::Emulator;

    #[test]
    fn range_queries_match_brute_force() {
        let executor: Arc<dyn Executor> = Arc::new(Emulator::default());
        let mut rng = Rng::new(1);
        let flat_extent = Vec3::new(1.0, 0.0, 1.0);
        for (count, size) in [
            (0, flat_extent),
            (1, flat_extent),
            (9, Vec3::ONE),
            (700, Vec3::ZERO),
            (1024, flat_extent),
            (3001, Vec3::ONE),
        ] {
            let mut sample_position = || size * rng.next_2d().extend(rng.next_1d()) - 0.5;
            let photons: Vec<_> = (0..count)
                .map(|path_index| Photon { position: sample_position(), path_index, ..Photon::default() })
                .collect();
            let bounds = Bounds::from_points(photons.iter().map(|photon| photon.position));
            let stored = StoredPhotons { photons: DeviceBuffer::upload(&executor, &photons).unwrap(), count, bounds };
            let index = PhotonIndex::build(&executor, &stored).unwrap();
            let maps = PhotonTechnique::ALL.map(|_| PhotonIndex::view(index.as_ref()));
            let find_paths_by_brute_force = |is_inside: &dyn Fn(Vec3) -> bool| -> Vec<_> {
                photons.iter().filter(|photon| is_inside(photon.position)).map(|photon| photon.path_index).collect()
            };
            for center in [(); 20].map(|()| sample_position()) {
                let direction = Vec3::new(0.48, 0.6, -0.64);
                let ray = Ray::new(center - 2.0 * direction, direction, 0.0);
                let mut sphere_paths = vec![];
                let mut cone_paths = vec![];
                maps.for_each_in_sphere(PhotonTechnique::CausticMap, center, 0.2, |photon| {
                    sphere_paths.push(photon.path_index)
                });
                maps.for_each_in_cone(&ray, 0.1, 0.01, |photon| cone_paths.push(photon.path_index));
                sphere_paths.sort();
                cone_paths.sort();
                assert_eq!(
                    sphere_paths,
                    find_paths_by_brute_force(&|point| point.distance_squared(center) <= 0.2 * 0.2),
                    "{count} photons in a box of size {size}"
                );
                assert_eq!(
                    cone_paths,
                    find_paths_by_brute_force(&|point| is_in_cone(point, &ray, 0.1, 0.01)),
                    "{count} photons in a box of size {size}"
                );
            }
        }
    }

    /// Range queries are correct for any order, so only this test detects a broken sort.
    #[test]
    fn collinear_photons_are_sorted_by_position() {
        let executor: Arc<dyn Executor> = Arc::new(Emulator::default());
        for count in [2, 3, 64, 65, 1000] {
            let build_photon = |path_index| Photon {
                position: Vec3::splat((path_index * 7 % count) as f32),
                path_index,
                ..Photon::default()
            };
            let photons: Vec<_> = (0..count).map(build_photon).collect();
            let bounds = Bounds::from_points(photons.iter().map(|photon| photon.position));
            let stored = StoredPhotons { photons: DeviceBuffer::upload(&executor, &photons).unwrap(), count, bounds };
            let index = PhotonIndex::build(&executor, &stored).unwrap();
            let mut visited_coordinates = Vec::new();
            let maps = PhotonTechnique::ALL.map(|_| PhotonIndex::view(index.as_ref()));
            maps.for_each_in_sphere(PhotonTechnique::CausticMap, Vec3::ZERO, 1e4, |photon| {
                visited_coordinates.push(photon.position.x as u32)
            });
            assert!(visited_coordinates.into_iter().eq(0..count), "count = {count}");
        }
    }
}
