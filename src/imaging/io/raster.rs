//! A decoded image file with the sample type of the file, and its conversion to linear floats.

use rayon::prelude::*;

use crate::imaging::image::Image;
use crate::imaging::srgb;

/// The minimum size of a parallel task.
const MIN_PIXELS_PER_TASK: usize = 1 << 16;

/// The transfer function of a file with integer samples. Floating-point files are always linear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// The convention for these formats: sRGB.
    #[default]
    Auto,
    /// The sRGB transfer function.
    Srgb,
    /// Linear data from 0 to 1, such as heights or normals.
    Linear,
}

pub(crate) enum Raster {
    Integer(IntegerImage),
    Float(Image),
}

/// The bits per sample of an [`IntegerImage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SampleDepth {
    Eight,
    Sixteen,
}

/// Encoded samples with straight alpha.
pub(crate) struct IntegerImage {
    pub width: u32,
    pub height: u32,
    /// Gray (1), gray and alpha (2), RGB (3) or RGBA (4).
    pub channel_count: usize,
    pub sample_depth: SampleDepth,
    /// Interleaved samples in native byte order, in row-major order from the top.
    pub bytes: Vec<u8>,
}

impl Raster {
    pub fn without_alpha(self) -> Self {
        match self {
            Self::Integer(image) => Self::Integer(image.without_alpha()),
            Self::Float(image) => Self::Float(Image { alpha: None, ..image }),
        }
    }

    pub fn into_image(self, encoding: Encoding) -> Image {
        match self {
            Self::Integer(image) => image.to_linear(encoding),
            Self::Float(image) => image,
        }
    }
}

impl SampleDepth {
    /// Returns the linear value of every code.
    pub fn build_transfer_table(self, encoding: Encoding) -> Vec<f32> {
        let max_code = match self {
            Self::Eight => u8::MAX.into(),
            Self::Sixteen => u16::MAX,
        };
        let transfer_function = if encoding == Encoding::Linear { std::convert::identity } else { srgb::decode };
        (0..=max_code).map(|code| transfer_function(f32::from(code) / f32::from(max_code))).collect()
    }

    fn get_byte_count(self) -> usize {
        match self {
            Self::Eight => 1,
            Self::Sixteen => 2,
        }
    }

    #[inline]
    fn read_code(self, pixel: &[u8], channel: usize) -> usize {
        match self {
            Self::Eight => pixel[channel].into(),
            Self::Sixteen => u16::from_ne_bytes(pixel.as_chunks().0[channel]).into(),
        }
    }
}

impl IntegerImage {
    /// Returns whether there is no alpha channel, or it is 1 everywhere.
    pub(super) fn is_opaque(&self) -> bool {
        let color_size = self.get_color_channel_count() * self.sample_depth.get_byte_count();
        let is_opaque = |pixel: &[u8]| pixel[color_size..].iter().all(|&byte| byte == u8::MAX);
        !self.has_alpha() || self.bytes.chunks_exact(self.get_pixel_size()).all(is_opaque)
    }

    pub(super) fn without_alpha(self) -> Self {
        fn truncate_pixels<const SIZE: usize, const COLOR_SIZE: usize>(bytes: &[u8]) -> Vec<u8> {
            let pixels = bytes.as_chunks::<SIZE>().0.iter();
            let colors: Vec<[u8; COLOR_SIZE]> = pixels.map(|pixel| std::array::from_fn(|index| pixel[index])).collect();
            colors.into_flattened()
        }
        let bytes = match (self.channel_count, self.sample_depth) {
            (2, SampleDepth::Eight) => truncate_pixels::<2, 1>(&self.bytes),
            (2, SampleDepth::Sixteen) => truncate_pixels::<4, 2>(&self.bytes),
            (4, SampleDepth::Eight) => truncate_pixels::<4, 3>(&self.bytes),
            (4, SampleDepth::Sixteen) => truncate_pixels::<8, 6>(&self.bytes),
            _ => return self,
        };
        Self { channel_count: self.get_color_channel_count(), bytes, ..self }
    }

    fn has_alpha(&self) -> bool {
        self.channel_count.is_multiple_of(2)
    }

    fn get_color_channel_count(&self) -> usize {
        self.channel_count - usize::from(self.has_alpha())
    }

    fn get_pixel_size(&self) -> usize {
        self.channel_count * self.sample_depth.get_byte_count()
    }

    /// Returns linear RGB with premultiplied alpha.
    fn to_linear(&self, encoding: Encoding) -> Image {
        let Self { width, height, channel_count, sample_depth, .. } = *self;
        let color_table = sample_depth.build_transfer_table(encoding);
        let alpha_table = sample_depth.build_transfer_table(Encoding::Linear);
        let get_alpha = |pixel: &[u8]| {
            if self.has_alpha() { alpha_table[sample_depth.read_code(pixel, channel_count - 1)] } else { 1.0 }
        };
        let channel_indices = if channel_count < 3 { [0; 3] } else { [0, 1, 2] };
        let get_color = |pixel: &[u8]| {
            channel_indices.map(|channel| color_table[sample_depth.read_code(pixel, channel)] * get_alpha(pixel))
        };
        let encoded_pixels = self.bytes.par_chunks_exact(self.get_pixel_size()).with_min_len(MIN_PIXELS_PER_TASK);
        let pixels = encoded_pixels.clone().map(get_color).collect();
        Image { width, height, pixels, alpha: self.has_alpha().then(|| encoded_pixels.map(get_alpha).collect()) }
    }
}
