//! A water surface made of travelling waves.

use serde::{Deserialize, Serialize};

use super::Invalid;
use super::check::{
    require_all_positive, require_condition, require_count_in_range, require_finite, require_in_range, require_positive,
};
use super::shape::{MAX_SEGMENTS, with_defaults};

const MAX_WAVES: u32 = 1024;
/// A uniform grid resolves a sheet of up to this many shortest wavelengths, with four cells for each.
const MAX_UNIFORM_WAVELENGTH_COUNT: f32 = 256.0;
/// An adaptive mesh starts as a row of square cells, so this bounds their number.
const MAX_ADAPTIVE_ASPECT_RATIO: f32 = 65_536.0;

with_defaults! {
    /// An open sheet about the origin, facing +Y, whose height is a sum of sine waves. It is made of triangles with
    /// the exact normals of that sum. Waves travel as they do on deep water, with lengths in metres.
    Water {
        /// Width and depth. Default: (2, 2).
        size: [f32; 2] = [2.0; 2],
        /// Explicit waves. Default: none.
        waves: Vec<Wave> = Vec::new(),
        /// Random waves added to those. Default: none, and with no `waves` either the sheet is flat.
        wind: Option<Wind> = None,
        /// Cells along the longer side. Default: 8 for the shortest wavelength, and at most 1024. On a sheet of more
        /// than 256 such wavelengths, the detail follows the camera instead, as that of an `Ocean` does.
        segments: Option<u32> = None,
        /// A factor on scene time for the waves; 0 freezes them. Default: 1.
        speed: f32 = 1.0,
    }

    /// One sine wave.
    Wave {
        /// The height of a crest above the mean level. Default: 0.01.
        amplitude: f32 = 0.01,
        /// The distance between crests. Default: 0.5.
        wavelength: f32 = 0.5,
        /// The direction of travel, in degrees from +X towards +Z. Default: 0.
        direction: f32 = 0.0,
        /// Its phase at the origin at time 0, in degrees. Default: 0.
        phase: f32 = 0.0,
    }

    /// Waves drawn from the equilibrium range of a wind sea, in which every octave of wavelength is equally steep.
    Wind {
        /// The root mean square slope of the surface, up to 1. Default: 0.1.
        slope: f32 = 0.1,
        /// The shortest and longest wavelengths. Default: (0.25, 1.5).
        wavelengths: [f32; 2] = [0.25, 1.5],
        /// The mean direction of travel, in degrees from +X towards +Z. Default: 0.
        direction: f32 = 0.0,
        /// The standard deviation of the waves' directions, in degrees. Default: 60.
        spread: f32 = 60.0,
        /// The number of waves. Default: 48.
        count: u32 = 48,
        /// The random seed. Default: 0.
        seed: u64 = 0,
    }
}

impl Water {
    /// Returns whether the default grid is too coarse for the shortest waves.
    pub(crate) fn needs_adaptive_mesh(&self) -> bool {
        let wavelengths = self.waves.iter().map(|wave| wave.wavelength);
        let shortest =
            wavelengths.chain(self.wind.iter().map(|wind| wind.wavelengths[0])).fold(f32::INFINITY, f32::min);
        let length = self.size[0].max(self.size[1]);
        let width = self.size[0].min(self.size[1]);
        self.segments.is_none()
            && length > MAX_UNIFORM_WAVELENGTH_COUNT * shortest
            && length <= MAX_ADAPTIVE_ASPECT_RATIO * width
    }

    /// Checks sizes and counts.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        require_all_positive(self.size, field_path, "size")?;
        require_finite([self.speed], field_path, "speed")?;
        require_count_in_range(self.segments.unwrap_or(1), 1..=MAX_SEGMENTS, field_path, "segments")?;
        require_condition(
            self.waves.len() <= MAX_WAVES as usize,
            field_path,
            "waves",
            &format!("holds more than {MAX_WAVES}"),
        )?;
        for (index, wave) in self.waves.iter().enumerate() {
            let field_path = format!("{field_path}.waves[{index}]");
            require_finite([wave.amplitude], &field_path, "amplitude")?;
            require_positive(wave.wavelength, &field_path, "wavelength")?;
            require_finite([wave.direction], &field_path, "direction")?;
            require_finite([wave.phase], &field_path, "phase")?;
        }
        let Some(wind) = &self.wind else { return Ok(()) };
        let field_path = format!("{field_path}.wind");
        require_in_range(wind.slope, 0.0..=1.0, &field_path, "slope")?;
        require_all_positive(wind.wavelengths, &field_path, "wavelengths")?;
        require_condition(wind.wavelengths.is_sorted(), &field_path, "wavelengths", "must list the shorter one first")?;
        require_finite([wind.direction], &field_path, "direction")?;
        require_finite([wind.spread], &field_path, "spread")?;
        require_count_in_range(wind.count, 1..=MAX_WAVES, &field_path, "count")
    }
}
