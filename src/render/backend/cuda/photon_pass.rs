//! The GPU's photon pass, host side: launches the photons of one technique in waves.

use std::sync::atomic::AtomicU64;

use rayon::prelude::*;

use super::executor::{DeviceBuffer, Result, launch_kernel};
use super::pass_context::PassContext;
use crate::kernel::device::{AtomicF64, EmitPhotons};
use crate::kernel::dispatch::thinning::PhotonThinning;
use crate::kernel::integrator::{Photon, PhotonTechnique};
use crate::kernel::math::Bounds;
use crate::render::batch::{BatchOutput, LightPhotonCounts};

/// One technique's photons in device memory, in the order in which threads stored them.
pub struct StoredPhotons {
    /// Only the first `count` are filled.
    pub photons: DeviceBuffer<Photon>,
    pub count: u32,
    pub bounds: Bounds,
}

/// Traces the photons of `technique` into a buffer of `capacity` photons, and writes the pass's statistics and splats
/// to `output`. On overflow, repeats the pass with a larger buffer or, beyond `batch.photon_capacities`, at the next
/// `thinning_level`. Returns `None` if `batch.should_stop` ended it early.
pub fn trace_photons(
    context: &PassContext,
    technique: PhotonTechnique,
    capacity: usize,
    thinning_level: u32,
    output: &mut BatchOutput,
) -> Result<Option<StoredPhotons>> {
    let PassContext { executor, batch, launch_params, rel_mse_weights } = context;
    let max_capacity = batch.photon_capacities[technique as usize] as usize;
    let capacity = capacity.min(max_capacity);
    let emitted_count = batch.params.photon_pass(technique).count;
    let scored_count = if batch.rel_mse_weights.is_some() { emitted_count as usize } else { 0 };
    let emission_records = DeviceBuffer::zeroed(executor, scored_count)?;
    let photon_scores = DeviceBuffer::zeroed(executor, scored_count)?;
    let splat_image =
        DeviceBuffer::zeroed(executor, if technique.is_light_tracing() { batch.get_splat_image_len() } else { 0 })?;
    let light_photon_counts = DeviceBuffer::zeroed(executor, batch.scene.lights.lights.len())?;
    let photons = DeviceBuffer::zeroed(executor, capacity)?;
    let counters = DeviceBuffer::zeroed(executor, 1)?;
    let kernel = EmitPhotons {
        launch_params: launch_params.span(),
        technique,
        thinning: PhotonThinning::new(batch.params, technique, thinning_level),
        resolution: batch.resolution,
        rel_mse_weights: rel_mse_weights.span(),
        emission_records: emission_records.span(),
        photon_scores: photon_scores.span(),
        photons: photons.span(),
        splat_image: splat_image.span(),
        light_photon_counts: light_photon_counts.span(),
        counters: counters.span(),
    };
    let wave_size = executor.wave_size();
    let waves = (0..emitted_count)
        .step_by(wave_size as usize)
        .map(|first_index| (0, first_index..emitted_count.min(first_index.saturating_add(wave_size))));
    // SAFETY: every span is of a buffer that outlives the call.
    if !unsafe { launch_kernel(executor, kernel, waves, Some(batch.should_stop)) }? {
        return Ok(None);
    }
    let counters = counters.download()?.remove(0);
    let bounds = counters.bounds();
    let count = counters.stored_count.into_inner() as usize;
    if count > capacity {
        // Tracing is deterministic, so another attempt at the same level stores exactly `count` photons.
        drop((emission_records, photon_scores, splat_image, photons));
        return trace_photons(context, technique, count, thinning_level + u32::from(count > max_capacity), output);
    }

    let pass_output = &mut output.photon_passes[technique as usize];
    pass_output.scored_emissions =
        emission_records.download()?.into_par_iter().zip(photon_scores.download()?).collect();
    pass_output.thinning_level = thinning_level;
    pass_output.non_finite_count = counters.non_finite_count.into_inner();
    pass_output.cost = counters.cost.into_inner();
    let light_photon_counts =
        light_photon_counts.download()?.into_iter().map(|pair| pair.map(AtomicU64::into_inner)).zip(0..);
    let light_photon_counts = light_photon_counts.map(|([emitted_count, stored_count], light_index)| {
        LightPhotonCounts { light_index, emitted_count, stored_count }
    });
    pass_output.light_photon_counts = light_photon_counts.filter(|light| light.emitted_count > 0).collect();
    if technique.is_light_tracing() {
        let pixels =
            splat_image.download()?.into_par_iter().map(|sums| sums.map(|sum| AtomicF64::into_inner(sum) as f32));
        output.splats[usize::from(technique.is_volume())] = pixels.collect();
    }
    Ok(Some(StoredPhotons { photons, count: count as u32, bounds }))
}
