//! Compiles the leaf materials, which wrap no other material.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::{CoatTableKey, CompiledMaterial, InheritedModifiers, MaterialBuffers};
use crate::compile::CompileError;
use crate::compile::textures::TextureUsage;
use crate::kernel::bsdf::{
    CoatTransmittanceTable, FresnelModel, LobeFlags, MicrofacetDistribution, NdfKind, PhongVariant,
};
use crate::kernel::material::{
    COAT_LEVEL_COUNT, MaterialNode, MaterialParams, NormalMapping, Roughness, TexturedParam, compute_coat_level_alpha,
};
use crate::kernel::math::INVALID_INDEX;
use crate::kernel::shape::SurfaceAttributes;
use crate::scene::Texture;
use crate::scene::material::{self as scene, Glass, Metal, Mirror, Phong, Plastic, ThinGlass};

/// An arbitrary surface point, for evaluating constant parameters.
pub(super) const DUMMY_SURFACE_ATTRIBUTES: SurfaceAttributes =
    SurfaceAttributes::new(Vec3::ZERO, Vec2::ZERO, Vec3::X, Vec3::Y);

impl MaterialBuffers {
    pub(super) fn compile_color(&mut self, texture: &Texture) -> Result<TexturedParam, CompileError> {
        self.textures.add_textured_param(texture, TextureUsage::Color)
    }

    pub(super) fn compile_mirror(
        &mut self,
        material: &Mirror,
        modifiers: InheritedModifiers,
    ) -> Result<MaterialParams, CompileError> {
        let roughness = self.compile_roughness(
            &material.roughness,
            material.roughness_v.as_ref(),
            material.distribution,
            modifiers,
        )?;
        Ok(MaterialParams::Conductor {
            color: self.compile_color(&material.color)?,
            fresnel_model: FresnelModel::Constant,
            roughness,
        })
    }

    pub(super) fn compile_conductor(
        &mut self,
        material: &Metal,
        modifiers: InheritedModifiers,
    ) -> Result<MaterialParams, CompileError> {
        let roughness = self.compile_roughness(
            &material.roughness,
            material.roughness_v.as_ref(),
            material.distribution,
            modifiers,
        )?;
        let fresnel_model = match material.conductor.map(|conductor| conductor.index()) {
            Some((eta, k)) => FresnelModel::Conductor { eta: eta.into(), k: k.into() },
            None => FresnelModel::Schlick,
        };
        Ok(MaterialParams::Conductor { color: self.compile_color(&material.color)?, fresnel_model, roughness })
    }

    pub(super) fn compile_dielectric(
        &mut self,
        material: &Glass,
        modifiers: InheritedModifiers,
    ) -> Result<MaterialParams, CompileError> {
        let roughness = self.compile_roughness(
            &material.roughness,
            material.roughness_v.as_ref(),
            material.distribution,
            modifiers,
        )?;
        let ior = material.dispersion.map_or(material.ior, |dispersion| dispersion.curve(material.ior).nominal());
        let specular_transmittance = self.compile_color(&material.color)?;
        let specular_reflectance = self.compile_color(&material.reflection)?;
        Ok(MaterialParams::Dielectric {
            specular_transmittance,
            specular_reflectance,
            eta: ior / material.outside_ior.unwrap_or(1.0),
            roughness,
            is_thin: false,
        })
    }

    pub(super) fn compile_thin_dielectric(
        &mut self,
        material: &ThinGlass,
        modifiers: InheritedModifiers,
    ) -> Result<MaterialParams, CompileError> {
        let roughness = self.compile_roughness(&material.roughness, None, scene::Distribution::Ggx, modifiers)?;
        let specular_transmittance = self.compile_color(&material.color)?;
        let specular_reflectance = self.compile_color(&material.reflection)?;
        Ok(MaterialParams::Dielectric {
            specular_transmittance,
            specular_reflectance,
            eta: material.ior,
            roughness,
            is_thin: true,
        })
    }

    pub(super) fn compile_coated_diffuse(
        &mut self,
        material: &Plastic,
        modifiers: InheritedModifiers,
    ) -> Result<MaterialParams, CompileError> {
        let roughness = self.compile_roughness(&material.roughness, None, material.distribution, modifiers)?;
        let diffuse_reflectance = self.compile_color(&material.color)?;
        let specular_reflectance = self.compile_color(&material.reflection)?;
        Ok(MaterialParams::CoatedDiffuse {
            diffuse_reflectance,
            specular_reflectance,
            is_nonlinear: material.nonlinear,
            roughness,
            coat_table_index: self.intern_coat_table(material.ior, &roughness),
        })
    }

    pub(super) fn compile_phong(
        &mut self,
        material: &Phong,
        variant: PhongVariant,
    ) -> Result<MaterialParams, CompileError> {
        let diffuse_reflectance = self.compile_color(&material.color)?;
        let specular_reflectance = self.compile_color(&material.specular)?;
        Ok(MaterialParams::Phong { diffuse_reflectance, specular_reflectance, exponent: material.exponent, variant })
    }

    /// Builds a leaf node. The BxDF is precomputed if no parameter varies over the surface.
    pub(super) fn compile_leaf_node(
        &mut self,
        params: MaterialParams,
        modifiers: InheritedModifiers,
    ) -> CompiledMaterial {
        let is_one_sided = modifiers.is_one_sided && !matches!(params, MaterialParams::Dielectric { .. });
        let mut representative_params = params;
        let (colors, roughness) = get_colors_and_roughness(&mut representative_params);
        let is_textured = |param: &TexturedParam| param.texture != INVALID_INDEX;
        let (has_textured_roughness, is_anisotropic) = roughness.map_or((false, false), |roughness| {
            (is_textured(&roughness.roughness_u) || is_textured(&roughness.roughness_v), roughness.is_anisotropic)
        });
        let mut is_spatially_varying =
            has_textured_roughness || is_anisotropic || modifiers.normal_mapping != NormalMapping::IDENTITY;
        // A texture can take any value, so white replaces it to keep its lobe in the flags.
        for color in colors.into_iter().filter(|color| is_textured(color)) {
            (*color, is_spatially_varying) = (TexturedParam { constant: Vec3::ONE, texture: INVALID_INDEX }, true);
        }
        let bxdf = representative_params.build_bxdf(&self.as_view(), &DUMMY_SURFACE_ATTRIBUTES);

        let mut lobe_flags = if has_textured_roughness { LobeFlags::ALL } else { bxdf.lobe_flags() };
        if let MaterialParams::Dielectric { roughness, is_thin: false, .. } = params {
            // Rough glass is specular where the surrounding medium matches its index, and rough elsewhere.
            let alpha = roughness.eval_alpha(&self.textures.as_view(), &DUMMY_SURFACE_ATTRIBUTES);
            lobe_flags =
                lobe_flags | MicrofacetDistribution::new(roughness.ndf_kind, alpha).lobe_flags() | LobeFlags::SPECULAR;
        }
        let node = if is_spatially_varying {
            self.params.push(params);
            MaterialNode::Textured {
                params_index: self.params.len() as u32 - 1,
                normal_mapping: modifiers.normal_mapping,
                is_one_sided,
            }
        } else {
            MaterialNode::Constant { bxdf, is_one_sided }
        };
        let has_null_lobe =
            lobe_flags.has_specular && matches!(params, MaterialParams::Dielectric { is_thin: true, .. });
        CompiledMaterial { node, opacity: 1.0.into(), lobe_flags, has_null_lobe }
    }

    fn compile_roughness(
        &mut self,
        roughness_u: &Texture,
        roughness_v: Option<&Texture>,
        distribution: scene::Distribution,
        modifiers: InheritedModifiers,
    ) -> Result<Roughness, CompileError> {
        let roughness_v = roughness_v.filter(|&roughness_v| roughness_v != roughness_u);
        let roughness_u = self.textures.add_textured_param(roughness_u, TextureUsage::Scalar)?;
        Ok(Roughness {
            roughness_u,
            roughness_v: roughness_v
                .map_or(Ok(roughness_u), |texture| self.textures.add_textured_param(texture, TextureUsage::Scalar))?,
            is_anisotropic: roughness_v.is_some(),
            is_pbr: modifiers.is_pbr,
            ndf_kind: match distribution {
                scene::Distribution::Ggx => NdfKind::Ggx,
                scene::Distribution::Beckmann => NdfKind::Beckmann,
            },
        })
    }

    fn intern_coat_table(&mut self, ior: f32, roughness: &Roughness) -> u32 {
        let alpha = (roughness.roughness_u.texture == INVALID_INDEX)
            .then(|| roughness.eval_alpha(&self.textures.as_view(), &DUMMY_SURFACE_ATTRIBUTES).x);
        let build_table = |alpha: f32| {
            let distribution = MicrofacetDistribution::new(roughness.ndf_kind, Vec2::splat(alpha));
            match roughness.is_pbr {
                true => CoatTransmittanceTable::new_lossless(ior, distribution),
                false => CoatTransmittanceTable::new(ior, distribution),
            }
        };
        let key = CoatTableKey {
            ior_bits: ior.to_bits(),
            ndf_kind: roughness.ndf_kind,
            alpha_bits: alpha.map(f32::to_bits),
            is_pbr: roughness.is_pbr,
        };
        *self.coat_table_offsets.entry(key).or_insert_with(|| {
            let offset = self.coat_tables.len() as u32;
            match alpha {
                Some(alpha) => self.coat_tables.push(build_table(alpha)),
                None => self
                    .coat_tables
                    .par_extend((0..COAT_LEVEL_COUNT).into_par_iter().map(compute_coat_level_alpha).map(build_table)),
            }
            offset
        })
    }
}

/// Returns the colour parameters and the roughness of `params`.
fn get_colors_and_roughness(params: &mut MaterialParams) -> (Vec<&mut TexturedParam>, Option<Roughness>) {
    match params {
        MaterialParams::Diffuse { color } => (vec![color], None),
        MaterialParams::Conductor { color, roughness, .. } => (vec![color], Some(*roughness)),
        MaterialParams::Dielectric {
            specular_transmittance: color,
            specular_reflectance: reflection,
            roughness,
            ..
        }
        | MaterialParams::CoatedDiffuse {
            diffuse_reflectance: color,
            specular_reflectance: reflection,
            roughness,
            ..
        } => (vec![color, reflection], Some(*roughness)),
        MaterialParams::Phong { diffuse_reflectance: color, specular_reflectance: specular, .. } => {
            (vec![color, specular], None)
        }
    }
}
