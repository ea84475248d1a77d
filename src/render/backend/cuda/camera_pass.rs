//! The GPU's camera pass, host side: launches a batch's samples in waves.

use super::executor::{DeviceBuffer, Result, launch_kernel};
use super::pass_context::PassContext;
use super::photon_index::PhotonIndex;
use crate::kernel::device::{STRIPE_COUNT, SampleWave, SumSamples, TraceSamples};
use crate::kernel::integrator::PhotonTechnique;
use crate::render::batch::BatchOutput;
use crate::render::photon_technique::PerTechnique;

/// Writes the pixels, AOVs and statistics of `output`. Waves not yet launched when `batch.should_stop` returns true
/// leave their pixels without samples.
pub fn trace_camera_samples(
    context: &PassContext,
    maps: &PerTechnique<Option<PhotonIndex>>,
    output: &mut BatchOutput,
) -> Result<()> {
    let PassContext { executor, batch, launch_params, rel_mse_weights } = context;
    let photon_scores = PhotonTechnique::ALL
        .iter()
        .map(|&technique| DeviceBuffer::zeroed(executor, output.get_scored_photon_count(technique)));
    let photon_scores = photon_scores.collect::<Result<Vec<_>>>()?;
    let sample_ranges = DeviceBuffer::upload(executor, batch.sample_ranges)?;
    let light_visibility_counts = DeviceBuffer::zeroed(executor, batch.tracked_light_count())?;
    let pixels = DeviceBuffer::zeroed(executor, batch.sample_ranges.len())?;
    let aovs = DeviceBuffer::zeroed(executor, output.aovs.len())?;
    let light_groups = DeviceBuffer::zeroed(executor, output.light_groups.len())?;
    let statistics = DeviceBuffer::zeroed(executor, STRIPE_COUNT)?;
    let mut first_pixel_index = 0;
    while first_pixel_index < batch.sample_ranges.len() && !(batch.should_stop)() {
        let sample_offsets = compute_sample_offsets(&batch.sample_ranges[first_pixel_index..], executor.wave_size());
        let pixel_count = sample_offsets.len() - 1;
        let sample_count = sample_offsets[pixel_count];
        let sample_offsets = DeviceBuffer::upload(executor, &sample_offsets)?;
        let samples = DeviceBuffer::zeroed(executor, sample_count as usize)?;
        let sample_aovs = DeviceBuffer::zeroed(executor, if batch.has_aovs { sample_count as usize } else { 0 })?;
        let sample_light_groups =
            DeviceBuffer::zeroed(executor, sample_count as usize * batch.get_light_group_count())?;
        let build_wave = || SampleWave {
            first_pixel_index: first_pixel_index as u32,
            sample_offsets: sample_offsets.span(),
            samples: samples.span(),
            aovs: sample_aovs.span(),
            light_groups: sample_light_groups.span(),
            light_group_count: batch.get_light_group_count() as u32,
        };
        let trace_kernel = TraceSamples {
            launch_params: launch_params.span(),
            photon_maps: maps.each_ref().map(|map| PhotonIndex::view(map.as_ref())),
            width: batch.resolution[0],
            sample_ranges: sample_ranges.span(),
            rel_mse_weights: rel_mse_weights.span(),
            photon_scores: PhotonTechnique::ALL.map(|technique| photon_scores[technique as usize].span()),
            light_visibility_counts: light_visibility_counts.span(),
            statistics: statistics.span(),
            wave: build_wave(),
        };
        let sum_kernel = SumSamples {
            wave: build_wave(),
            pixels: pixels.span(),
            aovs: aovs.span(),
            light_groups: light_groups.span(),
        };
        // SAFETY: every span is of a buffer that outlives the calls.
        unsafe {
            launch_kernel(executor, trace_kernel, [(0, 0..sample_count)], None)?;
            launch_kernel(executor, sum_kernel, [(0, 0..pixel_count as u32)], None)?;
        }
        first_pixel_index += pixel_count;
    }
    output.pixels = pixels.download()?;
    output.aovs = aovs.download()?;
    output.light_groups = light_groups.download()?;
    statistics.download()?.into_iter().for_each(|stripe| output.add_statistics(stripe.into_inner()));
    output.store_shared_counters(
        photon_scores.iter().map(DeviceBuffer::download).collect::<Result<Vec<_>>>()?,
        light_visibility_counts.download()?,
    );
    Ok(())
}

/// Returns [`SampleWave::sample_offsets`] for the next wave, which ends with the pixel that brings its sample count to
/// at least `wave_size`.
fn compute_sample_offsets(sample_ranges: &[[u32; 2]], wave_size: u32) -> Vec<u32> {
    let ends = sample_ranges.iter().scan(0, |end, [_, sample_count]| {
        (*end < wave_size).then(|| {
            *end += sample_count;
            *end
        })
    });
    std::iter::once(0).chain(ends).collect()
}
