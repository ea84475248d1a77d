//! The sampling distributions and integrator settings that follow from the adaptive state.

use rayon::prelude::*;

use super::emission_guiding::EmissionQuadtrees;
use super::path_guiding::PathGuide;
use super::russian_roulette::RouletteController;
use super::state::AdaptiveState;
use crate::compile::CompiledScene;
use crate::compile::lights::LightBvhBuffers;
use crate::kernel::integrator::PhotonTechnique;
use crate::render::photon_technique::{PerTechnique, SceneMap};
use crate::render::scene_analysis::SceneAnalysis;
use crate::render::switches::Techniques;
use crate::scene::{Mode, Scene};

/// A cache that is rebuilt whenever the [`AdaptiveState`] changes. `IntegratorParams` documents the settings.
pub struct SamplingDistributions {
    pub emission_quadtrees: PerTechnique<EmissionQuadtrees>,
    /// Replaces the scene's light BVH once visibility has been measured.
    pub light_bvh: Option<LightBvhBuffers>,
    pub path_guide: PathGuide,
    pub post_gather_rr_threshold: f32,
    pub reuse_group_size: u32,
    pub nee_probabilities: [f32; 2],
}

impl SamplingDistributions {
    pub fn new(
        state: &AdaptiveState,
        scene: &Scene,
        compiled_scene: &CompiledScene,
        analysis: &SceneAnalysis,
        techniques: Techniques,
    ) -> Self {
        // With motion, the samples of a reuse group would need the same time.
        let reuses_paths = techniques.path_reuse
            && !compiled_scene.has_motion
            && matches!(scene.render.mode, Mode::Photons | Mode::Path);
        let roulette =
            if techniques.adaptive_russian_roulette { state.roulette } else { RouletteController::default() };
        let visibilities = state.light_visibility.estimate_visibilities().filter(|_| techniques.light_visibility);
        let nee_probabilities = state.light_visibility.compute_nee_probabilities(compiled_scene.light_names.len());
        Self {
            emission_quadtrees: build_emission_quadtrees(state, analysis, scene.photons.aim, techniques),
            light_bvh: visibilities.map(|weights| compiled_scene.lights.build_visibility_weighted_bvh(&weights)),
            path_guide: state.path_guide.clone(),
            post_gather_rr_threshold: roulette.compute_threshold(),
            reuse_group_size: if reuses_paths { state.path_reuse.compute_group_size() } else { 1 },
            nee_probabilities: if techniques.nee_roulette { nee_probabilities } else { [1.0; 2] },
        }
    }
}

fn build_emission_quadtrees(
    state: &AdaptiveState,
    analysis: &SceneAnalysis,
    is_guided: bool,
    techniques: Techniques,
) -> PerTechnique<EmissionQuadtrees> {
    let mut all_quadtrees = PerTechnique::<EmissionQuadtrees>::default();
    all_quadtrees.par_iter_mut().zip(PhotonTechnique::ALL).for_each(|(quadtrees, technique)| {
        if !analysis.active_techniques[technique as usize] {
            return;
        }
        let properties = technique.schedule_properties();
        let mut prior_cells = analysis.prior_cells.clone();
        if properties.has_camera_exclusion {
            prior_cells.extend(&analysis.near_camera_prior_cells);
        }
        if is_guided && techniques.caster_cells && properties.scene_map == SceneMap::Caustic {
            prior_cells.extend(&state.caster_cells);
        }
        let learned_cells = if is_guided { &state.technique_statistics[technique as usize].cells[..] } else { &[] };
        let light_count = analysis.emission_domains.len();
        *quadtrees = EmissionQuadtrees::new(light_count, &prior_cells, learned_cells, properties.defensive_fraction);
    });
    all_quadtrees
}
