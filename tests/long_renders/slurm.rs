//! The scripts in slurm/, run with the environment variables of a Slurm array task.

use std::process::Command;

use super::{create_scene_directory, list_output_files};
use crate::cli_runner::{CommandOutput, EXECUTABLE_PATH};
use crate::test_directory::TestDirectory;

fn run_array_task(directory: &TestDirectory, script: &str, task_id: &str, command_line: &str) {
    let mut command = Command::new("bash");
    command.arg(format!("{}/slurm/{script}.sbatch", env!("CARGO_MANIFEST_DIR"))).args(command_line.split(' '));
    command.current_dir(directory).envs([
        ("TIDELIGHT", EXECUTABLE_PATH),
        ("SLURM_ARRAY_TASK_ID", task_id),
        ("SLURM_CPUS_ON_NODE", "2"),
    ]);
    CommandOutput::from_command(&mut command).assert_success();
}

#[test]
fn requeued_shard_task_resumes_its_checkpoint() {
    let directory = create_scene_directory();
    run_array_task(&directory, "shards", "2", "3 out scene.ron --spp 24");
    run_array_task(&directory, "shards", "2", "3 out scene.ron --spp 3");
    directory.run_successfully("merge out/2-of-3.checkpoint -o task.pfm");
    directory.run_successfully("render scene.ron --spp 24 --shard 2/3 -o direct.pfm");
    directory.assert_files_equal("task.pfm", "direct.pfm");
}

#[test]
fn frame_task_renders_the_frame_of_its_task_id() {
    let directory = create_scene_directory();
    run_array_task(&directory, "frames", "7", "scene.ron -o ##.png");
    assert_eq!(list_output_files(&directory), ["07.png"]);
}
