//! Compares each function with the standard library's `f64` version.

use core::f32::consts::{FRAC_PI_2, PI};

use super::*;

/// Returns zero, and values of both signs with magnitudes from 1e-12 to `max_magnitude`.
fn generate_inputs(max_magnitude: f32) -> impl Iterator<Item = f32> + Clone {
    let magnitudes = core::iter::successors(Some(max_magnitude), |magnitude| Some(magnitude * 0.997))
        .take_while(|&magnitude| magnitude > 1e-12);
    magnitudes.flat_map(|magnitude| [magnitude, -magnitude]).chain([0.0])
}

#[track_caller]
fn assert_matches_f64(
    function: impl Fn(f32) -> f32,
    reference: impl Fn(f64) -> f64,
    inputs: impl Iterator<Item = f32>,
    [relative_tolerance, absolute_tolerance]: [f64; 2],
) {
    for x in inputs {
        let actual = f64::from(function(x));
        let expected = reference(x.into());
        let max_error = relative_tolerance * expected.abs() + absolute_tolerance;
        assert!(actual == expected || (actual - expected).abs() <= max_error, "f({x}) = {actual}, expected {expected}");
    }
}

#[test]
fn exponentials_and_logarithms_match_f64() {
    assert_matches_f64(expf, f64::exp, generate_inputs(60.0).chain([f32::NEG_INFINITY]), [5e-6, 0.0]);
    assert_matches_f64(expm1f, f64::exp_m1, generate_inputs(10.0).chain([f32::NEG_INFINITY]), [1e-6, 0.0]);
    assert_matches_f64(logf, f64::ln, generate_inputs(1e30).map(f32::abs), [5e-7, 0.0]);
    assert_matches_f64(log1pf, f64::ln_1p, generate_inputs(1e6).filter(|&x| x > -1.0).chain([-1.0]), [5e-7, 0.0]);
    assert_matches_f64(cbrtf, f64::cbrt, generate_inputs(1e12), [2e-6, 0.0]);
    for exponent in [0.0, 0.4, 2.4] {
        assert_matches_f64(
            |x| powf(x, exponent),
            |x| x.powf(exponent.into()),
            generate_inputs(1e3).map(f32::abs),
            [1e-5, 0.0],
        );
    }
}

#[test]
fn trigonometric_functions_match_f64() {
    assert_matches_f64(sinf, f64::sin, generate_inputs(1.5), [3e-7, 0.0]);
    assert_matches_f64(tanf, f64::tan, generate_inputs(1.4), [1e-6, 0.0]);
    assert_matches_f64(sinf, f64::sin, generate_inputs(1e5), [0.0, 3e-7]);
    assert_matches_f64(cosf, f64::cos, generate_inputs(1e5), [0.0, 3e-7]);
    assert_matches_f64(atanf, f64::atan, generate_inputs(1e12).chain([f32::INFINITY]), [5e-7, 0.0]);
    assert_matches_f64(asinf, f64::asin, generate_inputs(1.0), [5e-7, 0.0]);
    assert_matches_f64(acosf, f64::acos, generate_inputs(1.0), [5e-7, 0.0]);
    for x in [-2.0, 0.3] {
        assert_matches_f64(|y| atan2f(y, x), |y| y.atan2(x.into()), generate_inputs(1e6), [5e-7, 0.0]);
    }
    assert_eq!([atan2f(0.0, 0.0), atan2f(0.0, -0.0), atan2f(-1.0, 0.0), cosf(0.0)], [0.0, PI, -FRAC_PI_2, 1.0]);
}
