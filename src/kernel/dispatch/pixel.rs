//! Accumulation of camera samples and their statistics.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::{UVec2, Vec3};

use crate::kernel::bsdf::Bsdf;
use crate::kernel::integrator::guiding::{GuideRecord, GuideRecordKind, GuideRecorder};
use crate::kernel::integrator::{
    CameraSample, Integrator, LightPathAov, PathObserver, PhotonMaps, PhotonTechnique, SampleResult,
};
use crate::kernel::math::float::{sqrt, square};
use crate::kernel::math::{Rgb, channel_mean};
use crate::kernel::sampling::hash_pair;
use crate::kernel::shape::{Intersector, SurfaceInteraction};

/// Scores are summed in fixed point, so that the sum does not depend on thread order.
pub const SCORE_FIXED_POINT_SCALE: f32 = (1u64 << 40) as f32;
const MAX_SCORE: f32 = 1024.0;
/// A glint below this relative squared value is comparable to its pixel, and does not count as variance.
const GLINT_SCORE_THRESHOLD: f32 = 1.0;
/// Bounds the influence of a single outlier on the glint rate.
const MAX_GLINT_SCORE: f32 = 262_144.0;

/// Sums over one pixel's camera samples.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct BatchPixelSums {
    pub radiance_sum: [f32; 3],
    /// The sum of each sample's squared channel mean.
    pub squared_sample_sum: f32,
    pub alpha_sum: f32,
    pub cost_sum: f32,
    pub sample_count: u32,
}

/// AOV sums over the same samples. The features are those of the first non-specular surface, weighted by
/// `feature_weight`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct BatchAovSums {
    pub light_path_aovs: [Vec3; LightPathAov::COUNT],
    pub albedo: Vec3,
    pub normal: Vec3,
    pub depth: f32,
    pub feature_weight: f32,
}

/// Counters that all threads add to.
pub struct SharedCounters<'a> {
    /// For each technique, the score of each emitted photon.
    pub photon_scores: [&'a [AtomicU64]; PhotonTechnique::ALL.len()],
    /// For each light, the shadow rays traced and unoccluded.
    pub light_visibility_counts: &'a [[AtomicU64; 2]],
}

/// The statistics of some pixels of a batch. Each `_stats` pair is a relative variance and a cost.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct BatchStatistics {
    /// For each technique, the queries and the photons that they visited.
    pub gather_counts: [[u64; 2]; PhotonTechnique::ALL.len()],
    pub total_visibility_counts: [[u64; 2]; 2],
    pub post_gather_stats: [f64; 2],
    pub path_reuse_stats: [f64; 2],
    pub glint_stats: [f64; 2],
    /// The camera samples that were discarded because their radiance was infinite or NaN.
    pub non_finite_count: u64,
}

/// The work of one pixel in one batch.
#[derive(Clone, Copy)]
pub struct PixelTask {
    pub position: UVec2,
    /// The index of the first sample, and the sample count.
    pub sample_range: [u32; 2],
    /// Converts a squared value to relative variance; 0 outside training batches.
    pub rel_mse_weight: f32,
}

impl PixelTask {
    #[inline]
    pub fn new(index: usize, width: u32, sample_ranges: &[[u32; 2]], rel_mse_weight: Option<&[f32]>) -> Self {
        Self {
            position: UVec2::new((index % width as usize) as u32, (index / width as usize) as u32),
            sample_range: sample_ranges[index],
            rel_mse_weight: rel_mse_weight.map_or(0.0, |rel_mse_weight| rel_mse_weight[index]),
        }
    }
}

/// Traces and accumulates the samples of a few pixels.
pub struct PixelAccumulator<'a> {
    shared_counters: &'a SharedCounters<'a>,
    tasks: &'a [PixelTask],
    pixels: &'a mut [BatchPixelSums],
    /// Empty unless AOVs are requested.
    aovs: &'a mut [BatchAovSums],
    /// See [`PathObserver::set_pixel`].
    pixel_index: usize,
    squared_weight_sum: f32,
    guide_recorder: GuideRecorder<'a>,
    pub statistics: BatchStatistics,
}

impl<'a> PixelAccumulator<'a> {
    #[inline]
    pub fn new(
        shared_counters: &'a SharedCounters<'a>,
        tasks: &'a [PixelTask],
        pixels: &'a mut [BatchPixelSums],
        aovs: &'a mut [BatchAovSums],
        guide_records: &'a mut [GuideRecord],
    ) -> Self {
        Self {
            shared_counters,
            tasks,
            pixels,
            aovs,
            pixel_index: 0,
            squared_weight_sum: 1.0,
            guide_recorder: GuideRecorder::new(guide_records),
            statistics: BatchStatistics::default(),
        }
    }

    pub fn tasks(&self) -> &[PixelTask] {
        self.tasks
    }

    /// Traces and accumulates the next sample of a pixel.
    #[inline]
    pub fn trace_sample_without_reuse(
        &mut self,
        integrator: &Integrator<impl Intersector>,
        maps: &impl PhotonMaps,
        pixel_index: usize,
    ) {
        let sample = self.start_sample(integrator, maps, pixel_index, false);
        self.accumulate_sample(integrator, &sample);
    }

    /// Starts the next sample of a pixel whose earlier samples are all accumulated. See [`Integrator::sample_pixel`].
    #[inline]
    pub fn start_sample(
        &mut self,
        integrator: &Integrator<impl Intersector>,
        maps: &impl PhotonMaps,
        pixel_index: usize,
        allow_path_reuse: bool,
    ) -> CameraSample {
        integrator.sample_pixel(
            maps,
            self,
            (pixel_index, self.tasks[pixel_index].position),
            self.get_next_sample_index(pixel_index),
            allow_path_reuse,
        )
    }

    #[inline]
    fn get_next_sample_index(&self, pixel_index: usize) -> u64 {
        u64::from(self.tasks[pixel_index].sample_range[0]) + u64::from(self.pixels[pixel_index].sample_count)
    }

    /// Traces the glint samples that go with a camera sample, and adds them to its `result`. Returns their summed score
    /// and cost.
    #[inline]
    fn trace_glint_samples(
        &self,
        integrator: &Integrator<impl Intersector>,
        pixel_index: usize,
        result: &mut SampleResult,
    ) -> (f32, u32) {
        let PixelTask { position, rel_mse_weight, .. } = self.tasks[pixel_index];
        // The camera sample is independent of the glint samples, so the rate may depend on it.
        let rate =
            if result.has_specular_hit { integrator.params.glint_rate } else { integrator.params.glint_rate.min(1.0) };
        let camera_index = self.get_next_sample_index(pixel_index);
        let sample_indices = if rate >= 1.0 {
            camera_index * rate as u64..(camera_index + 1) * rate as u64
        } else {
            // One random sample of each block of 1 / rate has a glint sample.
            let block_len = rate.recip() as u64;
            let block = camera_index / block_len;
            let pixel_key = u64::from(position.y) << 32 | u64::from(position.x);
            let selected = hash_pair(hash_pair(integrator.params.seed, pixel_key), block) % block_len;
            block..block + u64::from(camera_index % block_len == selected)
        };
        let mut score_sum = 0.0;
        let mut cost_sum = 0;
        for sample_index in sample_indices {
            let glint = integrator.trace_glint_sample(position, rate.to_bits(), sample_index);
            result.aovs[LightPathAov::Direct as usize] += glint.radiance / rate;
            result.cost += glint.cost;
            score_sum += (square(channel_mean(glint.radiance)) * rel_mse_weight - GLINT_SCORE_THRESHOLD)
                .clamp(0.0, MAX_GLINT_SCORE);
            cost_sum += if glint.has_found_source { glint.cost } else { 0 };
        }
        (score_sum, cost_sum)
    }

    /// Adds a finished sample to its pixel.
    #[inline]
    pub fn accumulate_sample(&mut self, integrator: &Integrator<impl Intersector>, sample: &CameraSample) {
        let mut result = sample.to_weighted_result();
        let (glint_score, glint_cost) = match integrator.params.glint_rate > 0.0 {
            true => self.trace_glint_samples(integrator, sample.pixel_index, &mut result),
            false => (0.0, 0),
        };
        let pixel = &mut self.pixels[sample.pixel_index];
        let PixelTask { sample_range: [_, sample_count], rel_mse_weight, .. } = self.tasks[sample.pixel_index];
        pixel.sample_count += 1;
        pixel.cost_sum += result.cost as f32;
        pixel.alpha_sum += result.alpha;
        if rel_mse_weight > 0.0 {
            // A sample's contribution to its pixel's variance is inversely proportional to the squared sample density.
            let density_correction = square(integrator.params.samples_per_pixel / sample_count as f32);
            let add = |sums: &mut [f64; 2], relative_square: f32, cost: u32| {
                sums[0] += f64::from(relative_square * density_correction);
                sums[1] += f64::from(cost);
            };
            add(
                &mut self.statistics.post_gather_stats,
                (result.post_gather_square * rel_mse_weight).min(MAX_SCORE),
                result.post_gather_cost,
            );
            add(
                &mut self.statistics.path_reuse_stats,
                (result.reused_square * rel_mse_weight).min(MAX_SCORE),
                result.reuse_cost,
            );
            add(&mut self.statistics.glint_stats, glint_score, glint_cost);
        }
        let radiance: Rgb = result.aovs.iter().sum();
        // One non-finite sample must not poison the pixel.
        if radiance.is_finite() {
            pixel.squared_sample_sum += square(channel_mean(radiance));
            pixel.radiance_sum = (Rgb::from(pixel.radiance_sum) + radiance).into();
            if let Some(aovs) = self.aovs.get_mut(sample.pixel_index) {
                aovs.light_path_aovs.iter_mut().zip(result.aovs).for_each(|(sum, value)| *sum += Vec3::from(value));
            }
        } else {
            self.statistics.non_finite_count += 1;
        }
    }
}

impl PathObserver for PixelAccumulator<'_> {
    #[inline]
    fn set_pixel(&mut self, pixel_index: usize, squared_weight_sum: f32) {
        self.pixel_index = pixel_index;
        self.squared_weight_sum = squared_weight_sum;
    }

    #[inline]
    fn record_features(&mut self, point: &SurfaceInteraction, distance: f32, throughput: Rgb, bsdf: &Bsdf) {
        if let Some(aovs) = self.aovs.get_mut(self.pixel_index) {
            aovs.albedo += Vec3::from(throughput * bsdf.albedo());
            aovs.normal += point.shading_normal * channel_mean(throughput);
            aovs.depth += distance * channel_mean(throughput);
            aovs.feature_weight += channel_mean(throughput);
        }
    }

    #[inline]
    fn record_diffuse_sample(&mut self, record: GuideRecord) {
        let PixelTask { sample_range: [_, sample_count], rel_mse_weight, .. } = self.tasks[self.pixel_index];
        if rel_mse_weight > 0.0 {
            let record = GuideRecord { weight: sqrt(rel_mse_weight) / sample_count as f32, ..record };
            if record.kind == GuideRecordKind::Bounce {
                self.guide_recorder.open_record(record)
            } else {
                self.guide_recorder.add_record(record)
            }
        }
    }

    #[inline]
    fn record_radiance(&mut self, radiance: f32) {
        self.guide_recorder.add_radiance(radiance);
    }

    #[inline]
    fn finish_branch(&mut self) {
        self.guide_recorder.finish_path();
    }

    #[inline]
    fn record_gather(&mut self, technique: PhotonTechnique, visit_count: u32) {
        self.statistics.gather_counts[technique as usize][0] += 1;
        self.statistics.gather_counts[technique as usize][1] += u64::from(visit_count);
    }

    #[inline]
    fn record_photon_score(&mut self, technique: PhotonTechnique, path_index: u32, squared_value: f32) {
        if let Some(sum) = self.shared_counters.photon_scores[technique as usize].get(path_index as usize) {
            // Without a non-specular bounce, a pixel's samples find the same photons, so their errors are correlated.
            let PixelTask { sample_range: [_, sample_count], rel_mse_weight, .. } = self.tasks[self.pixel_index];
            let sharing_count = if technique.is_final_gather() { 1.0 } else { sample_count as f32 };
            let score = squared_value * self.squared_weight_sum * rel_mse_weight * sharing_count
                / (sample_count as f32 * sample_count as f32);
            sum.fetch_add((score.min(MAX_SCORE) * SCORE_FIXED_POINT_SCALE) as u64, Relaxed);
        }
    }

    #[inline]
    fn record_light_sample(&mut self, light: u32, is_in_medium: bool, is_visible: bool) {
        let [traced, unoccluded] = &mut self.statistics.total_visibility_counts[usize::from(is_in_medium)];
        *traced += 1;
        *unoccluded += u64::from(is_visible);
        if let Some([traced, unoccluded]) = self.shared_counters.light_visibility_counts.get(light as usize) {
            traced.fetch_add(1, Relaxed);
            unoccluded.fetch_add(is_visible.into(), Relaxed);
        }
    }
}
