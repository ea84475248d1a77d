//! The settings of each kind of material.

use serde::{Deserialize, Serialize};

use super::{Conductor, Dispersion, Material};
use crate::scene::Texture;

/// Declares a material's settings with each default beside its field.
macro_rules! declare_material_settings {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty = $default:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}

/// The microfacet normal distribution.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Distribution {
    /// Trowbridge-Reitz, whose highlights have long tails.
    #[default]
    Ggx,
    /// Gaussian slopes, whose highlights have short tails.
    Beckmann,
}

declare_material_settings! {
    /// A Lambertian surface.
    Diffuse {
        /// The fraction of light reflected. Default: 0.5.
        color: Texture = 0.5.into(),
    }
}

declare_material_settings! {
    /// A reflector whose reflectance is independent of angle.
    Mirror {
        /// The fraction of light reflected. Default: 1.
        color: Texture = 1.0.into(),
        /// Microfacet alpha: 0 is smooth, 0.1 satin, 0.5 dull. Default: 0.
        roughness: Texture = 0.0.into(),
        /// Alpha along v, for a brushed look; `roughness` is then along u. Default: the same.
        roughness_v: Option<Texture> = None,
        /// Default: `Ggx`.
        distribution: Distribution = Distribution::Ggx,
    }
}

declare_material_settings! {
    /// A Cook-Torrance conductor.
    Metal {
        /// The metal, for exact Fresnel reflection: `Gold`, or `Complex(eta: .., k: ..)`. Default: none.
        conductor: Option<Conductor> = None,
        /// A tint on `conductor`; without one, the reflectance at normal incidence in Schlick's approximation. Default:
        /// 1.
        color: Texture = 1.0.into(),
        /// Microfacet alpha: 0 is smooth, 0.1 satin, 0.5 dull. Default: 0.
        roughness: Texture = 0.0.into(),
        /// Alpha along v, for a brushed look; `roughness` is then along u. Default: the same.
        roughness_v: Option<Texture> = None,
        /// Default: `Ggx`.
        distribution: Distribution = Distribution::Ggx,
    }
}

declare_material_settings! {
    /// The boundary of a dielectric solid or liquid.
    Glass {
        /// The refractive index inside, at 587.6 nm. Default: 1.5.
        ior: f32 = 1.5,
        /// The index outside. Default: that of the volume that encloses the object.
        outside_ior: Option<f32> = None,
        /// How the index varies with wavelength. Default: it does not.
        dispersion: Option<Dispersion> = None,
        /// The name of the medium that fills it. Default: none.
        medium: Option<String> = None,
        /// Where solids overlap, the space belongs to the highest priority. Default: automatic.
        priority: Option<i32> = None,
        /// A tint on light each time it crosses the surface. Default: 1.
        color: Texture = 1.0.into(),
        /// A tint on reflected light. Default: 1.
        reflection: Texture = 1.0.into(),
        /// Microfacet alpha: 0 is smooth, 0.1 frosted. Default: 0.
        roughness: Texture = 0.0.into(),
        /// Alpha along v; `roughness` is then along u. Default: the same.
        roughness_v: Option<Texture> = None,
        /// Default: `Ggx`.
        distribution: Distribution = Distribution::Ggx,
    }
}

declare_material_settings! {
    /// A thin dielectric: both faces in one surface, so that transmitted light is not deflected.
    ThinGlass {
        /// The pane's refractive index relative to its surroundings. Default: 1.5.
        ior: f32 = 1.5,
        /// A tint on transmitted light. Default: 1.
        color: Texture = 1.0.into(),
        /// A tint on reflected light. Default: 1.
        reflection: Texture = 1.0.into(),
        /// GGX alpha, for both reflection and transmission. Default: 0.
        roughness: Texture = 0.0.into(),
    }
}

declare_material_settings! {
    /// A diffuse base under a dielectric coat.
    Plastic {
        /// The colour of the base. Default: 0.5.
        color: Texture = 0.5.into(),
        /// A tint on the coat's reflection. Default: 1.
        reflection: Texture = 1.0.into(),
        /// The coat's refractive index relative to its surroundings. Default: 1.49.
        ior: f32 = 1.49,
        /// Microfacet alpha of the coat: 0 is smooth, 0.1 satin. Default: 0.
        roughness: Texture = 0.0.into(),
        /// Default: `Ggx`.
        distribution: Distribution = Distribution::Ggx,
        /// Whether internal reflections under the coat saturate the colour, as in varnish. Default: false.
        nonlinear: bool = false,
    }
}

declare_material_settings! {
    /// A diffuse colour plus a highlight. If the two add up to more than 1, both are scaled down.
    Phong {
        /// The diffuse part. Default: 0.5.
        color: Texture = 0.5.into(),
        /// The fraction of light in the highlight. Default: 0.2.
        specular: Texture = 0.2.into(),
        /// The sharpness of the highlight, from 0 to 10,000,000. Default: 30.
        exponent: f32 = 30.0,
    }
}

declare_material_settings! {
    /// The metallic-roughness material of glTF.
    Pbr {
        /// The base colour. Default: 0.8.
        color: Texture = 0.8.into(),
        /// 0 for plastic or glass, 1 for metal. Default: 0.
        metallic: Texture = 0.0.into(),
        /// Perceptual roughness, the square root of GGX alpha. Default: 0.5.
        roughness: Texture = 0.5.into(),
        /// The transmissive fraction of the non-metallic part. Default: 0.
        transmission: Texture = 0.0.into(),
        /// The refractive index of the non-metallic part. Default: 1.5.
        ior: f32 = 1.5,
        /// Whether the transmissive part is a thin wall instead of the boundary of a solid. Default: false.
        thin: bool = false,
        /// How the index of a transmissive solid varies with wavelength. Default: it does not.
        dispersion: Option<Dispersion> = None,
        /// The name of the medium inside a transmissive solid. Default: none.
        medium: Option<String> = None,
        /// Where solids overlap, the space belongs to the highest priority. Default: automatic.
        priority: Option<i32> = None,
        /// A factor on the specular reflection of the non-metallic part, from 0 to 1. Default: 1.
        specular: Texture = 1.0.into(),
        /// A factor on that reflection at normal incidence, which may exceed 1. Default: 1.
        specular_color: Texture = 1.0.into(),
        /// The weight of a clear coat of index 1.5 over all other layers, from 0 to 1. Default: 0.
        clearcoat: Texture = 0.0.into(),
        /// Perceptual roughness of the clear coat. Default: 0.
        clearcoat_roughness: Texture = 0.0.into(),
        /// The clear coat's normal map, encoded as in `NormalMap`. Default: the normals of the shape, without any
        /// enclosing `NormalMap` or `Bump`.
        clearcoat_normals: Option<Texture> = None,
        /// A factor on the tangential components of `clearcoat_normals`. Default: 1.
        clearcoat_normal_strength: f32 = 1.0,
        /// The colour of the sheen of fibres, as on velvet. Default: 0.
        sheen_color: Texture = 0.0.into(),
        /// Perceptual roughness of the sheen: low values confine it to grazing angles. Default: 0.5.
        sheen_roughness: Texture = 0.5.into(),
        /// How far highlights are stretched along the anisotropy direction, from 0 to 1. Solid glass ignores it.
        /// Default: 0.
        anisotropy: Texture = 0.0.into(),
        /// The rotation of the anisotropy direction from u towards v, in degrees. Default: 0.
        anisotropy_rotation: f32 = 0.0,
        /// The anisotropy direction before rotation: red along u and green along v, each from -1 to 1 stored as 0 to 1.
        /// Default: along u.
        anisotropy_direction: Option<Texture> = None,
        /// The weight of thin-film interference in the specular reflection, from 0 to 1. Default: 0.
        iridescence: Texture = 0.0.into(),
        /// The refractive index of the thin film. Default: 1.3.
        iridescence_ior: f32 = 1.3,
        /// The thickness of the thin film, in nanometres. Default: 400.
        iridescence_thickness: Texture = 400.0.into(),
        /// The fraction of diffuse light that leaves on the other side, as through a leaf or paper. Default: 0.
        diffuse_transmission: Texture = 0.0.into(),
        /// The colour of diffusely transmitted light, which replaces `color`. Default: 1.
        diffuse_transmission_color: Texture = 1.0.into(),
    }
}

declare_material_settings! {
    /// A medium boundary that does not scatter light.
    Invisible {
        /// The name of the medium inside. Default: none.
        medium: Option<String> = None,
        /// Where solids overlap, the space belongs to the highest priority. Default: automatic.
        priority: Option<i32> = None,
    }
}

declare_material_settings! {
    /// A mixture of two materials.
    Blend {
        /// The material where `amount` is 0. Default: diffuse grey.
        a: Box<Material> = Box::default(),
        /// The material where `amount` is 1. Default: diffuse grey.
        b: Box<Material> = Box::default(),
        /// The weight of `b`. Default: 0.5.
        amount: Texture = 0.5.into(),
    }
}

declare_material_settings! {
    /// A material with an opacity mask.
    Mask {
        /// The material of the opaque parts. Default: diffuse grey.
        material: Box<Material> = Box::default(),
        /// 1 is opaque, and 0 is fully transparent. Default: 0.5.
        opacity: Texture = 0.5.into(),
    }
}

declare_material_settings! {
    /// A material shaded as if its surface were raised by a texture.
    Bump {
        /// Default: diffuse grey.
        material: Box<Material> = Box::default(),
        /// The height map. Default: 0.
        height: Texture = 0.0.into(),
        /// The height of a texture value of 1, in scene units. Default: 0.01.
        scale: f32 = 0.01,
    }
}

declare_material_settings! {
    /// A material shaded with normals from a texture.
    NormalMap {
        /// Default: diffuse grey.
        material: Box<Material> = Box::default(),
        /// Red along u, green along v and blue outwards, each from -1 to 1 stored as 0 to 1. Default: flat.
        normals: Texture = [0.5, 0.5, 1.0].into(),
        /// A factor on the normal's tangential components. Default: 1.
        strength: f32 = 1.0,
    }
}

declare_material_settings! {
    /// A surface whose sides differ. A transmissive material is never black from behind, and a `Mask` on the front cuts
    /// both sides.
    Sided {
        /// The side that the normal points out of. Default: diffuse grey.
        front: Box<Material> = Box::default(),
        /// The other side. Default: black.
        back: Option<Box<Material>> = None,
    }
}
