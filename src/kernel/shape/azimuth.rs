//! Cylindrical coordinates about the Y axis, for surfaces of revolution.

use glam::Vec3;

use crate::kernel::math::float;

/// Returns the unit vector at azimuth 2π × `turns`, measured from +X towards -Z.
#[inline]
pub(super) fn turns_to_radial_direction(turns: f32) -> Vec3 {
    let (sin, cos) = float::sin_cos_turns(turns);
    Vec3::new(cos, 0.0, -sin)
}

/// Inverts [`turns_to_radial_direction`], for a point at any radius and height.
pub(super) fn compute_azimuth_turns(point: Vec3) -> f32 {
    let turns = float::atan2(-point.z, point.x) / core::f32::consts::TAU;
    if turns < 0.0 { turns + 1.0 } else { turns }
}

/// Returns the derivative of `point` with respect to its azimuth in turns.
pub(super) fn compute_azimuth_tangent(point: Vec3) -> Vec3 {
    core::f32::consts::TAU * Vec3::Y.cross(point)
}

/// Returns the unit vector from the Y axis towards `point`.
#[inline]
pub(super) fn compute_radial_direction(point: Vec3) -> Vec3 {
    point.with_y(0.0).normalize_or(Vec3::X)
}
