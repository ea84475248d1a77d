//! Spectra, and their conversion to linear sRGB as in Mitsuba's RGB variants.

use super::number::parse_numbers;
use crate::scene::spectrum::{emission_to_rgb, eval_blackbody, reflectance_to_rgb};

/// The quantity that a spectrum describes, which determines its white point.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SpectrumType {
    /// A reflectance or a coefficient: a constant spectrum is white.
    Reflectance,
    /// Emission: the D65 spectrum is white.
    Illuminant,
}

#[derive(Clone)]
pub(super) enum Spectrum {
    Rgb([f32; 3]),
    Uniform(f64),
    /// Pairs of wavelength in nanometres and value, interpolated linearly. The spectrum is zero outside their range.
    PiecewiseLinear(Vec<[f64; 2]>),
    BlackBody {
        kelvin: f64,
        scale: f64,
    },
}

impl Spectrum {
    /// Parses `0.5`, `400:0.1, 500:0.3` or Mitsuba 0.5's `0.1, 0.2, 0.3`.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let values = parse_numbers(&text.replace(':', " ")).ok_or("a spectrum must hold only finite numbers")?;
        match values[..] {
            _ if text.contains(':') => Self::from_pairs(&values),
            [value] => Ok(Self::Uniform(value)),
            [red, green, blue] => Ok(Self::Rgb([red, green, blue].map(|channel| channel as f32))),
            _ => Err("a spectrum is one number, three, or wavelength:value pairs"),
        }
    }

    pub fn from_pairs(values: &[f64]) -> Result<Self, &'static str> {
        match values.as_chunks() {
            (pairs @ [_, _, ..], []) if pairs.is_sorted_by(|a: &[f64; 2], b| a[0] < b[0]) => {
                Ok(Self::PiecewiseLinear(pairs.to_vec()))
            }
            _ => Err("a spectrum needs two or more pairs of wavelength and value, in increasing order of wavelength"),
        }
    }

    pub fn to_rgb(&self, spectrum_type: SpectrumType, is_legacy: bool) -> [f32; 3] {
        let integrate = |spectrum: &dyn Fn(f64) -> f64| match spectrum_type {
            SpectrumType::Reflectance => reflectance_to_rgb(spectrum),
            SpectrumType::Illuminant => emission_to_rgb(spectrum),
        };
        match self {
            Self::Rgb(rgb) => *rgb,
            Self::Uniform(value) if spectrum_type == SpectrumType::Reflectance || is_legacy => [*value as f32; 3],
            Self::Uniform(value) => integrate(&|_| *value),
            Self::PiecewiseLinear(samples) => integrate(&|wavelength_nm| eval_piecewise_linear(samples, wavelength_nm)),
            Self::BlackBody { kelvin, scale } => {
                integrate(&|wavelength_nm| scale * eval_blackbody(*kelvin, wavelength_nm))
            }
        }
    }
}

fn eval_piecewise_linear(samples: &[[f64; 2]], wavelength_nm: f64) -> f64 {
    let upper_index = samples.partition_point(|sample| sample[0] <= wavelength_nm);
    match samples.get(upper_index.saturating_sub(1)..=upper_index) {
        Some(&[[start_nm, start_value], [end_nm, end_value]]) => {
            start_value + (end_value - start_value) * (wavelength_nm - start_nm) / (end_nm - start_nm)
        }
        _ => 0.0,
    }
}
