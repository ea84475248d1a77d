//! GGX and Beckmann microfacet distributions with separable Smith masking, G = G1(wo) G1(wi) (Heitz, "Understanding the
//! Masking-Shadowing Function in Microfacet-Based BRDFs", 2014).
//!
//! With s² = (wm.x / αx)² + (wm.y / αy)², GGX is D = 1 / (π αx αy (s² + wm.z²)²) and Beckmann is D = exp(-s² / wm.z²) /
//! (π αx αy wm.z⁴). Vectors are in the shading frame, except in methods that take a `ShadingContext`.

use core::f32::consts::{FRAC_2_SQRT_PI, PI};

use glam::{Vec2, Vec3};

use super::context::ShadingContext;
use super::context::reflect;
use super::{LobeFlags, LobeType, albedo};
use crate::kernel::math::Frame;
use crate::kernel::math::float::{exp, ln, safe_sqrt, sqrt, square};
use crate::kernel::sampling::warp;

/// The Beckmann distribution is treated as 0 where s² / wm.z² exceeds this.
const MAX_BECKMANN_EXPONENT: f32 = 80.0;
/// Beckmann's Λ is treated as 0 where 1 / (alpha tan θ)² exceeds this.
const UNMASKED_COTANGENT_SQUARED: f32 = 16.0;
/// Iteration limit of `sample_visible_slope`.
const MAX_NEWTON_ITERATIONS: u32 = 24;
/// Relative tolerance of `sample_visible_slope`.
const CDF_TOLERANCE: f32 = 1e-5;

/// Below this alpha a surface is treated as smooth, because `f32` directions cannot resolve the lobe.
const MIN_ROUGH_ALPHA: f32 = 5e-4;
const HALF_INVERSE_SQRT_PI: f32 = 0.25 * FRAC_2_SQRT_PI;

#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NdfKind {
    Ggx,
    Beckmann,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MicrofacetDistribution {
    /// Along u and v; both zero, or both at least `MIN_ROUGH_ALPHA`.
    alpha: Vec2,
    ndf_kind: NdfKind,
    /// Whether conductors and dielectrics restore the energy of multiple scattering.
    is_energy_compensated: bool,
}

/// The microfacet reflection term without the Fresnel factor.
pub(super) struct MicrofacetReflection {
    pub wo_dot_wm: f32,
    pub pdf: f32,
    /// D G / (4 cos θo), which is f cos θi for F = 1.
    pub value: f32,
}

/// The microfacet refraction term without the Fresnel factor.
pub(super) struct MicrofacetRefraction {
    pub wo_dot_wm: f32,
    pub abs_wi_dot_wm: f32,
    pub pdf: f32,
    /// G1(wi). Its product with `pdf` is f |cos θi| for F = 0.
    pub masking: f32,
}

impl MicrofacetDistribution {
    pub const SMOOTH: Self = Self { alpha: Vec2::ZERO, ndf_kind: NdfKind::Ggx, is_energy_compensated: false };

    #[inline]
    pub fn new(ndf_kind: NdfKind, alpha: Vec2) -> Self {
        if alpha.max_element() < MIN_ROUGH_ALPHA {
            return Self::SMOOTH;
        }
        Self { alpha: alpha.max(Vec2::splat(MIN_ROUGH_ALPHA)), ndf_kind, is_energy_compensated: false }
    }

    /// Returns a GGX distribution with energy compensation. `alpha` is at most 1, and isotropic for solid glass.
    #[inline]
    pub fn new_energy_compensated(alpha: Vec2) -> Self {
        Self { is_energy_compensated: true, ..Self::new(NdfKind::Ggx, alpha) }
    }

    #[inline]
    pub(super) fn is_energy_compensated(&self) -> bool {
        self.is_energy_compensated
    }

    #[inline]
    pub fn alpha(&self) -> Vec2 {
        self.alpha
    }

    #[inline]
    pub fn is_smooth(&self) -> bool {
        self.alpha.x == 0.0
    }

    #[inline]
    pub(super) fn min_alpha(&self) -> f32 {
        self.alpha.min_element()
    }

    #[inline]
    pub(super) fn lobe_type(&self) -> LobeType {
        if self.is_smooth() { LobeType::Specular } else { LobeType::from_alpha(sqrt(self.alpha.x * self.alpha.y)) }
    }

    #[inline]
    pub fn lobe_flags(&self) -> LobeFlags {
        LobeFlags::from_lobe_type(self.lobe_type())
    }

    #[inline]
    pub(super) fn build_shading_frame(&self, context: &ShadingContext) -> Frame {
        if self.alpha.x == self.alpha.y {
            Frame::from_z(context.normal)
        } else {
            Frame::from_z_and_tangent(context.normal, context.tangent)
        }
    }

    /// Returns `context.wo` in the shading frame, with an arbitrary azimuth if the distribution is isotropic.
    #[inline]
    pub(super) fn to_local_wo(self, context: &ShadingContext) -> Vec3 {
        if self.alpha.x == self.alpha.y {
            Vec3::new(safe_sqrt(1.0 - square(context.cos_theta_o)), 0.0, context.cos_theta_o)
        } else {
            self.build_shading_frame(context).to_local(context.wo).with_z(context.cos_theta_o)
        }
    }

    /// Returns the albedo of GGX reflection with F = 1.
    #[inline]
    pub(super) fn eval_mirror_albedo(&self, context: &ShadingContext) -> f32 {
        albedo::eval_mirror(self.alpha, self.to_local_wo(context))
    }

    /// Returns D(wm), per solid angle and unit area of the macrosurface.
    pub(super) fn eval_ndf(&self, wm: Vec3) -> f32 {
        let slope_squared = (wm.truncate() / self.alpha).length_squared();
        let cos2 = square(wm.z);
        let normalization = PI * self.alpha.x * self.alpha.y;
        match self.ndf_kind {
            NdfKind::Ggx => 1.0 / (normalization * square(slope_squared + cos2)),
            NdfKind::Beckmann if slope_squared < MAX_BECKMANN_EXPONENT * cos2 => {
                exp(-slope_squared / cos2) / (normalization * square(cos2))
            }
            NdfKind::Beckmann => 0.0,
        }
    }

    /// Returns |cos θ| (1 + Λ), the projected area of the microfacets that face `direction`, masked ones included.
    fn compute_projected_area(&self, direction: Vec3) -> f32 {
        let cos_theta = direction.z.abs();
        let alpha_sin_squared = (direction.truncate() * self.alpha).length_squared();
        match self.ndf_kind {
            NdfKind::Ggx => 0.5 * (cos_theta + sqrt(cos_theta * cos_theta + alpha_sin_squared)),
            NdfKind::Beckmann if cos_theta * cos_theta > UNMASKED_COTANGENT_SQUARED * alpha_sin_squared => cos_theta,
            NdfKind::Beckmann => {
                eval_visible_slope_cdf_and_pdf(cos_theta / sqrt(alpha_sin_squared), cos_theta, sqrt(alpha_sin_squared))
                    .cdf
                    .max(cos_theta)
            }
        }
    }

    /// Returns the masking function G1 = 1 / (1 + Λ).
    pub(super) fn eval_smith_g1(&self, direction: Vec3) -> f32 {
        direction.z.abs() / self.compute_projected_area(direction)
    }

    /// Returns D_wo(wm) = G1(wo) D(wm) max(wo · wm, 0) / cos θo, the pdf of [`Self::sample_visible_normal`].
    pub(super) fn visible_normal_pdf(&self, wo: Vec3, wm: Vec3) -> f32 {
        self.eval_ndf(wm) * wo.dot(wm).max(0.0) / self.compute_projected_area(wo)
    }

    /// Samples the distribution of visible normals (Heitz and d'Eon 2014).
    pub(super) fn sample_visible_normal(&self, wo: Vec3, u: Vec2) -> Vec3 {
        let stretch = |vector: Vec3| (vector * self.alpha.extend(1.0)).normalize_or(Vec3::Z);
        let wo = stretch(wo);
        stretch(match self.ndf_kind {
            // Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023.
            NdfKind::Ggx => wo + warp::sample_uniform_cone(u, 1.0 + wo.z),
            NdfKind::Beckmann => {
                let slope_x = sample_visible_slope(u.x, wo.z, wo.truncate().length());
                let slope = Vec2::new(slope_x, sample_visible_slope(u.y, 1.0, 0.0));
                (-wo.truncate().normalize_or(Vec2::X).rotate(slope)).extend(1.0)
            }
        })
    }

    /// Returns `wo` reflected about a sampled visible normal, in world space. It may be below the surface.
    pub(super) fn sample_reflection(&self, context: &ShadingContext, u: Vec2) -> Vec3 {
        let frame = self.build_shading_frame(context);
        reflect(context.wo, frame.to_world(self.sample_visible_normal(frame.to_local(context.wo), u)))
    }

    /// Evaluates reflection to the world-space direction `wi`. Returns `None` if `wi` is below the surface.
    pub(super) fn eval_reflection(&self, context: &ShadingContext, wi: Vec3) -> Option<MicrofacetReflection> {
        let frame = self.build_shading_frame(context);
        let wo = frame.to_local(context.wo);
        let wi = frame.to_local(wi);
        if wi.z <= 0.0 {
            return None;
        }
        let wm = (wo + wi).try_normalize()?;
        let pdf = self.eval_ndf(wm) / (4.0 * self.compute_projected_area(wo));
        Some(MicrofacetReflection { wo_dot_wm: wo.dot(wm).max(0.0), pdf, value: pdf * self.eval_smith_g1(wi) })
    }

    /// Evaluates refraction with relative index `eta` to the world-space direction `wi`. Returns `None` if no
    /// microfacet refracts `wo` to `wi`.
    #[inline]
    pub(super) fn eval_refraction(&self, context: &ShadingContext, wi: Vec3, eta: f32) -> Option<MicrofacetRefraction> {
        let frame = self.build_shading_frame(context);
        let wo = frame.to_local(context.wo);
        let wi = frame.to_local(wi);
        let half_vector = wo + eta * wi;
        let wm = half_vector.normalize_or_zero() * half_vector.z.signum();
        let wo_dot_wm = wo.dot(wm);
        let abs_wi_dot_wm = -wi.dot(wm);
        if wo_dot_wm <= 0.0 || abs_wi_dot_wm <= 0.0 {
            return None;
        }
        // |dwm / dwi|, equation 17 of Walter et al. 2007.
        let jacobian = square(eta) * abs_wi_dot_wm / half_vector.length_squared();
        let pdf = self.visible_normal_pdf(wo, wm) * jacobian;
        Some(MicrofacetRefraction { wo_dot_wm, abs_wi_dot_wm, pdf, masking: self.eval_smith_g1(wi) })
    }
}

/// The unnormalised distribution of visible Beckmann slopes at one slope.
struct VisibleSlope {
    cdf: f32,
    pdf: f32,
}

/// Returns the integral up to x = `slope` and the value there of (cos θ - x sin θ) exp(-x²) / sqrt(π), the unnormalised
/// distribution of visible Beckmann slopes.
fn eval_visible_slope_cdf_and_pdf(slope: f32, cos_theta: f32, sin_theta: f32) -> VisibleSlope {
    // erfc by Abramowitz and Stegun 7.1.26, which reuses the exponential of the other terms.
    const ERFC_COEFFICIENTS: [f32; 5] = [1.061_405_4, -1.453_152, 1.421_413_8, -0.284_496_72, 0.254_829_6];
    let gaussian = exp(-slope * slope);
    let t = 1.0 / (1.0 + 0.327_591_1 * slope.abs());
    let tail = 0.5 * gaussian * ERFC_COEFFICIENTS.iter().fold(0.0, |sum, term| (sum + term) * t);
    let gaussian_cdf = if slope < 0.0 { tail } else { 1.0 - tail };
    VisibleSlope {
        cdf: cos_theta * gaussian_cdf + sin_theta * gaussian * HALF_INVERSE_SQRT_PI,
        pdf: (cos_theta - slope * sin_theta) * gaussian * 2.0 * HALF_INVERSE_SQRT_PI,
    }
}

/// Inverts the cdf of [`eval_visible_slope_cdf_and_pdf`] by Newton's method, with bisection as a fallback.
fn sample_visible_slope(u: f32, cos_theta: f32, sin_theta: f32) -> f32 {
    const MAX_SLOPE: f32 = 4.0;
    let mut low = -MAX_SLOPE;
    let mut high = if cos_theta < MAX_SLOPE * sin_theta { cos_theta / sin_theta } else { MAX_SLOPE };
    let cdf_max =
        if high < MAX_SLOPE { eval_visible_slope_cdf_and_pdf(high, cos_theta, sin_theta).cdf } else { cos_theta };
    // The initial guess inverts a logistic distribution of similar mean and width.
    let mut slope = ((0.42 - 0.14 * sin_theta) * ln(u / (1.0 - u)) - 0.7 * sin_theta).clamp(low, high);
    for _ in 0..MAX_NEWTON_ITERATIONS {
        let VisibleSlope { cdf, pdf } = eval_visible_slope_cdf_and_pdf(slope, cos_theta, sin_theta);
        let residual = cdf - u * cdf_max;
        if residual.abs() < CDF_TOLERANCE * cdf_max {
            break;
        }
        (low, high) = if residual > 0.0 { (low, slope) } else { (slope, high) };
        let newton_slope = slope - residual / pdf;
        slope = if newton_slope > low && newton_slope < high { newton_slope } else { 0.5 * (low + high) };
    }
    slope
}
