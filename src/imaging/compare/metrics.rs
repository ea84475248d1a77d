//! Image error metrics, and thresholds on them.

use std::fmt;

use rayon::prelude::*;
use serde::Serialize;

use super::ssim::compute_mean_ssim;
use crate::imaging::{Image, Look, luminance, srgb};

/// The ε in the relative MSE, (test - reference)² / (reference² + ε). It keeps dark pixels from dominating.
pub const REL_MSE_EPSILON: f64 = 0.01;

/// How far a test image is from its reference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Metrics {
    /// The mean of (test - reference)² / (reference² + 0.01), over linear channels.
    pub relmse: f64,
    /// The root of the mean of (test - reference)², over linear channels.
    pub rmse: f64,
    /// Peak signal-to-noise ratio in decibels, of sRGB values clipped to 0..1. Infinite if those are equal.
    pub psnr: f64,
    /// Structural similarity of the same sRGB values: 1 if they are equal.
    pub ssim: f64,
    /// Mean FLIP error, from 0 to 1, at 67 pixels per degree.
    pub flip: f64,
    /// The test's mean luminance over the reference's: 1 if both are black.
    pub mean_ratio: f64,
}

impl Metrics {
    /// `included_fraction` of the pixels are compared. The others are black in both images.
    pub(super) fn from_images(test: &Image, reference: &Image, flip_map: &[f32], included_fraction: f64) -> Self {
        let [srgb_test, srgb_reference] = [test, reference].map(|image| -> Vec<_> {
            image.pixels.par_iter().map(|&pixel| Look::default().apply(pixel).map(srgb::encode)).collect()
        });
        let [test_luminance, reference_luminance] =
            [test, reference].map(|image| compute_mean(image.pixels.iter().map(|&pixel| luminance(pixel).into())));
        let compute_mse = |test, reference| compute_weighted_mse(test, reference, |_| 1.0) / included_fraction;
        let dissimilarity = 1.0 - compute_mean_ssim(&srgb_test, &srgb_reference, test.width as usize);
        Self {
            relmse: relative_mse(test, reference) / included_fraction,
            rmse: compute_mse(&test.pixels, &reference.pixels).sqrt(),
            psnr: 10.0 * compute_mse(&srgb_test, &srgb_reference).recip().log10(),
            ssim: (1.0 - dissimilarity / included_fraction).max(-1.0),
            flip: (compute_mean(flip_map.iter().map(|&error| error.into())) / included_fraction).min(1.0),
            mean_ratio: compute_ratio(test_luminance, reference_luminance),
        }
    }
}

/// Returns [`Metrics::relmse`] without computing the other metrics.
///
/// ```
/// use tidelight::imaging::{Image, compare::relative_mse};
///
/// let [test, black] = [0.1, 0.0].map(|grey| Image::from_fn(4, 4, |_, _| [grey; 3]));
/// assert!((relative_mse(&test, &black) - 1.0).abs() < 1e-6);
/// ```
///
/// # Panics
/// If the sizes differ.
pub fn relative_mse(test: &Image, reference: &Image) -> f64 {
    assert_eq!((test.width, test.height), (reference.width, reference.height), "the images must have the same size");
    compute_relative_mse(&test.pixels, &reference.pixels)
}

pub(super) fn compute_relative_mse(test: &[[f32; 3]], reference: &[[f32; 3]]) -> f64 {
    compute_weighted_mse(test, reference, |reference| (reference * reference + REL_MSE_EPSILON).recip())
}

/// Returns 1 if both are 0.
pub(super) fn compute_ratio(test: f64, reference: f64) -> f64 {
    if test == reference { 1.0 } else { test / reference }
}

fn compute_weighted_mse(test: &[[f32; 3]], reference: &[[f32; 3]], weight: impl Fn(f64) -> f64) -> f64 {
    let pairs = test.as_flattened().iter().zip(reference.as_flattened());
    compute_mean(
        pairs.map(|(&test, &reference)| (f64::from(test) - f64::from(reference)).powi(2) * weight(reference.into())),
    )
}

fn compute_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// One of the [`Metrics`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), value(rename_all = "snake_case"))]
pub enum Metric {
    /// Relative mean squared error: at most the threshold.
    Relmse,
    /// Root mean squared error: at most the threshold.
    Rmse,
    /// Peak signal-to-noise ratio in dB: at least the threshold.
    Psnr,
    /// Structural similarity: at least the threshold.
    Ssim,
    /// Mean FLIP error: at most the threshold.
    Flip,
    /// Mean brightness ratio: within the threshold of 1.
    #[cfg_attr(feature = "cli", value(alias = "mean-ratio"))]
    MeanRatio,
}

impl Metric {
    /// All metrics, in display order.
    pub const ALL: [Self; 6] = [Self::Relmse, Self::Rmse, Self::Psnr, Self::Ssim, Self::Flip, Self::MeanRatio];

    /// Returns this metric's value in `metrics`.
    pub fn of(self, metrics: &Metrics) -> f64 {
        match self {
            Self::Relmse => metrics.relmse,
            Self::Rmse => metrics.rmse,
            Self::Psnr => metrics.psnr,
            Self::Ssim => metrics.ssim,
            Self::Flip => metrics.flip,
            Self::MeanRatio => metrics.mean_ratio,
        }
    }

    /// Returns this metric's value in `metrics`, formatted for display.
    pub fn show(self, metrics: &Metrics) -> String {
        self.format_value(self.of(metrics))
    }

    /// Formats a `value` of this metric for display.
    pub(crate) fn format_value(self, value: f64) -> String {
        match value {
            value if self == Self::Psnr => format!("{value:.2} dB"),
            value if value != 0.0 && !(1e-3..1e5).contains(&value.abs()) => format!("{value:.3e}"),
            value => format!("{value:.6}"),
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Relmse => "Relative MSE",
            Self::Rmse => "RMSE",
            Self::Psnr => "PSNR",
            Self::Ssim => "SSIM",
            Self::Flip => "FLIP",
            Self::MeanRatio => "Mean ratio",
        })
    }
}

/// A pass or fail limit on one metric.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    /// The metric that `limit` applies to.
    pub metric: Metric,
    /// The worst value that passes; for the mean ratio, the greatest distance from 1.
    pub limit: f64,
}

impl Threshold {
    pub(super) fn is_satisfied_by(self, metrics: &Metrics) -> bool {
        let value = self.metric.of(metrics);
        match self.metric {
            Metric::Relmse | Metric::Rmse | Metric::Flip => value <= self.limit,
            Metric::Psnr | Metric::Ssim => value >= self.limit,
            Metric::MeanRatio => (value - 1.0).abs() <= self.limit,
        }
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { metric, limit } = self;
        match metric {
            Metric::Relmse | Metric::Rmse | Metric::Flip => write!(formatter, "{metric} must be at most {limit}"),
            Metric::Psnr | Metric::Ssim => write!(formatter, "{metric} must be at least {limit}"),
            Metric::MeanRatio => write!(formatter, "{metric} must be within {limit} of 1"),
        }
    }
}
