//! The measurements of all controllers.

use rayon::prelude::*;

use super::emission_guiding::{self, QuadtreeCell};
use super::glint_rate::GlintRateController;
use super::light_visibility::LightVisibility;
use super::path_guiding::PathGuide;
use super::path_reuse::PathReuseController;
use super::photon_budget::{CameraPassSize, TechniqueStatistics};
use super::russian_roulette::RouletteController;
use crate::kernel::integrator::PhotonTechnique;
use crate::render::batch::BatchOutput;
use crate::render::photon_technique::PerTechnique;

/// What pilot passes and training batches have measured. It does not depend on the film's resolution.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AdaptiveState {
    pub technique_statistics: PerTechnique<TechniqueStatistics>,
    /// Cells whose photons hit a caustic caster in the last few training batches.
    pub caster_cells: Vec<QuadtreeCell>,
    /// sqrt(C / V) of a camera sample; see [`super::efficiency`].
    pub sqrt_cost_per_variance: f64,
    pub roulette: RouletteController,
    pub path_reuse: PathReuseController,
    pub glint_rate: GlintRateController,
    pub light_visibility: LightVisibility,
    pub path_guide: PathGuide,
}

impl AdaptiveState {
    /// Accumulates a complete training batch.
    pub fn update(&mut self, output: &BatchOutput, size: CameraPassSize) {
        let passes = self.technique_statistics.par_iter_mut().zip(PhotonTechnique::ALL).zip(&output.photon_passes);
        let largest_pass =
            output.photon_passes.iter().map(|pass| &pass.scored_emissions[..]).max_by_key(|emissions| emissions.len());
        rayon::join(
            || passes.for_each(|((statistics, technique), pass)| statistics.update(technique, pass, size)),
            || emission_guiding::update_caster_cells(&mut self.caster_cells, largest_pass.unwrap_or_default()),
        );
        self.roulette.update(output.post_gather_stats, self.sqrt_cost_per_variance);
        self.path_reuse.update(output.path_reuse_stats, self.sqrt_cost_per_variance);
        self.glint_rate.update(output.glint_stats);
        self.light_visibility.update(output);
        self.path_guide.update(&output.guide_records, output.pixels.len());
    }

    /// Returns whether the state can belong to a scene with `light_count` lights. One read from a file may not.
    pub fn is_valid(&self, light_count: usize) -> bool {
        let learned_cells = self.technique_statistics.iter().flat_map(|statistics| &statistics.cells);
        learned_cells.chain(&self.caster_cells).all(|cell| cell.is_valid(light_count))
            && self.path_guide.is_valid()
            && [0, light_count].contains(&self.light_visibility.light_counts.len())
    }
}
