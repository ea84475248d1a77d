//! STL meshes, ASCII or binary. Facet normals are ignored, because the winding implies them and many exporters write
//! zeros.

use std::collections::HashMap;

use glam::Vec3;

use super::asset::{ParseResult, quote_excerpt};
use super::polygon::triangulate_polygon;
use super::text::decode_text;
use crate::scene::MeshData;

/// 80 bytes of free text, then the number of facets.
const BINARY_HEADER_LENGTH: usize = 84;
/// A normal and three vertices, then two attribute bytes.
const BINARY_FACET_LENGTH: usize = 50;

/// Merges vertices at equal positions, which STL repeats for every facet.
#[derive(Default)]
struct VertexWelder {
    mesh: MeshData,
    vertex_indices: HashMap<[u32; 3], u32>,
}

impl VertexWelder {
    fn intern_vertex(&mut self, position: [f32; 3]) -> u32 {
        // Adding 0 turns -0 into +0.
        let key = position.map(|coordinate| (coordinate + 0.0).to_bits());
        *self.vertex_indices.entry(key).or_insert_with(|| {
            self.mesh.positions.push(Vec3::from(position));
            self.mesh.positions.len() as u32 - 1
        })
    }
}

pub(super) fn parse_stl(file: &[u8]) -> ParseResult<MeshData> {
    // A binary header may also start with `solid`, but a count below 2²⁴ has a zero byte, and text has none.
    let is_utf16 = matches!(file, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    match file.split_first_chunk::<BINARY_HEADER_LENGTH>() {
        Some((&[.., a, b, c, d], body)) if !is_utf16 => {
            let facet_count = u32::from_le_bytes([a, b, c, d]) as usize;
            if d == 0 || facet_count * BINARY_FACET_LENGTH == body.len() {
                return parse_binary(body, facet_count);
            }
        }
        _ => {}
    }
    parse_ascii(&decode_text(file))
}

fn parse_binary(body: &[u8], declared_count: usize) -> ParseResult<MeshData> {
    let (facets, remainder) = body.as_chunks::<BINARY_FACET_LENGTH>();
    // Streaming exporters leave the count at 0, and others pad the file with zeros.
    let facet_count = if declared_count == 0 && remainder.is_empty() { facets.len() } else { declared_count };
    let is_valid =
        facets.get(facet_count..).is_some_and(|surplus| surplus.as_flattened().iter().all(|&byte| byte == 0));
    if !is_valid {
        return Err(format!("the header declares {declared_count} facets, but the file has {}", facets.len()));
    }
    let mut welder = VertexWelder::default();
    welder.vertex_indices.reserve(facet_count / 2);
    for [vectors @ .., _, _] in &facets[..facet_count] {
        let [_normal, vertices @ ..]: [[[u8; 4]; 3]; 4] = bytemuck::cast(*vectors);
        let triangle = vertices.map(|vertex| welder.intern_vertex(vertex.map(f32::from_le_bytes)));
        welder.mesh.triangles.push(triangle);
    }
    Ok(welder.mesh)
}

/// Reads every `solid` in `text`.
fn parse_ascii(text: &str) -> ParseResult<MeshData> {
    let terminator = if text.contains('\n') { '\n' } else { '\r' };
    let mut welder = VertexWelder::default();
    let mut loop_vertices = Vec::new();
    let mut is_in_solid = false;
    for (line_number, line) in (1..).zip(text.split(terminator)) {
        let line = line.trim_matches(|character: char| character <= ' ');
        let format_error = |cause: &str| format!("line {line_number}: {} {cause}", quote_excerpt(line));
        let mut tokens = line.split_ascii_whitespace();
        while let Some(token) = tokens.next() {
            let is_keyword = |keyword: &str| token.eq_ignore_ascii_case(keyword);
            if !is_in_solid {
                if !token.get(.."solid".len()).is_some_and(|prefix| prefix.eq_ignore_ascii_case("solid")) {
                    return Err(format_error("is not STL: expected `solid`, or a binary header with a valid count"));
                }
                is_in_solid = true;
                break;
            } else if is_keyword("vertex") {
                let [Some(x), Some(y), Some(z)] = [(); 3].map(|()| tokens.next()?.parse().ok()) else {
                    return Err(format_error("needs three numbers"));
                };
                loop_vertices.push(welder.intern_vertex([x, y, z]));
            } else if is_keyword("endloop") {
                if loop_vertices.len() < 3 {
                    return Err(format_error("ends a facet with fewer than three vertices"));
                }
                let MeshData { positions, triangles, .. } = &mut welder.mesh;
                triangulate_polygon(positions, &loop_vertices, triangles).map_err(|cause| format_error(&cause))?;
                loop_vertices.clear();
            } else if !loop_vertices.is_empty() {
                return Err(format_error("is inside a facet: expected `vertex` or `endloop`"));
            } else if is_keyword("endsolid") || is_keyword("end") && line.to_ascii_lowercase().contains("solid") {
                is_in_solid = false;
                break;
            }
        }
    }
    if is_in_solid {
        return Err("has no final `endsolid`; it is truncated".to_owned());
    }
    Ok(welder.mesh)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::mutation::{assert_mesh_invariants, fuzz_parser};

    const FACETS: [[[f32; 3]; 3]; 2] =
        [[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0]], [[-0.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.5]]];

    fn encode_ascii(facets: &[[[f32; 3]; 3]]) -> String {
        let format_facet = |facet: &[[f32; 3]; 3]| {
            let vertices = facet.map(|[x, y, z]| format!("  vertex {x:e} {y:e} {z:e}\n")).concat();
            format!("facet normal 0 0 0\n outer loop\n{vertices} endloop\nendfacet\n")
        };
        format!("solid vertex ring\n{}endsolid vertex ring\n", facets.iter().map(format_facet).collect::<String>())
    }

    fn encode_binary(declared_count: u32) -> Vec<u8> {
        let mut file = format!("{:80}", "solid ring").into_bytes();
        file.extend(declared_count.to_le_bytes());
        for facet in FACETS {
            file.extend([0.0; 3].iter().chain(facet.as_flattened()).flat_map(|value: &f32| value.to_le_bytes()));
            file.extend([0; 2]);
        }
        file
    }

    #[test]
    fn all_encodings_parse_to_the_same_welded_mesh() {
        let ascii = encode_ascii(&FACETS);
        for file in [
            format!("\u{feff}{}", ascii.to_uppercase().replace('\n', "\r\n")).into_bytes(),
            (encode_ascii(&FACETS[..1]) + &encode_ascii(&FACETS[1..])).into_bytes(),
            ascii.replace('\n', "\r").into_bytes(),
            ascii.into_bytes(),
            encode_binary(2),
            encode_binary(0),
            [encode_binary(2), vec![0; 72]].concat(),
        ] {
            let mesh = parse_stl(&file).unwrap();
            assert_eq!(mesh.triangles, [[0, 1, 2], [0, 2, 3]]);
            assert_eq!(mesh.positions, [Vec3::ZERO, Vec3::X, Vec3::new(1.0, 1.0, 0.0), Vec3::new(0.0, 1.0, 0.5)]);
        }
    }

    #[test]
    fn invalid_files_report_their_cause() {
        let ascii = encode_ascii(&FACETS);
        for (file, expected) in [
            (encode_binary(3), "declares 3 facets, but the file has 2"),
            (encode_binary(1), "declares 1 facets, but the file has 2"),
            (ascii.replace("5e-1", "0,5").into_bytes(), "line 13: "),
            (ascii.replacen("vertex 1e0 0e0 0e0", "", 1).into_bytes(), "line 7: "),
            (ascii.replace("endsolid vertex ring", "").into_bytes(), "truncated"),
            (b"<html>".to_vec(), "line 1: `<html>` is not STL"),
        ] {
            let error = parse_stl(&file).unwrap_err();
            assert!(error.contains(expected), "error = {error:?}, expected {expected:?}");
        }
    }

    #[test]
    fn fuzz_stl_never_panics() {
        for file in [encode_ascii(&FACETS).into_bytes(), encode_binary(2)] {
            fuzz_parser(&file, |file| assert_mesh_invariants(parse_stl(file)));
        }
    }
}
