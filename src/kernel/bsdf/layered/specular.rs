//! The Fresnel term of a dielectric base, with the weight and tint of `KHR_materials_specular`.
//!
//! The specification's Schlick term is replaced by the exact reflectance F, rescaled so that it runs from the tinted F0
//! to 1 and then weighted. The result is affine in F, so its albedo follows from tabulated ones.

use glam::Vec3;

use crate::kernel::math::Rgb;
use crate::kernel::math::float::square;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SpecularTint {
    /// A factor on F0, which may exceed 1.
    pub color: Vec3,
    /// A factor at every angle, from 0 to 1.
    pub weight: f32,
}

/// The tinted reflectance `slope` F + `offset`.
pub(super) struct TintedFresnel {
    pub slope: Rgb,
    pub offset: Rgb,
    /// The tinted reflectance at normal incidence.
    pub f0: Rgb,
}

impl TintedFresnel {
    pub fn new(tint: &SpecularTint, eta: f32) -> Self {
        let exact_f0 = compute_f0(eta).min(0.999);
        let f0 = (Rgb::from(tint.color) * exact_f0).min(Rgb::ONE) * tint.weight;
        let slope = (tint.weight - f0) / (1.0 - exact_f0);
        Self { slope, offset: f0 - slope * exact_f0, f0 }
    }

    pub fn eval_reflectance(&self, exact_reflectance: f32) -> Rgb {
        self.eval_albedo(exact_reflectance, 1.0)
    }

    /// Returns the albedo of a lobe whose albedo is `exact_albedo` with the exact F, and `mirror_albedo` with F = 1.
    pub fn eval_albedo(&self, exact_albedo: f32, mirror_albedo: f32) -> Rgb {
        (self.slope * exact_albedo + self.offset * mirror_albedo).clamp(Rgb::ZERO, Rgb::ONE)
    }
}

/// Returns a dielectric's reflectance at normal incidence.
pub(super) fn compute_f0(eta: f32) -> f32 {
    square((eta - 1.0) / (eta + 1.0))
}
