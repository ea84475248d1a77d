//! The layers of the first surface: depth, position, normal, object index and Cryptomatte.

use glam::{Mat4, Vec2, Vec3Swizzles};

use super::*;

const SIDE: usize = 33;
const CENTER: usize = SIDE * SIDE / 2;

/// A glass ball 3 m and a wall 20 m from a camera in murky water, with two surfaces that the camera cannot see.
fn build_underwater_scene(x: f64) -> TestScene {
    TestScene::new(1)
        .with_override(format!("film.size=({SIDE}, {SIDE})"))
        .with_camera(format!("position: ({x}, -2, 0), target: ({x}, -2, -1), fov: 40"))
        .with_water_medium("scattering: 0.3")
        .with_max_depth(1)
        .with_material("boundary", "Invisible()")
        .with_plane("water", 20.0)
        .with_object(format!(
            r#"shape: Rectangle(size: (60, 30)), axis: Z, material: "white", position: ({x}, -2, -20)"#
        ))
        .with_object(format!(
            r#"name: "bunny", shape: Sphere(radius: 0.5), material: "glass", position: ({x}, -2, -3)"#
        ))
        .with_object(format!(r#"shape: Sphere(radius: 0.3), material: "boundary", position: ({x}, -2, -1)"#))
        .with_object(format!("shape: Sphere(radius: 0.3), visibility: Secondary, position: ({x}, -2, -2)"))
        .with_light("Sky()")
}

fn get_vector(rendered: &Rendered, name: &str, index: usize) -> Vec3 {
    extract_layer(rendered, name).pixels[index].into()
}

#[test]
fn geometry_layers_are_exact_at_one_sample() {
    for x in [0.0, 1e5] {
        let rendered = build_underwater_scene(x).render_with_layers();
        let depths = get_channel(&rendered, "depth.Z");
        let object_indices = get_channel(&rendered, "object_index.X");
        assert!((depths[CENTER] - 2.5).abs() < 1e-4, "depth = {}", depths[CENTER]);
        assert_eq!(object_indices[CENTER], 3.0);
        for (&depth, &object_index) in depths.iter().zip(object_indices) {
            assert!(object_index == 3.0 || (object_index == 2.0 && (depth - 20.0).abs() < 1e-3), "depth = {depth}");
        }
        assert!(get_vector(&rendered, "position", CENTER).abs_diff_eq(Vec3::new(x as f32, -2.0, -2.5), 1e-4));
        assert!(get_vector(&rendered, "normal", CENTER).abs_diff_eq(Vec3::Z, 1e-4));
    }
}

#[test]
fn camera_matrices_project_each_position_to_its_pixel() {
    for projection in ["shift: (0.1, -0.2)", "projection: Orthographic(size: 3)"] {
        let rendered = TestScene::new(1)
            .with_override("film.crop=(min: (0.25, 0.5), max: (1, 1))")
            .with_camera(format!("position: (1, 5, 2), {projection}"))
            .with_plane("dark", 0.0)
            .render_with_layers();
        let camera = rendered.metadata.camera.unwrap();
        let size = Vec2::new(12.0, 8.0);
        for (index, &depth) in get_channel(&rendered, "depth.Z").iter().enumerate() {
            let position = get_vector(&rendered, "position", index);
            let pixel = Mat4::from_cols_array_2d(&camera.world_to_ndc.unwrap()).project_point3(position).xy() * size;
            let expected = Vec2::new((index % 12) as f32, (index / 12) as f32) + 0.5;
            assert!(pixel.abs_diff_eq(expected, 1e-3), "{projection}: pixel = {pixel}, expected {expected}");
            let camera_point = Mat4::from_cols_array_2d(&camera.world_to_camera).transform_point3(position);
            assert!((camera_point.z - depth).abs() < 1e-4);
        }
    }
}

#[test]
fn cryptomatte_coverage_has_the_area_of_the_object() {
    const BUNNY_ID: u32 = 0x1385_1a76;
    let rendered = build_underwater_scene(0.0).render_with_layers();
    let attributes = &rendered.metadata.attributes;
    assert_eq!(attributes["cryptomatte/3ae39a5/name"], "CryptoObject");
    let manifest: serde_json::Value = serde_json::from_str(&attributes["cryptomatte/3ae39a5/manifest"]).unwrap();
    assert_eq!(manifest.as_object().unwrap().keys().collect::<Vec<_>>(), ["bunny", "objects[1]"]);
    assert_eq!(manifest["bunny"], format!("{BUNNY_ID:08x}"));
    assert!(attributes["cryptomatte/be359d6/manifest"].contains(r#""glass""#));

    let [first_ids, first_coverages, second_ids, second_coverages] =
        ["r", "g", "b", "a"].map(|channel| get_channel(&rendered, &format!("CryptoObject00.{channel}")));
    assert!(
        first_coverages.iter().zip(second_coverages).all(|(first, second)| first >= second && first + second == 1.0)
    );
    let ranks = first_ids.iter().zip(first_coverages).chain(second_ids.iter().zip(second_coverages));
    let area: f32 = ranks.filter(|(id, _)| id.to_bits() == BUNNY_ID).map(|(_, coverage)| coverage).sum();
    let radius = (0.5f64 / 3.0).asin().tan() / 20f64.to_radians().tan() * SIDE as f64 / 2.0;
    assert_relative_eq("area in pixels", area.into(), PI * radius * radius);
}

#[test]
fn instances_keep_their_own_names_and_indices() {
    let rendered = TestScene::new(1)
        .with_top_down_camera([0.0, 5.0, 0.0], 4.0)
        .with_object(r#"name: "prototype", hidden: true"#)
        .with_object(r#"name: "left", shape: Instance(of: "prototype"), position: (-1, 0, 0)"#)
        .with_object(r#"shape: Instance(of: "prototype"), position: (1, 0, 0)"#)
        .render_with_layers();
    let manifest = &rendered.metadata.attributes["cryptomatte/3ae39a5/manifest"];
    assert!(manifest.contains("left") && manifest.contains("objects[2]") && !manifest.contains("prototype"));
    let object_indices = get_channel(&rendered, "object_index.X");
    assert_eq!([0, 8 * 16 + 4, 8 * 16 + 12].map(|index| object_indices[index]), [0.0, 2.0, 3.0]);
}
