//! A balanced kd-tree over photons, built in parallel, with a bounding box per node.

use glam::Vec3;
use rayon::prelude::*;

use crate::imaging::median;
use crate::kernel::dispatch::range_query;
use crate::kernel::integrator::Photon;
use crate::kernel::math::Bounds;

/// The minimum number of photons in a parallel task.
const MIN_PARALLEL_LEN: usize = 4096;

/// Longer slices are partitioned in parallel, around the median of `MEDIAN_SAMPLE_COUNT` samples.
const MIN_PARALLEL_PARTITION_LEN: usize = 1 << 15;
const MEDIAN_SAMPLE_COUNT: usize = 1024;
/// A parallel partition is kept if it misses the midpoint by less than this fraction (1/n) of half the length.
const IMBALANCE_DIVISOR: usize = 8;
/// The approximate number of photons from whose bounds a node's split axis is chosen.
const AXIS_SAMPLE_COUNT: usize = 64;
const MIN_CHUNKS_PER_TASK: usize = 16;

/// Each node splits its photons near the median of its longest axis. Nodes are stored in depth-first order.
#[derive(Default)]
pub(super) struct BoundedKdTree {
    node_bounds: Vec<Bounds>,
    /// Sorted by leaf.
    photons: Vec<Photon>,
    /// Leaf `i` holds `photons[leaf_offsets[i]..leaf_offsets[i + 1]]`.
    leaf_offsets: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct PhotonRef {
    position: Vec3,
    chunk_index: u32,
    photon_index: u32,
}

impl BoundedKdTree {
    /// Builds a tree whose leaves hold at most about `leaf_size` photons.
    pub fn new(chunks: &[Vec<Photon>], leaf_size: usize) -> Self {
        let mut photon_refs = collect_photon_refs(chunks);
        if photon_refs.is_empty() {
            return Self::default();
        }
        let leaf_count = photon_refs.len().div_ceil(leaf_size).next_power_of_two();
        let mut node_bounds = vec![Bounds::EMPTY; 2 * leaf_count - 1];
        let mut leaf_offsets = vec![photon_refs.len() as u32; leaf_count + 1];
        build_subtree(&mut photon_refs, 0, &mut node_bounds, &mut leaf_offsets[..leaf_count]);
        let photons = photon_refs
            .par_iter()
            .with_min_len(MIN_PARALLEL_LEN)
            .map(|photon_ref| chunks[photon_ref.chunk_index as usize][photon_ref.photon_index as usize]);
        Self { node_bounds, photons: photons.collect(), leaf_offsets }
    }

    pub fn leaf_count(&self) -> usize {
        self.leaf_offsets.len().saturating_sub(1)
    }

    #[inline]
    pub fn get_leaf_photons(&self, leaf_index: usize) -> &[Photon] {
        &self.photons[self.leaf_offsets[leaf_index] as usize..self.leaf_offsets[leaf_index + 1] as usize]
    }

    /// Calls `visit` with the index of each leaf whose bounds, and those of all its ancestors, satisfy `overlaps`.
    #[inline]
    pub fn traverse(&self, overlaps: impl Fn(&Bounds) -> bool, visit: impl FnMut(usize)) {
        range_query::traverse_tree(&self.node_bounds, overlaps, visit);
    }
}

fn collect_photon_refs(chunks: &[Vec<Photon>]) -> Vec<PhotonRef> {
    let photon_count = chunks.iter().map(Vec::len).sum();
    let mut photon_refs: Vec<_> =
        rayon::iter::repeat_n(PhotonRef::default(), photon_count).with_min_len(MIN_PARALLEL_LEN).collect();
    let mut remaining = &mut photon_refs[..];
    let chunk_slices: Vec<_> = chunks.iter().filter_map(|photons| remaining.split_off_mut(..photons.len())).collect();
    chunk_slices.into_par_iter().zip(chunks).enumerate().with_min_len(MIN_CHUNKS_PER_TASK).for_each(
        |(chunk_index, (chunk_slice, photons))| {
            for ((photon_ref, photon), photon_index) in chunk_slice.iter_mut().zip(photons).zip(0..) {
                *photon_ref = PhotonRef { position: photon.position, chunk_index: chunk_index as u32, photon_index };
            }
        },
    );
    photon_refs
}

/// Partitions `photon_refs` near their median along `axis`, and returns the length of the lower part.
fn partition_at_median(photon_refs: &mut [PhotonRef], axis: usize) -> usize {
    let half = photon_refs.len() / 2;
    if photon_refs.len() > MIN_PARALLEL_PARTITION_LEN {
        let pivot = median(
            photon_refs
                .iter()
                .step_by(photon_refs.len() / MEDIAN_SAMPLE_COUNT)
                .map(|photon_ref| photon_ref.position[axis]),
        );
        let low_count = partition_in_parallel(photon_refs, &|photon_ref| Some(photon_ref.position[axis]) < pivot);
        // Many equal coordinates can unbalance the partition; the exact selection below handles those.
        if low_count.abs_diff(half) < half / IMBALANCE_DIVISOR {
            return low_count;
        }
    }
    photon_refs.select_nth_unstable_by(half, |a, b| a.position[axis].total_cmp(&b.position[axis]));
    half
}

/// Moves the elements that satisfy `is_low` to the front, and returns their count.
fn partition_in_parallel(photon_refs: &mut [PhotonRef], is_low: &(impl Fn(&PhotonRef) -> bool + Sync)) -> usize {
    if photon_refs.len() <= 2 * MIN_PARALLEL_LEN {
        return (0..photon_refs.len()).fold(0, |low_count, index| {
            photon_refs.swap(low_count, index);
            low_count + usize::from(is_low(&photon_refs[low_count]))
        });
    }
    let (front, back) = photon_refs.split_at_mut(photon_refs.len() / 2);
    let (front_low_count, back_low_count) =
        rayon::join(|| partition_in_parallel(front, is_low), || partition_in_parallel(back, is_low));
    let swap_count = (front.len() - front_low_count).min(back_low_count);
    front[front_low_count..][..swap_count].swap_with_slice(&mut back[back_low_count - swap_count..back_low_count]);
    front_low_count + back_low_count
}

/// Fills `node_bounds` and `leaf_offsets` for one subtree. `offset` is the index of its first photon in the tree.
fn build_subtree(photon_refs: &mut [PhotonRef], offset: u32, node_bounds: &mut [Bounds], leaf_offsets: &mut [u32]) {
    let compute_strided_bounds =
        |stride| Bounds::from_points(photon_refs.iter().step_by(stride).map(|photon_ref| photon_ref.position));
    if let [leaf_offset] = leaf_offsets {
        *leaf_offset = offset;
        node_bounds[0] = compute_strided_bounds(1);
        return;
    }
    let low_count = partition_at_median(
        photon_refs,
        compute_strided_bounds(1 + photon_refs.len() / AXIS_SAMPLE_COUNT).size().max_position(),
    );
    let (low_refs, high_refs) = photon_refs.split_at_mut(low_count);
    let (root_bounds, descendant_bounds) = node_bounds.split_first_mut().expect("node_bounds is not empty");
    let (low_bounds, high_bounds) = descendant_bounds.split_at_mut(descendant_bounds.len() / 2);
    let (low_offsets, high_offsets) = leaf_offsets.split_at_mut(leaf_offsets.len() / 2);
    let mut build_low = || build_subtree(low_refs, offset, low_bounds, low_offsets);
    let mut build_high = || build_subtree(high_refs, offset + low_count as u32, high_bounds, high_offsets);
    if low_count > MIN_PARALLEL_LEN {
        rayon::join(build_low, build_high);
    } else {
        build_low();
        build_high();
    }
    *root_bounds = low_bounds[0].union(high_bounds[0]);
}
