//! Times geometry compilation and ray tracing: `cargo bench --bench geometry [-- FILTER]`.
//!
//! If FILTER is a scene file, that scene is timed. Rays come from random walks and are traced on one thread;
//! compilation uses every core. Each time is the minimum over several runs.

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use glam::{Vec2, Vec3};
use tidelight::compile::geometry::{GeometryBuffers, ShapeInstance, flatten_scene};
use tidelight::formats::{self, ron};
use tidelight::kernel::math::{Bounds, Ray};
use tidelight::kernel::sampling::{Rng, warp};
use tidelight::kernel::shape::{Hit, Intersector, ObjectBindings};
use tidelight::render::backend::cpu::CpuIntersector;
use tidelight::scene::Scene;

const RAY_COUNT: usize = 50_000;
const ENCLOSING_BOX: &str = "(shape: Box(size: (3, 3, 3)))";

struct RandomWalkRays {
    rays: Vec<Ray>,
    shadow_rays: Vec<Ray>,
}

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let headers = ["triangles", "flatten ms", "build ms", "MB", "closest ns", "shadow ns", "point ns", "sample ns"];
    println!("{:24}{}", "", headers.map(|header| format!("{header:>11}")).concat());
    if Path::new(&filter).is_file() {
        let loaded = formats::load(Path::new(&filter), &Default::default()).expect("the scene loads");
        return run_benchmark("scene", &loaded.scene);
    }
    let directory = tempfile::tempdir().expect("a temporary directory");
    for (name, objects) in build_cases(directory.path()).into_iter().filter(|(name, _)| name.contains(&filter)) {
        let text = format!("(camera: (shutter: (close: 0.02)), objects: [{objects}])");
        run_benchmark(name, &ron::from_str(&text).expect("the case is valid"));
    }
}

fn build_cases(directory: &Path) -> Vec<(&'static str, String)> {
    let terrain = directory.join("terrain.png");
    let height = |x: u32, y: u32| (x as f32 / 41.0).sin() * (y as f32 / 29.0).cos();
    let pixels = image::ImageBuffer::from_fn(1375, 1044, |x, y| image::Luma([(32e3 + 32e3 * height(x, y)) as u16]));
    pixels.save(&terrain).expect("the directory is writable");

    let in_room = |object: &str| format!("({object}), {ENCLOSING_BOX}");
    let format_instance = |index: u32| {
        format!(
            r#"(shape: Instance(of: "t"), position: ({}, 0, {}), rotate: ({index}, 0, 0)),"#,
            index % 100 * 3,
            index / 100 * 3
        )
    };
    let keyframes = "keyframes: [(), (time: 0.02, rotate: (0, 0, 10), position: (0.1, 0, 0))]";
    vec![
        ("room", ENCLOSING_BOX.into()),
        ("sphere", in_room("shape: Sphere()")),
        ("ellipsoid", in_room("shape: Sphere(), scale: (1, 0.5, 1)")),
        ("disc", in_room("shape: Disc()")),
        ("cylinder", in_room("shape: Cylinder()")),
        ("cone", in_room("shape: Cone()")),
        ("plane", in_room("shape: Plane")),
        ("menger", in_room("shape: Menger()")),
        ("mandelbulb", in_room("shape: Mandelbulb()")),
        ("mesh, 100", in_room("shape: Torus(segments: 10)")),
        ("mesh, 70k", in_room("shape: Torus(segments: 264)")),
        ("mesh, 100k", in_room("shape: Torus(segments: 316)")),
        ("mesh, 100k, moving", in_room(&format!("shape: Torus(segments: 316), {keyframes}"))),
        ("mesh, 500k", in_room("shape: Torus(segments: 708)")),
        ("water", in_room("shape: Water(size: (3, 3), wind: (), segments: 200, speed: 0)")),
        ("water, moving", in_room("shape: Water(size: (3, 3), wind: (), segments: 200)")),
        ("displaced", in_room("shape: Sphere(), displacement: (texture: Noise())")),
        ("heightfield", format!("(shape: Heightfield(file: {terrain:?}))")),
        (
            "10,000 instances",
            (0..10_000).map(format_instance).collect::<String>()
                + r#"(name: "t", shape: Torus(segments: 264), hidden: true)"#,
        ),
    ]
}

fn run_benchmark(name: &str, scene: &Scene) {
    let (instances, flatten_seconds) = measure_min_time(|| flatten_scene(scene).expect("the scene is valid"));
    let bindings = vec![ObjectBindings::default(); instances.len()];
    let has_alpha = vec![false; instances.len()];
    let (buffers, build_seconds) = measure_min_time(|| GeometryBuffers::build(&instances, &bindings, &has_alpha));
    let geometry = buffers.as_view();
    let intersector = CpuIntersector::new(&buffers);

    let RandomWalkRays { rays, shadow_rays } =
        generate_random_walk_rays(&buffers, &instances, scene.camera.shutter.interval());
    let hits: Vec<(Ray, Hit)> =
        rays.iter().filter_map(|ray| Some((*ray, intersector.intersect_closest(ray)?))).collect();
    let mut rng = Rng::new(1);
    let samples: Vec<Vec2> = (0..RAY_COUNT).map(|_| rng.next_2d()).collect();
    let columns = [
        flatten_seconds * 1e3,
        build_seconds * 1e3,
        buffers.size_in_bytes() as f64 / 1e6,
        measure_nanoseconds_per_input(&rays, |ray| intersector.intersect_closest(ray)),
        measure_nanoseconds_per_input(&shadow_rays, |ray| intersector.test_occlusion(ray)),
        measure_nanoseconds_per_input(&hits, |(ray, hit)| geometry.compute_interaction(ray, hit)),
        measure_nanoseconds_per_input(&samples, |&u| geometry.sample_area(0, u, 0.0)),
    ];
    println!("{name:24}{:>11}{}", geometry.triangles.len(), columns.map(|value| format!("{value:>11.1}")).concat());
}

/// Returns the rays of diffuse random walks of up to 4 segments, and a shadow ray from each vertex to a uniform point
/// in the scene bounds.
fn generate_random_walk_rays(
    buffers: &GeometryBuffers,
    instances: &[ShapeInstance],
    [open, close]: [f32; 2],
) -> RandomWalkRays {
    let non_emissive = instances.iter().filter(|instance| instance.emission.is_none());
    let bounds = non_emissive.filter_map(|instance| instance.bounds).fold(Bounds::EMPTY, Bounds::union);
    let sample_position = |rng: &mut Rng| bounds.min + bounds.size() * Vec3::from([(); 3].map(|()| rng.next_1d()));
    let intersector = CpuIntersector::new(buffers);
    let mut rng = Rng::new(0);
    let mut rays = Vec::new();
    let mut shadow_rays = Vec::new();
    while rays.len() < RAY_COUNT {
        let mut ray = Ray::new(
            sample_position(&mut rng),
            warp::sample_uniform_sphere(rng.next_2d()),
            open + (close - open) * rng.next_1d(),
        );
        for _ in 0..4 {
            rays.push(ray);
            let Some(hit) = intersector.intersect_closest(&ray) else { break };
            let point = buffers.as_view().compute_interaction(&ray, &hit);
            let facing_normal = point.geometric_normal * -point.geometric_normal.dot(ray.direction).signum();
            shadow_rays.push(point.spawn_ray_to(sample_position(&mut rng), 0.0, ray.time));
            ray = point.spawn_ray(
                (facing_normal + warp::sample_uniform_sphere(rng.next_2d())).normalize_or(facing_normal),
                ray.time,
            );
        }
    }
    RandomWalkRays { rays, shadow_rays }
}

fn measure_nanoseconds_per_input<T, R>(inputs: &[T], operation: impl Fn(&T) -> R) -> f64 {
    measure_min_time(|| inputs.iter().for_each(|input| _ = black_box(operation(input)))).1 * 1e9 / inputs.len() as f64
}

/// Repeats `operation` for 200 ms, and returns its result and its minimum time in seconds.
fn measure_min_time<R>(operation: impl Fn() -> R) -> (R, f64) {
    let start_time = Instant::now();
    let mut min_seconds = f64::INFINITY;
    loop {
        let run_start_time = Instant::now();
        let result = operation();
        min_seconds = min_seconds.min(run_start_time.elapsed().as_secs_f64());
        if start_time.elapsed() > Duration::from_millis(200) {
            return (result, min_seconds);
        }
    }
}
