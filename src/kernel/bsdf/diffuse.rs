//! Lambertian reflection: f = `color` / π, sampled with pdf cos θi / π.

use glam::{Vec2, Vec3};

use super::context::ShadingContext;
use super::{BsdfEval, BsdfSample, LobeEval, LobeFlags, LobeType};
use crate::kernel::math::{Frame, Rgb};
use crate::kernel::sampling::warp;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct DiffuseBxdf {
    pub color: Rgb,
}

/// Evaluates a Lambertian lobe that is selected with `probability`.
#[inline]
pub(super) fn eval_lambertian_lobe(color: Rgb, cos_theta_i: f32, probability: f32) -> LobeEval {
    let pdf = warp::cosine_hemisphere_pdf(cos_theta_i);
    LobeEval { value: color * pdf, pdf: probability * pdf }
}

impl DiffuseBxdf {
    #[inline]
    pub(super) fn sample(&self, context: &ShadingContext, _: f32, u: Vec2) -> Option<BsdfSample> {
        Some(self.sample_about(context.normal, u))
    }

    #[inline(always)]
    pub(super) fn sample_about(&self, normal: Vec3, u: Vec2) -> BsdfSample {
        let local_wi = warp::sample_cosine_hemisphere(u);
        let wi = Frame::from_z(normal).to_world(local_wi);
        BsdfSample::new_reflection(wi, self.color, warp::cosine_hemisphere_pdf(local_wi.z), LobeType::Diffuse)
    }

    #[inline]
    pub(super) fn eval(&self, context: &ShadingContext, wi: Vec3) -> BsdfEval {
        self.eval_about(context.normal, wi)
    }

    #[inline(always)]
    pub(super) fn eval_about(&self, normal: Vec3, wi: Vec3) -> BsdfEval {
        BsdfEval::from_lobe(LobeType::Diffuse, eval_lambertian_lobe(self.color, normal.dot(wi), 1.0))
    }

    #[inline]
    pub(super) fn lobe_flags(&self) -> LobeFlags {
        LobeFlags::from_lobe_type(LobeType::Diffuse)
    }

    #[inline]
    pub(super) fn albedo(&self) -> Rgb {
        self.color
    }
}
