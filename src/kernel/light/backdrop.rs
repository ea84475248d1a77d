//! A background image that replaces the distant lights for the camera.

use core::f32::consts::TAU;

use glam::Vec3;

use super::LatLongMap;
use crate::kernel::math::{Frame, Rgb};

/// A panoramic image that is visible but does not illuminate the scene.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Backdrop {
    pub frame: Frame,
    pub image: LatLongMap,
    /// Whether rows are uniform in height on a cylinder, instead of in latitude.
    pub is_cylindrical: bool,
}

impl Backdrop {
    pub(super) fn eval(&self, texels: &[[f32; 3]], direction: Vec3) -> Rgb {
        let direction = self.frame.to_local(direction);
        let (mut uv, sin_theta) = LatLongMap::direction_to_uv(direction);
        if self.is_cylindrical {
            let cylinder_height = TAU * self.image.height as f32 / self.image.width as f32;
            uv.y = (0.5 - direction.y / (sin_theta * cylinder_height)).clamp(0.0, 1.0);
        }
        self.image.eval(texels, uv)
    }
}
