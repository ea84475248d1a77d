//! Orthographic projection. The screen is the plane z = 0 of camera space, in scene units.

use glam::{Vec2, Vec3};

use super::camera_space::{CameraSpaceRay, ProjectedPoint};

#[inline]
pub(super) fn generate_ray(screen_position: Vec2) -> CameraSpaceRay {
    CameraSpaceRay { origin: screen_position.extend(0.0), direction: Vec3::Z, distance_per_depth: 1.0, weight: 1.0 }
}

#[inline]
pub(super) fn project_point(point: Vec3) -> ProjectedPoint {
    ProjectedPoint {
        ray: generate_ray(point.truncate()),
        screen_position: point.truncate(),
        distance: point.z,
        jacobian: 1.0,
    }
}
