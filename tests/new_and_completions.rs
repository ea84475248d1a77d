//! `tidelight new` and `tidelight completions` end to end.

use std::fs;

use crate::cli_runner::run_cli;
use crate::test_directory::TestDirectory;

#[test]
fn new_scene_renders_without_other_files() {
    let directory = TestDirectory::new();
    run_cli(&directory, ["new", "my scenes/été"]).assert_success();
    run_cli(&directory, ["render", "my scenes/été"])
        .assert_fails_with("is a directory, not a scene; did you mean my scenes/été");
    let stderr = run_cli(&directory, ["render", "my scenes/été/scene.ron", "--size", "32x18", "--spp", "1"])
        .assert_success()
        .stderr;
    assert!(!stderr.contains("warning"), "stderr = {stderr:?}, expected no warning");
    assert!(directory.join("scene.png").is_file());
}

#[test]
fn new_does_not_overwrite_existing_files() {
    let directory = TestDirectory::new();
    let existing_path = directory.join("scene.ron");
    fs::write(&existing_path, "mine").unwrap();
    for (target, expected_message) in [(".", "already exists"), ("scene.ron", "cannot create the directory")] {
        run_cli(&directory, ["new", target]).assert_fails_with(expected_message);
        assert_eq!(fs::read_to_string(&existing_path).unwrap(), "mine");
    }
}

#[test]
fn completions_include_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "PowerShell", "elvish"] {
        let script = run_cli(".", ["completions", shell]).assert_success().stdout;
        assert!(
            ["tidelight", "render", "spp"].iter().all(|word| script.contains(word)),
            "{shell} completions lack tidelight, render or spp"
        );
    }
    run_cli(".", ["completions", "cmd"]).assert_fails_with("bash");
}
