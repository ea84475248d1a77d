//! Refuses a scene that names a texture which does not exist.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::asset::resolve_path;
use super::error::Error;
use super::loaded::{Loaded, SourceMap};
use super::ron;
use crate::scene::{Invalid, Object, Scene, Shape};

/// The texture files of one material or object, as the scene spells them.
struct TextureOwner {
    field_path: String,
    files: Vec<PathBuf>,
}

/// Checks the textures that a RON file, a Mitsuba file or an override names. Those that a model file names are left to
/// scene compilation, which warns. `original_files` are the scene's resolved paths before the overrides.
pub(super) fn check_textures_exist(
    loaded: &mut Loaded,
    scene_directory: &Path,
    original_files: &HashSet<PathBuf>,
) -> Result<(), Error> {
    for TextureOwner { field_path, files } in list_texture_owners(&mut loaded.scene) {
        for name in files {
            let path = resolve_path(scene_directory, &name);
            if !is_missing(&path) {
                continue;
            }
            let invalid = Invalid::new(&field_path, format_missing_texture(&path));
            if !original_files.contains(&path) {
                return Err(Error::new(format!("--set: {invalid}")));
            }
            let declaration = loaded.declared_files.iter().find(|file| file.path == path);
            match (&loaded.source_map, declaration.and_then(|file| file.span.as_ref())) {
                (_, Some(span)) => return Err(span.create_error(invalid.message)),
                (SourceMap::Ron(source), None) => {
                    let span = ron::find_string_span(source.text(), &field_path, |text| name.as_os_str() == text)
                        .unwrap_or_else(|| ron::find_value_span(source.text(), &field_path));
                    return Err(source.create_error(span, invalid));
                }
                (SourceMap::ElementSpans(_), None) => {}
            }
        }
    }
    let mut unused_textures =
        loaded.declared_files.iter().filter(|file| file.is_texture && !original_files.contains(&file.path));
    let error = unused_textures.find_map(|file| {
        let span = file.span.as_ref().filter(|_| is_missing(&file.path))?;
        Some(span.create_error(format_missing_texture(&file.path)))
    });
    error.map_or(Ok(()), Err)
}

/// Other failures, such as a lack of permission, are reported when the file is read.
fn is_missing(path: &Path) -> bool {
    path.try_exists().is_ok_and(|exists| !exists)
}

fn format_missing_texture(path: &Path) -> String {
    format!("the texture {} does not exist", path.display())
}

fn list_texture_owners(scene: &mut Scene) -> Vec<TextureOwner> {
    let mut owners = Vec::new();
    for (name, material) in &mut scene.materials {
        add_owner(&mut owners, material.files_mut(), || format!("materials.{name}"));
    }
    for (index, object) in scene.objects.iter_mut().enumerate() {
        add_owner(&mut owners, list_object_textures(object), || format!("objects[{index}]"));
    }
    owners
}

fn add_owner(owners: &mut Vec<TextureOwner>, files: Vec<&mut PathBuf>, format_field_path: impl Fn() -> String) {
    if !files.is_empty() {
        let files = files.into_iter().map(|file| file.clone()).collect();
        owners.push(TextureOwner { field_path: format_field_path(), files });
    }
}

fn list_object_textures(object: &mut Object) -> Vec<&mut PathBuf> {
    let displacement = object.displacement.iter_mut().map(|displacement| &mut displacement.texture);
    let mut files: Vec<_> =
        object.emission.iter_mut().chain(displacement).flat_map(|texture| texture.files_mut()).collect();
    if let Shape::Group(group) = &mut object.shape {
        files.extend(group.objects.iter_mut().flat_map(list_object_textures));
    }
    files
}
