//! Shading normals neither lose nor add energy at grazing angles.

use super::{TestScene, assert_relative_eq, compute_mean, iter_gray_values};

const GRAZING_CAMERA: &str = "position: (0, 1, 0), target: (0, 0, -8), fov: 10";

/// Returns a plane at height 0 of `material` with bumps.
fn build_bumpy_plane(samples: u32, material: &str) -> TestScene {
    let bumps = format!("Bump(material: {material}, height: Noise(scale: 2, octaves: 1, mapping: Solid), scale: 0.3)");
    TestScene::new(samples).with_material("bumpy", bumps).with_plane("bumpy", 0.0)
}

#[test]
fn bumpy_mirror_reflects_all_light_unless_clipped() {
    let scene = build_bumpy_plane(16, "Mirror(color: 1)").with_camera(GRAZING_CAMERA).with_light("Sky(radiance: 1)");
    for value in iter_gray_values(&scene.render_image()) {
        assert!((value - 1.0).abs() < 1e-3, "pixel = {value}");
    }
    let clipped_radiance = scene.with_override("render.clip_shading_normals=true").measure_radiance();
    assert!(clipped_radiance < 0.9, "clipped_radiance = {clipped_radiance}");
}

#[test]
fn bumpy_water_passes_the_white_furnace_test() {
    let scene = build_bumpy_plane(128, "Glass(ior: 1.33)")
        .with_material("snow", "Diffuse(color: 1)")
        .with_plane("snow", -1.0)
        .with_camera(GRAZING_CAMERA)
        .with_light("Sky(radiance: 1)");
    assert_relative_eq("radiance", scene.measure_radiance(), 1.0);
}

#[test]
fn coarse_smooth_mesh_passes_the_white_furnace_test() {
    let waves = "Water(size: (40, 40), waves: [(amplitude: 0.1, wavelength: 1.5, direction: 80)], segments: 60)";
    let scene = TestScene::new(16)
        .with_material("perfect", "Mirror(color: 1)")
        .with_object(format!(r#"shape: {waves}, material: "perfect""#))
        .with_camera(GRAZING_CAMERA)
        .with_light("Sky(radiance: 1)");
    assert_relative_eq("radiance", scene.measure_radiance(), 1.0);
    assert!(compute_mean(&scene.with_override("render.clip_shading_normals=true").render_image()) < 0.97);
}
