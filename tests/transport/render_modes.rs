//! The light paths that each render mode includes, and their split into AOV layers.

use std::collections::BTreeSet;

use super::flat_water::{DIRECT_IRRADIANCE, RADIANCE_IN_WATER, build_flat_water_scene};
use super::invariance::build_camera_variants;
use super::surfaces::{SLAB_TRANSMITTANCE, assert_unit_radiance, build_furnace_scene};
use super::{TestScene, assert_relative_eq, assert_within_tolerance, compute_mean, extract_layer, iter_gray_values};

const LIGHT_PATH_AOVS: [&str; 4] = ["caustic", "volume", "direct", "indirect"];

#[test]
fn unbiased_modes_pass_furnace_test() {
    for mode in ["Photons", "Path", "Naive"] {
        assert_unit_radiance(
            mode,
            &build_furnace_scene().with_object(r#"material: "glass""#).with_override(format!("render.mode={mode}")),
        );
    }
}

#[test]
fn delta_light_needs_nee_and_its_caustic_needs_photons() {
    let floor =
        TestScene::new(4).with_plane("dark", 0.0).with_delta_sun(60.0).with_top_down_camera([0.0, 0.5, 0.0], 1.0);
    assert_relative_eq("path", floor.with_path_tracing(4).measure_irradiance(), 0.5);
    assert_eq!(floor.with_override("render.mode=Naive").measure_radiance(), 0.0);
    assert_eq!(floor.with_plane("water", 1.0).with_path_tracing(4).measure_radiance(), 0.0);
}

#[test]
fn whitted_mode_has_specular_transport_but_no_diffuse_bounce() {
    let whitted = build_furnace_scene().with_override("render.mode=Whitted").with_top_down_camera([0.0, 1.0, 0.0], 0.1);
    // The walls emit 0.5 and have albedo 0.5.
    assert_relative_eq("plain", whitted.measure_radiance(), 0.75);
    let floor = TestScene::new(16).with_plane("dark", 0.0).with_delta_sun(60.0).with_override("render.mode=Whitted");
    let slab = r#"shape: Box(size: (1, 0.1, 1)), material: "glass", position: (0, 2, 0)"#;
    assert_relative_eq(
        "through glass",
        floor.with_object(slab).with_top_down_camera([0.0, 3.0, 0.0], 0.5).measure_irradiance(),
        0.5 * SLAB_TRANSMITTANCE,
    );
}

#[test]
fn max_depth_counts_the_segments_of_photon_and_camera_path_together() {
    for max_depth in 1..=4 {
        let expected = 1.0 - 0.5f64.powi(max_depth as i32);
        assert_relative_eq(
            max_depth,
            build_furnace_scene().with_samples(64).with_max_depth(max_depth).measure_radiance(),
            expected,
        );
    }
    let sunlit = build_flat_water_scene("grey").with_delta_sun(0.0).with_samples(16);
    let single_bounce_radiance = DIRECT_IRRADIANCE[0] * 0.5 / std::f64::consts::PI;
    assert_eq!(sunlit.with_max_depth(2).measure_radiance(), 0.0);
    assert_relative_eq("three", sunlit.with_max_depth(3).measure_radiance(), single_bounce_radiance);
    assert_relative_eq("four", sunlit.with_max_depth(4).measure_radiance(), single_bounce_radiance);
    assert_relative_eq(
        "five",
        sunlit.with_max_depth(5).with_samples(128).measure_radiance(),
        single_bounce_radiance * (1.0 + 0.5 * 0.474883),
    );
    assert_eq!(sunlit.with_top_down_camera([0.0, 1.0, 0.0], 1.0).with_max_depth(3).measure_radiance(), 0.0);
}

#[test]
fn cel_shading_has_requested_band_count_and_black_outlines() {
    let scene = TestScene::new(1).with_object(r#"material: "white""#).with_light("Sun(direction: (1, 1, 1), angle: 0)");
    let scene = scene.with_camera("position: (0, 0, 4)").with_override("film=(size: (48, 48), sampler: Center)");
    let render_lit_values = |cel_fields: &str| -> Vec<u32> {
        let image = scene.with_override(format!("render.mode=Cel({cel_fields})")).render_image();
        iter_gray_values(&image).map(|value| (value * 1e3).round() as u32).filter(|&value| value > 0).collect()
    };
    for bands in [2, 5] {
        assert_eq!(BTreeSet::from_iter(render_lit_values(&format!("bands: {bands}, outlines: false"))).len(), bands);
    }
    let outlined_count = render_lit_values("outlines: true").len();
    let lit_count = render_lit_values("outlines: false").len();
    assert!(outlined_count + 60 < lit_count, "outlined_count = {outlined_count}, expected < {lit_count} - 60");
}

#[test]
fn light_path_layers_sum_to_the_image() {
    for (view, scene) in build_camera_variants() {
        let scene = scene.with_light("Point(position: (0, -0.5, 0))").with_samples(16);
        let rendered = scene.render_with_layers();
        assert!(rendered.image == scene.render_image(), "{view}: enabling layers changed the image");
        let layers = LIGHT_PATH_AOVS.map(|name| extract_layer(&rendered, name));
        assert!(
            layers.iter().all(|layer| compute_mean(layer) > 0.01 * compute_mean(&rendered.image)),
            "{view}: expected each layer to hold more than 1% of the image mean"
        );
        for (index, pixel_value) in rendered.image.pixels.as_flattened().iter().enumerate() {
            let sum: f32 = layers.iter().map(|layer| layer.pixels.as_flattened()[index]).sum();
            assert!(
                (sum - pixel_value).abs() <= 1e-5 * pixel_value,
                "{view}: layer sum = {sum}, expected {pixel_value}"
            );
        }
    }
}

#[test]
fn each_layer_matches_its_analytic_value() {
    let rendered = build_flat_water_scene("grey")
        .with_delta_sun(30.0)
        .with_top_down_camera([0.0, -0.25, 0.0], 1.0)
        .render_with_layers();
    let [caustic, volume, direct, indirect] = LIGHT_PATH_AOVS.map(|name| compute_mean(&extract_layer(&rendered, name)));
    let single_bounce_radiance = DIRECT_IRRADIANCE[1] * 0.5 / std::f64::consts::PI;
    assert_relative_eq("caustic", caustic, single_bounce_radiance);
    assert_relative_eq("indirect", indirect + single_bounce_radiance, RADIANCE_IN_WATER[1]);
    assert_eq!((volume, direct), (0.0, 0.0));
    assert_relative_eq("albedo", compute_mean(&extract_layer(&rendered, "albedo")), 0.5);
    assert_eq!(extract_layer(&rendered, "normal").pixel(3, 5), [0.0, 1.0, 0.0]);
    let get_first_channel =
        |name: &str| &rendered.layers.iter().find(|layer| layer.name == name).unwrap().channels[0].1;
    assert_relative_eq("depth", get_first_channel("depth")[7].into(), 0.75);
    let estimated_squared_error: f64 = get_first_channel("error").iter().map(|&error| f64::from(error).powi(2)).sum();
    let actual_squared_error: f64 =
        iter_gray_values(&rendered.image).map(|value| (value - RADIANCE_IN_WATER[1]).powi(2)).sum();
    // Batches draw from one stratified sequence, so the variance between them overestimates the error.
    assert_within_tolerance("error, in stops", 0.5 * (estimated_squared_error / actual_squared_error).log2(), 1.5);
}
