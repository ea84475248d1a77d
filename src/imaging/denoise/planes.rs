//! A planar image with margins, which is evaluated in parallel and `LANE_COUNT` pixels at a time.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use rayon::prelude::*;

pub(super) const LANE_COUNT: usize = 8;
/// The largest horizontal offset of a load. The margins repeat the edge pixels.
pub(super) const MARGIN: usize = 24;

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub width: usize,
    pub height: usize,
}

/// A smooth window that reaches about `(radius + 1) * step` pixels. `radius * step` is at most `MARGIN`.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub radius: isize,
    pub step: isize,
}

/// The first of `LANE_COUNT` adjacent pixels.
#[derive(Clone, Copy)]
pub(super) struct Position<S> {
    pub simd: S,
    pub x: isize,
    pub y: isize,
}

impl<S: Simd> Position<S> {
    #[inline(always)]
    pub fn offset_by(self, x: isize, y: isize) -> Self {
        Self { x: self.x + x, y: self.y + y, ..self }
    }

    #[inline(always)]
    pub fn splat(self, value: f32) -> f32x8<S> {
        f32x8::splat(self.simd, value)
    }
}

/// Each row stores its `N` channels one after another.
pub(super) struct Planes<const N: usize> {
    pub size: Size,
    /// The values in one channel of one row.
    stride: usize,
    values: Vec<f32>,
}

/// A row of [`Planes`] that is being written.
pub(super) struct Row<'a, const N: usize> {
    pub y: usize,
    stride: usize,
    values: &'a mut [f32],
}

impl<const N: usize> Row<'_, N> {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, x: usize) -> [f32x8<S>; N] {
        load_channels(simd, &self.values[MARGIN + x..], self.stride)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, x: usize, channels: [f32x8<S>; N]) {
        for (channel, lanes) in channels.iter().enumerate() {
            lanes.store_slice(&mut self.values[channel * self.stride + MARGIN + x..][..LANE_COUNT]);
        }
    }
}

/// Replaces the channels of a [`Planes`] at each [`Position`] with the expression, which may use their previous values.
/// It is a macro because the expression is compiled once for each instruction set.
macro_rules! update_planes {
    ($planes:expr, |$position:ident, $previous:pat_param| $channels:expr) => {{
        let width = $planes.size.width;
        let level = fearless_simd::Level::new();
        $planes.update_rows(|row| {
            fearless_simd::dispatch!(level, simd => for x in (0..width).step_by(super::planes::LANE_COUNT) {
                let $position = Position { simd, x: x as isize, y: row.y as isize };
                let $previous = row.load(simd, x);
                let channels = $channels;
                row.store(x, channels);
            })
        })
    }};
}

/// Like `update_planes`, for new planes of `size`. Large buffers are better reused: page faults cost more than most
/// expressions.
macro_rules! build_planes {
    ($size:expr, |$position:ident| $channels:expr) => {{
        let mut planes = Planes::new($size);
        super::planes::update_planes!(planes, |$position, _| $channels);
        planes
    }};
}

pub(super) use {build_planes, update_planes};

impl<const N: usize> Planes<N> {
    /// Returns planes of zeros.
    pub fn new(size: Size) -> Self {
        let stride = size.width.next_multiple_of(LANE_COUNT) + 2 * MARGIN;
        Self { size, stride, values: vec![0.0; N * stride * size.height] }
    }

    pub fn update_rows(&mut self, update_row: impl Fn(&mut Row<N>) + Sync) {
        let stride = self.stride;
        fill_rows(&mut self.values, self.size.width, stride, N, &|y, values| {
            update_row(&mut Row { y, stride, values })
        });
    }

    /// `get_pixel` takes a row-major index.
    pub fn set_pixels(&mut self, get_pixel: impl Fn(usize) -> [f32; N] + Sync) {
        let width = self.size.width;
        self.update_rows(|row| {
            for x in 0..width {
                for (channel, value) in get_pixel(row.y * width + x).into_iter().enumerate() {
                    row.values[channel * row.stride + MARGIN + x] = value;
                }
            }
        });
    }

    pub fn from_pixels(size: Size, get_pixel: impl Fn(usize) -> [f32; N] + Sync) -> Self {
        let mut planes = Self::new(size);
        planes.set_pixels(get_pixel);
        planes
    }

    pub fn get_pixel(&self, index: usize) -> [f32; N] {
        let start = index / self.size.width * N * self.stride + MARGIN + index % self.size.width;
        std::array::from_fn(|channel| self.values[start + channel * self.stride])
    }

    /// Positions outside the image are clamped to it.
    #[inline(always)]
    pub fn load<S: Simd>(&self, position: Position<S>) -> [f32x8<S>; N] {
        let row = position.y.max(0).min(self.size.height as isize - 1) as usize;
        let start = row.wrapping_mul(N * self.stride).wrapping_add(MARGIN).wrapping_add_signed(position.x);
        load_channels(position.simd, &self.values[start..], self.stride)
    }

    /// Convolves with a sparse tent, after a dense one that fills its gaps. `scratch` has the same size.
    pub fn apply_window(&mut self, Window { radius, step }: Window, scratch: &mut Self) {
        self.apply_tent_filter(step - 1, 1, scratch);
        self.apply_tent_filter(radius, step, scratch);
    }

    /// Convolves with a tent of `2 * radius + 1` taps a side, which are `step` pixels apart. Pixels outside the image count
    /// as 0, because repeating the edge pixels would multiply their noise.
    pub fn apply_tent_filter(&mut self, radius: isize, step: isize, scratch: &mut Self) {
        for channel in self.values.chunks_mut(self.stride) {
            channel[..MARGIN].fill(0.0);
            channel[MARGIN + self.size.width..].fill(0.0);
        }
        self.filter_axis(radius, [step, 0], scratch);
        scratch.filter_axis(radius, [0, step], self);
    }

    fn filter_axis(&self, radius: isize, [x_step, y_step]: [isize; 2], output: &mut Self) {
        let normalization = ((radius + 1).pow(2) as f32).recip();
        update_planes!(output, |position, _| {
            let mut sums = [position.splat(0.0); N];
            for tap in -radius..radius + 1 {
                if !(0..self.size.height as isize).contains(&(position.y + tap * y_step)) {
                    continue;
                }
                let weight = (radius + 1 - tap.abs()) as f32 * normalization;
                let values = self.load(position.offset_by(tap * x_step, tap * y_step));
                for channel in 0..N {
                    sums[channel] += values[channel] * weight;
                }
            }
            sums
        });
    }
}

#[inline(always)]
fn load_channels<S: Simd, const N: usize>(simd: S, values: &[f32], stride: usize) -> [f32x8<S>; N] {
    let values = &values[..(N - 1) * stride + LANE_COUNT];
    let mut channels = [f32x8::splat(simd, 0.0); N];
    for (channel, lanes) in channels.iter_mut().enumerate() {
        // SAFETY: `values` ends `LANE_COUNT` elements after the start of its last channel.
        let values = unsafe { &*values.as_ptr().add(channel * stride).cast::<[f32; LANE_COUNT]>() };
        *lanes = f32x8::load_array_ref(simd, values);
    }
    channels
}

/// Calls `fill_row` on each row in parallel, and then fills the margins.
fn fill_rows(
    values: &mut [f32],
    width: usize,
    stride: usize,
    channel_count: usize,
    fill_row: &(dyn Fn(usize, &mut [f32]) + Sync),
) {
    values.par_chunks_mut(channel_count * stride).enumerate().for_each(|(y, row)| {
        fill_row(y, row);
        for channel in row.chunks_mut(stride) {
            let first = channel[MARGIN];
            let last = channel[MARGIN + width - 1];
            channel[..MARGIN].fill(first);
            channel[MARGIN + width..].fill(last);
        }
    });
}
