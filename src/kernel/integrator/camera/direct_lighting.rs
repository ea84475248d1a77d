//! Direct lighting: next-event estimation and guided sky samples.

use glam::{Vec2, Vec3, Vec4Swizzles};

use super::state::{CameraPathState, GatherVertex};
use super::tracer::CameraPathTracer;
use crate::kernel::bsdf::{Bsdf, BsdfEval, LobeType, TransportMode};
use crate::kernel::integrator::guiding::{GuideRecord, GuideRecordKind};
use crate::kernel::integrator::mis::{self, DirectPdfs, DirectTechnique};
use crate::kernel::integrator::photon::LightVertex;
use crate::kernel::integrator::{IntegratorMode, PathObserver, PhotonMaps};
use crate::kernel::light::{LightSample, MAX_GLINT_SOLID_ANGLE};
use crate::kernel::math::{INVALID_INDEX, Rgb, channel_mean};
use crate::kernel::medium::MediumStack;
use crate::kernel::shape::{Intersector, RayClass, SurfaceInteraction};

/// Up to this many lights, the first non-specular vertex samples every light.
pub const MAX_EXHAUSTIVE_LIGHT_COUNT: u32 = 4;

/// A direction in which a shadow ray has reached a light.
struct VisibleSample {
    technique: DirectTechnique,
    /// Its radiance includes the transmittance, and its pdf is that of next-event estimation.
    light: LightSample,
    /// The density with which `technique` drew it.
    pdf: f32,
    /// See [`DirectPdfs::sky`].
    sky_pdf: f32,
}

impl<T: Intersector, M: PhotonMaps, W: PathObserver> CameraPathTracer<'_, T, M, W> {
    #[inline]
    pub(super) fn samples_all_lights(&self) -> bool {
        self.integrator.params.switches.exhaustive_light_sampling
            && self.integrator.scene.lights.light_count() <= MAX_EXHAUSTIVE_LIGHT_COUNT
    }

    #[inline]
    fn get_nee_probability(&self, path: &CameraPathState) -> f32 {
        self.integrator.params.nee_probabilities[usize::from(path.state.medium_stack.medium != INVALID_INDEX)]
    }

    /// Returns the factor on the probability of next-event estimation that path guiding has learned for this vertex.
    #[inline]
    pub(super) fn get_local_nee_probability(&self) -> f32 {
        self.guide.as_ref().map_or(1.0, |guide| guide.nee_probability)
    }

    #[inline]
    pub(super) fn decide_nee(&mut self, path: &CameraPathState) -> bool {
        let probability = self.get_nee_probability(path) * self.get_local_nee_probability();
        self.integrator.params.mode != IntegratorMode::BsdfOnly
            && (probability == 1.0 || self.sampler.rng.next_1d() < probability)
    }

    #[inline]
    pub(super) fn sample_one_light(&mut self, path: &mut CameraPathState, point: &SurfaceInteraction, bsdf: &Bsdf) {
        if !self.decide_nee(path) {
            return;
        }
        let lights = &self.integrator.scene.lights;
        let u = path.state.next_4d(&mut self.sampler);
        if let Some(light) =
            lights.sample(point.position, point.geometric_normal, u.z, u.xy(), self.time_wavelength.time)
        {
            self.add_light_sample(path, point, bsdf, &light, light.pdf);
        }
    }

    /// Selecting one light at random would add colour noise where nothing else is noisy.
    #[inline]
    pub(super) fn sample_all_lights(&mut self, path: &mut CameraPathState, point: &SurfaceInteraction, bsdf: &Bsdf) {
        if !self.decide_nee(path) {
            return;
        }
        let u = path.state.next_4d(&mut self.sampler).xy();
        for light in 0..self.integrator.scene.lights.light_count() {
            if let Some((light, pdf)) = self.sample_given_light(light, point.position, point.geometric_normal, u) {
                self.add_light_sample(path, point, bsdf, &light, pdf);
            }
        }
    }

    /// Returns a sample of `light` and its pdf. The sample's own `pdf` also includes the light selection pmf, as the
    /// MIS weight of an emission hit assumes.
    #[inline]
    pub(super) fn sample_given_light(
        &self,
        light: u32,
        position: Vec3,
        normal: Vec3,
        u: Vec2,
    ) -> Option<(LightSample, f32)> {
        let lights = &self.integrator.scene.lights;
        if !lights.get_info(light).visibility.includes(RayClass::Secondary) {
            return None;
        }
        let sample = lights.sample_incident_radiance(light, position, u, self.time_wavelength.time)?;
        Some((LightSample { pdf: sample.pdf * lights.selection_pmf(light, position, normal), ..sample }, sample.pdf))
    }

    #[inline(always)]
    fn add_light_sample(
        &mut self,
        path: &CameraPathState,
        point: &SurfaceInteraction,
        bsdf: &Bsdf,
        light: &LightSample,
        pdf: f32,
    ) {
        let value = bsdf.eval(-path.state.ray.direction, light.direction, TransportMode::Radiance);
        if value.diffuse.value + value.glossy.value == Rgb::ZERO {
            return;
        }
        let medium_stack = self.integrator.get_medium_stack_toward(&path.state, point, light.direction);
        if let Some(incident_radiance) = self.estimate_incident_radiance(path, point, medium_stack, light) {
            let is_sky = self.integrator.scene.lights.is_sky(light.light);
            let guide = self.guide.as_ref().filter(|_| is_sky);
            let sky_pdf = self.integrator.params.guiding_field.compute_sky_pdf(guide, light.direction);
            let sample = VisibleSample {
                technique: DirectTechnique::LightSampling,
                light: LightSample { radiance: incident_radiance, ..*light },
                pdf: pdf * self.get_local_nee_probability(),
                sky_pdf,
            };
            self.add_visible_sample(path, point, &value, &sample);
        }
    }

    /// Traces shadow rays to the sky, in directions that a randomly shifted lattice draws from the guide.
    #[inline]
    pub(super) fn sample_sky(&mut self, path: &mut CameraPathState, point: &SurfaceInteraction, bsdf: &Bsdf) {
        let Some(mixture) = self.integrator.params.guiding_field.get_sky_mixture(self.guide.as_ref()) else { return };
        let sample_count = self.guide.as_ref().map_or(0, |guide| guide.sky_sample_count);
        let axes = mixture.compute_axes(point.position);
        let shift = path.state.next_4d(&mut self.sampler).xy();
        let lattice_step = Vec2::new(1.0 / sample_count as f32, core::f32::consts::GOLDEN_RATIO);
        for index in 0..sample_count {
            let u = shift + index as f32 * lattice_step;
            let direction = mixture.sample(&axes, u - u.as_uvec2().as_vec2());
            self.add_sky_sample(path, point, bsdf, direction, sample_count as f32 * mixture.pdf(&axes, direction));
        }
    }

    #[inline]
    fn add_sky_sample(
        &mut self,
        path: &CameraPathState,
        point: &SurfaceInteraction,
        bsdf: &Bsdf,
        direction: Vec3,
        pdf: f32,
    ) {
        let integrator = self.integrator;
        let value = bsdf.eval(-path.state.ray.direction, direction, TransportMode::Radiance);
        if value.total_value() == Rgb::ZERO {
            return;
        }
        let time = self.time_wavelength.time;
        let transmittance = integrator.trace_shadow_ray(
            &point.spawn_ray(direction, time),
            RayClass::Secondary,
            integrator.get_medium_stack_toward(&path.state, point, direction),
            &mut self.sampler.rng,
            &mut self.result.cost,
        );
        if transmittance == Rgb::ZERO {
            return;
        }
        let lights = &integrator.scene.lights;
        for &light in lights.distant_lights() {
            if lights.is_sky(light) && lights.get_info(light).visibility.includes(RayClass::Secondary) {
                let mut light = lights.eval_distant_light(light, point.position, direction, time);
                light.radiance *= transmittance;
                light.pdf *= lights.selection_pmf(light.light, point.position, point.geometric_normal);
                let sample = VisibleSample { technique: DirectTechnique::SkyGuiding, light, pdf, sky_pdf: pdf };
                self.add_visible_sample(path, point, &value, &sample);
            }
        }
    }

    /// Adds an unoccluded `sample`, in whose direction the BSDF has `value`.
    #[inline]
    fn add_visible_sample(
        &mut self,
        path: &CameraPathState,
        point: &SurfaceInteraction,
        value: &BsdfEval,
        sample: &VisibleSample,
    ) {
        let params = self.integrator.params;
        let VisibleSample { technique, light, pdf, sky_pdf } = sample;
        let nee_probability = self.get_local_nee_probability();
        for (lobe, lobe_type) in [(value.diffuse, LobeType::Diffuse), (value.glossy, LobeType::Glossy)] {
            if lobe.value == Rgb::ZERO {
                continue;
            }
            let guide = self.guide.as_ref().filter(|_| lobe_type == LobeType::Diffuse);
            let pdfs = DirectPdfs {
                bsdf: params.guiding_field.compute_diffuse_pdf(guide, light.direction, lobe.pdf),
                light: light.pdf * nee_probability,
                sky: *sky_pdf,
            };
            let mis_weight = if light.is_delta { 1.0 } else { pdfs.compute_weight(*technique) };
            let path_weight =
                self.compute_light_sample_path_weight(path.get_gather_vertex_for(lobe_type), light, lobe.pdf);
            let radiance = lobe.value * light.radiance * (mis_weight * path_weight / pdf);
            let contribution = self.add_radiance(path, path.class.after_surface(lobe_type).aov(), radiance);
            if params.trains_guide && lobe_type == LobeType::Diffuse {
                let record = GuideRecord {
                    kind: GuideRecordKind::Light,
                    position: point.position,
                    normal: point.geometric_normal * -point.geometric_normal.dot(path.state.ray.direction).signum(),
                    direction: light.direction,
                    pdf: nee_probability,
                    bsdf_pdf: lobe.pdf,
                    contribution: channel_mean(contribution),
                    weight: 0.0,
                };
                if *technique == DirectTechnique::LightSampling {
                    self.observer.record_diffuse_sample(record);
                }
                self.record_sky_sample(light, GuideRecord { pdf: pdf / mis_weight, ..record });
            }
        }
    }

    /// Reports `record` if `light` is a sky, unless it is a peak that light sampling finds.
    #[inline]
    pub(super) fn record_sky_sample(&mut self, light: &LightSample, record: GuideRecord) {
        if self.integrator.scene.lights.is_sky(light.light) && light.pdf * MAX_GLINT_SOLID_ANGLE <= 1.0 {
            self.observer.record_diffuse_sample(GuideRecord { kind: GuideRecordKind::Sky, ..record });
        }
    }

    /// Returns the radiance of `light` times the transmittance to `point`, or `None` if it is occluded.
    #[inline]
    pub(super) fn estimate_incident_radiance(
        &mut self,
        path: &CameraPathState,
        point: &SurfaceInteraction,
        medium_stack: MediumStack,
        light: &LightSample,
    ) -> Option<Rgb> {
        let ray = self.integrator.spawn_shadow_ray(point, light, self.time_wavelength.time);
        let transmittance = self.integrator.trace_shadow_ray(
            &ray,
            RayClass::Secondary,
            medium_stack,
            &mut self.sampler.rng,
            &mut self.result.cost,
        );
        self.observer.record_light_sample(
            light.light,
            path.state.medium_stack.medium != INVALID_INDEX,
            transmittance != Rgb::ZERO,
        );
        (transmittance != Rgb::ZERO).then(|| transmittance * light.radiance / self.get_nee_probability(path))
    }

    /// Returns the MIS weight of a light sample against the photon technique.
    #[inline]
    pub(super) fn compute_light_sample_path_weight(
        &self,
        gather_vertex: Option<GatherVertex>,
        light: &LightSample,
        unguided_pdf: f32,
    ) -> f32 {
        gather_vertex.map_or(1.0, |gather_vertex| {
            let (light_vertex, nee_pdf) = self.integrator.convert_light_sample(light);
            self.compute_path_mis_weight(gather_vertex, &light_vertex, nee_pdf, unguided_pdf)
        })
    }

    #[inline]
    pub(super) fn compute_path_mis_weight(
        &self,
        gather_vertex: GatherVertex,
        light_vertex: &LightVertex,
        nee_pdf: f32,
        bsdf_pdf: f32,
    ) -> f32 {
        let emission_pdf =
            self.integrator.compute_emission_pdf(gather_vertex.technique, light_vertex, self.time_wavelength.time);
        1.0 - mis::compute_photon_mis_weight(
            gather_vertex.camera_pdf_ratio,
            mis::compute_light_pdf_ratio(emission_pdf, light_vertex.is_delta, nee_pdf, bsdf_pdf),
        )
    }
}
