//! Refractive indices that vary with wavelength.

use serde::{Deserialize, Serialize};

/// The Fraunhofer lines by which glass is specified, in nanometres: blue, yellow and red.
const FRAUNHOFER_F_NM: f32 = 486.13;
const FRAUNHOFER_D_NM: f32 = 587.56;
const FRAUNHOFER_C_NM: f32 = 656.27;

/// How an index varies with wavelength λ, in micrometres. Every form but `Abbe` replaces the material's `ior`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Dispersion {
    /// The Abbe number for `ior`: about 60 for weak dispersion, 20 for strong.
    Abbe(f32),
    /// n = a + b / λ².
    Cauchy {
        /// The index at long wavelengths.
        a: f32,
        /// In µm².
        b: f32,
    },
    /// n² = 1 + Σ b λ² / (λ² - c).
    Sellmeier {
        /// The strength of each resonance.
        b: [f32; 3],
        /// The squared wavelength of each, in µm².
        c: [f32; 3],
    },
    /// Water at 20 °C: 1.333, Abbe number 56.
    Water,
    /// Borosilicate crown glass (N-BK7): 1.517, Abbe number 64.
    Crown,
    /// Dense flint glass (SF11): 1.785, Abbe number 26.
    Flint,
    /// Diamond: 2.417, Abbe number 55.
    Diamond,
}

/// Every form of dispersion as one formula: n = a + b / λ² + sqrt(1 + Σ strength λ² / (λ² - resonance)) - 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct IndexCurve {
    /// Cauchy's a and b; (1, 0) for a Sellmeier curve.
    pub cauchy: [f32; 2],
    /// Sellmeier's b; zero for a Cauchy curve.
    pub strength: [f32; 3],
    /// Sellmeier's c.
    pub resonance: [f32; 3],
}

impl Dispersion {
    /// Returns the curve for a material whose `ior` field is `ior`.
    pub fn curve(&self, ior: f32) -> IndexCurve {
        let sellmeier = |strength, resonance| IndexCurve { cauchy: [1.0, 0.0], strength, resonance };
        match *self {
            Self::Abbe(number) => {
                let inverse_square = |nanometres: f32| 1e6 / (nanometres * nanometres);
                let b = (ior - 1.0) / (number * (inverse_square(FRAUNHOFER_F_NM) - inverse_square(FRAUNHOFER_C_NM)));
                Self::Cauchy { a: ior - b * inverse_square(FRAUNHOFER_D_NM), b }.curve(ior)
            }
            Self::Cauchy { a, b } => IndexCurve { cauchy: [a, b], ..IndexCurve::default() },
            Self::Sellmeier { b, c } => sellmeier(b, c),
            Self::Water => Self::Abbe(55.7).curve(1.333),
            Self::Crown => sellmeier([1.039_612, 0.231_792_3, 1.010_469], [0.006_000_7, 0.020_017_9, 103.560_65]),
            Self::Flint => sellmeier([1.737_597, 0.313_747_3, 1.898_781], [0.013_188_7, 0.062_306_8, 155.236_3]),
            Self::Diamond => sellmeier([0.3306, 4.3356, 0.0], [0.030_625, 0.011_236, 0.0]),
        }
    }
}

impl IndexCurve {
    /// Returns the index at 587.6 nm, the Fraunhofer d line.
    pub fn nominal(&self) -> f32 {
        self.at(FRAUNHOFER_D_NM)
    }

    /// Returns the index at a wavelength in nanometres.
    pub fn at(&self, nanometres: f32) -> f32 {
        let wavelength_squared = nanometres * nanometres * 1e-6;
        let resonances: f32 =
            (0..3).map(|i| self.strength[i] * wavelength_squared / (wavelength_squared - self.resonance[i])).sum();
        self.cauchy[0] + self.cauchy[1] / wavelength_squared + ((1.0 + resonances).sqrt() - 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn curves_have_their_catalogue_index_and_abbe_number() {
        for (dispersion, index, abbe) in [
            (Dispersion::Abbe(30.0), 1.6, 30.0),
            (Dispersion::Water, 1.333, 55.7),
            (Dispersion::Crown, 1.5168, 64.17),
            (Dispersion::Flint, 1.7847, 25.68),
            (Dispersion::Diamond, 2.4175, 55.3),
        ] {
            let curve = dispersion.curve(1.6);
            assert!((curve.at(FRAUNHOFER_D_NM) - index).abs() < 3e-4, "{dispersion:?}");
            assert!(
                ((index - 1.0) / (curve.at(FRAUNHOFER_F_NM) - curve.at(FRAUNHOFER_C_NM)) - abbe).abs() < 0.5,
                "{dispersion:?}"
            );
        }
    }
}
