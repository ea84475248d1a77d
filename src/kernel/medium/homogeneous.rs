//! Closed-form transmittance and distance sampling in a homogeneous medium (pbrt-v4, sections 11.2 and 14.2).
//!
//! T(t) = exp(-σt t) by the Beer-Lambert law. Distances have pdf σs exp(-σs t), and absorption goes into the weight.

use super::DistanceSample;
use crate::kernel::math::float::{exp3, ln};
use crate::kernel::math::{ONE_MINUS_EPSILON, Rgb};

/// Returns `exp(-coefficient * distance)`. A channel whose coefficient is 0 returns 1, even at infinite distance.
#[inline]
pub(super) fn eval_transmittance(coefficient: Rgb, distance: f32) -> Rgb {
    if coefficient == Rgb::ZERO { Rgb::ONE } else { exp3(-coefficient * distance.min(f32::MAX)) }
}

/// Samples the optical depth to the next collision, with pdf exp(-τ).
#[inline]
pub(super) fn sample_optical_depth(u: f32) -> f32 {
    -ln(1.0 - u)
}

#[inline]
pub(super) fn sample_distance(sigma_a: Rgb, sigma_s: Rgb, t_max: f32, throughput: Rgb, u: f32) -> DistanceSample {
    if sigma_s != Rgb::splat(sigma_s.x) {
        return sample_chromatic_distance(sigma_a, sigma_s, t_max, throughput, u);
    }
    let distance = sample_collision_distance(sigma_s.x, t_max, u);
    DistanceSample { distance, weight: eval_transmittance(sigma_a, distance.unwrap_or(t_max)) }
}

#[inline]
fn sample_collision_distance(sigma_s: f32, t_max: f32, u: f32) -> Option<f32> {
    (sigma_s > 0.0).then(|| sample_optical_depth(u) / sigma_s).filter(|&distance| distance < t_max)
}

/// Samples the distance from one channel, selected in proportion to `throughput`, and divides by the mixture pdf of all
/// three: one-sample MIS with the balance heuristic.
fn sample_chromatic_distance(sigma_a: Rgb, sigma_s: Rgb, t_max: f32, throughput: Rgb, u: f32) -> DistanceSample {
    let throughput_sum = throughput.abs().element_sum();
    let channel_pmf = if throughput_sum > 0.0 { throughput.abs() / throughput_sum } else { Rgb::splat(1.0 / 3.0) };
    let (channel, cdf_start) = if u < channel_pmf.x || channel_pmf.y + channel_pmf.z == 0.0 {
        (0, 0.0)
    } else if u < channel_pmf.x + channel_pmf.y || channel_pmf.z == 0.0 {
        (1, channel_pmf.x)
    } else {
        (2, channel_pmf.x + channel_pmf.y)
    };
    let distance = sample_collision_distance(
        sigma_s[channel],
        t_max,
        ((u - cdf_start) / channel_pmf[channel]).min(ONE_MINUS_EPSILON),
    );
    let length = distance.unwrap_or(t_max);
    let channel_pdfs = eval_transmittance(sigma_s, length) * if distance.is_some() { sigma_s } else { Rgb::ONE };
    DistanceSample {
        distance,
        weight: eval_transmittance(sigma_a, length) * channel_pdfs
            / channel_pmf.dot(channel_pdfs).max(f32::MIN_POSITIVE),
    }
}
