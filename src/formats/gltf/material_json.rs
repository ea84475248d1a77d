//! The JSON objects of glTF materials and their extensions.

use serde::Deserialize;

use super::value::Integer;

/// Declares JSON objects with the specification's default beside each field.
macro_rules! declare_json_objects {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $kind:ty = $default:expr,)* })*) => {$(
        #[derive(Clone, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(super) struct $name {
            $($(#[$attribute])* pub $field: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    )*};
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TextureInfo {
    pub index: Integer,
    #[serde(default)]
    pub tex_coord: Integer,
    /// The strength of a normal map.
    pub scale: Option<f32>,
    #[serde(default)]
    pub extensions: TextureInfoExtensions,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum AlphaMode {
    Mask,
    Blend,
    #[serde(other)]
    Opaque,
}

declare_json_objects! {
    TextureInfoExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: Option<TextureTransform> = None,
    }

    TextureTransform {
        offset: [f32; 2] = [0.0; 2],
        rotation: f32 = 0.0,
        scale: [f32; 2] = [1.0; 2],
        tex_coord: Option<Integer> = None,
    }

    Material {
        name: Option<String> = None,
        pbr_metallic_roughness: MetallicRoughness = MetallicRoughness::default(),
        normal_texture: Option<TextureInfo> = None,
        emissive_factor: [f32; 3] = [0.0; 3],
        emissive_texture: Option<TextureInfo> = None,
        alpha_mode: AlphaMode = AlphaMode::Opaque,
        alpha_cutoff: f32 = 0.5,
        double_sided: bool = false,
        extensions: MaterialExtensions = MaterialExtensions::default(),
    }

    MetallicRoughness {
        base_color_factor: [f32; 4] = [1.0; 4],
        base_color_texture: Option<TextureInfo> = None,
        metallic_factor: f32 = 1.0,
        roughness_factor: f32 = 1.0,
        metallic_roughness_texture: Option<TextureInfo> = None,
    }

    MaterialExtensions {
        #[serde(rename = "KHR_materials_anisotropy")]
        anisotropy: Option<Anisotropy> = None,
        #[serde(rename = "KHR_materials_clearcoat")]
        clearcoat: Option<Clearcoat> = None,
        #[serde(rename = "KHR_materials_diffuse_transmission")]
        diffuse_transmission: Option<DiffuseTransmission> = None,
        #[serde(rename = "KHR_materials_dispersion")]
        dispersion: Dispersion = Dispersion::default(),
        #[serde(rename = "KHR_materials_emissive_strength")]
        emissive_strength: EmissiveStrength = EmissiveStrength::default(),
        #[serde(rename = "KHR_materials_ior")]
        ior: Ior = Ior::default(),
        #[serde(rename = "KHR_materials_iridescence")]
        iridescence: Option<Iridescence> = None,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        specular_glossiness: Option<SpecularGlossiness> = None,
        #[serde(rename = "KHR_materials_sheen")]
        sheen: Option<Sheen> = None,
        #[serde(rename = "KHR_materials_specular")]
        specular: Option<Specular> = None,
        #[serde(rename = "KHR_materials_transmission")]
        transmission: Transmission = Transmission::default(),
        #[serde(rename = "KHR_materials_unlit")]
        unlit: Option<Unlit> = None,
        #[serde(rename = "KHR_materials_volume")]
        volume: Option<Volume> = None,
    }

    Anisotropy {
        anisotropy_strength: f32 = 0.0,
        anisotropy_rotation: f32 = 0.0,
        anisotropy_texture: Option<TextureInfo> = None,
    }

    Clearcoat {
        clearcoat_factor: f32 = 0.0,
        clearcoat_texture: Option<TextureInfo> = None,
        clearcoat_roughness_factor: f32 = 0.0,
        clearcoat_roughness_texture: Option<TextureInfo> = None,
        clearcoat_normal_texture: Option<TextureInfo> = None,
    }

    DiffuseTransmission {
        diffuse_transmission_factor: f32 = 0.0,
        diffuse_transmission_texture: Option<TextureInfo> = None,
        diffuse_transmission_color_factor: [f32; 3] = [1.0; 3],
        diffuse_transmission_color_texture: Option<TextureInfo> = None,
    }

    Dispersion {
        dispersion: f32 = 0.0,
    }

    EmissiveStrength {
        emissive_strength: f32 = 1.0,
    }

    Ior {
        ior: f32 = 1.5,
    }

    Iridescence {
        iridescence_factor: f32 = 0.0,
        iridescence_texture: Option<TextureInfo> = None,
        iridescence_ior: f32 = 1.3,
        iridescence_thickness_minimum: f32 = 100.0,
        iridescence_thickness_maximum: f32 = 400.0,
        iridescence_thickness_texture: Option<TextureInfo> = None,
    }

    SpecularGlossiness {
        diffuse_factor: [f32; 4] = [1.0; 4],
        diffuse_texture: Option<TextureInfo> = None,
        specular_factor: [f32; 3] = [1.0; 3],
        glossiness_factor: f32 = 1.0,
        specular_glossiness_texture: Option<TextureInfo> = None,
    }

    Sheen {
        sheen_color_factor: [f32; 3] = [0.0; 3],
        sheen_color_texture: Option<TextureInfo> = None,
        sheen_roughness_factor: f32 = 0.0,
        sheen_roughness_texture: Option<TextureInfo> = None,
    }

    Specular {
        specular_factor: f32 = 1.0,
        specular_texture: Option<TextureInfo> = None,
        specular_color_factor: [f32; 3] = [1.0; 3],
        specular_color_texture: Option<TextureInfo> = None,
    }

    Transmission {
        transmission_factor: f32 = 0.0,
        transmission_texture: Option<TextureInfo> = None,
    }

    Unlit {}

    Volume {
        thickness_factor: f32 = 0.0,
        attenuation_distance: f32 = f32::INFINITY,
        attenuation_color: [f32; 3] = [1.0; 3],
    }
}
