//! Renders a batch on the threads of rayon's current pool.

use std::sync::Arc;
use std::time::Instant;

use super::photon_maps::CpuPhotonMaps;
use super::{CpuIntersector, camera_pass, photon_pass};
use crate::compile::CompiledScene;
use crate::kernel::integrator::{Integrator, PhotonTechnique};
use crate::render::backend::Backend;
use crate::render::batch::{BatchInput, BatchOutput};
use crate::render::error::DeviceError;

pub(in crate::render) struct CpuBackend {
    compiled_scene: Arc<CompiledScene>,
}

impl CpuBackend {
    pub fn new(compiled_scene: Arc<CompiledScene>) -> Self {
        Self { compiled_scene }
    }
}

impl Backend for CpuBackend {
    fn name(&self) -> String {
        "cpu".to_owned()
    }

    fn render_batch(&mut self, input: &BatchInput) -> Result<BatchOutput, DeviceError> {
        Ok(render_batch(input, &self.compiled_scene))
    }
}

/// The infallible form of [`Backend::render_batch`], for the small batches that always run on the CPU.
pub(in crate::render) fn render_batch(input: &BatchInput, compiled_scene: &CompiledScene) -> BatchOutput {
    let intersector = CpuIntersector::new(&compiled_scene.geometry);
    let integrator = Integrator { scene: input.scene, intersector: &intersector, params: input.params };
    let mut output = BatchOutput::new(input);
    let mut maps = CpuPhotonMaps::default();
    for technique in PhotonTechnique::ALL.into_iter().filter(|&technique| input.params.photon_pass(technique).count > 0)
    {
        let start_time = Instant::now();
        let splats = &mut output.splats[usize::from(technique.is_volume())];
        if technique.is_light_tracing() {
            *splats = vec![[0.0; 3]; input.get_splat_image_len()];
        }
        let Some((photons, pass_output)) = photon_pass::trace_photons(input, &integrator, technique, splats) else {
            return output;
        };
        output.photon_passes[technique as usize] = pass_output;
        let map_start_time = Instant::now();
        maps.build_map(technique, &photons);
        output.pass_times.photon_pass += map_start_time - start_time;
        output.pass_times.map_build += map_start_time.elapsed();
    }
    let start_time = Instant::now();
    camera_pass::trace_camera_samples(input, &integrator, &maps, &mut output);
    output.pass_times.camera_pass += start_time.elapsed();
    output
}
