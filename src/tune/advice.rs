//! Diagnoses missing or poor caustics.

use std::fmt;

use super::error_estimator::{GroupedEstimate, SIGNIFICANT_Z_SCORE};
use crate::render::{Landings, LightReach};
use crate::scene::{Mode, Scene};

/// With fewer emitted photons, the absence of visible hits may be chance.
const MIN_EMITTED_PHOTON_COUNT: u64 = 100;
const MAX_REPORTED_LIGHTS: usize = 8;
/// In pixel widths. The automatic radii are below 3.
const MAX_RADIUS_IN_PIXELS: f32 = 8.0;
const MIN_REPORTED_ENERGY_LOSS: f64 = 0.01;

/// A property of the scene that removes or degrades a caustic.
#[derive(Clone, Debug, PartialEq)]
pub enum Advice {
    /// `render.mode` is not `Photons`.
    WrongMode,
    /// A map, `caustic` or `volume`, is turned off.
    Disabled(&'static str),
    /// No light emits photons, or the scene has no caustic caster.
    NoPhotons,
    /// None of a light's photons contributed to the image.
    Unseen(LightReach),
    /// The depth limit removes a fraction of the energy.
    CutOff {
        /// `render.max_depth`.
        depth: u32,
        /// The fraction from 0 to 1, measured on ln(1 + value).
        share: f64,
    },
    /// A map's radius is far above the size of a pixel.
    WideRadius {
        /// `caustic` or `volume`.
        map: &'static str,
        /// The radius in pixel widths.
        pixels: f32,
    },
}

/// Measurements taken before the trials.
pub(super) struct Measurements {
    pub photon_hits: Landings,
    /// In scene units, at the scene's own size.
    pub pixel_width: Option<f32>,
    /// The fraction of energy that `render.max_depth` removes, if it is set.
    pub depth_limit_energy_loss: Option<GroupedEstimate>,
}

pub(super) fn collect_advice(
    scene: &Scene,
    Measurements { photon_hits, pixel_width, depth_limit_energy_loss }: &Measurements,
) -> Vec<Advice> {
    let maps = [("caustic", scene.photons.caustic), ("volume", scene.photons.volume)];
    let mut advice = Vec::new();
    advice.extend((scene.render.mode != Mode::Photons).then_some(Advice::WrongMode));
    advice.extend(maps.iter().filter(|(_, map)| !map.enabled).map(|(name, _)| Advice::Disabled(name)));
    if let Some(depth) = scene.render.max_depth
        && let Some(loss) = depth_limit_energy_loss
        && loss.is_significantly_above(MIN_REPORTED_ENERGY_LOSS, SIGNIFICANT_Z_SCORE)
    {
        advice.push(Advice::CutOff { depth, share: loss.mean() });
    }
    if photon_hits.lights.is_empty() && advice.is_empty() {
        advice.push(Advice::NoPhotons);
    }
    let invisible_lights =
        photon_hits.lights.iter().filter(|light| light.seen == 0 && light.emitted >= MIN_EMITTED_PHOTON_COUNT);
    advice.extend(invisible_lights.take(MAX_REPORTED_LIGHTS).cloned().map(Advice::Unseen));
    for (map, settings) in maps {
        let pixels = settings.radius.zip(*pixel_width).map(|(radius, width)| radius / width);
        advice.extend(
            pixels.filter(|pixels| *pixels > MAX_RADIUS_IN_PIXELS).map(|pixels| Advice::WideRadius { map, pixels }),
        );
    }
    advice
}

impl fmt::Display for Advice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::WrongMode => write!(formatter, "render.mode is not Photons, so no photons are emitted."),
            Self::Disabled(map) => write!(
                formatter,
                "photons.{map}.enabled is false. The path tracer finds that light slowly, and never that of a point light."
            ),
            Self::NoPhotons => write!(
                formatter,
                "No photons are emitted. They need a light other than a uniform sky, and a mirror, glass, gloss or \
                 scattering medium to redirect them."
            ),
            Self::Unseen(LightReach { light, emitted, .. }) => write!(
                formatter,
                "None of {emitted} photons from {light} reached the image. It may be occluded, face away from the \
                 glass, or cast its caustic out of view."
            ),
            Self::CutOff { depth, share } => write!(
                formatter,
                "render.max_depth is {depth}, which cuts off about {:.0}% of the light. A caustic through a glass ball \
                 needs 4, and one more for each surface that it is seen through.",
                100.0 * share
            ),
            Self::WideRadius { map, pixels } => write!(
                formatter,
                "photons.{map}.radius is {pixels:.0} pixels wide, which blurs whatever is seen through glass or in a \
                 mirror. Leave it out for a radius that follows the pixel size."
            ),
        }
    }
}
