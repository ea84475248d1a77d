//! The sky of Hošek and Wilkie, "An Analytic Model for Full Spectral Sky-Dome Radiance" (2012), with its sun.
//!
//! The sun's irradiance is E₀ exp(-τ_air mᵖ - τ_aerosol m), where m is the relative air mass. The constants are a
//! least-squares fit to Mitsuba 3.10's `sunsky`, within 3% from an elevation of 12° up.

use glam::{UVec2, Vec2, Vec3};
use hw_skymodel::rgb::{Channel, SkyParams, SkyState};

use crate::imaging::Image;
use crate::kernel::light::LatLongMap;
use crate::kernel::math::Rgb;
use crate::scene::SkyModel;

/// An even number of rows puts the horizon between two of them, 0.7° apart.
const SKY_MAP: LatLongMap = LatLongMap { texel_offset: 0, width: 256, height: 256 };
/// The integral of the CIE luminance function, in nanometres. The model's RGB data are not divided by it.
const CIE_Y_INTEGRAL: f32 = 106.75;

/// E₀, in W / (m² nm).
const EXTRATERRESTRIAL_IRRADIANCE: Rgb = Rgb::new(1.6622, 1.5675, 1.4052);
const AIR_OPTICAL_DEPTH: Rgb = Rgb::new(0.0521, 0.1578, 0.2908);
/// p, which accounts for the width of each channel's band.
const AIR_MASS_EXPONENT: Rgb = Rgb::new(1.0862, 0.9253, 1.0343);
/// τ_aerosol in green, at turbidity 1 to 10.
const AEROSOL_OPTICAL_DEPTHS: [f32; 10] = [0.0, 0.0117, 0.0307, 0.0612, 0.0932, 0.1161, 0.1522, 0.211, 0.3087, 0.4675];
/// τ_aerosol relative to green.
const AEROSOL_SPECTRUM: Rgb = Rgb::new(0.9368, 1.0, 0.9408);

/// Sun and sky for a `Daylight` of irradiance 1. Y is up, and the sun lies in the plane x = 0, towards +Z.
pub(super) struct HosekWilkieSky {
    sin_elevation: f32,
    params: SkyParams,
}

impl HosekWilkieSky {
    /// `turbidity` is from 1 to 10.
    pub(super) fn new(sin_elevation: f32, turbidity: f32, ground_albedo: Rgb) -> Self {
        let sin_elevation = sin_elevation.clamp(-1.0, 1.0);
        let elevation = sin_elevation.asin().min(std::f32::consts::FRAC_PI_2);
        let albedo = ground_albedo.min(Rgb::ONE).to_array();
        Self { sin_elevation, params: SkyParams { elevation, turbidity, albedo } }
    }

    /// Returns the irradiance on a surface that faces the sun.
    pub(super) fn eval_sun_irradiance(&self) -> Rgb {
        if self.sin_elevation < 0.0 {
            return Rgb::ZERO;
        }
        // Kasten's (1966) formula.
        let air_mass = (self.sin_elevation + 0.15 * (self.params.elevation.to_degrees() + 3.885).powf(-1.253)).recip();
        let position = self.params.turbidity - 1.0;
        let index = (position as usize).min(AEROSOL_OPTICAL_DEPTHS.len() - 2);
        let fraction = position - index as f32;
        let aerosol_depth =
            AEROSOL_OPTICAL_DEPTHS[index] * (1.0 - fraction) + AEROSOL_OPTICAL_DEPTHS[index + 1] * fraction;
        let optical_depth = AIR_OPTICAL_DEPTH * AIR_MASS_EXPONENT.map(|exponent| air_mass.powf(exponent))
            + AEROSOL_SPECTRUM * aerosol_depth * air_mass;
        EXTRATERRESTRIAL_IRRADIANCE * (-optical_depth).exp() / SkyModel::HOSEK_WILKIE_IRRADIANCE
    }

    /// Returns a latitude-longitude map of the sky's radiance, scaled by `irradiance`.
    pub(super) fn bake_sky_map(&self, irradiance: Rgb) -> Image {
        // The model rejects a sun below the horizon.
        let Ok(state) = SkyState::new(&self.params) else { return Image::from_fn(1, 1, |_, _| [0.0; 3]) };
        let sun_direction = Vec3::new(0.0, self.sin_elevation, self.params.elevation.cos());
        let scale = irradiance / (CIE_Y_INTEGRAL * SkyModel::HOSEK_WILKIE_IRRADIANCE);
        Image::from_fn(SKY_MAP.width, SKY_MAP.height, |x, y| {
            let (direction, _) = LatLongMap::uv_to_direction(SKY_MAP.patch_to_uv(UVec2::new(x, y), Vec2::ZERO));
            if direction.y < 0.0 {
                return [0.0; 3];
            }
            let zenith_angle = direction.y.min(1.0).acos();
            let sun_angle = direction.dot(sun_direction).clamp(-1.0, 1.0).acos();
            let radiance =
                [Channel::R, Channel::G, Channel::B].map(|channel| state.radiance(zenith_angle, sun_angle, channel));
            (Rgb::from(radiance).max(Rgb::ZERO) * scale).into()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MITSUBA_UNITS: Rgb = Rgb::splat(SkyModel::HOSEK_WILKIE_IRRADIANCE);

    #[test]
    #[expect(clippy::approx_constant, reason = "one measured value is close to π / 3")]
    fn sun_irradiance_matches_mitsuba_3_10() {
        for (elevation, turbidity, expected) in [
            (88.0_f32, 1.0, [1.5613, 1.3256, 1.0471]),
            (12.0, 3.0, [1.0829, 0.6983, 0.29]),
            (35.0, 10.0, [0.7179, 0.536, 0.3877]),
        ] {
            let sky = HosekWilkieSky::new(elevation.to_radians().sin(), turbidity, Rgb::ZERO);
            let ratio = sky.eval_sun_irradiance() * MITSUBA_UNITS / Rgb::from(expected);
            assert!(ratio.abs_diff_eq(Rgb::ONE, 0.02), "ratio = {ratio} at elevation = {elevation}");
        }
    }

    #[test]
    fn zenith_radiance_matches_mitsuba_3_10() {
        let zenith = HosekWilkieSky::new(0.8, 4.5, Rgb::splat(0.3)).bake_sky_map(MITSUBA_UNITS).pixel(0, 0);
        let ratio = Rgb::from(zenith) / Rgb::new(0.0456168, 0.0644626, 0.109528);
        assert!(ratio.abs_diff_eq(Rgb::ONE, 0.002), "ratio = {ratio}");
    }

    #[test]
    fn sky_is_black_only_after_sunset() {
        for (sin_elevation, is_lit) in [(-0.01, false), (0.0, true), (1.000001, true)] {
            let sky = HosekWilkieSky::new(sin_elevation, 10.0, Rgb::splat(2.0));
            assert_eq!(sky.bake_sky_map(Rgb::ONE).pixel(0, 0)[2] > 0.0, is_lit, "sin_elevation = {sin_elevation}");
            assert_eq!(sky.eval_sun_irradiance().x > 0.0, is_lit, "sin_elevation = {sin_elevation}");
        }
    }
}
