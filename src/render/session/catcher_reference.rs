//! Renders the reference of the shadow catchers: the scene without its other objects.

use std::sync::Arc;

use crate::compile::camera::CameraBuffers;
use crate::render::backend::cpu;
use crate::render::batch::BatchOutput;
use crate::render::batch_runner::{BatchRequest, BatchRunner};
use crate::render::schedule::batch_plan::BatchPlan;
use crate::scene::Mode;

/// Path traces the reference on the CPU. It adapts to nothing, so a checkpoint needs only its film.
pub(super) struct CatcherReferenceRunner(BatchRunner);

impl CatcherReferenceRunner {
    /// Returns `None` unless the scene of `runner` has shadow catchers and a transparent film.
    pub fn new(runner: &BatchRunner, camera: &CameraBuffers) -> Option<Self> {
        let reference = runner.compiled_scene.catcher_reference.as_ref().filter(|_| runner.scene.film.transparent)?;
        let mut scene = runner.scene.clone();
        if scene.render.mode == Mode::Photons {
            scene.render.mode = Mode::Path;
        }
        Some(Self(BatchRunner::new(&scene, Arc::clone(reference), camera, runner.techniques)))
    }

    /// Uses the samples of the render's own `request`, so that much of the noise cancels in the ratio of the two.
    pub fn render_batch(&self, request: &BatchRequest, should_stop: &(dyn Fn() -> bool + Sync)) -> BatchOutput {
        let request = BatchRequest {
            plan: BatchPlan { photon_counts: Default::default(), is_training_batch: false, ..request.plan },
            rel_mse_weights: None,
            records_light_visibility: false,
            ..*request
        };
        self.0.with_batch_input(&request, should_stop, |input| cpu::render_batch(input, &self.0.compiled_scene))
    }
}
