//! Synthesises two octaves of a spectrum on a periodic tile, by inverse FFT (Tessendorf, "Simulating Ocean Water",
//! 2001).

use std::f64::consts::{PI, TAU};

use glam::{DVec2, IVec2, Vec3};
use rustfft::Fft;
use rustfft::num_complex::{Complex32, Complex64};

use super::field::compute_slope_covariance;
use crate::kernel::sampling::{Rng, hash_pair};
use crate::kernel::shape::{WAVE_TILE_RESOLUTION as SIDE, WaveTile};

/// The ratio of a tile's longest wavelength to its shortest.
pub(super) const BAND_RATIO: f64 = 4.0;
/// The cycles per tile of the shortest waves, which leaves four texels for each.
const MAX_CYCLE_COUNT: i32 = SIDE as i32 / 4;
/// Foam is thickest this far behind a crest, in radians.
const FOAM_PHASE_LAG: f64 = 0.4;

/// One wave of height Re(`amplitude` exp(i (`wave_vector` · x - ω t))).
struct Mode {
    cycles: IVec2,
    wave_vector: DVec2,
    amplitude: Complex64,
}

/// The waves that are periodic on one tile.
pub(super) struct TileSpectrum {
    /// See [`WaveTile::texels_per_unit`].
    texels_per_unit: DVec2,
    modes: Vec<Mode>,
    pub max_wave_number: f64,
    pub height_variance: f64,
    pub slope_covariance: Vec3,
}

/// The factors on the fields of a tile other than the height.
#[derive(Clone, Copy)]
pub(super) struct FieldScales {
    pub choppiness: f64,
    /// The standard deviation of the foam field.
    pub foam_deviation: f64,
}

impl TileSpectrum {
    /// Takes the waves of `eval_spectrum` from `min_wave_number` on, on a tile that is rotated by `angle`. Each has
    /// exactly its expected variance, and a phase that depends only on `seed` and its index.
    pub fn new(min_wave_number: f64, angle: f64, seed: u64, eval_spectrum: impl Fn(DVec2) -> f64) -> Self {
        let max_wave_number = BAND_RATIO * min_wave_number;
        let spacing = max_wave_number / f64::from(MAX_CYCLE_COUNT);
        let rotation = DVec2::from_angle(angle);
        let build_mode = |index: usize| {
            let cycles = IVec2::new((index % SIDE) as i32, (index / SIDE) as i32) - SIDE as i32 / 2;
            let relative_length_squared = f64::from(cycles.length_squared()) / f64::from(MAX_CYCLE_COUNT).powi(2);
            (BAND_RATIO.powi(-2)..1.0).contains(&relative_length_squared).then(|| {
                let wave_vector = rotation.rotate(cycles.as_dvec2()) * spacing;
                let phase = TAU * f64::from(Rng::new(hash_pair(seed, index as u64)).next_1d());
                let amplitude = Complex64::from_polar((2.0 * eval_spectrum(wave_vector)).sqrt() * spacing, phase);
                Mode { cycles, wave_vector, amplitude }
            })
        };
        let modes: Vec<Mode> = (0..SIDE * SIDE).filter_map(build_mode).collect();
        let get_variance = |mode: &Mode| 0.5 * mode.amplitude.norm_sqr();
        Self {
            texels_per_unit: DVec2::from_angle(-angle) * (spacing * SIDE as f64 / TAU),
            max_wave_number,
            height_variance: modes.iter().map(get_variance).sum(),
            slope_covariance: modes
                .iter()
                .map(|mode| compute_slope_covariance(mode.wave_vector, get_variance(mode)))
                .sum(),
            modes,
        }
    }

    pub fn compute_mean_square_slope(&self) -> f64 {
        f64::from(self.slope_covariance.x + self.slope_covariance.y)
    }

    /// Returns the kernel's description of the tile, for rest positions that are relative to `origin`.
    pub fn build_tile(&self, origin: DVec2, first_texel: u32, interval_count: u32) -> WaveTile {
        WaveTile {
            texels_per_unit: self.texels_per_unit.as_vec2(),
            origin: self.texels_per_unit.rotate(origin).rem_euclid(DVec2::splat(SIDE as f64)).as_vec2(),
            first_texel,
            interval_count,
        }
    }

    /// Returns the texels after each wave has advanced by `compute_phase(wave_number)` radians.
    pub fn synthesize_texels(
        &self,
        inverse_fft: &dyn Fft<f32>,
        scales: FieldScales,
        compute_phase: impl Fn(f64) -> f64,
    ) -> Vec<[f32; 4]> {
        // The foam field is the compression of the surface, which is greatest at steep crests.
        let foam_factor =
            Complex64::from_polar(scales.foam_deviation / self.compute_mean_square_slope().sqrt(), FOAM_PHASE_LAG);
        // Each complex transform yields two real fields.
        let mut grids = [(); 2].map(|()| vec![Complex32::ZERO; SIDE * SIDE]);
        for Mode { cycles, wave_vector, amplitude } in &self.modes {
            let wave_number = wave_vector.length();
            let spline_response = eval_spline_response(cycles.x) * eval_spline_response(cycles.y);
            let height = amplitude * Complex64::from_polar(0.5 / spline_response, -compute_phase(wave_number));
            let horizontal = Complex64::I * height * (scales.choppiness / wave_number);
            let fields = [
                [horizontal * wave_vector.x, height],
                [horizontal * wave_vector.y, height * foam_factor * wave_number],
            ];
            for (grid, [real_field, imaginary_field]) in grids.iter_mut().zip(fields) {
                add_coefficient(grid, *cycles, real_field + Complex64::I * imaginary_field);
                add_coefficient(grid, -*cycles, real_field.conj() + Complex64::I * imaginary_field.conj());
            }
        }
        let [first, second] = grids.map(|mut grid| {
            inverse_fft.process(&mut grid);
            let mut transposed: Vec<_> =
                (0..SIDE * SIDE).map(|index| grid[index % SIDE * SIDE + index / SIDE]).collect();
            inverse_fft.process(&mut transposed);
            transposed
        });
        first.iter().zip(&second).map(|(first, second)| [first.re, first.im, second.re, second.im]).collect()
    }
}

/// `grid` is in column-major order, so that it is in row-major order after one transposition.
fn add_coefficient(grid: &mut [Complex32], cycles: IVec2, value: Complex64) {
    let wrapped = cycles.rem_euclid(IVec2::splat(SIDE as i32));
    grid[wrapped.x as usize * SIDE + wrapped.y as usize] += Complex32::new(value.re as f32, value.im as f32);
}

/// Returns the factor by which cubic B-spline interpolation attenuates a wave of `cycle_count` cycles per tile.
fn eval_spline_response(cycle_count: i32) -> f64 {
    let angle = PI * f64::from(cycle_count) / SIDE as f64;
    if cycle_count == 0 { 1.0 } else { (angle.sin() / angle).powi(4) }
}
