//! Blends two estimates with the local weight that minimises Stein's unbiased risk estimate (SURE).

use fearless_simd::prelude::*;

use super::estimate::{Dual, Estimate};
use super::parameters::{BLEND_WINDOW, BlendParameters};
use super::planes::{Planes, Position, update_planes};

/// An estimate that is evaluated on demand.
pub(super) trait Candidate: Sync {
    fn evaluate<S: Simd>(&self, position: Position<S>) -> Dual<S>;
}

impl Candidate for Estimate {
    #[inline(always)]
    fn evaluate<S: Simd>(&self, position: Position<S>) -> Dual<S> {
        Dual::load(self, position)
    }
}

pub(super) struct Blender {
    /// Converts a squared error to a relative one.
    error_weights: Planes<1>,
    sums: Planes<2>,
    scratch: Planes<2>,
}

impl Blender {
    pub fn new(error_weights: Planes<1>) -> Self {
        Self { sums: Planes::new(error_weights.size), scratch: Planes::new(error_weights.size), error_weights }
    }

    /// Replaces the estimate F in `current` with F + α Δ, where Δ is `candidate` - F.
    ///
    /// With y and d from `raw`, the squared error is estimated by (F + α Δ - y)² + 2 (F' + α Δ') d plus a constant. Its
    /// weighted sum over a window is least at α = Σ (Δ (y - F) - Δ' d) / Σ Δ².
    pub fn blend_into(
        &mut self,
        current: &mut Estimate,
        candidate: &impl Candidate,
        raw: &Estimate,
        parameters: BlendParameters,
    ) {
        let Self { error_weights, sums, scratch } = self;
        update_planes!(sums, |position, _| {
            let current = Dual::load(current, position);
            let change = candidate.evaluate(position) - current;
            let raw = Dual::load(raw, position);
            let [weight] = error_weights.load(position);
            let covariance = change.derivative.dot(raw.derivative) * parameters.variance_scale;
            [
                (change.value.dot(raw.value - current.value) - covariance) * weight,
                change.value.length_squared() * weight,
            ]
        });
        sums.apply_window(BLEND_WINDOW, scratch);
        update_planes!(current, |position, channels| {
            let [numerator, denominator] = sums.load(position);
            let optimum = (numerator / (denominator + f32::MIN_POSITIVE)).max(0.0).min(1.0);
            let weight = (optimum + (optimum * optimum * 4.0).min(1.0) * parameters.weight_offset).min(1.0);
            let current = Dual::from_channels(channels);
            (current + (candidate.evaluate(position) - current) * weight).to_channels()
        });
    }
}
