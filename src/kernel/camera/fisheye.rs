//! Equidistant fisheye projection: the screen-space radius is the angle θ from the optical axis, and depth is the
//! distance from the camera.

use core::f32::consts::PI;

use glam::{Vec2, Vec3};

use super::camera_space::{CameraSpaceRay, ProjectedPoint};
use crate::kernel::math::float::{atan2, sin_cos, square};

pub(super) fn generate_ray(screen_position: Vec2) -> Option<CameraSpaceRay> {
    let (azimuth_direction, theta) = screen_position.normalize_and_length();
    let (sin_theta, cos_theta) = sin_cos(theta);
    (theta <= PI).then(|| build_ray((azimuth_direction * sin_theta).extend(cos_theta)))
}

pub(super) fn project_point(point: Vec3) -> Option<ProjectedPoint> {
    let (direction, distance) = point.normalize_and_length();
    let (azimuth_direction, sin_theta) = direction.truncate().normalize_and_length();
    let theta = atan2(sin_theta, direction.z);
    // The projection is singular at θ = π, where a whole screen-space circle maps to one direction.
    (distance > 0.0 && (sin_theta > 0.0 || direction.z > 0.0)).then(|| {
        let jacobian = if sin_theta > 0.0 { theta / sin_theta } else { 1.0 } / square(distance);
        ProjectedPoint { ray: build_ray(direction), screen_position: azimuth_direction * theta, distance, jacobian }
    })
}

fn build_ray(direction: Vec3) -> CameraSpaceRay {
    CameraSpaceRay { origin: Vec3::ZERO, direction, distance_per_depth: 1.0, weight: 1.0 }
}
