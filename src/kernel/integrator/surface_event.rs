//! What happens to a path at a surface: alpha masks, coincident surfaces, nested dielectrics and medium changes.

use glam::Vec3;

use super::Integrator;
use super::path_state::PathState;
use crate::kernel::bsdf::{Bsdf, BsdfSample, Bxdf, ThinDielectricBxdf};
use crate::kernel::light::spectrum;
use crate::kernel::material::MaterialEvalContext;
use crate::kernel::math::{INVALID_INDEX, Ray};
use crate::kernel::medium::{MediumInterface, MediumStack};
use crate::kernel::sampling::Rng;
use crate::kernel::shape::{Intersector, SurfaceInteraction};

/// The kind of interaction at an intersection.
pub(super) enum SurfaceEvent {
    /// The path continues undeflected, and so do shadow rays.
    AlphaPassThrough,
    /// The boundary of a dielectric inside one of higher priority (Schmidt and Budge 2002). The path continues
    /// undeflected but shadow rays stop, so it is a specular vertex that adds no depth.
    FalseIntersection,
    Scatter {
        bsdf: Bsdf,
        /// The probability with which the path did not pass through.
        opacity: f32,
    },
}

/// The materials that set the index of refraction on the two sides of a surface; `INVALID_INDEX` for vacuum.
#[derive(Clone, Copy)]
struct IorMaterials {
    near: u32,
    far: u32,
}

impl<T: Intersector> Integrator<'_, T> {
    /// Decides what the path does at `point`, which for coincident surfaces becomes the one that scatters.
    /// `wavelength_sample` in [0, 1) selects the path's wavelength if this is its first dispersive surface.
    #[inline]
    pub(super) fn resolve_surface_event(
        &self,
        state: &mut PathState,
        point: &mut SurfaceInteraction,
        wavelength_sample: f32,
        rng: &mut Rng,
    ) -> SurfaceEvent {
        let materials = &self.scene.materials;
        let opacity = if point.is_merged {
            self.select_merged_surface(&state.ray, point, rng)
        } else {
            Some(self.eval_opacity(point, state.ray.time)).filter(|&opacity| opacity >= 1.0 || rng.next_1d() < opacity)
        };
        let Some(opacity) = opacity else { return SurfaceEvent::AlphaPassThrough };

        let is_backfacing = point.geometric_normal.dot(state.ray.direction) > 0.0;
        let is_boundary = self.is_nested_dielectric(point) || (point.is_merged && self.is_explicit_dielectric(point));
        let ior_materials = is_boundary.then(|| self.find_ior_materials(state, point));
        let is_dispersive = |material| material != INVALID_INDEX && materials.is_dispersive(material);
        let disperses = match ior_materials {
            Some(IorMaterials { near, far }) if near != far => is_dispersive(near) || is_dispersive(far),
            _ => {
                !self.is_nested_dielectric(point)
                    && is_dispersive(self.scene.geometry.get_bindings(point.object).material)
            }
        };
        if disperses && state.wavelength == 0.0 {
            (state.wavelength, state.wavelength_weight) = spectrum::sample_wavelength(wavelength_sample);
        }
        let eta_override = ior_materials.map(|IorMaterials { near, far }| {
            let eval_ior =
                |material| if material == INVALID_INDEX { 1.0 } else { materials.eval_ior(material, state.wavelength) };
            let far_ior = eval_ior(far) * if point.is_merged { self.combine_explicit_etas(state, point) } else { 1.0 };
            if is_backfacing { eval_ior(near) / far_ior } else { far_ior / eval_ior(near) }
        });
        if eta_override == Some(1.0) {
            return SurfaceEvent::FalseIntersection;
        }
        let context = MaterialEvalContext { eta_override, wavelength: state.wavelength, is_backfacing };
        SurfaceEvent::Scatter { bsdf: self.build_bsdf(point, state.ray.time, context, rng.next_1d()), opacity }
    }

    #[inline]
    pub(super) fn build_bsdf(
        &self,
        point: &SurfaceInteraction,
        time: f32,
        context: MaterialEvalContext,
        u: f32,
    ) -> Bsdf {
        let geometry = &self.scene.geometry;
        let object = &geometry.objects[point.object as usize];
        let mut bsdf = self.scene.materials.build_bsdf(object.bindings.material, geometry, point, time, context, u);
        if let (true, Bxdf::Dielectric(dielectric)) = (object.is_pane, &bsdf.bxdf) {
            bsdf.bxdf = Bxdf::ThinDielectric(ThinDielectricBxdf::from_solid(dielectric));
        }
        bsdf
    }

    #[inline]
    pub(super) fn eval_opacity(&self, point: &SurfaceInteraction, time: f32) -> f32 {
        let geometry = &self.scene.geometry;
        let object = &geometry.objects[point.object as usize];
        if object.is_transparent {
            self.scene.materials.eval_opacity(object.bindings.material, geometry, point, time)
        } else {
            1.0
        }
    }

    /// Returns whether the surface refracts, with an index ratio that depends on the medium stack.
    #[inline]
    pub(super) fn is_nested_dielectric(&self, point: &SurfaceInteraction) -> bool {
        let interface = self.scene.geometry.get_bindings(point.object).medium_interface;
        matches!(
            self.scene.medium_interfaces.get(interface as usize),
            Some(&MediumInterface::Nested { material, .. }) if material != INVALID_INDEX
        )
    }

    /// Returns whether the surface refracts, with the index ratio of its material.
    #[inline]
    pub(super) fn is_explicit_dielectric(&self, point: &SurfaceInteraction) -> bool {
        let object = &self.scene.geometry.objects[point.object as usize];
        let has_interior = self.scene.materials.materials[object.bindings.material as usize].has_refractive_interior;
        has_interior && !object.is_pane && !self.is_nested_dielectric(point)
    }

    #[inline]
    fn find_ior_materials(&self, state: &PathState, point: &SurfaceInteraction) -> IorMaterials {
        let Ray { direction, time, .. } = state.ray;
        let interfaces = self.scene.medium_interfaces;
        // A path can get below an open sheet without crossing it. It is inside every volume that it now leaves.
        let mut near = state.medium_stack;
        self.scene.geometry.for_each_merged_surface(self.intersector, point, time, |surface| {
            let interface = self.scene.geometry.get_bindings(surface.object).medium_interface;
            let is_exit = surface.geometric_normal.dot(direction) > 0.0;
            if is_exit && self.is_nested_dielectric(surface) && !near.contains(interface) {
                near = near.cross_interface(interfaces, interface, true);
            }
        });
        let far = self.scene.cross_surface(self.intersector, near, point, direction, time);
        IorMaterials { near: near.find_ior_material(interfaces), far: far.find_ior_material(interfaces) }
    }

    /// Returns the medium stack of a ray that leaves `point` along `direction`.
    #[inline]
    pub(super) fn get_medium_stack_toward(
        &self,
        state: &PathState,
        point: &SurfaceInteraction,
        direction: Vec3,
    ) -> MediumStack {
        let is_transmitted =
            point.geometric_normal.dot(direction) * point.geometric_normal.dot(state.ray.direction) > 0.0;
        if is_transmitted { self.cross_surface(state, point, direction) } else { state.medium_stack }
    }

    #[inline]
    fn cross_surface(&self, state: &PathState, point: &SurfaceInteraction, direction: Vec3) -> MediumStack {
        self.scene.cross_surface(self.intersector, state.medium_stack, point, direction, state.ray.time)
    }

    /// Continues the current segment beyond `point`, without adding a vertex.
    #[inline]
    pub(super) fn pass_through(&self, state: &mut PathState, point: &SurfaceInteraction) {
        let Ray { origin, direction, t_max, time } = state.ray;
        state.medium_stack = self.cross_surface(state, point, direction);
        let ray = point.spawn_ray(direction, time);
        state.ray = ray.with_t_max(t_max - (ray.origin - origin).dot(direction));
    }

    #[inline]
    pub(super) fn apply_bsdf_sample(&self, state: &mut PathState, point: &SurfaceInteraction, sample: &BsdfSample) {
        if sample.is_transmission {
            state.medium_stack = self.cross_surface(state, point, sample.direction);
            state.eta *= sample.eta;
        }
        state.ray = point.spawn_ray(sample.direction, state.ray.time);
        state.throughput *= sample.weight;
        state.depth += 1;
    }
}
