//! The lights of `KHR_lights_punctual`.

use glam::Vec3;

use super::file::GltfFile;
use super::json::{LightKind, Spot};
use super::keyframes::RigidTransform;
use super::value::Integer;
use crate::formats::asset::ParseResult;
use crate::scene::light::{Light, PointLight, SpotLight, Sun};

/// Since version 3.4, Blender's exporter multiplies light intensities, but not surface emission, by this factor.
const LUMENS_PER_WATT: f32 = 683.0;

/// Converts light `index` at `time`. If `is_hidden`, its intensity is zero.
pub(super) fn convert_light(
    file: &GltfFile,
    index: Integer,
    transform: RigidTransform,
    time: f64,
    is_hidden: bool,
) -> ParseResult<Light> {
    let document = &file.document;
    let source = document.root.extensions.lights_punctual.lights.get(index)?;
    let pointer = format!("/extensions/KHR_lights_punctual/lights/{index}");
    let source = file.animation.eval_object(document, source, &pointer, time)?;
    let intensity_divisor = if document.parse_blender_version() >= Some((3, 4)) { LUMENS_PER_WATT } else { 1.0 };
    let strength = if is_hidden { 0.0 } else { source.intensity.unwrap_or(1.0) };
    let color = source.color.map_or(Vec3::ONE, Vec3::from);
    let intensity = (color * strength / intensity_divisor).max(Vec3::ZERO).to_array().into();
    let RigidTransform { position, forward, keyframes, .. } = transform;
    Ok(match source.kind {
        LightKind::Directional => {
            Light::Sun(Sun { direction: (-forward).into(), irradiance: intensity, keyframes, ..Sun::default() })
        }
        LightKind::Point => {
            Light::Point(PointLight { position: position.into(), intensity, keyframes, ..PointLight::default() })
        }
        LightKind::Spot => {
            let cone = &source.spot;
            Light::Spot(SpotLight {
                position: position.into(),
                target: (position + forward).into(),
                intensity,
                radius: 0.0,
                cutoff: cone.outer_cone_angle.to_degrees(),
                beam: Some(compute_falloff_start_angle(cone, document.is_from_blender()).to_degrees()),
                medium: None,
                keyframes,
            })
        }
    })
}

/// Returns the angle, in radians, at which the falloff of a [`SpotLight`], which is linear in angle, must start for it
/// to emit the same flux as `cone`.
fn compute_falloff_start_angle(cone: &Spot, is_from_blender: bool) -> f32 {
    let inner_angle_ratio = (cone.inner_cone_angle / cone.outer_cone_angle).clamp(0.0, 1.0);
    // The mean of the falloff over the cone. Blender's blend is a fraction of the area, but is exported as a fraction
    // of the angle.
    let mean_falloff = if is_from_blender {
        (1.0 + inner_angle_ratio) / 2.0
    } else {
        (1.0 + 2.0 * inner_angle_ratio * inner_angle_ratio) / 3.0
    };
    // A falloff that starts at b times the cutoff has the mean (1 + b + b²) / 3. Solve for b.
    cone.outer_cone_angle * (((12.0 * mean_falloff - 3.0).sqrt() - 1.0) / 2.0).clamp(0.0, 1.0)
}
