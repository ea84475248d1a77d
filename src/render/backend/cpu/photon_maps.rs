//! The CPU's photon maps for one batch.

use glam::{Mat3, Vec3};
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rayon::prelude::*;

use super::kd_tree::BoundedKdTree;
use super::volume_map::VolumePhotonMap;
use crate::kernel::dispatch::range_query;
use crate::kernel::integrator::{Photon, PhotonMaps, PhotonTechnique};
use crate::kernel::math::Ray;

/// A surface map is split into kiddo trees of at most this many photons, which build in parallel and fit in cache.
const MAX_PHOTONS_PER_TREE: usize = 2048;

/// Applied to the points of a kiddo tree. kiddo cycles through the split axes, so without it a third of the splits
/// would be wasted on an axis-aligned floor.
const KD_TREE_ROTATION: Mat3 = Mat3::from_cols(
    Vec3::new(2.0 / 3.0, 2.0 / 3.0, -1.0 / 3.0),
    Vec3::new(-1.0 / 3.0, 2.0 / 3.0, 2.0 / 3.0),
    Vec3::new(2.0 / 3.0, -1.0 / 3.0, 2.0 / 3.0),
);

#[derive(Default)]
pub(in crate::render) struct CpuPhotonMaps {
    caustic: SurfacePhotonMap,
    indirect: SurfacePhotonMap,
    volume: VolumePhotonMap,
}

#[derive(Default)]
struct SurfacePhotonMap {
    top_level_tree: BoundedKdTree,
    leaf_trees: Vec<ImmutableKdTree<f32, 3>>,
}

impl CpuPhotonMaps {
    pub fn build_map(&mut self, technique: PhotonTechnique, chunks: &[Vec<Photon>]) {
        match technique {
            PhotonTechnique::CausticMap => self.caustic = SurfacePhotonMap::new(chunks),
            PhotonTechnique::IndirectMap => self.indirect = SurfacePhotonMap::new(chunks),
            PhotonTechnique::VolumeMap => self.volume = VolumePhotonMap::new(chunks),
            PhotonTechnique::SurfaceLightTracing | PhotonTechnique::VolumeLightTracing => {}
        }
    }
}

/// Transforms `point` to the space of the tree over `leaf_photons`. Its origin is the first photon, which preserves
/// precision far from the world origin.
#[inline]
fn to_kd_tree_space(point: Vec3, leaf_photons: &[Photon]) -> [f32; 3] {
    (KD_TREE_ROTATION * (point - leaf_photons[0].position)).into()
}

impl SurfacePhotonMap {
    fn new(chunks: &[Vec<Photon>]) -> Self {
        let top_level_tree = BoundedKdTree::new(chunks, MAX_PHOTONS_PER_TREE);
        let leaf_trees = (0..top_level_tree.leaf_count()).into_par_iter().map(|leaf_index| {
            let leaf_photons = top_level_tree.get_leaf_photons(leaf_index);
            let points: Vec<_> =
                leaf_photons.iter().map(|photon| to_kd_tree_space(photon.position, leaf_photons)).collect();
            ImmutableKdTree::new_from_slice(&points).expect("MAX_PHOTONS_PER_TREE is far below kiddo's limit")
        });
        Self { leaf_trees: leaf_trees.collect(), top_level_tree }
    }
}

impl PhotonMaps for CpuPhotonMaps {
    #[inline]
    fn for_each_in_sphere(
        &self,
        technique: PhotonTechnique,
        center: Vec3,
        radius: f32,
        mut visit: impl FnMut(&Photon),
    ) {
        let map = if technique == PhotonTechnique::CausticMap { &self.caustic } else { &self.indirect };
        map.top_level_tree.traverse(range_query::make_sphere_overlap_test(center, radius), |leaf_index| {
            let leaf_photons = map.top_level_tree.get_leaf_photons(leaf_index);
            (map.leaf_trees[leaf_index].query(&to_kd_tree_space(center, leaf_photons)))
                .within::<SquaredEuclidean<f32>>(radius * radius)
                .unsorted()
                .visit(|neighbor| visit(&leaf_photons[neighbor.item as usize]));
        });
    }

    #[inline]
    fn for_each_in_cone(&self, ray: &Ray, radius: f32, growth: f32, visit: impl FnMut(&Photon)) {
        self.volume.for_each_in_cone(ray, radius, growth, visit);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::kernel::sampling::Rng;

    /// Returns uniformly distributed photons in a box of extent `size`, whose components may be zero.
    fn generate_photons(count: usize, size: Vec3, rng: &mut Rng) -> Vec<Photon> {
        let build_photon = |path_index| Photon {
            position: size * rng.next_2d().extend(rng.next_1d()),
            path_index,
            ..Photon::default()
        };
        (0..count as u32).map(build_photon).collect()
    }

    /// Checks that each photon inside the query region was visited exactly once, and none outside it. Photons within
    /// 1e-5 of the boundary may be visited or not.
    fn matches_brute_force(photons: &[Photon], visited_paths: &[u32], depth_inside: impl Fn(Vec3) -> f32) -> bool {
        let mut visit_counts = vec![0; photons.len()];
        visited_paths.iter().for_each(|&path_index| visit_counts[path_index as usize] += 1);
        photons.iter().zip(visit_counts).all(|(photon, visit_count)| match depth_inside(photon.position) {
            depth if depth > 1e-5 => visit_count == 1,
            depth if depth < -1e-5 => visit_count == 0,
            _ => visit_count <= 1,
        })
    }

    fn check_range_queries(count: usize, size: Vec3, radius: f32, seed: u64) -> bool {
        let mut rng = Rng::new(seed);
        let photons = generate_photons(count, size, &mut rng);
        let chunks: Vec<_> = photons.chunks(1000).map(<[_]>::to_vec).collect();
        let mut maps = CpuPhotonMaps::default();
        maps.build_map(PhotonTechnique::CausticMap, &chunks);
        maps.build_map(PhotonTechnique::VolumeMap, &chunks);
        generate_photons(6, size, &mut rng).iter().all(|Photon { position: center, .. }| {
            let mut sphere_paths = Vec::new();
            let mut cone_paths = Vec::new();
            maps.for_each_in_sphere(PhotonTechnique::CausticMap, *center, radius, |photon| {
                sphere_paths.push(photon.path_index)
            });
            let direction = [Vec3::X, Vec3::new(0.48, 0.6, -0.64)][usize::from(rng.next_1d() < 0.5)];
            let ray = Ray::new(center - 2.0 * direction, direction, 0.0);
            maps.for_each_in_cone(&ray, radius, 0.01, |photon| cone_paths.push(photon.path_index));
            let depth_inside_cone = |point: Vec3| {
                let t = (point - ray.origin).dot(direction);
                radius + 0.01 * t - point.distance(ray.point_at(t))
            };
            matches_brute_force(&photons, &sphere_paths, |point| radius - point.distance(*center))
                && matches_brute_force(&photons, &cone_paths, depth_inside_cone)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn range_queries_match_brute_force(count in 0..9000usize, height in 0.0..1f32, radius in 0.001..0.3f32, seed: u64) {
            prop_assert!(check_range_queries(count, Vec3::new(1.0, height, 1.0), radius, seed));
        }
    }

    #[test]
    fn range_queries_on_degenerate_maps_match_brute_force() {
        let flat_extent = Vec3::new(1.0, 0.0, 1.0);
        for (count, size) in
            [(1_000_000, flat_extent), (1000, Vec3::ZERO), (5000, Vec3::ZERO), (1, flat_extent), (0, flat_extent)]
        {
            assert!(check_range_queries(count, size, 0.01, 7), "{count} photons in {size}");
        }
    }
}
