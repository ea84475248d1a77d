//! Signals, write failures and closed output streams during a render.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use super::{create_scene_directory, get_json_number, list_output_files};
use crate::child_process::{ChildProcessGuard, wait_until};
use crate::cli_runner::{CommandOutput, EXECUTABLE_PATH, assert_contains};
use crate::test_directory::TestDirectory;

const UNBOUNDED_RENDER_ARGS: &str = "render scene.ron --spp 1000000000 --refresh 1ms";

/// Spawns `command`, and waits until it has created the file `name`.
fn spawn_and_wait_for_file(directory: &TestDirectory, command: Command, name: &str) -> ChildProcessGuard {
    let mut process = ChildProcessGuard::spawn(command);
    wait_for_file(directory, &mut process, name);
    process
}

fn wait_for_file(directory: &TestDirectory, process: &mut ChildProcessGuard, name: &str) {
    wait_until(&format!("{name} exists"), || {
        assert!(process.is_running(), "the process exited, expected it to create {name} and keep running");
        directory.join(name).exists()
    });
}

/// Returns a shell command that runs `setup` and then replaces itself with `tidelight`.
fn build_shell_command(directory: &TestDirectory, setup: &str, command_line: &str) -> Command {
    let mut command = Command::new("sh");
    command.current_dir(directory).args(["-c", &format!("{setup}; exec \"$0\" {command_line}"), EXECUTABLE_PATH]);
    command
}

/// Returns a sample count slightly above that of `checkpoint`, and writes its image to `partial.pfm`.
fn compute_resume_sample_count(directory: &TestDirectory, checkpoint: &str) -> u32 {
    (1.1 * get_json_number(&directory.run_json(&format!("merge {checkpoint} -o partial.pfm")), "samples")) as u32 + 11
}

#[test]
fn render_resumes_bit_identically_after_any_signal() {
    for (signal_name, signal_number) in [("INT", 2), ("TERM", 15), ("KILL", 9)] {
        let directory = create_scene_directory();
        let output = spawn_and_wait_for_file(
            &directory,
            directory.build_command(&format!("{UNBOUNDED_RENDER_ARGS} -o a.pfm --json")),
            "a.pfm",
        )
        .stop_with_signal(signal_name);
        assert_eq!(output.status.signal(), Some(signal_number));
        let sample_count = compute_resume_sample_count(&directory, "a.checkpoint");
        if signal_name != "KILL" {
            directory.assert_files_equal("a.pfm", "partial.pfm");
            assert_contains(&String::from_utf8_lossy(&output.stdout), r#""interrupted": true"#);
            assert_contains(&String::from_utf8_lossy(&output.stderr), "--resume a.checkpoint");
        }
        directory.run_successfully(&format!("render scene.ron --spp {sample_count} --resume a.checkpoint -o a.pfm"));
        directory.run_successfully(&format!("render scene.ron --spp {sample_count} -o unbroken.pfm"));
        directory.assert_files_equal("a.pfm", "unbroken.pfm");
    }
}

#[test]
fn render_under_nohup_survives_sighup() {
    let directory = create_scene_directory();
    let mut process = spawn_and_wait_for_file(
        &directory,
        build_shell_command(&directory, "trap '' HUP", UNBOUNDED_RENDER_ARGS),
        "scene.png",
    );
    process.send_signal("HUP");
    // Wait for two refreshes, because a render that stops also writes one final image.
    for _ in 0..2 {
        std::fs::remove_file(directory.join("scene.png")).unwrap();
        wait_for_file(&directory, &mut process, "scene.png");
    }
    assert_eq!(process.stop_with_signal("TERM").status.signal(), Some(15));
}

#[test]
fn interrupted_frame_writes_no_image_and_resumes() {
    let directory = create_scene_directory();
    let command = directory.build_command(&format!("{UNBOUNDED_RENDER_ARGS} --frames 3..5 -o f#.pfm"));
    assert_eq!(
        spawn_and_wait_for_file(&directory, command, "f3.checkpoint").stop_with_signal("TERM").status.signal(),
        Some(15)
    );
    assert_eq!(list_output_files(&directory), ["f3.checkpoint"]);

    // With `--spp 1` already exceeded, the frame equals `partial.pfm` only if the checkpoint was resumed.
    directory.run_successfully("merge f3.checkpoint -o partial.pfm");
    directory.assert_fails_with("render scene.ron --frames 3..5 --fps 30 -o f#.pfm", "`render.time` has changed");
    directory.run_successfully("render scene.ron --spp 1 --frames 3..5 -o f#.pfm");
    assert_eq!(directory.read_image("f3.pfm"), directory.read_image("partial.pfm"));
    assert_eq!(list_output_files(&directory), ["f3.pfm", "f4.pfm", "partial.pfm"]);
}

#[test]
fn write_failure_keeps_previous_files_and_rendering_continues() {
    let directory = create_scene_directory();
    directory.run_successfully("render scene.ron --checkpoint kept -o a.pfm");
    let contents_before = ["kept", "a.pfm"].map(|name| directory.read(name));
    for flag in ["--resume", "--checkpoint"] {
        let command_line = format!("render scene.ron {flag} kept --spp 32 --refresh 0.001ms -o a.pfm");
        let mut command = build_shell_command(&directory, "trap '' XFSZ; ulimit -f 1", &command_line);
        let stderr = CommandOutput::from_command(&mut command).assert_exit_code(2).stderr;
        assert_contains(&stderr, "kept: cannot be written");
        assert_contains(&stderr, "rendering goes on");
        assert!(
            ["kept", "a.pfm"].map(|name| directory.read(name)) == contents_before,
            "{flag}: a failed write changed the checkpoint or the image"
        );
        assert_eq!(list_output_files(&directory), ["a.pfm", "kept"]);
    }
}

#[test]
fn closed_output_streams_do_not_change_exit_code() {
    let directory = create_scene_directory();
    // A missing MTL file causes a warning on stderr.
    std::fs::remove_file(directory.join("floor.mtl")).unwrap();
    for (command_line, expected_code) in [
        ("render scene.ron --shard 1/2", 0),
        ("render scene.ron --json", 0),
        ("render scene.ron --frames 0..2", 0),
        ("merge scene-1-of-2.checkpoint -o a.png", 0),
        ("render lost.ron", 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status =
            directory.build_command(command_line).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(expected_code), "{command_line}");
    }
}

#[test]
fn long_time_limit_overrides_sample_count() {
    let directory = create_scene_directory();
    let command = directory.build_command("render scene.ron --time 3600s --set render.samples=1 --refresh 1ms");
    let mut process = spawn_and_wait_for_file(&directory, command, "scene.checkpoint");
    wait_until("the checkpoint holds more than 16 samples", || {
        assert!(process.is_running(), "the render stopped, expected it to run for 3600 s");
        get_json_number(&directory.run_json("merge scene.checkpoint -o partial.pfm"), "samples") > 16.0
    });
}
