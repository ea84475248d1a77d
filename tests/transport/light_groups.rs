//! Light groups: each layer is the image of its lights alone.

use super::*;

/// Each light emits in one channel only, and nothing converts between channels, so a group's layer is one channel of the
/// image. There are caustics in direct view and in a mirror, glints, bounces and optionally fog.
#[test]
fn each_group_has_exactly_the_light_of_its_members() {
    let scene = TestScene::new(8)
        .with_override("film.size=(24, 16)")
        .with_override("film.filter=Mitchell")
        .with_camera("position: (0, 2, 4), target: (0, 0.6, 0), fov: 60, vignetting: true")
        .with_plane("white", 0.0)
        .with_object(r#"shape: Sphere(radius: 0.5), material: "glass", position: (0, 0.7, 0)"#)
        .with_object(r#"shape: Rectangle(size: (4, 3)), axis: Z, material: "mirror", position: (0, 1.5, -1)"#)
        .with_object(r#"shape: Box(size: (0.1, 2, 3)), material: "white", position: (1.5, 1, 0)"#)
        .with_object(r#"shape: Sphere(radius: 0.1), emission: (0, 40, 0), light_group: "bulb", position: (-1, 2, 1)"#)
        .with_light(r#"Sun(direction: (-1, 2, 1), irradiance: (2, 0, 0), angle: 3, group: "clé")"#)
        .with_light("Point(position: (1, 2, 1), intensity: (0, 0, 3))");
    let foggy_scene = scene.with_medium("scatterer", "scattering: 0.1").with_override(r#"fog=(medium: "scatterer")"#);
    for scene in [scene, foggy_scene.with_samples(2)] {
        let rendered = scene.render_with_layers();
        for (channel, name) in ["light_clé", "light_bulb", "light_default"].into_iter().enumerate() {
            assert!(compute_mean_color(&rendered.image)[channel] > 0.01);
            for (actual, &pixel) in extract_layer(&rendered, name).pixels.into_iter().zip(&rendered.image.pixels) {
                let expected = Vec3::from(pixel) * Vec3::AXES[channel];
                let tolerance = 1e-4 * (1.0 + expected.length());
                assert!(Vec3::from(actual).abs_diff_eq(expected, tolerance), "{name}: {actual:?}, expected {expected}");
            }
        }
    }
}

#[test]
fn sky_and_backdrop_have_their_own_groups() {
    let scene =
        TestScene::new(1).with_light("Sky(radiance: 2)").with_light(r#"Point(position: (0, 9, 9), group: "key")"#);
    assert_eq!(compute_mean(&extract_layer(&scene.render_with_layers(), "light_sky")), 2.0);
    let rendered = scene.with_light("Backdrop(color: 3)").render_with_layers();
    assert_eq!(compute_mean(&extract_layer(&rendered, "light_default")), 3.0);
}

#[test]
fn invalid_names_and_too_many_groups_are_refused() {
    let get_error = |scene: TestScene| render(&scene.0, &Options::default()).unwrap_err().to_string();
    assert!(get_error(TestScene::new(1).with_light(r#"Sun(group: "a.b")"#)).contains("lights[0].group"));
    let scene = (0..16).fold(TestScene::new(1), |scene, index| scene.with_light(format!(r#"Sun(group: "g{index}")"#)));
    assert!(get_error(scene).contains("16 light groups"));
}
