//! Mitsuba's media, phase functions and volumes.

use glam::Vec3;

use super::plugin::Plugin;
use super::spectrum::SpectrumType;
use crate::formats::Error;
use crate::scene::{Density, Grid, Medium, Transform, format_unknown_name};

pub(super) fn convert_medium(plugin: Plugin) -> Result<Medium, Error> {
    if !matches!(plugin.plugin_type(), "homogeneous" | "heterogeneous") {
        return Err(plugin.create_unsupported_error("homogeneous heterogeneous"));
    }
    plugin
        .ignore_properties("sample_emitters has_spectral_extinction method strategy medium_sampling_weight step_size");
    plugin.reject_properties("orientation")?;
    let mut medium = match plugin.get_string("material")? {
        Some(name) => Medium::preset(name).ok_or_else(|| {
            let message = format_unknown_name("medium preset", name, Medium::preset_names());
            plugin.create_error(format!("{message} (or set `sigmaA` and `sigmaS`)"))
        })?,
        None => read_coefficients(plugin)?,
    };
    medium.scale = plugin.get_f32_or("scale", 1.0)?;
    medium.anisotropy = match plugin.find_child("phase") {
        Some(phase) => read_anisotropy(phase)?,
        None => plugin.get_f64("g")?.map(|g| g as f32).or(medium.anisotropy),
    };
    Ok(medium)
}

fn read_coefficients(plugin: Plugin) -> Result<Medium, Error> {
    if plugin.has_property("sigma_a") || plugin.has_property("sigma_s") {
        let absorption = plugin.get_color("sigma_a", 0.0, SpectrumType::Reflectance)?;
        return Ok(Medium::uniform(absorption, plugin.get_color("sigma_s", 0.0, SpectrumType::Reflectance)?, 0.0));
    }
    let extinction_name = if plugin.has_property("density") { "density" } else { "sigma_t" };
    let (extinction, density_grid) = read_volume_property(plugin, extinction_name, 1.0)?;
    let density = match density_grid {
        Some(grid) => Some(Density::Grid(grid)),
        None => read_constant_volume_bounds(plugin, extinction_name)?.map(Density::Box),
    };
    let (albedo, albedo_grid) = read_volume_property(plugin, "albedo", 0.75)?;
    if albedo.max_element() > 1.0 {
        return Err(plugin.create_error("`albedo` must be at most 1"));
    }
    let homogeneous = Medium::uniform((extinction * (1.0 - albedo)).into(), (extinction * albedo).into(), 0.0);
    Ok(Medium { density, albedo: albedo_grid, ..homogeneous })
}

/// Returns the box of the constant property `name`, or `None` if the medium is unbounded. Since Mitsuba 2, a
/// heterogeneous medium ends at the unit cube of its extinction volume, and a plain value is a `constvolume` too.
fn read_constant_volume_bounds(plugin: Plugin, name: &'static str) -> Result<Option<Transform>, Error> {
    if plugin.plugin_type() != "heterogeneous" || plugin.document.is_legacy {
        return Ok(None);
    }
    Ok(Some(match find_volume(plugin, name) {
        Some(volume) => Transform::from_affine(volume.get_transform("to_world")?),
        None => Transform::default(),
    }))
}

fn find_volume<'a>(plugin: Plugin<'a>, name: &'static str) -> Option<Plugin<'a>> {
    plugin.get_nested_plugin(plugin.get_property(name)?).filter(|volume| volume.element().tag == "volume")
}

/// Returns the property `name` as a factor and an optional grid: a constant has no grid, and a grid has the factor 1.
fn read_volume_property(plugin: Plugin, name: &'static str, default: f32) -> Result<(Vec3, Option<Grid>), Error> {
    match find_volume(plugin, name).filter(|volume| volume.plugin_type() != "constvolume") {
        Some(volume) => Ok((Vec3::ONE, Some(convert_grid_volume(volume)?))),
        None => Ok((plugin.get_color(name, default, SpectrumType::Reflectance)?.into(), None)),
    }
}

fn convert_grid_volume(volume: Plugin) -> Result<Grid, Error> {
    if volume.plugin_type() != "gridvolume" {
        return Err(volume.create_unsupported_error("gridvolume constvolume"));
    }
    volume.ignore_properties("raw accel max_value send_data");
    volume.reject_properties("min max")?;
    volume.get_enum("wrap_mode", &[("clamp", ())])?;
    Ok(Grid {
        file: volume.get_file_path()?,
        transform: Transform::from_affine(volume.get_transform("to_world")?),
        use_file_bounds: volume.get_bool("use_grid_bbox")?.unwrap_or(volume.document.is_legacy),
        nearest: volume.get_enum("filter_type", &[("trilinear", false), ("nearest", true)])?.unwrap_or(false),
        ..Grid::default()
    })
}

fn read_anisotropy(phase: Plugin) -> Result<Option<f32>, Error> {
    match phase.plugin_type() {
        "isotropic" => Ok(Some(0.0)),
        "hg" => phase.get_f32_or("g", 0.8).map(Some),
        _ => Err(phase.create_unsupported_error("isotropic hg")),
    }
}
