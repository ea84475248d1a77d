//! Converts an MTL material to the closest physically based material.

use std::ops::RangeInclusive;

use glam::Vec3;

use super::mtl::MtlMaterial;
use crate::formats::color::{build_scaled_texture, convert_transmission_color};
use crate::scene::material::{Blend, Bump, Glass, Mask, Mirror, NormalMap, Pbr, Phong, Plastic, ThinGlass};
use crate::scene::texture::{Channel, ImageTexture};
use crate::scene::{Material, Texture};

/// MTL height maps have no unit, so a height of 1 is this fraction of the mesh's bounding-box diagonal.
const BUMP_HEIGHT_FRACTION: f32 = 0.002;
/// The largest `Ns` that the format allows. It maps to zero roughness.
const MAX_SPECULAR_EXPONENT: f32 = 1000.0;
/// A grey `Tf` below this value is interpreted as 1 - transmittance.
const MAX_INVERTED_FILTER: f32 = 0.25;
const DEFAULT_DIFFUSE_REFLECTANCE: f32 = 0.8;
/// An `Ni` outside this range is replaced by [`DEFAULT_IOR`].
const VALID_IOR_RANGE: RangeInclusive<f32> = 0.1..=10.0;
const DEFAULT_IOR: f32 = 1.5;

impl MtlMaterial {
    /// Returns the material. `mesh_diagonal`, the length of the bounding-box diagonal, scales the bump map.
    pub fn to_material(&self, mesh_diagonal: f32) -> Material {
        let mut material =
            if self.is_refractive() { self.build_dielectric_material() } else { self.build_surface_material() };
        if let Some(map) = self.texture_maps.get("norm") {
            let normals = map.image.clone().into();
            material =
                Material::NormalMap(NormalMap { material: material.into(), normals, strength: map.bump_multiplier });
        } else if let Some(map) = self.texture_maps.get("bump") {
            let height = map.image.clone().into();
            let scale = map.bump_multiplier * BUMP_HEIGHT_FRACTION * mesh_diagonal;
            material = Material::Bump(Bump { material: material.into(), height, scale });
        }
        let opacity = if self.is_refractive() { 1.0 } else { self.get_opacity() };
        if opacity < 1.0 || self.texture_maps.contains_key("d") {
            let opacity = build_scaled_texture(self.get_opacity_image(), Vec3::splat(opacity));
            material = Material::Mask(Mask { material: material.into(), opacity });
        }
        material
    }

    pub fn build_emission_texture(&self) -> Option<Texture> {
        (self.get_color("ke", 0.0) != Vec3::ZERO || self.texture_maps.contains_key("ke"))
            .then(|| self.build_texture("ke", 0.0))
    }

    /// Returns whether `Tf` is interpreted as 1 - transmittance. Exporters use both conventions, and nearly black glass
    /// is rarely intended.
    pub fn has_inverted_transmission_filter(&self) -> bool {
        let filter = self.get_color("tf", 1.0);
        self.is_refractive() && is_achromatic(filter) && filter.x < MAX_INVERTED_FILTER
    }

    fn is_refractive(&self) -> bool {
        // Maya writes `illum 4` for everything.
        let has_refractive_model = matches!(self.get_illumination_model(), 6 | 7)
            || (self.get_illumination_model() == 4 && self.get_opacity() < 1.0);
        has_refractive_model && !self.is_principled
    }

    fn build_dielectric_material(&self) -> Material {
        let filter = self.get_color("tf", 1.0);
        let color =
            build_scaled_texture(None, if self.has_inverted_transmission_filter() { 1.0 - filter } else { filter });
        let roughness = self.get_scalar("pr").map_or(0.0, |roughness| roughness.min(1.0).powi(2)).into();
        match self.get_ior() {
            1.0 => Material::ThinGlass(ThinGlass { color, roughness, ..ThinGlass::default() }),
            ior => Material::Glass(Glass { ior, color, roughness, ..Glass::default() }),
        }
    }

    fn build_surface_material(&self) -> Material {
        let color = self.build_texture("kd", DEFAULT_DIFFUSE_REFLECTANCE);
        let exponent = self.get_scalar("ns").unwrap_or(MAX_SPECULAR_EXPONENT).min(MAX_SPECULAR_EXPONENT);
        // Walter et al. 2007, section 5.2: alpha = sqrt(2 / (exponent + 2)) matches a Phong exponent.
        let alpha = if exponent == MAX_SPECULAR_EXPONENT { 0.0 } else { (2.0 / (exponent + 2.0)).sqrt() };
        let is_metal = self.is_principled && matches!(self.get_illumination_model(), 3 | 6);
        if is_metal
            || ["pr", "pm"].iter().any(|key| self.values.contains_key(key) || self.texture_maps.contains_key(key))
        {
            let metallic = self.get_scalar("ka").filter(|_| is_metal).unwrap_or(0.0).min(1.0);
            let roughness =
                if self.is_principled { 1.0 - (exponent / MAX_SPECULAR_EXPONENT).sqrt() } else { alpha.sqrt() };
            return Material::Pbr(convert_transmission_color(Pbr {
                color,
                metallic: self.build_texture("pm", metallic),
                roughness: self.build_texture("pr", roughness),
                transmission: self.get_color("tf", 0.0).max_element().min(1.0).into(),
                ior: self.get_ior(),
                ..Pbr::default()
            }));
        }
        let specular = self.get_color("ks", 0.0).min(Vec3::ONE);
        match self.get_illumination_model() {
            _ if specular == Vec3::ZERO && !self.texture_maps.contains_key("ks") => Material::diffuse(color),
            3 | 5 | 8 if specular != Vec3::ZERO => {
                let mirror_weight = specular.max_element();
                let tint = build_scaled_texture(self.get_image("ks"), specular / mirror_weight);
                let mirror = Material::Mirror(Mirror { color: tint, roughness: alpha.into(), ..Mirror::default() });
                Material::Blend(Blend {
                    a: Material::diffuse(color).into(),
                    b: mirror.into(),
                    amount: mirror_weight.into(),
                })
            }
            model if model < 2 || exponent == 0.0 => Material::diffuse(color),
            // Blender's `Ks 0.5` is a full-strength dielectric coat, not a reflectance of 0.5.
            _ if is_achromatic(specular) => {
                let coat = if specular == Vec3::ZERO { Vec3::ONE } else { (2.0 * specular).min(Vec3::ONE) };
                let reflection = build_scaled_texture(self.get_image("ks"), coat);
                Material::Plastic(Plastic { color, reflection, roughness: alpha.into(), ..Plastic::default() })
            }
            _ => Material::BlinnPhong(Phong { color, specular: self.build_texture("ks", 0.0), exponent }),
        }
    }

    fn get_illumination_model(&self) -> u32 {
        self.get_scalar("illum").map_or(2, |model| model as u32)
    }

    fn get_ior(&self) -> f32 {
        self.get_scalar("ni").filter(|ior| VALID_IOR_RANGE.contains(ior)).unwrap_or(DEFAULT_IOR)
    }

    fn get_opacity(&self) -> f32 {
        // `Tr 1` is ignored: it comes from exporters that use `Tr` for opacity.
        let from_transparency =
            self.get_scalar("tr").filter(|&transparency| transparency < 1.0).map(|transparency| 1.0 - transparency);
        self.get_scalar("d").or(from_transparency).unwrap_or(1.0).min(1.0)
    }

    fn get_opacity_image(&self) -> Option<ImageTexture> {
        let mut image = self.get_image("d")?;
        if self.texture_maps.get("kd").is_some_and(|color| color.image.file == image.file) {
            image.channel.get_or_insert(Channel::Alpha);
        }
        Some(image)
    }

    /// Returns the value of `key` times its texture map. A zero value with a map counts as 1, because exporters often
    /// leave it unset.
    fn build_texture(&self, key: &str, default: f32) -> Texture {
        match self.get_image(key) {
            Some(image) if self.get_color(key, 0.0) == Vec3::ZERO => image.into(),
            image => build_scaled_texture(image, self.get_color(key, default)),
        }
    }

    fn get_image(&self, key: &str) -> Option<ImageTexture> {
        self.texture_maps.get(key).map(|map| map.image.clone())
    }

    fn get_color(&self, key: &str, default: f32) -> Vec3 {
        self.values.get(key).copied().unwrap_or(Vec3::splat(default))
    }

    fn get_scalar(&self, key: &str) -> Option<f32> {
        self.values.get(key).map(|value| value.x)
    }
}

fn is_achromatic(color: Vec3) -> bool {
    color == Vec3::splat(color.x)
}
