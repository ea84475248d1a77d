//! Tone mapping operators: from scene radiance to display values.

use glam::{Mat3A, Vec3A};
use serde::{Deserialize, Serialize};

use super::image::luminance;

/// How values above 1 are fitted to a screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), value(rename_all = "verbatim"))]
pub enum ToneMap {
    /// Leaves 0 to 1 untouched and cuts off the rest.
    #[default]
    Clamp,
    /// Scales each colour by 1 / (1 + luminance): soft, and keeps hues.
    Reinhard,
    /// A film-like S curve in which highlights fade to white. Middle grey (0.18) keeps its value.
    Filmic,
    /// Troy Sobotka's AgX: 16.5 stops, in which bright colours fade to white without a shift of hue.
    AgX,
    /// Khronos PBR Neutral: keeps base colours as they are, less 0.04 of reflection, and compresses only highlights.
    PbrNeutral,
}

impl ToneMap {
    /// Returns the linear display color, from 0 to 1, for a finite, non-negative `color`.
    #[inline]
    pub(super) fn apply(self, color: Vec3A) -> Vec3A {
        let mapped = match self {
            Self::Clamp => color,
            Self::Reinhard => color / (1.0 + luminance(color.into())),
            Self::Filmic => apply_aces_fit(color),
            Self::AgX => apply_agx(color),
            Self::PbrNeutral => apply_pbr_neutral(color),
        };
        mapped.clamp(Vec3A::ZERO, Vec3A::ONE)
    }
}

/// AgX, with Benjamin Wrensch's polynomial fit of its sigmoid.
fn apply_agx(color: Vec3A) -> Vec3A {
    const INSET: Mat3A = Mat3A::from_cols_array(&[
        0.842_479, 0.042_328, 0.042_376, 0.078_434, 0.878_469, 0.078_434, 0.079_224, 0.079_166, 0.879_143,
    ]);
    const MIN_STOPS: f32 = -12.473_93;
    const STOP_COUNT: f32 = 16.5;
    /// From the sixth power down.
    const SIGMOID_COEFFICIENTS: [f32; 7] = [15.5, -40.14, 31.96, -6.868, 0.4298, 0.1191, -0.00232];
    const DISPLAY_GAMMA: f32 = 2.2;
    let encoded = (INSET * color).map(|value| ((value.log2() - MIN_STOPS) / STOP_COUNT).clamp(0.0, 1.0));
    let contrast = SIGMOID_COEFFICIENTS.into_iter().fold(Vec3A::ZERO, |sum, coefficient| sum * encoded + coefficient);
    (INSET.inverse() * contrast).max(Vec3A::ZERO).powf(DISPLAY_GAMMA)
}

/// The Khronos PBR Neutral tone mapper.
fn apply_pbr_neutral(color: Vec3A) -> Vec3A {
    const FRESNEL_REFLECTANCE: f32 = 0.04;
    const COMPRESSION_START: f32 = 0.8 - FRESNEL_REFLECTANCE;
    const DESATURATION_RATE: f32 = 0.15;
    let toe = color.min_element().min(2.0 * FRESNEL_REFLECTANCE);
    let color = color - (toe - toe * toe / (4.0 * FRESNEL_REFLECTANCE));
    let peak = color.max_element();
    if peak <= COMPRESSION_START {
        return color;
    }
    let compressed_peak = 1.0 - (1.0 - COMPRESSION_START).powi(2) / (peak + 1.0 - 2.0 * COMPRESSION_START);
    let saturation = (DESATURATION_RATE * (peak - compressed_peak) + 1.0).recip();
    Vec3A::ONE.lerp(color / peak, saturation) * compressed_peak
}

/// Stephen Hill's fit of the ACES rendering and output transforms.
fn apply_aces_fit(color: Vec3A) -> Vec3A {
    const MIDDLE_GRAY_GAIN: f32 = 1.464;
    const ACES_FROM_SRGB: Mat3A =
        Mat3A::from_cols_array(&[0.59719, 0.076, 0.0284, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777]);
    const SRGB_FROM_ACES: Mat3A = Mat3A::from_cols_array(&[
        1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602,
    ]);
    let x = ACES_FROM_SRGB * (color * MIDDLE_GRAY_GAIN);
    SRGB_FROM_ACES * ((x * (x + 0.024_578_6) - 0.000_090_537) / (x * (0.983_729 * x + 0.432_951) + 0.238_081))
}
