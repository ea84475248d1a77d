//! Transparent films: shadow catchers and the edges of alpha.

use super::*;

/// A ball above a floor under a sun at 45°, from above. The ball is at x = -1, and its shadow at x = 1.
fn build_catcher_scene(material: &str) -> TestScene {
    TestScene::new(64)
        .with_override("film.size=(32, 32)")
        .with_override("film.transparent=true")
        .with_top_down_camera([0.0, 9.0, 0.0], 4.0)
        .with_object(r#"shape: Plane, material: "white", shadow_catcher: true"#)
        .with_object(format!(r#"shape: Sphere(radius: 0.8), material: "{material}", position: (-1, 2, 0)"#))
        .with_delta_sun(45.0)
}

const BALL_PIXEL: usize = 16 * 32 + 8;
const SHADOW_PIXEL: usize = 16 * 32 + 24;

#[test]
fn catcher_is_transparent_except_for_its_shadows() {
    let rendered = build_catcher_scene("dark").render_with_layers();
    let alpha = rendered.image.alpha.as_ref().unwrap();
    assert!(alpha[31] < 0.05 && alpha[SHADOW_PIXEL] > 0.99 && alpha[BALL_PIXEL] == 1.0);
    assert!(rendered.image.pixels[31][1] < 1e-3 && rendered.image.pixels[SHADOW_PIXEL][1] < 1e-3);
    let factors = get_channel(&rendered, "shadow_catcher.G");
    assert!((factors[31] - 1.0).abs() < 0.05 && factors[SHADOW_PIXEL] < 0.01);
    let foreground_area: f32 = get_channel(&rendered, "foreground.A").iter().sum();
    assert_relative_eq("foreground area", foreground_area.into(), PI * (0.8f64 * 8.0).powi(2));
}

#[test]
fn compositing_over_the_bare_catcher_restores_the_render_with_its_caustic() {
    let scene = build_catcher_scene("glass")
        .with_override("objects[1].position=(-0.5, 0.9, 0)")
        .with_light("Sky(radiance: 0.05)");
    let opaque_scene = scene.with_override("film.transparent=false");
    let background = opaque_scene.with_edit(|scene| drop(scene.objects.pop())).measure_radiance() as f32;
    let expected = opaque_scene.render_image();
    let rendered = scene.render_with_layers();
    let factors = extract_layer(&rendered, "shadow_catcher");
    assert!(iter_gray_values(&factors).fold(0.0, f64::max) > 2.0, "the caustic does not brighten the catcher");

    let composite =
        |get_value: &dyn Fn(usize) -> f32| Image::from_fn(32, 32, |x, y| [get_value((y * 32 + x) as usize); 3]);
    let image = &rendered.image;
    let over = composite(&|index| image.pixels[index][1] + (1.0 - image.coverage(index)) * background);
    assert_images_match("alpha over", &over, &expected);
    let [color, alpha] = ["foreground.G", "foreground.A"].map(|name| get_channel(&rendered, name));
    let multiplied = composite(&|index| color[index] + (1.0 - alpha[index]) * background * factors.pixels[index][1]);
    assert_images_match("layers", &multiplied, &expected);
}

#[test]
fn alpha_edges_are_as_smooth_on_a_black_object_as_on_a_bright_one() {
    let scene = TestScene::new(64)
        .with_override("film.size=(64, 32)")
        .with_override("film.transparent=true")
        .with_camera("position: (0, 0, 6), aperture: 0.12, focus_distance: 4")
        .with_object(r#"shape: Sphere(radius: 0.8), material: "black", emission: 0, position: (-1, 0, 0)"#)
        .with_object(r#"shape: Sphere(radius: 0.8), material: "black", emission: 1, position: (1, 0, 0)"#);
    let [first, second] = [1, 2].map(|seed| scene.with_override(format!("render.seed={seed}")).render_image());
    let [dark_noise, bright_noise] = [0..32, 32..64].map(|columns| {
        let indices = (0..64 * 32).filter(|index| columns.contains(&(index % 64)));
        indices.map(|index| (first.coverage(index) - second.coverage(index)).powi(2)).sum::<f32>().sqrt()
    });
    assert!(dark_noise < 1.5 * bright_noise, "dark_noise = {dark_noise}, bright_noise = {bright_noise}");
}

#[test]
fn white_balance_neutralizes_light_of_its_temperature() {
    let [warm, daylight] = [3200.0, 6500.0].map(|kelvin| {
        let scene = TestScene::new(1)
            .with_light(format!("Sky(radiance: Kelvin({kelvin}))"))
            .with_override("film.exposure=-2")
            .with_override(format!("film.white_balance={kelvin}"));
        let mut image = scene.render_image();
        image.apply(&scene.0.film.look());
        Vec3::from(image.pixels[0]).normalize()
    });
    assert!(warm.abs_diff_eq(daylight, 0.015), "warm = {warm}, daylight = {daylight}");
}

#[test]
fn transparent_glass_leaves_its_reflectance_as_alpha() {
    for material in ["Glass(ior: 1.5)", "ThinGlass(ior: 1.5)"] {
        let scene = TestScene::new(64)
            .with_override("film.transparent=true")
            .with_top_down_camera([0.0, 5.0, 0.0], 1.0)
            .with_material("pane", material)
            .with_object(r#"shape: Box(size: (4, 0.1, 4)), material: "pane""#)
            .with_light("Sky()");
        let measure_alpha =
            |image: &Image| image.alpha.iter().flatten().map(|&alpha| f64::from(alpha)).sum::<f64>() / 256.0;
        assert_eq!(measure_alpha(&scene.render_image()), 1.0);
        let image = scene.with_override("film.transparent_glass=true").render_image();
        // A solid has two interfaces. Each thin face has two, and transmits their multiple reflections too.
        let expected_transmittance = if material.starts_with("Thin") { (0.96f64 / 1.04).powi(2) } else { 0.96 * 0.96 };
        assert_relative_eq(material, 1.0 - measure_alpha(&image), expected_transmittance);
        assert_relative_eq("over the white sky", compute_mean(&image) + 1.0 - measure_alpha(&image), 1.0);
    }
}

#[test]
fn hidden_softbox_lights_the_scene_and_shows_in_mirrors() {
    let build_scene = |floor_material| {
        TestScene::new(16).with_top_down_camera([0.0, 5.0, 0.0], 0.01).with_plane(floor_material, 0.0).with_object(
            r#"shape: Disc(radius: 1), material: "black", emission: 1, emits_both_sides: true,
                visibility: Indirect, position: (0, 1, 0)"#,
        )
    };
    assert_relative_eq("irradiance", build_scene("dark").measure_irradiance(), PI / 2.0);
    let mirrored = build_scene("half").with_material("half", "Mirror(color: 0.5)");
    assert_relative_eq("reflection", mirrored.measure_radiance(), 0.5);
}
