//! Environment maps with a single bright texel, and with invalid values.

use std::f64::consts::{PI, TAU};

use glam::DVec2;
use tidelight::imaging::Image;
use tidelight::render::{Options, render};

use super::{
    TestScene, assert_images_match, assert_relative_eq, assert_within_tolerance, extract_layer, iter_gray_values,
};
use crate::test_directory::TestDirectory;

const MAP_SIZE: [u32; 2] = [16, 8];
/// Exceeds the half-float range.
const BRIGHT_TEXEL_RADIANCE: f32 = 1e6;

/// Writes `image` to `directory`, and returns the RON of an environment light that uses it.
fn create_environment_light(directory: &TestDirectory, file: &str, image: &Image, rotation_degrees: f64) -> String {
    directory.write_image(file, image);
    format!("Environment(file: {:?}, transform: (rotate: (0, {rotation_degrees}, 0)))", directory.join(file))
}

fn make_single_texel_map(texel: [u32; 2]) -> Image {
    Image::from_fn(MAP_SIZE[0], MAP_SIZE[1], |x, y| [if [x, y] == texel { BRIGHT_TEXEL_RADIANCE } else { 0.0 }; 3])
}

/// Returns the irradiance on a horizontal floor from one bright texel in `row`. Texels are interpolated bilinearly, and
/// row 0 lies on the pole.
fn integrate_texel_irradiance(row: u32) -> f64 {
    const STEP_COUNT: u32 = 10_000;
    let step = 0.5 * PI / f64::from(STEP_COUNT);
    let integrate_ring = |index: u32| {
        let theta = (f64::from(index) + 0.5) * step;
        let tent_weight = 1.0 - (theta / PI * f64::from(MAP_SIZE[1] - 1) - f64::from(row)).abs();
        tent_weight.max(0.0) * theta.cos() * theta.sin() * step
    };
    f64::from(BRIGHT_TEXEL_RADIANCE) * TAU / f64::from(MAP_SIZE[0]) * (0..STEP_COUNT).map(integrate_ring).sum::<f64>()
}

#[test]
fn single_bright_texel_matches_analytic_irradiance() {
    for (file, texel) in
        [("a.exr", [5, 2]), ("a.exr", [0, 2]), ("a.exr", [15, 3]), ("a.exr", [7, 0]), ("a.hdr", [5, 1])]
    {
        let directory = TestDirectory::new();
        let light = create_environment_light(&directory, file, &make_single_texel_map(texel), 40.0);
        let floor =
            TestScene::new(64).with_plane("dark", 0.0).with_light(light).with_top_down_camera([0.0, 0.5, 0.0], 1.0);
        assert_relative_eq(
            format!("{texel:?} in {file}"),
            floor.measure_irradiance(),
            integrate_texel_irradiance(texel[1]),
        );
        // An IOR of 1.001 reflects almost nothing, but makes the illumination a caustic, which photons carry.
        let under_glass = floor.with_material("film", "Glass(ior: 1.001)").with_plane("film", 1.0).with_samples(32);
        assert_relative_eq(
            format!("{texel:?} in {file}, as a caustic"),
            under_glass.measure_irradiance(),
            integrate_texel_irradiance(texel[1]),
        );
    }
}

#[test]
fn caustic_and_shadow_follow_map_rotation() {
    const TEXEL_COLUMN: u32 = 3;
    for rotation_degrees in [0.0, 70.0, 200.0] {
        let directory = TestDirectory::new();
        let light =
            create_environment_light(&directory, "a.exr", &make_single_texel_map([TEXEL_COLUMN, 1]), rotation_degrees);
        let scene = TestScene::new(256)
            .with_plane("grey", 0.0)
            .with_object(r#"material: "glass", position: (0, 2, 0)"#)
            .with_light(light);
        let scene = scene.with_top_down_camera([0.0, 0.5, 0.0], 10.0).with_override("film.size=(32, 32)");
        let rendered = scene.render_with_layers();
        // Columns run along +X and rows along +Z.
        let compute_centroid_direction = |name: &str, sign: f64| {
            let offsets = (0..32 * 32).map(|index| DVec2::new(f64::from(index % 32), f64::from(index / 32)) - 15.5);
            let moment: DVec2 = offsets
                .zip(iter_gray_values(&extract_layer(&rendered, name)))
                .map(|(offset, value)| offset * value)
                .sum();
            sign * moment.normalize()
        };
        let azimuth =
            (f64::from(TEXEL_COLUMN) + 0.5) / f64::from(MAP_SIZE[0]) * TAU - f64::to_radians(rotation_degrees);
        let expected_direction = DVec2::new(-azimuth.sin(), azimuth.cos());
        for (name, sign) in [("caustic", 1.0), ("direct", -1.0)] {
            assert_within_tolerance(
                format!("{name} at {rotation_degrees}, in degrees"),
                compute_centroid_direction(name, sign).angle_to(expected_direction).to_degrees(),
                3.0,
            );
        }
    }
}

#[test]
fn invalid_map_renders_or_fails_with_its_file_name() {
    let scene = TestScene::new(8).with_plane("grey", -1.0).with_object(r#"material: "glass""#);
    let make_constant_map = |value: f32| Image::from_fn(4, 2, |_, _| [value; 3]);
    let render_with_map = |image: &Image| {
        let directory = TestDirectory::new();
        let light = create_environment_light(&directory, "odd.exr", image, 0.0);
        render(&scene.with_light(light).0, &Options::default()).map(|rendered| rendered.image)
    };
    for value in [0.0, -1.0] {
        assert!(
            iter_gray_values(&render_with_map(&make_constant_map(value)).unwrap()).all(|value| value == 0.0),
            "texel value {value}: expected a black image"
        );
    }
    for value in [f32::NAN, f32::INFINITY] {
        match render_with_map(&make_constant_map(value)) {
            Ok(image) => {
                assert!(iter_gray_values(&image).all(f64::is_finite), "texel value {value}: expected a finite image")
            }
            Err(error) => {
                assert!(error.to_string().contains("odd.exr"), "error = {error}, expected it to name odd.exr")
            }
        }
    }
    let directory = TestDirectory::new();
    let light = create_environment_light(&directory, "dot.exr", &Image::from_fn(1, 1, |_, _| [1.0; 3]), 0.0);
    let scene = scene.with_samples(256);
    assert_images_match(
        "one texel",
        &scene.with_light(light).render_image(),
        &scene.with_light("Sky()").render_image(),
    );
}
