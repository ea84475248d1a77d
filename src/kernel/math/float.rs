//! The float functions that `core` lacks: those of `std` on the CPU, and those of `gpu/maths` on the GPU.

use core::f32::consts::TAU;

use glam::Vec3A;

macro_rules! define_float_functions {
    ($($name:ident($first:ident $(, $second:ident)?) = $libm:ident;)*) => {$(
        #[inline]
        pub fn $name($first: f32 $(, $second: f32)?) -> f32 {
            #[cfg(kernel_only)]
            return libm::$libm($first $(, $second)?);
            #[cfg(not(kernel_only))]
            return $first.$name($($second)?);
        }
    )*};
}

define_float_functions! {
    sqrt(x) = sqrtf;
    floor(x) = floorf;
    cbrt(x) = cbrtf;
    exp(x) = expf;
    exp_m1(x) = expm1f;
    ln(x) = logf;
    ln_1p(x) = log1pf;
    powf(x, y) = powf;
    sin(x) = sinf;
    cos(x) = cosf;
    tan(x) = tanf;
    asin(x) = asinf;
    acos(x) = acosf;
    atan(x) = atanf;
    atan2(y, x) = atan2f;
}

/// Returns sqrt(max(x, 0)), for arguments that rounding can make negative.
#[inline]
pub fn safe_sqrt(x: f32) -> f32 {
    sqrt(if x > 0.0 { x } else { 0.0 })
}

#[inline]
pub fn square(x: f32) -> f32 {
    x * x
}

#[inline]
pub fn sin_cos(radians: f32) -> (f32, f32) {
    (sin(radians), cos(radians))
}

/// Returns the sine and cosine of 2π × `turns` for `turns` in [0, 1], without branches or calls. Sampling needs one
/// pair per bounce.
#[inline]
pub fn sin_cos_turns(turns: f32) -> (f32, f32) {
    // Taylor series of the half angle about `turns` = 0.5, then the double-angle formulas.
    let x = (turns - 0.5) * (0.5 * TAU);
    let x2 = x * x;
    // Estrin's scheme shortens the dependency chain.
    let x4 = x2 * x2;
    let x8 = (x2 * x2) * (x2 * x2);
    let series = |[a, b, c, d, e, f]: [f32; 6]| (1.0 + x2 * a) + x4 * (b + x2 * c) + x8 * ((d + x2 * e) + x4 * f);
    let sin = x * series([-1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362880.0, -1.0 / 39916800.0, 1.6059e-10]);
    let cos = series([-0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40320.0, -1.0 / 3628800.0, 2.087676e-9]);
    (-2.0 * sin * cos, sin * sin - cos * cos)
}

/// Returns the component-wise exponential.
#[inline]
pub fn exp3(x: Vec3A) -> Vec3A {
    if x.x == x.y && x.x == x.z { Vec3A::splat(exp(x.x)) } else { Vec3A::new(exp(x.x), exp(x.y), exp(x.z)) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn sin_cos_turns_matches_f64_sin_cos() {
        for step in 0..=1000 {
            let turns = step as f32 / 1000.0;
            let (sin, cos) = super::sin_cos_turns(turns);
            let (expected_sin, expected_cos) = (f64::from(turns) * core::f64::consts::TAU).sin_cos();
            let is_accurate =
                (f64::from(sin) - expected_sin).abs() < 1e-6 && (f64::from(cos) - expected_cos).abs() < 1e-6;
            assert!(is_accurate, "turns = {turns}: sin = {sin}, cos = {cos}");
        }
    }
}
