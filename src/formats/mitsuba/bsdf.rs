//! Converts Mitsuba's BSDFs to materials.

use super::conductor::find_conductor;
use super::number::parse_numbers;
use super::plugin::Plugin;
use super::principled::{convert_principled, convert_principled_thin};
use super::spectrum::SpectrumType;
use super::texture_math::{get_constant, scale_texture};
use super::value::PropertyValue;
use crate::formats::Error;
use crate::scene::material::{
    Blend, Bump, Conductor, Distribution, Glass, Invisible, Mask, Metal, Mirror, NormalMap, Pbr, Phong, Plastic, Sided,
    ThinGlass,
};
use crate::scene::{Material, Texture};

const SUPPORTED_BSDF_TYPES: &str = "diffuse roughdiffuse dielectric roughdielectric thindielectric conductor roughconductor \
    plastic roughplastic coating roughcoating phong ward difftrans principled principledthin twosided mask blendbsdf \
    mixturebsdf bumpmap normalmap null";

/// `None` marks a distribution that is not implemented.
const DISTRIBUTIONS: [(&str, Option<Distribution>); 4] =
    [("beckmann", Some(Distribution::Beckmann)), ("ggx", Some(Distribution::Ggx)), ("phong", None), ("as", None)];
/// These select among remedies for the artefacts of shading normals. Tidelight's own remedy is always used.
const SHADING_NORMAL_OPTIONS: &str = "flip_invalid_normals use_shadowing_function";
const DEFAULT_ALPHA: f32 = 0.1;
/// Mixture components with at most this total weight are dropped.
const NEGLIGIBLE_WEIGHT: f64 = 1e-9;

const AIR_IOR: f32 = 1.000277;
const BK7_IOR: f32 = 1.5046;
const POLYPROPYLENE_IOR: f32 = 1.49;

#[rustfmt::skip]
const NAMED_IORS: [(&str, f32); 23] = [
    ("vacuum", 1.0), ("helium", 1.000036), ("hydrogen", 1.000132), ("air", AIR_IOR), ("carbon dioxide", 1.00045),
    ("water", 1.333), ("acetone", 1.36), ("ethanol", 1.361), ("carbon tetrachloride", 1.461), ("glycerol", 1.4729),
    ("benzene", 1.501), ("silicone oil", 1.52045), ("bromine", 1.661), ("water ice", 1.31), ("fused quartz", 1.458),
    ("pyrex", 1.47), ("acrylic glass", 1.49), ("polypropylene", POLYPROPYLENE_IOR), ("bk7", BK7_IOR),
    ("sodium chloride", 1.544), ("amber", 1.55), ("pet", 1.575), ("diamond", 2.419),
];

/// Converts a BSDF. Mitsuba's opaque BSDFs are black from behind unless `two_sided`, meaning inside a `twosided`.
pub(super) fn convert_bsdf(plugin: Plugin, two_sided: bool) -> Result<Material, Error> {
    let convert_children =
        |two_sided| plugin.find_children("bsdf").map(move |child| convert_bsdf(child, two_sided).map(Box::new));
    let convert_first_child = || {
        convert_children(two_sided).next().unwrap_or_else(|| Err(plugin.create_error("a nested <bsdf> is required")))
    };
    plugin.ignore_properties("ensure_energy_conservation");
    let apply_sidedness = |material: Material| if two_sided { material } else { material.one_sided() };
    Ok(match plugin.plugin_type() {
        "diffuse" | "roughdiffuse" => apply_sidedness(convert_diffuse(plugin)?),
        "conductor" | "roughconductor" => apply_sidedness(convert_conductor(plugin)?),
        "plastic" | "roughplastic" => apply_sidedness(Material::Plastic(convert_plastic(plugin)?)),
        "coating" | "roughcoating" => apply_sidedness(convert_coating(plugin)?),
        "phong" => apply_sidedness(Material::Phong(Phong {
            color: plugin.get_texture("diffuse_reflectance", 0.5)?,
            specular: plugin.get_texture("specular_reflectance", 0.2)?,
            exponent: plugin.get_f32_or("exponent", 30.0)?,
        })),
        "ward" => apply_sidedness(convert_ward(plugin)?),
        "difftrans" => Material::Pbr(Pbr {
            specular: 0.0.into(),
            diffuse_transmission: 1.0.into(),
            diffuse_transmission_color: plugin.get_texture("transmittance", 0.5)?,
            ..Pbr::default()
        }),
        "principled" => warn_about_eta_scale(plugin).and_then(|()| convert_principled(plugin, two_sided))?,
        "principledthin" => convert_principled_thin(plugin)?,
        "dielectric" | "roughdielectric" => Material::Glass(convert_dielectric(plugin)?),
        "thindielectric" => Material::ThinGlass(ThinGlass {
            ior: read_ior(plugin, "int_ior", BK7_IOR)? / read_ior(plugin, "ext_ior", AIR_IOR)?,
            color: plugin.get_texture("specular_transmittance", 1.0)?,
            reflection: plugin.get_texture("specular_reflectance", 1.0)?,
            ..ThinGlass::default()
        }),
        "null" => Material::Invisible(Invisible::default()),
        "twosided" => {
            if plugin.get_bool("allow_transmission")? == Some(true) {
                plugin.add_warning("`allow_transmission`: a solid dielectric keeps its inside and outside");
            }
            let mut sides = convert_children(true);
            match (sides.next().transpose()?, sides.next().transpose()?, sides.next()) {
                (Some(material), None, _) => *material,
                (Some(front), back, None) => Material::Sided(Sided { front, back }),
                _ => return Err(plugin.create_error("`twosided` requires one or two nested <bsdf>")),
            }
        }
        "mask" => {
            Material::Mask(Mask { material: convert_first_child()?, opacity: plugin.get_texture("opacity", 0.5)? })
        }
        "bumpmap" | "bump" => {
            plugin.ignore_properties(SHADING_NORMAL_OPTIONS);
            Material::Bump(Bump {
                material: convert_first_child()?,
                height: plugin.get_child_texture()?,
                scale: plugin.get_f32_or("scale", 1.0)?,
            })
        }
        "normalmap" => {
            plugin.ignore_properties(SHADING_NORMAL_OPTIONS);
            Material::NormalMap(NormalMap {
                material: convert_first_child()?,
                normals: plugin.get_child_texture()?,
                strength: 1.0,
            })
        }
        "blendbsdf" => match <[_; 2]>::try_from(convert_children(two_sided).collect::<Result<Vec<_>, _>>()?) {
            Ok([a, b]) => Material::Blend(Blend { a, b, amount: plugin.get_texture("weight", 0.5)? }),
            Err(_) => return Err(plugin.create_error("`blendbsdf` requires two nested <bsdf>")),
        },
        "mixturebsdf" | "mixture" => convert_mixture(plugin, convert_children(two_sided))?,
        _ => return Err(plugin.create_unsupported_error(SUPPORTED_BSDF_TYPES)),
    })
}

fn read_ior(plugin: Plugin, name: &'static str, default: f32) -> Result<f32, Error> {
    match plugin.get_property(name).map(|property| &property.value) {
        Some(PropertyValue::String(_)) => Ok(plugin.get_enum(name, &NAMED_IORS)?.unwrap_or(default)),
        _ => plugin.get_f32_or(name, default),
    }
}

struct MicrofacetParams {
    /// Alpha along u, or along both axes if `roughness_v` is `None`.
    roughness: Texture,
    roughness_v: Option<Texture>,
    distribution: Distribution,
}

/// Reads the parameters of a `rough*` BSDF. Any other type has alpha = 0.
fn read_microfacet_params(plugin: Plugin) -> Result<MicrofacetParams, Error> {
    if !plugin.plugin_type().starts_with("rough") {
        return Ok(MicrofacetParams {
            roughness: 0.0.into(),
            roughness_v: None,
            distribution: Distribution::default(),
        });
    }
    plugin.ignore_properties("sample_visible");
    let distribution = plugin.get_enum("distribution", &DISTRIBUTIONS)?.unwrap_or(Some(Distribution::Beckmann));
    let distribution = distribution.unwrap_or_else(|| {
        plugin.add_warning("`distribution` is approximated by the very similar Beckmann distribution");
        Distribution::Beckmann
    });
    read_alphas(plugin, distribution)
}

fn read_alphas(plugin: Plugin, distribution: Distribution) -> Result<MicrofacetParams, Error> {
    let alpha = plugin.get_texture("alpha", DEFAULT_ALPHA)?;
    let read_axis =
        |name| if plugin.has_property(name) { plugin.get_texture(name, DEFAULT_ALPHA) } else { Ok(alpha.clone()) };
    let is_anisotropic = plugin.has_property("alpha_u") || plugin.has_property("alpha_v");
    let roughness_v = is_anisotropic.then(|| read_axis("alpha_v")).transpose()?;
    Ok(MicrofacetParams { roughness: read_axis("alpha_u")?, roughness_v, distribution })
}

fn warn_about_eta_scale(plugin: Plugin) -> Result<(), Error> {
    if plugin.get_bool("eta_scale")? == Some(false) {
        plugin.add_warning("`eta_scale` is always on, which matters only to paths that end inside the dielectric");
    }
    Ok(())
}

fn convert_diffuse(plugin: Plugin) -> Result<Material, Error> {
    if plugin.plugin_type() == "roughdiffuse" {
        plugin.ignore_properties("alpha use_fast_approx");
        plugin.add_warning("`roughdiffuse` is approximated by a Lambertian BSDF");
    }
    let name = if plugin.has_property("diffuse_reflectance") { "diffuse_reflectance" } else { "reflectance" };
    Ok(Material::diffuse(plugin.get_texture(name, 0.5)?))
}

fn convert_dielectric(plugin: Plugin) -> Result<Glass, Error> {
    warn_about_eta_scale(plugin)?;
    let MicrofacetParams { roughness, roughness_v, distribution } = read_microfacet_params(plugin)?;
    Ok(Glass {
        ior: read_ior(plugin, "int_ior", BK7_IOR)?,
        outside_ior: Some(read_ior(plugin, "ext_ior", AIR_IOR)?),
        color: plugin.get_texture("specular_transmittance", 1.0)?,
        reflection: plugin.get_texture("specular_reflectance", 1.0)?,
        roughness,
        roughness_v,
        distribution,
        ..Glass::default()
    })
}

fn convert_conductor(plugin: Plugin) -> Result<Material, Error> {
    let MicrofacetParams { roughness, roughness_v, distribution } = read_microfacet_params(plugin)?;
    let color = plugin.get_texture("specular_reflectance", 1.0)?;
    let symbol = plugin.get_string("material")?.unwrap_or(if plugin.document.is_legacy { "Cu" } else { "none" }).trim();
    let exterior_ior = read_ior(plugin, "ext_eta", 1.0)?;
    let preset = (!symbol.eq_ignore_ascii_case("none")).then(|| find_conductor(symbol));
    let preset = preset.transpose().map_err(|message| plugin.create_error(message))?;
    let (eta, k) = match preset {
        _ if plugin.has_property("eta") || plugin.has_property("k") => (
            plugin.get_color("eta", 0.0, SpectrumType::Reflectance)?,
            plugin.get_color("k", 1.0, SpectrumType::Reflectance)?,
        ),
        Some(metal) => metal.index(),
        None => return Ok(Material::Mirror(Mirror { color, roughness, roughness_v, distribution })),
    };
    let [eta, k] = [eta, k].map(|component| component.map(|channel| channel / exterior_ior));
    let complex = Conductor::Complex { eta: eta.into(), k: k.into() };
    let conductor = preset.filter(|metal| metal.index() == (eta, k)).or(Some(complex));
    Ok(Material::Metal(Metal { conductor, color, roughness, roughness_v, distribution }))
}

fn convert_plastic(plugin: Plugin) -> Result<Plastic, Error> {
    let MicrofacetParams { roughness, distribution, .. } = read_microfacet_params(plugin)?;
    let interior_ior = read_ior(
        plugin,
        "int_ior",
        if plugin.plugin_type().ends_with("coating") { BK7_IOR } else { POLYPROPYLENE_IOR },
    )?;
    Ok(Plastic {
        color: plugin.get_texture("diffuse_reflectance", 0.5)?,
        reflection: plugin.get_texture("specular_reflectance", 1.0)?,
        ior: interior_ior / read_ior(plugin, "ext_ior", AIR_IOR)?,
        roughness,
        distribution,
        nonlinear: plugin.get_bool("nonlinear")?.unwrap_or(false),
    })
}

fn convert_coating(plugin: Plugin) -> Result<Material, Error> {
    let is_non_absorbing = plugin.get_color("sigma_a", 0.0, SpectrumType::Reflectance)? == [0.0; 3];
    plugin.ignore_properties("thickness");
    match plugin.find_child("bsdf").map(|base| convert_bsdf(base, true)).transpose()? {
        Some(Material::Diffuse(base)) if is_non_absorbing => {
            plugin.add_warning("the coating is approximated by plastic, which is slightly brighter");
            Ok(Material::Plastic(Plastic { color: base.color, nonlinear: true, ..convert_plastic(plugin)? }))
        }
        _ => Err(plugin.create_error("only a clear coating over a `diffuse` base is supported")),
    }
}

/// Converts Ward's (1992) BSDF to a diffuse lobe plus a Beckmann lobe without Fresnel, which has the same Gaussian
/// distribution of slopes.
fn convert_ward(plugin: Plugin) -> Result<Material, Error> {
    plugin.get_enum("variant", &[("ward", ()), ("ward-duer", ()), ("balanced", ())])?;
    plugin.add_warning("`ward` is approximated by a Beckmann lobe, which differs at grazing angles");
    let MicrofacetParams { roughness, roughness_v, distribution } = read_alphas(plugin, Distribution::Beckmann)?;
    let diffuse = plugin.get_texture("diffuse_reflectance", 0.5)?;
    let specular = plugin.get_texture("specular_reflectance", 0.2)?;
    // Each lobe is divided by its weight in the blend, and must then be at most 1. If the sum of the reflectances exceeds
    // 1, both are scaled down.
    let get_max = |texture| get_constant(texture).map(|color| color.max_element());
    let (max_diffuse, max_specular) = match (get_max(&diffuse), get_max(&specular)) {
        (Some(diffuse), Some(specular)) => (diffuse, specular),
        (Some(diffuse), None) => (diffuse, 1.0 - diffuse),
        (None, Some(specular)) => (1.0 - specular, specular),
        (None, None) => (0.5, 0.5),
    };
    let total = max_diffuse + max_specular;
    let specular_weight = if total > 0.0 { (max_specular / total).clamp(0.0, 1.0) } else { 0.0 };
    let normalize =
        |color, weight: f32| scale_texture(color, if weight > 0.0 { (weight * total.max(1.0)).recip() } else { 0.0 });
    let color = normalize(&specular, specular_weight);
    Ok(Material::Blend(Blend {
        a: Box::new(Material::diffuse(normalize(&diffuse, 1.0 - specular_weight))),
        b: Box::new(Material::Mirror(Mirror { color, roughness, roughness_v, distribution })),
        amount: specular_weight.into(),
    }))
}

/// Converts a weighted sum of BSDFs to a chain of blends. If the weights sum to less than 1, the remainder is black.
fn convert_mixture(
    plugin: Plugin,
    components: impl Iterator<Item = Result<Box<Material>, Error>>,
) -> Result<Material, Error> {
    let weights = plugin.get_string("weights")?.and_then(parse_numbers).unwrap_or_default();
    let max_component_count = crate::scene::limits::MAX_NESTING_DEPTH;
    if weights.len() != plugin.find_children("bsdf").count()
        || weights.len() > max_component_count
        || weights.iter().any(|weight| *weight < 0.0)
    {
        return Err(plugin.create_error(format!(
            "a mixture requires at most {max_component_count} <bsdf> and non-negative `weights`, one for each"
        )));
    }
    let mut total_weight = (1.0 - weights.iter().sum::<f64>()).max(0.0);
    let mut mixture = Material::diffuse(0.0);
    for (weight, component) in weights.into_iter().zip(components) {
        mixture = match total_weight > NEGLIGIBLE_WEIGHT {
            true => Material::Blend(Blend {
                a: Box::new(mixture),
                b: component?,
                amount: ((weight / (total_weight + weight)) as f32).into(),
            }),
            false => *component?,
        };
        total_weight += weight;
    }
    Ok(mixture)
}
