//! The photon tracing loop. A photon scatters at specular and glossy surfaces and in media, deposits from its second
//! vertex on, and ends at its first diffuse bounce. Photons of the indirect map continue, unless that was their first
//! vertex.

use glam::{Vec3, Vec4, Vec4Swizzles};

use super::emission::{EmittedPhoton, LightVertex};
use super::{EmissionRecord, PhotonSink};
use crate::kernel::bsdf::{Bsdf, BsdfSample, LobeType, TransportMode};
use crate::kernel::integrator::path_stack::{PathStack, sort_by_probability};
use crate::kernel::integrator::path_state::{MediumEvent, NonSpecularVertex, PathState};
use crate::kernel::integrator::strata::TimeWavelengthSample;
use crate::kernel::integrator::surface_event::SurfaceEvent;
use crate::kernel::integrator::{Integrator, PhotonTechnique, cost, mis};
use crate::kernel::math::{INVALID_INDEX, Ray};
use crate::kernel::sampling::{Sampler, SamplerKind, hash_pair};
use crate::kernel::shape::{Intersector, RayClass, SurfaceInteraction, Visibility};

/// Photons split, at Fresnel interfaces and in thin media, only on their first segments.
const MAX_SPLIT_DEPTH: u32 = 2;

#[derive(Clone, Copy)]
pub(super) struct PhotonPathState {
    pub state: PathState,
    /// The light subpath's factor of the MIS pdf ratio, known after the first vertex.
    pub light_pdf_ratio: Option<f32>,
    pub has_scattered_in_medium: bool,
}

pub(super) struct PhotonTracer<'a, T, S> {
    pub integrator: &'a Integrator<'a, T>,
    pub sink: &'a mut S,
    pub technique: PhotonTechnique,
    pub path_index: u32,
    pub light_vertex: LightVertex,
    /// See [`Integrator::compute_emission_pdf`].
    pub emission_pdf: f32,
    pub time_wavelength: TimeWavelengthSample,
    pub sampler: Sampler,
    /// The reciprocal of the power below which Russian roulette starts.
    pub inverse_rr_threshold: f32,
    pub branches: PathStack<PhotonPathState>,
    pub cost: u32,
}

impl<T: Intersector> Integrator<'_, T> {
    /// Emits and traces photon `path_index` of `technique`. Returns its emission record and its cost.
    pub fn trace_photon(
        &self,
        technique: PhotonTechnique,
        path_index: u32,
        sink: &mut impl PhotonSink,
    ) -> (EmissionRecord, u32) {
        let seed = hash_pair(
            self.params.seed.wrapping_add(self.params.photon_pass(technique).index_offset),
            1 + technique as u64,
        );
        let (light, u) = self.sample_emission_lattice(technique, path_index, seed);
        let mut sampler = Sampler::new(SamplerKind::Sobol, seed, 0, path_index.into());
        // On a local light, a lattice would correlate the origin with the direction, and stripe the image.
        let u =
            if self.scene.lights.get_info(light).is_distant { u } else { Vec4::from((u.xy(), sampler.get_4d(0).xy())) };
        let time_wavelength =
            self.params.strata.sample(self.scene.camera.shutter(), &mut sampler, !technique.is_light_tracing());
        let Some(EmittedPhoton { record, light_vertex, pdf: emission_pdf, state }) =
            self.emit_photon(technique, light, u, time_wavelength.time)
        else {
            return (EmissionRecord { light, ..EmissionRecord::default() }, cost::SEGMENT / 2);
        };
        let rr_threshold = self.params.photon_pass(technique).rr_threshold;
        let inverse_rr_threshold = 1.0 / (rr_threshold * state.throughput.max_element());
        let branches = PathStack::new();
        let mut tracer = PhotonTracer {
            integrator: self,
            sink,
            technique,
            path_index,
            light_vertex,
            emission_pdf,
            time_wavelength,
            sampler,
            inverse_rr_threshold,
            branches,
            cost: cost::PHOTON_EMISSION,
        };
        let mut next = Some(PhotonPathState { state, light_pdf_ratio: None, has_scattered_in_medium: false });
        let mut hit_caster = false;
        while let Some(mut branch) = next {
            while tracer.trace_segment(&mut branch) {}
            hit_caster |= branch.light_pdf_ratio.is_some();
            next = tracer.branches.pop();
        }
        (EmissionRecord { hit_caster, ..record }, tracer.cost)
    }
}

impl<T: Intersector, S: PhotonSink> PhotonTracer<'_, T, S> {
    /// Traces one segment. Returns whether the branch continues.
    #[inline]
    fn trace_segment(&mut self, branch: &mut PhotonPathState) -> bool {
        let (integrator, ray) = (self.integrator, branch.state.ray);
        // The camera subpath adds at least one segment.
        if branch.state.depth >= integrator.params.max_depth {
            return false;
        }
        self.cost += cost::SEGMENT;
        let hit = integrator.intersector.intersect_closest(&ray);
        if branch.state.medium_stack.medium != INVALID_INDEX {
            let segment = ray.with_t_max(hit.map_or(ray.t_max, |hit| hit.distance));
            match self.traverse_medium(branch, &segment) {
                MediumEvent::ReachedSurface => {}
                MediumEvent::Scattered => return true,
                MediumEvent::Terminated => return false,
            }
        }
        let Some(hit) = hit else { return false };
        let mut point = integrator.scene.geometry.compute_merged_interaction(integrator.intersector, &ray, &hit);
        let has_deposited = self.deposit_on_primary_surface(branch, &point);
        match integrator.resolve_surface_event(
            &mut branch.state,
            &mut point,
            RayClass::Secondary,
            self.time_wavelength.wavelength_sample,
            &mut self.sampler.rng,
        ) {
            SurfaceEvent::Scatter { bsdf, opacity } => {
                if !has_deposited {
                    self.deposit_on_surface(branch, &point, &bsdf, opacity);
                }
                return self.sample_scattering(branch, &point, &bsdf);
            }
            SurfaceEvent::FalseIntersection => self.init_light_pdf_ratio(branch, None),
            SurfaceEvent::AlphaPassThrough => {}
        }
        integrator.pass_through(&mut branch.state, &point);
        true
    }

    /// Advances `branch` along `segment`, and deposits volume photons.
    fn traverse_medium(&mut self, branch: &mut PhotonPathState, segment: &Ray) -> MediumEvent {
        let media = &self.integrator.scene.media;
        let medium = branch.state.medium_stack.medium;
        if !media.is_scattering(medium) {
            branch.state.throughput *= media.estimate_transmittance(medium, segment, &mut self.sampler.rng);
            return MediumEvent::ReachedSurface;
        }
        let is_thin = self.integrator.is_optically_thin(medium, segment.t_max);
        let u = branch.state.next_4d(&mut self.sampler);
        // A single point would be a firefly when it is splatted.
        let deposits_beam = is_thin
            || (self.technique.is_light_tracing()
                && media.is_homogeneous(medium)
                && self.integrator.params.switches.thin_medium_splitting);
        if deposits_beam && self.technique.is_volume() {
            self.deposit_along_segment(branch, segment, is_thin, u.w);
        }
        let distance_sample =
            media.sample_distance(medium, segment, branch.state.throughput, u.z, &mut self.sampler.rng);
        let splits = is_thin
            && branch.state.depth <= MAX_SPLIT_DEPTH
            && !self.technique.is_volume()
            && self.branches.has_capacity_for(1);
        if let Some(distance) = distance_sample.distance {
            let mut scattered = *branch;
            scattered.state.throughput *= distance_sample.weight;
            if !deposits_beam && self.technique.is_volume() {
                self.deposit_volume_photon(&scattered, segment.point_at(distance), scattered.state.throughput);
            }
            let pdf = scattered.state.scatter_in_medium(media.get_phase_function(medium), distance, u.xy());
            self.init_light_pdf_ratio(
                &mut scattered,
                Some(NonSpecularVertex { position: segment.point_at(distance), normal: Vec3::ZERO, pdf }),
            );
            scattered.has_scattered_in_medium = true;
            let is_alive = self.apply_russian_roulette(&mut scattered.state);
            if !splits {
                *branch = scattered;
                return if is_alive { MediumEvent::Scattered } else { MediumEvent::Terminated };
            }
            if is_alive {
                self.branches.push(scattered);
            }
        }
        branch.state.throughput *= if splits {
            media.estimate_transmittance(medium, segment, &mut self.sampler.rng)
        } else {
            distance_sample.weight
        };
        MediumEvent::ReachedSurface
    }

    /// Photon paths are secondary, but except in a final gather it is a primary ray that finds the deposit. If the two
    /// classes see different surfaces at `point`, deposits on the primary one and returns true.
    #[inline]
    fn deposit_on_primary_surface(&mut self, branch: &PhotonPathState, point: &SurfaceInteraction) -> bool {
        let integrator = self.integrator;
        let geometry = &integrator.scene.geometry;
        let mut is_class_dependent = false;
        if branch.light_pdf_ratio.is_some() && !self.technique.is_final_gather() {
            geometry.for_each_merged_surface(integrator.intersector, point, branch.state.ray.time, |surface| {
                is_class_dependent |= geometry.objects[surface.object as usize].visibility != Visibility::All;
            });
        }
        if is_class_dependent {
            let mut branch = *branch;
            let mut point = *point;
            let wavelength_sample = self.time_wavelength.wavelength_sample;
            let rng = &mut self.sampler.rng;
            if let SurfaceEvent::Scatter { bsdf, opacity } = integrator.resolve_surface_event(
                &mut branch.state,
                &mut point,
                RayClass::Primary,
                wavelength_sample,
                rng,
            ) {
                self.deposit_on_surface(&branch, &point, &bsdf, opacity);
            }
        }
        is_class_dependent
    }

    #[inline]
    fn deposit_on_surface(&mut self, branch: &PhotonPathState, point: &SurfaceInteraction, bsdf: &Bsdf, opacity: f32) {
        let wo = -branch.state.ray.direction;
        let lobes = bsdf.lobe_flags();
        // A mixture selects one component at random, and the gathering path selects independently.
        let scene = self.integrator.scene;
        let get_material_lobes = || scene.materials.get_lobe_flags(scene.geometry.get_bindings(point.object).material);
        let receiver_lobes = if self.technique.is_light_tracing() { lobes } else { get_material_lobes() };
        let is_receiver =
            receiver_lobes.has_diffuse || (receiver_lobes.has_glossy && !self.technique.is_final_gather());
        if let Some(light_pdf_ratio) = branch.light_pdf_ratio.filter(|_| is_receiver && !self.technique.is_volume()) {
            if self.technique.is_light_tracing() {
                self.splat_surface(&branch.state, light_pdf_ratio, point, bsdf);
            } else {
                // The gathering path also hits an alpha mask with probability `opacity`, which must count once.
                let normal = point.geometric_normal * 1f32.copysign(point.geometric_normal.dot(wo));
                self.store_photon(&branch.state, light_pdf_ratio, point, normal, branch.state.throughput / opacity);
            }
        }
    }

    #[inline]
    fn sample_scattering(&mut self, branch: &mut PhotonPathState, point: &SurfaceInteraction, bsdf: &Bsdf) -> bool {
        let wo = -branch.state.ray.direction;
        let lobes = bsdf.lobe_flags();
        let continues_after_diffuse = self.technique.is_final_gather() && branch.light_pdf_ratio.is_some();
        if !(lobes.has_specular || lobes.has_glossy || continues_after_diffuse) {
            return false;
        }
        let splits = self.integrator.params.switches.fresnel_splitting
            && lobes.has_specular
            && branch.state.depth <= MAX_SPLIT_DEPTH
            && self.branches.has_capacity_for(1);
        if let Some([major, minor]) =
            splits.then(|| bsdf.sample_both_branches(wo, TransportMode::Importance)).flatten().map(sort_by_probability)
        {
            let mut minor_branch = *branch;
            let u = branch.state.next_4d(&mut self.sampler).x;
            minor_branch.state.dimension = branch.state.dimension;
            self.apply_bsdf_sample(&mut minor_branch, point, bsdf, &minor);
            if minor_branch
                .state
                .apply_russian_roulette(minor_branch.state.throughput.max_element() * self.inverse_rr_threshold, u)
            {
                self.branches.push(minor_branch);
            }
            self.apply_bsdf_sample(branch, point, bsdf, &major);
            return true;
        }
        let u = branch.state.next_4d(&mut self.sampler);
        match bsdf.sample(wo, TransportMode::Importance, u.z, u.xy()) {
            Some(sample) if sample.lobe_type != LobeType::Diffuse || continues_after_diffuse => {
                self.apply_bsdf_sample(branch, point, bsdf, &sample);
                self.apply_russian_roulette(&mut branch.state)
            }
            _ => false,
        }
    }

    #[inline]
    fn apply_russian_roulette(&mut self, state: &mut PathState) -> bool {
        state.apply_russian_roulette(
            state.throughput.max_element() * self.inverse_rr_threshold,
            self.sampler.rng.next_1d(),
        )
    }

    #[inline]
    fn apply_bsdf_sample(
        &mut self,
        branch: &mut PhotonPathState,
        point: &SurfaceInteraction,
        bsdf: &Bsdf,
        sample: &BsdfSample,
    ) {
        if bsdf.is_null_transmission(sample) {
            branch.state.throughput *= sample.weight;
            return self.integrator.pass_through(&mut branch.state, point);
        }
        if branch.light_pdf_ratio.is_none() {
            let vertex = (sample.lobe_type != LobeType::Specular).then(|| NonSpecularVertex {
                position: point.position,
                normal: point.geometric_normal,
                pdf: bsdf.pdf(sample.direction, -self.light_vertex.direction, sample.lobe_type),
            });
            self.init_light_pdf_ratio(branch, vertex);
        }
        self.integrator.apply_bsdf_sample(&mut branch.state, point, sample);
    }

    /// Sets `light_pdf_ratio` at the first vertex; `vertex` is `None` if that is specular.
    #[inline]
    fn init_light_pdf_ratio(&self, branch: &mut PhotonPathState, vertex: Option<NonSpecularVertex>) {
        let integrator = self.integrator;
        let light_vertex = &self.light_vertex;
        let time = self.time_wavelength.time;
        branch.light_pdf_ratio.get_or_insert_with(|| {
            let (nee_pdf, bsdf_pdf) = vertex.map_or((0.0, 1.0), |NonSpecularVertex { position, normal, pdf }| {
                (integrator.compute_nee_pdf(light_vertex, position, normal, time), pdf)
            });
            mis::compute_light_pdf_ratio(self.emission_pdf, light_vertex.is_delta, nee_pdf, bsdf_pdf)
        });
    }
}
