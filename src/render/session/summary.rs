//! The result and statistics of a render.

use std::time::Duration;

use serde::Serialize;

use super::counters::{PhotonTotals, RenderCounters};
use super::state::SessionState;
use crate::imaging::{Image, Layer, Metadata};
use crate::render::film::resolve::ResolvedFilm;
use crate::render::photon_technique::SceneMap;
use crate::render::schedule::radius;
use crate::scene::Photons;

/// The result of a render.
#[derive(Clone, Debug)]
pub struct Rendered {
    /// Linear radiance, denoised if the scene sets `film.denoise`.
    pub image: Image,
    /// Empty unless [`Options::layers`](crate::render::Options::layers) is set.
    pub layers: Vec<Layer>,
    /// The camera's matrices, the settings and the Cryptomatte manifests, for
    /// [`Output::with_metadata`](crate::imaging::Output::with_metadata).
    pub metadata: Metadata,
    /// The render's statistics.
    pub summary: Summary,
    /// What was skipped or replaced while loading, and whether samples were discarded.
    pub warnings: Vec<String>,
}

impl Rendered {
    pub(in crate::render) fn new(resolved: ResolvedFilm, summary: Summary, mut metadata: Metadata) -> Self {
        metadata.attributes.extend(resolved.metadata.attributes);
        metadata.attributes.insert("tidelight/samples".to_owned(), summary.samples.to_string());
        Self { image: resolved.image, layers: resolved.layers, metadata, summary, warnings: resolved.warnings }
    }
}

/// The statistics of a render.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// Width and height in pixels.
    pub size: [u32; 2],
    /// Camera samples per pixel, on average.
    pub samples: f64,
    /// The number of batches, each a photon pass and a camera pass.
    pub batches: u64,
    /// One entry for each light and map that had photons.
    pub photons: Vec<PhotonCount>,
    /// The count and radius of each map that had photons, automatic or not. Empty after a merge.
    pub maps: Vec<MapInUse>,
    /// The device of this run: `cpu`, or `cuda` and the GPU's name. `None` after a merge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// The time of each stage.
    pub seconds: Seconds,
    /// The estimated relative RMSE, sqrt(mean(variance / (L² + 0.01))), of the image after its exposure; `None` before
    /// the second batch. It excludes the bias of the gather radii.
    pub noise: Option<f64>,
    /// The camera samples and photons of this run that were discarded because their value was infinite or NaN.
    pub non_finite_samples: u64,
}

impl Summary {
    /// Returns a warning if any sample was discarded as infinite or NaN.
    pub fn format_non_finite_warning(&self) -> Option<String> {
        let count = self.non_finite_samples;
        (count > 0).then(|| {
            format!("{count} samples were infinite or NaN and were discarded, so the image may be too dark; check for extreme light or material values")
        })
    }
}

/// One light's photons for one map.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PhotonCount {
    /// Where the scene describes the light, such as `lights[0]` or `objects[3]`.
    pub light: String,
    /// `caustic` or `volume`.
    pub map: &'static str,
    /// Photons emitted, whether or not they hit anything.
    pub emitted: u64,
    /// Photons stored in a map or splatted to the film.
    pub stored: u64,
}

/// The settings that one photon map ran with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MapInUse {
    /// `caustic` or `volume`.
    pub map: &'static str,
    /// Photons emitted for each camera sample per pixel, on average: what a scene's `count` sets.
    pub count: f64,
    /// The first batch's radius in scene units, if the scene states it.
    pub radius: Option<f32>,
    /// Otherwise, the first batch's radius in pixel widths. See [`Landings::pixel_width`](crate::render::Landings).
    pub radius_in_pixels: Option<f32>,
}

/// Wall-clock time, summed over all runs of a resumed or merged render.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Seconds {
    /// Reading files and compiling the scene.
    pub loading: f64,
    /// Scene analysis and pilot passes.
    pub aiming: f64,
    /// Emitting and tracing photons.
    pub photons: f64,
    /// Building photon maps.
    pub maps: f64,
    /// Tracing camera paths and gathering.
    pub camera: f64,
    /// All of these, and the bookkeeping between them.
    pub total: f64,
}

pub(super) fn summarize_photon_maps(counters: &RenderCounters, photons: &Photons) -> Vec<MapInUse> {
    let summarize_map = |map: SceneMap| {
        let technique = map.get_primary_technique();
        let emitted: u64 = technique.iter_same_scene_map().map(|other| counters.emitted_counts[other as usize]).sum();
        let radius = map.get_settings(photons).radius;
        let radius_in_pixels = radius.is_none().then(|| radius::get_initial_radius(photons, technique).in_footprints);
        let count = emitted as f64 / counters.samples_per_pixel.max(1) as f64;
        (emitted > 0).then_some(MapInUse { map: map.name(), count, radius, radius_in_pixels })
    };
    SceneMap::ALL.into_iter().filter_map(summarize_map).collect()
}

/// Returns a summary without `maps`, `device` and `non_finite_samples`. `run_time` is the duration of the current run.
pub(in crate::render) fn build_summary(
    state: &SessionState,
    light_names: &[String],
    run_time: Duration,
    exposure: f32,
) -> Summary {
    let SessionState { film, counters, .. } = state;
    let photons = light_names.iter().zip(&counters.light_photon_counts).flat_map(|(light, totals)| {
        SceneMap::ALL.into_iter().zip(*totals).map(|(map, PhotonTotals { emitted, stored })| PhotonCount {
            light: light.clone(),
            map: map.name(),
            emitted,
            stored,
        })
    });
    let sample_count = film.pixels.iter().fold(0.0, |sum, pixel| sum + f64::from(pixel.sample_count));
    Summary {
        size: film.resolution,
        samples: sample_count / film.pixel_count() as f64,
        batches: counters.batch_count,
        photons: photons.filter(|count| count.emitted > 0).collect(),
        maps: Vec::new(),
        device: None,
        seconds: Seconds {
            loading: counters.load_time.as_secs_f64(),
            aiming: counters.pilot_time.as_secs_f64(),
            photons: counters.pass_times.photon_pass.as_secs_f64(),
            maps: counters.pass_times.map_build.as_secs_f64(),
            camera: counters.pass_times.camera_pass.as_secs_f64(),
            total: (counters.previous_runs_time + run_time).as_secs_f64(),
        },
        noise: film.estimate_relative_rmse(exposure),
        non_finite_samples: 0,
    }
}
