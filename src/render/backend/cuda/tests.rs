//! Runs the host and device code on the emulator, and compares the results with the CPU back end's.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::emulator::Emulator;
use super::{CudaBackend, driver};
use crate::compile::CompiledScene;
use crate::compile::camera::{self, CameraBuffers};
use crate::formats::{self, LoadOptions};
use crate::kernel::integrator::{LightPathAov, PhotonTechnique};
use crate::kernel::math::{Rgb, channel_mean};
use crate::render::adaptive::pilot;
use crate::render::adaptive::state::AdaptiveState;
use crate::render::backend::{Backend, cpu};
use crate::render::batch::{BatchAovSums, BatchInput, BatchOutput};
use crate::render::batch_runner::{BatchRequest, BatchRunner};
use crate::render::photon_technique::PerTechnique;
use crate::render::schedule::batch_plan::BatchPlan;
use crate::render::{Checkpoint, DeviceError, Fingerprint, Options, Session, Techniques};
use crate::scene::Scene;

/// Returns a floor in low fog, seen directly, through a pane and through moving waves, so that every photon technique
/// contributes. The glass is above the fog, where it cannot occlude a gather's photons.
fn build_all_techniques_scene() -> Scene {
    let text = r#"(camera: (position: (0, 7, 1), target: (0, 0, 0), fov: 50, shutter: (close: 0.1)),
        film: (size: (24, 18)), render: (samples: 6),
        media: {"scatterer": (scattering: 0.3, absorption: (0.2, 0.1, 0.05))},
        fog: (medium: "scatterer", extent: ((-4, -0.1, -4), (4, 1.5, 4))),
        objects: [(shape: Plane), (shape: Box(size: (1.2, 0.2, 3)), material: "glass", position: (-1.2, 2.5, 0)),
                  (shape: Water(size: (2, 3), wind: (), segments: 24), material: "glass", position: (1, 2.2, 0))],
        lights: [Point(position: (2, 4, 0), intensity: 20), Sun(direction: (2, 3, 0), irradiance: 2)])"#;
    formats::parse_ron(text, ".").unwrap().scene
}

/// One training batch with all optional outputs.
struct BatchFixture {
    batch_runner: BatchRunner,
    camera: CameraBuffers,
    sample_ranges: Vec<[u32; 2]>,
    rel_mse_weights: Vec<f32>,
}

impl BatchFixture {
    fn new(scene: &Scene) -> Self {
        let camera = camera::build_camera(scene, [24, 18]).unwrap();
        let mut batch_runner =
            BatchRunner::new(scene, Arc::new(CompiledScene::new(scene).unwrap()), &camera, Techniques::default());
        pilot::run_pilot_passes(&mut batch_runner, &mut AdaptiveState::default(), 1, &|| false).unwrap();
        let pixels = 0..camera.resolution().iter().product();
        let sample_ranges = pixels.clone().map(|pixel: u32| [pixel % 5, 1 + pixel % 3]).collect();
        Self {
            batch_runner,
            camera,
            sample_ranges,
            rel_mse_weights: pixels.map(|pixel| 1.0 + (pixel % 7) as f32).collect(),
        }
    }

    fn build_request(&self, photon_count: u32) -> BatchRequest<'_> {
        let counts: PerTechnique<_> =
            self.batch_runner.scene_analysis.active_techniques.map(|active| if active { photon_count } else { 0 });
        BatchRequest {
            plan: BatchPlan {
                samples_per_pixel: 2,
                weight: 2.0,
                photon_counts: counts,
                radius_scale: 0.7,
                caustic_radius_scale: 1.0,
                glint_rate: 2.0,
                split_bits: 1,
                is_training_batch: true,
            },
            seed: 5,
            batch_index: 3,
            photon_index_offsets: [100; _],
            camera: &self.camera,
            sample_ranges: &self.sample_ranges,
            rel_mse_weights: Some(&self.rel_mse_weights),
            records_light_visibility: true,
            has_aovs: true,
        }
    }

    fn render_on_cpu(&self, photon_count: u32) -> BatchOutput {
        // The GPU has no path reuse.

        self.batch_runner.with_batch_input(&self.build_request(photon_count), &|| false, |batch| {
            cpu::render_batch(&BatchInput { reuse_group_size: 1, ..*batch }, &self.batch_runner.compiled_scene)
        })
    }

    fn render_on_emulator(
        &self,
        emulator: Emulator,
        photon_count: u32,
        should_stop: &(dyn Fn() -> bool + Sync),
    ) -> BatchOutput {
        let mut backend = CudaBackend::new(Arc::new(emulator), self.batch_runner.compiled_scene.clone());
        self.batch_runner
            .with_batch_input(&self.build_request(photon_count), should_stop, |batch| backend.render_batch(batch))
            .unwrap()
    }
}

fn is_approx_equal(a: impl Into<Rgb>, b: impl Into<Rgb>) -> bool {
    let a = a.into();
    let b = b.into();
    (a - b).abs().max_element() <= 1e-4 * a.abs().max(b.abs()).max_element() + 1e-7
}

#[track_caller]
fn assert_relative_eq(gpu: f64, cpu: f64, tolerance: f64, label: &str) {
    assert!((gpu - cpu).abs() <= tolerance * cpu.abs(), "{label}: gpu = {gpu}, cpu = {cpu}");
}

/// Both back ends trace the same paths. Only the photon that a gather selects for its shadow ray and score depends on
/// the index order. So per-pixel radiance is left to [`assert_pixels_match`], for scenes where that ray is unoccluded.
fn assert_outputs_match(gpu: &BatchOutput, cpu: &BatchOutput, name: &str) {
    for ((gpu, cpu), technique) in gpu.photon_passes.iter().zip(&cpu.photon_passes).zip(PhotonTechnique::ALL) {
        let format_records =
            |emissions: &[_]| emissions.iter().map(|(emission, _)| format!("{emission:?}")).collect::<Vec<_>>();
        assert!(format_records(&gpu.scored_emissions) == format_records(&cpu.scored_emissions), "{name}: emissions");
        assert_eq!(format!("{:?}", gpu.light_photon_counts), format!("{:?}", cpu.light_photon_counts), "{name}");
        assert_eq!((gpu.cost, gpu.lookup_count), (cpu.cost, cpu.lookup_count), "{name}");
        // A lookup along a ray also visits photons just beyond its ends, as far as each index's leaves reach.
        assert_relative_eq(
            gpu.visit_count as f64,
            cpu.visit_count as f64,
            if technique.is_volume() { 0.1 } else { 1e-3 },
            name,
        );
    }
    assert_eq!(
        (&gpu.light_visibility_counts, gpu.total_visibility_counts),
        (&cpu.light_visibility_counts, cpu.total_visibility_counts),
        "{name}"
    );
    assert_relative_eq(gpu.post_gather_stats.cost, cpu.post_gather_stats.cost, 1e-3, name);
    assert_relative_eq(gpu.post_gather_stats.variance, cpu.post_gather_stats.variance, 1e-4, name);
    for (pixel, (actual, expected)) in gpu.pixels.iter().zip(&cpu.pixels).enumerate() {
        assert_eq!(
            (actual.sample_count, actual.alpha_sum),
            (expected.sample_count, expected.alpha_sum),
            "{name}: pixel {pixel}"
        );
        for (actual, expected) in gpu.get_splats(pixel).into_iter().zip(cpu.get_splats(pixel)) {
            assert!(
                is_approx_equal(actual, expected),
                "{name}: splats of pixel {pixel} are {actual}, expected {expected}"
            );
        }
        let gpu_aovs = gpu.aovs[pixel];
        let cpu_aovs = cpu.aovs[pixel];
        assert!(
            is_approx_equal(gpu_aovs.albedo, cpu_aovs.albedo) && is_approx_equal(gpu_aovs.normal, cpu_aovs.normal),
            "{name}: {pixel}"
        );
    }
    let sum_radiance = |output: &BatchOutput| {
        output.pixels.iter().map(|pixel| f64::from(channel_mean(pixel.radiance_sum.into()))).sum::<f64>()
    };
    assert_relative_eq(sum_radiance(gpu), sum_radiance(cpu), 0.01, name);
}

fn assert_pixels_match(gpu: &BatchOutput, cpu: &BatchOutput, name: &str) {
    assert_outputs_match(gpu, cpu, name);
    for (pixel, (actual, expected)) in gpu.pixels.iter().zip(&cpu.pixels).enumerate() {
        let components = gpu.aovs[pixel].light_path_aovs.into_iter().zip(cpu.aovs[pixel].light_path_aovs);
        let agree = is_approx_equal(actual.radiance_sum, expected.radiance_sum)
            && is_approx_equal([actual.squared_sample_sum; 3], [expected.squared_sample_sum; 3]);
        assert!(
            agree && components.into_iter().all(|(a, b)| is_approx_equal(a, b)),
            "{name}: {actual:?}, expected {expected:?}"
        );
    }
}

#[test]
fn every_photon_technique_matches_cpu() {
    let fixture = BatchFixture::new(&build_all_techniques_scene());
    let gpu = fixture.render_on_emulator(Emulator::default(), 6000, &|| false);
    let cpu = fixture.render_on_cpu(6000);
    assert_pixels_match(&gpu, &cpu, "pond");
    for technique in PhotonTechnique::ALL {
        let [gpu, cpu] = [&gpu, &cpu].map(|output| {
            output.photon_passes[technique as usize].scored_emissions.iter().map(|(_, score)| f64::from(*score))
        });
        assert!(cpu.clone().filter(|&score| score > 0.0).count() > 10, "{technique:?} adds nothing to the image");
        if technique.is_light_tracing() {
            assert!(gpu.eq(cpu), "{technique:?}");
        } else {
            assert_relative_eq(gpu.sum(), cpu.sum(), 0.5, &format!("the scores of {technique:?}"));
        }
    }
}

#[test]
fn every_example_scene_matches_cpu() {
    let directory = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/examples")).unwrap();
    let scenes: Vec<_> = directory
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "ron"))
        .collect();
    assert!(scenes.len() > 10);
    for path in scenes {
        let name = path.to_string_lossy();
        let mut fixture = BatchFixture::new(&formats::load(&path, &LoadOptions::default()).unwrap().scene);
        assert_outputs_match(
            &fixture.render_on_emulator(Emulator::default(), 1000, &|| false),
            &fixture.render_on_cpu(1000),
            &name,
        );
        PhotonTechnique::ALL.into_iter().for_each(|technique| {
            fixture.batch_runner.scene_analysis.active_techniques[technique as usize] &= technique.is_light_tracing()
        });
        assert_pixels_match(
            &fixture.render_on_emulator(Emulator::default(), 1000, &|| false),
            &fixture.render_on_cpu(1000),
            &name,
        );
    }
}

#[test]
fn thread_order_does_not_affect_samples_or_scores() {
    let fixture = BatchFixture::new(&build_all_techniques_scene());
    let [actual, expected] = [false, true].map(|reverses_thread_order| {
        fixture.render_on_emulator(Emulator { reverses_thread_order, ..Emulator::default() }, 2000, &|| false)
    });
    assert!(
        format!("{:?}", (actual.pixels, actual.photon_passes))
            == format!("{:?}", (expected.pixels, expected.photon_passes))
    );
}

#[test]
fn photon_buffer_overflow_retraces_the_pass() {
    let fixture = BatchFixture::new(&build_all_techniques_scene());
    let mut backend = CudaBackend::new(Arc::new(Emulator::default()), fixture.batch_runner.compiled_scene.clone());
    // As after a batch that stored nothing.
    backend.stored_per_emitted = [0.0; _];
    let gpu = fixture
        .batch_runner
        .with_batch_input(&fixture.build_request(6000), &|| false, |batch| backend.render_batch(batch))
        .unwrap();
    assert!(
        backend.stored_per_emitted.iter().any(|stored| stored * 6000.0 > super::backend::PHOTON_CAPACITY_MARGIN as f64)
    );
    assert_pixels_match(&gpu, &fixture.render_on_cpu(6000), "pond");
}

#[test]
fn photon_capacity_thins_both_back_ends_alike_and_keeps_the_energy() {
    const CAPACITY: u64 = 700;
    let fixture = BatchFixture::new(&build_all_techniques_scene());
    let compiled_scene = &fixture.batch_runner.compiled_scene;
    let mut backend = CudaBackend::new(Arc::new(Emulator::default()), compiled_scene.clone());
    let [gpu, cpu] = fixture.batch_runner.with_batch_input(&fixture.build_request(6000), &|| false, |batch| {
        let batch = BatchInput { photon_capacities: [CAPACITY; _], reuse_group_size: 1, ..*batch };
        [backend.render_batch(&batch).unwrap(), cpu::render_batch(&batch, compiled_scene)]
    });
    for technique in PhotonTechnique::ALL.into_iter().filter(|technique| !technique.is_light_tracing()) {
        let [gpu_pass, cpu_pass] = [&gpu, &cpu].map(|output| {
            let pass = &output.photon_passes[technique as usize];
            (pass.thinning_level, pass.light_photon_counts.iter().map(|counts| counts.stored_count).sum::<u64>())
        });
        assert_eq!(gpu_pass, cpu_pass, "{technique:?}");
        let (level, stored_count) = cpu_pass;
        assert!(level > 0 && stored_count <= CAPACITY, "{technique:?}: level = {level}, stored_count = {stored_count}");
    }
    let unlimited = fixture.render_on_cpu(6000);
    assert!(cpu.splats == unlimited.splats, "the splat capacity changed the splats");
    let [thinned_sum, expected_sum] = [&cpu, &unlimited].map(|output| {
        let get_gathered = |aovs: &BatchAovSums| {
            aovs.light_path_aovs[LightPathAov::Caustic as usize] + aovs.light_path_aovs[LightPathAov::Volume as usize]
        };
        output.aovs.iter().map(|aovs| f64::from(get_gathered(aovs).element_sum())).sum::<f64>()
    });
    assert_relative_eq(thinned_sum, expected_sum, 0.2, "the gathered radiance");
}

#[test]
fn both_back_ends_count_non_finite_samples() {
    let text = "(camera: (position: (0, 1, 0), target: (0, 0, 0), projection: Orthographic(size: 1e-6)),
        objects: [(shape: Plane)], lights: [Point(position: (0, 1e-6, 0), intensity: 1e30)])";
    let fixture = BatchFixture::new(&crate::formats::parse_ron(text, ".").unwrap().scene);
    let sample_count: u64 = fixture.sample_ranges.iter().map(|&[_, count]| u64::from(count)).sum();
    assert_eq!(fixture.render_on_cpu(0).count_non_finite_samples(), sample_count);
    assert_eq!(fixture.render_on_emulator(Emulator::default(), 0, &|| false).count_non_finite_samples(), sample_count);
}

#[test]
fn stopped_batch_has_only_complete_pixels() {
    let fixture = BatchFixture::new(&build_all_techniques_scene());
    let complete = fixture.render_on_emulator(Emulator::default(), 100, &|| false);
    // There is one wave for each photon technique, then three of camera samples.
    for (waves, pixels) in [(0, 0), (3, 0), (6, 150)] {
        let poll_count = AtomicU32::new(0);
        let stopped =
            fixture.render_on_emulator(Emulator::default(), 100, &|| poll_count.fetch_add(1, Relaxed) >= waves);
        assert_eq!(format!("{:?}", &stopped.pixels[..pixels]), format!("{:?}", &complete.pixels[..pixels]));
        assert!(stopped.pixels[pixels..].iter().all(|pixel| pixel.sample_count == 0));
    }
}

fn create_emulated_session(emulator: &Arc<Emulator>, scene: &Scene) -> Session {
    let mut session = Session::new(scene, &Options::default()).unwrap();
    session.backend = Box::new(CudaBackend::new(emulator.clone(), Arc::new(CompiledScene::new(scene).unwrap())));
    session
}

#[test]
fn device_fault_keeps_completed_batches_for_cpu_resume() {
    let scene = build_all_techniques_scene();
    let emulator = Arc::new(Emulator::default());
    let directory = tempfile::tempdir().unwrap();
    let mut session = create_emulated_session(&emulator, &scene);
    (0..2).for_each(|_| session.step());
    let before = session.image();
    emulator.should_fail_launches.store(true, Relaxed);
    session.run(|_| {});
    assert!(matches!(session.fault(), Some(DeviceError::Fault(_))));
    assert!(session.image() == before && session.summary().device.as_deref() == Some("emulator"));

    let fingerprint = Fingerprint::of(&scene).unwrap();
    let path = directory.path().join("saved");
    session.save(&path, &fingerprint).unwrap();
    drop(session);
    assert_eq!(emulator.allocated_bytes.load(Relaxed), 0, "device memory was not freed");
    let mut resumed = Session::new(&scene, &Options::default()).unwrap();
    resumed.resume(Checkpoint::read(&path).unwrap(), &fingerprint).unwrap();
    assert!(resumed.image() == before);
    resumed.run(|_| {});
    assert_eq!((resumed.progress().samples, resumed.summary().device.as_deref()), (6, Some("cpu")));
}

#[test]
fn out_of_memory_is_an_error_at_any_stage() {
    for memory in [0, 10_000, 100_000] {
        let mut session = create_emulated_session(
            &Arc::new(Emulator { capacity_bytes: memory, ..Emulator::default() }),
            &build_all_techniques_scene(),
        );
        session.run(|_| {});
        assert_eq!((session.fault(), session.progress().samples), (Some(&DeviceError::Memory), 0), "{memory} bytes");
    }
}

#[test]
fn ptx_layout_matches_this_build() {
    assert!(driver::is_ptx_layout_compatible(), "run gpu/ptx");
}
