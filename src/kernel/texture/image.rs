//! Image textures, with nearest or bilinear filtering.

use glam::Vec2;

use super::texel::{TexelBuffers, TexelLayout};
use crate::kernel::math::Rgb;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum WrapMode {
    Repeat,
    Mirror,
    Clamp,
}

impl WrapMode {
    #[inline]
    fn wrap_index(self, index: i32, size: u32) -> usize {
        let size = size as i32;
        let wrapped = match self {
            _ if (0..size).contains(&index) => index,
            Self::Repeat => index.rem_euclid(size),
            Self::Mirror => {
                let index_in_period = index.rem_euclid(2 * size);
                index_in_period.min(2 * size - 1 - index_in_period)
            }
            Self::Clamp => index.clamp(0, size - 1),
        };
        wrapped as usize
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TextureImage {
    pub layout: TexelLayout,
    pub width: u32,
    pub height: u32,
    pub is_bilinear: bool,
    /// Along u and v.
    pub wrap_modes: [WrapMode; 2],
}

impl TextureImage {
    pub(super) fn eval(&self, texels: &TexelBuffers, uv: Vec2) -> Rgb {
        let position = Vec2::new(uv.x, 1.0 - uv.y) * Vec2::new(self.width as f32, self.height as f32);
        let position = if self.is_bilinear { position - 0.5 } else { position };
        let corner = position.floor();
        let (x, y) = corner.as_ivec2().into();
        let column = |x| self.wrap_modes[0].wrap_index(x, self.width);
        let row = |y| self.wrap_modes[1].wrap_index(y, self.height) * self.width as usize;
        if self.is_bilinear {
            // `max` also maps the NaN from an infinite coordinate to 0.
            let fraction = Vec2::new((position.x - corner.x).max(0.0), (position.y - corner.y).max(0.0));
            let left_column = column(x);
            let right_column = column(x.wrapping_add(1));
            let top_row = row(y);
            let bottom_row = row(y.wrapping_add(1));
            let indices =
                [top_row + left_column, top_row + right_column, bottom_row + left_column, bottom_row + right_column];
            let [top_left, top_right, bottom_left, bottom_right] = self.layout.fetch_texels(texels, indices);
            let lerp = |a: Rgb, b: Rgb, t: f32| a + (b - a) * t;
            lerp(lerp(top_left, top_right, fraction.x), lerp(bottom_left, bottom_right, fraction.x), fraction.y)
        } else {
            self.layout.fetch_texels(texels, [row(y) + column(x)])[0]
        }
    }
}
