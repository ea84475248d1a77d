//! The supported image file formats, and their detection.

use std::path::Path;

/// An image file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// OpenEXR: linear floats, with alpha and layers.
    Exr,
    /// Radiance RGBE: linear, with a shared exponent.
    Hdr,
    /// Portable float map: linear 32-bit floats.
    Pfm,
    /// sRGB, with alpha.
    Png,
    /// sRGB, lossy.
    Jpeg,
    /// Portable pixel map: sRGB, uncompressed.
    Ppm,
    /// Truevision TGA. Read only.
    Tga,
    /// Windows bitmap. Read only.
    Bmp,
    /// TIFF, with 8-bit, 16-bit or floating-point samples. Read only.
    Tiff,
    /// WebP, lossy or lossless. Read only.
    WebP,
    /// The first frame of a GIF. Read only.
    Gif,
}

impl Format {
    /// Returns the output format for the extension of `path`, ignoring case.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "exr" => Some(Self::Exr),
            "hdr" => Some(Self::Hdr),
            "pfm" => Some(Self::Pfm),
            "png" => Some(Self::Png),
            "jpg" | "jpeg" => Some(Self::Jpeg),
            "ppm" => Some(Self::Ppm),
            _ => None,
        }
    }

    /// Returns whether the format stores linear radiance, so that no [`Look`] is applied.
    pub fn is_high_dynamic_range(self) -> bool {
        matches!(self, Self::Exr | Self::Hdr | Self::Pfm)
    }

    /// Returns the format of a file that starts with `bytes`.
    pub(super) fn from_magic_bytes(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x76, 0x2f, 0x31, 0x01, ..] => Some(Self::Exr),
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Png),
            [0xff, 0xd8, ..] => Some(Self::Jpeg),
            [b'#', b'?', ..] => Some(Self::Hdr),
            [b'P', b'F' | b'f', ..] => Some(Self::Pfm),
            [b'P', b'1'..=b'7', ..] => Some(Self::Ppm),
            [b'B', b'M', _, _, _, _, _, _, _, _, _, _, _, _, _, 0, 0, 0, ..] => Some(Self::Bmp),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Some(Self::Tiff),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(Self::WebP),
            [b'G', b'I', b'F', b'8', ..] => Some(Self::Gif),
            // TGA has no signature, so its colour map type, image type and pixel depth identify it.
            [_, 0 | 1, 1..=3 | 9..=11, _, _, _, _, _, _, _, _, _, _, _, _, _, 8 | 15 | 16 | 24 | 32, ..] => {
                Some(Self::Tga)
            }
            _ => None,
        }
    }
}
