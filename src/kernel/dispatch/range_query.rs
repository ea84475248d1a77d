//! Range queries in a balanced bounding box tree of photons.

use glam::{Vec3, Vec3A};

use crate::kernel::math::float::square;
use crate::kernel::math::{Bounds, Ray};

/// Visits each leaf for which `overlaps` accepts the leaf and all its ancestors. `nodes` is in depth-first order, and
/// the leaf count is a power of two.
#[inline]
pub fn traverse_tree(nodes: &[Bounds], overlaps: impl Fn(&Bounds) -> bool, mut visit: impl FnMut(usize)) {
    let mut node = 0;
    let mut leaf = 0;
    let mut leaf_count = nodes.len().div_ceil(2);
    while let Some(bounds) = nodes.get(node) {
        let is_overlapped = overlaps(bounds);
        if is_overlapped && leaf_count > 1 {
            node += 1;
            leaf_count /= 2;
            continue;
        }
        if is_overlapped {
            visit(leaf);
        }
        // The next node in depth-first order is the widest that starts at the next leaf.
        node += 2 * leaf_count - 1;
        leaf += leaf_count;
        leaf_count = 1 << leaf.trailing_zeros();
    }
}

/// Returns a conservative test of whether a box overlaps the sphere.
#[inline]
pub fn make_sphere_overlap_test(center: Vec3, radius: f32) -> impl Fn(&Bounds) -> bool {
    let low = Vec3A::from(center - radius);
    let high = Vec3A::from(center + radius);
    move |bounds| (high.cmpge(bounds.min.into()) & low.cmple(bounds.max.into())).all()
}

/// Returns the same test for the points within `radius + radius_growth * t` of `ray`.
#[inline]
pub fn make_cone_overlap_test(ray: &Ray, radius: f32, radius_growth: f32) -> impl Fn(&Bounds) -> bool {
    let origin = Vec3A::from(ray.origin);
    let direction = Vec3A::from(ray.direction);
    let t_max = ray.t_max;
    let inverse_direction = direction.recip().clamp(Vec3A::splat(-1e30), Vec3A::splat(1e30));
    move |bounds| {
        let low = Vec3A::from(bounds.min) - origin;
        let high = Vec3A::from(bounds.max) - origin;
        let t_far = (low * direction).max(high * direction).element_sum().min(t_max);
        let margin = radius + radius_growth * t_far.max(0.0);
        let low = (low - margin) * inverse_direction;
        let high = (high + margin) * inverse_direction;
        low.min(high).max_element().max(0.0) <= low.max(high).min_element().min(t_max)
    }
}

#[inline]
pub fn is_in_cone(point: Vec3, ray: &Ray, radius: f32, radius_growth: f32) -> bool {
    let offset = point - ray.origin;
    let t = offset.dot(ray.direction);
    (offset - ray.direction * t).length_squared() <= square(radius + radius_growth * t)
}
