//! The memory and time limits of a render, non-finite samples, and invariance to the scale of the lights.

use std::time::Duration;

use tidelight::kernel::integrator::Photon;
use tidelight::render::{Options, Session, render};

use super::{TestScene, assert_within_tolerance, compute_mean};

/// Returns a glass ball that holds a dense medium, in which a photon is stored many times.
fn build_dense_medium_scene() -> TestScene {
    TestScene::new(1)
        .with_override("film.size=(8, 8)")
        .with_water_medium("scattering: 8, absorption: 0.2")
        .with_object(r#"shape: Sphere(radius: 1), material: "water""#)
        .with_top_down_camera([0.0, 3.0, 0.0], 1.0)
        .with_delta_sun(20.0)
}

fn build_glass_on_floor_scene(light_scale: f32) -> TestScene {
    TestScene::new(8)
        .with_plane("grey", 0.0)
        .with_object(r#"shape: Sphere(radius: 0.8), material: "glass", position: (0, 1, 0)"#)
        .with_camera("position: (0, 3, 5), target: (0, 0.5, 0)")
        .with_light(format!("Point(position: (1, 4, 0), intensity: {:e})", 16.0 * light_scale))
        .with_edit(|scene| scene.film.exposure = -light_scale.log2())
}

#[test]
fn stored_photons_fit_in_memory_limit_at_any_thread_count() {
    const MEMORY_LIMIT_BYTES: u64 = 200_000;
    let scene = build_dense_medium_scene().with_override("photons.volume.count=20000");
    let options = Options { memory: MEMORY_LIMIT_BYTES, ..Options::default() };
    let [first, second] = [1, 3].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| scene.render_with_options(&options))
    });
    assert!(first.image == second.image, "the image depends on the thread count");
    let stored_count: u64 = first.summary.photons.iter().map(|count| count.stored).sum();
    // A map is built from a copy of its photons.
    let stored_bytes = 2 * stored_count * size_of::<Photon>() as u64;
    assert!(
        (MEMORY_LIMIT_BYTES / 8..=MEMORY_LIMIT_BYTES).contains(&stored_bytes),
        "stored_bytes = {stored_bytes}, expected at most {MEMORY_LIMIT_BYTES} and at least an eighth of that"
    );
}

#[test]
fn light_scale_with_matching_exposure_changes_neither_noise_nor_samples() {
    let expected = build_glass_on_floor_scene(1.0).render_with_options(&Options::default());
    // Powers of 4 scale every float and its square root exactly.
    for light_scale in [4f32.powi(-12), 4f32.powi(12)] {
        let mut scaled = build_glass_on_floor_scene(light_scale).render_with_options(&Options::default());
        scaled.image.pixels.as_flattened_mut().iter_mut().for_each(|value| *value /= light_scale);
        assert_eq!(scaled.summary.photons, expected.summary.photons, "light_scale = {light_scale}");
        let noise_ratio = scaled.summary.noise.unwrap() / expected.summary.noise.unwrap();
        assert_within_tolerance("noise", noise_ratio - 1.0, 1e-3);
        assert_within_tolerance("mean", compute_mean(&scaled.image) / compute_mean(&expected.image) - 1.0, 1e-4);
    }
}

#[test]
fn non_finite_samples_are_counted_and_reported() {
    let scene = TestScene::new(2)
        .with_plane("white", 0.0)
        .with_top_down_camera([0.0, 1.0, 0.0], 1e-6)
        .with_light("Point(position: (0, 1e-6, 0), intensity: 1e30)");
    let rendered = render(&scene.0, &Options::default()).unwrap();
    assert_eq!(rendered.summary.non_finite_samples, 2 * 16 * 16);
    assert!(rendered.warnings.concat().contains("512 samples were infinite or NaN"), "{:?}", rendered.warnings);
}

#[test]
fn light_at_camera_in_fog_is_an_error_if_it_emits_into_the_view() {
    let scene = TestScene::new(1).with_plane("grey", 0.0).with_camera("position: (0, 4, 8), target: (0, 0, 0)");
    let foggy_scene = scene.with_override(r#"fog=(medium: "fog")"#).with_override("render.mode=Path");
    let get_error = |scene: &TestScene, light: &str| {
        Session::new(&scene.with_light(light).0, &Options::default()).err().map(|error| error.to_string())
    };
    for light in ["Point(position: (0, 4, 8))", "Spot(position: (0, 4, 8), target: (0, 0, 0))"] {
        let message = get_error(&foggy_scene, light).unwrap_or_default();
        assert!(message.contains("lights[0]") && message.contains("camera"), "{light}: message = {message:?}");
        assert_eq!(get_error(&scene, light), None, "{light} without fog");
    }
    for light in ["Point(position: (0, 4.01, 8))", "Spot(position: (0, 4, 8), target: (0, 8, 16))"] {
        assert_eq!(get_error(&foggy_scene, light), None, "{light}");
    }
}

#[test]
fn expired_time_limit_skips_the_pilot_passes_and_leaves_an_image() {
    let scene = build_glass_on_floor_scene(1.0).with_override("film.size=(32, 32)");
    let count_distinct_pixels = |time| {
        let image = Session::new(&scene.0, &Options { time, ..Options::default() }).unwrap().image();
        let values = image.pixels.iter().map(|pixel| pixel[0].to_bits());
        values.collect::<std::collections::BTreeSet<_>>().len()
    };
    let [limited_count, unlimited_count] = [Some(Duration::ZERO), None].map(count_distinct_pixels);
    assert!(
        (10..=64).contains(&limited_count) && unlimited_count > 200,
        "limited_count = {limited_count}, unlimited_count = {unlimited_count}"
    );
}
