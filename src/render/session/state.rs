//! The part of a session that a checkpoint stores.

use super::counters::RenderCounters;
use crate::render::adaptive::state::AdaptiveState;
use crate::render::film::Film;

/// Everything that the next batch depends on, apart from the scene and the options.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionState {
    pub film: Film,
    pub adaptive_state: AdaptiveState,
    /// Each pixel's sample count over the mean. Empty while sampling is uniform.
    pub sample_densities: Vec<f32>,
    /// Each pixel's 1 / (L² + floor²), for the next training batch.
    pub rel_mse_weights: Vec<f32>,
    pub counters: RenderCounters,
}
