//! The coat of `KHR_materials_clearcoat`: GGX reflection at index 1.5, with its own normal and without refraction.

use glam::{Vec2, Vec3};

use super::lobe_sample::LobeSample;
use super::unorm::Unorm16;
use crate::kernel::bsdf::context::ShadingContext;
use crate::kernel::bsdf::{
    BsdfEval, BsdfSample, LobeEval, LobeFlags, LobeType, MicrofacetDistribution, NdfKind, TransportMode, albedo,
    fresnel,
};
use crate::kernel::math::Rgb;
use crate::kernel::math::float::{safe_sqrt, square};

const COAT_IOR: f32 = 1.5;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ClearCoat {
    weight: Unorm16,
    roughness: Unorm16,
    /// Signed fixed point, in world space; zero for the shading normal of the base.
    normal: [i16; 3],
}

impl ClearCoat {
    /// `roughness` is sqrt(alpha). `normal` is a unit vector, or `None` for the shading normal of the base.
    pub fn new(weight: f32, roughness: f32, normal: Option<Vec3>) -> Self {
        let normal = normal.unwrap_or_default().to_array().map(|component| (component * f32::from(i16::MAX)) as i16);
        Self { weight: Unorm16::new(weight), roughness: Unorm16::new(roughness), normal }
    }

    #[inline]
    pub(super) fn is_present(&self) -> bool {
        !self.weight.is_zero()
    }

    pub(super) fn lobe_flags(&self) -> LobeFlags {
        if self.is_present() { self.build_distribution().lobe_flags() } else { LobeFlags::NONE }
    }

    /// Returns the albedo for the direction `context.wo`.
    pub(super) fn eval_albedo(&self, context: &ShadingContext) -> f32 {
        self.eval_albedo_at_cosine(self.build_coat_context(context).cos_theta_o.abs())
    }

    pub(super) fn eval_albedo_at_cosine(&self, cos_theta: f32) -> f32 {
        let distribution = self.build_distribution();
        let albedo = if distribution.is_smooth() {
            fresnel::eval_dielectric(cos_theta, COAT_IOR).reflectance
        } else {
            let wo = Vec3::new(safe_sqrt(1.0 - square(cos_theta)), 0.0, cos_theta);
            albedo::eval_dielectric_reflection(distribution.alpha(), wo, COAT_IOR)
        };
        self.weight.to_f32() * albedo
    }

    pub(super) fn sample(&self, context: &ShadingContext, u: Vec2) -> Option<LobeSample> {
        let coat_context = self.build_coat_context(context);
        if coat_context.cos_theta_o <= 0.0 {
            return None;
        }
        let distribution = self.build_distribution();
        let wi = match distribution.is_smooth() {
            true => coat_context.reflect_wo(),
            false => distribution.sample_reflection(&coat_context, u),
        };
        (context.normal.dot(wi) > 0.0 && coat_context.normal.dot(wi) > 0.0).then(|| match distribution.lobe_type() {
            LobeType::Specular => {
                let weight = self.eval_albedo_at_cosine(coat_context.cos_theta_o)
                    * compute_normal_correction(context, &coat_context, wi);
                LobeSample::Specular(BsdfSample::new_reflection(wi, Rgb::splat(weight), 1.0, LobeType::Specular))
            }
            lobe_type => LobeSample::NonSpecular { wi, lobe_type },
        })
    }

    pub(super) fn eval(&self, context: &ShadingContext, wi: Vec3) -> BsdfEval {
        let distribution = self.build_distribution();
        if distribution.is_smooth() || context.normal.dot(wi) <= 0.0 {
            return BsdfEval::ZERO;
        }
        let coat_context = self.build_coat_context(context);
        if coat_context.cos_theta_o <= 0.0 {
            return BsdfEval::ZERO;
        }
        let Some(reflection) = distribution.eval_reflection(&coat_context, wi) else { return BsdfEval::ZERO };
        let reflectance = self.weight.to_f32() * fresnel::eval_dielectric(reflection.wo_dot_wm, COAT_IOR).reflectance;
        let value = reflectance * reflection.value * compute_normal_correction(context, &coat_context, wi);
        BsdfEval::from_lobe(distribution.lobe_type(), LobeEval { value: Rgb::splat(value), pdf: reflection.pdf })
    }

    fn build_distribution(&self) -> MicrofacetDistribution {
        MicrofacetDistribution::new(NdfKind::Ggx, Vec2::splat(square(self.roughness.to_f32())))
    }

    /// Returns `context` with the coat's normal. Its `cos_theta_o` may be negative.
    fn build_coat_context(&self, context: &ShadingContext) -> ShadingContext {
        if self.normal == [0; 3] {
            return *context;
        }
        let outward_normal = Vec3::from(self.normal.map(f32::from)).normalize();
        let normal = if context.is_backfacing { -outward_normal } else { outward_normal };
        ShadingContext { normal, cos_theta_o: normal.dot(context.wo), ..*context }
    }
}

/// Returns the factor that turns the adjoint correction for the base's normal, which `Bsdf` applies, into that for the
/// coat's normal.
fn compute_normal_correction(context: &ShadingContext, coat_context: &ShadingContext, wi: Vec3) -> f32 {
    match context.transport_mode {
        TransportMode::Radiance => 1.0,
        TransportMode::Importance => {
            let denominator = context.cos_theta_o * coat_context.normal.dot(wi);
            coat_context.cos_theta_o * context.normal.dot(wi) / denominator.max(f32::MIN_POSITIVE)
        }
    }
}
