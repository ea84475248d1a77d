//! The gather radius schedule of progressive photon mapping (Knaus and Zwicker 2011).

use crate::kernel::integrator::PhotonTechnique;
use crate::render::adaptive::parameters::{CAUSTIC_REDUCTION_START_SCALE, MIN_CAUSTIC_RADIUS_SCALE, RADIUS_EXPONENT};
use crate::scene::Photons;

/// A gather radius with a fixed part and a part that follows the camera ray cone.
pub struct GatherRadius {
    /// In scene units.
    pub fixed: f32,
    /// In widths of the ray cone.
    pub in_footprints: f32,
}

/// Returns the radius of the first batch.
pub fn get_initial_radius(photons: &Photons, technique: PhotonTechnique) -> GatherRadius {
    let properties = technique.schedule_properties();
    let explicit_radius = properties.scene_map.get_settings(photons).radius;
    let follows_cone = explicit_radius.is_none() || properties.is_gathered_globally;
    GatherRadius {
        fixed: explicit_radius.unwrap_or(0.0),
        in_footprints: if follows_cone { properties.radius_in_footprints } else { 0.0 },
    }
}

/// Returns (1 + n)^(-1/6) for n = `completed_samples`. Bias is proportional to r² and the standard deviation to
/// 1 / (r sqrt(n)), so at this rate both fall as n^(-1/3).
pub fn compute_radius_scale(completed_samples: u64) -> f32 {
    (1.0 + completed_samples as f32).powf(RADIUS_EXPONENT)
}

/// Returns a further factor that falls from 1 to 0.5 between about the 3rd and the 240th sample. At that radius a
/// pixel's samples together still gather most of its photons, so bias falls much faster than variance rises.
pub fn compute_caustic_radius_scale(radius_scale: f32) -> f32 {
    (radius_scale / CAUSTIC_REDUCTION_START_SCALE).clamp(MIN_CAUSTIC_RADIUS_SCALE, 1.0)
}
