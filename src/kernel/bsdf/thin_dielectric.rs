//! A dielectric slab of zero thickness (pbrt-v4, section 9.5).
//!
//! Summing the reflections between its two faces yields R = 2F / (1 + F) and T = 1 - R. Transmission does not refract.
//! If the slab is rough, the transmitted lobe is the reflected lobe mirrored in the surface.

use glam::{Vec2, Vec3};

use super::context::ShadingContext;
use super::dielectric::weight_branches_if_nonzero;
use super::{BsdfEval, BsdfSample, DielectricBxdf, LobeEval, LobeFlags, LobeType, MicrofacetDistribution, fresnel};
use crate::kernel::math::Rgb;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ThinDielectricBxdf {
    pub specular_transmittance: Rgb,
    pub specular_reflectance: Rgb,
    /// The slab's index of refraction over that of the exterior.
    pub eta: f32,
    pub distribution: MicrofacetDistribution,
}

impl ThinDielectricBxdf {
    pub(super) fn sample(&self, context: &ShadingContext, u_lobe: f32, u: Vec2) -> Option<BsdfSample> {
        if self.distribution.is_smooth() {
            let [reflected, transmitted] = self.build_specular_branches(context);
            return Some(if u_lobe < reflected.pdf { reflected } else { transmitted });
        }
        let reflected_wi = self.distribution.sample_reflection(context, u);
        let is_reflection =
            u_lobe < self.eval_reflectance(self.distribution.eval_reflection(context, reflected_wi)?.wo_dot_wm);
        let wi = if is_reflection { reflected_wi } else { reflected_wi.reflect(context.normal) };
        let sample = BsdfSample::from_lobe_eval(wi, self.eval_rough_lobe(context, wi), self.distribution.lobe_type())?;
        Some(if is_reflection { sample } else { sample.into_transmission(1.0) })
    }

    pub(super) fn sample_both_branches(&self, context: &ShadingContext) -> Option<[BsdfSample; 2]> {
        if self.distribution.is_smooth() {
            weight_branches_if_nonzero(self.build_specular_branches(context))
        } else {
            None
        }
    }

    pub(super) fn eval(&self, context: &ShadingContext, wi: Vec3) -> BsdfEval {
        match self.distribution.lobe_type() {
            LobeType::Specular => BsdfEval::ZERO,
            lobe_type => BsdfEval::from_lobe(lobe_type, self.eval_rough_lobe(context, wi)),
        }
    }

    pub(super) fn lobe_flags(&self) -> LobeFlags {
        self.distribution.lobe_flags()
    }

    pub(super) fn albedo(&self) -> Rgb {
        self.specular_transmittance
    }

    /// Returns R = 2F / (1 + F).
    fn eval_reflectance(&self, cos_theta: f32) -> f32 {
        let face_reflectance = fresnel::eval_dielectric(cos_theta, self.eta).reflectance;
        2.0 * face_reflectance / (1.0 + face_reflectance)
    }

    fn build_specular_branches(&self, context: &ShadingContext) -> [BsdfSample; 2] {
        let reflectance = self.eval_reflectance(context.cos_theta_o);
        [
            BsdfSample::new_reflection(
                context.reflect_wo(),
                self.specular_reflectance,
                reflectance,
                LobeType::Specular,
            ),
            BsdfSample::new_reflection(-context.wo, self.specular_transmittance, 1.0 - reflectance, LobeType::Specular)
                .into_transmission(1.0),
        ]
    }

    fn eval_rough_lobe(&self, context: &ShadingContext, wi: Vec3) -> LobeEval {
        let is_reflection = context.normal.dot(wi) > 0.0;
        let reflected_wi = if is_reflection { wi } else { wi.reflect(context.normal) };
        let Some(reflection) = self.distribution.eval_reflection(context, reflected_wi) else { return LobeEval::ZERO };
        let reflectance = self.eval_reflectance(reflection.wo_dot_wm);
        let (color, probability) = if is_reflection {
            (self.specular_reflectance, reflectance)
        } else {
            (self.specular_transmittance, 1.0 - reflectance)
        };
        LobeEval { value: color * (probability * reflection.value), pdf: probability * reflection.pdf }
    }

    /// Returns the pane with the material of the solid `dielectric`.
    pub fn from_solid(dielectric: &DielectricBxdf) -> Self {
        let DielectricBxdf { specular_transmittance, specular_reflectance, eta, distribution } = *dielectric;
        Self { specular_transmittance, specular_reflectance, eta, distribution }
    }

    /// Returns the fraction of light that passes through undeflected.
    pub(super) fn eval_null_transmittance(&self, context: &ShadingContext) -> Rgb {
        if self.distribution.is_smooth() {
            self.specular_transmittance * (1.0 - self.eval_reflectance(context.cos_theta_o))
        } else {
            Rgb::ZERO
        }
    }
}
