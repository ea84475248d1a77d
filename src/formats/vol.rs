//! Voxel grids: Mitsuba's `.vol` files, and raw values with no header.

use std::path::Path;

use glam::Vec3;

use super::asset::{AssetError, ParseResult, read_regular_file};
use crate::scene::{GridData, RawFormat, RawLayout};

const VOL_HEADER_BYTES: usize = 48;

/// Reads a Mitsuba `.vol` grid or, given its layout, a raw one.
pub fn load_grid(path: &Path, raw: Option<RawLayout>) -> Result<GridData, AssetError> {
    let grid = read_regular_file(path).and_then(|file| match raw {
        Some(layout) => parse_raw(&file, layout),
        None => parse_vol(&file),
    });
    grid.map_err(|cause| AssetError::new(path, cause))
}

fn parse_vol(file: &[u8]) -> ParseResult<GridData> {
    if !file.starts_with(b"VOL") {
        return Err("is not a Mitsuba grid, which starts with `VOL`; a raw grid needs its `size` and `format`".into());
    }
    let (header, body) = file.split_first_chunk::<VOL_HEADER_BYTES>().ok_or("is truncated inside its header")?;
    if header[3] != 3 {
        return Err(format!("has format version {}; only version 3 can be read", header[3]));
    }
    let [_, encoding, size_x, size_y, size_z, channel_count, corners @ ..] =
        bytemuck::cast::<_, [[u8; 4]; 12]>(*header).map(u32::from_le_bytes);
    let format = match encoding {
        1 => RawFormat::F32,
        3 => RawFormat::U8,
        _ => return Err(format!("has encoding {encoding}; only 1 (32-bit floats) and 3 (bytes) can be read")),
    };
    if channel_count != 1 && channel_count != 3 {
        return Err(format!("has {channel_count} channels; a grid must have 1 or 3"));
    }
    let corners = corners.map(f32::from_bits);
    let bounds = (Vec3::from_slice(&corners), Vec3::from_slice(&corners[3..]));
    if !(bounds.0.is_finite() && bounds.1.is_finite()) {
        return Err("its bounding box is not finite".to_owned());
    }
    let values =
        decode_voxels(body, RawLayout { size: (size_x, size_y, size_z), format, big_endian: false }, channel_count)?;
    Ok(GridData { size: [size_x, size_y, size_z], channels: channel_count, values, bounds })
}

fn parse_raw(file: &[u8], layout: RawLayout) -> ParseResult<GridData> {
    let values = decode_voxels(file, layout, 1)?;
    Ok(GridData { size: layout.size.into(), channels: 1, values, bounds: (Vec3::ZERO, Vec3::ONE) })
}

fn decode_voxels(bytes: &[u8], layout: RawLayout, channel_count: u32) -> ParseResult<Vec<f32>> {
    fn decode_words<const N: usize>(bytes: &[u8], big_endian: bool, decode: impl Fn([u8; N]) -> f32) -> Vec<f32> {
        let to_little_endian = |&(mut word): &[u8; N]| {
            if big_endian {
                word.reverse();
            }
            word
        };
        bytes.as_chunks().0.iter().map(to_little_endian).map(decode).collect()
    }
    let RawLayout { size: (size_x, size_y, size_z), format, big_endian } = layout;
    let value_byte_count = match format {
        RawFormat::U8 => 1,
        RawFormat::U16 => 2,
        RawFormat::F32 => 4,
    };
    let expected_byte_count: u128 =
        [size_x, size_y, size_z, channel_count, value_byte_count].map(u128::from).iter().product();
    if expected_byte_count == 0 {
        return Err(format!("a grid of {size_x} x {size_y} x {size_z} voxels is empty"));
    }
    if expected_byte_count != bytes.len() as u128 {
        return Err(format!(
            "{size_x} x {size_y} x {size_z} voxels take {expected_byte_count} bytes, but the file has {} for them",
            bytes.len()
        ));
    }
    let values = match format {
        RawFormat::U8 => decode_words(bytes, big_endian, |[byte]| f32::from(byte) / 255.0),
        RawFormat::U16 => decode_words(bytes, big_endian, |word| f32::from(u16::from_le_bytes(word)) / 65535.0),
        RawFormat::F32 => decode_words(bytes, big_endian, f32::from_le_bytes),
    };
    if let Some(index) = values.iter().position(|value| !value.is_finite()) {
        let voxel = index / channel_count as usize;
        let size_x = size_x as usize;
        let size_y = size_y as usize;
        return Err(format!(
            "voxel ({}, {}, {}) is {}",
            voxel % size_x,
            voxel / size_x % size_y,
            voxel / (size_x * size_y),
            values[index]
        ));
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::mutation::fuzz_parser;

    fn encode_vol(size: [u32; 3], channels: u32, values: &[f32]) -> Vec<u8> {
        let counts = [1, size[0], size[1], size[2], channels].map(u32::to_le_bytes);
        let floats = [-1.0, -2.0, -3.0, 1.0, 2.0, 3.0].iter().chain(values).map(|value| value.to_le_bytes());
        [*b"VOL\x03"].into_iter().chain(counts).chain(floats).flatten().collect()
    }

    #[test]
    fn rgb_grid_preserves_values_and_bounds() {
        let values = vec![0.0, 0.1, 0.2, 0.3, 0.4, 0.5];
        let bounds = (Vec3::new(-1.0, -2.0, -3.0), Vec3::new(1.0, 2.0, 3.0));
        assert_eq!(
            parse_vol(&encode_vol([1, 2, 1], 3, &values)),
            Ok(GridData { size: [1, 2, 1], channels: 3, values, bounds })
        );
    }

    #[test]
    fn raw_integers_are_normalized() {
        let values = |format, size, big_endian| {
            parse_raw(&[255, 255, 0, 255], RawLayout { size: (size, 1, 1), format, big_endian }).unwrap().values
        };
        assert_eq!(values(RawFormat::U8, 4, false), [1.0, 1.0, 0.0, 1.0]);
        assert_eq!(values(RawFormat::U16, 2, true), [1.0, 255.0 / 65535.0]);
        assert_eq!(values(RawFormat::U16, 2, false), [1.0, 65280.0 / 65535.0]);
    }

    #[test]
    fn invalid_sizes_and_values_are_reported() {
        assert!(parse_vol(&encode_vol([u32::MAX; 3], 3, &[0.0])).unwrap_err().contains("the file has 4"));
        assert!(parse_vol(&encode_vol([0, 1, 1], 1, &[])).unwrap_err().contains("empty"));
        assert_eq!(parse_vol(&encode_vol([1, 2, 1], 1, &[0.0, f32::NAN])).unwrap_err(), "voxel (0, 1, 0) is NaN");
    }

    #[test]
    fn fuzz_vol_never_panics() {
        fuzz_parser(&encode_vol([2, 1, 2], 1, &[0.5; 4]), |file| {
            if let Ok(grid) = parse_vol(file) {
                assert_eq!(grid.values.len() as u32, grid.size.iter().product::<u32>() * grid.channels);
            }
        });
    }
}
