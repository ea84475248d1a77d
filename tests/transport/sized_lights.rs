//! Beams, and point and spot lights with a radius.

use std::f64::consts::PI;

use super::{TestScene, assert_relative_eq};

/// Returns a floor of albedo 0.5, of which the camera sees a square of `side` around the origin.
fn build_floor(side: f64) -> TestScene {
    TestScene::new(256)
        .with_material("floor", "Diffuse(color: 0.5)")
        .with_plane("floor", 0.0)
        .with_top_down_camera([0.0, 0.5, 0.0], side)
}

#[test]
fn radius_does_not_change_the_irradiance() {
    for kind in ["Point", "Spot"] {
        let scene = build_floor(0.01).with_light(format!("{kind}(position: (0, 2, 0), intensity: 4, radius: 0.2)"));
        assert_relative_eq(kind, scene.measure_radiance(), 0.5 / PI);
    }
}

#[test]
fn spot_with_a_radius_is_dark_outside_its_cone() {
    let scene = build_floor(0.01).with_light("Spot(position: (0, 2, 0), target: (2, 0, 0), radius: 0.2)");
    assert_eq!(scene.measure_radiance(), 0.0);
}

#[test]
fn beam_delivers_its_flux_directly_and_by_way_of_a_mirror() {
    let mirror = r#"shape: Rectangle(size: (4, 4)), material: "silver", position: (0, 2, 0)"#;
    for (shape, area) in [("Disc(radius: 0.3)", PI * 0.09), ("Rectangle(size: (0.5, 0.4))", 0.2)] {
        for target_height in [0, 2] {
            let scene = build_floor(1.0)
                .with_material("silver", "Mirror(color: 1)")
                .with_object(mirror)
                .with_max_depth(3)
                .with_light(format!("Beam(position: (0, 1, 0), target: (0, {target_height}, 0), shape: {shape})"));
            assert_relative_eq(
                format!("{shape} towards y = {target_height}"),
                scene.measure_radiance(),
                0.5 * area / PI,
            );
        }
    }
}

#[test]
fn floor_under_ten_glass_plates_gets_photons_with_every_seed() {
    // A pile of 20 interfaces of reflectance R transmits (1 - R) / (1 + 19 R), on the way in and on the way out.
    const ALBEDO: f64 = 0.001;
    let transmittance = 0.96 / (1.0 + 19.0 * 0.04);
    let floor = build_floor(0.3)
        .with_material("floor", format!("Diffuse(color: {ALBEDO})"))
        .with_material("pane", "Glass(ior: 1.5)");
    let scene = (0..10).fold(floor, |scene, index| {
        let height = 0.1 + 0.02 * f64::from(index);
        scene.with_object(format!(r#"shape: Box(size: (40, 0.01, 40)), position: (0, {height}, 0), material: "pane""#))
    });
    let scene = scene.with_delta_sun(0.0).with_override("render.delta_light_glints=false");
    for seed in [1, 2] {
        let radiance = scene.with_samples(1024).with_override(format!("render.seed={seed}")).measure_radiance();
        assert_relative_eq(format!("seed = {seed}"), radiance, ALBEDO / PI * transmittance * transmittance);
    }
}
