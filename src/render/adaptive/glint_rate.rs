//! The number of glint samples per camera sample.

use super::efficiency::VarianceAndCost;
use super::parameters::{GLINT_RATE_RANGE, MIN_SQRT_COST_PER_VARIANCE};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GlintRateController {
    /// Summed over all training batches without decay, because glints are rare.
    pub glint_stats: VarianceAndCost,
}

impl GlintRateController {
    pub fn update(&mut self, glint_stats: VarianceAndCost) {
        self.glint_stats += glint_stats;
    }

    /// Returns the power of two nearest to the optimal rate. Once a chain has faced a small light, the first batches have
    /// at least one glint sample per pixel, because glints that are still unknown would be fireflies.
    pub fn compute_rate(self, sqrt_cost_per_variance: f64, completed_samples: u64) -> f32 {
        let optimal_rate =
            self.glint_stats.compute_effort_factor(sqrt_cost_per_variance.max(MIN_SQRT_COST_PER_VARIANCE));
        let exploration_rate = if self.glint_stats.cost > 0.0 { 1.0 / completed_samples.max(1) as f64 } else { 0.0 };
        let rate = optimal_rate.min(1.0 + completed_samples as f64).max(exploration_rate);
        let rate = rate.max(*GLINT_RATE_RANGE.start()).min(*GLINT_RATE_RANGE.end());
        rate.log2().round().exp2() as f32
    }
}
