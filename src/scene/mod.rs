//! The scene description: serde types, their defaults and their validation.
//!
//! A [`Scene`] has the same fields as a RON file. Build one from `Default`s, or [load](crate::formats::load) one;
//! [`Scene::validate`] reports the first invalid value, and every render calls it.

mod analytic;
pub mod camera;
mod check;
mod color;
#[cfg(test)]
mod defaults_tests;
mod difference;
mod error;
mod filter;
pub mod light;
pub(crate) mod limits;
pub mod material;
pub mod medium;
mod medium_presets;
mod mesh;
mod object;
mod ocean;
mod settings;
pub mod shape;
pub(crate) mod spectrum;
pub mod texture;
mod transform;
mod validate;
mod visibility;
mod volume;
mod water;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub(crate) use analytic::compute_analytic_bounds;
pub use camera::*;
pub use color::Color;
pub use difference::Recompilation;
pub(crate) use difference::find_first_mismatch;
pub use error::Invalid;
#[doc(hidden)]
pub use error::format_unknown_name;
pub use filter::Filter;
pub use light::*;
pub use material::Material;
pub use medium::*;
pub use mesh::{MeshData, MeshPart};
pub use object::*;
pub use ocean::*;
pub use settings::*;
pub use shape::*;
pub use texture::Texture;
pub use transform::{Keyframe, Matrix, Scale, Transform};
pub use visibility::Visibility;
pub use volume::{GridData, RawFormat, RawLayout};
pub use water::*;

/// The version of the scene format that this program reads and writes.
pub const VERSION: u32 = 1;

/// Everything in a scene file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    /// The version of the scene format. Default: 1.
    pub version: u32,
    /// The camera. Default: every field at its default.
    pub camera: Camera,
    /// The image size, filter and display settings. Default: every field at its default.
    pub film: Film,
    /// The integrator and sample count. Default: every field at its default.
    pub render: Render,
    /// The photon pass. Default: every field at its default.
    pub photons: Photons,
    /// A medium around everything. Default: none.
    pub fog: Option<Fog>,
    /// The axis that points up, which decides what lies below an open water surface. Default: the axis that such
    /// surfaces face, or else the one that is upright in the camera's image.
    pub up: Option<Axis>,
    /// Materials by name. Objects may also name a preset, such as `"glass"` or `"gold"`. Default: none.
    pub materials: BTreeMap<String, Material>,
    /// Media by name. Presets need no entry here. Default: none.
    pub media: BTreeMap<String, Medium>,
    /// The geometry. Default: none.
    pub objects: Vec<Object>,
    /// Lights other than emissive objects. Default: none.
    pub lights: Vec<Light>,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            version: VERSION,
            camera: Camera::default(),
            film: Film::default(),
            render: Render::default(),
            photons: Photons::default(),
            fog: None,
            up: None,
            materials: BTreeMap::new(),
            media: BTreeMap::new(),
            objects: Vec::new(),
            lights: Vec::new(),
        }
    }
}

impl Scene {
    /// Returns the path of every file that the scene references.
    pub fn files_mut(&mut self) -> Vec<&mut PathBuf> {
        let mut files: Vec<_> = self.objects.iter_mut().flat_map(Object::files_mut).collect();
        files.extend(self.materials.values_mut().flat_map(Material::files_mut));
        files.extend(self.media.values_mut().flat_map(Medium::files_mut));
        files.extend(self.lights.iter_mut().flat_map(Light::files_mut));
        files
    }
}
