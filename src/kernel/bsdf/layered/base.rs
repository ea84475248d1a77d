//! The bottom layer: a GGX interface, and the metal, diffuse or transmissive material under it.
//!
//! The interface reflects F and passes 1 - max(F) in every channel, as `KHR_materials_specular` and
//! `KHR_materials_iridescence` specify.

use glam::{Vec2, Vec3};

use super::lobe_sample::LobeSample;
use super::specular::{SpecularTint, TintedFresnel, compute_f0};
use super::thin_film::ThinFilm;
use super::unorm::UnormRgb;
use crate::kernel::bsdf::albedo::MIN_ALBEDO;
use crate::kernel::bsdf::conductor::compute_multiple_scattering_factor;
use crate::kernel::bsdf::context::{ShadingContext, compute_lobe_probability, reflect};
use crate::kernel::bsdf::dielectric::is_refraction_smooth;
use crate::kernel::bsdf::diffuse::eval_lambertian_lobe;
use crate::kernel::bsdf::{
    BsdfEval, BsdfSample, LobeEval, LobeFlags, LobeType, MicrofacetDistribution, NdfKind, TransportMode, albedo,
    fresnel,
};
use crate::kernel::math::float::{safe_sqrt, sqrt, square};
use crate::kernel::math::{Rgb, channel_mean};

/// Above this index the exact F dips below F0 at oblique angles, so an opaque base raises F0 by its tint instead.
const MAX_OPAQUE_ETA: f32 = 3.0;

#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BaseKind {
    Metal,
    /// Lambertian reflection and transmission under the interface.
    Diffuse,
    /// The boundary of a refractive volume.
    SolidGlass,
    /// A slab of zero thickness, as in `ThinDielectricBxdf`.
    ThinGlass,
}

/// The parameters of a [`BaseLayer`].
pub struct BaseLayerParams {
    pub kind: BaseKind,
    /// F0 of a metal, the diffuse reflectance, or the transmittance of glass.
    pub color: Rgb,
    /// Used only by `BaseKind::Diffuse`. Its sum with `color` is at most 1.
    pub diffuse_transmittance: Rgb,
    /// GGX alpha along the tangent and the bitangent, at most 1. Solid glass uses the smaller for both.
    pub alpha: Vec2,
    /// The interior index of refraction over the exterior one.
    pub eta: f32,
    pub tint: SpecularTint,
    pub film: ThinFilm,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct BaseLayer {
    alpha: Vec2,
    pub(super) eta: f32,
    tint: SpecularTint,
    film: ThinFilm,
    color: UnormRgb,
    diffuse_transmittance: UnormRgb,
    pub(super) kind: BaseKind,
}

impl BaseLayer {
    pub fn new(params: BaseLayerParams) -> Self {
        let BaseLayerParams { kind, color, diffuse_transmittance, alpha, mut eta, mut tint, film } = params;
        if kind == BaseKind::Diffuse && eta > MAX_OPAQUE_ETA {
            tint.color *= compute_f0(eta) / compute_f0(MAX_OPAQUE_ETA);
            eta = MAX_OPAQUE_ETA;
        }
        let diffuse_transmittance = if kind == BaseKind::Diffuse { diffuse_transmittance } else { Rgb::ZERO };
        Self {
            alpha: if kind == BaseKind::SolidGlass { Vec2::splat(alpha.min_element()) } else { alpha },
            eta,
            tint,
            film,
            color: UnormRgb::new(color),
            diffuse_transmittance: UnormRgb::new(diffuse_transmittance),
            kind,
        }
    }

    pub(super) fn lobe_flags(&self) -> LobeFlags {
        let interface_flags = self.build_distribution().lobe_flags();
        if self.kind != BaseKind::Diffuse {
            return interface_flags;
        }
        let diffuse_flags = LobeFlags::from_lobe_color(LobeType::Diffuse, self.sum_colors());
        if self.is_reflective() { interface_flags | diffuse_flags } else { diffuse_flags }
    }

    pub fn is_transmissive(&self) -> bool {
        self.is_glass() || !self.diffuse_transmittance.is_zero()
    }

    /// Returns an approximate albedo at normal incidence.
    pub(super) fn estimate_albedo(&self) -> Rgb {
        if self.kind == BaseKind::Metal {
            return self.color.to_rgb();
        }
        let f0 = self.build_tinted_fresnel().f0;
        f0 + self.sum_colors() * (1.0 - f0.max_element())
    }

    /// Returns the index of refraction of the side opposite `wo` over that of the side of `wo`.
    pub(super) fn relative_eta(&self, is_backfacing: bool) -> f32 {
        match self.kind {
            BaseKind::SolidGlass if is_backfacing => self.eta.recip(),
            BaseKind::SolidGlass => self.eta,
            _ => 1.0,
        }
    }

    pub(super) fn sample(&self, context: &ShadingContext, u_lobe: f32, u: Vec2) -> Option<LobeSample> {
        let distribution = self.build_distribution();
        let mut interface_probability = 1.0;
        if self.kind == BaseKind::Diffuse {
            interface_probability = self.compute_interface_probability(self.eval_interface_albedo(context));
            if u_lobe >= interface_probability {
                let reflection_range = (1.0 - interface_probability) * self.compute_diffuse_reflection_probability();
                let is_reflection =
                    self.diffuse_transmittance.is_zero() || u_lobe < interface_probability + reflection_range;
                let wi = context.sample_cosine_direction(u);
                let wi = if is_reflection { wi } else { -wi };
                return Some(LobeSample::NonSpecular { wi, lobe_type: LobeType::Diffuse });
            }
        }
        if distribution.is_smooth() {
            let [reflected, transmitted] = self.build_specular_branches(context, interface_probability);
            return Some(LobeSample::Specular(if u_lobe < reflected.pdf { reflected } else { transmitted }));
        }
        let frame = distribution.build_shading_frame(context);
        let wm = frame.to_world(distribution.sample_visible_normal(frame.to_local(context.wo), u));
        let wo_dot_wm = context.wo.dot(wm).max(0.0);
        let is_reflection = !self.is_glass() || u_lobe < self.eval_reflectance(context, wo_dot_wm).max_element();
        let wi = match self.kind {
            _ if is_reflection => reflect(context.wo, wm),
            BaseKind::SolidGlass => self.refract(context, wm),
            _ => reflect(context.wo, wm).reflect(context.normal),
        }
        .normalize();
        ((context.normal.dot(wi) > 0.0) == is_reflection)
            .then_some(LobeSample::NonSpecular { wi, lobe_type: distribution.lobe_type() })
    }

    /// Returns the reflected and the transmitted sample of a smooth interface, which is selected with `probability`.
    /// Only glass has a transmitted sample with a nonzero pdf.
    pub(super) fn build_specular_branches(&self, context: &ShadingContext, probability: f32) -> [BsdfSample; 2] {
        let reflectance = self.eval_reflectance(context, context.cos_theta_o);
        let reflection_probability = if self.is_glass() { reflectance.max_element() } else { probability };
        let reflection_weight = reflectance / reflection_probability.max(f32::MIN_POSITIVE);
        let transmission_probability = if self.is_glass() { 1.0 - reflection_probability } else { 0.0 };
        let wi = if self.kind == BaseKind::SolidGlass { self.refract(context, context.normal) } else { -context.wo };
        [
            BsdfSample::new_reflection(
                context.reflect_wo(),
                reflection_weight,
                reflection_probability,
                LobeType::Specular,
            ),
            BsdfSample::new_reflection(wi, self.color.to_rgb(), transmission_probability, LobeType::Specular)
                .into_transmission(self.relative_eta(context.is_backfacing)),
        ]
    }

    pub(super) fn is_smooth_glass(&self) -> bool {
        self.is_glass() && self.build_distribution().is_smooth()
    }

    /// `camera` is the context of the direction towards the camera.
    pub(super) fn eval(&self, context: &ShadingContext, wi: Vec3, camera: &ShadingContext) -> BsdfEval {
        let lobe_type = self.build_distribution().lobe_type();
        let is_rough = lobe_type != LobeType::Specular;
        if self.kind != BaseKind::Diffuse {
            let lobe = is_rough.then(|| self.eval_rough_interface(context, wi)).flatten();
            return lobe.map_or(BsdfEval::ZERO, |LobeEval { value, pdf }| {
                BsdfEval::from_lobe(lobe_type, LobeEval { value: value * self.eval_compensation(camera), pdf })
            });
        }
        let albedo_o = self.eval_interface_albedo(context);
        let interface_probability = self.compute_interface_probability(albedo_o);
        let interface_lobe = (is_rough && self.is_reflective()).then(|| self.eval_rough_interface(context, wi));
        let LobeEval { value, pdf } = interface_lobe.flatten().unwrap_or(LobeEval::ZERO);

        let cos_theta_i = context.normal.dot(wi);
        let (camera_albedo, cos_theta_light) = match context.transport_mode {
            TransportMode::Radiance => (albedo_o, cos_theta_i.abs()),
            TransportMode::Importance => (self.eval_interface_albedo(camera), context.cos_theta_o),
        };
        let (color, side_probability) = match cos_theta_i > 0.0 {
            true => (self.color, self.compute_diffuse_reflection_probability()),
            false => (self.diffuse_transmittance, 1.0 - self.compute_diffuse_reflection_probability()),
        };
        let diffuse_lobe = eval_lambertian_lobe(
            color.to_rgb() * ((1.0 - camera_albedo) * self.eval_relative_transmittance(cos_theta_light)),
            cos_theta_i.abs(),
            (1.0 - interface_probability) * side_probability,
        );
        BsdfEval::from_lobe(lobe_type, LobeEval { value, pdf: pdf * interface_probability }).add_diffuse(diffuse_lobe)
    }

    /// Evaluates single scattering at the microfacets.
    fn eval_rough_interface(&self, context: &ShadingContext, wi: Vec3) -> Option<LobeEval> {
        let distribution = self.build_distribution();
        let is_reflection = context.normal.dot(wi) > 0.0;
        if !is_reflection && self.kind == BaseKind::SolidGlass {
            let eta = self.relative_eta(context.is_backfacing);
            let refraction = distribution.eval_refraction(context, wi, eta)?;
            let exact_reflectance =
                1.0 - fresnel::eval_transmittance(refraction.wo_dot_wm, refraction.abs_wi_dot_wm, eta);
            let exterior_cosine = if context.is_backfacing { refraction.abs_wi_dot_wm } else { refraction.wo_dot_wm };
            let transmittance =
                1.0 - self.eval_dielectric_reflectance(exact_reflectance, exterior_cosine).max_element();
            let pdf = transmittance * refraction.pdf;
            return Some(LobeEval { value: self.color.to_rgb() * (pdf * refraction.masking), pdf });
        }
        let is_mirrored = !is_reflection && self.kind == BaseKind::ThinGlass;
        let reflection =
            distribution.eval_reflection(context, if is_mirrored { wi.reflect(context.normal) } else { wi })?;
        let reflectance = self.eval_reflectance(context, reflection.wo_dot_wm);
        let (color, probability) = if is_mirrored {
            let transmittance = 1.0 - reflectance.max_element();
            (self.color.to_rgb() * transmittance, transmittance)
        } else {
            (reflectance, if self.is_glass() { reflectance.max_element() } else { 1.0 })
        };
        Some(LobeEval { value: color * reflection.value, pdf: probability * reflection.pdf })
    }

    /// Returns F of a microfacet at `cos_theta` on the side of `context.wo`.
    fn eval_reflectance(&self, context: &ShadingContext, cos_theta: f32) -> Rgb {
        match self.kind {
            BaseKind::Metal => {
                let f0 = self.color.to_rgb();
                self.film.apply(fresnel::eval_schlick(cos_theta, f0), f0, cos_theta)
            }
            BaseKind::SolidGlass => {
                let exact = fresnel::eval_dielectric(cos_theta, self.relative_eta(context.is_backfacing));
                if exact.cos_theta_t == 0.0 {
                    return Rgb::ONE;
                }
                let exterior_cosine = if context.is_backfacing { exact.cos_theta_t } else { cos_theta };
                self.eval_dielectric_reflectance(exact.reflectance, exterior_cosine)
            }
            BaseKind::Diffuse | BaseKind::ThinGlass => {
                let exact_reflectance = fresnel::eval_dielectric(cos_theta, self.eta).reflectance;
                let face = self.eval_dielectric_reflectance(exact_reflectance, cos_theta);
                if self.kind == BaseKind::ThinGlass { 2.0 * face / (1.0 + face) } else { face }
            }
        }
    }

    fn eval_dielectric_reflectance(&self, exact_reflectance: f32, exterior_cosine: f32) -> Rgb {
        let tinted = self.build_tinted_fresnel();
        self.film.apply(tinted.eval_reflectance(exact_reflectance), tinted.f0, exterior_cosine)
    }

    /// Returns the factor that restores the multiple scattering of rough metal or glass.
    fn eval_compensation(&self, camera: &ShadingContext) -> Rgb {
        let distribution = self.build_distribution();
        let mirror_albedo = distribution.eval_mirror_albedo(camera);
        if self.kind != BaseKind::SolidGlass {
            let f0 = if self.kind == BaseKind::Metal { self.color.to_rgb() } else { Rgb::ONE };
            return compute_multiple_scattering_factor(f0, mirror_albedo);
        }
        // The total albedo is affine in F, and is tabulated for F = 0, the exact F and F = 1.
        let alpha = distribution.alpha().x;
        let eta = self.relative_eta(camera.is_backfacing);
        let tinted = self.build_tinted_fresnel();
        let channel = tinted.f0.max_position();
        let antireflective_albedo = albedo::eval_antireflective_total(alpha, camera.cos_theta_o, eta);
        let exact_albedo = albedo::eval_dielectric_total(alpha, camera.cos_theta_o, eta);
        let film_offset =
            (tinted.f0 + self.estimate_film_reflectance_change(camera)).max_element() - tinted.f0[channel];
        let total_albedo = antireflective_albedo
            + tinted.slope[channel] * (exact_albedo - antireflective_albedo)
            + (tinted.offset[channel] + film_offset) * (mirror_albedo - antireflective_albedo);
        Rgb::splat(total_albedo.clamp(MIN_ALBEDO, 1.0).recip())
    }

    /// Returns the largest channel of the albedo of the interface over a diffuse base.
    fn eval_interface_albedo(&self, context: &ShadingContext) -> f32 {
        let distribution = self.build_distribution();
        if distribution.is_smooth() {
            return self.eval_reflectance(context, context.cos_theta_o).max_element();
        }
        let alpha = distribution.alpha();
        let wo = distribution.to_local_wo(context);
        let tinted = self.build_tinted_fresnel();
        let mirror_albedo = albedo::eval_mirror(alpha, wo);
        let albedo = tinted.eval_albedo(albedo::eval_dielectric_reflection(alpha, wo, self.eta), mirror_albedo)
            + mirror_albedo * self.estimate_film_reflectance_change(context);
        albedo.max_element().clamp(0.0, 1.0)
    }

    /// Returns the film's mean effect on F, from one representative microfacet: the centre of the visible normals.
    fn estimate_film_reflectance_change(&self, context: &ShadingContext) -> Rgb {
        if !self.film.is_present() {
            return Rgb::ZERO;
        }
        let distribution = self.build_distribution();
        let wo = distribution.to_local_wo(context);
        let stretch = |vector: Vec3| (vector * distribution.alpha().extend(1.0)).normalize_or(Vec3::Z);
        let cos_theta = wo.dot(stretch(stretch(wo) + Vec3::Z));
        let without_film = Self { film: ThinFilm { weight: 0.0, ..self.film }, ..*self };
        self.eval_reflectance(context, cos_theta) - without_film.eval_reflectance(context, cos_theta)
    }

    /// Returns the transmittance of the interface at `cos_theta` over its cosine-weighted mean (Kelemen and
    /// Szirmay-Kalos 2001). Anisotropy and the film are ignored, so that the mean is known.
    fn eval_relative_transmittance(&self, cos_theta: f32) -> f32 {
        let tinted = self.build_tinted_fresnel();
        let distribution = self.build_distribution();
        let alpha = sqrt(0.5 * distribution.alpha().length_squared());
        let albedo = if distribution.is_smooth() {
            tinted.eval_reflectance(fresnel::eval_dielectric(cos_theta, self.eta).reflectance)
        } else {
            let alpha = Vec2::splat(alpha);
            let wi = Vec3::new(safe_sqrt(1.0 - square(cos_theta)), 0.0, cos_theta);
            tinted.eval_albedo(albedo::eval_dielectric_reflection(alpha, wi, self.eta), albedo::eval_mirror(alpha, wi))
        };
        let mean_albedo = tinted
            .eval_albedo(albedo::eval_mean_dielectric_reflection(alpha, self.eta), albedo::eval_mean_mirror(alpha));
        (1.0 - albedo.max_element()) / (1.0 - mean_albedo.max_element()).max(MIN_ALBEDO)
    }

    fn compute_interface_probability(&self, interface_albedo: f32) -> f32 {
        compute_lobe_probability(
            if self.is_reflective() { interface_albedo.max(MIN_ALBEDO) } else { 0.0 },
            (1.0 - interface_albedo).max(MIN_ALBEDO) * channel_mean(self.sum_colors()),
        )
    }

    fn compute_diffuse_reflection_probability(&self) -> f32 {
        if self.diffuse_transmittance.is_zero() {
            return 1.0;
        }
        compute_lobe_probability(channel_mean(self.color.to_rgb()), channel_mean(self.diffuse_transmittance.to_rgb()))
    }

    fn refract(&self, context: &ShadingContext, normal: Vec3) -> Vec3 {
        let eta = self.relative_eta(context.is_backfacing);
        fresnel::eval_dielectric(context.wo.dot(normal).max(0.0), eta).refract(context.wo, normal, eta)
    }

    fn build_distribution(&self) -> MicrofacetDistribution {
        let distribution = MicrofacetDistribution::new(NdfKind::Ggx, self.alpha);
        let is_smooth = self.kind == BaseKind::SolidGlass && is_refraction_smooth(&distribution, self.eta);
        if is_smooth { MicrofacetDistribution::SMOOTH } else { distribution }
    }

    fn build_tinted_fresnel(&self) -> TintedFresnel {
        TintedFresnel::new(&self.tint, self.eta)
    }

    fn sum_colors(&self) -> Rgb {
        self.color.to_rgb() + self.diffuse_transmittance.to_rgb()
    }

    fn is_glass(&self) -> bool {
        matches!(self.kind, BaseKind::SolidGlass | BaseKind::ThinGlass)
    }

    fn is_reflective(&self) -> bool {
        self.tint.weight > 0.0 || self.film.is_present()
    }
}
