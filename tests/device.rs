//! The `--device` flag.

use serde_json::Value;

use crate::cli_runner::{CommandOutput, assert_contains};
use crate::test_directory::TestDirectory;

fn create_scene_directory() -> TestDirectory {
    TestDirectory::new().with_file("a.ron", "(film: (size: (8, 6)), render: (samples: 1), lights: [Sky()])")
}

fn run_without_gpu(directory: &TestDirectory, command_line: &str) -> CommandOutput {
    CommandOutput::from_command(directory.build_command(command_line).env("CUDA_VISIBLE_DEVICES", "-1"))
}

#[test]
fn summary_names_the_device() {
    let directory = create_scene_directory();
    for flags in ["", " --device auto", " --device CPU"] {
        let summary: Value =
            serde_json::from_str(&run_without_gpu(&directory, &format!("render a.ron --json{flags}")).stdout).unwrap();
        assert_eq!(summary["device"], "cpu");
    }
    assert_contains(&run_without_gpu(&directory, "render a.ron").stderr, "Device   cpu");
}

#[test]
fn unavailable_device_fails_before_writing_files() {
    for command in ["render a.ron", "tune a.ron", "view a.ron --no-open"] {
        for (device, expected_message) in [("cuda", "cannot use CUDA"), ("metal", "expected auto, cpu or cuda")] {
            let directory = create_scene_directory();
            run_without_gpu(&directory, &format!("{command} --device {device}")).assert_fails_with(expected_message);
            assert_eq!(directory.list_files(), ["a.ron"], "files after `{command} --device {device}`");
        }
    }
}
