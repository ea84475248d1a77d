//! The status that the worker publishes for the page. Reading it does not block the render.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use tokio::sync::watch;

use super::controls::ControlValues;
use super::field_value::parse_field;
use super::frame::{DisplayLayer, Frame};
use super::statistics::RenderStatistics;
use crate::imaging::Look;
use crate::scene::limits::MAX_VIEWER_THREADS;
use crate::viewer::http_error::{HttpError, HttpResult};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WorkerState {
    /// There is no scene to render.
    #[default]
    Idle,
    Loading,
    Rendering,
    /// No page is open.
    Waiting,
    Paused,
    Cancelled,
    Done,
}

/// Viewer settings that are not part of the scene.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Preferences {
    pub layer: DisplayLayer,
    /// `None` for one thread per core.
    pub threads: Option<u16>,
    /// In seconds.
    pub time_limit: Option<f64>,
}

impl Preferences {
    /// Returns these preferences with the fields in `values` replaced and validated.
    pub fn with_values(mut self, values: &ControlValues) -> HttpResult<Self> {
        for (name, value) in values {
            match name.as_str() {
                "layer" => self.layer = parse_field(name, value)?,
                "threads" => self.threads = parse_field(name, value)?,
                "time_limit" => self.time_limit = parse_field("time limit", value)?,
                _ => return Err(HttpError::bad_request(format!("there is no preference called {name}"))),
            }
        }
        if self.threads.is_some_and(|threads| !(1..=MAX_VIEWER_THREADS).contains(&threads)) {
            return Err(HttpError::bad_request(format!("threads: must be from 1 to {MAX_VIEWER_THREADS}")));
        }
        if self.time_limit.is_some_and(|seconds| seconds <= 0.0) {
            return Err(HttpError::bad_request("time limit: must be above 0"));
        }
        Ok(self)
    }
}

/// The open scene.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct SceneSettings {
    pub settings: ControlValues,
    /// The file's exposure and tone map. The page keeps its own copy, which does not affect the render.
    pub look: Look,
    /// The film size without the page's edits.
    pub original_size: [u32; 2],
    /// Incremented when a scene is opened or reverted, so that the page discards its own state too.
    pub reset_count: u64,
    /// The `--set` and `-D` arguments that are in effect.
    pub overrides: Vec<String>,
    /// The paths of the settings that the page has changed, and that opening another scene would discard.
    pub edited_fields: Vec<&'static str>,
    pub is_mirrored: bool,
    pub can_save: bool,
    /// Whether saving would change the file.
    pub has_unsaved_changes: bool,
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Status {
    /// Incremented by every change.
    pub version: u64,
    pub scene_name: Option<String>,
    pub worker_state: WorkerState,
    /// Whether the time limit ended the render before its target sample count.
    pub is_time_limited: bool,
    /// Whether the worker has nothing to do until its next command.
    pub is_quiescent: bool,
    /// The error that keeps the current file from being loaded or rendered.
    pub error: Option<String>,
    pub warnings: Vec<String>,
    pub scene: Option<SceneSettings>,
    pub preferences: Preferences,
    pub core_count: usize,
    /// The command line's time suffixes, each with its length in seconds.
    pub time_units: BTreeMap<&'static str, f64>,
    pub statistics: RenderStatistics,
    pub frame: Option<Arc<Frame>>,
    pub reference: Option<Arc<Frame>>,
}

#[derive(Clone, Default)]
pub(crate) struct StatusChannel(watch::Sender<Status>);

impl StatusChannel {
    pub fn get_snapshot(&self) -> Status {
        self.0.borrow().clone()
    }

    pub fn publish(&self, update: impl FnOnce(&mut Status)) {
        self.0.send_modify(|status| {
            update(status);
            status.version += 1;
        });
    }

    pub async fn wait_for_change(&self, version: u64) {
        _ = self.0.subscribe().wait_for(|status| status.version != version).await;
    }
}
