//! Times the waves and the mesh of large water surfaces at 1920x1080: `cargo bench --bench ocean [-- FILTER]`.
//!
//! Each case compiles a first frame, and then further frames of an animation, on all cores.

use std::time::Instant;

use tidelight::formats;
use tidelight::render::FrameCompiler;

const FURTHER_FRAME_COUNT: u32 = 3;
const DECK_CAMERA: &str = "position: (0, 3, 0), target: (0, 2, -10), fov: 60";

/// The name of the case, the fields of the camera, and the shape.
const CASES: [(&str, &str, &str); 7] = [
    ("breeze", DECK_CAMERA, "Ocean()"),
    ("gale", "position: (0, 12, 0), target: (0, 10, -10), fov: 60", "Ocean(wind_speed: 20, swell: (height: 3))"),
    ("waterline", "position: (0, 0, 0), target: (0, 0, -1), fov: 90, near: 0.3", "Ocean()"),
    ("below", "position: (0, -5, 0), target: (0, -2, -5), fov: 90", "Ocean()"),
    ("telephoto", "position: (0, 3, 0), target: (0, 0, -200), fov: 5", "Ocean()"),
    ("motion blur", "position: (0, 3, 0), target: (0, 2, -10), fov: 60, shutter: (close: 0.02)", "Ocean()"),
    ("2 km water", DECK_CAMERA, "Water(size: (2000, 2000), wind: (wavelengths: (0.4, 6)))"),
];

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    println!("{:12}{:>12}{:>10}{:>16}{:>16}", "", "triangles", "MB", "first frame s", "next frame s");
    for (name, camera, shape) in CASES.into_iter().filter(|(name, ..)| name.contains(&filter)) {
        let text = format!(
            r#"(camera: ({camera}), film: (size: (1920, 1080)), objects: [(shape: {shape}, material: "sea_water")],
            lights: [Sun()])"#
        );
        let mut scene = formats::parse_ron(&text, ".").expect("the case is valid").scene;
        let mut compiler = FrameCompiler::default();
        let mut compile_frame = |frame: u32| {
            scene.render.time = f64::from(frame) / 24.0;
            let start_time = Instant::now();
            let compiled = compiler.compile_frame(&scene).expect("the case compiles");
            (compiled, start_time.elapsed().as_secs_f64())
        };
        let (compiled, first_seconds) = compile_frame(0);
        let triangle_count = compiled.geometry.as_view().triangles.len();
        let megabytes = compiled.geometry.size_in_bytes() as f64 / 1e6;
        drop(compiled);
        let next_seconds =
            (1..=FURTHER_FRAME_COUNT).map(|frame| compile_frame(frame).1).sum::<f64>() / f64::from(FURTHER_FRAME_COUNT);
        println!("{name:12}{triangle_count:>12}{megabytes:>10.0}{first_seconds:>16.2}{next_seconds:>16.2}");
    }
}
