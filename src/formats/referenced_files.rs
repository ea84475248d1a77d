//! Lists every file that a scene refers to, whether or not rendering reads it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::asset::get_lowercase_extension;
use super::loaded::Loaded;
use super::{gltf, obj};

/// The scan of a PLY file that lacks `end_header` stops after this many bytes.
const MAX_PLY_HEADER_BYTES: u64 = 1 << 20;

impl Loaded {
    /// Returns [`files`](Self::files), the files that the scene names but does not use, and all that any of them refers
    /// to, as [`expand_file_references`] does.
    pub fn list_referenced_files(&self) -> Vec<PathBuf> {
        let declared_files = self.declared_files.iter().map(|file| &file.path);
        expand_file_references(self.files.iter().chain(declared_files).cloned())
    }
}

/// Returns `files` and the files that they refer to, sorted: MTL files and all their maps, glTF buffers and images, and
/// PLY textures. Unlike [`companion_files`](super::companion_files), it includes files that are unused or missing, and
/// those of a model that cannot be loaded.
pub fn expand_file_references(files: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut files = BTreeSet::from_iter(files);
    // Reading a pipe or a device might never finish.
    let regular_files = files.par_iter().filter(|file| file.is_file());
    let references: Vec<_> = regular_files.flat_map_iter(|file| list_model_references(file)).collect();
    files.extend(references);
    files.into_iter().collect()
}

fn list_model_references(path: &Path) -> Vec<PathBuf> {
    let references = match get_lowercase_extension(path).as_str() {
        "obj" => obj::list_referenced_files(path),
        "gltf" | "glb" => gltf::list_referenced_files(path),
        "ply" => list_ply_textures(path),
        _ => None,
    };
    references.unwrap_or_default()
}

/// Returns the files in the header's `comment TextureFile NAME` lines, which MeshLab and most scanners write.
fn list_ply_textures(path: &Path) -> Option<Vec<PathBuf>> {
    let reader = BufReader::new(File::open(path).ok()?.take(MAX_PLY_HEADER_BYTES));
    let lines = reader.split(b'\n').map_while(Result::ok).take_while(|line| line.trim_ascii() != b"end_header");
    let header = lines.collect::<Vec<_>>().join(&b'\n');
    let header = String::from_utf8_lossy(&header);
    let names = header.split(['\n', '\r']).filter_map(|line| {
        let (_, comment) = line.trim().split_once(char::is_whitespace)?;
        let (keyword, name) = comment.trim_start().split_once(char::is_whitespace)?;
        keyword.eq_ignore_ascii_case("TextureFile").then_some(name.trim())
    });
    Some(names.flat_map(|name| obj::list_candidate_paths(path, name)).collect())
}
