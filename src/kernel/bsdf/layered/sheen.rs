//! The sheen layer of `KHR_materials_sheen`.

use glam::{Vec2, Vec3};

use super::unorm::{Unorm16, UnormRgb};
use crate::kernel::bsdf::charlie::CharlieDistribution;
use crate::kernel::bsdf::context::ShadingContext;
use crate::kernel::bsdf::{LobeEval, albedo};
use crate::kernel::math::{Frame, Rgb};
use crate::kernel::sampling::warp;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Sheen {
    color: UnormRgb,
    roughness: Unorm16,
}

impl Sheen {
    /// `roughness` is sqrt(alpha).
    pub fn new(color: Rgb, roughness: f32) -> Self {
        Self { color: UnormRgb::new(color), roughness: Unorm16::new(roughness) }
    }

    #[inline]
    pub(super) fn is_present(&self) -> bool {
        !self.color.is_zero()
    }

    pub(super) fn eval_albedo(&self, cos_theta: f32) -> Rgb {
        self.color.to_rgb() * albedo::eval_sheen(self.roughness.to_f32(), cos_theta).min(1.0)
    }

    /// Samples the hemisphere uniformly, as Estevez and Kulla do: f cos θi does not fall towards the horizon.
    pub(super) fn sample_direction(context: &ShadingContext, u: Vec2) -> Vec3 {
        Frame::from_z(context.normal).to_world(warp::sample_uniform_cone(u, 1.0))
    }

    pub(super) fn eval(&self, context: &ShadingContext, wi: Vec3, camera: &ShadingContext) -> LobeEval {
        if context.normal.dot(wi) <= 0.0 {
            return LobeEval::ZERO;
        }
        let roughness = self.roughness.to_f32();
        let value = CharlieDistribution::new(roughness).eval_reflection(context.wo, wi, context.normal);
        let normalization = albedo::eval_sheen(roughness, camera.cos_theta_o).max(1.0);
        LobeEval { value: self.color.to_rgb() * (value / normalization), pdf: warp::uniform_cone_pdf(1.0) }
    }
}
