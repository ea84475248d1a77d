//! Warm start: the state of one render replaces the pilot passes of a similar one.

use std::sync::{Arc, Weak};

use super::state::SessionState;
use crate::compile::CompiledScene;
use crate::render::adaptive::state::AdaptiveState;
use crate::render::batch_runner::BatchRunner;
use crate::render::film::Film;
use crate::render::photon_technique::PerTechnique;
use crate::render::schedule::memory_budget::PhotonMemoryBudget;

/// Adaptive state and a preview. State from another view adds variance, but no bias.
pub struct WarmStart {
    compiled_scene: Weak<CompiledScene>,
    active_techniques: PerTechnique<bool>,
    adaptive_state: AdaptiveState,
    photon_memory: PhotonMemoryBudget,
    film: Film,
}

impl WarmStart {
    pub(super) fn new(runner: &BatchRunner, state: &SessionState) -> Self {
        Self {
            compiled_scene: Arc::downgrade(&runner.compiled_scene),
            active_techniques: runner.scene_analysis.active_techniques,
            adaptive_state: state.adaptive_state.clone(),
            photon_memory: runner.photon_memory,
            film: state.film.clone(),
        }
    }

    /// Sets `state` and returns a preview, if `runner` has the same compiled scene and active photon techniques.
    pub(super) fn apply(&self, runner: &mut BatchRunner, state: &mut AdaptiveState) -> Option<Film> {
        (self.compiled_scene.as_ptr() == Arc::as_ptr(&runner.compiled_scene)
            && self.active_techniques == runner.scene_analysis.active_techniques)
            .then(|| {
                state.clone_from(&self.adaptive_state);
                runner.rebuild_distributions(state);
                runner.photon_memory = self.photon_memory.with_limit(runner.photon_memory.limit_bytes);
                self.film.clone()
            })
    }
}
