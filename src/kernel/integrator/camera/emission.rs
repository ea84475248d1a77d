//! Emission that a camera path hits.

use glam::Vec3;

use super::path_class::PathClass;
use super::state::CameraPathState;
use super::tracer::CameraPathTracer;
use crate::kernel::integrator::guiding::GuideRecord;
use crate::kernel::integrator::mis::{DirectPdfs, DirectTechnique};
use crate::kernel::integrator::photon::LightVertex;
use crate::kernel::integrator::{IntegratorMode, PathObserver, PhotonMaps};
use crate::kernel::light::LightSample;
use crate::kernel::math::{Ray, Rgb, channel_mean};
use crate::kernel::shape::{Intersector, SurfaceInteraction};

impl<T: Intersector, M: PhotonMaps, W: PathObserver> CameraPathTracer<'_, T, M, W> {
    #[inline]
    pub(super) fn handle_emitter_hit(&mut self, path: &CameraPathState, light: u32, point: &SurfaceInteraction) {
        let lights = &self.integrator.scene.lights;
        let Ray { origin, direction, time, .. } = path.state.ray;
        let sample = LightSample {
            light,
            direction,
            distance: origin.distance(point.position),
            position: point.position,
            position_error: point.position_error,
            normal: point.geometric_normal,
            radiance: lights.eval_emitted_radiance(light, point, -direction, time),
            pdf: path
                .previous_non_specular
                .map_or(0.0, |previous| lights.area_light_pdf(light, previous.position, point, time)),
            is_delta: false,
        };
        self.add_emission(path, sample, point);
    }

    #[inline]
    pub(super) fn handle_miss(&mut self, path: &CameraPathState) {
        let lights = &self.integrator.scene.lights;
        let Ray { origin, direction, time, .. } = path.state.ray;
        if path.class == PathClass::Primary
            && !path.has_crossed_pane
            && self.integrator.params.is_background_transparent
        {
            self.result.alpha -= channel_mean(path.state.throughput);
            return;
        }
        if let Some(color) = path.class.is_specular_prefix().then(|| lights.eval_backdrop(direction)).flatten() {
            self.add_radiance(path, path.class.aov(), color);
            return;
        }
        let point = SurfaceInteraction::new(origin, Vec3::ZERO, 0.0);
        for &light in lights.distant_lights() {
            self.add_emission(path, lights.eval_distant_light(light, origin, direction, time), &point);
        }
    }

    /// The pdf of `light` excludes the selection pmf. `point` is that of its `LightVertex`.
    #[inline]
    fn add_emission(&mut self, path: &CameraPathState, mut light: LightSample, point: &SurfaceInteraction) {
        let params = self.integrator.params;
        let lights = &self.integrator.scene.lights;
        if light.radiance == Rgb::ZERO || !lights.get_info(light.light).visibility.includes(path.class.get_ray_class())
        {
            return;
        }
        if path.class.is_specular_prefix() {
            let is_glint = params.glint_rate > 0.0
                && path.state.depth > 1
                && lights.is_glint_source(light.light, path.state.ray.origin, light.pdf);
            if !is_glint {
                self.add_radiance(path, path.class.aov(), light.radiance);
            }
            return;
        }
        let previous = path.previous_non_specular.filter(|_| params.mode != IntegratorMode::BsdfOnly);
        light.pdf *=
            previous.map_or(0.0, |previous| lights.selection_pmf(light.light, previous.position, previous.normal));
        let mis_weight = previous.map_or(1.0, |previous| {
            let sky = if lights.is_sky(light.light) { path.sky_pdf } else { 0.0 };
            DirectPdfs { bsdf: previous.pdf, light: light.pdf * path.nee_probability, sky }
                .compute_weight(DirectTechnique::BsdfSampling)
        });
        let path_weight = path.gather_vertex.filter(|_| path.weights_next_emission).map_or(1.0, |gather_vertex| {
            let light_vertex =
                LightVertex { light: light.light, point: *point, direction: -light.direction, is_delta: false };
            self.compute_path_mis_weight(gather_vertex, &light_vertex, light.pdf, path.unguided_pdf)
        });
        let contribution = self.add_radiance(path, path.class.aov(), light.radiance * (mis_weight * path_weight));
        if let Some(previous) = previous.filter(|_| params.trains_guide && path.is_diffuse_reflection) {
            let record = GuideRecord {
                position: previous.position,
                normal: previous.normal * previous.normal.dot(light.direction).signum(),
                direction: light.direction,
                pdf: previous.pdf / mis_weight,
                bsdf_pdf: path.unguided_pdf,
                contribution: channel_mean(contribution),
                ..GuideRecord::default()
            };
            self.record_sky_sample(&light, record);
        }
    }
}
