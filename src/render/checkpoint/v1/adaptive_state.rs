//! The stored adaptive state. It is RON, so the field names are the format.

use serde::{Deserialize, Serialize};

use crate::render::adaptive::emission_guiding::QuadtreeCell;
use crate::render::adaptive::glint_rate::GlintRateController;
use crate::render::adaptive::light_visibility::LightVisibility;
use crate::render::adaptive::path_reuse::PathReuseController;
use crate::render::adaptive::photon_budget::TechniqueStatistics;
use crate::render::adaptive::russian_roulette::RouletteController;
use crate::render::adaptive::state::AdaptiveState;
use crate::render::batch::ShadowRayCounts;

/// Photon techniques, in this order: surface light tracing, caustic map, indirect map, volume light tracing, volume map.
pub(super) const TECHNIQUE_COUNT: usize = 5;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredAdaptiveState {
    lessons: [StoredTechnique; TECHNIQUE_COUNT],
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    openings: Vec<StoredCell>,
    camera_balance: f64,
    roulette: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    company: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    glints: [f64; 2],
    shadow_rays: [[u64; 2]; 2],
    light_tries: Vec<[u64; 2]>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl From<&AdaptiveState> for StoredAdaptiveState {
    fn from(state: &AdaptiveState) -> Self {
        let to_pair = |counts: &ShadowRayCounts| [counts.traced, counts.unoccluded];
        let glint_stats = state.glint_rate.glint_stats;
        Self {
            lessons: state.technique_statistics.each_ref().map(Into::into),
            openings: state.caster_cells.iter().map(Into::into).collect(),
            camera_balance: state.sqrt_cost_per_variance,
            roulette: state.roulette.log_scale,
            company: state.path_reuse.log_scale,
            glints: [glint_stats.variance, glint_stats.cost],
            shadow_rays: state.light_visibility.total_counts.each_ref().map(to_pair),
            light_tries: state.light_visibility.light_counts.iter().map(to_pair).collect(),
        }
    }
}

impl From<StoredAdaptiveState> for AdaptiveState {
    fn from(stored: StoredAdaptiveState) -> Self {
        Self {
            path_guide: Default::default(),
            technique_statistics: stored.lessons.map(Into::into),
            caster_cells: stored.openings.into_iter().map(Into::into).collect(),
            sqrt_cost_per_variance: stored.camera_balance,
            roulette: RouletteController { log_scale: stored.roulette },
            path_reuse: PathReuseController { log_scale: stored.company },
            glint_rate: GlintRateController { glint_stats: stored.glints.into() },
            light_visibility: LightVisibility {
                total_counts: stored.shadow_rays.map(Into::into),
                light_counts: stored.light_tries.into_iter().map(Into::into).collect(),
            },
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredTechnique {
    cells: Vec<StoredCell>,
    evidence: f64,
    noise: f64,
    cost: f64,
    visits: f64,
}

impl From<&TechniqueStatistics> for StoredTechnique {
    fn from(statistics: &TechniqueStatistics) -> Self {
        Self {
            cells: statistics.cells.iter().map(Into::into).collect(),
            evidence: statistics.effective_sample_count,
            noise: statistics.relative_std_dev,
            cost: statistics.cost_per_photon,
            visits: statistics.visits_per_photon,
        }
    }
}

impl From<StoredTechnique> for TechniqueStatistics {
    fn from(stored: StoredTechnique) -> Self {
        Self {
            cells: stored.cells.into_iter().map(Into::into).collect(),
            effective_sample_count: stored.evidence,
            relative_std_dev: stored.noise,
            cost_per_photon: stored.cost,
            visits_per_photon: stored.visits,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredCell {
    light: u32,
    level: u32,
    place: [i32; 2],
    amount: f64,
}

impl From<&QuadtreeCell> for StoredCell {
    fn from(cell: &QuadtreeCell) -> Self {
        Self { light: cell.light_index, level: cell.level, place: cell.coordinates, amount: cell.weight }
    }
}

impl From<StoredCell> for QuadtreeCell {
    fn from(stored: StoredCell) -> Self {
        Self { light_index: stored.light, level: stored.level, coordinates: stored.place, weight: stored.amount }
    }
}
