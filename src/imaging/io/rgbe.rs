//! Reads Radiance RGBE and XYZE files, in all eight scan line orders.
//!
//! The `image` crate decodes the scan lines, but accepts only one signature, colour space and order. It therefore
//! receives a canonical header, and the result is converted.

use std::io::Read;

use image::ImageDecoder;
use image::codecs::hdr::HdrDecoder;

use super::dimensions::checked_pixel_count;
use super::error::Fault;
use crate::imaging::color_space::ColorSpace;
use crate::imaging::image::Image;

/// Half of the resolution line, such as `-Y 480`.
#[derive(Clone, Copy)]
struct ScanAxis {
    is_horizontal: bool,
    /// Whether it runs from right to left, or from bottom to top.
    is_reversed: bool,
    length: u32,
}

impl ScanAxis {
    fn parse(direction: &str, length: &str) -> Option<Self> {
        matches!(direction, "+X" | "-X" | "+Y" | "-Y").then_some(Self {
            is_horizontal: direction.ends_with('X'),
            is_reversed: matches!(direction, "-X" | "+Y"),
            length: length.parse().ok()?,
        })
    }

    /// Returns the index along this axis of the pixel at column `x` and row `y`.
    fn get_index(self, x: u32, y: u32) -> usize {
        let coordinate = if self.is_horizontal { x } else { y };
        (if self.is_reversed { self.length - 1 - coordinate } else { coordinate }) as usize
    }
}

pub(super) fn decode_rgbe(bytes: &[u8]) -> Result<Image, Fault> {
    let mut remaining = bytes;
    let mut is_xyz = false;
    while let line @ [_, ..] = read_line(&mut remaining)? {
        match line.strip_prefix(b"FORMAT=").map(<[u8]>::trim_ascii) {
            None | Some(b"32-bit_rle_rgbe") => {}
            Some(b"32-bit_rle_xyze") => is_xyz = true,
            Some(_) => return Err(Fault::Malformed("the HDR header's FORMAT is neither RGBE nor XYZE".into())),
        }
    }
    let [major, minor] = parse_resolution(read_line(&mut remaining)?)
        .ok_or_else(|| Fault::Malformed("the HDR header has no valid resolution line".into()))?;
    let [width, height] = if major.is_horizontal { [major.length, minor.length] } else { [minor.length, major.length] };
    let mut pixels = vec![[0.0; 3]; checked_pixel_count(width.into(), height.into())?];

    let header = format!("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {} +X {}\n", major.length, minor.length);
    HdrDecoder::new(header.as_bytes().chain(remaining))?.read_image(bytemuck::cast_slice_mut(&mut pixels))?;
    if is_xyz {
        ColorSpace::XYZ.convert_to_srgb(&mut pixels, None);
    }
    if !(major.is_horizontal || major.is_reversed || minor.is_reversed) {
        return Ok(Image { width, height, pixels, alpha: None });
    }
    Ok(Image::from_fn(width, height, |x, y| {
        pixels[major.get_index(x, y) * minor.length as usize + minor.get_index(x, y)]
    }))
}

/// Removes one line from `remaining`, and returns it without surrounding white space.
fn read_line<'a>(remaining: &mut &'a [u8]) -> Result<&'a [u8], Fault> {
    let length = remaining.iter().position(|&byte| byte == b'\n').ok_or(Fault::CutShort)?;
    let (line, rest) = remaining.split_at(length + 1);
    *remaining = rest;
    Ok(line.trim_ascii())
}

/// Returns the axis across scan lines, then the axis along them.
fn parse_resolution(line: &[u8]) -> Option<[ScanAxis; 2]> {
    let tokens: Vec<&str> = str::from_utf8(line).ok()?.split_ascii_whitespace().collect();
    let [major_direction, major_length, minor_direction, minor_length] = tokens[..] else { return None };
    let major = ScanAxis::parse(major_direction, major_length)?;
    let minor = ScanAxis::parse(minor_direction, minor_length)?;
    (major.is_horizontal != minor.is_horizontal).then_some([major, minor])
}
