//! Which of several coincident surfaces scatters, and with what index ratio.

use super::Integrator;
use super::path_state::PathState;
use crate::kernel::bsdf::Bxdf;
use crate::kernel::material::MaterialEvalContext;
use crate::kernel::math::{INVALID_INDEX, Ray};
use crate::kernel::sampling::Rng;
use crate::kernel::shape::{Intersector, SurfaceInteraction};

/// In increasing precedence. An opaque surface is in optical contact with a dielectric that rests on it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum SurfaceKind {
    Pane,
    Dielectric,
    Opaque,
}

/// Orders coincident surfaces by these fields in turn. None of them depends on the order of the scene's objects.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Precedence {
    kind: SurfaceKind,
    /// The priority of a nested dielectric.
    priority: Option<u32>,
    is_front_facing: bool,
    is_emissive: bool,
    /// A smaller surface, such as a decal, covers a larger one.
    inverse_area: f32,
    /// Breaks ties, so that the same surface wins everywhere.
    object: u32,
}

impl<T: Intersector> Integrator<'_, T> {
    /// Replaces the surface of `point` with the one of highest precedence that `ray` does not pass through by alpha.
    /// Returns the combined opacity, or `None` if the ray passes through all of them.
    #[inline(never)]
    pub(super) fn select_merged_surface(
        &self,
        ray: &Ray,
        point: &mut SurfaceInteraction,
        rng: &mut Rng,
    ) -> Option<f32> {
        let mut transparency = 1.0;
        let mut selected: Option<(Precedence, SurfaceInteraction)> = None;
        self.scene.geometry.for_each_merged_surface(self.intersector, point, ray.time, |surface| {
            let opacity = self.eval_opacity(surface, ray.time);
            transparency *= 1.0 - opacity;
            let precedence = self.compute_precedence(ray, surface);
            if rng.next_1d() < opacity && selected.is_none_or(|(highest, _)| precedence > highest) {
                selected = Some((precedence, *surface));
            }
        });
        let SurfaceInteraction { position, position_error, .. } = *point;
        *point = SurfaceInteraction { position, position_error, is_merged: true, ..selected?.1 };
        Some(1.0 - transparency)
    }

    fn compute_precedence(&self, ray: &Ray, surface: &SurfaceInteraction) -> Precedence {
        let object = &self.scene.geometry.objects[surface.object as usize];
        let is_nested = self.is_nested_dielectric(surface);
        let kind = if is_nested || self.is_explicit_dielectric(surface) {
            SurfaceKind::Dielectric
        } else if self.has_null_lobe(object) {
            SurfaceKind::Pane
        } else {
            SurfaceKind::Opaque
        };
        Precedence {
            kind,
            priority: is_nested.then_some(object.bindings.medium_interface),
            is_front_facing: surface.geometric_normal.dot(ray.direction) < 0.0,
            is_emissive: object.bindings.light != INVALID_INDEX,
            inverse_area: object.inverse_area,
            object: surface.object,
        }
    }

    /// Returns the far index over the near index for the surfaces of `point` that state their own ratio. Duplicates
    /// that face the same way count once.
    #[inline(never)]
    pub(super) fn combine_explicit_etas(&self, state: &PathState, point: &SurfaceInteraction) -> f32 {
        let mut entered_eta = 1.0;
        let mut exited_eta = 1.0;
        self.scene.geometry.for_each_merged_surface(self.intersector, point, state.ray.time, |surface| {
            let is_backfacing = surface.geometric_normal.dot(state.ray.direction) > 0.0;
            let context = MaterialEvalContext { eta_override: None, wavelength: state.wavelength, is_backfacing };
            if self.is_explicit_dielectric(surface)
                && let Bxdf::Dielectric(dielectric) = self.build_bsdf(surface, state.ray.time, context, 0.5).bxdf
            {
                *(if is_backfacing { &mut exited_eta } else { &mut entered_eta }) = dielectric.eta;
            }
        });
        entered_eta / exited_eta
    }
}
