//! Smooth and rough conductors.
//!
//! Rough: f = F(wo · wm) D(wm) G1(wo) G1(wi) / (4 cos θo cos θi) (Torrance and Sparrow 1967; Cook and Torrance 1982).
//! Smooth: a delta lobe in the mirror direction with weight F(cos θo).

use glam::{Vec2, Vec3};

use super::context::ShadingContext;
use super::{BsdfEval, BsdfSample, LobeEval, LobeFlags, LobeType, MicrofacetDistribution, fresnel};
use crate::kernel::math::Rgb;

/// The Fresnel term F of a conductor.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum FresnelModel {
    /// F = `color` at every angle.
    Constant,
    /// Schlick's approximation with F0 = `color`.
    Schlick,
    /// F = `color` times the exact reflectance for the complex index of refraction `eta + ik`.
    Conductor { eta: Vec3, k: Vec3 },
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ConductorBxdf {
    pub color: Rgb,
    pub fresnel_model: FresnelModel,
    pub distribution: MicrofacetDistribution,
}

impl ConductorBxdf {
    #[inline]
    pub(super) fn sample(&self, context: &ShadingContext, _: f32, u: Vec2) -> Option<BsdfSample> {
        if self.distribution.is_smooth() {
            return Some(BsdfSample::new_reflection(
                context.reflect_wo(),
                self.eval_reflectance(context.cos_theta_o),
                1.0,
                LobeType::Specular,
            ));
        }
        let wi = self.distribution.sample_reflection(context, u);
        BsdfSample::from_lobe_eval(wi, self.eval_rough_lobe(context, wi), self.distribution.lobe_type())
    }

    #[inline]
    pub(super) fn eval(&self, context: &ShadingContext, wi: Vec3) -> BsdfEval {
        match self.distribution.lobe_type() {
            LobeType::Specular => BsdfEval::ZERO,
            lobe_type => BsdfEval::from_lobe(lobe_type, self.eval_rough_lobe(context, wi)),
        }
    }

    #[inline]
    pub(super) fn lobe_flags(&self) -> LobeFlags {
        self.distribution.lobe_flags()
    }

    pub(super) fn albedo(&self) -> Rgb {
        self.eval_reflectance(1.0)
    }

    fn eval_rough_lobe(&self, context: &ShadingContext, wi: Vec3) -> LobeEval {
        let Some(reflection) = self.distribution.eval_reflection(context, wi) else { return LobeEval::ZERO };
        let mut value = self.eval_reflectance(reflection.wo_dot_wm) * reflection.value;
        if self.distribution.is_energy_compensated() {
            let mirror_albedo = self.distribution.eval_mirror_albedo(&context.build_camera_context(wi));
            value *= compute_multiple_scattering_factor(self.albedo(), mirror_albedo);
        }
        LobeEval { value, pdf: reflection.pdf }
    }

    #[inline]
    fn eval_reflectance(&self, cos_theta: f32) -> Rgb {
        match self.fresnel_model {
            FresnelModel::Constant => self.color,
            FresnelModel::Schlick => fresnel::eval_schlick(cos_theta, self.color),
            FresnelModel::Conductor { eta, k } => self.color * fresnel::eval_conductor(cos_theta, eta.into(), k.into()),
        }
    }
}

/// Returns the ratio of all orders of scattering to the first. Each bounce reflects `f0`, and escapes with probability
/// `mirror_albedo`, so the orders form a geometric series.
#[inline]
pub(super) fn compute_multiple_scattering_factor(f0: Rgb, mirror_albedo: f32) -> Rgb {
    (1.0 - f0 * (1.0 - mirror_albedo)).recip()
}
