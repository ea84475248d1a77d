//! Samples one wavelength for a path that hits a dispersive dielectric, by inverting a piecewise-linear cdf.
//!
//! The RGB weight of wavelength λ is rgb(λ) / pdf(λ), with pdf(λ) proportional to r(λ) + g(λ) + b(λ).

use glam::Vec4;

use crate::kernel::math::Rgb;

/// The wavelength in nanometres and its red, green and blue weights, at uniform steps of the cdf. The weights are the
/// CIE 1931 observer under D65 in linear sRGB, with negative lobes clamped to 0 and each channel scaled to mean 1.
#[rustfmt::skip]
const WAVELENGTH_KNOTS: [[f32; 4]; 33] = [
    [400.0, 0.329893, 0.0, 2.669645], [425.6, 0.302184, 0.0, 2.697362], [433.4, 0.277028, 0.0, 2.722524],
    [439.2, 0.250465, 0.0, 2.749094], [444.2, 0.218116, 0.0, 2.781451], [449.0, 0.175555, 0.0, 2.824023],
    [453.8, 0.120042, 0.0, 2.87955], [458.8, 0.043819, 0.0, 2.955792], [464.2, 0.0, 0.0, 2.999622],
    [470.6, 0.0, 0.095927, 2.903755], [478.4, 0.0, 0.47371, 2.526211], [488.6, 0.0, 1.232304, 1.768095],
    [500.9, 0.0, 2.260081, 0.740966], [511.8, 0.0, 2.884706, 0.116734], [520.8, 0.0, 3.001514, 0.0],
    [528.5, 0.0, 3.001514, 0.0], [535.5, 0.0, 3.001514, 0.0], [542.6, 0.0, 3.001514, 0.0],
    [549.8, 0.0, 3.001514, 0.0], [557.3, 0.367119, 2.634071, 0.0], [564.2, 0.874107, 2.126635, 0.0],
    [570.7, 1.314056, 1.686298, 0.0], [576.9, 1.695102, 1.304915, 0.0], [582.8, 2.025474, 0.974251, 0.0],
    [588.7, 2.322417, 0.677046, 0.0], [594.8, 2.585269, 0.413962, 0.0], [600.9, 2.796446, 0.202598, 0.0],
    [607.1, 2.972961, 0.025927, 0.0], [613.8, 2.998865, 0.0, 0.0], [621.1, 2.998865, 0.0, 0.0],
    [630.2, 2.998865, 0.0, 0.0], [643.3, 2.998865, 0.0, 0.0], [700.0, 2.998865, 0.0, 0.0],
];

/// Returns a wavelength in nanometres, increasing with `u`, and its non-negative RGB weight, whose mean over `u` is 1.
#[inline]
pub fn sample_wavelength(u: f32) -> (f32, Rgb) {
    let position = u * (WAVELENGTH_KNOTS.len() - 1) as f32;
    let index = (position as usize).min(WAVELENGTH_KNOTS.len() - 2);
    let knot = Vec4::from(WAVELENGTH_KNOTS[index]).lerp(WAVELENGTH_KNOTS[index + 1].into(), position - index as f32);
    (knot.x, Rgb::new(knot.y, knot.z, knot.w))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wavelength_weights_average_to_white_and_peak_in_expected_channels() {
        let samples: Vec<_> = (0..1024).map(|i| sample_wavelength((i as f32 + 0.5) / 1024.0)).collect();
        let mean = samples.iter().map(|(_, color)| color.as_dvec3()).sum::<glam::DVec3>() / 1024.0;
        assert!(mean.abs_diff_eq(glam::DVec3::ONE, 2e-6), "mean = {mean}, expected 1");
        assert!(samples.iter().all(|(_, color)| color.min_element() >= 0.0));
        for (wavelength, channel) in [(450.0, 2), (535.0, 1), (620.0, 0)] {
            let (_, color) = samples.iter().find(|(sampled, _)| *sampled >= wavelength).unwrap();
            assert_eq!(color.max_position(), channel);
        }
    }
}
