//! Transmittance through media and transparent surfaces.

use glam::Vec3;

use super::path_state::PathState;
use super::{Integrator, cost};
use crate::kernel::light::LightSample;
use crate::kernel::material::MaterialEvalContext;
use crate::kernel::math::{INVALID_INDEX, Ray, Rgb};
use crate::kernel::medium::MediumStack;
use crate::kernel::sampling::Rng;
use crate::kernel::scene_view::MAX_INTERSECTIONS_PER_RAY;
use crate::kernel::shape::{Intersector, Object, Occlusion, RayClass, SurfaceInteraction};

/// A segment is optically thin up to this σ_s × length in every channel, and this σ_t × length in at least one.
const MAX_THIN_SCATTERING_DEPTH: f32 = 2.5;
const MAX_THIN_OPTICAL_DEPTH: f32 = 5.0;

impl<T: Intersector> Integrator<'_, T> {
    #[inline]
    pub(super) fn eval_medium_transmittance(&self, medium: u32, ray: &Ray, rng: &mut Rng) -> Rgb {
        if medium == INVALID_INDEX { Rgb::ONE } else { self.scene.media.estimate_transmittance(medium, ray, rng) }
    }

    /// Returns whether the transmittance is high enough that a path should continue with it as a weight, and scatter on
    /// a separate branch.
    #[inline]
    pub(super) fn is_optically_thin(&self, medium: u32, t_max: f32) -> bool {
        let media = &self.scene.media;
        self.params.switches.thin_medium_splitting
            && media.is_homogeneous(medium)
            && media.eval_sigma_s(medium, Vec3::ZERO).max_element() * t_max <= MAX_THIN_SCATTERING_DEPTH
            && media.get_max_sigma_t(medium).min_element() * t_max <= MAX_THIN_OPTICAL_DEPTH
    }

    #[inline]
    pub(super) fn spawn_shadow_ray(&self, point: &SurfaceInteraction, light: &LightSample, time: f32) -> Ray {
        if !light.distance.is_finite() {
            return point.spawn_ray(light.direction, time);
        }
        let position_error = self.scene.get_light_position_error(light.light, light.position_error);
        point.spawn_ray_to_surface(light.position, light.normal, position_error, time)
    }

    /// Returns the transmittance of `ray`, through media, alpha masks and thin dielectrics.
    #[inline]
    pub(super) fn trace_shadow_ray(
        &self,
        ray: &Ray,
        ray_class: RayClass,
        medium_stack: MediumStack,
        rng: &mut Rng,
        cost: &mut u32,
    ) -> Rgb {
        *cost += cost::SHADOW_RAY;
        match self.intersector.test_occlusion(ray) {
            Occlusion::Opaque => Rgb::ZERO,
            Occlusion::None => self.eval_medium_transmittance(medium_stack.medium, ray, rng),
            Occlusion::Transparent => {
                self.trace_transparent_shadow_ray(PathState::new(*ray, Rgb::ONE, medium_stack), ray_class, rng, cost)
            }
        }
    }

    #[inline]
    pub(super) fn has_null_lobe(&self, object: &Object) -> bool {
        object.is_pane || self.scene.materials.materials[object.bindings.material as usize].has_null_lobe
    }

    /// Returns the fraction of light that passes through `surface` undeflected, in expectation over blended materials.
    fn estimate_surface_transmittance(
        &self,
        ray: &Ray,
        ray_class: RayClass,
        surface: &SurfaceInteraction,
        rng: &mut Rng,
    ) -> Rgb {
        let opacity = self.eval_opacity(surface, ray_class, ray.time);
        if opacity == 0.0 || !self.has_null_lobe(&self.scene.geometry.objects[surface.object as usize]) {
            return Rgb::splat(1.0 - opacity);
        }
        let is_backfacing = surface.geometric_normal.dot(ray.direction) > 0.0;
        let context = MaterialEvalContext { is_backfacing, ..MaterialEvalContext::default() };
        let bsdf = self.build_bsdf(surface, ray.time, context, rng.next_1d());
        1.0 - opacity + opacity * bsdf.eval_null_transmittance(-ray.direction)
    }

    fn trace_transparent_shadow_ray(
        &self,
        mut state: PathState,
        ray_class: RayClass,
        rng: &mut Rng,
        cost: &mut u32,
    ) -> Rgb {
        for _ in 0..MAX_INTERSECTIONS_PER_RAY {
            *cost += cost::SEGMENT;
            let ray = state.ray;
            let Some(hit) = self.intersector.intersect_closest(&ray) else {
                return state.throughput * self.eval_medium_transmittance(state.medium_stack.medium, &ray, rng);
            };
            let point = self.scene.geometry.compute_merged_interaction(self.intersector, &ray, &hit);
            self.scene.geometry.for_each_merged_surface(self.intersector, &point, ray.time, |surface| {
                state.throughput *= self.estimate_surface_transmittance(&ray, ray_class, surface, rng);
            });
            state.throughput *=
                self.eval_medium_transmittance(state.medium_stack.medium, &ray.with_t_max(hit.distance), rng);
            if state.throughput == Rgb::ZERO {
                break;
            }
            self.pass_through(&mut state, &point);
        }
        Rgb::ZERO
    }
}
