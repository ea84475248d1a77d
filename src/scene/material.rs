//! Surface materials and their presets.

mod conductor;
mod dispersion;
mod kinds;
mod validate;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use conductor::Conductor;
pub use dispersion::{Dispersion, IndexCurve};
pub use kinds::*;

use super::Texture;

/// How a surface scatters light. Both sides are the same unless it is `Sided`. Every kind conserves energy, so colours
/// are clamped to 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(
    clippy::large_enum_variant,
    reason = "scenes have few materials, and a `Box` would complicate every use of `Pbr`"
)]
pub enum Material {
    /// Lambertian.
    Diffuse(Diffuse),
    /// A tinted reflector without Fresnel.
    Mirror(Mirror),
    /// Smooth or rough metal.
    Metal(Metal),
    /// Glass, water or a gem; smooth or frosted.
    Glass(Glass),
    /// A window pane or a soap film.
    ThinGlass(ThinGlass),
    /// Plastic, paint or glaze.
    Plastic(Plastic),
    /// A specular lobe around the mirror direction, normalised at every angle.
    Phong(Phong),
    /// A specular lobe around the half vector, which stretches at grazing angles.
    BlinnPhong(Phong),
    /// Metallic-roughness, as in glTF.
    Pbr(Pbr),
    /// The boundary of a medium.
    Invisible(Invisible),
    /// Two materials mixed.
    Blend(Blend),
    /// A material with an opacity mask.
    Mask(Mask),
    /// A material with a height map.
    Bump(Bump),
    /// A material with a normal map.
    NormalMap(NormalMap),
    /// Different materials, or none, on the two sides.
    Sided(Sided),
}

/// The interior of an object that light can enter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interior<'a> {
    /// The index of refraction at 587.6 nm, or `None` for an invisible boundary, which does not refract.
    pub ior: Option<f32>,
    /// How the index varies with wavelength, if it does.
    pub curve: Option<IndexCurve>,
    /// The explicit index of refraction outside.
    pub outside_ior: Option<f32>,
    /// The name of the medium.
    pub medium: Option<&'a str>,
    /// The explicit priority where volumes overlap.
    pub priority: Option<i32>,
}

/// The textures and materials directly inside a material, with their field names.
struct MaterialChildren<'a> {
    textures: Vec<(&'static str, &'a mut Texture)>,
    materials: Vec<(&'static str, &'a mut Material)>,
}

impl Default for Material {
    fn default() -> Self {
        Self::Diffuse(Diffuse::default())
    }
}

impl Material {
    /// The names that [`Material::preset`] accepts.
    pub const PRESETS: [&str; 18] = [
        "white",
        "grey",
        "black",
        "mirror",
        "gold",
        "silver",
        "copper",
        "aluminium",
        "chrome",
        "glass",
        "frosted",
        "window",
        "water",
        "sea_water",
        "ice",
        "air",
        "flint",
        "diamond",
    ];

    /// Returns the built-in material `name`, ignoring case. A scene may use it without declaring it.
    pub fn preset(name: &str) -> Option<Self> {
        let metal = |conductor| Self::Metal(Metal { conductor: Some(conductor), ..Metal::default() });
        let gem = |dispersion| Self::Glass(Glass { dispersion: Some(dispersion), ..Glass::default() });
        Some(match name.to_ascii_lowercase().as_str() {
            "white" => Self::diffuse(0.8),
            "grey" | "gray" => Self::diffuse(0.5),
            "black" => Self::diffuse(0.0),
            "mirror" => Self::Mirror(Mirror::default()),
            "gold" => metal(Conductor::Gold),
            "silver" => metal(Conductor::Silver),
            "copper" => metal(Conductor::Copper),
            "aluminium" | "aluminum" => metal(Conductor::Aluminium),
            "chrome" => metal(Conductor::Chromium),
            "glass" => Self::glass(1.5),
            "frosted" => Self::Glass(Glass { roughness: 0.1.into(), ..Glass::default() }),
            "window" => Self::ThinGlass(ThinGlass::default()),
            "water" => Self::glass(1.333),
            "sea_water" => Self::Glass(Glass { ior: 1.34, medium: Some("jerlov_ib".to_owned()), ..Glass::default() }),
            "ice" => Self::glass(1.31),
            "air" => Self::glass(1.0),
            "flint" => gem(Dispersion::Flint),
            "diamond" => gem(Dispersion::Diamond),
            _ => return None,
        })
    }

    /// Creates a Lambertian material.
    pub fn diffuse(color: impl Into<Texture>) -> Self {
        Self::Diffuse(Diffuse { color: color.into() })
    }

    /// Creates smooth, untinted glass with index of refraction `ior`.
    pub fn glass(ior: f32) -> Self {
        Self::Glass(Glass { ior, ..Glass::default() })
    }

    /// Returns this material with a black back side.
    pub fn one_sided(self) -> Self {
        Self::Sided(Sided { front: Box::new(self), back: None })
    }

    /// Returns the interior of a refractive volume or an invisible boundary, and `None` for other materials.
    pub fn interior(&self) -> Option<Interior<'_>> {
        let (ior, dispersion, outside_ior, medium, priority) = match self {
            Self::Glass(glass) => (Some(glass.ior), glass.dispersion, glass.outside_ior, &glass.medium, glass.priority),
            Self::Pbr(pbr) if pbr.is_refractive_volume() => {
                (Some(pbr.ior), pbr.dispersion, None, &pbr.medium, pbr.priority)
            }
            Self::Invisible(invisible) => (None, None, None, &invisible.medium, invisible.priority),
            Self::Blend(blend) => {
                let interiors = [blend.b.interior(), blend.a.interior()];
                return interiors.into_iter().flatten().max_by_key(|interior| interior.ior.is_some());
            }
            Self::Mask(Mask { material, .. })
            | Self::Bump(Bump { material, .. })
            | Self::NormalMap(NormalMap { material, .. })
            | Self::Sided(Sided { front: material, .. }) => return material.interior(),
            _ => return None,
        };
        let curve = dispersion.zip(ior).map(|(dispersion, ior)| dispersion.curve(ior));
        let ior = curve.map(|curve| curve.nominal()).or(ior);
        Some(Interior { ior, curve, outside_ior, medium: medium.as_deref(), priority })
    }

    /// Returns the path of every file that the material references.
    pub(crate) fn files_mut(&mut self) -> Vec<&mut PathBuf> {
        self.textures_mut().into_iter().flat_map(Texture::files_mut).collect()
    }

    /// Returns the textures of this material and of every material inside it.
    pub(crate) fn textures_mut(&mut self) -> Vec<&mut Texture> {
        let MaterialChildren { textures, materials } = self.children_mut();
        let nested_textures = materials.into_iter().flat_map(|(_, material)| material.textures_mut());
        textures.into_iter().map(|(_, texture)| texture).chain(nested_textures).collect()
    }

    fn children_mut(&mut self) -> MaterialChildren<'_> {
        macro_rules! fields {
            ($settings:ident: $($field:ident)* $(, $optional:ident)*) => {
                [$((stringify!($field), &mut $settings.$field)),*]
                    .into_iter()
                    $(.chain($settings.$optional.as_mut().map(|value| (stringify!($optional), value))))*
                    .collect::<Vec<_>>()
            };
        }
        let (textures, materials) = match self {
            Self::Diffuse(diffuse) => (fields!(diffuse: color), vec![]),
            Self::Mirror(mirror) => (fields!(mirror: color roughness, roughness_v), vec![]),
            Self::Metal(metal) => (fields!(metal: color roughness, roughness_v), vec![]),
            Self::Glass(glass) => (fields!(glass: color reflection roughness, roughness_v), vec![]),
            Self::ThinGlass(thin_glass) => (fields!(thin_glass: color reflection roughness), vec![]),
            Self::Plastic(plastic) => (fields!(plastic: color reflection roughness), vec![]),
            Self::Phong(phong) | Self::BlinnPhong(phong) => (fields!(phong: color specular), vec![]),
            Self::Pbr(pbr) => {
                let textures = fields!(
                    pbr: color metallic roughness transmission specular specular_color clearcoat clearcoat_roughness
                    sheen_color sheen_roughness anisotropy iridescence iridescence_thickness diffuse_transmission
                    diffuse_transmission_color, clearcoat_normals, anisotropy_direction
                );
                (textures, vec![])
            }
            Self::Invisible(_) => (vec![], vec![]),
            Self::Blend(blend) => (fields!(blend: amount), fields!(blend: a b)),
            Self::Mask(mask) => (fields!(mask: opacity), fields!(mask: material)),
            Self::Bump(bump) => (fields!(bump: height), fields!(bump: material)),
            Self::NormalMap(normal_map) => (fields!(normal_map: normals), fields!(normal_map: material)),
            Self::Sided(sided) => (vec![], fields!(sided: front, back)),
        };
        MaterialChildren {
            textures,
            materials: materials.into_iter().map(|(field, boxed)| (field, &mut **boxed)).collect(),
        }
    }
}

impl Pbr {
    /// Whether light is refracted into an object made of this.
    pub(crate) fn is_refractive_volume(&self) -> bool {
        !self.thin && self.is_transmissive()
    }

    /// Whether any part is thin or solid glass.
    pub(crate) fn is_transmissive(&self) -> bool {
        !self.transmission.constant().is_some_and(|amount| amount.is_black())
    }

    /// Whether it needs more than a blend of plastic, glass and metal, which is faster to shade.
    pub(crate) fn is_layered(&self) -> bool {
        let differs_from =
            |texture: &Texture, value: f32| texture.constant().is_none_or(|color| color.rgb() != [value; 3]);
        let weights =
            [&self.clearcoat, &self.sheen_color, &self.anisotropy, &self.iridescence, &self.diffuse_transmission];
        weights.into_iter().any(|weight| differs_from(weight, 0.0))
            || differs_from(&self.specular, 1.0)
            || differs_from(&self.specular_color, 1.0)
    }
}
