//! Multiple importance sampling (MIS) between photons and path tracing (Veach and Guibas 1995), as in vertex connection
//! and merging (Georgiev et al. 2012; Hachisuka et al. 2012).
//!
//! Path tracing alone samples a path whose first vertex after the light is diffuse, or is its only non-specular vertex.
//! Every other path has one gather vertex. Counted from the camera, that is the first diffuse vertex after the first
//! non-specular one or, if there is none, the first non-specular vertex itself. The two techniques are weighted by the
//! power heuristic on the ratio
//!
//! ```text
//! p_photon / p_path = [N A cos / p_gather] * [p_emission / (1 + p_nee / p_bsdf)]
//!                      camera_pdf_ratio       light_pdf_ratio, stored in the photon
//! ```
//!
//! N is the number of photons per camera sample, A the kernel's area, and p_gather the camera path's solid-angle pdf for
//! the incident direction at the gather vertex. p_emission is per area and projected solid angle. p_nee and p_bsdf are
//! the camera path's two pdfs at the vertex after the light. The weights sum to 1 for any ratio that both sides compute
//! identically.

use super::{IntegratorParams, PhotonTechnique};
use crate::kernel::math::float::square;

/// The number of camera samples assumed to share a photon of a final gather. Each photon is found by many samples and
/// shows as a blotch, but counting all of them would shift the weight to path tracing and its fireflies.
const FINAL_GATHER_SHARING_COUNT: f32 = 4.0;
/// The points that a photon deposits per segment of an optically thin medium, where a camera path scatters at most once.
const EFFECTIVE_POINTS_PER_BEAM: f32 = 8.0;

/// Returns pdf² / (pdf² + other_pdf²).
#[inline]
pub fn power_heuristic(pdf: f32, other_pdf: f32) -> f32 {
    if other_pdf > 0.0 { 1.0 / (1.0 + square(other_pdf / pdf)) } else { 1.0 }
}

/// A technique that samples the last segment of a camera path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirectTechnique {
    BsdfSampling,
    LightSampling,
    SkyGuiding,
}

/// The solid-angle density of each [`DirectTechnique`] for one direction.
#[derive(Clone, Copy, Debug)]
pub struct DirectPdfs {
    pub bsdf: f32,
    pub light: f32,
    /// 0 unless the light is a sky and the vertex has a guide for it.
    pub sky: f32,
}

impl DirectPdfs {
    /// Returns the weight of `technique` by the power heuristic.
    #[inline]
    pub fn compute_weight(&self, technique: DirectTechnique) -> f32 {
        let (own, others) = match technique {
            DirectTechnique::BsdfSampling => (self.bsdf, [self.light, self.sky]),
            DirectTechnique::LightSampling => (self.light, [self.bsdf, self.sky]),
            DirectTechnique::SkyGuiding => (self.sky, [self.bsdf, self.light]),
        };
        if others[0] + others[1] > 0.0 { 1.0 / (1.0 + square(others[0] / own) + square(others[1] / own)) } else { 1.0 }
    }
}

/// Returns the MIS weight of the photon technique. `camera_pdf_ratio * light_pdf_ratio` is p_photon / p_path; it may be
/// infinite, which gives weight 1.
#[inline]
pub fn compute_photon_mis_weight(camera_pdf_ratio: f32, light_pdf_ratio: f32) -> f32 {
    1.0 - 1.0 / (1.0 + square(camera_pdf_ratio * light_pdf_ratio))
}

/// Returns N A, the factor of `camera_pdf_ratio` that does not depend on direction (η in vertex merging).
#[inline]
pub fn compute_merge_factor(params: &IntegratorParams, technique: PhotonTechnique, area: f32) -> f32 {
    // Without a non-specular bounce, all samples of a pixel find the same photons.
    let sharing_count = if technique.is_final_gather() { FINAL_GATHER_SHARING_COUNT } else { params.samples_per_pixel };
    let points_per_photon = if technique.is_volume() { EFFECTIVE_POINTS_PER_BEAM } else { 1.0 };
    let photon_pass = params.photon_pass(technique);
    photon_pass.count as f32 * area.max(photon_pass.min_mis_area) * points_per_photon / sharing_count
}

/// Returns `light_pdf_ratio`. For a delta light, `emission_pdf` and `nee_pdf` omit the same infinite factor. `nee_pdf`
/// is 0 if the vertex after the light is specular.
#[inline]
pub fn compute_light_pdf_ratio(emission_pdf: f32, is_delta: bool, nee_pdf: f32, bsdf_pdf: f32) -> f32 {
    let nee_ratio = if nee_pdf > 0.0 { nee_pdf / bsdf_pdf } else { 0.0 };
    if emission_pdf > 0.0 { emission_pdf / (f32::from(!is_delta) + nee_ratio) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::DirectTechnique::{BsdfSampling, LightSampling, SkyGuiding};
    use super::*;

    #[test]
    fn direct_weights_sum_to_one() {
        for [bsdf, light, sky] in [[0.3, 2.0, 5.0], [0.3, 0.0, 5.0], [1e-3, 1e25, 0.0], [0.0, 1.0, 1.0]] {
            let pdfs = DirectPdfs { bsdf, light, sky };
            let techniques = [(BsdfSampling, bsdf), (LightSampling, light), (SkyGuiding, sky)];
            let sum: f32 = techniques
                .iter()
                .filter(|(_, pdf)| *pdf > 0.0)
                .map(|(technique, _)| pdfs.compute_weight(*technique))
                .sum();
            assert!((sum - 1.0).abs() < 1e-6, "{pdfs:?}: sum = {sum}");
        }
    }
}
