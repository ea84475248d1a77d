//! A render in progress.
//!
//! A [`Session`] holds its state in three parts:
//!
//! | Part | Contents | In a checkpoint |
//! |---|---|---|
//! | `SessionState` | The film, the counters and the `AdaptiveState`: all that batches accumulate | Yes |
//! | `BatchRunner` | The scene, its `SceneAnalysis`, and the `SamplingDistributions` of the adaptive state | Rebuilt |
//! | `Backend` | Device buffers | No |

mod catcher_reference;
pub mod config;
pub mod counters;
pub mod memory;
pub mod metadata;
pub mod options;
mod planning;
mod resume;
pub mod shard;
mod singular_lights;
pub mod state;
pub mod summary;
mod termination;
pub mod warm_start;

use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use self::catcher_reference::CatcherReferenceRunner;
use self::config::SessionConfig;
use self::counters::RenderCounters;
use self::options::Options;
use self::state::SessionState;
use self::summary::{Rendered, Summary};
use self::warm_start::WarmStart;
use super::adaptive::adaptive_sampling::{self, SampleAllocation};
use super::adaptive::parameters::{
    MAX_PILOT_TIME_FRACTION, MAX_PREVIEW_PIXEL_FRACTION, MIN_PREVIEW_GROWTH, PREVIEW_TIME_FRACTION,
};
use super::adaptive::pilot::{self, LowResolutionRequest};
use super::adaptive::state::AdaptiveState;
use super::backend::Backend;
use super::batch::{BatchOutput, MIN_CHUNK_LEN};
use super::batch_runner::{BatchRequest, BatchRunner};
use super::error::{DeviceError, Error};
use super::film::photon_overlay::{self, Landings};
use super::film::resolve::ResolveRequest;
use super::film::{Film, LightGroupSums, surface_pass};
use super::schedule::batch_plan::BatchPlan;
use super::schedule::time_budget::ThroughputEstimate;
use crate::compile::CompiledScene;
use crate::compile::camera::{self, CameraBuffers};
use crate::imaging::{Denoiser, Image, Metadata};
use crate::kernel::integrator::MAX_EXHAUSTIVE_LIGHT_COUNT;
use crate::kernel::sampling::hash_pair;
use crate::scene::{Invalid, Mode, Scene};

/// Keys that derive independent seeds from the scene's.
const BATCH_SEED_KEY: u64 = 0;
const PREVIEW_SEED_KEY: u64 = 1;
const PILOT_SEED_KEY: u64 = u64::MAX;

/// A render that can be advanced one batch at a time, and inspected between batches.
pub struct Session {
    batch_runner: BatchRunner,
    /// Renders the batches. Pilot passes, previews and overlays are small, and always run on the CPU.
    pub(super) backend: Box<dyn Backend>,
    catcher_reference_runner: Option<CatcherReferenceRunner>,
    device_error: Option<DeviceError>,
    /// See [`metadata::describe_scene`].
    metadata: Metadata,
    camera: CameraBuffers,
    options: Options,
    start_time: Instant,
    state: SessionState,
    preview_film: Film,
    throughput: ThroughputEstimate,
    /// The last estimate of the relative RMSE, if `Options::noise` is set.
    noise_estimate: Option<f64>,
    /// See [`Summary::non_finite_samples`].
    non_finite_sample_count: u64,
    /// See [`SessionConfig::radius_multiplier`].
    radius_multiplier: f32,
}

impl Session {
    /// Compiles the scene and runs the pilot passes. A render that cannot fit in memory is an [`Error::Invalid`].
    pub fn new(scene: &Scene, options: &Options) -> Result<Self, Error> {
        let options = Options { started: options.started.or(Some(Instant::now())), ..options.clone() };
        Self::from_compiled(scene, Arc::new(CompiledScene::new(scene)?), &options)
    }

    /// Starts a render without compiling the scene again. `compiled` must come from a scene for which
    /// [`Scene::find_recompilation`] returns `None`.
    pub fn from_compiled(scene: &Scene, compiled: Arc<CompiledScene>, options: &Options) -> Result<Self, Error> {
        let session = Self::with_config(scene, compiled, options, SessionConfig::default())?;
        // Now rather than at the end, so that a time limit includes it.
        session.trace_surfaces_if_needed();
        Ok(session)
    }

    /// Like [`Self::from_compiled`], with settings that are not part of the stable API.
    #[doc(hidden)]
    pub fn with_config(
        scene: &Scene,
        compiled_scene: Arc<CompiledScene>,
        options: &Options,
        config: SessionConfig,
    ) -> Result<Self, Error> {
        let start_time = options.started.unwrap_or_else(Instant::now);
        scene
            .film
            .denoise
            .map_or(Ok(()), Denoiser::check)
            .map_err(|error| Invalid::new("film.denoise", error.to_string()))?;
        let metadata = metadata::describe_scene(scene);
        let scene = &*options.shard.apply_to_scene(scene);
        let scene = &*compiled_scene.to_render_space(scene);
        let backend = options.device.create_backend(compiled_scene.clone())?;
        let mut counters = RenderCounters::new(compiled_scene.light_names.len(), start_time.elapsed());
        let camera = camera::build_camera(scene, scene.film.size)?;
        let mut batch_runner = BatchRunner::new(scene, compiled_scene, &camera, config.techniques);
        singular_lights::ensure_finite_in_scattering(&batch_runner, &camera)?;
        batch_runner.photon_memory.limit_bytes = options.memory;
        let mut adaptive_state = AdaptiveState::default();
        let mut throughput = ThroughputEstimate::default();
        let preview_film = match config.warm_start.and_then(|start| start.apply(&mut batch_runner, &mut adaptive_state))
        {
            Some(film) => film,
            None => {
                let seed = hash_pair(scene.render.seed, PILOT_SEED_KEY);
                let load_time = counters.load_time;
                let time_limit = options.time.filter(|_| !config.excludes_setup_time);
                let pilot_end_time =
                    time_limit.map(|time| load_time + time.saturating_sub(load_time).mul_f64(MAX_PILOT_TIME_FRACTION));
                let should_stop = || pilot_end_time.is_some_and(|end_time| start_time.elapsed() >= end_time);
                let pass = pilot::run_pilot_passes(&mut batch_runner, &mut adaptive_state, seed, &should_stop)?;
                throughput.update(&pass.output);
                pass.film
            }
        };
        counters.pilot_time = start_time.elapsed() - counters.load_time;
        let light_groups =
            LightGroupSums { names: batch_runner.compiled_scene.light_group_names.clone(), sums: Vec::new() };
        let state = SessionState {
            film: Film { light_groups, ..Film::new(camera.resolution()) },
            adaptive_state,
            sample_densities: Vec::new(),
            rel_mse_weights: Vec::new(),
            counters,
        };
        let session = Self {
            catcher_reference_runner: CatcherReferenceRunner::new(&batch_runner, &camera),
            metadata,
            batch_runner,
            backend,
            device_error: None,
            camera,
            options: options.clone(),
            start_time: if config.excludes_setup_time { Instant::now() } else { start_time },
            state,
            preview_film,
            throughput,
            noise_estimate: None,
            non_finite_sample_count: 0,
            radius_multiplier: config.radius_multiplier,
        };
        session.ensure_memory_fits()?;
        Ok(session)
    }

    /// Returns what was skipped or replaced while loading, such as a missing texture.
    pub fn warnings(&self) -> &[String] {
        &self.batch_runner.compiled_scene.warnings
    }

    /// Returns the GPU error that ended the render, if any. Earlier batches are intact, and can be saved.
    pub fn fault(&self) -> Option<&DeviceError> {
        self.device_error.as_ref()
    }

    /// Renders until [`Self::is_done`], calling `observe` after each batch.
    pub fn run(&mut self, mut observe: impl FnMut(&Self)) {
        while !self.is_done() {
            self.step();
            observe(self);
        }
    }

    /// Renders one batch. A cancelled batch is discarded, so that continuing later produces the same image.
    pub fn step(&mut self) {
        let deadline = self.options.time.and_then(|time| self.start_time.checked_add(time));
        let plan = self.plan_batch(deadline);
        if let Some(deadline) = deadline
            && self.state.film.pixels.is_empty()
        {
            self.refine_preview(plan, deadline);
        }
        let film = &self.state.film;
        let has_aovs =
            if film.pixels.is_empty() { self.needs_aovs(self.options.layers) } else { !film.aovs.is_empty() };
        let state = &mut self.state;
        if plan.is_training_batch && state.rel_mse_weights.is_empty() {
            let preview_weights = adaptive_sampling::compute_rel_mse_weights(&self.preview_film);
            state.rel_mse_weights = (0..state.film.pixel_count())
                .map(|index| self.preview_film.resample_nearest(&preview_weights, state.film.resolution, index))
                .collect();
        }
        let sample_ranges: Vec<_> = {
            let get_count = adaptive_sampling::allocate_sample_counts(&state.sample_densities, plan.samples_per_pixel);
            let pixels = (0..state.film.pixel_count()).into_par_iter().with_min_len(MIN_CHUNK_LEN);
            pixels
                .map(|index| [state.film.pixels.get(index).map_or(0, |pixel| pixel.sample_count), get_count(index)])
                .collect()
        };
        let scene = &self.batch_runner.scene;
        let request = BatchRequest {
            plan,
            seed: hash_pair(scene.render.seed, BATCH_SEED_KEY),
            batch_index: state.counters.batch_count,
            photon_index_offsets: state.counters.emitted_counts,
            camera: &self.camera,
            sample_ranges: &sample_ranges,
            rel_mse_weights: plan.is_training_batch.then_some(&state.rel_mse_weights),
            // With few lights, each is sampled anyway, and threads would contend for the counters.
            records_light_visibility: plan.is_training_batch
                && self.batch_runner.compiled_scene.light_names.len() > MAX_EXHAUSTIVE_LIGHT_COUNT as usize,
            has_aovs,
        };
        let cancel = &self.options.cancel;
        let should_stop = || cancel.is_cancelled() || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        // The reference comes first, so that every pixel that the render finishes has one.
        let reference_output =
            self.catcher_reference_runner.as_ref().map(|runner| runner.render_batch(&request, &should_stop));
        let result =
            self.batch_runner.with_batch_input(&request, &should_stop, |input| self.backend.render_batch(input));
        drop(sample_ranges);
        let Ok(mut output) = result.map_err(|error| self.device_error = Some(error)) else { return };
        let is_complete = output.is_complete();
        if is_complete || (!cancel.is_cancelled() && output.pixels.iter().any(|pixel| pixel.sample_count > 0)) {
            state.film.accumulate_batch(&output, plan.weight);
            if let Some(reference_output) = reference_output {
                let resolution = state.film.resolution;
                let reference = state.film.catcher_reference.get_or_insert_with(|| Film::new(resolution).into());
                reference.accumulate_batch(&reference_output, plan.weight);
            }
            state.counters.accumulate_batch(&plan, &output, is_complete);
            self.non_finite_sample_count += output.count_non_finite_samples();
        }
        // These would add to the peak memory of the adaptive update.
        output.aovs = Vec::new();
        output.light_groups = Vec::new();
        output.splats = Default::default();
        if is_complete {
            self.throughput.update(&output);
            if plan.is_training_batch && deadline.is_none_or(|deadline| Instant::now() < deadline) {
                self.update_adaptive_state(&output, &plan);
            }
            self.update_noise_estimate();
        }
    }

    /// Returns whether a new film accumulates AOVs, if [`Options::layers`] were `has_layers`.
    fn needs_aovs(&self, has_layers: bool) -> bool {
        let Scene { film, render, .. } = &self.batch_runner.scene;
        has_layers || film.denoise.is_some() || matches!(render.mode, Mode::Cel(_))
    }

    fn trace_surfaces_if_needed(&self) {
        if self.options.layers || self.catcher_reference_runner.is_some() {
            let compiled_scene = &self.batch_runner.compiled_scene;
            self.state.film.surfaces.get_or_init(|| surface_pass::trace_surface_layers(compiled_scene, &self.camera));
        }
    }

    fn update_adaptive_state(&mut self, output: &BatchOutput, plan: &BatchPlan) {
        let has_adaptive_sampling = self.batch_runner.techniques.adaptive_sampling && !self.has_fixed_sample_pattern();
        let state = &mut self.state;
        state.rel_mse_weights = adaptive_sampling::compute_rel_mse_weights(&state.film);
        if state.counters.samples_per_pixel > 1 {
            let allocation = SampleAllocation::new(&state.film, &state.rel_mse_weights);
            state.adaptive_state.sqrt_cost_per_variance = allocation.sqrt_cost_per_variance.into();
            if has_adaptive_sampling {
                state.sample_densities = allocation.sample_densities;
            }
        }
        self.batch_runner.update_adaptive_state(&mut state.adaptive_state, output, plan);
    }

    /// Renders a larger preview if one sample per pixel cannot finish before `deadline`.
    fn refine_preview(&mut self, plan: BatchPlan, deadline: Instant) {
        let remaining_seconds = deadline.saturating_duration_since(Instant::now()).as_secs_f64();
        let camera_seconds = self.throughput.predict_camera_seconds(&plan, self.state.film.pixel_count());
        let pixel_fraction = PREVIEW_TIME_FRACTION * remaining_seconds / camera_seconds;
        let pixel_count = pixel_fraction * self.state.film.pixel_count() as f64;
        if pixel_fraction < MAX_PREVIEW_PIXEL_FRACTION
            && pixel_count > MIN_PREVIEW_GROWTH * self.preview_film.pixel_count() as f64
        {
            let seed = hash_pair(self.batch_runner.scene.render.seed, PREVIEW_SEED_KEY);
            let Ok(camera) = &pilot::build_low_resolution_camera(&self.batch_runner.scene, pixel_count) else { return };
            let request =
                LowResolutionRequest { plan, seed, camera, rel_mse_weights: None, records_light_visibility: false };
            if let Some(pass) = request.render_pass(&self.batch_runner, &|| Instant::now() >= deadline) {
                self.preview_film = pass.film;
            }
        }
    }

    /// Returns `None` before the first batch.
    #[cfg_attr(not(feature = "viewer"), allow(dead_code))]
    pub(crate) fn create_warm_start(&self) -> Option<WarmStart> {
        (!self.state.film.pixels.is_empty()).then(|| WarmStart::new(&self.batch_runner, &self.state))
    }

    /// Returns the current image, without denoising.
    pub fn image(&self) -> Image {
        self.resolve_image(None)
    }

    /// Returns the current image as `denoiser` leaves it, whatever the scene's `film.denoise`.
    pub(crate) fn resolve_image(&self, denoiser: Option<Denoiser>) -> Image {
        self.build_resolve_request(denoiser, false).resolve().image
    }

    fn build_resolve_request(&self, denoiser: Option<Denoiser>, has_layers: bool) -> ResolveRequest<'_> {
        if has_layers || self.catcher_reference_runner.is_some() {
            self.trace_surfaces_if_needed();
        }
        let scene = &self.batch_runner.scene;
        ResolveRequest { scene, film: &self.state.film, preview: &self.preview_film, denoiser, has_layers }
    }

    /// Returns the hits of about `photons` photons; a tenth of the pixel count makes separate dots. It costs two
    /// samples per pixel, and does not change the render.
    pub fn landings(&self, photons: u32) -> Landings {
        let weight = adaptive_sampling::compute_uniform_weight(&self.preview_film);
        photon_overlay::render_photon_overlay(&self.batch_runner, &self.camera, photons, weight, &|| {
            self.options.cancel.is_cancelled()
        })
    }

    /// Returns the statistics of the render so far.
    pub fn summary(&self) -> Summary {
        let light_names = &self.batch_runner.compiled_scene.light_names;
        Summary {
            device: Some(self.backend.name()),
            maps: summary::summarize_photon_maps(&self.state.counters, &self.batch_runner.scene.photons),
            non_finite_samples: self.non_finite_sample_count,
            ..summary::build_summary(
                &self.state,
                light_names,
                self.start_time.elapsed(),
                self.batch_runner.scene.film.exposure,
            )
        }
    }

    /// Returns the current image with its layers and statistics. It is denoised if the scene sets `film.denoise`.
    pub fn rendered(&self) -> Rendered {
        self.resolve_output(self.batch_runner.scene.film.denoise)
    }

    /// Like [`Self::rendered`], with `denoiser` instead of the scene's.
    pub(crate) fn resolve_output(&self, denoiser: Option<Denoiser>) -> Rendered {
        let resolved = self.build_resolve_request(denoiser, self.options.layers).resolve();
        let mut rendered = Rendered::new(resolved, self.summary(), self.metadata.clone());
        rendered.warnings.splice(..0, self.warnings().iter().cloned());
        rendered.warnings.extend(rendered.summary.format_non_finite_warning());
        rendered
    }
}

/// Renders a scene to completion. To observe it or to stop it early, use a [`Session`].
pub fn render(scene: &Scene, options: &Options) -> Result<Rendered, Error> {
    let mut session = Session::new(scene, options)?;
    session.run(|_| {});
    session.fault().map_or_else(|| Ok(session.rendered()), |error| Err(error.clone().into()))
}
