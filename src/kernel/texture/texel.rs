//! The texels of image textures, which keep the sample type and the channels of their file.

use crate::kernel::math::Rgb;

/// The interleaved samples of all images, each in row-major order from the top, with straight alpha.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct TexelBuffers<'a> {
    /// 8- and 16-bit codes, in native byte order.
    pub integer_samples: &'a [u8],
    pub float_samples: &'a [f32],
    /// The linear value of every code, for each sample type and transfer function in use.
    pub transfer_tables: &'a [f32],
}

impl TexelBuffers<'_> {
    pub fn size_in_bytes(&self) -> usize {
        size_of_val(self.integer_samples) + size_of_val(self.float_samples) + size_of_val(self.transfer_tables)
    }
}

#[repr(u8)]
#[derive(Clone, Copy, Debug)]
pub enum SampleType {
    U8,
    U16,
    F32,
}

/// The location of an image in [`TexelBuffers`], and how a texture decodes it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TexelLayout {
    /// An index into `float_samples` for `SampleType::F32`, and into `integer_samples` otherwise.
    pub sample_offset: u64,
    /// An index into `transfer_tables`. `SampleType::F32` has no table.
    pub table_offset: u32,
    pub sample_type: SampleType,
    pub channel_count: u8,
    /// The source channel of red, green and blue.
    pub channel_swizzle: [u8; 3],
}

impl TexelLayout {
    /// Returns the linear colours of the texels at the row-major `texel_indices`.
    #[inline]
    pub(super) fn fetch_texels<const N: usize>(&self, buffers: &TexelBuffers, texel_indices: [usize; N]) -> [Rgb; N] {
        let offset = self.sample_offset as usize;
        let decode = |code: usize| buffers.transfer_tables[self.table_offset as usize + code];
        let bytes = buffers.integer_samples;
        match self.sample_type {
            SampleType::U8 => self.gather_samples(texel_indices, |index| decode(bytes[offset + index].into())),
            SampleType::U16 => self.gather_samples(texel_indices, |index| {
                decode(u16::from_ne_bytes([bytes[offset + 2 * index], bytes[offset + 2 * index + 1]]).into())
            }),
            SampleType::F32 => self.gather_samples(texel_indices, |index| buffers.float_samples[offset + index]),
        }
    }

    #[inline]
    fn gather_samples<const N: usize>(
        &self,
        texel_indices: [usize; N],
        read_sample: impl Fn(usize) -> f32,
    ) -> [Rgb; N] {
        let [red, green, blue] = self.channel_swizzle.map(usize::from);
        let mut colors = [Rgb::ZERO; N];
        for (color, texel_index) in colors.iter_mut().zip(texel_indices) {
            let first = texel_index * usize::from(self.channel_count);
            *color = Rgb::new(read_sample(first + red), read_sample(first + green), read_sample(first + blue));
        }
        colors
    }
}
