//! The time and wavelength of a path, and the strata in which photons and camera paths share them.
//!
//! Every path has a continuous time. A gather accepts the photons of its own time interval, which is a box kernel in
//! time (Cammarano and Jensen, "Time Dependent Photon Mapping", 2002). Photons on a moving object are stored and found
//! where it is at the interval's centre, so that they stay on its surface.

use glam::{Affine3A, Vec4};

use crate::kernel::camera::Shutter;
use crate::kernel::light::spectrum;
use crate::kernel::math::{ONE_MINUS_EPSILON, Rgb};
use crate::kernel::sampling::Sampler;
use crate::kernel::shape::{Geometry, TransformMode};

/// The time intervals and discrete wavelengths of one batch. Stored photons and camera paths both choose among them,
/// and a gather requires the same choice. Each batch shifts them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SharedStrata {
    /// Whether the scene has motion or dispersion.
    pub is_enabled: bool,
    /// The number of time strata. If it is 0, paths do not choose one.
    pub time_count: u32,
    /// The start of each time stratum's interval, as a fraction of the stratum.
    pub time_shift: f32,
    /// The length of that interval, as a fraction of the stratum.
    pub time_width: f32,
    /// The position in [0, 1] of each wavelength within its stratum.
    pub wavelength_shift: f32,
}

/// The time of a path, and the sample that selects its wavelength if it meets a dispersive surface.
#[derive(Clone, Copy, Debug)]
pub(super) struct TimeWavelengthSample {
    /// In seconds.
    pub time: f32,
    /// The time at which surface photons are stored and found: the centre of the path's interval.
    pub map_time: f32,
    /// In [0, 1).
    pub wavelength_sample: f32,
    pub time_stratum: u8,
    pub wavelength_stratum: u8,
}

impl TimeWavelengthSample {
    /// Returns the transform of `object`'s points from `time` to `map_time`, or `None` if it is static or not an object.
    #[inline]
    pub fn compute_map_from_world(&self, geometry: &Geometry, object: u32) -> Option<Affine3A> {
        if self.time == self.map_time
            || !matches!(geometry.objects.get(object as usize)?.transform_mode, TransformMode::Animated { .. })
        {
            return None;
        }
        let source = geometry.get_transform(object, self.time);
        let target = geometry.get_transform(object, self.map_time);
        let matrix = target.world_from_shape * source.shape_from_world;
        Some(Affine3A::from_mat3_translation(matrix, target.translation - matrix * source.translation))
    }
}

impl SharedStrata {
    pub const WAVELENGTH_COUNT: u32 = 16;
    /// The wavelength stratum of a photon that has not been dispersed.
    pub const NO_WAVELENGTH: u8 = u8::MAX;

    /// Draws sampler dimension 1. Paths that take no part in density estimation pass `is_quantized = false`.
    #[inline]
    pub(super) fn sample(&self, shutter: &Shutter, sampler: &mut Sampler, is_quantized: bool) -> TimeWavelengthSample {
        let u = if self.is_enabled { sampler.get_4d(1) } else { Vec4::splat(0.5) };
        let time = shutter.sample_time(u.x);
        let mut sample = TimeWavelengthSample {
            time,
            map_time: time,
            wavelength_sample: u.y,
            time_stratum: 0,
            wavelength_stratum: 0,
        };
        if is_quantized && self.is_enabled {
            if self.time_count > 0 {
                sample.time_stratum = (u.x * self.time_count as f32) as u8;
                let compute_time = |fraction: f32| {
                    let shift = self.time_shift + fraction * self.time_width;
                    shutter.sample_time(locate_in_stratum(sample.time_stratum, shift, self.time_count))
                };
                sample.time = compute_time(u.x * self.time_count as f32 - f32::from(sample.time_stratum));
                sample.map_time = compute_time(0.5);
            }
            sample.wavelength_stratum = (u.y * Self::WAVELENGTH_COUNT as f32) as u8;
            sample.wavelength_sample = self.get_wavelength_sample(sample.wavelength_stratum);
        }
        sample
    }

    /// Returns the RGB weight of the wavelength of `stratum`.
    #[inline]
    pub fn get_wavelength_weight(&self, stratum: u8) -> Rgb {
        spectrum::sample_wavelength(self.get_wavelength_sample(stratum)).1
    }

    #[inline]
    fn get_wavelength_sample(&self, stratum: u8) -> f32 {
        locate_in_stratum(stratum, self.wavelength_shift, Self::WAVELENGTH_COUNT)
    }
}

#[inline]
fn locate_in_stratum(stratum: u8, shift: f32, stratum_count: u32) -> f32 {
    ((f32::from(stratum) + shift) / stratum_count as f32).min(ONE_MINUS_EPSILON)
}
