//! The GPU's photon pass: one thread traces each photon path.

use core::ffi::CStr;
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use glam::{Vec2, Vec3};

use super::intersector::ScalarIntersector;
use super::{AtomicF64, DeviceSpan, Kernel, LaunchParams};
use crate::kernel::camera::Filter;
use crate::kernel::dispatch::splat;
use crate::kernel::dispatch::thinning::PhotonThinning;
use crate::kernel::integrator::{EmissionRecord, Integrator, Photon, PhotonSink, PhotonTechnique};
use crate::kernel::math::{Bounds, Rgb};

/// Counters over all photons of one technique. Zero-initialized.
#[repr(C)]
pub struct EmissionCounters {
    /// Includes photons that did not fit in the buffer.
    pub stored_count: AtomicU64,
    pub cost: AtomicU64,
    /// The photons and splats that were discarded because their value was infinite or NaN.
    pub non_finite_count: AtomicU64,
    /// For each axis, [`float_to_ordered_bits`] of the maximum stored coordinate and of the negated minimum.
    encoded_bounds: [[AtomicU32; 2]; 3],
}

impl EmissionCounters {
    pub fn bounds(&self) -> Bounds {
        let decode_corner = |side: usize| {
            Vec3::from(self.encoded_bounds.each_ref().map(|axis| ordered_bits_to_float(axis[side].load(Relaxed))))
        };
        Bounds { min: -decode_corner(1), max: decode_corner(0) }
    }
}

/// Maps a float to a positive integer, preserving order, for use with an atomic maximum.
fn float_to_ordered_bits(value: f32) -> u32 {
    if value.is_sign_negative() { !value.to_bits() } else { (-value).to_bits() }
}

fn ordered_bits_to_float(ordered_bits: u32) -> f32 {
    if ordered_bits >> 31 == 0 { f32::from_bits(!ordered_bits) } else { -f32::from_bits(ordered_bits) }
}

/// Traces one photon path per thread.
#[repr(C)]
pub struct EmitPhotons<'a> {
    pub launch_params: DeviceSpan<LaunchParams<'a>>,
    pub technique: PhotonTechnique,
    pub thinning: PhotonThinning,
    pub resolution: [u32; 2],
    /// Empty unless photons are scored, as are `emission_records` and `photon_scores`.
    pub rel_mse_weights: DeviceSpan<f32>,
    pub emission_records: DeviceSpan<EmissionRecord>,
    pub photon_scores: DeviceSpan<f32>,
    /// Filled in the order in which threads store. Photons beyond its capacity are only counted.
    pub photons: DeviceSpan<Photon>,
    pub splat_image: DeviceSpan<[AtomicF64; 3]>,
    /// For each light, the number of photons emitted, and the number of stores and splats.
    pub light_photon_counts: DeviceSpan<[AtomicU64; 2]>,
    pub counters: DeviceSpan<EmissionCounters>,
}

impl Kernel for EmitPhotons<'_> {
    const NAME: &'static CStr = c"emit_photons";

    unsafe fn run(&self, thread_index: u32, _: u32) {
        let launch_params = &self.launch_params.as_slice()[0];
        let integrator = Integrator {
            scene: &launch_params.scene,
            intersector: &ScalarIntersector::new(launch_params),
            params: &launch_params.integrator_params,
        };
        let mut sink = DevicePhotonSink {
            kernel: self,
            filter: launch_params.scene.camera.filter(),
            splat_stride: splat::get_splat_stride(&launch_params.scene),
            score: 0.0,
            deposit_count: 0,
        };
        let (emission, cost) = integrator.trace_photon(self.technique, thread_index, &mut sink);
        let [emitted_count, stored_count] = &self.light_photon_counts.as_slice()[emission.light as usize];
        emitted_count.fetch_add(1, Relaxed);
        stored_count.fetch_add(sink.deposit_count, Relaxed);
        self.counters.as_slice()[0].cost.fetch_add(cost.into(), Relaxed);
        // SAFETY: each thread accesses only the elements at its own index.
        let slots = unsafe {
            self.emission_records.get_mut(thread_index as usize).zip(self.photon_scores.get_mut(thread_index as usize))
        };
        if let Some((record, score)) = slots {
            *record = emission;
            *score = sink.score;
        }
    }
}

struct DevicePhotonSink<'a> {
    kernel: &'a EmitPhotons<'a>,
    filter: &'a Filter,
    splat_stride: usize,
    score: f32,
    deposit_count: u64,
}

impl PhotonSink for DevicePhotonSink<'_> {
    fn store(&mut self, photon: Photon) {
        let Some(photon) = self.kernel.thinning.apply_roulette(photon) else { return };
        let counters = &self.kernel.counters.as_slice()[0];
        if !photon.power.is_finite() {
            counters.non_finite_count.fetch_add(1, Relaxed);
            return;
        }
        self.deposit_count += 1;
        // SAFETY: the counter returns each index once.
        if let Some(slot) = unsafe { self.kernel.photons.get_mut(counters.stored_count.fetch_add(1, Relaxed) as usize) }
        {
            *slot = photon;
        }
        for (axis, coordinate) in counters.encoded_bounds.iter().zip(photon.position.to_array()) {
            for (extreme, ordered_bits) in
                axis.iter().zip([float_to_ordered_bits(coordinate), float_to_ordered_bits(-coordinate)])
            {
                if ordered_bits > extreme.load(Relaxed) {
                    extreme.fetch_max(ordered_bits, Relaxed);
                }
            }
        }
    }

    fn splat(&mut self, raster_position: Vec2, radiance: Rgb, light_group: u8) {
        if !radiance.is_finite() {
            self.kernel.counters.as_slice()[0].non_finite_count.fetch_add(1, Relaxed);
            return;
        }
        self.deposit_count += 1;
        let EmitPhotons { resolution, splat_image, rel_mse_weights, .. } = self.kernel;
        splat::for_each_filter_tap(
            self.filter,
            raster_position,
            resolution[0] as usize,
            0..resolution[1] as usize,
            |pixel_index, weight| {
                let index = pixel_index * self.splat_stride + usize::from(light_group);
                for (sum, channel) in splat_image.as_slice()[index].iter().zip((radiance * weight).to_array()) {
                    sum.add(channel.into());
                }
            },
        );
        self.score += rel_mse_weights.as_non_empty_slice().map_or(0.0, |rel_mse_weights| {
            splat::compute_score(raster_position, radiance, *resolution, rel_mse_weights)
        });
    }
}
