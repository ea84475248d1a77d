//! Adaptive sampling: a pixel's sample count follows sqrt(relative variance / cost).

use rayon::prelude::*;

use super::efficiency;
use super::parameters::{
    HALF_WEIGHT_SAMPLE_COUNT, HALF_WEIGHT_VARIANCE, MAX_OWN_VARIANCE_WEIGHT, MAX_RELATIVE_VARIANCE, MAX_SAMPLE_DENSITY,
    MIN_TYPICAL_RADIANCE, NARROW_FILTER_RADIUS, NORMALIZED_TYPICAL_RADIANCE, REL_MSE_FLOOR, ROUNDING_ITERATION_COUNT,
    ROUNDING_PIXEL_STRIDE, SAMPLE_OVERHEAD_COST, UNIFORM_FRACTION, WIDE_FILTER_RADIUS,
};
use crate::kernel::math::channel_mean;
use crate::render::batch::MIN_CHUNK_LEN;
use crate::render::film::{Film, PixelSums};

/// Returns the mean of `values` over the square of side `2 * radius + 1` around each pixel, clipped to the image.
fn apply_box_filter(values: &[f32], width: usize, radius: usize) -> Vec<f32> {
    const MIN_ROWS_PER_TASK: usize = 16;
    let get_window = |center: usize, length: usize| center.saturating_sub(radius)..(center + radius + 1).min(length);
    let mut result = vec![0.0; values.len()];
    result.par_chunks_mut(width).enumerate().with_min_len(MIN_ROWS_PER_TASK).for_each(|(y, result_row)| {
        let rows = get_window(y, values.len() / width);
        let mut column_sums = vec![0.0; width];
        for row in values[rows.start * width..rows.end * width].chunks(width) {
            column_sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        }
        for (x, pixel) in result_row.iter_mut().enumerate() {
            let window = &column_sums[get_window(x, width)];
            *pixel = window.iter().sum::<f32>() / (window.len() * rows.len()) as f32;
        }
    });
    result
}

/// Sums in chunks of fixed length, so that the result does not depend on the thread count.
fn compute_mean(values: impl IndexedParallelIterator<Item = f32>) -> f32 {
    let count = values.len() as f64;
    let sums: Vec<f64> = values.fold_chunks(MIN_CHUNK_LEN, || 0.0, |sum, value| sum + f64::from(value)).collect();
    (sums.iter().sum::<f64>() / count) as f32
}

fn map_pixels(film: &Film, evaluate: impl Fn(&PixelSums) -> f32 + Send + Sync) -> Vec<f32> {
    film.pixels.par_iter().with_min_len(MIN_CHUNK_LEN).map(evaluate).collect()
}

fn collect_radiances(film: &Film) -> Vec<f32> {
    map_pixels(film, |pixel| pixel.radiance().map_or(0.0, channel_mean).max(0.0))
}

/// Returns the typical radiance over `NORMALIZED_TYPICAL_RADIANCE`, or 1 for a black image.
fn compute_radiance_scale(radiances: &[f32]) -> f32 {
    // The squared mean of the square roots is insensitive to visible lights.
    let typical_radiance = compute_mean(radiances.par_iter().map(|radiance| radiance.sqrt())).powi(2);
    if typical_radiance > MIN_TYPICAL_RADIANCE { typical_radiance / NORMALIZED_TYPICAL_RADIANCE } else { 1.0 }
}

/// Returns one weight for all pixels that makes squared radiances independent of the scale of the lights.
pub fn compute_uniform_weight(film: &Film) -> f32 {
    compute_radiance_scale(&collect_radiances(film)).powi(-2)
}

/// Returns 1 / (L² + floor²) for each pixel, where L is its box-filtered radiance.
pub fn compute_rel_mse_weights(film: &Film) -> Vec<f32> {
    let radiances = collect_radiances(film);
    let floor = REL_MSE_FLOOR * compute_radiance_scale(&radiances);
    apply_box_filter(&radiances, film.resolution[0] as usize, NARROW_FILTER_RADIUS)
        .into_par_iter()
        .with_min_len(MIN_CHUNK_LEN)
        .map(|radiance| 1.0 / (radiance * radiance + floor * floor))
        .collect()
}

/// Returns, for each pixel, how far its sample density may follow its own variance, from 0 to 1.
///
/// Later stratified samples compensate for what earlier ones missed. A pixel that gets fewer samples after missing a
/// bright path overweights that compensation, a bias proportional to its relative variance. Where that variance is
/// large, the neighbours set the density.
fn compute_own_variance_weights(film: &Film) -> Vec<f32> {
    const WINDOW_AREA: f32 = (2 * WIDE_FILTER_RADIUS + 1).pow(2) as f32;
    let variances = map_pixels(film, |pixel| {
        let radiance = pixel.radiance().map_or(0.0, channel_mean);
        (pixel.sample_variance() / (pixel.sample_count as f32 * radiance * radiance).max(f32::MIN_POSITIVE)).min(1.0)
    });
    let window_means = apply_box_filter(&variances, film.resolution[0] as usize, WIDE_FILTER_RADIUS);
    let compute_weight = |((pixel, variance), window_mean): ((&PixelSums, f32), f32)| {
        let sample_count = pixel.sample_count as f32;
        let neighbor_variance = window_mean - variance / WINDOW_AREA;
        sample_count
            / (sample_count + HALF_WEIGHT_SAMPLE_COUNT)
            / (1.0 + (neighbor_variance / HALF_WEIGHT_VARIANCE).powi(2))
    };
    film.pixels.par_iter().zip(variances).zip(window_means).with_min_len(MIN_CHUNK_LEN).map(compute_weight).collect()
}

/// Returns the weighted variance of one sample's alpha, which is at most that of a Bernoulli variable. Without it, the
/// edge of a black object on a transparent film would get the fewest samples.
fn estimate_alpha_variance(pixel: &PixelSums) -> f32 {
    /// A composite multiplies the error of alpha by its background, which may be several times brighter than the object.
    const ALPHA_WEIGHT: f32 = 64.0;
    (ALPHA_WEIGHT * pixel.alpha() * (1.0 - pixel.alpha())).max(0.0)
}

/// The distribution of camera samples that minimises variance × cost.
pub struct SampleAllocation {
    /// Each pixel's sample count over the mean.
    pub sample_densities: Vec<f32>,
    /// sqrt(C / V) of a camera sample under this distribution.
    pub sqrt_cost_per_variance: f32,
}

impl SampleAllocation {
    pub fn new(film: &Film, rel_mse_weights: &[f32]) -> Self {
        let width = film.resolution[0] as usize;
        let variances: Vec<_> = (film.pixels.par_iter().zip(rel_mse_weights).with_min_len(MIN_CHUNK_LEN))
            .map(|(pixel, weight)| {
                (pixel.sample_variance() * weight + estimate_alpha_variance(pixel)).min(MAX_RELATIVE_VARIANCE)
            })
            .collect();
        // A pixel's few samples often miss a rare bright path that its neighbours have found.
        let narrow_means = apply_box_filter(&variances, width, NARROW_FILTER_RADIUS);
        let wide_means = apply_box_filter(&variances, width, WIDE_FILTER_RADIUS);
        let own_weights = compute_own_variance_weights(film);
        let iter_costs = || film.pixels.par_iter().map(|pixel| pixel.cost_per_sample() + SAMPLE_OVERHEAD_COST);
        let efforts: Vec<_> = (own_weights.par_iter().zip(iter_costs()).enumerate().with_min_len(MIN_CHUNK_LEN))
            .map(|(index, (own_weight, cost))| {
                let weight = MAX_OWN_VARIANCE_WEIGHT * own_weight;
                let local_variance = 0.5 * (narrow_means[index] + variances[index]);
                let variance =
                    weight * local_variance + (1.0 - weight) * 0.5 * (narrow_means[index] + wide_means[index]);
                efficiency::compute_relative_effort(variance, cost)
            })
            .collect();
        let mean_effort = compute_mean(efforts.par_iter().copied());
        let sqrt_cost_per_variance = efficiency::compute_sqrt_cost_per_variance(
            compute_mean(iter_costs()),
            compute_mean(efforts.par_iter().zip(iter_costs()).map(|(effort, cost)| effort * cost)),
        );
        let compute_density = |effort: f32| {
            if mean_effort > 0.0 {
                (UNIFORM_FRACTION + (1.0 - UNIFORM_FRACTION) * effort / mean_effort).min(MAX_SAMPLE_DENSITY)
            } else {
                1.0
            }
        };
        let sample_densities = efforts.into_par_iter().with_min_len(MIN_CHUNK_LEN).map(compute_density).collect();
        Self { sample_densities, sqrt_cost_per_variance }
    }
}

/// Returns a function from pixel index to sample count. The counts are at least 1, follow `densities`, and have a mean
/// near `mean_count`. They are uniform if `densities` is empty.
pub fn allocate_sample_counts(densities: &[f32], mean_count: u32) -> impl Fn(usize) -> u32 {
    let round_count = |density: f32, scale: f32| ((density * scale + 0.5) as u32).max(1);
    let mut scale = mean_count as f32;
    if !densities.is_empty() {
        for _ in 0..ROUNDING_ITERATION_COUNT {
            let subset = densities.par_iter().step_by(ROUNDING_PIXEL_STRIDE);
            scale *= mean_count as f32 / compute_mean(subset.map(|&density| round_count(density, scale) as f32));
        }
    }
    move |index| {
        densities.get(index).filter(|_| mean_count > 1).map_or(mean_count, |&density| round_count(density, scale))
    }
}
