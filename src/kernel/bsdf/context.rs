//! The shading context and the sampling helpers that all scattering models use.

use glam::{Vec2, Vec3};

use super::TransportMode;
use crate::kernel::math::Frame;
use crate::kernel::sampling::warp;

/// The local geometry of one BSDF query, in world space.
#[derive(Clone, Copy)]
pub(super) struct ShadingContext {
    pub wo: Vec3,
    /// The shading normal, flipped to the side of `wo`.
    pub normal: Vec3,
    pub tangent: Vec3,
    /// `wo · normal`, which is positive.
    pub cos_theta_o: f32,
    /// Whether `wo` points into the object.
    pub is_backfacing: bool,
    pub transport_mode: TransportMode,
}

impl ShadingContext {
    /// Returns the context whose `wo` is the direction towards the camera: `wo` itself for radiance, and `wi` for
    /// importance. A non-reciprocal factor that depends only on this context has the correct adjoint.
    #[inline]
    pub fn build_camera_context(&self, wi: Vec3) -> Self {
        if self.transport_mode == TransportMode::Radiance {
            return *self;
        }
        let cos_theta_i = self.normal.dot(wi);
        let is_transmission = cos_theta_i < 0.0;
        Self {
            wo: wi,
            normal: if is_transmission { -self.normal } else { self.normal },
            cos_theta_o: cos_theta_i.abs(),
            is_backfacing: self.is_backfacing != is_transmission,
            ..*self
        }
    }

    #[inline]
    pub fn reflect_wo(&self) -> Vec3 {
        reflect(self.wo, self.normal)
    }

    #[inline]
    pub fn sample_cosine_direction(&self, u: Vec2) -> Vec3 {
        Frame::from_z(self.normal).to_world(warp::sample_cosine_hemisphere(u))
    }
}

#[inline]
pub(super) fn reflect(wo: Vec3, normal: Vec3) -> Vec3 {
    2.0 * wo.dot(normal) * normal - wo
}

/// Returns the probability of sampling the first of two lobes, in proportion to their albedos.
#[inline]
pub(super) fn compute_lobe_probability(first_albedo: f32, second_albedo: f32) -> f32 {
    if first_albedo > 0.0 { first_albedo / (first_albedo + second_albedo) } else { 0.0 }
}
