//! Detects a shift or a blur: differences that have zero mean but correlate with the image's derivatives.

use super::Finding;
use crate::imaging::{Image, luminance};

/// The fraction of the squared difference that a pattern must explain to be reported.
const MIN_EXPLAINED_FRACTION: f64 = 0.05;
/// It must also exceed this over the pixel count. Chance explains about 1 over the number of independent pixels.
const MIN_EXPLAINED_PIXEL_COUNT: f64 = 100.0;
/// The same for bright outlines, which a very noisy reference also causes to a small degree.
const MIN_OUTLINE_FRACTION: f64 = 0.12;
/// A smaller shift is indistinguishable from a slight change of brightness on a gradient.
const MIN_SHIFT_PIXELS: f64 = 0.05;
/// The first-order fit does not hold for larger shifts.
const MAX_SHIFT_PIXELS: f64 = 3.0;
/// With fewer pixels a pattern may fit by chance.
const MIN_PIXEL_COUNT: usize = 256;

/// A least-squares fit of the difference as a multiple of one pattern.
#[derive(Clone, Copy, Default)]
struct LeastSquaresFit {
    sum_of_products: f64,
    sum_of_squares: f64,
}

impl LeastSquaresFit {
    fn compute_coefficient(self) -> f64 {
        if self.sum_of_squares > 0.0 { self.sum_of_products / self.sum_of_squares } else { 0.0 }
    }

    fn compute_explained_sum_of_squares(self) -> f64 {
        self.compute_coefficient() * self.sum_of_products
    }
}

/// Returns the finding, and the fraction of the squared difference that it explains.
pub(super) fn detect_shift_or_blur(test: &Image, reference: &Image) -> Option<(Finding, f64)> {
    let width = test.width as usize;
    let height = test.height as usize;
    if width * height < MIN_PIXEL_COUNT {
        return None;
    }
    // The square root keeps visible lights and fireflies from dominating.
    let [test, reference] = [test, reference]
        .map(|image| -> Vec<f32> { image.pixels.iter().map(|&pixel| luminance(pixel).max(0.0).sqrt()).collect() });
    // A gain is taken out first, as it would fit the patterns wherever edges are bright.
    let [test_sum, reference_sum] =
        [&test, &reference].map(|image| image.iter().map(|&value| f64::from(value)).sum::<f64>());
    let gain = if reference_sum > 0.0 { test_sum / reference_sum } else { 1.0 };
    // The gradient is that of the mean image. The Laplacian is the test's: noise in the reference is uncorrelated with
    // it, and noise in the test can only hide a blur.
    let get_mean = |index: usize| 0.5 * (f64::from(test[index]) + f64::from(reference[index]));
    let mut fits = [LeastSquaresFit::default(); 4];
    let mut total_squared_difference = 0.0;
    for index in (1..height - 1).flat_map(|y| y * width + 1..(y + 1) * width - 1) {
        let difference = f64::from(test[index] - reference[index]);
        let neighbors = [index - 1, index + 1, index - width, index + width];
        let [left, right, above, below] = neighbors.map(get_mean);
        let laplacian = neighbors.iter().map(|&neighbor| f64::from(test[neighbor] - test[index])).sum();
        // A blur before clipping spreads a highlight without dimming it, which only brightens its outline.
        let compute_contrast = |image: &[f32]| {
            let values = neighbors.map(|neighbor| f64::from(image[neighbor])).into_iter();
            values.clone().fold(0.0, f64::max) - values.fold(f64::INFINITY, f64::min)
        };
        let contrast = compute_contrast(&test).min(compute_contrast(&reference));
        let patterns = [(left - right) / 2.0, (above - below) / 2.0, laplacian, contrast * contrast];
        for (fit, pattern) in fits.iter_mut().zip(patterns) {
            fit.sum_of_products += pattern * (f64::from(test[index]) - gain * f64::from(reference[index]));
            fit.sum_of_squares += pattern * pattern;
        }
        total_squared_difference += difference * difference;
    }

    let [right, down, blur, outline] = fits;
    let min_fraction = MIN_EXPLAINED_FRACTION.max(MIN_EXPLAINED_PIXEL_COUNT / (width * height) as f64);
    let [right_fraction, down_fraction, blur_fraction, outline_fraction] =
        fits.map(|fit| fit.compute_explained_sum_of_squares() / total_squared_difference);
    let [right, down] = [right, down].map(LeastSquaresFit::compute_coefficient);
    let is_shift = (MIN_SHIFT_PIXELS..MAX_SHIFT_PIXELS).contains(&right.hypot(down));
    let candidates = [
        is_shift.then_some((Finding::Shift { right, down }, right_fraction + down_fraction)),
        (blur.compute_coefficient() > 0.0).then_some((Finding::Smoother, blur_fraction)),
        (outline.compute_coefficient() > 0.0 && outline_fraction > MIN_OUTLINE_FRACTION)
            .then_some((Finding::Smoother, outline_fraction)),
    ];
    candidates.into_iter().flatten().find(|&(_, fraction)| fraction > min_fraction)
}
