//! Loads a mesh file of any supported format.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::asset::{AssetError, ParseResult, get_lowercase_extension, read_regular_file};
use super::frame_pattern::list_frame_files;
use super::mesh_data::{NO_FACES_ERROR, assign_vertex_color_material, validate_mesh};
use super::{gltf, obj, ply, serialized, stl};
use crate::scene::MeshData;

/// Reads an OBJ, PLY, STL, Mitsuba `.serialized`, glTF or GLB mesh, chosen by the extension of `path`.
///
/// `index` is the zero-based mesh index in a `.serialized` or glTF file. If it is `None`, the result is the first mesh
/// of a `.serialized` file, or the whole scene of a glTF file as one mesh. The other formats contain one mesh.
///
/// The name of a sequence, such as `mesh-####.ply`, stands for its first file that has faces.
pub fn load_mesh(path: &Path, index: Option<u32>) -> Result<MeshData, AssetError> {
    MeshSource::open(path)?.mesh(index)
}

/// Returns the other files that reading `path` would open, sorted: MTL files, glTF buffers and textures.
pub fn companion_files(path: &Path) -> Vec<PathBuf> {
    if let Some(first_file) = find_first_frame_file(path) {
        return BTreeSet::from_iter(companion_files(&first_file).into_iter().chain([first_file])).into_iter().collect();
    }
    let files = match get_lowercase_extension(path).as_str() {
        "obj" => read_regular_file(path).map(|file| obj::find_companion_files(&file, path)),
        "ply" => read_regular_file(path).map(|file| ply::find_companion_files(&file, path)),
        "gltf" | "glb" => gltf::GltfFile::open(path).map(|document| document.list_companion_files()),
        _ => return Vec::new(),
    };
    BTreeSet::from_iter(files.unwrap_or_default()).into_iter().collect()
}

/// Returns whether `path` is a valid mesh file without faces. Only small files are read.
pub(super) fn is_empty_mesh_file(path: &Path) -> bool {
    const MAX_EMPTY_FILE_BYTES: u64 = 4096;
    path.metadata().is_ok_and(|metadata| metadata.len() <= MAX_EMPTY_FILE_BYTES)
        && load_mesh(path, None).is_err_and(|error| error.cause == NO_FACES_ERROR)
}

fn find_first_frame_file(pattern: &Path) -> Option<PathBuf> {
    list_frame_files(pattern).into_iter().find(|file| !is_empty_mesh_file(file))
}

/// Returns whether `path` is a glTF file with an animation.
pub(crate) fn has_animation(path: &Path) -> bool {
    matches!(&*get_lowercase_extension(path), "gltf" | "glb")
        && gltf::GltfFile::open(path).is_ok_and(|file| file.has_animation())
}

/// Returns whether the format of `path` specifies one normal per face, as STL does.
pub(crate) fn is_faceted_format(path: &Path) -> bool {
    get_lowercase_extension(path) == "stl"
}

/// A mesh file that is read once, so that several meshes can be extracted from it.
pub struct MeshSource {
    path: PathBuf,
    contents: MeshFileContents,
}

enum MeshFileContents {
    Obj(Vec<u8>),
    Ply(Vec<u8>),
    Stl(Vec<u8>),
    Serialized(Vec<u8>),
    Gltf(Box<gltf::GltfFile>),
}

impl MeshSource {
    /// Reads a file of any format that [`load_mesh`] supports.
    pub fn open(path: &Path) -> Result<Self, AssetError> {
        let first_file = find_first_frame_file(path);
        let path = first_file.as_deref().unwrap_or(path);
        let contents =
            match get_lowercase_extension(path).as_str() {
                "obj" => read_regular_file(path).map(MeshFileContents::Obj),
                "ply" => read_regular_file(path).map(MeshFileContents::Ply),
                "stl" => read_regular_file(path).map(MeshFileContents::Stl),
                "serialized" => read_regular_file(path).map(MeshFileContents::Serialized),
                "gltf" | "glb" => gltf::GltfFile::open(path).map(|document| MeshFileContents::Gltf(document.into())),
                _ => Err("unknown mesh format: the extension must be .obj, .ply, .stl, .serialized, .gltf or .glb"
                    .to_owned()),
            };
        Ok(Self { path: path.to_owned(), contents: contents.map_err(|cause| AssetError::new(path, cause))? })
    }

    /// Returns whether this is an OBJ file exported by Blender.
    pub(super) fn is_blender_obj(&self) -> bool {
        matches!(&self.contents, MeshFileContents::Obj(file) if file.starts_with(b"# Blender"))
    }

    /// Returns the mesh at `index`, which has the same meaning as in [`load_mesh`].
    pub fn mesh(&self, index: Option<u32>) -> Result<MeshData, AssetError> {
        let mesh = match &self.contents {
            MeshFileContents::Obj(_) | MeshFileContents::Ply(_) | MeshFileContents::Stl(_) if index > Some(0) => {
                Err("contains only mesh 0".to_owned())
            }
            MeshFileContents::Obj(file) => obj::parse_obj(file, &self.path),
            MeshFileContents::Ply(file) => ply::parse_ply(file, &self.path),
            MeshFileContents::Stl(file) => stl::parse_stl(file),
            MeshFileContents::Serialized(file) => serialized::parse_serialized(file, index.unwrap_or(0) as usize),
            MeshFileContents::Gltf(file) => gltf::mesh::load_mesh(file, index),
        };
        self.finalize_mesh(mesh)
    }

    /// Returns mesh `index` of a glTF file with the skin and morph weights of `node`, at `time` in seconds.
    pub fn posed_mesh(&self, index: u32, node: u32, time: f64) -> Result<MeshData, AssetError> {
        self.finalize_mesh(match &self.contents {
            MeshFileContents::Gltf(file) => gltf::mesh::load_posed_mesh(file, index, node, time),
            _ => Err(format!("has no node {node}; only glTF files have nodes")),
        })
    }

    fn finalize_mesh(&self, mesh: ParseResult<MeshData>) -> Result<MeshData, AssetError> {
        mesh.and_then(validate_mesh)
            .map(assign_vertex_color_material)
            .map_err(|cause| AssetError::new(&self.path, cause))
    }
}
