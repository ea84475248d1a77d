//! Stores the arrays that are given for a `file` field as temporary files, so that every such field accepts them.

use std::io::Write;

use tempfile::TempPath;
use tidelight::imaging::{Format, Look};

use crate::array::{Array, Elements};

/// Writes an image of shape (H, W) or (H, W, C). Integers remain integers, so that a texture's `encoding` applies.
pub fn write_image_file(array: &Array) -> Result<TempPath, String> {
    let [height, width, channel_count] = array.get_image_shape()?;
    let format_pam_header = |max_value: u16| {
        let tuple_type = match channel_count {
            1 => "GRAYSCALE",
            3 => "RGB",
            _ => "RGB_ALPHA",
        };
        let size = format!("WIDTH {width}\nHEIGHT {height}\nDEPTH {channel_count}");
        format!("P7\n{size}\nMAXVAL {max_value}\nTUPLTYPE {tuple_type}\nENDHDR\n").into_bytes()
    };
    match &array.elements {
        Elements::U8(values) => write_temporary_file(".pam", &[&format_pam_header(u8::MAX.into()), values]),
        Elements::U16(values) => {
            let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_be_bytes()).collect();
            write_temporary_file(".pam", &[&format_pam_header(u16::MAX), &bytes])
        }
        Elements::F32(_) | Elements::F64(_) => {
            let (format, suffix) = if channel_count == 4 { (Format::Exr, ".exr") } else { (Format::Pfm, ".pfm") };
            let bytes = array.to_image()?.encode(format, &Look::default()).map_err(|fault| fault.to_string())?;
            write_temporary_file(suffix, &[&bytes])
        }
        _ => Err(array.format_mismatch("an image of dtype uint8, uint16, float32 or float64")),
    }
}

/// Writes a grid of shape (Z, Y, X) or (Z, Y, X, 3) as a Mitsuba `.vol` file whose bounds are the unit cube.
pub fn write_grid_file(array: &Array) -> Result<TempPath, String> {
    const FLOAT_ENCODING: usize = 1;
    let [size_z, size_y, size_x, channel_count] = match array.shape[..] {
        [z @ (1..), y @ (1..), x @ (1..)] => [z, y, x, 1],
        [z @ (1..), y @ (1..), x @ (1..), channel_count @ (1 | 3)] => [z, y, x, channel_count],
        _ => return Err(array.format_mismatch("a grid of shape (Z, Y, X) or (Z, Y, X, 3)")),
    };
    let values = array.to_floats().ok_or_else(|| array.format_mismatch("a grid with a floating-point dtype"))?;
    if let Some(value) = values.iter().find(|value| !value.is_finite()) {
        return Err(format!("the grid contains {value}, but every value must be finite"));
    }
    let layout = [FLOAT_ENCODING, size_x, size_y, size_z, channel_count].map(|word| (word as u32).to_le_bytes());
    let bounds = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0];
    let floats: Vec<u8> = bounds.into_iter().chain(values).flat_map(f32::to_le_bytes).collect();
    write_temporary_file(".vol", &[b"VOL\x03", layout.as_flattened(), &floats])
}

fn write_temporary_file(suffix: &str, chunks: &[&[u8]]) -> Result<TempPath, String> {
    let write = || {
        let mut file = tempfile::Builder::new().prefix("tidelight-array-").suffix(suffix).tempfile()?;
        chunks.iter().try_for_each(|chunk| file.write_all(chunk))?;
        Ok(file.into_temp_path())
    };
    write().map_err(|error: std::io::Error| format!("cannot write the array to a temporary file: {error}"))
}
