//! Path reuse between neighbouring pixels (Bekaert, Sbert and Halton 2002) is unbiased and reduces noise.

use super::noise::measure_mean_and_relative_std_dev;
use super::{TestScene, assert_images_match, assert_within_tolerance, compute_mean, extract_layer, iter_gray_values};

/// Returns a room in which neighbouring pixels differ in albedo, normal and visibility.
fn build_room_scene(samples: u32) -> TestScene {
    let room = TestScene::new(samples)
        .with_material("red", "Diffuse(color: (0.8, 0, 0))")
        .with_material("shiny", "Plastic(color: (0.1, 0.6, 0.7), roughness: 0.1)")
        .with_material("gauze", "Mask(material: Diffuse(), opacity: 0.5)")
        .with_object(r#"shape: Box(size: (3, 2, 3)), material: "white""#)
        .with_object(r#"shape: Rectangle(size: (1, 1)), material: "gauze", position: (0.3, 0.4, 0)"#)
        .with_object(r#"shape: Sphere(radius: 0.2), material: "shiny", position: (0.3, -0.8, 0.2)"#)
        .with_light("Point(position: (-0.7, 0, -0.3), intensity: 10)")
        .with_camera("position: (0, 0, 1), target: (0, -1, 0), fov: 50");
    let format_slat =
        |x: f32| format!(r#"shape: Box(size: (0.03, 0.4, 1)), material: "red", position: ({x}, -0.8, 0)"#);
    [-0.4, -0.25, -0.1].into_iter().fold(room, |room, x| room.with_object(format_slat(x)))
}

/// Adds a moving object out of view. Any motion in a scene disables path reuse.
fn disable_path_reuse(scene: &TestScene) -> TestScene {
    scene
        .with_override("camera.shutter.close=1")
        .with_object("position: (0, 9, 0), keyframes: [(), (time: 1, position: (1, 0, 0))]")
}

#[test]
fn path_reuse_is_unbiased_per_pixel() {
    let tinted = build_room_scene(1024)
        .with_medium("ink", "absorption: (0.8, 0.4, 0.1)")
        .with_override(r#"fog=(medium: "ink")"#);
    for (name, scene) in [("air", build_room_scene(1024)), ("ink", tinted)] {
        let [with_reuse, without_reuse] = [scene.clone(), disable_path_reuse(&scene).with_samples(2048)]
            .map(|variant| extract_layer(&variant.render_with_layers(), "indirect"));
        assert_images_match(name, &with_reuse, &without_reuse);
        // Reuse with incorrect weights or without visibility tests would blur the slats.
        let squared_errors = iter_gray_values(&with_reuse)
            .zip(iter_gray_values(&without_reuse))
            .map(|(with_reuse, without_reuse)| (with_reuse - without_reuse).powi(2));
        assert_within_tolerance(
            name,
            (squared_errors.sum::<f64>() / without_reuse.pixels.len() as f64).sqrt() / compute_mean(&without_reuse),
            0.03,
        );
    }
}

#[test]
fn path_reuse_reduces_indirect_noise() {
    const MAX_NOISE_RATIO: f64 = 0.7;
    let light = "Spot(position: (0, 0.5, -1), target: (0, 1, -1), intensity: 10)";
    let scene = build_room_scene(32)
        .with_edit(|scene| scene.lights.clear())
        .with_light(light)
        .with_override("film.size=(48, 48)");
    let noise = measure_mean_and_relative_std_dev(&scene).relative_std_dev;
    let noise_without_reuse = measure_mean_and_relative_std_dev(&disable_path_reuse(&scene)).relative_std_dev;
    let noise_ratio = noise / noise_without_reuse;
    assert!(noise_ratio < MAX_NOISE_RATIO, "noise_ratio = {noise_ratio:.3}, expected < {MAX_NOISE_RATIO}");
}
