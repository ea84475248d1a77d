//! Combines the schedules, budgets and controllers into the plan of a session's next batch.

use std::time::Instant;

use super::Session;
use crate::render::adaptive::parameters::FIRST_BATCH_WEIGHT;
use crate::render::adaptive::photon_budget::CameraPassSize;
use crate::render::schedule::batch_plan::{self, BatchPlan};
use crate::render::schedule::memory_budget::PhotonMemoryBudget;
use crate::render::schedule::radius;
use crate::scene::Sampler;

impl Session {
    /// Returns whether the sampler lays a fixed pattern over a fixed number of samples, which must have equal weights.
    pub(super) fn has_fixed_sample_pattern(&self) -> bool {
        self.batch_runner.scene.film.sampler != Sampler::Sobol
    }

    pub(super) fn plan_batch(&self, deadline: Option<Instant>) -> BatchPlan {
        let completed_samples = self.state.counters.samples_per_pixel;
        let pixel_count = self.state.film.pixel_count();
        let remaining_samples =
            self.target_sample_count().map_or(u64::MAX, |target| u64::from(target).saturating_sub(completed_samples));
        let scheduled_samples = batch_plan::compute_samples_per_pixel(completed_samples, pixel_count);
        let max_samples = remaining_samples.clamp(1, scheduled_samples.into()) as u32;
        let build_plan = |samples| self.build_plan(samples, self.batch_runner.photon_memory);
        // If the photons do not fit in memory, take fewer camera samples, which keeps the ratio of the two.
        let fits_in_memory = |&samples: &u32| {
            build_plan(samples).photon_counts == self.build_plan(samples, PhotonMemoryBudget::UNLIMITED).photon_counts
        };
        let samples = (2..=max_samples).rev().find(fits_in_memory).unwrap_or(1);
        let Some(deadline) = deadline else { return build_plan(samples) };
        let statistics = &self.state.adaptive_state.technique_statistics;
        let remaining_time = deadline.saturating_duration_since(Instant::now());
        self.throughput.fit_to_deadline(build_plan, samples, statistics, pixel_count, remaining_time)
    }

    pub(super) fn build_plan(&self, samples_per_pixel: u32, memory_budget: PhotonMemoryBudget) -> BatchPlan {
        let completed_samples = self.state.counters.samples_per_pixel;
        let adaptive_state = &self.state.adaptive_state;
        let sample_offset = self.options.shard.get_sample_offset(completed_samples, samples_per_pixel);
        let radius_scale = radius::compute_radius_scale(sample_offset) * self.radius_multiplier;
        let size = CameraPassSize {
            pixel_count: self.state.film.pixel_count() as f64,
            samples_per_pixel: samples_per_pixel.into(),
            radius_scale: radius_scale.into(),
        };
        let requested_photons = self.batch_runner.compute_photon_counts(adaptive_state, size);
        let has_reduced_weight =
            completed_samples == 0 && !self.has_fixed_sample_pattern() && self.batch_runner.techniques.batch_weighting;
        let weights_batches = !self.has_fixed_sample_pattern() && self.batch_runner.techniques.batch_weighting;
        let guiding_gain = if weights_batches { adaptive_state.path_guide.get_variance_reduction() } else { 1.0 };
        BatchPlan {
            samples_per_pixel,
            weight: f64::from(samples_per_pixel)
                * guiding_gain
                * if has_reduced_weight { FIRST_BATCH_WEIGHT } else { 1.0 },
            photon_counts: memory_budget.fit_photon_counts(requested_photons),
            radius_scale,
            caustic_radius_scale: radius::compute_caustic_radius_scale(radius_scale),
            split_bits: batch_plan::compute_split_bits(completed_samples),
            glint_rate: adaptive_state
                .glint_rate
                .compute_rate(adaptive_state.sqrt_cost_per_variance, completed_samples),
            is_training_batch: batch_plan::is_training_batch(completed_samples, samples_per_pixel),
        }
    }
}
