//! Emission guiding keeps the noise independent of the parts of a scene that are out of view.

use super::flat_water::{DIRECT_IRRADIANCE, build_flat_water_scene};
use super::{TestScene, assert_relative_eq, compute_mean, iter_gray_values};
use tidelight::imaging::Image;

pub struct NoiseStatistics {
    pub mean: f64,
    /// The RMS of the per-pixel standard deviations, divided by `mean`.
    pub relative_std_dev: f64,
}

/// Estimates the statistics from renders with independent seeds.
pub fn measure_mean_and_relative_std_dev(scene: &TestScene) -> NoiseStatistics {
    // Low sample counts need more seeds for a stable variance estimate.
    let seed_count = u64::from(64 / scene.0.render.samples).max(4);
    let render_with_seed =
        |seed| scene.with_edit(|scene| scene.render.seed = scene.render.seed * seed_count + seed).render_image();
    let images: Vec<Image> = (0..seed_count).map(render_with_seed).collect();
    let squared_differences = images
        .windows(2)
        .flat_map(|pair| iter_gray_values(&pair[0]).zip(iter_gray_values(&pair[1])))
        .map(|(a, b)| (a - b).powi(2));
    let variance = squared_differences.sum::<f64>() / (2 * (images.len() - 1) * images[0].pixels.len()) as f64;
    let mean = images.iter().map(compute_mean).sum::<f64>() / seed_count as f64;
    NoiseStatistics { mean, relative_std_dev: variance.sqrt() / mean }
}

#[track_caller]
fn assert_noise_within_factor(label: &str, scene: &TestScene, baseline_scene: &TestScene, max_noise_ratio: f64) {
    let [measured, baseline] = [scene, baseline_scene].map(measure_mean_and_relative_std_dev);
    assert_relative_eq(label, measured.mean, baseline.mean);
    let noise = measured.relative_std_dev;
    let baseline_noise = baseline.relative_std_dev;
    println!("{label}: noise = {noise:.4}, baseline_noise = {baseline_noise:.4}");
    assert!(
        noise <= max_noise_ratio * baseline_noise,
        "{label}: noise = {noise}, expected <= {max_noise_ratio} * {baseline_noise}"
    );
}

fn build_empty_scene(samples: u32) -> TestScene {
    TestScene::new(samples).with_override("film.size=(32, 32)")
}

#[test]
fn enclosed_lights_do_not_increase_noise_of_sunlit_pool() {
    let pool = build_empty_scene(16)
        .with_object(r#"shape: Water(size: (6, 6), wind: (wavelengths: (0.6, 1.5))), material: "water""#)
        .with_plane("grey", -1.0)
        .with_object(r#"shape: Box(size: (3, 3, 3)), material: "white", position: (8, 1, 0)"#)
        .with_object(r#"shape: Sphere(radius: 0.4), material: "glass", position: (8, 0.5, 0)"#)
        .with_delta_sun(30.0);
    let format_light =
        |index: u32| format!("Point(position: ({}, 2, 0), intensity: 100)", 7.0 + 0.04 * f64::from(index));
    for (view, height) in [("in the water", -0.3), ("from the air", 2.0)] {
        let pool = pool.with_camera(format!("position: (0, {height}, 0.5), target: (0, -1, 0)"));
        assert_noise_within_factor(
            view,
            &(0..50).fold(pool.clone(), |scene, index| scene.with_light(format_light(index))),
            &pool,
            1.5,
        );
    }
}

#[test]
fn ground_size_does_not_increase_caustic_noise() {
    let build_scene = |width: u32| {
        build_empty_scene(16)
            .with_object(format!(r#"shape: Rectangle(size: ({width}, {width})), material: "grey""#))
            .with_object(r#"shape: Sphere(radius: 0.025), material: "glass", position: (0, 0.05, 0)"#)
            .with_delta_sun(45.0)
            .with_camera("position: (0.05, 0.1, 0.02), target: (0.05, 0, 0), fov: 30")
    };
    assert_noise_within_factor("1 km", &build_scene(1000), &build_scene(1), 1.5);
}

#[test]
fn close_up_of_lake_has_equal_mean_and_noise() {
    let lake = build_flat_water_scene("dark")
        .with_override("objects[0].shape=Rectangle(size: (50, 50))")
        .with_override("film.size=(32, 32)");
    let lake = lake.with_delta_sun(30.0).with_samples(4).with_max_depth(4);
    for (view, height) in [("in the water", -0.5), ("from the air", 1.0)] {
        let close = lake.with_top_down_camera([7.0, height, -3.0], 0.1);
        let pond = close.with_override("objects[0].shape.size=(3, 3)").with_override("objects[0].position=(7, 0, -3)");
        // The noise estimates themselves vary by a few percent.
        assert_noise_within_factor(view, &close, &pond, 1.15);
    }
    assert_relative_eq(
        "close-up",
        lake.with_top_down_camera([7.0, -0.5, -3.0], 0.1).measure_irradiance(),
        DIRECT_IRRADIANCE[1],
    );
}
