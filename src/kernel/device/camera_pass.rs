//! The GPU's camera pass: one thread traces each sample, then one thread per pixel sums them.

use core::ffi::CStr;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::intersector::ScalarIntersector;
use super::{AtomicF64, DeviceSpan, Kernel, LaunchParams, PhotonIndexView};
use crate::kernel::dispatch::pixel::{
    BatchAovSums, BatchPixelSums, BatchStatistics, PixelAccumulator, PixelTask, SharedCounters,
};
use crate::kernel::integrator::{Integrator, PhotonTechnique};
use crate::kernel::math::Rgb;

/// The samples of consecutive pixels, sorted by pixel so that the threads of a warp start with coherent rays.
#[repr(C)]
pub struct SampleWave {
    pub first_pixel_index: u32,
    /// Pixel `i` of the wave has `samples[sample_offsets[i]..sample_offsets[i + 1]]`.
    pub sample_offsets: DeviceSpan<u32>,
    pub samples: DeviceSpan<BatchPixelSums>,
    /// Empty unless the batch has AOVs.
    pub aovs: DeviceSpan<BatchAovSums>,
}

/// Traces one camera sample per thread.
#[repr(C)]
pub struct TraceSamples<'a> {
    pub launch_params: DeviceSpan<LaunchParams<'a>>,
    pub photon_maps: [PhotonIndexView; PhotonTechnique::ALL.len()],
    pub width: u32,
    pub sample_ranges: DeviceSpan<[u32; 2]>,
    /// This field and the next two are empty if the batch does not collect the corresponding statistics.
    pub rel_mse_weights: DeviceSpan<f32>,
    pub photon_scores: [DeviceSpan<AtomicU64>; PhotonTechnique::ALL.len()],
    pub light_visibility_counts: DeviceSpan<[AtomicU64; 2]>,
    pub statistics: DeviceSpan<AtomicBatchStatistics>,
    pub wave: SampleWave,
}

impl Kernel for TraceSamples<'_> {
    const NAME: &'static CStr = c"trace_samples";

    unsafe fn run(&self, thread_index: u32, _: u32) {
        let launch_params = &self.launch_params.as_slice()[0];
        let wave = &self.wave;
        let integrator = Integrator {
            scene: &launch_params.scene,
            intersector: &ScalarIntersector::new(launch_params),
            params: &launch_params.integrator_params,
        };
        let shared_counters = SharedCounters {
            photon_scores: self.photon_scores.each_ref().map(DeviceSpan::as_slice),
            light_visibility_counts: self.light_visibility_counts.as_slice(),
        };
        let index_in_wave = wave.sample_offsets.as_slice().partition_point(|&start| start <= thread_index) - 1;
        // SAFETY: each thread accesses only the sample at its own index.
        let sample = unsafe { wave.samples.get_mut(thread_index as usize) };
        // SAFETY: as above.
        let aovs = unsafe { wave.aovs.get_mut(thread_index as usize) };
        if let Some(sample) = sample {
            sample.sample_count = thread_index - wave.sample_offsets.as_slice()[index_in_wave];
            let pixel_index = wave.first_pixel_index as usize + index_in_wave;
            let tasks = [PixelTask::new(
                pixel_index,
                self.width,
                self.sample_ranges.as_slice(),
                self.rel_mse_weights.as_non_empty_slice(),
            )];
            let aovs = aovs.map_or(&mut [][..], core::slice::from_mut);
            let mut accumulator =
                PixelAccumulator::new(&shared_counters, &tasks, core::slice::from_mut(sample), aovs, &mut []);
            accumulator.trace_sample_without_reuse(&integrator, &self.photon_maps, 0);
            self.statistics.get_stripe(thread_index).accumulate(&accumulator.statistics);
        }
    }
}

/// Sums one pixel's samples per thread, in sample order.
#[repr(C)]
pub struct SumSamples {
    pub wave: SampleWave,
    pub pixels: DeviceSpan<BatchPixelSums>,
    pub aovs: DeviceSpan<BatchAovSums>,
}

impl Kernel for SumSamples {
    const NAME: &CStr = c"sum_samples";

    unsafe fn run(&self, thread_index: u32, _: u32) {
        let wave = &self.wave;
        let pixel_index = (self.wave.first_pixel_index + thread_index) as usize;
        let [start, end] =
            [thread_index, thread_index + 1].map(|index| wave.sample_offsets.as_slice()[index as usize] as usize);
        // SAFETY: each thread accesses a different pixel.
        let pixel = unsafe { self.pixels.get_mut(pixel_index) };
        // SAFETY: as above.
        let aovs = unsafe { self.aovs.get_mut(pixel_index) };
        if let Some(pixel) = pixel {
            *pixel = wave.samples.as_slice()[start..end].iter().fold(*pixel, |sum, sample| BatchPixelSums {
                radiance_sum: (Rgb::from(sum.radiance_sum) + Rgb::from(sample.radiance_sum)).into(),
                squared_sample_sum: sum.squared_sample_sum + sample.squared_sample_sum,
                alpha_sum: sum.alpha_sum + sample.alpha_sum,
                cost_sum: sum.cost_sum + sample.cost_sum,
                sample_count: sum.sample_count + 1,
            });
        }
        if let Some(aovs) = aovs {
            *aovs = wave.aovs.as_slice()[start..end].iter().fold(*aovs, |sum, sample| BatchAovSums {
                light_path_aovs: core::array::from_fn(|index| {
                    sum.light_path_aovs[index] + sample.light_path_aovs[index]
                }),
                albedo: sum.albedo + sample.albedo,
                normal: sum.normal + sample.normal,
                depth: sum.depth + sample.depth,
                feature_weight: sum.feature_weight + sample.feature_weight,
            });
        }
    }
}

/// [`BatchStatistics`] with atomic fields.
#[repr(C)]
pub struct AtomicBatchStatistics {
    gather_counts: [[AtomicU64; 2]; PhotonTechnique::ALL.len()],
    total_visibility_counts: [[AtomicU64; 2]; 2],
    post_gather_stats: [AtomicF64; 2],
    glint_stats: [AtomicF64; 2],
    non_finite_count: AtomicU64,
}

impl AtomicBatchStatistics {
    fn accumulate(
        &self,
        BatchStatistics {
            gather_counts,
            total_visibility_counts,
            post_gather_stats,
            path_reuse_stats: _,
            glint_stats,
            non_finite_count,
        }: &BatchStatistics,
    ) {
        if *non_finite_count > 0 {
            self.non_finite_count.fetch_add(*non_finite_count, Relaxed);
        }
        let pairs = self
            .gather_counts
            .iter()
            .zip(gather_counts)
            .chain(self.total_visibility_counts.iter().zip(total_visibility_counts));
        for (sums, counts) in pairs.filter(|(_, counts)| counts[0] > 0) {
            sums[0].fetch_add(counts[0], Relaxed);
            sums[1].fetch_add(counts[1], Relaxed);
        }
        for (sum, term) in self
            .post_gather_stats
            .iter()
            .zip(post_gather_stats)
            .chain(self.glint_stats.iter().zip(glint_stats))
            .filter(|(_, term)| **term != 0.0)
        {
            sum.add(*term);
        }
    }

    pub fn into_inner(self) -> BatchStatistics {
        BatchStatistics {
            gather_counts: self.gather_counts.map(|pair| pair.map(AtomicU64::into_inner)),
            total_visibility_counts: self.total_visibility_counts.map(|pair| pair.map(AtomicU64::into_inner)),
            post_gather_stats: self.post_gather_stats.map(AtomicF64::into_inner),
            glint_stats: self.glint_stats.map(AtomicF64::into_inner),
            non_finite_count: self.non_finite_count.into_inner(),
            ..BatchStatistics::default()
        }
    }
}
