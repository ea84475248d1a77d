//! Fits batches into a time limit. These are the only decisions of a render that depend on measured time.

use std::time::Duration;

use super::batch_plan::BatchPlan;
use crate::render::adaptive::parameters::{
    LAST_BATCH_TIME_FRACTION, MAX_BATCH_TIME_FRACTION, MIN_PHOTON_TIME_FRACTION,
};
use crate::render::adaptive::photon_budget::TechniqueStatistics;
use crate::render::batch::BatchOutput;
use crate::render::photon_technique::PerTechnique;

/// The rates measured in the last batch.
#[derive(Clone, Copy, Debug, Default)]
pub struct ThroughputEstimate {
    seconds_per_sample: f64,
    seconds_per_photon_cost: f64,
}

impl ThroughputEstimate {
    pub fn update(&mut self, output: &BatchOutput) {
        let sample_count: u64 = output.pixels.iter().map(|pixel| u64::from(pixel.sample_count)).sum();
        let photon_cost: u64 = output.photon_passes.iter().map(|pass| pass.cost).sum();
        let times = &output.pass_times;
        self.seconds_per_sample = times.camera_pass.as_secs_f64() / sample_count.max(1) as f64;
        if photon_cost > 0 {
            self.seconds_per_photon_cost = (times.photon_pass + times.map_build).as_secs_f64() / photon_cost as f64;
        }
    }

    pub fn predict_camera_seconds(&self, plan: &BatchPlan, pixel_count: usize) -> f64 {
        pixel_count as f64 * f64::from(plan.samples_per_pixel) * self.seconds_per_sample
    }

    fn predict_photon_seconds(&self, plan: &BatchPlan, statistics: &PerTechnique<TechniqueStatistics>) -> f64 {
        let passes = plan.photon_counts.iter().zip(statistics);
        let cost: f64 = passes.map(|(&count, statistics)| f64::from(count) * statistics.cost_per_photon).sum();
        cost * self.seconds_per_photon_cost
    }

    /// Returns the largest plan of at most `max_samples` per pixel that fits in `remaining_time`, or else one sample
    /// with fewer photons. A batch that overruns is stopped, and only its finished pixels count.
    pub fn fit_to_deadline(
        &self,
        build_plan: impl Fn(u32) -> BatchPlan,
        max_samples: u32,
        statistics: &PerTechnique<TechniqueStatistics>,
        pixel_count: usize,
        remaining_time: Duration,
    ) -> BatchPlan {
        let remaining_seconds = remaining_time.as_secs_f64();
        let fits = |plan: &BatchPlan| {
            self.predict_photon_seconds(plan, statistics) + self.predict_camera_seconds(plan, pixel_count)
                <= MAX_BATCH_TIME_FRACTION * remaining_seconds
        };
        (1..=max_samples).rev().map(&build_plan).find(fits).unwrap_or_else(|| {
            let plan = build_plan(1);
            let photon_seconds = self.predict_photon_seconds(&plan, statistics);
            let camera_seconds = self.predict_camera_seconds(&plan, pixel_count);
            let available_seconds = (LAST_BATCH_TIME_FRACTION * remaining_seconds - camera_seconds)
                .max(MIN_PHOTON_TIME_FRACTION * remaining_seconds);
            let fraction = if photon_seconds > 0.0 { (available_seconds / photon_seconds).min(1.0) } else { 1.0 };
            BatchPlan {
                photon_counts: plan.photon_counts.map(|count| (f64::from(count) * fraction).ceil() as u32),
                weight: plan.weight * fraction,
                ..plan
            }
        })
    }
}
