//! Stores decoded images in the buffers behind [`TexelBuffers`].

use std::collections::HashMap;

use crate::imaging::{Encoding, Image, IntegerImage, Raster, SampleDepth};
use crate::kernel::texture::{SampleType, TexelBuffers, TexelLayout};
use crate::scene::limits::MAX_TEXELS;
use crate::scene::texture::Channel;

/// The location of an image in a [`TexelStorage`].
#[derive(Clone, Copy, Debug)]
pub(super) struct StoredImage {
    pub width: u32,
    pub height: u32,
    sample_offset: usize,
    /// Gray (1), gray and alpha (2), RGB (3) or RGBA (4).
    channel_count: u8,
    /// `None` for floating-point samples.
    sample_depth: Option<SampleDepth>,
}

#[derive(Debug, Default)]
pub(super) struct TexelStorage {
    integer_samples: Vec<u8>,
    float_samples: Vec<f32>,
    transfer_tables: Vec<f32>,
    table_offsets: HashMap<(SampleDepth, Encoding), u32>,
    texel_count: usize,
}

impl TexelStorage {
    pub fn as_view(&self) -> TexelBuffers<'_> {
        let Self { integer_samples, float_samples, transfer_tables, .. } = self;
        TexelBuffers { integer_samples, float_samples, transfer_tables }
    }

    /// Returns an error message if `raster` has a value that is not finite, or exceeds [`MAX_TEXELS`].
    pub fn append_raster(&mut self, raster: &Raster) -> Result<StoredImage, String> {
        let (Raster::Integer(IntegerImage { width, height, .. }) | Raster::Float(Image { width, height, .. })) =
            *raster;
        let texel_count = self.texel_count + width as usize * height as usize;
        if texel_count > MAX_TEXELS {
            return Err(format!("with this image the scene has over {MAX_TEXELS} texels"));
        }
        let stored_image = match raster {
            Raster::Integer(image) => self.append_integer_image(image),
            Raster::Float(image) => self.append_float_image(image)?,
        };
        self.texel_count = texel_count;
        Ok(stored_image)
    }

    /// Returns the layout that reads `channel` of `image`, or its colour if `channel` is `None`. Returns `None` for the
    /// alpha channel of an opaque image.
    pub fn build_layout(
        &mut self,
        image: StoredImage,
        channel: Option<Channel>,
        encoding: Encoding,
    ) -> Option<TexelLayout> {
        let StoredImage { sample_offset, channel_count, sample_depth, .. } = image;
        let channel_swizzle = match channel {
            Some(Channel::Alpha) if channel_count.is_multiple_of(2) => [channel_count - 1; 3],
            Some(Channel::Alpha) => return None,
            _ if channel_count < 3 => [0; 3],
            Some(Channel::Red) => [0; 3],
            Some(Channel::Green) => [1; 3],
            Some(Channel::Blue) => [2; 3],
            None => [0, 1, 2],
        };
        let sample_type = match sample_depth {
            Some(SampleDepth::Eight) => SampleType::U8,
            Some(SampleDepth::Sixteen) => SampleType::U16,
            None => SampleType::F32,
        };
        let table_offset = sample_depth.map_or(0, |sample_depth| self.intern_transfer_table(sample_depth, encoding));
        Some(TexelLayout {
            sample_offset: sample_offset as u64,
            table_offset,
            sample_type,
            channel_count,
            channel_swizzle,
        })
    }

    fn intern_transfer_table(&mut self, sample_depth: SampleDepth, encoding: Encoding) -> u32 {
        *self.table_offsets.entry((sample_depth, encoding)).or_insert_with(|| {
            let offset = self.transfer_tables.len() as u32;
            self.transfer_tables.extend(sample_depth.build_transfer_table(encoding));
            offset
        })
    }

    fn append_integer_image(&mut self, image: &IntegerImage) -> StoredImage {
        let sample_offset = self.integer_samples.len();
        self.integer_samples.extend_from_slice(&image.bytes);
        StoredImage {
            width: image.width,
            height: image.height,
            sample_offset,
            channel_count: image.channel_count as u8,
            sample_depth: Some(image.sample_depth),
        }
    }

    fn append_float_image(&mut self, image: &Image) -> Result<StoredImage, String> {
        let is_gray = image.pixels.iter().all(|&[red, green, blue]| red == green && red == blue);
        let color_channel_count = if is_gray { 1 } else { 3 };
        let alpha = image.alpha.as_ref().filter(|alpha| alpha.iter().any(|&value| value != 1.0));
        let channel_count = color_channel_count + usize::from(alpha.is_some());
        let sample_offset = self.float_samples.len();
        self.float_samples.reserve(channel_count * image.pixels.len());
        for index in 0..image.pixels.len() {
            self.float_samples.extend(image.straight(index).into_iter().take(color_channel_count));
            self.float_samples.extend(alpha.map(|alpha| alpha[index]));
        }
        if let Some(sample_index) = self.float_samples[sample_offset..].iter().position(|value| !value.is_finite()) {
            self.float_samples.truncate(sample_offset);
            let x = sample_index / channel_count % image.width as usize;
            let y = sample_index / channel_count / image.width as usize;
            return Err(format!("the pixel at column {x}, row {y} is not a finite number"));
        }
        let Image { width, height, .. } = *image;
        Ok(StoredImage { width, height, sample_offset, channel_count: channel_count as u8, sample_depth: None })
    }
}
