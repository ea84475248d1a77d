//! Procedural scalar textures with values in [0, 1].

use core::array::from_fn;

use glam::{IVec3, IVec4, Vec3, Vec3A, Vec4, Vec4Swizzles};

use crate::kernel::math::float::{floor, sin_cos_turns, square};

/// Shifts the checker cells off integer coordinates.
const CHECKER_OFFSET: f32 = 1e-4;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum ProceduralTexture {
    Checker,
    Noise { octave_count: u32 },
    Marble { octave_count: u32, turbulence: f32 },
}

impl ProceduralTexture {
    #[inline]
    pub(super) fn eval(&self, position: Vec3) -> f32 {
        match *self {
            Self::Checker => {
                // Faces often lie exactly on cell boundaries, where rounding would alternate between two cells.
                let cell = (position + CHECKER_OFFSET).floor().as_ivec3();
                ((cell.x ^ cell.y ^ cell.z) & 1) as f32
            }
            Self::Noise { octave_count } => (0.5 + eval_fbm(position, octave_count)).clamp(0.0, 1.0),
            Self::Marble { octave_count, turbulence } => {
                let phase = position.dot(Vec3::new(0.8, 0.48, 0.36))
                    + 2.0 * turbulence * eval_fbm(0.5 * position, octave_count);
                let vein_distance = sin_cos_turns(0.5 * (phase - floor(phase))).0.abs();
                square(square(1.0 - vein_distance))
            }
        }
    }

    /// Returns the highest frequency, per unit of texture space.
    pub(super) fn max_frequency(&self) -> f32 {
        match *self {
            Self::Checker => 4.0,
            Self::Noise { octave_count } | Self::Marble { octave_count, .. } => (1 << octave_count) as f32,
        }
    }
}

/// Returns fractional Brownian motion of gradient noise. It has mean 0 and is mostly within ±0.5.
fn eval_fbm(mut position: Vec3, octave_count: u32) -> f32 {
    let mut sum = 0.0;
    let mut amplitude = 0.6;
    for _ in 0..octave_count {
        // The offset keeps the octaves' zeros, which lie on their lattice points, from coinciding.
        position += Vec3::new(0.31, 0.57, 0.79);
        sum += amplitude * eval_gradient_noise(position);
        position *= 2.0;
        amplitude *= 0.5;
    }
    sum
}

/// Returns Perlin's improved noise (2002), with gradients from a hash instead of a table.
fn eval_gradient_noise(position: Vec3) -> f32 {
    let corner = Vec3A::from(position).floor();
    let cell = corner.as_ivec3();
    let fraction = Vec3A::from(position) - corner;
    let fade = fraction * fraction * fraction * (fraction * (fraction * 6.0 - 15.0) + 10.0);
    // The four corners of a cell face occupy the four SIMD lanes.
    let xs = [0, 1, 0, 1];
    let ys = [0, 0, 1, 1];
    let eval_face = |z: i32| {
        let keys: [u32; 4] = from_fn(|lane| hash_lattice_point(cell.wrapping_add(IVec3::new(xs[lane], ys[lane], z))));
        let gradient_component =
            |byte: u32| Vec4::from(keys.map(|key| (key >> (8 * byte) & 255) as i32 as f32)) * (2.0 / 255.0) - 1.0;
        let [x, y] = [xs, ys].map(|offsets| IVec4::from(offsets).as_vec4());
        gradient_component(1) * (fraction.x - x)
            + gradient_component(2) * (fraction.y - y)
            + gradient_component(3) * (fraction.z - z as f32)
    };
    let edge_values = eval_face(0).lerp(eval_face(1), fade.z);
    let end_values = edge_values.xy().lerp(edge_values.zw(), fade.y);
    end_values.x + (end_values.y - end_values.x) * fade.x
}

/// Returns a hash whose three upper bytes are the gradient at `corner`.
#[inline]
fn hash_lattice_point(corner: IVec3) -> u32 {
    let key = corner.wrapping_mul(IVec3::new(0x3c6e_f35f, 0x5851_f42d, 0x2545_f491));
    let key = key.x.wrapping_add(key.y).wrapping_add(key.z) as u32;
    let key = (key ^ (key >> 15)).wrapping_mul(0x2c1b_3c6d);
    (key ^ (key >> 12)).wrapping_mul(0x297a_2d39)
}
