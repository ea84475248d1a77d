//! Builds the light BVH for many-light sampling (Conty Estevez and Kulla 2018).

use super::bounds::{compute_aabb, merge_light_bounds};
use crate::kernel::light::{LightBounds, LightBvh, LightBvhNode};
use crate::kernel::math::{Bounds, INVALID_INDEX};

/// Owns the buffers behind [`LightBvh`].
#[derive(Clone, Debug, Default)]
pub struct LightBvhBuffers {
    nodes: Vec<LightBvhNode>,
    leaf_indices: Vec<u32>,
    local_root_index: u32,
}

#[derive(Clone, Copy)]
struct LightBvhLeaf {
    light: u32,
    bounds: LightBounds,
}

impl LightBvhBuffers {
    pub fn as_view(&self) -> LightBvh<'_> {
        LightBvh { nodes: &self.nodes, leaf_indices: &self.leaf_indices, local_lights_root: self.local_root_index }
    }

    /// Builds the BVH from the bounds of each light. Lights with `max_intensity` 0 are omitted.
    pub(super) fn build(light_bounds: &[LightBounds]) -> Self {
        let mut bvh = Self {
            nodes: Vec::new(),
            leaf_indices: vec![INVALID_INDEX; light_bounds.len()],
            local_root_index: INVALID_INDEX,
        };
        let all_leaves = (0..).zip(light_bounds).map(|(light, &bounds)| LightBvhLeaf { light, bounds });
        let mut leaves: Vec<_> = all_leaves.filter(|leaf| leaf.bounds.max_intensity > 0.0).collect();
        leaves.sort_by_key(|leaf| leaf.bounds.is_distant);
        let Some(&LightBvhLeaf { bounds: first, .. }) = leaves.first() else { return bvh };
        bvh.nodes.push(LightBvhNode {
            bounds: first,
            parent: INVALID_INDEX,
            first_child: INVALID_INDEX,
            light: INVALID_INDEX,
        });
        if !first.is_distant {
            // Local lights sort first, and the root split separates them from any distant lights.
            bvh.local_root_index = u32::from(leaves.iter().any(|leaf| leaf.bounds.is_distant));
        }
        bvh.build_subtree(0, &mut leaves);
        bvh
    }

    fn build_subtree(&mut self, index: u32, leaves: &mut [LightBvhLeaf]) {
        if let [LightBvhLeaf { light, bounds }] = *leaves {
            self.nodes[index as usize] = LightBvhNode { bounds, light, ..self.nodes[index as usize] };
            self.leaf_indices[light as usize] = index;
            return;
        }
        let first_child = self.nodes.len() as u32;
        let bounds = merge_light_bounds(&leaves.iter().map(|leaf| leaf.bounds).collect::<Vec<_>>());
        self.nodes[index as usize] = LightBvhNode { bounds, first_child, ..self.nodes[index as usize] };
        self.nodes
            .extend([LightBvhNode { bounds, parent: index, first_child: INVALID_INDEX, light: INVALID_INDEX }; 2]);
        let split_index = partition_leaves(leaves);
        let (first, second) = leaves.split_at_mut(split_index);
        self.build_subtree(first_child, first);
        self.build_subtree(first_child + 1, second);
    }
}

/// Sorts `leaves` and returns the number that go to the first child.
fn partition_leaves(leaves: &mut [LightBvhLeaf]) -> usize {
    let count = leaves.len();
    match leaves.partition_point(|leaf| !leaf.bounds.is_distant) {
        0 => return count / 2,
        local_count if local_count < count => return local_count,
        _ => {}
    }
    let axis = Bounds::from_points(leaves.iter().map(|leaf| leaf.bounds.center)).size().max_position();
    leaves.sort_by(|a, b| a.bounds.center[axis].total_cmp(&b.bounds.center[axis]));
    let prefix_costs = compute_prefix_costs(leaves.iter());
    let suffix_costs = compute_prefix_costs(leaves.iter().rev());
    // Each child gets at least 1/8 of the leaves, which bounds the depth. Ties go to the most balanced split.
    let min_count = count.div_ceil(8);
    let cost = |split_index: usize| prefix_costs[split_index - 1] + suffix_costs[count - split_index - 1];
    let imbalance = |split_index: usize| split_index.abs_diff(count / 2);
    (min_count..=count - min_count)
        .min_by(|&a, &b| cost(a).total_cmp(&cost(b)).then(imbalance(a).cmp(&imbalance(b))))
        .unwrap_or(count / 2)
}

/// Returns total intensity × squared diagonal for each prefix of `leaves`.
fn compute_prefix_costs<'a>(leaves: impl Iterator<Item = &'a LightBvhLeaf>) -> Vec<f64> {
    let mut bounds = Bounds::EMPTY;
    let mut intensity = 0.0;
    let cost = |LightBvhLeaf { bounds: light_bounds, .. }: &LightBvhLeaf| {
        bounds = bounds.union(compute_aabb(light_bounds));
        intensity += f64::from(light_bounds.max_intensity);
        intensity * f64::from(bounds.size().length_squared())
    };
    leaves.map(cost).collect()
}
