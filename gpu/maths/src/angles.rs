//! Trigonometric functions. The GPU's sine instruction is too inaccurate for the small angles of suns and narrow lobes.

use core::f32::consts::{FRAC_1_PI, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use crate::{eval_polynomial, floorf, fmaf, sqrtf};

/// π minus its `f32` approximation [`PI`].
const PI_RESIDUAL: f32 = (core::f64::consts::PI - PI as f64) as f32;

/// Returns `(sin x, cos x)` from Taylor series about the nearest multiple of π.
#[inline]
pub fn sincosf(x: f32) -> (f32, f32) {
    let half_turns = floorf(x * FRAC_1_PI + 0.5);
    let x = fmaf(-half_turns, PI_RESIDUAL, fmaf(-half_turns, PI, x));
    let sign = if half_turns as i32 & 1 == 0 { 1.0 } else { -1.0 };
    let sin = [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362880.0, -1.0 / 39916800.0, 1.0 / 6227020800.0];
    let cos = [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40320.0, -1.0 / 3628800.0, 1.0 / 479001600.0];
    (sign * x * eval_polynomial(x * x, sin), sign * eval_polynomial(x * x, cos))
}

#[inline]
pub fn sinf(x: f32) -> f32 {
    sincosf(x).0
}

#[inline]
pub fn cosf(x: f32) -> f32 {
    sincosf(x).1
}

#[inline]
pub fn tanf(x: f32) -> f32 {
    let (sin, cos) = sincosf(x);
    sin / cos
}

/// Evaluates a Taylor series about the nearest multiple of π/4.
#[inline]
pub fn atan2f(y: f32, x: f32) -> f32 {
    let is_steep = y.abs() > x.abs();
    let abs_x = x.abs();
    let abs_y = y.abs();
    let (low, high) = if is_steep { (abs_x, abs_y) } else { (abs_y, abs_x) };
    let (base_angle, numerator, denominator) =
        if low > (SQRT_2 - 1.0) * high { (FRAC_PI_4, low - high, low + high) } else { (0.0, low, high) };
    let slope = if numerator == 0.0 { 0.0 } else { numerator / denominator };
    let coefficients = [1.0, -1.0 / 3.0, 1.0 / 5.0, -1.0 / 7.0, 1.0 / 9.0, -1.0 / 11.0, 1.0 / 13.0, -1.0 / 15.0];
    let octant_angle = base_angle + slope * eval_polynomial(slope * slope, coefficients);
    let quadrant_angle = if is_steep { FRAC_PI_2 - octant_angle } else { octant_angle };
    if x.is_sign_negative() { PI - quadrant_angle } else { quadrant_angle }.copysign(y)
}

#[inline]
pub fn atanf(x: f32) -> f32 {
    atan2f(x, 1.0)
}

#[inline]
pub fn asinf(x: f32) -> f32 {
    atan2f(x, sqrtf((1.0 - x) * (1.0 + x)))
}

#[inline]
pub fn acosf(x: f32) -> f32 {
    atan2f(sqrtf((1.0 - x) * (1.0 + x)), x)
}
