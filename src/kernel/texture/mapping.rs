//! Texture coordinate generation.

use core::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use crate::kernel::math::float::atan2;
use crate::kernel::shape::SurfaceAttributes;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Projection {
    Uv,
    Planar,
    Spherical,
    Cylindrical,
    Solid,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    pub projection: Projection,
    /// The rows of a 2D affine transform of the first two coordinates.
    pub affine_rows: [Vec3; 2],
    /// The scale of the third coordinate, which only [`Projection::Solid`] produces.
    pub z_scale: f32,
    /// The set of texture coordinates that [`Projection::Uv`] reads.
    pub uv_set: u32,
}

impl Mapping {
    #[inline]
    pub(super) fn compute_texture_coordinates(&self, attributes: &SurfaceAttributes) -> Vec3 {
        let point = attributes.local_position;
        let longitude = || 0.5 + atan2(point.z, -point.x) / TAU;
        let (st, depth) = match self.projection {
            Projection::Uv if self.uv_set == 0 => (attributes.uv, 0.0),
            Projection::Uv => (attributes.extra_uvs[self.uv_set as usize - 1], 0.0),
            Projection::Planar => (Vec2::new(point.x, -point.z), 0.0),
            Projection::Spherical => (Vec2::new(longitude(), atan2(point.with_y(0.0).length(), -point.y) / PI), 0.0),
            Projection::Cylindrical => (Vec2::new(longitude(), point.y), 0.0),
            Projection::Solid => (point.truncate(), point.z),
        };
        let st = st.extend(1.0);
        Vec3::new(self.affine_rows[0].dot(st), self.affine_rows[1].dot(st), depth * self.z_scale)
    }

    /// Estimates the largest scale factor of the affine transform.
    pub(super) fn estimate_max_scale(&self) -> f32 {
        self.affine_rows[0].truncate().length().max(self.affine_rows[1].truncate().length())
    }
}
