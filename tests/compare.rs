//! `tidelight compare` end to end.

use serde_json::Value;
use tidelight::imaging::Image;

use crate::cli_runner::assert_contains;
use crate::test_directory::TestDirectory;

const IMAGE_HEIGHT: u32 = 12;

/// Creates a constant gray image for each `(name, width, value)`.
fn create_image_directory(images: &[(&str, u32, f32)]) -> TestDirectory {
    let directory = TestDirectory::new();
    for &(name, width, value) in images {
        directory.write_image(name, &make_gray_image(width, value));
    }
    directory
}

fn make_gray_image(width: u32, value: f32) -> Image {
    Image::from_fn(width, IMAGE_HEIGHT, |_, _| [value; 3])
}

/// Asserts the exit code, and returns stdout followed by stderr.
#[track_caller]
fn run_compare(directory: &TestDirectory, arguments: &str, expected_code: i32) -> String {
    let output = directory.run(&format!("compare {arguments}")).assert_exit_code(expected_code);
    output.stdout + &output.stderr
}

#[track_caller]
fn run_compare_json(directory: &TestDirectory, arguments: &str, expected_code: i32) -> Value {
    serde_json::from_str(&run_compare(directory, &format!("{arguments} --json"), expected_code)).unwrap()
}

#[test]
fn metrics_print_as_text_or_json_and_threshold_sets_exit_code() {
    let directory = create_image_directory(&[("a.exr", 16, 0.55), ("b.pfm", 16, 0.5), ("b.png", 16, 0.5)]);
    let text = run_compare(&directory, "a.exr b.pfm", 0);
    assert_contains(&text, "FLIP (HDR)");
    assert_contains(&text, "10% brighter throughout");
    assert_contains(&run_compare(&directory, "a.exr b.png", 0), "FLIP (LDR)");

    let json = run_compare_json(&directory, "a.exr b.pfm --metric mean_ratio --threshold 0.11", 0);
    assert!(
        ["relmse", "rmse", "psnr", "ssim", "flip", "mean_ratio"].iter().all(|key| json[key].is_f64()),
        "json = {json}, expected a number for each metric"
    );
    assert_eq!(run_compare_json(&directory, "a.exr b.pfm --metric mean_ratio --threshold 0.09", 1)["pass"], false);
}

#[test]
fn nan_fails_without_a_threshold() {
    let directory = create_image_directory(&[("a.exr", 2, f32::NAN), ("b.exr", 2, 0.0)]);
    let text = run_compare(&directory, "a.exr b.exr", 1);
    assert_contains(&text, "24 NaN or infinite pixels");
    assert_contains(&text, "(0, 0), (1, 0), (0, 1)");
}

#[test]
fn invalid_arguments_exit_with_code_2_and_name_the_cause() {
    let directory = create_image_directory(&[("a.png", 16, 0.5), ("b.png", 17, 0.5), ("subdirectory/a.png", 16, 0.5)]);
    directory.write("other.tiff", "II*");
    directory.write("sky.ron", r#"(lights: [Environment(file: "b.png")])"#);
    for (arguments, expected) in [
        ("a.png b.png", "16x12 and the reference is 17x12"),
        ("a.png gone.png", "gone.png"),
        ("other.tiff a.png", "other.tiff: not an EXR"),
        ("a.png subdirectory", "two files or two directories"),
        ("a.png a.png --metric flip", "--threshold"),
        ("a.png a.png --metric flip --threshold nan", "expected a number"),
        ("a.png a.png --spp 4", "need a scene"),
        ("a.png a.png --report b.png", "must end in .html"),
        ("a.png subdirectory/a.png --diff ./subdirectory/a.png", "one of the files being read"),
        ("sky.ron a.png --diff b.png", "one of the files being read"),
    ] {
        let message = run_compare(&directory, arguments, 2);
        assert_contains(&message, expected);
    }
}

#[test]
fn heat_map_has_a_legend_and_report_is_self_contained() {
    let directory = create_image_directory(&[("a&b.exr", 200, 1.0), ("b.exr", 200, 0.5)]);
    run_compare(&directory, "a&b.exr b.exr --diff d.png --report r.html", 0);
    let heat_map = directory.read_image("d.png");
    assert!(
        heat_map.width == 200 && heat_map.height > IMAGE_HEIGHT,
        "heat map is {}x{}, expected width 200 and height > {IMAGE_HEIGHT}",
        heat_map.width,
        heat_map.height
    );
    let html = directory.read_text("r.html");
    assert_contains(&html, "<h1>a&amp;b.exr against b.exr</h1>");
    assert_contains(&html, ">2.000000</td>");
    assert_eq!(html.matches("src=\"").count(), html.matches("src=\"data:").count());
    assert!(!html.contains("://"));
}

#[test]
fn directories_are_paired_by_file_name_and_missing_image_fails() {
    let directory = create_image_directory(&[
        ("t/same.png", 8, 0.5),
        ("r/same.png", 8, 0.5),
        ("t/dark.exr", 8, 0.1),
        ("r/dark.exr", 8, 0.5),
    ]);
    directory.write("r/README.md", "");
    let json = run_compare_json(&directory, "t r --metric rmse --threshold 0.1 --diff d", 1);
    assert_eq!([&json["files"]["same.png"]["pass"], &json["files"]["dark.exr"]["pass"]], [true, false]);
    assert!(directory.join("d/dark.exr.png").exists());

    directory.write_image("r/lost.exr", &make_gray_image(8, 0.5));
    let text = run_compare(&directory, "t r", 2);
    assert_contains(&text, "lost.exr");
    assert_contains(&text, "2 compared, 0 failed, 1 could not");
}

#[test]
fn scene_is_rendered_at_size_and_dynamic_range_of_reference() {
    let directory = create_image_directory(&[("light.exr", 20, 2.0), ("shown.png", 20, 0.5)]);
    directory.write("sky.ron", "(film: (exposure: -2), lights: [Sky(radiance: 2)])");
    run_compare(&directory, "sky.ron light.exr --spp 2 --metric rmse --threshold 1e-5", 0);
    run_compare(&directory, "sky.ron shown.png --time 0.02s --metric rmse --threshold 0.004", 0);
    run_compare(&directory, "sky.ron shown.png --spp 2 --set film.exposure=-3 --metric rmse --threshold 0.004", 1);
}

#[test]
fn mask_selects_the_compared_pixels() {
    let directory = create_image_directory(&[("r.exr", 16, 0.5), ("black.png", 16, 0.0), ("narrow.png", 8, 1.0)]);
    directory.write_image("t.exr", &Image::from_fn(16, IMAGE_HEIGHT, |x, _| [if x < 4 { 0.75 } else { f32::NAN }; 3]));
    directory.write_image("mask.png", &Image::from_fn(16, IMAGE_HEIGHT, |x, _| [f32::from(x < 4); 3]));
    let json = run_compare_json(&directory, "t.exr r.exr --mask mask.png", 0);
    assert_eq!(json["rmse"], 0.25);
    assert!((json["mean_ratio"].as_f64().unwrap() - 1.5).abs() < 1e-6, "{json}");
    assert_contains(&run_compare(&directory, "t.exr r.exr --mask black.png", 2), "black everywhere");
    assert_contains(&run_compare(&directory, "t.exr r.exr --mask narrow.png", 2), "the mask is 8x12");
}

#[test]
fn dominant_outliers_are_reported_and_trimmed() {
    let directory = create_image_directory(&[("r.exr", 200, 0.5)]);
    let test = Image::from_fn(200, IMAGE_HEIGHT, |x, y| [if x < 2 && y == 0 { 500.0 } else { 0.49 }; 3]);
    directory.write_image("t.exr", &test);
    let json = run_compare_json(&directory, "t.exr r.exr", 0);
    assert!(json["relmse"].as_f64().unwrap() > 100.0 && json["trimmed"]["relmse"].as_f64().unwrap() < 1e-3, "{json}");
    assert!((json["trimmed"]["mean_ratio"].as_f64().unwrap() - 0.98).abs() < 1e-6, "{json}");
    assert_contains(json["summary"].as_str().unwrap(), "A few pixels dominate the relative MSE and the mean ratio");
}

#[test]
fn directory_report_has_totals_links_and_its_command() {
    let directory = create_image_directory(&[("t/a.exr", 8, 0.1), ("r/a.exr", 8, 0.5)]);
    directory.write("t/b.jxl", "");
    directory.write("r/b.jxl", "");
    run_compare(&directory, "t r --metric rmse --threshold 0.1 --report r.html", 2);
    let html = directory.read_text("r.html");
    for expected in [
        "1 compared, 1 failed, 1 could not be compared.",
        r##"<a href="#image-0">a.exr</a>"##,
        r#"<h2 id="image-0">a.exr: <span class="failure">FAIL</span>"#,
        "<code>tidelight compare t r --metric rmse --threshold 0.1 --report r.html</code>",
    ] {
        assert_contains(&html, expected);
    }
}
