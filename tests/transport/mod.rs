//! Full renders against analytic solutions and against each other.
//!
//! Sample counts keep the noise well below [`RELATIVE_TOLERANCE`]: if a test fails from noise, raise its sample count.
//! To print the errors at another seed, run `SEED=7 cargo test transport -- --nocapture`.

mod caustic_casters;
mod coincident_surfaces;
mod compositing;
mod constant_volumes;
mod denoising;
mod environment;
mod estimator_consistency;
mod film;
mod flat_water;
mod glints;
mod invariance;
mod light_groups;
mod limits;
mod media;
mod motion_blur;
mod narrow_spots;
mod nested_media;
mod noise;
mod ocean;
mod open_surfaces;
mod path_guiding;
mod path_reuse;
mod pbr_layers;
mod prism;
mod render_modes;
mod shading_normals;
mod sized_lights;
mod surface_layers;
mod surfaces;
mod visibility;

use std::f64::consts::PI;
use std::fmt::Display;

use glam::{DVec3, Vec3};
use tidelight::formats::{parse_ron, ron};
use tidelight::imaging::Image;
use tidelight::render::{Options, Rendered, render};
use tidelight::scene::Scene;

/// Half of the 3% bias that every test must detect.
const RELATIVE_TOLERANCE: f64 = 0.015;
/// The albedo of the material "dark", low enough to make interreflection negligible.
const LOW_ALBEDO: f64 = 0.001;

/// A scene builder with methods to render and measure it.
#[derive(Clone)]
struct TestScene(Scene);

impl TestScene {
    /// Returns an empty 16x16 scene without lights, with the materials "dark" and "water" (n = 4/3).
    fn new(samples: u32) -> Self {
        let seed = std::env::var("SEED").unwrap_or("0".into());
        let text = format!(
            r#"(film: (size: (16, 16)), render: (samples: {samples}, seed: {seed}),
                materials: {{"dark": Diffuse(color: {LOW_ALBEDO}), "water": Glass(ior: 1.3333334)}})"#
        );
        Self(parse_ron(&text, ".").unwrap().scene)
    }

    fn with_edit(&self, edit: impl FnOnce(&mut Scene)) -> Self {
        let mut edited = self.clone();
        edit(&mut edited.0);
        edited
    }

    /// Applies `assignment`, in the syntax of `--set`.
    fn with_override(&self, assignment: impl AsRef<str>) -> Self {
        self.with_edit(|scene| ron::set(scene, assignment.as_ref()).unwrap())
    }

    fn with_camera(&self, fields: impl Display) -> Self {
        self.with_edit(|scene| scene.camera = ron::from_str(&format!("({fields})")).unwrap())
    }

    /// Sets an orthographic camera that looks down on a square of side `size`.
    fn with_top_down_camera(&self, [x, y, z]: [f64; 3], size: f64) -> Self {
        let target_y = y - 1.0;
        self.with_camera(format!(
            "position: ({x}, {y}, {z}), target: ({x}, {target_y}, {z}), projection: Orthographic(size: {size})"
        ))
    }

    fn with_object(&self, fields: impl Display) -> Self {
        self.with_edit(|scene| scene.objects.push(ron::from_str(&format!("({fields})")).unwrap()))
    }

    /// Adds an infinite horizontal plane.
    fn with_plane(&self, material: &str, height: f64) -> Self {
        self.with_object(format!(r#"shape: Plane, material: "{material}", position: (0, {height}, 0)"#))
    }

    fn with_light(&self, text: impl AsRef<str>) -> Self {
        self.with_edit(|scene| scene.lights.push(ron::from_str(text.as_ref()).unwrap()))
    }

    /// Adds a directional light of irradiance 1, tilted from the zenith towards -X.
    fn with_delta_sun(&self, zenith_degrees: f64) -> Self {
        self.with_sun_disc(zenith_degrees, 0.0)
    }

    fn with_sun_disc(&self, zenith_degrees: f64, angular_diameter: f64) -> Self {
        let (sin, cos) = zenith_degrees.to_radians().sin_cos();
        self.with_light(format!("Sun(direction: ({}, {cos}, 0), irradiance: 1, angle: {angular_diameter})", -sin))
    }

    fn with_material(&self, name: &str, text: impl AsRef<str>) -> Self {
        self.with_edit(|scene| drop(scene.materials.insert(name.into(), ron::from_str(text.as_ref()).unwrap())))
    }

    fn with_medium(&self, name: &str, fields: impl Display) -> Self {
        self.with_edit(|scene| drop(scene.media.insert(name.into(), ron::from_str(&format!("({fields})")).unwrap())))
    }

    /// Fills the material "water" with a medium.
    fn with_water_medium(&self, fields: impl Display) -> Self {
        self.with_medium("murk", fields).with_material("water", r#"Glass(ior: 1.3333334, medium: "murk")"#)
    }

    fn with_samples(&self, samples: u32) -> Self {
        self.with_edit(|scene| scene.render.samples = samples)
    }

    fn with_max_depth(&self, max_depth: u32) -> Self {
        self.with_edit(|scene| scene.render.max_depth = Some(max_depth))
    }

    fn with_path_tracing(&self, samples: u32) -> Self {
        self.with_override("render.mode=Path").with_samples(samples)
    }

    /// Renders the scene, and asserts that every sample and pixel is finite.
    fn render_with_options(&self, options: &Options) -> Rendered {
        let rendered = render(&self.0, options).unwrap();
        assert_eq!(rendered.summary.non_finite_samples, 0, "samples were discarded as infinite or NaN");
        assert!(rendered.image.pixels.as_flattened().iter().all(|value| value.is_finite()), "a pixel is not finite");
        rendered
    }

    fn render_image(&self) -> Image {
        self.render_with_options(&Options::default()).image
    }

    fn render_with_layers(&self) -> Rendered {
        self.render_with_options(&Options { layers: true, ..Options::default() })
    }

    fn measure_radiance(&self) -> f64 {
        compute_mean(&self.render_image())
    }

    /// Returns the irradiance π L / ρ on the "dark" surface that fills the image.
    fn measure_irradiance(&self) -> f64 {
        self.measure_radiance() * PI / LOW_ALBEDO
    }
}

/// Returns the three-channel layer `name` as an image.
fn extract_layer(rendered: &Rendered, name: &str) -> Image {
    let channels = &rendered.layers.iter().find(|layer| layer.name == name).unwrap().channels;
    let Image { width, height, .. } = rendered.image;
    Image::from_fn(width, height, |x, y| [0, 1, 2].map(|channel| channels[channel].1[(y * width + x) as usize]))
}

/// Returns the values of a channel such as `depth.Z`.
fn get_channel<'a>(rendered: &'a Rendered, full_name: &str) -> &'a [f32] {
    let (layer_name, channel_name) = full_name.split_once('.').unwrap();
    let layer = rendered.layers.iter().find(|layer| layer.name == layer_name).unwrap();
    &layer.channels.iter().find(|(name, _)| name == channel_name).unwrap().1
}

fn compute_mean_color(image: &Image) -> DVec3 {
    image.pixels.iter().map(|&pixel| Vec3::from(pixel).as_dvec3()).sum::<DVec3>() / image.pixels.len() as f64
}

fn compute_mean(image: &Image) -> f64 {
    compute_mean_color(image).element_sum() / 3.0
}

/// Yields each pixel's mean over the channels.
fn iter_gray_values(image: &Image) -> impl Iterator<Item = f64> {
    image.pixels.iter().map(|pixel| f64::from(pixel.iter().sum::<f32>()) / 3.0)
}

#[track_caller]
fn assert_within_tolerance(label: impl Display, error: f64, tolerance: f64) {
    println!("{label}: error = {error:+.5}, tolerance = {tolerance}");
    assert!(error.abs() <= tolerance, "{label}: error = {error}, expected within ±{tolerance}");
}

#[track_caller]
fn assert_relative_eq(label: impl Display, measured: f64, expected: f64) {
    assert_within_tolerance(
        format!("{label} (measured {measured}, expected {expected})"),
        measured / expected - 1.0,
        RELATIVE_TOLERANCE,
    );
}

/// Asserts that the image means agree within [`RELATIVE_TOLERANCE`], and the quadrant means, which have twice the
/// noise, within twice that.
#[track_caller]
fn assert_images_match(label: impl Display, image: &Image, reference: &Image) {
    assert_relative_eq(&label, compute_mean(image), compute_mean(reference));
    for (index, corner) in [[0, 0], [1, 0], [0, 1], [1, 1]].into_iter().enumerate() {
        let [quadrant_mean, expected] = [image, reference].map(|image| {
            let size = [image.width / 2, image.height / 2];
            compute_mean(&image.crop([corner[0] * size[0], corner[1] * size[1]], size))
        });
        let error = (quadrant_mean - expected) / expected.max(compute_mean(reference));
        assert_within_tolerance(format!("{label}, quadrant {index}"), error, 2.0 * RELATIVE_TOLERANCE);
    }
}
