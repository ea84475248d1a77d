//! Film, render and photon settings.

use serde::{Deserialize, Serialize};

use super::check::{self, require_condition};
use super::{Filter, Invalid, limits};
use crate::imaging::{Look, ToneMap};

/// The image size, filter and display settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Film {
    /// Width and height in pixels. Default: `(960, 540)`.
    pub size: [u32; 2],
    /// Exposure in stops: radiance is scaled by 2^exposure. Only display formats, such as PNG, use it. Default: 0.
    pub exposure: f32,
    /// The tone mapping operator for display formats. Default: `Clamp`.
    pub tone_map: ToneMap,
    /// The pixel reconstruction filter. Default: `Tent`.
    pub filter: Filter,
    /// The sample pattern within a pixel. Default: `Sobol`.
    pub sampler: Sampler,
    /// Renders only a part of the image. Default: none.
    pub crop: Option<Crop>,
    /// Omits the background, and writes coverage as alpha in EXR and PNG. Default: false.
    pub transparent: bool,
}

impl Default for Film {
    fn default() -> Self {
        Self {
            size: [960, 540],
            exposure: 0.0,
            tone_map: ToneMap::default(),
            filter: Filter::default(),
            sampler: Sampler::Sobol,
            crop: None,
            transparent: false,
        }
    }
}

impl Film {
    /// Returns the exposure and tone map for display formats.
    pub fn look(&self) -> Look {
        Look { exposure: self.exposure, tone_map: self.tone_map }
    }

    /// Returns the origin and size in pixels of the crop window, which is never empty.
    pub fn window(&self) -> ([u32; 2], [u32; 2]) {
        let Crop { min, max } = self.crop.unwrap_or_default();
        let to_pixel = |fraction: f64, axis: usize| (fraction * f64::from(self.size[axis])).round() as u32;
        let origin = [0, 1].map(|axis| to_pixel(min[axis], axis).min(self.size[axis].saturating_sub(1)));
        (origin, [0, 1].map(|axis| to_pixel(max[axis], axis).saturating_sub(origin[axis]).max(1)))
    }

    /// Validates every field. Error paths start with `field_path`.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        let max_dimension = limits::MAX_FILM_DIMENSION;
        let max_pixel_count = limits::MAX_FILM_PIXELS;
        let is_within_limits = self.size.iter().all(|length| (1..=max_dimension).contains(length))
            && u64::from(self.size[0]) * u64::from(self.size[1]) <= max_pixel_count;
        require_condition(
            is_within_limits,
            field_path,
            "size",
            &format!("must be from 1 to {max_dimension} pixels a side, and at most {max_pixel_count} in all"),
        )?;
        check::require_in_range(self.exposure, -100.0..=100.0, field_path, "exposure")?;
        let Crop { min, max } = self.crop.unwrap_or_default();
        let is_ordered = (0..2).all(|axis| 0.0 <= min[axis] && min[axis] < max[axis] && max[axis] <= 1.0);
        require_condition(
            is_ordered,
            field_path,
            "crop",
            "needs 0 <= min < max <= 1, in fractions of the width and height",
        )
    }
}

/// A crop window in fractions of the image width and height, so that it is independent of resolution.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Crop {
    /// The top left corner. Default: `(0, 0)`.
    pub min: [f64; 2],
    /// The bottom right corner. Default: `(1, 1)`.
    pub max: [f64; 2],
}

impl Default for Crop {
    fn default() -> Self {
        Self { min: [0.0; 2], max: [1.0; 2] }
    }
}

/// The sample pattern within a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sampler {
    /// A scrambled Sobol sequence, which has the least noise.
    #[default]
    Sobol,
    /// Independent random numbers.
    Random,
    /// One random point in each cell of a grid of 2x2, 4x4, 8x8 and so on, which is refined as samples are added.
    Jittered,
    /// A regular grid that is refined in the same way, with a random offset for each pixel.
    Grid,
    /// The centre of the pixel, with no anti-aliasing.
    Center,
}

/// The integrator and sample count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Render {
    /// Camera samples per pixel. Default: 64.
    pub samples: u32,
    /// The light transport algorithm. Default: `Photons`.
    pub mode: Mode,
    /// The maximum number of segments in a path: 1 shows only emission, 2 adds direct light. Default: no limit.
    pub max_depth: Option<u32>,
    /// The random seed. Default: 0.
    pub seed: u64,
    /// The scene time of this frame in seconds, for waves and keyframes. Default: 0.
    pub time: f64,
    /// Discards light in directions that a shading normal and the surface put on different sides, as Mitsuba does.
    /// Bumps and coarse meshes then darken at grazing angles. Default: false.
    pub clip_shading_normals: bool,
    /// Whether point and spot lights, and a sun without size, have images in mirrors, glass and water. In Mitsuba they
    /// have none. Default: true.
    pub delta_light_glints: bool,
}

impl Default for Render {
    fn default() -> Self {
        Self {
            samples: 64,
            mode: Mode::Photons,
            max_depth: None,
            seed: 0,
            time: 0.0,
            clip_shading_normals: false,
            delta_light_glints: true,
        }
    }
}

impl Render {
    /// Validates every field. Error paths start with `field_path`.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        require_condition(self.samples > 0, field_path, "samples", "must be at least 1")?;
        require_condition(
            self.max_depth != Some(0),
            field_path,
            "max_depth",
            "must be at least 1; leave it out for no limit",
        )?;
        require_condition(self.time.abs() <= limits::MAX_COORDINATE, field_path, "time", "must be finite")?;
        require_condition(
            !matches!(self.mode, Mode::Cel(Cel { bands: 0, .. })),
            field_path,
            "mode.bands",
            "must be at least 1",
        )
    }
}

/// The light transport algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// Photon maps gathered by a path tracer.
    #[default]
    Photons,
    /// Path tracing alone.
    Path,
    /// Path tracing without next-event estimation.
    Naive,
    /// Direct light, also through mirrors and glass.
    Whitted,
    /// Cel shading: direct light quantised into bands.
    Cel(Cel),
}

/// The settings of cel shading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cel {
    /// The number of brightness levels. Default: 4.
    pub bands: u32,
    /// Whether edges are drawn in black. Default: true.
    pub outlines: bool,
}

impl Default for Cel {
    fn default() -> Self {
        Self { bands: 4, outlines: true }
    }
}

/// The photon pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Photons {
    /// Photons stored on surfaces. Default: automatic.
    pub caustic: PhotonMap,
    /// Photons that scatter in media. Default: automatic.
    pub volume: PhotonMap,
    /// Whether emission guiding directs photons to where they contribute to the image. Default: true.
    pub aim: bool,
}

impl Default for Photons {
    fn default() -> Self {
        Self { caustic: PhotonMap::default(), volume: PhotonMap::default(), aim: true }
    }
}

impl Photons {
    /// Validates every field. Error paths start with `field_path`.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        self.caustic.validate(&format!("{field_path}.caustic"))?;
        self.volume.validate(&format!("{field_path}.volume"))
    }
}

/// One of the photon maps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PhotonMap {
    /// Whether the map is built. Without it, path tracing estimates the paths that it can sample. Default: true.
    pub enabled: bool,
    /// Photons emitted for each sample per pixel, such as `200000` or `1e6`. Default: automatic.
    pub count: Option<u64>,
    /// The gather radius of the first batch, in scene units; later batches shrink it. Default: automatic.
    pub radius: Option<f32>,
}

impl Default for PhotonMap {
    fn default() -> Self {
        Self { enabled: true, count: None, radius: None }
    }
}

impl PhotonMap {
    fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        let max_count = limits::MAX_PHOTONS;
        let message = format!("must be from 1 to {max_count:e}; `enabled: false` turns the map off");
        require_condition(
            self.count.is_none_or(|count| (1..=max_count).contains(&count)),
            field_path,
            "count",
            &message,
        )?;
        self.radius.map_or(Ok(()), |radius| check::require_positive(radius, field_path, "radius"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_follows_the_size_and_is_never_empty() {
        let film = |min, max| Film { size: [200, 100], crop: Some(Crop { min, max }), ..Film::default() };
        assert_eq!(film([0.25, 0.5], [0.75, 1.0]).window(), ([50, 50], [100, 50]));
        assert_eq!(film([0.9999, 0.0], [1.0, 0.0001]).window(), ([199, 0], [1, 1]));
        assert_eq!(Film::default().window(), ([0, 0], [960, 540]));
    }
}
