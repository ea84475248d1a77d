//! Rays.

use glam::Vec3;

/// The points `origin + t * direction` for 0 < t < `t_max`, at scene time `time`. `t_max` may be infinite.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    pub origin: Vec3,
    pub direction: Vec3,
    pub t_max: f32,
    pub time: f32,
}

impl Ray {
    /// Creates a ray with infinite `t_max`.
    #[inline]
    pub fn new(origin: Vec3, direction: Vec3, time: f32) -> Self {
        Self { origin, direction, t_max: f32::INFINITY, time }
    }

    #[inline]
    pub fn point_at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    #[inline]
    pub fn with_t_max(self, t_max: f32) -> Self {
        Self { t_max, ..self }
    }
}
