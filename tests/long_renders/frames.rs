//! Animation rendering with `--frames`.

use super::{SCENE, create_scene_directory, get_json_number, list_output_files};
use crate::cli_runner::assert_contains;
use crate::test_directory::TestDirectory;

fn create_directory_with_object(object: &str) -> TestDirectory {
    let directory = create_scene_directory();
    directory.write("scene.ron", SCENE.replace("objects: [", &format!("objects: [{object}, ")));
    directory
}

#[test]
fn frames_evaluate_waves_and_keyframes_at_their_time() {
    for object in [
        r#"(shape: Water(waves: [(amplitude: 0.03)]), material: "water", position: (0, 0.3, 0))"#,
        "(shape: Sphere(radius: 0.2), keyframes: [(time: 0), (time: 2, position: (1, 1, 0))])",
    ] {
        let directory = create_directory_with_object(object);
        directory.run_successfully("render scene.ron --set render.time=1 --frames 1..3 --fps 4 -o f-##.pfm");
        assert_eq!(list_output_files(&directory), ["f-01.pfm", "f-02.pfm"]);
        directory.run_successfully("render scene.ron --set render.time=1.5 -o still.pfm");
        assert_eq!(directory.read_image("f-02.pfm"), directory.read_image("still.pfm"));
        assert!(
            directory.read_image("f-01.pfm") != directory.read_image("still.pfm"),
            "frames 1 and 2 are equal, expected {object} to move"
        );
    }
}

#[test]
fn static_scene_renders_identical_frames() {
    let directory = create_scene_directory();
    directory.run_successfully("render scene.ron --frames 0..=1");
    assert_eq!(directory.read_image("scene-0000.png"), directory.read_image("scene-0001.png"));
}

/// Returns the numbers of the frames that `render scene.ron` with `arguments` does not skip.
fn list_rendered_frames(directory: &TestDirectory, arguments: &str) -> Vec<u32> {
    let output = directory.run_successfully(&format!("render scene.ron --json {arguments}"));
    output.stdout.lines().map(|line| get_json_number(&serde_json::from_str(line).unwrap(), "frame") as u32).collect()
}

#[test]
fn frame_is_skipped_only_if_all_its_outputs_are_complete() {
    let directory = create_scene_directory();
    let arguments = "--size 4x4 --spp 1 --frames 0..5 -o #.png -o #.pfm";
    assert_eq!(list_rendered_frames(&directory, arguments), [0, 1, 2, 3, 4]);
    std::fs::remove_file(directory.join("1.pfm")).unwrap();
    directory.write("2.pfm", &directory.read("2.pfm")[..100]);
    directory.write("3.png", directory.read("0.png"));
    assert_eq!(list_rendered_frames(&directory, arguments), [1, 2, 3]);
    assert_contains(&directory.run_successfully(&format!("render scene.ron {arguments}")).stderr, "up to date: 5");
}

#[test]
fn every_format_stores_the_fingerprint_without_changing_pixels() {
    let directory = create_scene_directory();
    for extension in ["exr", "png", "jpg", "hdr", "pfm", "ppm"] {
        let arguments = format!("--spp 1 --frames 0 -o #.{extension}");
        assert_eq!(list_rendered_frames(&directory, &format!("{arguments} --size 2x2")), [0]);
        assert_eq!(list_rendered_frames(&directory, &format!("{arguments} --size 4x4")), [0], "{extension}");
        assert_eq!(list_rendered_frames(&directory, &format!("{arguments} --size 4x4")), [0; 0], "{extension}");
        directory.run_successfully(&format!("render scene.ron --spp 1 --size 4x4 -o still.{extension}"));
        assert_eq!(
            directory.read_image(&format!("0.{extension}")),
            directory.read_image(&format!("still.{extension}"))
        );
    }
}

#[test]
fn frame_is_rendered_again_only_after_a_change_that_affects_it() {
    let directory = create_scene_directory();
    let is_rendered = |extension: &str, change: &str| {
        !list_rendered_frames(&directory, &format!("--size 2x2 --frames 1 -o #.{extension} {change}")).is_empty()
    };
    for (extension, change, expected) in [
        ("exr", "--threads 1", false),
        ("exr", "--set film.exposure=1", false),
        ("exr", "--layers", true),
        ("png", "--set film.exposure=1", true),
        ("png", "--fps 30", true),
        ("png", "--spp 2", true),
        ("png", "--set objects[1].material=gold", true),
    ] {
        is_rendered(extension, "");
        assert_eq!(is_rendered(extension, change), expected, "{extension} after {change}");
    }
    is_rendered("png", "");
    directory.write("floor.mtl", "newmtl clay\nKd 0.1 0.5 0.4\n");
    assert!(is_rendered("png", ""), "the frame was skipped after floor.mtl changed");
}

#[test]
fn frame_output_name_requires_a_number_placeholder() {
    create_scene_directory()
        .assert_fails_with("render scene.ron --frames 0..2 -o a.png", "a.png: with --frames, a name needs #");
}
