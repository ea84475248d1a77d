//! Material parameters before texture evaluation.

use glam::{Vec2, Vec3};

use super::Materials;
use crate::kernel::bsdf::{
    Bxdf, CoatedDiffuseBxdf, ConductorBxdf, DielectricBxdf, DiffuseBxdf, FresnelModel, MicrofacetDistribution, NdfKind,
    PhongBxdf, PhongVariant, ThinDielectricBxdf,
};
use crate::kernel::math::float::{sqrt, square};
use crate::kernel::math::{INVALID_INDEX, Rgb};
use crate::kernel::shape::SurfaceAttributes;
use crate::kernel::texture::{Textures, rgb_to_scalar};

/// The number of coat tables for a coated diffuse material with textured roughness.
pub const COAT_LEVEL_COUNT: u32 = 12;
/// Above this alpha, masking and shadowing make a surface nearly black.
const MAX_ALPHA: f32 = 4.0;

/// Returns the alpha in [0, 1] of the coat table at `level`.
pub fn compute_coat_level_alpha(level: u32) -> f32 {
    square(level as f32 / (COAT_LEVEL_COUNT - 1) as f32)
}

/// A texture index, or `constant` if `texture` is `INVALID_INDEX`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TexturedParam {
    pub constant: Vec3,
    pub texture: u32,
}

impl TexturedParam {
    #[inline]
    pub(super) fn eval(&self, textures: &Textures, attributes: &SurfaceAttributes) -> Rgb {
        if self.texture == INVALID_INDEX { self.constant.into() } else { textures.eval(self.texture, attributes) }
    }

    #[inline]
    pub(super) fn eval_color(&self, textures: &Textures, attributes: &SurfaceAttributes) -> Rgb {
        self.eval(textures, attributes).clamp(Rgb::ZERO, Rgb::ONE)
    }

    #[inline]
    pub(super) fn eval_fraction(&self, textures: &Textures, attributes: &SurfaceAttributes) -> f32 {
        rgb_to_scalar(self.eval(textures, attributes)).clamp(0.0, 1.0)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Roughness {
    pub roughness_u: TexturedParam,
    /// Used only if `is_anisotropic`.
    pub roughness_v: TexturedParam,
    pub is_anisotropic: bool,
    /// Whether it belongs to a `Pbr`: the parameters are sqrt(alpha) up to 1, and energy is compensated.
    pub is_pbr: bool,
    pub ndf_kind: NdfKind,
}

impl Roughness {
    pub fn eval_alpha(&self, textures: &Textures, attributes: &SurfaceAttributes) -> Vec2 {
        let eval_roughness = |param: &TexturedParam| rgb_to_scalar(param.eval(textures, attributes)).max(0.0);
        let roughness_u = eval_roughness(&self.roughness_u);
        let value =
            Vec2::new(roughness_u, if self.is_anisotropic { eval_roughness(&self.roughness_v) } else { roughness_u });
        if self.is_pbr { (value * value).min(Vec2::ONE) } else { value.min(Vec2::splat(MAX_ALPHA)) }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum MaterialParams {
    Diffuse {
        color: TexturedParam,
    },
    Conductor {
        color: TexturedParam,
        fresnel_model: FresnelModel,
        roughness: Roughness,
    },
    Dielectric {
        specular_transmittance: TexturedParam,
        specular_reflectance: TexturedParam,
        eta: f32,
        roughness: Roughness,
        is_thin: bool,
    },
    /// `coat_table_index` indexes [`Materials::coat_tables`]: one table, or the first of [`COAT_LEVEL_COUNT`] tables if
    /// the roughness is textured.
    CoatedDiffuse {
        diffuse_reflectance: TexturedParam,
        specular_reflectance: TexturedParam,
        is_nonlinear: bool,
        roughness: Roughness,
        coat_table_index: u32,
    },
    Phong {
        diffuse_reflectance: TexturedParam,
        specular_reflectance: TexturedParam,
        exponent: f32,
        variant: PhongVariant,
    },
}

impl MaterialParams {
    pub fn build_bxdf(&self, materials: &Materials, attributes: &SurfaceAttributes) -> Bxdf {
        let textures = &materials.textures;
        let eval_color = |param: &TexturedParam| param.eval_color(textures, attributes);
        let build_distribution = |roughness: &Roughness| {
            let alpha = roughness.eval_alpha(textures, attributes);
            match roughness.is_pbr {
                true => MicrofacetDistribution::new_energy_compensated(alpha),
                false => MicrofacetDistribution::new(roughness.ndf_kind, alpha),
            }
        };
        match self {
            Self::Diffuse { color } => Bxdf::Diffuse(DiffuseBxdf { color: eval_color(color) }),
            Self::Conductor { color, fresnel_model, roughness } => Bxdf::Conductor(ConductorBxdf {
                color: eval_color(color),
                fresnel_model: *fresnel_model,
                distribution: build_distribution(roughness),
            }),
            Self::Dielectric { specular_transmittance, specular_reflectance, eta, roughness, is_thin } => {
                let specular_transmittance = eval_color(specular_transmittance);
                let specular_reflectance = eval_color(specular_reflectance);
                let eta = *eta;
                let distribution = build_distribution(roughness);
                match is_thin {
                    true => Bxdf::ThinDielectric(ThinDielectricBxdf {
                        specular_transmittance,
                        specular_reflectance,
                        eta,
                        distribution,
                    }),
                    false => Bxdf::Dielectric(DielectricBxdf {
                        specular_transmittance,
                        specular_reflectance,
                        eta,
                        distribution,
                    }),
                }
            }
            Self::CoatedDiffuse {
                diffuse_reflectance,
                specular_reflectance,
                is_nonlinear,
                roughness,
                coat_table_index,
            } => {
                let coat_tables = &materials.coat_tables[*coat_table_index as usize..];
                let mut alpha = roughness.eval_alpha(textures, attributes).x;
                let mut coat_table = coat_tables[0];
                if roughness.roughness_u.texture != INVALID_INDEX {
                    alpha = alpha.min(1.0);
                    let position = sqrt(alpha) * (COAT_LEVEL_COUNT - 1) as f32;
                    let lower_level = (position as usize).min(COAT_LEVEL_COUNT as usize - 2);
                    coat_table =
                        coat_tables[lower_level].lerp(&coat_tables[lower_level + 1], position - lower_level as f32);
                }
                let distribution = MicrofacetDistribution::new(roughness.ndf_kind, Vec2::splat(alpha));
                Bxdf::CoatedDiffuse(CoatedDiffuseBxdf::new(
                    eval_color(diffuse_reflectance),
                    eval_color(specular_reflectance),
                    *is_nonlinear,
                    distribution,
                    coat_table,
                ))
            }
            Self::Phong { diffuse_reflectance, specular_reflectance, exponent, variant } => Bxdf::Phong(
                PhongBxdf::new(*variant, eval_color(diffuse_reflectance), eval_color(specular_reflectance), *exponent),
            ),
        }
    }
}
