//! Mitsuba's `.serialized` files: zlib-compressed meshes, followed by a table of their offsets.

use std::io::{BufRead, BufReader, Read};

use flate2::bufread::ZlibDecoder;

use super::asset::ParseResult;
use crate::scene::MeshData;

const HAS_NORMALS: u32 = 0x1;
const HAS_UVS: u32 = 0x2;
const HAS_COLORS: u32 = 0x8;
const DOUBLE_PRECISION: u32 = 0x2000;

/// The maximum compression ratio of Deflate.
const MAX_DEFLATE_RATIO: u64 = 1032;
/// The size of a triangle, and the minimum size of a vertex: three 32-bit values.
const MIN_ELEMENT_BYTES: u64 = 12;

pub(super) fn parse_serialized(file: &[u8], index: usize) -> ParseResult<MeshData> {
    let (version, compressed) = split_header(&file[find_mesh_offset(file, index)?..])?;
    let mut stream = ZlibReader(BufReader::new(ZlibDecoder::new(compressed)));
    let flags = u32::from_le_bytes(stream.read_values(1)?[0]);
    if version >= 4 {
        stream.0.skip_until(0).map_err(format_decompression_error)?;
    }
    let counts = stream.read_values(2)?;
    let vertex_count = u64::from_le_bytes(counts[0]);
    let triangle_count = u64::from_le_bytes(counts[1]);
    if vertex_count.saturating_add(triangle_count).saturating_mul(MIN_ELEMENT_BYTES)
        > compressed.len() as u64 * MAX_DEFLATE_RATIO
    {
        return Err(format!(
            "mesh {index} declares {vertex_count} vertices and {triangle_count} triangles, too many for the file"
        ));
    }
    let is_double_precision = flags & DOUBLE_PRECISION != 0;
    let has_flag = |flag| flags & flag != 0;
    Ok(MeshData {
        positions: stream.read_vectors(vertex_count, is_double_precision)?,
        normals: has_flag(HAS_NORMALS).then(|| stream.read_vectors(vertex_count, is_double_precision)).transpose()?,
        uvs: has_flag(HAS_UVS).then(|| stream.read_vectors(vertex_count, is_double_precision)).transpose()?,
        colors: has_flag(HAS_COLORS).then(|| stream.read_vectors(vertex_count, is_double_precision)).transpose()?,
        triangles: stream
            .read_values(3 * triangle_count)?
            .as_chunks()
            .0
            .iter()
            .map(|indices| indices.map(u32::from_le_bytes))
            .collect(),
        ..MeshData::default()
    })
}

fn split_header(mesh: &[u8]) -> ParseResult<(u8, &[u8])> {
    match mesh {
        [0x1c, 0x04, version @ (3 | 4), 0, rest @ ..] => Ok((*version, rest)),
        [0x1c, 0x04, version, 0, ..] => Err(format!("has format version {version}; only 3 and 4 exist")),
        _ => Err("is not a Mitsuba serialized mesh, or is corrupt".to_owned()),
    }
}

fn find_mesh_offset(file: &[u8], index: usize) -> ParseResult<usize> {
    let (version, _) = split_header(file)?;
    if index == 0 {
        return Ok(0);
    }
    let table_error = "its offset table is corrupt or missing";
    let (rest, count) = file.split_last_chunk().ok_or(table_error)?;
    let count = u32::from_le_bytes(*count) as usize;
    let offset_byte_count = if version >= 4 { 8 } else { 4 };
    let table = &rest[rest.len().checked_sub(count * offset_byte_count).ok_or(table_error)?..];
    let entry = table
        .chunks(offset_byte_count)
        .nth(index)
        .ok_or(format!("there is no mesh {index}: the mesh count is {count}, and indices start at 0"))?;
    let start = entry.iter().rev().fold(0, |start, &byte| start << 8 | byte as usize);
    if start < file.len() { Ok(start) } else { Err(table_error.to_owned()) }
}

fn format_decompression_error(error: std::io::Error) -> String {
    format!("its compressed data is corrupt or truncated: {error}")
}

struct ZlibReader<'a>(BufReader<ZlibDecoder<&'a [u8]>>);

impl ZlibReader<'_> {
    /// Reads `count` values. Allocation grows with the decompressed data, so a wrong `count` cannot exhaust memory.
    fn read_values<const BYTES: usize>(&mut self, count: u64) -> ParseResult<Vec<[u8; BYTES]>> {
        let mut bytes = Vec::new();
        let expected_byte_count = count * BYTES as u64;
        if self.0.by_ref().take(expected_byte_count).read_to_end(&mut bytes).map_err(format_decompression_error)? as u64
            != expected_byte_count
        {
            return Err("the mesh ends early: it is truncated, or its counts are too high".to_owned());
        }
        Ok(bytes.as_chunks().0.to_vec())
    }

    fn read_vectors<const N: usize, T: From<[f32; N]>>(
        &mut self,
        count: u64,
        is_double_precision: bool,
    ) -> ParseResult<Vec<T>> {
        let count = count * N as u64;
        let floats: Vec<f32> = if is_double_precision {
            self.read_values(count)?.into_iter().map(|bytes| f64::from_le_bytes(bytes) as f32).collect()
        } else {
            self.read_values(count)?.into_iter().map(f32::from_le_bytes).collect()
        };
        Ok(floats.as_chunks().0.iter().map(|&vector| vector.into()).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::ZlibEncoder;
    use glam::{Vec2, Vec3};

    use super::*;
    use crate::formats::mutation::{assert_mesh_invariants, fuzz_parser};

    /// Returns the uncompressed data of one triangle with texture coordinates.
    fn encode_triangle(version: u8, is_double_precision: bool, width: f64) -> Vec<u8> {
        let mut bytes = (HAS_UVS | if is_double_precision { DOUBLE_PRECISION } else { 0x1000 }).to_le_bytes().to_vec();
        bytes.extend(if version == 4 { &b"name\0"[..] } else { b"" });
        bytes.extend([3, 1].map(u64::to_le_bytes).concat());
        for number in [0.0, 0.0, 0.0, width, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.5, 0.25, 0.0, 1.0] {
            if is_double_precision {
                bytes.extend(number.to_le_bytes())
            } else {
                bytes.extend((number as f32).to_le_bytes())
            }
        }
        bytes.extend([2, 1, 0].map(u32::to_le_bytes).concat());
        bytes
    }

    fn encode_serialized_file(version: u8, meshes: &[&[u8]]) -> Vec<u8> {
        let mut file = Vec::new();
        let mut table = Vec::new();
        for mesh in meshes {
            table.extend(&(file.len() as u64).to_le_bytes()[..if version == 4 { 8 } else { 4 }]);
            file.extend([0x1c, 0x04, version, 0]);
            ZlibEncoder::new(&mut file, Compression::fast()).write_all(mesh).unwrap();
        }
        [file, table, (meshes.len() as u32).to_le_bytes().to_vec()].concat()
    }

    #[test]
    fn meshes_are_indexed_in_both_versions_and_precisions() {
        for version in [3, 4] {
            let file = encode_serialized_file(
                version,
                &[&encode_triangle(version, false, 1.0), &encode_triangle(version, true, 2.0)],
            );
            for index in [0, 1] {
                let mesh = parse_serialized(&file, index).unwrap();
                assert_eq!(mesh.positions[1], Vec3::X * (index + 1) as f32);
                assert_eq!((mesh.uvs.unwrap()[1], mesh.triangles), (Vec2::new(0.5, 0.25), vec![[2, 1, 0]]));
            }
            assert!(parse_serialized(&file, 2).unwrap_err().contains("the mesh count is 2"));
        }
    }

    #[test]
    fn fuzz_compressed_and_uncompressed_data_never_panics() {
        let mesh = encode_triangle(4, false, 1.0);
        fuzz_parser(&mesh, |mesh| assert_mesh_invariants(parse_serialized(&encode_serialized_file(4, &[mesh]), 0)));
        fuzz_parser(&encode_serialized_file(4, &[&mesh, &mesh]), |file| {
            assert_mesh_invariants(parse_serialized(file, 1))
        });
    }
}
