//! Path guiding is unbiased, and reduces the noise of light that arrives through a small opening.

use std::sync::Arc;

use tidelight::imaging::Image;
use tidelight::render::{CompiledScene, Options, Session, SessionConfig, Techniques};

use super::{TestScene, assert_images_match, iter_gray_values};

/// Returns a room that is lit by a bright spot on its ceiling, and by a weak area light.
fn build_room_scene(floor_material: &str, samples: u32) -> TestScene {
    TestScene::new(samples)
        .with_material("wall", "Diffuse(color: 0.4)")
        .with_material("floor", floor_material)
        .with_object(r#"shape: Box(size: (3, 2, 3)), material: "wall""#)
        .with_plane("floor", -0.9)
        .with_object("shape: Sphere(radius: 0.2), position: (1, 0.3, 1), emission: 0.3")
        .with_light("Spot(position: (0, 0.2, -1), target: (0, 1, -1), intensity: 100)")
        .with_camera("position: (0, 0, 1), target: (0, -1, 0), fov: 50")
        .with_override("film.size=(32, 32)")
}

fn render_with_guiding(scene: &TestScene, path_guiding: bool) -> Image {
    let compiled_scene = Arc::new(CompiledScene::new(&scene.0).unwrap());
    let config = SessionConfig { techniques: Techniques { path_guiding, ..Default::default() }, ..Default::default() };
    let mut session = Session::with_config(&scene.0, compiled_scene, &Options::default(), config).unwrap();
    session.run(|_| {});
    session.image()
}

#[test]
fn path_guiding_is_unbiased_for_every_lobe_class() {
    let materials = [
        "Diffuse(color: 0.5)",
        "Plastic(color: 0.5, roughness: 0.2)",
        "Blend(a: Diffuse(color: 0.5), b: Mirror(color: 0.5), amount: 0.3)",
    ];
    for material in materials {
        let scene = build_room_scene(material, 256);
        assert_images_match(material, &render_with_guiding(&scene, true), &render_with_guiding(&scene, false));
    }
}

/// Returns a room whose only light is `sky`, through a skylight in a corner of its ceiling.
fn build_skylight_scene(sky: &str, samples: u32) -> TestScene {
    let walls = [
        "size: (3, 2, 0.1)), position: (0, 0, -1.5)",
        "size: (3, 2, 0.1)), position: (0, 0, 1.5)",
        "size: (0.1, 2, 3)), position: (-1.5, 0, 0)",
        "size: (0.1, 2, 3)), position: (1.5, 0, 0)",
        "size: (2, 0.1, 3)), position: (-0.6, 1, 0)",
        "size: (3, 0.1, 2)), position: (0, 1, 0.6)",
    ];
    let room = TestScene::new(samples).with_material("wall", "Plastic(color: 0.2, roughness: 0.2)");
    walls
        .iter()
        .fold(room, |scene, wall| scene.with_object(format!(r#"shape: Box({wall}, material: "wall""#)))
        .with_plane("wall", -0.9)
        .with_light(sky)
        .with_camera("position: (0, 0, 1), target: (0, -1, 0), fov: 50")
        .with_override("film.size=(32, 32)")
}

#[test]
fn sky_guiding_is_unbiased() {
    for sky in ["Sky()", "Daylight(sun_scale: 0)"] {
        let guided = render_with_guiding(&build_skylight_scene(sky, 256), true);
        assert_images_match(sky, &guided, &render_with_guiding(&build_skylight_scene(sky, 1024), false));
    }
}

#[test]
fn path_guiding_reduces_variance() {
    for (scene, max_ratio) in [(build_room_scene("Diffuse()", 64), 0.5), (build_skylight_scene("Sky()", 64), 0.2)] {
        let [guided, unguided] = [true, false].map(|path_guiding| {
            let [first, second] = [1, 2]
                .map(|seed| render_with_guiding(&scene.with_edit(|scene| scene.render.seed += seed), path_guiding));
            iter_gray_values(&first).zip(iter_gray_values(&second)).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
        });
        assert!(guided < max_ratio * unguided, "guided = {guided}, unguided = {unguided}, max_ratio = {max_ratio}");
    }
}
