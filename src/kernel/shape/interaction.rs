//! Surface interactions, and ray spawning with rounding error bounds (pbrt-v4, section 6.8).

use glam::{Vec2, Vec3};

use super::UNIT_ROUNDOFF;
use crate::kernel::math::{INVALID_INDEX, Ray, Rgb};

/// A point on a surface, in world space.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfaceInteraction {
    pub position: Vec3,
    /// Points out of the object.
    pub geometric_normal: Vec3,
    /// The interpolated normal, in the same hemisphere.
    pub shading_normal: Vec3,
    /// An offset of this distance along the normal moves a ray origin off the surface, despite rounding.
    pub position_error: f32,
    pub object: u32,
    pub primitive: u32,
    /// The barycentric coordinates of a triangle's second and third vertices.
    pub barycentrics: Vec2,
    /// Whether other surfaces lie within `position_error`; see [`Geometry::for_each_merged_surface`](super::Geometry).
    pub is_merged: bool,
}

/// The inputs of texture evaluation at a surface point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfaceAttributes {
    pub uv: Vec2,
    /// ∂p/∂u, in world space.
    pub dpdu: Vec3,
    pub dpdv: Vec3,
    /// The position in shape space, which moves with the object.
    pub local_position: Vec3,
    /// The vertex colour, or white.
    pub vertex_color: Rgb,
}

impl SurfaceAttributes {
    pub(super) fn new(local_position: Vec3, uv: Vec2, dpdu: Vec3, dpdv: Vec3) -> Self {
        Self { uv, dpdu, dpdv, local_position, vertex_color: Rgb::ONE }
    }
}

impl SurfaceInteraction {
    /// Creates an interaction with no object and no separate shading normal. A zero `normal` denotes a point that is
    /// not on a surface.
    #[inline]
    pub fn new(position: Vec3, normal: Vec3, position_error: f32) -> Self {
        Self {
            position,
            geometric_normal: normal,
            shading_normal: normal,
            position_error,
            object: INVALID_INDEX,
            primitive: 0,
            barycentrics: Vec2::ZERO,
            is_merged: false,
        }
    }

    /// Bounds the rounding error along `normal` of `position` and of a ray origin offset from it.
    #[inline]
    pub(super) fn compute_rounding_error(position: Vec3, normal: Vec3) -> f32 {
        3.0 * UNIT_ROUNDOFF * normal.abs().dot(position.abs())
    }

    /// Returns `position`, offset by the error bound to the side that `direction` points to.
    #[inline]
    pub fn offset_ray_origin(&self, direction: Vec3) -> Vec3 {
        self.position + self.geometric_normal * self.position_error.copysign(self.geometric_normal.dot(direction))
    }

    /// Returns a ray from this point that cannot self-intersect.
    #[inline]
    pub fn spawn_ray(&self, direction: Vec3, time: f32) -> Ray {
        Ray::new(self.offset_ray_origin(direction), direction, time)
    }

    /// Returns a ray that ends just before `target`. [`Self::spawn_ray_to_surface`] is tighter if the normal is known.
    #[inline]
    pub fn spawn_ray_to(&self, target: Vec3, target_error: f32, time: f32) -> Ray {
        // An error along the target's normal is 1 / cos θ times larger along the ray. These margins suffice except at
        // grazing angles, where the projected area is negligible.
        let origin = self.offset_ray_origin(target - self.position);
        let (direction, distance) = (target - origin).normalize_and_length();
        Ray { origin, direction, t_max: distance * (1.0 - 512.0 * UNIT_ROUNDOFF) - 16.0 * target_error, time }
    }

    /// Returns a ray that ends just before the surface point `target`, at any angle of incidence.
    #[inline]
    pub fn spawn_ray_to_surface(&self, target: Vec3, normal: Vec3, position_error: f32, time: f32) -> Ray {
        let from_target = self.position - target;
        let margin = position_error + 8.0 * UNIT_ROUNDOFF * from_target.abs().element_sum();
        self.spawn_ray_to(Self::new(target, normal, margin).offset_ray_origin(from_target), 0.0, time)
    }
}
