//! The path tracing loop.

use glam::{Vec3, Vec4, Vec4Swizzles};

use super::path_class::PathClass;
use super::state::{CameraPathState, GatherVertex, StopCondition, SuspendedPath};
use super::{LightPathAov, SampleResult};
use crate::kernel::bsdf::{Bsdf, BsdfSample, Bxdf, LobeFlags, LobeType, TransportMode};
use crate::kernel::integrator::guiding::{GuideRecord, GuideRecordKind, LocalGuide};
use crate::kernel::integrator::path_stack::{PathStack, sort_by_probability};
use crate::kernel::integrator::path_state::{MediumEvent, NonSpecularVertex};
use crate::kernel::integrator::strata::TimeWavelengthSample;
use crate::kernel::integrator::surface_event::SurfaceEvent;
use crate::kernel::integrator::{Integrator, IntegratorMode, PathObserver, PhotonMaps, PhotonTechnique, cost};
use crate::kernel::math::float::sqrt;
use crate::kernel::math::{INVALID_INDEX, Rgb, channel_mean};
use crate::kernel::sampling::{Sampler, SplitIndex};
use crate::kernel::shape::{Intersector, SurfaceInteraction};

/// The Russian roulette threshold from the first non-specular bounce to the last gather, relative to the throughput
/// after that bounce.
pub(super) const RR_THRESHOLD: f32 = 0.3;
/// The threshold in the specular prefix, where a weak branch can still hit a light much brighter than the scene.
const SPECULAR_RR_THRESHOLD: f32 = 0.15;
/// The ray cone's spread angle after a diffuse bounce, in radians.
const MAX_CONE_SPREAD_ANGLE: f32 = 0.03;
/// The lowest albedo that Russian roulette compensates for at the first non-specular vertex.
const MIN_RR_REFERENCE: f32 = 0.01;

/// The mutable state of one camera sample.
pub(super) struct CameraPathTracer<'a, T, M, W> {
    pub integrator: &'a Integrator<'a, T>,
    pub maps: &'a M,
    pub observer: &'a mut W,
    pub sampler: Sampler,
    pub time_wavelength: TimeWavelengthSample,
    pub result: SampleResult,
    /// The channel mean of the radiance found after the last gather.
    pub post_gather_radiance: f32,
    pub suspended: Option<SuspendedPath>,
    /// The guide of the vertex that is being shaded.
    pub guide: Option<LocalGuide>,
    pub branches: PathStack<CameraPathState>,
}

impl<'a, T: Intersector, M: PhotonMaps, W: PathObserver> CameraPathTracer<'a, T, M, W> {
    #[inline]
    pub fn new(
        integrator: &'a Integrator<T>,
        maps: &'a M,
        observer: &'a mut W,
        sampler: Sampler,
        time_wavelength: TimeWavelengthSample,
    ) -> Self {
        Self {
            integrator,
            maps,
            observer,
            sampler,
            time_wavelength,
            result: SampleResult::default(),
            post_gather_radiance: 0.0,
            suspended: None,
            guide: None,
            branches: PathStack::new(),
        }
    }

    /// Like [`Self::add_radiance`], for the radiance of one `light`, which also goes to its group.
    #[inline]
    pub(super) fn add_light_radiance(
        &mut self,
        path: &CameraPathState,
        aov: LightPathAov,
        light: u32,
        radiance: Rgb,
    ) -> Rgb {
        let contribution = self.add_radiance(path, aov, radiance);
        let lights = &self.integrator.scene.lights;
        if lights.group_count > 0 {
            self.observer.record_group_radiance(lights.get_info(light).group, contribution);
        }
        contribution
    }

    /// Adds `radiance`, weighted by the path's throughput, to `aov`. Returns that contribution, which the caller must
    /// attribute to light groups.
    #[inline]
    pub(super) fn add_radiance(&mut self, path: &CameraPathState, aov: LightPathAov, radiance: Rgb) -> Rgb {
        let contribution = path.state.throughput * path.state.wavelength_weight * radiance;
        self.result.aovs[aov as usize] += contribution;
        self.observer.record_radiance(channel_mean(contribution));
        self.post_gather_radiance += if path.is_past_last_gather { channel_mean(contribution) } else { 0.0 };
        contribution
    }

    /// Traces `path` and then every pending branch.
    pub(super) fn trace_all_branches(&mut self, path: &mut CameraPathState) {
        loop {
            let was_past_last_gather = path.is_past_last_gather;
            let cost = self.result.cost;
            let is_alive = self.trace_segment(path);
            self.result.post_gather_cost += if was_past_last_gather { self.result.cost - cost } else { 0 };
            if !is_alive {
                let Some(next) = self.branches.pop() else { return };
                self.observer.finish_branch();
                *path = next;
            }
        }
    }

    /// Returns whether the path survives. The η² radiance scaling of refraction is excluded, as leaving the dielectric
    /// undoes it.
    #[inline]
    pub(super) fn apply_russian_roulette(&self, path: &mut CameraPathState, u: f32) -> bool {
        let rr_threshold = match path.is_past_last_gather {
            true => self.integrator.params.post_gather_rr_threshold,
            false if path.class.is_specular_prefix() => SPECULAR_RR_THRESHOLD,
            false => RR_THRESHOLD,
        };
        path.state.apply_russian_roulette(path.compute_rr_throughput() / rr_threshold, u)
    }

    /// A path splits at most once, and only above the Russian roulette threshold.
    #[inline]
    pub(super) fn choose_split_bits(&self, path: &CameraPathState) -> u32 {
        let split_bits = path.get_split_bits(self.integrator.params);
        let is_unsplit = path.state.split_index == SplitIndex::UNSPLIT;
        if is_unsplit && path.compute_rr_throughput() > RR_THRESHOLD && self.branches.has_capacity_for(1 << split_bits)
        {
            split_bits
        } else {
            0
        }
    }

    /// Traces one segment. Returns whether the branch continues.
    #[inline]
    fn trace_segment(&mut self, path: &mut CameraPathState) -> bool {
        let integrator = self.integrator;
        let ray = path.state.ray;
        self.result.cost += cost::SEGMENT;
        if let Some(vertex) = path.previous_non_specular.filter(|_| core::mem::take(&mut path.trains_guide)) {
            self.observer.record_diffuse_sample(GuideRecord {
                kind: GuideRecordKind::Bounce,
                position: vertex.position,
                normal: vertex.normal * vertex.normal.dot(ray.direction).signum(),
                direction: ray.direction,
                pdf: vertex.pdf,
                bsdf_pdf: path.unguided_pdf,
                ..GuideRecord::default()
            });
        }
        self.guide = None;
        let hit = integrator.intersector.intersect_closest(&ray);
        if path.state.medium_stack.medium != INVALID_INDEX {
            let segment = ray.with_t_max(hit.map_or(ray.t_max, |hit| hit.distance));
            match self.traverse_medium(path, &segment) {
                MediumEvent::ReachedSurface => {}
                MediumEvent::Scattered => return true,
                MediumEvent::Terminated => return false,
            }
        }
        let Some(hit) = hit else {
            self.handle_miss(path);
            return false;
        };
        let geometry = &integrator.scene.geometry;
        let mut point = geometry.compute_merged_interaction(integrator.intersector, &ray, &hit);
        path.advance(hit.distance);
        geometry.for_each_merged_surface(integrator.intersector, &point, ray.time, |surface| {
            let light = geometry.get_bindings(surface.object).light;
            if light != INVALID_INDEX {
                self.handle_emitter_hit(path, light, surface);
            }
        });
        let suspends_at_lambertian = path.stop_condition == StopCondition::NextLambertian;
        path.stop_condition = if suspends_at_lambertian { StopCondition::Never } else { path.stop_condition };
        match &integrator.resolve_surface_event(
            &mut path.state,
            &mut point,
            path.class.get_ray_class(),
            self.time_wavelength.wavelength_sample,
            &mut self.sampler.rng,
        ) {
            SurfaceEvent::Scatter { bsdf, .. } if !self.can_scatter(path) => {
                path.state.throughput *= bsdf.eval_null_transmittance(-ray.direction);
                path.has_crossed_pane = true;
                if path.state.throughput == Rgb::ZERO {
                    return false;
                }
            }
            SurfaceEvent::Scatter { bsdf, .. } if suspends_at_lambertian && matches!(bsdf.bxdf, Bxdf::Diffuse(_)) => {
                self.suspended = Some(SuspendedPath { path: *path, point, bsdf: *bsdf, guide: None });
                return false;
            }
            SurfaceEvent::Scatter { bsdf, .. } => return self.shade_surface(path, &point, bsdf),
            SurfaceEvent::FalseIntersection => path.record_specular_vertex(),
            SurfaceEvent::AlphaPassThrough => {}
        }
        integrator.pass_through(&mut path.state, &point);
        true
    }

    #[inline]
    pub(super) fn can_scatter(&self, path: &CameraPathState) -> bool {
        let params = self.integrator.params;
        path.state.depth < params.max_depth
            && (params.mode != IntegratorMode::DirectOnly || path.class.is_specular_prefix())
    }

    #[inline]
    pub(super) fn shade_surface(
        &mut self,
        path: &mut CameraPathState,
        point: &SurfaceInteraction,
        bsdf: &Bsdf,
    ) -> bool {
        let lobes = bsdf.lobe_flags();
        self.guide = None;
        self.result.has_specular_hit |= lobes.has_specular && path.class.is_specular_prefix();
        if !(lobes.has_diffuse || lobes.has_glossy) {
            return self.sample_scattering(path, point, bsdf);
        }
        if path.class.is_specular_prefix() {
            self.observer.record_features(point, path.length, path.state.throughput, bsdf);
            // The lower threshold of the specular prefix served to find emission, and ends here.
            if !lobes.has_specular
                && !path
                    .state
                    .apply_russian_roulette(path.compute_rr_throughput() / RR_THRESHOLD, self.sampler.rng.next_1d())
            {
                return false;
            }
        }
        self.estimate_surface_radiance(path, point, bsdf);
        self.guide = self.integrator.params.guiding_field.find_guide(
            point.position,
            bsdf,
            -path.state.ray.direction,
            path.class.is_specular_prefix(),
        );
        let nee_done = path.class.is_specular_prefix() && self.samples_all_lights();
        if nee_done {
            self.sample_all_lights(path, point, bsdf);
        }
        if path.stop_condition == StopCondition::FirstNonSpecular && self.can_reuse_path(path, bsdf) {
            self.suspended = Some(SuspendedPath { path: *path, point: *point, bsdf: *bsdf, guide: self.guide });
            return false;
        }
        let split_bits = self.choose_split_bits(path);
        let unsplit_path = (split_bits > 0).then_some(*path);
        let mut is_alive = false;
        // The last split continues in `path`; the others are pushed.
        for split_index in SplitIndex::iter_all(split_bits) {
            if let Some(unsplit_path) = &unsplit_path {
                if is_alive {
                    self.branches.push(*path);
                }
                *path = unsplit_path.with_split_index(split_index);
            }
            if !nee_done {
                self.sample_one_light(path, point, bsdf);
            }
            self.sample_sky(path, point, bsdf);
            is_alive = self.sample_scattering(path, point, bsdf);
            path.narrow_cone_after_gather();
        }
        is_alive
    }

    /// Returns the sample for a bounce: xy for the direction, z for the lobe and w for Russian roulette.
    #[inline]
    pub(super) fn draw_bsdf_sample(&mut self, path: &mut CameraPathState, lobes: LobeFlags) -> Vec4 {
        if lobes.has_specular || lobes.has_glossy {
            return path.state.next_4d(&mut self.sampler);
        }
        // Without a lobe to select, one 4D sample serves two bounces, which stratifies them jointly.
        let direction = path.cached_sample_2d.take().unwrap_or_else(|| {
            let u = path.state.next_4d(&mut self.sampler);
            path.cached_sample_2d = Some(u.zw());
            u.xy()
        });
        Vec4::from((direction, self.sampler.rng.next_2d()))
    }

    /// Samples the BSDF. In the specular prefix, a smooth dielectric splits the path into both Fresnel branches.
    #[inline]
    fn sample_scattering(&mut self, path: &mut CameraPathState, point: &SurfaceInteraction, bsdf: &Bsdf) -> bool {
        let wo = -path.state.ray.direction;
        let lobes = bsdf.lobe_flags();
        let u = self.draw_bsdf_sample(path, lobes);
        if matches!(bsdf.bxdf, Bxdf::Sea(_))
            && let Some(is_alive) = self.split_at_sea_surface(path, point, bsdf, u)
        {
            return is_alive;
        }
        let splits = self.integrator.params.switches.fresnel_splitting
            && path.class.is_specular_prefix()
            && !(lobes.has_diffuse || lobes.has_glossy)
            && self.branches.has_capacity_for(1);
        let sample = match splits
            .then(|| bsdf.sample_both_branches(wo, TransportMode::Radiance))
            .flatten()
            .map(sort_by_probability)
        {
            Some([major, minor]) => {
                let mut branch = *path;
                self.apply_bsdf_sample(&mut branch, point, bsdf, &minor, minor.pdf);
                if self.apply_russian_roulette(&mut branch, u.x) {
                    self.branches.push(branch);
                }
                Some((major, major.pdf))
            }
            None => self.integrator.params.guiding_field.sample(self.guide.as_ref(), bsdf, wo, u),
        };
        sample.is_some_and(|(sample, pdf)| {
            self.apply_bsdf_sample(path, point, bsdf, &sample, pdf);
            self.apply_russian_roulette(path, u.w)
        })
    }

    /// Splits the specular prefix into a branch towards the air and one towards the water. Returns whether the second
    /// survives, or `None` if the path does not split.
    #[inline(never)]
    fn split_at_sea_surface(
        &mut self,
        path: &mut CameraPathState,
        point: &SurfaceInteraction,
        bsdf: &Bsdf,
        u: Vec4,
    ) -> Option<bool> {
        let splits = self.integrator.params.switches.fresnel_splitting
            && path.class.is_specular_prefix()
            && self.guide.is_none()
            && self.branches.has_capacity_for(1);
        let [glossy, other] = splits.then(|| bsdf.sample_sea_branches(-path.state.ray.direction, u.z, u.xy()))??;
        let mut branch = *path;
        self.apply_bsdf_sample(&mut branch, point, bsdf, &glossy, glossy.pdf);
        if self.apply_russian_roulette(&mut branch, u.w) {
            self.branches.push(branch);
        }
        self.apply_bsdf_sample(path, point, bsdf, &other, other.pdf);
        Some(self.apply_russian_roulette(path, u.w))
    }

    #[inline]
    pub(super) fn apply_bsdf_sample(
        &mut self,
        path: &mut CameraPathState,
        point: &SurfaceInteraction,
        bsdf: &Bsdf,
        sample: &BsdfSample,
        pdf: f32,
    ) {
        if pdf != sample.pdf {
            // Guiding lowers the throughput where the light is bright, so Russian roulette must not see that factor.
            path.state.throughput *= sample.pdf / pdf;
            path.rr_reference *= sample.pdf / pdf;
        }
        if bsdf.is_null_transmission(sample) {
            path.state.throughput *= sample.weight;
            path.has_crossed_pane = true;
            return self.integrator.pass_through(&mut path.state, point);
        }
        if sample.lobe_type == LobeType::Specular {
            path.record_specular_vertex();
            path.has_reflected |= !sample.is_transmission;
            path.cone_spread_angle /= sample.eta;
        } else {
            path.rr_reference *= if path.class.is_specular_prefix() {
                sample.weight.max_element().clamp(MIN_RR_REFERENCE, 1.0)
            } else {
                1.0
            };
            let vertex =
                NonSpecularVertex { position: point.position, normal: point.geometric_normal, pdf: sample.pdf };
            self.record_non_specular_vertex(
                path,
                vertex,
                sample.lobe_type,
                point.geometric_normal.dot(sample.direction).abs(),
            );
            path.sky_pdf = self.integrator.params.guiding_field.compute_sky_pdf(self.guide.as_ref(), sample.direction);
            // The photon techniques do not know the guide, so their MIS weights use the BSDF's own pdf.
            if sample.lobe_type == LobeType::Diffuse {
                path.previous_non_specular = Some(NonSpecularVertex { pdf, ..vertex });
                path.is_diffuse_reflection = !sample.is_transmission;
                path.trains_guide = path.is_diffuse_reflection && self.integrator.params.trains_guide;
            }
        }
        self.integrator.apply_bsdf_sample(&mut path.state, point, sample);
    }

    #[inline]
    pub(super) fn record_non_specular_vertex(
        &mut self,
        path: &mut CameraPathState,
        vertex: NonSpecularVertex,
        lobe_type: LobeType,
        cos_theta: f32,
    ) {
        let is_in_medium = vertex.normal == Vec3::ZERO;
        path.weights_next_emission = path.get_gather_vertex_for(lobe_type).is_some();
        if path.class.is_specular_prefix() || (lobe_type == LobeType::Diffuse && !path.is_past_last_gather) {
            path.is_past_last_gather = !path.class.is_specular_prefix();
            let technique = match (path.class, is_in_medium) {
                (PathClass::Primary, false) => PhotonTechnique::SurfaceLightTracing,
                (PathClass::Primary, true) => PhotonTechnique::VolumeLightTracing,
                (PathClass::SpecularPrefix, false) => PhotonTechnique::CausticMap,
                (PathClass::SpecularPrefix, true) => PhotonTechnique::VolumeMap,
                _ => PhotonTechnique::IndirectMap,
            };
            let camera_pdf_ratio =
                self.compute_gather_kernel(technique, path.cone_width).merge_factor * cos_theta / vertex.pdf;
            path.gather_vertex = (camera_pdf_ratio > 0.0).then_some(GatherVertex { technique, camera_pdf_ratio });
        }
        path.previous_non_specular = Some(vertex);
        path.unguided_pdf = vertex.pdf;
        path.is_diffuse_reflection = false;
        path.sky_pdf = 0.0;
        path.nee_probability = self.get_local_nee_probability();
        path.class = if is_in_medium { path.class.after_medium() } else { path.class.after_surface(lobe_type) };
        path.cone_spread_angle = path.cone_spread_angle.max(MAX_CONE_SPREAD_ANGLE / sqrt(vertex.pdf.max(1.0)));
    }
}
