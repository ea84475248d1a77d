//! Finds the position at which a scene file references an unreadable asset.

use std::path::{Path, PathBuf};

use super::asset::{AssetError, resolve_path};
use super::error::Error;
use super::loaded::{Loaded, SourceMap};
use super::ron;
use crate::imaging;

impl Loaded {
    /// Returns the `error` of a mesh, grid or image reader with the file, line and column of the first reference to its
    /// asset, or `None` if the scene's text has no such reference.
    pub fn locate_asset_error(&self, error: &(dyn std::error::Error + 'static)) -> Option<Error> {
        let asset = match error.downcast_ref::<AssetError>() {
            Some(asset_error) => &asset_error.path,
            None => &error.downcast_ref::<imaging::Error>()?.path,
        };
        match &self.source_map {
            SourceMap::Ron(source) => {
                let scene_directory = self.files.first()?.parent()?;
                let is_reference = |text: &str| resolve_path(scene_directory, Path::new(text)) == *asset;
                Some(source.create_error(ron::find_string_span(source.text(), "", is_reference)?, error))
            }
            SourceMap::ElementSpans(spans) => {
                let owner_path = self.find_asset_owner(asset)?;
                spans.iter().find(|(path, _)| *path == owner_path).map(|(_, span)| span.create_error(error))
            }
        }
    }

    /// Returns the field path of the first object, material, medium or light that references `asset`.
    fn find_asset_owner(&self, asset: &Path) -> Option<String> {
        let has_asset = |files: Vec<&mut PathBuf>| files.iter().any(|file| file.as_path() == asset);
        let mut scene = self.scene.clone();
        if let Some(index) = scene.objects.iter_mut().position(|object| has_asset(object.files_mut())) {
            return Some(format!("objects[{index}]"));
        }
        if let Some(index) = scene.lights.iter_mut().position(|light| has_asset(light.files_mut())) {
            return Some(format!("lights[{index}]"));
        }
        let materials = scene.materials.iter_mut().map(|(name, material)| ("materials", name, material.files_mut()));
        let media = scene.media.iter_mut().map(|(name, medium)| ("media", name, medium.files_mut()));
        materials.chain(media).find_map(|(section, name, files)| has_asset(files).then(|| format!("{section}.{name}")))
    }
}
