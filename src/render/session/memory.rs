//! Estimates the peak memory of a render, and refuses one that cannot fit.

use super::Session;
use crate::compile::system_memory;
use crate::kernel::integrator::PhotonTechnique;
use crate::render::batch::{BatchAovSums, BatchPixelSums};
use crate::render::film::{AovSums, PixelSums};
use crate::render::schedule::batch_plan;
use crate::scene::{Invalid, Mode};

/// A pixel's sample density and relative MSE weight.
const ADAPTIVE_STATE_BYTES_PER_PIXEL: usize = size_of::<[f32; 2]>();
/// The temporary images of an adaptive sampling update.
const ADAPTIVE_UPDATE_BYTES_PER_PIXEL: usize = size_of::<[f32; 7]>();

/// The expected memory of a render, in bytes, once its batches have reached their full size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryEstimate {
    /// Shapes and their BVHs.
    pub geometry: u64,
    /// Textures and environment maps.
    pub images: u64,
    /// The grids of heterogeneous media.
    pub voxels: u64,
    /// The film, and the per-pixel buffers of one batch.
    pub film: u64,
    /// The photons of one batch, as predicted by the pilot passes. At most [`Options::memory`](super::Options::memory).
    pub photons: u64,
}

impl MemoryEstimate {
    /// Returns the sum of all parts.
    pub fn compute_total(&self) -> u64 {
        self.geometry + self.images + self.voxels + self.film + self.photons
    }
}

impl Session {
    /// Estimates the memory of this render if [`Options::layers`](super::Options::layers) were `has_layers`.
    pub fn estimate_memory(&self, has_layers: bool) -> MemoryEstimate {
        let compiled_scene = &self.batch_runner.compiled_scene;
        let scene_view = compiled_scene.get_scene_view(&self.camera);
        let image_bytes = scene_view.materials.textures.texels.size_in_bytes()
            + size_of_val(scene_view.lights.texels)
            + size_of_val(scene_view.lights.environment_nodes);
        let pixel_count = self.state.film.pixel_count();
        // Batches double in size, so the largest has at most half of the samples.
        let completed_samples = self.target_sample_count().map_or(u64::MAX, |target| u64::from(target / 2));
        let batch_samples = batch_plan::compute_samples_per_pixel(completed_samples, pixel_count);
        let budget = self.batch_runner.photon_memory;
        MemoryEstimate {
            geometry: compiled_scene.geometry.size_in_bytes() as u64,
            images: image_bytes as u64,
            voxels: (size_of_val(scene_view.media.voxels) + size_of_val(scene_view.media.density_bounds)) as u64,
            film: pixel_count as u64 * self.compute_bytes_per_pixel(has_layers) as u64,
            photons: budget.estimate_bytes(self.build_plan(batch_samples, budget).photon_counts),
        }
    }

    /// Resolving and writing the image and its layers takes less than the buffers of a batch, which are free by then.
    fn compute_bytes_per_pixel(&self, has_layers: bool) -> usize {
        let has_aovs = has_layers || matches!(self.batch_runner.scene.render.mode, Mode::Cel(_));
        let aov_count = usize::from(has_aovs);
        let active_techniques = self.batch_runner.scene_analysis.active_techniques;
        let splat_image_count = (PhotonTechnique::ALL.into_iter().zip(active_techniques))
            .filter(|&(technique, is_active)| is_active && technique.is_light_tracing())
            .count();
        let film_bytes = size_of::<PixelSums>() + aov_count * size_of::<AovSums>() + ADAPTIVE_STATE_BYTES_PER_PIXEL;
        let camera_pass_bytes =
            size_of::<[u32; 2]>() + splat_image_count * size_of::<[f32; 3]>() + aov_count * size_of::<BatchAovSums>();
        film_bytes + size_of::<BatchPixelSums>() + camera_pass_bytes.max(ADAPTIVE_UPDATE_BYTES_PER_PIXEL)
    }

    pub(super) fn ensure_memory_fits(&self) -> Result<(), Invalid> {
        let estimate = self.estimate_memory(self.options.layers);
        let [width, height] = self.state.film.resolution;
        let advice = format!(
            "the {width}x{height} film takes {} MiB{}, and photons take {} MiB, which --memory limits",
            estimate.film >> 20,
            if self.options.layers { " with its layers" } else { "" },
            estimate.photons >> 20,
        );
        system_memory::ensure_memory_fits(estimate.compute_total(), "film.size", &advice)
    }
}
