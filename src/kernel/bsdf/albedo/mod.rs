//! Tabulated directional albedos E(wo) = ∫ f(wo, wi) |cos θi| dwi of single-scattering GGX and sheen lobes.
//!
//! They serve energy compensation (Turquin, "Practical Multiple Scattering Compensation for Microfacet Models", 2019)
//! and the attenuation of one layer by another (Kulla and Conty, "Revisiting Physically Based Shading at Imageworks",
//! 2017). `alpha` is at most 1, and `wo` is in the shading frame.

mod table;
#[cfg(test)]
mod tests;

use glam::{Vec2, Vec3, Vec3Swizzles};
use table::Table;

use crate::kernel::math::float::sqrt;

/// Lower bound on a tabulated albedo that selects a lobe or is divided by.
pub(super) const MIN_ALBEDO: f32 = 0.01;
/// The largest |eta - 1| / (eta + 1) in the tables, which therefore cover `eta` from 1/4 to 4.
const MAX_NORMAL_AMPLITUDE: f32 = 0.6;
const DIELECTRIC_SHAPE: [usize; 3] = [25, 16, 24];

/// F = 1, by sqrt(alpha) and the cosine of the stretched direction (αx wo.x, αy wo.y, wo.z).
const ISOTROPIC_MIRROR: Table<2> = Table::new(0, [32, 24]);
/// F = 1, by sqrt(major alpha), minor over major alpha, and the stretched direction's cos² φ and cosine.
const ANISOTROPIC_MIRROR: Table<4> = Table::new(ISOTROPIC_MIRROR.end(), [16, 7, 5, 12]);
/// Reflection of a dielectric, by [`encode_eta`], sqrt(alpha) and sqrt(cos θo).
const DIELECTRIC_REFLECTION: Table<3> = Table::new(ANISOTROPIC_MIRROR.end(), DIELECTRIC_SHAPE);
/// Reflection plus transmission of a dielectric, with the same axes.
const DIELECTRIC_TOTAL: Table<3> = Table::new(DIELECTRIC_REFLECTION.end(), DIELECTRIC_SHAPE);
/// As `DIELECTRIC_TOTAL`, with F = 0 except under total internal reflection.
const ANTIREFLECTIVE_TOTAL: Table<3> = Table::new(DIELECTRIC_TOTAL.end(), DIELECTRIC_SHAPE);
/// The cosine-weighted mean of `ISOTROPIC_MIRROR`, by sqrt(alpha).
const MEAN_MIRROR: Table<1> = Table::new(ANTIREFLECTIVE_TOTAL.end(), [32]);
/// The cosine-weighted mean of `DIELECTRIC_REFLECTION`, by its first two axes.
const MEAN_DIELECTRIC_REFLECTION: Table<2> = Table::new(MEAN_MIRROR.end(), [25, 16]);
/// By sqrt(roughness) and sqrt(cos θo).
const SHEEN: Table<2> = Table { max_value: 16.0, ..Table::new(MEAN_DIELECTRIC_REFLECTION.end(), [32, 32]) };

/// Returns the albedo of reflection with F = 1.
#[inline]
pub(super) fn eval_mirror(alpha: Vec2, wo: Vec3) -> f32 {
    let stretched_squared = (wo.xy() * alpha) * (wo.xy() * alpha);
    let sine_squared = stretched_squared.element_sum();
    let cosine = wo.z / sqrt(wo.z * wo.z + sine_squared);
    if alpha.x == alpha.y {
        return ISOTROPIC_MIRROR.interpolate([sqrt(alpha.x), cosine]);
    }
    let major_alpha = alpha.max_element();
    let major_squared = if alpha.x > alpha.y { stretched_squared.x } else { stretched_squared.y };
    let cos_phi_squared = major_squared / sine_squared.max(f32::MIN_POSITIVE);
    ANISOTROPIC_MIRROR.interpolate([sqrt(major_alpha), alpha.min_element() / major_alpha, cos_phi_squared, cosine])
}

/// Returns the albedo of reflection at a dielectric with relative index `eta`.
#[inline]
pub(super) fn eval_dielectric_reflection(alpha: Vec2, wo: Vec3, eta: f32) -> f32 {
    if alpha.x == alpha.y {
        return interpolate_dielectric(&DIELECTRIC_REFLECTION, alpha.x, wo.z, eta);
    }
    // The mean F is approximated by that of an isotropic surface, whose alpha is the root mean square at normal
    // incidence, and the alpha along the azimuth of `wo` at grazing incidence.
    let isotropic_alpha = sqrt(0.5 * alpha.length_squared() * wo.z * wo.z + (wo.xy() * alpha).length_squared());
    let mean_reflectance = interpolate_dielectric(&DIELECTRIC_REFLECTION, isotropic_alpha, wo.z, eta)
        / eval_mirror(Vec2::splat(isotropic_alpha), wo);
    mean_reflectance * eval_mirror(alpha, wo)
}

/// Returns the albedo of reflection plus transmission at an isotropic dielectric with relative index `eta`.
#[inline]
pub(super) fn eval_dielectric_total(alpha: f32, cos_theta: f32, eta: f32) -> f32 {
    interpolate_dielectric(&DIELECTRIC_TOTAL, alpha, cos_theta, eta)
}

/// Returns the same as [`eval_dielectric_total`] for an interface that transmits all light that can be refracted.
#[inline]
pub(super) fn eval_antireflective_total(alpha: f32, cos_theta: f32, eta: f32) -> f32 {
    interpolate_dielectric(&ANTIREFLECTIVE_TOTAL, alpha, cos_theta, eta)
}

/// Returns the cosine-weighted mean of [`eval_mirror`] over `wo`.
pub(super) fn eval_mean_mirror(alpha: f32) -> f32 {
    MEAN_MIRROR.interpolate([sqrt(alpha)])
}

/// Returns the cosine-weighted mean of [`eval_dielectric_reflection`] over `wo`.
pub(super) fn eval_mean_dielectric_reflection(alpha: f32, eta: f32) -> f32 {
    MEAN_DIELECTRIC_REFLECTION.interpolate([encode_eta(eta), sqrt(alpha)])
}

/// Returns the albedo of the Charlie sheen model, which exceeds 1 at grazing angles if `roughness` is low.
pub(super) fn eval_sheen(roughness: f32, cos_theta: f32) -> f32 {
    SHEEN.interpolate([sqrt(roughness), sqrt(cos_theta)])
}

#[inline]
fn interpolate_dielectric(table: &Table<3>, alpha: f32, cos_theta: f32, eta: f32) -> f32 {
    table.interpolate([encode_eta(eta), sqrt(alpha), sqrt(cos_theta)])
}

/// Maps `eta` to [0, 1]. The square root places more nodes near `eta` = 1, where albedos change fastest.
#[inline]
fn encode_eta(eta: f32) -> f32 {
    let amplitude = (eta - 1.0) / (eta + 1.0);
    0.5 + 0.5 * sqrt(amplitude.abs() / MAX_NORMAL_AMPLITUDE).copysign(amplitude)
}
