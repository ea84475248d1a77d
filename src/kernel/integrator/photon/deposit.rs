//! Deposition of a photon path's energy: storage in a photon map, or light tracing to the camera.

use glam::Vec3;

use super::tracer::{PhotonPathState, PhotonTracer};
use super::{Photon, PhotonSink};
use crate::kernel::bsdf::{Bsdf, LobeType, TransportMode};
use crate::kernel::camera::CameraImportanceSample;
use crate::kernel::integrator::path_state::PathState;
use crate::kernel::integrator::{SharedStrata, cost, mis};
use crate::kernel::math::float::{exp, ln_1p, sqrt, square};
use crate::kernel::math::{Cone, Ray, Rgb};
use crate::kernel::medium::{EquiangularDistribution, MediumStack};
use crate::kernel::shape::{Intersector, RayClass, SurfaceInteraction};

/// The splats along a segment that spans half the image.
const SPLATS_PER_HALF_IMAGE: f32 = 8.0;
const MAX_SPLATS_PER_BEAM: f32 = 192.0;
/// The outer radius of the compensation shell around the camera, in exclusion radii.
pub const COMPENSATION_SHELL_RATIO: f32 = 3.0;
/// Upper limit of the optical depth that the shell compensates for, which keeps an opaque channel finite.
const MAX_COMPENSATED_DEPTH: f32 = 3.0;
/// The points that represent a segment in the volume map.
const POINTS_PER_BEAM: u32 = 3;

impl<T: Intersector, S: PhotonSink> PhotonTracer<'_, T, S> {
    /// Deposits the in-scattering of `segment` in a homogeneous medium, at stratified points. Unless it `is_thin`, the
    /// beam has a random length, as a short beam does (Jarosz et al. 2011).
    pub(super) fn deposit_along_segment(&mut self, branch: &PhotonPathState, segment: &Ray, is_thin: bool, shift: f32) {
        let scene = self.integrator.scene;
        let medium = branch.state.medium_stack.medium;
        let sigma_t = scene.media.get_max_sigma_t(medium);
        let is_scattered = scene.media.eval_sigma_s(medium, segment.origin).cmpgt(Rgb::ZERO);
        let termination_rate =
            if is_thin { 0.0 } else { Rgb::select(is_scattered, sigma_t, Rgb::INFINITY).min_element() };
        let segment = &match is_thin {
            true => *segment,
            false => segment.with_t_max(segment.t_max.min(-ln_1p(-self.sampler.rng.next_1d()) / termination_rate)),
        };
        let view = if self.technique.is_light_tracing() { self.integrator.params.view_cone } else { Cone::UNBOUNDED };
        let Some((t_start, clipped)) =
            view.clip_ray(segment).filter(|(_, clipped)| branch.light_pdf_ratio.is_some() && clipped.t_max > 0.0)
        else {
            return;
        };
        // Equiangular steps give each pixel that the segment crosses about the same probability.
        let equiangular = (self.technique.is_light_tracing() && scene.camera.pixel_footprint().spread_angle > 0.0)
            .then(|| {
                EquiangularDistribution::new(
                    &clipped,
                    scene.camera.position_at(clipped.time),
                    self.get_camera_exclusion_radius(branch).max(1e-3 * clipped.t_max),
                )
            });
        let point_count = equiangular.map_or(POINTS_PER_BEAM, |equiangular| {
            // A segment's radiance grows with its proximity to the camera, so it needs more points.
            let proximity = (0.5 * segment.t_max / equiangular.perpendicular_distance()).max(1.0);
            let half_image_spans = equiangular.subtended_angle() / sqrt(2.0 * view.one_minus_cos);
            1 + (half_image_spans * proximity * SPLATS_PER_HALF_IMAGE).min(MAX_SPLATS_PER_BEAM) as u32
        });
        let scattered_power =
            branch.state.throughput * scene.media.eval_sigma_s(medium, segment.origin) / point_count as f32;
        for step in 0..point_count {
            let u = (step as f32 + shift) / point_count as f32;
            let (distance, pdf) =
                equiangular.map_or((u * clipped.t_max, 1.0 / clipped.t_max), |equiangular| equiangular.sample(u));
            let transmittance = scene.media.estimate_transmittance(
                medium,
                &segment.with_t_max(t_start + distance),
                &mut self.sampler.rng,
            );
            let survival_probability = exp(-termination_rate * (t_start + distance));
            let power = scattered_power * transmittance / (pdf * survival_probability);
            self.deposit_volume_photon(branch, clipped.point_at(distance), power);
        }
    }

    /// Emission guiding cannot control a scattered photon, so a rare one that passes close to the camera would draw a
    /// streak. Multiple scattering is smooth, so within this radius it is estimated from the surrounding shell.
    #[inline]
    fn get_camera_exclusion_radius(&self, branch: &PhotonPathState) -> f32 {
        let contains_camera =
            self.integrator.scene.get_camera_scattering_medium() == Some(branch.state.medium_stack.medium);
        if branch.has_scattered_in_medium && contains_camera {
            self.integrator.params.photon_pass(self.technique).radius
        } else {
            0.0
        }
    }

    #[inline]
    pub(super) fn deposit_volume_photon(
        &mut self,
        branch @ PhotonPathState { state, light_pdf_ratio, .. }: &PhotonPathState,
        position: Vec3,
        power: Rgb,
    ) {
        let Some(light_pdf_ratio) = *light_pdf_ratio else { return };
        if !self.technique.is_light_tracing() {
            return self.store_photon(
                state,
                light_pdf_ratio,
                &SurfaceInteraction::new(position, Vec3::ZERO, 0.0),
                Vec3::ZERO,
                power,
            );
        }
        let Some((view, merge_factor)) = self.connect_to_camera(position) else { return };
        let phase = self
            .integrator
            .scene
            .media
            .get_phase_function(state.medium_stack.medium)
            .eval(state.ray.direction.dot(view.direction));
        let exclusion_radius = self.get_camera_exclusion_radius(branch);
        let shell_weight = match view.distance / exclusion_radius {
            ..1.0 => return,
            ..COMPENSATION_SHELL_RATIO => {
                // The point also stands for one inside the radius, whose light is attenuated less.
                let inner_distance = (view.distance - exclusion_radius) / (COMPENSATION_SHELL_RATIO - 1.0);
                let sigma_t = self.integrator.scene.media.get_max_sigma_t(state.medium_stack.medium);
                let optical_depth = (sigma_t * (view.distance - inner_distance)).min(Rgb::splat(MAX_COMPENSATED_DEPTH));
                1.0 + optical_depth.map(exp) / (COMPENSATION_SHELL_RATIO - 1.0)
            }
            _ => Rgb::ONE,
        };
        let value = power
            * state.wavelength_weight
            * (shell_weight * phase * mis::compute_photon_mis_weight(merge_factor / phase, light_pdf_ratio));
        self.splat_if_visible(&SurfaceInteraction::new(position, Vec3::ZERO, 0.0), state.medium_stack, &view, value);
    }

    #[inline]
    pub(super) fn splat_surface(
        &mut self,
        state: &PathState,
        light_pdf_ratio: f32,
        point: &SurfaceInteraction,
        bsdf: &Bsdf,
    ) {
        let Some((view, merge_factor)) = self.connect_to_camera(point.position) else { return };
        let wo = -state.ray.direction;
        let value = bsdf.eval(wo, view.direction, TransportMode::Importance);
        let merge_factor = merge_factor * point.geometric_normal.dot(wo).abs();
        let mut weighted_value = Rgb::ZERO;
        for (lobe, lobe_type) in [(value.diffuse, LobeType::Diffuse), (value.glossy, LobeType::Glossy)] {
            if lobe.value != Rgb::ZERO {
                weighted_value += lobe.value
                    * mis::compute_photon_mis_weight(
                        merge_factor / bsdf.pdf(view.direction, wo, lobe_type),
                        light_pdf_ratio,
                    );
            }
        }
        let medium_stack = self.integrator.get_medium_stack_toward(state, point, view.direction);
        self.splat_if_visible(point, medium_stack, &view, state.throughput * state.wavelength_weight * weighted_value);
    }

    /// Returns the camera's importance sample for `position`, and the merge factor of a pixel's footprint there.
    #[inline]
    fn connect_to_camera(&mut self, position: Vec3) -> Option<(CameraImportanceSample, f32)> {
        self.cost += cost::CAMERA_CONNECTION;
        let camera = &self.integrator.scene.camera;
        let view = camera.sample_importance(position, self.sampler.rng.next_2d(), self.time_wavelength.time)?;
        let footprint = camera.pixel_footprint();
        let area = square(footprint.width + footprint.spread_angle * view.distance);
        Some((view, mis::compute_merge_factor(self.integrator.params, self.technique, area)))
    }

    #[inline]
    fn splat_if_visible(
        &mut self,
        point: &SurfaceInteraction,
        medium_stack: MediumStack,
        view: &CameraImportanceSample,
        value: Rgb,
    ) {
        if value == Rgb::ZERO {
            return;
        }
        let integrator = self.integrator;
        let rng = &mut self.sampler.rng;
        let transmittance = integrator.trace_shadow_ray(
            &point.spawn_ray_to(view.origin, 0.0, self.time_wavelength.time),
            RayClass::Primary,
            medium_stack,
            rng,
            &mut self.cost,
        );
        if transmittance != Rgb::ZERO {
            self.sink.splat(view.raster_position, value * transmittance * (view.pixels_per_area * view.weight));
        }
    }

    #[inline]
    pub(super) fn store_photon(
        &mut self,
        state: &PathState,
        light_pdf_ratio: f32,
        point: &SurfaceInteraction,
        normal: Vec3,
        power: Rgb,
    ) {
        self.cost += cost::PHOTON_STORE;
        let photon = Photon {
            position: point.position,
            wi: -state.ray.direction,
            normal,
            power: power.into(),
            light_pdf_ratio,
            path_index: self.path_index,
            depth: state.depth,
            time_stratum: self.time_wavelength.time_stratum,
            wavelength_stratum: if state.wavelength == 0.0 {
                SharedStrata::NO_WAVELENGTH
            } else {
                self.time_wavelength.wavelength_stratum
            },
        };
        let map_from_world = self.time_wavelength.compute_map_from_world(&self.integrator.scene.geometry, point.object);
        self.sink.store(map_from_world.map_or(photon, |transform| photon.transformed_by(&transform)));
    }
}
