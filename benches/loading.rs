//! Times the loading of meshes, textures and further animation frames: `cargo bench --bench loading`.
//!
//! Each time is the minimum over several runs, on every core, with the files in the page cache.

use std::fmt::Write;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use glam::Vec3;
use tidelight::formats::{load_mesh, parse_ron};
use tidelight::render::{CompiledScene, FrameCompiler};

/// The vertices along each side of a grid of a million triangles.
const GRID_SIZE: u32 = 708;
const TEXTURE_COUNT: u32 = 20;
const TEXTURE_SIZE: u32 = 2048;
const RUN_COUNT: usize = 3;

fn main() {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let directory = directory.path();
    for (name, bytes) in [("grid.obj", encode_obj()), ("grid.ply", encode_ply()), ("grid.stl", encode_stl())] {
        let path = directory.join(name);
        std::fs::write(&path, &bytes).expect("the directory is writable");
        let time = measure_min_time(|| load_mesh(&path, None).expect("the mesh is valid"));
        let megabytes = bytes.len() as f64 / 1e6;
        println!("{name}, {megabytes:.0} MB: {time:.1?}, {:.0} MB/s", megabytes / time.as_secs_f64());
    }
    benchmark_frames(directory, "still", "");
    benchmark_frames(directory, "moving", "keyframes: [(time: 0), (time: 9, position: (1, 0, 0))]");
    benchmark_textures(directory);
}

fn measure_min_time<T>(mut run: impl FnMut() -> T) -> Duration {
    let measure_run = |_| {
        let start = Instant::now();
        black_box(run());
        start.elapsed()
    };
    (0..RUN_COUNT).map(measure_run).min().unwrap_or_default()
}

/// Compiles the OBJ grid beside a sphere with `sphere_fields`.
fn benchmark_frames(directory: &Path, name: &str, sphere_fields: &str) {
    let text = format!(r#"(objects: [(shape: Mesh(file: "grid.obj")), (shape: Sphere(), {sphere_fields})])"#);
    let mut scene = parse_ron(&text, directory).expect("the scene is valid").scene;
    let mut compiler = FrameCompiler::default();
    let first_time = measure_min_time(|| {
        compiler = FrameCompiler::default();
        compiler.compile_frame(&scene).expect("the scene compiles")
    });
    let further_time = measure_min_time(|| {
        scene.render.time += 1.0;
        compiler.compile_frame(&scene).expect("the scene compiles")
    });
    println!("{name} scene: first frame {first_time:.1?}, further frame {further_time:.1?}");
}

fn benchmark_textures(directory: &Path) {
    let get_color = |x: u32, y: u32| image::Rgb([x / 8, y / 8, x * y / 64].map(|value| value as u8));
    let original = directory.join("texture.png");
    image::RgbImage::from_fn(TEXTURE_SIZE, TEXTURE_SIZE, get_color).save(&original).expect("the directory is writable");
    let mut materials = String::new();
    let mut objects = String::new();
    for index in 0..TEXTURE_COUNT {
        std::fs::copy(&original, directory.join(format!("{index}.png"))).expect("the directory is writable");
        materials += &format!(r#""{index}": Diffuse(color: Image(file: "{index}.png")),"#);
        objects += &format!(r#"(shape: Sphere(), material: "{index}"),"#);
    }
    let text = format!("(materials: {{{materials}}}, objects: [{objects}])");
    let scene = parse_ron(&text, directory).expect("the scene is valid").scene;
    let mut byte_count = 0;
    let time = measure_min_time(|| {
        let compiled = CompiledScene::new(&scene).expect("the scene compiles");
        byte_count = compiled.materials.as_view().textures.texels.size_in_bytes();
    });
    println!("{TEXTURE_COUNT} textures of {TEXTURE_SIZE}²: {time:.1?}, {:.0} MB", byte_count as f64 / 1e6);
}

fn get_position(vertex: u32) -> Vec3 {
    let [x, z] = [vertex % GRID_SIZE, vertex / GRID_SIZE].map(|index| index as f32 / GRID_SIZE as f32);
    Vec3::new(x, 0.05 * (20.0 * x).sin() * (15.0 * z).cos(), z)
}

fn iter_triangles() -> impl Iterator<Item = [u32; 3]> {
    let corners = (0..GRID_SIZE * (GRID_SIZE - 1)).filter(|vertex| vertex % GRID_SIZE != GRID_SIZE - 1);
    corners.flat_map(|a| [[a, a + GRID_SIZE, a + 1], [a + 1, a + GRID_SIZE, a + GRID_SIZE + 1]])
}

/// Writes positions, texture coordinates and normals with Blender's precision.
fn encode_obj() -> Vec<u8> {
    let mut text = String::new();
    for position in (0..GRID_SIZE * GRID_SIZE).map(get_position) {
        let Vec3 { x, y, z } = position;
        let normal = Vec3::new(y, 1.0, -y).normalize();
        writeln!(text, "v {x:.6} {y:.6} {z:.6}\nvt {x:.6} {z:.6}\nvn {:.4} {:.4} {:.4}", normal.x, normal.y, normal.z)
            .expect("writing to a string cannot fail");
    }
    for [a, b, c] in iter_triangles().map(|triangle| triangle.map(|index| index + 1)) {
        writeln!(text, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}").expect("writing to a string cannot fail");
    }
    text.into_bytes()
}

fn encode_position(vertex: u32) -> impl Iterator<Item = u8> {
    get_position(vertex).to_array().into_iter().flat_map(f32::to_le_bytes)
}

fn encode_ply() -> Vec<u8> {
    let header = format!(
        "ply\nformat binary_little_endian 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n\
        element face {}\nproperty list uchar int vertex_indices\nend_header\n",
        GRID_SIZE * GRID_SIZE,
        iter_triangles().count()
    );
    let faces =
        iter_triangles().flat_map(|triangle| [3].into_iter().chain(triangle.into_iter().flat_map(u32::to_le_bytes)));
    header.bytes().chain((0..GRID_SIZE * GRID_SIZE).flat_map(encode_position)).chain(faces).collect()
}

fn encode_stl() -> Vec<u8> {
    let mut bytes = vec![0; 80];
    bytes.extend((iter_triangles().count() as u32).to_le_bytes());
    for triangle in iter_triangles() {
        bytes.extend([0; 12].into_iter().chain(triangle.into_iter().flat_map(encode_position)).chain([0; 2]));
    }
    bytes
}
