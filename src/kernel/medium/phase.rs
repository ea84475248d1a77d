//! Mixtures of Henyey-Greenstein phase functions (1941), each p(θ) = (1 - g²) / (4π (1 + g² - 2g cos θ)^(3/2)).
//!
//! θ is the angle between the propagation directions before and after scattering, so cos θ has the opposite sign to
//! pbrt's wo · wi.

use glam::{Vec2, Vec3};

use crate::kernel::math::float::{sqrt, square};
use crate::kernel::math::{Frame, ONE_MINUS_EPSILON};
use crate::kernel::sampling::warp;

/// A mixture of up to three lobes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PhaseFunction {
    pub lobes: [HenyeyGreenstein; 3],
    /// They sum to 1.
    pub weights: [f32; 3],
}

impl PhaseFunction {
    pub fn from_anisotropy(anisotropy: f32) -> Self {
        Self { lobes: [HenyeyGreenstein { anisotropy }; 3], weights: [1.0, 0.0, 0.0] }
    }

    /// Returns p(θ), which is also the pdf of [`Self::sample`].
    #[inline]
    pub fn eval(&self, cos_theta: f32) -> f32 {
        let first_value = self.lobes[0].eval(cos_theta);
        if self.weights[0] == 1.0 {
            return first_value;
        }
        self.weights[0] * first_value
            + self.weights[1] * self.lobes[1].eval(cos_theta)
            + self.weights[2] * self.lobes[2].eval(cos_theta)
    }

    /// Samples the propagation direction after scattering. The sample's weight is 1.
    #[inline]
    pub fn sample(&self, direction: Vec3, mut u: Vec2) -> Vec3 {
        let mut index = 0;
        if self.weights[0] < 1.0 {
            while index < 2 && u.x >= self.weights[index] && self.weights[index + 1] > 0.0 {
                u.x -= self.weights[index];
                index += 1;
            }
            u.x = (u.x / self.weights[index]).min(ONE_MINUS_EPSILON);
        }
        self.lobes[index].sample(direction, u)
    }
}

/// The Henyey-Greenstein phase function.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HenyeyGreenstein {
    /// g, the mean of cos θ. Positive values scatter forwards.
    pub anisotropy: f32,
}

impl HenyeyGreenstein {
    /// Returns p(θ), which is also the pdf of [`Self::sample`].
    #[inline]
    pub fn eval(&self, cos_theta: f32) -> f32 {
        let g = self.anisotropy;
        // 1 + g² - 2g cos θ, in a form without cancellation at the peak.
        let denominator = square(1.0 - g.abs()) + 2.0 * (g.abs() - g * cos_theta).max(0.0);
        warp::uniform_sphere_pdf() * (1.0 - g * g) / (denominator * sqrt(denominator))
    }

    /// Samples the propagation direction after scattering. The sample's weight is 1.
    #[inline]
    pub fn sample(&self, direction: Vec3, u: Vec2) -> Vec3 {
        // The inverse cdf, in a form that does not divide by g.
        let g = self.anisotropy;
        let s = 1.0 - 2.0 * u.x;
        let k = (s + g) / (1.0 + g * s);
        let one_minus_cos = (1.0 - k) * (1.0 - 0.5 * g * (1.0 + k));
        Frame::from_z(direction)
            .to_world(warp::sample_uniform_cone(Vec2::new(0.5 * one_minus_cos.clamp(0.0, 2.0), u.y), 2.0))
    }
}
