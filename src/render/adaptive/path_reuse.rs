//! The group size for path reuse (Bekaert, Sbert and Halton 2002).

use super::efficiency::VarianceAndCost;
use super::parameters::{INITIAL_REUSE_GROUP_SIZE, MIN_REUSE_GROUP_SIZE};
use crate::kernel::integrator::MAX_REUSE_GROUP_SIZE;

/// Adapts the number of camera samples that reuse each other's paths.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PathReuseController {
    /// ln(group size / initial group size).
    pub log_scale: f64,
}

impl PathReuseController {
    pub fn update(&mut self, path_reuse_stats: VarianceAndCost, sqrt_cost_per_variance: f64) {
        let to_log_scale = |group_size: f64| (group_size / INITIAL_REUSE_GROUP_SIZE).ln();
        let step = path_reuse_stats.compute_log_effort_factor(sqrt_cost_per_variance);
        self.log_scale = (self.log_scale + step)
            .clamp(to_log_scale(MIN_REUSE_GROUP_SIZE), to_log_scale(MAX_REUSE_GROUP_SIZE as f64));
    }

    pub fn compute_group_size(self) -> u32 {
        (INITIAL_REUSE_GROUP_SIZE * self.log_scale.exp()).round().min(MAX_REUSE_GROUP_SIZE as f64) as u32
    }
}
