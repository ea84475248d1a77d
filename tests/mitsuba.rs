//! Renders of Mitsuba scenes, against the image means of Mitsuba 3.10 (`scalar_rgb`, 1,024 samples per pixel).

use glam::Vec3;
use tidelight::{formats, render};

use crate::test_directory::TestDirectory;

/// Relative to the largest channel of the expected mean.
const RELATIVE_TOLERANCE: f32 = 0.02;

const CONSTANT_EMITTER: &str = r#"<emitter type="constant"/>"#;
const RECTANGLE: &str = r#"<shape type="rectangle"/>"#;
const RED_BASE_COLOR: &str = r#"<rgb name="base_color" value="0.8, 0.25, 0.25"/>"#;
const CHECKERED_BASE_COLOR: &str = r#"<texture type="checkerboard" name="base_color">
    <rgb name="color0" value="0.8, 0.25, 0.25"/><rgb name="color1" value="0.1, 0.5, 0.9"/></texture>"#;
const HALF_TURN: &str = r#"<transform name="to_world"><rotate y="1" angle="180"/></transform>"#;

fn format_floats(properties: &[(&str, f32)]) -> String {
    properties.iter().map(|(name, value)| format!(r#"<float name="{name}" value="{value}"/>"#)).collect()
}

fn format_shape(shape_type: &str, bsdf_type: &str, color: &str, properties: &[(&str, f32)]) -> String {
    let properties = format_floats(properties);
    format!(r#"<shape type="{shape_type}"><bsdf type="{bsdf_type}">{color}{properties}</bsdf></shape>"#)
}

fn format_directional(direction: &str, angle: f32) -> String {
    let angle = format_floats(&[("angle", angle)]);
    format!(r#"<emitter type="directional"><vector name="direction" value="{direction}"/>{angle}</emitter>"#)
}

/// Renders `elements` with an orthographic camera that sees the square [-1, 1]² from +Z.
#[track_caller]
fn assert_mean_matches(elements: &[&str], expected: [f32; 3]) {
    let elements = elements.concat();
    let directory = TestDirectory::new().with_file(
        "scene.xml",
        format!(
            r#"<scene version="3.0.0"><sensor type="orthographic">
                <transform name="to_world"><lookat origin="0, 0, 3" target="0, 0, 0" up="0, 1, 0"/></transform>
                <film type="hdrfilm"><integer name="width" value="16"/><integer name="height" value="16"/>
                    <rfilter type="box"/></film>
                <sampler type="independent"><integer name="sample_count" value="64"/></sampler>
            </sensor>{elements}</scene>"#
        ),
    );
    let scene = formats::load(directory.join("scene.xml"), &Default::default()).unwrap().scene;
    let pixels = render::render(&scene, &render::Options::default()).unwrap().image.pixels;
    let mean = pixels.iter().map(|&pixel| Vec3::from(pixel)).sum::<Vec3>() / pixels.len() as f32;
    let expected = Vec3::from(expected);
    let tolerance = RELATIVE_TOLERANCE * expected.max_element();
    assert!(mean.abs_diff_eq(expected, tolerance), "mean = {mean}, expected {expected} for {elements}");
}

#[test]
fn principled_lobes_match() {
    for (color, properties, expected) in [
        (RED_BASE_COLOR, &[][..], [0.8936, 0.4584, 0.4584]),
        (RED_BASE_COLOR, &[("metallic", 1.0), ("roughness", 0.8)], [0.5845, 0.3328, 0.3328]),
        (RED_BASE_COLOR, &[("spec_trans", 1.0), ("roughness", 0.05)], [0.8573, 0.4649, 0.4649]),
        (CHECKERED_BASE_COLOR, &[("spec_trans", 1.0), ("roughness", 0.05)], [0.4903, 0.539, 0.626]),
    ] {
        assert_mean_matches(&[CONSTANT_EMITTER, &format_shape("sphere", "principled", color, properties)], expected);
    }
    let brushed = format_shape("rectangle", "principled", RED_BASE_COLOR, &[("metallic", 1.0), ("anisotropic", 0.8)]);
    assert_mean_matches(&[&format_directional("-1, 0, -1", 0.0), &brushed], [0.4245, 0.1326, 0.1326]);
}

#[test]
fn opaque_principled_is_black_from_behind() {
    let reversed = format!(r#"<shape type="rectangle">{HALF_TURN}<bsdf type="principled"/></shape>"#);
    assert_mean_matches(&[CONSTANT_EMITTER, &reversed], [0.0; 3]);
}

#[test]
fn principled_thin_transmits_diffusely() {
    let leaf = format_shape("rectangle", "principledthin", RED_BASE_COLOR, &[("diff_trans", 1.0)]);
    assert_mean_matches(&[&format_directional("0, 0, 1", 0.0), &leaf], [0.1273, 0.0398, 0.0398]);
}

#[test]
fn principled_thin_reflects_at_one_face() {
    let pane = format_shape("rectangle", "principledthin", RED_BASE_COLOR, &[("spec_trans", 1.0), ("roughness", 0.2)]);
    assert_mean_matches(&[CONSTANT_EMITTER, &pane], [0.8072, 0.28, 0.28]);
}

#[test]
fn wide_directional_light_matches_and_is_not_seen() {
    assert_mean_matches(&[&format_directional("0, 0, -1", 120.0), RECTANGLE], [0.1194; 3]);
    assert_mean_matches(&[&format_directional("0, 0, 1", 60.0)], [0.0; 3]);
}

#[test]
fn sunsky_matches() {
    let format_sunsky = |properties: String| format!(r#"<emitter type="sunsky">{properties}</emitter>"#);
    let morning = format_floats(&[("turbidity", 5.5), ("sun_scale", 0.5), ("sky_scale", 2.0), ("hour", 8.0)]);
    assert_mean_matches(&[&format_sunsky(morning), RECTANGLE], [0.1568, 0.165, 0.1851]);
    assert_mean_matches(&[&format_sunsky(String::new()), RECTANGLE], [0.1943, 0.1789, 0.1703]);
    let tilt = r#"<transform name="to_world"><rotate x="1" angle="-120"/></transform>"#.to_owned();
    let sky = format_sunsky(tilt + &format_floats(&[("turbidity", 6.0), ("sun_scale", 0.0)]));
    assert_mean_matches(&[&sky], [0.4194, 0.436, 0.4248]);
}

#[test]
fn two_sided_area_light_emits_backwards() {
    let emitter = r#"<emitter type="area"><boolean name="twosided" value="true"/></emitter>"#;
    assert_mean_matches(&[&format!(r#"<shape type="rectangle">{HALF_TURN}{emitter}</shape>"#)], [1.0; 3]);
}

#[test]
fn hidden_emitters_light_the_scene_unseen() {
    let integrator = r#"<integrator type="path"><boolean name="hide_emitters" value="true"/></integrator>"#;
    let area_light = r#"<shape type="disk"><emitter type="area"/></shape>"#;
    let mirror = format_shape("rectangle", "conductor", "", &[]);
    for (shape, expected) in [(area_light, 0.0), (&mirror, 0.0), (RECTANGLE, 0.5)] {
        assert_mean_matches(&[integrator, CONSTANT_EMITTER, shape], [expected; 3]);
    }
}

#[test]
fn primary_environment_is_seen_but_lights_nothing() {
    let environment = r#"<emitter type="constant"><string name="visibility" value="primary"/></emitter>"#;
    assert_mean_matches(&[environment, &format_shape("rectangle", "conductor", "", &[])], [1.0; 3]);
    assert_mean_matches(&[environment, RECTANGLE], [0.0; 3]);
}
