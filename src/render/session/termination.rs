//! The termination criteria of a render.

use super::Session;
use super::options::Progress;
use crate::render::adaptive::parameters::MIN_BATCHES_FOR_NOISE_ESTIMATE;

impl Session {
    /// Returns whether a goal is reached, the render is cancelled, or there is a [fault](Self::fault).
    pub fn is_done(&self) -> bool {
        self.progress().fraction >= 1.0 || self.options.cancel.is_cancelled() || self.device_error.is_some()
    }

    /// Returns the progress towards the nearest goal.
    pub fn progress(&self) -> Progress {
        let samples = self.state.counters.samples_per_pixel;
        let elapsed = self.start_time.elapsed();
        let time_fraction =
            self.options.time.map(|time| if elapsed >= time { 1.0 } else { elapsed.div_duration_f64(time) });
        let sample_fraction = self.target_sample_count().map(|target| samples as f64 / f64::from(target));
        // Variance is inversely proportional to the sample count, and merging divides it by `shard_count`.
        let shard_count = f64::from(self.options.shard.count());
        let noise_fraction =
            self.options.noise.zip(self.noise_estimate).map(|(target, noise)| shard_count * (target / noise).powi(2));
        let fraction = [time_fraction, sample_fraction, noise_fraction].into_iter().flatten().fold(0.0, f64::max);
        Progress { fraction: fraction.min(1.0), samples, elapsed }
    }

    /// Sets the scene's sample count, and keeps the samples taken so far.
    #[cfg_attr(not(feature = "viewer"), allow(dead_code))]
    pub(crate) fn set_target_sample_count(&mut self, samples: u32) {
        self.batch_runner.scene.render.samples = samples;
    }

    /// Sets the exposure at which the noise is estimated. No sample depends on it.
    #[cfg_attr(not(feature = "viewer"), allow(dead_code))]
    pub(crate) fn set_exposure(&mut self, exposure: f32) {
        self.batch_runner.scene.film.exposure = exposure;
    }

    /// Returns the samples per pixel at which this session stops, if any.
    pub(super) fn target_sample_count(&self) -> Option<u32> {
        let uses_scene_count = self.options.time.is_none() && self.options.noise.is_none();
        let explicit_count = self.options.samples.map(|samples| self.options.shard.get_sample_count(samples));
        explicit_count.or(uses_scene_count.then_some(self.batch_runner.scene.render.samples))
    }

    /// Reads every pixel, so it runs only if `Options::noise` is set.
    pub(super) fn update_noise_estimate(&mut self) {
        if self.options.noise.is_some() && self.state.counters.batch_count >= MIN_BATCHES_FOR_NOISE_ESTIMATE {
            self.noise_estimate = self.state.film.estimate_relative_rmse(self.batch_runner.scene.film.exposure);
        }
    }
}
