//! An open sea without edges.

use serde::{Deserialize, Serialize};

use super::Invalid;
use super::check::{require_condition, require_finite, require_in_range, require_positive};
use super::shape::with_defaults;

/// The highest swell, as a fraction of its wavelength. Steeper waves break.
const MAX_SWELL_STEEPNESS: f32 = 0.1;

with_defaults! {
    /// A sea that reaches the horizon, with its mean level at y = 0. Lengths are in metres. Its detail follows the
    /// camera, its default material is `"sea_water"`, and its texture coordinates are (x, -z). It cannot emit.
    Ocean {
        /// The wind speed 10 m above the water, from 0 to 40 m/s. At 0 there are no wind waves. Default: 5.
        wind_speed: f32 = 5.0,
        /// The distance over which the wind has blown. A shorter fetch gives shorter and lower waves. Default: 100000.
        fetch: f32 = 100_000.0,
        /// The direction in which the wind blows, in degrees from +X towards +Z. Default: 0.
        direction: f32 = 0.0,
        /// Long waves from distant weather. Default: none.
        swell: Option<Swell> = None,
        /// The depth of the water, which slows long waves. It adds no sea bed. Default: none, deep water.
        depth: Option<f32> = None,
        /// A factor on the horizontal motion that sharpens crests, from 0 to 1.5. Default: 1.
        choppiness: f32 = 1.0,
        /// A factor on the area that foam covers at this wind speed, from 0 to 100. Default: 1.
        foam: f32 = 1.0,
        /// A factor on scene time for the waves; 0 freezes them. Default: 1.
        speed: f32 = 1.0,
        /// The random seed. Default: 0.
        seed: u64 = 0,
    }

    /// A narrow spectrum of long waves.
    Swell {
        /// The significant wave height, up to a tenth of `wavelength`. Default: 1.
        height: f32 = 1.0,
        /// The mean distance between crests, from 0.1 to 10000. Default: 100.
        wavelength: f32 = 100.0,
        /// The direction of travel, in degrees from +X towards +Z. Default: 0.
        direction: f32 = 0.0,
    }
}

impl Ocean {
    /// Checks the range of each field.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        require_in_range(self.wind_speed, 0.0..=40.0, field_path, "wind_speed")?;
        require_positive(self.fetch, field_path, "fetch")?;
        require_finite([self.direction], field_path, "direction")?;
        require_positive(self.depth.unwrap_or(1.0), field_path, "depth")?;
        require_in_range(self.choppiness, 0.0..=1.5, field_path, "choppiness")?;
        require_in_range(self.foam, 0.0..=100.0, field_path, "foam")?;
        require_finite([self.speed], field_path, "speed")?;
        let Some(swell) = &self.swell else { return Ok(()) };
        let field_path = format!("{field_path}.swell");
        require_in_range(swell.wavelength, 0.1..=10_000.0, &field_path, "wavelength")?;
        require_condition(
            (0.0..=MAX_SWELL_STEEPNESS * swell.wavelength).contains(&swell.height),
            &field_path,
            "height",
            "must be from 0 to a tenth of `wavelength`",
        )?;
        require_finite([swell.direction], &field_path, "direction")
    }
}
