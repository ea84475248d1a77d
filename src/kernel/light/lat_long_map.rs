//! Latitude-longitude (equirectangular) images: u = φ / 2π about +Y, starting at -Z, and v = θ / π from +Y.

use core::f32::consts::{FRAC_1_PI, TAU};

use glam::{UVec2, Vec2, Vec3};

use crate::kernel::math::Rgb;
use crate::kernel::math::float::{atan2, sin_cos_turns};

/// An image that wraps around the Y axis, interpolated bilinearly as in Mitsuba: columns are sampled at their centres,
/// and the first and last rows lie on the poles. A patch is the region between four adjacent texels.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LatLongMap {
    /// The index of the first texel in `Lights::texels`.
    pub texel_offset: u32,
    pub width: u32,
    /// At least 2.
    pub height: u32,
}

impl LatLongMap {
    /// Returns the number of patches along u and v.
    #[inline]
    pub fn patch_counts(&self) -> UVec2 {
        UVec2::new(self.width, self.height - 1)
    }

    /// Returns the patch that contains `uv`, and the offset in [0, 1]² within it.
    #[inline]
    pub(super) fn uv_to_patch(&self, uv: Vec2) -> (UVec2, Vec2) {
        let position = uv * self.patch_counts().as_vec2() - Vec2::new(0.5, 0.0);
        let position = position.with_x(if position.x < 0.0 { position.x + self.width as f32 } else { position.x });
        let patch = position.as_uvec2().min(self.patch_counts() - 1);
        (patch, (position - patch.as_vec2()).clamp(Vec2::ZERO, Vec2::ONE))
    }

    /// Inverts `uv_to_patch`.
    #[inline]
    pub fn patch_to_uv(&self, patch: UVec2, patch_offset: Vec2) -> Vec2 {
        let uv = (patch.as_vec2() + patch_offset + Vec2::new(0.5, 0.0)) / self.patch_counts().as_vec2();
        uv.with_x(if uv.x > 1.0 { uv.x - 1.0 } else { uv.x })
    }

    /// Returns the top left, top right, bottom left and bottom right texels of `patch`.
    #[inline]
    pub fn get_corner_texels(&self, texels: &[[f32; 3]], patch: UVec2) -> [Rgb; 4] {
        let next_column = if patch.x + 1 == self.width { 0 } else { patch.x + 1 };
        let texel = |x: u32, y: u32| Rgb::from(texels[(self.texel_offset + y * self.width + x) as usize]);
        [
            texel(patch.x, patch.y),
            texel(next_column, patch.y),
            texel(patch.x, patch.y + 1),
            texel(next_column, patch.y + 1),
        ]
    }

    #[inline]
    pub(super) fn eval(&self, texels: &[[f32; 3]], uv: Vec2) -> Rgb {
        let (patch, patch_offset) = self.uv_to_patch(uv);
        bilerp(&self.get_corner_texels(texels, patch), patch_offset)
    }

    /// Returns the direction at `uv`, and sin θ.
    #[inline]
    pub fn uv_to_direction(uv: Vec2) -> (Vec3, f32) {
        let (sin_phi, cos_phi) = sin_cos_turns(uv.x);
        let (sin_theta, cos_theta) = sin_cos_turns(0.5 * uv.y);
        (Vec3::new(sin_phi * sin_theta, cos_theta, -cos_phi * sin_theta), sin_theta)
    }

    /// Inverts [`Self::uv_to_direction`], and also returns sin θ.
    #[inline]
    pub(super) fn direction_to_uv(direction: Vec3) -> (Vec2, f32) {
        let sin_theta = Vec2::new(direction.x, direction.z).length();
        let phi_turns = atan2(direction.x, -direction.z) / TAU;
        (
            Vec2::new(
                if phi_turns < 0.0 { phi_turns + 1.0 } else { phi_turns },
                atan2(sin_theta, direction.y) * FRAC_1_PI,
            ),
            sin_theta,
        )
    }
}

#[inline]
pub(super) fn bilerp(corners: &[Rgb; 4], patch_offset: Vec2) -> Rgb {
    corners[0].lerp(corners[1], patch_offset.x).lerp(corners[2].lerp(corners[3], patch_offset.x), patch_offset.y)
}
