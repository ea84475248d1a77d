//! Partitions a range of primitives into the two children of a BVH node.

use glam::Vec4;

use super::primitive_ref::{PrimitiveRef, RangeBounds, SimdBounds};
use crate::kernel::shape::bvh::BVH_WIDTH;

/// Binning this many primitives finds nearly the same split as binning all, unless some are very large.
const BINNING_SAMPLE_COUNT: usize = 192;
/// Ranges of up to this length use 8 bins instead of 16.
const MAX_COARSE_BINNING_LEN: usize = 48;
/// A range has large primitives if max primitive size² × count exceeds this factor × range size². Uniformly tessellated
/// meshes stay far below it.
const LARGE_PRIMITIVE_FACTOR: f32 = 32.0;
/// 2^32 / φ, where φ is the golden ratio.
const GOLDEN_RATIO_STEP: u32 = 0x9e37_79b9;

/// Partitions `primitives` by binned SAH (Wald 2007). Returns the left count, or `None` if no split separates them.
///
/// Primitive size is a fourth split axis besides the centroid coordinates. It separates a floor or a wall from a finely
/// tessellated mesh in front of it.
pub(super) fn partition_by_sah(primitives: &mut [PrimitiveRef], range_bounds: &RangeBounds) -> Option<usize> {
    let max_primitive_size = range_bounds.max_primitive_size.max_element();
    let range_size = range_bounds.bounds.size().max_element();
    let has_large_primitives = max_primitive_size * max_primitive_size * primitives.len() as f32
        > LARGE_PRIMITIVE_FACTOR * range_size * range_size;
    match (primitives.len() <= MAX_COARSE_BINNING_LEN, has_large_primitives) {
        (true, false) => partition_by_binned_sah::<8, 3>(primitives, range_bounds),
        (false, false) => partition_by_binned_sah::<16, 3>(primitives, range_bounds),
        (_, true) => partition_by_binned_sah::<16, 4>(primitives, range_bounds),
    }
}

/// Partitions `primitives` at the median centroid along the longest axis, and returns the left count.
pub(super) fn partition_at_median(primitives: &mut [PrimitiveRef], range_bounds: &RangeBounds) -> usize {
    let axis = range_bounds.centroid_bounds.size().max_position();
    let median_index = primitives.len() / 2;
    let key = |primitive: &PrimitiveRef| primitive.bounds().doubled_centroid()[axis];
    primitives.select_nth_unstable_by(median_index, |a, b| key(a).total_cmp(&key(b)));
    median_index
}

fn partition_by_binned_sah<const BIN_COUNT: usize, const AXIS_COUNT: usize>(
    primitives: &mut [PrimitiveRef],
    range_bounds: &RangeBounds,
) -> Option<usize> {
    let low = range_bounds.centroid_bounds.min.extend(0.0);
    let span = range_bounds.centroid_bounds.size().extend(range_bounds.max_primitive_size.max_element());
    let scale = ((BIN_COUNT as f32 - 0.01) / span).min(Vec4::MAX);
    let to_bin_coordinates = |bounds: &SimdBounds| {
        let size = if AXIS_COUNT == 4 { bounds.size().max_element() } else { 0.0 };
        (bounds.doubled_centroid().extend(size) - low) * scale
    };

    let mut bins = [SahBins::<BIN_COUNT>::EMPTY; AXIS_COUNT];
    let mut add_to_bins = |primitive: &PrimitiveRef| {
        let bounds = primitive.bounds();
        for (bins, bin) in bins.iter_mut().zip(floor_to_bin_indices(to_bin_coordinates(&bounds))) {
            bins.bounds[bin % BIN_COUNT] = bins.bounds[bin % BIN_COUNT].union(bounds);
            bins.lane_counts[bin % BIN_COUNT] += primitive.lane_count();
        }
    };
    if AXIS_COUNT == 3 && primitives.len() > BINNING_SAMPLE_COUNT {
        // A golden-ratio sequence does not alias with the rows of a grid.
        let index = |step: u32| (u64::from(step.wrapping_mul(GOLDEN_RATIO_STEP)) * primitives.len() as u64) >> 32;
        (0..BINNING_SAMPLE_COUNT as u32).for_each(|step| add_to_bins(&primitives[index(step) as usize]));
    } else {
        primitives.iter().for_each(add_to_bins);
    }

    let splits = bins.iter().map(SahBins::find_best_split).enumerate();
    let (axis, (split_bin, cost)) = splits.min_by(|(_, a), (_, b)| a.1.total_cmp(&b.1))?;
    if cost == f32::INFINITY {
        return None;
    }
    // An unconditional swap avoids an unpredictable branch.
    let mut left_count = 0;
    let limit = Vec4::splat(split_bin as f32);
    for index in 0..primitives.len() {
        let goes_left = to_bin_coordinates(&primitives[index].bounds()).cmplt(limit).bitmask() >> axis & 1;
        primitives.swap(left_count, index);
        left_count += goes_left as usize;
    }
    (0 < left_count && left_count < primitives.len()).then_some(left_count)
}

/// Returns integers whose low bits are the floors of small `values`: adding 2^23 shifts the fraction out of the
/// mantissa.
#[inline(always)]
fn floor_to_bin_indices(values: Vec4) -> [usize; 4] {
    ((values - 0.5).max(Vec4::ZERO) + 8_388_608.0).to_array().map(|value| value.to_bits() as usize)
}

#[derive(Clone, Copy)]
struct SahBins<const BIN_COUNT: usize> {
    bounds: [SimdBounds; BIN_COUNT],
    lane_counts: [u32; BIN_COUNT],
}

impl<const BIN_COUNT: usize> SahBins<BIN_COUNT> {
    const EMPTY: Self = Self { bounds: [SimdBounds::EMPTY; BIN_COUNT], lane_counts: [0; BIN_COUNT] };

    /// Returns the first bin of the right side and the cost, the sum over both sides of half area × leaf count.
    #[inline]
    fn find_best_split(&self) -> (usize, f32) {
        // An empty side has infinite area and zero leaves, so its cost is NaN and is never selected.
        let cost =
            |bounds: SimdBounds, lane_count: u32| bounds.half_area() * lane_count.div_ceil(BVH_WIDTH as u32) as f32;
        let mut right_costs = [0.0; BIN_COUNT];
        let mut bounds = SimdBounds::EMPTY;
        let mut lane_count = 0;
        for bin in (1..BIN_COUNT).rev() {
            (bounds, lane_count) = (bounds.union(self.bounds[bin]), lane_count + self.lane_counts[bin]);
            right_costs[bin] = cost(bounds, lane_count);
        }
        let mut best = (0, f32::INFINITY);
        let mut bounds = SimdBounds::EMPTY;
        let mut lane_count = 0;
        for (split_bin, right_cost) in right_costs.into_iter().enumerate().skip(1) {
            (bounds, lane_count) =
                (bounds.union(self.bounds[split_bin - 1]), lane_count + self.lane_counts[split_bin - 1]);
            let total = cost(bounds, lane_count) + right_cost;
            best = std::hint::select_unpredictable(total < best.1, (split_bin, total), best);
        }
        best
    }
}
