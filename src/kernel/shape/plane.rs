//! The plane y = 0 of shape space.

use glam::{Vec2, Vec3};

use super::hit::is_in_ray_interval;
use super::{Hit, SurfaceAttributes, SurfaceInteraction, UNIT_ROUNDOFF};
use crate::kernel::math::Ray;

/// More distant hits are discarded, because their squared distance would overflow.
const MAX_HIT_DISTANCE: f32 = 1e17;

#[inline]
pub(super) fn intersect(ray: &Ray) -> Option<Hit> {
    let distance = -ray.origin.y / ray.direction.y;
    (is_in_ray_interval(distance, ray) && distance < MAX_HIT_DISTANCE).then(|| Hit::new(0, distance))
}

#[inline]
pub(super) fn compute_interaction(approximate_position: Vec3) -> SurfaceInteraction {
    // The position is exact. The error bound only keeps spawned rays from starting in the plane.
    SurfaceInteraction::new(
        approximate_position.with_y(0.0),
        Vec3::Y,
        UNIT_ROUNDOFF / 256.0 * approximate_position.abs().max_element(),
    )
}

pub(super) fn compute_attributes(local_position: Vec3) -> SurfaceAttributes {
    SurfaceAttributes::new(local_position, Vec2::new(local_position.x, -local_position.z), Vec3::X, Vec3::NEG_Z)
}
