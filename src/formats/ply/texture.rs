//! The textures that `comment TextureFile` lines name, as MeshLab and photogrammetry programs write them.

use std::path::Path;

use crate::formats::asset::quote_excerpt;
use crate::formats::file_search::find_referenced_file;
use crate::scene::{Material, MeshData, MeshPart, Texture};

/// Sorts the triangles into one diffuse part per texture, named after it.
///
/// `texture_indices` has the `texnumber` of each triangle, or is empty if all use the first texture. Triangles whose
/// index is out of range, such as -1, have no texture.
pub(super) fn assign_textures(mesh: &mut MeshData, texture_names: &[String], texture_indices: &[i32], path: &Path) {
    if texture_names.is_empty() {
        return;
    }
    if mesh.uvs.is_none() {
        mesh.warnings.push(format!("{}: `TextureFile` is ignored: there are no texture coordinates", path.display()));
        return;
    }
    let untextured_index = texture_names.len();
    let mut groups = vec![Vec::new(); untextured_index + 1];
    for (triangle_index, triangle) in std::mem::take(&mut mesh.triangles).into_iter().enumerate() {
        let texture_index = texture_indices.get(triangle_index).copied().unwrap_or(0);
        groups[usize::try_from(texture_index).unwrap_or(untextured_index).min(untextured_index)].push(triangle);
    }
    for (texture_index, triangles) in groups.into_iter().enumerate().filter(|(_, triangles)| !triangles.is_empty()) {
        let start = mesh.triangles.len();
        mesh.triangles.extend(triangles);
        let mut part = MeshPart { triangles: start..mesh.triangles.len(), ..MeshPart::default() };
        if let Some(name) = texture_names.get(texture_index) {
            part.name.clone_from(name);
            part.material = find_referenced_file(path, name).map(|file| Material::diffuse(Texture::image(file)));
            if part.material.is_none() {
                mesh.warnings.push(format!("{}: the texture {} does not exist", path.display(), quote_excerpt(name)));
            }
        }
        mesh.parts.push(part);
    }
}
