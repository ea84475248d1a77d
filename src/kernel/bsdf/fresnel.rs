//! Fresnel reflectance for unpolarised light: F = (|r_s|² + |r_p|²) / 2 (pbrt-v4, section 9.3).
//!
//! `eta` is the index of refraction of the transmitted side over that of the incident side.

use glam::Vec3;

use crate::kernel::math::Rgb;
use crate::kernel::math::float::{sqrt, square};

/// The reflectance and refraction angle at a dielectric interface.
#[derive(Clone, Copy, Debug)]
pub struct FresnelResult {
    pub reflectance: f32,
    /// The cosine of the refraction angle; 0 under total internal reflection.
    pub cos_theta_t: f32,
}

/// Evaluates the Fresnel equations and Snell's law for `cos_theta_i` ≥ 0.
#[inline]
pub fn eval_dielectric(cos_theta_i: f32, eta: f32) -> FresnelResult {
    // (eta cos θt)², in a form that stays exact as `eta` approaches 1.
    let eta_cos_theta_t_squared = (eta - 1.0) * (eta + 1.0) + cos_theta_i * cos_theta_i;
    if eta_cos_theta_t_squared <= 0.0 {
        return FresnelResult { reflectance: 1.0, cos_theta_t: 0.0 };
    }
    let eta_cos_theta_t = sqrt(eta_cos_theta_t_squared);
    FresnelResult {
        reflectance: eval_reflectance(cos_theta_i, eta_cos_theta_t, eta),
        cos_theta_t: eta_cos_theta_t / eta,
    }
}

/// Returns 1 - F from both cosines, which stays precise near the critical angle.
pub fn eval_transmittance(cos_theta_i: f32, cos_theta_t: f32, eta: f32) -> f32 {
    1.0 - eval_reflectance(cos_theta_i, eta * cos_theta_t, eta)
}

#[inline]
fn eval_reflectance(cos_theta_i: f32, eta_cos_theta_t: f32, eta: f32) -> f32 {
    let amplitude = |incident_term: f32| (incident_term - eta_cos_theta_t) / (incident_term + eta_cos_theta_t);
    0.5 * (square(amplitude(cos_theta_i)) + square(amplitude(eta * eta * cos_theta_i)))
}

impl FresnelResult {
    /// Returns the refracted direction. `normal` is on the side of `wo`.
    #[inline]
    pub fn refract(&self, wo: Vec3, normal: Vec3, eta: f32) -> Vec3 {
        (wo.dot(normal) * normal - wo) * eta.recip() - self.cos_theta_t * normal
    }
}

/// Returns the exact reflectance for the complex index of refraction `eta + ik`.
pub fn eval_conductor(cos_theta_i: f32, eta: Rgb, k: Rgb) -> Rgb {
    let clamped_sqrt = |squares: Rgb| squares.max(Rgb::ZERO).map(sqrt);
    let cos2 = cos_theta_i * cos_theta_i;
    let sin2 = 1.0 - cos_theta_i * cos_theta_i;
    let real_part = eta * eta - k * k - sin2;
    let modulus = clamped_sqrt(real_part * real_part + 4.0 * (eta * k) * (eta * k));
    let cross_term = clamped_sqrt(2.0 * (modulus + real_part)) * cos_theta_i;
    let ratio = |sum: Rgb, cross_term: Rgb| {
        Rgb::select(sum.cmpgt(Rgb::ZERO), (sum - cross_term) / (sum + cross_term), Rgb::ONE)
    };
    let reflectance_s = ratio(modulus + cos2, cross_term);
    (0.5 * reflectance_s * (1.0 + ratio(modulus * cos2 + sin2 * sin2, cross_term * sin2))).clamp(Rgb::ZERO, Rgb::ONE)
}

/// Returns F0 + (1 - F0) (1 - cos θi)⁵ (Schlick 1994), where `f0` is the reflectance at normal incidence.
#[inline]
pub fn eval_schlick(cos_theta_i: f32, f0: Rgb) -> Rgb {
    let one_minus_cos = (1.0 - cos_theta_i).max(0.0);
    f0 + (Rgb::ONE - f0) * (one_minus_cos * square(square(one_minus_cos)))
}
