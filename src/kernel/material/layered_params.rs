//! The parameters of a layered material before texture evaluation.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::normal_mapping::{NormalMapping, tangent_to_world};
use super::params::TexturedParam;
use crate::kernel::bsdf::{
    BaseKind, BaseLayer, BaseLayerParams, ClearCoat, LayeredBxdf, Sheen, SpecularTint, ThinFilm,
};
use crate::kernel::math::float::square;
use crate::kernel::math::{INVALID_INDEX, Rgb};
use crate::kernel::shape::SurfaceAttributes;
use crate::kernel::texture::{Textures, rgb_to_scalar};

/// The fields mean the same as those of the scene's `Pbr`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LayeredParams {
    pub color: TexturedParam,
    pub metallic: TexturedParam,
    pub roughness: TexturedParam,
    pub transmission: TexturedParam,
    /// The base that `transmission` selects.
    pub glass_kind: BaseKind,
    pub ior: f32,
    /// The nominal index of solid glass, which a dispersion curve may set instead of `ior`.
    pub volume_ior: f32,
    pub specular: TexturedParam,
    pub specular_color: TexturedParam,
    pub clearcoat: TexturedParam,
    pub clearcoat_roughness: TexturedParam,
    pub clearcoat_normal_mapping: NormalMapping,
    pub sheen_color: TexturedParam,
    pub sheen_roughness: TexturedParam,
    pub anisotropy: TexturedParam,
    /// The cosine and sine of the angle.
    pub anisotropy_rotation: Vec2,
    /// A texture index, or `INVALID_INDEX` for the direction of u.
    pub anisotropy_direction: u32,
    pub iridescence: TexturedParam,
    pub iridescence_ior: f32,
    pub iridescence_thickness: TexturedParam,
    pub diffuse_transmission: TexturedParam,
    pub diffuse_transmission_color: TexturedParam,
}

impl LayeredParams {
    /// Selects a base with `u`, in proportion to `metallic` and `transmission`.
    pub(super) fn select_base(&self, textures: &Textures, attributes: &SurfaceAttributes, u: f32) -> BaseKind {
        let metallic = self.metallic.eval_fraction(textures, attributes);
        if u < metallic {
            BaseKind::Metal
        } else if u - metallic < (1.0 - metallic) * self.transmission.eval_fraction(textures, attributes) {
            self.glass_kind
        } else {
            BaseKind::Diffuse
        }
    }

    /// `coat_normal` is `None` if it equals the shading normal of the base.
    pub fn build_bxdf(
        &self,
        textures: &Textures,
        attributes: &SurfaceAttributes,
        kind: BaseKind,
        coat_normal: Option<Vec3>,
    ) -> LayeredBxdf {
        let eval_fraction = |param: &TexturedParam| param.eval_fraction(textures, attributes);
        let eval_color = |param: &TexturedParam| param.eval_color(textures, attributes);
        let alpha = square(eval_fraction(&self.roughness));
        let transmitted_fraction =
            if kind == BaseKind::Diffuse { eval_fraction(&self.diffuse_transmission) } else { 0.0 };
        let base = BaseLayer::new(BaseLayerParams {
            kind,
            color: eval_color(&self.color) * (1.0 - transmitted_fraction),
            diffuse_transmittance: eval_color(&self.diffuse_transmission_color) * transmitted_fraction,
            alpha: Vec2::new(alpha + (1.0 - alpha) * square(eval_fraction(&self.anisotropy)), alpha),
            eta: if kind == BaseKind::SolidGlass { self.volume_ior } else { self.ior },
            tint: SpecularTint {
                color: self.specular_color.eval(textures, attributes).max(Rgb::ZERO).into(),
                weight: eval_fraction(&self.specular),
            },
            film: ThinFilm {
                weight: eval_fraction(&self.iridescence),
                ior: self.iridescence_ior,
                thickness: rgb_to_scalar(self.iridescence_thickness.eval(textures, attributes)),
            },
        });
        LayeredBxdf {
            base,
            sheen: Sheen::new(eval_color(&self.sheen_color), eval_fraction(&self.sheen_roughness)),
            coat: ClearCoat::new(eval_fraction(&self.clearcoat), eval_fraction(&self.clearcoat_roughness), coat_normal),
        }
    }

    /// Returns the anisotropy direction in world space, about the unperturbed shading normal `normal`.
    pub(super) fn compute_tangent(&self, textures: &Textures, attributes: &SurfaceAttributes, normal: Vec3) -> Vec3 {
        let direction = match self.anisotropy_direction {
            INVALID_INDEX => Vec2::X,
            texture => (2.0 * textures.eval(texture, attributes).xy() - 1.0).normalize_or(Vec2::X),
        };
        let direction = self.anisotropy_rotation.rotate(direction);
        if direction == Vec2::X { attributes.dpdu } else { tangent_to_world(direction.extend(0.0), attributes, normal) }
    }
}
