//! Participating media with analytic or tabulated solutions. Extinction is 1 unless a test sets it.

use super::surfaces::{assert_unit_radiance, build_furnace_scene};
use super::{TestScene, assert_images_match, assert_relative_eq, compute_mean, compute_mean_color, extract_layer};

fn format_medium_coefficients(albedo: f64, anisotropy: f64) -> String {
    format!("scattering: {albedo}, absorption: {}, anisotropy: {anisotropy}", 1.0 - albedo)
}

/// The material "cloud" is an index-matched boundary of the medium.
fn build_medium_scene(albedo: f64, anisotropy: f64) -> TestScene {
    let scene = TestScene::new(256).with_medium("vapour", format_medium_coefficients(albedo, anisotropy));
    scene.with_material("cloud", r#"Invisible(medium: "vapour")"#).with_top_down_camera([0.0, 1.0, 0.0], 1.0)
}

/// Returns the RON of a slab whose top is at y = 0.
fn format_slab_object(thickness: f64) -> String {
    format!(r#"shape: Box(size: (200, {thickness}, 200)), material: "cloud", position: (0, {}, 0)"#, -thickness / 2.0)
}

fn build_deep_water_scene(anisotropy: f64) -> TestScene {
    TestScene::new(16)
        .with_water_medium(format_medium_coefficients(0.5, anisotropy))
        .with_plane("water", 0.0)
        .with_delta_sun(0.0)
}

#[test]
fn slab_matches_analytic_single_scattering() {
    for (anisotropy, expected) in [(0.0, 0.0172020), (0.8, 0.00106185)] {
        let scene = build_medium_scene(0.5, anisotropy)
            .with_object(format_slab_object(1.0))
            .with_delta_sun(0.0)
            .with_max_depth(2)
            .with_samples(16);
        assert_relative_eq(anisotropy, scene.measure_radiance(), expected);
    }
}

#[test]
fn deep_water_matches_analytic_single_backscattering() {
    for (anisotropy, expected) in [(0.0, 0.0107385), (0.8, 0.000662869)] {
        let scene = build_deep_water_scene(anisotropy)
            .with_top_down_camera([0.0, 1.0, 0.0], 1.0)
            .with_max_depth(4)
            .with_samples(256);
        assert_relative_eq(format!("{anisotropy}, points"), scene.measure_radiance(), expected);
        // Photons are deposited along the whole segment where the medium is optically thin.
        assert_relative_eq(
            format!("{anisotropy}, beams"),
            scene.with_plane("black", -1.0).measure_radiance(),
            expected * (1.0 - f64::exp(-2.0)),
        );
    }
}

#[test]
fn deep_water_matches_analytic_single_side_scattering() {
    for (anisotropy, expected) in [(0.0, 0.0143387), (0.8, 0.00245781)] {
        let scene = build_deep_water_scene(anisotropy)
            .with_camera("position: (0, -1, 0), target: (1, -1, 0), fov: 4")
            .with_max_depth(3);
        let orthographic = scene.with_override("camera.projection=Orthographic(size: 0.1)").with_samples(64);
        assert_relative_eq(format!("{anisotropy}, points"), orthographic.measure_radiance(), expected);
        assert_relative_eq(
            format!("{anisotropy}, beams"),
            scene.with_plane("black", -2.0).measure_radiance(),
            expected,
        );
    }
}

#[test]
fn half_space_matches_chandrasekhar_h_function() {
    for (albedo, expected) in [(0.5, 0.0311476), (0.9, 0.122572)] {
        let scene = build_medium_scene(albedo, 0.0).with_plane("cloud", 0.0).with_delta_sun(0.0);
        assert_relative_eq(albedo, scene.measure_radiance(), expected);
        assert_relative_eq(format!("{albedo}, path traced"), scene.with_path_tracing(256).measure_radiance(), expected);
    }
}

#[test]
fn forward_scattering_slab_matches_van_de_hulst_table() {
    let scene = build_medium_scene(0.9, 0.75).with_object(format_slab_object(2.0)).with_plane("dark", -3.0);
    // By reciprocity, the radiance along the normal under a uniform sky of 1 equals the fraction of a normally incident
    // beam that exits.
    let sky = scene.with_light("Sky()");
    assert_relative_eq("reflected", sky.with_samples(2048).measure_radiance(), 0.09739);
    assert_relative_eq(
        "transmitted",
        sky.with_camera("position: (0, -2.5, 0), target: (0, 0, 0), fov: 1").measure_radiance(),
        0.66096,
    );
    assert_relative_eq(
        "sun on the floor",
        scene.with_delta_sun(0.0).with_top_down_camera([0.0, -2.5, 0.0], 4.0).measure_irradiance(),
        0.66096,
    );
}

#[test]
fn half_space_under_glass_matches_giovanelli_value() {
    let scene =
        build_medium_scene(0.9, 0.0).with_material("jade", r#"Glass(medium: "vapour")"#).with_plane("jade", 0.0);
    assert_relative_eq("reflected", scene.with_light("Sky()").with_samples(512).measure_radiance(), 0.2600);
}

#[test]
fn non_absorbing_fog_passes_white_furnace_test() {
    let density = "density: Noise(transform: (position: (-2, -2, -2), scale: 4))";
    for fog in ["scattering: 0.5, anisotropy: 0.6", "scattering: (0.1, 0.5, 2)", &format!("scattering: 2, {density}")] {
        let add_fog = |scene: TestScene| scene.with_medium("mist", fog).with_override(r#"fog=(medium: "mist")"#);
        assert_unit_radiance(
            &format!("sky, {fog}"),
            &add_fog(TestScene::new(128).with_light("Sky()").with_object(r#"material: "glass""#)),
        );
        let room = build_furnace_scene().with_object(r#"material: "glass", position: (0, -0.9, -0.3)"#);
        assert_unit_radiance(&format!("room, {fog}"), &add_fog(room));
    }
}

#[test]
fn each_channel_matches_gray_medium_of_same_extinction() {
    let build_slab_scene = |scattering: String, absorption: String| {
        let scene = build_medium_scene(0.0, 0.0)
            .with_medium("vapour", format!("scattering: {scattering}, absorption: {absorption}"));
        scene
            .with_plane("cloud", 0.0)
            .with_plane("grey", -1.0)
            .with_delta_sun(30.0)
            .with_top_down_camera([0.0, 1.0, 0.0], 4.0)
    };
    for extinction in [[0.1, 1.0, 10.0], [1.0, 0.0, 3.0]] {
        let format_coefficients =
            |fraction: f64| format!("{:?}", <(f64, f64, f64)>::from(extinction.map(|value| fraction * value)));
        let color = compute_mean_color(
            &build_slab_scene(format_coefficients(0.6), format_coefficients(0.4)).with_samples(512).render_image(),
        );
        for (value, measured) in extinction.into_iter().zip(color.to_array()) {
            let grey = build_slab_scene((0.6 * value).to_string(), (0.4 * value).to_string());
            assert_relative_eq(format!("{value} of {extinction:?}"), measured, grey.measure_radiance());
        }
    }
}

#[test]
fn single_scattering_is_invariant_to_mirrors_in_the_path() {
    let fog = TestScene::new(256).with_medium("mist", "scattering: 0.01, anisotropy: 0.3");
    let fog = fog.with_override(r#"fog=(medium: "mist", extent: ((-6, -6, -6), (6, 6, 6)))"#);
    let format_spot = |position: &str| format!("Spot(position: {position}, target: (-2, 0, 0), cutoff: 6)");
    let format_camera = |position: &str, target: &str| format!("position: {position}, target: {target}, fov: 20");
    let add_direct_light = |scene: &TestScene| scene.with_light(format_spot("(-3, 0, 0)"));
    let add_reflected_light = |scene: &TestScene| {
        let mirror =
            r#"shape: Rectangle(size: (0.6, 0.6)), material: "mirror", position: (-2, 0, 0), rotate: (0, 0, -45)"#;
        scene.with_light(format_spot("(-2, 1, 0)")).with_object(mirror)
    };
    let direct_view = fog.with_camera(format_camera("(0, 0, 4)", "(0, 0, 0)"));
    let periscope = r#"shape: Rectangle(size: (1, 1)), material: "mirror", position: (0, 0, 3), rotate: (-45, 0, 0)"#;
    let mirror_view = fog.with_camera(format_camera("(0, 1, 3)", "(0, 0, 3)")).with_object(periscope);
    // Each mirror adds one segment to the single-scattering path. Multiple scattering is negligible at this density.
    let expected = add_direct_light(&direct_view).with_max_depth(2).with_samples(2048).measure_radiance();
    assert_relative_eq(
        "after a mirror",
        compute_mean(&extract_layer(
            &add_reflected_light(&direct_view).with_max_depth(3).render_with_layers(),
            "volume",
        )),
        expected,
    );
    assert_relative_eq("in a mirror", add_direct_light(&mirror_view).with_max_depth(3).measure_radiance(), expected);
    assert_relative_eq(
        "after one and in another",
        add_reflected_light(&mirror_view).with_max_depth(4).measure_radiance(),
        expected,
    );
}

#[test]
fn volume_caustic_in_scattering_dielectric_matches_path_tracing() {
    let scene = TestScene::new(256)
        .with_water_medium("scattering: 0.5")
        .with_object(r#"material: "water""#)
        .with_sun_disc(60.0, 60.0);
    let scene = scene.with_camera("position: (0, 0, 4), fov: 20");
    let [photons, path_traced] =
        [&scene, &scene.with_path_tracing(2048)].map(|scene| extract_layer(&scene.render_with_layers(), "volume"));
    assert_images_match("volume", &photons, &path_traced);
}
