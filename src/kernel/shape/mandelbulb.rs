//! The Mandelbulb fractal (White and Nylander 2009), as a distance estimator.

use glam::{Vec2, Vec3};

use super::sdf::SignedDistanceField;
use crate::kernel::math::float;

/// Upper bound on the distance estimate, and so on a step inside the bounding sphere.
const MAX_DISTANCE_ESTIMATE: f32 = 0.25;

/// The rendered surface is offset from the set by this distance, so that it has normals.
const SURFACE_OFFSET: f32 = 5e-4;
/// An orbit has escaped when its squared length exceeds this.
const ESCAPE_RADIUS_SQUARED: f32 = 16.0;

/// The points that stay bounded under z -> z^power + c in spherical coordinates about Y.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mandelbulb {
    power: u32,
    iteration_count: u32,
    bounding_radius: f32,
}

impl Mandelbulb {
    pub fn new(power: u32, iteration_count: u32) -> Self {
        Self {
            power,
            iteration_count,
            bounding_radius: float::powf(2.0, 1.0 / (power - 1) as f32) + 2.0 * SURFACE_OFFSET,
        }
    }

    /// Returns the radius beyond which every point escapes.
    pub fn bounding_radius(&self) -> f32 {
        self.bounding_radius
    }

    /// Raises the complex number `base` to `self.power` by repeated squaring, without trigonometry.
    fn compute_complex_power(&self, base: Vec2) -> Vec2 {
        (0..self.power.ilog2()).rev().fold(base, |result, bit| {
            let squared = result.rotate(result);
            if self.power >> bit & 1 == 1 { squared.rotate(base) } else { squared }
        })
    }
}

impl SignedDistanceField for Mandelbulb {
    fn eval_distance(&self, point: Vec3) -> f32 {
        let mut orbit = point;
        let mut derivative = 1.0;
        for _ in 0..self.iteration_count {
            let (azimuth, radial_distance) = Vec2::new(orbit.x, orbit.z).normalize_and_length();
            let polar = self.compute_complex_power(Vec2::new(orbit.y, radial_distance));
            let azimuth = self.compute_complex_power(azimuth);
            let length = orbit.length().max(f32::MIN_POSITIVE);
            derivative = self.power as f32 * polar.length() / length * derivative + 1.0;
            orbit = Vec3::new(polar.y * azimuth.x, polar.x, polar.y * azimuth.y) + point;
            if orbit.length_squared() > ESCAPE_RADIUS_SQUARED {
                break;
            }
        }
        // The Hubbard-Douady distance estimate, 0.5 |z| ln |z| / |z'|. It is undefined inside, where a constant
        // replaces it.
        let length = orbit.length();
        let estimate =
            if length > 1.0 { 0.5 * float::ln(length) * (length / derivative) } else { -8.0 * SURFACE_OFFSET };
        (estimate.min(MAX_DISTANCE_ESTIMATE) - SURFACE_OFFSET).max(point.length() - self.bounding_radius)
    }

    fn half_extent(&self) -> f32 {
        self.bounding_radius
    }

    fn min_step_size(&self) -> f32 {
        SURFACE_OFFSET
    }
}
