//! From scene radiance to display values: white balance, bloom, exposure and tone mapping, in that order.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bloom::apply_bloom;
use super::color_space::compute_white_balance;
use super::image::{Image, luminance};
use super::tone_mapping::ToneMap;

/// Keeps the squares in the tone curves finite.
const MAX_EXPOSED_VALUE: f32 = 1e15;
const MIDDLE_GRAY: f32 = 0.18;
/// Automatic exposure ignores this fraction of the pixels at each end of the histogram.
const TRIMMED_FRACTION: f64 = 0.1;
/// Automatic exposure ignores pixels whose alpha is lower.
const MIN_METERED_ALPHA: f32 = 0.5;

/// How a linear image is shown on a screen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Look {
    /// In stops: each doubles the brightness. Default 0.
    pub exposure: f32,
    /// Applied after the exposure. Default `Clamp`.
    pub tone_map: ToneMap,
    /// Whether the image is first scaled so that its typical luminance is middle grey. Default false.
    pub auto_exposure: bool,
    /// The colour temperature, in kelvin, of the light that appears white. Default 6500, which changes nothing.
    pub white_balance: f32,
    /// The fraction of each pixel's light that is spread over its surroundings. Default 0.
    pub bloom: f32,
}

impl Default for Look {
    fn default() -> Self {
        Self { exposure: 0.0, tone_map: ToneMap::Clamp, auto_exposure: false, white_balance: 6500.0, bloom: 0.0 }
    }
}

impl Look {
    pub(crate) const WHITE_BALANCE_RANGE: RangeInclusive<f32> = 2000.0..=15000.0;

    /// Returns the linear display color, from 0 to 1, for the scene color `color`. It applies only the exposure and the
    /// tone map; [`Image::apply`] applies all fields.
    #[inline]
    pub fn apply(&self, color: [f32; 3]) -> [f32; 3] {
        self.tone_map.apply(self.apply_exposure(color)).into()
    }

    #[inline]
    fn apply_exposure(&self, color: [f32; 3]) -> Vec3A {
        let gain = self.exposure.exp2();
        // The comparison maps NaN to black.
        color.map(|value| if value > 0.0 { (value * gain).min(MAX_EXPOSED_VALUE) } else { 0.0 }).into()
    }
}

/// An image after the parts of a [`Look`] that precede the tone map.
pub(super) struct DisplayImage<'a> {
    image: Cow<'a, Image>,
    /// Its `exposure` includes the automatic exposure.
    look: Look,
}

impl<'a> DisplayImage<'a> {
    pub fn new(image: &'a Image, look: &Look) -> Self {
        let mut image = Cow::Borrowed(image);
        let neutral_kelvin = Look::default().white_balance;
        if look.white_balance != neutral_kelvin {
            let matrix = compute_white_balance(look.white_balance.into(), neutral_kelvin.into()).as_mat3();
            image.to_mut().pixels.par_iter_mut().for_each(|pixel| *pixel = (matrix * Vec3::from(*pixel)).into());
        }
        let metered_stops = if look.auto_exposure { compute_auto_exposure(&image) } else { 0.0 };
        if look.bloom > 0.0 {
            apply_bloom(image.to_mut(), look.bloom);
        }
        Self { image, look: Look { exposure: look.exposure + metered_stops, ..*look } }
    }

    /// Returns the linear display color of a pixel, composited over black.
    pub fn get_opaque_pixel(&self, index: usize) -> [f32; 3] {
        self.look.apply(self.image.pixels[index])
    }

    /// Returns the linear display color of a pixel with straight alpha. Straight alpha cannot hold more light than
    /// coverage, so alpha is raised where it must be for the light to survive, as in a glow or a caustic.
    pub fn get_straight_pixel(&self, index: usize) -> [f32; 4] {
        let color = self.look.apply_exposure(self.image.pixels[index]);
        let alpha = self.image.coverage(index).max(color.max_element()).min(1.0);
        self.look.tone_map.apply(if alpha > 0.0 { color / alpha } else { color }).extend(alpha).into()
    }
}

/// Returns the stops that take the trimmed geometric mean of the luminance to middle grey, or 0 for a black image.
fn compute_auto_exposure(image: &Image) -> f32 {
    let metered_indices = (0..image.pixels.len()).filter(|&index| image.coverage(index) >= MIN_METERED_ALPHA);
    let mut stops: Vec<_> = metered_indices
        .map(|index| luminance(image.straight(index)).log2())
        .filter(|stops| stops.is_finite())
        .collect();
    stops.par_sort_unstable_by(f32::total_cmp);
    let trimmed_count = (stops.len() as f64 * TRIMMED_FRACTION) as usize;
    let central_stops = &stops[trimmed_count..stops.len() - trimmed_count];
    if central_stops.is_empty() {
        return 0.0;
    }
    let mean_stops = central_stops.iter().copied().map(f64::from).sum::<f64>() / central_stops.len() as f64;
    MIDDLE_GRAY.log2() - mean_stops as f32
}

impl Image {
    /// Applies `look` in place. The result is what a PNG file would hold, in linear RGB and before quantization.
    pub fn apply(&mut self, look: &Look) {
        let display_image = DisplayImage::new(self, look);
        let map_pixel = |index| {
            let [red, green, blue, alpha] = display_image.get_straight_pixel(index);
            ([red, green, blue].map(|value| value * alpha), alpha)
        };
        let (pixels, alpha) = (0..self.pixels.len()).into_par_iter().map(map_pixel).unzip();
        self.pixels = pixels;
        self.alpha = self.alpha.is_some().then_some(alpha);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tone_map_gray(tone_map: ToneMap, exposure: f32, value: f32) -> f32 {
        Look { exposure, tone_map, ..Look::default() }.apply([value; 3])[1]
    }

    #[test]
    fn tone_curves_match_documented_values() {
        assert_eq!(tone_map_gray(ToneMap::Clamp, 1.0, 0.25), 0.5);
        assert!((tone_map_gray(ToneMap::Reinhard, 0.0, 3.0) - 0.75).abs() < 1e-6);
        assert!((tone_map_gray(ToneMap::Filmic, 0.0, 0.18) - 0.18).abs() < 1e-3);
        // AgX puts middle grey at half of the display's code range.
        assert!((tone_map_gray(ToneMap::AgX, 0.0, 0.18).powf(1.0 / 2.2) - 0.5).abs() < 5e-3);
    }

    #[test]
    fn pbr_neutral_keeps_base_colors_and_compresses_highlights() {
        let look = Look { tone_map: ToneMap::PbrNeutral, ..Look::default() };
        assert!(Vec3::from(look.apply([0.74, 0.34, 0.14])).abs_diff_eq(Vec3::new(0.7, 0.3, 0.1), 1e-6));
        // The peak 1 becomes 1 - 0.24² / 0.48 = 0.88, and the other channels 0.88 (1 - 1 / 1.018).
        assert!(Vec3::from(look.apply([1.0, 0.0, 0.0])).abs_diff_eq(Vec3::new(0.88, 0.01556, 0.01556), 1e-5));
    }

    #[test]
    fn tone_curves_are_monotonic_and_handle_non_finite_input() {
        for tone_map in [ToneMap::Clamp, ToneMap::Reinhard, ToneMap::Filmic, ToneMap::AgX, ToneMap::PbrNeutral] {
            let ramp: Vec<f32> =
                (-40..40).map(|step| tone_map_gray(tone_map, 0.0, (step as f32 / 4.0).exp2())).collect();
            assert!(ramp.is_sorted(), "{tone_map:?}");
            assert_eq!([f32::NAN, -1.0, 0.0].map(|value| tone_map_gray(tone_map, 0.0, value)), [0.0; 3]);
            // The fit of AgX's sigmoid ends at 0.9986, before the display gamma.
            let min_white = if tone_map == ToneMap::AgX { 0.996 } else { 0.999 };
            assert!(tone_map_gray(tone_map, 0.0, f32::INFINITY) > min_white, "{tone_map:?}");
        }
    }

    #[test]
    fn auto_exposure_meters_middle_gray_at_any_scale_and_ignores_lights() {
        for scale in [1e-6, 1.0, 1e6] {
            let mut image = Image::from_fn(20, 1, |x, _| [if x == 0 { 1e4 * scale } else { scale }; 3]);
            image.apply(&Look { auto_exposure: true, exposure: 1.0, ..Look::default() });
            assert!((image.pixels[5][1] - 2.0 * MIDDLE_GRAY).abs() < 1e-4, "scale = {scale}: {:?}", image.pixels[5]);
        }
    }

    #[test]
    fn light_without_coverage_survives_straight_alpha() {
        let glow = [0.4, 0.2, 0.1];
        let mut image = Image { alpha: Some(vec![0.0, 0.01, 0.8]), ..Image::from_fn(3, 1, |_, _| glow) };
        image.apply(&Look::default());
        assert!(image.pixels.iter().all(|&pixel| Vec3::from(pixel).abs_diff_eq(glow.into(), 1e-6)), "{image:?}");
        assert_eq!(image.alpha.unwrap(), [0.4, 0.4, 0.8]);
    }
}
