//! Converts between matrix and look-at cameras, and picks the surface under a pixel.

use glam::{DVec3, Vec2};
use serde::Serialize;

use crate::compile::camera;
use crate::kernel::math::Ray;
use crate::kernel::scene_view::MAX_INTERSECTIONS_PER_RAY;
use crate::kernel::shape::Intersector;
use crate::render::CompiledScene;
use crate::render::backend::cpu::CpuIntersector;
use crate::scene::{Camera, Scene, Transform};

/// The tolerance of the dot products that identify a world axis as the up vector.
const UP_AXIS_TOLERANCE: f64 = 1e-4;

/// A point on a surface.
#[derive(Serialize)]
pub(crate) struct PickResult {
    /// Without the camera's keyframe transform, like `camera.target`.
    point: [f64; 3],
    /// The distance along the optical axis, like `camera.focus_distance`.
    depth: f64,
}

/// Returns the first visible surface at `film_position`, given in fractions of the width and height.
pub(crate) fn pick_surface(
    scene: &Scene,
    compiled_scene: &CompiledScene,
    film_position: [f32; 2],
) -> Option<PickResult> {
    let generate_ray = |scene: &Scene| {
        let buffers = camera::build_camera(&compiled_scene.to_render_space(scene), scene.film.size).ok()?;
        let view = buffers.as_view();
        Some(
            view.generate_ray(
                Vec2::from(film_position) * view.params.resolution,
                Vec2::ZERO,
                view.shutter().sample_time(0.5),
            )?
            .ray,
        )
    };
    let pinhole = Camera { aperture: 0.0, ..scene.camera.clone() };
    let mut camera_only_scene =
        Scene { camera: pinhole, film: scene.film.clone(), render: scene.render.clone(), ..Scene::default() };
    let distance = find_visible_surface_distance(compiled_scene, generate_ray(&camera_only_scene)?)?;
    camera_only_scene.camera.keyframes.clear();
    let point = compiled_scene.render_origin + generate_ray(&camera_only_scene)?.point_at(distance).as_dvec3();
    let placement = scene.camera.placement();
    Some(PickResult { point: point.into(), depth: (point - placement.translation).dot(placement.matrix3.z_axis) })
}

/// Skips surfaces of zero opacity, such as the boundary of fog.
fn find_visible_surface_distance(compiled_scene: &CompiledScene, camera_ray: Ray) -> Option<f32> {
    let intersector = CpuIntersector::new(&compiled_scene.geometry);
    let geometry = compiled_scene.geometry.as_view();
    let mut ray = camera_ray;
    for _ in 0..MAX_INTERSECTIONS_PER_RAY {
        let point = geometry.compute_interaction(&ray, &intersector.intersect_closest(&ray)?);
        let material = geometry.get_bindings(point.object).material;
        if compiled_scene.materials.as_view().eval_opacity(material, &geometry, &point, ray.time) > 0.0 {
            return Some(point.position.distance(camera_ray.origin));
        }
        ray = point.spawn_ray(ray.direction, ray.time);
    }
    None
}

/// Sets the position, target and up of a matrix camera to equivalent values. The image does not change.
pub(crate) fn matrix_to_look_at(scene: &mut Scene, compiled_scene: &CompiledScene) {
    if scene.camera.matrix.is_none() {
        return;
    }
    let placement = scene.camera.placement();
    let center_hit = pick_surface(scene, compiled_scene, [0.5; 2]);
    let position = placement.translation;
    let axes = placement.matrix3;
    let camera = &mut scene.camera;
    let target_distance = position.distance(camera.target.into());
    if camera.compute_lens_radius() > 0.0 {
        camera.focus_distance.get_or_insert(target_distance as f32);
    }
    let distance = [center_hit.map_or(0.0, |hit| hit.depth), target_distance]
        .into_iter()
        .find(|&distance| distance > 0.0)
        .unwrap_or(1.0);
    // Without roll, a world axis is perpendicular to the camera's x axis, and is used as the up vector.
    let is_up =
        |axis: &DVec3| axis.dot(axes.x_axis).abs() < UP_AXIS_TOLERANCE && axis.dot(axes.y_axis) > UP_AXIS_TOLERANCE;
    let up = [DVec3::Y, DVec3::Z].into_iter().find(is_up).unwrap_or(axes.y_axis);
    camera.position = position.into();
    camera.target = (position + axes.z_axis * distance).into();
    camera.up = up.into();
}

/// Recomputes the matrix, if there is one, from position, target and up. Preserves mirroring.
pub(crate) fn look_at_to_matrix(camera: &mut Camera) {
    if camera.matrix.is_some() {
        let mut placement = Camera { matrix: None, ..camera.clone() }.placement();
        placement.matrix3.x_axis *= if is_mirrored(camera) { -1.0 } else { 1.0 };
        camera.matrix = Some(Transform::affine_to_rows(placement));
    }
}

pub(crate) fn is_mirrored(camera: &Camera) -> bool {
    camera.placement().matrix3.determinant() < 0.0
}
