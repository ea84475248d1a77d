//! Ray-triangle intersection. The watertight test of Woop, Benthin and Wald (2013) decides whether the ray's line
//! crosses the triangle. The distance comes from the plane equation, which is far more precise on large triangles.
//!
//! Both are most precise when the first vertex has the largest angle.

use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles};

use super::hit::is_in_ray_interval;
use super::{Hit, SurfaceInteraction, UNIT_ROUNDOFF};
use crate::kernel::math::{Ray, float};

/// The permutation and shear that map a ray's direction to the z axis.
#[derive(Clone, Copy, Debug)]
pub struct RayShear {
    /// The last entry is the axis of the direction's largest absolute component.
    pub axis_permutation: [usize; 3],
    pub slopes: [f32; 2],
}

impl RayShear {
    #[inline(always)]
    pub fn new(direction: Vec3) -> Self {
        let abs_direction = direction.abs();
        let is_z_largest = (abs_direction.z > abs_direction.x) & (abs_direction.z > abs_direction.y);
        let major_axis = usize::from(abs_direction.y > abs_direction.x).max(2 * usize::from(is_z_largest));
        let axis_permutation = [usize::from(major_axis == 0), 2 - usize::from(major_axis == 2), major_axis];
        let direction = direction.to_array();
        Self {
            axis_permutation,
            slopes: [
                direction[axis_permutation[0]] / direction[major_axis],
                direction[axis_permutation[1]] / direction[major_axis],
            ],
        }
    }

    /// Projects `offset`, a point relative to the ray origin with permuted axes, along the ray onto the xy plane.
    #[inline(always)]
    pub fn project_offset(&self, offset: Vec3) -> Vec2 {
        offset.xy() - Vec2::from(self.slopes) * offset.z
    }
}

/// Intersects `ray` with one triangle.
pub fn intersect(vertices: [Vec3; 3], ray: &Ray) -> Option<Hit> {
    compute_hit(vertices, compute_edge_functions(project_vertices(vertices, ray))?, ray)
}

/// Returns the edge functions of [projected](RayShear::project_offset) vertices, or `None` if the ray's line misses.
#[inline(always)]
pub fn compute_edge_functions([a, b, c]: [Vec2; 3]) -> Option<Vec3> {
    Some(Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b))).filter(|&edges| has_consistent_sign(edges))
}

/// Completes the intersection, for `edges` that have a consistent sign.
#[inline(always)]
pub fn compute_hit(vertices: [Vec3; 3], mut edges: Vec3, ray: &Ray) -> Option<Hit> {
    let [a, b, c] = vertices;
    let normal = (b - a).cross(c - a);
    // A degenerate triangle produces NaN, which fails the interval test.
    let distance = normal.dot(a - ray.origin) / normal.dot(ray.direction);
    if !is_in_ray_interval(distance, ray) {
        return None;
    }
    if edges.element_product() == 0.0 {
        edges = compute_edge_functions_f64(vertices, *ray)?;
    }
    Some(Hit { uv: Vec2::new(edges.y, edges.z) / edges.element_sum(), ..Hit::new(0, distance) })
}

/// `f32` rounding never flips the sign of an edge function, but can round it to 0. `f64` recovers the sign.
#[cold]
fn compute_edge_functions_f64(vertices: [Vec3; 3], ray: Ray) -> Option<Vec3> {
    let [a, b, c] = project_vertices(vertices, &ray);
    let edge = |p: Vec2, q: Vec2| (f64::from(p.x) * f64::from(q.y) - f64::from(p.y) * f64::from(q.x)) as f32;
    Some(Vec3::new(edge(b, c), edge(c, a), edge(a, b))).filter(|&edges| has_consistent_sign(edges))
}

#[inline]
fn project_vertices(vertices: [Vec3; 3], ray: &Ray) -> [Vec2; 3] {
    let shear = RayShear::new(ray.direction);
    vertices.map(|vertex| shear.project_offset(shear.axis_permutation.map(|axis| (vertex - ray.origin)[axis]).into()))
}

/// A zero is consistent with either sign, unless all three values are zero.
#[inline]
fn has_consistent_sign(edges: Vec3) -> bool {
    (edges.min_element() < 0.0) != (edges.max_element() > 0.0)
}

/// Returns the interaction at `barycentrics`. `ray_and_distance` is the ray that hit it, if any, and the hit distance.
#[inline(always)]
pub(super) fn compute_interaction(
    vertices: [Vec3; 3],
    barycentrics: Vec2,
    ray_and_distance: Option<(&Ray, f32)>,
) -> SurfaceInteraction {
    let [a, b, c] = [Vec3A::from(vertices[0]), vertices[1].into(), vertices[2].into()];
    let edge1 = b - a;
    let edge2 = c - a;
    let cross = edge1.cross(edge2);
    let cross_length_squared = cross.length_squared();
    let (normal, inverse_cross_length) = if (1e-30..1e30).contains(&cross_length_squared) {
        let inverse_cross_length = float::sqrt(cross_length_squared).recip();
        (cross * inverse_cross_length, inverse_cross_length)
    } else {
        normalize_with_rescaling(cross)
    };
    let extent = (edge1.abs() + edge2.abs()).max_element();

    let position = match ray_and_distance {
        // Barycentrics are imprecise if the triangle is much larger than the hit distance.
        Some((ray, distance)) if 32.0 * distance * ray.direction.abs().max_element() < extent => {
            let approximate_position = Vec3A::from(ray.point_at(distance));
            approximate_position - normal * normal.dot(approximate_position - a)
        }
        // A margin of one rounding error from the edges keeps the point from crossing an adjacent surface.
        _ => {
            let margin =
                (2.0 * UNIT_ROUNDOFF * (a.abs().max_element() + extent) * (extent * inverse_cross_length)).min(0.05);
            let inset_barycentrics = barycentrics * (1.0 - 3.0 * margin) + margin;
            a + (edge1 * inset_barycentrics.x + edge2 * inset_barycentrics.y)
        }
    };

    let abs_edge1 = edge1.abs();
    let abs_edge2 = edge2.abs();
    let cross_terms = (abs_edge1.yzx() * abs_edge2.zxy() + abs_edge1.zxy() * abs_edge2.yzx()) * inverse_cross_length;
    let offset_bound = (position - a).abs().max(abs_edge1 * barycentrics.x + abs_edge2 * barycentrics.y);
    let position = position.into();
    let normal = normal.into();
    let position_error = UNIT_ROUNDOFF * (8.0 * cross_terms.dot(offset_bound) + extent / 256.0)
        + SurfaceInteraction::compute_rounding_error(position, normal);
    SurfaceInteraction { barycentrics, ..SurfaceInteraction::new(position, normal, position_error) }
}

/// Returns the direction and inverse length of a vector whose squared length is out of `f32` range, or `(Y, 0)` for a
/// zero vector.
#[cold]
fn normalize_with_rescaling(vector: Vec3A) -> (Vec3A, f32) {
    let scale = vector.abs().max_element().max(f32::MIN_POSITIVE).recip();
    let inverse_length = (vector * scale).length_recip();
    if inverse_length.is_finite() { (vector * scale * inverse_length, scale * inverse_length) } else { (Vec3A::Y, 0.0) }
}
