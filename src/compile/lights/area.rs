//! Computes the spatial bounds, directional bounds and power of area lights.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};

use super::bounds::LightBoundsAndPower;
use crate::kernel::light::{AreaLight, LightBounds, QuadLight};
use crate::kernel::math::{Bounds, INVALID_INDEX, Rgb, channel_mean};
use crate::kernel::shape::{Geometry, Mesh, ShapeKind, Transform, TransformMode};
use crate::kernel::texture::Textures;

/// Normals closer than this distance are treated as equal.
const PLANARITY_TOLERANCE: f32 = 1e-4;

/// `bounds` and `surface_area` are those of the emitting object. Power is π × radiance × area for each emitting side.
pub(super) fn compute_bounds_and_power(
    light: &AreaLight,
    bounds: Bounds,
    surface_area: f32,
    geometry: &Geometry,
    textures: &Textures,
    time: f32,
) -> LightBoundsAndPower {
    let radiance = channel_mean(light.radiance) * estimate_texture_mean(light, geometry, textures, time);
    let mut light_bounds = compute_light_bounds(light.object, bounds, geometry, time);
    if light.is_two_sided {
        light_bounds = LightBounds { cone_offset: LightBounds::OMNIDIRECTIONAL_CONE_OFFSET, ..light_bounds };
    }
    let power = PI * radiance * surface_area * if light.is_two_sided { 2.0 } else { 1.0 };
    // The projected area is the whole area for a planar light, and a quarter of it for a sphere.
    let max_intensity = power / (PI * (1.0 + 3.0 * light_bounds.cone_offset.min(1.0)));
    LightBoundsAndPower { bounds: LightBounds { max_intensity, ..light_bounds }, power }
}

/// Returns the object as a quad light, if it is a static mesh of two triangles that form a parallelogram.
pub(super) fn detect_quad_light(index: u32, geometry: &Geometry) -> Option<QuadLight> {
    let object = &geometry.objects[index as usize];
    let (ShapeKind::Mesh(mesh @ Mesh { triangle_count: 2, motion_step_count: 1, .. }), TransformMode::Baked) =
        (&object.shape, object.transform_mode)
    else {
        return None;
    };
    let [first, second] = [0, 1].map(|primitive| mesh.get_triangle_positions(geometry, primitive, 0.0));
    let unshared_index = (0..3).find(|&vertex| !second.contains(&first[vertex]))?;
    let corner = first[unshared_index];
    let shared = [1, 2].map(|step| first[(unshared_index + step) % 3]);
    let opposite = *second.iter().find(|corner| !shared.contains(corner))?;
    let edges = shared.map(|end| end - corner);
    let points =
        [[0.01, 0.01], [0.98, 0.01], [0.01, 0.98], [0.99, 0.99]].map(|u| geometry.sample_area(index, u.into(), 0.0).0);
    let normal = points[0].geometric_normal;
    let skew = corner + edges[0] + edges[1] - opposite;
    let is_parallelogram = shared.iter().all(|corner| second.contains(corner))
        && skew.length() <= PLANARITY_TOLERANCE * edges[0].length().min(edges[1].length())
        && normal.distance(points[3].geometric_normal) <= PLANARITY_TOLERANCE;
    let position_error =
        2.0 * points.iter().map(|point| point.position_error).fold(0.0, f32::max) + skew.dot(normal).abs();
    is_parallelogram.then_some(QuadLight { corner, edges, normal, position_error, inverse_area: object.inverse_area })
}

/// Estimates the mean of the emission texture. The result is positive, since the samples can miss a small bright
/// region.
fn estimate_texture_mean(light: &AreaLight, geometry: &Geometry, textures: &Textures, time: f32) -> f32 {
    const SAMPLE_COUNT: u32 = 256;
    if light.texture == INVALID_INDEX {
        return 1.0;
    }
    let color = |index| {
        let u = Vec2::new((index as f32 + 0.5) / SAMPLE_COUNT as f32, (index as f32 * 0.618_034).fract());
        textures
            .eval_at_interaction(light.texture, geometry, &geometry.sample_area(light.object, u, time).0, time)
            .max(Rgb::ZERO)
    };
    (channel_mean((0..SAMPLE_COUNT).map(color).sum()) + 1.0) / (SAMPLE_COUNT + 1) as f32
}

/// Returns the object's spatial and directional bounds. The caller sets `max_intensity`.
fn compute_light_bounds(index: u32, bounds: Bounds, geometry: &Geometry, time: f32) -> LightBounds {
    let object = &geometry.objects[index as usize];
    let transform = geometry.get_transform(index, time);
    let bounding_sphere = LightBounds::new_omnidirectional(bounds.center(), bounds.radius());
    let normal_sign = if object.has_flipped_normals { -1.0 } else { 1.0 };
    match (&object.shape, object.transform_mode) {
        (ShapeKind::Sphere(sphere), TransformMode::Baked) => {
            LightBounds::new_omnidirectional(sphere.center, sphere.radius)
        }
        (ShapeKind::Disc(disc), TransformMode::Static) => {
            let x_axis = transform.world_from_shape.x_axis;
            let z_axis = transform.world_from_shape.z_axis;
            let max_scale_squared = x_axis.length_squared().max(z_axis.length_squared()) + x_axis.dot(z_axis).abs();
            let axis = transform.shape_from_world.row(1).normalize() * normal_sign;
            LightBounds {
                axis,
                cone_offset: 0.0,
                ..LightBounds::new_omnidirectional(transform.translation, disc.radius * max_scale_squared.sqrt())
            }
        }
        (ShapeKind::Mesh(mesh), TransformMode::Baked | TransformMode::Static) if mesh.motion_step_count == 1 => {
            compute_mesh_light_bounds(
                mesh,
                (object.transform_mode == TransformMode::Static).then_some(transform),
                normal_sign,
                bounding_sphere.center,
                geometry,
            )
        }
        _ => bounding_sphere,
    }
}

fn compute_mesh_light_bounds(
    mesh: &Mesh,
    transform: Option<Transform>,
    normal_sign: f32,
    center: Vec3,
    geometry: &Geometry,
) -> LightBounds {
    let normal_sign =
        transform.map_or(normal_sign, |transform| normal_sign * transform.world_from_shape.determinant().signum());
    let to_world =
        |corner| transform.map_or(corner, |transform| transform.world_from_shape * corner + transform.translation);
    let triangles = || {
        (0..mesh.triangle_count).map(|primitive| mesh.get_triangle_positions(geometry, primitive, 0.0).map(to_world))
    };
    let normals = || triangles().filter_map(|[a, b, c]| ((b - a).cross(c - a) * normal_sign).try_normalize());
    let axis = normals().sum::<Vec3>().normalize_or(Vec3::Y);
    let cone_offset = normals().map(|normal| normal.distance(axis)).fold(0.0, f32::max);
    let (radius, max_depth) = triangles().flatten().fold((0.0f32, 0.0f32), |(radius, max_depth), corner| {
        (radius.max(corner.distance(center)), max_depth.max(axis.dot(center - corner)))
    });
    let plane_offset = max_depth + cone_offset * radius;
    LightBounds {
        axis,
        cone_offset: if cone_offset < PLANARITY_TOLERANCE { 0.0 } else { cone_offset },
        plane_offset,
        ..LightBounds::new_omnidirectional(center, radius)
    }
}
