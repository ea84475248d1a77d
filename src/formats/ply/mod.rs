//! Stanford PLY meshes: ASCII or binary of either byte order, with elements and properties in any order.

mod body;
mod header;
#[cfg(test)]
mod tests;
mod texture;

use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};

use self::body::{BodyReader, Record};
use self::header::{Element, Encoding, Header, ScalarType};
use super::asset::ParseResult;
use super::color::srgb_to_linear;
use super::file_search::find_referenced_file;
use super::polygon::{self, triangulate_polygon};
use crate::scene::MeshData;

const POSITION_NAMES: &[[&str; 3]] = &[["x", "y", "z"]];
const NORMAL_NAMES: &[[&str; 3]] = &[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]];
const UV_NAMES: &[[&str; 2]] = &[["u", "v"], ["s", "t"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];
const COLOR_NAMES: &[[&str; 3]] =
    &[["red", "green", "blue"], ["r", "g", "b"], ["diffuse_red", "diffuse_green", "diffuse_blue"]];
const INDEX_LIST_NAMES: &[&str] = &["vertex_indices", "vertex_index"];

/// A mesh, and the `texnumber` of each of its triangles if the faces have that property.
struct TexturedMesh {
    mesh: MeshData,
    texture_indices: Vec<i32>,
}

impl From<MeshData> for TexturedMesh {
    fn from(mesh: MeshData) -> Self {
        Self { mesh, texture_indices: Vec::new() }
    }
}

/// Parses `file`, the contents of the PLY file at `path`. Textures are resolved relative to `path`.
pub(super) fn parse_ply(file: &[u8], path: &Path) -> ParseResult<MeshData> {
    let header = header::parse_header(file)?;
    let TexturedMesh { mut mesh, texture_indices } = read_body(file, &header)?;
    texture::assign_textures(&mut mesh, &header.texture_names, &texture_indices, path);
    Ok(mesh)
}

/// Returns the existing textures that a PLY file refers to.
pub(super) fn find_companion_files(file: &[u8], path: &Path) -> Vec<PathBuf> {
    let texture_names = header::parse_header(file).map(|header| header.texture_names).unwrap_or_default();
    texture_names.iter().filter_map(|name| find_referenced_file(path, name)).collect()
}

fn read_body(file: &[u8], header: &Header) -> ParseResult<TexturedMesh> {
    let mut body = BodyReader { file, remaining: &file[header.body_offset..], encoding: header.encoding };
    let mut vertices = None;
    let mut faces = None;
    let mut deferred_faces = None;
    for element in &header.elements {
        body.check_element_fits(element)?;
        let has_faces = matches!(&*element.name, "face" | "tristrips") && element.count > 0;
        if element.name == "vertex" && vertices.is_none() {
            vertices = Some(read_vertices(&mut body, element)?);
        } else if has_faces && (faces.is_some() || deferred_faces.is_some()) {
            return Err("has more than one element with faces".to_owned());
        } else if has_faces && let Some(vertices) = &mut vertices {
            faces = Some(read_faces(&mut body, element, std::mem::take(vertices))?);
        } else {
            if has_faces {
                deferred_faces = Some((body.clone(), element));
            }
            body.for_each_record(element, 0, |_| Ok(()))?;
        }
    }
    body.expect_end()?;
    let vertices = vertices.ok_or("has no `vertex` element")?;
    match deferred_faces {
        Some((mut body, element)) => read_faces(&mut body, element, vertices),
        None => Ok(faces.unwrap_or(vertices.into())),
    }
}

fn read_vertices(body: &mut BodyReader, element: &Element) -> ParseResult<MeshData> {
    let position_columns =
        element.find_scalar_columns(POSITION_NAMES).ok_or("its vertices lack an x, y or z property")?;
    let normal_columns = element.find_scalar_columns(NORMAL_NAMES);
    let uv_columns = element.find_scalar_columns(UV_NAMES);
    let color_columns = element.find_scalar_columns(COLOR_NAMES);
    let is_all_f32 = element
        .properties
        .iter()
        .all(|property| property.value_type == ScalarType::F32 && property.length_type.is_none());
    if is_all_f32 && body.encoding == Encoding::LittleEndian {
        let stride = element.properties.len();
        let (table, rest) = body.remaining.split_at(element.count * stride * size_of::<f32>());
        body.remaining = rest;
        let table = table.as_chunks().0;
        return Ok(MeshData {
            positions: read_f32_columns(table, stride, position_columns),
            normals: normal_columns.map(|columns| read_f32_columns(table, stride, columns)),
            uvs: uv_columns.map(|columns| read_f32_columns(table, stride, columns)),
            colors: color_columns.map(|columns| read_f32_columns(table, stride, columns)),
            ..MeshData::default()
        });
    }
    let mut mesh = MeshData::default();
    body.for_each_record(element, 0, |record| {
        mesh.positions.push(get_components(record, position_columns).into());
        if let Some(columns) = normal_columns {
            mesh.normals.get_or_insert_default().push(get_components(record, columns).into());
        }
        if let Some(columns) = uv_columns {
            mesh.uvs.get_or_insert_default().push(get_components(record, columns).into());
        }
        if let Some(columns) = color_columns {
            mesh.colors.get_or_insert_default().push(decode_color(element, record, columns));
        }
        Ok(())
    })?;
    Ok(mesh)
}

fn read_f32_columns<const N: usize, T: From<[f32; N]>>(
    table: &[[u8; 4]],
    stride: usize,
    columns: [usize; N],
) -> Vec<T> {
    table.chunks_exact(stride).map(|row| columns.map(|column| f32::from_le_bytes(row[column])).into()).collect()
}

fn get_components<const N: usize>(record: &Record, columns: [usize; N]) -> [f32; N] {
    columns.map(|column| record.scalars[column] as f32)
}

/// Returns the linear colour of a record. Integer channels are sRGB; float channels are linear.
fn decode_color(element: &Element, record: &Record, columns: [usize; 3]) -> Vec3 {
    let color = Vec3::from(get_components(record, columns));
    match element.properties[columns[0]].value_type {
        ScalarType::F32 | ScalarType::F64 => color,
        ScalarType::U16 => srgb_to_linear(color / 65535.0),
        _ => srgb_to_linear(color / 255.0),
    }
}

fn read_faces(body: &mut BodyReader, element: &Element, mut mesh: MeshData) -> ParseResult<TexturedMesh> {
    let index_column = element.find_list_column(INDEX_LIST_NAMES).ok_or("its faces have no `vertex_indices` list")?;
    if element.name == "tristrips" {
        return read_strips(body, element, index_column, mesh).map(TexturedMesh::from);
    }
    let uv_column = element.find_list_column(&["texcoord"]);
    let color_columns = element.find_scalar_columns(COLOR_NAMES).filter(|_| mesh.colors.is_none());
    // Per-face attributes require each face to have its own copies of its vertices.
    let mut unindexed_mesh = (uv_column.is_some() || color_columns.is_some()).then(MeshData::default);
    let triangle_count = read_packed_triangles(body, element, &mut mesh);
    let mut vertex_indices = Vec::new();
    // Appends the triangles of a face, and returns the new total.
    let mut add_face = |record: &Record| -> ParseResult<usize> {
        if record.lists[index_column].is_empty() {
            return Err("it has no vertices; a count in the header may be wrong".to_owned());
        }
        vertex_indices.clear();
        for &index in &record.lists[index_column] {
            vertex_indices.push(check_vertex_index(index, &mesh)?);
        }
        let Some(output) = &mut unindexed_mesh else {
            triangulate_polygon(&mesh.positions, &vertex_indices, &mut mesh.triangles)?;
            return Ok(mesh.triangles.len());
        };
        for (corner_index, corner) in vertex_indices.iter_mut().enumerate() {
            let source_index = std::mem::replace(corner, output.positions.len() as u32) as usize;
            output.positions.push(mesh.positions[source_index]);
            if let Some(normals) = &mesh.normals {
                output.normals.get_or_insert_default().push(normals[source_index]);
            }
            let face_uv = uv_column.map(|column| match record.lists[column].get(2 * corner_index..) {
                Some(&[u, v, ..]) => Vec2::new(u as f32, v as f32),
                _ => Vec2::ZERO,
            });
            if let Some(uv) = face_uv.or(mesh.uvs.as_ref().map(|uvs| uvs[source_index])) {
                output.uvs.get_or_insert_default().push(uv);
            }
            let face_color = color_columns.map(|columns| decode_color(element, record, columns));
            if let Some(color) = face_color.or(mesh.colors.as_ref().map(|colors| colors[source_index])) {
                output.colors.get_or_insert_default().push(color);
            }
        }
        triangulate_polygon(&output.positions, &vertex_indices, &mut output.triangles)?;
        Ok(output.triangles.len())
    };
    let texture_columns = element.find_scalar_columns(&[["texnumber"]]);
    let mut texture_indices = Vec::new();
    body.for_each_record(element, triangle_count, |record| {
        let triangle_count = add_face(record)?;
        if let Some([column]) = texture_columns {
            texture_indices.resize(triangle_count, record.scalars[column] as i32);
        }
        Ok(())
    })?;
    Ok(TexturedMesh { mesh: unindexed_mesh.unwrap_or(mesh), texture_indices })
}

/// Fast path for the layout of nearly every large file: little-endian, a `uchar` length and 32-bit indices. Stops at
/// the first record that is not a valid triangle, and returns the number of records read.
fn read_packed_triangles(body: &mut BodyReader, element: &Element, mesh: &mut MeshData) -> usize {
    const RECORD_BYTES: usize = 1 + 3 * size_of::<u32>();
    let is_packed = matches!(&element.properties[..], [list] if list.length_type == Some(ScalarType::U8)
        && matches!(list.value_type, ScalarType::I32 | ScalarType::U32));
    if !is_packed || body.encoding != Encoding::LittleEndian {
        return 0;
    }
    let records = body.remaining.as_chunks::<RECORD_BYTES>().0.iter().take(element.count);
    let vertex_count = mesh.positions.len();
    mesh.triangles.reserve(records.len());
    mesh.triangles.extend(records.map_while(|[index_count, indices @ ..]| {
        let triangle = bytemuck::pod_read_unaligned::<[u32; 3]>(indices).map(u32::from_le);
        (*index_count == 3 && triangle.iter().all(|&index| (index as usize) < vertex_count)).then_some(triangle)
    }));
    body.remaining = &body.remaining[mesh.triangles.len() * RECORD_BYTES..];
    mesh.triangles.len()
}

fn read_strips(
    body: &mut BodyReader,
    element: &Element,
    index_column: usize,
    mut mesh: MeshData,
) -> ParseResult<MeshData> {
    body.for_each_record(element, 0, |record| {
        // The index -1 restarts the strip.
        for strip in record.lists[index_column].split(|&index| index == -1.0) {
            let strip = strip.iter().map(|&index| check_vertex_index(index, &mesh)).collect::<ParseResult<Vec<_>>>()?;
            mesh.triangles.extend(polygon::triangulate_strip(&strip));
        }
        Ok(())
    })?;
    Ok(mesh)
}

#[inline]
fn check_vertex_index(index: f64, mesh: &MeshData) -> ParseResult<u32> {
    let vertex_count = mesh.positions.len();
    if index == index as u32 as f64 && (index as usize) < vertex_count {
        Ok(index as u32)
    } else {
        Err(format!("it uses vertex {index}, but there are only {vertex_count} vertices, indexed from 0"))
    }
}
