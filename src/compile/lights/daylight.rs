//! A clear-sky model: Rayleigh and aerosol scattering with ozone absorption on a spherical planet. Lengths are in km.
//!
//! Single scattering is integrated along each view ray. Multiple scattering is approximated as isotropic radiance.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{UVec2, Vec2, Vec3};
use rayon::prelude::*;

use crate::imaging::Image;
use crate::kernel::light::LatLongMap;
use crate::kernel::math::Rgb;
use crate::kernel::medium::HenyeyGreenstein;
use crate::kernel::sampling::warp;

const PLANET_RADIUS: f32 = 6360.0;
const ATMOSPHERE_HEIGHT: f32 = 60.0;
/// Scale heights of air (x) and aerosols (y): the height over which density falls by a factor of e.
const SCALE_HEIGHTS: Vec2 = Vec2::new(8.0, 1.2);
/// Vertical Rayleigh optical depth at 615, 550 and 465 nm.
const RAYLEIGH_OPTICAL_DEPTH: Rgb = Rgb::new(0.062, 0.097, 0.193);
/// Vertical optical depth of 300 Dobson units of ozone, assumed to have the density profile of air.
const OZONE_OPTICAL_DEPTH: Rgb = Rgb::new(0.036, 0.027, 0.003);
/// Ångström's law with an exponent of 1.3, relative to green.
const AEROSOL_SPECTRUM: Rgb = Rgb::new(0.865, 1.0, 1.244);
const AEROSOL_ALBEDO: f32 = 0.9;
const AEROSOL_PHASE_FUNCTION: HenyeyGreenstein = HenyeyGreenstein { anisotropy: 0.7 };
/// An even number of rows puts the horizon between two of them.
const SKY_MAP: LatLongMap = LatLongMap { texel_offset: 0, width: 64, height: 96 };
const RAY_MARCH_STEP_COUNT: u32 = 12;

/// The atmosphere under a sun of irradiance 1. Y is up, and the sun lies in the plane x = 0.
pub(super) struct Atmosphere {
    sun_direction: Vec3,
    aerosol_optical_depth: Rgb,
    ground_albedo: Rgb,
}

impl Atmosphere {
    /// The sun is towards +Z.
    pub(super) fn new(sin_elevation: f32, turbidity: f32, ground_albedo: Rgb) -> Self {
        let sun_direction = Vec3::new(0.0, sin_elevation, (1.0 - sin_elevation * sin_elevation).max(0.0).sqrt());
        Self {
            sun_direction,
            aerosol_optical_depth: AEROSOL_SPECTRUM * RAYLEIGH_OPTICAL_DEPTH.y * (turbidity - 1.0),
            ground_albedo: ground_albedo.min(Rgb::ONE),
        }
    }

    /// Returns the transmittance from the ground towards the sun.
    pub(super) fn eval_sun_transmittance(&self) -> Rgb {
        if self.sun_direction.y < 0.0 { Rgb::ZERO } else { self.eval_transmittance(0.0, self.sun_direction.y) }
    }

    /// Returns a latitude-longitude map of sky and ground radiance, scaled by `irradiance`.
    pub(super) fn bake_sky_map(&self, irradiance: Rgb) -> Image {
        let direction = |x, y| LatLongMap::uv_to_direction(SKY_MAP.patch_to_uv(UVec2::new(x, y), Vec2::ZERO));
        // The sky is symmetric about the sun's vertical plane.
        let columns = SKY_MAP.width / 2;
        let rows = SKY_MAP.height / 2;
        let sky: Vec<Rgb> = (0..columns * rows)
            .into_par_iter()
            .map(|i| self.eval_sky_radiance(direction(i % columns, i / columns).0))
            .collect();
        let texel_solid_angle = 2.0 * PI * PI / (columns * (SKY_MAP.height - 1)) as f32;
        let projected_solid_angle = |row| direction(0, row).0.y * direction(0, row).1 * texel_solid_angle;
        let sky_irradiance: Rgb =
            (0..).zip(&sky).map(|(i, radiance)| radiance * projected_solid_angle(i / columns)).sum();
        let ground_radiance =
            self.ground_albedo * (sky_irradiance + self.eval_sun_transmittance() * self.sun_direction.y) / PI;
        Image::from_fn(SKY_MAP.width, SKY_MAP.height, |x, y| {
            let radiance =
                if y < rows { sky[(y * columns + x.min(SKY_MAP.width - 1 - x)) as usize] } else { ground_radiance };
            (radiance * irradiance).into()
        })
    }

    fn compute_optical_depth(&self, columns: Vec2) -> Rgb {
        (RAYLEIGH_OPTICAL_DEPTH + OZONE_OPTICAL_DEPTH) * columns.x + self.aerosol_optical_depth * columns.y
    }

    /// Returns the transmittance from `height` to space, at zenith angle θ.
    fn eval_transmittance(&self, height: f32, cos_theta: f32) -> Rgb {
        (-self.compute_optical_depth(
            SCALE_HEIGHTS.map(|scale| compute_air_mass(height / scale, PLANET_RADIUS / scale, cos_theta)),
        ))
        .exp()
    }

    fn eval_sky_radiance(&self, view: Vec3) -> Rgb {
        let top = PLANET_RADIUS + ATMOSPHERE_HEIGHT;
        let length =
            (top * top - PLANET_RADIUS * PLANET_RADIUS * (1.0 - view.y * view.y)).sqrt() - PLANET_RADIUS * view.y;
        let cos_theta = view.dot(self.sun_direction);
        let phases = Vec2::new(
            0.75 * (1.0 + cos_theta * cos_theta) * warp::uniform_sphere_pdf(),
            AEROSOL_PHASE_FUNCTION.eval(cos_theta),
        );
        let mut radiance = Rgb::ZERO;
        let mut transmittance = Rgb::ONE;
        for step in 0..RAY_MARCH_STEP_COUNT {
            // Step length grows with distance, as density falls.
            let [start, end] =
                [step, step + 1].map(|edge| length * (edge as f32 / RAY_MARCH_STEP_COUNT as f32).powi(3));
            let (up, radius) = (Vec3::Y * PLANET_RADIUS + view * 0.5 * (start + end)).normalize_and_length();
            let height = (radius - PLANET_RADIUS).max(0.0);
            let columns = (-height / SCALE_HEIGHTS).exp() * (end - start) / SCALE_HEIGHTS;
            let rayleigh = RAYLEIGH_OPTICAL_DEPTH * columns.x;
            let aerosol = self.aerosol_optical_depth * AEROSOL_ALBEDO * columns.y;
            let sunlight = self.eval_transmittance(height, up.dot(self.sun_direction));
            let source = sunlight * (rayleigh * phases.x + aerosol * phases.y)
                + (rayleigh + aerosol) * self.estimate_multiple_scattering(up.dot(self.sun_direction));
            let depth = self.compute_optical_depth(columns).max(Rgb::splat(1e-12));
            let opacity = depth.map(|depth| -(-depth).exp_m1());
            radiance += transmittance * source * opacity / depth;
            transmittance *= 1.0 - opacity;
        }
        radiance
    }

    /// Estimates the mean radiance of light that was already scattered by the atmosphere or reflected by the ground.
    fn estimate_multiple_scattering(&self, cos_sun: f32) -> Rgb {
        let scattering = RAYLEIGH_OPTICAL_DEPTH
            + self.aerosol_optical_depth * AEROSOL_ALBEDO * (1.0 - AEROSOL_PHASE_FUNCTION.anisotropy);
        // The mean path length of diffuse light is about twice the vertical depth.
        let scattered = 1.0 - (-2.0 * scattering).exp();
        let atmosphere_radiance =
            self.eval_transmittance(SCALE_HEIGHTS.x, cos_sun) * scattered * warp::uniform_sphere_pdf();
        atmosphere_radiance + self.ground_albedo * self.eval_transmittance(0.0, cos_sun) * cos_sun.max(0.0) / (2.0 * PI)
    }
}

/// Returns the air mass along a ray to space, relative to the vertical from the ground, by Schüler's (2012)
/// approximation of the Chapman function. `height` and the planet's `radius` are in scale heights.
fn compute_air_mass(height: f32, radius: f32, cos_theta: f32) -> f32 {
    let grazing = (FRAC_PI_2 * (radius + height)).sqrt();
    let outward_air_mass = grazing / ((grazing - 1.0) * cos_theta.abs() + 1.0) * (-height).exp();
    if cos_theta >= 0.0 {
        return outward_air_mass;
    }
    // A descending ray crosses the whole chord through its lowest point, minus the part behind its origin.
    let min_height = (1.0 - cos_theta * cos_theta).max(0.0).sqrt() * (radius + height) - radius;
    2.0 * grazing * (-min_height).min(30.0).exp() - outward_air_mass
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_low_turbidity_atmosphere(elevation_degrees: f32) -> Atmosphere {
        Atmosphere::new(elevation_degrees.to_radians().sin(), 2.0, Rgb::splat(0.2))
    }

    #[test]
    fn zenith_is_blue_and_setting_sun_is_red() {
        let vertical =
            (-(RAYLEIGH_OPTICAL_DEPTH + OZONE_OPTICAL_DEPTH + AEROSOL_SPECTRUM * RAYLEIGH_OPTICAL_DEPTH.y)).exp();
        assert!(build_low_turbidity_atmosphere(90.0).eval_sun_transmittance().abs_diff_eq(vertical, 1e-5));
        let zenith = build_low_turbidity_atmosphere(45.0).eval_sky_radiance(Vec3::Y);
        assert!(zenith.z > 1.8 * zenith.x, "{zenith}");
        let sunset = build_low_turbidity_atmosphere(2.0).eval_sun_transmittance();
        assert!(sunset.x > 5.0 * sunset.z, "{sunset}");
    }

    #[test]
    fn ground_irradiance_is_most_of_incident_irradiance() {
        for elevation in [30.0f32, 60.0, 90.0] {
            let ground_radiance =
                build_low_turbidity_atmosphere(elevation).bake_sky_map(Rgb::ONE).pixel(0, SKY_MAP.height - 1)[1];
            let irradiance_fraction = ground_radiance * PI / 0.2 / elevation.to_radians().sin();
            assert!((0.75..1.0).contains(&irradiance_fraction), "{irradiance_fraction} at {elevation}");
        }
    }

    #[test]
    fn sky_radiance_is_finite_with_sun_below_horizon() {
        let max_radiance = |elevation| {
            let pixels = build_low_turbidity_atmosphere(elevation).bake_sky_map(Rgb::ONE).pixels;
            assert!(pixels.as_flattened().iter().all(|value| value.is_finite() && *value >= 0.0));
            pixels.as_flattened().iter().copied().fold(0.0, f32::max)
        };
        assert!(max_radiance(-3.0) > 1e-4);
        assert_eq!(max_radiance(-90.0), 0.0);
    }
}
