//! Structural similarity (Wang et al. 2004), with the defaults of scikit-image.

use glam::DVec3;
use rayon::prelude::*;

/// The side of the uniformly weighted square window, in pixels.
const WINDOW_SIZE: usize = 7;
/// C1 and C2 of the paper, which stabilise the two ratios in dark and in flat regions.
const SSIM_C1: f64 = 0.01 * 0.01;
const SSIM_C2: f64 = 0.03 * 0.03;

/// Sums of x, y, x² + y² and xy, for each channel.
type Moments = [DVec3; 4];

/// Returns the mean SSIM over all channels and all windows that fit inside the images. Inputs are in 0..1.
pub(super) fn compute_mean_ssim(test: &[[f32; 3]], reference: &[[f32; 3]], width: usize) -> f64 {
    let height = test.len() / width;
    let window_width = WINDOW_SIZE.min(width);
    let window_height = WINDOW_SIZE.min(height);
    let moments = |index: usize| {
        let [x, y] = [test, reference].map(|pixels| DVec3::from(pixels[index].map(f64::from)));
        [x, y, x * x + y * y, x * y]
    };
    let sum_row = |top: usize| -> f64 {
        let columns: Vec<Moments> =
            (0..width).map(|x| sum_moments((top..top + window_height).map(|y| moments(y * width + x)))).collect();
        columns
            .windows(window_width)
            .map(|window| compute_window_ssim(sum_moments(window.iter().copied()), window_width * window_height))
            .sum()
    };
    let rows: Vec<f64> = (0..=height - window_height).into_par_iter().map(sum_row).collect();
    rows.iter().sum::<f64>() / (rows.len() * (width - window_width + 1)) as f64
}

fn sum_moments(parts: impl Iterator<Item = Moments>) -> Moments {
    parts.fold([DVec3::ZERO; 4], |sum, part| std::array::from_fn(|moment| sum[moment] + part[moment]))
}

fn compute_window_ssim(sums: Moments, count: usize) -> f64 {
    let [x, y, squares, product] = sums.map(|sum| sum * (count as f64).recip());
    let bessel_correction = count as f64 / (count - 1).max(1) as f64;
    let variances = bessel_correction * (squares - (x * x + y * y));
    let covariance = bessel_correction * (product - x * y);
    let numerator = (2.0 * x * y + SSIM_C1) * (2.0 * covariance + SSIM_C2);
    (numerator / ((x * x + y * y + SSIM_C1) * (variances + SSIM_C2))).element_sum() / 3.0
}
