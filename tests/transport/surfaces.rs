//! Furnace tests, lenses and mirrors with analytic solutions.

use std::f64::consts::PI;

use super::{TestScene, assert_images_match, assert_relative_eq};
use tidelight::imaging::Image;

/// Irradiance on the axis of a glass sphere of radius 1 and IOR 1.5, 3 radii from its centre, in a beam of irradiance
/// 1.
pub const IRRADIANCE_BEHIND_SPHERE: f64 = 0.9216;
/// Transmittance of a slab of IOR 1.5 at normal incidence, summed over all internal reflections.
pub const SLAB_TRANSMITTANCE: f64 = 0.923077;

/// Returns a glass sphere of radius 1 at `height` above a dark floor, with a close-up of the point below it.
pub fn build_glass_sphere_scene(height: f64) -> TestScene {
    let sphere = format!(r#"material: "glass", position: (0, {height}, 0)"#);
    TestScene::new(16).with_plane("dark", 0.0).with_object(sphere).with_top_down_camera([0.0, 0.5, 0.0], 0.01)
}

/// Returns a closed box with emission 0.5 and albedo 0.5, so that radiance is 1 everywhere inside.
pub fn build_furnace_scene() -> TestScene {
    let walls = r#"shape: Box(size: (4, 4, 4)), material: "grey", emission: 0.5, flip_normals: true"#;
    TestScene::new(256).with_object(walls).with_camera("position: (0, 0.5, 1.9), target: (0, -0.5, 0), fov: 80")
}

#[track_caller]
pub fn assert_unit_radiance(label: &str, scene: &TestScene) {
    assert_images_match(label, &scene.render_image(), &Image::from_fn(2, 2, |_, _| [1.0; 3]));
}

#[test]
fn lossless_surfaces_pass_white_furnace_test() {
    let sky = TestScene::new(64).with_light("Sky()").with_camera("position: (0, 1.5, 2), fov: 40");
    let sky = sky.with_material("chalk", "Diffuse(color: 1)");
    for material in ["glass", "water", "diamond", "window", "mirror", "chalk"] {
        for shape in ["Sphere()", "Box(size: (1.3, 1.3, 1.3))", "Torus(radius: 0.6, tube_radius: 0.4, segments: 96)"] {
            let scene = sky.with_object(format!(r#"shape: {shape}, material: "{material}", rotate: (0, 30, 0)"#));
            assert_unit_radiance(&format!("{material} {shape}"), &scene);
        }
    }
}

#[test]
fn sky_radiance_scales_by_eta_squared_inside_water() {
    let scene = TestScene::new(16)
        .with_light("Sky()")
        .with_object(r#"material: "water""#)
        .with_camera("position: (0, 0.2, 0.3)");
    assert_relative_eq("inside", scene.measure_radiance(), 1.777778);
}

#[test]
fn emissive_box_has_uniform_radiance_with_any_lossless_object() {
    assert_unit_radiance("empty", &build_furnace_scene());
    for material in ["glass", "mirror", "diamond"] {
        let scene = build_furnace_scene().with_object(format!(r#"material: "{material}", position: (0, -0.9, -0.3)"#));
        assert_unit_radiance(material, &scene);
        assert_unit_radiance(
            &format!("{material} with many photons"),
            &scene.with_override("photons.caustic.count=1000"),
        );
    }
}

#[test]
fn slab_transmittance_sums_all_internal_reflections() {
    for (ior, expected) in [(1.5, SLAB_TRANSMITTANCE), (2.417, 0.706530)] {
        let slab = TestScene::new(16).with_material("slab", format!("Glass(ior: {ior})"));
        let slab = slab.with_object(r#"shape: Box(size: (4, 0.2, 4)), material: "slab", position: (0, 1, 0)"#);
        let with_emitter = slab.with_object(r#"shape: Rectangle(), material: "black", emission: 1"#);
        assert_relative_eq(
            format!("{ior}, camera rays"),
            with_emitter.with_top_down_camera([0.0, 2.0, 0.0], 1.0).measure_radiance(),
            expected,
        );
        let floor = slab.with_plane("dark", 0.0).with_delta_sun(0.0).with_top_down_camera([0.0, 0.5, 0.0], 1.0);
        assert_relative_eq(format!("{ior}, photons"), floor.measure_irradiance(), expected);
    }
}

#[test]
fn reflected_light_matches_its_virtual_image() {
    let scene = TestScene::new(256)
        .with_object(r#"shape: Disc(), material: "black", emission: 1"#)
        .with_plane("mirror", 1.0)
        .with_object(r#"shape: Disc(radius: 0.02), material: "dark", position: (0, 0.0001, 0)"#)
        .with_top_down_camera([0.0, 0.5, 0.0], 0.02);
    assert_relative_eq("photons and MIS", scene.measure_irradiance(), PI / 5.0);
    assert_relative_eq("path traced", scene.with_path_tracing(256).measure_irradiance(), PI / 5.0);
}

#[test]
fn glass_sphere_caustic_matches_analytic_irradiance() {
    for (height, expected) in [(2.0, 8.2944), (3.0, IRRADIANCE_BEHIND_SPHERE)] {
        assert_relative_eq(
            height,
            build_glass_sphere_scene(height).with_delta_sun(0.0).with_max_depth(4).measure_irradiance(),
            expected,
        );
    }
}

#[test]
fn mirror_cylinder_caustic_matches_nephroid() {
    // At this height the near half of the cylinder shadows neither the two points nor the parts of the far half that
    // illuminate them.
    let ring = r#"shape: Cylinder(height: 0.9, capped: false), material: "mirror""#;
    let scene = TestScene::new(32).with_plane("dark", 0.0).with_object(ring).with_delta_sun(45.0).with_max_depth(3);
    for (x, expected) in [(0.25, 2.0), (0.75, 3.6)] {
        let ratio_to_direct = scene.with_top_down_camera([x, 0.5, 0.0], 0.02).measure_irradiance() / f64::sqrt(0.5);
        assert_relative_eq(x, ratio_to_direct - 1.0, expected);
    }
}

#[test]
fn sine_wave_caustic_matches_analytic_irradiance() {
    let wave = "Water(size: (3, 0.3), waves: [(amplitude: 0.01, wavelength: 1, phase: 90)], segments: 384)";
    let water = TestScene::new(16).with_object(format!(r#"shape: {wave}, material: "water""#)).with_delta_sun(0.0);
    for (depth, crest, trough) in [(2.0, 1.222014, 0.818779), (5.0, 1.937741, 0.656346)] {
        let build_view = |x, width| water.with_plane("dark", -depth).with_top_down_camera([x, -1.0, 0.0], width);
        assert_relative_eq(format!("crest at {depth}"), build_view(0.0, 0.01).measure_irradiance(), crest);
        assert_relative_eq(format!("trough at {depth}"), build_view(0.5, 0.01).measure_irradiance(), trough);
        assert_relative_eq(
            format!("mean at {depth}"),
            build_view(0.0, 1.0).with_override("film.size=(40, 6)").measure_irradiance(),
            0.979592,
        );
    }
}
