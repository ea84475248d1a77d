//! The results of light sampling.

use glam::Vec3;

use crate::kernel::math::Rgb;

/// A sample of incident radiance at a reference point, as pbrt's `LightLiSample`.
#[derive(Clone, Copy, Debug)]
pub struct LightSample {
    pub light: u32,
    pub direction: Vec3,
    /// Infinite for a distant light, for which `position` is unused.
    pub distance: f32,
    pub position: Vec3,
    /// A bound on the rounding error in `position`.
    pub position_error: f32,
    /// The light's geometric normal, or the emission direction if it has no surface.
    pub normal: Vec3,
    /// For a delta light, the perpendicular irradiance.
    pub radiance: Rgb,
    /// Per solid angle; 1 for a delta light. `Lights::sample` multiplies it by the selection pmf.
    pub pdf: f32,
    /// Whether the light is a single point or direction, which no ray can hit.
    pub is_delta: bool,
}

/// A sampled direction to a distant light.
#[derive(Clone, Copy, Debug)]
pub(super) struct DistantLightSample {
    pub direction: Vec3,
    pub radiance: Rgb,
    pub pdf: f32,
    pub is_delta: bool,
}

impl DistantLightSample {
    #[inline]
    pub fn into_light_sample(self, light: u32, reference_point: Vec3) -> LightSample {
        let Self { direction, radiance, pdf, is_delta } = self;
        LightSample {
            light,
            direction,
            distance: f32::INFINITY,
            position: reference_point,
            position_error: 0.0,
            normal: -direction,
            radiance,
            pdf,
            is_delta,
        }
    }
}
