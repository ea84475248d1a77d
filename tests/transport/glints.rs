//! The images of small lights in mirrors, glass and water.

use std::f64::consts::PI;

use super::{TestScene, assert_relative_eq, compute_mean, iter_gray_values};

const EMITTERS_PER_AXIS: u32 = 10;
const EMITTER_RADIUS: f64 = 0.001;
const EMITTER_RADIANCE: f64 = 1e4;

/// Returns a grid of small emitters behind the camera, above a floor that fills a view of width 1. The left part of the
/// floor, up to the middle of a pixel, is a mirror.
fn build_emitter_grid_scene(samples: u32) -> TestScene {
    let floor = TestScene::new(samples)
        .with_material("silver", "Mirror(color: 1)")
        .with_object(r#"shape: Rectangle(size: (0.53, 1)), material: "silver", position: (-0.235, 0.01, 0)"#)
        .with_plane("black", 0.0)
        .with_top_down_camera([0.0, 1.0, 0.0], 1.0);
    (0..EMITTERS_PER_AXIS * EMITTERS_PER_AXIS).fold(floor, |scene, index| {
        let [x, z] = [index % EMITTERS_PER_AXIS, index / EMITTERS_PER_AXIS].map(|step| 0.05 * f64::from(step) - 0.425);
        scene.with_object(format!(
            "shape: Sphere(radius: {EMITTER_RADIUS}), emission: {EMITTER_RADIANCE}, position: ({x}, 2, {z})"
        ))
    })
}

#[test]
fn many_small_emitters_match_analytic_radiance() {
    assert_relative_eq(
        "emitter grid",
        build_emitter_grid_scene(4096).measure_radiance(),
        f64::from(EMITTERS_PER_AXIS * EMITTERS_PER_AXIS) * PI * EMITTER_RADIUS * EMITTER_RADIUS * EMITTER_RADIANCE,
    );
}

const FOV_DEGREES: f64 = 10.0;

/// Returns the irradiance at a camera of `FOV_DEGREES`: the sum of the pixels times their solid angles.
fn measure_camera_irradiance(scene: &TestScene) -> f64 {
    compute_mean(&scene.render_image()) * (2.0 * (0.5 * FOV_DEGREES).to_radians().tan()).powi(2)
}

/// Returns a camera 3 units from the origin, which it looks at.
fn build_narrow_view(camera_fields: &str) -> TestScene {
    TestScene::new(32)
        .with_material("silver", "Mirror(color: 1)")
        .with_camera(format!("position: (0, 0, 3), target: (0, 0, 0), fov: {FOV_DEGREES}, {camera_fields}"))
        .with_override("film.size=(16, 16)")
}

const MIRROR: &str = r#"shape: Rectangle(size: (2, 2)), axis: Z, material: "silver""#;

#[test]
fn light_in_a_flat_mirror_has_its_flux_with_any_radius_filter_and_lens() {
    // The first position projects to the common corner of four pixels.
    for position in ["(0, 0, 4)", "(0.1, 0.07, 4)"] {
        for (radius, filter, aperture) in
            [(0.0, "Box", 0.0), (0.0, "Tent", 0.02), (0.002, "Box", 0.0), (0.1, "Box", 0.0)]
        {
            let scene = build_narrow_view(&format!("aperture: {aperture}"))
                .with_samples(256)
                .with_object(MIRROR)
                .with_light(format!("Point(position: {position}, intensity: 49, radius: {radius})"))
                .with_override(format!("film.filter={filter}"));
            let label = format!("position = {position}, radius = {radius}, filter = {filter}");
            assert_relative_eq(label, measure_camera_irradiance(&scene), 1.0);
        }
    }
}

#[test]
fn delta_light_has_no_image_without_delta_light_glints() {
    let scene = build_narrow_view("").with_object(MIRROR).with_light("Point(position: (0.1, 0.07, 4))");
    assert_eq!(measure_camera_irradiance(&scene.with_override("render.delta_light_glints=false")), 0.0);
}

#[test]
fn sun_in_a_convex_mirror_has_the_flux_of_its_virtual_image() {
    const RADIUS: f64 = 0.1;
    for angle in [0.0, 0.53, 5.0] {
        let scene = build_narrow_view("")
            .with_samples(8192)
            .with_object(format!(r#"shape: Sphere(radius: {RADIUS}), material: "silver""#))
            .with_light(format!("Sun(direction: (0, 0, 1), irradiance: 1, angle: {angle})"))
            .with_override("film.size=(7, 7)");
        // The image is half a radius from the centre, with the intensity E r² / 4.
        let expected = (0.5 * RADIUS / (3.0 - 0.5 * RADIUS)).powi(2);
        assert_relative_eq(format!("angle = {angle}"), measure_camera_irradiance(&scene), expected);
    }
}

#[test]
fn delta_sun_is_visible_from_under_water() {
    let scene = build_narrow_view("")
        .with_material("sea", "Glass(ior: 1.3333333)")
        .with_object(r#"shape: Rectangle(size: (20, 20)), material: "sea""#)
        .with_camera(format!("position: (0, -1, 0), target: (0.013, 0, 0.007), up: (0, 0, 1), fov: {FOV_DEGREES}"))
        .with_light("Sun(direction: (0, 1, 0), irradiance: 1, angle: 0)");
    assert_relative_eq("irradiance", measure_camera_irradiance(&scene), 48.0 / 49.0);
    assert_eq!(iter_gray_values(&scene.render_image()).filter(|&value| value > 0.0).count(), 1);
}
