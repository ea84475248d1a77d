//! `--checkpoint` and `--resume`.

use std::fs;

use super::{FLOOR_OBJ, SCENE, create_scene_directory, get_json_number, list_output_files};
use crate::test_directory::TestDirectory;

fn create_directory_with_checkpoint() -> TestDirectory {
    let directory = create_scene_directory();
    directory.run_successfully("render scene.ron --checkpoint kept");
    directory
}

#[test]
fn short_render_writes_no_checkpoint() {
    let directory = create_scene_directory();
    directory.run_successfully("render scene.ron");
    assert_eq!(list_output_files(&directory), ["scene.png"]);
}

#[test]
fn resume_in_another_directory_with_other_tone_mapping_is_bit_identical() {
    let original_directory = create_directory_with_checkpoint();
    let resume_directory = create_scene_directory();
    resume_directory.write("kept", original_directory.read("kept"));
    resume_directory
        .write("scene.ron", SCENE.replace("film: (", "// Brighter\nfilm: (exposure: 1, tone_map: Filmic, "));
    let summary = resume_directory.run_json("render scene.ron --resume kept --spp 27 --threads 3 -o resumed.pfm");
    assert!((get_json_number(&summary, "samples") - 27.0).abs() < 1.0, "summary = {summary}, expected 27 samples");
    original_directory.run_successfully("render scene.ron --spp 27 --threads 1 -o unbroken.pfm");
    assert!(
        resume_directory.read("resumed.pfm") == original_directory.read("unbroken.pfm"),
        "the resumed image differs from the uninterrupted render"
    );

    // The resumed run updated the checkpoint, and a sample count that is already exceeded adds no samples.
    resume_directory.run_successfully("render scene.ron --resume kept --spp 1 -o again.pfm");
    assert!(
        resume_directory.read("again.pfm") == original_directory.read("unbroken.pfm"),
        "the resumed image differs from the uninterrupted render"
    );
    assert_eq!(list_output_files(&resume_directory), ["again.pfm", "kept", "resumed.pfm"]);
}

#[test]
fn resume_error_names_the_changed_field_or_asset() {
    let directory = create_directory_with_checkpoint();
    let resume_command = "render scene.ron --resume kept";
    let original_bytes = directory.read("kept");
    directory.assert_fails_with(
        &format!("{resume_command} --size 8x8"),
        "kept: is of another render: the scene's `film.size`",
    );
    directory.assert_fails_with(&format!("{resume_command} --seed 1"), "`render.seed` has changed");
    directory
        .assert_fails_with(&format!("{resume_command} --set objects[1].material=gold"), "`objects[1]` has changed");
    directory.assert_fails_with(&format!("{resume_command} --shard 1/2"), "holds shard 1/1, not shard 1/2");
    directory.assert_fails_with(&format!("{resume_command} --layers -o a.exr"), "kept: has no layers");
    directory.write("floor.mtl", "newmtl clay\nKd 0.6 0.5 0.5\n");
    directory.assert_fails_with(resume_command, "floor.mtl has changed");
    directory.write("floor.obj", FLOOR_OBJ.replace("v 3 0 3", "v 4 0 3"));
    directory.assert_fails_with(resume_command, "floor.obj has changed");
    assert!(directory.read("kept") == original_bytes);
}

#[test]
fn corrupt_checkpoint_error_names_the_file() {
    let directory = create_directory_with_checkpoint();
    let bytes = directory.read("kept");
    directory.write("cut", &bytes[..bytes.len() / 2]);
    directory.write("empty", "");
    for (name, expected_message) in [
        ("cut", "is damaged"),
        ("empty", "is damaged"),
        ("floor.obj", "is not a Tidelight"),
        ("lost", "cannot be read"),
    ] {
        directory
            .assert_fails_with(&format!("render scene.ron --resume {name}"), &format!("{name}: {expected_message}"));
        directory.assert_fails_with(&format!("merge {name} -o a.png"), &format!("{name}: {expected_message}"));
    }
}

#[test]
fn resume_without_layers_flag_preserves_layers() {
    let directory = create_scene_directory();
    directory.run_successfully("render scene.ron --layers --checkpoint kept -o first.exr");
    directory.run_successfully("render scene.ron --resume kept --spp 16");
    directory.run_successfully("merge kept --layers -o resumed.exr --exposure 3");
    directory.run_successfully("render scene.ron --layers --spp 16 -o unbroken.exr");
    directory.assert_files_equal("resumed.exr", "unbroken.exr");
}

#[test]
fn new_checkpoint_overwrites_no_existing_data() {
    let directory = create_directory_with_checkpoint();
    let original_bytes = directory.read("kept");
    directory.run_successfully("render scene.ron --checkpoint kept --spp 1");
    assert!(directory.read("kept.previous") == original_bytes && directory.read("kept") != original_bytes);
    directory.assert_fails_with("render scene.ron --checkpoint scene.ron", "scene.ron: is not a Tidelight checkpoint");
    directory.assert_fails_with("render scene.ron --checkpoint a.png -o a.png", "cannot have the name of an image");
    directory.assert_fails_with("render scene.ron --checkpoint nowhere/kept", "there is no directory nowhere");
}

#[test]
fn version_1_checkpoint_merges_and_resumes() {
    let directory = create_scene_directory();
    for name in ["scene.ron", "floor.obj", "version-1.checkpoint", "version-1.exr"] {
        directory.write(name, fs::read(format!("{}/tests/checkpoints/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap());
    }
    let stored_summary = directory.run_json("merge version-1.checkpoint --layers -o merged.exr");
    assert_eq!(directory.read_image("merged.exr"), directory.read_image("version-1.exr"));
    directory.run_successfully("render scene.ron --resume version-1.checkpoint -o same.exr");
    assert_eq!(directory.read_image("same.exr"), directory.read_image("version-1.exr"));
    let resumed_summary = directory.run_json("render scene.ron --resume version-1.checkpoint --spp 64");
    assert!(
        get_json_number(&resumed_summary, "noise") < get_json_number(&stored_summary, "noise"),
        "resumed = {resumed_summary}, expected less noise than {stored_summary}"
    );
}
