//! Surface scattering.
//!
//! A [`Bxdf`] uses only the shading normal, flipped to the side of `wo`, and conserves power. [`Bsdf`] adds the factors
//! that depend on the [`TransportMode`]. Each [`LobeType`] is a separate integrand: its pdf includes the probability of
//! selecting it, and a sample's weight is the value of its lobe type over the pdf of that type.

mod albedo;
mod bxdf;
mod charlie;
mod coat_transmittance;
mod coated_diffuse;
mod conductor;
mod context;
mod dielectric;
mod diffuse;
pub mod fresnel;
mod horizon_warp;
mod layered;
#[cfg(test)]
mod layered_tests;
mod lobe;
mod microfacet;
mod phong;
mod sea;
#[cfg(test)]
mod sea_tests;
#[cfg(test)]
mod tests;
mod thin_dielectric;

use core::f32::consts::FRAC_1_PI;

pub use bxdf::Bxdf;
pub use coat_transmittance::CoatTransmittanceTable;
pub use coated_diffuse::CoatedDiffuseBxdf;
pub use conductor::{ConductorBxdf, FresnelModel};
use context::ShadingContext;
pub use dielectric::DielectricBxdf;
pub use diffuse::DiffuseBxdf;
use glam::{Vec2, Vec3};
use horizon_warp::{WarpedDirection, warp_direction};
pub use layered::{BaseKind, BaseLayer, BaseLayerParams, ClearCoat, LayeredBxdf, Sheen, SpecularTint, ThinFilm};
pub use lobe::{BsdfEval, BsdfSample, LobeEval, LobeFlags, LobeType, TransportMode};
pub use microfacet::{MicrofacetDistribution, NdfKind};
pub use phong::{PhongBxdf, PhongVariant};
pub use sea::SeaBxdf;
pub use thin_dielectric::ThinDielectricBxdf;

use super::math::Rgb;
use super::math::float::square;

/// A [`Bxdf`] with the geometry of a surface point. Directions are in world space.
#[derive(Clone, Copy, Debug)]
pub struct Bsdf {
    pub bxdf: Bxdf,
    /// Points out of the object.
    pub geometric_normal: Vec3,
    /// In the same hemisphere as `geometric_normal`.
    pub shading_normal: Vec3,
    /// ∂p/∂u. Only anisotropic models use it.
    pub tangent: Vec3,
    /// Whether the BSDF is zero when `wo` is on the back side.
    pub is_one_sided: bool,
    /// Whether directions between the geometric and the shading horizon are discarded, instead of warped.
    pub clips_shading_normal: bool,
}

// A `Bsdf` is copied at every hit.
const _: () = assert!(size_of::<Bsdf>() <= 128);

impl Bsdf {
    /// Samples `wi`. `u_lobe` selects the lobe and `u` the direction. `None` terminates the path.
    #[inline(always)]
    pub fn sample(&self, wo: Vec3, transport_mode: TransportMode, u_lobe: f32, u: Vec2) -> Option<BsdfSample> {
        let (Bxdf::Diffuse(diffuse), TransportMode::Radiance) = (&self.bxdf, transport_mode) else {
            return self.sample_warped(wo, transport_mode, u_lobe, u);
        };
        let side = self.find_lambertian_side(wo)?;
        let sample = diffuse.sample_about(self.shading_normal * side, u);
        (self.geometric_normal.dot(sample.direction) * side > 0.0).then_some(sample)
    }

    /// Returns the sign of the side of `wo`, or `None` if nothing is reflected there. Lambertian reflection of radiance
    /// depends on `wo` in no other way, so it needs no warp.
    #[inline(always)]
    fn find_lambertian_side(&self, wo: Vec3) -> Option<f32> {
        let side = 1f32.copysign(self.geometric_normal.dot(wo));
        let is_clipped = self.clips_shading_normal && self.shading_normal.dot(wo) * side <= 0.0;
        (!(is_clipped || self.is_one_sided && side < 0.0)).then_some(side)
    }

    fn sample_warped(&self, wo: Vec3, transport_mode: TransportMode, u_lobe: f32, u: Vec2) -> Option<BsdfSample> {
        let context = self.build_shading_context(wo, transport_mode)?;
        self.finish_sample(&context, wo, self.bxdf.sample(&context, u_lobe, u)?)
    }

    /// Returns the reflected and the transmitted sample of a smooth dielectric, in that order. Each weight includes its
    /// Fresnel factor, which is also its `pdf`. Returns `None` for other models, or if only one branch exists.
    #[inline]
    pub fn sample_both_branches(&self, wo: Vec3, transport_mode: TransportMode) -> Option<[BsdfSample; 2]> {
        let context = self.build_shading_context(wo, transport_mode)?;
        let [reflected, transmitted] = self.bxdf.sample_both_branches(&context)?;
        Some([self.finish_sample(&context, wo, reflected)?, self.finish_sample(&context, wo, transmitted)?])
    }

    /// Returns the two branches into which a camera path splits at a sea surface; see [`SeaBxdf::sample_branches`].
    #[inline]
    pub fn sample_sea_branches(&self, wo: Vec3, u_lobe: f32, u: Vec2) -> Option<[BsdfSample; 2]> {
        let Bxdf::Sea(sea) = &self.bxdf else { return None };
        let context = self.build_shading_context(wo, TransportMode::Radiance)?;
        let [glossy, other] = sea.sample_branches(&context, u_lobe, u)?;
        Some([self.finish_sample(&context, wo, glossy)?, self.finish_sample(&context, wo, other)?])
    }

    /// Returns f(wo, wi) |cos θi| and the pdf of the non-specular lobes.
    #[inline(always)]
    pub fn eval(&self, wo: Vec3, wi: Vec3, transport_mode: TransportMode) -> BsdfEval {
        let (Bxdf::Diffuse(diffuse), TransportMode::Radiance) = (&self.bxdf, transport_mode) else {
            return self.eval_warped(wo, wi, transport_mode);
        };
        match self.find_lambertian_side(wo).filter(|side| self.geometric_normal.dot(wi) * side > 0.0) {
            Some(side) => diffuse.eval_about(self.shading_normal * side, wi),
            None => BsdfEval::ZERO,
        }
    }

    fn eval_warped(&self, wo: Vec3, wi: Vec3, transport_mode: TransportMode) -> BsdfEval {
        let Some(context) = self.build_shading_context(wo, transport_mode) else { return BsdfEval::ZERO };
        let cos_theta_i = self.geometric_normal.dot(wi);
        let eta = if (cos_theta_i < 0.0) == context.is_backfacing {
            1.0
        } else {
            self.bxdf.relative_eta(context.is_backfacing)
        };
        let shading_wi = self.warp_to_shading(wi, transport_mode == TransportMode::Radiance);
        match self.compute_adjoint_correction(&context, wi, shading_wi, eta) {
            Some(factor) => {
                self.bxdf.eval(&context, shading_wi.direction).scale(factor * shading_wi.jacobian, shading_wi.jacobian)
            }
            None => BsdfEval::ZERO,
        }
    }

    /// Returns the pdf of sampling `wi` from the lobes of `lobe_type`, on a camera path.
    #[inline]
    pub fn pdf(&self, wo: Vec3, wi: Vec3, lobe_type: LobeType) -> f32 {
        self.eval(wo, wi, TransportMode::Radiance).get_lobe(lobe_type).pdf
    }

    /// Returns the fraction of light along `wo` that passes through undeflected (Mitsuba's null lobe).
    #[inline]
    pub fn eval_null_transmittance(&self, wo: Vec3) -> Rgb {
        let context = self.build_shading_context(wo, TransportMode::Radiance);
        context.map_or(Rgb::ZERO, |context| self.bxdf.eval_null_transmittance(&context))
    }

    /// Returns whether `sample` is from the lobe of [`Self::eval_null_transmittance`].
    #[inline]
    pub fn is_null_transmission(&self, sample: &BsdfSample) -> bool {
        sample.is_transmission && sample.lobe_type == LobeType::Specular && self.bxdf.is_pane()
    }

    #[inline]
    pub fn lobe_flags(&self) -> LobeFlags {
        self.bxdf.lobe_flags()
    }

    /// Returns f, without the cosine, if it is constant over the hemisphere of `wo`.
    #[inline]
    pub fn eval_lambertian(&self, wo: Vec3) -> Option<Rgb> {
        let Bxdf::Diffuse(DiffuseBxdf { color }) = self.bxdf else { return None };
        (self.shading_normal == self.geometric_normal && self.find_lambertian_side(wo).is_some())
            .then(|| color * FRAC_1_PI)
    }

    /// Returns an approximate albedo.
    #[inline]
    pub fn albedo(&self) -> Rgb {
        self.bxdf.albedo()
    }

    #[inline(always)]
    fn build_shading_context(&self, wo: Vec3, transport_mode: TransportMode) -> Option<ShadingContext> {
        let geometric_cos_theta_o = self.geometric_normal.dot(wo);
        let is_backfacing = geometric_cos_theta_o < 0.0;
        let normal = if is_backfacing { -self.shading_normal } else { self.shading_normal };
        let shading_wo = self.warp_to_shading(wo, transport_mode == TransportMode::Importance);
        let cos_theta_o = normal.dot(shading_wo.direction);
        (cos_theta_o > 0.0 && !(is_backfacing && self.is_one_sided)).then_some(ShadingContext {
            wo: shading_wo.direction,
            wo_jacobian: shading_wo.jacobian,
            geometric_cos_theta_o,
            normal,
            tangent: self.tangent,
            cos_theta_o,
            is_backfacing,
            transport_mode,
        })
    }

    /// Returns whether the direction to the light, or else the direction to the camera, is warped. A Lambertian surface
    /// keeps the cosine law of its shading normal.
    #[inline]
    fn is_warped(&self, is_toward_light: bool) -> bool {
        !(self.clips_shading_normal || is_toward_light && matches!(self.bxdf, Bxdf::Diffuse(_)))
    }

    #[inline]
    fn warp_to_shading(&self, direction: Vec3, is_toward_light: bool) -> WarpedDirection {
        if self.is_warped(is_toward_light) {
            warp_direction(direction, self.geometric_normal, self.shading_normal)
        } else {
            WarpedDirection::new_unwarped(direction)
        }
    }

    /// Warps a sample of the [`Bxdf`] back to the geometric hemispheres, and applies the adjoint correction.
    #[inline]
    fn finish_sample(&self, context: &ShadingContext, wo: Vec3, sample: BsdfSample) -> Option<BsdfSample> {
        let mut shading_wi = WarpedDirection::new_unwarped(sample.direction);
        let mut direction = sample.direction;
        if self.is_warped(context.transport_mode == TransportMode::Radiance) {
            let wi = warp_direction(sample.direction, self.shading_normal, self.geometric_normal);
            shading_wi.jacobian = wi.jacobian.recip();
            // Undeflected transmission stays exact, despite rounding in the two warps.
            direction = if sample.direction == -context.wo { -wo } else { wi.direction };
        }
        let factor = self.compute_adjoint_correction(context, direction, shading_wi, sample.eta)?;
        let pdf = if sample.lobe_type == LobeType::Specular { sample.pdf } else { sample.pdf * shading_wi.jacobian };
        Some(BsdfSample { direction, weight: sample.weight * factor, pdf, ..sample })
    }

    /// Returns the factor for non-symmetric scattering (Veach 1997, sections 5.2 and 5.3): 1 / `eta`² for radiance, and
    /// K(wo) / K(wi) for importance, where K is the projected solid angle about the shading normal, after the warp, per
    /// projected solid angle about the geometric normal. Returns `None` if `wi` and `shading_wi` are on different sides
    /// of their normals.
    #[inline]
    fn compute_adjoint_correction(
        &self,
        context: &ShadingContext,
        wi: Vec3,
        shading_wi: WarpedDirection,
        eta: f32,
    ) -> Option<f32> {
        let cos_geometric = self.geometric_normal.dot(wi);
        let cos_shading = self.shading_normal.dot(shading_wi.direction);
        if cos_geometric * cos_shading <= 0.0 {
            return None;
        }
        match context.transport_mode {
            TransportMode::Radiance if eta == 1.0 => Some(1.0),
            TransportMode::Radiance => Some(1.0 / square(eta)),
            TransportMode::Importance => {
                let factor = (context.cos_theta_o * context.wo_jacobian * cos_geometric
                    / (context.geometric_cos_theta_o * cos_shading * shading_wi.jacobian))
                    .abs();
                factor.is_finite().then_some(factor)
            }
        }
    }
}
