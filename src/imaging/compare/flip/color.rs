//! FLIP's colour spaces and its colour error.

use super::fast_math::fast_pow;

/// The rows of the sRGB matrix, each divided by its sum so that white is (1, 1, 1).
const XYZ_FROM_RGB: [[f32; 3]; 3] = [
    [0.433_895_4, 0.376_242_4, 0.189_862_2],
    [0.212_636_8, 0.715_183, 0.072_180_2],
    [0.017_752_4, 0.109_465_6, 0.872_782],
];
const RGB_FROM_XYZ: [[f32; 3]; 3] = [
    [3.080_342, -1.537_399, -0.542_943],
    [-0.921_178_4, 1.875_93, 0.045_248_4],
    [0.052_881_3, -0.204_011_2, 1.151_129_9],
];

/// Colour distances are raised to this power (q_c in the paper).
const DISTANCE_EXPONENT: f32 = 0.7;
/// Normalised distances up to `KNEE_DISTANCE_FRACTION` map to errors up to `KNEE_ERROR` (p_c and p_t).
const KNEE_DISTANCE_FRACTION: f32 = 0.4;
const KNEE_ERROR: f32 = 0.95;

#[inline(always)]
fn mul_mat3_vec3(matrix: &[[f32; 3]; 3], [a, b, c]: [f32; 3]) -> [f32; 3] {
    let dot = |row: usize| matrix[row][0] * a + matrix[row][1] * b + matrix[row][2] * c;
    [dot(0), dot(1), dot(2)]
}

/// Returns luminance, red-green and yellow-blue: YyCxCz without its scale factors, which commute with linear filters.
#[inline(always)]
pub(super) fn rgb_to_opponent(rgb: [f32; 3]) -> [f32; 3] {
    let [x, y, z] = mul_mat3_vec3(&XYZ_FROM_RGB, rgb);
    [y, x - y, y - z]
}

/// Returns the L*a*b* of the colour clamped to the sRGB gamut, with chroma scaled by lightness (the Hunt effect).
#[inline(always)]
pub(super) fn opponent_to_hunt_lab([luminance, red_green, yellow_blue]: [f32; 3]) -> [f32; 3] {
    let [r, g, b] = mul_mat3_vec3(&RGB_FROM_XYZ, [luminance + red_green, luminance, luminance - yellow_blue]);
    let [x, y, z] = mul_mat3_vec3(&XYZ_FROM_RGB, [r.clamp(0.0, 1.0), g.clamp(0.0, 1.0), b.clamp(0.0, 1.0)]);
    let [x, y, z] = [eval_lab_nonlinearity(x), eval_lab_nonlinearity(y), eval_lab_nonlinearity(z)];
    let lightness = 116.0 * y - 16.0;
    [lightness, 5.0 * lightness * (x - y), 2.0 * lightness * (y - z)]
}

#[inline(always)]
fn eval_lab_nonlinearity(value: f32) -> f32 {
    const LAB_DELTA: f32 = 6.0 / 29.0;
    let root = fast_pow(value, 1.0 / 3.0);
    if value > LAB_DELTA * LAB_DELTA * LAB_DELTA {
        root
    } else {
        value * (1.0 / (3.0 * LAB_DELTA * LAB_DELTA)) + 4.0 / 29.0
    }
}

/// Returns the HyAB length of an L*a*b* difference, raised to `DISTANCE_EXPONENT`.
#[inline(always)]
fn compute_hyab_distance([lightness, a, b]: [f32; 3]) -> f32 {
    fast_pow(lightness.abs() + (a * a + b * b).sqrt(), DISTANCE_EXPONENT)
}

/// Maps L*a*b* differences to errors from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct ColorErrorMetric {
    inv_max_distance: f32,
}

impl ColorErrorMetric {
    /// Normalises by the largest distance, which is that between green and blue.
    pub fn new() -> Self {
        let [green, blue] = [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|rgb| opponent_to_hunt_lab(rgb_to_opponent(rgb)));
        Self { inv_max_distance: compute_hyab_distance(std::array::from_fn(|axis| green[axis] - blue[axis])).recip() }
    }

    #[inline(always)]
    pub fn compute_error(self, difference: [f32; 3]) -> f32 {
        let distance = compute_hyab_distance(difference) * self.inv_max_distance;
        let above_knee =
            KNEE_ERROR + (distance - KNEE_DISTANCE_FRACTION) * ((1.0 - KNEE_ERROR) / (1.0 - KNEE_DISTANCE_FRACTION));
        if distance < KNEE_DISTANCE_FRACTION { distance * (KNEE_ERROR / KNEE_DISTANCE_FRACTION) } else { above_knee }
    }
}
