//! glTF materials.

use std::borrow::Cow;

use glam::Vec3;

use super::document::Document;
use super::file::GltfFile;
use super::layers::{MAX_IOR, import_layers, interpolate_scalars};
use super::material_json::{self as json, AlphaMode, SpecularGlossiness, TextureInfo};
use super::primitive::VertexColors;
use super::texture::{TextureLoader, VertexInputs};
use super::value::Integer;
use crate::formats::asset::{ParseResult, quote_excerpt};
use crate::formats::color::convert_transmission_color;
use crate::scene::material::{Dispersion, Mask, NormalMap, Pbr};
use crate::scene::texture::{Channel, Mix};
use crate::scene::{Material, Texture};

/// `KHR_materials_dispersion` stores 20 / Abbe number.
const ABBE_NUMBER_AT_UNIT_DISPERSION: f32 = 20.0;
/// The reflectance at normal incidence for the default index of refraction, 1.5.
const DEFAULT_REFLECTANCE: f32 = 0.04;

pub(super) struct ImportedMaterial {
    pub material: Material,
    pub emission: Option<Texture>,
    /// Whether the emitted radiance exceeds 1. Dimmer emitters, such as labels and screens, do not light a scene.
    pub is_light_source: bool,
    /// The absorption coefficient of the interior, per unit length.
    pub absorption: Option<Vec3>,
    pub vertex_inputs: VertexInputs,
    /// Whether a texture other than the emission uses an image embedded in the glTF file.
    pub has_embedded_images: bool,
    pub warnings: Vec<String>,
}

/// The base colour and alpha of either workflow.
struct BaseColor<'a> {
    factor: [f32; 4],
    texture: &'a Option<TextureInfo>,
    vertex_colors: VertexColors,
}

/// Converts and validates a material at `time`, or without animation if it is `None`. `vertex_colors` multiply the base
/// colour. `medium` is the name of the interior medium, used if the material absorbs.
pub(super) fn import_material(
    file: &GltfFile,
    index: Integer,
    vertex_colors: VertexColors,
    medium: Option<&str>,
    time: Option<f64>,
) -> ParseResult<ImportedMaterial> {
    let document = &file.document;
    let source = document.root.materials.get(index)?;
    let name = quote_excerpt(&document.material_names[index.0]);
    let source = time.map_or(Ok(Cow::Borrowed(source)), |time| {
        file.animation.eval_object(document, source, &format!("/materials/{index}"), time)
    });
    let mut imported = (source.and_then(|source| convert_material(document, &source, vertex_colors, medium)))
        .map_err(|cause| format!("material {name}: {cause}"))?;
    let validation = imported
        .material
        .validate("")
        .and(imported.emission.iter().try_for_each(|emission| emission.validate(".emission")));
    validation.map_err(|error| format!("material {name}{error}"))?;
    imported.warnings.dedup();
    for warning in &mut imported.warnings {
        *warning = format!("{}: material {name} {warning}", document.path.display());
    }
    Ok(imported)
}

pub(super) fn is_material_animated(file: &GltfFile, index: Integer) -> bool {
    file.animation.find_nested_tracks(&format!("/materials/{index}")).next().is_some()
}

/// Cycles emits from both sides of a face regardless of back-face culling, so a file from Blender is always two-sided.
/// The back of an unlit surface would be black otherwise.
pub(super) fn has_two_sided_emission(file: &GltfFile, index: Integer, source: &json::Material) -> bool {
    let is_emissive = source.emissive_factor != [0.0; 3]
        || file.animation.get_track(&format!("/materials/{index}/emissiveFactor")).is_some();
    source.extensions.unlit.is_some() || is_emissive && (source.double_sided || file.document.is_from_blender())
}

fn convert_material(
    document: &Document,
    source: &json::Material,
    vertex_colors: VertexColors,
    medium: Option<&str>,
) -> ParseResult<ImportedMaterial> {
    let mut textures = TextureLoader::new(document);
    let extensions = &source.extensions;
    let is_unlit = extensions.unlit.is_some();
    let base = &source.pbr_metallic_roughness;
    let base_color = match extensions.specular_glossiness.as_ref().filter(|_| !is_unlit) {
        Some(workflow) => {
            BaseColor { factor: workflow.diffuse_factor, texture: &workflow.diffuse_texture, vertex_colors }
        }
        None => BaseColor { factor: base.base_color_factor, texture: &base.base_color_texture, vertex_colors },
    };
    let mut material = Material::diffuse(0.0);
    let mut absorption = None;
    if !is_unlit {
        let normals = textures.load_vectors(&source.normal_texture)?;
        let mut pbr = Pbr::default();
        match &extensions.specular_glossiness {
            Some(workflow) => import_specular_glossiness(&mut pbr, workflow, &mut textures)?,
            None => import_metallic_roughness(&mut pbr, source, document.is_from_blender(), &mut textures)?,
        }
        pbr.color = base_color.load_color(&mut textures)?;
        absorption = (extensions.volume.as_ref().filter(|_| pbr.is_refractive_volume()))
            .map(|volume| compute_absorption(volume, document.is_from_blender()))
            .filter(|&absorption| absorption != Vec3::ZERO);
        pbr.medium = absorption.and(medium).map(str::to_owned);
        material = Material::Pbr(convert_transmission_color(pbr));
        if let Some(normals) = normals {
            let strength = source.normal_texture.as_ref().and_then(|info| info.scale).unwrap_or(1.0);
            material = Material::NormalMap(NormalMap { material: material.into(), normals, strength });
        }
    }
    let opacity = base_color.load_opacity(source, &mut textures)?;
    if opacity != 1.0.into() {
        material = Material::Mask(Mask { material: material.into(), opacity });
    }
    let has_embedded_images = textures.has_embedded_images;
    let radiance = Vec3::from(source.emissive_factor) * extensions.emissive_strength.emissive_strength;
    let emission = match radiance {
        _ if is_unlit => Some(base_color.load_color(&mut textures)?),
        Vec3::ZERO => None,
        _ => Some(textures.load_color(&source.emissive_texture, radiance)?),
    };
    Ok(ImportedMaterial {
        material,
        emission: emission.filter(|emission| *emission != 0.0.into()),
        is_light_source: !is_unlit && radiance.max_element() > 1.0,
        absorption,
        vertex_inputs: textures.vertex_inputs,
        has_embedded_images,
        warnings: textures.warnings,
    })
}

impl BaseColor<'_> {
    fn load_color(&self, textures: &mut TextureLoader) -> ParseResult<Texture> {
        let color = textures.load_color(self.texture, Vec3::from_slice(&self.factor))?;
        Ok(match self.vertex_colors {
            VertexColors::None => color,
            _ => Texture::Product(vec![color, Texture::VertexColor]),
        })
    }

    fn load_opacity(&self, source: &json::Material, textures: &mut TextureLoader) -> ParseResult<Texture> {
        let cutoff = match source.alpha_mode {
            AlphaMode::Opaque => return Ok(1.0.into()),
            AlphaMode::Mask => Some(source.alpha_cutoff),
            AlphaMode::Blend => None,
        };
        let mut alpha = textures.load_scalar(self.texture, Channel::Alpha, self.factor[3])?;
        if self.vertex_colors == VertexColors::Rgba {
            alpha = Texture::Product(vec![alpha, Texture::VertexAlpha]);
        }
        Ok(match cutoff {
            None => alpha,
            Some(cutoff) if alpha.constant().is_some() => f32::from(self.factor[3] >= cutoff).into(),
            Some(_) => Texture::Mix(Box::new(Mix { amount: alpha, cutoff, ..Mix::default() })),
        })
    }
}

fn import_metallic_roughness(
    pbr: &mut Pbr,
    source: &json::Material,
    is_from_blender: bool,
    textures: &mut TextureLoader,
) -> ParseResult<()> {
    let extensions = &source.extensions;
    import_layers(pbr, extensions, textures)?;
    let base = &source.pbr_metallic_roughness;
    pbr.metallic = textures.load_scalar(&base.metallic_roughness_texture, Channel::Blue, base.metallic_factor)?;
    pbr.roughness = textures.load_scalar(&base.metallic_roughness_texture, Channel::Green, base.roughness_factor)?;
    let transmission = &extensions.transmission;
    pbr.transmission =
        textures.load_scalar(&transmission.transmission_texture, Channel::Red, transmission.transmission_factor)?;
    // The specification uses 0 for an infinite index of refraction.
    pbr.ior = if extensions.ior.ior == 0.0 { MAX_IOR } else { extensions.ior.ior.min(MAX_IOR) };
    // Blender renders all glass as solid, but exports a volume only for materials that were set up for it.
    let is_thin = extensions.volume.as_ref().map_or(!is_from_blender, |volume| volume.thickness_factor <= 0.0);
    pbr.thin = is_thin && transmission.transmission_factor > 0.0;
    let dispersion = extensions.dispersion.dispersion;
    pbr.dispersion = (dispersion > 0.0).then(|| Dispersion::Abbe(ABBE_NUMBER_AT_UNIT_DISPERSION / dispersion));
    Ok(())
}

/// The specular colour of this workflow is the reflectance at normal incidence, so it becomes a tinted dielectric.
fn import_specular_glossiness(
    pbr: &mut Pbr,
    workflow: &SpecularGlossiness,
    textures: &mut TextureLoader,
) -> ParseResult<()> {
    let texture = &workflow.specular_glossiness_texture;
    pbr.specular_color = textures.load_color(texture, Vec3::from(workflow.specular_factor) / DEFAULT_REFLECTANCE)?;
    pbr.roughness =
        interpolate_scalars([1.0, 0.0], textures.load_scalar(texture, Channel::Alpha, workflow.glossiness_factor)?);
    Ok(())
}

fn compute_absorption(volume: &json::Volume, is_from_blender: bool) -> Vec3 {
    let transmittance = Vec3::from(volume.attenuation_color).clamp(Vec3::splat(f32::MIN_POSITIVE), Vec3::ONE);
    // Blender exports its absorption node's parameters unconverted, and Cycles uses density × (1 - colour). glTF
    // specifies -ln(colour) / distance.
    let optical_depth = if is_from_blender { 1.0 - transmittance } else { transmittance.map(f32::ln).abs() };
    optical_depth / volume.attenuation_distance
}
