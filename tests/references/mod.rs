//! Compares renders with the converged images in references/.

mod case;
mod reference_error;

use std::fs;
use std::path::{Path, PathBuf};

use case::ReferenceCase;
use reference_error::ReferenceError;
use tidelight::imaging::compare::{Comparison, Range, Report};
use tidelight::imaging::{Image, Look, Output};

use crate::test_directory::TestDirectory;

/// Compares each image with its case's reference. On failure, writes an HTML report to `report_path` and returns one
/// line per failed case.
fn compare_with_references(
    renders: impl IntoIterator<Item = (ReferenceCase, Result<Image, String>)>,
    report_path: &Path,
) -> Result<(), String> {
    let mut report = Report::new("Renders that differ from their references", None);
    let mut failures = Vec::new();
    fs::remove_file(report_path).ok();
    for (case, image) in renders {
        match case.load_reference().and_then(|reference| Ok((image?, reference))) {
            Ok((image, reference)) => {
                let error = ReferenceError::new(&image, &reference);
                let line = format!("{}: {error}", case.name);
                println!("{line}");
                if !error.is_within_tolerance() {
                    let reference = reference.resized([image.width, image.height]);
                    report.add(&line, &Comparison::new(image, reference, Range::High).unwrap()).unwrap();
                    failures.push(line);
                }
            }
            Err(message) => {
                report.add_error(&case.name, &message);
                failures.push(format!("{}: {message}", case.name));
            }
        }
    }
    if failures.is_empty() {
        return Ok(());
    }
    report.into_page().write(report_path).unwrap();
    Err(format!("{}\nSee {}", failures.join("\n"), report_path.display()))
}

fn assert_all_match(group: &str, cases: Vec<ReferenceCase>) {
    assert!(!cases.is_empty(), "group {group} has no cases");
    let report_path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("references-{group}.html"));
    let renders = cases.into_iter().map(|case| (case.clone(), case.render_test_image().map(|rendered| rendered.image)));
    compare_with_references(renders, &report_path).unwrap_or_else(|failures| panic!("{failures}"));
}

#[test]
fn feature_scenes_match_mitsuba() {
    assert_all_match("features", ReferenceCase::list_group_cases("features"));
}

#[test]
fn race_scenes_match_unbiased_renders() {
    assert_all_match("race", ReferenceCase::list_group_cases("race"));
}

#[test]
fn shipped_scenes_match_their_references() {
    if std::env::var_os("UPDATE_REFERENCES").is_some() {
        write_missing_references();
    }
    assert_all_match("shipped", ReferenceCase::list_gallery_cases());
}

/// Asserts that `case` passes, and that it fails with a report after each value is replaced by `inject_fault(value,
/// layer_value)`.
fn assert_fault_detected(case: ReferenceCase, layer: &str, inject_fault: fn(f32, f32) -> f32) {
    let rendered = case.render_test_image().unwrap();
    let directory = TestDirectory::new();
    let report_path = directory.join("report.html");
    let mut faulty_image = rendered.image.clone();
    let layer = rendered.layers.iter().find(|candidate| candidate.name == layer).unwrap();
    for (index, pixel) in faulty_image.pixels.iter_mut().enumerate() {
        *pixel = [0, 1, 2].map(|channel| inject_fault(pixel[channel], layer.channels[channel].1[index]));
    }
    assert_eq!(compare_with_references([(case.clone(), Ok(rendered.image))], &report_path), Ok(()));
    assert!(!report_path.exists());
    assert!(compare_with_references([(case.clone(), Ok(faulty_image))], &report_path).is_err());
    assert!(fs::read_to_string(report_path).unwrap().contains(&case.name));
}

#[test]
fn three_percent_brightness_error_is_detected() {
    assert_fault_detected(ReferenceCase::from_directory("race", "pool"), "direct", |value, _| 1.03 * value);
    assert_fault_detected(ReferenceCase::from_directory("features", "plastics"), "direct", |value, _| 0.97 * value);
}

#[test]
fn dropped_volume_layer_is_detected() {
    assert_fault_detected(ReferenceCase::from_directory("race", "shafts"), "volume", |value, volume| value - volume);
}

#[test]
fn double_counted_caustic_is_detected() {
    assert_fault_detected(ReferenceCase::from_directory("race", "spheres"), "caustic", |value, caustic| {
        value + caustic
    });
}

#[test]
fn missing_reference_fails() {
    let directory = TestDirectory::new();
    let mut case = ReferenceCase::from_directory("features", "shapes");
    case.reference_paths = vec![PathBuf::from("lost.exr")];
    let failure =
        compare_with_references([(case, Ok(Image::from_fn(8, 6, |_, _| [1.0; 3])))], &directory.join("report.html"));
    assert!(failure.unwrap_err().contains("lost.exr"));
}

/// Renders the reference of each gallery scene that has none into references/shipped.
fn write_missing_references() {
    for case in ReferenceCase::list_gallery_cases().into_iter().filter(|case| !case.reference_paths[0].exists()) {
        Output::create(&case.reference_paths[0])
            .unwrap()
            .write(&case.render_reference(), &Look::default(), &[])
            .unwrap();
    }
}
