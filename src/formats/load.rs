//! Loads and validates a scene file of any supported format.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::asset::{get_lowercase_extension, resolve_path};
use super::defaults::add_default_camera_and_light;
use super::error::{Error, SourceFile};
use super::loaded::{DeclaredFile, ExplicitFields, Loaded, SourceMap};
use super::missing_textures::check_textures_exist;
use super::{mitsuba, model, ron};

/// Changes to make to a scene as it is loaded.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Assignments such as `photons.caustic.count=1e6`, applied in order.
    pub sets: Vec<String>,
    /// Values for the `$name` parameters of a Mitsuba scene, each as `name=value`.
    pub defines: Vec<String>,
}

/// Loads a RON, Mitsuba XML, glTF, GLB, OBJ or PLY scene, chosen by the extension of `file`.
///
/// ```no_run
/// use tidelight::formats::{LoadOptions, load};
///
/// let options = LoadOptions { sets: vec!["photons.caustic.count=1e6".into()], ..LoadOptions::default() };
/// let loaded = load("scenes/pool.ron", &options)?;
/// assert_eq!(loaded.scene.photons.caustic.count, Some(1_000_000));
/// # Ok::<(), tidelight::formats::Error>(())
/// ```
pub fn load(file: impl AsRef<Path>, options: &LoadOptions) -> Result<Loaded, Error> {
    let file = file.as_ref();
    let absolute_path = std::path::absolute(file).map_err(|error| Error::in_file(file, error))?;
    let scene_directory = absolute_path.parent().unwrap_or(&absolute_path);
    let extension = get_lowercase_extension(file);
    let mut loaded = match extension.as_str() {
        "ron" => read_ron(SourceFile::from_file(file)?)?,
        "xml" => mitsuba::read_scene(&SourceFile::from_file(file)?, &absolute_path, &options.defines)?,
        "gltf" | "glb" | "obj" | "ply" | "serialized" => {
            let (scene, warnings) = model::read_model(&absolute_path).map_err(|cause| Error::in_file(file, cause))?;
            Loaded { warnings, ..Loaded::new(scene, SourceMap::ElementSpans(Vec::new())) }
        }
        _ => return Err(Error::in_file(file, "a scene's name must end in .ron, .xml, .gltf, .glb, .obj or .ply")),
    };
    if extension != "xml" && !options.defines.is_empty() {
        return Err(Error::in_file(file, "-D is for Mitsuba XML; --set changes a field of any scene"));
    }
    add_default_camera_and_light(&mut loaded, file, scene_directory);
    loaded.files.insert(0, absolute_path.clone());
    finalize_scene(loaded, scene_directory, &options.sets)
}

/// Reads a scene from RON text whose paths are relative to `scene_directory`. Unlike [`load`], it adds no camera or light.
pub fn parse_ron(text: &str, scene_directory: impl AsRef<Path>) -> Result<Loaded, Error> {
    finalize_scene(read_ron(SourceFile::from_text(text))?, scene_directory.as_ref(), &[])
}

fn read_ron(source: SourceFile) -> Result<Loaded, Error> {
    let (scene, field_names) = ron::parse_scene(&source)?;
    let has_field = |field: &str| field_names.iter().any(|name| name == field);
    let explicit_fields = ExplicitFields { has_camera: has_field("camera"), has_lights: has_field("lights") };
    Ok(Loaded { explicit_fields, ..Loaded::new(scene, SourceMap::Ron(source)) })
}

/// Applies `assignments`, validates the scene, and resolves its paths against `scene_directory`.
fn finalize_scene(mut loaded: Loaded, scene_directory: &Path, assignments: &[String]) -> Result<Loaded, Error> {
    let original_files: HashSet<_> =
        loaded.scene.files_mut().into_iter().map(|file| resolve_path(scene_directory, file)).collect();
    assignments.iter().try_for_each(|assignment| ron::set(&mut loaded.scene, assignment))?;
    loaded.overrides = assignments.to_vec();
    loaded.scene.validate().map_err(|invalid| loaded.explain(&invalid))?;
    check_textures_exist(&mut loaded, scene_directory, &original_files)?;
    let declare_file = |path| DeclaredFile { path, span: None, is_texture: false };
    loaded.declared_files.extend(original_files.into_iter().map(declare_file));
    for file in loaded.scene.files_mut() {
        *file = resolve_path(scene_directory, file);
        loaded.files.push(file.clone());
    }
    let mut unique_files = BTreeSet::new();
    loaded.files.retain(|file| unique_files.insert(file.clone()));
    Ok(loaded)
}
