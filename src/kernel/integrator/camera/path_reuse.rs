//! Path reuse between nearby pixels (Bekaert, Sbert and Halton 2002, "Accelerating Path Tracing by Re-Using Paths").
//!
//! The outgoing radiance of a Lambertian surface is independent of direction. If one sample's second vertex is
//! Lambertian, every other sample of its group can therefore reconnect to it with a shadow ray and use the rest of the
//! path. The balance heuristic over the group's pdfs keeps each pixel unbiased.

use super::state::{CameraPathState, StopCondition, SuspendedPath};
use super::tracer::{CameraPathTracer, RR_THRESHOLD};
use super::{CameraSample, LightPathAov, SampleResult};
use crate::kernel::bsdf::{Bsdf, LobeType, TransportMode};
use crate::kernel::integrator::{Integrator, PathObserver, PhotonMaps, cost};
use crate::kernel::math::float::square;
use crate::kernel::math::{INVALID_INDEX, Rgb, channel_mean};
use crate::kernel::sampling::SplitIndex;
use crate::kernel::shape::{Intersector, Occlusion};

pub const MAX_REUSE_GROUP_SIZE: usize = 16;

impl<T: Intersector> Integrator<'_, T> {
    /// Continues the suspended path of each sample, and shares its suffix with the others.
    pub fn trace_reuse_group(
        &self,
        maps: &impl PhotonMaps,
        observer: &mut impl PathObserver,
        group: &mut [CameraSample],
    ) {
        let Some(&CameraSample { sampler, time_wavelength, .. }) = group.first() else { return };
        let mut tracer = CameraPathTracer::new(self, maps, observer, sampler, time_wavelength);
        for source_index in 0..group.len() {
            tracer.sampler = group[source_index].sampler;
            tracer.time_wavelength = group[source_index].time_wavelength;
            let split_bits = group[source_index]
                .suspended
                .as_ref()
                .map_or(0, |suspended| suspended.path.get_split_bits(self.params));
            for split_index in SplitIndex::iter_all(split_bits) {
                tracer.trace_to_reconnection_vertex(&mut group[source_index], split_index);
                if let Some(mut vertex) = tracer.suspended.take() {
                    tracer.trace_shared_suffix(group, source_index, &mut vertex);
                }
                tracer.observer.finish_branch();
            }
        }
    }

    /// Writes the MIS-weighted throughput from `vertex` to each sample's pixel into `weights`. Returns the cost.
    #[inline]
    fn compute_reuse_weights(
        &self,
        group: &[CameraSample],
        source_index: usize,
        vertex: &SuspendedPath,
        weights: &mut [Rgb],
    ) -> u32 {
        let SuspendedPath { path: CameraPathState { state, previous_non_specular, .. }, point: target, bsdf, .. } =
            vertex;
        let side_sign = 1f32.copysign(-target.geometric_normal.dot(state.ray.direction));
        let normal = target.geometric_normal * side_sign;
        let shading_normal = bsdf.shading_normal * side_sign;
        weights[source_index] = state.throughput;
        let Some(previous) = previous_non_specular.filter(|_| shading_normal.dot(state.ray.direction) < 0.0) else {
            return 0;
        };
        // The pdfs are per area, and relative to that of the source sample.
        let inverse_source_pdf =
            previous.position.distance_squared(target.position) / (previous.pdf * -normal.dot(state.ray.direction));
        let mut pdf_sum = 1.0;
        let mut cost = 0;
        for (receiver_index, (sample, weight)) in group.iter().zip(&mut *weights).enumerate() {
            let Some(SuspendedPath { path, point, bsdf, guide }) = &sample.suspended else { continue };
            let is_compatible = path.state.depth + 1 == state.depth && path.state.medium_stack == state.medium_stack;
            if receiver_index == source_index
                || !is_compatible
                || path.get_split_bits(self.params) != state.split_index.bit_count()
            {
                continue;
            }
            let wo = -path.state.ray.direction;
            let ray = point.spawn_ray_to_surface(target.position, normal, target.position_error, state.ray.time);
            let cos_theta = -normal.dot(ray.direction);
            let is_reflection = point.geometric_normal.dot(wo) * point.geometric_normal.dot(ray.direction) > 0.0;
            if !(is_reflection && cos_theta > 0.0 && shading_normal.dot(ray.direction) < 0.0) {
                continue;
            }
            let lobe = bsdf.eval(wo, ray.direction, TransportMode::Radiance).diffuse;
            let relative_geometry_term =
                inverse_source_pdf * cos_theta / point.position.distance_squared(target.position);
            cost += cost::RECONNECTION;
            if lobe.pdf > 0.0
                && relative_geometry_term.is_finite()
                && self.intersector.test_occlusion(&ray) == Occlusion::None
            {
                let transmittance =
                    self.eval_medium_transmittance(state.medium_stack.medium, &ray, &mut { sample.sampler.rng });
                *weight = path.state.throughput
                    * lobe.value
                    * transmittance
                    * (relative_geometry_term * state.split_index.weight());
                pdf_sum += self.params.guiding_field.compute_diffuse_pdf(guide.as_ref(), ray.direction, lobe.pdf)
                    * relative_geometry_term;
            }
        }
        let normalization = pdf_sum.recip();
        weights.iter_mut().for_each(|weight| *weight *= normalization);
        cost
    }
}

impl<T: Intersector, M: PhotonMaps, W: PathObserver> CameraPathTracer<'_, T, M, W> {
    /// Returns whether to suspend `path` at its first non-specular vertex. At most one branch of a sample is suspended.
    #[inline]
    pub(super) fn can_reuse_path(&self, path: &CameraPathState, bsdf: &Bsdf) -> bool {
        let media = &self.integrator.scene.media;
        let medium = path.state.medium_stack.medium;
        let is_non_scattering =
            medium == INVALID_INDEX || (media.is_homogeneous(medium) && !media.is_scattering(medium));
        let is_first =
            path.class.is_specular_prefix() && self.suspended.is_none() && path.compute_rr_throughput() > RR_THRESHOLD;
        is_first && is_non_scattering && bsdf.lobe_flags().has_diffuse && path.state.wavelength == 0.0
    }

    /// Samples the BSDF of a suspended path, and traces it to its end or to a reconnection vertex.
    #[inline]
    fn trace_to_reconnection_vertex(&mut self, sample: &mut CameraSample, split_index: SplitIndex) {
        let Some(SuspendedPath { path, point, bsdf, guide }) = &sample.suspended else { return };
        let mut path = path.with_split_index(split_index);
        self.result = sample.result;
        self.post_gather_radiance = 0.0;
        self.guide = *guide;
        self.observer.set_pixel(sample.pixel_index, 1.0);
        if !self.samples_all_lights() {
            self.sample_one_light(&mut path, point, bsdf);
        }
        self.sample_sky(&mut path, point, bsdf);
        let u = self.draw_bsdf_sample(&mut path, bsdf.lobe_flags());
        let wo = -path.state.ray.direction;
        if let Some((bsdf_sample, pdf)) = self.integrator.params.guiding_field.sample(guide.as_ref(), bsdf, wo, u) {
            self.apply_bsdf_sample(&mut path, point, bsdf, &bsdf_sample, pdf);
            let is_reusable = bsdf_sample.lobe_type == LobeType::Diffuse && !bsdf_sample.is_transmission;
            path.stop_condition = if is_reusable { StopCondition::NextLambertian } else { StopCondition::Never };
            if is_reusable || self.apply_russian_roulette(&mut path, u.w) {
                self.trace_all_branches(&mut path);
            }
        }
        sample.result = SampleResult {
            post_gather_square: self.result.post_gather_square + square(self.post_gather_radiance),
            ..self.result
        };
    }

    /// Traces a path from its reconnection vertex, and adds the radiance to every sample of the group.
    #[inline]
    fn trace_shared_suffix(&mut self, group: &mut [CameraSample], source_index: usize, vertex: &mut SuspendedPath) {
        let weights = &mut [Rgb::ZERO; MAX_REUSE_GROUP_SIZE][..group.len()];
        let reconnection_cost = self.integrator.compute_reuse_weights(group, source_index, vertex, weights);
        let weight_sum: Rgb = weights.iter().sum();
        group[source_index].result.cost += reconnection_cost;
        group[source_index].result.reuse_cost += reconnection_cost;
        if weight_sum == Rgb::ZERO {
            return;
        }
        let SuspendedPath { path, point, bsdf, .. } = vertex;
        let inverse_mean_weight = channel_mean(weight_sum).recip();
        // Russian roulette uses the larger of the source's throughput and the group's total.
        path.rr_reference *= (weight_sum.max_element() / path.state.throughput.max_element()).min(1.0);
        path.state.throughput = weight_sum;
        self.result = SampleResult::default();
        self.post_gather_radiance = 0.0;
        self.observer.set_pixel(
            group[source_index].pixel_index,
            weights.iter().map(|&weight| square(channel_mean(weight) * inverse_mean_weight)).sum(),
        );
        if self.shade_surface(path, point, bsdf) {
            self.trace_all_branches(path);
        }
        let radiance =
            self.result.aovs[LightPathAov::Indirect as usize] / weight_sum.max(Rgb::splat(f32::MIN_POSITIVE));
        for (CameraSample { result, .. }, &weight) in group.iter_mut().zip(&*weights) {
            result.aovs[LightPathAov::Indirect as usize] += radiance * weight;
            result.reused_square += square(channel_mean(radiance * weight));
            result.post_gather_square += square(self.post_gather_radiance * channel_mean(weight) * inverse_mean_weight);
        }
        group[source_index].result.cost += self.result.cost;
        group[source_index].result.post_gather_cost += self.result.post_gather_cost;
    }
}
