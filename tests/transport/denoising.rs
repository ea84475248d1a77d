//! Denoising of real renders.

use tidelight::imaging::compare::relative_mse;

use super::*;

fn build_caustic_scene(samples: u32) -> TestScene {
    TestScene::new(samples)
        .with_override("film.size=(40, 30)")
        .with_camera("position: (0, 3, 4), target: (0.5, 0.3, 0)")
        .with_plane("white", 0.0)
        .with_object(r#"shape: Sphere(radius: 0.5), material: "glass", position: (0, 0.6, 0)"#)
        .with_object(r#"shape: Box(size: (4, 2, 0.1)), material: "white", position: (0, 1, -1)"#)
        .with_sun_disc(45.0, 10.0)
        .with_light("Sky(radiance: 0.3)")
}

#[test]
fn denoising_lowers_the_error_keeps_the_mean_and_stores_the_raw_image() {
    let reference = build_caustic_scene(256).with_override("render.seed=99").render_image();
    for samples in [1, 8] {
        let scene = build_caustic_scene(samples);
        let rendered = scene.with_override("film.denoise=Builtin").render_with_layers();
        let raw = extract_layer(&rendered, "raw");
        assert!(raw == scene.render_image(), "the raw layer differs from a render without denoising");
        let gain = relative_mse(&raw, &reference) / relative_mse(&rendered.image, &reference);
        assert!(gain > 1.3, "gain = {gain} at {samples} samples");
        assert_within_tolerance("mean", compute_mean(&rendered.image) / compute_mean(&raw) - 1.0, 0.01);
    }
}

#[test]
fn denoised_frames_flicker_less_than_raw_ones() {
    let [first, second] = [0.0, 0.01].map(|x| {
        let scene = build_caustic_scene(8).with_override(format!("objects[1].position=({x}, 0.6, 0)"));
        scene.with_override("film.denoise=Builtin").render_with_layers()
    });
    let raw_difference = relative_mse(&extract_layer(&first, "raw"), &extract_layer(&second, "raw"));
    let ratio = relative_mse(&first.image, &second.image) / raw_difference;
    assert!(ratio < 1.0, "ratio = {ratio}");
}

#[test]
fn one_pixel_and_black_images_can_be_denoised() {
    let scene = build_caustic_scene(4).with_override("film.size=(1, 1)");
    let denoised = scene.with_override("film.denoise=Builtin").measure_radiance();
    assert_relative_eq("one pixel", denoised, scene.measure_radiance());
    assert_eq!(TestScene::new(4).with_override("film.denoise=Builtin").measure_radiance(), 0.0);
}
