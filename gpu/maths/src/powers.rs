//! Exponentials and logarithms. The GPU's instructions have an error of about 2^-22 relative to 1, so series are used
//! where the result is near zero.

use core::f32::consts::{LN_2, LOG2_E};

use crate::{eval_polynomial, exp2f, log2f};

#[inline]
pub fn expf(x: f32) -> f32 {
    exp2f(x * LOG2_E)
}

#[inline]
pub fn expm1f(x: f32) -> f32 {
    let series = x * eval_polynomial(x, [1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0]);
    if x.abs() < 0.25 { series } else { expf(x) - 1.0 }
}

#[inline]
pub fn logf(x: f32) -> f32 {
    compute_log(x, x - 1.0)
}

#[inline]
pub fn log1pf(x: f32) -> f32 {
    compute_log(1.0 + x, x)
}

/// Returns ln x. Near 1, uses the series of `2 atanh((x - 1) / (x + 1))`.
#[inline]
fn compute_log(x: f32, x_minus_one: f32) -> f32 {
    if x_minus_one.abs() < 0.25 {
        let ratio = x_minus_one / (2.0 + x_minus_one);
        return ratio * eval_polynomial(ratio * ratio, [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0]);
    }
    LN_2 * log2f(x)
}

/// Requires `base >= 0`.
#[inline]
pub fn powf(base: f32, exponent: f32) -> f32 {
    if exponent == 0.0 { 1.0 } else { expf(exponent * logf(base)) }
}

#[inline]
pub fn cbrtf(x: f32) -> f32 {
    exp2f(log2f(x.abs()) * (1.0 / 3.0)).copysign(x)
}
