//! The routes. A POST takes JSON and returns the new status, unless it has a result of its own.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Router, middleware};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempPath;

use super::assets;
use super::auth::{self, RequestValidator};
use super::heartbeat::{ClientMonitor, LONG_POLL_TIMEOUT};
use super::numbered_file::write_numbered_image;
use crate::imaging::{Look, Output};
use crate::viewer::http_error::{HttpError, HttpResult};
use crate::viewer::root_directory::{FileKind, RootDirectory};
use crate::viewer::worker::{Frame, MetricSet, RenderWorker, StatusChannel, WorkerHandle};

#[derive(Clone)]
struct AppState {
    root_directory: RootDirectory,
    worker: WorkerHandle,
    status_channel: StatusChannel,
    client_monitor: ClientMonitor,
}

impl AppState {
    async fn run_command(
        &self,
        command: impl FnOnce(&mut RenderWorker) -> HttpResult<()> + Send + 'static,
    ) -> HttpResult<Response> {
        self.worker.request(command).await?;
        self.build_status_response()
    }

    fn build_status_response(&self) -> HttpResult<Response> {
        build_json_response(&self.status_channel.get_snapshot())
    }

    fn get_current_frame(&self) -> HttpResult<Arc<Frame>> {
        self.status_channel.get_snapshot().frame.ok_or_else(|| HttpError::conflict("there is no frame yet"))
    }

    fn get_reference_frame(&self) -> HttpResult<Arc<Frame>> {
        self.status_channel.get_snapshot().reference.ok_or_else(|| HttpError::conflict("there is no reference"))
    }
}

pub(crate) fn build_router(
    root_directory: RootDirectory,
    worker: WorkerHandle,
    status_channel: StatusChannel,
    validator: RequestValidator,
    launch_file: Option<TempPath>,
) -> Router {
    Router::new()
        .route("/{token}/", get(assets::get_index_page))
        .route("/{token}/page/{name}", get(assets::get_static_file))
        .route("/{token}/status", get(get_status))
        .route("/{token}/files", get(list_files))
        .route("/{token}/frame", get(get_frame))
        .route("/{token}/reference-frame", get(get_reference_frame))
        .route("/{token}/pixel", get(get_pixel))
        .route("/{token}/relative-mse", get(|app, look| get_error_metrics(app, look, MetricSet::RelativeMse)))
        .route("/{token}/metrics", get(|app, look| get_error_metrics(app, look, MetricSet::All)))
        .route("/{token}/open", post(open_scene))
        .route("/{token}/settings", post(update_settings))
        .route("/{token}/revert", post(revert_settings))
        .route("/{token}/preferences", post(set_preferences))
        .route("/{token}/run-state", post(set_run_state))
        .route("/{token}/pick", post(pick_surface))
        .route("/{token}/reference", post(set_reference))
        .route("/{token}/save-image", post(save_image))
        .route("/{token}/save-scene", post(save_scene))
        .with_state(AppState {
            client_monitor: ClientMonitor::new(worker.clone(), launch_file),
            root_directory,
            worker,
            status_channel,
        })
        .layer(middleware::from_fn_with_state(Arc::new(validator), auth::validate_request))
}

fn parse_json_body<T: DeserializeOwned>(body: &[u8]) -> HttpResult<T> {
    serde_json::from_slice(body).map_err(|_| HttpError::bad_request("the request body is not valid for this route"))
}

fn build_json_response(value: &impl Serialize) -> HttpResult<Response> {
    let text = serde_json::to_string(value).map_err(HttpError::internal_server_error)?;
    Ok(([(header::CONTENT_TYPE, "application/json")], text).into_response())
}

/// Runs `work` on the blocking thread pool, so that other requests are not delayed.
async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> HttpResult<T> + Send + 'static) -> HttpResult<T> {
    tokio::task::spawn_blocking(work).await.map_err(HttpError::internal_server_error)?
}

#[derive(Deserialize)]
struct StatusQuery {
    /// Long-polls until the status version differs from this one.
    since: Option<u64>,
    /// Keeps a long poll from counting as the heartbeat of an open page.
    #[serde(default)]
    passive: bool,
}

async fn get_status(
    State(app): State<AppState>,
    Query(StatusQuery { since, passive }): Query<StatusQuery>,
) -> HttpResult<Response> {
    if let Some(version) = since {
        if !passive {
            app.client_monitor.record_heartbeat();
        }
        _ = tokio::time::timeout(LONG_POLL_TIMEOUT, app.status_channel.wait_for_change(version)).await;
    }
    app.build_status_response()
}

async fn list_files(State(app): State<AppState>) -> HttpResult<Response> {
    run_blocking(move || build_json_response(&app.root_directory.list_files())).await
}

async fn get_frame(State(app): State<AppState>, Query(look): Query<Look>) -> HttpResult<Vec<u8>> {
    run_blocking(move || Ok(app.get_current_frame()?.encode_srgba(&look))).await
}

async fn get_reference_frame(State(app): State<AppState>, Query(look): Query<Look>) -> HttpResult<Vec<u8>> {
    run_blocking(move || Ok(app.get_reference_frame()?.encode_srgba(&look))).await
}

/// In fractions of the frame's width and height.
#[derive(Deserialize)]
struct NormalizedPosition {
    x: f32,
    y: f32,
}

async fn get_pixel(
    State(app): State<AppState>,
    Query(NormalizedPosition { x, y }): Query<NormalizedPosition>,
) -> HttpResult<Response> {
    let frame = app.get_current_frame()?;
    let reference = app.get_reference_frame().ok().and_then(|reference| reference.get_fitted_pixel([x, y], &frame));
    build_json_response(&json!({ "frame": frame.get_pixel([x, y]), "reference": reference }))
}

async fn get_error_metrics(
    State(app): State<AppState>,
    Query(look): Query<Look>,
    metric_set: MetricSet,
) -> HttpResult<Response> {
    let frame = app.get_current_frame()?;
    let reference = app.get_reference_frame()?;
    run_blocking(move || {
        let metrics = frame.compute_error_metrics(&reference, &look, metric_set)?;
        build_json_response(&json!({ "frame_name": frame.name, "metrics": metrics }))
    })
    .await
}

async fn open_scene(State(app): State<AppState>, body: Bytes) -> HttpResult<Response> {
    app.run_command(move |worker| worker.open_scene(parse_json_body(&body)?)).await
}

async fn update_settings(State(app): State<AppState>, body: Bytes) -> HttpResult<Response> {
    app.run_command(move |worker| worker.apply_changes(&parse_json_body(&body)?)).await
}

async fn revert_settings(State(app): State<AppState>) -> HttpResult<Response> {
    app.run_command(RenderWorker::revert_changes).await
}

async fn set_preferences(State(app): State<AppState>, body: Bytes) -> HttpResult<Response> {
    app.run_command(move |worker| worker.set_preferences(&parse_json_body(&body)?)).await
}

async fn set_run_state(State(app): State<AppState>, body: Bytes) -> HttpResult<Response> {
    app.run_command(move |worker| parse_json_body(&body).map(|run_state| worker.set_run_state(run_state))).await
}

async fn pick_surface(State(app): State<AppState>, body: Bytes) -> HttpResult<Response> {
    let NormalizedPosition { x, y } = parse_json_body(&body)?;
    build_json_response(&app.worker.request(move |worker| worker.pick_surface([x, y])).await?)
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ReferenceSource {
    None,
    /// The current frame.
    Pin,
    File(String),
}

async fn set_reference(State(app): State<AppState>, body: Bytes) -> HttpResult<Response> {
    run_blocking(move || {
        let reference = match parse_json_body(&body)? {
            ReferenceSource::None => None,
            ReferenceSource::Pin => Some(app.get_current_frame()?),
            ReferenceSource::File(name) => {
                Some(Frame::from_file(&app.root_directory.resolve_file(&name, FileKind::Image)?, name)?.into())
            }
        };
        app.status_channel.publish(|status| status.reference = reference);
        app.build_status_response()
    })
    .await
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ExportFormat {
    /// The displayed layer, tone mapped.
    Png(Look),
    /// The linear image with all its layers.
    Exr,
}

async fn save_image(State(app): State<AppState>, body: Bytes) -> HttpResult<Response> {
    let export = parse_json_body(&body)?;
    let frame = app.get_current_frame()?;
    let scene = app.root_directory.resolve_file(frame.scene_name.as_deref().unwrap_or_default(), FileKind::Scene)?;
    let path = match export {
        ExportFormat::Png(look) => {
            let write =
                move |output: &Output| frame.with_display_image(&look, |image, look| output.write(image, look, &[]));
            run_blocking(move || write_numbered_image(&scene, "png", write)).await?
        }
        ExportFormat::Exr => {
            let rendered = app.worker.request(|worker| worker.get_render_output()).await?;
            let write = move |output: &Output| {
                let output = output.clone().with_metadata(rendered.metadata.clone());
                output.write(&rendered.image, &Look::default(), &rendered.layers)
            };
            run_blocking(move || write_numbered_image(&scene, "exr", write)).await?
        }
    };
    build_json_response(&app.root_directory.strip_root_prefix(&path.to_string_lossy()))
}

async fn save_scene(State(app): State<AppState>) -> HttpResult<Response> {
    app.run_command(RenderWorker::save_scene).await
}
