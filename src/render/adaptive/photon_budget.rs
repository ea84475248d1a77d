//! The photon budget: the variance and cost of each photon technique, and the photon counts that follow.

use super::efficiency;
use super::emission_guiding::{self, QuadtreeCell};
use super::parameters::{
    BASE_EXPLORATION_PHOTON_COUNT, EXPLORATION_PHOTONS_PER_PATH, MAX_LOW_NOISE_BOOST, MAX_PHOTONS_PER_PATH,
    STATISTICS_DECAY,
};
use crate::kernel::integrator::{PhotonTechnique, cost};
use crate::render::batch::PhotonPassOutput;
use crate::render::photon_technique::PerTechnique;
use crate::scene::Photons;

/// The size of a batch's camera pass.
#[derive(Clone, Copy, Debug)]
pub struct CameraPassSize {
    pub pixel_count: f64,
    pub samples_per_pixel: f64,
    /// Factor on the initial gather radii.
    pub radius_scale: f64,
}

impl CameraPassSize {
    /// Returns the factor from [`TechniqueStatistics::visits_per_photon`] to a photon's visits in this pass.
    fn compute_visit_scale(self, technique: PhotonTechnique) -> f64 {
        let is_global = technique.schedule_properties().is_gathered_globally;
        self.samples_per_pixel * if is_global { self.pixel_count * self.radius_scale * self.radius_scale } else { 1.0 }
    }
}

/// The measurements of one photon technique.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TechniqueStatistics {
    /// The learned cells for emission guiding.
    pub cells: Vec<QuadtreeCell>,
    /// The number of contributing photons, with exponential decay.
    pub effective_sample_count: f64,
    /// Under optimal guiding: that of a pixel at one photon per pixel or, if the technique is gathered globally, that
    /// of a sample at one photon in total and the initial radius.
    pub relative_std_dev: f64,
    /// The cost of emitting, tracing and storing a photon.
    pub cost_per_photon: f64,
    /// Visits to a photon per sample per pixel or, if the technique is gathered globally, per sample at the initial
    /// radius.
    pub visits_per_photon: f64,
}

impl TechniqueStatistics {
    pub fn update(&mut self, technique: PhotonTechnique, pass: &PhotonPassOutput, size: CameraPassSize) {
        if pass.scored_emissions.is_empty() {
            return;
        }
        let emitted_count = pass.scored_emissions.len() as f64;
        let new_cells = emission_guiding::bin_scores(&pass.scored_emissions, pass.lookup_count);
        let total_allocation: f64 = new_cells.iter().map(QuadtreeCell::compute_allocation).sum();
        let contributing_count = pass.scored_emissions.iter().filter(|(_, score)| *score > 0.0).count() as f64;
        let decayed_count = STATISTICS_DECAY * self.effective_sample_count;
        let blend_weight = (contributing_count + 1.0) / (contributing_count + 1.0 + decayed_count);
        let relative_std_dev = if technique.schedule_properties().is_gathered_globally {
            total_allocation * (size.samples_per_pixel / size.pixel_count).sqrt() * size.radius_scale
        } else {
            total_allocation / size.pixel_count
        };
        self.relative_std_dev += blend_weight * (relative_std_dev - self.relative_std_dev);
        self.cost_per_photon = pass.cost as f64 / emitted_count;
        self.visits_per_photon = pass.visit_count as f64 / (emitted_count * size.compute_visit_scale(technique));
        self.effective_sample_count = contributing_count + decayed_count;
        self.cells = emission_guiding::blend_cells(&self.cells, &new_cells, total_allocation, blend_weight);
    }

    /// Returns the photon count that minimises variance × cost for a camera pass of `size`.
    fn compute_optimal_photon_count(
        &self,
        technique: PhotonTechnique,
        size: CameraPassSize,
        sqrt_cost_per_variance: f64,
    ) -> f64 {
        let properties = technique.schedule_properties();
        let path_count = size.samples_per_pixel * size.pixel_count;
        let scale = if properties.is_gathered_globally { path_count.sqrt() / size.radius_scale } else { path_count };
        let cost = self.compute_total_cost_per_photon(technique, size);
        let count = efficiency::compute_optimal_count(scale * self.relative_std_dev, cost, sqrt_cost_per_variance);
        properties.low_noise_photon_count.map_or(count, |target| count.max(target.min(MAX_LOW_NOISE_BOOST * count)))
    }

    /// Returns the cost of a photon and of the visits to it.
    pub fn compute_total_cost_per_photon(&self, technique: PhotonTechnique, size: CameraPassSize) -> f64 {
        let visit_cost = self.visits_per_photon * size.compute_visit_scale(technique) * f64::from(cost::PHOTON_VISIT);
        (self.cost_per_photon + visit_cost).max(1.0)
    }
}

/// Returns each technique's photon count. An explicit count in `photons` is divided among its map's techniques in
/// proportion to their automatic counts.
pub fn compute_photon_counts(
    photons: &Photons,
    active_techniques: PerTechnique<bool>,
    statistics: &PerTechnique<TechniqueStatistics>,
    sqrt_cost_per_variance: f64,
    size: CameraPassSize,
) -> PerTechnique<f64> {
    let path_count = size.pixel_count * size.samples_per_pixel;
    let automatic_counts = PhotonTechnique::ALL.map(|technique| {
        let index = technique as usize;
        let count = statistics[index].compute_optimal_photon_count(technique, size, sqrt_cost_per_variance);
        let min_count = (EXPLORATION_PHOTONS_PER_PATH * path_count)
            .min(technique.schedule_properties().max_exploration_count)
            + BASE_EXPLORATION_PHOTON_COUNT;
        if active_techniques[index] { count.min(MAX_PHOTONS_PER_PATH * path_count).max(min_count) } else { 0.0 }
    });
    PhotonTechnique::ALL.map(|technique| {
        let total: f64 = technique.iter_same_scene_map().map(|other| automatic_counts[other as usize]).sum();
        let explicit_count =
            technique.schedule_properties().scene_map.get_settings(photons).count.filter(|_| total > 0.0);
        let scale = explicit_count.map_or(1.0, |count| count as f64 * size.samples_per_pixel / total);
        automatic_counts[technique as usize] * scale
    })
}
