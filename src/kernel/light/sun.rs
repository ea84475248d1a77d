//! Directional lights with an optional angular radius θ.
//!
//! For perpendicular irradiance E, the radiance is E / (π sin² θ) and the pdf is 1 / (2π (1 - cos θ)).

use core::f32::consts::PI;

use glam::{Vec2, Vec3};

use super::DistantLightSample;
use crate::kernel::math::float::{sin, square};
use crate::kernel::math::{Frame, Rgb};
use crate::kernel::sampling::warp;

/// A disc of uniform radiance at infinity, or a delta direction.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SunLight {
    /// For a delta light, the perpendicular irradiance.
    radiance: Rgb,
    /// `frame.z` points to the sun.
    pub frame: Frame,
    /// 1 - cos(angular radius).
    pub one_minus_cos: f32,
    pdf: f32,
}

impl SunLight {
    /// In radians. `f32` directions are too coarse to sample a smaller disc uniformly, so it becomes a delta light.
    const MIN_ANGULAR_RADIUS: f32 = 2e-5;

    /// `irradiance` is measured perpendicular to `direction`, and `angular_radius` is in radians.
    pub fn new(direction: Vec3, irradiance: Rgb, angular_radius: f32) -> Self {
        let frame = Frame::from_z(direction);
        if angular_radius < Self::MIN_ANGULAR_RADIUS {
            return Self { radiance: irradiance, frame, one_minus_cos: 0.0, pdf: 1.0 };
        }
        let one_minus_cos = 2.0 * square(sin(0.5 * angular_radius));
        Self {
            radiance: irradiance / (PI * square(sin(angular_radius))),
            frame,
            one_minus_cos,
            pdf: warp::uniform_cone_pdf(one_minus_cos),
        }
    }

    #[inline]
    pub fn is_delta(&self) -> bool {
        self.one_minus_cos == 0.0
    }

    /// Returns the radiance integrated over all directions.
    pub fn integrate_radiance(&self) -> Rgb {
        self.radiance / self.pdf
    }

    #[inline]
    pub(super) fn sample(&self, frame: &Frame, u: Vec2) -> DistantLightSample {
        let is_delta = self.is_delta();
        let direction =
            if is_delta { frame.z } else { frame.to_world(warp::sample_uniform_cone(u, self.one_minus_cos)) };
        DistantLightSample { direction, radiance: self.radiance, pdf: self.pdf, is_delta }
    }

    #[inline]
    pub(super) fn eval_radiance_and_pdf(&self, frame: &Frame, direction: Vec3) -> (Rgb, f32) {
        if self.contains_direction(frame, direction) { (self.radiance, self.pdf) } else { (Rgb::ZERO, 0.0) }
    }

    /// Compares squared chord lengths, because the cosine of a small angle rounds to 1.
    #[inline]
    fn contains_direction(&self, frame: &Frame, direction: Vec3) -> bool {
        direction.distance_squared(frame.z) < 2.0 * self.one_minus_cos
    }
}
