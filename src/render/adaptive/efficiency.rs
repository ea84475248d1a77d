//! The objective of every controller: minimise relative variance × cost.
//!
//! Let part i of the estimator take n_i samples, each of relative variance V_i and cost C_i. The product
//! (Σ V_i / n_i) (Σ n_i C_i) is least when n_i ∝ sqrt(V_i / C_i). With V and C those of a whole camera sample, part i
//! should therefore take
//!
//! n_i = sqrt(V_i / C_i) × sqrt(C / V)
//!
//! samples per camera sample. `sqrt_cost_per_variance` is the second factor. Compare efficiency-optimised Russian
//! roulette (Veach 1997) and EARS (Rath et al. 2022). The functions below are that formula for different inputs.

use std::ops::AddAssign;

use super::parameters::{MIN_EFFICIENCY_RATIO, MIN_RELATIVE_STD_DEV};

/// Sums over samples of the squared relative radiance, and of the cost, of one part of the estimator.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct VarianceAndCost {
    pub variance: f64,
    pub cost: f64,
}

impl VarianceAndCost {
    /// Returns n_i, the optimal number of this part's samples per camera sample.
    pub fn compute_effort_factor(self, sqrt_cost_per_variance: f64) -> f64 {
        (self.variance / self.cost.max(1.0)).sqrt() * sqrt_cost_per_variance
    }

    /// Returns ln(n_i), the step for a controller that works on a log scale, or 0 if either factor is unmeasured.
    pub fn compute_log_effort_factor(self, sqrt_cost_per_variance: f64) -> f64 {
        if sqrt_cost_per_variance > 0.0 && self.cost > 0.0 {
            let ratio = self.variance / self.cost * sqrt_cost_per_variance * sqrt_cost_per_variance;
            0.5 * ratio.max(MIN_EFFICIENCY_RATIO).ln()
        } else {
            0.0
        }
    }
}

impl From<[f64; 2]> for VarianceAndCost {
    fn from([variance, cost]: [f64; 2]) -> Self {
        Self { variance, cost }
    }
}

impl AddAssign for VarianceAndCost {
    fn add_assign(&mut self, other: Self) {
        self.variance += other.variance;
        self.cost += other.cost;
    }
}

/// Returns n_i from `std_dev` = sqrt(V_i) and `cost` = C_i.
pub fn compute_optimal_count(std_dev: f64, cost: f64, sqrt_cost_per_variance: f64) -> f64 {
    std_dev * sqrt_cost_per_variance / cost.sqrt()
}

/// Returns sqrt(V_i / C_i), to which n_i is proportional.
pub fn compute_relative_effort(variance: f32, cost: f32) -> f32 {
    (variance / cost).sqrt()
}

/// Returns sqrt(C / V) of a camera sample under optimal allocation, from the means over the pixels of C_i and of
/// sqrt(V_i C_i).
pub fn compute_sqrt_cost_per_variance(mean_cost: f32, mean_sqrt_variance_cost: f32) -> f32 {
    mean_cost / mean_sqrt_variance_cost.max(MIN_RELATIVE_STD_DEV * mean_cost.sqrt())
}
