//! Builds eight-wide BVHs: binary splits by the surface area heuristic (SAH), then the minimum-cost collapse into wide
//! nodes (Ylitie, Karras and Laine 2017).

mod collapse;
mod primitive_ref;
mod split;

pub(super) use collapse::WideBvhBuffers;
use glam::Vec3A;
pub(super) use primitive_ref::PrimitiveRef;
use primitive_ref::{RangeBounds, SimdBounds};

use crate::kernel::shape::bvh::{BVH_WIDTH, MAX_DEPTH};

/// Cost of intersecting a triangle packet or an object, relative to a node.
const LEAF_COST: f32 = 1.3;
/// Subtrees are built in parallel only if both have at least this many primitives.
const MIN_PRIMITIVES_PER_TASK: usize = 1024;
/// From this depth on, splits are at the median, which keeps any `u32` primitive count within `MAX_DEPTH`.
const MAX_SAH_DEPTH: usize = MAX_DEPTH - 32;
/// A leaf with at least this hit probability is split if that lowers the SAH cost.
const LEAF_SPLIT_PROBABILITY_THRESHOLD: f32 = 1.0 / 512.0;

/// A binary BVH with its primitives in leaf order.
pub(super) struct BinaryBvh {
    primitives: Vec<PrimitiveRef>,
    root: Option<BinaryNode>,
}

struct BinaryNode {
    bounds: SimdBounds,
    primitive_range: std::ops::Range<u32>,
    children: Option<Box<[BinaryNode; 2]>>,
    /// Entry `i` is the minimum cost of this subtree as at most `i + 1` children of a wide node.
    collapse_costs: [f32; BVH_WIDTH - 1],
    /// Whether a leaf is the cheapest representation of this subtree as a single child.
    is_leaf: bool,
}

impl BinaryBvh {
    pub fn build(mut primitives: Vec<PrimitiveRef>) -> Self {
        let root = (!primitives.is_empty()).then(|| BinaryNode::build(&mut primitives, 0, 0, None));
        Self { primitives, root }
    }
}

/// Estimates the probability that a ray in the BVH hits a box.
#[derive(Clone, Copy)]
struct SahCostModel {
    inverse_root_half_area: f32,
    inverse_root_size: Vec3A,
}

impl SahCostModel {
    fn from_root_bounds(root: &SimdBounds) -> Self {
        let reciprocal_or_zero = |value: f32| if value.is_normal() { value.recip() } else { 0.0 };
        Self {
            inverse_root_half_area: reciprocal_or_zero(root.half_area()),
            inverse_root_size: root.size().map(reciprocal_or_zero),
        }
    }

    /// Returns area / root area + volume / root volume: rays cross a box in proportion to its area and start in it in
    /// proportion to its volume. The volume term puts each wall of a room in a separate flat box.
    fn estimate_hit_probability(&self, bounds: &SimdBounds) -> f32 {
        bounds.half_area() * self.inverse_root_half_area + (bounds.size() * self.inverse_root_size).element_product()
    }
}

impl BinaryNode {
    fn build(
        primitives: &mut [PrimitiveRef],
        first_index: u32,
        depth: usize,
        cost_model: Option<SahCostModel>,
    ) -> Self {
        let range_bounds = RangeBounds::from_primitives(primitives);
        let bounds = range_bounds.bounds;
        let primitive_range = first_index..first_index + primitives.len() as u32;
        let cost_model = cost_model.unwrap_or_else(|| SahCostModel::from_root_bounds(&bounds));
        let hit_probability = cost_model.estimate_hit_probability(&bounds);
        let fits_leaf = primitives.len() <= BVH_WIDTH
            && primitives.iter().map(PrimitiveRef::lane_count).sum::<u32>() as usize <= BVH_WIDTH;
        if fits_leaf && (primitives.len() == 1 || hit_probability < LEAF_SPLIT_PROBABILITY_THRESHOLD) {
            return Self {
                bounds,
                primitive_range,
                children: None,
                collapse_costs: [LEAF_COST * hit_probability; BVH_WIDTH - 1],
                is_leaf: true,
            };
        }

        let split_index = (depth < MAX_SAH_DEPTH).then(|| split::partition_by_sah(primitives, &range_bounds)).flatten();
        let split_index = split_index.unwrap_or_else(|| split::partition_at_median(primitives, &range_bounds));
        let (left, right) = primitives.split_at_mut(split_index);
        let is_parallel = left.len().min(right.len()) >= MIN_PRIMITIVES_PER_TASK;
        let mut build_left = || Self::build(left, first_index, depth + 1, Some(cost_model));
        let mut build_right = || Self::build(right, first_index + split_index as u32, depth + 1, Some(cost_model));
        let child_pair = Box::new(if is_parallel {
            rayon::join(build_left, build_right).into()
        } else {
            [build_left(), build_right()]
        });

        let interior_cost = hit_probability + distribute_child_slots(&child_pair, BVH_WIDTH).cost;
        let is_leaf = fits_leaf && LEAF_COST * hit_probability <= interior_cost;
        let mut collapse_costs = [if is_leaf { LEAF_COST * hit_probability } else { interior_cost }; BVH_WIDTH - 1];
        for slot_count in 2..BVH_WIDTH {
            collapse_costs[slot_count - 1] =
                collapse_costs[slot_count - 2].min(distribute_child_slots(&child_pair, slot_count).cost);
        }
        Self { bounds, primitive_range, children: Some(child_pair), collapse_costs, is_leaf }
    }

    /// Appends the at most `slot_count` subtrees that represent this one among the children of a wide node.
    fn collect_wide_children<'a>(&'a self, slot_count: usize, children: &mut Vec<&'a Self>) {
        match &self.children {
            Some(child_pair) if slot_count > 1 && self.collapse_costs[slot_count - 1] < self.collapse_costs[0] => {
                collect_wide_children_of_pair(child_pair, slot_count, children)
            }
            _ => children.push(self),
        }
    }
}

fn collect_wide_children_of_pair<'a>(
    child_pair: &'a [BinaryNode; 2],
    slot_count: usize,
    children: &mut Vec<&'a BinaryNode>,
) {
    let left_slot_count = distribute_child_slots(child_pair, slot_count).left_slot_count;
    child_pair[0].collect_wide_children(left_slot_count, children);
    child_pair[1].collect_wide_children(slot_count - left_slot_count, children);
}

/// A division of the child slots of a wide node between two subtrees.
struct SlotDistribution {
    left_slot_count: usize,
    /// Total collapse cost of both subtrees.
    cost: f32,
}

/// Returns the minimum-cost division of `slot_count` slots.
#[inline(always)]
fn distribute_child_slots([left, right]: &[BinaryNode; 2], slot_count: usize) -> SlotDistribution {
    let candidates = (1..slot_count).map(|left_slot_count| SlotDistribution {
        left_slot_count,
        cost: left.collapse_costs[left_slot_count - 1] + right.collapse_costs[slot_count - left_slot_count - 1],
    });
    let initial = SlotDistribution { left_slot_count: slot_count / 2, cost: f32::INFINITY };
    candidates.fold(initial, |best, candidate| if candidate.cost < best.cost { candidate } else { best })
}
