//! Estimates variance and squared bias from two renders A and B with different seeds.
//!
//! Variance is (A - B)² / 2. Squared bias is (A - P)(B - Q) for independent references P and Q, because independent
//! noise has zero mean in a product. Both are weighted as in the relative MSE of the exposed image.

use std::ops::{Add, Mul, Sub};

use crate::imaging::Image;
use crate::imaging::compare::REL_MSE_EPSILON;

/// The spacing in pixels at which groups are interleaved, so that each covers part of even a small caustic.
const GROUP_STRIDE: u32 = 4;
const GROUP_COUNT: usize = (GROUP_STRIDE * GROUP_STRIDE) as usize;
/// The number of standard errors at which a difference counts as significant.
pub(super) const SIGNIFICANT_Z_SCORE: f64 = 2.0;
/// Values are clamped to `FIREFLY_CLAMP_FACTOR` * (the references' 3x3 maximum) + `FIREFLY_CLAMP_OFFSET`, after the
/// exposure.
const FIREFLY_CLAMP_FACTOR: f32 = 4.0;
const FIREFLY_CLAMP_OFFSET: f32 = 0.1;
/// Keeps the squared white level finite and positive in `f32`.
const MAX_EXPOSURE_STOPS: f32 = 56.0;
/// Spatially correlated noise can appear in all groups as squared bias of up to this fraction of the variance.
const SPURIOUS_BIAS_FRACTION: f64 = 0.05;

/// One quantity, measured in interleaved groups of pixels that each cover the whole image.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct GroupedEstimate(pub [f64; GROUP_COUNT]);

impl GroupedEstimate {
    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / GROUP_COUNT as f64
    }

    pub fn standard_error(&self) -> f64 {
        let mean = self.mean();
        (self.0.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (GROUP_COUNT * (GROUP_COUNT - 1)) as f64)
            .sqrt()
    }

    /// Returns whether the mean exceeds `threshold` by `z_score` standard errors.
    pub fn is_significantly_above(&self, threshold: f64, z_score: f64) -> bool {
        self.mean() > threshold + z_score * self.standard_error()
    }
}

impl Add for GroupedEstimate {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|group| self.0[group] + other.0[group]))
    }
}

impl Sub for GroupedEstimate {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|group| self.0[group] - other.0[group]))
    }
}

impl Mul<f64> for GroupedEstimate {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0.map(|value| value * factor))
    }
}

/// The two parts of one render's relative mean squared error.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ErrorComponents {
    pub variance: GroupedEstimate,
    pub squared_bias: GroupedEstimate,
}

impl ErrorComponents {
    /// Shifts an insignificant squared bias to zero mean, and keeps its standard error.
    pub fn remove_insignificant_bias(self) -> Self {
        let is_significant = self
            .squared_bias
            .is_significantly_above(SPURIOUS_BIAS_FRACTION * self.variance.mean(), SIGNIFICANT_Z_SCORE);
        Self {
            squared_bias: if is_significant {
                self.squared_bias
            } else {
                self.squared_bias - GroupedEstimate([self.squared_bias.mean(); GROUP_COUNT])
            },
            ..self
        }
    }

    pub fn compute_mean(estimates: &[Self]) -> Self {
        let mean = |get_component: fn(&Self) -> GroupedEstimate| {
            estimates.iter().map(get_component).fold(GroupedEstimate::default(), Add::add)
                * (estimates.len() as f64).recip()
        };
        Self { variance: mean(|errors| errors.variance), squared_bias: mean(|errors| errors.squared_bias) }
    }
}

/// Compares renders with two independent references, which may be equal if they are converged.
pub(super) struct ErrorEstimator {
    references: [Image; 2],
    /// The mean of the clamped `references`.
    pub mean_reference: Image,
    /// The upper limit of each channel value, so that one firefly cannot decide a short trial.
    clamp_limits: Vec<f32>,
    rel_mse_weights: Vec<f32>,
    /// The radiance that the exposure maps to 1.
    white_level: f32,
}

impl ErrorEstimator {
    /// `exposure` is in stops.
    pub fn new(references: [Image; 2], exposure: f32) -> Self {
        let white_level = (-exposure).clamp(-MAX_EXPOSURE_STOPS, MAX_EXPOSURE_STOPS).exp2();
        let epsilon = REL_MSE_EPSILON as f32 * white_level * white_level;
        let [a, b] = [0, 1].map(|index| references[index].pixels.as_flattened());
        let size = [references[0].width, references[0].height];
        let iter_neighbors = |index: usize| iter_neighbor_indices(index, size);
        let clamp_limits: Vec<f32> = (0..a.len())
            .map(|index| {
                FIREFLY_CLAMP_FACTOR
                    * iter_neighbors(index).map(|neighbor| a[neighbor].min(b[neighbor])).fold(0.0, f32::max)
                    + FIREFLY_CLAMP_OFFSET * white_level
            })
            .collect();
        let get_clamped_mean =
            |index: usize| 0.5 * (a[index].min(clamp_limits[index]) + b[index].min(clamp_limits[index]));
        let rel_mse_weights = (0..a.len())
            .map(|index| ((iter_neighbors(index).map(get_clamped_mean).sum::<f32>() / 9.0).powi(2) + epsilon).recip())
            .collect();
        let mean_reference = Image::from_fn(size[0], size[1], |x, y| {
            [0, 1, 2].map(|channel| get_clamped_mean(3 * (y * size[0] + x) as usize + channel))
        });
        Self { references, mean_reference, clamp_limits, rel_mse_weights, white_level }
    }

    /// Returns the errors of a single render with the settings of `first` and `second`.
    pub fn estimate_errors(&self, [first, second]: [&Image; 2]) -> ErrorComponents {
        let [a, b, p, q] =
            [first, second, &self.references[0], &self.references[1]].map(|image| self.make_clamped_lookup(image));
        ErrorComponents {
            variance: self
                .compute_group_means(|index| 0.5 * (a(index) - b(index)).powi(2) * self.rel_mse_weights[index]),
            squared_bias: self.compute_group_means(|index| {
                0.5 * ((a(index) - p(index)) * (b(index) - q(index)) + (a(index) - q(index)) * (b(index) - p(index)))
                    * self.rel_mse_weights[index]
            }),
        }
    }

    /// Returns the fraction of the energy in `unlimited` that is missing from `limited`.
    pub fn estimate_energy_loss(&self, limited: &Image, unlimited: &Image) -> GroupedEstimate {
        let [limited, unlimited] = [limited, unlimited].map(|image| image.pixels.as_flattened());
        // Compress bright values instead of clamping them, because the references may lack this energy too.
        let compress = |value: f32| (value / self.white_level).max(0.0).ln_1p();
        self.compute_group_means(|index| compress(unlimited[index]) - compress(limited[index]))
            * self.compute_group_means(|index| compress(unlimited[index])).mean().max(1e-12).recip()
    }

    fn make_clamped_lookup<'a>(&'a self, image: &'a Image) -> impl Fn(usize) -> f32 + 'a {
        let values = image.pixels.as_flattened();
        move |index| values[index].min(self.clamp_limits[index])
    }

    fn compute_group_means(&self, value: impl Fn(usize) -> f32) -> GroupedEstimate {
        let width = self.mean_reference.width;
        let mut sums = GroupedEstimate::default();
        for pixel in 0..self.mean_reference.pixels.len() as u32 {
            let group = (pixel % width % GROUP_STRIDE + pixel / width % GROUP_STRIDE * GROUP_STRIDE) as usize;
            sums.0[group] += (0..3).map(|channel| f64::from(value(3 * pixel as usize + channel))).sum::<f64>();
        }
        sums * (GROUP_COUNT as f64 / self.rel_mse_weights.len() as f64)
    }
}

/// Returns the indices of the same channel in the 3x3 neighbourhood of `index`, clamped at the edges.
fn iter_neighbor_indices(index: usize, size: [u32; 2]) -> impl Iterator<Item = usize> {
    let [width, height] = size.map(|side| side as usize);
    let get_clamped_range = |center: usize, side: usize| [center.saturating_sub(1), center, (center + 1).min(side - 1)];
    let columns = get_clamped_range(index / 3 % width, width);
    get_clamped_range(index / 3 / width, height)
        .into_iter()
        .flat_map(move |y| columns.map(|x| 3 * (y * width + x) + index % 3))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::sampling::{Rng, hash_pair};

    /// Returns stripes of 1 ± `contrast`, with uniform noise of variance 0.03.
    fn make_striped_image(contrast: f32, seed: u64) -> Image {
        let mut rng = Rng::new(hash_pair(seed, 7));
        Image::from_fn(192, 192, |x, _| {
            [0; 3].map(|_| 1.0 + contrast * [1.0, -1.0, 0.0][x as usize % 3] + 0.6 * (rng.next_1d() - 0.5))
        })
    }

    #[test]
    fn variance_and_bias_are_separated_with_noisy_references() {
        let estimator = ErrorEstimator::new([make_striped_image(0.2, 1), make_striped_image(0.2, 2)], 0.0);
        let sharp = estimator.estimate_errors([&make_striped_image(0.2, 3), &make_striped_image(0.2, 4)]);
        let blurred = estimator.estimate_errors([&make_striped_image(0.1, 5), &make_striped_image(0.1, 6)]);
        for errors in [sharp, blurred] {
            assert!((errors.variance.mean() / 0.03 - 1.0).abs() < 0.05, "{errors:?}");
        }
        assert!(sharp.squared_bias.mean().abs() < 4.0 * sharp.squared_bias.standard_error(), "{sharp:?}");
        assert!((blurred.squared_bias.mean() / (0.01 * 2.0 / 3.0) - 1.0).abs() < 0.15, "{blurred:?}");
    }

    #[test]
    fn errors_are_invariant_to_radiance_scale_at_matching_exposure() {
        let estimate_at = |exposure: f32| {
            let [p, q, a, b] = [(0.2, 1), (0.2, 2), (0.1, 3), (-0.5, 4)].map(|(contrast, seed)| {
                let mut image = make_striped_image(contrast, seed);
                image.pixels.as_flattened_mut().iter_mut().for_each(|value| *value /= exposure.exp2());
                image
            });
            let estimator = ErrorEstimator::new([p, q], exposure);
            let errors = estimator.estimate_errors([&a, &b]);
            [errors.variance, errors.squared_bias, estimator.estimate_energy_loss(&a, &b)]
        };
        assert_eq!(estimate_at(12.0), estimate_at(0.0));
        assert_eq!(estimate_at(-12.0), estimate_at(0.0));
    }

    #[test]
    fn one_firefly_barely_changes_the_variance() {
        let estimator = ErrorEstimator::new([make_striped_image(0.2, 1), make_striped_image(0.2, 2)], 0.0);
        let mut with_firefly = make_striped_image(0.2, 3);
        with_firefly.pixels[500] = [1e6; 3];
        assert!(estimator.estimate_errors([&with_firefly, &make_striped_image(0.2, 4)]).variance.mean() < 0.033);
    }
}
