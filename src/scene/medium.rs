//! Participating media, their density fields, and fog.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::check::{self, require_condition};
use super::{Color, Invalid, RawLayout, Transform, medium_presets};

/// A participating medium. Coefficients are per scene unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Medium {
    /// A built-in medium that supplies defaults for the next four fields. Default: none.
    pub preset: Option<String>,
    /// The absorption coefficient σa. Default: 0.
    pub absorption: Option<Color>,
    /// The scattering coefficient σs. Default: 0, or 1 if there is a `density` and no `absorption`.
    pub scattering: Option<Color>,
    /// Henyey-Greenstein mean cosine, between -1 (backwards) and 1 (forwards). Default: 0.
    pub anisotropy: Option<f32>,
    /// Replaces `anisotropy` by the phase function of sea water, which has a narrow forward peak and scatters this
    /// fraction backwards: from 0.005 to 0.5, and about 0.02 for most water. Default: none.
    pub backscatter: Option<f32>,
    /// Multiplies both coefficients. Presets are per metre, so a scene in centimetres takes 0.01. Default: 1.
    pub scale: f32,
    /// A spatially varying factor on both coefficients. Default: none, a homogeneous medium.
    pub density: Option<Density>,
    /// A spatially varying single-scattering albedo, which replaces σs / (σa + σs). Default: none.
    pub albedo: Option<Grid>,
    /// A transfer function from `density` values to colour and opacity. Default: none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub color_map: Vec<ColorStop>,
}

impl Default for Medium {
    fn default() -> Self {
        Self {
            preset: None,
            absorption: None,
            scattering: None,
            anisotropy: None,
            backscatter: None,
            scale: 1.0,
            density: None,
            albedo: None,
            color_map: Vec::new(),
        }
    }
}

/// How a medium's density varies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Density {
    /// Values from a file, with one or three channels.
    Grid(Grid),
    /// Procedural clouds.
    Noise(NoiseDensity),
    /// 1 inside the cube between `(0, 0, 0)` and `(1, 1, 1)` after this transform, and 0 outside it.
    Box(Transform),
}

/// A box of voxels from a file. Outside the box the density is 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grid {
    /// A Mitsuba `.vol` file, or a headerless file described by `raw`. Required.
    pub file: PathBuf,
    /// The size and number type of a file with no header. Default: none, a `.vol` file.
    pub raw: Option<RawLayout>,
    /// Transforms the grid from the cube between `(0, 0, 0)` and `(1, 1, 1)`. Default: none.
    pub transform: Transform,
    /// Uses the bounds in the file instead of the unit cube. Default: `false`.
    pub use_file_bounds: bool,
    /// Uses the nearest voxel instead of trilinear interpolation. Default: `false`.
    pub nearest: bool,
}

/// Fractal noise between 0 and 1 that fills a box.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NoiseDensity {
    /// Transforms the box from the cube between `(0, 0, 0)` and `(1, 1, 1)`. Default: none.
    pub transform: Transform,
    /// The frequency of the first octave, in cells across the box. Default: 4.
    pub frequency: f32,
    /// The number of octaves, each at twice the previous frequency, from 1 to 10. Default: 4.
    pub octaves: u32,
    /// Roughly the fraction of the box that is not empty, from 0 to 1. Default: 0.5.
    pub coverage: f32,
    /// Fades the noise towards the box's inscribed sphere, over this fraction of its radius; 0 fills the box. Default:
    /// 0.
    pub fade: f32,
    /// The random seed. Default: 0.
    pub seed: u32,
}

impl Default for NoiseDensity {
    fn default() -> Self {
        Self { transform: Transform::default(), frequency: 4.0, octaves: 4, coverage: 0.5, fade: 0.0, seed: 0 }
    }
}

/// One stop of a colour map. Values between stops are interpolated linearly, and values outside them are clamped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ColorStop {
    /// The density value of this stop; stops must be in increasing order. Default: 0.
    pub value: f32,
    /// The single-scattering albedo at this value. Default: 1.
    pub color: Color,
    /// The factor on σa + σs at this value, which replaces the value itself. Default: 1.
    pub opacity: f32,
}

impl Default for ColorStop {
    fn default() -> Self {
        Self { value: 0.0, color: Color::from(1.0), opacity: 1.0 }
    }
}

/// A medium that fills the space outside all objects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fog {
    /// The name of a medium or a preset. Required.
    pub medium: String,
    /// The minimum and maximum corners of its box; distant lights are outside it. Default: around the objects, the
    /// camera and any `density`, down to a nearby plane, and out to the visible range of each point or spot light.
    pub extent: Option<[[f64; 3]; 2]>,
}

impl Fog {
    /// Validates every field, except that the medium exists.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        require_condition(!self.medium.is_empty(), field_path, "medium", "must name a medium")?;
        let Some([low, high]) = self.extent else { return Ok(()) };
        check::require_valid_point(low, field_path, "extent")?;
        check::require_valid_point(high, field_path, "extent")?;
        require_condition(
            (0..3).all(|axis| low[axis] < high[axis]),
            field_path,
            "extent",
            "must go from a lower to a higher corner",
        )
    }
}

impl Grid {
    fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        require_condition(!self.file.as_os_str().is_empty(), field_path, "file", "must name a grid file")?;
        self.transform.validate(&format!("{field_path}.transform"))
    }
}

impl NoiseDensity {
    fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        check::require_in_range(self.frequency, 0.01..=1000.0, field_path, "frequency")?;
        check::require_count_in_range(self.octaves, 1..=10, field_path, "octaves")?;
        check::require_in_range(self.coverage, 0.0..=1.0, field_path, "coverage")?;
        check::require_in_range(self.fade, 0.0..=1.0, field_path, "fade")?;
        self.transform.validate(&format!("{field_path}.transform"))
    }
}

impl Medium {
    /// Creates a homogeneous medium. The coefficients are per scene unit.
    pub fn uniform(absorption: [f32; 3], scattering: [f32; 3], anisotropy: f32) -> Self {
        Self {
            absorption: Some(absorption.into()),
            scattering: Some(scattering.into()),
            anisotropy: Some(anisotropy),
            ..Self::default()
        }
    }

    /// Returns the built-in medium `name`, ignoring case. A scene may use it without declaring it.
    pub fn preset(name: &str) -> Option<Self> {
        let preset = medium_presets::PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name))?;
        let medium = Self::uniform(preset.absorption, preset.scattering, preset.anisotropy);
        let anisotropy = medium.anisotropy.filter(|_| preset.backscatter.is_none());
        Some(Self { anisotropy, backscatter: preset.backscatter, ..medium })
    }

    /// Returns the names of the built-in media.
    pub fn preset_names() -> impl Iterator<Item = &'static str> {
        medium_presets::PRESETS.iter().map(|preset| preset.name)
    }

    /// Returns absorption, scattering and anisotropy, with `preset` and `scale` applied.
    pub fn coefficients(&self) -> ([f32; 3], [f32; 3], f32) {
        let preset = self.preset.as_deref().and_then(Self::preset).unwrap_or_default();
        let has_density_without_absorption = self.density.is_some() && self.absorption.is_none();
        let scaled = |color: Option<Color>| color.unwrap_or_default().rgb().map(|channel| channel * self.scale);
        (
            scaled(self.absorption.or(preset.absorption)),
            scaled(self.scattering.or(preset.scattering).or(has_density_without_absorption.then_some(Color::WHITE))),
            self.anisotropy.or(preset.anisotropy).unwrap_or(0.0),
        )
    }

    /// Returns `backscatter`, or that of `preset` unless `anisotropy` replaces it.
    pub fn resolve_backscatter(&self) -> Option<f32> {
        let get_preset_value = || Self::preset(self.preset.as_deref()?)?.backscatter;
        self.backscatter.or_else(|| get_preset_value().filter(|_| self.anisotropy.is_none()))
    }

    /// Validates every field. Error paths start with `field_path`.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        if let Some(name) = self.preset.as_deref().filter(|name| Self::preset(name).is_none()) {
            let names = Self::preset_names().collect::<Vec<_>>().join(", ");
            return Err(Invalid::new(format!("{field_path}.preset"), format!("\"{name}\" is not one of {names}")));
        }
        self.absorption.unwrap_or_default().validate(&format!("{field_path}.absorption"))?;
        self.scattering.unwrap_or_default().validate(&format!("{field_path}.scattering"))?;
        check::require_non_negative(self.scale, field_path, "scale")?;
        let (absorption, scattering, anisotropy) = self.coefficients();
        require_condition(
            (0..3).all(|channel| (absorption[channel] + scattering[channel]).is_finite()),
            field_path,
            "scale",
            "is too large",
        )?;
        require_condition(anisotropy.abs() < 1.0, field_path, "anisotropy", "must be between -1 and 1, both excluded")?;
        if let Some(backscatter) = self.backscatter {
            check::require_in_range(backscatter, 0.005..=0.5, field_path, "backscatter")?;
            require_condition(
                self.anisotropy.is_none(),
                field_path,
                "backscatter",
                "cannot be used with `anisotropy`",
            )?;
        }
        match &self.density {
            Some(Density::Grid(grid)) => grid.validate(&format!("{field_path}.density"))?,
            Some(Density::Noise(noise)) => noise.validate(&format!("{field_path}.density"))?,
            Some(Density::Box(transform)) => transform.validate(&format!("{field_path}.density"))?,
            None => require_condition(self.color_map.is_empty(), field_path, "color_map", "needs a density to map")?,
        }
        if let Some(grid) = &self.albedo {
            require_condition(self.color_map.is_empty(), field_path, "albedo", "cannot be used with a color_map")?;
            grid.validate(&format!("{field_path}.albedo"))?;
        }
        let mut previous = f32::NEG_INFINITY;
        for (index, stop) in self.color_map.iter().enumerate() {
            let field_path = format!("{field_path}.color_map[{index}]");
            require_condition(
                stop.value.is_finite() && stop.value > previous,
                &field_path,
                "value",
                "must be above the stop before",
            )?;
            stop.color.validate(&format!("{field_path}.color"))?;
            require_condition(
                stop.color.rgb().iter().all(|channel| *channel <= 1.0),
                &field_path,
                "color",
                "must be at most 1",
            )?;
            check::require_non_negative(stop.opacity, &field_path, "opacity")?;
            previous = stop.value;
        }
        Ok(())
    }

    /// Returns the path of every file that the medium references.
    pub(crate) fn files_mut(&mut self) -> Vec<&mut PathBuf> {
        let density = match &mut self.density {
            Some(Density::Grid(grid)) => Some(grid),
            _ => None,
        };
        density.into_iter().chain(&mut self.albedo).map(|grid| &mut grid.file).collect()
    }
}
