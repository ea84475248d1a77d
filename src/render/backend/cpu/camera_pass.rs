//! The CPU's camera pass: traces a batch's samples in parallel, one task per tile.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use glam::Vec3;
use rayon::prelude::*;

use super::CpuIntersector;
use super::photon_maps::CpuPhotonMaps;
use super::tile;
use super::tile::Tile;
use crate::kernel::dispatch::pixel::{PixelTask, SharedCounters};
use crate::kernel::integrator::{Integrator, PhotonTechnique};
use crate::render::batch::{BatchAovSums, BatchInput, BatchOutput, BatchPixelSums};

/// The output of one row of tiles.
struct Band<'a> {
    rows: Range<usize>,
    pixels: &'a mut [BatchPixelSums],
    aovs: &'a mut [BatchAovSums],
    light_groups: &'a mut [Vec3],
}

/// Writes the pixels, AOVs and statistics of `output`. Tiles not yet finished when `batch.should_stop` returns true get
/// no samples.
pub(super) fn trace_camera_samples(
    batch: &BatchInput,
    integrator: &Integrator<CpuIntersector>,
    maps: &CpuPhotonMaps,
    output: &mut BatchOutput,
) {
    let photon_scores: [Vec<_>; _] = PhotonTechnique::ALL
        .map(|technique| (0..output.get_scored_photon_count(technique)).map(|_| AtomicU64::new(0)).collect());
    let light_visibility_counts: Vec<_> = (0..batch.tracked_light_count()).map(|_| Default::default()).collect();
    let shared_counters = SharedCounters {
        photon_scores: photon_scores.each_ref().map(Vec::as_slice),
        light_visibility_counts: &light_visibility_counts,
    };
    let width = batch.resolution[0] as usize;
    let [column_ranges, row_ranges] = [0, 1].map(|axis| {
        split_into_tile_ranges(
            batch.resolution[axis] as usize,
            tile::compute_tile_size(batch.resolution),
            batch.tile_offset[axis],
        )
    });
    let mut pixels = &mut output.pixels[..];
    let mut aovs = &mut output.aovs[..];
    let mut light_groups = &mut output.light_groups[..];
    let group_count = batch.get_light_group_count();
    let split_band = |rows: Range<usize>| Band {
        pixels: pixels.split_off_mut(..rows.len() * width).unwrap_or_default(),
        aovs: aovs.split_off_mut(..rows.len() * width).unwrap_or_default(),
        light_groups: light_groups.split_off_mut(..rows.len() * width * group_count).unwrap_or_default(),
        rows,
    };
    let bands: Vec<_> = row_ranges.into_iter().map(split_band).collect();
    let tile_statistics =
        bands.into_par_iter().with_max_len(1).flat_map_iter(|Band { pixels, aovs, light_groups, rows }| {
            let get_pixel_indices = |columns: &Range<usize>| {
                let columns = columns.clone();
                rows.clone().flat_map(move |row| columns.clone().map(move |column| row * width + column))
            };
            let render_tile = |columns| {
                let tasks = get_pixel_indices(columns).map(|pixel_index| {
                    PixelTask::new(pixel_index, batch.resolution[0], batch.sample_ranges, batch.rel_mse_weights)
                });
                Tile::render(batch, integrator, maps, &shared_counters, tasks)
            };
            let tiles: Vec<_> = column_ranges.par_iter().with_max_len(1).map(render_tile).collect();
            let rendered_tiles =
                tiles.into_iter().zip(&column_ranges).filter_map(|(tile, columns)| Some((tile?, columns)));
            let copy_to_output = |(tile, columns): (Tile, _)| {
                for (index_in_tile, pixel_index) in
                    get_pixel_indices(columns).map(|pixel_index| pixel_index - rows.start * width).enumerate()
                {
                    pixels[pixel_index] = tile.pixels[index_in_tile];
                    if batch.has_aovs {
                        aovs[pixel_index] = tile.aovs[index_in_tile];
                        light_groups[pixel_index * group_count..][..group_count]
                            .copy_from_slice(&tile.light_groups[index_in_tile * group_count..][..group_count]);
                    }
                }
                (tile.statistics, tile.guide_records)
            };
            rendered_tiles.map(copy_to_output).collect::<Vec<_>>()
        });
    for (statistics, guide_records) in tile_statistics.collect::<Vec<_>>() {
        output.add_statistics(statistics);
        output.add_guide_records(guide_records);
    }
    output.store_shared_counters(photon_scores, light_visibility_counts);
}

/// Splits `0..length` into ranges of `tile_size` pixels. The first is shortened by `offset_fraction` of a tile.
fn split_into_tile_ranges(length: usize, tile_size: usize, offset_fraction: f32) -> Vec<Range<usize>> {
    let offset = (offset_fraction * tile_size as f32) as usize % tile_size;
    let starts = (0..length + offset).step_by(tile_size);
    starts.map(|start| start.saturating_sub(offset)..(start + tile_size - offset).min(length)).collect()
}
