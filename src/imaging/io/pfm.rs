//! Reads and writes portable float maps: a text header, then raw floats from the bottom row up.

use std::io::{self, Write};
use std::str::FromStr;

use super::dimensions::checked_pixel_count;
use super::error::Fault;
use crate::imaging::image::Image;

pub(super) fn decode_pfm(bytes: &[u8]) -> Result<Image, Fault> {
    let channel_count = if bytes.starts_with(b"PF") { 3 } else { 1 };
    let mut remaining = &bytes[2..];
    let width: u32 = parse_header_field(&mut remaining, "width")?;
    let height: u32 = parse_header_field(&mut remaining, "height")?;
    let scale: f32 = parse_header_field(&mut remaining, "scale")?;
    let byte_count = checked_pixel_count(width.into(), height.into())? * channel_count * size_of::<f32>();
    let newline_length = if remaining.starts_with(b"\r\n") && remaining.len() > byte_count + 1 { 2 } else { 1 };
    let data = remaining.get(newline_length..newline_length + byte_count).ok_or(Fault::CutShort)?;

    let decode_float = if scale < 0.0 { f32::from_le_bytes } else { f32::from_be_bytes };
    let rows = data.as_chunks().0.rchunks(width as usize * channel_count);
    let pixels = rows
        .flat_map(|row| row.chunks(channel_count))
        .map(|pixel| std::array::from_fn(|channel| decode_float(pixel[channel % channel_count]) * scale.abs()))
        .collect();
    Ok(Image { width, height, pixels, alpha: None })
}

fn parse_header_field<T: FromStr>(remaining: &mut &[u8], name: &str) -> Result<T, Fault> {
    let start = remaining.trim_ascii_start();
    let (field, tail) = start.split_at(start.iter().position(u8::is_ascii_whitespace).unwrap_or(start.len()));
    *remaining = tail;
    let value = str::from_utf8(field).ok().and_then(|text| text.parse().ok());
    value.ok_or_else(|| Fault::Malformed(format!("the PFM header has no valid {name}")))
}

pub(super) fn encode_pfm(image: &Image, writer: &mut impl Write) -> io::Result<()> {
    write!(writer, "PF\n{} {}\n-1.0\n", image.width, image.height)?;
    let rows = image.pixels.rchunks(image.width as usize);
    rows.flat_map(<[_]>::as_flattened).try_for_each(|value| writer.write_all(&value.to_le_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn big_endian_grayscale_is_decoded_bottom_row_first() {
        let file = [b"Pf\r\n1 2\r\n1.0\r\n".as_slice(), &1f32.to_be_bytes(), &2f32.to_be_bytes()].concat();
        assert_eq!(decode_pfm(&file).unwrap().pixels, [[2.0; 3], [1.0; 3]]);
    }
}
