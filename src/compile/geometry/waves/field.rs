//! The waves of one surface during one shutter interval.

use glam::{DVec2, Vec2, Vec3};

use crate::kernel::shape::{WaveBand, WaveSurface};

/// Linear interpolation between motion steps this far apart in phase lowers the amplitude by at most 4.5%.
const MAX_RADIANS_PER_INTERVAL: f64 = 0.6;
/// Waves that need more intervals are blurred by their motion, and become roughness.
const MAX_INTERVAL_COUNT: f64 = 4.0;

/// The bands of one surface, with the texels that they index.
#[derive(Debug)]
pub(in crate::compile::geometry) struct WaveField {
    /// Its `object` and `first_band` are unset.
    pub surface: WaveSurface,
    pub bands: Vec<WaveBand>,
    pub texels: Vec<[f32; 4]>,
    /// The point (x, z) of shape space that the mesh and the bands are relative to.
    pub origin: DVec2,
    /// The width and depth, or `None` for an unbounded surface.
    pub size: Option<DVec2>,
    pub shutter_interval: [f32; 2],
    /// The intervals between motion steps that the fastest band needs.
    pub interval_count: u32,
    pub height_variance: f64,
    /// The largest distance of a vertex from the mean level.
    pub max_height: f32,
}

impl WaveField {
    /// Returns a flat surface.
    pub(super) fn new(origin: DVec2, size: Option<DVec2>, shutter_interval: [f32; 2]) -> Self {
        let [open, close] = shutter_interval;
        let surface = WaveSurface {
            foam_threshold: f32::INFINITY,
            shutter_open_time: open,
            inverse_shutter_duration: if close > open { (close - open).recip() } else { 0.0 },
            ..WaveSurface::default()
        };
        Self {
            surface,
            bands: Vec::new(),
            texels: Vec::new(),
            origin,
            size,
            shutter_interval,
            interval_count: 0,
            height_variance: 0.0,
            max_height: 0.0,
        }
    }

    pub fn is_flat(&self) -> bool {
        self.bands.is_empty() && self.surface.residual_covariance == Vec3::ZERO
    }

    /// Returns the intervals that a wave with `angular_frequency` needs, or `None` if it moves too far to be resolved.
    pub(super) fn count_intervals(&self, angular_frequency: f64) -> Option<u32> {
        let [open, close] = self.shutter_interval.map(f64::from);
        let count = (angular_frequency.abs() * (close - open) / MAX_RADIANS_PER_INTERVAL).ceil();
        (count <= MAX_INTERVAL_COUNT).then_some(count as u32)
    }

    /// Returns the displacement of the vertex at `rest_position` in a mesh with edges of `edge_length`.
    pub(super) fn eval_displacement(&self, rest_position: Vec2, edge_length: f32, shutter_fraction: f32) -> Vec3 {
        let eval_band = |band: &WaveBand| {
            let weight = band.compute_mesh_weight(edge_length);
            (weight > 0.0).then(|| band.eval(&self.texels, rest_position, shutter_fraction).value.truncate() * weight)
        };
        self.bands.iter().filter_map(eval_band).sum()
    }
}

/// Returns the slope covariance of waves with `wave_vector` and `height_variance`.
pub(super) fn compute_slope_covariance(wave_vector: DVec2, height_variance: f64) -> Vec3 {
    ((wave_vector * wave_vector).extend(wave_vector.element_product()) * height_variance).as_vec3()
}
