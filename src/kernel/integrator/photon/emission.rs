//! Photon emission and its pdf.

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};

use crate::kernel::integrator::path_state::PathState;
use crate::kernel::integrator::{Integrator, PhotonTechnique};
use crate::kernel::light::{EmissionSample, Emitter, LightSample};
use crate::kernel::math::float::square;
use crate::kernel::math::{INVALID_INDEX, ONE_MINUS_EPSILON, Ray, Rgb};
use crate::kernel::medium::MediumStack;
use crate::kernel::sampling::{Rng, bits_to_unit_float};
use crate::kernel::scene_view::InitialMedium;
use crate::kernel::shape::{Intersector, SurfaceInteraction};

/// The point of the emission domain that one photon sampled.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct EmissionRecord {
    pub light: u32,
    pub point: Vec2,
    /// Per domain area, including the light selection pmf.
    pub pdf: f32,
    /// Whether its first vertex was specular, glossy or in a medium, so that it could contribute.
    pub hit_caster: bool,
}

/// The vertex of a path on the light.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LightVertex {
    pub light: u32,
    /// The point on a local light; for a distant light, any point of the first segment.
    pub point: SurfaceInteraction,
    pub direction: Vec3,
    pub is_delta: bool,
}

/// A photon as it leaves its light.
pub(super) struct EmittedPhoton {
    pub record: EmissionRecord,
    pub light_vertex: LightVertex,
    /// See [`Integrator::compute_emission_pdf`].
    pub pdf: f32,
    pub state: PathState,
}

impl<T: Intersector> Integrator<'_, T> {
    /// Returns the light of photon `index`, and its 4D sample.
    ///
    /// xy is a randomly shifted Fibonacci lattice over each light's photons. For any count and any anisotropic warp,
    /// its photon count per pixel varies less than a scrambled net's, and it sweeps the scene in a cache-friendly
    /// order. z and w are Kronecker sequences.
    #[inline]
    pub(super) fn sample_emission_lattice(&self, technique: PhotonTechnique, index: u32, seed: u64) -> (u32, Vec4) {
        const STEPS: [u64; 3] = [0x9e37_79b9_7f4a_7c15, 0x6a09_e667_f3bc_c908, 0x4d82_b446_159f_360f];
        let photon_pass = self.params.photon_pass(technique);
        let u_light = (f64::from(index) + f64::from(Rng::new(seed).next_1d())) / f64::from(photon_pass.count);
        let selection = photon_pass.emission_distribution.lights.sample((u_light as f32).min(ONE_MINUS_EPSILON));
        let [y, z, w] =
            STEPS.map(|step| bits_to_unit_float((step.wrapping_mul(u64::from(index).wrapping_add(seed)) >> 32) as u32));
        (selection.index as u32, Vec4::new(selection.u_remapped, y, z, w))
    }

    #[inline]
    pub(super) fn emit_photon(
        &self,
        technique: PhotonTechnique,
        light: u32,
        u: Vec4,
        time: f32,
    ) -> Option<EmittedPhoton> {
        let scene = self.scene;
        let photon_pass = self.params.photon_pass(technique);
        let domain = self.params.emission_domains[light as usize].apply_light_motion(&scene.lights, light, time);
        let (domain_point, domain_pdf) = photon_pass.emission_distribution.sample(light, u.xy());
        let (light_vertex, ray, weighted_emission) =
            match scene.lights.sample_emission(light, u.zw(), domain.to_target(domain_point), time)? {
                EmissionSample::Local { interaction: point, pdf_area, is_delta } => {
                    let emitted_direction = domain.to_direction(domain_point, point.position)?;
                    let weighted_emission = if is_delta {
                        scene.lights.eval_intensity(light, emitted_direction, time)
                    } else {
                        scene.lights.eval_emitted_radiance(light, &point, emitted_direction, time)
                            * (point.geometric_normal.dot(emitted_direction).abs() / pdf_area)
                    };
                    (
                        LightVertex { light, point, direction: emitted_direction, is_delta },
                        SurfaceInteraction {
                            position_error: scene.get_light_position_error(light, point.position_error),
                            ..point
                        }
                        .spawn_ray(emitted_direction, time),
                        weighted_emission,
                    )
                }
                EmissionSample::Beam(beam) => {
                    let point = SurfaceInteraction::new(beam.locate_aperture_point(domain_point), Vec3::ZERO, 0.0);
                    (
                        LightVertex { light, point, direction: beam.frame.z, is_delta: true },
                        Ray::new(point.position, beam.frame.z, time),
                        beam.irradiance * f32::from(beam.contains(domain_point)),
                    )
                }
                EmissionSample::Distant { direction, radiance, pdf, is_delta } => {
                    if direction.dot(scene.deep_water_normal) < 0.0 {
                        return None;
                    }
                    let position = domain.to_position(domain_point, -direction)?;
                    let light_vertex = LightVertex {
                        light,
                        point: SurfaceInteraction::new(position, Vec3::ZERO, 0.0),
                        direction: -direction,
                        is_delta,
                    };
                    (
                        light_vertex,
                        Ray::new(scene.find_point_outside_scene(position, direction), -direction, time),
                        radiance / pdf,
                    )
                }
            };
        if weighted_emission == Rgb::ZERO {
            return None;
        }
        let guided_pdf = domain_pdf * domain.project(light_vertex.point.position, light_vertex.direction).jacobian;
        let power = weighted_emission / (photon_pass.count as f32 * guided_pdf);
        power.is_finite().then(|| EmittedPhoton {
            record: EmissionRecord { light, point: domain_point, pdf: domain_pdf, hit_caster: false },
            light_vertex,
            pdf: guided_pdf * self.compute_source_pdf(&light_vertex, time),
            state: PathState::new(ray, power, self.find_initial_medium_stack(&light_vertex, &ray)),
        })
    }

    /// An area light's fixed medium stack is that of its outward side.
    #[inline]
    fn find_initial_medium_stack(&self, light_vertex: &LightVertex, ray: &Ray) -> MediumStack {
        match self.scene.light_initial_media[light_vertex.light as usize] {
            InitialMedium::Fixed(medium_stack)
                if light_vertex.point.object != INVALID_INDEX
                    && light_vertex.point.geometric_normal.dot(light_vertex.direction) < 0.0 =>
            {
                self.scene.cross_surface(self.intersector, medium_stack, &light_vertex.point, ray.direction, ray.time)
            }
            initial_medium => self.scene.resolve_initial_medium(self.intersector, initial_medium, ray),
        }
    }

    /// Returns p_emission of `mis`: per area and projected solid angle, without the infinite factor of a delta light.
    #[inline]
    pub(crate) fn compute_emission_pdf(
        &self,
        technique: PhotonTechnique,
        light_vertex: &LightVertex,
        time: f32,
    ) -> f32 {
        let distribution = &self.params.photon_pass(technique).emission_distribution;
        if distribution.lights.pmf(light_vertex.light as usize) == 0.0 {
            return 0.0;
        }
        let projected = self.params.emission_domains[light_vertex.light as usize]
            .apply_light_motion(&self.scene.lights, light_vertex.light, time)
            .project(light_vertex.point.position, light_vertex.direction);
        self.compute_source_pdf(light_vertex, time)
            * distribution.pdf(light_vertex.light, projected.point)
            * projected.jacobian
    }

    /// Returns the factor of the emission pdf that emission guiding does not control.
    #[inline]
    fn compute_source_pdf(&self, light_vertex: &LightVertex, time: f32) -> f32 {
        if light_vertex.is_delta {
            1.0
        } else if light_vertex.point.object == INVALID_INDEX {
            self.compute_light_sample_pdf(light_vertex, light_vertex.point.position, time)
        } else {
            // A light sample does not record its triangle, so neither side of the MIS weight may depend on it.
            let point = SurfaceInteraction { primitive: 0, ..light_vertex.point };
            self.scene.geometry.area_pdf(&point, time) / point.geometric_normal.dot(light_vertex.direction).abs()
        }
    }

    /// Returns the pdf with which next-event estimation at `position` samples `light_vertex`, in the measure of
    /// [`Self::compute_emission_pdf`].
    #[inline]
    pub(crate) fn compute_nee_pdf(&self, light_vertex: &LightVertex, position: Vec3, normal: Vec3, time: f32) -> f32 {
        self.scene.lights.selection_pmf(light_vertex.light, position, normal)
            * self.compute_light_sample_pdf(light_vertex, position, time)
    }

    /// Returns [`Self::compute_nee_pdf`] without the light selection pmf.
    #[inline]
    fn compute_light_sample_pdf(&self, light_vertex: &LightVertex, position: Vec3, time: f32) -> f32 {
        let lights = &self.scene.lights;
        let LightVertex { light, point, direction, is_delta } = light_vertex;
        if *is_delta {
            if lights.get_info(*light).is_distant { 1.0 } else { position.distance_squared(point.position) }
        } else if point.object == INVALID_INDEX {
            lights.eval_distant_light(*light, position, -*direction, time).pdf
        } else {
            lights.area_light_pdf(*light, position, point, time)
        }
    }

    /// Returns the light vertex of `sample`, and its [`Self::compute_nee_pdf`].
    #[inline]
    pub(crate) fn convert_light_sample(&self, sample: &LightSample) -> (LightVertex, f32) {
        let object = match self.scene.lights.lights[sample.light as usize].emitter {
            Emitter::Area(area) => area.object,
            _ => INVALID_INDEX,
        };
        let point = SurfaceInteraction {
            object,
            ..SurfaceInteraction::new(sample.position, sample.normal, sample.position_error)
        };
        let distance_squared = if sample.is_delta && !self.scene.lights.get_info(sample.light).is_distant {
            square(sample.distance)
        } else {
            1.0
        };
        (
            LightVertex { light: sample.light, point, direction: -sample.direction, is_delta: sample.is_delta },
            sample.pdf * distance_squared,
        )
    }
}
