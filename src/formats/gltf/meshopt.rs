//! Buffer views compressed with `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use std::f32::consts::FRAC_1_SQRT_2;

use bytemuck::{cast_slice, cast_slice_mut};
use glam::Vec3;
use meshopt_rs::index::buffer::decode_index_buffer;
use meshopt_rs::index::sequence::decode_index_sequence;
use meshopt_rs::vertex::buffer::decode_vertex_buffer;
use meshopt_rs::vertex::filter;

use super::json::{MeshoptCompression, MeshoptFilter, MeshoptMode};
use crate::formats::asset::ParseResult;

/// The densest encoding takes one control byte for four bytes of each of 256 vertices.
const MAX_COMPRESSION_RATIO: usize = 1024;

pub(super) fn decompress_view(compressed: &[u8], compression: &MeshoptCompression) -> ParseResult<Vec<u8>> {
    let count = compression.count.0;
    let stride = compression.byte_stride.0;
    if count.saturating_mul(stride) / MAX_COMPRESSION_RATIO > compressed.len() {
        return Err(format!("its {count} elements are more than {} compressed bytes can contain", compressed.len()));
    }
    match (compression.mode, stride) {
        (MeshoptMode::Attributes, 4..=256) if stride.is_multiple_of(4) => {
            let mut words = vec![0; count * stride / 4];
            decode_vertices(&mut words, stride / 4, compressed)?;
            apply_filter(&mut words, compression.filter, stride)?;
            Ok(cast_slice(&words).to_vec())
        }
        (MeshoptMode::Triangles, 2 | 4) if !count.is_multiple_of(3) => {
            Err(format!("its count of {count} indices is not a multiple of 3"))
        }
        // `meshopt-rs` 0.2 panics at the end of such data. The header is followed by varints, whose last bytes are < 128.
        (MeshoptMode::Indices, _) if compressed.iter().skip(1).filter(|&&byte| byte < 128).count() < count => {
            Err(format!("its compressed indices are corrupt: they end before {count} values"))
        }
        (mode @ (MeshoptMode::Triangles | MeshoptMode::Indices), 2 | 4) => {
            let mut indices = vec![0u32; count];
            let result = match mode {
                MeshoptMode::Triangles => decode_index_buffer(&mut indices, compressed),
                _ => decode_index_sequence(&mut indices, compressed),
            };
            result.map_err(|error| format!("its compressed indices are corrupt ({error:?})"))?;
            Ok(indices.into_iter().flat_map(|index| index.to_le_bytes().into_iter().take(stride)).collect())
        }
        (mode, _) => Err(format!("byteStride {stride} is invalid for the meshopt mode {mode:?}")),
    }
}

/// Decodes vertices of `word_count` words each, from 1 to 64. The library takes that size as a type.
fn decode_vertices(words: &mut [u32], word_count: usize, compressed: &[u8]) -> ParseResult<()> {
    macro_rules! dispatch_word_count {
        ($($count:literal)*) => {
            match word_count {
                $($count => decode_vertex_buffer(words.as_chunks_mut::<$count>().0, compressed),)*
                _ => unreachable!("word_count = {word_count}, expected 1..=64"),
            }
        };
    }
    let result = dispatch_word_count!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    );
    result.map_err(|error| format!("its compressed vertices are corrupt ({error:?})"))
}

fn apply_filter(words: &mut [u32], kind: MeshoptFilter, stride: usize) -> ParseResult<()> {
    match (kind, stride) {
        (MeshoptFilter::None, _) => {}
        (MeshoptFilter::Exponential, _) => filter::decode_filter_exp(words.iter_mut()),
        (MeshoptFilter::Octahedral, 4) => filter::decode_filter_oct_8(cast_slice_mut(words).iter_mut()),
        (MeshoptFilter::Octahedral, 8) => filter::decode_filter_oct_16(cast_slice_mut(words).iter_mut()),
        (MeshoptFilter::Quaternion, 8) => cast_slice_mut(words).iter_mut().for_each(decode_quaternion),
        (MeshoptFilter::Color, 4) => {
            for color in cast_slice_mut::<_, [u8; 4]>(words) {
                let chroma = [color[1], color[2]].map(|value| value.cast_signed().into());
                *color = decode_color(color[0].into(), chroma, color[3].into()).map(|c| (c * 255.0).round() as u8);
            }
        }
        (MeshoptFilter::Color, 8) => {
            for color in cast_slice_mut::<_, [u16; 4]>(words) {
                let chroma = [color[1], color[2]].map(|value| value.cast_signed().into());
                *color = decode_color(color[0].into(), chroma, color[3]).map(|c| (c * 65535.0).round() as u16);
            }
        }
        _ => return Err(format!("byteStride {stride} is invalid for the meshopt filter {kind:?}")),
    }
    Ok(())
}

/// Restores a quaternion from its three smallest components. The filter of `meshopt-rs` 0.2 reads them as unsigned.
fn decode_quaternion(quaternion: &mut [i16; 4]) {
    let [x, y, z, scale_and_index] = *quaternion;
    let smallest = Vec3::from([x, y, z].map(f32::from)) * FRAC_1_SQRT_2 / f32::from(scale_and_index | 3);
    let largest = (1.0 - smallest.length_squared()).max(0.0).sqrt();
    *quaternion = [largest, smallest.x, smallest.y, smallest.z].map(|value| (value * 32767.0).round() as i16);
    quaternion.rotate_right((scale_and_index & 3) as usize);
}

/// Converts YCoCg to RGBA in [0, 1]. The highest set bit of `marked_alpha` gives the precision of all channels.
fn decode_color(luma: f32, [orange, green]: [f32; 2], marked_alpha: u16) -> [f32; 4] {
    let max_value = u16::MAX >> (marked_alpha | 1).leading_zeros();
    let alpha = marked_alpha & (max_value >> 1);
    let channels = [luma + orange - green, luma + green, luma - orange - green, f32::from(alpha << 1 | alpha & 1)];
    channels.map(|channel| channel / f32::from(max_value))
}
