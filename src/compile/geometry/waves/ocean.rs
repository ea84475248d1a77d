//! Divides the spectrum of an `Ocean` into bands.

use std::f64::consts::TAU;

use glam::DVec2;
use rayon::prelude::*;
use rustfft::FftPlanner;

use super::field::WaveField;
use super::spectrum::{WindSpectrum, compute_angular_frequency, eval_swell_spectrum};
use super::tile::{BAND_RATIO, FieldScales, TileSpectrum};
use crate::kernel::sampling::hash_pair;
use crate::kernel::shape::{WAVE_TILE_RESOLUTION, WaveBand, WaveSource, eval_normal_cdf};
use crate::scene::Ocean;

/// No band starts above this wave number, which is a wavelength of 13 mm.
const MAX_BAND_WAVE_NUMBER: f64 = 500.0;
/// A band with a lower mean square slope is left to the roughness.
const MIN_MEAN_SQUARE_SLOPE: f64 = 1e-9;
/// The golden angle. Tiles that are rotated by its multiples have no common period.
const TILE_ROTATION: f64 = 2.399_963_229_728_653;
/// The variance of the foam field in each band of the wind sea, from the longest. The first three place the whitecaps
/// and the others break up their outlines. What remains of 1 softens those.
const FOAM_VARIANCES: [f64; 6] = [0.1, 0.34, 0.27, 0.14, 0.08, 0.04];
const MAX_FOAM_COVERAGE: f32 = 0.5;

struct OceanBand {
    spectrum: TileSpectrum,
    foam_variance: f64,
}

pub(super) fn build_ocean_field(ocean: &Ocean, origin: DVec2, shutter_interval: [f32; 2]) -> WaveField {
    let mut field = WaveField::new(origin, None, shutter_interval);
    field.surface.is_choppy = true;
    field.surface.foam_threshold = find_foam_threshold(ocean);
    let mut bands = Vec::new();
    if let Some(spectrum) = WindSpectrum::new(ocean) {
        bands = build_wind_bands(&spectrum, ocean.seed);
        let end_wave_number = bands.last().map_or(spectrum.get_min_wave_number(), |band| band.spectrum.max_wave_number);
        field.surface.residual_covariance = spectrum.integrate_slope_covariance(end_wave_number);
    }
    bands.extend(ocean.swell.iter().map(|swell| {
        let min_wave_number = TAU / f64::from(swell.wavelength) / BAND_RATIO.sqrt();
        let seed = hash_pair(ocean.seed, u64::MAX);
        let spectrum = TileSpectrum::new(min_wave_number, 0.0, seed, |vector| eval_swell_spectrum(swell, vector));
        OceanBand { spectrum, foam_variance: 0.0 }
    }));

    let compute_frequency = |wave_number| compute_angular_frequency(wave_number, ocean.depth) * f64::from(ocean.speed);
    let [open, close] = shutter_interval.map(f64::from);
    let mut steps = Vec::new();
    for band @ OceanBand { spectrum, foam_variance } in &bands {
        let interval_count = field
            .count_intervals(compute_frequency(spectrum.max_wave_number))
            .filter(|_| spectrum.compute_mean_square_slope() > MIN_MEAN_SQUARE_SLOPE);
        let Some(interval_count) = interval_count else {
            field.surface.residual_covariance += spectrum.slope_covariance;
            continue;
        };
        let first_texel = (steps.len() * WAVE_TILE_RESOLUTION.pow(2)) as u32;
        field.bands.push(WaveBand {
            source: WaveSource::Tile(spectrum.build_tile(origin, first_texel, interval_count)),
            shortest_wavelength: (TAU / spectrum.max_wave_number) as f32,
            slope_covariance: spectrum.slope_covariance,
            foam_variance: *foam_variance as f32,
        });
        field.interval_count = field.interval_count.max(interval_count);
        field.height_variance += spectrum.height_variance;
        let get_time = |step: u32| open + (close - open) * f64::from(step) / f64::from(interval_count.max(1));
        steps.extend((0..=interval_count).map(|step| (band, get_time(step))));
    }
    let inverse_fft = FftPlanner::new().plan_fft_inverse(WAVE_TILE_RESOLUTION);
    let synthesize_step = |(band, time): (&OceanBand, f64)| {
        let scales = FieldScales { choppiness: ocean.choppiness.into(), foam_deviation: band.foam_variance.sqrt() };
        band.spectrum.synthesize_texels(&*inverse_fft, scales, |wave_number| compute_frequency(wave_number) * time)
    };
    field.texels = steps.into_par_iter().map(synthesize_step).collect::<Vec<_>>().concat();
    field
}

fn build_wind_bands(spectrum: &WindSpectrum, seed: u64) -> Vec<OceanBand> {
    let min_wave_number = spectrum.get_min_wave_number();
    let band_count = (MAX_BAND_WAVE_NUMBER / min_wave_number).log(BAND_RATIO).ceil() as usize;
    let build_band = |index: usize| OceanBand {
        spectrum: TileSpectrum::new(
            min_wave_number * BAND_RATIO.powi(index as i32),
            TILE_ROTATION * (index + 1) as f64,
            hash_pair(seed, index as u64),
            |wave_vector| spectrum.eval(wave_vector),
        ),
        foam_variance: FOAM_VARIANCES.get(index).copied().unwrap_or(0.0),
    };
    (0..band_count).into_par_iter().map(build_band).collect()
}

/// Returns the level that a standard normal field exceeds on the fraction of the area that whitecaps cover, which is
/// 3.84e-6 U^3.41 (Monahan and O'Muircheartaigh 1980).
fn find_foam_threshold(ocean: &Ocean) -> f32 {
    const ITERATION_COUNT: u32 = 20;
    let coverage = (ocean.foam * 3.84e-6 * ocean.wind_speed.powf(3.41)).min(MAX_FOAM_COVERAGE);
    if coverage == 0.0 {
        return f32::INFINITY;
    }
    let mut low = 0.0;
    let mut high = 6.0;
    for _ in 0..ITERATION_COUNT {
        let middle = 0.5 * (low + high);
        *if eval_normal_cdf(-middle) > coverage { &mut low } else { &mut high } = middle;
    }
    high
}
