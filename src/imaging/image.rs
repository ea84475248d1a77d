//! The in-memory image and its extra layers.

/// The maximum pixel count of a file: a 16k environment map, or 1.6 GB once decoded.
pub const MAX_PIXELS: u64 = 16_384 * 8_192;

/// A linear RGB image with sRGB primaries.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Image {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// RGB with premultiplied alpha, in row-major order from the top.
    pub pixels: Vec<[f32; 3]>,
    /// Coverage of each pixel, from 0 to 1. `None` means opaque.
    pub alpha: Option<Vec<f32>>,
}

/// An AOV that an EXR file stores with the image, in channels named `name.channel`.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// Such as `normal`.
    pub name: String,
    /// Each channel's name, such as `X`, and its value at every pixel, in the order of [`Image::pixels`].
    pub channels: Vec<(String, Vec<f32>)>,
}

impl Image {
    /// An opaque image whose pixel at column `x` and row `y` is `color(x, y)`.
    pub fn from_fn(width: u32, height: u32, mut color: impl FnMut(u32, u32) -> [f32; 3]) -> Self {
        let pixels = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| color(x, y)).collect();
        Self { width, height, pixels, alpha: None }
    }

    /// The pixel at column `x` and row `y`.
    #[inline]
    pub fn pixel(&self, x: u32, y: u32) -> [f32; 3] {
        self.pixels[y as usize * self.width as usize + x as usize]
    }

    /// Returns the alpha of the pixel at `index`.
    #[inline]
    pub fn coverage(&self, index: usize) -> f32 {
        self.alpha.as_ref().map_or(1.0, |alpha| alpha[index])
    }

    /// Returns the straight (not premultiplied) color of the pixel at `index`.
    #[inline]
    pub fn straight(&self, index: usize) -> [f32; 3] {
        let coverage = self.coverage(index);
        if coverage > 0.0 { self.pixels[index].map(|value| value / coverage) } else { self.pixels[index] }
    }

    /// Returns the rectangle of `size` pixels whose top left is `corner`, clipped to the image.
    pub fn crop(&self, corner: [u32; 2], size: [u32; 2]) -> Self {
        let width = size[0].min(self.width.saturating_sub(corner[0]));
        let height = size[1].min(self.height.saturating_sub(corner[1]));
        let indices = (corner[1]..corner[1] + height)
            .flat_map(|y| (corner[0]..corner[0] + width).map(move |x| y as usize * self.width as usize + x as usize));
        let pixels = indices.clone().map(|index| self.pixels[index]).collect();
        let alpha = self.alpha.as_ref().map(|alpha| indices.map(|index| alpha[index]).collect());
        Self { width, height, pixels, alpha }
    }

    /// Resamples the image to `size` with a box filter. Alpha is dropped.
    pub fn resized(&self, size: [u32; 2]) -> Self {
        let compute_box_weights = |pixel: u32, source_size: u32, target_size: u32| {
            let [start, end] =
                [pixel, pixel + 1].map(|edge| f64::from(edge) * f64::from(source_size) / f64::from(target_size));
            let compute_weight = move |source_index: u32| {
                (end.min(f64::from(source_index + 1)) - start.max(source_index.into())) / (end - start)
            };
            (start as u32..(end.ceil() as u32).min(source_size))
                .map(move |source_index| (source_index, compute_weight(source_index) as f32))
        };
        Self::from_fn(size[0], size[1], |x, y| {
            let mut sum = [0.0; 3];
            for (row, row_weight) in compute_box_weights(y, self.height, size[1]) {
                for (column, column_weight) in compute_box_weights(x, self.width, size[0]) {
                    let color = self.pixel(column, row);
                    sum = [0, 1, 2].map(|channel| sum[channel] + color[channel] * row_weight * column_weight);
                }
            }
            sum
        })
    }
}

impl Layer {
    /// A layer with the channels `R`, `G` and `B`.
    pub fn rgb(name: &str, pixels: &[[f32; 3]]) -> Self {
        Self::interleaved(name, ["R", "G", "B"], pixels)
    }

    /// A layer with one channel.
    pub fn from_channel(name: &str, channel: &str, values: Vec<f32>) -> Self {
        Self { name: name.into(), channels: vec![(channel.into(), values)] }
    }

    /// A layer from values that are stored pixel by pixel.
    pub fn interleaved<const N: usize>(name: &str, channels: [&str; N], pixels: &[[f32; N]]) -> Self {
        let extract_channel = |index: usize| pixels.iter().map(|pixel| pixel[index]).collect();
        let channels =
            channels.iter().enumerate().map(|(index, &channel)| (channel.into(), extract_channel(index))).collect();
        Self { name: name.into(), channels }
    }
}

/// Returns the luminance of a linear RGB color.
#[inline]
pub fn luminance(color: [f32; 3]) -> f32 {
    crate::kernel::math::luminance(color.into())
}
