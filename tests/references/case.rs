//! A scene with its reference image and render settings.

use std::path::{Path, PathBuf};

use tidelight::formats::{self, LoadOptions};
use tidelight::imaging::{Encoding, Image};
use tidelight::render::{self, Options, Rendered};
use tidelight::scene::Filter;

const GALLERY_IMAGE_SIZE: [u32; 2] = [64, 36];
const TEST_SEED: u64 = 1;
const REFERENCE_SEED: u64 = 2;

#[derive(Clone)]
pub struct ReferenceCase {
    pub name: String,
    scene_path: PathBuf,
    /// The reference is the mean of these images.
    pub reference_paths: Vec<PathBuf>,
    size: [u32; 2],
    sample_count: u32,
}

fn get_manifest_directory() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

impl ReferenceCase {
    /// Returns one case per directory in references/`group`.
    pub fn list_group_cases(group: &str) -> Vec<Self> {
        let entries = get_manifest_directory().join("references").join(group).read_dir().unwrap().map(Result::unwrap);
        let mut names: Vec<_> = entries.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name()).collect();
        names.sort();
        names.iter().map(|name| Self::from_directory(group, name.to_str().unwrap())).collect()
    }

    pub fn from_directory(group: &str, name: &str) -> Self {
        let directory = get_manifest_directory().join("references").join(group).join(name);
        let (file_names, sample_count): (&[&str], _) =
            if group == "race" { (&["reference-a.exr", "reference-b.exr"], 256) } else { (&["reference.exr"], 128) };
        let reference_paths = file_names.iter().map(|file| directory.join(file)).collect();
        Self {
            name: format!("{group}/{name}"),
            scene_path: directory.join("scene.xml"),
            reference_paths,
            size: [64, 48],
            sample_count,
        }
    }

    /// Returns one case per RON file in scenes/.
    pub fn list_gallery_cases() -> Vec<Self> {
        let paths = get_manifest_directory().join("scenes").read_dir().unwrap().map(|entry| entry.unwrap().path());
        let mut scenes: Vec<_> =
            paths.filter(|path| path.extension().is_some_and(|extension| extension == "ron")).collect();
        scenes.sort();
        scenes.iter().map(|scene| Self::from_gallery_scene(scene.file_stem().unwrap().to_str().unwrap())).collect()
    }

    fn from_gallery_scene(name: &str) -> Self {
        let scene_path = format!("scenes/{name}.ron");
        let reference_path = format!("references/shipped/{name}.exr");
        let reference_paths = vec![get_manifest_directory().join(reference_path)];
        Self {
            scene_path: get_manifest_directory().join(&scene_path),
            name: scene_path,
            reference_paths,
            size: GALLERY_IMAGE_SIZE,
            sample_count: 256,
        }
    }

    pub fn load_reference(&self) -> Result<Image, String> {
        let read_image = |file| Image::read(file, Encoding::Auto).map_err(|error| error.to_string());
        let images = self.reference_paths.iter().map(read_image).collect::<Result<Vec<_>, _>>()?;
        let compute_mean = |x, y, channel: usize| {
            images.iter().map(|image| image.pixel(x, y)[channel]).sum::<f32>() / images.len() as f32
        };
        Ok(Image::from_fn(images[0].width, images[0].height, |x, y| {
            [0, 1, 2].map(|channel| compute_mean(x, y, channel))
        }))
    }

    pub fn render_test_image(&self) -> Result<Rendered, String> {
        self.render_with_settings(self.size, self.sample_count, TEST_SEED)
    }

    /// Renders at 4 times the resolution, which quarters the gather radii, and with a seed that the test does not use.
    pub fn render_reference(&self) -> Image {
        self.render_with_settings(self.size.map(|side| 4 * side), self.sample_count / 2, REFERENCE_SEED)
            .unwrap()
            .image
            .resized(self.size)
    }

    fn render_with_settings(&self, size: [u32; 2], sample_count: u32, seed: u64) -> Result<Rendered, String> {
        let mut scene =
            formats::load(&self.scene_path, &LoadOptions::default()).map_err(|error| error.to_string())?.scene;
        (scene.film.size, scene.film.filter) = (size, Filter::Box);
        (scene.render.samples, scene.render.seed) = (sample_count, seed);
        // Like other highlights, these are too noisy to compare. `transport::glints` checks their flux.
        scene.render.delta_light_glints = false;
        render::render(&scene, &Options { layers: true, ..Options::default() }).map_err(|error| error.to_string())
    }
}
