//! The default camera of a file that has none.

use glam::DVec3;

use crate::scene::camera::{Camera, FovAxis};

/// The vertical field of view of the camera that frames a model, in degrees.
const VERTICAL_FOV_DEGREES: f64 = 30.0;
/// The fraction of the image width or height that the model's bounding box fills.
const FRAME_FILL_FRACTION: f64 = 0.92;
/// A model is flat along an axis if its extent there is below this fraction of its largest extent.
const MAX_FLAT_EXTENT_RATIO: f64 = 0.2;

/// Returns a Y-up camera that frames `corners`. `has_emitters` is whether the model has emissive surfaces.
pub(super) fn fit_camera_to_bounds(corners: &[DVec3], film_size: [u32; 2], has_emitters: bool) -> Camera {
    let (min, max) =
        corners.iter().fold((DVec3::MAX, DVec3::MIN), |(min, max), &corner| (min.min(corner), max.max(corner)));
    let target = min.midpoint(max);
    let size = max - min;
    let is_flat = size.cmplt(DVec3::splat(MAX_FLAT_EXTENT_RATIO * size.max_element()));
    let back = match (is_flat.x, is_flat.y, is_flat.z) {
        (false, true, false) => DVec3::new(0.2, 1.0, 1.0),
        (true, false, false) => DVec3::new(1.0, 0.2, 0.3),
        // A model with emitters is often a room that is open towards +Z.
        _ if has_emitters || is_flat.z => DVec3::Z,
        _ => DVec3::new(0.5, 0.35, 1.0),
    };
    let back = back.normalize();
    let right = DVec3::Y.cross(back).normalize();
    let [width, height] = film_size.map(f64::from);
    let tan_half_fov = (VERTICAL_FOV_DEGREES / 2.0).to_radians().tan() * FRAME_FILL_FRACTION;
    let required_distances = corners.iter().map(|&corner| {
        let offset = corner - target;
        let off_axis = offset.dot(back.cross(right)).abs().max(offset.dot(right).abs() * height / width);
        offset.dot(back) + off_axis / tan_half_fov
    });
    let distance = required_distances.fold(size.length(), f64::max);
    Camera {
        position: (target + back * if distance > 0.0 { distance } else { 1.0 }).into(),
        target: target.into(),
        fov: VERTICAL_FOV_DEGREES as f32,
        fov_axis: FovAxis::Y,
        ..Camera::default()
    }
}
