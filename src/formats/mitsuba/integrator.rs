//! The settings of Mitsuba's integrators that affect the converged image. Tidelight's integrator is used whatever the type.

use super::plugin::Plugin;
use crate::formats::Error;

/// The integrators whose properties are all known, so that any other is an error.
const PATH_TRACERS: &str = "path volpath volpathmis volpath_simple direct";
/// Their properties that affect only speed and noise.
const EFFICIENCY_PROPERTIES: &str =
    "rr_depth strict_normals block_size samples_per_pass timeout shading_samples emitter_samples bsdf_samples";
/// The other integrators that converge to the same image as Tidelight.
const OTHER_INTEGRATORS: &str = "ptracer bdpt photonmapper ppm sppm pssmlt mlt erpt vpl prb prb_basic prbvolpath \
    prb_projective direct_projective";
/// The default `max_depth` of the differentiable integrators. The others have no limit.
const PRB_MAX_DEPTH: u32 = 6;

#[derive(Default)]
pub(super) struct IntegratorSettings {
    pub max_depth: Option<u32>,
    pub hides_emitters: bool,
}

pub(super) fn convert_integrator(integrator: Plugin) -> Result<IntegratorSettings, Error> {
    let plugin_type = integrator.plugin_type();
    let is_in = |names: &str| names.split(' ').any(|name| name == plugin_type);
    if is_in(PATH_TRACERS) {
        integrator.ignore_properties(EFFICIENCY_PROPERTIES);
    } else {
        integrator.ignore_all_properties();
    }
    let hides_emitters = integrator.get_bool("hide_emitters")?.unwrap_or(false);
    if let Some(nested) = integrator.find_child("integrator") {
        let settings = convert_integrator(nested)?;
        return Ok(IntegratorSettings { hides_emitters: hides_emitters || settings.hides_emitters, ..settings });
    }
    if !is_in(PATH_TRACERS) && !is_in(OTHER_INTEGRATORS) {
        integrator.add_warning(format!("the integrator `{plugin_type}` is unknown; Tidelight's own is used"));
    }
    for name in ["clamp_direct", "clamp_indirect"] {
        if integrator.get_f32_or(name, 0.0)? > 0.0 {
            integrator
                .add_warning(format!("`{name}` is not applied, so caustics and highlights keep all their energy"));
        }
    }
    let max_depth = match integrator.get_f64("max_depth")? {
        _ if is_in("direct direct_projective") => Some(2),
        Some(-1.0) => None,
        None if plugin_type.starts_with("prb") => Some(PRB_MAX_DEPTH),
        _ => integrator.get_u32("max_depth")?,
    };
    Ok(IntegratorSettings { max_depth, hides_emitters })
}
