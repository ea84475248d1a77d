//! One range of wavelengths of a water surface, as a function of the rest position (x, z) in shape space.

use core::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec4};

use crate::kernel::math::float::{floor, sin_cos_turns, square};

/// The texels along each side of a [`WaveTile`]; a power of two.
pub const WAVE_TILE_RESOLUTION: usize = 256;
/// A band leaves the shading normal at a pixel footprint of this many shortest wavelengths.
const MAX_RELATIVE_FOOTPRINT: f32 = 1.5;
/// A band fades out of the mesh between these edge lengths, in shortest wavelengths.
const MIN_FADING_EDGE_LENGTH: f32 = 0.5;
const MAX_FADING_EDGE_LENGTH: f32 = 1.5;

/// Waves that fade together as the level of detail falls.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct WaveBand {
    pub source: WaveSource,
    /// Half the typical wavelength.
    pub shortest_wavelength: f32,
    /// The entries xx, zz and xz of the covariance of the slopes.
    pub slope_covariance: Vec3,
    /// The variance of the foam field.
    pub foam_variance: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum WaveSource {
    Tile(WaveTile),
    Sine(SineWave),
}

/// A periodic field, stored as the coefficients of a bicubic B-spline.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct WaveTile {
    /// The complex factor that scales and rotates a rest position to texels.
    pub texels_per_unit: Vec2,
    /// The texel coordinates of the origin.
    pub origin: Vec2,
    pub first_texel: u32,
    /// The tile is stored `interval_count + 1` times, at uniform steps over the shutter interval.
    pub interval_count: u32,
}

/// A wave of height `amplitude * sin(2π (frequency · position - turns_per_shutter * shutter_fraction + phase))`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SineWave {
    pub frequency: Vec2,
    pub amplitude: f32,
    pub turns_per_shutter: f32,
    pub phase: f32,
}

/// The displacement in xyz and the foam field in w, with their derivatives by the rest position.
#[derive(Clone, Copy, Debug, Default)]
pub struct WaveSample {
    pub value: Vec4,
    pub x_derivative: Vec4,
    pub z_derivative: Vec4,
}

impl WaveSample {
    #[inline]
    pub fn add_weighted(&mut self, other: &Self, weight: f32) {
        self.value += other.value * weight;
        self.x_derivative += other.x_derivative * weight;
        self.z_derivative += other.z_derivative * weight;
    }
}

impl WaveBand {
    /// Returns the factor on the band's amplitude in a mesh with edges of `edge_length`.
    #[inline]
    pub fn compute_mesh_weight(&self, edge_length: f32) -> f32 {
        let remaining = MAX_FADING_EDGE_LENGTH - edge_length / self.shortest_wavelength;
        let x = (remaining / (MAX_FADING_EDGE_LENGTH - MIN_FADING_EDGE_LENGTH)).clamp(0.0, 1.0);
        x * x * (3.0 - 2.0 * x)
    }

    /// Returns the edge length from which [`Self::compute_mesh_weight`] is 0.
    pub fn compute_max_edge_length(&self) -> f32 {
        MAX_FADING_EDGE_LENGTH * self.shortest_wavelength
    }

    /// Approximates the response of the pixel filter at the band's typical wavelength.
    #[inline]
    pub fn compute_pixel_weight(&self, footprint: f32) -> f32 {
        square((1.0 - square(footprint / (MAX_RELATIVE_FOOTPRINT * self.shortest_wavelength))).max(0.0))
    }

    /// `shutter_fraction` is 0 when the shutter opens and 1 when it closes.
    #[inline]
    pub fn eval(&self, texels: &[[f32; 4]], position: Vec2, shutter_fraction: f32) -> WaveSample {
        match &self.source {
            WaveSource::Tile(tile) => tile.eval(texels, position, shutter_fraction),
            WaveSource::Sine(wave) => wave.eval(position, shutter_fraction),
        }
    }
}

impl SineWave {
    #[inline]
    fn eval(&self, position: Vec2, shutter_fraction: f32) -> WaveSample {
        let turns = self.frequency.dot(position) - self.turns_per_shutter * shutter_fraction + self.phase;
        let (sin, cos) = sin_cos_turns(turns - floor(turns));
        let slope = self.frequency * (TAU * self.amplitude * cos);
        WaveSample {
            value: Vec4::Y * (self.amplitude * sin),
            x_derivative: Vec4::Y * slope.x,
            z_derivative: Vec4::Y * slope.y,
        }
    }
}

impl WaveTile {
    #[inline]
    fn eval(&self, texels: &[[f32; 4]], position: Vec2, shutter_fraction: f32) -> WaveSample {
        if self.interval_count == 0 {
            return self.eval_step(texels, position, 0);
        }
        let step_position = shutter_fraction * self.interval_count as f32;
        let step = (step_position as u32).min(self.interval_count - 1);
        let fraction = step_position - step as f32;
        let mut sample = WaveSample::default();
        sample.add_weighted(&self.eval_step(texels, position, step), 1.0 - fraction);
        sample.add_weighted(&self.eval_step(texels, position, step + 1), fraction);
        sample
    }

    fn eval_step(&self, texels: &[[f32; 4]], position: Vec2, step: u32) -> WaveSample {
        const SIDE: usize = WAVE_TILE_RESOLUTION;
        let texels = &texels[self.first_texel as usize + step as usize * SIDE * SIDE..][..SIDE * SIDE];
        let coordinates = self.texels_per_unit.rotate(position) + self.origin;
        let columns = SplineTaps::new(coordinates.x);
        let rows = SplineTaps::new(coordinates.y);
        let mut value = Vec4::ZERO;
        let mut u_derivative = Vec4::ZERO;
        let mut v_derivative = Vec4::ZERO;
        for row in 0..4 {
            let mut row_value = Vec4::ZERO;
            let mut row_derivative = Vec4::ZERO;
            for column in 0..4 {
                let texel = Vec4::from_array(texels[rows.get_index(row) * SIDE + columns.get_index(column)]);
                row_value += texel * columns.weights[column];
                row_derivative += texel * columns.derivatives[column];
            }
            value += row_value * rows.weights[row];
            u_derivative += row_derivative * rows.weights[row];
            v_derivative += row_value * rows.derivatives[row];
        }
        let Vec2 { x: cos, y: sin } = self.texels_per_unit;
        WaveSample {
            value,
            x_derivative: u_derivative * cos + v_derivative * sin,
            z_derivative: v_derivative * cos - u_derivative * sin,
        }
    }
}

/// The four nonzero cubic B-spline basis functions at a coordinate.
struct SplineTaps {
    first_index: usize,
    weights: [f32; 4],
    derivatives: [f32; 4],
}

impl SplineTaps {
    #[inline]
    fn new(coordinate: f32) -> Self {
        let cell = floor(coordinate);
        let t = coordinate - cell;
        let s = 1.0 - t;
        let eval_inner = |x: f32| 2.0 / 3.0 + x * x * (0.5 * x - 1.0);
        Self {
            first_index: (cell as i32 as usize).wrapping_sub(1),
            weights: [s * s * s * (1.0 / 6.0), eval_inner(t), eval_inner(s), t * t * t * (1.0 / 6.0)],
            derivatives: [-0.5 * s * s, t * (1.5 * t - 2.0), s * (2.0 - 1.5 * s), 0.5 * t * t],
        }
    }

    #[inline]
    fn get_index(&self, tap: usize) -> usize {
        self.first_index.wrapping_add(tap) % WAVE_TILE_RESOLUTION
    }
}
