//! Renders a batch on a CUDA device.

use std::sync::Arc;
use std::time::Instant;

use super::executor::{DeviceBuffer, Executor, Result};
use super::pass_context::PassContext;
use super::photon_index::PhotonIndex;
use super::upload::{BufferCache, UploadedLaunchParams};
use super::{camera_pass, photon_pass};
use crate::compile::CompiledScene;
use crate::kernel::device::LaunchParams;
use crate::kernel::integrator::PhotonTechnique;
use crate::render::backend::Backend;
use crate::render::batch::{BatchInput, BatchOutput};
use crate::render::photon_technique::PerTechnique;

/// Capacity of a photon buffer beyond the expected photon count.
pub(super) const PHOTON_CAPACITY_MARGIN: usize = 1024;
/// Factor on the expected photon count in that capacity.
const PHOTON_CAPACITY_FACTOR: f64 = 1.25;

/// A compiled scene on a GPU.
pub(in crate::render) struct CudaBackend {
    executor: Arc<dyn Executor>,
    /// Keeps alive the arrays whose addresses are the keys of `persistent_buffers`.
    compiled_scene: Arc<CompiledScene>,
    persistent_buffers: BufferCache,
    /// Stored photons per emitted photon in the last batch, which sets the next batch's capacity.
    pub(super) stored_per_emitted: PerTechnique<f64>,
}

impl CudaBackend {
    pub fn new(executor: Arc<dyn Executor>, compiled_scene: Arc<CompiledScene>) -> Self {
        Self { executor, compiled_scene, persistent_buffers: BufferCache::new(), stored_per_emitted: [1.0; _] }
    }
}

impl Backend for CudaBackend {
    fn name(&self) -> String {
        self.executor.name()
    }

    fn render_batch(&mut self, batch: &BatchInput) -> Result<BatchOutput> {
        let executor = &self.executor;
        let launch_params = LaunchParams {
            scene: *batch.scene,
            bvh: self.compiled_scene.geometry.as_bvh_view(),
            integrator_params: *batch.params,
        };
        let launch_params = UploadedLaunchParams::new(executor, &launch_params, &mut self.persistent_buffers)?;
        let mut output = BatchOutput::new(batch);
        let mut maps = PerTechnique::default();
        let rel_mse_weights = DeviceBuffer::upload(executor, batch.rel_mse_weights.unwrap_or_default())?;
        let context = PassContext { executor, batch, launch_params, rel_mse_weights };
        for technique in
            PhotonTechnique::ALL.into_iter().filter(|&technique| batch.params.photon_pass(technique).count > 0)
        {
            let start_time = Instant::now();
            let index = technique as usize;
            let count = f64::from(batch.params.photon_pass(technique).count);
            let capacity = if technique.is_light_tracing() {
                0
            } else {
                (PHOTON_CAPACITY_FACTOR * self.stored_per_emitted[index] * count) as usize + PHOTON_CAPACITY_MARGIN
            };
            let Some(stored) = photon_pass::trace_photons(&context, technique, capacity, 0, &mut output)? else {
                return Ok(output);
            };
            self.stored_per_emitted[index] = f64::from(stored.count) / count;
            let map_start_time = Instant::now();
            maps[index] = PhotonIndex::build(executor, &stored)?;
            output.pass_times.photon_pass += map_start_time - start_time;
            output.pass_times.map_build += map_start_time.elapsed();
        }
        let start_time = Instant::now();
        camera_pass::trace_camera_samples(&context, &maps, &mut output)?;
        output.pass_times.camera_pass += start_time.elapsed();
        Ok(output)
    }
}
