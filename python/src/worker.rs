//! Runs library calls on a thread pool, without the GIL, while the calling thread handles signals.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;
use tidelight::render::Cancel;

use crate::errors::{InternalError, to_argument_error};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// That of a program's main thread, on which the command line loads scenes.
const STACK_BYTES: usize = 8 << 20;
const MAX_THREAD_COUNT: usize = 4096;

/// How a task runs, and how it is interrupted.
#[derive(Default)]
pub struct Worker<'a> {
    /// Default: one per core.
    pub thread_count: Option<usize>,
    /// Set when a signal handler or `should_cancel` raises an exception, or when `should_cancel` returns true.
    pub cancel: Cancel,
    /// A Python function that is polled on the calling thread.
    pub should_cancel: Option<&'a Py<PyAny>>,
}

impl Worker<'_> {
    /// Returns the result of `task`, or the exception that interrupted it. A panic becomes an `InternalError`.
    ///
    /// Each call has its own pool, because the threads of a global pool would not exist after a `fork`.
    pub fn run_task<T: Send>(&self, py: Python, task: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
        if let Some(count) = self.thread_count.filter(|count| !(1..=MAX_THREAD_COUNT).contains(count)) {
            return Err(to_argument_error(format!("threads = {count}, expected 1 to {MAX_THREAD_COUNT}")));
        }
        let builder = ThreadPoolBuilder::new().num_threads(self.thread_count.unwrap_or(0)).stack_size(STACK_BYTES);
        let pool = builder.build().map_err(|error| InternalError::new_err(error.to_string()))?;
        py.detach(|| {
            let (sender, receiver) = mpsc::channel();
            pool.in_place_scope(|scope| {
                scope.spawn(move |_| _ = sender.send(catch_unwind(AssertUnwindSafe(task))));
                let mut interruption = None;
                let outcome = loop {
                    match receiver.recv_timeout(POLL_INTERVAL) {
                        Ok(outcome) => break outcome,
                        Err(RecvTimeoutError::Disconnected) => unreachable!("the task always sends its outcome"),
                        Err(RecvTimeoutError::Timeout) => interruption = interruption.or_else(|| self.poll().err()),
                    }
                };
                interruption.map_or_else(|| outcome.map_err(|payload| convert_panic(&*payload))?, Err)
            })
        })
    }

    fn poll(&self) -> PyResult<()> {
        let is_cancelled = Python::attach(|py| {
            py.check_signals()?;
            self.should_cancel.map_or(Ok(false), |function| function.bind(py).call0()?.is_truthy())
        });
        if !matches!(is_cancelled, Ok(false)) {
            self.cancel.cancel();
        }
        is_cancelled.map(drop)
    }
}

/// Runs `task` with the default [`Worker`].
pub fn run_task<T: Send>(py: Python, task: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    Worker::default().run_task(py, task)
}

/// Runs `task` on the calling thread, with the GIL. A panic becomes an `InternalError`.
pub fn catch_panic<T>(task: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(task)).map_err(|payload| convert_panic(&*payload))?
}

fn convert_panic(payload: &(dyn Any + Send)) -> PyErr {
    let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    InternalError::new_err(format!("Tidelight failed, which is a bug: {}", message.unwrap_or("no message")))
}
