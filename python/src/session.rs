//! A render in progress.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use tidelight::imaging::Look;
use tidelight::render::{self, Cancel, Device, Options};

use crate::array::convert_image;
use crate::errors::{convert_render_error, to_argument_error};
use crate::rendered::Rendered;
use crate::scene::Scene;
use crate::worker::Worker;

/// The keyword arguments of `Scene.start_session`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SessionOptions {
    samples: Option<u32>,
    seconds: Option<f64>,
    noise: Option<f64>,
    layers: bool,
    device: String,
    threads: Option<usize>,
    memory: Option<u64>,
}

pub fn parse_seconds(name: &str, seconds: f64) -> PyResult<Duration> {
    let duration = Duration::try_from_secs_f64(seconds).ok().filter(|duration| !duration.is_zero());
    duration.ok_or_else(|| to_argument_error(format!("{name} = {seconds}, expected a finite number above 0")))
}

pub fn parse_device(name: &str) -> PyResult<Device> {
    name.parse().map_err(|message| to_argument_error(format!("device = {name:?}, {message}")))
}

impl SessionOptions {
    fn to_render_options(&self) -> PyResult<Options> {
        if let Some(noise) = self.noise.filter(|noise| !(noise.is_finite() && *noise > 0.0)) {
            return Err(to_argument_error(format!("noise = {noise}, expected a finite number above 0")));
        }
        let defaults = Options::default();
        Ok(Options {
            samples: self.samples,
            time: self.seconds.map(|seconds| parse_seconds("seconds", seconds)).transpose()?,
            noise: self.noise,
            layers: self.layers,
            device: parse_device(&self.device)?,
            memory: self.memory.unwrap_or(defaults.memory),
            started: Some(Instant::now()),
            ..defaults
        })
    }
}

#[pyclass(module = "tidelight._native")]
pub struct Session {
    /// The mutex only makes the class `Sync`.
    session: Mutex<render::Session>,
    cancel: Cancel,
    thread_count: Option<usize>,
    look: Look,
}

#[pymethods]
impl Session {
    #[new]
    fn new(py: Python, mut scene: PyRefMut<Scene>, options: SessionOptions) -> PyResult<Self> {
        let render_options = options.to_render_options()?;
        let scene = &mut *scene;
        let cancel = render_options.cancel.clone();
        Worker { thread_count: options.threads, ..Worker::default() }.run_task(py, || {
            let compilation = scene.update_compilation()?;
            let compiled = Arc::clone(&compilation.compiled);
            let session = render::Session::from_compiled(&compilation.outline, compiled, &render_options);
            let session = session.map_err(|error| scene.convert_error(error))?.into();
            Ok(Self { session, cancel, thread_count: options.threads, look: scene.scene.film.look() })
        })
    }

    /// Renders one batch, or until the goal if `runs_to_goal`. Returns false if `should_cancel` stopped it.
    fn render_batches(&mut self, py: Python, runs_to_goal: bool, should_cancel: Option<Py<PyAny>>) -> PyResult<bool> {
        let worker =
            Worker { cancel: self.cancel.clone(), should_cancel: should_cancel.as_ref(), ..self.create_worker() };
        let result = worker.run_task(py, || {
            let mut session = self.lock_session();
            if runs_to_goal {
                session.run(|_| {});
            } else {
                session.step();
            }
            session.fault().map_or(Ok(()), |error| Err(convert_render_error(error.clone(), None)))
        });
        let is_cancelled = self.cancel.is_cancelled();
        self.cancel.reset();
        result.map(|()| !is_cancelled)
    }

    /// Returns the completed fraction, the samples per pixel and the elapsed seconds.
    fn get_progress(&mut self) -> (f64, u64, f64) {
        let progress = self.lock_session().progress();
        (progress.fraction, progress.samples, progress.elapsed.as_secs_f64())
    }

    fn resolve_image<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert_image(py, &self.create_worker().run_task(py, || Ok(self.lock_session().image()))?)
    }

    fn resolve_result(&mut self, py: Python) -> PyResult<Rendered> {
        self.create_worker().run_task(py, || Ok(Rendered { rendered: self.lock_session().rendered(), look: self.look }))
    }
}

impl Session {
    fn lock_session(&self) -> MutexGuard<'_, render::Session> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn create_worker(&self) -> Worker<'static> {
        Worker { thread_count: self.thread_count, ..Worker::default() }
    }
}
