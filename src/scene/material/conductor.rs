//! The optical constants of metals.

use serde::{Deserialize, Serialize};

use crate::scene::Color;

/// A metal's complex refractive index. Named metals are measured spectra reduced to linear sRGB, as in Mitsuba 3.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Conductor {
    /// Al.
    #[serde(alias = "Aluminum")]
    Aluminium,
    /// Cr.
    Chromium,
    /// Cu.
    Copper,
    /// Au.
    Gold,
    /// Ir.
    Iridium,
    /// Hg.
    Mercury,
    /// Mo.
    Molybdenum,
    /// Ni.
    Nickel,
    /// Rh.
    Rhodium,
    /// Ag.
    Silver,
    /// Ta.
    Tantalum,
    /// TiN.
    TitaniumNitride,
    /// W.
    Tungsten,
    /// An explicit complex index, relative to the surrounding medium.
    Complex {
        /// The real part of the index.
        eta: Color,
        /// The imaginary part, or extinction coefficient.
        k: Color,
    },
}

impl Conductor {
    /// The chemical symbol of each named metal.
    pub(crate) const SYMBOLS: [(&str, Self); 13] = [
        ("Al", Self::Aluminium),
        ("Cr", Self::Chromium),
        ("Cu", Self::Copper),
        ("Au", Self::Gold),
        ("Ir", Self::Iridium),
        ("Hg", Self::Mercury),
        ("Mo", Self::Molybdenum),
        ("Ni", Self::Nickel),
        ("Rh", Self::Rhodium),
        ("Ag", Self::Silver),
        ("Ta", Self::Tantalum),
        ("TiN", Self::TitaniumNitride),
        ("W", Self::Tungsten),
    ];

    /// Returns the metal with this chemical symbol, such as `Au`, ignoring case.
    pub(crate) fn from_symbol(symbol: &str) -> Option<Self> {
        Self::SYMBOLS.iter().find(|(candidate, _)| candidate.eq_ignore_ascii_case(symbol)).map(|&(_, metal)| metal)
    }

    /// Returns (η, k), the real and imaginary parts of the index, in linear sRGB.
    pub fn index(&self) -> ([f32; 3], [f32; 3]) {
        match self {
            Self::Aluminium => ([1.6575, 0.8804, 0.5212], [9.2238, 6.2695, 4.837]),
            Self::Chromium => ([4.3697, 2.9165, 1.6549], [5.2065, 4.2313, 3.7547]),
            Self::Copper => ([0.201, 0.9237, 1.1022], [3.9133, 2.453, 2.1421]),
            Self::Gold => ([0.143, 0.3753, 1.442], [3.983, 2.3856, 1.6034]),
            Self::Iridium => ([3.0863, 2.0822, 1.6179], [5.5922, 4.0671, 3.2673]),
            Self::Mercury => ([2.3989, 1.44, 0.9096], [6.3276, 4.3719, 3.4218]),
            Self::Molybdenum => ([4.484, 3.5251, 2.7763], [4.1114, 3.4208, 3.1506]),
            Self::Nickel => ([2.3673, 1.6634, 1.4671], [4.4988, 3.0502, 2.3454]),
            Self::Rhodium => ([2.5858, 1.8602, 1.5543], [6.7823, 4.703, 3.9761]),
            Self::Silver => ([0.1553, 0.1167, 0.1384], [4.8284, 3.1222, 2.1469]),
            Self::Tantalum => ([2.0627, 2.3929, 2.6279], [2.4084, 1.7415, 1.947]),
            Self::TitaniumNitride => ([1.6484, 1.1505, 1.3798], [3.3683, 1.9435, 1.1021]),
            Self::Tungsten => ([4.3708, 3.3002, 2.9984], [3.5006, 2.6049, 2.2732]),
            Self::Complex { eta, k } => (eta.rgb(), k.rgb()),
        }
    }
}
