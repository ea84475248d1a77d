//! Fits a batch's photons into the memory budget.
//!
//! Photon counts follow from a prediction of the photons stored per photon emitted. The back ends enforce the
//! capacities, so the budget also holds where that prediction is too low.

use crate::kernel::integrator::PhotonTechnique;
use crate::render::adaptive::parameters::{MAX_PHOTON_COUNT, STORED_PHOTON_MARGIN};
use crate::render::batch::BatchOutput;
use crate::render::photon_technique::PerTechnique;

/// A stored photon while its map is built: as traced, as a sort key, and in tree order.
const BYTES_PER_STORED_PHOTON: f64 = 148.0;
/// The emission record and the score that a training batch keeps for each photon.
const BYTES_PER_EMITTED_PHOTON: f64 = 32.0;
/// A buffered splat, with the spare capacity of its buffer.
const BYTES_PER_SPLAT: f64 = 48.0;
/// Splats are buffered while no map is being built, and finished maps leave at least this fraction of their memory.
const SPLAT_MEMORY_FRACTION: f64 = 1.0 / 3.0;
/// The fraction of the budget that the maps get even if the emission records of a pilot pass exceed the rest.
const MIN_MAP_MEMORY_FRACTION: f64 = 0.25;

#[derive(Clone, Copy, Debug)]
pub struct PhotonMemoryBudget {
    pub limit_bytes: u64,
    /// The photons stored per photon emitted, as measured by a pilot pass. It is 0 for light tracing.
    stored_per_emitted: PerTechnique<f64>,
}

impl PhotonMemoryBudget {
    pub const UNLIMITED: Self = Self { limit_bytes: u64::MAX, stored_per_emitted: [0.0; _] };

    pub fn with_limit(self, limit_bytes: u64) -> Self {
        Self { limit_bytes, ..self }
    }

    /// Sets the prediction from a complete batch.
    pub fn measure_storage(&mut self, output: &BatchOutput) {
        for technique in PhotonTechnique::ALL.into_iter().filter(|technique| !technique.is_light_tracing()) {
            let pass = &output.photon_passes[technique as usize];
            let emitted_count: u64 = pass.light_photon_counts.iter().map(|counts| counts.emitted_count).sum();
            let stored_count: u64 = pass.light_photon_counts.iter().map(|counts| counts.stored_count).sum();
            self.stored_per_emitted[technique as usize] =
                stored_count as f64 * f64::from(pass.thinning_level).exp2() / emitted_count.max(1) as f64;
        }
    }

    /// Returns the stored photons reserved per emitted photon. It is at least 1 for a map, because emission guiding
    /// raises the ratio after the pilot passes.
    fn compute_reserved_count(&self, technique: PhotonTechnique) -> f64 {
        let count = (STORED_PHOTON_MARGIN * self.stored_per_emitted[technique as usize]).max(1.0);
        if technique.is_light_tracing() { 0.0 } else { count }
    }

    /// Returns as many of the `requested` photons as fit, by max-min fairness: only the largest requests are reduced.
    pub fn fit_photon_counts(&self, requested: PerTechnique<f64>) -> PerTechnique<u32> {
        let photon_bytes = PhotonTechnique::ALL.map(|technique| {
            BYTES_PER_EMITTED_PHOTON + BYTES_PER_STORED_PHOTON * self.compute_reserved_count(technique)
        });
        let mut order = PhotonTechnique::ALL.map(|technique| technique as usize);
        order.sort_by(|&a, &b| (requested[a] * photon_bytes[a]).total_cmp(&(requested[b] * photon_bytes[b])));
        let mut counts = [0; _];
        let mut remaining_bytes = self.limit_bytes as f64;
        for (rank, index) in order.into_iter().enumerate() {
            let count = requested[index].min(remaining_bytes / (order.len() - rank) as f64 / photon_bytes[index]);
            remaining_bytes -= count * photon_bytes[index];
            counts[index] = count.ceil().min(MAX_PHOTON_COUNT.into()) as u32;
        }
        counts
    }

    /// Returns the maximum number of stored photons of each map, and of buffered splats for light tracing.
    pub fn compute_capacities(&self, photon_counts: PerTechnique<u32>) -> PerTechnique<u64> {
        let limit_bytes = self.limit_bytes as f64;
        let record_bytes = BYTES_PER_EMITTED_PHOTON * photon_counts.map(f64::from).iter().sum::<f64>();
        let map_bytes = (limit_bytes - record_bytes).max(MIN_MAP_MEMORY_FRACTION * limit_bytes);
        let reserved_counts = PhotonTechnique::ALL
            .map(|technique| f64::from(photon_counts[technique as usize]) * self.compute_reserved_count(technique));
        let total_reserved_count = reserved_counts.iter().sum::<f64>().max(1.0);
        PhotonTechnique::ALL.map(|technique| {
            let capacity = if technique.is_light_tracing() {
                SPLAT_MEMORY_FRACTION * map_bytes / BYTES_PER_SPLAT
            } else {
                map_bytes / BYTES_PER_STORED_PHOTON * reserved_counts[technique as usize] / total_reserved_count
            };
            // Photon maps have `u32` indices.
            capacity.clamp(1.0, u32::MAX.into()) as u64
        })
    }

    /// Returns the expected peak memory of a training batch with `photon_counts`.
    pub fn estimate_bytes(&self, photon_counts: PerTechnique<u32>) -> u64 {
        let bytes = photon_counts.iter().zip(self.stored_per_emitted).map(|(&count, stored_per_emitted)| {
            f64::from(count) * (BYTES_PER_EMITTED_PHOTON + BYTES_PER_STORED_PHOTON * stored_per_emitted)
        });
        (bytes.sum::<f64>() as u64).min(self.limit_bytes)
    }
}
