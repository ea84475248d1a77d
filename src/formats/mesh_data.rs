//! Concatenation and validation of the meshes that the readers produce.

use glam::{Vec2, Vec3, Vec4};

use super::asset::ParseResult;
use crate::scene::{Material, MeshData, MeshPart, Texture};

pub(super) const NO_FACES_ERROR: &str = "has no faces; points and lines cannot be rendered";

/// Establishes the invariants of [`MeshData`]. Invalid positions or indices are errors; other non-finite values become
/// 0.
pub(super) fn validate_mesh(mut mesh: MeshData) -> ParseResult<MeshData> {
    let vertex_count = mesh.positions.len();
    if mesh.triangles.is_empty() {
        return Err(NO_FACES_ERROR.to_owned());
    }
    if let Some(position) = mesh.positions.iter().find(|position| !position.is_finite()) {
        return Err(format!("has a vertex at {position}, which is not a finite position"));
    }
    let max_index = mesh.triangles.as_flattened().iter().fold(0, |max_index, &index| index.max(max_index));
    if max_index as usize >= vertex_count {
        return Err(format!("a face uses vertex {max_index}, but there are only {vertex_count} vertices"));
    }
    // Exporters write NaN for the normals and texture coordinates of faces with no area.
    mesh.normals.iter_mut().flatten().filter(|normal| !normal.is_finite()).for_each(|normal| *normal = Vec3::ZERO);
    let uvs = mesh.uvs.iter_mut().chain(&mut mesh.extra_uvs).flatten();
    uvs.filter(|uv| !uv.is_finite()).for_each(|uv| *uv = Vec2::ZERO);
    mesh.tangents.iter_mut().flatten().filter(|tangent| !tangent.is_finite()).for_each(|tangent| *tangent = Vec4::ZERO);
    for alpha in mesh.alphas.iter_mut().flatten() {
        *alpha = if alpha.is_finite() { alpha.clamp(0.0, 1.0) } else { 0.0 };
    }
    for color in mesh.colors.iter_mut().flatten() {
        *color = if color.is_finite() { color.max(Vec3::ZERO) } else { Vec3::ZERO };
    }
    Ok(mesh)
}

/// Appends the vertices and triangles of `other`. An attribute that only one mesh has is padded with its default.
pub(super) fn append_mesh(mesh: &mut MeshData, other: MeshData) {
    fn append_attribute<T: Copy>(
        values: &mut Option<Vec<T>>,
        new_values: Option<Vec<T>>,
        old_count: usize,
        new_count: usize,
        default: T,
    ) {
        match (values, new_values) {
            (values, Some(new_values)) => values.get_or_insert_with(|| vec![default; old_count]).extend(new_values),
            (Some(values), None) => values.resize(new_count, default),
            (None, None) => {}
        }
    }
    let old_count = mesh.positions.len();
    mesh.positions.extend(other.positions);
    let new_count = mesh.positions.len();
    append_attribute(&mut mesh.normals, other.normals, old_count, new_count, Vec3::ZERO);
    append_attribute(&mut mesh.uvs, other.uvs, old_count, new_count, Vec2::ZERO);
    for (set, uvs) in other.extra_uvs.into_iter().enumerate() {
        if set == mesh.extra_uvs.len() {
            mesh.extra_uvs.push(vec![Vec2::ZERO; old_count]);
        }
        mesh.extra_uvs[set].extend(uvs);
    }
    mesh.extra_uvs.iter_mut().for_each(|uvs| uvs.resize(new_count, Vec2::ZERO));
    append_attribute(&mut mesh.tangents, other.tangents, old_count, new_count, Vec4::ZERO);
    append_attribute(&mut mesh.alphas, other.alphas, old_count, new_count, 1.0);
    append_attribute(&mut mesh.colors, other.colors, old_count, new_count, Vec3::ONE);
    mesh.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|index| index + old_count as u32)));
}

/// If the mesh has vertex colours, assigns a diffuse vertex-colour material to every part that has no material.
pub(super) fn assign_vertex_color_material(mut mesh: MeshData) -> MeshData {
    if mesh.colors.is_some() {
        if mesh.parts.is_empty() {
            mesh.parts.push(MeshPart { triangles: 0..mesh.triangles.len(), ..MeshPart::default() });
        }
        for part in &mut mesh.parts {
            part.material.get_or_insert(Material::diffuse(Texture::VertexColor));
        }
    }
    mesh
}
