//! Conversion of spectra to linear sRGB.

use glam::{DMat3, DVec3, DVec4};

const RGB_FROM_XYZ: DMat3 = DMat3::from_cols_array(&[
    3.240479, -0.969256, 0.055648, -1.537150, 1.875991, -0.204043, -0.498535, 0.041556, 1.057311,
]);

/// The ends of the visible range, in nanometres.
pub const VISIBLE_RANGE_NM: [f64; 2] = [360.0, 830.0];
const CIE_TABLE_STEP_NM: f64 = 5.0;

/// The CIE 1931 observer (x, y, z) and illuminant D65, across the visible range.
#[rustfmt::skip]
const CIE_XYZ_D65_TABLE: [[f64; 4]; 95] = [
    [0.00013, 0.0, 0.00061, 46.64], [0.00023, 0.00001, 0.00109, 49.36], [0.00041, 0.00001, 0.00195, 52.09],
    [0.00074, 0.00002, 0.00349, 51.03], [0.00137, 0.00004, 0.00645, 49.98], [0.00224, 0.00006, 0.01055, 52.31],
    [0.00424, 0.00012, 0.02005, 54.65], [0.00765, 0.00022, 0.03621, 68.70], [0.01431, 0.0004, 0.06785, 82.75],
    [0.02319, 0.00064, 0.1102, 87.12], [0.04351, 0.00121, 0.2074, 91.49], [0.07763, 0.00218, 0.3713, 92.46],
    [0.13438, 0.004, 0.6456, 93.43], [0.21477, 0.0073, 1.03905, 90.06], [0.2839, 0.0116, 1.3856, 86.68],
    [0.3285, 0.01684, 1.62296, 95.77], [0.34828, 0.023, 1.74706, 104.87], [0.34806, 0.0298, 1.7826, 110.94],
    [0.3362, 0.038, 1.77211, 117.01], [0.3187, 0.048, 1.7441, 117.41], [0.2908, 0.06, 1.6692, 117.81],
    [0.2511, 0.0739, 1.5281, 116.34], [0.19536, 0.09098, 1.28764, 114.86], [0.1421, 0.1126, 1.0419, 115.39],
    [0.09564, 0.13902, 0.81295, 115.92], [0.05795, 0.1693, 0.6162, 112.37], [0.03201, 0.20802, 0.46518, 108.81],
    [0.0147, 0.2586, 0.3533, 109.08], [0.0049, 0.323, 0.272, 109.35], [0.0024, 0.4073, 0.2123, 108.58],
    [0.0093, 0.503, 0.1582, 107.80], [0.0291, 0.6082, 0.1117, 106.30], [0.06327, 0.71, 0.07825, 104.79],
    [0.1096, 0.7932, 0.05725, 106.24], [0.1655, 0.862, 0.04216, 107.69], [0.22575, 0.91485, 0.02984, 106.05],
    [0.2904, 0.954, 0.0203, 104.41], [0.3597, 0.9803, 0.0134, 104.23], [0.43345, 0.99495, 0.00875, 104.05],
    [0.51205, 1.0, 0.00575, 102.02], [0.5945, 0.995, 0.0039, 100.00], [0.6784, 0.9786, 0.00275, 98.17],
    [0.7621, 0.952, 0.0021, 96.33], [0.8425, 0.9154, 0.0018, 96.06], [0.9163, 0.87, 0.00165, 95.79],
    [0.9786, 0.8163, 0.0014, 92.24], [1.0263, 0.757, 0.0011, 88.69], [1.0567, 0.6949, 0.001, 89.35],
    [1.0622, 0.631, 0.0008, 90.01], [1.0456, 0.5668, 0.0006, 89.80], [1.0026, 0.503, 0.00034, 89.60],
    [0.9384, 0.4412, 0.00024, 88.65], [0.85445, 0.381, 0.00019, 87.70], [0.7514, 0.321, 0.0001, 85.49],
    [0.6424, 0.265, 0.00005, 83.29], [0.5419, 0.217, 0.00003, 83.49], [0.4479, 0.175, 0.00002, 83.70],
    [0.3608, 0.1382, 0.00001, 81.86], [0.2835, 0.107, 0.0, 80.03], [0.2187, 0.0816, 0.0, 80.12],
    [0.1649, 0.061, 0.0, 80.21], [0.1212, 0.04458, 0.0, 81.25], [0.0874, 0.032, 0.0, 82.28],
    [0.0636, 0.0232, 0.0, 80.28], [0.04677, 0.017, 0.0, 78.28], [0.0329, 0.01192, 0.0, 74.00],
    [0.0227, 0.00821, 0.0, 69.72], [0.01584, 0.00572, 0.0, 70.67], [0.01136, 0.0041, 0.0, 71.61],
    [0.00811, 0.00293, 0.0, 72.98], [0.00579, 0.00209, 0.0, 74.35], [0.00411, 0.00148, 0.0, 67.98],
    [0.0029, 0.00105, 0.0, 61.60], [0.00205, 0.00074, 0.0, 65.74], [0.00144, 0.00052, 0.0, 69.89],
    [0.001, 0.00036, 0.0, 72.49], [0.00069, 0.00025, 0.0, 75.09], [0.00048, 0.00017, 0.0, 69.34],
    [0.00033, 0.00012, 0.0, 63.59], [0.00023, 0.00008, 0.0, 55.01], [0.00017, 0.00006, 0.0, 46.42],
    [0.00012, 0.00004, 0.0, 56.61], [0.00008, 0.00003, 0.0, 66.81], [0.00006, 0.00002, 0.0, 65.09],
    [0.00004, 0.00001, 0.0, 63.38], [0.00003, 0.00001, 0.0, 63.84], [0.00002, 0.00001, 0.0, 64.30],
    [0.00001, 0.00001, 0.0, 61.88], [0.00001, 0.0, 0.0, 59.45], [0.00001, 0.0, 0.0, 55.71],
    [0.00001, 0.0, 0.0, 51.96], [0.0, 0.0, 0.0, 54.70], [0.0, 0.0, 0.0, 57.44],
    [0.0, 0.0, 0.0, 58.88], [0.0, 0.0, 0.0, 60.31],
];

fn interpolate_cie_table(nanometres: f64) -> DVec4 {
    let position = (nanometres - VISIBLE_RANGE_NM[0]) / CIE_TABLE_STEP_NM;
    let index = (position as usize).min(CIE_XYZ_D65_TABLE.len() - 2);
    DVec4::from(CIE_XYZ_D65_TABLE[index]).lerp(CIE_XYZ_D65_TABLE[index + 1].into(), position - index as f64)
}

/// Integrates `value` over the visible range, scaled so that a value of 1 everywhere has luminance 1.
fn spectrum_to_rgb(value: impl Fn(f64) -> f64, illuminant: impl Fn(DVec4) -> f64) -> DVec3 {
    let mut xyz = DVec3::ZERO;
    let mut white_luminance = 0.0;
    for step in 0..(VISIBLE_RANGE_NM[1] - VISIBLE_RANGE_NM[0]) as u32 {
        let nanometres = VISIBLE_RANGE_NM[0] + f64::from(step) + 0.5;
        let row = interpolate_cie_table(nanometres);
        let response = row.truncate() * illuminant(row);
        xyz += response * value(nanometres);
        white_luminance += response.y;
    }
    RGB_FROM_XYZ * xyz / white_luminance
}

/// Returns the colour of an emission `spectrum`, a function of nanometres. Negative channels are clamped to zero.
pub fn emission_to_rgb(spectrum: impl Fn(f64) -> f64) -> [f32; 3] {
    spectrum_to_rgb(spectrum, |_| 1.0).max(DVec3::ZERO).as_vec3().to_array()
}

/// Returns the colour of a reflectance `spectrum` under D65. Negative channels are clamped to zero.
pub fn reflectance_to_rgb(spectrum: impl Fn(f64) -> f64) -> [f32; 3] {
    spectrum_to_rgb(spectrum, |row| row.w).max(DVec3::ZERO).as_vec3().to_array()
}

/// Planck's law, in W / (m² sr nm).
pub fn eval_blackbody(kelvin: f64, nanometres: f64) -> f64 {
    const FIRST_RADIATION_CONSTANT: f64 = 1.191_042_972e-16;
    const SECOND_RADIATION_CONSTANT: f64 = 1.438_776_877e-2;
    let metres = nanometres * 1e-9;
    1e-9 * FIRST_RADIATION_CONSTANT / (metres.powi(5) * (SECOND_RADIATION_CONSTANT / (metres * kelvin)).exp_m1())
}

/// Returns the colour of a black body, normalised to luminance 1.
pub fn blackbody_to_rgb(kelvin: f64) -> [f32; 3] {
    let rgb = spectrum_to_rgb(|nanometres| eval_blackbody(kelvin, nanometres), |_| 1.0).max(DVec3::ZERO);
    (rgb / (RGB_FROM_XYZ.inverse() * rgb).y).as_vec3().to_array()
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    #[test]
    fn a_flat_reflectance_is_white() {
        assert!(Vec3::from(reflectance_to_rgb(|_| 1.0)).abs_diff_eq(Vec3::ONE, 2e-3));
    }

    #[test]
    fn illuminant_a_has_its_published_chromaticity() {
        let xyz = RGB_FROM_XYZ.inverse() * Vec3::from(blackbody_to_rgb(2856.0)).as_dvec3();
        assert!((xyz.y - 1.0).abs() < 1e-6);
        assert!((xyz / xyz.element_sum()).truncate().abs_diff_eq(glam::dvec2(0.44757, 0.40745), 5e-4));
    }
}
