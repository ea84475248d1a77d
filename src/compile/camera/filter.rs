//! The profiles of the pixel reconstruction filters.

use std::f32::consts::PI;

use crate::kernel::camera::{Filter, FilterTable};
use crate::scene;

pub(super) fn build_filter(filter: scene::Filter) -> Filter {
    match filter {
        scene::Filter::Box => Filter::Box,
        scene::Filter::Tent => Filter::Tent,
        scene::Filter::Gaussian => Filter::Tabulated(FilterTable::new(2.0, |x| eval_gaussian(x) - eval_gaussian(2.0))),
        scene::Filter::Mitchell => Filter::Tabulated(FilterTable::new(2.0, eval_mitchell)),
        scene::Filter::Sinc => Filter::Tabulated(FilterTable::new(3.0, |x| sinc(x) * sinc(x / 3.0))),
    }
}

/// Unnormalised Gaussian with a standard deviation of 0.5 pixels.
fn eval_gaussian(x: f32) -> f32 {
    (-2.0 * x * x).exp()
}

/// Unnormalised cubic of Mitchell and Netravali (1988) with B = C = 1/3.
fn eval_mitchell(x: f32) -> f32 {
    if x < 1.0 { (21.0 * x - 36.0) * x * x + 16.0 } else { ((-7.0 * x + 36.0) * x - 60.0) * x + 32.0 }
}

fn sinc(x: f32) -> f32 {
    (PI * x).sin() / (PI * x)
}
