//! Window panes, open water surfaces, and the media in which paths start.

use super::*;

fn build_absorbing_sea() -> TestScene {
    TestScene::new(16).with_water_medium("absorption: 0.5").with_override("film.filter=Box")
}

#[test]
fn sunlight_through_a_pane_is_direct_light() {
    let floor = TestScene::new(32).with_plane("dark", 0.0).with_delta_sun(0.0).with_max_depth(2);
    for material in ["ThinGlass(ior: 1.5)", "Glass(ior: 1.5)"] {
        let pane = r#"shape: Rectangle(size: (20, 20)), position: (0, 2, 0), material: "pane""#;
        let scene = floor.with_material("pane", material).with_object(pane);
        for mode in ["Photons", "Path"] {
            let measure = |height| {
                let scene = scene.with_top_down_camera([0.0, height, 0.0], 1.0);
                scene.with_override(format!("render.mode={mode}")).measure_irradiance()
            };
            assert_relative_eq(format!("{material}, {mode}"), measure(1.0), 12.0 / 13.0);
            assert_relative_eq(format!("{material}, {mode}, seen through it"), measure(3.0), (12.0f64 / 13.0).powi(2));
        }
    }
}

#[test]
fn sheet_of_solid_glass_leaves_other_objects_of_that_glass_visible() {
    let scene = TestScene::new(64)
        .with_material("solid", "Glass(ior: 1.5)")
        .with_object(r#"shape: Rectangle(size: (6, 6)), position: (0, 3, 0), material: "solid""#)
        .with_object(r#"shape: Box(size: (3, 0.2, 3)), position: (0, 1, 0), material: "solid""#)
        .with_object(r#"shape: Rectangle(size: (4, 4)), material: "black", emission: 1"#)
        .with_top_down_camera([0.0, 2.0, 0.0], 1.0);
    let slab_transmittance = 12.0 / 13.0;
    assert_relative_eq("as a pane", scene.measure_radiance(), slab_transmittance);
    assert_relative_eq("as the top of a solid", scene.with_override("objects[0].sheet=Top").measure_radiance(), 1.0);
}

#[test]
fn camera_in_a_z_up_sea_is_under_water_when_it_looks_along_y() {
    let scene = build_absorbing_sea()
        .with_max_depth(1)
        .with_object(r#"shape: Rectangle(size: (40, 40)), axis: Z, material: "water""#)
        .with_object(r#"shape: Box(size: (1, 2, 1)), position: (0, 0, -1), material: "black", emission: 1"#)
        .with_camera("position: (0, -3, -1), target: (0, 0, -1), up: (0, 0, 1), fov: 2");
    assert_relative_eq("inferred", scene.measure_radiance(), (-1.0f64).exp());
    assert_relative_eq("with up: Y", scene.with_override("up=Y").measure_radiance(), 1.0);
}

#[test]
fn one_row_of_pixels_below_the_waterline_starts_in_the_water() {
    let image = build_absorbing_sea()
        .with_max_depth(1)
        .with_plane("water", 0.0)
        .with_object(r#"shape: Rectangle(size: (9, 9)), axis: Z, material: "black", emission: 1"#)
        .with_camera("position: (0, 0.49, 3), target: (0, 0.49, 0), projection: Orthographic(size: 1)")
        .with_override("film.size=(100, 100)")
        .render_image();
    assert_relative_eq("last row", compute_mean(&image.crop([0, 99], [100, 1])), (-1.5f64).exp());
    assert_relative_eq("first row", compute_mean(&image.crop([0, 0], [100, 1])), 1.0);
}

#[test]
fn light_in_a_niche_beyond_the_water_surface_starts_in_the_water() {
    let measure = |water_length: f64| {
        build_absorbing_sea()
            .with_object(format!(r#"shape: Rectangle(size: (4, {water_length})), material: "water""#))
            .with_object(r#"shape: Rectangle(size: (4, 4)), position: (0, -2, 0), material: "dark""#)
            .with_object(r#"shape: Box(size: (4, 0.9, 0.3)), position: (0, -0.4, 2.15), material: "black""#)
            .with_light("Point(position: (0, -1, 2.05), intensity: 1)")
            .with_top_down_camera([0.0, -1.5, 0.0], 0.2)
            .with_max_depth(2)
            .measure_irradiance()
    };
    assert_relative_eq("irradiance", measure(4.0), measure(6.0));
}

#[test]
fn dense_lossless_medium_is_invisible_in_a_white_furnace() {
    let scene = TestScene::new(48)
        .with_water_medium("scattering: 1000")
        .with_object(r#"material: "water""#)
        .with_light("Sky(radiance: 1)")
        .with_top_down_camera([0.0, 2.0, 0.0], 1.0);
    assert_relative_eq("radiance", scene.measure_radiance(), 1.0);
}
