//! Participating media: transmittance estimation and distance sampling.

mod color_map;
mod containment;
mod distance_sample;
mod equiangular;
mod grid;
mod homogeneous;
mod medium_stack;
mod noise;
mod phase;
mod tracking;
mod volume;
mod volume_lookup;

pub use color_map::{ColorMap, ColorStop};
pub use containment::ContainmentCounter;
pub use distance_sample::DistanceSample;
pub use equiangular::EquiangularDistribution;
use glam::Vec3;
pub use grid::VoxelGrid;
pub use medium_stack::{MediumInterface, MediumStack};
pub use noise::FractalNoise;
pub use phase::{HenyeyGreenstein, PhaseFunction};
use volume::VolumeProperties;
pub use volume::{AlbedoField, DensityBounds, DensityField, Volume};

use super::math::{INVALID_INDEX, Ray, Rgb};
use super::sampling::Rng;

/// A participating medium. `sigma_a` and `sigma_s` are per scene unit, at density 1.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Medium {
    pub sigma_a: Rgb,
    pub sigma_s: Rgb,
    pub phase_function: PhaseFunction,
    /// An index into [`Media::volumes`], or `INVALID_INDEX` if the medium is homogeneous.
    pub volume: u32,
}

impl Medium {
    #[inline]
    fn sigma_t(&self) -> Rgb {
        self.sigma_a + self.sigma_s
    }
}

/// All media of a scene.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Media<'a> {
    pub media: &'a [Medium],
    pub volumes: &'a [Volume],
    pub voxels: &'a [f32],
    pub density_bounds: &'a [DensityBounds],
    pub color_stops: &'a [ColorStop],
}

impl Media<'_> {
    #[inline]
    fn get_medium_and_volume(&self, medium: u32) -> (&Medium, Option<&Volume>) {
        let medium = &self.media[medium as usize];
        (medium, (medium.volume != INVALID_INDEX).then(|| &self.volumes[medium.volume as usize]))
    }

    /// Returns an unbiased estimate of the transmittance along `ray`, which is exact at constant density.
    #[inline]
    pub fn estimate_transmittance(&self, medium: u32, ray: &Ray, rng: &mut Rng) -> Rgb {
        match self.get_medium_and_volume(medium) {
            (medium, Some(volume)) if volume.density.is_heterogeneous() => {
                self.estimate_heterogeneous_transmittance(medium, volume, ray, rng)
            }
            (medium, _) => homogeneous::eval_transmittance(medium.sigma_t(), ray.t_max),
        }
    }

    /// Samples the first scattering event along `ray`. Absorption only reduces the weight, and the weight never
    /// increases the channel sum of `throughput`. `u` determines the first collision, so it should be stratified.
    #[inline]
    pub fn sample_distance(&self, medium: u32, ray: &Ray, throughput: Rgb, u: f32, rng: &mut Rng) -> DistanceSample {
        match self.get_medium_and_volume(medium) {
            (medium, None) => homogeneous::sample_distance(medium.sigma_a, medium.sigma_s, ray.t_max, throughput, u),
            (medium, Some(volume)) if volume.density.is_heterogeneous() => {
                self.sample_heterogeneous_distance(medium, volume, ray, throughput, u, rng)
            }
            (medium, Some(volume)) => {
                let sample = homogeneous::sample_distance(Rgb::ZERO, medium.sigma_t(), ray.t_max, throughput, u);
                let albedo = sample
                    .distance
                    .map_or(Rgb::ONE, |distance| self.eval_density_and_albedo(volume, ray.point_at(distance)).albedo);
                DistanceSample { weight: sample.weight * albedo, ..sample }
            }
        }
    }

    /// Returns the scattering coefficient at `point`.
    #[inline]
    pub fn eval_sigma_s(&self, medium: u32, point: Vec3) -> Rgb {
        match self.get_medium_and_volume(medium) {
            (medium, None) => medium.sigma_s,
            (_, Some(volume)) if !volume.contains(point) => Rgb::ZERO,
            (medium, Some(volume)) => {
                let VolumeProperties { density, albedo } = self.eval_density_and_albedo(volume, point);
                medium.sigma_t() * density * albedo
            }
        }
    }

    /// Returns whether the scattering coefficient can be nonzero.
    #[inline]
    pub fn is_scattering(&self, medium: u32) -> bool {
        match self.get_medium_and_volume(medium) {
            (medium, Some(volume)) if !matches!(volume.albedo, AlbedoField::Constant(_)) => {
                medium.sigma_t() != Rgb::ZERO
            }
            (medium, _) => medium.sigma_s != Rgb::ZERO,
        }
    }

    /// Returns whether both density and albedo are constant.
    #[inline]
    pub fn is_homogeneous(&self, medium: u32) -> bool {
        self.media[medium as usize].volume == INVALID_INDEX
    }

    /// Returns the extinction coefficient, or its global majorant if the density varies.
    #[inline]
    pub fn get_max_sigma_t(&self, medium: u32) -> Rgb {
        let (medium, volume) = self.get_medium_and_volume(medium);
        medium.sigma_t() * volume.map_or(1.0, |volume| volume.max_density)
    }

    #[inline]
    pub fn get_phase_function(&self, medium: u32) -> &PhaseFunction {
        &self.media[medium as usize].phase_function
    }
}
