//! Presents the film's sums to the denoiser.

use glam::DVec3;

use super::accumulation::Film;
use crate::imaging::denoise::{self, DenoiserInput, LayerKind, NoisyPixel, PixelFeatures};
use crate::imaging::{Denoiser, OidnError};
use crate::kernel::integrator::LightPathAov;
use crate::kernel::math::{Rgb, channel_mean};
use crate::kernel::sampling::hash_pair;

/// Returns the denoised pixels of a film in which every pixel has samples.
pub(super) fn denoise_film(film: &Film, denoiser: Denoiser) -> Result<Vec<[f32; 3]>, OidnError> {
    let has_halves = |index: usize| film.noise[index].half_weight > 0.0;
    let is_layered = !film.noise.is_empty() && (0..film.pixel_count()).all(has_halves);
    let get_pixel = |kind, index| match kind {
        LayerKind::Direct => compare_halves(film, LightPathAov::Direct, index),
        LayerKind::Indirect => compare_halves(film, LightPathAov::Indirect, index),
        LayerKind::Caustic => compare_halves(film, LightPathAov::Caustic, index),
        LayerKind::Volume => compare_halves(film, LightPathAov::Volume, index),
        LayerKind::Combined => synthesize_noise(film, index),
    };
    let input = DenoiserInput {
        resolution: film.resolution,
        layers: if is_layered { &LayerKind::LIGHT_PATHS } else { &[LayerKind::Combined] },
        get_pixel: &get_pixel,
        get_features: &|index| resolve_features(film, index),
    };
    denoise::denoise_image(&input, denoiser)
}

fn resolve_features(film: &Film, index: usize) -> PixelFeatures {
    let Some(aovs) = film.aovs.get(index).filter(|aovs| aovs.feature_weight > 0.0) else {
        return PixelFeatures::default();
    };
    PixelFeatures {
        albedo: (Rgb::from(aovs.albedo) / film.pixels[index].weight_sum as f32).into(),
        normal: Rgb::from(aovs.normal).normalize_or_zero().into(),
        depth: aovs.depth / aovs.feature_weight,
    }
}

/// With halves A and B of weights a and b, (A - B) √(ab) / (a + b) has the variance of their weighted mean.
fn compare_halves(film: &Film, aov: LightPathAov, index: usize) -> NoisyPixel {
    let pixel = &film.pixels[index];
    let noise = &film.noise[index];
    let mean = DVec3::from(film.aovs[index].light_path_aovs[aov as usize]) / pixel.weight_sum;
    let half_weight = f64::from(noise.half_weight);
    let half_mean = Rgb::from(noise.half_sums[aov as usize]).as_dvec3() / half_weight;
    let mean_square = f64::from(noise.squared_sums[aov as usize]) / pixel.weight_sum;
    let batch_variance = (mean_square - (mean.element_sum() / 3.0).powi(2)).max(0.0);
    NoisyPixel {
        color: mean.as_vec3().into(),
        probe: ((mean - half_mean) * (half_weight / (pixel.weight_sum - half_weight)).sqrt()).as_vec3().into(),
        variance: (batch_variance / f64::from(pixel.batch_count - 1)) as f32,
    }
}

/// Without half buffers, the probe is the standard error with a random sign. After only one batch, the differences from
/// the four neighbours estimate that error.
fn synthesize_noise(film: &Film, index: usize) -> NoisyPixel {
    let get_color = |index: usize| film.pixels[index].radiance().unwrap_or_default();
    let color = get_color(index);
    let estimate_from_neighbors = || {
        let [width, height] = film.resolution.map(|side| side as usize);
        let compute_residual = |coordinate: usize, length: usize, stride: usize| {
            let previous = if coordinate > 0 { index - stride } else { index };
            let next = if coordinate + 1 < length { index + stride } else { index };
            channel_mean(color - 0.5 * (get_color(previous) + get_color(next))).powi(2)
        };
        // An edge leaves the residual along it small.
        compute_residual(index % width, width, 1).min(compute_residual(index / width, height, width))
    };
    let variance =
        film.pixels[index].variance_of_mean().map_or_else(estimate_from_neighbors, |variance| variance as f32);
    let sign = if hash_pair(index as u64, 0) & 1 == 0 { 1.0 } else { -1.0 };
    let tint = if channel_mean(color) > 0.0 { color.abs() / channel_mean(color.abs()) } else { Rgb::ONE };
    NoisyPixel { color: color.into(), probe: (tint * sign * variance.sqrt()).into(), variance }
}
