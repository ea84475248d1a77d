//! Materials: builds the BSDF at a surface interaction.

mod ior;
mod layered_params;
mod normal_mapping;
mod params;
mod wave_shading;

use glam::Vec3;
pub use ior::Ior;
pub use layered_params::LayeredParams;
pub use normal_mapping::NormalMapping;
pub use params::{COAT_LEVEL_COUNT, MaterialParams, Roughness, TexturedParam, compute_coat_level_alpha};

use super::bsdf::{Bsdf, Bxdf, CoatTransmittanceTable, LobeFlags};
use super::math::{INVALID_INDEX, ONE_MINUS_EPSILON};
use super::shape::{Geometry, SurfaceAttributes, SurfaceInteraction};
use super::texture::Textures;

/// The path state that a BSDF depends on.
#[derive(Clone, Copy, Debug, Default)]
pub struct MaterialEvalContext {
    /// The interior index of refraction over the exterior one, replacing the material's `eta`.
    pub eta_override: Option<f32>,
    /// In nanometres; 0 until the path has sampled one.
    pub wavelength: f32,
    /// Whether the path arrives on the side opposite the normal.
    pub is_backfacing: bool,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Material {
    pub root_node: MaterialNode,
    pub opacity: TexturedParam,
    pub ior: Ior,
    /// The union over all nodes and surface points.
    pub lobe_flags: LobeFlags,
    /// See [`Bsdf::clips_shading_normal`].
    pub clips_shading_normal: bool,
    /// Whether any part may be a smooth thin dielectric.
    pub has_null_lobe: bool,
    /// Whether it is the boundary of a solid dielectric.
    pub has_refractive_interior: bool,
    /// Whether any object with this material has a [`WaveSurface`](super::shape::WaveSurface).
    pub has_waves: bool,
}

/// A node of a material tree. Children index [`Materials::nodes`], and `params_index` indexes [`Materials::params`].
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum MaterialNode {
    /// The fast path for untextured materials.
    Constant {
        bxdf: Bxdf,
        is_one_sided: bool,
    },
    Textured {
        params_index: u32,
        normal_mapping: NormalMapping,
        is_one_sided: bool,
    },
    /// `params_index` indexes [`Materials::layered_params`] instead.
    Layered {
        params_index: u32,
        normal_mapping: NormalMapping,
        is_one_sided: bool,
    },
    /// `weight` is the fraction of the second child, before weighting by `opacities`.
    Blend {
        children: [u32; 2],
        weight: TexturedParam,
        opacities: [TexturedParam; 2],
    },
    TwoSided {
        front: u32,
        back: u32,
    },
}

/// All the materials of a scene.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Materials<'a> {
    pub materials: &'a [Material],
    pub nodes: &'a [MaterialNode],
    pub params: &'a [MaterialParams],
    pub layered_params: &'a [LayeredParams],
    pub coat_tables: &'a [CoatTransmittanceTable],
    pub textures: Textures<'a>,
}

impl Materials<'_> {
    /// Returns the BSDF of the opaque fraction of a surface. `u` selects among blended materials.
    #[inline]
    pub fn build_bsdf(
        &self,
        material: u32,
        geometry: &Geometry,
        interaction: &SurfaceInteraction,
        time: f32,
        context: MaterialEvalContext,
        u: f32,
    ) -> Bsdf {
        let material = &self.materials[material as usize];
        if material.has_waves {
            return self.build_wave_bsdf(material, geometry, interaction, time, context, u);
        }
        self.build_material_bsdf(material, geometry, interaction, time, context, u)
    }

    /// Returns the probability that a ray scatters at the surface instead of passing through it.
    #[inline]
    pub fn eval_opacity(&self, material: u32, geometry: &Geometry, interaction: &SurfaceInteraction, time: f32) -> f32 {
        let opacity = &self.materials[material as usize].opacity;
        match opacity.texture {
            INVALID_INDEX => opacity.constant.x,
            _ => opacity.eval_fraction(&self.textures, &geometry.compute_attributes(interaction, time)),
        }
    }

    #[inline]
    pub fn get_lobe_flags(&self, material: u32) -> LobeFlags {
        self.materials[material as usize].lobe_flags
    }

    #[inline]
    pub fn is_dispersive(&self, material: u32) -> bool {
        self.materials[material as usize].ior.is_dispersive
    }

    /// Returns the interior index of refraction at `wavelength` (0 for the nominal index), or 1 if the material does
    /// not refract.
    #[inline]
    pub fn eval_ior(&self, material: u32, wavelength: f32) -> f32 {
        self.materials[material as usize].ior.eval(wavelength)
    }

    #[inline(always)]
    fn build_material_bsdf(
        &self,
        material: &Material,
        geometry: &Geometry,
        interaction: &SurfaceInteraction,
        time: f32,
        context: MaterialEvalContext,
        u: f32,
    ) -> Bsdf {
        let mut bsdf = match material.root_node {
            MaterialNode::Constant { bxdf, is_one_sided } => build_base_bsdf(bxdf, is_one_sided, interaction),
            _ => self.build_bsdf_from_tree(&material.root_node, geometry, interaction, time, context.is_backfacing, u),
        };
        bsdf.clips_shading_normal = material.clips_shading_normal;
        if let Some(volume_eta) = bsdf.bxdf.get_volume_eta_mut() {
            match context.eta_override {
                Some(eta) => *volume_eta = eta,
                None => *volume_eta *= material.ior.eval_ratio_to_nominal(context.wavelength),
            }
        }
        bsdf
    }

    #[inline(never)]
    fn build_wave_bsdf(
        &self,
        material: &Material,
        geometry: &Geometry,
        interaction: &SurfaceInteraction,
        time: f32,
        context: MaterialEvalContext,
        u: f32,
    ) -> Bsdf {
        let shading = wave_shading::find_wave_shading(geometry, interaction, time);
        let shading_normal = shading.map_or(interaction.shading_normal, |shading| shading.normal);
        let interaction = SurfaceInteraction { shading_normal, ..*interaction };
        let mut bsdf = self.build_material_bsdf(material, geometry, &interaction, time, context, u);
        if let Some(shading) = &shading {
            wave_shading::apply_wave_roughness(&mut bsdf, shading);
        }
        bsdf
    }

    #[inline(never)]
    fn build_bsdf_from_tree(
        &self,
        root: &MaterialNode,
        geometry: &Geometry,
        interaction: &SurfaceInteraction,
        time: f32,
        is_backfacing: bool,
        mut u: f32,
    ) -> Bsdf {
        let attributes = geometry.compute_attributes(interaction, time);
        let mut node = root;
        loop {
            let child = match node {
                MaterialNode::Constant { bxdf, is_one_sided } => {
                    return build_base_bsdf(*bxdf, *is_one_sided, interaction);
                }
                MaterialNode::Textured { params_index, normal_mapping, is_one_sided } => {
                    let bxdf = self.params[*params_index as usize].build_bxdf(self, &attributes);
                    let shading_normal =
                        normal_mapping.compute_shading_normal(&self.textures, geometry, interaction, &attributes, time);
                    return Bsdf {
                        shading_normal,
                        tangent: attributes.dpdu,
                        ..build_base_bsdf(bxdf, *is_one_sided, interaction)
                    };
                }
                MaterialNode::Layered { params_index, normal_mapping, is_one_sided } => {
                    let params = &self.layered_params[*params_index as usize];
                    let textures = &self.textures;
                    let [shading_normal, coat_normal] =
                        [normal_mapping, &params.clearcoat_normal_mapping].map(|mapping| {
                            mapping.compute_shading_normal(textures, geometry, interaction, &attributes, time)
                        });
                    let base_kind = params.select_base(textures, &attributes, u);
                    let coat_normal = (coat_normal != shading_normal).then_some(coat_normal);
                    let layered = params.build_bxdf(textures, &attributes, base_kind, coat_normal);
                    let is_one_sided = *is_one_sided && !layered.base.is_transmissive();
                    return Bsdf {
                        shading_normal,
                        tangent: params.compute_tangent(textures, &attributes, interaction.shading_normal),
                        ..build_base_bsdf(Bxdf::Layered(layered), is_one_sided, interaction)
                    };
                }
                MaterialNode::TwoSided { front, back } => *if is_backfacing { back } else { front },
                MaterialNode::Blend { children, weight, opacities } => {
                    let first_probability = self.compute_first_child_probability(weight, opacities, &attributes);
                    let (child, u_remapped) = if u < first_probability {
                        (0, u / first_probability)
                    } else {
                        (1, (u - first_probability) / (1.0 - first_probability))
                    };
                    u = u_remapped.min(ONE_MINUS_EPSILON);
                    children[child]
                }
            };
            node = &self.nodes[child as usize];
        }
    }

    fn compute_first_child_probability(
        &self,
        weight: &TexturedParam,
        opacities: &[TexturedParam; 2],
        attributes: &SurfaceAttributes,
    ) -> f32 {
        let [weight, first_opacity, second_opacity] =
            [weight, &opacities[0], &opacities[1]].map(|param| param.eval_fraction(&self.textures, attributes));
        let first_weight = (1.0 - weight) * first_opacity;
        let second_weight = weight * second_opacity;
        if first_weight > 0.0 { first_weight / (first_weight + second_weight) } else { 0.0 }
    }
}

#[inline]
fn build_base_bsdf(bxdf: Bxdf, is_one_sided: bool, interaction: &SurfaceInteraction) -> Bsdf {
    Bsdf {
        bxdf,
        geometric_normal: interaction.geometric_normal,
        shading_normal: interaction.shading_normal,
        tangent: Vec3::ZERO,
        is_one_sided,
        clips_shading_normal: false,
    }
}
