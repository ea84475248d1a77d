//! The memory figures of `tidelight check`, and the refusal of renders that cannot fit. Only Linux reports both.
#![cfg(target_os = "linux")]

use std::process::Command;

use crate::cli_runner::{CommandOutput, EXECUTABLE_PATH};
use crate::test_directory::TestDirectory;

const SKY_SCENE: &str = "(camera: (), lights: [Sky()], film: (size: (1024, 768)), render: (samples: 2))";

/// Runs the program with a limit on its data segment, which includes all heap allocations.
fn run_with_memory_limit(directory: &TestDirectory, limit_mebibytes: f64, arguments: &str) -> CommandOutput {
    let script = format!(r#"ulimit -d {:.0} && exec "$0" {arguments}"#, 1024.0 * limit_mebibytes);
    let mut command = Command::new("bash");
    command.args(["-c", &script, EXECUTABLE_PATH]).current_dir(directory).env("RAYON_NUM_THREADS", "2");
    CommandOutput::from_command(&mut command)
}

#[test]
fn render_with_layers_fits_in_the_memory_that_check_reports() {
    let directory = TestDirectory::new().with_file("scene.ron", SKY_SCENE);
    let listing = directory.run("check scene.ron").assert_success().stdout;
    let (prefix, _) = listing.split_once(" MiB with --layers").expect("check prints the memory with layers");
    let mebibytes: f64 = prefix.rsplit(' ').next().unwrap().parse().unwrap();
    let arguments = "render scene.ron --layers --device cpu -o image.exr";
    run_with_memory_limit(&directory, 1.2 * mebibytes, arguments).assert_success();
    run_with_memory_limit(&directory, 0.8 * mebibytes, arguments).assert_fails_with("1024x768 film");
}

#[test]
fn instances_beyond_the_memory_limit_are_refused() {
    let build_group = |name: &str, object: &str| {
        format!(r#"(name: "{name}", hidden: true, shape: Group(objects: [{}]))"#, [object; 500].join(","))
    };
    let row = build_group("row", "(shape: Sphere())");
    let grid = build_group("grid", r#"(shape: Instance(of: "row"))"#);
    let scene = format!(r#"(camera: (), lights: [Sky()], objects: [{row}, {grid}, (shape: Instance(of: "grid"))])"#);
    let directory = TestDirectory::new().with_file("scene.ron", &scene);
    run_with_memory_limit(&directory, 100.0, "check scene.ron").assert_fails_with("250000 surfaces");
}
