//! Tests of the denoiser on synthetic images, whose exact values are known.

use super::*;
use crate::kernel::sampling::Rng;

const SIDE: usize = 40;

struct TestImage {
    exact: Vec<f32>,
    pixels: Vec<NoisyPixel>,
}

impl TestImage {
    /// Each half buffer has uniform noise of up to `relative_noise` times the exact value.
    fn new(relative_noise: f32, evaluate: impl Fn(usize, usize) -> f32) -> Self {
        let mut rng = Rng::new(1);
        let exact: Vec<_> = (0..SIDE * SIDE).map(|index| evaluate(index % SIDE, index / SIDE)).collect();
        let add_noise = |&value: &f32| {
            let amplitude = relative_noise * value;
            let errors = (2.0 * rng.next_2d() - 1.0) * amplitude;
            NoisyPixel {
                color: [value + 0.5 * (errors.x + errors.y); 3],
                probe: [0.5 * (errors.x - errors.y); 3],
                variance: amplitude * amplitude / 6.0,
            }
        };
        Self { pixels: exact.iter().map(add_noise).collect(), exact }
    }

    fn denoise(&self, get_albedo: impl Fn(usize) -> f32 + Sync) -> Vec<f32> {
        let input = DenoiserInput {
            resolution: [SIDE as u32; 2],
            layers: &[LayerKind::Caustic],
            get_pixel: &|_, index| self.pixels[index],
            get_features: &|index| PixelFeatures {
                albedo: [get_albedo(index); 3],
                normal: [0.0, 1.0, 0.0],
                depth: 1.0,
            },
        };
        denoise_image(&input, Denoiser::Builtin).unwrap().into_iter().map(|pixel| pixel[1]).collect()
    }

    /// Returns the raw squared error over that of `denoised`. Each error is divided by `get_scale` of its exact value.
    fn compute_gain(&self, denoised: &[f32], get_scale: fn(f32) -> f32) -> f32 {
        let compute_error = |values: &[f32]| -> f32 {
            values.iter().zip(&self.exact).map(|(value, &exact)| ((value - exact) / get_scale(exact)).powi(2)).sum()
        };
        compute_error(&self.pixels.iter().map(|pixel| pixel.color[1]).collect::<Vec<_>>()) / compute_error(denoised)
    }
}

fn evaluate_texture(x: usize, y: usize) -> f32 {
    0.3 + 0.6 * Rng::new((y * SIDE + x) as u64).next_1d()
}

#[test]
fn noise_is_removed_under_a_texture_and_the_mean_is_kept() {
    let image = TestImage::new(0.8, evaluate_texture);
    let denoised = image.denoise(|index| image.exact[index]);
    let gain = image.compute_gain(&denoised, |exact| exact);
    assert!(gain > 20.0, "gain = {gain}");
    let mean_ratio = denoised.iter().sum::<f32>() / image.pixels.iter().map(|pixel| pixel.color[1]).sum::<f32>();
    assert!((mean_ratio - 1.0).abs() < 0.005, "mean_ratio = {mean_ratio}");
}

#[test]
fn detail_that_no_feature_shows_is_never_made_worse() {
    for relative_noise in [0.01, 0.1, 0.5] {
        let image = TestImage::new(relative_noise, evaluate_texture);
        // The blend weighs errors by the local mean, which is constant here.
        let gain = image.compute_gain(&image.denoise(|_| 0.5), |_| 1.0);
        assert!(gain > 0.98, "gain = {gain} at relative_noise = {relative_noise}");
    }
}

#[test]
fn thin_caustic_keeps_its_peak() {
    let image = TestImage::new(0.4, |x, y| if x == y { 5.0 } else { 1.0 });
    let denoised = image.denoise(|_| 0.5);
    let peak = (0..SIDE).map(|x| denoised[x * SIDE + x]).sum::<f32>() / SIDE as f32;
    let gain = image.compute_gain(&denoised, |exact| exact);
    assert!((peak - 5.0).abs() < 0.3 && gain > 5.0, "peak = {peak}, gain = {gain}");
}

#[test]
fn noiseless_image_is_unchanged_at_any_scale() {
    for scale in [0.0, 1e-12, 1.0, 1e12] {
        let image = TestImage::new(0.0, |x, y| scale * evaluate_texture(x, y));
        for (value, exact) in image.denoise(|_| 0.5).into_iter().zip(&image.exact) {
            assert!((value - exact).abs() <= 1e-4 * exact, "{value}, expected {exact}");
        }
    }
}
