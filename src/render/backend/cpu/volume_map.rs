//! The volume photon map. kiddo has no range query along a ray, so this traverses a [`BoundedKdTree`] directly.

use std::array::from_fn;

use fearless_simd::{Level, dispatch};
use glam::Vec3;
use rayon::prelude::*;

use super::kd_tree::BoundedKdTree;
use crate::kernel::dispatch::range_query;
use crate::kernel::integrator::Photon;
use crate::kernel::math::Ray;

const PHOTONS_PER_LEAF: usize = 128;
const LANE_COUNT: usize = 16;
const MIN_LEAVES_PER_TASK: usize = 64;

/// Photon positions as a structure of arrays, for auto-vectorization. Unused lanes are NaN.
type PositionBlock = [[f32; LANE_COUNT]; 3];

#[derive(Default)]
pub(super) struct VolumePhotonMap {
    tree: BoundedKdTree,
    /// Indexed by leaf.
    position_blocks: Vec<Box<[PositionBlock]>>,
}

impl VolumePhotonMap {
    pub fn new(chunks: &[Vec<Photon>]) -> Self {
        let tree = BoundedKdTree::new(chunks, PHOTONS_PER_LEAF);
        let build_block = |photons: &[Photon]| {
            from_fn(|axis| from_fn(|lane| photons.get(lane).map_or(f32::NAN, |photon| photon.position[axis])))
        };
        let leaf_indices = (0..tree.leaf_count()).into_par_iter().with_min_len(MIN_LEAVES_PER_TASK);
        Self {
            position_blocks: leaf_indices
                .map(|leaf_index| tree.get_leaf_photons(leaf_index).chunks(LANE_COUNT).map(build_block).collect())
                .collect(),
            tree,
        }
    }

    /// See [`PhotonMaps::for_each_in_cone`](crate::kernel::integrator::PhotonMaps::for_each_in_cone).
    #[inline]
    pub fn for_each_in_cone(&self, ray: &Ray, radius: f32, growth: f32, mut visit: impl FnMut(&Photon)) {
        let simd_level = Level::new();
        self.tree.traverse(range_query::make_cone_overlap_test(ray, radius, growth), |leaf_index| {
            for (block, photons) in
                self.position_blocks[leaf_index].iter().zip(self.tree.get_leaf_photons(leaf_index).chunks(LANE_COUNT))
            {
                let mut lane_mask = dispatch!(simd_level, _ => compute_cone_lane_mask(block, ray, radius, growth));
                while lane_mask != 0 {
                    visit(&photons[lane_mask.trailing_zeros() as usize]);
                    lane_mask &= lane_mask - 1;
                }
            }
        });
    }
}

#[inline(always)]
fn compute_cone_lane_mask([x, y, z]: &PositionBlock, ray: &Ray, radius: f32, growth: f32) -> u32 {
    let mut lane_mask = 0;
    for lane in 0..LANE_COUNT {
        lane_mask |=
            u32::from(range_query::is_in_cone(Vec3::new(x[lane], y[lane], z[lane]), ray, radius, growth)) << lane;
    }
    lane_mask
}
