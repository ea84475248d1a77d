//! Compiles a `Pbr` that uses any of its layer fields.

use glam::{Vec2, Vec3};

use super::params::DUMMY_SURFACE_ATTRIBUTES;
use super::{CompiledMaterial, InheritedModifiers, MaterialBuffers};
use crate::compile::CompileError;
use crate::compile::textures::TextureUsage;
use crate::kernel::bsdf::{BaseKind, Bxdf, LobeFlags};
use crate::kernel::material::{LayeredParams, MaterialNode, NormalMapping, TexturedParam};
use crate::kernel::math::INVALID_INDEX;
use crate::kernel::texture::rgb_to_scalar;
use crate::scene::Texture;
use crate::scene::material::Pbr;

/// Returns whether `pbr` needs more than a blend of plastic, glass and metal, which is faster to shade.
pub(super) fn is_layered(pbr: &Pbr) -> bool {
    let weights = [&pbr.clearcoat, &pbr.sheen_color, &pbr.anisotropy, &pbr.iridescence, &pbr.diffuse_transmission];
    weights.into_iter().any(|weight| differs_from(weight, 0.0))
        || differs_from(&pbr.specular, 1.0)
        || differs_from(&pbr.specular_color, 1.0)
}

fn differs_from(texture: &Texture, value: f32) -> bool {
    texture.constant().is_none_or(|color| color.rgb() != [value; 3])
}

impl MaterialBuffers {
    pub(super) fn compile_layered(
        &mut self,
        pbr: &Pbr,
        modifiers: InheritedModifiers,
    ) -> Result<CompiledMaterial, CompileError> {
        let params = LayeredParams {
            color: self.compile_color(&pbr.color)?,
            metallic: self.compile_scalar(&pbr.metallic)?,
            roughness: self.compile_scalar(&pbr.roughness)?,
            transmission: self.compile_scalar(&pbr.transmission)?,
            glass_kind: if pbr.thin { BaseKind::ThinGlass } else { BaseKind::SolidGlass },
            ior: pbr.ior,
            specular: self.compile_scalar(&pbr.specular)?,
            specular_color: self.compile_color(&pbr.specular_color)?,
            clearcoat: self.compile_scalar(&pbr.clearcoat)?,
            clearcoat_roughness: self.compile_scalar(&pbr.clearcoat_roughness)?,
            clearcoat_normal_mapping: NormalMapping {
                normal_map: self.compile_vector_map(pbr.clearcoat_normals.as_ref())?,
                normal_map_strength: pbr.clearcoat_normal_strength,
                ..NormalMapping::IDENTITY
            },
            sheen_color: self.compile_color(&pbr.sheen_color)?,
            sheen_roughness: self.compile_scalar(&pbr.sheen_roughness)?,
            anisotropy: self.compile_scalar(&pbr.anisotropy)?,
            anisotropy_rotation: Vec2::from_angle((pbr.anisotropy_rotation % 360.0).to_radians()),
            anisotropy_direction: self.compile_vector_map(pbr.anisotropy_direction.as_ref())?,
            iridescence: self.compile_scalar(&pbr.iridescence)?,
            iridescence_ior: pbr.iridescence_ior,
            iridescence_thickness: self.compile_scalar(&pbr.iridescence_thickness)?,
            diffuse_transmission: self.compile_scalar(&pbr.diffuse_transmission)?,
            diffuse_transmission_color: self.compile_color(&pbr.diffuse_transmission_color)?,
            volume_ior: pbr.dispersion.map_or(pbr.ior, |dispersion| dispersion.curve(pbr.ior).nominal()),
        };
        let node = MaterialNode::Layered {
            params_index: self.layered_params.len() as u32,
            normal_mapping: modifiers.normal_mapping,
            is_one_sided: modifiers.is_one_sided,
        };
        self.layered_params.push(params);
        let lobe_flags = self.compute_layered_lobe_flags(params);
        let has_null_lobe = pbr.thin && lobe_flags.has_specular && differs_from(&pbr.transmission, 0.0);
        Ok(CompiledMaterial { node, opacity: 1.0.into(), lobe_flags, has_null_lobe })
    }

    fn compile_scalar(&mut self, texture: &Texture) -> Result<TexturedParam, CompileError> {
        self.textures.add_textured_param(texture, TextureUsage::Scalar)
    }

    fn compile_vector_map(&mut self, texture: Option<&Texture>) -> Result<u32, CompileError> {
        texture.map_or(Ok(INVALID_INDEX), |texture| self.textures.add_texture(texture, TextureUsage::Normal))
    }

    /// Returns the union of the lobe types over all surface points and bases.
    fn compute_layered_lobe_flags(&self, mut params: LayeredParams) -> LobeFlags {
        let is_textured = |param: &TexturedParam| param.texture != INVALID_INDEX;
        if [params.roughness, params.anisotropy, params.clearcoat_roughness].iter().any(is_textured) {
            return LobeFlags::ALL;
        }
        // A texture can take any value, so one half replaces it to keep every lobe that it weights.
        let weights = [
            &mut params.color,
            &mut params.metallic,
            &mut params.transmission,
            &mut params.specular,
            &mut params.specular_color,
            &mut params.clearcoat,
            &mut params.sheen_color,
            &mut params.sheen_roughness,
            &mut params.iridescence,
            &mut params.iridescence_thickness,
            &mut params.diffuse_transmission,
            &mut params.diffuse_transmission_color,
        ];
        for weight in weights.into_iter().filter(|weight| is_textured(weight)) {
            *weight = TexturedParam { constant: Vec3::splat(0.5), texture: INVALID_INDEX };
        }
        let metallic = rgb_to_scalar(params.metallic.constant.into());
        let transmission = rgb_to_scalar(params.transmission.constant.into());
        let kinds = [
            (metallic > 0.0).then_some(BaseKind::Metal),
            (metallic < 1.0 && transmission > 0.0).then_some(params.glass_kind),
            (metallic < 1.0 && transmission < 1.0).then_some(BaseKind::Diffuse),
        ];
        let textures = self.textures.as_view();
        kinds.into_iter().flatten().fold(LobeFlags::NONE, |flags, kind| {
            let is_solid_glass = kind == BaseKind::SolidGlass;
            // Rough glass is specular where the surrounding medium matches its index, and rough for any other index.
            let params = if is_solid_glass { LayeredParams { volume_ior: 2.0, ..params } } else { params };
            let bxdf = Bxdf::Layered(params.build_bxdf(&textures, &DUMMY_SURFACE_ATTRIBUTES, kind, None));
            flags | bxdf.lobe_flags() | LobeFlags { has_specular: is_solid_glass, ..LobeFlags::NONE }
        })
    }
}
