//! Orthonormal coordinate frames.

use glam::{Affine3A, Vec3};

/// An orthonormal basis. It is right-handed unless a reflection was applied to it.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub x: Vec3,
    pub y: Vec3,
    pub z: Vec3,
}

impl Frame {
    /// Returns an arbitrary basis whose third axis is the unit vector `z`.
    #[inline]
    pub fn from_z(z: Vec3) -> Self {
        let (x, y) = z.any_orthonormal_pair();
        Self { x, y, z }
    }

    /// Returns the basis about `z` whose first axis is closest to `tangent`.
    #[inline]
    pub fn from_z_and_tangent(z: Vec3, tangent: Vec3) -> Self {
        match tangent.reject_from_normalized(z).try_normalize() {
            Some(x) => Self { x, y: z.cross(x), z },
            None => Self::from_z(z),
        }
    }

    /// Applies `transform` and re-orthonormalises about the third axis. A reflection flips the handedness.
    #[inline]
    pub fn transformed_by(&self, transform: &Affine3A) -> Self {
        let [x, y, z] = [self.x, self.y, self.z].map(|axis| transform.transform_vector3(axis));
        let orthonormal = Self::from_z_and_tangent(z.normalize_or(self.z), x);
        Self { y: orthonormal.y * 1f32.copysign(orthonormal.y.dot(y)), ..orthonormal }
    }

    #[inline]
    pub fn to_local(&self, world: Vec3) -> Vec3 {
        Vec3::new(world.dot(self.x), world.dot(self.y), world.dot(self.z))
    }

    #[inline]
    pub fn to_world(&self, local: Vec3) -> Vec3 {
        self.x * local.x + self.y * local.y + self.z * local.z
    }
}
