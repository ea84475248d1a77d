//! Compiles materials into the kernel's buffers.

mod layered;
#[cfg(test)]
mod layered_tests;
mod params;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use glam::Vec3;

use super::CompileError;
use super::textures::{TextureBuffers, TextureUsage};
use crate::kernel::bsdf::{CoatTransmittanceTable, LobeFlags, NdfKind, PhongVariant};
use crate::kernel::material::{
    self as kernel, Ior, LayeredParams, MaterialNode, MaterialParams, Materials, NormalMapping,
};
use crate::kernel::math::INVALID_INDEX;
use crate::kernel::texture::rgb_to_scalar;
use crate::scene::material::{Blend, Glass, Mask, Metal, Pbr, Plastic, Sided, ThinGlass};
use crate::scene::texture::Mix;
use crate::scene::{Material, Texture};

/// Properties of a material that are independent of the surface point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MaterialFlags {
    /// The union of its lobe types over all surface points.
    pub lobe_flags: LobeFlags,
    /// Whether light may pass through undeflected.
    pub is_transparent: bool,
    pub is_dispersive: bool,
}

/// Owns the buffers behind [`Materials`]. Materials are numbered from 0 in the order in which they are added.
#[derive(Debug, Default)]
pub struct MaterialBuffers {
    materials: Vec<kernel::Material>,
    flags: Vec<MaterialFlags>,
    nodes: Vec<MaterialNode>,
    params: Vec<MaterialParams>,
    layered_params: Vec<LayeredParams>,
    coat_tables: Vec<CoatTransmittanceTable>,
    /// Offsets into `coat_tables`.
    coat_table_offsets: HashMap<CoatTableKey, u32>,
    pub(super) textures: TextureBuffers,
}

/// The parameters that determine a coat's transmittance table.
#[derive(Debug, PartialEq, Eq, Hash)]
struct CoatTableKey {
    ior_bits: u32,
    ndf_kind: NdfKind,
    /// `None` for textured roughness, which needs a table for each of `COAT_LEVEL_COUNT` alphas.
    alpha_bits: Option<u32>,
    is_pbr: bool,
}

/// Settings that wrapper materials pass down to the material that they wrap.
#[derive(Clone, Copy)]
struct InheritedModifiers {
    normal_mapping: NormalMapping,
    is_one_sided: bool,
    is_pbr: bool,
}

impl InheritedModifiers {
    const NONE: Self = Self { normal_mapping: NormalMapping::IDENTITY, is_one_sided: false, is_pbr: false };
}

/// A compiled material that has not been appended to the buffers yet.
struct CompiledMaterial {
    node: MaterialNode,
    opacity: Texture,
    lobe_flags: LobeFlags,
    has_null_lobe: bool,
}

impl MaterialBuffers {
    pub fn as_view(&self) -> Materials<'_> {
        let Self { materials, nodes, params, layered_params, coat_tables, textures, .. } = self;
        Materials { materials, nodes, params, layered_params, coat_tables, textures: textures.as_view() }
    }

    pub fn get_flags(&self, material: u32) -> MaterialFlags {
        self.flags[material as usize]
    }

    /// Applies the scene's `render.clip_shading_normals` to every material added so far.
    pub fn set_shading_normal_clipping(&mut self, is_enabled: bool) {
        self.materials.iter_mut().for_each(|material| material.clips_shading_normal = is_enabled);
    }

    /// Records that a surface with unresolved waves has `material`, which adds the lobes of their roughness and foam.
    pub fn enable_waves(&mut self, material: u32, has_foam: bool) {
        let compiled = &mut self.materials[material as usize];
        let flags = compiled.lobe_flags;
        let may_be_diffuse = has_foam || !compiled.has_refractive_interior;
        compiled.has_waves = true;
        compiled.lobe_flags = flags
            | LobeFlags {
                has_specular: compiled.has_refractive_interior,
                has_glossy: true,
                has_diffuse: may_be_diffuse,
            };
        self.flags[material as usize].lobe_flags = compiled.lobe_flags;
    }

    /// Returns one warning per missing image file.
    pub fn warnings(&self) -> &[String] {
        self.textures.warnings()
    }

    /// Adds a texture that is used as a colour, such as an emission.
    pub fn add_texture(&mut self, texture: &Texture) -> Result<u32, CompileError> {
        self.textures.add_texture(texture, TextureUsage::Color)
    }

    /// Adds a valid material and returns its index.
    pub fn add_material(&mut self, material: &Material) -> Result<u32, CompileError> {
        let CompiledMaterial { node, opacity, lobe_flags, has_null_lobe } =
            self.compile_material(material, InheritedModifiers::NONE)?;
        let opacity = self.textures.add_textured_param(&opacity, TextureUsage::Opacity)?;
        let has_alpha = opacity.texture != INVALID_INDEX || opacity.constant.x < 1.0;

        let interior = material.interior();
        let nominal_ior = interior.and_then(|interior| interior.ior);
        let curve = interior.and_then(|interior| interior.curve);
        let coefficients = curve.unwrap_or_default();
        let ior = Ior {
            nominal: nominal_ior.unwrap_or(1.0),
            is_dispersive: curve.is_some(),
            cauchy_coefficients: coefficients.cauchy,
            sellmeier_b: Vec3::from(coefficients.strength),
            sellmeier_c: Vec3::from(coefficients.resonance),
        };
        self.flags.push(MaterialFlags {
            lobe_flags,
            is_transparent: has_alpha || has_null_lobe,
            is_dispersive: ior.is_dispersive,
        });
        self.materials.push(kernel::Material {
            root_node: node,
            opacity,
            ior,
            lobe_flags,
            clips_shading_normal: false,
            has_null_lobe,
            has_refractive_interior: nominal_ior.is_some(),
            has_waves: false,
        });
        Ok(self.materials.len() as u32 - 1)
    }

    fn compile_material(
        &mut self,
        material: &Material,
        modifiers: InheritedModifiers,
    ) -> Result<CompiledMaterial, CompileError> {
        let params = match material {
            Material::Diffuse(diffuse) => MaterialParams::Diffuse { color: self.compile_color(&diffuse.color)? },
            Material::Mirror(mirror) => self.compile_mirror(mirror, modifiers)?,
            Material::Metal(metal) => self.compile_conductor(metal, modifiers)?,
            Material::Glass(glass) if is_index_matched(glass) => return self.compile_null_material(),
            Material::Glass(glass) => self.compile_dielectric(glass, modifiers)?,
            Material::ThinGlass(thin_glass) => self.compile_thin_dielectric(thin_glass, modifiers)?,
            Material::Plastic(plastic) => self.compile_coated_diffuse(plastic, modifiers)?,
            Material::Phong(phong) => self.compile_phong(phong, PhongVariant::Phong)?,
            Material::BlinnPhong(phong) => self.compile_phong(phong, PhongVariant::BlinnPhong)?,
            Material::Invisible(_) => return self.compile_null_material(),
            Material::Pbr(pbr) if pbr.is_layered() => return self.compile_layered(pbr, modifiers),
            Material::Pbr(pbr) => {
                return self
                    .compile_material(&convert_pbr_to_blend(pbr), InheritedModifiers { is_pbr: true, ..modifiers });
            }
            Material::Blend(blend) => return self.compile_blend(blend, modifiers),
            Material::Sided(sided) => return self.compile_sided(sided, modifiers),
            Material::Mask(Mask { material, opacity: amount }) => {
                let compiled = self.compile_material(material, modifiers)?;
                return Ok(CompiledMaterial {
                    opacity: build_mix_texture(0.0.into(), compiled.opacity, amount),
                    ..compiled
                });
            }
            Material::Bump(bump) => {
                let height = self.textures.add_texture(&bump.height, TextureUsage::Scalar)?;
                let finite_difference_steps = self.textures.as_view().compute_finite_difference_steps(height);
                let normal_mapping = NormalMapping {
                    bump_map: height,
                    bump_scale: bump.scale,
                    finite_difference_steps,
                    ..modifiers.normal_mapping
                };
                let is_constant_height = finite_difference_steps == [f32::INFINITY; 2];
                return self.compile_material(
                    &bump.material,
                    if is_constant_height { modifiers } else { InheritedModifiers { normal_mapping, ..modifiers } },
                );
            }
            Material::NormalMap(normal_map) => {
                let normals = self.textures.add_texture(&normal_map.normals, TextureUsage::Normal)?;
                let normal_mapping = NormalMapping {
                    normal_map: normals,
                    normal_map_strength: normal_map.strength,
                    ..modifiers.normal_mapping
                };
                return self.compile_material(&normal_map.material, InheritedModifiers { normal_mapping, ..modifiers });
            }
        };
        Ok(self.compile_leaf_node(params, modifiers))
    }

    /// Returns a material with zero opacity. If its BSDF is evaluated, it transmits light without deflection.
    fn compile_null_material(&mut self) -> Result<CompiledMaterial, CompileError> {
        let params =
            self.compile_thin_dielectric(&ThinGlass { ior: 1.0, ..ThinGlass::default() }, InheritedModifiers::NONE)?;
        Ok(CompiledMaterial {
            opacity: 0.0.into(),
            lobe_flags: LobeFlags::NONE,
            has_null_lobe: false,
            ..self.compile_leaf_node(params, InheritedModifiers::NONE)
        })
    }

    fn compile_blend(
        &mut self,
        blend: &Blend,
        modifiers: InheritedModifiers,
    ) -> Result<CompiledMaterial, CompileError> {
        let amount = self.textures.add_textured_param(&blend.amount, TextureUsage::Scalar)?;
        match rgb_to_scalar(amount.constant.into()) {
            _ if amount.texture != INVALID_INDEX => {}
            ..=0.0 => return self.compile_material(&blend.a, modifiers),
            1.0.. => return self.compile_material(&blend.b, modifiers),
            _ => {}
        }
        let a = self.compile_material(&blend.a, modifiers)?;
        let b = self.compile_material(&blend.b, modifiers)?;
        let opacities = [
            self.textures.add_textured_param(&a.opacity, TextureUsage::Opacity)?,
            self.textures.add_textured_param(&b.opacity, TextureUsage::Opacity)?,
        ];
        let node = MaterialNode::Blend {
            children: [self.push_node(a.node), self.push_node(b.node)],
            weight: amount,
            opacities,
        };
        Ok(CompiledMaterial {
            node,
            opacity: build_mix_texture(a.opacity, b.opacity, &blend.amount),
            lobe_flags: a.lobe_flags | b.lobe_flags,
            has_null_lobe: a.has_null_lobe || b.has_null_lobe,
        })
    }

    fn compile_sided(
        &mut self,
        sided: &Sided,
        modifiers: InheritedModifiers,
    ) -> Result<CompiledMaterial, CompileError> {
        let Some(back) = &sided.back else {
            return self.compile_material(&sided.front, InheritedModifiers { is_one_sided: true, ..modifiers });
        };
        let front = self.compile_material(&sided.front, modifiers)?;
        let back = self.compile_material(back, modifiers)?;
        let node = MaterialNode::TwoSided { front: self.push_node(front.node), back: self.push_node(back.node) };
        Ok(CompiledMaterial {
            node,
            lobe_flags: front.lobe_flags | back.lobe_flags,
            has_null_lobe: front.has_null_lobe || back.has_null_lobe,
            ..front
        })
    }

    fn push_node(&mut self, node: MaterialNode) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }
}

fn build_mix_texture(a: Texture, b: Texture, amount: &Texture) -> Texture {
    Texture::Mix(Box::new(Mix { a, b, amount: amount.clone(), cutoff: None }))
}

fn is_index_matched(glass: &Glass) -> bool {
    glass.outside_ior == Some(glass.ior) && glass.dispersion.is_none() && glass.color == 1.0.into()
}

/// Returns the blend of plastic, glass and metal that the glTF metallic-roughness model defines.
fn convert_pbr_to_blend(pbr: &Pbr) -> Material {
    let blend =
        |a, b, amount: &Texture| Material::Blend(Blend { a: Box::new(a), b: Box::new(b), amount: amount.clone() });
    let color = || pbr.color.clone();
    let roughness = || pbr.roughness.clone();
    let ior = pbr.ior;
    let opaque = Material::Plastic(Plastic { color: color(), roughness: roughness(), ior, ..Plastic::default() });
    let transmissive = if pbr.thin {
        Material::ThinGlass(ThinGlass { color: color(), roughness: roughness(), ior, ..ThinGlass::default() })
    } else {
        Material::Glass(Glass {
            color: color(),
            roughness: roughness(),
            ior,
            dispersion: pbr.dispersion,
            ..Glass::default()
        })
    };
    let metal = Material::Metal(Metal { color: color(), roughness: roughness(), ..Metal::default() });
    blend(blend(opaque, transmissive, &pbr.transmission), metal, &pbr.metallic)
}
