//! Every tuning value of the denoiser. They were chosen by coordinate descent on the relative MSE of thirteen scenes, at
//! 8 and 64 samples per pixel. Radiances are relative to the image's typical radiance.

use super::input::LayerKind;
use super::planes::Window;

/// Added to the albedo before a layer is divided by it.
pub(super) const ALBEDO_OFFSET: f32 = 0.05;
/// Errors are relative to the radiance, or to this in darker pixels.
pub(super) const ERROR_FLOOR: f32 = 1.25;
/// The weight of each neighbour in a patch, relative to one channel of its centre.
pub(super) const PATCH_WEIGHT: f32 = 1.5;
/// A tap's variance counts as at most this multiple of the centre's, so that a noisy highlight does not spread.
pub(super) const MAX_VARIANCE_RATIO: f32 = 12.0;
pub(super) const BLEND_WINDOW: Window = Window { radius: 4, step: 3 };
pub(super) const ENERGY_WINDOW: Window = Window { radius: 6, step: 4 };
/// The largest factor, up or down, by which restoring the mean changes a pixel.
pub(super) const MAX_ENERGY_FACTOR: f32 = 2.0;
/// The multiple of the noise probe by which OIDN's input is perturbed.
pub(super) const OIDN_PROBE_STEP: f32 = 0.2;
pub(super) const OIDN_BLEND: BlendParameters = BlendParameters { variance_scale: 1.0, weight_offset: 0.0 };

/// A feature's squared difference is divided by `constant` + `per_squared_gradient` × its squared gradient.
pub(super) struct FeatureTolerance {
    pub constant: f32,
    pub per_squared_gradient: f32,
}

/// For the albedo, the normal and the depth.
pub(super) const FEATURE_TOLERANCES: [FeatureTolerance; 3] = [
    FeatureTolerance { constant: 0.1, per_squared_gradient: 2.0 },
    FeatureTolerance { constant: 0.008, per_squared_gradient: 0.8 },
    FeatureTolerance { constant: 0.0004, per_squared_gradient: 0.64 },
];

#[derive(Clone, Copy)]
pub(super) struct BlendParameters {
    /// Multiplies the estimated variance. Stratified samples have less than their halves suggest.
    pub variance_scale: f32,
    /// Added to the candidate's weight, which is noisy and is clamped to 1, so that its mean would be too low. It fades
    /// out below a weight of 0.5, so that a poor candidate does no harm.
    pub weight_offset: f32,
}

pub(super) struct LevelParameters {
    /// The spacing of the taps in pixels.
    pub step: isize,
    /// The taps on each side of the centre: 1 or 2.
    pub radius: isize,
    /// Multiplies the colour distance.
    pub color_scale: f32,
    pub spatial_falloff: f32,
    pub has_patches: bool,
    pub neighbor_variance_weight: f32,
}

const fn build_level(step: isize, radius: isize, color_scale: f32) -> LevelParameters {
    let neighbor_variance_weight = if step == 1 { 0.2 } else { 0.12 };
    LevelParameters {
        step,
        radius,
        color_scale,
        spatial_falloff: 0.3,
        has_patches: step <= 2,
        neighbor_variance_weight,
    }
}

pub(super) const LEVELS: [LevelParameters; 4] =
    [build_level(1, 1, 0.05), build_level(2, 2, 0.01), build_level(6, 1, 0.02), build_level(12, 1, 0.1)];

pub(super) struct LayerParameters {
    /// Multiplies the colour distance.
    pub color_scale: f32,
    pub feature_tolerance_scale: f32,
    /// Whether the layer is proportional to the albedo.
    pub is_demodulated: bool,
    pub blend: BlendParameters,
}

pub(super) fn get_layer_parameters(kind: LayerKind) -> LayerParameters {
    let blend = BlendParameters { variance_scale: 1.1, weight_offset: 0.1 };
    let base = LayerParameters { color_scale: 1.0, feature_tolerance_scale: 1.0, is_demodulated: true, blend };
    match kind {
        LayerKind::Direct => {
            LayerParameters { color_scale: 2.5, blend: BlendParameters { variance_scale: 0.8, ..blend }, ..base }
        }
        LayerKind::Indirect => LayerParameters { color_scale: 0.5, ..base },
        LayerKind::Caustic | LayerKind::Combined => base,
        LayerKind::Volume => {
            LayerParameters { color_scale: 0.4, feature_tolerance_scale: 10.0, is_demodulated: false, ..base }
        }
    }
}
