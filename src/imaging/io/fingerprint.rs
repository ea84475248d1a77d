//! Stores a 64-bit fingerprint in the header of an image file, in a form that other programs ignore.
//!
//! Every format but PFM has a comment field. PFM has none, so the fingerprint becomes trailing decimal digits of its
//! scale, `-1.0`, which are below the precision of an `f32`.

use std::path::Path;

use super::format::Format;
use super::read::Encoding;
use crate::imaging::image::Image;

const COMMENT_PREFIX: &str = "Tidelight fingerprint ";
/// With the digits, the scale has 31 characters, which fits the 32-byte token buffer of some readers.
const PFM_SCALE_PREFIX: &str = "-1.00000000";
/// The number of decimal digits of `u64::MAX`.
const DIGIT_COUNT: usize = 20;
/// The fingerprint is within this many bytes of the start of a file.
const MAX_HEADER_BYTES: usize = 1 << 14;
/// The PNG signature and the `IHDR` chunk.
const PNG_HEADER_BYTES: usize = 33;
/// The start-of-image marker, and the marker of the JFIF segment that must follow it.
const JPEG_MARKER_BYTES: usize = 4;
const JPEG_COMMENT_MARKER: [u8; 2] = [0xff, 0xfe];

/// Returns the fingerprint that [`Output::with_fingerprint`](super::Output::with_fingerprint) stored in the image at
/// `path`. Returns `None` if there is none, or if the image cannot be decoded.
pub fn read_fingerprint(path: impl AsRef<Path>) -> Option<u64> {
    // Reading a device or a pipe might never end.
    let bytes = std::fs::read(Some(path.as_ref()).filter(|path| path.is_file())?).ok()?;
    let prefix = if Format::from_magic_bytes(&bytes)? == Format::Pfm { PFM_SCALE_PREFIX } else { COMMENT_PREFIX };
    let mut windows = bytes.windows(prefix.len() + DIGIT_COUNT).take(MAX_HEADER_BYTES);
    let digits = windows.find_map(|window| window.strip_prefix(prefix.as_bytes()))?;
    let fingerprint = str::from_utf8(digits).ok()?.parse().ok()?;
    Image::decode(&bytes, Encoding::Linear).is_ok().then_some(fingerprint)
}

pub(super) fn format_comment(fingerprint: u64) -> String {
    format!("{COMMENT_PREFIX}{fingerprint:0DIGIT_COUNT$}")
}

/// Inserts `fingerprint` into `file`, the output of this crate's encoder for `format`. An EXR file is unchanged: it has
/// a table of byte offsets, so its encoder writes the comment.
pub(super) fn insert_fingerprint(file: &mut Vec<u8>, format: Format, fingerprint: u64) {
    let comment = format_comment(fingerprint);
    let skip_lines =
        |line_count| -> usize { file.split_inclusive(|&byte| byte == b'\n').take(line_count).map(<[u8]>::len).sum() };
    let insert_at = |offset: usize| offset..offset;
    let (range, replacement) = match format {
        Format::Exr => return,
        Format::Hdr | Format::Ppm => (insert_at(skip_lines(1)), format!("# {comment}\n").into_bytes()),
        Format::Pfm => {
            (skip_lines(2)..skip_lines(3), format!("{PFM_SCALE_PREFIX}{fingerprint:0DIGIT_COUNT$}\n").into_bytes())
        }
        Format::Png => (insert_at(PNG_HEADER_BYTES), build_png_text_chunk(&comment)),
        Format::Jpeg => {
            let jfif_length = u16::from_be_bytes([file[JPEG_MARKER_BYTES], file[JPEG_MARKER_BYTES + 1]]);
            let length = ((size_of::<u16>() + comment.len()) as u16).to_be_bytes();
            let segment = [&JPEG_COMMENT_MARKER, &length, comment.as_bytes()].concat();
            (insert_at(JPEG_MARKER_BYTES + usize::from(jfif_length)), segment)
        }
    };
    file.splice(range, replacement);
}

fn build_png_text_chunk(comment: &str) -> Vec<u8> {
    let data = format!("Comment\0{comment}");
    let type_and_data = [b"tEXt", data.as_bytes()].concat();
    let mut checksum = flate2::Crc::new();
    checksum.update(&type_and_data);
    [&(data.len() as u32).to_be_bytes(), type_and_data.as_slice(), &checksum.sum().to_be_bytes()].concat()
}
