//! A wind-roughened water surface: a dielectric with Gaussian slopes (Cox and Munk 1954), partly covered by foam.
//!
//! Light that arrives from the air scatters by the microfacet model of [`DielectricBxdf`]. That is the `Glossy` lobe,
//! so light samples find the sun's glitter from above and from below.
//!
//! Light that arrives from the water is the `Specular` lobe. It is as rough, but is sampled and never evaluated, so the
//! integrator gathers what lies under the surface with its sharpest photon maps. For each visible microfacet, this
//! lobe has all the weight that the glossy one lacks, shadowed directions included. The surface therefore conserves
//! energy without albedo tables.
//!
//! Foam is a white Lambertian lobe.

use glam::{Vec2, Vec3};

use super::context::{ShadingContext, reflect};
use super::dielectric::is_refraction_smooth;
use super::diffuse::eval_lambertian_lobe;
use super::{BsdfEval, BsdfSample, DielectricBxdf, DiffuseBxdf, LobeEval, LobeFlags, LobeType, TransportMode, fresnel};
use crate::kernel::math::{ONE_MINUS_EPSILON, Rgb};

/// A camera path in the air reflects with this multiple of the reflectance as its probability, within the limits
/// below, because the sky is far brighter than deep water.
const REFLECTION_BOOST: f32 = 3.0;
const MIN_BOOSTED_PROBABILITY: f32 = 0.3;
const MAX_BOOSTED_PROBABILITY: f32 = 0.85;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SeaBxdf {
    pub(super) dielectric: DielectricBxdf,
    foam_opacity: f32,
}

/// The two directions into which a microfacet scatters, in the shading frame.
struct FacetScattering {
    reflectance: f32,
    reflected: Vec3,
    refracted: Vec3,
}

/// A microfacet that a camera path sees. Its directions are in world space.
struct CameraFacet {
    reflected: Vec3,
    refracted: Vec3,
    /// See [`SeaBxdf::compute_air_weight`].
    air_weight: f32,
    air_probability: f32,
}

impl SeaBxdf {
    /// Returns `None` if `dielectric` refracts too little to be rough.
    #[inline]
    pub fn new(dielectric: DielectricBxdf, foam_opacity: f32) -> Option<Self> {
        (!is_refraction_smooth(&dielectric.distribution, dielectric.eta)).then_some(Self { dielectric, foam_opacity })
    }

    #[inline(never)]
    pub(super) fn sample(&self, context: &ShadingContext, u_lobe: f32, u: Vec2) -> Option<BsdfSample> {
        let water_fraction = 1.0 - self.foam_opacity;
        if u_lobe >= water_fraction {
            return self.sample_foam(context, u);
        }
        let u_lobe = (u_lobe / water_fraction).min(ONE_MINUS_EPSILON);
        let sample = match context.transport_mode {
            TransportMode::Radiance => self.sample_radiance(context, u_lobe, u)?,
            TransportMode::Importance if context.is_backfacing => self.sample_photon_in_water(context, u_lobe, u)?,
            TransportMode::Importance => {
                BsdfSample { lobe_type: LobeType::Glossy, ..self.dielectric.sample(context, u_lobe, u)? }
            }
        };
        Some(BsdfSample { pdf: sample.pdf * water_fraction, ..sample })
    }

    #[inline(never)]
    pub(super) fn eval(&self, context: &ShadingContext, wi: Vec3) -> BsdfEval {
        let water_fraction = 1.0 - self.foam_opacity;
        let glossy = self.eval_glossy_lobe(context, wi);
        BsdfEval {
            diffuse: eval_lambertian_lobe(Rgb::splat(self.foam_opacity), context.normal.dot(wi), self.foam_opacity),
            glossy: LobeEval { value: glossy.value * water_fraction, pdf: glossy.pdf * water_fraction },
        }
    }

    #[inline]
    pub(super) fn lobe_flags(&self) -> LobeFlags {
        LobeFlags { has_specular: true, has_glossy: true, has_diffuse: self.foam_opacity > 0.0 }
    }

    pub(super) fn albedo(&self) -> Rgb {
        self.dielectric.albedo()
    }

    fn eval_glossy_lobe(&self, context: &ShadingContext, wi: Vec3) -> LobeEval {
        let DielectricBxdf { specular_transmittance, specular_reflectance, distribution, .. } = &self.dielectric;
        let eta = self.dielectric.relative_eta(context.is_backfacing);
        let is_reflection = context.normal.dot(wi) > 0.0;
        let lobe = match (context.transport_mode, context.is_backfacing) {
            (TransportMode::Importance, false) => Some(self.dielectric.eval_single_scattering(context, wi)),
            (TransportMode::Radiance, false) => distribution.eval_reflection(context, wi).and_then(|reflection| {
                let value = fresnel::eval_dielectric(reflection.wo_dot_wm, eta).reflectance * reflection.value;
                let pdf = compute_reflection_probability(value / reflection.pdf) * reflection.pdf;
                (value > 0.0).then(|| LobeEval { value: specular_reflectance * value, pdf })
            }),
            (TransportMode::Radiance, true) if !is_reflection => {
                distribution.eval_refraction(context, wi, eta).map(|refraction| {
                    let transmittance =
                        fresnel::eval_transmittance(refraction.wo_dot_wm, refraction.abs_wi_dot_wm, eta);
                    let pdf = transmittance * refraction.masking * refraction.pdf;
                    LobeEval { value: specular_transmittance * pdf, pdf }
                })
            }
            _ => None,
        };
        lobe.unwrap_or(LobeEval::ZERO)
    }

    fn sample_radiance(&self, context: &ShadingContext, u_lobe: f32, u: Vec2) -> Option<BsdfSample> {
        let facet = self.sample_camera_facet(context, u);
        self.leave_facet(context, &facet, u_lobe < facet.air_probability)
    }

    /// Returns the glossy sample of one microfacet, and a sample of the other lobes. Together they estimate the whole
    /// BSDF, and each keeps the `pdf` of [`Self::sample`]. Returns `None` if either does not exist.
    #[inline(never)]
    pub(super) fn sample_branches(&self, context: &ShadingContext, u_lobe: f32, u: Vec2) -> Option<[BsdfSample; 2]> {
        let water_fraction = 1.0 - self.foam_opacity;
        let facet = self.sample_camera_facet(context, u);
        let scale = |sample: BsdfSample, factor: f32| BsdfSample {
            weight: sample.weight * factor,
            pdf: sample.pdf * water_fraction,
            ..sample
        };
        (facet.air_probability > 0.0 && facet.air_probability < 1.0).then_some(())?;
        let glossy = scale(self.leave_facet(context, &facet, true)?, facet.air_probability * water_fraction);
        let other = if u_lobe < water_fraction {
            scale(self.leave_facet(context, &facet, false)?, 1.0 - facet.air_probability)
        } else {
            self.sample_foam(context, u)?
        };
        Some([glossy, other])
    }

    fn sample_foam(&self, context: &ShadingContext, u: Vec2) -> Option<BsdfSample> {
        let sample = DiffuseBxdf { color: Rgb::ONE }.sample(context, 0.0, u)?;
        Some(BsdfSample { pdf: sample.pdf * self.foam_opacity, ..sample })
    }

    fn sample_camera_facet(&self, context: &ShadingContext, u: Vec2) -> CameraFacet {
        let distribution = &self.dielectric.distribution;
        let is_in_water = context.is_backfacing;
        let frame = distribution.build_shading_frame(context);
        let wo = frame.to_local(context.wo);
        let facet = self.scatter_at_facet(wo, distribution.sample_visible_normal(wo, u), is_in_water);
        let air_weight = self.compute_air_weight(&facet, is_in_water);
        let is_boosted = !is_in_water && air_weight > 0.0;
        CameraFacet {
            // A reflection that points below the surface is mirrored back. Only one in the water has any weight.
            reflected: frame.to_world(facet.reflected.with_z(facet.reflected.z.abs())),
            refracted: frame.to_world(facet.refracted),
            air_weight,
            air_probability: if is_boosted { compute_reflection_probability(air_weight) } else { air_weight },
        }
    }

    fn leave_facet(&self, context: &ShadingContext, facet: &CameraFacet, is_toward_air: bool) -> Option<BsdfSample> {
        let is_transmission = is_toward_air == context.is_backfacing;
        let wi = if is_transmission { facet.refracted } else { facet.reflected }.try_normalize()?;
        let sample = if is_toward_air {
            BsdfSample::from_lobe_eval(wi, self.eval_glossy_lobe(context, wi), LobeType::Glossy)?
        } else {
            let probability = 1.0 - facet.air_probability;
            let weight = self.get_tint(is_transmission) * ((1.0 - facet.air_weight) / probability);
            BsdfSample::new_reflection(wi, weight, probability, LobeType::Specular)
        };
        let eta = self.dielectric.relative_eta(context.is_backfacing);
        Some(if is_transmission { sample.into_transmission(eta) } else { sample })
    }

    /// Samples the adjoint of the specular lobe of [`Self::sample_radiance`].
    fn sample_photon_in_water(&self, context: &ShadingContext, u_lobe: f32, u: Vec2) -> Option<BsdfSample> {
        let distribution = &self.dielectric.distribution;
        let frame = distribution.build_shading_frame(context);
        let wo = frame.to_local(context.wo);
        let wm = distribution.sample_visible_normal(wo, u);
        let facet = self.scatter_at_facet(wo, wm, true);
        let is_transmission = u_lobe >= facet.reflectance;
        let wi = if is_transmission { facet.refracted } else { facet.reflected };
        if (wi.z < 0.0) != is_transmission {
            return None;
        }
        let compute_water_weight = |wi: Vec3, wm: Vec3, is_in_water: bool| {
            1.0 - self.compute_air_weight(&self.scatter_at_facet(wi, wm, is_in_water), is_in_water)
        };
        let (water_weight, probability) = if is_transmission {
            (compute_water_weight(-wi, wm, false), 1.0 - facet.reflectance)
        } else {
            // A camera path from `wi` also reaches `wo` by a reflection that is mirrored back.
            let mirrored_wm = (wi + wo.with_z(-wo.z)).normalize_or_zero();
            let mirrored_weight = if mirrored_wm.z > 0.0 {
                compute_water_weight(wi, mirrored_wm, true) * distribution.eval_ndf(mirrored_wm)
                    / distribution.eval_ndf(wm)
            } else {
                0.0
            };
            (compute_water_weight(wi, wm, true) + mirrored_weight, facet.reflectance)
        };
        let weight = water_weight * distribution.eval_smith_g1(wi) / (probability * distribution.eval_smith_g1(wo));
        let direction = frame.to_world(wi).try_normalize().filter(|_| weight.is_finite())?;
        let sample = BsdfSample::new_reflection(
            direction,
            self.get_tint(is_transmission) * weight,
            probability,
            LobeType::Specular,
        );
        Some(if is_transmission { sample.into_transmission(self.dielectric.relative_eta(true)) } else { sample })
    }

    /// Under total internal reflection, `refracted` is zero.
    #[inline]
    fn scatter_at_facet(&self, wo: Vec3, wm: Vec3, is_in_water: bool) -> FacetScattering {
        let eta = self.dielectric.relative_eta(is_in_water);
        let fresnel_result = fresnel::eval_dielectric(wo.dot(wm).max(0.0), eta);
        FacetScattering {
            reflectance: fresnel_result.reflectance,
            reflected: reflect(wo, wm),
            refracted: if fresnel_result.cos_theta_t > 0.0 { fresnel_result.refract(wo, wm, eta) } else { Vec3::ZERO },
        }
    }

    /// Returns the fraction of a camera path that leaves `facet` into the air and is not shadowed.
    #[inline]
    fn compute_air_weight(&self, facet: &FacetScattering, is_in_water: bool) -> f32 {
        let (fraction, direction) = if is_in_water {
            (1.0 - facet.reflectance, -facet.refracted)
        } else {
            (facet.reflectance, facet.reflected)
        };
        if direction.z > 0.0 { fraction * self.dielectric.distribution.eval_smith_g1(direction) } else { 0.0 }
    }

    #[inline]
    fn get_tint(&self, is_transmission: bool) -> Rgb {
        if is_transmission { self.dielectric.specular_transmittance } else { self.dielectric.specular_reflectance }
    }
}

#[inline]
fn compute_reflection_probability(air_weight: f32) -> f32 {
    (REFLECTION_BOOST * air_weight).clamp(MIN_BOOSTED_PROBABILITY, MAX_BOOSTED_PROBABILITY).max(air_weight)
}
