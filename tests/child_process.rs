//! Background processes, and polling with a timeout.

use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

/// Long enough that only a hang exceeds it, even on a loaded machine.
const TIMEOUT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Polls `predicate` until it holds. Panics after [`TIMEOUT`].
#[track_caller]
pub fn wait_until(description: &str, mut predicate: impl FnMut() -> bool) {
    let start_time = Instant::now();
    while !predicate() {
        assert!(start_time.elapsed() < TIMEOUT, "timed out after {TIMEOUT:?} waiting until {description}");
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// A child process with piped output, which is killed on drop.
pub struct ChildProcessGuard(Option<Child>);

impl ChildProcessGuard {
    pub fn spawn(mut command: Command) -> Self {
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    pub fn is_running(&mut self) -> bool {
        self.0.as_mut().unwrap().try_wait().unwrap().is_none()
    }

    /// Waits up to [`TIMEOUT`] for the exit. The output must fit in the pipe buffers.
    #[track_caller]
    pub fn wait_for_output(mut self) -> Output {
        wait_until("the process exits", || !self.is_running());
        self.0.take().unwrap().wait_with_output().unwrap()
    }

    #[cfg(unix)]
    pub fn send_signal(&self, signal_name: &str) {
        let kill_command = format!("kill -s {signal_name} {}", self.0.as_ref().unwrap().id());
        assert!(Command::new("sh").args(["-c", &kill_command]).status().unwrap().success(), "`{kill_command}` failed");
    }

    #[cfg(unix)]
    #[track_caller]
    pub fn stop_with_signal(self, signal_name: &str) -> Output {
        self.send_signal(signal_name);
        self.wait_for_output()
    }
}

impl Drop for ChildProcessGuard {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}
