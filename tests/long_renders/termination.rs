//! The `--noise` stopping criterion and the `--memory` limit.

use tidelight::imaging::compare::relative_mse;

use super::{create_scene_directory, get_json_number};

#[test]
fn noise_target_stops_the_render_and_predicts_the_true_error() {
    let directory = create_scene_directory();
    let initial_noise = get_json_number(&directory.run_json("render scene.ron --spp 64"), "noise");
    let command_line = format!("render scene.ron --noise {}%", 100.0 * initial_noise / 2.0);
    let summary = directory.run_json(&format!("{command_line} -o a.pfm"));
    assert!(
        (0.45..=0.5).contains(&(get_json_number(&summary, "noise") / initial_noise)),
        "summary = {summary}, expected noise of 0.45 to 0.5 times {initial_noise}"
    );

    directory.run_successfully(&format!("{command_line} --seed 1 -o b.pfm"));
    let error = (relative_mse(&directory.read_image("a.pfm"), &directory.read_image("b.pfm")) / 2.0).sqrt();
    assert!(
        (0.25..1.5).contains(&(error / get_json_number(&summary, "noise"))),
        "error = {error}, expected 0.25 to 1.5 times the noise in {summary}"
    );
    assert_eq!(get_json_number(&directory.run_json(&format!("{command_line} --spp 64")), "noise"), initial_noise);
}

#[test]
fn memory_limit_caps_photons_per_batch() {
    let count_emitted_photons = |memory_flag: &str| {
        let summary = create_scene_directory()
            .run_json(&format!("render scene.ron --spp 1 --set photons.caustic.count=2e5 {memory_flag}"));
        summary["photons"].as_array().unwrap().iter().map(|count| get_json_number(count, "emitted")).sum::<f64>()
    };
    let [unlimited_count, count_at_1m, count_at_2m] = ["", "--memory 1M", "--memory 2M"].map(count_emitted_photons);
    assert!(
        unlimited_count >= 2e5 && count_at_2m < 0.5 * unlimited_count && (count_at_2m / count_at_1m - 2.0).abs() < 0.01,
        "unlimited_count = {unlimited_count}, count_at_1m = {count_at_1m}, count_at_2m = {count_at_2m}; expected at least 2e5, and capped counts below half of it in the ratio 1:2"
    );
}
