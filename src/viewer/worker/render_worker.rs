//! The thread that owns the open scene and renders it.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Deserialize;
use tokio::sync::oneshot;

use super::camera_pose::{self, PickResult};
use super::controls::{self, ControlValues};
use super::document::{ParsedSceneFile, SceneDocument};
use super::field_value::parse_field;
use super::file_watcher::{FileWatcher, PathSet};
use super::frame::{DisplayLayer, Frame};
use super::overrides::{self, SceneOverrides};
use super::progressive::{ProgressiveRender, Resolution};
use super::statistics::RenderStatistics;
use super::status::{Preferences, SceneSettings, StatusChannel, WorkerState};
use crate::formats::{LoadOptions, companion_files};
use crate::imaging::Denoiser;
use crate::render::{Cancel, Device, Rendered};
use crate::scene::Scene;
use crate::units::TIME_UNITS;
use crate::viewer::http_error::{HttpError, HttpResult};
use crate::viewer::root_directory::{FileKind, RootDirectory};

/// The stack size of a main thread, which deeply nested scenes need.
const STACK_SIZE_BYTES: usize = 8 << 20;
/// A load that fails does not report which files it needs, such as includes, so it is repeated at this interval.
const MIN_LOAD_RETRY_INTERVAL: Duration = Duration::from_millis(500);
/// The minimum retry interval as a multiple of the duration of the failed load.
const LOAD_RETRY_BACKOFF_FACTOR: u32 = 10;

type Command = Box<dyn FnOnce(&mut RenderWorker) + Send>;

/// Sends commands that the worker runs between batches. The current batch is cancelled, and rendered again later.
#[derive(Clone)]
pub(crate) struct WorkerHandle {
    command_sender: mpsc::Sender<Command>,
    cancel_token: Cancel,
}

impl WorkerHandle {
    pub fn send(&self, command: impl FnOnce(&mut RenderWorker) + Send + 'static) {
        _ = self.command_sender.send(Box::new(command));
        self.cancel_token.cancel();
    }

    /// Runs `command` and returns its result, after the status has been published.
    pub async fn request<T: Send + 'static>(
        &self,
        command: impl FnOnce(&mut RenderWorker) -> HttpResult<T> + Send + 'static,
    ) -> HttpResult<T> {
        let (sender, receiver) = oneshot::channel();
        self.send(move |worker| {
            let result = command(worker);
            worker.publish_status();
            _ = sender.send(result);
        });
        receiver
            .await
            .map_err(|_| HttpError::internal_server_error("the renderer has stopped; see its terminal output"))?
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RunState {
    Start,
    Pause,
    Cancel,
}

struct LoadFailure {
    message: String,
    retry_time: Instant,
}

pub(crate) struct RenderWorker {
    root_directory: RootDirectory,
    status_channel: StatusChannel,
    cancel_token: Cancel,
    file_watcher: Arc<FileWatcher>,
    /// `None` for rayon's global pool.
    thread_pool: Option<Arc<ThreadPool>>,
    preferences: Preferences,
    overrides: SceneOverrides,
    scene_name: Option<String>,
    /// The overrides of the open scene, without those that have been saved to it.
    load_options: LoadOptions,
    /// The number of times that a scene was opened or reverted.
    reset_count: u64,
    /// The last version of the file that could be rendered.
    document: Option<SceneDocument>,
    /// Why the file cannot be loaded.
    load_failure: Option<LoadFailure>,
    /// Why the edited document cannot be rendered.
    render_error: Option<String>,
    /// Whether an asset has changed since `document` was created.
    has_changed_assets: bool,
    run_state: RunState,
    progressive_render: ProgressiveRender,
    device: Device,
    statistics: RenderStatistics,
    frame: Option<Arc<Frame>>,
    /// Whether a command interrupted the last update of `frame`.
    is_frame_stale: bool,
    pub has_client: bool,
}

/// Starts the worker thread, which opens `overrides.scene_name`.
pub(crate) fn spawn_worker(
    root_directory: RootDirectory,
    overrides: SceneOverrides,
    device: Device,
) -> io::Result<(WorkerHandle, StatusChannel)> {
    let (command_sender, command_receiver) = mpsc::channel();
    let handle = WorkerHandle { command_sender, cancel_token: Cancel::default() };
    let status_channel = StatusChannel::default();
    let reload_handle = handle.clone();
    let worker = RenderWorker {
        root_directory,
        status_channel: status_channel.clone(),
        cancel_token: handle.cancel_token.clone(),
        file_watcher: FileWatcher::spawn(move |changed_files| {
            reload_handle.send(move |worker| worker.reload_scene(&changed_files))
        })?,
        thread_pool: None,
        preferences: Preferences::default(),
        scene_name: overrides.scene_name.clone(),
        load_options: overrides.load_options.clone(),
        overrides,
        reset_count: 0,
        document: None,
        load_failure: None,
        render_error: None,
        has_changed_assets: false,
        run_state: RunState::Start,
        progressive_render: ProgressiveRender::default(),
        device,
        statistics: RenderStatistics::default(),
        frame: None,
        is_frame_stale: false,
        has_client: false,
    };
    status_channel.publish(|status| {
        status.scene_name = worker.scene_name.clone();
        status.core_count = rayon::current_num_threads();
        status.time_units = TIME_UNITS.into();
    });
    std::thread::Builder::new()
        .name("render worker".into())
        .stack_size(STACK_SIZE_BYTES)
        .spawn(move || worker.run_event_loop(&command_receiver))?;
    Ok((handle, status_channel))
}

impl RenderWorker {
    fn run_event_loop(mut self, command_receiver: &mpsc::Receiver<Command>) {
        self.reload_scene(&PathSet::new());
        loop {
            // Resetting before draining ensures that a command either runs now or cancels the next batch.
            self.cancel_token.reset();
            for command in command_receiver.try_iter().collect::<Vec<_>>() {
                command(&mut self);
            }
            if self.get_retry_delay() == Some(Duration::ZERO) {
                self.attempt_load();
            }
            self.publish_status();
            let Some(task) = self.select_next_task() else {
                match command_receiver.recv_timeout(self.get_retry_delay().unwrap_or(Duration::MAX)) {
                    Ok(command) => command(&mut self),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return,
                }
                continue;
            };
            match self.thread_pool.clone() {
                Some(pool) => pool.install(|| task(&mut self)),
                None => task(&mut self),
            }
            self.publish_status();
        }
    }

    /// Returns the time until a failed load is repeated, or `None` if there is none or no page is open.
    fn get_retry_delay(&self) -> Option<Duration> {
        let failure = self.load_failure.as_ref().filter(|_| self.has_client)?;
        Some(failure.retry_time.saturating_duration_since(Instant::now()))
    }

    fn select_next_task(&self) -> Option<fn(&mut Self)> {
        self.document.as_ref()?;
        // A paused render still previews each change.
        if self.progressive_render.next_resolution() == Some(Resolution::Low) && self.run_state != RunState::Cancel {
            Some(Self::render_batch)
        } else if self.is_frame_stale {
            Some(Self::update_frame)
        } else {
            (self.get_state() == WorkerState::Rendering).then_some(Self::render_batch)
        }
    }

    fn get_state(&self) -> WorkerState {
        if self.document.is_none() {
            return WorkerState::Idle;
        }
        let samples = self.progressive_render.sample_count();
        let seconds = self.progressive_render.render_time.as_secs_f64();
        let is_out_of_time = samples > 0 && self.preferences.time_limit.is_some_and(|limit| seconds >= limit);
        match self.run_state {
            RunState::Cancel => WorkerState::Cancelled,
            _ if self.has_all_samples() || is_out_of_time => WorkerState::Done,
            RunState::Pause => WorkerState::Paused,
            RunState::Start if self.has_client => WorkerState::Rendering,
            RunState::Start => WorkerState::Waiting,
        }
    }

    fn has_all_samples(&self) -> bool {
        let sample_count = self.progressive_render.sample_count();
        self.document.as_ref().is_some_and(|document| sample_count >= document.scene.render.samples.into())
    }

    fn render_batch(&mut self) {
        let Some(document) = &mut self.document else { return };
        let previous_sample_count = self.progressive_render.sample_count();
        let batch_result = document
            .recompile_if_stale(self.progressive_render.next_resolution() == Some(Resolution::Low))
            .and_then(|()| {
                self.progressive_render
                    .render_next_batch(&document.scene, &document.compiled_scene, self.device, &self.cancel_token)
                    .map_err(|error| error.to_string())
            });
        match batch_result {
            Ok(true) => {
                self.update_statistics();
                if self.is_frame_update_due(previous_sample_count) {
                    self.update_frame();
                }
            }
            Ok(false) => {}
            Err(error) => {
                self.render_error = Some(error);
                self.run_state = RunState::Cancel;
            }
        }
    }

    fn update_statistics(&mut self) {
        let Some(session) =
            self.progressive_render.current_session().filter(|_| self.progressive_render.next_resolution().is_none())
        else {
            return;
        };
        let seconds = self.progressive_render.render_time.as_secs_f64();
        self.statistics.record_batch(&session.summary(), self.progressive_render.sample_count(), seconds);
    }

    fn get_denoiser(&self) -> Option<Denoiser> {
        self.document.as_ref()?.scene.film.denoise
    }

    /// A denoiser takes as long as several batches, so its frame is updated only when the sample count has doubled.
    fn is_frame_update_due(&self, previous_sample_count: u64) -> bool {
        let sample_count = self.progressive_render.sample_count();
        if self.preferences.layer != DisplayLayer::Image || self.get_denoiser().is_none() {
            return self.preferences.layer.is_update_due(sample_count);
        }
        sample_count == 0
            || sample_count.checked_ilog2() != previous_sample_count.checked_ilog2()
            || self.get_state() != WorkerState::Rendering
    }

    fn update_frame(&mut self) {
        let create_frame = |session| {
            Frame::from_session(
                session,
                self.scene_name.clone(),
                self.preferences.layer,
                self.get_denoiser(),
                self.progressive_render.sample_count(),
            )
        };
        self.frame = self.progressive_render.current_session().map(create_frame).map(Arc::new);
        self.is_frame_stale = self.preferences.layer == DisplayLayer::Photons && self.cancel_token.is_cancelled();
    }

    fn publish_status(&self) {
        let scene_settings = self.document.as_ref().map(|document| SceneSettings {
            settings: controls::read_values(&document.scene),
            look: document.scene.film.look(),
            original_size: document.get_original_size(),
            reset_count: self.reset_count,
            overrides: overrides::format_options(&self.load_options),
            edited_fields: document.list_edited_fields(),
            is_mirrored: camera_pose::is_mirrored(&document.scene.camera),
            can_save: document.can_save(),
            has_unsaved_changes: document.has_unsaved_changes()
                || self.load_options.sets.iter().any(|assignment| overrides::is_saved_assignment(assignment)),
        });
        let warnings = self.document.iter().flat_map(|document| &document.warnings);
        let error = self.load_failure.as_ref().map(|failure| &failure.message).or(self.render_error.as_ref());
        self.status_channel.publish(|status| {
            status.is_quiescent = self.select_next_task().is_none();
            status.scene_name = self.scene_name.clone();
            status.worker_state = self.get_state();
            status.is_time_limited = status.worker_state == WorkerState::Done && !self.has_all_samples();
            status.scene = scene_settings;
            status.error = error.map(|error| self.root_directory.strip_root_prefix(error));
            status.warnings = warnings.map(|warning| self.root_directory.strip_root_prefix(warning)).collect();
            status.preferences = self.preferences;
            status.statistics = self.statistics.clone();
            status.frame = self.frame.clone();
        });
    }

    fn restart_render(&mut self) {
        self.progressive_render.restart();
        self.statistics = RenderStatistics::default();
        self.render_error = None;
        if self.run_state == RunState::Cancel {
            self.run_state = RunState::Start;
        }
    }

    fn restart_if_invalidated(&mut self, previous_scene: &Scene) {
        if !self
            .document
            .as_ref()
            .is_some_and(|document| previous_scene.find_sample_difference(&document.scene).is_none())
        {
            self.restart_render();
        } else if previous_scene.film.denoise != self.get_denoiser() {
            self.is_frame_stale = true;
        }
    }

    fn require_document(&mut self) -> HttpResult<&mut SceneDocument> {
        self.document.as_mut().ok_or_else(|| HttpError::conflict("no scene is open"))
    }

    pub fn open_scene(&mut self, name: String) -> HttpResult<()> {
        self.root_directory.resolve_file(&name, FileKind::Scene)?;
        self.file_watcher.clear();
        self.load_options = self.overrides.select_options(&name);
        self.scene_name = Some(name);
        self.reset_count += 1;
        self.document = None;
        self.load_failure = None;
        self.frame = None;
        self.progressive_render = ProgressiveRender::default();
        self.run_state = RunState::Start;
        self.restart_render();
        self.publish_status();
        self.reload_scene(&PathSet::new());
        Ok(())
    }

    fn reload_scene(&mut self, changed_files: &PathSet) {
        if self.scene_name.is_none() {
            return;
        }
        self.status_channel.publish(|status| {
            status.worker_state = WorkerState::Loading;
            status.is_quiescent = false;
        });
        // A model that is opened as a scene is its own asset.
        self.has_changed_assets |= changed_files.iter().any(|file| !overrides::has_extension(file, "ron"));
        self.attempt_load();
    }

    /// Loads the scene file. If that fails, the last valid version keeps rendering, and a retry is scheduled.
    fn attempt_load(&mut self) {
        let start_time = Instant::now();
        self.load_failure = self.load_scene().err().map(|message| {
            let retry_interval = MIN_LOAD_RETRY_INTERVAL.max(LOAD_RETRY_BACKOFF_FACTOR * start_time.elapsed());
            LoadFailure { message, retry_time: Instant::now() + retry_interval }
        });
    }

    fn resolve_scene_path(&self) -> HttpResult<PathBuf> {
        self.root_directory.resolve_file(self.scene_name.as_deref().unwrap_or_default(), FileKind::Scene)
    }

    fn load_scene(&mut self) -> Result<(), String> {
        let path = self.resolve_scene_path().map_err(|error| error.message)?;
        self.file_watcher.add_files([path.clone()]);
        let parsed_file = ParsedSceneFile::from_path(&path, &self.load_options)?;
        self.file_watcher.add_files(parsed_file.files().iter().cloned());
        self.file_watcher.add_files(parsed_file.files().iter().flat_map(|file| companion_files(file)));
        if !self.has_changed_assets
            && self.document.as_ref().is_some_and(|document| document.has_same_source(&parsed_file))
        {
            return Ok(());
        }
        let document = SceneDocument::new(parsed_file, self.document.as_ref(), self.has_changed_assets)?;
        match (self.document.replace(document), std::mem::take(&mut self.has_changed_assets)) {
            (Some(previous), false) => self.restart_if_invalidated(&previous.scene),
            _ => self.restart_render(),
        }
        Ok(())
    }

    pub fn apply_changes(&mut self, values: &ControlValues) -> HttpResult<()> {
        if let Some((path, value)) = values.get_key_value("film.denoise") {
            let denoiser: Option<Denoiser> = parse_field(path, value)?;
            denoiser.map_or(Ok(()), Denoiser::check).map_err(HttpError::bad_request)?;
        }
        self.require_document()?
            .apply_changes(values)
            .map(|previous_scene| self.restart_if_invalidated(&previous_scene))
    }

    pub fn revert_changes(&mut self) -> HttpResult<()> {
        let previous_scene = self.require_document()?.revert_changes();
        self.reset_count += 1;
        self.restart_if_invalidated(&previous_scene);
        Ok(())
    }

    /// `Start` resumes a paused render, and restarts a cancelled or finished one.
    pub fn set_run_state(&mut self, run_state: RunState) {
        match (run_state, self.get_state()) {
            (RunState::Start, WorkerState::Cancelled | WorkerState::Done) => self.restart_render(),
            (_, WorkerState::Cancelled | WorkerState::Done) => return,
            _ => {}
        }
        self.run_state = run_state;
        self.is_frame_stale |= run_state != RunState::Start && self.get_denoiser().is_some();
    }

    pub fn set_preferences(&mut self, values: &ControlValues) -> HttpResult<()> {
        let preferences = self.preferences.with_values(values)?;
        if preferences.threads != self.preferences.threads {
            let pool = preferences.threads.map(|threads| ThreadPoolBuilder::new().num_threads(threads.into()).build());
            self.thread_pool = pool.transpose().map_err(HttpError::internal_server_error)?.map(Arc::new);
        }
        if std::mem::replace(&mut self.preferences, preferences).layer != preferences.layer {
            self.update_frame();
        }
        Ok(())
    }

    pub fn pick_surface(&mut self, film_position: [f32; 2]) -> HttpResult<Option<PickResult>> {
        self.require_document()
            .map(|document| camera_pose::pick_surface(&document.scene, &document.compiled_scene, film_position))
    }

    /// Returns the image with all its layers.
    pub fn get_render_output(&self) -> HttpResult<Rendered> {
        self.progressive_render
            .current_session()
            .map(|session| session.resolve_output(self.get_denoiser()))
            .ok_or_else(|| HttpError::conflict("there is no frame yet"))
    }

    pub fn save_scene(&mut self) -> HttpResult<()> {
        self.require_document()?;
        let path = self.resolve_scene_path()?;
        self.require_document()?.save_changes(&path)?;
        // These assignments would otherwise replace the saved values at the next reload.
        self.load_options.sets.retain(|assignment| !overrides::is_saved_assignment(assignment));
        Ok(())
    }
}
