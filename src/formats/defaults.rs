//! Adds a default camera or light to a RON or Mitsuba scene that has none.

use std::collections::HashMap;
use std::path::Path;

use glam::{DAffine3, Vec3};

use super::asset::resolve_path;
use super::imported_model::ImportedModel;
use super::loaded::Loaded;
use super::mesh_file::load_mesh;
use crate::kernel::math::Bounds;
use crate::scene::{Axis, Object, Shape, compute_analytic_bounds, limits};

/// Minimum and maximum corners, or `None` for an unbounded or empty shape.
type OptionalBounds = Option<(Vec3, Vec3)>;

pub(super) fn add_default_camera_and_light(loaded: &mut Loaded, file: &Path, scene_directory: &Path) {
    let explicit_fields = loaded.explicit_fields;
    let has_emitters = explicit_fields.has_lights || loaded.scene.objects.iter().any(has_explicit_emission);
    if (explicit_fields.has_camera && has_emitters) || loaded.scene.validate().is_err() {
        return;
    }
    let mut estimator = BoundsEstimator {
        scene_directory,
        objects_by_name: HashMap::new(),
        mesh_bounds_cache: HashMap::new(),
        model: ImportedModel::default(),
        visit_count: 0,
    };
    estimator.collect_named_objects(&loaded.scene.objects);
    estimator.visit_objects(&loaded.scene.objects, DAffine3::IDENTITY, 0);
    let mut model = estimator.model;
    model.has_emitters |= has_emitters;
    model.has_camera = explicit_fields.has_camera || model.is_empty();
    model.scene = std::mem::take(&mut loaded.scene);
    let (scene, warnings) = model.add_default_camera_and_light(file);
    loaded.scene = scene;
    loaded.warnings.extend(warnings);
}

fn has_explicit_emission(object: &Object) -> bool {
    object.emission.is_some() || object.members().iter().any(has_explicit_emission)
}

/// Estimates the scene's bounds. It skips unreadable files and instance cycles, which scene compilation reports.
struct BoundsEstimator<'a> {
    scene_directory: &'a Path,
    objects_by_name: HashMap<&'a str, &'a Object>,
    mesh_bounds_cache: HashMap<(&'a Path, Option<u32>), OptionalBounds>,
    model: ImportedModel,
    visit_count: usize,
}

impl<'a> BoundsEstimator<'a> {
    fn collect_named_objects(&mut self, objects: &'a [Object]) {
        for object in objects {
            self.objects_by_name.extend(object.name.as_deref().zip(Some(object)));
            self.collect_named_objects(object.members());
        }
    }

    fn visit_objects(&mut self, objects: &'a [Object], world_from_parent: DAffine3, depth: usize) {
        objects
            .iter()
            .filter(|object| !object.hidden)
            .for_each(|object| self.visit_object(object, world_from_parent, depth));
    }

    fn visit_object(&mut self, object: &'a Object, world_from_parent: DAffine3, depth: usize) {
        self.visit_count += 1;
        if depth > limits::MAX_NESTING_DEPTH || self.visit_count > limits::MAX_AUTO_FRAMING_OBJECTS {
            return;
        }
        let keyframe_transform =
            object.keyframes.first().map_or(DAffine3::IDENTITY, |first| first.transform().affine());
        let world_from_object = world_from_parent * object.transform().affine() * keyframe_transform;
        self.visit_objects(object.members(), world_from_object, depth + 1);
        if let Shape::Instance(instance) = &object.shape
            && let Some(prototype) = self.objects_by_name.get(instance.of.as_str())
        {
            self.visit_object(prototype, world_from_object, depth + 1);
        }
        let corners = self.estimate_local_bounds(object);
        self.model.add_bounds(corners, world_from_object);
    }

    fn estimate_local_bounds(&mut self, object: &'a Object) -> OptionalBounds {
        let bound_points = |points: &[[f32; 3]]| {
            points
                .iter()
                .map(|&point| (Vec3::from(point), Vec3::from(point)))
                .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        };
        let bound_box = |[width, depth]: [f32; 2], bottom: f32, top: f32| match object.axis {
            Axis::Y => bound_points(&[[-width / 2.0, bottom, -depth / 2.0], [width / 2.0, top, depth / 2.0]]),
            Axis::Z => bound_points(&[[-width / 2.0, -depth / 2.0, bottom], [width / 2.0, depth / 2.0, top]]),
        };
        let bound_cylinder = |radius: f32, bottom, top| bound_box([2.0 * radius; 2], bottom, top);
        match &object.shape {
            Shape::Group(_) | Shape::Instance(_) | Shape::Ocean(_) => None,
            Shape::Plane
            | Shape::Sphere(_)
            | Shape::Disc(_)
            | Shape::Ring(_)
            | Shape::Cylinder(_)
            | Shape::Cone(_)
            | Shape::Mandelbulb(_)
            | Shape::Menger(_) => {
                let Bounds { min, max } = compute_analytic_bounds(&object.to_analytic_shape()?)?;
                bound_cylinder(max.x, min.y, max.y)
            }
            Shape::Rectangle(rectangle) => bound_box(rectangle.size, 0.0, 0.0),
            Shape::Water(water) => bound_box(water.size, 0.0, 0.0),
            Shape::Heightfield(heightfield) => bound_box(heightfield.size, 0.0, heightfield.height),
            Shape::Box(cuboid) => Some((Vec3::from(cuboid.size) / -2.0, Vec3::from(cuboid.size) / 2.0)),
            Shape::Torus(torus) => {
                bound_cylinder(torus.radius + torus.tube_radius, -torus.tube_radius, torus.tube_radius)
            }
            Shape::Lathe(lathe) => {
                let (low, high) =
                    bound_points(&lathe.profile.iter().map(|&[radius, y]| [radius, y, 0.0]).collect::<Vec<_>>())?;
                bound_cylinder(high.x, low.y, high.y)
            }
            Shape::Triangle(triangle) => bound_points(&triangle.corners),
            Shape::Patch(patch) => bound_points(&patch.corners),
            Shape::Triangles(triangles) => bound_points(&triangles.positions),
            Shape::Mesh(mesh_file) => {
                *self.mesh_bounds_cache.entry((&mesh_file.file, mesh_file.part)).or_insert_with(|| {
                    let mesh = load_mesh(&resolve_path(self.scene_directory, &mesh_file.file), mesh_file.part).ok()?;
                    self.model.has_emitters |= mesh.parts.iter().any(|part| part.emission.is_some());
                    mesh.bounds()
                })
            }
        }
    }
}
