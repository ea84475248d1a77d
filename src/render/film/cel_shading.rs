//! Cel shading, as a post-process on the resolved image.

use super::accumulation::Film;
use super::aovs::{resolve_albedo, resolve_depth, resolve_normals};
use crate::imaging::{Image, draw_outlines};
use crate::kernel::math::{Rgb, luminance};
use crate::scene::Cel;

/// The percentile of the illumination that the top band has.
const TOP_BAND_PERCENTILE: usize = 98;
/// Pixels above this multiple of the top band, such as highlights and lights, are left unchanged.
const MAX_QUANTIZED_RATIO: f32 = 2.0;

/// Rounds each pixel's illumination (luminance over albedo) up to one of `bands` levels, whose square roots are evenly
/// spaced. Chromaticity is kept.
pub fn apply_cel_shading(image: &mut Image, film: &Film, Cel { bands, outlines }: Cel) {
    let albedo = resolve_albedo(film);
    let compute_illumination = |(pixel, albedo): (&[f32; 3], &[f32; 3])| match luminance((*albedo).into()) {
        reflectance if reflectance > 0.0 => luminance((*pixel).into()) / reflectance,
        _ => f32::NAN,
    };
    let illuminations: Vec<_> = image.pixels.iter().zip(&albedo).map(compute_illumination).collect();
    let mut sorted: Vec<_> = illuminations.iter().copied().filter(|illumination| *illumination > 0.0).collect();
    sorted.sort_unstable_by(f32::total_cmp);
    if let Some(&top_band) = sorted.get(sorted.len() * TOP_BAND_PERCENTILE / 100) {
        for ((pixel, albedo), illumination) in image.pixels.iter_mut().zip(albedo).zip(illuminations) {
            if illumination <= MAX_QUANTIZED_RATIO * top_band {
                let band = ((illumination / top_band).sqrt() * bands as f32).ceil().clamp(1.0, bands as f32);
                let tint = if illumination > 0.0 { Rgb::from(*pixel) / illumination } else { albedo.into() };
                *pixel = (tint * top_band * (band / bands as f32).powi(2)).into();
            }
        }
    }
    if outlines {
        draw_outlines(image, &resolve_normals(film), &resolve_depth(film));
    }
}
