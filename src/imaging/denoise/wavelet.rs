//! One level of the edge-avoiding à-trous wavelet filter (Dammertz et al. 2010), with colour distances that are relative
//! to the variance, over small patches (Rousselle, Knaus and Zwicker 2012).

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::estimate::{Dual, Triple};
use super::features::Features;
use super::parameters::{LayerParameters, LevelParameters, MAX_VARIANCE_RATIO, PATCH_WEIGHT};
use super::planes::{Planes, Position, update_planes};

/// An [`Estimate`](super::estimate::Estimate), and in the last channel the variance of its channel mean.
pub(super) type Signal = Planes<7>;

const VARIANCE_CHANNEL: usize = 6;
const MAX_RADIUS: isize = 2;
const PATCH_OFFSETS: [[isize; 2]; 4] = [[1, 0], [-1, 0], [0, 1], [0, -1]];
/// Keeps distances finite where there is no noise.
const MIN_VARIANCE: f32 = 1e-12;
/// Smaller weights become 0, so that their products are not subnormal, which is slow.
const MIN_WEIGHT: f32 = 1e-7;
/// Its weight is below `MIN_WEIGHT`.
const MAX_DISTANCE: f32 = 4000.0;

#[inline(always)]
fn load_variance<S: Simd>(signal: &Signal, position: Position<S>) -> f32x8<S> {
    signal.load(position)[VARIANCE_CHANNEL]
}

/// Mixes each pixel's variance, which has few degrees of freedom, with that of its 3×3 neighbours.
pub(super) fn smooth_variance(signal: &Signal, neighbor_weight: f32, output: &mut Signal) {
    update_planes!(output, |position, _| {
        let mut channels = signal.load(position);
        channels[VARIANCE_CHANNEL] *= 1.0 - neighbor_weight;
        for y in -1isize..2 {
            for x in -1isize..2 {
                let tent_weight = ((2 - x.abs()) * (2 - y.abs())) as f32 / 16.0;
                channels[VARIANCE_CHANNEL] +=
                    load_variance(signal, position.offset_by(x, y)) * (tent_weight * neighbor_weight);
            }
        }
        channels
    });
}

/// Writes the weighted means of 3×3 taps, or of 5×5 without the corners, to `output`, with their derivatives and variances.
/// `gray` is scratch space for the channel means, which are all that the rest of a patch compares.
pub(super) fn filter_level(
    signal: &Signal,
    features: &Features,
    layer: &LayerParameters,
    level: &LevelParameters,
    gray: &mut Planes<3>,
    output: &mut Signal,
) {
    let spatial_weights: [f32; (2 * MAX_RADIUS * MAX_RADIUS + 1) as usize] =
        std::array::from_fn(|squared_radius| (1.0 + 0.25 * level.spatial_falloff * squared_radius as f32).powi(-4));
    let color_scale = layer.color_scale * level.color_scale;
    if level.has_patches {
        update_planes!(gray, |position, _| {
            let Dual { value, derivative } = Dual::load(signal, position);
            [value.compute_sum() / 3.0, derivative.compute_sum() / 3.0, load_variance(signal, position) + MIN_VARIANCE]
        });
    }
    let LevelParameters { step, radius, .. } = *level;
    update_planes!(output, |position, _| {
        let zero = position.splat(0.0);
        let center_features = features.load_center(position, step, layer.feature_tolerance_scale);
        let center = Dual::load(signal, position);
        let center_variance = load_variance(signal, position) + MIN_VARIANCE;
        let mut offset_sum = Triple([zero; 3]);
        let mut derivative_sum = Triple([zero; 3]);
        let mut weight_sum = zero;
        let mut weight_derivative_sum = zero;
        let mut variance_sum = zero;
        for row in -radius..radius + 1 {
            if !(0..signal.size.height as isize).contains(&(position.y + row * step)) {
                continue;
            }
            let row_radius = radius - isize::from(row.abs() == MAX_RADIUS);
            for column in -row_radius..row_radius + 1 {
                let tap = position.offset_by(column * step, row * step);
                let sample = Dual::load(signal, tap);
                let difference = sample - center;
                let tap_variance = load_variance(signal, tap);
                let scale = position.splat(color_scale)
                    / (center_variance + tap_variance.min(center_variance * MAX_VARIANCE_RATIO));
                let mut color_distance = difference.value.length_squared() * scale;
                // Half of its derivative along the noise probe.
                let mut distance_slope = difference.value.dot(difference.derivative) * scale;
                if level.has_patches {
                    for [x, y] in PATCH_OFFSETS {
                        let own = gray.load(position.offset_by(x, y));
                        let other = gray.load(tap.offset_by(x, y));
                        let gray_difference = other[0] - own[0];
                        let scaled = gray_difference * (color_scale * PATCH_WEIGHT) / (own[2] + other[2]);
                        color_distance += scaled * gray_difference;
                        distance_slope += scaled * (other[1] - own[1]);
                    }
                }

                // The weight (1 + distance / 4)⁻⁴ is like exp(-distance), with a heavier tail.
                let total_distance = (center_features.compute_distance(tap) + color_distance).min(MAX_DISTANCE);
                let base = (total_distance * 0.25 + 1.0).recip();
                let spatial_weight =
                    features.load_column_mask(tap) * spatial_weights[(row * row + column * column) as usize];
                let weight = ((base * base) * (base * base) * spatial_weight - MIN_WEIGHT).max(0.0);
                let weight_derivative = weight * base * distance_slope * -2.0;
                offset_sum = offset_sum + difference.value * weight;
                derivative_sum = derivative_sum + sample.derivative * weight + difference.value * weight_derivative;
                weight_sum += weight;
                weight_derivative_sum += weight_derivative;
                variance_sum += tap_variance * weight * weight;
            }
        }
        let normalization = weight_sum.recip();
        let offset = offset_sum * normalization;
        let derivative = (derivative_sum - offset * weight_derivative_sum) * normalization;
        Dual { value: center.value + offset, derivative }.append_channel(variance_sum * normalization * normalization)
    })
}
