//! A render survives earlier and concurrent checkpoints, and the loss of its output directory.

use std::fs;

use super::{create_scene_directory, get_json_number, list_output_files};
use crate::cli_runner::assert_contains;
#[cfg(unix)]
use crate::{
    child_process::{ChildProcessGuard, wait_until},
    test_directory::TestDirectory,
};

#[test]
fn omitting_resume_repeatedly_keeps_every_checkpoint() {
    let directory = create_scene_directory();
    let render = |sample_count: u32| {
        directory
            .run_successfully(&format!("render scene.ron --size 4x4 --checkpoint kept --spp {sample_count}"))
            .stderr
    };
    render(16);
    let long_checkpoint = directory.read("kept");
    assert_contains(&render(2), "which is now in kept.previous;");
    assert_contains(&render(1), "which is now in kept.previous.2;");
    assert_contains(&render(1), "which is now in kept.previous.3;");
    assert!(directory.read("kept.previous") == long_checkpoint, "the first checkpoint was overwritten");
}

/// Starts a render that refreshes continually, and waits for its first checkpoint.
#[cfg(unix)]
fn spawn_unbounded_render(directory: &TestDirectory) -> ChildProcessGuard {
    fs::create_dir(directory.join("out")).unwrap();
    let command_line = "render scene.ron --size 4x4 --spp 1000000000 --refresh 1ms -o out/a.pfm";
    let process = ChildProcessGuard::spawn(directory.build_command(command_line));
    wait_until("out/a.pfm exists", || directory.join("out/a.pfm").exists());
    process
}

#[cfg(unix)]
#[test]
fn render_is_saved_elsewhere_if_its_directory_is_gone() {
    let directory = create_scene_directory();
    let process = spawn_unbounded_render(&directory);
    fs::rename(directory.join("out"), directory.join("was-out")).unwrap();
    let output = process.stop_with_signal("TERM");
    assert_eq!(output.status.code(), Some(2));

    let recovery_name = &list_output_files(&directory)[0];
    let stderr = String::from_utf8_lossy(&output.stderr);
    for name in ["a.pfm", "a.checkpoint"] {
        assert_contains(&stderr, &format!("{recovery_name}/{name} instead"));
    }
    let summary = directory.run_json(&format!("merge {recovery_name}/a.checkpoint -o merged.pfm"));
    assert!(get_json_number(&summary, "samples") > 0.0, "summary = {summary}, expected samples");
    directory.assert_files_equal(&format!("{recovery_name}/a.pfm"), "merged.pfm");
}

#[cfg(unix)]
#[test]
fn checkpoint_of_a_concurrent_render_is_kept() {
    let directory = create_scene_directory();
    directory.run_successfully("render scene.ron --spp 1 --checkpoint other");
    let other_checkpoint = directory.read("other");
    let process = spawn_unbounded_render(&directory);
    // A refresh that is under way may replace the file, so this repeats until one has seen it.
    wait_until("the render switches to another checkpoint name", || {
        if directory.read("out/a.checkpoint") != other_checkpoint {
            directory.write("other", &other_checkpoint);
            fs::rename(directory.join("other"), directory.join("out/a.checkpoint")).unwrap();
        }
        directory.join("out/a.checkpoint.2").exists()
    });
    assert_contains(&String::from_utf8_lossy(&process.stop_with_signal("TERM").stderr), "--resume out/a.checkpoint.2");
    assert!(directory.read("out/a.checkpoint") == other_checkpoint, "the other render's checkpoint was overwritten");
}
