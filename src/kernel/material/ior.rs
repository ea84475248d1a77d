//! Wavelength-dependent indices of refraction.
//!
//! n(λ) = A + B / λ² + sqrt(1 + Σ Bᵢ λ² / (λ² - Cᵢ)) - 1, with λ in µm: the Cauchy and Sellmeier equations combined.

use glam::Vec3;

use crate::kernel::math::float::sqrt;

/// An index of refraction. A dispersive material uses either the Cauchy terms or the Sellmeier terms.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Ior {
    /// The index for paths that have not sampled a wavelength.
    pub nominal: f32,
    pub is_dispersive: bool,
    pub cauchy_coefficients: [f32; 2],
    pub sellmeier_b: Vec3,
    /// In µm².
    pub sellmeier_c: Vec3,
}

impl Ior {
    /// Returns the index at `wavelength` in nanometres, or `nominal` if `wavelength` is 0.
    #[inline]
    pub fn eval(&self, wavelength: f32) -> f32 {
        if !self.is_dispersive || wavelength == 0.0 {
            return self.nominal;
        }
        let micrometres_squared = wavelength * wavelength * 1e-6;
        let sellmeier_sum =
            (self.sellmeier_b * micrometres_squared / (micrometres_squared - self.sellmeier_c)).element_sum();
        self.cauchy_coefficients[0]
            + self.cauchy_coefficients[1] / micrometres_squared
            + (sqrt(1.0 + sellmeier_sum) - 1.0)
    }

    /// Returns `eval(wavelength) / nominal`.
    #[inline]
    pub(super) fn eval_ratio_to_nominal(&self, wavelength: f32) -> f32 {
        if self.is_dispersive { self.eval(wavelength) / self.nominal } else { 1.0 }
    }
}
