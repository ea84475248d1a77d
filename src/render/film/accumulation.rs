//! The running sums of a render.

use std::sync::OnceLock;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::light_groups::LightGroupSums;
use super::noise::NoiseSums;
use super::surfaces::SurfaceLayers;
use crate::imaging::compare::REL_MSE_EPSILON;
use crate::kernel::integrator::LightPathAov;
use crate::kernel::math::{Rgb, channel_mean};
use crate::render::batch::{BatchAovSums, BatchOutput, BatchPixelSums, MIN_CHUNK_LEN};

/// Each batch contributes one estimate per pixel, with a weight fixed before the batch. Weighting by the adaptive
/// sample count instead would bias against the bright paths that raised it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PixelSums {
    pub radiance_sum: [f64; 3],
    pub weight_sum: f64,
    /// The weighted sum of each estimate's squared channel mean.
    pub squared_radiance_sum: f64,
    pub alpha_sum: f64,
    pub batch_count: u32,
    /// This and the following fields cover camera samples only, without splats or batch weights.
    pub sample_count: u32,
    pub sample_sum: f32,
    pub squared_sample_sum: f32,
    pub cost_sum: f32,
}

/// Weighted sums like those of [`PixelSums`]. `feature_weight` normalises `depth`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AovSums {
    pub light_path_aovs: [[f64; 3]; LightPathAov::COUNT],
    pub albedo: [f32; 3],
    pub normal: [f32; 3],
    pub depth: f32,
    pub feature_weight: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Film {
    pub resolution: [u32; 2],
    /// Empty until the first batch.
    pub pixels: Vec<PixelSums>,
    /// Empty unless AOVs were requested.
    pub aovs: Vec<AovSums>,
    /// Empty if `aovs` is, or if the render began in a checkpoint of format 1.
    pub noise: Vec<NoiseSums>,
    pub light_groups: LightGroupSums,
    /// Traced when first needed. It does not depend on the samples.
    pub surfaces: OnceLock<SurfaceLayers>,
    /// The same batches of the scene with only its shadow catchers and lights.
    pub catcher_reference: Option<Box<Film>>,
}

fn add_weighted(sum: &mut [f64; 3], value: Rgb, weight: f64) {
    *sum = (DVec3::from(*sum) + value.as_dvec3() * weight).into();
}

impl PixelSums {
    /// Returns `None` before the pixel's first batch.
    pub fn radiance(&self) -> Option<Rgb> {
        (self.weight_sum > 0.0).then(|| (DVec3::from(self.radiance_sum) / self.weight_sum).as_vec3a())
    }

    pub fn alpha(&self) -> f32 {
        (self.alpha_sum / self.weight_sum) as f32
    }

    /// Estimates the variance from the spread between batches, because the samples of one batch are correlated through
    /// their photons.
    pub fn variance_of_mean(&self) -> Option<f64> {
        let mean = self.radiance_sum.iter().sum::<f64>() / (3.0 * self.weight_sum);
        (self.batch_count > 1).then(|| {
            (self.squared_radiance_sum / self.weight_sum - mean * mean).max(0.0) / f64::from(self.batch_count - 1)
        })
    }

    /// Returns the variance of one camera sample.
    pub fn sample_variance(&self) -> f32 {
        let count = self.sample_count.max(2) as f32;
        (self.squared_sample_sum - self.sample_sum * self.sample_sum / count).max(0.0) / (count - 1.0)
    }

    pub fn cost_per_sample(&self) -> f32 {
        self.cost_sum / self.sample_count.max(1) as f32
    }

    fn accumulate_batch(&mut self, batch: &BatchPixelSums, splats: Rgb, weight: f64) {
        let camera_sum = Rgb::from(batch.radiance_sum);
        let count = batch.sample_count as f32;
        let estimate = camera_sum / count + splats;
        add_weighted(&mut self.radiance_sum, estimate, weight);
        self.weight_sum += weight;
        self.squared_radiance_sum += weight * f64::from(channel_mean(estimate)).powi(2);
        self.alpha_sum += weight * f64::from(batch.alpha_sum / count);
        self.batch_count += 1;
        self.sample_count = self.sample_count.wrapping_add(batch.sample_count);
        self.sample_sum += channel_mean(camera_sum);
        self.squared_sample_sum += batch.squared_sample_sum;
        self.cost_sum += batch.cost_sum;
    }

    fn merge(&mut self, other: Self) {
        add_elementwise(&mut self.radiance_sum, other.radiance_sum);
        self.weight_sum += other.weight_sum;
        self.squared_radiance_sum += other.squared_radiance_sum;
        self.alpha_sum += other.alpha_sum;
        self.batch_count += other.batch_count;
        self.sample_count = self.sample_count.saturating_add(other.sample_count);
        self.sample_sum += other.sample_sum;
        self.squared_sample_sum += other.squared_sample_sum;
        self.cost_sum += other.cost_sum;
    }
}

impl AovSums {
    /// Returns the batch's estimate of each light-path AOV.
    fn accumulate_batch(
        &mut self,
        batch: &BatchAovSums,
        splats: [Rgb; 2],
        weight: f64,
        sample_count: u32,
    ) -> [Rgb; LightPathAov::COUNT] {
        let sample_weight = weight / f64::from(sample_count);
        let mut estimates = batch.light_path_aovs.map(|sum| Rgb::from(sum) / sample_count as f32);
        for (aov, splat) in [LightPathAov::Caustic, LightPathAov::Volume].into_iter().zip(splats) {
            estimates[aov as usize] += splat;
        }
        for (sum, estimate) in self.light_path_aovs.iter_mut().zip(estimates) {
            add_weighted(sum, estimate, weight);
        }
        self.albedo = (Vec3::from(self.albedo) + batch.albedo * sample_weight as f32).into();
        self.normal = (Vec3::from(self.normal) + batch.normal * sample_weight as f32).into();
        self.depth += batch.depth * sample_weight as f32;
        self.feature_weight += batch.feature_weight * sample_weight as f32;
        estimates
    }

    fn merge(&mut self, other: Self) {
        self.light_path_aovs.iter_mut().zip(other.light_path_aovs).for_each(|(sum, other)| add_elementwise(sum, other));
        add_elementwise(&mut self.albedo, other.albedo);
        add_elementwise(&mut self.normal, other.normal);
        self.depth += other.depth;
        self.feature_weight += other.feature_weight;
    }
}

fn add_elementwise<T: std::ops::AddAssign>(sums: &mut [T; 3], others: [T; 3]) {
    sums.iter_mut().zip(others).for_each(|(sum, other)| *sum += other);
}

impl Film {
    pub fn new(resolution: [u32; 2]) -> Self {
        Self {
            resolution,
            pixels: Vec::new(),
            aovs: Vec::new(),
            noise: Vec::new(),
            light_groups: LightGroupSums::default(),
            surfaces: OnceLock::new(),
            catcher_reference: None,
        }
    }

    pub fn pixel_count(&self) -> usize {
        self.resolution[0] as usize * self.resolution[1] as usize
    }

    /// Returns whether every buffer is empty or has the film's size, and none exists without the one that it extends.
    pub fn is_valid(&self) -> bool {
        let lengths = [self.noise.len(), self.aovs.len(), self.pixels.len()];
        self.pixel_count() > 0
            && lengths.is_sorted()
            && self.light_groups.sums.len() == self.aovs.len() * self.light_groups.names.len()
            && lengths.iter().all(|&length| length == 0 || length == self.pixel_count())
            && self.surfaces.get().is_none_or(|surfaces| surfaces.is_valid(self.pixel_count()))
            && (self.catcher_reference.as_deref())
                .is_none_or(|reference| reference.is_valid() && reference.aovs.len() == self.aovs.len())
    }

    /// Adds the pixels that the batch finished.
    pub fn accumulate_batch(&mut self, output: &BatchOutput, weight: f64) {
        if self.pixels.is_empty() {
            self.pixels.par_extend(rayon::iter::repeat_n(PixelSums::default(), output.pixels.len()));
            self.aovs.par_extend(rayon::iter::repeat_n(AovSums::default(), output.aovs.len()));
            self.noise.par_extend(rayon::iter::repeat_n(NoiseSums::default(), output.aovs.len()));
        }
        self.light_groups.accumulate_batch(output, weight);
        let accumulate_aovs = |index: usize, sums: &mut AovSums| {
            let sample_count = output.pixels[index].sample_count;
            (sample_count > 0)
                .then(|| sums.accumulate_batch(&output.aovs[index], output.get_splats(index), weight, sample_count))
        };
        let aovs = self.aovs.par_iter_mut().enumerate().with_min_len(MIN_CHUNK_LEN);
        if self.noise.is_empty() {
            aovs.for_each(|(index, sums)| _ = accumulate_aovs(index, sums));
        } else {
            aovs.zip(&mut self.noise).for_each(|((index, sums), noise)| {
                if let Some(estimates) = accumulate_aovs(index, sums) {
                    noise.accumulate_batch(&estimates, weight as f32, self.pixels[index].weight_sum as f32);
                }
            });
        }
        self.pixels.par_iter_mut().zip(&output.pixels).enumerate().with_min_len(MIN_CHUNK_LEN).for_each(
            |(index, (pixel, batch))| {
                if batch.sample_count > 0 {
                    pixel.accumulate_batch(batch, output.get_splats(index).iter().sum(), weight);
                }
            },
        );
    }

    /// Adds the sums of another render of the same image. Sums that only one of them has are dropped.
    pub fn merge(&mut self, other: Self) {
        if self.pixels.is_empty() {
            *self = other;
        } else if !other.pixels.is_empty() {
            self.aovs.truncate(other.aovs.len());
            self.light_groups.merge(&other.light_groups);
            self.noise.truncate(other.noise.len());
            self.pixels.par_iter_mut().zip(other.pixels).for_each(|(sums, other)| sums.merge(other));
            self.aovs.par_iter_mut().zip(other.aovs).for_each(|(sums, other)| sums.merge(other));
            self.noise.par_iter_mut().zip(&other.noise).for_each(|(sums, other)| sums.merge(other));
            if self.surfaces.get().is_none() {
                self.surfaces = other.surfaces;
            }
            if let (Some(reference), Some(other)) = (&mut self.catcher_reference, other.catcher_reference) {
                reference.merge(*other);
            }
        }
    }

    /// Returns the root of the mean of variance / (L² + ε) over the pixels that have had two or more batches, where
    /// both are those of the image after `exposure` stops.
    pub fn estimate_relative_rmse(&self, exposure: f32) -> Option<f64> {
        let epsilon = (REL_MSE_EPSILON * f64::from(-2.0 * exposure).exp2()).max(f64::MIN_POSITIVE);
        let variances = self.pixels.iter().filter_map(|pixel| {
            Some(pixel.variance_of_mean()? / (f64::from(channel_mean(pixel.radiance()?)).powi(2) + epsilon))
        });
        let (sum, count) = variances.fold((0.0, 0u32), |(sum, count), variance| (sum + variance, count + 1));
        (count > 0).then(|| (sum / f64::from(count)).sqrt())
    }

    /// Returns pixel `index` of `values`, which has this film's resolution, resampled to `target_resolution`.
    pub fn resample_nearest<T: Copy>(&self, values: &[T], target_resolution: [u32; 2], index: usize) -> T {
        let [target_width, target_height] = target_resolution.map(|side| side as usize);
        let [width, height] = self.resolution.map(|side| side as usize);
        values[index / target_width * height / target_height * width + index % target_width * width / target_width]
    }
}
