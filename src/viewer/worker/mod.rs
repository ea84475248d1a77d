//! The render thread, the scene that it edits, and the status that it publishes.

mod camera_pose;
mod controls;
mod document;
mod field_value;
mod file_watcher;
mod frame;
mod overrides;
mod progressive;
mod render_worker;
mod statistics;
mod status;

pub(super) use frame::{Frame, MetricSet};
pub(super) use overrides::SceneOverrides;
pub(super) use render_worker::{RenderWorker, WorkerHandle, spawn_worker};
pub(super) use status::StatusChannel;
