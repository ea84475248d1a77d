//! Makes a band of each sine wave of a `Water`.

use std::f64::consts::TAU;

use glam::{DVec2, Vec2};

use super::field::{WaveField, compute_slope_covariance};
use crate::compile::geometry::generate::{TravellingWave, collect_waves};
use crate::kernel::shape::{SineWave, WaveBand, WaveSource};
use crate::scene::Water;

pub(super) fn build_water_field(water: &Water, origin: DVec2, shutter_interval: [f32; 2]) -> WaveField {
    let mut field = WaveField::new(origin, Some(Vec2::from(water.size).as_dvec2()), shutter_interval);
    let [open, close] = shutter_interval.map(f64::from);
    for wave in collect_waves(water).iter().filter(|wave| wave.amplitude != 0.0) {
        let TravellingWave { amplitude, wave_vector, angular_frequency, phase } = TravellingWave::new(wave, water);
        let height_variance = 0.5 * f64::from(amplitude).powi(2);
        let slope_covariance = compute_slope_covariance(wave_vector, height_variance);
        let Some(interval_count) = field.count_intervals(angular_frequency) else {
            field.surface.residual_covariance += slope_covariance;
            continue;
        };
        let sine_wave = SineWave {
            frequency: (wave_vector / TAU).as_vec2(),
            amplitude,
            turns_per_shutter: (angular_frequency * (close - open) / TAU) as f32,
            phase: ((wave_vector.dot(origin) - angular_frequency * open + phase) / TAU).rem_euclid(1.0) as f32,
        };
        field.bands.push(WaveBand {
            source: WaveSource::Sine(sine_wave),
            shortest_wavelength: 0.5 * wave.wavelength,
            slope_covariance,
            foam_variance: 0.0,
        });
        field.interval_count = field.interval_count.max(interval_count);
        field.height_variance += height_variance;
    }
    field
}
