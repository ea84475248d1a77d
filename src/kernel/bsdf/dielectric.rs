//! A smooth or rough interface between two dielectrics (Walter et al., "Microfacet Models for Refraction through Rough
//! Surfaces", 2007).
//!
//! Reflection: f = F D G / (4 cos θo cos θi).
//!
//! Transmission: f = (1 - F) D G η² |wo · wm| |wi · wm| / (|cos θo cos θi| |wo + η wi|²), with `wm` along wo + η wi.
//! `Bsdf` applies the factor 1 / η² for radiance transport. Energy compensation divides both terms by their albedo.

use glam::{Vec2, Vec3};

use super::context::ShadingContext;
use super::context::reflect;
use super::fresnel::{self, FresnelResult};
use super::{BsdfEval, BsdfSample, LobeEval, LobeFlags, LobeType, MicrofacetDistribution, albedo};
use crate::kernel::math::Rgb;

/// Roughness spreads refracted directions by about alpha × |eta - 1| radians. Below this spread, `wm` cannot be
/// recovered from two `f32` directions, so the surface is treated as smooth.
const MIN_REFRACTION_SPREAD: f32 = 1e-4;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct DielectricBxdf {
    pub specular_transmittance: Rgb,
    pub specular_reflectance: Rgb,
    /// The interior index of refraction over the exterior one.
    pub eta: f32,
    pub distribution: MicrofacetDistribution,
}

impl DielectricBxdf {
    #[inline]
    pub(super) fn sample(&self, context: &ShadingContext, u_lobe: f32, u: Vec2) -> Option<BsdfSample> {
        if !self.is_smooth() {
            return self.sample_rough(context, u_lobe, u);
        }
        let eta = self.relative_eta(context.is_backfacing);
        let fresnel_result = fresnel::eval_dielectric(context.cos_theta_o, eta);
        Some(if u_lobe < fresnel_result.reflectance {
            self.sample_specular_reflection(context, fresnel_result)
        } else {
            self.sample_specular_transmission(context, fresnel_result, eta)
        })
    }

    #[inline]
    pub(super) fn sample_both_branches(&self, context: &ShadingContext) -> Option<[BsdfSample; 2]> {
        let eta = self.relative_eta(context.is_backfacing);
        let fresnel_result = fresnel::eval_dielectric(context.cos_theta_o, eta);
        let sample_branches = || {
            [
                self.sample_specular_reflection(context, fresnel_result),
                self.sample_specular_transmission(context, fresnel_result, eta),
            ]
        };
        if self.is_smooth() && eta != 1.0 { weight_branches_if_nonzero(sample_branches()) } else { None }
    }

    #[inline]
    pub(super) fn eval(&self, context: &ShadingContext, wi: Vec3) -> BsdfEval {
        if self.is_smooth() {
            BsdfEval::ZERO
        } else {
            BsdfEval::from_lobe(self.distribution.lobe_type(), self.eval_rough_lobe(context, wi))
        }
    }

    #[inline]
    pub(super) fn lobe_flags(&self) -> LobeFlags {
        LobeFlags::from_lobe_type(if self.is_smooth() { LobeType::Specular } else { self.distribution.lobe_type() })
    }

    pub(super) fn albedo(&self) -> Rgb {
        self.specular_transmittance
    }

    #[inline]
    pub(super) fn relative_eta(&self, is_backfacing: bool) -> f32 {
        if is_backfacing { self.eta.recip() } else { self.eta }
    }

    #[inline]
    fn is_smooth(&self) -> bool {
        is_refraction_smooth(&self.distribution, self.eta)
    }

    #[inline]
    fn sample_specular_reflection(&self, context: &ShadingContext, fresnel_result: FresnelResult) -> BsdfSample {
        BsdfSample::new_reflection(
            context.reflect_wo(),
            self.specular_reflectance,
            fresnel_result.reflectance,
            LobeType::Specular,
        )
    }

    #[inline]
    fn sample_specular_transmission(
        &self,
        context: &ShadingContext,
        fresnel_result: FresnelResult,
        eta: f32,
    ) -> BsdfSample {
        let wi = fresnel_result.refract(context.wo, context.normal, eta);
        BsdfSample::new_reflection(
            wi,
            self.specular_transmittance,
            1.0 - fresnel_result.reflectance,
            LobeType::Specular,
        )
        .into_transmission(eta)
    }

    fn sample_rough(&self, context: &ShadingContext, u_lobe: f32, u: Vec2) -> Option<BsdfSample> {
        let eta = self.relative_eta(context.is_backfacing);
        let frame = self.distribution.build_shading_frame(context);
        let wm = frame.to_world(self.distribution.sample_visible_normal(frame.to_local(context.wo), u));
        let fresnel_result = fresnel::eval_dielectric(context.wo.dot(wm).max(0.0), eta);
        let is_reflection = u_lobe < fresnel_result.reflectance;
        let wi = if is_reflection { reflect(context.wo, wm) } else { fresnel_result.refract(context.wo, wm, eta) }
            .normalize();
        if (context.normal.dot(wi) > 0.0) != is_reflection {
            return None;
        }
        let sample = BsdfSample::from_lobe_eval(wi, self.eval_rough_lobe(context, wi), self.distribution.lobe_type())?;
        Some(if is_reflection { sample } else { sample.into_transmission(eta) })
    }

    fn eval_rough_lobe(&self, context: &ShadingContext, wi: Vec3) -> LobeEval {
        let lobe = self.eval_single_scattering(context, wi);
        if !self.distribution.is_energy_compensated() || lobe.pdf == 0.0 {
            return lobe;
        }
        let camera = context.build_camera_context(wi);
        let albedo = albedo::eval_dielectric_total(
            self.distribution.alpha().x,
            camera.cos_theta_o,
            self.relative_eta(camera.is_backfacing),
        );
        LobeEval { value: lobe.value / albedo.max(albedo::MIN_ALBEDO), ..lobe }
    }

    #[inline]
    pub(super) fn eval_single_scattering(&self, context: &ShadingContext, wi: Vec3) -> LobeEval {
        let eta = self.relative_eta(context.is_backfacing);
        if let Some(reflection) = self.distribution.eval_reflection(context, wi) {
            let reflectance = fresnel::eval_dielectric(reflection.wo_dot_wm, eta).reflectance;
            return LobeEval {
                value: self.specular_reflectance * (reflectance * reflection.value),
                pdf: reflectance * reflection.pdf,
            };
        }
        let Some(refraction) = self.distribution.eval_refraction(context, wi, eta) else { return LobeEval::ZERO };
        let pdf = fresnel::eval_transmittance(refraction.wo_dot_wm, refraction.abs_wi_dot_wm, eta) * refraction.pdf;
        LobeEval { value: self.specular_transmittance * (pdf * refraction.masking), pdf }
    }
}

#[inline]
pub(super) fn is_refraction_smooth(distribution: &MicrofacetDistribution, eta: f32) -> bool {
    distribution.min_alpha() * (eta - 1.0).abs() < MIN_REFRACTION_SPREAD
}

/// Multiplies the weight of each specular branch by its probability. Returns `None` if either probability is 0.
#[inline]
pub(super) fn weight_branches_if_nonzero(branches: [BsdfSample; 2]) -> Option<[BsdfSample; 2]> {
    let apply_probability = |branch: BsdfSample| BsdfSample { weight: branch.weight * branch.pdf, ..branch };
    (branches[0].pdf > 0.0 && branches[1].pdf > 0.0)
        .then(|| [apply_probability(branches[0]), apply_probability(branches[1])])
}
