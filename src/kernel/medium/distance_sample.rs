//! The result of free-flight distance sampling.

use crate::kernel::math::Rgb;

/// A sampled scattering event along a ray, or its absence.
#[derive(Clone, Copy, Debug)]
pub struct DistanceSample {
    /// The scattering distance, or `None` if the ray reached `t_max` or was absorbed.
    pub distance: Option<f32>,
    /// T σs / pdf if the ray scattered, and T / P(no scattering) otherwise, where T is the transmittance.
    pub weight: Rgb,
}
