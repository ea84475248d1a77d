//! Callbacks through which camera paths report features and statistics.

use super::PhotonTechnique;
use super::guiding::GuideRecord;
use crate::kernel::bsdf::Bsdf;
use crate::kernel::math::Rgb;
use crate::kernel::shape::SurfaceInteraction;

/// Receives the feature AOVs, and the statistics from which later batches allocate their samples.
pub trait PathObserver {
    /// Attributes the following calls to `pixel_index`. Under path reuse, `squared_weight_sum` is the sum over the group
    /// of each pixel's squared fraction of the shared suffix; otherwise it is 1.
    fn set_pixel(&mut self, _pixel_index: usize, _squared_weight_sum: f32) {}
    /// Reports the first non-specular surface of a path, at path length `distance`.
    fn record_features(&mut self, _point: &SurfaceInteraction, _distance: f32, _throughput: Rgb, _bsdf: &Bsdf) {}
    /// Reports a sample at a diffuse vertex. If it is a bounce, the radiance until [`Self::finish_branch`] is credited
    /// to it.
    fn record_diffuse_sample(&mut self, _record: GuideRecord) {}
    /// Reports the channel mean of a contribution to the sample.
    fn record_radiance(&mut self, _radiance: f32) {}
    fn finish_branch(&mut self) {}
    fn record_gather(&mut self, _technique: PhotonTechnique, _visit_count: u32) {}
    /// `squared_value` is an unbiased estimate of the squared contribution of emitted photon `path_index` to the sample.
    fn record_photon_score(&mut self, _technique: PhotonTechnique, _path_index: u32, _squared_value: f32) {}
    fn record_light_sample(&mut self, _light: u32, _is_in_medium: bool, _is_visible: bool) {}
}

impl PathObserver for () {}
