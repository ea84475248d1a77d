//! Mitsuba's emitters, except area emitters, which belong to shapes.

use glam::DAffine3;

use super::plugin::Plugin;
use super::spectrum::SpectrumType;
use super::sunsky::convert_sunsky;
use super::visibility::read_visibility;
use crate::formats::Error;
use crate::scene::{
    Backdrop, Beam, BeamShape, Color, Daylight, Environment, Keyframe, Light, PointLight, Sky, SpotLight, Sun,
    Transform, Visibility,
};

const SUPPORTED_EMITTER_TYPES: &str = "area constant point spot directional envmap sunsky sun sky portal";

/// Returns whether `plugin` is an emitter that rays hit when they leave the scene.
pub(super) fn is_environment(plugin: Plugin) -> bool {
    matches!(plugin.plugin_type(), "constant" | "envmap" | "sunsky" | "sun" | "sky")
}

pub(super) fn is_beam(plugin: Plugin) -> bool {
    plugin.plugin_type() == "directionalarea"
}

/// Converts a `directionalarea` emitter on `shape`, whose transform is `to_world`.
pub(super) fn convert_beam(
    plugin: Plugin,
    shape: Plugin,
    to_world: DAffine3,
    keyframes: Vec<Keyframe>,
) -> Result<Light, Error> {
    const TOLERANCE: f32 = 1e-4;
    plugin.ignore_properties("sampling_weight");
    let [width, height] = [to_world.x_axis, to_world.y_axis].map(|axis| axis.length() as f32);
    let is_rectangular = (to_world.x_axis.dot(to_world.y_axis) as f32).abs() <= TOLERANCE * width * height;
    let beam_shape = match shape.plugin_type() {
        "rectangle" if is_rectangular => BeamShape::Rectangle { size: [2.0 * width, 2.0 * height] },
        "disk" if is_rectangular && (width - height).abs() <= TOLERANCE * width => BeamShape::Disc { radius: width },
        _ => return Err(plugin.create_error("a `directionalarea` emitter must be on a rectangle or a circular disk")),
    };
    let sign = if shape.get_bool("flip_normals")?.unwrap_or(false) { -1.0 } else { 1.0 };
    let normal = to_world.matrix3.inverse().row(2).normalize_or_zero() * sign;
    Ok(Light::Beam(Beam {
        position: to_world.translation.into(),
        target: (to_world.translation + normal).into(),
        shape: beam_shape,
        up: to_world.y_axis.into(),
        irradiance: plugin.get_color("radiance", 1.0, SpectrumType::Illuminant)?.into(),
        medium: None,
        keyframes,
    }))
}

/// Converts an emitter to any number of lights. `medium` is the name of the medium that contains it.
pub(super) fn convert_emitter(
    plugin: Plugin,
    medium: Option<String>,
    hides_emitters: bool,
) -> Result<Vec<Light>, Error> {
    if plugin.plugin_type() == "portal" {
        // A portal only guides the sampling of the environment.
        plugin.ignore_all_properties();
        return Ok(Vec::new());
    }
    let light = convert_light(plugin, medium)?;
    if !is_environment(plugin) {
        return Ok(vec![light]);
    }
    let Some(visibility) = read_visibility(plugin, hides_emitters)? else { return Ok(Vec::new()) };
    let build_backdrop = |color| Light::Backdrop(Backdrop { color, ..Backdrop::default() });
    Ok(match (light, visibility) {
        (Light::Environment(map), _) => vec![Light::Environment(Environment { visibility, ..map })],
        (Light::Daylight(daylight), _) => vec![Light::Daylight(Daylight { visibility, ..daylight })],
        (Light::Sky(sky), Visibility::Primary) => vec![build_backdrop(sky.radiance)],
        (light, Visibility::Secondary) => vec![light, build_backdrop(Color::BLACK)],
        (light, _) => vec![light],
    })
}

fn convert_light(plugin: Plugin, medium: Option<String>) -> Result<Light, Error> {
    plugin.ignore_properties("sampling_weight");
    let (to_world, keyframes) = plugin.get_animated_transform()?;
    let get_emission = |name| plugin.get_color(name, 1.0, SpectrumType::Illuminant).map(Color::from);
    let position = to_world.translation;
    Ok(match plugin.plugin_type() {
        "constant" => Light::Sky(Sky { radiance: get_emission("radiance")? }),
        "point" => {
            let position = plugin.get_vector("position")?.unwrap_or(position).into();
            Light::Point(PointLight { position, intensity: get_emission("intensity")?, radius: 0.0, medium, keyframes })
        }
        "spot" => {
            plugin.reject_properties("texture")?;
            Light::Spot(SpotLight {
                position: position.into(),
                target: (position + to_world.z_axis.normalize_or_zero()).into(),
                intensity: get_emission("intensity")?,
                radius: 0.0,
                cutoff: plugin.get_f32_or("cutoff_angle", 20.0)?,
                beam: plugin.get_f64("beam_width")?.map(|angle| angle as f32),
                medium,
                keyframes,
            })
        }
        "directional" => {
            let emission_direction = plugin.get_vector("direction")?.unwrap_or(to_world.z_axis);
            let angle = plugin.get_f32_or("angle", 0.0)?;
            // Mitsuba's `irradiance` is the integral of the radiance over the disc, without the cosine.
            let mean_cosine = 0.5 * (1.0 + (0.5 * angle).to_radians().cos());
            Light::Sun(Sun {
                direction: (-emission_direction).into(),
                irradiance: get_emission("irradiance")?.rgb().map(|channel| channel * mean_cosine).into(),
                angle,
                // In Mitsuba only light sampling finds the disc.
                visibility: if angle > 0.0 { Visibility::Secondary } else { Visibility::All },
                keyframes,
            })
        }
        "envmap" => {
            plugin.ignore_properties("mis_compensation cache");
            Light::Environment(Environment {
                file: plugin.get_file_path()?,
                strength: plugin.get_f32_or("scale", 1.0)?.into(),
                transform: Transform::from_affine(DAffine3::from_mat3(to_world.matrix3)),
                visibility: Visibility::All,
                keyframes,
            })
        }
        "sunsky" | "sun" | "sky" => Light::Daylight(Daylight { keyframes, ..convert_sunsky(plugin, to_world)? }),
        _ => return Err(plugin.create_unsupported_error(SUPPORTED_EMITTER_TYPES)),
    })
}
