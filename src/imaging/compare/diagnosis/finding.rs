//! The observations that support a verdict.

use serde::Serialize;

use super::Region;

/// One observation. A `change` is (test - reference) / reference, for red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Finding {
    /// The whole image is brighter, darker or tinted.
    Overall {
        /// The relative change.
        change: [f64; 3],
    },
    /// One region is brighter, darker or tinted.
    Patch {
        /// The affected region.
        region: Region,
        /// The relative change.
        change: [f64; 3],
    },
    /// The test has light in a region where the reference is nearly black.
    StrayLight {
        /// The affected region.
        region: Region,
    },
    /// The test is displaced. The estimate holds up to about a pixel.
    Shift {
        /// In pixels.
        right: f64,
        /// In pixels.
        down: f64,
    },
    /// The test has less fine detail than the reference.
    Smoother,
    /// Where the noise is strongest.
    Noisiest {
        /// The noisiest tile.
        region: Region,
        /// The root mean square difference there, relative to the brightness.
        level: f64,
    },
}

impl Finding {
    /// Returns the part of the image that it concerns, unless that is all of it.
    pub fn region(&self) -> Option<Region> {
        match *self {
            Self::Patch { region, .. } | Self::StrayLight { region } | Self::Noisiest { region, .. } => Some(region),
            Self::Overall { .. } | Self::Shift { .. } | Self::Smoother => None,
        }
    }
}
