//! Pilot passes: low-resolution training batches before the render. They run on the CPU, because they are small.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::adaptive_sampling::{SampleAllocation, compute_rel_mse_weights, compute_uniform_weight};
use super::parameters::{
    FINAL_PASS_PHOTON_FRACTION, FINAL_PASS_SAMPLES_PER_PIXEL, FREQUENT_LOOKUPS_PER_SAMPLE, MAX_FINAL_PASS_COST,
    MAX_FINAL_PASS_PHOTONS, MAX_PILOT_PASSES, METERING_PHOTON_COUNT, METERING_PIXEL_COUNT, MIN_EFFECTIVE_SAMPLE_COUNT,
    MIN_FINAL_PASS_PHOTONS, PILOT_PHOTON_COUNT, PILOT_PIXEL_COUNT, PILOT_RADIUS_SCALE, PILOT_SAMPLES_PER_PIXEL,
};
use super::photon_budget::CameraPassSize;
use super::state::AdaptiveState;
use crate::compile::CompileError;
use crate::compile::camera::{self, CameraBuffers};
use crate::kernel::integrator::PhotonTechnique;
use crate::kernel::sampling::hash_pair;
use crate::render::backend::cpu;
use crate::render::batch::BatchOutput;
use crate::render::batch_runner::{BatchRequest, BatchRunner};
use crate::render::film::Film;
use crate::render::photon_technique::has_stored_photons;
use crate::render::schedule::batch_plan::BatchPlan;
use crate::scene::Scene;

/// One batch at reduced resolution.
pub struct LowResolutionPass {
    pub film: Film,
    pub output: BatchOutput,
}

impl LowResolutionPass {
    fn measure_sqrt_cost_per_variance(&self, rel_mse_weights: &[f32]) -> f64 {
        SampleAllocation::new(&self.film, rel_mse_weights).sqrt_cost_per_variance.into()
    }
}

/// Trains `state`, which must be the default, until the passes are done or `should_stop` returns true. Returns the best
/// complete pass with all techniques, as a preview.
pub fn run_pilot_passes(
    runner: &mut BatchRunner,
    state: &mut AdaptiveState,
    seed: u64,
    should_stop: &(dyn Fn() -> bool + Sync),
) -> Result<LowResolutionPass, CompileError> {
    const FIRST_EXTRA_PASS: u64 = 2;
    const METERING_PASS: u64 = MAX_PILOT_PASSES + 1;
    let camera = build_low_resolution_camera(&runner.scene, PILOT_PIXEL_COUNT)?;
    let render_pass = |runner: &BatchRunner, plan, pass_index: u64, weights: &[f32]| {
        let request = LowResolutionRequest {
            plan,
            seed: hash_pair(seed, pass_index),
            camera: &camera,
            rel_mse_weights: Some(weights),
            records_light_visibility: pass_index == 0,
        };
        request.render_pass(runner, should_stop)
    };
    let metering_pass = render_metering_pass(runner, hash_pair(seed, METERING_PASS))?;
    runner.photon_memory.measure_storage(&metering_pass.output);

    let photon_counts =
        runner.scene_analysis.active_techniques.map(|is_active| if is_active { PILOT_PHOTON_COUNT } else { 0 });
    let mut plan = BatchPlan::new_pilot(photon_counts, PILOT_RADIUS_SCALE);
    let uniform_weights =
        vec![compute_uniform_weight(&metering_pass.film); Film::new(camera.resolution()).pixel_count()];
    let Some(first_pass) = render_pass(runner, plan, 0, &uniform_weights) else { return Ok(metering_pass) };
    runner.photon_memory.measure_storage(&first_pass.output);
    runner.update_adaptive_state(state, &first_pass.output, &plan);
    // These scores are not relative to the image's radiance: they can guide emission, but not set photon counts.
    state.technique_statistics.iter_mut().for_each(|statistics| statistics.effective_sample_count = 0.0);

    plan.samples_per_pixel = PILOT_SAMPLES_PER_PIXEL;
    let Some(preview) = render_pass(runner, plan, 1, &compute_rel_mse_weights(&first_pass.film)) else {
        return Ok(first_pass);
    };
    runner.photon_memory.measure_storage(&preview.output);
    let weights = compute_rel_mse_weights(&preview.film);
    state.sqrt_cost_per_variance = preview.measure_sqrt_cost_per_variance(&weights);
    runner.update_adaptive_state(state, &preview.output, &plan);

    // Extra passes are for techniques that cover much of the image but have had few contributing photons.
    let is_gathered_frequently = |technique: PhotonTechnique| {
        preview.output.photon_passes[technique as usize].lookup_count as f64
            > FREQUENT_LOOKUPS_PER_SAMPLE * PILOT_PIXEL_COUNT * f64::from(PILOT_SAMPLES_PER_PIXEL)
    };
    for pass_index in FIRST_EXTRA_PASS..MAX_PILOT_PASSES {
        plan.photon_counts = PhotonTechnique::ALL.map(|technique| {
            let sample_count = state.technique_statistics[technique as usize].effective_sample_count;
            let may_contribute = if technique.is_light_tracing() {
                sample_count > 0.0 || pass_index == FIRST_EXTRA_PASS
            } else {
                is_gathered_frequently(technique)
            };
            let needs_pass = may_contribute && sample_count < MIN_EFFECTIVE_SAMPLE_COUNT;
            if needs_pass { plan.photon_counts[technique as usize] } else { 0 }
        });
        if plan.photon_counts.iter().all(|&count| count == 0) {
            break;
        }
        plan.samples_per_pixel = has_stored_photons(&plan.photon_counts).into();
        let Some(pass) = render_pass(runner, plan, pass_index, &weights) else { return Ok(preview) };
        runner.update_adaptive_state(state, &pass.output, &plan);
    }

    let base_plan = BatchPlan { photon_counts, ..plan };
    let has_frequent_gathers = is_gathered_frequently(PhotonTechnique::CausticMap);
    if let Some(plan) = plan_final_pilot_pass(runner, state, base_plan, has_frequent_gathers)
        && let Some(pass) = render_pass(runner, plan, MAX_PILOT_PASSES, &weights)
    {
        if plan.samples_per_pixel > 0 {
            state.sqrt_cost_per_variance = pass.measure_sqrt_cost_per_variance(&weights);
        }
        runner.update_adaptive_state(state, &pass.output, &plan);
    }
    Ok(preview)
}

/// Renders a few pixels, which give the scale of the radiance, and an image if there is no time for another pass.
fn render_metering_pass(runner: &BatchRunner, seed: u64) -> Result<LowResolutionPass, CompileError> {
    let photon_counts =
        runner.scene_analysis.active_techniques.map(|is_active| if is_active { METERING_PHOTON_COUNT } else { 0 });
    let request = LowResolutionRequest {
        plan: BatchPlan::new_pilot(photon_counts, PILOT_RADIUS_SCALE),
        seed,
        camera: &build_low_resolution_camera(&runner.scene, METERING_PIXEL_COUNT)?,
        rel_mse_weights: None,
        records_light_visibility: false,
    };
    Ok(request.render_pass(runner, &|| false).expect("should_stop never returns true"))
}

/// Returns a pass with many more photons than `base_plan`, in two cases. A large first batch justifies finer emission
/// guiding. And if gathers are frequent, the variance of few photons is mistaken for the camera's, which would make
/// the photon budget too low.
fn plan_final_pilot_pass(
    runner: &BatchRunner,
    state: &AdaptiveState,
    base_plan: BatchPlan,
    has_frequent_gathers: bool,
) -> Option<BatchPlan> {
    const CAUSTIC_MAP: PhotonTechnique = PhotonTechnique::CausticMap;
    let size =
        CameraPassSize { pixel_count: count_window_pixels(&runner.scene), samples_per_pixel: 1.0, radius_scale: 1.0 };
    let first_batch_counts = runner.compute_photon_counts(state, size);
    // Between mirrors, one photon can be stored and visited very many times.
    let cost_per_photon = state.technique_statistics[CAUSTIC_MAP as usize].compute_total_cost_per_photon(
        CAUSTIC_MAP,
        CameraPassSize { samples_per_pixel: FINAL_PASS_SAMPLES_PER_PIXEL.into(), ..size },
    );
    let caustic_count = MAX_FINAL_PASS_PHOTONS.min((MAX_FINAL_PASS_COST / cost_per_photon) as u32);
    let has_gathers = has_frequent_gathers
        && runner.scene_analysis.active_techniques[CAUSTIC_MAP as usize]
        && caustic_count > MIN_FINAL_PASS_PHOTONS;
    let photon_counts = PhotonTechnique::ALL.map(|technique| {
        let count = (first_batch_counts[technique as usize] * FINAL_PASS_PHOTON_FRACTION)
            .min(MAX_FINAL_PASS_PHOTONS.into()) as u32;
        match technique {
            CAUSTIC_MAP if has_gathers => caustic_count,
            _ if technique.is_light_tracing() && count > MIN_FINAL_PASS_PHOTONS => count,
            // Without these photons, the camera paths would find their light as fireflies.
            _ if has_gathers => base_plan.photon_counts[technique as usize],
            _ => 0,
        }
    });
    photon_counts.iter().any(|&count| count > 0).then_some(BatchPlan {
        photon_counts,
        samples_per_pixel: if has_gathers { FINAL_PASS_SAMPLES_PER_PIXEL } else { 0 },
        ..base_plan
    })
}

fn count_window_pixels(scene: &Scene) -> f64 {
    scene.film.window().1.map(f64::from).iter().product()
}

/// Returns a camera of about `pixel_count` pixels, or of the full resolution if that is lower.
pub fn build_low_resolution_camera(scene: &Scene, pixel_count: f64) -> Result<CameraBuffers, CompileError> {
    let scale = (pixel_count / count_window_pixels(scene)).sqrt().min(1.0);
    camera::build_camera(scene, scene.film.size.map(|side| (f64::from(side) * scale).ceil() as u32))
}

/// A batch with a film of its own. `BatchRequest` has the same fields.
pub struct LowResolutionRequest<'a> {
    pub plan: BatchPlan,
    pub seed: u64,
    pub camera: &'a CameraBuffers,
    pub rel_mse_weights: Option<&'a [f32]>,
    pub records_light_visibility: bool,
}

impl LowResolutionRequest<'_> {
    /// Returns `None` if `should_stop` ended the batch early.
    pub fn render_pass(
        &self,
        runner: &BatchRunner,
        should_stop: &(dyn Fn() -> bool + Sync),
    ) -> Option<LowResolutionPass> {
        let mut film = Film::new(self.camera.resolution());
        let request = BatchRequest {
            plan: self.plan,
            seed: self.seed,
            batch_index: 0,
            photon_index_offsets: Default::default(),
            camera: self.camera,
            sample_ranges: &vec![[0, self.plan.samples_per_pixel]; film.pixel_count()],
            rel_mse_weights: self.rel_mse_weights,
            records_light_visibility: self.records_light_visibility,
            has_aovs: false,
        };
        // A pass may have no camera samples, so its pixels do not show whether it is complete.
        let was_stopped = AtomicBool::new(false);
        let record_stop = || should_stop().then(|| was_stopped.store(true, Relaxed)).is_some();
        let output =
            runner.with_batch_input(&request, &record_stop, |input| cpu::render_batch(input, &runner.compiled_scene));
        film.accumulate_batch(&output, 1.0);
        (!was_stopped.into_inner()).then_some(LowResolutionPass { film, output })
    }
}
