//! Saves a scene as RON, with its arrays in a directory beside it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use pyo3::PyResult;
use tempfile::TempPath;
use tidelight::formats::ron;
use tidelight::imaging::write_atomically;
use tidelight::scene::{MeshFile, Object, Scene, Shape, Triangles};

use crate::errors::{FileError, to_file_error, to_scene_error};

/// A larger mesh is written as a PLY file.
const MAX_INLINE_FACE_COUNT: usize = 1000;

/// Writes `scene` to `path`. Its `array_files` and large meshes go to the directory `NAME-assets`.
pub fn save_scene(mut scene: Scene, array_files: &[TempPath], path: &Path) -> PyResult<()> {
    let create_error =
        |cause: &dyn std::fmt::Display| FileError::new_err(format!("cannot write {}: {cause}", path.display()));
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")) {
        return Err(create_error(&"the name must end in .ron"));
    }
    scene.validate().map_err(to_scene_error)?;
    let mut directory = path.with_extension("").into_os_string();
    directory.push("-assets");
    let directory = PathBuf::from(directory);
    let mut write_assets = || {
        for file in scene.files_mut() {
            if array_files.iter().any(|array_file| **array_file == **file) {
                let extension = file.extension().unwrap_or_default().to_string_lossy().into_owned();
                *file = write_asset(&directory, &extension, &fs::read(&*file)?)?;
            }
        }
        write_large_meshes(&mut scene.objects, &directory)
    };
    write_assets().map_err(|error| create_error(&error))?;
    ron::save(&scene, path).map_err(to_file_error)
}

/// The file is named by a hash of `bytes`, so it never replaces one that another scene uses.
fn write_asset(directory: &Path, extension: &str, bytes: &[u8]) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    let path = directory.join(format!("{:016x}.{extension}", hasher.finish()));
    if !directory.is_dir() {
        fs::create_dir(directory)?;
    }
    write_atomically(&path, |file| file.write_all(bytes))?;
    Ok(path)
}

fn write_large_meshes(objects: &mut [Object], directory: &Path) -> io::Result<()> {
    for object in objects {
        match &mut object.shape {
            Shape::Group(group) => write_large_meshes(&mut group.objects, directory)?,
            // PLY has no motion, and its colours are not linear.
            Shape::Triangles(mesh)
                if mesh.faces.len() > MAX_INLINE_FACE_COUNT && mesh.motion.is_empty() && mesh.colors.is_empty() =>
            {
                let file = write_asset(directory, "ply", &encode_ply(mesh))?;
                object.shape = Shape::Mesh(MeshFile { file, ..MeshFile::default() });
            }
            _ => {}
        }
    }
    Ok(())
}

fn encode_ply(Triangles { positions, faces, normals, uvs, .. }: &Triangles) -> Vec<u8> {
    let attributes: [(&[&str], &[f32]); 3] = [
        (&["x", "y", "z"], positions.as_flattened()),
        (&["nx", "ny", "nz"], normals.as_flattened()),
        (&["u", "v"], uvs.as_flattened()),
    ];
    let attributes: Vec<_> = attributes.into_iter().filter(|(_, values)| !values.is_empty()).collect();
    let names = attributes.iter().flat_map(|(names, _)| *names);
    let properties: String = names.map(|name| format!("property float {name}\n")).collect();
    let mut bytes = format!(
        "ply\nformat binary_little_endian 1.0\nelement vertex {}\n{properties}element face {}\n\
         property list uchar uint vertex_indices\nend_header\n",
        positions.len(),
        faces.len()
    )
    .into_bytes();
    for vertex in 0..positions.len() {
        let values = attributes.iter().flat_map(|(names, values)| &values[vertex * names.len()..][..names.len()]);
        bytes.extend(values.flat_map(|value| value.to_le_bytes()));
    }
    for face in faces {
        bytes.push(3);
        bytes.extend(face.map(u32::to_le_bytes).as_flattened());
    }
    bytes
}
