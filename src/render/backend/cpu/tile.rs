//! The camera samples of one square tile of pixels, within which paths are reused.

use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;

use super::CpuIntersector;
use super::photon_maps::CpuPhotonMaps;
use crate::kernel::dispatch::pixel::{
    BatchAovSums, BatchPixelSums, BatchStatistics, PixelAccumulator, PixelTask, SharedCounters,
};
use crate::kernel::integrator::Integrator;
use crate::kernel::integrator::guiding::GuideRecord;
use crate::kernel::sampling::hash_pair;
use crate::render::batch::{BatchInput, STOP_POLL_INTERVAL};

const TILES_PER_LONG_SIDE: usize = 32;
const MIN_TILE_SIZE: usize = 8;
const MAX_TILE_SIZE: usize = 16;

/// Returns the side of a tile in pixels. Path reuse gains little between distant pixels, and its correlated noise shows
/// as blocks in small tiles.
pub(super) fn compute_tile_size([width, height]: [u32; 2]) -> usize {
    (width.max(height) as usize / TILES_PER_LONG_SIDE).clamp(MIN_TILE_SIZE, MAX_TILE_SIZE)
}

pub(super) struct Tile {
    pub pixels: Vec<BatchPixelSums>,
    /// Empty unless the batch has AOVs.
    pub aovs: Vec<BatchAovSums>,
    pub guide_records: Vec<GuideRecord>,
    pub statistics: BatchStatistics,
}

impl Tile {
    /// Returns `None` if `batch.should_stop` ended it early.
    pub fn render(
        batch: &BatchInput,
        integrator: &Integrator<CpuIntersector>,
        maps: &CpuPhotonMaps,
        shared_counters: &SharedCounters,
        tasks: impl Iterator<Item = PixelTask>,
    ) -> Option<Self> {
        let mut call_count = 0u32;
        let mut poll_stop = || {
            call_count += 1;
            (call_count - 1).is_multiple_of(STOP_POLL_INTERVAL) && (batch.should_stop)()
        };
        if poll_stop() {
            return None;
        }
        let tasks: Vec<_> = tasks.collect();
        let mut pixels = vec![BatchPixelSums::default(); tasks.len()];
        let mut aovs = vec![BatchAovSums::default(); if batch.has_aovs { tasks.len() } else { 0 }];
        let sample_count: u32 = tasks.iter().map(|task| task.sample_range[1]).sum();
        let mut guide_records =
            vec![GuideRecord::default(); (sample_count as f32 * batch.guide_records_per_sample).ceil() as usize];
        let mut accumulator =
            PixelAccumulator::new(shared_counters, &tasks, &mut pixels, &mut aovs, &mut guide_records);
        if batch.reuse_group_size > 1 {
            trace_reuse_groups(integrator, maps, &mut accumulator, batch.reuse_group_size as usize, poll_stop)?;
        } else {
            for pixel_index in 0..accumulator.tasks().len() {
                for _ in 0..accumulator.tasks()[pixel_index].sample_range[1] {
                    if poll_stop() {
                        return None;
                    }
                    accumulator.trace_sample_without_reuse(integrator, maps, pixel_index);
                }
            }
        }
        Some(Self { statistics: accumulator.statistics, pixels, aovs, guide_records })
    }
}

/// Traces the tile with path reuse (Bekaert et al. 2002), in groups of up to `group_size` samples. The groups are
/// reshuffled in each round of one sample per pixel, which limits the noise correlation between any two pixels.
/// Returns `None` once `poll_stop` returns true.
fn trace_reuse_groups(
    integrator: &Integrator<CpuIntersector>,
    maps: &CpuPhotonMaps,
    accumulator: &mut PixelAccumulator,
    group_size: usize,
    mut poll_stop: impl FnMut() -> bool,
) -> Option<()> {
    let PixelTask { position, sample_range: [first_sample_index, _], .. } = accumulator.tasks()[0];
    let tile_key = u64::from(position.y) << 48 | u64::from(position.x) << 32 | u64::from(first_sample_index);
    let mut rng = SmallRng::seed_from_u64(hash_pair(!integrator.params.seed, tile_key));
    let mut pixel_order: Vec<_> = (0..accumulator.tasks().len()).collect();
    let mut reuse_group = Vec::with_capacity(group_size);
    for round in 0.. {
        pixel_order.retain(|&pixel_index| accumulator.tasks()[pixel_index].sample_range[1] > round);
        pixel_order.shuffle(&mut rng);
        let Some(&last_pixel_index) = pixel_order.last() else { break };
        for &pixel_index in &pixel_order {
            if poll_stop() {
                return None;
            }
            let sample = accumulator.start_sample(integrator, maps, pixel_index, true);
            if sample.is_suspended() {
                reuse_group.push(sample)
            } else {
                accumulator.accumulate_sample(integrator, &sample)
            }
            if reuse_group.len() == group_size || pixel_index == last_pixel_index {
                integrator.trace_reuse_group(maps, accumulator, &mut reuse_group);
                reuse_group.iter().for_each(|sample| accumulator.accumulate_sample(integrator, sample));
                reuse_group.clear();
            }
        }
    }
    Some(())
}
