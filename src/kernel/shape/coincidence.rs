//! Coincident surfaces: those that lie within each other's rounding error, such as a glass and the floor under it.
//!
//! Rounding decides which of them a ray hits first, and a spawned ray can skip the others. They are therefore merged into
//! one interaction: a slab along the normal that contains them all. Rays leave from its faces, so every surface in it
//! is crossed exactly once, in one event.

use glam::Vec3;

use super::{Geometry, Hit, Intersector, SurfaceInteraction};
use crate::kernel::math::{INVALID_INDEX, Ray};

/// Two surfaces coincide if their distance is at most this multiple of the sum of their error bounds.
const MAX_RELATIVE_GAP: f32 = 3.0;
/// The slab extends beyond each surface by this multiple of its error bound.
const RELATIVE_SLAB_MARGIN: f32 = 1.5;
/// The least cosine between the normals of coincident surfaces.
const MIN_NORMAL_COSINE: f32 = 0.99;
/// The search range along a ray, relative to the magnitude of its coordinates. A gap g appears as g / cos θ along the
/// ray, so this finds a gap of 4 roundoffs down to cos θ = 0.001.
pub const RELATIVE_SEARCH_RANGE: f32 = 1.0 / 4096.0;
/// A hit is on a triangle's edge if a barycentric coordinate is below this.
const EDGE_TOLERANCE: f32 = 1e-6;

impl Geometry<'_> {
    /// Returns the distance from `position` within which a coincident surface can lie.
    #[inline]
    pub fn compute_coincidence_range(&self, position: Vec3) -> f32 {
        RELATIVE_SEARCH_RANGE * position.abs().max_element() + MAX_RELATIVE_GAP * self.max_position_error
    }

    /// Like [`Self::compute_interaction`], but merges the surfaces that coincide with the one hit.
    #[inline]
    pub fn compute_merged_interaction(
        &self,
        intersector: &impl Intersector,
        ray: &Ray,
        hit: &Hit,
    ) -> SurfaceInteraction {
        let point = self.compute_interaction(ray, hit);
        if hit.has_neighbor { self.merge_coincident_surfaces(intersector, point, ray) } else { point }
    }

    /// Returns `point`, widened to the slab of all surfaces that coincide with it ahead of the origin of `ray`.
    #[inline(never)]
    pub fn merge_coincident_surfaces(
        &self,
        intersector: &impl Intersector,
        point: SurfaceInteraction,
        ray: &Ray,
    ) -> SurfaceInteraction {
        // Heights are measured along the normal, towards the ray's origin.
        let side = -point.geometric_normal.dot(ray.direction).signum();
        let origin_height = side * point.geometric_normal.dot(ray.origin - point.position);
        let mut top = RELATIVE_SLAB_MARGIN * point.position_error;
        let mut bottom = -top;
        let mut surface_count = 0;
        self.probe_along_normal(intersector, &point, ray.time, &mut |surface, height| {
            let height = side * height;
            let is_close = height.abs() <= MAX_RELATIVE_GAP * (point.position_error + surface.position_error);
            // A surface behind the origin has been crossed already.
            if is_close && height < origin_height.max(point.position_error) {
                top = top.max(height + RELATIVE_SLAB_MARGIN * surface.position_error);
                bottom = bottom.min(height - RELATIVE_SLAB_MARGIN * surface.position_error);
                surface_count += 1;
            }
        });
        if surface_count < 2 {
            return point;
        }
        let top = top.min(origin_height.max(point.position_error));
        SurfaceInteraction {
            position: point.position + point.geometric_normal * (side * 0.5 * (top + bottom)),
            position_error: 0.5 * (top - bottom),
            is_merged: true,
            ..point
        }
    }

    /// Visits every surface of the interaction `point`, in no particular order.
    #[inline]
    pub fn for_each_merged_surface(
        &self,
        intersector: &impl Intersector,
        point: &SurfaceInteraction,
        time: f32,
        mut visit: impl FnMut(&SurfaceInteraction),
    ) {
        if !point.is_merged {
            return visit(point);
        }
        self.probe_along_normal(intersector, point, time, &mut |surface, height| {
            if height.abs() <= point.position_error {
                visit(surface);
            }
        });
    }

    /// Visits each nearly parallel surface on a short segment through `point`, with its height along the normal.
    #[inline(never)]
    fn probe_along_normal(
        &self,
        intersector: &impl Intersector,
        point: &SurfaceInteraction,
        time: f32,
        visit: &mut impl FnMut(&SurfaceInteraction, f32),
    ) {
        let normal = point.geometric_normal;
        let range = self.compute_coincidence_range(point.position) + 2.0 * MAX_RELATIVE_GAP * point.position_error;
        let probe = Ray::new(point.position + normal * range, -normal, time).with_t_max(2.0 * range);
        let mut has_found_own_surface = false;
        // A probe through an edge or a vertex hits every triangle around it. This holds the last such object per side.
        let mut edge_objects = [INVALID_INDEX; 2];
        intersector.for_each_hit(&probe, |hit| {
            let surface = self.compute_interaction(&probe, &hit);
            let cosine = surface.geometric_normal.dot(normal);
            let barycentrics = surface.barycentrics;
            let is_on_edge = barycentrics.min_element().min(1.0 - barycentrics.element_sum()) < EDGE_TOLERANCE;
            let is_repeat = is_on_edge
                && core::mem::replace(&mut edge_objects[usize::from(cosine > 0.0)], hit.object) == hit.object;
            if cosine.abs() >= MIN_NORMAL_COSINE && !is_repeat {
                let is_own_surface = hit.object == point.object && cosine > 0.0;
                has_found_own_surface |= is_own_surface;
                visit(&surface, normal.dot(surface.position - point.position));
            }
        });
        if !has_found_own_surface {
            visit(point, 0.0);
        }
    }
}
