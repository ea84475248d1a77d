//! Tells the worker whether a page is open. An open page long-polls the status continuously.

use std::sync::Arc;
use std::time::Duration;

use tempfile::TempPath;
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::viewer::worker::WorkerHandle;

/// The maximum time for which a status request waits for a change.
pub(crate) const LONG_POLL_TIMEOUT: Duration = Duration::from_secs(1);
const CLIENT_TIMEOUT: Duration = Duration::from_millis(2500);

#[derive(Clone)]
pub(crate) struct ClientMonitor(Arc<Notify>);

impl ClientMonitor {
    /// Deletes `launch_file` at the first heartbeat.
    pub fn new(worker: WorkerHandle, mut launch_file: Option<TempPath>) -> Self {
        let heartbeats = Arc::new(Notify::new());
        let monitor = Self(heartbeats.clone());
        tokio::spawn(async move {
            loop {
                heartbeats.notified().await;
                drop(launch_file.take());
                worker.send(|worker| worker.has_client = true);
                while timeout(CLIENT_TIMEOUT, heartbeats.notified()).await.is_ok() {}
                worker.send(|worker| worker.has_client = false);
            }
        });
        monitor
    }

    pub fn record_heartbeat(&self) {
        self.0.notify_one();
    }
}
