//! Decodes image files, in the format that their magic bytes identify.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::dimensions::checked_pixel_count;
use super::error::{Error, Fault};
use super::format::Format;
use super::raster::{Encoding, IntegerImage, Raster, SampleDepth};
use super::{openexr, pfm, rgbe};
use crate::imaging::image::Image;

impl Image {
    /// Reads a file of any [`Format`], regardless of its extension.
    pub fn read(path: impl AsRef<Path>, encoding: Encoding) -> Result<Self, Error> {
        Self::read_with_format(path, encoding).map(|(image, _)| image)
    }

    /// Like [`Image::read`], and also returns the file's format.
    pub fn read_with_format(path: impl AsRef<Path>, encoding: Encoding) -> Result<(Self, Format), Error> {
        read_file(path.as_ref()).map(|(raster, format)| (raster.into_image(encoding), format))
    }

    /// Like [`Image::read`], but returns the file's colour channels as they are stored, and ignores its alpha.
    pub(crate) fn read_without_alpha(path: &Path, encoding: Encoding) -> Result<Self, Error> {
        Raster::read(path).map(|raster| raster.without_alpha().into_image(encoding))
    }

    /// Decodes a file of any [`Format`] from memory.
    ///
    /// ```
    /// use tidelight::imaging::{Encoding, Image};
    ///
    /// let image = Image::decode(b"P3 2 1 255  255 0 0  0 0 51\n", Encoding::Linear)?;
    /// assert_eq!(image.pixels, [[1.0, 0.0, 0.0], [0.0, 0.0, 0.2]]);
    /// # Ok::<(), tidelight::imaging::Fault>(())
    /// ```
    pub fn decode(bytes: &[u8], encoding: Encoding) -> Result<Self, Fault> {
        Raster::decode(bytes).map(|raster| raster.into_image(encoding))
    }
}

impl Raster {
    pub fn read(path: &Path) -> Result<Self, Error> {
        read_file(path).map(|(raster, _)| raster)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        decode_raster(bytes).map(|(raster, _)| raster)
    }
}

fn read_file(path: &Path) -> Result<(Raster, Format), Error> {
    let read = || {
        // Reading a device or a pipe might never end.
        if !path.metadata()?.is_file() {
            return Err(Fault::Malformed("it is not a regular file".into()));
        }
        decode_raster(&std::fs::read(path)?)
    };
    read().map_err(|fault| Error::from_read_failure(path, fault))
}

fn decode_raster(bytes: &[u8]) -> Result<(Raster, Format), Fault> {
    let format = Format::from_magic_bytes(bytes).ok_or(Fault::UnknownFormat)?;
    let raster = match format {
        Format::Exr => openexr::decode_exr(bytes).map(Raster::Float),
        Format::Pfm => pfm::decode_pfm(bytes).map(Raster::Float),
        Format::Hdr => rgbe::decode_rgbe(bytes).map(Raster::Float),
        Format::Png => decode_with_image_crate(bytes, ImageFormat::Png),
        Format::Jpeg if !has_jpeg_end_marker(bytes) => Err(Fault::CutShort),
        Format::Jpeg => decode_with_image_crate(bytes, ImageFormat::Jpeg),
        Format::Ppm => decode_with_image_crate(bytes, ImageFormat::Pnm),
        Format::Tga => decode_with_image_crate(bytes, ImageFormat::Tga),
        Format::Bmp => decode_with_image_crate(bytes, ImageFormat::Bmp),
        Format::Tiff if let Some(image) = decode_float_gray_tiff(bytes) => image.map(Raster::Float),
        Format::Tiff => decode_with_image_crate(bytes, ImageFormat::Tiff),
        Format::WebP => decode_with_image_crate(bytes, ImageFormat::WebP),
        Format::Gif => decode_with_image_crate(bytes, ImageFormat::Gif),
    };
    Ok((raster?, format))
}

/// Detects truncation, which the decoder would silently fill with gray.
fn has_jpeg_end_marker(bytes: &[u8]) -> bool {
    let mut remaining = &bytes[2..];
    // Header segments are skipped, because one may contain a thumbnail with its own end marker.
    while let [0xff, 0xdb..=0xfe, high, low, ..] = *remaining {
        remaining = remaining.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    remaining.windows(2).rev().any(|marker| marker == [0xff, 0xd9])
}

/// Decodes a TIFF file with one floating-point channel, the usual format of displacement maps, for which the `image`
/// crate has no pixel type. Returns `None` for any other TIFF file.
fn decode_float_gray_tiff(bytes: &[u8]) -> Option<Result<Image, Fault>> {
    let mut decoder = tiff::decoder::Decoder::new(Cursor::new(bytes)).ok()?;
    let (width, height) = decoder.dimensions().ok()?;
    (decoder.colortype().ok()? == tiff::ColorType::Gray(32)).then(|| {
        let pixel_count = checked_pixel_count(width.into(), height.into())?;
        let mut limits = tiff::decoder::Limits::default();
        limits.decoding_buffer_size = limits.decoding_buffer_size.max(pixel_count * size_of::<f32>());
        match decoder.with_limits(limits).read_image().map_err(|error| Fault::Malformed(error.to_string()))? {
            tiff::decoder::DecodingResult::F32(values) if values.len() == pixel_count => {
                Ok(Image { width, height, pixels: values.iter().map(|&value| [value; 3]).collect(), alpha: None })
            }
            _ => Err(Fault::Malformed("32-bit TIFF samples must be floating-point numbers".into())),
        }
    })
}

fn decode_with_image_crate(bytes: &[u8], format: ImageFormat) -> Result<Raster, Fault> {
    let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    checked_pixel_count(width.into(), height.into())?;
    let color_type = decoder.color_type();
    let channel_count = color_type.channel_count();
    let sample_depth = match color_type.bytes_per_pixel() / channel_count {
        1 => SampleDepth::Eight,
        2 => SampleDepth::Sixteen,
        _ => {
            let rgba = DynamicImage::from_decoder(decoder)?.into_rgba32f();
            let pixels = rgba.pixels().map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect();
            let alpha = color_type.has_alpha().then(|| rgba.pixels().map(|pixel| pixel[3]).collect());
            return Ok(Raster::Float(Image { width, height, pixels, alpha }));
        }
    };
    let mut bytes = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut bytes)?;
    let image = IntegerImage { width, height, channel_count: channel_count.into(), sample_depth, bytes };
    Ok(Raster::Integer(if image.is_opaque() { image.without_alpha() } else { image }))
}
