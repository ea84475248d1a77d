//! Infinite flat water of depth 1. With T the Fresnel transmittance, the direct irradiance on the floor is T cos θ. A
//! floor of albedo ρ multiplies it by 1 / (1 - 0.474883 ρ), and leaving the water multiplies radiance by T(0) / n².

use super::{LOW_ALBEDO, TestScene, assert_relative_eq, assert_within_tolerance, compute_mean_color};

const SUN_ANGLES: [f64; 3] = [0.0, 30.0, 60.0];
pub const DIRECT_IRRADIANCE: [f64; 3] = [0.979592, 0.847430, 0.470123];
const ATTENUATED_IRRADIANCE: [f64; 3] = [0.802022, 0.682979, 0.361390];
pub const RADIANCE_IN_WATER: [f64; 3] = [0.204452, 0.176869, 0.098120];
pub const RADIANCE_IN_AIR: [f64; 3] = [0.112657, 0.097458, 0.054066];

/// The camera is below the surface.
pub fn build_flat_water_scene(floor: &str) -> TestScene {
    TestScene::new(128)
        .with_plane("water", 0.0)
        .with_plane(floor, -1.0)
        .with_camera("position: (0, -0.3, 0.2), target: (0, -1, 0)")
}

pub fn with_camera_above_water(scene: &TestScene) -> TestScene {
    scene.with_top_down_camera([0.0, 1.0, 0.0], 1.0)
}

#[test]
fn floor_irradiance_matches_fresnel_transmittance() {
    for (angle, expected) in SUN_ANGLES.into_iter().zip(DIRECT_IRRADIANCE) {
        assert_relative_eq(
            angle,
            build_flat_water_scene("dark").with_delta_sun(angle).with_samples(16).measure_irradiance(),
            expected,
        );
    }
}

#[test]
fn water_absorbs_along_the_refracted_path() {
    for (angle, expected) in SUN_ANGLES.into_iter().zip(ATTENUATED_IRRADIANCE) {
        let scene = build_flat_water_scene("dark")
            .with_delta_sun(angle)
            .with_water_medium("absorption: 0.2")
            .with_top_down_camera([0.0, -0.5, 0.0], 1.0)
            .with_samples(16);
        assert_relative_eq(angle, scene.measure_irradiance(), expected * f64::exp(-0.2 * 0.5));
    }
}

#[test]
fn internal_reflection_increases_floor_radiance() {
    for (angle, expected) in SUN_ANGLES.into_iter().zip(RADIANCE_IN_WATER) {
        // A photon from the edge of the emission domain is rare and bright.
        let scene = build_flat_water_scene("grey").with_delta_sun(angle).with_samples(768);
        assert_relative_eq(angle, scene.measure_radiance(), expected);
    }
}

#[test]
fn radiance_scales_by_inverse_eta_squared_on_leaving_water() {
    for (angle, expected) in SUN_ANGLES.into_iter().zip(RADIANCE_IN_AIR) {
        assert_relative_eq(
            angle,
            with_camera_above_water(&build_flat_water_scene("grey").with_delta_sun(angle)).measure_radiance(),
            expected,
        );
    }
}

#[test]
fn sun_disc_is_not_double_counted() {
    // Fresnel transmittance is nearly linear over these discs, and BSDF sampling often hits the wider one.
    for size in [0.53, 10.0] {
        let scene = build_flat_water_scene("grey").with_sun_disc(30.0, size);
        assert_relative_eq(format!("{size} degrees, in the water"), scene.measure_radiance(), RADIANCE_IN_WATER[1]);
        assert_relative_eq(
            format!("{size} degrees, from the air"),
            with_camera_above_water(&scene).measure_radiance(),
            RADIANCE_IN_AIR[1],
        );
    }
}

#[test]
fn dispersion_preserves_white_light() {
    let build_dispersive_scene = |floor| {
        build_flat_water_scene(floor)
            .with_delta_sun(30.0)
            .with_material("water", "Glass(ior: 1.3333334, dispersion: Abbe(200))")
    };
    let dark = build_dispersive_scene("dark").with_samples(256);
    let single_bounce_radiance = DIRECT_IRRADIANCE[1] * LOW_ALBEDO / std::f64::consts::PI;
    for (view, scene, expected) in [
        ("in the water", &dark, single_bounce_radiance),
        ("from the air", &with_camera_above_water(&dark), single_bounce_radiance * DIRECT_IRRADIANCE[0] / 1.777778),
    ] {
        for (channel, measured) in compute_mean_color(&scene.render_image()).to_array().into_iter().enumerate() {
            assert_relative_eq(format!("{view}, channel {channel}"), measured, expected);
        }
    }
    assert_relative_eq(
        "bright floor",
        build_dispersive_scene("grey").with_samples(1024).measure_radiance(),
        RADIANCE_IN_WATER[1],
    );
}

#[test]
fn sky_is_visible_only_through_snells_window() {
    let measure_at_zenith_angle = |degrees: f64| {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let camera = format!("position: (0, -0.5, 0), target: ({sin}, {}, 0), fov: 0.1", cos - 0.5);
        build_flat_water_scene("black").with_light("Sky()").with_camera(camera).with_samples(16).measure_radiance()
    };
    assert_relative_eq("overhead", measure_at_zenith_angle(0.0), 1.741497);
    let edge_radiance = measure_at_zenith_angle(48.4);
    assert!(edge_radiance > 0.5, "edge_radiance = {edge_radiance}, expected > 0.5");
    assert_within_tolerance("outside the window", measure_at_zenith_angle(48.8), 0.0);
}

#[test]
fn sky_lit_floor_matches_analytic_radiance() {
    let scene = build_flat_water_scene("grey").with_light("Sky()");
    assert_relative_eq("in the water", scene.measure_radiance(), 0.612111);
    assert_relative_eq("from the air", with_camera_above_water(&scene).measure_radiance(), 0.357694);
}
