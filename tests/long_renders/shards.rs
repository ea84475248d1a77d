//! `--shard` and `tidelight merge`.

use tidelight::imaging::Image;
use tidelight::imaging::compare::relative_mse;

use super::{create_scene_directory, get_json_number, list_output_files};
use crate::cli_runner::assert_contains;
use crate::test_directory::TestDirectory;

/// Renders every shard, and returns the checkpoint names.
fn render_shards(directory: &TestDirectory, shard_count: u32, flags: &str) -> Vec<String> {
    let render_shard = |shard| {
        directory.run_successfully(&format!("render scene.ron --shard {shard}/{shard_count} {flags}"));
        format!("scene-{shard}-of-{shard_count}.checkpoint")
    };
    (1..=shard_count).map(render_shard).collect()
}

/// Each shard has 128 samples. With far fewer, too large a fraction of them would train the emission guiding.
#[test]
fn merged_shards_match_a_single_render_and_missing_shards_only_add_noise() {
    const MAX_RMS_ERROR_RATIO: f64 = 1.2;
    let reference_directory = create_scene_directory();
    // One rare glint at the ball's silhouette would decide the ratios.
    const SCENE_FLAGS: &str = "--size 48x36 --set render.delta_light_glints=false";
    reference_directory
        .run_successfully(&format!("render scene.ron {SCENE_FLAGS} --spp 3072 --seed 1 -o reference.pfm"));
    let reference = reference_directory.read_image("reference.pfm");
    let sum_radiance = |image: &Image| image.pixels.as_flattened().iter().sum::<f32>();

    // Sum over several seeds, because the error ratio of one has a standard deviation of about 0.06.
    let mut merged_error_sum = 0.0;
    let mut single_error_sum = 0.0;
    for seed in [0, 2, 3, 4] {
        let directory = create_scene_directory();
        let flags = format!("{SCENE_FLAGS} --spp 512 --seed {seed}");
        let names = render_shards(&directory, 4, &flags);
        assert_eq!(list_output_files(&directory), names);
        let summary = directory.run_json(&format!("merge {} -o merged.pfm", names.join(" ")));
        let sample_count = get_json_number(&summary, "samples");
        assert!((sample_count - 512.0).abs() < 16.0, "seed {seed}: sample_count = {sample_count}, expected 512 ± 16");
        let warning = directory.run_successfully(&format!("merge {} {} -o half.pfm", names[2], names[0])).stderr;
        assert_contains(&warning, "only 2 of 4 shards");
        assert_contains(&warning, "missing: 2, 4");
        directory.run_successfully(&format!("render scene.ron {flags} -o single.pfm"));

        let images = ["merged.pfm", "half.pfm", "single.pfm"].map(|name| directory.read_image(name));
        let [merged_error, half_error, single_error] = images.each_ref().map(|image| relative_mse(image, &reference));
        let half_ratio = sum_radiance(&images[1]) / sum_radiance(&reference);
        assert!((half_ratio - 1.0).abs() < 0.01, "seed {seed}: half_ratio = {half_ratio}, expected 1 ± 0.01");
        assert!(merged_error < half_error, "seed {seed}: merged_error = {merged_error}, expected < {half_error}");
        merged_error_sum += merged_error;
        single_error_sum += single_error;
    }
    let rms_error_ratio = (merged_error_sum / single_error_sum).sqrt();
    assert!(
        rms_error_ratio < MAX_RMS_ERROR_RATIO,
        "rms_error_ratio = {rms_error_ratio}, expected < {MAX_RMS_ERROR_RATIO}"
    );
}

#[test]
fn shard_resumes_bit_identically() {
    let directory = create_scene_directory();
    directory.run_successfully("render scene.ron --shard 2/3 --spp 24");
    directory.run_successfully("render scene.ron --shard 2/3 --spp 60 --resume scene-2-of-3.checkpoint -o resumed.pfm");
    directory.run_successfully("render scene.ron --shard 2/3 --spp 60 -o unbroken.pfm");
    directory.assert_files_equal("resumed.pfm", "unbroken.pfm");
}

#[test]
fn merge_uses_scene_tone_mapping_unless_overridden() {
    let directory = create_scene_directory();
    directory.run_successfully(
        "render scene.ron --set film.exposure=-1 --set film.tone_map=Filmic --checkpoint kept -o dim.png",
    );
    directory.run_successfully("render scene.ron -o plain.png");
    directory.run_successfully("merge kept -o merged.png");
    directory.assert_files_equal("merged.png", "dim.png");
    directory.run_successfully("merge kept -o merged.png --exposure 0 --tone-map Clamp");
    directory.assert_files_equal("merged.png", "plain.png");
}

#[test]
fn merge_rejects_duplicate_and_mismatched_shards() {
    let directory = create_scene_directory();
    directory.run_successfully("render scene.ron --shard 1/2 --checkpoint first");
    directory.write("copy", directory.read("first"));
    directory.run_successfully("render scene.ron --shard 2/3 --checkpoint third");
    directory.run_successfully("render scene.ron --shard 2/2 --checkpoint moved --set camera.fov=20");
    directory.write("floor.mtl", "newmtl clay\nKd 0.1 0.1 0.1\n");
    directory.run_successfully("render scene.ron --shard 2/2 --checkpoint dark");
    for (other, expected_message) in [
        ("copy", "copy: holds shard 1/2, and so does first"),
        ("third", "third: is not of the same render as first: the number of shards differs"),
        ("moved", "the scene's `camera` differs"),
        ("dark", "floor.mtl differs"),
    ] {
        directory.assert_fails_with(&format!("merge first {other} -o a.png"), expected_message);
    }
    assert!(!directory.join("a.png").exists());
    directory.assert_fails_with("render scene.ron --shard 1/9", "9 shards cannot share 8 samples");
}
