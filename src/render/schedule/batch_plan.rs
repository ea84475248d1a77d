//! The sample counts, photon counts and weight of a batch.

use crate::kernel::integrator::PhotonTechnique;
use crate::render::adaptive::parameters::{LARGE_IMAGE_PIXEL_COUNT, MAX_BATCH_SAMPLES, MAX_LARGE_IMAGE_BATCH_SAMPLES};
use crate::render::adaptive::photon_budget::CameraPassSize;
use crate::render::photon_technique::PerTechnique;

#[derive(Clone, Copy, Debug)]
pub struct BatchPlan {
    /// Mean camera samples per pixel.
    pub samples_per_pixel: u32,
    /// The batch's weight in the image, proportional to the inverse of its variance.
    pub weight: f64,
    pub photon_counts: PerTechnique<u32>,
    /// Factor on the initial gather radii.
    pub radius_scale: f32,
    /// Further factor on the radius of the caustic map.
    pub caustic_radius_scale: f32,
    /// This and the next field are copied to `IntegratorParams`, which documents them.
    pub split_bits: u32,
    pub glint_rate: f32,
    /// Whether the batch scores its photons and updates the adaptive state.
    pub is_training_batch: bool,
}

impl BatchPlan {
    /// Returns a training batch of one sample per pixel, without splitting.
    pub fn new_pilot(photon_counts: PerTechnique<u32>, radius_scale: f32) -> Self {
        Self {
            samples_per_pixel: 1,
            weight: 1.0,
            photon_counts,
            radius_scale,
            caustic_radius_scale: 1.0,
            split_bits: 0,
            glint_rate: 1.0,
            is_training_batch: true,
        }
    }

    pub fn get_camera_pass_size(&self, pixel_count: usize) -> CameraPassSize {
        CameraPassSize {
            pixel_count: pixel_count as f64,
            samples_per_pixel: self.samples_per_pixel.max(1).into(),
            radius_scale: self.radius_scale.into(),
        }
    }

    pub fn get_radius_scale(&self, technique: PhotonTechnique) -> f32 {
        self.radius_scale
            * if technique.schedule_properties().has_radius_reduction { self.caustic_radius_scale } else { 1.0 }
    }

    pub fn compute_photons_per_path(&self, technique: PhotonTechnique, pixel_count: usize) -> f32 {
        self.photon_counts[technique as usize] as f32 / (pixel_count as f32 * self.samples_per_pixel.max(1) as f32)
    }
}

/// Returns the size of the next batch. It starts at 1, for an early first image, and doubles up to a limit.
pub fn compute_samples_per_pixel(completed_samples: u64, pixel_count: usize) -> u32 {
    let limit = if pixel_count > LARGE_IMAGE_PIXEL_COUNT { MAX_LARGE_IMAGE_BATCH_SAMPLES } else { MAX_BATCH_SAMPLES };
    completed_samples.clamp(1, limit) as u32
}

/// Returns 0 for the first batch, so that it finishes sooner, and 1 afterwards.
pub fn compute_split_bits(completed_samples: u64) -> u32 {
    u32::from(completed_samples > 0)
}

/// Returns whether the batch takes the total sample count to or past a further power of two.
pub fn is_training_batch(completed_samples: u64, batch_samples: u32) -> bool {
    completed_samples.checked_ilog2() != (completed_samples + u64::from(batch_samples)).checked_ilog2()
}
