//! Procedural cloud density from fractal value noise. Unlike gradient noise, value noise has exact bounds over a box,
//! which the majorant grid needs.
//!
//! density = clamp((noise - threshold) / `DENSITY_RAMP_WIDTH`, 0, 1), where noise is the weighted mean of the octaves.

use glam::{IVec3, Vec2, Vec3, Vec3A};

/// Fractal noise in the unit cube.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct FractalNoise {
    pub frequency: f32,
    pub octave_count: u32,
    /// The noise value in [0, 1] below which the density is 0.
    pub threshold: f32,
    /// The fraction of the inscribed sphere's radius over which the density fades out; 0 fills the cube.
    pub falloff_fraction: f32,
    pub seed: u32,
}

/// The range of noise values over which the density rises from 0 to 1.
const DENSITY_RAMP_WIDTH: f32 = 0.2;
/// The amplitude ratio of successive octaves.
const PERSISTENCE: f32 = 0.55;

impl FractalNoise {
    /// Returns the density in [0, 1].
    #[inline]
    pub fn eval(&self, point: Vec3) -> f32 {
        let noise = self.average_octaves(|octave| {
            eval_value_noise(self.map_to_octave_space(point, octave), self.seed.wrapping_add(octave))
        });
        self.remap_to_density(noise, (point - 0.5).length())
    }

    /// Returns lower and upper bounds on [`Self::eval`] in the box from `low` to `high`.
    pub fn compute_value_bounds(&self, low: Vec3, high: Vec3) -> (f32, f32) {
        let noise_bounds = self.average_octaves(|octave| {
            compute_value_noise_bounds(
                self.map_to_octave_space(low, octave),
                self.map_to_octave_space(high, octave),
                self.seed.wrapping_add(octave),
            )
        });
        let max_radius = (low - 0.5).abs().max((high - 0.5).abs()).length();
        let min_radius = Vec3::ZERO.clamp(low - 0.5, high - 0.5).length();
        (self.remap_to_density(noise_bounds.x, max_radius), self.remap_to_density(noise_bounds.y, min_radius))
    }

    /// Returns the amplitude-weighted mean of `eval_octave` over the octaves.
    #[inline]
    fn average_octaves<T>(&self, eval_octave: impl Fn(u32) -> T) -> T
    where
        T: core::ops::Mul<f32, Output = T> + core::ops::Add<Output = T>,
    {
        let mut sum = eval_octave(0);
        let mut amplitude = 1.0;
        let mut amplitude_sum = 1.0;
        for octave in 1..self.octave_count {
            amplitude *= PERSISTENCE;
            amplitude_sum += amplitude;
            sum = sum + eval_octave(octave) * amplitude;
        }
        sum * (1.0 / amplitude_sum)
    }

    /// The offset keeps the octaves' lattices from coinciding.
    #[inline]
    fn map_to_octave_space(&self, point: Vec3, octave: u32) -> Vec3 {
        point * (self.frequency * (1 << octave) as f32) + Vec3::new(0.37, 0.61, 0.83) * (octave + 1) as f32
    }

    /// Increases with `noise` and decreases with `radius`. The falloff raises the threshold, which keeps the outline
    /// irregular.
    #[inline]
    fn remap_to_density(&self, noise: f32, radius: f32) -> f32 {
        let falloff = if self.falloff_fraction > 0.0 {
            (1.0 - (1.0 - 2.0 * radius) / self.falloff_fraction).clamp(0.0, 1.0)
        } else {
            0.0
        };
        let threshold = self.threshold + (1.0 - self.threshold) * falloff * falloff;
        ((noise - threshold) / DENSITY_RAMP_WIDTH).clamp(0.0, 1.0)
    }
}

#[inline]
fn hash_lattice_point(lattice_point: IVec3, seed: u32) -> f32 {
    let key = (lattice_point.x as u32).wrapping_mul(0x8da6_b343)
        ^ (lattice_point.y as u32).wrapping_mul(0xd816_3841)
        ^ (lattice_point.z as u32).wrapping_mul(0xcb1a_b31f)
        ^ seed.wrapping_mul(0x9e37_79b9);
    let key = (key ^ (key >> 16)).wrapping_mul(0x7feb_352d);
    ((key ^ (key >> 15)).wrapping_mul(0x846c_a68b) >> 8) as f32 / (1 << 24) as f32
}

#[inline]
fn eval_value_noise(point: Vec3, seed: u32) -> f32 {
    let corner = Vec3::from(Vec3A::from(point).floor());
    let cell = corner.as_ivec3();
    let t = point - corner;
    let fade = t * t * (3.0 - 2.0 * t);
    let lerp = |a: f32, b: f32, t: f32| a + (b - a) * t;
    let corner_value = |x, y, z| hash_lattice_point(cell + IVec3::new(x, y, z), seed);
    let row = |y, z| lerp(corner_value(0, y, z), corner_value(1, y, z), fade.x);
    let slice = |z| lerp(row(0, z), row(1, z), fade.y);
    lerp(slice(0), slice(1), fade.z)
}

/// Returns the minimum and maximum noise in a box. The noise is monotonic along each axis between lattice planes, so
/// the extrema lie at intersections of those planes and the box's faces.
fn compute_value_noise_bounds(low: Vec3, high: Vec3, seed: u32) -> Vec2 {
    const MAX_LATTICE_PLANES: i32 = 2;
    let first = low.floor().as_ivec3();
    let last = high.ceil().as_ivec3();
    if (last - first).max_element() > MAX_LATTICE_PLANES + 1 {
        return Vec2::new(0.0, 1.0);
    }
    let mut min_value = 1.0f32;
    let mut max_value = 0.0f32;
    for z in first.z..=last.z {
        for y in first.y..=last.y {
            for x in first.x..=last.x {
                let value = eval_value_noise(IVec3::new(x, y, z).as_vec3().clamp(low, high), seed);
                min_value = min_value.min(value);
                max_value = max_value.max(value);
            }
        }
    }
    Vec2::new(min_value, max_value)
}
