//! Branchless tests of one ray against eight boxes or eight triangles, which keep the threads of a warp converged.

use glam::{Vec3, Vec3A};

use crate::kernel::dispatch::ray_query::{CONSERVATIVE_EXIT_SCALE, compute_inverse_direction};
use crate::kernel::math::Ray;
use crate::kernel::shape::bvh::{BVH_WIDTH, BvhNode, Lanes, TrianglePacket};
use crate::kernel::shape::triangle::{self, RayShear};

pub const FULL_LANE_MASK: u32 = (1 << BVH_WIDTH) - 1;
const LANE_INDEX_MASK: u32 = BVH_WIDTH as u32 - 1;

/// A ray's precomputed terms for box and triangle tests.
pub struct TraversalRay {
    origin: Vec3A,
    inverse_direction: Vec3A,
    shear: RayShear,
    /// The origin's coordinates in the order of `shear.axis_permutation`.
    permuted_origin: Vec3,
}

/// The vertices of a packet's triangles at one time.
#[derive(Clone, Copy)]
pub struct PacketVertices<'a> {
    pub keyframe: &'a TrianglePacket,
    /// The next keyframe and its blend weight, for a deforming mesh.
    pub next_keyframe: Option<(&'a TrianglePacket, f32)>,
}

impl PacketVertices<'_> {
    #[inline(always)]
    pub fn get_coordinate(self, axis: usize, vertex: usize, lane: usize) -> f32 {
        let from = self.keyframe.vertices[axis][vertex][lane];
        self.next_keyframe
            .map_or(from, |(to, blend_weight)| from + (to.vertices[axis][vertex][lane] - from) * blend_weight)
    }
}

impl TraversalRay {
    #[inline(always)]
    pub fn new(ray: &Ray) -> Self {
        let shear = RayShear::new(ray.direction);
        let permuted_origin = Vec3::from(shear.axis_permutation.map(|axis| ray.origin[axis]));
        Self { origin: ray.origin.into(), inverse_direction: compute_inverse_direction(ray), shear, permuted_origin }
    }

    /// Returns the lane in `lane_mask` whose box the ray enters first, and reduces `lane_mask` to the other boxes that
    /// the ray overlaps in `[0, t_max]`.
    #[inline(always)]
    pub fn pop_nearest_lane(&self, node: &BvhNode, lane_mask: &mut u32, t_max: f32) -> Option<usize> {
        let load_slab = |axis: usize| -> [Lanes; 2] {
            let is_negative = self.inverse_direction[axis] < 0.0;
            [node.child_bounds[axis][usize::from(is_negative)], node.child_bounds[axis][usize::from(!is_negative)]]
        };
        let slabs = [load_slab(0), load_slab(1), load_slab(2)];
        let mut hit_mask = 0;
        let mut nearest_key = u32::MAX;
        (0..BVH_WIDTH).for_each(|lane| {
            let intersect_planes = |side: usize| {
                (Vec3A::new(slabs[0][side][lane], slabs[1][side][lane], slabs[2][side][lane]) - self.origin)
                    * self.inverse_direction
            };
            let near = intersect_planes(0);
            let far = intersect_planes(1);
            let entry = near.x.max(near.y).max(near.z.max(0.0));
            let exit = far.x.min(far.y).min(far.z);
            // Both comparisons are false for a NaN ray, so it hits no box, including those of unused lanes.
            let is_hit = (entry <= exit * CONSERVATIVE_EXIT_SCALE)
                & (entry <= t_max * CONSERVATIVE_EXIT_SCALE)
                & (*lane_mask >> lane & 1 != 0);
            hit_mask |= u32::from(is_hit) << lane;
            // Non-negative floats have the same order as their bits. The lowest bits are replaced by the lane index.
            nearest_key =
                nearest_key.min(if is_hit { entry.to_bits() & !LANE_INDEX_MASK | lane as u32 } else { u32::MAX });
        });
        let lane = nearest_key & LANE_INDEX_MASK;
        *lane_mask = hit_mask & !(1 << lane);
        (hit_mask != 0).then_some(lane as usize)
    }

    /// Returns a conservative lane mask of the triangles that the ray's line crosses.
    #[inline(always)]
    pub fn intersect_triangles(&self, vertices: PacketVertices) -> u32 {
        if vertices.next_keyframe.is_some() {
            return FULL_LANE_MASK;
        }
        // Unrolled, so that rows are loaded whole and stay in registers.
        let load_rows = |permuted_axis: usize| {
            let rows = &vertices.keyframe.vertices[self.shear.axis_permutation[permuted_axis].min(2)];
            [rows[0], rows[1], rows[2]]
        };
        let rows = [load_rows(0), load_rows(1), load_rows(2)];
        self.intersect_lane::<0>(&rows)
            | self.intersect_lane::<1>(&rows)
            | self.intersect_lane::<2>(&rows)
            | self.intersect_lane::<3>(&rows)
            | (self.intersect_lane::<4>(&rows)
                | self.intersect_lane::<5>(&rows)
                | self.intersect_lane::<6>(&rows)
                | self.intersect_lane::<7>(&rows))
    }

    #[inline(always)]
    fn intersect_lane<const LANE: usize>(&self, rows: &[[Lanes; 3]; 3]) -> u32 {
        u32::from(self.eval_edge_functions_with(|permuted_axis, vertex| rows[permuted_axis][vertex][LANE]).is_some())
            << LANE
    }

    /// See [`triangle::compute_edge_functions`].
    #[inline(always)]
    pub fn eval_edge_functions(&self, vertices: PacketVertices, lane: usize) -> Option<Vec3> {
        self.eval_edge_functions_with(|permuted_axis, vertex| {
            vertices.get_coordinate(self.shear.axis_permutation[permuted_axis], vertex, lane)
        })
    }

    /// `get_coordinate` takes an index into `shear.axis_permutation` and a vertex index.
    #[inline(always)]
    fn eval_edge_functions_with(&self, get_coordinate: impl Fn(usize, usize) -> f32) -> Option<Vec3> {
        let project = |vertex| {
            let position = Vec3::new(get_coordinate(0, vertex), get_coordinate(1, vertex), get_coordinate(2, vertex));
            self.shear.project_offset(position - self.permuted_origin)
        };
        triangle::compute_edge_functions([project(0), project(1), project(2)])
    }
}
