//! A power function without calls or branches, so that loops over it can be vectorised.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// Returns `base` raised to an `exponent` in -1..1, to about six digits. Returns 0 if `base` is 0 or less.
#[inline(always)]
pub(super) fn fast_pow(base: f32, exponent: f32) -> f32 {
    let result = fast_exp2(fast_log2(base) * exponent);
    if base >= f32::MIN_POSITIVE { result } else { 0.0 }
}

#[inline(always)]
fn fast_log2(value: f32) -> f32 {
    let bits = value.to_bits() as i32;
    let exponent = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let mantissa = f32::from_bits(bits.wrapping_sub(exponent << MANTISSA_BITS) as u32);
    // The series of ln x = 2 artanh((x - 1) / (x + 1)).
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let z2 = z * z;
    exponent as f32 + 2.0 * LOG2_E * z * (1.0 + z2 * (1.0 / 3.0 + z2 * (1.0 / 5.0 + z2 * (1.0 / 7.0))))
}

#[inline(always)]
fn fast_exp2(value: f32) -> f32 {
    // Adding this rounds to an integer, which is left in the lowest bits.
    const ROUNDING_BIAS: f32 = (3 << (MANTISSA_BITS - 1)) as f32;
    let rounded = value + ROUNDING_BIAS;
    let x = (value - (rounded - ROUNDING_BIAS)) * LN_2;
    let series =
        1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0 + x * (1.0 / 720.0))))));
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << MANTISSA_BITS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_library() {
        for base in (-600..100).map(|step| 1.047f32.powi(step)) {
            for exponent in [-0.2, 0.0, 1.0 / 3.0, 0.7, 1.0] {
                assert!((fast_pow(base, exponent) / base.powf(exponent) - 1.0).abs() < 4e-6, "{base}^{exponent}");
            }
        }
        assert_eq!(fast_pow(0.0, 0.3), 0.0);
    }
}
