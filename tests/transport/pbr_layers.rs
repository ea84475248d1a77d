//! The layers and the energy compensation of `Pbr`.

use std::f64::consts::PI;

use super::surfaces::{SLAB_TRANSMITTANCE, assert_unit_radiance, build_furnace_scene};
use super::{TestScene, assert_relative_eq};

const WHITE_PBR_FIELDS: [&str; 6] = [
    "roughness: 1, metallic: 1",
    "roughness: 0.7, transmission: 1",
    "roughness: 0.8, transmission: 1, thin: true",
    "roughness: 0.3, metallic: 1, anisotropy: 0.9, clearcoat: 1, iridescence: 1",
    "roughness: 0.5, transmission: 1, specular: 0.5, clearcoat: 1, clearcoat_roughness: 0.3",
    "roughness: 0.4, sheen_color: 1, diffuse_transmission: 0.5",
];

#[test]
fn white_pbr_passes_furnace_test_under_sky() {
    let sky = TestScene::new(128).with_light("Sky()").with_camera("position: (0, 1.5, 2), fov: 40");
    for fields in WHITE_PBR_FIELDS {
        let scene = sky.with_material("pbr", format!("Pbr(color: 1, {fields})")).with_object(r#"material: "pbr""#);
        assert_unit_radiance(fields, &scene);
    }
}

/// Covers light sampling, light tracing and photon gathers on both sides of a sheet that photons reach through glass.
#[test]
fn translucent_sheet_passes_furnace_test_with_photons() {
    let scene = build_furnace_scene()
        .with_material("paper", "Pbr(color: 1, roughness: 0.3, diffuse_transmission: 0.7, clearcoat: 1)")
        .with_object(r#"shape: Rectangle(size: (3, 3)), material: "paper", position: (0, -0.3, 0)"#)
        .with_object(r#"shape: Sphere(radius: 0.7), material: "glass", position: (0, -1.1, 0)"#);
    assert_unit_radiance("paper", &scene);
}

/// A delta light through a glass slab is a caustic, which only photons carry.
#[test]
fn diffuse_transmission_shows_direct_light_and_caustics_from_behind() {
    let sheet = TestScene::new(64)
        .with_material("paper", "Pbr(color: 0, specular: 0, diffuse_transmission: 1, diffuse_transmission_color: 0.5)")
        .with_object(r#"shape: Rectangle(size: (1, 1)), material: "paper""#)
        .with_delta_sun(0.0)
        .with_camera("position: (0, -1, 0), target: (0, 0, 0), up: (0, 0, 1), fov: 40");
    assert_relative_eq("direct", sheet.measure_radiance(), 0.5 / PI);
    let caustic = sheet.with_object(r#"shape: Box(size: (1.2, 0.1, 1.2)), material: "glass", position: (0, 1, 0)"#);
    let expected = SLAB_TRANSMITTANCE * 0.5 / PI;
    assert_relative_eq("light tracing", caustic.measure_radiance(), expected);
    let gathered = caustic
        .with_material("silver", "Mirror(color: 1)")
        .with_object(r#"shape: Rectangle(size: (0.1, 0.1)), material: "silver", position: (0, -1, 0)"#)
        .with_camera("position: (0, -0.95, 0), target: (0, -1, 0), up: (0, 0, 1), fov: 30");
    assert_relative_eq("gather", gathered.measure_radiance(), expected);
}

/// The coat over a black base reflects F(45°) = 0.05024 of a delta light onto a ceiling.
#[test]
fn clear_coat_casts_caustic() {
    let scene = TestScene::new(64)
        .with_material("lacquer", "Pbr(color: 0, specular: 0, clearcoat: 1)")
        .with_object(r#"shape: Rectangle(size: (1, 1)), material: "lacquer""#)
        .with_object(r#"shape: Rectangle(size: (1, 1)), material: "dark", position: (1, 1, 0)"#)
        .with_delta_sun(45.0)
        .with_camera("position: (1, 0.5, 0), target: (1, 1, 0), up: (0, 0, 1), fov: 60");
    assert_relative_eq("irradiance", scene.measure_irradiance(), 0.05024 * 0.5f64.sqrt());
}
