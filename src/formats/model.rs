//! Loads a mesh file as a whole scene.

use std::path::Path;

use glam::DAffine3;

use super::asset::ParseResult;
use super::frame_pattern::list_frame_files;
use super::imported_model::ImportedModel;
use super::mesh_file::{MeshSource, load_mesh};
use crate::scene::shape::MeshFile;
use crate::scene::{Object, Scene, Shape};

/// Reads a mesh file as a scene. Also returns warnings about what was added or ignored.
pub(super) fn read_model(path: &Path) -> ParseResult<(Scene, Vec<String>)> {
    Ok(import_single_mesh(path)?.add_default_camera_and_light(path))
}

fn import_single_mesh(path: &Path) -> ParseResult<ImportedModel> {
    let source = MeshSource::open(path).map_err(|error| error.cause)?;
    let mesh = source.mesh(None).map_err(|error| error.cause)?;
    let mut model = ImportedModel::default();
    model.has_emitters = mesh.parts.iter().any(|part| part.emission.is_some());
    model.add_bounds(mesh.bounds(), DAffine3::IDENTITY);
    // The default camera of a sequence frames its first and its last mesh.
    let last_mesh = list_frame_files(path).last().and_then(|file| load_mesh(file, None).ok());
    model.add_bounds(last_mesh.and_then(|mesh| mesh.bounds()), DAffine3::IDENTITY);
    let shape = Shape::Mesh(MeshFile { file: path.to_owned(), ..MeshFile::default() });
    let emits_both_sides = model.has_emitters && source.is_blender_obj();
    model.scene.objects.push(Object { shape, emits_both_sides, ..Object::default() });
    model.scene.materials.extend(mesh.parts.into_iter().filter_map(|part| Some((part.name, part.material?))));
    model.scene.materials.remove("");
    Ok(model)
}
