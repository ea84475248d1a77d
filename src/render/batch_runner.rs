//! Turns a batch plan into the input of a back end.

use std::sync::Arc;

use glam::DVec2;

use super::adaptive::distributions::SamplingDistributions;
use super::adaptive::parameters::{BATCHES_PER_TIME_INTERVAL, TIME_STRATUM_COUNT};
use super::adaptive::path_guiding;
use super::adaptive::photon_budget::{self, CameraPassSize};
use super::adaptive::russian_roulette;
use super::adaptive::state::AdaptiveState;
use super::batch::{BatchInput, BatchOutput};
use super::photon_technique::{PerTechnique, has_stored_photons};
use super::scene_analysis::SceneAnalysis;
use super::schedule::batch_plan::BatchPlan;
use super::schedule::memory_budget::PhotonMemoryBudget;
use super::schedule::radius::{self, GatherRadius};
use super::switches::Techniques;
use crate::compile::CompiledScene;
use crate::compile::camera::CameraBuffers;
use crate::compile::lights::LightBvhBuffers;
use crate::kernel::integrator::{
    COMPENSATION_SHELL_RATIO, IntegratorMode, IntegratorParams, IntegratorSwitches, PhotonPassParams, PhotonTechnique,
    SharedStrata,
};
use crate::kernel::sampling::{Rng, SamplerKind, hash_pair};
use crate::scene::{Mode, Sampler, Scene};

/// The increment of the R2 sequence: the first two inverse powers of the plastic number (Roberts 2018).
const R2_STEP: DVec2 = DVec2::new(0.754_877_666_246_693, 0.569_840_290_998_053);

/// A batch's plan, its position in the render and its pixels. `BatchInput` documents the last four fields.
pub(super) struct BatchRequest<'a> {
    pub plan: BatchPlan,
    pub seed: u64,
    pub batch_index: u64,
    /// Photons that earlier batches emitted.
    pub photon_index_offsets: PerTechnique<u64>,
    pub camera: &'a CameraBuffers,
    pub sample_ranges: &'a [[u32; 2]],
    pub rel_mse_weights: Option<&'a [f32]>,
    pub records_light_visibility: bool,
    pub has_aovs: bool,
}

impl BatchRequest<'_> {
    /// Returns this batch's point of a randomly shifted R2 sequence, in [0, 1]². Any run of consecutive batches is well
    /// stratified.
    fn compute_r2_offset(&self) -> [f32; 2] {
        let start = Rng::new(hash_pair(self.seed, 0)).next_2d().as_dvec2();
        (start + self.batch_index as f64 * R2_STEP).fract().as_vec2().into()
    }
}

/// The inputs common to all batches. Only `distributions` changes between batches, and nothing here is checkpointed.
pub(super) struct BatchRunner {
    pub scene: Scene,
    pub compiled_scene: Arc<CompiledScene>,
    pub scene_analysis: SceneAnalysis,
    pub techniques: Techniques,
    pub photon_memory: PhotonMemoryBudget,
    distributions: SamplingDistributions,
}

impl BatchRunner {
    pub fn new(
        scene: &Scene,
        compiled_scene: Arc<CompiledScene>,
        camera: &CameraBuffers,
        techniques: Techniques,
    ) -> Self {
        let mut scene = scene.clone();
        scene.photons.aim &= techniques.emission_guiding;
        let scene_analysis = SceneAnalysis::new(&scene, &compiled_scene, camera, techniques);
        let distributions =
            SamplingDistributions::new(&AdaptiveState::default(), &scene, &compiled_scene, &scene_analysis, techniques);
        Self {
            scene,
            compiled_scene,
            scene_analysis,
            techniques,
            photon_memory: PhotonMemoryBudget::UNLIMITED,
            distributions,
        }
    }

    pub fn rebuild_distributions(&mut self, state: &AdaptiveState) {
        self.distributions =
            SamplingDistributions::new(state, &self.scene, &self.compiled_scene, &self.scene_analysis, self.techniques);
    }

    /// Accumulates a complete training batch into `state`, and rebuilds the distributions.
    pub fn update_adaptive_state(&mut self, state: &mut AdaptiveState, output: &BatchOutput, plan: &BatchPlan) {
        state.update(output, plan.get_camera_pass_size(output.pixels.len()));
        self.rebuild_distributions(state);
    }

    /// Returns the photon budget for a camera pass of `size`, before the memory limit.
    pub fn compute_photon_counts(&self, state: &AdaptiveState, size: CameraPassSize) -> PerTechnique<f64> {
        photon_budget::compute_photon_counts(
            &self.scene.photons,
            self.scene_analysis.active_techniques,
            &state.technique_statistics,
            state.sqrt_cost_per_variance,
            size,
        )
    }

    /// Builds the back end's input for `request`, and returns the result of `render` on it.
    pub fn with_batch_input<T>(
        &self,
        request: &BatchRequest,
        should_stop: &(dyn Fn() -> bool + Sync),
        render: impl FnOnce(&BatchInput) -> T,
    ) -> T {
        let mut scene = self.scene_analysis.initial_media.apply_to(self.compiled_scene.get_scene_view(request.camera));
        scene.lights.bvh = self.distributions.light_bvh.as_ref().map_or(scene.lights.bvh, LightBvhBuffers::as_view);
        let has_motion = self.compiled_scene.has_motion || scene.camera.is_animated();
        render(&BatchInput {
            scene: &scene,
            params: &self.build_integrator_params(request, has_motion),
            resolution: request.camera.resolution(),
            sample_ranges: request.sample_ranges,
            rel_mse_weights: request.rel_mse_weights,
            reuse_group_size: self.distributions.reuse_group_size,
            tile_offset: request.compute_r2_offset(),
            photon_capacities: self.photon_memory.compute_capacities(request.plan.photon_counts),
            records_light_visibility: request.records_light_visibility,
            guide_records_per_sample: match self.trains_guide(request) {
                true => path_guiding::compute_record_rate(request.sample_ranges.len(), request.plan.samples_per_pixel),
                false => 0.0,
            },
            has_aovs: request.has_aovs,
            should_stop,
        })
    }

    fn trains_guide(&self, request: &BatchRequest) -> bool {
        // A guide's sky samples are a form of next-event estimation.
        request.rel_mse_weights.is_some() && self.techniques.path_guiding && self.scene.render.mode != Mode::Naive
    }

    fn build_integrator_params(&self, request: &BatchRequest, has_motion: bool) -> IntegratorParams<'_> {
        let Self { scene, techniques, .. } = self;
        let plan = &request.plan;
        let stores_photons = has_stored_photons(&plan.photon_counts);
        let [time_shift, wavelength_shift] = request.compute_r2_offset();
        let time_interval_count = (1 + request.batch_index / BATCHES_PER_TIME_INTERVAL) as f32;
        IntegratorParams {
            seed: request.seed,
            sampler_kind: match scene.film.sampler {
                Sampler::Sobol => SamplerKind::Sobol,
                Sampler::Random => SamplerKind::Random,
                Sampler::Jittered => SamplerKind::Jittered,
                Sampler::Grid => SamplerKind::Grid,
                Sampler::Center => SamplerKind::Center,
            },
            mode: match scene.render.mode {
                Mode::Photons | Mode::Path => IntegratorMode::Full,
                Mode::Naive => IntegratorMode::BsdfOnly,
                Mode::Whitted | Mode::Cel(_) => IntegratorMode::DirectOnly,
            },
            switches: IntegratorSwitches {
                exhaustive_light_sampling: techniques.exhaustive_light_sampling,
                fresnel_splitting: techniques.fresnel_splitting,
                equiangular_sampling: techniques.equiangular_sampling,
                thin_medium_splitting: techniques.thin_medium_splitting,
            },
            max_depth: scene.render.max_depth.unwrap_or(u32::MAX),
            is_background_transparent: scene.film.transparent,
            samples_per_pixel: plan.samples_per_pixel.max(1) as f32,
            post_gather_rr_threshold: self.distributions.post_gather_rr_threshold,
            split_bits: if techniques.splitting { plan.split_bits } else { 0 },
            glint_rate: if self.scene_analysis.has_glints { plan.glint_rate } else { 0.0 },
            nee_probabilities: self.distributions.nee_probabilities,
            guiding_field: self.distributions.path_guide.as_view(),
            trains_guide: self.trains_guide(request),
            view_cone: request.camera.as_view().compute_view_cone(),
            strata: SharedStrata {
                is_enabled: has_motion || self.compiled_scene.has_dispersion,
                time_count: if has_motion && stores_photons { TIME_STRATUM_COUNT } else { 0 },
                time_shift: (time_shift * time_interval_count).floor() / time_interval_count,
                time_width: time_interval_count.recip(),
                wavelength_shift,
            },
            stores_photons,
            emission_domains: &self.scene_analysis.emission_domains,
            photon_passes: PhotonTechnique::ALL.map(|technique| self.build_photon_pass_params(request, technique)),
        }
    }

    fn build_photon_pass_params(&self, request: &BatchRequest, technique: PhotonTechnique) -> PhotonPassParams<'_> {
        let plan = &request.plan;
        let index = technique as usize;
        let radius_scale = plan.get_radius_scale(technique);
        let (radius, min_mis_width) = if technique.schedule_properties().has_camera_exclusion {
            let exclusion_radius = self.scene_analysis.camera_exclusion_radius;
            let spread_angle = request.camera.as_view().pixel_footprint().spread_angle;
            let pixel_width = COMPENSATION_SHELL_RATIO * exclusion_radius * spread_angle;
            (GatherRadius { fixed: exclusion_radius, in_footprints: 0.0 }, pixel_width)
        } else {
            (radius::get_initial_radius(&self.scene.photons, technique), 0.0)
        };
        let photons_per_path = plan.compute_photons_per_path(technique, request.sample_ranges.len());
        PhotonPassParams {
            count: plan.photon_counts[index],
            index_offset: request.photon_index_offsets[index],
            emission_distribution: self.distributions.emission_quadtrees[index].view(),
            radius: radius.fixed * radius_scale,
            radius_in_footprints: radius.in_footprints * radius_scale,
            min_mis_area: (min_mis_width * radius_scale).powi(2),
            rr_threshold: russian_roulette::compute_photon_threshold(technique, photons_per_path),
        }
    }
}
