//! Static and keyframed affine transforms.

use glam::{Affine3A, Mat3, Vec3};

use super::{SurfaceInteraction, UNIT_ROUNDOFF};
use crate::kernel::math::Ray;

/// The affine map from shape space to world space, with its inverse.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    pub world_from_shape: Mat3,
    pub shape_from_world: Mat3,
    /// Separate from the matrices: subtracting it first preserves precision far from the world origin.
    pub translation: Vec3,
}

/// A keyframe. Consecutive keys differ by so small a rotation that linear interpolation does not distort the shape.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TransformKey {
    pub time: f32,
    pub world_from_shape: Mat3,
    pub translation: Vec3,
}

/// Keyframes sorted by time. An empty slice is the identity.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct AnimatedTransform<'a>(pub &'a [TransformKey]);

impl AnimatedTransform<'_> {
    #[inline]
    pub fn is_animated(&self) -> bool {
        self.0.len() > 1
    }

    #[inline]
    pub fn interpolate_affine(&self, time: f32) -> Affine3A {
        let key = self.interpolate_key(time);
        Affine3A::from_mat3_translation(key.world_from_shape, key.translation)
    }

    #[inline]
    pub fn interpolate_transform(&self, time: f32) -> Transform {
        let TransformKey { world_from_shape, translation, .. } = self.interpolate_key(time);
        Transform { world_from_shape, shape_from_world: world_from_shape.inverse(), translation }
    }

    #[inline]
    fn interpolate_key(&self, time: f32) -> TransformKey {
        let keys = self.0;
        if !self.is_animated() {
            return keys.first().copied().unwrap_or(TransformKey {
                time,
                world_from_shape: Mat3::IDENTITY,
                translation: Vec3::ZERO,
            });
        }
        let next = keys.partition_point(|key| key.time <= time).clamp(1, keys.len() - 1);
        let start = &keys[next - 1];
        let end = &keys[next];
        let fraction = ((time - start.time) / (end.time - start.time)).clamp(0.0, 1.0);
        let world_from_shape = start.world_from_shape + (end.world_from_shape - start.world_from_shape) * fraction;
        TransformKey {
            time,
            world_from_shape,
            translation: start.translation + (end.translation - start.translation) * fraction,
        }
    }
}

impl Transform {
    #[inline]
    pub fn point_to_shape(&self, point: Vec3) -> Vec3 {
        self.shape_from_world * (point - self.translation)
    }

    #[inline]
    pub fn ray_to_shape(&self, ray: &Ray) -> Ray {
        Ray { origin: self.point_to_shape(ray.origin), direction: self.shape_from_world * ray.direction, ..*ray }
    }

    #[inline]
    pub fn interaction_to_world(&self, local: &SurfaceInteraction) -> SurfaceInteraction {
        let position = self.world_from_shape * local.position + self.translation;
        let normal_matrix = self.shape_from_world.transpose();
        let (normal, normal_scale) = (normal_matrix * local.geometric_normal).normalize_and_length();
        let shading_normal = (normal_matrix * local.shading_normal).normalize();
        let round_trip_bound = self.shape_from_world.abs() * (self.world_from_shape.abs() * local.position.abs());
        let local_error =
            local.position_error + 8.0 * UNIT_ROUNDOFF * local.geometric_normal.abs().dot(round_trip_bound);
        SurfaceInteraction {
            position,
            geometric_normal: normal,
            // A shear can move the shading normal out of the geometric normal's hemisphere.
            shading_normal: if shading_normal.dot(normal) > 0.0 { shading_normal } else { normal },
            position_error: local_error / normal_scale + SurfaceInteraction::compute_rounding_error(position, normal),
            ..*local
        }
    }

    /// Returns world-space area per unit of shape-space area, at a point with the world-space `normal`.
    #[inline]
    pub fn compute_area_scale(&self, normal: Vec3) -> f32 {
        self.world_from_shape.determinant().abs() / (self.world_from_shape.transpose() * normal).length()
    }
}
