//! The Charlie sheen distribution and its fitted shadowing term (Estevez and Kulla, "Production Friendly Microfacet
//! Sheen BRDF", 2017), as in `KHR_materials_sheen`.
//!
//! D = (2 + 1 / α) sin^(1 / α) θm / 2π, and f = D / (4 cos θo cos θi (1 + Λ(wo) + Λ(wi))).

use core::f32::consts::TAU;

use glam::Vec3;

use crate::kernel::math::float::{exp, powf, square};

/// Below this roughness the lobe is too narrow for the fit and for the albedo table.
const MIN_ROUGHNESS: f32 = 0.07;
/// The coefficients a to e of L(x) = a / (1 + b x^c) + d x + e, at alpha = 0 and alpha = 1.
const SMOOTH_FIT: [f32; 5] = [25.3245, 3.32435, 0.16801, -1.27393, -4.85967];
const ROUGH_FIT: [f32; 5] = [21.5473, 3.82987, 0.19823, -1.97760, -4.32054];

pub(super) struct CharlieDistribution {
    alpha: f32,
}

impl CharlieDistribution {
    /// `roughness` is sqrt(alpha).
    pub fn new(roughness: f32) -> Self {
        Self { alpha: square(roughness.max(MIN_ROUGHNESS)) }
    }

    /// Returns f cos θi. Both directions are on the side of `normal`.
    pub fn eval_reflection(&self, wo: Vec3, wi: Vec3, normal: Vec3) -> f32 {
        let sin_theta_m_squared = (wo + wi).normalize_or_zero().cross(normal).length_squared().min(1.0);
        let ndf = (2.0 + self.alpha.recip()) * powf(sin_theta_m_squared, 0.5 / self.alpha) / TAU;

        let smooth_weight = square(1.0 - self.alpha);
        let [a, b, c, d, e] = core::array::from_fn(|i| ROUGH_FIT[i] + (SMOOTH_FIT[i] - ROUGH_FIT[i]) * smooth_weight);
        let eval_fit = |x: f32| a / (1.0 + b * powf(x.max(0.0), c)) + d * x + e;
        let midpoint_fit = eval_fit(0.5);
        let eval_lambda = |cos_theta: f32| {
            exp(if cos_theta < 0.5 { eval_fit(cos_theta) } else { 2.0 * midpoint_fit - eval_fit(1.0 - cos_theta) })
        };
        let cos_theta_o = normal.dot(wo);
        ndf / (4.0 * cos_theta_o * (1.0 + eval_lambda(cos_theta_o) + eval_lambda(normal.dot(wi))))
    }
}
