//! The glTF material with its `KHR_materials` extensions: a clear coat over a sheen over a base.
//!
//! Each layer attenuates those under it by 1 - E, where E is its albedo for the direction towards the camera. A white
//! material thus has albedo 1 from every direction. This is not reciprocal, so importance transport evaluates E at
//! `wi`, which is the adjoint. Layers are selected by their albedos at `wo` in both transport modes.

mod base;
mod clear_coat;
mod lobe_sample;
mod sheen;
mod specular;
mod thin_film;
mod unorm;

pub use base::{BaseKind, BaseLayer, BaseLayerParams};
pub use clear_coat::ClearCoat;
use glam::{Vec2, Vec3};
use lobe_sample::LobeSample;
pub use sheen::Sheen;
pub use specular::SpecularTint;
pub use thin_film::ThinFilm;

use super::albedo::MIN_ALBEDO;
use super::context::ShadingContext;
use super::dielectric::weight_branches_if_nonzero;
use super::{BsdfEval, BsdfSample, LobeFlags, LobeType, TransportMode};
use crate::kernel::math::{ONE_MINUS_EPSILON, Rgb, channel_mean};

/// Lower bound on the base's albedo when selecting a layer, since even a black base reflects at grazing angles.
const MIN_BASE_ALBEDO: f32 = 0.1;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LayeredBxdf {
    pub base: BaseLayer,
    pub sheen: Sheen,
    pub coat: ClearCoat,
}

/// The fraction of light that passes the upper layers, for one direction.
#[derive(Clone, Copy)]
struct Attenuation {
    /// Through the coat.
    to_sheen: f32,
    /// Through the coat and the sheen.
    to_base: f32,
}

/// The probability of sampling each layer.
struct LayerProbabilities {
    coat: f32,
    sheen: f32,
    base: f32,
}

// These methods are not inlined, to keep the dispatch in `Bxdf` small for the other models.
impl LayeredBxdf {
    #[inline(never)]
    pub(super) fn sample(&self, context: &ShadingContext, u_lobe: f32, u: Vec2) -> Option<BsdfSample> {
        let attenuation = self.compute_attenuation(context);
        let probabilities = self.compute_layer_probabilities(context, attenuation);
        let upper_probability = probabilities.coat + probabilities.sheen;
        let is_coat = u_lobe < probabilities.coat;
        let layer_sample = if is_coat {
            self.coat.sample(context, u)?
        } else if u_lobe < upper_probability {
            LobeSample::NonSpecular { wi: Sheen::sample_direction(context, u), lobe_type: LobeType::Diffuse }
        } else {
            self.base.sample(context, ((u_lobe - upper_probability) / probabilities.base).min(ONE_MINUS_EPSILON), u)?
        };
        match layer_sample {
            LobeSample::Specular(sample) => {
                let (factor, probability) = if is_coat {
                    (1.0, probabilities.coat)
                } else {
                    let camera = context.build_camera_context(sample.direction);
                    (self.get_camera_attenuation(&camera, attenuation).to_base, probabilities.base)
                };
                let weight = sample.weight * (factor / probability);
                (sample.pdf > 0.0).then_some(BsdfSample { weight, pdf: sample.pdf * probability, ..sample })
            }
            LobeSample::NonSpecular { wi, lobe_type } => {
                let lobe = self.eval_layers(context, wi, attenuation, &probabilities).get_lobe(lobe_type);
                let sample = BsdfSample::from_lobe_eval(wi, lobe, lobe_type)?;
                let is_reflection = context.normal.dot(wi) > 0.0;
                Some(if is_reflection {
                    sample
                } else {
                    sample.into_transmission(self.relative_eta(context.is_backfacing))
                })
            }
        }
    }

    /// Returns both branches of smooth glass that has no upper layer.
    #[inline(never)]
    pub(super) fn sample_both_branches(&self, context: &ShadingContext) -> Option<[BsdfSample; 2]> {
        if !self.base.is_smooth_glass() || self.has_coat(context) || self.has_sheen(context) {
            return None;
        }
        let [reflected, mut transmitted] = weight_branches_if_nonzero(self.base.build_specular_branches(context, 1.0))?;
        transmitted.weight *= self.compute_attenuation(&context.build_camera_context(transmitted.direction)).to_base;
        Some([reflected, transmitted])
    }

    #[inline(never)]
    pub(super) fn eval(&self, context: &ShadingContext, wi: Vec3) -> BsdfEval {
        let attenuation = self.compute_attenuation(context);
        self.eval_layers(context, wi, attenuation, &self.compute_layer_probabilities(context, attenuation))
    }

    #[inline(never)]
    pub(super) fn lobe_flags(&self) -> LobeFlags {
        let sheen_flags = LobeFlags { has_diffuse: self.sheen.is_present(), ..LobeFlags::NONE };
        self.base.lobe_flags() | sheen_flags | self.coat.lobe_flags()
    }

    #[inline(never)]
    pub(super) fn albedo(&self) -> Rgb {
        let sheen_albedo = self.sheen.eval_albedo(1.0);
        let uncoated_albedo = sheen_albedo + self.base.estimate_albedo() * (1.0 - sheen_albedo.max_element());
        uncoated_albedo.lerp(Rgb::ONE, self.coat.eval_albedo_at_cosine(1.0))
    }

    #[inline]
    pub(super) fn relative_eta(&self, is_backfacing: bool) -> f32 {
        self.base.relative_eta(is_backfacing)
    }

    /// Returns the interior index of refraction over the exterior one, if the base bounds a refractive volume.
    #[inline]
    pub(super) fn get_volume_eta_mut(&mut self) -> Option<&mut f32> {
        (self.base.kind == BaseKind::SolidGlass).then_some(&mut self.base.eta)
    }

    #[inline]
    pub(super) fn convert_solid_to_pane(&mut self) {
        if self.base.kind == BaseKind::SolidGlass {
            self.base.kind = BaseKind::ThinGlass;
        }
    }

    #[inline]
    pub(super) fn is_pane(&self) -> bool {
        self.base.kind == BaseKind::ThinGlass
    }

    /// Returns the fraction of light that passes through undeflected.
    #[inline(never)]
    pub(super) fn eval_null_transmittance(&self, context: &ShadingContext) -> Rgb {
        if !(self.is_pane() && self.base.is_smooth_glass()) {
            return Rgb::ZERO;
        }
        let [_, transmitted] = self.base.build_specular_branches(context, 1.0);
        transmitted.weight * (transmitted.pdf * self.compute_attenuation(context).to_base)
    }

    /// `attenuation` is that of `context.wo`.
    fn eval_layers(
        &self,
        context: &ShadingContext,
        wi: Vec3,
        attenuation: Attenuation,
        probabilities: &LayerProbabilities,
    ) -> BsdfEval {
        if context.normal.dot(wi) == 0.0 {
            return BsdfEval::ZERO;
        }
        let camera = context.build_camera_context(wi);
        let Attenuation { to_sheen, to_base } = self.get_camera_attenuation(&camera, attenuation);
        let mut sum = BsdfEval::ZERO.add_weighted(self.base.eval(context, wi, &camera), to_base, probabilities.base);
        if self.has_sheen(context) {
            let sheen = BsdfEval::from_lobe(LobeType::Diffuse, self.sheen.eval(context, wi, &camera));
            sum = sum.add_weighted(sheen, to_sheen, probabilities.sheen);
        }
        if self.has_coat(context) {
            sum = sum.add_weighted(self.coat.eval(context, wi), 1.0, probabilities.coat);
        }
        sum
    }

    fn get_camera_attenuation(&self, camera: &ShadingContext, wo_attenuation: Attenuation) -> Attenuation {
        match camera.transport_mode {
            TransportMode::Radiance => wo_attenuation,
            TransportMode::Importance => self.compute_attenuation(camera),
        }
    }

    fn compute_attenuation(&self, context: &ShadingContext) -> Attenuation {
        let coat_albedo = if self.has_coat(context) { self.coat.eval_albedo(context) } else { 0.0 };
        let sheen_albedo =
            if self.has_sheen(context) { self.sheen.eval_albedo(context.cos_theta_o) } else { Rgb::ZERO };
        Attenuation { to_sheen: 1.0 - coat_albedo, to_base: (1.0 - coat_albedo) * (1.0 - sheen_albedo.max_element()) }
    }

    fn compute_layer_probabilities(&self, context: &ShadingContext, attenuation: Attenuation) -> LayerProbabilities {
        let Attenuation { to_sheen, to_base } = attenuation;
        let coat = if self.has_coat(context) { (1.0 - to_sheen).max(MIN_ALBEDO) } else { 0.0 };
        let sheen = if self.has_sheen(context) { (to_sheen - to_base).max(MIN_ALBEDO) } else { 0.0 };
        if coat + sheen == 0.0 {
            return LayerProbabilities { coat, sheen, base: 1.0 };
        }
        let base = to_base.max(MIN_ALBEDO) * channel_mean(self.base.estimate_albedo()).max(MIN_BASE_ALBEDO);
        let total = coat + sheen + base;
        LayerProbabilities { coat: coat / total, sheen: sheen / total, base: base / total }
    }

    fn has_coat(&self, context: &ShadingContext) -> bool {
        self.coat.is_present() && !self.is_inside_volume(context)
    }

    fn has_sheen(&self, context: &ShadingContext) -> bool {
        self.sheen.is_present() && !self.is_inside_volume(context)
    }

    /// The upper layers of solid glass are on its outside only.
    fn is_inside_volume(&self, context: &ShadingContext) -> bool {
        context.is_backfacing && self.base.kind == BaseKind::SolidGlass
    }
}
