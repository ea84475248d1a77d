//! Shapes, BVH traversal and ray offsets, through the public API.

mod objects;
mod ray_offsets;
mod sampling;
mod shapes;
mod traversal;

use glam::Vec3;
use tidelight::compile::geometry::{GeometryBuffers, ShapeInstance, flatten_scene};
use tidelight::formats::ron;
use tidelight::kernel::math::Ray;
use tidelight::kernel::sampling::{Rng, warp};
use tidelight::kernel::shape::{Intersector, ObjectBindings, SurfaceInteraction};
use tidelight::render::backend::cpu::CpuIntersector;
use tidelight::scene::Scene;

/// Compiled geometry. Objects with the material "masked" have alpha.
struct GeometryFixture {
    instances: Vec<ShapeInstance>,
    buffers: GeometryBuffers,
}

/// Parses a RON list of objects into a scene with the shutter open from time 0 to 1.
fn parse_scene(objects: &str) -> Scene {
    let scene: Scene = ron::from_str(&format!("(camera: (shutter: (close: 1)), objects: [{objects}])")).unwrap();
    scene.objects.iter().for_each(|object| object.validate("object").unwrap());
    scene
}

impl GeometryFixture {
    fn new(objects: &str) -> Self {
        Self::from_scene(&parse_scene(objects))
    }

    fn from_scene(scene: &Scene) -> Self {
        use tidelight::compile::geometry::MaterialSource::Named;
        let instances = flatten_scene(scene).unwrap();
        let has_alpha: Vec<bool> =
            instances.iter().map(|instance| instance.material == Named("masked".into())).collect();
        Self {
            buffers: GeometryBuffers::build(&instances, &vec![ObjectBindings::default(); instances.len()], &has_alpha),
            instances,
        }
    }

    fn intersector(&self) -> CpuIntersector<'_> {
        CpuIntersector::new(&self.buffers)
    }

    fn trace_ray(&self, ray: &Ray) -> Option<SurfaceInteraction> {
        self.intersector().intersect_closest(ray).map(|hit| self.buffers.as_view().compute_interaction(ray, &hit))
    }

    /// Returns the highest intersection above (x, z).
    fn trace_downward_ray(&self, x: f32, z: f32, time: f32) -> Option<SurfaceInteraction> {
        self.trace_ray(&Ray::new(Vec3::new(x, 10.0, z), Vec3::NEG_Y, time))
    }
}

fn sample_uniform_direction(rng: &mut Rng) -> Vec3 {
    warp::sample_uniform_sphere(rng.next_2d()).normalize()
}

fn make_ray_toward(origin: Vec3, target: Vec3, time: f32) -> Ray {
    Ray::new(origin, (target - origin).normalize(), time)
}

#[track_caller]
fn assert_abs_diff_eq(label: &str, value: f32, expected: f32, tolerance: f32) {
    assert!((value - expected).abs() < tolerance, "{label} = {value}, expected {expected} ± {tolerance}");
}

#[track_caller]
fn assert_vector_eq(label: &str, value: Vec3, expected: Vec3, tolerance: f32) {
    assert!(value.distance(expected) < tolerance, "{label} = {value}, expected within {tolerance} of {expected}");
}
