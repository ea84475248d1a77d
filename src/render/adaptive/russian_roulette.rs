//! Russian roulette thresholds of camera paths and photons.

use super::efficiency::VarianceAndCost;
use super::parameters::{INITIAL_POST_GATHER_RR_THRESHOLD, LOG_RR_SCALE_RANGE, MIN_PHOTON_RR_SCALE};
use crate::kernel::integrator::{PhotonPassParams, PhotonTechnique};
use crate::render::photon_technique::PhotonRoulette;

/// Adapts the throughput threshold of camera paths past their last gather.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RouletteController {
    /// ln(threshold / initial threshold).
    pub log_scale: f64,
}

impl RouletteController {
    pub fn update(&mut self, post_gather_stats: VarianceAndCost, sqrt_cost_per_variance: f64) {
        let step = post_gather_stats.compute_log_effort_factor(sqrt_cost_per_variance);
        self.log_scale = (self.log_scale - step).clamp(*LOG_RR_SCALE_RANGE.start(), *LOG_RR_SCALE_RANGE.end());
    }

    pub fn compute_threshold(self) -> f32 {
        INITIAL_POST_GATHER_RR_THRESHOLD * self.log_scale.exp() as f32
    }
}

/// Returns the fraction of its initial power below which a photon is subject to Russian roulette.
pub fn compute_photon_threshold(technique: PhotonTechnique, photons_per_path: f32) -> f32 {
    match technique.schedule_properties().roulette {
        PhotonRoulette::Fixed(threshold) => threshold,
        PhotonRoulette::ScaledByCount => {
            PhotonPassParams::DEFAULT_RR_THRESHOLD * photons_per_path.clamp(MIN_PHOTON_RR_SCALE, 1.0)
        }
    }
}
