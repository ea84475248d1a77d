//! `tidelight render` end to end.

use std::fs;

use serde_json::Value;
use tidelight::imaging::Image;

use crate::child_process::ChildProcessGuard;
use crate::cli_runner::{CommandOutput, assert_contains, collapse_whitespace};
use crate::test_directory::TestDirectory;

/// The analytic radiance of every pixel of [`POOL_SCENE`].
const POOL_RADIANCE: f32 = 0.112657;
/// Flat water over a gray floor.
const POOL_SCENE: &str = r#"(
    camera: (position: (0, 1, 0), projection: Orthographic(size: 1)),
    film: (size: (24, 16)),
    render: (samples: 4),
    objects: [(shape: Plane, material: "water"), (shape: Plane, material: "grey", position: (0, -1, 0))],
    lights: [Sun(irradiance: 1, angle: 0)],
)"#;

fn create_scene_directory(scene: &str) -> TestDirectory {
    TestDirectory::new().with_file("pool.ron", scene)
}

#[track_caller]
fn render_pool(directory: &TestDirectory, arguments: &str) -> CommandOutput {
    directory.run_successfully(&format!("render pool.ron {arguments}"))
}

/// Asserts exit code 2, empty stdout, all of `expected_messages` in stderr, and that no file was created.
#[track_caller]
fn assert_render_fails(directory: &TestDirectory, arguments: &str, expected_messages: &[&str]) {
    let files_before = directory.list_files();
    let process = ChildProcessGuard::spawn(directory.build_command(&format!("render {arguments}")));
    let output = CommandOutput::from(process.wait_for_output()).assert_exit_code(2);
    assert_eq!(output.stdout, "", "stdout of `render {arguments}`");
    for expected in expected_messages {
        assert_contains(&collapse_whitespace(&output.stderr), expected);
    }
    assert_eq!(directory.list_files(), files_before, "files after `render {arguments}`");
}

fn compute_mean(image: &Image) -> f32 {
    image.pixels.as_flattened().iter().sum::<f32>() / (3 * image.pixels.len()) as f32
}

#[test]
fn default_output_is_a_png_named_after_the_scene() {
    let directory = create_scene_directory(POOL_SCENE);
    let output = render_pool(&directory, "--seed 1");
    assert_eq!(output.stdout, "");
    assert_eq!(directory.list_files(), ["pool.png", "pool.ron"]);
    for expected in ["24x16", "lights[0]", "emitted", "stored", "Time", "Noise", "pool.png"] {
        assert_contains(&output.stderr, expected);
    }
    let quiet_output = render_pool(&directory, "--quiet");
    assert_eq!([quiet_output.stdout.as_str(), quiet_output.stderr.trim()], ["", ""]);
}

#[test]
fn every_output_format_holds_the_same_image() {
    let directory = create_scene_directory(POOL_SCENE);
    render_pool(&directory, "--spp 256 --size 20x12 -o a.exr -o b.PNG -o c.jpg -o d.hdr -o e.ppm");
    for name in ["a.exr", "b.PNG", "c.jpg", "d.hdr", "e.ppm"] {
        let image = directory.read_image(name);
        assert_eq!((image.width, image.height), (20, 12));
        let mean = compute_mean(&image);
        assert!((mean / POOL_RADIANCE - 1.0).abs() < 0.015, "{name}: mean = {mean}, expected {POOL_RADIANCE} ± 1.5%");
    }
}

#[test]
fn output_depends_on_seed_but_not_thread_count() {
    let directory = create_scene_directory(POOL_SCENE);
    let [one_thread, three_threads, reseeded] = ["--threads 1", "--threads 3", "--seed 5"].map(|arguments| {
        render_pool(&directory, &format!("--size 96x64 -o a.exr {arguments}"));
        directory.read("a.exr")
    });
    assert!(one_thread == three_threads, "--threads 1 and --threads 3 differ, expected equal bytes");
    assert!(one_thread != reseeded, "--seed 5 did not change the file");
}

#[test]
fn json_reports_requested_sample_and_photon_counts() {
    let CommandOutput { stdout, .. } =
        render_pool(&create_scene_directory(POOL_SCENE), "--json --spp 1 --set photons.caustic.count=5e4");
    let summary: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((summary["samples"].as_f64(), summary["photons"][0]["map"].as_str()), (Some(1.0), Some("caustic")));
    assert!(
        summary["photons"][0]["emitted"].as_u64().unwrap().abs_diff(50_000) < 5,
        "summary = {stdout}, expected 50000 emitted photons"
    );
}

#[test]
fn short_time_limit_overrides_sample_count_and_covers_the_whole_image() {
    let directory = create_scene_directory(POOL_SCENE);
    render_pool(&directory, "--time 1ms --size 400x300 --set render.samples=1e9 -o a.exr");
    let image = directory.read_image("a.exr");
    assert!(
        image.pixels.chunks(400 * 50).all(|band| band.iter().any(|pixel| pixel[0] > 0.0)),
        "a band of 50 rows is black"
    );
}

#[test]
fn layers_and_alpha_are_written() {
    let directory = create_scene_directory(
        r#"(camera: (), film: (size: (16, 16), transparent: true), objects: [()], lights: [Sky()])"#,
    );
    render_pool(&directory, "--layers -o a.exr -o a.png");
    for name in ["a.exr", "a.png"] {
        let alpha = directory.read_image(name).alpha.unwrap();
        assert_eq!((alpha[0], alpha[8 * 16 + 8]), (0.0, 1.0), "{name}");
    }
    let header = String::from_utf8_lossy(&directory.read("a.exr")).into_owned();
    assert!(["caustic.R", "volume.G", "normal.X", "depth.Z"].iter().all(|channel| header.contains(channel)));
    assert_render_fails(&directory, "pool.ron --layers -o b.png", &["--layers", "EXR"]);
}

#[test]
fn scene_errors_report_their_source_location() {
    let cases = [
        ("samples: 4", "sampels: 4", &["pool.ron:4:14", "sampels", "samples"][..]),
        (r#""grey""#, r#""gery""#, &["pool.ron:5:", "gery", "grey"]),
        ("(24, 16)", "(24, 0)", &["pool.ron:3:", "film.size"]),
        ("angle: 0)]", "angle: 0]", &["pool.ron:"]),
        ("shape: Plane, material: \"water\"", "shape: Mesh(file: \"lost.obj\")", &["lost.obj"]),
        ("material: \"water\"", "emission: 1", &["pool.ron:5:", "cannot emit"]),
    ];
    for (valid_text, invalid_text, expected_messages) in cases {
        assert_render_fails(
            &create_scene_directory(&POOL_SCENE.replace(valid_text, invalid_text)),
            "pool.ron",
            expected_messages,
        );
    }
    assert_render_fails(&create_scene_directory(""), "pool.ron", &["pool.ron"]);
    assert_render_fails(&create_scene_directory(POOL_SCENE), "lost.ron", &["lost.ron"]);
}

#[test]
fn argument_errors_name_the_argument() {
    let directory = create_scene_directory(POOL_SCENE);
    for (arguments, expected) in [
        ("--spp 0", "--spp"),
        ("--time 10", "--time"),
        ("--size 100", "--size"),
        ("--size 900000x900000", "film.size"),
        ("--threads 0", "--threads"),
        ("--set photons.caustic.cuont=5", "count"),
    ] {
        assert_render_fails(&directory, &format!("pool.ron {arguments}"), &[expected]);
    }
}

#[test]
fn invalid_override_of_named_object_names_the_argument() {
    let directory = create_scene_directory(r#"(objects: [(shape: Plane), (name: "ball", shape: Sphere())])"#);
    assert_render_fails(
        &directory,
        "pool.ron --set objects.ball.shape.radius=-1",
        &["--set objects.ball.shape.radius=-1"],
    );
}

#[test]
fn unwritable_output_fails_before_rendering() {
    let directory = create_scene_directory(POOL_SCENE);
    fs::create_dir(directory.join("directory.png")).unwrap();
    directory.write("kept.png", "kept");
    for output in ["missing/a.png", "directory.png", "pool.ron/a.png", "a.tiff"] {
        // If rendering started, this sample count would exceed the timeout.
        assert_render_fails(&directory, &format!("pool.ron --spp 1000000000 -o kept.png -o {output}"), &[output]);
    }
    assert_eq!(directory.read("kept.png"), b"kept");
}
