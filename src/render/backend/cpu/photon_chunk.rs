//! Traces a run of consecutive photon paths on one thread, and buffers what they deposit.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::Vec2;

use super::CpuIntersector;
use crate::kernel::dispatch::splat;
use crate::kernel::dispatch::thinning::PhotonThinning;
use crate::kernel::integrator::{Integrator, Photon, PhotonSink, PhotonTechnique};
use crate::kernel::math::Rgb;
use crate::render::batch::{BatchInput, LightPhotonCounts, PhotonPassOutput, STOP_POLL_INTERVAL};

pub(super) const PHOTONS_PER_CHUNK: u32 = 256;
/// A chunk adds its buffered items to the shared count in blocks of this size, which limits contention.
const RESERVATION_BLOCK_LEN: u64 = 256;

/// Why a chunk was not finished.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Interruption {
    /// `BatchInput::should_stop` returned true.
    Stopped,
    /// The chunks together exceeded their capacity. Whether this happens does not depend on the thread order.
    Overflow,
}

/// A light tracing contribution to one band of rows. One thread adds a band's splats in photon order, so the sum is
/// independent of the thread count.
pub(super) struct Splat {
    band_index: u16,
    light_group: u8,
    raster_position: Vec2,
    radiance: [f32; 3],
}

impl Splat {
    /// Adds the splat to `pixels`, which are whole rows from `first_row` on.
    #[inline]
    pub fn add_to_rows(&self, batch: &BatchInput, first_row: usize, pixels: &mut [[f32; 3]]) {
        let width = batch.resolution[0] as usize;
        let stride = splat::get_splat_stride(batch.scene);
        let rows = first_row..first_row + pixels.len() / (width * stride);
        let filter = batch.scene.camera.filter();
        splat::for_each_filter_tap(filter, self.raster_position, width, rows, |pixel_index, weight| {
            let pixel = &mut pixels[(pixel_index - first_row * width) * stride + usize::from(self.light_group)];
            *pixel = (Rgb::from(*pixel) + Rgb::from(self.radiance) * weight).into();
        });
    }
}

/// The output of up to `PHOTONS_PER_CHUNK` consecutive photon paths.
#[derive(Default)]
pub(super) struct PhotonChunk {
    pub photons: Vec<Photon>,
    /// Sorted by band.
    splats: Vec<Splat>,
    pub statistics: PhotonPassOutput,
}

impl PhotonChunk {
    pub fn get_band_splats(&self, band_index: u32) -> &[Splat] {
        let find_start = |band_index| self.splats.partition_point(|splat| u32::from(splat.band_index) < band_index);
        &self.splats[find_start(band_index)..find_start(band_index + 1)]
    }
}

/// The state that the chunks of a pass share.
pub(super) struct ChunkTracer<'a> {
    pub batch: &'a BatchInput<'a>,
    pub integrator: &'a Integrator<'a, CpuIntersector<'a>>,
    pub technique: PhotonTechnique,
    pub thinning: PhotonThinning,
    pub band_height: usize,
    /// The photons or splats in the buffers of all chunks.
    pub buffered_count: AtomicU64,
}

impl ChunkTracer<'_> {
    /// Traces one chunk. If `image` is set, splats are added to it instead of being buffered.
    pub fn trace_chunk(&self, chunk_index: u32, image: Option<&mut [[f32; 3]]>) -> Result<PhotonChunk, Interruption> {
        let mut sink = ChunkSink {
            tracer: self,
            chunk: PhotonChunk::default(),
            image,
            score: 0.0,
            deposit_count: 0,
            unreserved_count: 0,
            has_overflowed: false,
        };
        sink.reserve_capacity();
        for photon_index in self.get_photon_indices(chunk_index) {
            if sink.has_overflowed {
                return Err(Interruption::Overflow);
            }
            if photon_index.is_multiple_of(STOP_POLL_INTERVAL) && (self.batch.should_stop)() {
                return Err(Interruption::Stopped);
            }
            sink.score = 0.0;
            sink.deposit_count = 0;
            let (emission, cost) = self.integrator.trace_photon(self.technique, photon_index, &mut sink);
            let statistics = &mut sink.chunk.statistics;
            statistics.cost += u64::from(cost);
            LightPhotonCounts { light_index: emission.light, emitted_count: 1, stored_count: sink.deposit_count }
                .accumulate_into(&mut statistics.light_photon_counts);
            if self.batch.rel_mse_weights.is_some() {
                statistics.scored_emissions.push((emission, sink.score));
            }
        }
        sink.reserve_capacity();
        if sink.has_overflowed {
            return Err(Interruption::Overflow);
        }
        sink.chunk.photons.shrink_to_fit();
        sink.chunk.splats.sort_by_key(|splat| splat.band_index);
        Ok(sink.chunk)
    }

    fn get_photon_indices(&self, chunk_index: u32) -> Range<u32> {
        let photon_count = self.batch.params.photon_pass(self.technique).count;
        chunk_index * PHOTONS_PER_CHUNK..photon_count.min((chunk_index + 1) * PHOTONS_PER_CHUNK)
    }
}

struct ChunkSink<'a, 'b> {
    tracer: &'a ChunkTracer<'a>,
    chunk: PhotonChunk,
    image: Option<&'b mut [[f32; 3]]>,
    /// The score and deposit count of the photon path being traced.
    score: f32,
    deposit_count: u64,
    /// The buffered items that `ChunkTracer::buffered_count` does not include yet.
    unreserved_count: u64,
    has_overflowed: bool,
}

impl ChunkSink<'_, '_> {
    fn reserve_capacity(&mut self) {
        let ChunkTracer { batch, technique, buffered_count, .. } = self.tracer;
        let count = std::mem::take(&mut self.unreserved_count);
        self.has_overflowed =
            buffered_count.fetch_add(count, Relaxed) + count > batch.photon_capacities[*technique as usize];
    }

    /// Counts one more buffered item, and returns whether it may be buffered.
    #[inline]
    fn try_reserve_item(&mut self) -> bool {
        self.unreserved_count += 1;
        if self.unreserved_count == RESERVATION_BLOCK_LEN {
            self.reserve_capacity();
        }
        !self.has_overflowed
    }
}

/// Appends `item`. The first allocation has room for one item per photon path.
#[inline]
fn push_item<T>(buffer: &mut Vec<T>, item: T) {
    if buffer.capacity() == 0 {
        buffer.reserve_exact(PHOTONS_PER_CHUNK as usize);
    }
    buffer.push(item);
}

impl PhotonSink for ChunkSink<'_, '_> {
    #[inline]
    fn store(&mut self, photon: Photon) {
        let Some(photon) = self.tracer.thinning.apply_roulette(photon) else { return };
        if !photon.power.is_finite() {
            self.chunk.statistics.non_finite_count += 1;
        } else if self.try_reserve_item() {
            self.deposit_count += 1;
            push_item(&mut self.chunk.photons, photon);
        }
    }

    #[inline]
    fn splat(&mut self, raster_position: Vec2, radiance: Rgb, light_group: u8) {
        if !radiance.is_finite() {
            self.chunk.statistics.non_finite_count += 1;
            return;
        }
        let &ChunkTracer { batch, band_height, .. } = self.tracer;
        self.deposit_count += 1;
        if let Some(rel_mse_weights) = batch.rel_mse_weights {
            self.score += splat::compute_score(raster_position, radiance, batch.resolution, rel_mse_weights);
        }
        let splat = Splat { band_index: 0, light_group, raster_position, radiance: radiance.into() };
        if let Some(image) = &mut self.image {
            return splat.add_to_rows(batch, 0, image);
        }
        let height = batch.resolution[1] as usize;
        let filter_radius = batch.scene.camera.filter().radius();
        let get_row = |offset: f32| ((raster_position.y + offset) as usize).min(height - 1);
        for band_index in get_row(0.5 - filter_radius) / band_height..=get_row(filter_radius - 0.499) / band_height {
            if self.try_reserve_item() {
                push_item(&mut self.chunk.splats, Splat { band_index: band_index as u16, ..splat });
            }
        }
    }
}
