//! The camera-space results that every projection returns.

use glam::{Vec2, Vec3};

/// A ray in camera space.
pub(super) struct CameraSpaceRay {
    pub origin: Vec3,
    pub direction: Vec3,
    /// Distance along the ray per unit of depth.
    pub distance_per_depth: f32,
    pub weight: f32,
}

/// The projection of a camera-space point, with the ray through it.
pub(super) struct ProjectedPoint {
    pub ray: CameraSpaceRay,
    pub screen_position: Vec2,
    pub distance: f32,
    /// Screen area per unit area perpendicular to the ray at the point.
    pub jacobian: f32,
}
