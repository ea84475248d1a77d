//! Directional wave spectra: variance of the height per unit area of wave vectors, in metres and radians.

use std::f64::consts::{LN_2, TAU};

use glam::{DVec2, Vec3};

use super::field::compute_slope_covariance;
use crate::compile::geometry::generate::GRAVITATIONAL_ACCELERATION as GRAVITY;
use crate::scene::{Ocean, Swell};

/// The wave number of the slowest ripples, where surface tension equals gravity.
const CAPILLARY_WAVE_NUMBER: f64 = 370.0;
/// Their phase speed.
const MIN_PHASE_SPEED: f64 = 0.23;
/// The spectrum is negligible above this wave number.
const MAX_WAVE_NUMBER: f64 = 5000.0;
/// The wind sea is negligible below this fraction of its peak wave number.
const MIN_RELATIVE_WAVE_NUMBER: f64 = 0.35;
/// The friction velocity per wind speed: the square root of a drag coefficient of 0.00144.
const FRICTION_VELOCITY_RATIO: f64 = 0.037_947;
/// Between these wind speeds the mean square slope rises from 0 to Cox and Munk's.
const CALM_WIND_SPEED: f64 = 0.25;
const LIGHT_WIND_SPEED: f64 = 1.0;
/// The standard deviations of a swell's wave vectors along its direction and across it, relative to their mean length.
const SWELL_SPREAD: DVec2 = DVec2::new(0.1, 0.13);

/// Returns ω by the dispersion relation ω² = g k (1 + (k / k_m)²) tanh(k `depth`). `None` is deep water.
pub(super) fn compute_angular_frequency(wave_number: f64, depth: Option<f32>) -> f64 {
    let depth_factor = depth.map_or(1.0, |depth| (wave_number * f64::from(depth)).tanh());
    (GRAVITY * wave_number * (1.0 + (wave_number / CAPILLARY_WAVE_NUMBER).powi(2)) * depth_factor).sqrt()
}

/// The spectrum of Elfouhaily, Chapron, Katsaros and Vandemark, "A Unified Directional Spectrum for Long and Short
/// Wind-Driven Waves", 1997.
///
/// In light wind it is steeper than the sea that Cox and Munk (1954) measured. Its shortest waves are then damped until
/// the mean square slope is theirs, 0.003 + 0.00512 U.
pub(super) struct WindSpectrum {
    direction: DVec2,
    friction_velocity: f64,
    /// Ω: 0.84 for a fully developed sea, and up to 5 for a young one.
    inverse_wave_age: f64,
    peak_wave_number: f64,
    /// The spectrum is multiplied by exp(-(k `damping_length`)²).
    damping_length: f64,
}

/// The spectrum at one wave number.
struct SpectrumValue {
    /// The curvature spectrum B: mean square slope per unit of ln k.
    curvature: f64,
    /// Δ, in the angular distribution (1 + Δ cos 2φ) / 2π.
    anisotropy: f64,
}

impl WindSpectrum {
    /// Returns `None` in a calm.
    pub fn new(ocean: &Ocean) -> Option<Self> {
        let wind_speed = f64::from(ocean.wind_speed);
        if wind_speed <= CALM_WIND_SPEED {
            return None;
        }
        let base_wave_number = GRAVITY / wind_speed.powi(2);
        let development = (base_wave_number * f64::from(ocean.fetch) / 22_000.0).powf(0.4).tanh();
        let inverse_wave_age = (0.84 * development.powf(-0.75)).min(5.0);
        let mut spectrum = Self {
            direction: DVec2::from_angle(f64::from(ocean.direction).to_radians()),
            friction_velocity: FRICTION_VELOCITY_RATIO * wind_speed,
            inverse_wave_age,
            peak_wave_number: (base_wave_number * inverse_wave_age.powi(2)).min(CAPILLARY_WAVE_NUMBER),
            damping_length: 0.0,
        };
        let onset = ((wind_speed - CALM_WIND_SPEED) / (LIGHT_WIND_SPEED - CALM_WIND_SPEED)).min(1.0);
        spectrum.limit_mean_square_slope(onset * (0.003 + 0.00512 * wind_speed));
        Some(spectrum)
    }

    pub fn get_min_wave_number(&self) -> f64 {
        MIN_RELATIVE_WAVE_NUMBER * self.peak_wave_number
    }

    /// Returns the density of the waves that travel along `wave_vector`.
    pub fn eval(&self, wave_vector: DVec2) -> f64 {
        let wave_number = wave_vector.length();
        let SpectrumValue { curvature, anisotropy } = self.eval_at_wave_number(wave_number);
        let cosine = self.direction.dot(wave_vector) / wave_number;
        // The published distribution does not distinguish opposite directions. This odd term sends the waves downwind.
        let downwind_factor = 1.0 + (4.0 * cosine).tanh();
        curvature / wave_number.powi(4) * (1.0 + anisotropy * (2.0 * cosine * cosine - 1.0)) / TAU * downwind_factor
    }

    /// Returns the slope covariance of the waves from `min_wave_number` on.
    pub fn integrate_slope_covariance(&self, min_wave_number: f64) -> Vec3 {
        const STEP_COUNT: u32 = 256;
        let step = (MAX_WAVE_NUMBER / min_wave_number).ln().max(0.0) / f64::from(STEP_COUNT);
        let eval_variances = |index: u32| {
            let value = self.eval_at_wave_number(min_wave_number * (step * (f64::from(index) + 0.5)).exp());
            (0.5 + DVec2::new(0.25, -0.25) * value.anisotropy) * (value.curvature * step)
        };
        let variances: DVec2 = (0..STEP_COUNT).map(eval_variances).sum();
        compute_slope_covariance(self.direction, variances.x)
            + compute_slope_covariance(self.direction.perp(), variances.y)
    }

    /// Sets `damping_length` by bisection, if the mean square slope exceeds `limit`.
    fn limit_mean_square_slope(&mut self, limit: f64) {
        const ITERATION_COUNT: u32 = 14;
        let is_too_steep = |spectrum: &Self| {
            let covariance = spectrum.integrate_slope_covariance(spectrum.get_min_wave_number());
            f64::from(covariance.x + covariance.y) > limit
        };
        if !is_too_steep(self) {
            return;
        }
        let mut low = 0.1 / MAX_WAVE_NUMBER;
        let mut high = 10.0 / self.peak_wave_number;
        for _ in 0..ITERATION_COUNT {
            self.damping_length = (low * high).sqrt();
            *if is_too_steep(self) { &mut low } else { &mut high } = self.damping_length;
        }
    }

    fn eval_at_wave_number(&self, wave_number: f64) -> SpectrumValue {
        let omega = self.inverse_wave_age;
        let compute_phase_speed = |wave_number| compute_angular_frequency(wave_number, None) / wave_number;
        let phase_speed = compute_phase_speed(wave_number);
        let peak_speed_ratio = compute_phase_speed(self.peak_wave_number) / phase_speed;
        let min_speed_ratio = MIN_PHASE_SPEED / phase_speed;
        let peak_offset = (wave_number / self.peak_wave_number).sqrt() - 1.0;

        let pierson_moskowitz = (-1.25 * (self.peak_wave_number / wave_number).powi(2)).exp();
        let peak_width = 0.08 * (1.0 + 4.0 / omega.powi(3));
        let peak_enhancement =
            (1.7 + 6.0 * omega.log10().max(0.0)).powf((-0.5 * (peak_offset / peak_width).powi(2)).exp());
        let long_waves = 0.006 * omega.powf(0.55) * peak_speed_ratio * (-omega / 10f64.sqrt() * peak_offset).exp();
        let friction_ratio = self.friction_velocity / MIN_PHASE_SPEED;
        let short_wave_level = 0.01 * (1.0 + friction_ratio.ln() * if friction_ratio > 1.0 { 3.0 } else { 1.0 });
        let short_waves = short_wave_level.max(0.0)
            * min_speed_ratio
            * (-0.25 * (wave_number / CAPILLARY_WAVE_NUMBER - 1.0).powi(2)).exp();
        let damping = (-(wave_number * self.damping_length).powi(2)).exp();
        SpectrumValue {
            curvature: 0.5 * pierson_moskowitz * peak_enhancement * (long_waves + short_waves) * damping,
            anisotropy: (LN_2 / 4.0
                + 4.0 * peak_speed_ratio.powf(-2.5)
                + 0.13 * friction_ratio * min_speed_ratio.powf(2.5))
            .tanh(),
        }
    }
}

/// Returns the density of a Gaussian spectrum with the significant wave height of `swell`.
pub(super) fn eval_swell_spectrum(swell: &Swell, wave_vector: DVec2) -> f64 {
    let wave_number = TAU / f64::from(swell.wavelength);
    let local_vector = DVec2::from_angle(-f64::from(swell.direction).to_radians()).rotate(wave_vector);
    let deviations = SWELL_SPREAD * wave_number;
    let distance_squared = ((local_vector - DVec2::X * wave_number) / deviations).length_squared();
    (f64::from(swell.height) / 4.0).powi(2) * (-0.5 * distance_squared).exp() / (TAU * deviations.element_product())
}
