//! Objects and lights that only primary or only secondary rays see.

use super::*;

/// Returns a floor that only a caustic lights: the sun shines upwards, onto a mirror that the camera is below.
fn build_caustic_scene(floor_visibilities: &[&str]) -> TestScene {
    let scene = TestScene::new(4)
        .with_override("photons.caustic.count=20000")
        .with_top_down_camera([0.0, 1.0, 0.0], 0.5)
        .with_light("Sun(direction: (-1, -1, 0), irradiance: 1, angle: 0)")
        .with_object(r#"shape: Rectangle(size: (1, 1)), material: "mirror", position: (-2, 2, 0)"#);
    floor_visibilities.iter().fold(scene, |scene, visibility| {
        scene.with_object(format!(r#"shape: Rectangle(size: (1, 1)), material: "dark", visibility: {visibility}"#))
    })
}

/// Returns `scene` seen through a mirror, so that the photon map replaces light tracing.
fn view_through_mirror(scene: &TestScene) -> TestScene {
    scene.with_camera("position: (3, 1, 0), target: (0, 1, 0), projection: Orthographic(size: 0.5)").with_object(
        r#"shape: Rectangle(size: (0.8, 0.6)), material: "mirror", position: (0, 1, 0), rotate: (0, 0, 45)"#,
    )
}

const CAUSTIC_IRRADIANCE: f64 = std::f64::consts::FRAC_1_SQRT_2;

#[test]
fn caustics_appear_once_on_the_surface_that_the_camera_sees() {
    for visibilities in [&["All"][..], &["Primary"], &["Primary", "Secondary"], &["Primary", "All"]] {
        let scene = build_caustic_scene(visibilities);
        assert_relative_eq(format!("{visibilities:?}"), scene.measure_irradiance(), CAUSTIC_IRRADIANCE);
        assert_relative_eq(
            format!("{visibilities:?}, mirrored"),
            view_through_mirror(&scene).measure_irradiance(),
            CAUSTIC_IRRADIANCE,
        );
    }
    assert_eq!(build_caustic_scene(&["Secondary"]).measure_irradiance(), 0.0);
}

#[test]
fn only_primary_objects_block_connections_to_the_camera() {
    let add_occluder = |visibility| {
        build_caustic_scene(&["All"]).with_object(format!(
            r#"shape: Rectangle(size: (0.8, 0.8)), material: "black", position: (0, 0.9, 0), visibility: {visibility}"#
        ))
    };
    assert_relative_eq("Secondary", add_occluder("Secondary").measure_irradiance(), CAUSTIC_IRRADIANCE);
    assert_eq!(add_occluder("Primary").measure_irradiance(), 0.0);
}

#[test]
fn only_secondary_objects_cast_shadows() {
    let measure_under_roof = |visibility| {
        TestScene::new(4)
            .with_top_down_camera([0.0, 1.0, 0.0], 0.5)
            .with_plane("dark", 0.0)
            .with_delta_sun(0.0)
            .with_object(format!(
                r#"shape: Group(objects: [(shape: Disc(), material: "black", position: (0, 2, 0))]), visibility: {visibility}"#
            ))
            .measure_irradiance()
    };
    assert_relative_eq("Primary", measure_under_roof("Primary"), 1.0);
    assert_eq!(measure_under_roof("Secondary"), 0.0);
}

#[test]
fn emitters_are_seen_by_primary_rays_and_light_by_secondary_rays() {
    for (visibility, is_seen, is_lighting) in [("Primary", true, false), ("Secondary", false, true)] {
        let emitter = format!(
            r#"shape: Disc(), material: "black", emission: 1, position: (0, 1, 0), rotate: (180, 0, 0), visibility: {visibility}"#
        );
        let empty = TestScene::new(64).with_top_down_camera([0.0, 0.5, 0.0], 0.01);
        // A disc at a distance of its radius gives an irradiance of π L / 2.
        for (scene, irradiance) in [
            (empty.with_object(emitter), PI / 2.0),
            (empty.with_light(format!("Sun(irradiance: {PI}, angle: 180, visibility: {visibility})")), PI),
        ] {
            let reflected_radiance = scene.with_plane("mirror", 0.0).measure_radiance();
            assert_within_tolerance(visibility, reflected_radiance - f64::from(is_seen), 1e-3);
            let lit_fraction = scene.with_plane("dark", 0.0).measure_irradiance() / irradiance;
            assert_within_tolerance(visibility, lit_fraction - f64::from(is_lighting), RELATIVE_TOLERANCE);
        }
    }
}
