//! Wavefront OBJ meshes and their MTL materials.

mod face;
mod geometry;
mod line_reader;
mod material;
mod mtl;
mod referenced_files;
mod statement;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use glam::Vec3;

use self::geometry::FaceGroup;
pub(super) use self::referenced_files::{list_candidate_paths, list_referenced_files};
use super::asset::{ParseResult, quote_excerpt};
use super::color::srgb_to_linear;
use super::mesh_data::append_mesh;
use super::polygon::triangulate_polygon;
use super::text::decode_text;
use crate::scene::{MeshData, MeshPart};

/// Parses `file`, the contents of the OBJ file at `path`. MTL files are resolved relative to `path`.
pub(super) fn parse_obj(file: &[u8], path: &Path) -> ParseResult<MeshData> {
    let source = decode_text(file);
    let geometry = geometry::parse_geometry(&source)?;
    let mut mesh = MeshData::default();
    for FaceGroup { material_name: name, mesh: group_mesh } in geometry.face_groups {
        let start = mesh.triangles.len();
        append_mesh(&mut mesh, convert_mesh(group_mesh)?);
        match mesh.parts.last_mut() {
            Some(part) if part.name == name => part.triangles.end = mesh.triangles.len(),
            _ => mesh.parts.push(MeshPart { name, triangles: start..mesh.triangles.len(), ..MeshPart::default() }),
        }
    }
    mesh.parts.retain(|part| !part.triangles.is_empty());
    assign_materials(&mut mesh, &geometry.mtllib_statements, path);
    if mesh.parts.iter().all(|part| part.name.is_empty() && part.material.is_none()) {
        mesh.parts.clear();
    }
    if geometry.has_free_form_surfaces {
        mesh.warnings
            .push(format!("{}: free-form surfaces are not supported; export them as polygons", path.display()));
    }
    Ok(mesh)
}

/// Returns the MTL files and textures that an OBJ file refers to, including MTL files that do not exist.
pub(super) fn find_companion_files(file: &[u8], path: &Path) -> Vec<PathBuf> {
    let source = decode_text(file);
    let statements: Vec<_> =
        statement::parse_statements(&source).filter(|statement| statement.split_keyword().0 == "mtllib").collect();
    let libraries = mtl::find_libraries(&statements, path);
    let materials = mtl::load_libraries(&libraries.files, &mut Vec::new());
    let texture_maps = materials.into_values().flat_map(|material| material.texture_maps.into_values());
    let missing_files =
        libraries.unresolved_statements.iter().map(|statement| path.with_file_name(statement.split_keyword().1));
    libraries.files.into_iter().chain(texture_maps.map(|map| map.image.file)).chain(missing_files).collect()
}

fn assign_materials(mesh: &mut MeshData, mtllib_statements: &[statement::Statement], path: &Path) {
    let libraries = mtl::find_libraries(mtllib_statements, path);
    for statement in libraries.unresolved_statements {
        mesh.warnings.push(format!(
            "{}: {}",
            path.display(),
            statement.format_error("names a file that does not exist")
        ));
    }
    let materials = mtl::load_libraries(&libraries.files, &mut mesh.warnings);
    let mut add_warning = |name: &str, message: &str| {
        mesh.warnings.push(format!("{}: material {} {message}", path.display(), quote_excerpt(name)))
    };
    let (min, max) = mesh
        .positions
        .iter()
        .fold((Vec3::MAX, Vec3::MIN), |(min, max), &position| (min.min(position), max.max(position)));
    for part in &mut mesh.parts {
        match materials.get(&part.name) {
            Some(mtl_material) => {
                part.material = Some(mtl_material.to_material(min.distance(max)));
                part.emission = mtl_material.build_emission_texture();
                if mtl_material.has_inverted_transmission_filter() {
                    add_warning(&part.name, "has a nearly black `Tf`, which is interpreted as 1 - transmittance");
                }
            }
            None if part.name.is_empty() => {}
            None => add_warning(&part.name, "is in no MTL file, so it is diffuse grey"),
        }
    }
}

fn convert_mesh(mesh: tobj::Mesh) -> ParseResult<MeshData> {
    fn collect_vectors<const N: usize, T: From<[f32; N]>>(floats: &[f32]) -> Option<Vec<T>> {
        (!floats.is_empty()).then(|| floats.as_chunks().0.iter().map(|&vector| vector.into()).collect())
    }
    let positions = collect_vectors(&mesh.positions).unwrap_or_default();
    let mut triangles = Vec::with_capacity(mesh.indices.len() / 3);
    // `tobj` lists no sizes when every face is a triangle.
    let mut face_sizes = mesh.face_arities.iter();
    let mut indices = &mesh.indices[..];
    while let Some(face_indices) = indices.split_off(..face_sizes.next().map_or(3, |&face_size| face_size as usize)) {
        triangulate_polygon(&positions, face_indices, &mut triangles)?;
    }
    let mut colors: Option<Vec<Vec3>> = collect_vectors(&mesh.vertex_color);
    // Channels are in [0, 1] or, from some exporters, in [0, 255]. A negative red channel marks an absent colour.
    let max_channel_value = if mesh.vertex_color.iter().any(|&channel| channel > 2.0) { 255.0 } else { 1.0 };
    for color in colors.iter_mut().flatten() {
        *color = if color.x < 0.0 { Vec3::ONE } else { srgb_to_linear(*color / max_channel_value) };
    }
    let normals = collect_vectors(&mesh.normals);
    let uvs = collect_vectors(&mesh.texcoords);
    Ok(MeshData { positions, normals, uvs, colors, triangles, ..MeshData::default() })
}
