//! A Lambertian lobe plus a cosine-power lobe (Phong 1975; Blinn 1977).
//!
//! f = ρd / π + ρs N cosⁿ α, where [`PhongVariant`] defines the angle α and the normalisation N. Both reflectances are
//! scaled so that ρd + ρs ≤ 1.

use core::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3};

use super::context::ShadingContext;
use super::context::{compute_lobe_probability, reflect};
use super::diffuse::eval_lambertian_lobe;
use super::{BsdfEval, BsdfSample, LobeEval, LobeFlags, LobeType, TransportMode};
use crate::kernel::math::float::{asin, exp, exp_m1, ln_1p, sin, sqrt, square};
use crate::kernel::math::{Frame, Rgb, channel_mean};
use crate::kernel::sampling::warp;

/// Selects the angle α of the cosine-power lobe.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PhongVariant {
    /// α is between `wi` and the mirror direction. The lobe is divided by its directional albedo on the camera side, so
    /// it reflects exactly `specular_reflectance` at every angle and is not reciprocal.
    Phong,
    /// α is between the half vector and the normal, normalised as by Ashikhmin and Shirley (2000, equation 4).
    BlinnPhong,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PhongBxdf {
    diffuse_reflectance: Rgb,
    specular_reflectance: Rgb,
    exponent: f32,
    variant: PhongVariant,
    /// The integral of cos^(exponent + 1) from 0 to π / 2.
    quadrant_integral: f32,
}

impl PhongBxdf {
    pub fn new(variant: PhongVariant, diffuse_reflectance: Rgb, specular_reflectance: Rgb, exponent: f32) -> Self {
        let normalization = (diffuse_reflectance + specular_reflectance).max_element().max(1.0);
        let quadrant_integral = integrate_cosine_power(exponent + 1.0, FRAC_PI_2);
        Self {
            diffuse_reflectance: diffuse_reflectance / normalization,
            specular_reflectance: specular_reflectance / normalization,
            exponent,
            variant,
            quadrant_integral,
        }
    }

    pub(super) fn sample(&self, context: &ShadingContext, u_lobe: f32, u: Vec2) -> Option<BsdfSample> {
        let sample_about_axis = |axis: Vec3| {
            let one_minus_cos = -exp_m1(ln_1p(-u.x) / (self.exponent + 1.0));
            Frame::from_z(axis).to_world(warp::sample_uniform_cone(Vec2::new(1.0, u.y), one_minus_cos))
        };
        let (wi, lobe_type) = match self.variant {
            _ if u_lobe >= self.compute_highlight_probability() => {
                (context.sample_cosine_direction(u), LobeType::Diffuse)
            }
            PhongVariant::Phong => (sample_about_axis(context.reflect_wo()), self.highlight_lobe_type()),
            PhongVariant::BlinnPhong => {
                (reflect(context.wo, sample_about_axis(context.normal)), self.highlight_lobe_type())
            }
        };
        BsdfSample::from_lobe_eval(wi, self.eval(context, wi).get_lobe(lobe_type), lobe_type)
    }

    pub(super) fn eval(&self, context: &ShadingContext, wi: Vec3) -> BsdfEval {
        let cos_theta_i = context.normal.dot(wi);
        if cos_theta_i <= 0.0 {
            return BsdfEval::ZERO;
        }
        let cosine_power = |a: Vec3, b: Vec3| eval_cosine_power(0.5 * a.distance_squared(b), self.exponent);
        let peak_pdf = (self.exponent + 1.0) / TAU;
        let (pdf, lobe_value) = match self.variant {
            PhongVariant::Phong => {
                let lobe = cosine_power(context.reflect_wo(), wi);
                let cos_camera =
                    if context.transport_mode == TransportMode::Radiance { context.cos_theta_o } else { cos_theta_i };
                (peak_pdf * lobe, if lobe > 0.0 { lobe / self.integrate_phong_lobe(cos_camera) } else { 0.0 })
            }
            PhongVariant::BlinnPhong => {
                let half_vector = context.wo + wi;
                let pdf =
                    peak_pdf * cosine_power(half_vector.normalize(), context.normal) / (2.0 * half_vector.length());
                (pdf, pdf / context.cos_theta_o.max(cos_theta_i))
            }
        };
        let highlight_probability = self.compute_highlight_probability();
        let highlight = LobeEval {
            value: self.specular_reflectance * (lobe_value * cos_theta_i),
            pdf: highlight_probability * pdf,
        };
        BsdfEval::from_lobe(self.highlight_lobe_type(), highlight).add_diffuse(eval_lambertian_lobe(
            self.diffuse_reflectance,
            cos_theta_i,
            1.0 - highlight_probability,
        ))
    }

    pub(super) fn lobe_flags(&self) -> LobeFlags {
        LobeFlags::from_lobe_color(self.highlight_lobe_type(), self.specular_reflectance)
            | LobeFlags::from_lobe_color(LobeType::Diffuse, self.diffuse_reflectance)
    }

    pub(super) fn albedo(&self) -> Rgb {
        self.diffuse_reflectance + self.specular_reflectance
    }

    fn highlight_lobe_type(&self) -> LobeType {
        let half_vector_exponent =
            if self.variant == PhongVariant::Phong { 4.0 * self.exponent } else { self.exponent };
        LobeType::from_alpha(sqrt(2.0 / (half_vector_exponent + 2.0)))
    }

    fn compute_highlight_probability(&self) -> f32 {
        compute_lobe_probability(channel_mean(self.specular_reflectance), channel_mean(self.diffuse_reflectance))
    }

    /// Returns the integral of cosⁿ α cos θi over the hemisphere. In polar coordinates about the axis perpendicular to
    /// both the normal and the mirror direction, it separates into two 1D integrals.
    fn integrate_phong_lobe(&self, cos_theta: f32) -> f32 {
        let n = self.exponent;
        let cos_theta = cos_theta.min(1.0);
        let elevation = asin(cos_theta);
        let horizon_integral = if elevation < compute_cutoff_angle(n + 1.0) {
            integrate_cosine_power(n + 1.0, elevation)
        } else {
            self.quadrant_integral
        };
        let in_plane_integral = cos_theta * (self.quadrant_integral + horizon_integral)
            + eval_cosine_power(cos_theta * cos_theta, 0.5 * n + 1.0) / (n + 1.0);
        in_plane_integral * TAU / ((n + 2.0) * 2.0 * self.quadrant_integral)
    }
}

/// Returns (1 - `one_minus_cos`)^`exponent`, precisely also for small angles and large exponents.
fn eval_cosine_power(one_minus_cos: f32, exponent: f32) -> f32 {
    if one_minus_cos < 1.0 { exp(exponent * ln_1p(-one_minus_cos)) } else { 0.0 }
}

/// Returns the angle beyond which cos^`exponent` is negligible: about 1e-5 or less.
fn compute_cutoff_angle(exponent: f32) -> f32 {
    4.8 / sqrt(exponent)
}

/// Returns the integral of cos^`exponent` from 0 to `angle`, by eight-point Gauss-Legendre quadrature.
fn integrate_cosine_power(exponent: f32, angle: f32) -> f32 {
    const GAUSS_LEGENDRE_RULE: [(f32, f32); 4] = [
        (0.183_434_64, 0.362_683_78),
        (0.525_532_4, 0.313_706_64),
        (0.796_666_5, 0.222_381_03),
        (0.960_289_84, 0.101_228_535),
    ];
    let half_range = 0.5 * angle.min(compute_cutoff_angle(exponent));
    let integrand = |x: f32| eval_cosine_power(2.0 * square(sin(0.5 * half_range * (1.0 + x))), exponent);
    half_range
        * GAUSS_LEGENDRE_RULE.iter().map(|&(node, weight)| weight * (integrand(node) + integrand(-node))).sum::<f32>()
}
