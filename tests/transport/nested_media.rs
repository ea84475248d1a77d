//! Medium tracking without explicit interfaces, and nested dielectrics (Schmidt and Budge 2002).

use std::f64::consts::PI;

use super::flat_water::{RADIANCE_IN_AIR, RADIANCE_IN_WATER, with_camera_above_water};
use super::{TestScene, assert_images_match, assert_relative_eq, assert_within_tolerance, iter_gray_values};

const POINT_LIGHT: &str = "Point(position: (0, -1, 0))";

/// A floor at y = -3, one unit below the camera. The medium "murk" absorbs 0.3 per unit.
fn build_absorbing_medium_scene() -> TestScene {
    TestScene::new(64)
        .with_water_medium("absorption: 0.3")
        .with_plane("dark", -3.0)
        .with_top_down_camera([0.0, -2.0, 0.0], 0.05)
}

#[test]
fn cameras_and_lights_start_in_their_enclosing_medium() {
    let floor = build_absorbing_medium_scene().with_max_depth(2);
    let surroundings = [
        ("fog", floor.with_override(r#"fog=(medium: "murk", extent: ((-9, -9, -9), (9, 9, 9)))"#)),
        ("sea", floor.with_plane("water", 0.0)),
        ("sheet", floor.with_object(r#"shape: Water(wind: ()), material: "water""#)),
        ("tank", floor.with_object(r#"shape: Box(size: (8, 8, 8)), material: "water""#)),
    ];
    for (name, scene) in surroundings {
        assert_relative_eq(name, scene.with_light(POINT_LIGHT).measure_irradiance(), f64::exp(-0.3 * 3.0) / 4.0);
    }
}

#[test]
fn medium_persists_after_specular_reflection() {
    let sphere_light = format!(r#"shape: Sphere(radius: 0.01), emission: {}, position: (1, -1, 0)"#, 1e4 / PI);
    let spot = "Spot(position: (1, -1, 0), target: (0.75, 0, 0))";
    // The virtual image of each light in the mirror above is at (1, 1, 0).
    let mirror = r#"shape: Rectangle(size: (4, 4)), material: "mirror", rotate: (180, 0, 0)"#;
    let occluder = r#"shape: Disc(radius: 0.07), material: "black", position: (0.975, -1.05, 0)"#;
    let floor = build_absorbing_medium_scene()
        .with_object(mirror)
        .with_object(occluder)
        .with_max_depth(3)
        .with_override("camera.projection.size=1");
    let compute_pixel_irradiance = |index: u32| {
        let [x, z] = [index % 16, index / 16].map(|step| (f64::from(step) - 7.5) / 16.0);
        let distance = f64::sqrt((1.0 - x).powi(2) + 16.0 + z * z);
        f64::exp(-0.3 * (distance + 1.0)) * 4.0 / distance.powi(3)
    };
    let expected = (0..256).map(compute_pixel_irradiance).sum::<f64>() / 256.0;
    for (name, scene) in
        [("fog", floor.with_override(r#"fog=(medium: "murk")"#)), ("water", floor.with_plane("water", 1.0))]
    {
        assert_relative_eq(
            format!("{name}, sphere light"),
            scene.with_object(&sphere_light).measure_irradiance(),
            expected,
        );
        assert_relative_eq(format!("{name}, spot"), scene.with_light(spot).measure_irradiance(), expected);
        let with_emitter =
            scene.with_object(r#"shape: Disc(), material: "black", emission: 1, position: (0, -2.5, 0)"#);
        let in_mirror = with_emitter.with_camera("position: (0, -2, 0), target: (0, 0, 0), fov: 1").measure_radiance();
        assert_relative_eq(format!("{name}, in the mirror"), in_mirror, f64::exp(-0.3 * 4.5));
    }
}

#[test]
fn open_surface_bounds_water_below_it_for_any_winding() {
    let corners = "positions: [(-40, 0, -40), (-40, 0, 40), (40, 0, 40), (40, 0, -40)]";
    let [up, down] = ["(0, 1, 2), (0, 2, 3)", "(0, 2, 1), (0, 3, 2)"]
        .map(|faces| format!(r#"shape: Triangles({corners}, faces: [{faces}]), material: "water""#));
    let basin = r#"shape: Lathe(profile: [(0, -2), (39, -2), (39, 0)], segments: 16), material: "water""#;
    let underside = format!("{down}, position: (0, -2, 0)");
    let floor = TestScene::new(96).with_plane("grey", -1.0).with_delta_sun(30.0);
    let variants = [
        ("face up", floor.with_object(&up)),
        ("face down", floor.with_object(&down)),
        ("plane face down", floor.with_object(r#"shape: Plane, material: "water", rotate: (180, 0, 0)"#)),
        ("with a basin", floor.with_object(&up).with_object(basin)),
        ("face down with a basin", floor.with_object(&down).with_object(basin)),
        ("with an underside", floor.with_object(&up).with_object(&underside)),
    ];
    for (name, scene) in variants {
        assert_relative_eq(
            format!("{name}, in the water"),
            scene.with_top_down_camera([0.0, -0.5, 0.0], 1.0).measure_radiance(),
            RADIANCE_IN_WATER[1],
        );
        assert_relative_eq(
            format!("{name}, from the air"),
            with_camera_above_water(&scene).measure_radiance(),
            RADIANCE_IN_AIR[1],
        );
    }
    // Between two sheets there is water, and under them air again.
    let layer = TestScene::new(64)
        .with_object(&up)
        .with_object(&underside)
        .with_light("Sky()")
        .with_top_down_camera([0.0, -3.0, 0.0], 1.0);
    assert_relative_eq("under two sheets", layer.with_override("camera.target=(0, 0, 0)").measure_radiance(), 1.0);
}

#[test]
fn overlapping_dielectrics_match_explicit_interfaces() {
    let format_lathe = |profile: &str, material: &str| {
        format!(r#"shape: Lathe(profile: [{profile}], segments: 48), material: "{material}""#)
    };
    let table = TestScene::new(512)
        .with_water_medium("absorption: (0.2, 0.6, 1.2)")
        .with_plane("grey", -0.01)
        .with_delta_sun(50.0)
        .with_override("render.delta_light_glints=false");
    let table = table.with_camera("position: (0.8, 4, 2.5), target: (0.8, 0.3, 0), fov: 40");
    let overlapping = table
        .with_object(format_lathe("(0, 0), (1, 0), (1, 1.5), (0.8, 1.5), (0.8, 0.2), (0, 0.2)", "glass"))
        .with_object(format_lathe("(0, 0.1), (0.9, 0.1), (0.9, 1.2), (0, 1.2)", "water"));
    let explicit = table
        .with_material("dry", "Glass(ior: 1.5, outside_ior: 1)")
        .with_material("wet", r#"Glass(ior: 1.3333334, outside_ior: 1.5, medium: "murk")"#)
        .with_material("top", r#"Glass(ior: 1.3333334, outside_ior: 1, medium: "murk")"#)
        .with_object(format_lathe("(0, 0), (1, 0), (1, 1.5), (0.8, 1.5), (0.8, 1.2)", "dry"))
        .with_object(format_lathe("(0, 0.2), (0.8, 0.2), (0.8, 1.2)", "wet"))
        .with_object(format_lathe("(0.8, 1.2), (0, 1.2)", "top"));
    assert_images_match("tumbler", &overlapping.render_image(), &explicit.render_image());
}

#[test]
fn global_fog_matches_enclosing_box_of_fog() {
    let room = TestScene::new(512)
        .with_medium("mist", "scattering: 0.3, absorption: 0.1")
        .with_object(r#"shape: Box(size: (4, 4, 4)), material: "grey""#)
        .with_object(r#"shape: Sphere(radius: 0.7), material: "glass", position: (0, -0.8, 0)"#)
        .with_light("Point(position: (0, 1.5, 0))")
        .with_camera("position: (0, 0, 1.9), target: (0, -1.2, 0), fov: 70");
    let boxed = room.with_material("cloud", r#"Invisible(medium: "mist")"#);
    let boxed = boxed.with_object(r#"shape: Box(size: (5, 5, 5)), material: "cloud""#);
    assert_images_match("room", &room.with_override(r#"fog=(medium: "mist")"#).render_image(), &boxed.render_image());
}

#[test]
fn index_matched_nested_dielectric_is_invisible() {
    let scene = TestScene::new(256)
        .with_plane("grey", -1.5)
        .with_delta_sun(30.0)
        .with_camera("position: (0.5, 3, 3), target: (0.5, -0.7, 0)");
    let empty_image = scene.render_image();
    let with_sphere = scene.with_object(r#"material: "glass""#);
    let sphere_image = with_sphere.render_image();
    for roughness in [0.0, 0.2] {
        let render_with_inner_box = |scene: &TestScene, ior: f64| {
            let scene = scene.with_material("inner", format!("Glass(ior: {ior}, roughness: {roughness})"));
            scene.with_object(r#"shape: Box(size: (1, 1, 1)), material: "inner""#).render_image()
        };
        assert_images_match(
            format!("1.5 in 1.5 at {roughness}"),
            &render_with_inner_box(&with_sphere, 1.5),
            &sphere_image,
        );
        for ior in [1.0, 1.00001] {
            assert_images_match(
                format!("{ior} in air at {roughness}"),
                &render_with_inner_box(&scene, ior),
                &empty_image,
            );
        }
        assert!(iter_gray_values(&render_with_inner_box(&scene.with_samples(32), 0.763)).all(|value| value >= 0.0));
    }
}

#[test]
fn caustic_does_not_leak_through_sheet_or_thin_wall() {
    let sunlit =
        TestScene::new(16).with_plane("water", 2.0).with_delta_sun(30.0).with_override("photons.caustic.radius=0.3");
    // Behind a pane the camera gathers from the photon map, instead of receiving light-traced splats.
    let pane = r#"shape: Rectangle(size: (0.1, 0.1)), material: "window", position: (0, 0.49, 0)"#;
    let format_box = |size: f64| format!(r#"shape: Box(size: ({size}, {size}, {size})), material: "white""#);
    let floor = sunlit.with_plane("white", 0.0);
    let sheet = floor.with_object(format_box(1.2));
    let dome = floor.with_object(r#"shape: Sphere(radius: 0.8), material: "white""#);
    for (name, scene) in [("wall", sheet.with_object(format_box(1.202))), ("sheet", sheet), ("dome", dome)] {
        for (view, scene) in [("plain", scene.clone()), ("pane", scene.with_object(pane))] {
            let inside = scene.with_camera("position: (0, 0.5, 0), target: (0, 0, 0), fov: 140");
            assert_within_tolerance(format!("{name}, {view}"), inside.measure_radiance(), 1e-5);
        }
    }
    let beneath =
        sunlit.with_plane("white", 1.0).with_object(pane).with_camera("position: (0, 0.48, 0), target: (0, 1, 0)");
    assert_within_tolerance("beneath", beneath.measure_radiance(), 0.0);
}
