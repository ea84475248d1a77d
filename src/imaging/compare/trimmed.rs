//! Metrics that a few extreme pixels cannot decide.

use serde::Serialize;

use super::metrics::{compute_ratio, compute_relative_mse};
use super::{Metric, Metrics};
use crate::imaging::{Image, luminance};

/// One pixel in this many is left out.
const PIXELS_PER_OUTLIER: usize = 1000;
/// The outliers dominate if they hold more than this fraction of the relative MSE, or of the change in brightness.
const MIN_DOMINANT_FRACTION: f64 = 0.5;
/// A smaller effect of the outliers on the mean ratio is not reported.
const MIN_MEAN_RATIO_CHANGE: f64 = 0.01;

/// Two of the [`Metrics`], each without the 0.1% of the pixels that add most to it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct TrimmedMetrics {
    /// The number of pixels that are left out.
    pub outlier_count: usize,
    /// See [`Metrics::relmse`].
    pub relmse: f64,
    /// See [`Metrics::mean_ratio`].
    pub mean_ratio: f64,
}

impl TrimmedMetrics {
    /// `included_count` pixels are compared. The others are black in both images.
    pub(super) fn from_images(test: &Image, reference: &Image, included_count: usize) -> Self {
        let outlier_count = included_count / PIXELS_PER_OUTLIER;
        let pairs = || test.pixels.iter().zip(&reference.pixels);
        let errors = pairs().map(|(&test, &reference)| compute_relative_mse(&[test], &[reference]));
        let errors = remove_outliers(errors.collect(), outlier_count, |&error| error);
        let luminances = pairs().map(|(&test, &reference)| [test, reference].map(luminance));
        let luminances =
            remove_outliers(luminances.collect(), outlier_count, |[test, reference]| (test - reference).abs().into());
        let [test_sum, reference_sum] = [0, 1].map(|side| luminances.iter().map(|pair| f64::from(pair[side])).sum());
        Self {
            outlier_count,
            relmse: errors.iter().sum::<f64>() / (included_count - outlier_count) as f64,
            mean_ratio: compute_ratio(test_sum, reference_sum),
        }
    }

    /// Returns the name and formatted value of each metric.
    pub fn format_figures(&self) -> [[String; 2]; 2] {
        [("Trimmed relMSE", Metric::Relmse, self.relmse), ("Trimmed ratio", Metric::MeanRatio, self.mean_ratio)]
            .map(|(name, metric, value)| [name.into(), metric.format_value(value)])
    }

    /// Returns a sentence if the outliers decide either of the `untrimmed` metrics.
    pub(super) fn format_outlier_message(&self, untrimmed: &Metrics) -> Option<String> {
        let ratio_change = (untrimmed.mean_ratio - self.mean_ratio).abs();
        let min_ratio_change = MIN_MEAN_RATIO_CHANGE.max(MIN_DOMINANT_FRACTION * (untrimmed.mean_ratio - 1.0).abs());
        let decides_relmse = self.relmse < (1.0 - MIN_DOMINANT_FRACTION) * untrimmed.relmse;
        let subject = match (decides_relmse, ratio_change > min_ratio_change) {
            (true, true) => "relative MSE and the mean ratio",
            (true, false) => "relative MSE",
            (false, true) => "mean ratio",
            (false, false) => return None,
        };
        Some(format!(
            "A few pixels dominate the {subject}; the trimmed figures leave out the worst {}.",
            self.outlier_count
        ))
    }
}

fn remove_outliers<T>(mut items: Vec<T>, outlier_count: usize, get_magnitude: impl Fn(&T) -> f64) -> Vec<T> {
    let kept_count = items.len() - outlier_count;
    items.select_nth_unstable_by(kept_count - 1, |a, b| get_magnitude(a).total_cmp(&get_magnitude(b)));
    items.truncate(kept_count);
    items
}
