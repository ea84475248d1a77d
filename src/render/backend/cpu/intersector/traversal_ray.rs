//! SIMD tests of one ray against eight boxes or eight triangles.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use crate::kernel::dispatch::ray_query::{CONSERVATIVE_EXIT_SCALE, compute_inverse_direction};
use crate::kernel::math::Ray;
use crate::kernel::shape::bvh::{BvhNode, Lanes, TrianglePacket};
use crate::kernel::shape::triangle::RayShear;

/// A ray's precomputed terms, broadcast to all lanes.
pub(super) struct TraversalRay<S: Simd> {
    simd: S,
    origin: [f32x8<S>; 3],
    inverse_direction: [f32x8<S>; 3],
    /// For each axis, whether the ray enters a box through its maximum plane.
    is_direction_negative: [bool; 3],
    shear_axes: [usize; 3],
    /// The origin's coordinates in the order of `shear_axes`.
    permuted_origin: [f32x8<S>; 3],
    shear_factors: [f32x8<S>; 2],
}

impl<S: Simd> TraversalRay<S> {
    #[inline(always)]
    pub fn new(simd: S, ray: &Ray) -> Self {
        let inverse_direction = compute_inverse_direction(ray);
        let RayShear { axis_permutation, slopes } = RayShear::new(ray.direction);
        let origin = ray.origin.to_array();
        Self {
            simd,
            origin: splat_components(simd, origin),
            inverse_direction: splat_components(simd, inverse_direction.to_array()),
            is_direction_negative: [inverse_direction.x < 0.0, inverse_direction.y < 0.0, inverse_direction.z < 0.0],
            shear_axes: axis_permutation,
            permuted_origin: splat_components(
                simd,
                [origin[axis_permutation[0]], origin[axis_permutation[1]], origin[axis_permutation[2]]],
            ),
            shear_factors: [f32x8::splat(simd, slopes[0]), f32x8::splat(simd, slopes[1])],
        }
    }

    #[inline(always)]
    fn load_lanes(&self, lanes: &Lanes) -> f32x8<S> {
        f32x8::load_array_ref(self.simd, lanes)
    }

    /// Returns the lane mask of the child boxes that the ray overlaps in `[0, t_max]`, and all entry distances.
    #[inline(always)]
    pub fn intersect_boxes(&self, node: &BvhNode, t_max: f32) -> (u32, Lanes) {
        let x = self.intersect_slab(node, 0);
        let y = self.intersect_slab(node, 1);
        let z = self.intersect_slab(node, 2);
        let entry = f32x8::splat(self.simd, 0.0).max(x.0).max(y.0.max(z.0));
        let exit = f32x8::splat(self.simd, t_max).min(x.1).min(y.1.min(z.1));
        (entry.simd_le(exit * CONSERVATIVE_EXIT_SCALE).to_bitmask() as u32, entry.to_array())
    }

    /// Returns the distances at which the ray enters and exits each child's slab along `axis`.
    #[inline(always)]
    fn intersect_slab(&self, node: &BvhNode, axis: usize) -> (f32x8<S>, f32x8<S>) {
        let planes = &node.child_bounds[axis];
        let is_negative = self.is_direction_negative[axis];
        let entry =
            (self.load_lanes(&planes[usize::from(is_negative)]) - self.origin[axis]) * self.inverse_direction[axis];
        (
            entry,
            (self.load_lanes(&planes[usize::from(!is_negative)]) - self.origin[axis]) * self.inverse_direction[axis],
        )
    }

    /// Returns the lane mask of the triangles that the ray's line crosses, and their edge functions (Woop et al. 2013).
    /// This is the first half of [`triangle::intersect`](crate::kernel::shape::triangle::intersect), with identical
    /// rounding.
    #[inline(always)]
    pub fn intersect_triangles(&self, vertices: &[[Lanes; 3]; 3]) -> (u32, [Lanes; 3]) {
        let a = self.project_vertex(vertices, 0);
        let b = self.project_vertex(vertices, 1);
        let c = self.project_vertex(vertices, 2);
        // No fused multiply-add, so that two triangles with a common edge get exactly opposite edge functions.
        let u = b.0 * c.1 - b.1 * c.0;
        let v = c.0 * a.1 - c.1 * a.0;
        let w = a.0 * b.1 - a.1 * b.0;
        let has_consistent_sign = u.min(v).min(w).simd_lt(0.0) ^ u.max(v).max(w).simd_gt(0.0);
        (has_consistent_sign.to_bitmask() as u32, [u.to_array(), v.to_array(), w.to_array()])
    }

    #[inline(always)]
    fn project_vertex(&self, vertices: &[[Lanes; 3]; 3], vertex: usize) -> (f32x8<S>, f32x8<S>) {
        let x = self.load_lanes(&vertices[self.shear_axes[0]][vertex]) - self.permuted_origin[0];
        let y = self.load_lanes(&vertices[self.shear_axes[1]][vertex]) - self.permuted_origin[1];
        let z = self.load_lanes(&vertices[self.shear_axes[2]][vertex]) - self.permuted_origin[2];
        (x - self.shear_factors[0] * z, y - self.shear_factors[1] * z)
    }

    /// Interpolates between two keyframes as `from + (to - from) * blend_weight`, with the kernel's rounding.
    #[inline(always)]
    pub fn lerp_vertices(&self, from: &TrianglePacket, to: &TrianglePacket, blend_weight: f32) -> [[Lanes; 3]; 3] {
        let mut vertices = from.vertices;
        for (lanes, to) in vertices.as_flattened_mut().iter_mut().zip(to.vertices.as_flattened()) {
            *lanes =
                (self.load_lanes(lanes) + (self.load_lanes(to) - self.load_lanes(lanes)) * blend_weight).to_array();
        }
        vertices
    }
}

#[inline(always)]
fn splat_components<S: Simd>(simd: S, [x, y, z]: [f32; 3]) -> [f32x8<S>; 3] {
    [f32x8::splat(simd, x), f32x8::splat(simd, y), f32x8::splat(simd, z)]
}
