//! Searches for photon settings.

use std::panic::resume_unwind;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tidelight::formats::ron;
use tidelight::tune::{self, Change, Options, Sweep, Trial};

use crate::compare::extract_image;
use crate::errors::{to_argument_error, to_scene_error};
use crate::field_access::Access;
use crate::scene::Scene;
use crate::session::{parse_device, parse_seconds};
use crate::worker::Worker;

/// The keyword arguments of `Scene.tune`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct TuningOptions<'py> {
    seconds: f64,
    render_seconds: Option<f64>,
    reference: Option<Bound<'py, PyAny>>,
    /// Each path with its values as RON.
    sweeps: Vec<(String, Vec<String>)>,
    device: String,
    threads: Option<usize>,
}

/// Returns a dict with `trials`, the index of the `winner`, and the command line's `report`.
#[pyfunction]
pub fn tune_scene<'py>(py: Python<'py>, scene: PyRef<Scene>, options: TuningOptions) -> PyResult<Bound<'py, PyDict>> {
    let scene = &*scene;
    let reference = options.reference.map(|source| extract_image("reference", &source)).transpose()?;
    let tuning_options = Options {
        time: parse_seconds("seconds", options.seconds)?,
        length: options.render_seconds.map(|seconds| parse_seconds("render_seconds", seconds)).transpose()?,
        reference: reference.map(|(image, _)| image),
        sweeps: options.sweeps.into_iter().map(|(path, values)| Sweep { path, values }).collect(),
        device: parse_device(&options.device)?,
    };
    let worker = Worker { thread_count: options.threads, ..Worker::default() };
    // `tune` has no cancellation flag, so unwinding ends it. The worker then raises the signal handler's exception.
    let stop_if_cancelled = |_: &Trial| {
        if worker.cancel.is_cancelled() {
            resume_unwind(Box::new(()));
        }
    };
    let tuning = worker.run_task(py, || {
        tune::tune(&scene.scene, &tuning_options, stop_if_cancelled).map_err(|error| match error {
            tune::Error::Render(error) => scene.convert_error(error),
            other => to_argument_error(other),
        })
    })?;

    let mut scratch_scene = scene.scene.clone();
    let mut convert_trial = |trial: &Trial| {
        let changes = PyDict::new(py);
        for change @ Change { path, .. } in &trial.changes {
            ron::set(&mut scratch_scene, &change.to_string()).map_err(to_scene_error)?;
            changes.set_item(path, Access::Read.apply_to_scene(&mut scratch_scene, path)?.to_python(py)?)?;
        }
        Ok((changes, trial.error(), trial.noise(), trial.blur()))
    };
    let result = PyDict::new(py);
    result.set_item("trials", tuning.trials.iter().map(&mut convert_trial).collect::<PyResult<Vec<_>>>()?)?;
    result.set_item("winner", tuning.winner)?;
    result.set_item("report", tuning.to_string())?;
    Ok(result)
}
