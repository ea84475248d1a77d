//! Resolves the arbitrary output variables (AOVs), which users know as layers.

use glam::DVec3;
use rayon::prelude::*;

use super::accumulation::{AovSums, Film, PixelSums};
use crate::imaging::{Image, Layer};
use crate::kernel::integrator::LightPathAov;
use crate::kernel::math::Rgb;
use crate::render::batch::MIN_CHUNK_LEN;

fn map_pixels<T: Send>(film: &Film, evaluate: impl Fn(&PixelSums, &AovSums) -> T + Sync) -> Vec<T> {
    let empty_pixel = PixelSums::default();
    let empty_aovs = AovSums::default();
    (0..film.pixel_count())
        .into_par_iter()
        .with_min_len(MIN_CHUNK_LEN)
        .map(|index| {
            evaluate(film.pixels.get(index).unwrap_or(&empty_pixel), film.aovs.get(index).unwrap_or(&empty_aovs))
        })
        .collect()
}

fn normalize_by_weight(sum: DVec3, pixel: &PixelSums) -> [f32; 3] {
    if pixel.weight_sum > 0.0 { (sum / pixel.weight_sum).as_vec3().into() } else { [0.0; 3] }
}

pub fn resolve_albedo(film: &Film) -> Vec<[f32; 3]> {
    map_pixels(film, |pixel, aovs| normalize_by_weight(aovs.albedo.map(f64::from).into(), pixel))
}

pub fn resolve_normals(film: &Film) -> Vec<[f32; 3]> {
    map_pixels(film, |_, aovs| Rgb::from(aovs.normal).normalize_or_zero().into())
}

pub fn resolve_depth(film: &Film) -> Vec<f32> {
    map_pixels(film, |_, aovs| if aovs.feature_weight > 0.0 { aovs.depth / aovs.feature_weight } else { 0.0 })
}

/// Returns the light groups, which sum to `image`. The default group has the pixels that come from the preview.
pub fn resolve_light_groups(film: &Film, image: &Image) -> Vec<Layer> {
    film.light_groups.resolve_layers(film.pixel_count(), |index, group, sum| match film.pixels.get(index) {
        Some(pixel) if pixel.weight_sum > 0.0 => normalize_by_weight(sum, pixel),
        _ if group == 0 => image.pixels[index],
        _ => [0.0; 3],
    })
}

/// Returns the four light-path AOVs, which sum to `image`, then the feature buffers and the standard error.
pub fn resolve_aovs(film: &Film, image: &Image) -> Vec<Layer> {
    let resolve_light_path = |aov: LightPathAov| {
        map_pixels(film, |pixel, aovs| normalize_by_weight(aovs.light_path_aovs[aov as usize].into(), pixel))
    };
    let resolve_direct = || {
        let mut direct = resolve_light_path(LightPathAov::Direct);
        for (index, pixel) in direct.iter_mut().enumerate() {
            if film.pixels.get(index).is_none_or(|pixel| pixel.weight_sum == 0.0) {
                *pixel = image.pixels[index];
            }
        }
        direct
    };
    let resolve_error = || map_pixels(film, |pixel, _| pixel.variance_of_mean().unwrap_or(0.0).sqrt() as f32);
    // A checkpoint of format 1 has no first-surface layers, and gave their names to the see-through features.
    let prefix = if film.surfaces.get().is_some() { "denoising_" } else { "" };
    // Each interleaved buffer is freed before the next is allocated.
    let build_rgb_layer = |name, pixels: Vec<[f32; 3]>| Layer::rgb(name, &pixels);
    vec![
        build_rgb_layer("caustic", resolve_light_path(LightPathAov::Caustic)),
        build_rgb_layer("volume", resolve_light_path(LightPathAov::Volume)),
        build_rgb_layer("direct", resolve_direct()),
        build_rgb_layer("indirect", resolve_light_path(LightPathAov::Indirect)),
        build_rgb_layer("albedo", resolve_albedo(film)),
        Layer::interleaved(&format!("{prefix}normal"), ["X", "Y", "Z"], &resolve_normals(film)),
        Layer::from_channel(&format!("{prefix}depth"), "Z", resolve_depth(film)),
        Layer::from_channel("error", "Y", resolve_error()),
    ]
}
