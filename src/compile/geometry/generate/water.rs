//! Generates a water surface as a sum of travelling sine waves, with the deep-water dispersion relation ω = sqrt(g k).

use std::f64::consts::TAU;

use glam::{DVec2, Vec2, Vec3};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::uv_grid::{UvGrid, uv_to_position};
use crate::compile::geometry::mesh::{MotionSteps, TriangleMesh};
use crate::scene::limits::MAX_GENERATED_TRIANGLES;
use crate::scene::{Invalid, Water, Wave, Wind};

/// In m/s².
pub(in crate::compile::geometry) const GRAVITATIONAL_ACCELERATION: f64 = 9.81;
const CELLS_PER_WAVELENGTH: f32 = 8.0;
const MAX_DEFAULT_SEGMENTS: f32 = 1024.0;
/// Linear interpolation between motion steps this far apart in phase lowers the amplitude by at most 0.8%.
const MAX_RADIANS_PER_MOTION_STEP: f64 = 0.25;

/// A wave of height `amplitude * sin(wave_vector · (x, z) - angular_frequency * time + phase)`.
pub(in crate::compile::geometry) struct TravellingWave {
    pub amplitude: f32,
    pub wave_vector: DVec2,
    pub angular_frequency: f64,
    pub phase: f64,
}

/// A wave, tabulated for the columns of a grid.
struct SineWave {
    wave: TravellingWave,
    /// cos(`wave_vector.x` × x) for each column; `column_sines` has the sine.
    column_cosines: Vec<f32>,
    column_sines: Vec<f32>,
}

pub(super) fn build_water_mesh(
    water: &Water,
    shutter_interval: [f32; 2],
    field_path: &str,
) -> Result<TriangleMesh, Invalid> {
    let waves = collect_waves(water);
    let grid = choose_grid_resolution(water, &waves);
    let sine_waves: Vec<SineWave> = waves.iter().map(|wave| SineWave::new(wave, water, grid)).collect();

    let [open, close] = shutter_interval.map(f64::from);
    let max_angular_frequency = sine_waves.iter().map(|sine| sine.wave.angular_frequency.abs()).fold(0.0, f64::max);
    let interval_count = (max_angular_frequency * (close - open) / MAX_RADIANS_PER_MOTION_STEP).ceil();
    if (interval_count + 1.0) * 2.0 * f64::from(grid.column_count) * f64::from(grid.row_count)
        > MAX_GENERATED_TRIANGLES.into()
    {
        let message = "the waves move too far while the shutter is open; shorten it, or lower `segments` or `speed`";
        return Err(Invalid::new(format!("{field_path}.shape"), message));
    }

    let count = interval_count as u32 + 1;
    let width = grid.column_count as usize + 1;
    let vertex_row_count = grid.row_count + 1;
    let mut positions = vec![Vec3::ZERO; width * (vertex_row_count * count) as usize];
    let mut normals = positions.clone();
    let all_rows =
        (positions.par_chunks_mut(width), normals.par_chunks_mut(width), 0..vertex_row_count * count).into_par_iter();
    all_rows.for_each(|(positions, normals, index)| {
        let row = index % vertex_row_count;
        let time = open + (close - open) * f64::from(index / vertex_row_count) / interval_count.max(1.0);
        let [heights, x_slopes, z_slopes] =
            eval_wave_row(&sine_waves, width, uv_to_position(water.size, grid.get_uv(0, row), 0.0).z, time);
        for column in 0..width {
            positions[column] = uv_to_position(water.size, grid.get_uv(column as u32, row), heights[column]);
            normals[column] = Vec3::new(-x_slopes[column], 1.0, -z_slopes[column]).normalize_or_zero();
        }
    });
    Ok(TriangleMesh {
        motion_steps: (count > 1).then_some(MotionSteps { count, shutter_interval }),
        ..grid.build_mesh(positions, normals)
    })
}

/// Returns the explicit waves and those of the wind.
pub(in crate::compile::geometry) fn collect_waves(water: &Water) -> Vec<Wave> {
    water.waves.iter().cloned().chain(water.wind.iter().flat_map(sample_wind_waves)).collect()
}

fn choose_grid_resolution(water: &Water, waves: &[Wave]) -> UvGrid {
    let size = Vec2::from(water.size);
    let shortest = waves.iter().map(|wave| wave.wavelength).fold(f32::INFINITY, f32::min);
    let default_segment_count = (CELLS_PER_WAVELENGTH * size.max_element() / shortest).min(MAX_DEFAULT_SEGMENTS);
    let cells = (size / size.max_element()
        * water.segments.map_or(default_segment_count, |segment_count| segment_count as f32))
    .ceil()
    .max(Vec2::ONE);
    UvGrid { column_count: cells.x as u32, row_count: cells.y as u32 }
}

/// Samples wavelengths log-uniformly, with stratification. Each wave contributes `1 / count` of the mean square slope.
fn sample_wind_waves(wind: &Wind) -> impl Iterator<Item = Wave> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(wind.seed);
    let [shortest, longest] = wind.wavelengths;
    let count = wind.count as f32;
    (0..wind.count).map(move |index| {
        let wavelength = shortest * (longest / shortest).powf((index as f32 + rng.random::<f32>()) / count);
        Wave {
            amplitude: wind.slope * (2.0 / count).sqrt() * wavelength / TAU as f32,
            wavelength,
            direction: wind.direction + wind.spread * rng.sample::<f32, _>(StandardNormal),
            phase: rng.random_range(0.0..360.0),
        }
    })
}

impl TravellingWave {
    pub fn new(wave: &Wave, water: &Water) -> Self {
        let wave_number = TAU / f64::from(wave.wavelength);
        Self {
            amplitude: wave.amplitude,
            wave_vector: DVec2::from_angle(f64::from(wave.direction).to_radians()) * wave_number,
            angular_frequency: (GRAVITATIONAL_ACCELERATION * wave_number).sqrt() * f64::from(water.speed),
            phase: f64::from(wave.phase).to_radians(),
        }
    }
}

impl SineWave {
    fn new(wave: &Wave, water: &Water, grid: UvGrid) -> Self {
        let wave = TravellingWave::new(wave, water);
        let angle = |column| wave.wave_vector.x * f64::from(uv_to_position(water.size, grid.get_uv(column, 0), 0.0).x);
        let (column_cosines, column_sines) =
            (0..=grid.column_count).map(angle).map(|a| (a.cos() as f32, a.sin() as f32)).unzip();
        Self { wave, column_cosines, column_sines }
    }
}

/// Returns the heights, x slopes and z slopes along one row. The angle-sum identities avoid a sine per vertex.
fn eval_wave_row(sine_waves: &[SineWave], width: usize, z: f32, time: f64) -> [Vec<f32>; 3] {
    let [mut heights, mut x_slopes, mut z_slopes] = [(); 3].map(|()| vec![0.0; width]);
    for SineWave { wave, column_cosines, column_sines } in sine_waves {
        let angle = wave.wave_vector.y * f64::from(z) - wave.angular_frequency * time + wave.phase;
        let row_phasor = DVec2::from_angle(angle).as_vec2() * wave.amplitude;
        let wave_vector = wave.wave_vector.as_vec2();
        let sums = heights.iter_mut().zip(&mut x_slopes).zip(&mut z_slopes);
        for (((height, x_slope), z_slope), (cos, sin)) in sums.zip(column_cosines.iter().zip(column_sines)) {
            let derivative = cos * row_phasor.x - sin * row_phasor.y;
            *height += sin * row_phasor.x + cos * row_phasor.y;
            *x_slope += derivative * wave_vector.x;
            *z_slope += derivative * wave_vector.y;
        }
    }
    [heights, x_slopes, z_slopes]
}
