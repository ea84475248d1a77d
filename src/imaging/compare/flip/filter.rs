//! FLIP's filters, as one-dimensional factors, and the convolution that applies them.

use std::f32::consts::PI;

/// A 4K screen 0.7 m wide, seen from 0.7 m.
const PIXELS_PER_DEGREE: f32 = 3840.0 * PI / 180.0;
/// Three standard deviations of the widest filter, in pixels.
pub(super) const MAX_FILTER_RADIUS: usize = 10;
/// Values that `convolve_1d` keeps in registers at once.
pub(super) const BLOCK_SIZE: usize = 32;

/// An odd number of weights, centred on the pixel.
pub(super) type FilterKernel = Vec<f32>;

pub(super) struct FilterBank {
    /// The eye's contrast sensitivity to luminance.
    pub luminance_csf: FilterKernel,
    /// The same for red against green.
    pub red_green_csf: FilterKernel,
    /// The same for yellow against blue, which is the sum of two Gaussians.
    pub yellow_blue_csf: [FilterKernel; 2],
    /// The Gaussian of the feature detectors.
    pub gaussian: FilterKernel,
    /// Its first derivative, which finds edges.
    pub edge_detector: FilterKernel,
    /// Its second derivative, which finds points.
    pub point_detector: FilterKernel,
}

impl FilterBank {
    pub fn new() -> Self {
        let yellow_blue = [build_csf_kernel(34.1, 0.04), build_csf_kernel(13.5, 0.025)];
        let normalization: f32 = yellow_blue.iter().map(|taps| taps.iter().sum::<f32>().powi(2)).sum();

        let std_dev = 0.5 * 0.082 * PIXELS_PER_DEGREE;
        let detector = |shape: fn(f32) -> f32| {
            let weight = |x: f32| shape(x / std_dev) * (-0.5 * (x / std_dev).powi(2)).exp();
            normalize_kernel(tabulate_kernel((3.0 * std_dev).ceil() as usize, weight))
        };
        Self {
            luminance_csf: normalize_kernel(build_csf_kernel(1.0, 0.0047)),
            red_green_csf: normalize_kernel(build_csf_kernel(1.0, 0.0053)),
            yellow_blue_csf: yellow_blue.map(|taps| taps.iter().map(|tap| tap / normalization.sqrt()).collect()),
            gaussian: detector(|_| 1.0),
            edge_detector: detector(|x| -x),
            point_detector: detector(|x| x * x - 1.0),
        }
    }
}

fn tabulate_kernel(radius: usize, weight: impl Fn(f32) -> f32) -> FilterKernel {
    (0..=2 * radius).map(|tap| weight(tap as f32 - radius as f32)).collect()
}

/// Returns the 1D factor of the separable a √(π/b) exp(-π² r² / b), with r in degrees, truncated at `f32::EPSILON`.
fn build_csf_kernel(a: f32, b: f32) -> FilterKernel {
    let falloff = |x: f32| (-(PI * x / PIXELS_PER_DEGREE).powi(2) / b).exp();
    let radius = (1..=MAX_FILTER_RADIUS).take_while(|&x| falloff(x as f32) > f32::EPSILON).count();
    tabulate_kernel(radius, |x| (a * (PI / b).sqrt()).sqrt() * falloff(x))
}

/// Scales the positive weights to sum to 1, and the negative ones to -1.
fn normalize_kernel(taps: FilterKernel) -> FilterKernel {
    let total = |positive: bool| taps.iter().filter(|tap| (**tap > 0.0) == positive).sum::<f32>().abs();
    taps.iter().map(|&tap| tap / total(tap > 0.0)).collect()
}

/// Sets `output[x]` to the weighted sum around `input[x + MAX_FILTER_RADIUS * stride]`, of values `stride` apart. The
/// length of `output` must be a multiple of `BLOCK_SIZE`.
#[inline(always)]
pub(super) fn convolve_1d(output: &mut [f32], input: &[f32], stride: usize, taps: &[f32]) {
    let input = &input[(MAX_FILTER_RADIUS - taps.len() / 2) * stride..];
    for (block, output) in output.as_chunks_mut::<BLOCK_SIZE>().0.iter_mut().enumerate() {
        let mut sums = [0.0; BLOCK_SIZE];
        for (tap, weight) in taps.iter().enumerate() {
            let values = &input[block * BLOCK_SIZE + tap * stride..][..BLOCK_SIZE];
            for lane in 0..BLOCK_SIZE {
                sums[lane] += weight * values[lane];
            }
        }
        *output = sums;
    }
}
