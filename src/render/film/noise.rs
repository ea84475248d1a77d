//! The sums from which the denoiser estimates the noise of each light-path AOV.

use crate::kernel::integrator::LightPathAov;
use crate::kernel::math::{Rgb, channel_mean};

/// A pixel's batches form two half buffers of about equal weight. This holds the second; the first is the remainder of
/// the film's sums.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NoiseSums {
    pub half_sums: [[f32; 3]; LightPathAov::COUNT],
    pub half_weight: f32,
    /// The weighted sum of each batch's squared channel mean.
    pub squared_sums: [f32; LightPathAov::COUNT],
}

impl NoiseSums {
    /// Gives the batch to the lighter half, or makes it one half and all earlier batches the other, whichever is more
    /// even. Only in even halves is the difference that an outlier makes as large as its error.
    /// `previous_weight` is the weight of both halves together.
    pub(super) fn accumulate_batch(
        &mut self,
        estimates: &[Rgb; LightPathAov::COUNT],
        weight: f32,
        previous_weight: f32,
    ) {
        let imbalance = (previous_weight - 2.0 * self.half_weight).abs();
        if (previous_weight - weight).abs() < (imbalance - weight).abs() {
            self.half_sums = Default::default();
            self.half_weight = 0.0;
        }
        let half_weight = if 2.0 * self.half_weight < previous_weight { weight } else { 0.0 };
        self.half_weight += half_weight;
        for (index, &estimate) in estimates.iter().enumerate() {
            self.half_sums[index] = (Rgb::from(self.half_sums[index]) + estimate * half_weight).into();
            self.squared_sums[index] += weight * channel_mean(estimate).powi(2);
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.half_weight += other.half_weight;
        for index in 0..LightPathAov::COUNT {
            self.half_sums[index] = (Rgb::from(self.half_sums[index]) + Rgb::from(other.half_sums[index])).into();
            self.squared_sums[index] += other.squared_sums[index];
        }
    }
}
