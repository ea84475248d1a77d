//! Detects lights that make the image infinitely bright.

use glam::{UVec2, Vec2};

use crate::compile::camera::CameraBuffers;
use crate::kernel::math::Rgb;
use crate::kernel::scene_view::SceneView;
use crate::render::batch_runner::BatchRunner;
use crate::scene::{Invalid, Mode};

/// A light is at a point if their distance is below this fraction of the point's largest coordinate.
const RELATIVE_DISTANCE_TOLERANCE: f32 = 4.0 * f32::EPSILON;
/// The side of the grid of camera rays that are tested. It is odd, so that one is at the center of the image.
const RAY_GRID_SIDE: u32 = 33;

/// Returns an error for a point or spot light that is at the origin of a camera ray in a scattering medium and emits
/// along it. The in-scattered radiance of that ray is the integral of 1 / t² from 0, which diverges.
pub(super) fn ensure_finite_in_scattering(runner: &BatchRunner, camera: &CameraBuffers) -> Result<(), Invalid> {
    let scene = runner.scene_analysis.initial_media.apply_to(runner.compiled_scene.get_scene_view(camera));
    let settings = &runner.scene.render;
    // Naive mode never samples a light, and single scattering takes two segments.
    let samples_in_scattering = settings.mode != Mode::Naive && settings.max_depth.is_none_or(|depth| depth >= 2);
    if !samples_in_scattering || scene.get_camera_scattering_medium().is_none() {
        return Ok(());
    }
    let cell_size = UVec2::from(camera.resolution()).as_vec2() / RAY_GRID_SIDE as f32;
    let shutter_times = [0.0, 0.5, 1.0].map(|u| scene.camera.shutter().sample_time(u));
    let is_singular = |light_index: u32| {
        let info = scene.lights.get_info(light_index);
        let camera_distance = info.center.distance(scene.camera.position_at(shutter_times[0]));
        let tolerance = RELATIVE_DISTANCE_TOLERANCE * info.center.abs().max_element();
        info.is_delta
            && !info.is_distant
            && camera_distance <= info.radius + tolerance
            && (0..RAY_GRID_SIDE * RAY_GRID_SIDE).any(|cell| {
                let raster_position =
                    (UVec2::new(cell % RAY_GRID_SIDE, cell / RAY_GRID_SIDE).as_vec2() + 0.5) * cell_size;
                shutter_times.iter().all(|&time| emits_along_camera_ray(&scene, light_index, raster_position, time))
            })
    };
    match (0..scene.lights.light_count()).find(|&light_index| is_singular(light_index)) {
        Some(light_index) => Err(Invalid::new(
            &runner.compiled_scene.light_names[light_index as usize],
            "is at the camera's position in a scattering medium, which makes the image infinitely bright; move it away \
             from the camera",
        )),
        None => Ok(()),
    }
}

fn emits_along_camera_ray(scene: &SceneView, light_index: u32, raster_position: Vec2, time: f32) -> bool {
    // With an aperture, a ray from this point of the lens does not start at the camera's position.
    const LENS_SAMPLE: Vec2 = Vec2::new(0.3, 0.8);
    let Some(camera_ray) = scene.camera.generate_ray(raster_position, LENS_SAMPLE, time) else { return false };
    let ray = camera_ray.ray;
    let scale = ray.origin.abs().max_element();
    let sample = scene.lights.sample_incident_radiance(light_index, ray.point_at(1.0 + scale), Vec2::ZERO, time);
    let is_at_origin = |position: glam::Vec3| position.distance(ray.origin) <= RELATIVE_DISTANCE_TOLERANCE * scale;
    sample.is_some_and(|sample| sample.radiance != Rgb::ZERO && is_at_origin(sample.position))
}
