//! Discrete sampling by inversion: `u` selects the first index i with cdf(i) > u (pbrt-v4, section A.4).

use crate::kernel::math::ONE_MINUS_EPSILON;

/// The cdf of a discrete distribution, ending at 1. Inversion is monotonic, so it preserves stratification.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Cdf<'a>(pub &'a [f32]);

/// An index sampled from a [`Cdf`].
#[derive(Clone, Copy, Debug)]
pub struct DiscreteSample {
    pub index: usize,
    pub pmf: f32,
    /// (u - cdf(index - 1)) / pmf, which is again uniform in [0, 1).
    pub u_remapped: f32,
}

impl Cdf<'_> {
    /// Replaces `weights` with their normalised cdf and returns their sum. If the sum is 0, the distribution is
    /// uniform.
    pub fn build_in_place(weights: &mut [f32]) -> f64 {
        let total: f64 = weights.iter().copied().map(f64::from).sum();
        let uniform_pmf = 1.0 / weights.len() as f64;
        let mut sum = 0.0;
        for weight in weights.iter_mut() {
            sum += if total > 0.0 { f64::from(*weight) / total } else { uniform_pmf };
            *weight = sum as f32;
        }
        total
    }

    /// Samples an index of nonzero weight. The cdf must not be empty.
    #[inline]
    pub fn sample(&self, u: f32) -> DiscreteSample {
        let index = self.0.partition_point(|&sum| sum <= u).min(self.0.len() - 1);
        let pmf = self.pmf(index);
        DiscreteSample {
            index,
            pmf,
            u_remapped: ((u - self.get_exclusive_prefix_sum(index)) / pmf).min(ONE_MINUS_EPSILON),
        }
    }

    #[inline]
    pub fn pmf(&self, index: usize) -> f32 {
        self.0[index] - self.get_exclusive_prefix_sum(index)
    }

    #[inline]
    fn get_exclusive_prefix_sum(&self, index: usize) -> f32 {
        if index == 0 { 0.0 } else { self.0[index - 1] }
    }
}
