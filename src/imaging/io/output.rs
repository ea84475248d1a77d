//! Encodes image files, in the format that their extension selects.

use std::io::{self, Cursor, Seek, Write};
use std::path::{Path, PathBuf};

use image::codecs::hdr::HdrEncoder;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{ExtendedColorType, ImageEncoder};
use rayon::prelude::*;

use super::atomic::{check_writable, write_atomically, write_durably};
use super::error::{Error, Fault};
use super::exr_writer::{ExrOptions, encode_exr};
use super::fingerprint::{format_comment, insert_fingerprint};
use super::format::Format;
use super::metadata::Metadata;
use super::pfm;
use crate::imaging::image::{Image, Layer};
use crate::imaging::look::{DisplayImage, Look};
use crate::imaging::srgb;

const JPEG_QUALITY: u8 = 95;
/// RGBE has no code for infinity.
const MAX_RGBE_VALUE: f32 = 1e38;

/// The sample types of the formats that have a choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Precision {
    /// Whether an EXR file's `R`, `G`, `B` and `A` channels, in all layers, are half floats instead of 32-bit floats.
    pub half_exr: bool,
    /// Whether a PNG file has 16 bits per channel instead of 8.
    pub sixteen_bit_png: bool,
}

/// All that determines a file's bytes, apart from the pixels and the look.
#[derive(Clone, Debug)]
struct Encoder {
    format: Format,
    fingerprint: Option<u64>,
    precision: Precision,
    metadata: Metadata,
}

/// A validated output path, to which images can be written repeatedly.
///
/// ```
/// use tidelight::imaging::{Encoding, Image, Look, Output};
///
/// # let directory = tempfile::tempdir()?;
/// let output = Output::create(directory.path().join("ramp.exr"))?;
/// let ramp = Image::from_fn(64, 8, |x, _| [x as f32; 3]);
/// output.write(&ramp, &Look::default(), &[])?;
/// assert_eq!(Image::read(output.path(), Encoding::Auto)?, ramp);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Output {
    path: PathBuf,
    encoder: Encoder,
}

impl Output {
    /// Checks that `path` has a supported extension and is writable, without modifying it.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let format = Format::of_path(path).ok_or_else(|| Error::from_write_failure(path, Fault::UnknownExtension))?;
        check_writable(path).map_err(|error| Error::from_write_failure(path, error))?;
        Ok(Self { path: path.to_owned(), encoder: Encoder::new(format) })
    }

    /// Stores `fingerprint` in the file's header, for [`read_fingerprint`](super::read_fingerprint). A fingerprint
    /// marks an image as complete, so each write then also syncs the file to the disk.
    pub fn with_fingerprint(mut self, fingerprint: u64) -> Self {
        self.encoder.fingerprint = Some(fingerprint);
        self
    }

    /// Selects half floats or 16-bit integers.
    pub fn with_precision(mut self, precision: Precision) -> Self {
        self.encoder.precision = precision;
        self
    }

    /// Stores `metadata` in the header of an EXR file.
    pub fn with_metadata(mut self, metadata: Metadata) -> Self {
        self.encoder.metadata = metadata;
        self
    }

    /// Returns an output with the same settings at `path`, which is not validated.
    pub fn with_path(&self, path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), encoder: self.encoder.clone() }
    }

    /// The output path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The format that the extension selects.
    pub fn format(&self) -> Format {
        self.encoder.format
    }

    /// Replaces the file atomically. Only PNG, JPEG and PPM use `look`, and only EXR keeps `layers`.
    pub fn write(&self, image: &Image, look: &Look, layers: &[Layer]) -> Result<(), Error> {
        let result = match self.encoder.fingerprint {
            None => write_atomically(&self.path, |writer| {
                self.encoder.encode_image(image, look, layers, writer).map_err(io::Error::other)
            }),
            Some(fingerprint) => write_durably(&self.path, |writer| {
                let mut file = Cursor::new(Vec::new());
                self.encoder.encode_image(image, look, layers, &mut file).map_err(io::Error::other)?;
                insert_fingerprint(file.get_mut(), self.format(), fingerprint);
                writer.write_all(file.get_ref())
            }),
        };
        result.map_err(|error| Error::from_write_failure(&self.path, error))
    }
}

impl Image {
    /// Returns the bytes that an [`Output`] of this `format` would write.
    pub fn encode(&self, format: Format, look: &Look) -> Result<Vec<u8>, Fault> {
        let mut bytes = Cursor::new(Vec::new());
        Encoder::new(format).encode_image(self, look, &[], &mut bytes)?;
        Ok(bytes.into_inner())
    }

    /// Returns 8-bit sRGB pixels with straight alpha.
    pub fn to_srgba(&self, look: &Look) -> Vec<[u8; 4]> {
        self.quantize_straight(look, |value| (value * 255.0 + 0.5) as u8)
    }

    /// `quantize` takes values from 0 to 1.
    fn quantize_straight<T: Send>(&self, look: &Look, quantize: impl Fn(f32) -> T + Sync) -> Vec<[T; 4]> {
        let display_image = DisplayImage::new(self, look);
        let encode_pixel = |index| {
            let [red, green, blue, alpha] = display_image.get_straight_pixel(index);
            [srgb::encode(red), srgb::encode(green), srgb::encode(blue), alpha].map(&quantize)
        };
        (0..self.pixels.len()).into_par_iter().map(encode_pixel).collect()
    }

    /// Returns the pixels composited over black. `encode` takes linear values from 0 to 1.
    fn quantize_opaque<T: Send>(&self, look: &Look, encode: impl Fn(f32) -> T + Sync) -> Vec<[T; 3]> {
        let display_image = DisplayImage::new(self, look);
        (0..self.pixels.len()).into_par_iter().map(|index| display_image.get_opaque_pixel(index).map(&encode)).collect()
    }
}

impl Encoder {
    fn new(format: Format) -> Self {
        Self { format, fingerprint: None, precision: Precision::default(), metadata: Metadata::default() }
    }

    fn encode_image(
        &self,
        image: &Image,
        look: &Look,
        layers: &[Layer],
        writer: &mut (impl Write + Seek),
    ) -> Result<(), Fault> {
        image.validate_dimensions()?;
        match self.format {
            Format::Exr => {
                let comment = self.fingerprint.map(format_comment);
                let options =
                    ExrOptions { has_half_colors: self.precision.half_exr, comment, metadata: &self.metadata };
                encode_exr(image, layers, &options, writer)?;
            }
            Format::Pfm => pfm::encode_pfm(image, writer)?,
            Format::Hdr => {
                // RGBE has no negative values.
                let clamp_to_rgbe = |value: f32| if value > 0.0 { value.min(MAX_RGBE_VALUE) } else { 0.0 };
                let pixels: Vec<_> = image.pixels.iter().map(|pixel| image::Rgb(pixel.map(clamp_to_rgbe))).collect();
                HdrEncoder::new(writer).encode(&pixels, image.width as usize, image.height as usize)?;
            }
            Format::Png if self.precision.sixteen_bit_png => encode_sixteen_bits(image, look, PngEncoder::new(writer))?,
            Format::Png if image.alpha.is_some() => {
                let bytes = image.to_srgba(look).into_flattened();
                PngEncoder::new(writer).write_image(&bytes, image.width, image.height, ExtendedColorType::Rgba8)?;
            }
            Format::Png => encode_opaque(image, look, PngEncoder::new(writer))?,
            Format::Jpeg => encode_opaque(image, look, JpegEncoder::new_with_quality(writer, JPEG_QUALITY))?,
            Format::Ppm => encode_opaque(
                image,
                look,
                PnmEncoder::new(writer).with_subtype(PnmSubtype::Pixmap(SampleEncoding::Binary)),
            )?,
            Format::Tga | Format::Bmp | Format::Tiff | Format::WebP | Format::Gif => {
                return Err(Fault::UnknownExtension);
            }
        }
        Ok(())
    }
}

fn encode_sixteen_bits(image: &Image, look: &Look, encoder: impl ImageEncoder) -> image::ImageResult<()> {
    let quantize = |value: f32| (value * 65535.0 + 0.5) as u16;
    let (samples, color_type) = match image.alpha {
        Some(_) => (image.quantize_straight(look, quantize).into_flattened(), ExtendedColorType::Rgba16),
        None => (
            image.quantize_opaque(look, |value| quantize(srgb::encode(value))).into_flattened(),
            ExtendedColorType::Rgb16,
        ),
    };
    encoder.write_image(bytemuck::cast_slice(&samples), image.width, image.height, color_type)
}

fn encode_opaque(image: &Image, look: &Look, encoder: impl ImageEncoder) -> image::ImageResult<()> {
    let pixels = image.quantize_opaque(look, srgb::encode_byte);
    encoder.write_image(pixels.as_flattened(), image.width, image.height, ExtendedColorType::Rgb8)
}
