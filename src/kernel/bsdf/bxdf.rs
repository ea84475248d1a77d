//! Static dispatch over the scattering models.

use glam::{Vec2, Vec3};

use super::context::ShadingContext;
use super::{
    BsdfEval, BsdfSample, CoatedDiffuseBxdf, ConductorBxdf, DielectricBxdf, DiffuseBxdf, LayeredBxdf, LobeFlags,
    PhongBxdf, SeaBxdf, ThinDielectricBxdf,
};
use crate::kernel::math::Rgb;

/// A scattering model with all its textures evaluated.
#[repr(u32)]
#[derive(Clone, Copy, Debug)]
pub enum Bxdf {
    Diffuse(DiffuseBxdf),
    Conductor(ConductorBxdf),
    Dielectric(DielectricBxdf),
    ThinDielectric(ThinDielectricBxdf),
    CoatedDiffuse(CoatedDiffuseBxdf),
    Phong(PhongBxdf),
    Layered(LayeredBxdf),
    Sea(SeaBxdf),
}

macro_rules! dispatch_bxdf {
    ($bxdf:expr, $model:ident => $body:expr) => {
        match $bxdf {
            Bxdf::Diffuse($model) => $body,
            Bxdf::Conductor($model) => $body,
            Bxdf::Dielectric($model) => $body,
            Bxdf::ThinDielectric($model) => $body,
            Bxdf::CoatedDiffuse($model) => $body,
            Bxdf::Phong($model) => $body,
            Bxdf::Layered($model) => $body,
            Bxdf::Sea($model) => $body,
        }
    };
}

impl Bxdf {
    #[inline]
    pub(super) fn sample(&self, context: &ShadingContext, u_lobe: f32, u: Vec2) -> Option<BsdfSample> {
        dispatch_bxdf!(self, model => model.sample(context, u_lobe, u))
    }

    #[inline]
    pub(super) fn eval(&self, context: &ShadingContext, wi: Vec3) -> BsdfEval {
        dispatch_bxdf!(self, model => model.eval(context, wi))
    }

    #[inline]
    pub fn lobe_flags(&self) -> LobeFlags {
        dispatch_bxdf!(self, model => model.lobe_flags())
    }

    #[inline]
    pub(super) fn albedo(&self) -> Rgb {
        dispatch_bxdf!(self, model => model.albedo())
    }

    #[inline]
    pub(super) fn sample_both_branches(&self, context: &ShadingContext) -> Option<[BsdfSample; 2]> {
        match self {
            Self::Dielectric(dielectric) => dielectric.sample_both_branches(context),
            Self::ThinDielectric(dielectric) => dielectric.sample_both_branches(context),
            Self::Layered(layered) => layered.sample_both_branches(context),
            _ => None,
        }
    }

    /// Returns the index of refraction of the side opposite `wo` over that of the side of `wo`.
    #[inline]
    pub(super) fn relative_eta(&self, is_backfacing: bool) -> f32 {
        match self {
            Self::Dielectric(dielectric) => dielectric.relative_eta(is_backfacing),
            Self::Layered(layered) => layered.relative_eta(is_backfacing),
            Self::Sea(sea) => sea.dielectric.relative_eta(is_backfacing),
            _ => 1.0,
        }
    }

    /// Replaces solid glass by thin glass of the same material.
    #[inline]
    pub fn convert_solid_to_pane(&mut self) {
        match self {
            Self::Dielectric(dielectric) => *self = Self::ThinDielectric(ThinDielectricBxdf::from_solid(dielectric)),
            Self::Sea(sea) => *self = Self::ThinDielectric(ThinDielectricBxdf::from_solid(&sea.dielectric)),
            Self::Layered(layered) => layered.convert_solid_to_pane(),
            _ => {}
        }
    }

    /// Returns whether specular transmission is undeflected.
    #[inline]
    pub(super) fn is_pane(&self) -> bool {
        match self {
            Self::Layered(layered) => layered.is_pane(),
            _ => matches!(self, Self::ThinDielectric(_)),
        }
    }

    #[inline]
    pub(super) fn eval_null_transmittance(&self, context: &ShadingContext) -> Rgb {
        match self {
            Self::ThinDielectric(pane) => pane.eval_null_transmittance(context),
            Self::Layered(layered) => layered.eval_null_transmittance(context),
            _ => Rgb::ZERO,
        }
    }

    /// Returns the interior index of refraction over the exterior one, if the model bounds a refractive volume.
    #[inline]
    pub fn get_volume_eta_mut(&mut self) -> Option<&mut f32> {
        match self {
            Self::Dielectric(dielectric) => Some(&mut dielectric.eta),
            Self::Layered(layered) => layered.get_volume_eta_mut(),
            _ => None,
        }
    }
}
