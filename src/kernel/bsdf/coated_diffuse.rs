//! A Lambertian base under a smooth or rough dielectric coat, as in Mitsuba's `plastic` and `roughplastic` (after
//! Weidlich and Wilkie, "Arbitrarily Layered Micro-Facet Surfaces", 2007).
//!
//! f = f_coat + T(wo) T(wi) ρ / (π η² (1 - F_dr)), where T is the coat's transmittance, ρ the base's reflectance and
//! F_dr the coat's internal diffuse reflectance. The nonlinear variant has ρ F_dr instead of F_dr.

use glam::{Vec2, Vec3};

use super::context::ShadingContext;
use super::context::compute_lobe_probability;
use super::diffuse::eval_lambertian_lobe;
use super::{
    BsdfEval, BsdfSample, CoatTransmittanceTable, LobeEval, LobeFlags, LobeType, MicrofacetDistribution, fresnel,
};
use crate::kernel::math::float::square;
use crate::kernel::math::{Rgb, channel_mean};

/// Lower bound on a rough coat's reflectance when selecting a lobe.
const MIN_ROUGH_COAT_REFLECTANCE: f32 = 0.01;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct CoatedDiffuseBxdf {
    /// ρ / (η² (1 - F_dr)): the base term without the two transmittance factors.
    base_reflectance: Vec3,
    /// A `Vec3`, like `base_reflectance`, to avoid padding: this model fills a `Bxdf`.
    specular_reflectance: Vec3,
    distribution: MicrofacetDistribution,
    coat_table: CoatTransmittanceTable,
}

impl CoatedDiffuseBxdf {
    /// `coat_table` must have been built for `distribution`.
    pub fn new(
        diffuse_reflectance: Rgb,
        specular_reflectance: Rgb,
        is_nonlinear: bool,
        distribution: MicrofacetDistribution,
        coat_table: CoatTransmittanceTable,
    ) -> Self {
        let internal_albedo =
            coat_table.internal_reflectance * if is_nonlinear { diffuse_reflectance } else { Rgb::ONE };
        let base_reflectance = diffuse_reflectance / ((Rgb::ONE - internal_albedo) * square(coat_table.eta));
        Self {
            base_reflectance: base_reflectance.into(),
            specular_reflectance: specular_reflectance.into(),
            distribution,
            coat_table,
        }
    }

    pub(super) fn sample(&self, context: &ShadingContext, u_lobe: f32, u: Vec2) -> Option<BsdfSample> {
        let transmittance_o = self.eval_coat_transmittance(context.cos_theta_o);
        let coat_probability = self.compute_coat_probability(transmittance_o);
        let (wi, lobe_type) = match self.distribution.lobe_type() {
            _ if u_lobe >= coat_probability => (context.sample_cosine_direction(u), LobeType::Diffuse),
            LobeType::Specular => {
                let weight = Rgb::from(self.specular_reflectance) * ((1.0 - transmittance_o) / coat_probability);
                return Some(BsdfSample::new_reflection(
                    context.reflect_wo(),
                    weight,
                    coat_probability,
                    LobeType::Specular,
                ));
            }
            lobe_type => (self.distribution.sample_reflection(context, u), lobe_type),
        };
        BsdfSample::from_lobe_eval(wi, self.eval(context, wi).get_lobe(lobe_type), lobe_type)
    }

    pub(super) fn eval(&self, context: &ShadingContext, wi: Vec3) -> BsdfEval {
        let transmittance_o = self.eval_coat_transmittance(context.cos_theta_o);
        let cos_theta_i = context.normal.dot(wi).max(0.0);
        let coat_probability = self.compute_coat_probability(transmittance_o);
        let base_lobe = eval_lambertian_lobe(
            Rgb::from(self.base_reflectance) * (transmittance_o * self.eval_coat_transmittance(cos_theta_i)),
            cos_theta_i,
            1.0 - coat_probability,
        );
        let reflection =
            if self.distribution.is_smooth() { None } else { self.distribution.eval_reflection(context, wi) };
        let coat_lobe = reflection.map_or(LobeEval::ZERO, |reflection| {
            let reflectance = fresnel::eval_dielectric(reflection.wo_dot_wm, self.coat_table.eta).reflectance;
            LobeEval {
                value: Rgb::from(self.specular_reflectance) * (reflectance * reflection.value),
                pdf: coat_probability * reflection.pdf,
            }
        });
        BsdfEval::from_lobe(self.distribution.lobe_type(), coat_lobe).add_diffuse(base_lobe)
    }

    pub(super) fn lobe_flags(&self) -> LobeFlags {
        LobeFlags::from_lobe_color(self.distribution.lobe_type(), self.specular_reflectance.into())
            | LobeFlags::from_lobe_color(LobeType::Diffuse, self.base_reflectance.into())
    }

    pub(super) fn albedo(&self) -> Rgb {
        let transmittance_o = self.eval_coat_transmittance(1.0);
        self.base_albedo() * transmittance_o + Rgb::from(self.specular_reflectance) * (1.0 - transmittance_o)
    }

    fn base_albedo(&self) -> Rgb {
        Rgb::from(self.base_reflectance) * (square(self.coat_table.eta) * (1.0 - self.coat_table.internal_reflectance))
    }

    fn eval_coat_transmittance(&self, cos_theta: f32) -> f32 {
        match self.distribution.is_smooth() {
            true => 1.0 - fresnel::eval_dielectric(cos_theta, self.coat_table.eta).reflectance,
            false => self.coat_table.eval_transmittance(cos_theta),
        }
    }

    fn compute_coat_probability(&self, transmittance_o: f32) -> f32 {
        // A rough coat's transmittance is quantised, and can be 1 although its reflectance is not 0.
        let min_reflectance = if self.distribution.is_smooth() { 0.0 } else { MIN_ROUGH_COAT_REFLECTANCE };
        compute_lobe_probability(
            (1.0 - transmittance_o).max(min_reflectance) * channel_mean(self.specular_reflectance.into()),
            transmittance_o * channel_mean(self.base_albedo()),
        )
    }
}
