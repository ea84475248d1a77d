//! Equiangular distance sampling (Kulla and Fajardo, "Importance Sampling Techniques for Path Tracing in Participating
//! Media", 2012).
//!
//! pdf(t) = D / (Δθ (D² + (t - t_closest)²)), where D is the light's distance from the ray's line and Δθ the angle that
//! the ray subtends at the light.

use glam::Vec3;

use crate::kernel::math::Ray;
use crate::kernel::math::float::{atan2, sin_cos, square};

/// A distribution of distances along a ray, proportional to the inverse squared distance to a light.
#[derive(Clone, Copy, Debug)]
pub struct EquiangularDistribution {
    /// The ray parameter of the point closest to the light.
    t_closest: f32,
    /// D.
    perpendicular_distance: f32,
    /// Δθ.
    subtended_angle: f32,
    t_max: f32,
}

impl EquiangularDistribution {
    /// Creates the distribution for a light at `center`. D is clamped to at least `radius`, which may be 0.
    #[inline]
    pub fn new(ray: &Ray, center: Vec3, radius: f32) -> Self {
        let offset = center - ray.origin;
        let t_closest = offset.dot(ray.direction);
        // If D were below the rounding error of `t_closest`, all samples would round to one value.
        let perpendicular_distance =
            (offset - t_closest * ray.direction).length().max(radius).max(1e-5 * t_closest.abs()).max(1e-15);
        let subtended_angle = atan2(
            perpendicular_distance,
            (perpendicular_distance * perpendicular_distance + t_closest * t_closest) / ray.t_max - t_closest,
        );
        Self { t_closest, perpendicular_distance, subtended_angle, t_max: ray.t_max }
    }

    /// Returns D, the clamped distance from the light to the ray's line.
    #[inline]
    pub fn perpendicular_distance(&self) -> f32 {
        self.perpendicular_distance
    }

    /// Returns Δθ in radians.
    #[inline]
    pub fn subtended_angle(&self) -> f32 {
        self.subtended_angle
    }

    /// Returns a distance and its pdf per unit length.
    #[inline]
    pub fn sample(&self, u: f32) -> (f32, f32) {
        // Measuring the angle from the ray origin stays precise when the light is nearly on the ray's line.
        let (sin, cos) = sin_cos(u * self.subtended_angle);
        let denominator =
            (self.perpendicular_distance * cos + self.t_closest * sin).max(1e-7 * self.perpendicular_distance);
        let distance =
            ((square(self.perpendicular_distance) + square(self.t_closest)) * sin / denominator).clamp(0.0, self.t_max);
        (distance, self.pdf(distance))
    }

    #[inline]
    pub fn pdf(&self, distance: f32) -> f32 {
        self.perpendicular_distance
            / (self.subtended_angle * (square(self.perpendicular_distance) + square(distance - self.t_closest)))
    }
}
