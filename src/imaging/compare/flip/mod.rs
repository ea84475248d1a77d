//! FLIP: the perceived difference between two alternating images.
//!
//! Andersson et al., "FLIP: A Difference Evaluator for Alternating Images" (2020), and "Visualizing Errors in
//! Rendered High Dynamic Range Images" (2021).
//!
//! All filters are separable, and bands of rows are processed separately so that they stay in cache. The loops are
//! auto-vectorised, once for each instruction set.

mod color;
mod exposure;
mod fast_math;
mod filter;
mod perception;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::Range;
use crate::imaging::Image;
use color::ColorErrorMetric;
use exposure::Exposure;
use fast_math::fast_pow;
use filter::FilterBank;
use perception::{FilteredImage, ROWS_PER_BAND};

/// Returns the error at each pixel, from 0 to 1. The images must be finite and of equal size.
pub(super) fn compute_error_map(test: &Image, reference: &Image, range: Range) -> Vec<f32> {
    let exposures = match range {
        Range::Low => vec![Exposure::Identity],
        Range::High => exposure::compute_exposure_bracket(reference),
    };
    let filters = FilterBank::new();
    let color_metric = ColorErrorMetric::new();
    let simd_level = Level::new();
    let width = reference.width as usize;
    let mut errors = vec![0.0; reference.pixels.len()];
    errors.par_chunks_mut(ROWS_PER_BAND * width).enumerate().for_each_init(
        || [test, reference].map(|image| FilteredImage::new(image, &filters)),
        |filtered_images, (band, errors)| {
            for &exposure in &exposures {
                dispatch!(simd_level, _ => accumulate_max_error(errors, band * ROWS_PER_BAND, filtered_images, exposure, color_metric));
            }
        },
    );
    errors
}

/// Raises `errors` to the error at this exposure, wherever that is larger.
#[inline(always)]
fn accumulate_max_error(
    errors: &mut [f32],
    top: usize,
    filtered_images: &mut [FilteredImage; 2],
    exposure: Exposure,
    color_metric: ColorErrorMetric,
) {
    let [test, reference] = filtered_images;
    let width = test.width();
    test.load_band(top, errors.len() / width, exposure);
    reference.load_band(top, errors.len() / width, exposure);
    for (row, errors) in errors.chunks_mut(width).enumerate() {
        let test = test.filter_row(row);
        let reference = reference.filter_row(row);
        let errors = &mut errors[..width];
        for (x, max_error) in errors.iter_mut().enumerate() {
            let get_difference = |channel: usize| test[channel][x] - reference[channel][x];
            let color = color_metric.compute_error([get_difference(0), get_difference(1), get_difference(2)]);
            let feature =
                (get_difference(3).abs().max(get_difference(4).abs()) * std::f32::consts::FRAC_1_SQRT_2).sqrt();
            *max_error = max_error.max(fast_pow(color, 1.0 - feature));
        }
    }
}
