//! Spheres: intersection, and sampling by area or by subtended cone (pbrt-v4, section 6.2).

use core::f32::consts::PI;
use core::hint::select_unpredictable;

use glam::{Vec2, Vec3};

use super::azimuth::{compute_azimuth_tangent, compute_azimuth_turns, compute_radial_direction};
use super::hit::is_in_ray_interval;
use super::{Hit, SurfaceAttributes, SurfaceInteraction, UNIT_ROUNDOFF};
use crate::kernel::math::{Frame, Ray, float};
use crate::kernel::sampling::warp;

/// Cone sampling is used only where sin² θmax is below this.
const MAX_SIN_THETA_MAX_SQUARED: f32 = 0.999;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    pub center: Vec3,
    pub radius: f32,
    /// Whether `v` starts at the top pole, as in Mitsuba, instead of at the bottom.
    pub is_v_flipped: bool,
}

impl Sphere {
    /// Solves about the ray's closest point to the centre, which stays precise for a small, distant sphere (Haines et
    /// al., "Precision Improvements for Ray/Sphere Intersection", 2019).
    #[inline(always)]
    pub(super) fn intersect(&self, ray: &Ray) -> Option<Hit> {
        let offset = ray.origin - self.center;
        let inverse_length_squared = ray.direction.length_squared().recip();
        let t_closest = -offset.dot(ray.direction) * inverse_length_squared;
        let radius_squared = self.radius * self.radius;
        let discriminant = radius_squared - (offset + ray.direction * t_closest).length_squared();
        // A miss produces NaN from here on, which fails the interval test. This avoids an unpredictable branch.
        let larger_root = t_closest + float::sqrt(discriminant * inverse_length_squared).copysign(t_closest);
        let smaller_root = (offset.length_squared() - radius_squared) * inverse_length_squared / larger_root;
        let distance = select_unpredictable(smaller_root > 0.0, smaller_root, larger_root);
        is_in_ray_interval(distance, ray).then(|| Hit::new(0, distance))
    }

    #[inline]
    pub(super) fn compute_interaction(&self, ray: &Ray, hit: &Hit) -> SurfaceInteraction {
        self.compute_interaction_from_direction(ray.origin - self.center + ray.direction * hit.distance)
    }

    #[inline]
    fn compute_interaction_from_direction(&self, direction: Vec3) -> SurfaceInteraction {
        let normal = direction.normalize_or(Vec3::Y);
        let position = self.center + normal * self.radius;
        SurfaceInteraction::new(
            position,
            normal,
            10.0 * UNIT_ROUNDOFF * self.radius + SurfaceInteraction::compute_rounding_error(position, normal),
        )
    }

    pub(super) fn compute_attributes(&self, local_position: Vec3) -> SurfaceAttributes {
        let radial_distance = local_position.with_y(0.0).length();
        let v = float::atan2(radial_distance, -local_position.y) / PI;
        let meridian_tangent =
            PI * (Vec3::Y * radial_distance - compute_radial_direction(local_position) * local_position.y);
        let (v, dpdv) = if self.is_v_flipped { (1.0 - v, -meridian_tangent) } else { (v, meridian_tangent) };
        SurfaceAttributes::new(
            local_position,
            Vec2::new(compute_azimuth_turns(local_position), v),
            compute_azimuth_tangent(local_position),
            dpdv,
        )
    }

    #[inline]
    pub(super) fn sample(&self, u: Vec2) -> SurfaceInteraction {
        self.compute_interaction_from_direction(warp::sample_uniform_sphere(u))
    }

    /// Returns 1 - cos θmax of the cone that the sphere subtends, or `None` if `reference_point` is inside or very
    /// close.
    #[inline]
    pub(super) fn compute_one_minus_cos_theta_max(&self, reference_point: Vec3) -> Option<f32> {
        let sin_theta_max_squared = self.radius * self.radius / reference_point.distance_squared(self.center);
        (sin_theta_max_squared < MAX_SIN_THETA_MAX_SQUARED)
            .then(|| sin_theta_max_squared / (1.0 + float::sqrt(1.0 - sin_theta_max_squared)))
    }

    /// Samples a direction uniformly in the subtended cone, and returns the visible point in that direction.
    #[inline]
    pub(super) fn sample_subtended_cone(
        &self,
        reference_point: Vec3,
        one_minus_cos_theta_max: f32,
        u: Vec2,
    ) -> SurfaceInteraction {
        let (axis, distance) = (reference_point - self.center).normalize_and_length();
        let direction = warp::sample_uniform_cone(u, one_minus_cos_theta_max);
        // By the law of sines, the length of this vector is the sine of the angle of incidence.
        let sin_incidence = direction.truncate() * (distance / self.radius);
        let cos_incidence = float::safe_sqrt(1.0 - sin_incidence.length_squared());
        let normal_xy = sin_incidence * direction.z - direction.truncate() * cos_incidence;
        let normal_z = cos_incidence * direction.z + sin_incidence.dot(direction.truncate());
        self.compute_interaction_from_direction(Frame::from_z(axis).to_world(normal_xy.extend(normal_z)))
    }
}
