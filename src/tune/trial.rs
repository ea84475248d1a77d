//! One setting, and the error measured for it.

use std::fmt;

use super::error_estimator::{ErrorComponents, GroupedEstimate, SIGNIFICANT_Z_SCORE};
use crate::imaging::Image;
use crate::render::MapInUse;

/// Timing jitter alone changes an error estimate by about this fraction.
const MIN_RELATIVE_IMPROVEMENT: f64 = 0.03;
/// Beyond this an estimate says nothing, and a wider interval would only stretch the plots.
const MAX_RELATIVE_STD_ERROR: f64 = 1.5;
/// Trials that differ only in photon counts are taken to have equal bias within this many standard errors.
const MAX_EQUAL_BIAS_Z_SCORE: f64 = 3.0;

/// Returns the interval of two standard errors around `value`, on a logarithmic scale.
pub(super) fn compute_interval(value: f64, relative_std_error: f64) -> [f64; 2] {
    let factor = (SIGNIFICANT_Z_SCORE * relative_std_error).exp();
    [value / factor, value * factor]
}

/// A value for one field of a scene.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// Such as `photons.caustic.count`.
    pub path: String,
    /// As RON. `None` makes a count or radius automatic.
    pub value: String,
}

impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}={}", self.path, self.value)
    }
}

/// A setting that was tried. Errors are relative mean squared errors, predicted for the render being tuned for.
#[derive(Clone, Debug)]
pub struct Trial {
    /// How it differs from the scene.
    pub changes: Vec<Change>,
    /// The counts and radii that it ran with.
    pub maps: Vec<MapInUse>,
    /// Pairs of the equivalent render time at full size, in seconds, and the error measured at that time.
    pub history: Vec<[f64; 2]>,
    /// The rendered image.
    pub image: Image,
    pub(super) errors: ErrorComponents,
}

impl Trial {
    /// Returns a short description of its changes.
    pub fn name(&self) -> String {
        let abbreviate =
            |change: &Change| change.to_string().trim_start_matches("photons.").replace("=None", "=automatic");
        if self.changes.is_empty() {
            return "present".into();
        }
        self.changes.iter().map(abbreviate).collect::<Vec<_>>().join(" ")
    }

    /// Returns the variance: the part of the error that depends on the seed.
    pub fn noise(&self) -> f64 {
        self.errors.variance.mean()
    }

    /// Returns the squared bias, or zero if it is not statistically significant.
    pub fn blur(&self) -> f64 {
        Some(self.errors.squared_bias)
            .filter(|squared_bias| squared_bias.is_significantly_above(0.0, SIGNIFICANT_Z_SCORE))
            .map_or(0.0, |squared_bias| squared_bias.mean())
    }

    /// Returns the variance plus the squared bias.
    pub fn error(&self) -> f64 {
        self.noise() + self.blur()
    }

    /// Returns the standard error of [`Self::error`] as a fraction of it, timing jitter included.
    pub(super) fn compute_relative_std_error(&self) -> f64 {
        let total = self.errors.variance + self.errors.squared_bias;
        let measured = if self.error() > 0.0 { total.standard_error() / self.error() } else { 0.0 };
        measured.min(MAX_RELATIVE_STD_ERROR).hypot(MIN_RELATIVE_IMPROVEMENT)
    }

    /// Returns whether its error is below `other`'s by `MIN_RELATIVE_IMPROVEMENT` plus `z_score` standard errors.
    pub(super) fn is_significantly_better(&self, other: &Self, z_score: f64) -> bool {
        // Squared bias is never negative, so uncertainty in the other's can only favour this trial.
        let other_squared_bias =
            if other.blur() > 0.0 { other.errors.squared_bias } else { GroupedEstimate::default() };
        let variance = other.errors.variance - self.errors.variance;
        let squared_bias = other_squared_bias - self.errors.squared_bias;
        // Bias is harder to measure, and counts affect it only when they are so low that energy is lost.
        let has_equal_bias = self.iter_non_count_changes().eq(other.iter_non_count_changes())
            && squared_bias.mean().abs() <= MAX_EQUAL_BIAS_Z_SCORE * squared_bias.standard_error();
        let improvement = if has_equal_bias { variance } else { variance + squared_bias };
        improvement.is_significantly_above(MIN_RELATIVE_IMPROVEMENT * other.error(), z_score)
    }

    fn iter_non_count_changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| !(change.path.starts_with("photons") && change.path.ends_with(".count")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uncertain_bias_does_not_favour_a_noisy_trial() {
        let trial = |path: &str, variance: f64, squared_bias: f64, spread: f64| {
            let squared_bias =
                GroupedEstimate(std::array::from_fn(|group| squared_bias + [spread, -spread][group % 2]));
            let errors = ErrorComponents { variance: GroupedEstimate(squared_bias.0.map(|_| variance)), squared_bias }
                .remove_insignificant_bias();
            let changes = vec![Change { path: path.into(), value: "1".into() }];
            Trial { changes, maps: Vec::new(), history: Vec::new(), image: Image::default(), errors }
        };
        let noisy = trial("photons.caustic.count", 10.0, -12.0, 40.0);
        let clean = trial("photons.caustic.radius", 1.0, 0.0, 1.0);
        assert!(clean.is_significantly_better(&noisy, 2.0) && !noisy.is_significantly_better(&clean, 0.0));
    }
}
