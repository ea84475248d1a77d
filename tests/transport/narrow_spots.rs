//! A spot light delivers its whole flux at any cutoff angle.

use std::f64::consts::PI;

use super::{LOW_ALBEDO, TestScene, assert_relative_eq};

/// The transmittance of a slab with n = 1.5 at normal incidence: (1 - F) / (1 + F), with F = 0.04.
const SLAB_TRANSMITTANCE: f64 = 0.96 / 1.04;

/// Returns a view of 2 by 2 units of a floor below a glass slab.
fn build_floor_below_slab() -> TestScene {
    TestScene::new(16)
        .with_plane("dark", 0.0)
        .with_object(r#"shape: Box(size: (4, 0.01, 4)), position: (0, 2, 0), material: "glass""#)
        .with_top_down_camera([0.0, 0.5, 0.0], 2.0)
        .with_override("film.filter=Box")
}

/// Returns the RON of a spot light with a flux of 1 and no falloff.
fn format_unit_spot(cutoff_degrees: f64, fields: &str) -> String {
    let intensity = 1.0 / (4.0 * PI * (0.5 * cutoff_degrees).to_radians().sin().powi(2));
    format!("Spot(cutoff: {cutoff_degrees}, beam: {cutoff_degrees}, intensity: {intensity}, {fields})")
}

fn measure_flux(scene: &TestScene) -> f64 {
    4.0 * scene.measure_radiance() * PI / LOW_ALBEDO
}

#[test]
fn caustic_flux_is_independent_of_cutoff() {
    for cutoff in [11.0, 9.0, 0.1, 0.01, 0.001, 1e-6] {
        let spot = format_unit_spot(cutoff, "position: (0.37, 3, 0.21), target: (0.1, 0, -0.15)");
        let flux = measure_flux(&build_floor_below_slab().with_light(spot));
        assert_relative_eq(format!("cutoff = {cutoff}"), flux, SLAB_TRANSMITTANCE);
    }
}

#[test]
fn moving_narrow_spot_keeps_its_caustic_flux() {
    let motion = "keyframes: [(), (time: 1, position: (-0.5, 0, 0.2), rotate: (8, 0, 5))]";
    let spot = format_unit_spot(0.001, &format!("position: (0.37, 3, 0.21), target: (0.3, 0, 0.1), {motion}"));
    let scene = build_floor_below_slab().with_light(spot).with_override("camera.shutter.close=1");
    assert_relative_eq("flux", measure_flux(&scene), SLAB_TRANSMITTANCE);
}

#[test]
fn narrow_spot_aimed_away_reaches_the_image_by_a_mirror() {
    let scene = TestScene::new(16)
        .with_material("perfect", "Mirror(color: 1)")
        .with_plane("dark", 0.0)
        .with_plane("perfect", 4.0)
        .with_top_down_camera([0.0, 0.5, 0.0], 2.0)
        .with_max_depth(3)
        .with_light(format_unit_spot(0.001, "position: (5, 3, 0.1), target: (4, 4, 0.1)"));
    assert_relative_eq("flux", measure_flux(&scene), 1.0);
}

#[test]
fn narrow_spot_among_many_lights_illuminates_its_target() {
    let spot_at =
        |x: f64| format!("Spot(cutoff: 0.001, position: ({x}, 800, 600), target: ({x}, 0, 0), intensity: 1e6)");
    let floor = TestScene::new(64).with_plane("dark", 0.0).with_top_down_camera([0.0, 0.5, 0.0], 0.01);
    let scene = (0..8).fold(floor, |scene, index| scene.with_light(spot_at(10.0 * f64::from(index))));
    assert_relative_eq("irradiance", scene.measure_irradiance(), 0.8);
}
