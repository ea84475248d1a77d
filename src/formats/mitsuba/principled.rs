//! Mitsuba's `principled` and `principledthin` BSDFs (Burley 2012 and 2015).
//!
//! They become blends of their lobes, because each lobe uses the base colour in its own way.

use super::plugin::Plugin;
use super::texture_math::{is_one, is_zero, mix_textures, multiply_textures, raise_texture, scale_texture};
use crate::formats::Error;
use crate::scene::material::{Blend, Glass, Metal, Pbr};
use crate::scene::{Material, Texture};

/// Mitsuba replaces an index of 1 with this, so that transmission keeps its tint.
const NEAR_UNIT_IOR: f32 = 1.001;
/// Burley's factor on the clear coat.
const CLEARCOAT_WEIGHT: f32 = 0.25;
/// The clear coat's alpha at a `clearcoat_gloss` of 0 and of 1.
const MAX_CLEARCOAT_ALPHA: f32 = 0.1;
const MIN_CLEARCOAT_ALPHA: f32 = 0.001;
/// With these, the microfibre sheen of `Pbr` reflects about as much at grazing angles as Burley's.
const SHEEN_WEIGHT: f32 = 0.15;
const SHEEN_ROUGHNESS: f32 = 0.3;
/// Keeps the divisors of texture quotients positive.
const MIN_DIVISOR: f32 = 1e-3;

/// Converts `principled`. Its opaque lobes are black from behind unless `two_sided`.
pub(super) fn convert_principled(plugin: Plugin, two_sided: bool) -> Result<Material, Error> {
    plugin.ignore_properties("diffuse_reflectance_sampling_rate main_specular_sampling_rate clearcoat_sampling_rate");
    let parameters = SharedParameters::from_plugin(plugin)?;
    let metallic = plugin.get_texture("metallic", 0.0)?;
    let clearcoat = plugin.get_texture("clearcoat", 0.0)?;
    let clearcoat_alpha =
        mix_textures(MAX_CLEARCOAT_ALPHA, MIN_CLEARCOAT_ALPHA, &plugin.get_texture("clearcoat_gloss", 0.0)?);
    let ior = read_ior(plugin)?;
    let coated = Pbr {
        ior,
        clearcoat: scale_texture(&clearcoat, CLEARCOAT_WEIGHT),
        clearcoat_roughness: raise_texture(&clearcoat_alpha, 0.5),
        ..parameters.build_specular_lobe(&parameters.roughness)
    };
    // Light crosses the surface of a solid twice, and the two tints multiply to the base colour.
    let transmittance = raise_texture(&parameters.base_color, 0.5);
    // `Metal` and `Glass` scatter once on the microsurface, as Mitsuba does, but only `Pbr` has a clear coat.
    let (metal, glass) = if is_zero(&clearcoat) {
        let MicrofacetAlphas { along_u, along_v } = parameters.compute_alphas(&parameters.roughness);
        let roughness_v = (along_v != along_u).then_some(along_v);
        let metal = Metal { color: coated.color.clone(), roughness: along_u, roughness_v, ..Metal::default() };
        let glass = Glass {
            ior,
            outside_ior: Some(1.0),
            color: transmittance,
            roughness: metal.roughness.clone(),
            roughness_v: metal.roughness_v.clone(),
            ..Glass::default()
        };
        (Material::Metal(metal), Material::Glass(glass))
    } else {
        plugin.add_warning("`clearcoat` is approximated by a GGX lobe, whose highlight has a shorter tail");
        (
            Material::Pbr(Pbr { metallic: 1.0.into(), ..coated.clone() }),
            Material::Pbr(Pbr { color: transmittance, transmission: 1.0.into(), ..coated.clone() }),
        )
    };
    // Burley's diffuse lobe is not attenuated by the specular one.
    let normal_reflectance = compute_normal_reflectance(ior);
    let color = scale_texture(&parameters.base_color, (1.0 - normal_reflectance).max(MIN_DIVISOR).recip());
    let plastic = Material::Pbr(parameters.add_sheen(Pbr { color, ..coated }));
    let apply_sidedness = |material: Material| if two_sided { material } else { material.one_sided() };
    let dielectric = blend_materials(apply_sidedness(plastic), glass, parameters.specular_transmission);
    Ok(blend_materials(dielectric, apply_sidedness(metal), metallic))
}

/// Converts `principledthin`, whose two sides are equal.
pub(super) fn convert_principled_thin(plugin: Plugin) -> Result<Material, Error> {
    plugin.ignore_properties("diffuse_reflectance_sampling_rate diffuse_transmittance_sampling_rate");
    plugin.ignore_properties("specular_reflectance_sampling_rate specular_transmittance_sampling_rate");
    let parameters = SharedParameters::from_plugin(plugin)?;
    let ior = plugin.get_f32_or("eta", 1.5)?;
    let diffuse = parameters.add_sheen(Pbr {
        color: parameters.base_color.clone(),
        specular: 0.0.into(),
        // `diff_trans` runs from 0 to 2.
        diffuse_transmission: scale_texture(&plugin.get_texture("diff_trans", 0.0)?, 0.5),
        diffuse_transmission_color: parameters.base_color.clone(),
        ..Pbr::default()
    });
    // The roughness of transmission, which carries most of the light (Burley 2015, figure 15).
    let roughness = scale_texture(&parameters.roughness, (0.65 * ior - 0.35).max(0.0));
    // Mitsuba reflects F once. A pane of two faces reflects 2R / (1 + R), so R = F / (2 - F) at normal incidence.
    let reflectance = compute_normal_reflectance(ior);
    let ior = convert_reflectance_to_ior(reflectance / (2.0 - reflectance));
    let pane = Pbr { ior, transmission: 1.0.into(), thin: true, ..parameters.build_specular_lobe(&roughness) };
    Ok(blend_materials(Material::Pbr(diffuse), Material::Pbr(pane), parameters.specular_transmission))
}

fn compute_normal_reflectance(ior: f32) -> f32 {
    ((ior - 1.0) / (ior + 1.0)).powi(2)
}

fn convert_reflectance_to_ior(normal_reflectance: f32) -> f32 {
    2.0 / (1.0 - normal_reflectance.sqrt()) - 1.0
}

fn read_ior(plugin: Plugin) -> Result<f32, Error> {
    let ior = match (plugin.get_f64("eta")?, plugin.get_f64("specular")?) {
        (Some(_), Some(_)) => return Err(plugin.create_error("set either `eta` or `specular`, not both")),
        (Some(eta), None) => eta as f32,
        (None, specular) => convert_reflectance_to_ior(0.08 * specular.unwrap_or(0.5) as f32),
    };
    Ok(if ior == 1.0 { NEAR_UNIT_IOR } else { ior })
}

/// Returns a blend in which `amount` is the weight of `b`, or the only material that has any weight.
fn blend_materials(a: Material, b: Material, amount: Texture) -> Material {
    if is_zero(&amount) {
        a
    } else if is_one(&amount) {
        b
    } else {
        Material::Blend(Blend { a: Box::new(a), b: Box::new(b), amount })
    }
}

struct MicrofacetAlphas {
    along_u: Texture,
    along_v: Texture,
}

/// The parameters that both BSDFs have.
struct SharedParameters {
    base_color: Texture,
    roughness: Texture,
    anisotropy: Texture,
    specular_transmission: Texture,
    specular_color: Texture,
    sheen_color: Texture,
}

impl SharedParameters {
    fn from_plugin(plugin: Plugin) -> Result<Self, Error> {
        let base_color = plugin.get_texture("base_color", 0.5)?;
        let nonzero_color = mix_textures(base_color.clone(), 1.0, &MIN_DIVISOR.into());
        let luminance = mix_textures(0.0, 1.0, &nonzero_color);
        let hue = multiply_textures(&nonzero_color, &raise_texture(&luminance, -1.0));
        let read_tint = |name| plugin.get_texture(name, 0.0).map(|amount| mix_textures(1.0, hue.clone(), &amount));
        let sheen = plugin.get_texture("sheen", 0.0)?;
        if !is_zero(&sheen) {
            plugin.add_warning("`sheen` is approximated by a microfibre lobe");
        }
        if !is_zero(&plugin.get_texture("flatness", 0.0)?) {
            plugin.add_warning("`flatness` is approximated by a Lambertian lobe");
        }
        Ok(Self {
            roughness: plugin.get_texture("roughness", 0.5)?,
            anisotropy: plugin.get_texture("anisotropic", 0.0)?,
            specular_transmission: plugin.get_texture("spec_trans", 0.0)?,
            specular_color: read_tint("spec_tint")?,
            sheen_color: multiply_textures(&scale_texture(&sheen, SHEEN_WEIGHT), &read_tint("sheen_tint")?),
            base_color,
        })
    }

    /// Returns 1 - 0.9 `anisotropic`, the ratio of the alpha along v to that along u.
    fn compute_alpha_ratio(&self) -> Texture {
        mix_textures(1.0, 0.1, &self.anisotropy)
    }

    /// Returns two alphas whose geometric mean is `roughness` squared.
    fn compute_alphas(&self, roughness: &Texture) -> MicrofacetAlphas {
        let alpha = raise_texture(roughness, 2.0);
        let alpha_ratio = self.compute_alpha_ratio();
        MicrofacetAlphas {
            along_u: multiply_textures(&alpha, &raise_texture(&alpha_ratio, -0.5)),
            along_v: multiply_textures(&alpha, &raise_texture(&alpha_ratio, 0.5)),
        }
    }

    /// Returns a `Pbr` with the base colour and the specular lobe.
    fn build_specular_lobe(&self, roughness: &Texture) -> Pbr {
        // `Pbr` has α_v = roughness² and α_u = α_v + anisotropy² (1 - α_v). Here α_u - α_v = 0.9 `anisotropic` α_u.
        let MicrofacetAlphas { along_u, along_v } = self.compute_alphas(roughness);
        let alpha_difference = multiply_textures(&scale_texture(&self.anisotropy, 0.9), &along_u);
        let inverse_range = raise_texture(&mix_textures(1.0, MIN_DIVISOR, &along_v), -1.0);
        let squared_anisotropy = mix_textures(0.0, 1.0, &multiply_textures(&alpha_difference, &inverse_range));
        Pbr {
            color: self.base_color.clone(),
            roughness: multiply_textures(roughness, &raise_texture(&self.compute_alpha_ratio(), 0.25)),
            anisotropy: raise_texture(&squared_anisotropy, 0.5),
            specular_color: self.specular_color.clone(),
            ..Pbr::default()
        }
    }

    fn add_sheen(&self, base: Pbr) -> Pbr {
        if is_zero(&self.sheen_color) {
            return base;
        }
        Pbr { sheen_color: self.sheen_color.clone(), sheen_roughness: SHEEN_ROUGHNESS.into(), ..base }
    }
}
