//! The CPU's photon pass: traces the photons of one technique in parallel, within `BatchInput::photon_capacities`.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use rayon::prelude::*;

use super::CpuIntersector;
use super::photon_chunk::{ChunkTracer, Interruption, PHOTONS_PER_CHUNK, PhotonChunk};
use crate::kernel::dispatch::splat::get_splat_stride;
use crate::kernel::dispatch::thinning::PhotonThinning;
use crate::kernel::integrator::{Integrator, Photon, PhotonTechnique};
use crate::render::batch::{BatchInput, PhotonPassOutput};

/// Splats are buffered until a wave of chunks is complete. A wave has up to this many chunks for each of at least
/// `MIN_WAVE_THREAD_COUNT` threads.
const CHUNKS_PER_THREAD: u32 = 32;
const MIN_WAVE_THREAD_COUNT: usize = 8;
const BANDS_PER_THREAD: usize = 2;

/// Traces the photons of `technique` and adds their splats to `image`. Returns the stored photons by chunk and the
/// pass's statistics, or `None` if `batch.should_stop` ended it early.
pub(super) fn trace_photons(
    batch: &BatchInput,
    integrator: &Integrator<CpuIntersector>,
    technique: PhotonTechnique,
    image: &mut [[f32; 3]],
) -> Option<(Vec<Vec<Photon>>, PhotonPassOutput)> {
    let mut tracer = ChunkTracer {
        batch,
        integrator,
        technique,
        thinning: PhotonThinning::new(batch.params, technique, 0),
        band_height: (batch.resolution[1] as usize).div_ceil(BANDS_PER_THREAD * rayon::current_num_threads()),
        buffered_count: AtomicU64::new(0),
    };
    loop {
        match trace_waves(&mut tracer, image) {
            Ok(result) => return Some(result),
            Err(Interruption::Stopped) => return None,
            // Each attempt ends at its overflow, so all failed attempts together cost less than two passes.
            Err(Interruption::Overflow) => tracer.thinning.level += 1,
        }
    }
}

/// Traces all chunks at one thinning level. Only stored photons can overflow: splats get smaller waves instead.
fn trace_waves(
    tracer: &mut ChunkTracer,
    image: &mut [[f32; 3]],
) -> Result<(Vec<Vec<Photon>>, PhotonPassOutput), Interruption> {
    let photon_count = tracer.batch.params.photon_pass(tracer.technique).count;
    let chunk_count = photon_count.div_ceil(PHOTONS_PER_CHUNK);
    let is_light_tracing = tracer.technique.is_light_tracing();
    let mut wave_size = CHUNKS_PER_THREAD * rayon::current_num_threads().max(MIN_WAVE_THREAD_COUNT) as u32;
    let mut photons = Vec::new();
    let mut output = PhotonPassOutput { thinning_level: tracer.thinning.level, ..PhotonPassOutput::default() };
    output.scored_emissions.reserve_exact(tracer.batch.rel_mse_weights.map_or(0, |_| photon_count as usize));
    let mut first_chunk = 0;
    while first_chunk < chunk_count {
        if is_light_tracing || first_chunk == 0 {
            *tracer.buffered_count.get_mut() = 0;
        }
        let chunk_indices = first_chunk..chunk_count.min(first_chunk + wave_size);
        let wave = match trace_wave(tracer, chunk_indices.clone(), image) {
            Err(Interruption::Overflow) if is_light_tracing => {
                wave_size = chunk_indices.len() as u32 / 2;
                continue;
            }
            result => result?,
        };
        for chunk in wave {
            photons.push(chunk.photons);
            output.append(chunk.statistics);
        }
        first_chunk = chunk_indices.end;
    }
    Ok((photons, output))
}

/// Traces the chunks, and adds their splats to `image`. A wave of one chunk buffers no splats.
fn trace_wave(
    tracer: &ChunkTracer,
    chunk_indices: Range<u32>,
    image: &mut [[f32; 3]],
) -> Result<Vec<PhotonChunk>, Interruption> {
    if chunk_indices.len() == 1 {
        return Ok(vec![tracer.trace_chunk(chunk_indices.start, Some(image))?]);
    }
    let results = chunk_indices.into_par_iter().with_max_len(1).map(|index| tracer.trace_chunk(index, None));
    let wave: Vec<_> = results.collect::<Vec<_>>().into_iter().collect::<Result<_, _>>()?;
    let band_len = tracer.band_height * tracer.batch.resolution[0] as usize * get_splat_stride(tracer.batch.scene);
    image.par_chunks_mut(band_len).enumerate().for_each(|(band_index, band_pixels)| {
        for splat in wave.iter().flat_map(|chunk| chunk.get_band_splats(band_index as u32)) {
            splat.add_to_rows(tracer.batch, band_index * tracer.band_height, band_pixels);
        }
    });
    Ok(wave)
}
