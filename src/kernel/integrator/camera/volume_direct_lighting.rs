//! Next-event estimation in participating media.

use glam::{Vec3, Vec4, Vec4Swizzles};

use super::MAX_EXHAUSTIVE_LIGHT_COUNT;
use super::state::CameraPathState;
use super::tracer::CameraPathTracer;
use crate::kernel::bsdf::LobeType;
use crate::kernel::integrator::mis::power_heuristic;
use crate::kernel::integrator::{PathObserver, PhotonMaps};
use crate::kernel::light::LightSample;
use crate::kernel::math::float::{exp, exp_m1, ln_1p};
use crate::kernel::math::{Ray, Rgb, channel_mean};
use crate::kernel::medium::{DistanceSample, EquiangularDistribution};
use crate::kernel::shape::{Intersector, SurfaceInteraction};

/// The probability of equiangular sampling (Kulla and Fajardo 2012); otherwise distances follow transmittance.
const EQUIANGULAR_PROBABILITY: f32 = 0.75;

/// The distribution of distances in [0, t_max] proportional to exp(-rate t).
#[derive(Clone, Copy)]
struct TruncatedExponential {
    rate: f32,
    /// 1 - exp(-rate t_max).
    normalization: f32,
}

impl TruncatedExponential {
    fn new(sigma_t: Rgb, t_max: f32) -> Option<Self> {
        // The smallest positive σ_t sets the rate, so that no channel's weight grows with distance.
        let rate = Rgb::select(sigma_t.cmpgt(Rgb::ZERO), sigma_t, Rgb::splat(channel_mean(sigma_t))).min_element();
        Some(Self { rate, normalization: -exp_m1(-rate * t_max) }).filter(|exponential| exponential.normalization > 0.0)
    }

    fn sample(&self, u: f32) -> f32 {
        -ln_1p(-u * self.normalization) / self.rate
    }

    fn pdf(&self, distance: f32) -> f32 {
        self.rate * exp(-self.rate * distance) / self.normalization
    }
}

impl<T: Intersector, M: PhotonMaps, W: PathObserver> CameraPathTracer<'_, T, M, W> {
    /// Samples one light from a scattering vertex at `position`.
    pub(super) fn sample_light_in_medium(&mut self, path: &mut CameraPathState, position: Vec3) {
        if !self.decide_nee(path) {
            return;
        }
        let lights = &self.integrator.scene.lights;
        let u = path.state.next_4d(&mut self.sampler);
        if let Some(light) = lights.sample(position, Vec3::ZERO, u.z, u.xy(), self.time_wavelength.time) {
            self.add_volume_light_sample(path, position, &light, Rgb::splat(1.0 / light.pdf));
        }
    }

    /// Estimates single scattering along `segment` of a homogeneous medium, from every light if there are few, and
    /// otherwise from one local and one distant light.
    pub(super) fn sample_single_scattering(&mut self, path: &mut CameraPathState, segment: &Ray) {
        if !self.decide_nee(path) {
            return;
        }
        let lights = &self.integrator.scene.lights;
        let u = path.state.next_4d(&mut self.sampler);
        if lights.light_count() <= MAX_EXHAUSTIVE_LIGHT_COUNT {
            return (0..lights.light_count())
                .for_each(|light| self.sample_single_scattering_from(path, segment, light, u, 1.0));
        }
        if let Some((light, probability)) = lights.sample_light_for_ray(segment, u.y) {
            self.sample_single_scattering_from(path, segment, light, u, probability);
        }
        let selected = lights.bvh.sample_light(segment.origin, Vec3::ZERO, self.sampler.rng.next_1d());
        if let Some((light, probability)) = selected.filter(|&(light, _)| lights.get_info(light).is_distant) {
            self.sample_single_scattering_from(path, segment, light, u, probability);
        }
    }

    fn sample_single_scattering_from(
        &mut self,
        path: &CameraPathState,
        segment: &Ray,
        light: u32,
        u: Vec4,
        probability: f32,
    ) {
        let scene = self.integrator.scene;
        let medium = path.state.medium_stack.medium;
        let info = scene.lights.get_info(light);
        let Some((t_start, clipped)) = scene.lights.clip_ray(light, segment).filter(|_| info.emits_photons) else {
            return;
        };
        let Some(exponential) = TruncatedExponential::new(scene.media.get_max_sigma_t(medium), clipped.t_max) else {
            return;
        };
        let (distance, pdf) = if info.is_distant {
            let distance = exponential.sample(u.x);
            (distance, exponential.pdf(distance))
        } else {
            let equiangular = EquiangularDistribution::new(&clipped, info.center, 0.5 * info.radius);
            let distance = match u.x < EQUIANGULAR_PROBABILITY {
                true => equiangular.sample(u.x / EQUIANGULAR_PROBABILITY).0,
                false => exponential.sample((u.x - EQUIANGULAR_PROBABILITY) / (1.0 - EQUIANGULAR_PROBABILITY)),
            };
            (
                distance,
                EQUIANGULAR_PROBABILITY * equiangular.pdf(distance)
                    + (1.0 - EQUIANGULAR_PROBABILITY) * exponential.pdf(distance),
            )
        };
        if let Some((sample, light_pdf)) =
            self.sample_given_light(light, clipped.point_at(distance), Vec3::ZERO, u.zw())
        {
            let transmittance = scene.media.estimate_transmittance(
                medium,
                &segment.with_t_max(t_start + distance),
                &mut self.sampler.rng,
            );
            let weight =
                transmittance * scene.media.eval_sigma_s(medium, segment.origin) / (probability * pdf * light_pdf);
            self.add_volume_light_sample(path, clipped.point_at(distance), &sample, weight);
        }
    }

    /// Samples a scattering distance conditioned on lying within `segment` of a homogeneous medium.
    #[inline]
    pub(super) fn sample_forced_scattering(&mut self, medium: u32, segment: &Ray, u: f32) -> DistanceSample {
        let media = &self.integrator.scene.media;
        let Some(exponential) = TruncatedExponential::new(media.get_max_sigma_t(medium), segment.t_max) else {
            return DistanceSample { distance: None, weight: Rgb::ZERO };
        };
        let distance = exponential.sample(u).min(segment.t_max);
        let transmittance = media.estimate_transmittance(medium, &segment.with_t_max(distance), &mut self.sampler.rng);
        DistanceSample {
            distance: Some(distance),
            weight: transmittance * media.eval_sigma_s(medium, segment.origin) / exponential.pdf(distance),
        }
    }

    #[inline]
    fn add_volume_light_sample(&mut self, path: &CameraPathState, position: Vec3, light: &LightSample, weight: Rgb) {
        let point = SurfaceInteraction::new(position, Vec3::ZERO, 0.0);
        let medium_stack = path.state.medium_stack;
        let Some(incident_radiance) = self.estimate_incident_radiance(path, &point, medium_stack, light) else {
            return;
        };
        let phase = self
            .integrator
            .scene
            .media
            .get_phase_function(medium_stack.medium)
            .eval(light.direction.dot(path.state.ray.direction));
        let mis_weight = if light.is_delta { 1.0 } else { power_heuristic(light.pdf, phase) };
        let path_weight =
            self.compute_light_sample_path_weight(path.get_gather_vertex_for(LobeType::Glossy), light, phase);
        let value = incident_radiance * weight * (phase * mis_weight * path_weight);
        self.add_radiance(path, path.class.after_medium().aov(), value);
    }
}
