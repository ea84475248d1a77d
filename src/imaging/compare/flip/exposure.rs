//! The exposures at which HDR-FLIP evaluates a pair of images.

use crate::imaging::{Image, luminance, median};

/// Narkowicz's ACES curve, (a x² + b x) / (c x² + d x + e), with his pre-exposure of 0.6 folded in.
const ACES_COEFFICIENTS: [f32; 5] = [0.36 * 2.51, 0.6 * 0.03, 0.36 * 2.43, 0.6 * 0.59, 0.14];
/// The first exposure brings the brightest pixel to this value on the screen, and the last the median one.
const TARGET_DISPLAY_VALUE: f32 = 0.85;
/// The curve is above 1 this far from 0.
const MAX_TONE_MAP_INPUT: f32 = 100.0;

/// A mapping from image values to display values.
#[derive(Clone, Copy, Debug)]
pub(super) enum Exposure {
    /// The values already run from 0 to 1.
    Identity,
    /// Multiplied by this gain, then tone mapped.
    Gain(f32),
}

#[inline(always)]
pub(super) fn apply_tone_map(value: f32) -> f32 {
    let [a, b, c, d, e] = ACES_COEFFICIENTS;
    // Negative values go through the curve too, as in NVIDIA's evaluator, so that the results agree.
    let x = value.clamp(-MAX_TONE_MAP_INPUT, MAX_TONE_MAP_INPUT);
    (x * (a * x + b) / (x * (c * x + d) + e)).clamp(0.0, 1.0)
}

/// Returns exposures about one stop apart, from the maximum to the median luminance of `reference`.
pub(super) fn compute_exposure_bracket(reference: &Image) -> Vec<Exposure> {
    let luminances = reference.pixels.iter().copied().map(luminance);
    let max_luminance = luminances.clone().fold(0.0, f32::max);
    if max_luminance < f32::MIN_POSITIVE.sqrt() {
        // A black reference defines no scale.
        return vec![Exposure::Gain(1.0)];
    }
    let median_luminance = median(luminances).unwrap_or(max_luminance).max(f32::EPSILON).min(max_luminance);
    let [first, last] =
        [max_luminance, median_luminance].map(|luminance| compute_target_luminance().log2() - luminance.log2());
    let count = ((last - first).ceil() as usize).max(2);
    (0..count).map(|step| Exposure::Gain((first + (last - first) * step as f32 / (count - 1) as f32).exp2())).collect()
}

/// Returns the positive root of `apply_tone_map(x) = TARGET_DISPLAY_VALUE`.
fn compute_target_luminance() -> f32 {
    let [a, b, c, d, e] = ACES_COEFFICIENTS;
    let square = a - TARGET_DISPLAY_VALUE * c;
    let linear = b - TARGET_DISPLAY_VALUE * d;
    let constant = -TARGET_DISPLAY_VALUE * e;
    ((linear * linear - 4.0 * square * constant).sqrt() - linear) / (2.0 * square)
}
