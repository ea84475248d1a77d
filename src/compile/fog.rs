//! Builds the invisible box that bounds a scene's fog.

use std::f32::consts::{PI, TAU};

use glam::{DVec3, Vec3};

use super::CompileError;
use super::geometry::{InfinitePlane, MaterialSource, ShapeInstance, compute_finite_bounds, flatten_scene};
use super::motion::interpolate_keyframes;
use crate::kernel::camera::Camera;
use crate::kernel::math::{Bounds, Frame};
use crate::kernel::medium::Media;
use crate::scene::material::Invisible;
use crate::scene::{Cuboid, Light, Material, Object, Scene, Shape};

/// Padding of the default box, as a fraction of its radius.
const RELATIVE_PADDING: f32 = 0.02;
/// Maximum range of a point or spot light, in scene diagonals. Its in-scattering is negligible beyond that.
const MAX_RELATIVE_LIGHT_RANGE: f32 = 2.0;
/// Maximum range of a light in optical depth; the transmittance there is 2%.
const MAX_LIGHT_OPTICAL_DEPTH: f32 = 4.0;
const CONE_RAY_COUNT: u8 = 16;

/// Returns the fog's boundary as a shape instance. `fog` is the fog's index in `media`.
pub(super) fn build_boundary_instance(
    scene: &Scene,
    instances: &[ShapeInstance],
    camera: &Camera,
    media: &Media,
    fog: u32,
) -> Result<Option<ShapeInstance>, CompileError> {
    let [low, high] = match scene.fog.as_ref().and_then(|fog| fog.extent) {
        Some(corners) => corners.map(DVec3::from),
        None => {
            let Bounds { min, max } = compute_default_bounds(scene, instances, camera, media, fog);
            [min.into(), max.into()]
        }
    };
    let shape = Shape::Box(Cuboid { size: (high - low).as_vec3().into() });
    let object = Object { position: (0.5 * (low + high)).into(), ..Object::new(shape) };
    let boundary = flatten_scene(&Scene { objects: vec![object], ..Scene::default() })?.pop();
    Ok(boundary.map(|mut boundary| {
        boundary.material = MaterialSource::Imported(Material::Invisible(Invisible::default()).into());
        boundary.field_path = "fog".into();
        boundary
    }))
}

/// Returns bounds that enclose the objects, the camera, nearby infinite planes and the range of each point or spot
/// light.
fn compute_default_bounds(
    scene: &Scene,
    instances: &[ShapeInstance],
    camera: &Camera,
    media: &Media,
    fog: u32,
) -> Bounds {
    let times = [0.0, 0.5, 1.0].map(|u| camera.shutter().sample_time(u));
    let cones: Vec<EmissionCone> = scene
        .lights
        .iter()
        .flat_map(|light| times.map(|time| EmissionCone::from_light(light, time)))
        .flatten()
        .collect();
    let light_points = cones.iter().flat_map(|cone| [cone.apex, cone.target]);
    let content_bounds = compute_finite_bounds(instances)
        .union(Bounds::from_points(light_points.chain(times.map(|time| camera.position_at(time)))));

    let medium = media.media[fog as usize];
    let fog_bounds = match media.volumes.get(medium.volume as usize).filter(|volume| volume.density.is_heterogeneous())
    {
        // The density is zero outside the volume's box.
        Some(volume) => {
            let cube = Bounds { min: Vec3::ZERO, max: Vec3::ONE };
            let world_from_cube = volume.cube_from_world.inverse();
            content_bounds
                .union(Bounds::from_points(cube.corners().map(|corner| world_from_cube.transform_point3(corner))))
        }
        None => {
            let planes: Vec<InfinitePlane> = instances.iter().filter_map(|object| object.infinite_plane).collect();
            let max_light_range = MAX_RELATIVE_LIGHT_RANGE * content_bounds.size().length();
            let floors = planes.iter().map(|plane| plane.project_point(content_bounds.center()));
            let floors = floors.filter(|point| point.distance(content_bounds.center()) <= max_light_range);
            let max_distance =
                max_light_range.min(MAX_LIGHT_OPTICAL_DEPTH / (medium.sigma_a + medium.sigma_s).min_element());
            content_bounds.union(Bounds::from_points(
                floors.chain(cones.iter().flat_map(|cone| cone.compute_ray_endpoints(&planes, max_distance))),
            ))
        }
    };
    fog_bounds.with_margin(if fog_bounds.radius() > 0.0 { RELATIVE_PADDING * fog_bounds.radius() } else { 1.0 })
}

/// The emission cone of a point or spot light at one time.
struct EmissionCone {
    apex: Vec3,
    target: Vec3,
    /// Half-angle in radians.
    cutoff_angle: f32,
}

impl EmissionCone {
    fn from_light(light: &Light, time: f32) -> Option<Self> {
        let (points, cutoff_angle) = match light {
            Light::Point(point) => ([point.position; 2], PI),
            Light::Spot(spot) => ([spot.position, spot.target], spot.cutoff.to_radians()),
            Light::Beam(beam) => ([beam.position, beam.target], 0.0),
            _ => return None,
        };
        let transform = interpolate_keyframes(light.keyframes(), time.into()).affine();
        let [apex, target] = points.map(|point| transform.transform_point3(point.into()).as_vec3());
        Some(Self { apex, target, cutoff_angle })
    }

    /// Returns the endpoints of the cone's extreme rays: the nearest plane intersection, or the point at
    /// `max_distance`.
    fn compute_ray_endpoints(&self, planes: &[InfinitePlane], max_distance: f32) -> impl Iterator<Item = Vec3> {
        let frame = Frame::from_z((self.target - self.apex).normalize_or(Vec3::Y));
        let (sin, cos) = self.cutoff_angle.sin_cos();
        let rim = (0..CONE_RAY_COUNT).map(move |step| {
            let (y, x) = (TAU * f32::from(step) / f32::from(CONE_RAY_COUNT)).sin_cos();
            frame.to_world(Vec3::new(sin * x, sin * y, cos))
        });
        let axes = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).filter(move |axis| axis.dot(frame.z) >= cos);
        rim.chain(axes).chain([frame.z]).map(move |direction| {
            let hits =
                planes.iter().map(|plane| plane.normal.dot(plane.point - self.apex) / plane.normal.dot(direction));
            self.apex + direction * hits.filter(|&distance| distance > 0.0).fold(max_distance, f32::min)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::{CompiledScene, camera};
    use crate::formats::parse_ron;

    /// Returns the fog bounds of a scene with a floor and a camera at (0, 2, 5).
    fn compute_fog_bounds(medium: &str, lights: &str) -> Bounds {
        let text = format!(
            r#"(camera: (position: (0, 2, 5)), fog: (medium: "it"), media: {{"it": ({medium})}},
                objects: [(shape: Plane), (position: (0, 2, 0))], lights: [{lights}])"#
        );
        let scene = parse_ron(&text, ".").unwrap().scene;
        CompiledScene::new(&scene)
            .unwrap()
            .get_scene_view(&camera::build_camera(&scene, scene.film.size).unwrap())
            .bounds
    }

    fn contains_point(bounds: Bounds, point: [f32; 3]) -> bool {
        bounds.union_point(point.into()) == bounds
    }

    const OPTICALLY_THIN_MEDIUM: &str = "scattering: 0.01";

    #[test]
    fn bounds_enclose_spot_cone_up_to_the_floor() {
        let fog =
            compute_fog_bounds(OPTICALLY_THIN_MEDIUM, "Spot(position: (-3, 4, 0), target: (-2, 3, 0), cutoff: 15)");
        let far_rim = -3.0 + 4.0 * 60f32.to_radians().tan();
        assert!(contains_point(fog, [far_rim, 0.0, 0.0]) && !contains_point(fog, [far_rim + 0.5, 0.0, 0.0]), "{fog:?}");
        assert!(fog.min.y > -0.2, "{fog:?}");
    }

    #[test]
    fn unoccluded_light_range_is_limited_by_optical_depth() {
        for light in ["Point(position: (0, 4, 0))", "Spot(position: (0, 4, 0), target: (0, 4.1, 0))"] {
            assert!(contains_point(compute_fog_bounds(OPTICALLY_THIN_MEDIUM, light), [0.0, 15.0, 0.0]), "{light}");
            let dense_fog = compute_fog_bounds("scattering: 2", light);
            assert!(
                contains_point(dense_fog, [0.0, 6.0, 0.0]) && !contains_point(dense_fog, [0.0, 6.5, 0.0]),
                "{light}: {dense_fog:?}"
            );
        }
    }

    #[test]
    fn bounds_enclose_keyframed_lights_and_density_fields() {
        assert!(contains_point(
            compute_fog_bounds("scattering: 2", "Point(keyframes: [(position: (30, 1, 0))])"),
            [30.0, 1.0, 0.0]
        ));
        assert!(contains_point(
            compute_fog_bounds("density: Noise(transform: (position: (8, 9, 0)))", "Sky()"),
            [9.0, 10.0, 1.0]
        ));
    }

    #[test]
    fn bounds_without_local_lights_span_floor_to_scene_top() {
        let fog = compute_fog_bounds(OPTICALLY_THIN_MEDIUM, "Sun()");
        assert!(fog.min.y < 0.0 && fog.max.y < 3.2, "{fog:?}");
    }
}
