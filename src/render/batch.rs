//! The input and output of a back end for one batch.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use rayon::iter::repeat_n;
use rayon::prelude::*;

use super::adaptive::efficiency::VarianceAndCost;
pub(super) use crate::kernel::dispatch::pixel::{BatchAovSums, BatchPixelSums};
use crate::kernel::dispatch::pixel::{BatchStatistics, SCORE_FIXED_POINT_SCALE};
use crate::kernel::integrator::guiding::GuideRecord;
use crate::kernel::integrator::{EmissionRecord, IntegratorParams, PhotonTechnique};
use crate::kernel::math::Rgb;
use crate::kernel::scene_view::SceneView;

/// Minimum number of pixels in a parallel task.
pub(super) const MIN_CHUNK_LEN: usize = 4096;

/// The photons or camera samples that a CPU thread traces between calls of `BatchInput::should_stop`.
pub(super) const STOP_POLL_INTERVAL: u32 = 16;

pub(super) struct BatchInput<'a> {
    pub scene: &'a SceneView<'a>,
    pub params: &'a IntegratorParams<'a>,
    pub resolution: [u32; 2],
    /// For each pixel, the index of its first sample and the sample count.
    pub sample_ranges: &'a [[u32; 2]],
    /// For each pixel, 1 / (L² + floor²). Photons are scored only if this is set.
    pub rel_mse_weights: Option<&'a [f32]>,
    /// The number of camera samples that may reuse each other's paths.
    pub reuse_group_size: u32,
    /// The shift of the tile grid, as a fraction of a tile's side.
    pub tile_offset: [f32; 2],
    /// For each technique, the maximum number of stored photons or, for light tracing, of buffered splats.
    pub photon_capacities: [u64; PhotonTechnique::ALL.len()],
    pub records_light_visibility: bool,
    /// The reservoirs for path guiding per camera sample; 0 unless the batch trains it.
    pub guide_records_per_sample: f32,
    pub has_aovs: bool,
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl BatchInput<'_> {
    pub fn tracked_light_count(&self) -> usize {
        if self.records_light_visibility { self.scene.lights.lights.len() } else { 0 }
    }
}

/// The photons that a light emitted, and how many times they were stored or splatted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LightPhotonCounts {
    pub light_index: u32,
    pub emitted_count: u64,
    pub stored_count: u64,
}

impl LightPhotonCounts {
    /// Adds to the last entry of `counts` if it has the same light, and appends otherwise. Photons are ordered by
    /// light.
    #[inline]
    pub fn accumulate_into(self, counts: &mut Vec<Self>) {
        match counts.last_mut() {
            Some(last) if last.light_index == self.light_index => {
                last.emitted_count += self.emitted_count;
                last.stored_count += self.stored_count;
            }
            _ => counts.push(self),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct ShadowRayCounts {
    pub traced: u64,
    pub unoccluded: u64,
}

impl From<[u64; 2]> for ShadowRayCounts {
    fn from([traced, unoccluded]: [u64; 2]) -> Self {
        Self { traced, unoccluded }
    }
}

pub(super) fn add_visibility_counts(sums: &mut [ShadowRayCounts], counts: &[ShadowRayCounts]) {
    for (sum, counts) in sums.iter_mut().zip(counts) {
        sum.traced += counts.traced;
        sum.unoccluded += counts.unoccluded;
    }
}

#[derive(Debug, Default)]
pub(super) struct PhotonPassOutput {
    /// In a training batch, each photon's emission record and its score: its contribution to the sum of the pixels'
    /// relative variances.
    pub scored_emissions: Vec<(EmissionRecord, f32)>,
    pub light_photon_counts: Vec<LightPhotonCounts>,
    pub cost: u64,
    pub lookup_count: u64,
    pub visit_count: u64,
    /// The level of the pass's `PhotonThinning`. `light_photon_counts` includes only the survivors.
    pub thinning_level: u32,
    /// The photons and splats that were discarded because their value was infinite or NaN.
    pub non_finite_count: u64,
}

impl PhotonPassOutput {
    /// Adds the output of the photons that follow, before any lookup.
    pub fn append(&mut self, next: Self) {
        self.scored_emissions.extend(next.scored_emissions);
        next.light_photon_counts.into_iter().for_each(|counts| counts.accumulate_into(&mut self.light_photon_counts));
        self.cost += next.cost;
        self.non_finite_count += next.non_finite_count;
    }
}

/// Wall-clock time of each stage.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct PassTimes {
    pub photon_pass: Duration,
    pub map_build: Duration,
    pub camera_pass: Duration,
}

impl PassTimes {
    pub fn accumulate(&mut self, other: &Self) {
        self.photon_pass += other.photon_pass;
        self.map_build += other.map_build;
        self.camera_pass += other.camera_pass;
    }
}

pub(super) struct BatchOutput {
    pub pixels: Vec<BatchPixelSums>,
    /// Empty unless `has_aovs` is set.
    pub aovs: Vec<BatchAovSums>,
    /// Light-tracing radiance per pixel: index 0 from surfaces, index 1 from media. Empty if the technique had no
    /// photons.
    pub splats: [Vec<[f32; 3]>; 2],
    pub photon_passes: [PhotonPassOutput; PhotonTechnique::ALL.len()],
    /// For each light, if `records_light_visibility` is set.
    pub light_visibility_counts: Vec<ShadowRayCounts>,
    /// For all lights together: index 0 outside media, index 1 inside.
    pub total_visibility_counts: [ShadowRayCounts; 2],
    /// Of the parts of camera paths after their last gather.
    pub post_gather_stats: VarianceAndCost,
    /// Of the connections made by path reuse.
    pub path_reuse_stats: VarianceAndCost,
    /// Of the glint samples.
    pub glint_stats: VarianceAndCost,
    pub guide_records: Vec<GuideRecord>,
    non_finite_camera_sample_count: u64,
    pub pass_times: PassTimes,
}

impl BatchOutput {
    pub fn new(batch: &BatchInput) -> Self {
        let pixel_count = batch.sample_ranges.len();
        Self {
            pixels: repeat_n(BatchPixelSums::default(), pixel_count).with_min_len(MIN_CHUNK_LEN).collect(),
            aovs: repeat_n(BatchAovSums::default(), if batch.has_aovs { pixel_count } else { 0 })
                .with_min_len(MIN_CHUNK_LEN)
                .collect(),
            splats: Default::default(),
            photon_passes: Default::default(),
            light_visibility_counts: Vec::new(),
            total_visibility_counts: Default::default(),
            post_gather_stats: VarianceAndCost::default(),
            path_reuse_stats: VarianceAndCost::default(),
            glint_stats: VarianceAndCost::default(),
            guide_records: Vec::new(),
            non_finite_camera_sample_count: 0,
            pass_times: PassTimes::default(),
        }
    }

    /// Returns the number of photons of `technique` that the camera pass scores.
    pub fn get_scored_photon_count(&self, technique: PhotonTechnique) -> usize {
        if technique.is_light_tracing() { 0 } else { self.photon_passes[technique as usize].scored_emissions.len() }
    }

    pub fn add_statistics(&mut self, statistics: BatchStatistics) {
        add_visibility_counts(&mut self.total_visibility_counts, &statistics.total_visibility_counts.map(Into::into));
        for (pass, [lookup_count, visit_count]) in self.photon_passes.iter_mut().zip(statistics.gather_counts) {
            pass.lookup_count += lookup_count;
            pass.visit_count += visit_count;
        }
        self.post_gather_stats += statistics.post_gather_stats.into();
        self.path_reuse_stats += statistics.path_reuse_stats.into();
        self.glint_stats += statistics.glint_stats.into();
        self.non_finite_camera_sample_count += statistics.non_finite_count;
    }

    /// Returns the number of camera samples, photons and splats that were discarded as infinite or NaN.
    pub fn count_non_finite_samples(&self) -> u64 {
        self.non_finite_camera_sample_count + self.photon_passes.iter().map(|pass| pass.non_finite_count).sum::<u64>()
    }

    pub fn add_guide_records(&mut self, reservoirs: Vec<GuideRecord>) {
        self.guide_records.extend(reservoirs.into_iter().filter(|record| record.weight > 0.0));
    }

    /// Stores the photon scores and shadow ray counts that were accumulated in `SharedCounters`.
    pub fn store_shared_counters(
        &mut self,
        scores: impl IntoIterator<Item = Vec<AtomicU64>>,
        light_counts: Vec<[AtomicU64; 2]>,
    ) {
        for (pass, scores) in self.photon_passes.iter_mut().zip(scores) {
            for ((_, score), sum) in pass.scored_emissions.iter_mut().zip(scores) {
                *score = sum.into_inner() as f32 / SCORE_FIXED_POINT_SCALE;
            }
        }
        self.light_visibility_counts =
            light_counts.into_iter().map(|counts| counts.map(AtomicU64::into_inner).into()).collect();
    }

    pub fn is_complete(&self) -> bool {
        self.pixels.par_iter().with_min_len(MIN_CHUNK_LEN).all(|pixel| pixel.sample_count > 0)
    }

    /// Returns a pixel's light-tracing radiance from surfaces and from media.
    #[inline]
    pub fn get_splats(&self, pixel_index: usize) -> [Rgb; 2] {
        self.splats.each_ref().map(|image| image.get(pixel_index).map_or(Rgb::ZERO, |&splat| splat.into()))
    }
}
