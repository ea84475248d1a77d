//! Thin-film interference, integrated over the spectrum in Fourier space (Belcour and Barla, "A Practical Extension to
//! Microfacet Theory for the Modeling of Varying Iridescence", 2017), with the unpolarised Schlick reflectances of
//! `KHR_materials_iridescence`.
//!
//! With amplitudes r1 and r2 at the two faces and ρ = r1 r2, Airy's formula is 1 - R = (1 - r1²) (1 - r2²) / (1 - ρ²) ×
//! (1 + 2 Σ (-ρ)^m cos mδ), where δ = 2π × optical path difference / λ. The first two terms of the sum are used.

use glam::{Mat3A, Vec4};

use crate::kernel::bsdf::fresnel;
use crate::kernel::math::Rgb;
use crate::kernel::math::float::{cos, exp, sqrt, square};

/// The CIE 1931 observer as Gaussians in wavenumber, for X, Y, Z and the second peak of X: their means in radians per
/// nanometre, half their variances, and their areas.
const OBSERVER_MEANS: Vec4 = Vec4::new(0.010_562, 0.011_280, 0.013_876, 0.014_074);
const OBSERVER_HALF_VARIANCES: Vec4 = Vec4::new(1.7085e-7, 3.6733e-7, 2.6104e-7, 1.7877e-7);
const OBSERVER_AREAS: Vec4 = Vec4::new(0.8466, 1.0002, 1.0011, 0.1539);
const LINEAR_SRGB_FROM_XYZ: Mat3A = Mat3A::from_cols(
    Rgb::new(3.2405, -0.9693, 0.0556),
    Rgb::new(-1.5371, 1.8760, -0.2040),
    Rgb::new(-0.4985, 0.0416, 1.0572),
);
/// In nanometres. Interference has averaged out long before this optical path difference.
const MAX_PATH_DIFFERENCE: f32 = 1e5;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ThinFilm {
    /// The fraction of the surface that the film covers.
    pub weight: f32,
    pub ior: f32,
    /// In nanometres.
    pub thickness: f32,
}

impl ThinFilm {
    #[inline]
    pub(super) fn is_present(&self) -> bool {
        self.weight > 0.0 && self.thickness > 0.0
    }

    /// Returns the reflectance of a substrate that is partly covered by the film. Without it, the substrate reflects
    /// `reflectance` at `cos_theta` and `f0` at normal incidence.
    #[inline]
    pub(super) fn apply(&self, reflectance: Rgb, f0: Rgb, cos_theta: f32) -> Rgb {
        if self.is_present() {
            reflectance.lerp(self.eval_reflectance(f0, cos_theta), self.weight)
        } else {
            reflectance
        }
    }

    #[inline(never)]
    fn eval_reflectance(&self, substrate_f0: Rgb, cos_theta: f32) -> Rgb {
        let cos_theta_film = fresnel::eval_dielectric(cos_theta, self.ior).cos_theta_t;
        if cos_theta_film == 0.0 {
            return Rgb::ONE;
        }
        let eval_amplitude = |normal_amplitude: Rgb, cos_theta: f32| {
            fresnel::eval_schlick(cos_theta, normal_amplitude * normal_amplitude).map(sqrt).copysign(normal_amplitude)
        };
        // The substrate's index is (1 + q) / (1 - q), where q = sqrt(F0).
        let q = substrate_f0.map(sqrt);
        let scaled_film_ior = self.ior * (1.0 - q);
        let outer = eval_amplitude(Rgb::splat((1.0 - self.ior) / (1.0 + self.ior)), cos_theta);
        let inner = eval_amplitude((scaled_film_ior - (1.0 + q)) / (scaled_film_ior + (1.0 + q)), cos_theta_film);
        let round_trip = outer * inner;
        let mean_transmittance =
            (1.0 - outer * outer) * (1.0 - inner * inner) / (1.0 - round_trip * round_trip).max(Rgb::splat(1e-6));

        let path_difference = (2.0 * self.ior * self.thickness * cos_theta_film).min(MAX_PATH_DIFFERENCE);
        let [first_harmonic, second_harmonic] = integrate_harmonics(path_difference);
        let interference = 1.0 + 2.0 * round_trip * (round_trip * second_harmonic - first_harmonic);
        (1.0 - mean_transmittance * interference).clamp(Rgb::ZERO, Rgb::ONE)
    }
}

/// Returns the colours of the spectra cos δ and cos 2δ, relative to that of a constant spectrum.
fn integrate_harmonics(path_difference: f32) -> [Rgb; 2] {
    let convert_to_rgb = |gaussians: Vec4| {
        let [x, y, z, second_x] = (gaussians * OBSERVER_AREAS).to_array();
        LINEAR_SRGB_FROM_XYZ * Rgb::new(x + second_x, y, z)
    };
    let cosines = (OBSERVER_MEANS * path_difference).map(cos);
    let envelopes = (OBSERVER_HALF_VARIANCES * -square(path_difference)).map(exp);
    let second_harmonics = (2.0 * cosines * cosines - 1.0) * envelopes.map(|envelope| square(square(envelope)));
    [cosines * envelopes, second_harmonics].map(|gaussians| convert_to_rgb(gaussians) / convert_to_rgb(Vec4::ONE))
}
