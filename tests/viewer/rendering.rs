//! Render control, display layers, picking and error metrics.

use serde_json::{Value, json};
use tidelight::formats::parse_ron;
use tidelight::imaging::compare::relative_mse;
use tidelight::imaging::{Encoding, Image, Look, Output, ToneMap};
use tidelight::render::{Options, render};

use super::{SCENE, ViewerProcess, get_setting};

fn render_expected_image(text: &str) -> Image {
    render(&parse_ron(text, ".").unwrap().scene, &Options::default()).unwrap().image
}

/// The viewer also accumulates layers, which may change the last bits of the image.
#[track_caller]
fn assert_matches_library_render(viewer: &ViewerProcess, text: &str) {
    viewer.wait_until_done();
    let name = viewer.post("save-image", json!("exr")).expect_json();
    let error = relative_mse(
        &Image::read(viewer.resolve_path(name.as_str().unwrap()), Encoding::Auto).unwrap(),
        &render_expected_image(text),
    );
    assert!(error < 1e-10, "relative MSE = {error}, expected < 1e-10");
}

fn start_unbounded_render() -> ViewerProcess {
    ViewerProcess::from_scene(&SCENE.replace("samples: 4", "samples: 1000000000"))
}

/// Returns whether the worker will do nothing more until its next command.
fn is_quiescent(status: &Value) -> bool {
    status["is_quiescent"] == true
}

fn get_sample_count(status: &Value) -> u64 {
    status["statistics"]["samples"].as_u64().unwrap()
}

#[test]
fn image_matches_library_render_after_each_change() {
    let viewer = ViewerProcess::from_scene(SCENE);
    assert_matches_library_render(&viewer, SCENE);
    viewer.post("preferences", json!({"threads": 3})).expect_json();
    viewer.post("settings", json!({"camera.position": [1, 2, 3], "photons.caustic.count": 500})).expect_json();
    assert_matches_library_render(&viewer, &SCENE.replace("(0, 2, 4)", "(1, 2, 3)").replace("2000", "500"));
    viewer.post("revert", json!(null)).expect_json();
    viewer.post("settings", json!({"render.mode": {"Cel": {"bands": 3}}, "film.filter": "Box"})).expect_json();
    let cel = SCENE.replace("samples: 4", "samples: 4, mode: Cel(bands: 3)").replace("32))", "32), filter: Box)");
    assert_matches_library_render(&viewer, &cel);
}

#[test]
fn fog_follows_the_camera_and_waves_follow_the_time() {
    let scene = SCENE.replace("objects: [", r#"fog: (medium: "mist"), media: {"mist": (scattering: 0.1)}, objects: ["#);
    let scene =
        scene.replace("(shape: Plane)", r#"(shape: Water(size: (2, 2), wind: (slope: 0.1, wavelengths: (0.5, 1))))"#);
    let viewer = ViewerProcess::from_scene(&scene);
    viewer.post("settings", json!({"camera.position": [0, 4, 9]})).expect_json();
    let scene = scene.replace("(0, 2, 4)", "(0, 4, 9)");
    assert_matches_library_render(&viewer, &scene);
    viewer.post("settings", json!({"render.time": 1.5})).expect_json();
    assert_matches_library_render(&viewer, &scene.replace("samples: 4", "samples: 4, time: 1.5"));
}

#[test]
fn look_layer_and_sample_count_changes_keep_the_samples() {
    let viewer = ViewerProcess::from_scene(SCENE);
    let statistics = viewer.wait_until_done()["statistics"].clone();
    let frame = viewer.get("frame?exposure=1.5&tone_map=Filmic").body;
    assert_eq!(frame[..8], [48, 0, 0, 0, 32, 0, 0, 0]);
    let expected = render_expected_image(SCENE)
        .to_srgba(&Look { exposure: 1.5, tone_map: ToneMap::Filmic, ..Look::default() })
        .into_flattened();
    assert!(frame.len() == 8 + expected.len() && frame[8..].iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1));

    let image_value = viewer.get_red_channel(0.45, 0.6);
    let select_layer_and_get_red = |layer| {
        assert_eq!(viewer.post("preferences", json!({ "layer": layer })).expect_json()["statistics"], statistics);
        assert_eq!(viewer.get("frame").body.len(), frame.len());
        viewer.get_red_channel(0.45, 0.6)
    };
    let layer_sum: f64 = ["caustic", "volume", "direct", "indirect"].map(select_layer_and_get_red).iter().sum();
    assert!(
        image_value > 0.0 && (layer_sum / image_value - 1.0).abs() < 1e-4,
        "layer_sum = {layer_sum}, image_value = {image_value}"
    );
    select_layer_and_get_red("depth");
    let depth = viewer.post("pick", json!({"x": 0.9, "y": 0.9})).expect_json()["depth"].as_f64().unwrap();
    assert!((viewer.get_red_channel(0.9, 0.9) / depth - 1.0).abs() < 0.03, "depth = {depth}");

    let raised = viewer.post("settings", json!({"render.samples": 8, "camera.focus_distance": 2})).expect_json();
    assert_eq!((get_sample_count(&raised), get_sample_count(&viewer.wait_until_done())), (4, 8));
}

#[test]
fn photon_overlay_shows_hits_unless_the_map_is_disabled() {
    let viewer = ViewerProcess::from_scene(SCENE);
    let has_dots = || viewer.get("frame").body[8..].chunks(4).any(|pixel| pixel[0] > pixel[2].saturating_add(60));
    viewer.wait_until_done();
    viewer.post("preferences", json!({"layer": "photons"})).expect_json();
    viewer.wait_until(|_| has_dots());
    viewer.post("settings", json!({"photons.caustic.enabled": false})).expect_json();
    viewer.wait_until_done();
    assert!(!has_dots());
}

#[test]
fn pause_keeps_the_samples_and_cancel_keeps_the_frame() {
    let viewer = start_unbounded_render();
    viewer.wait_until(|status| get_sample_count(status) >= 4);
    let stop_and_assert_quiescent = |run_state: &str, expected_state: &str| {
        let stopped = viewer.post("run-state", json!(run_state)).expect_json();
        let later = viewer.wait_until(is_quiescent);
        assert_eq!((&later["worker_state"], &later["frame"]), (&json!(expected_state), &stopped["frame"]));
        assert!(viewer.get_red_channel(0.9, 0.9) > 0.0);
        get_sample_count(&stopped)
    };
    let paused_sample_count = stop_and_assert_quiescent("pause", "paused");
    assert_eq!(get_sample_count(&viewer.post("run-state", json!("start")).expect_json()), paused_sample_count);
    viewer.wait_until(|status| get_sample_count(status) > paused_sample_count);
    stop_and_assert_quiescent("cancel", "cancelled");
    assert!(get_sample_count(&viewer.post("run-state", json!("start")).expect_json()) < paused_sample_count);
    viewer.post("preferences", json!({"time_limit": 0.05})).expect_json();
    assert!(viewer.wait_until_done()["statistics"]["seconds"].as_f64().unwrap() >= 0.05);
}

#[test]
fn worker_renders_only_while_a_page_is_open() {
    let viewer = start_unbounded_render();
    let waiting = viewer.wait_without_heartbeat_until(|status| status["frame"].is_object());
    assert_eq!((&waiting["worker_state"], &waiting["frame"]["is_preview"]), (&json!("waiting"), &json!(true)));
    viewer.wait_until(|status| get_sample_count(status) > 0);
    let idle_sample_count =
        get_sample_count(&viewer.wait_without_heartbeat_until(|status| status["worker_state"] == "waiting"));

    assert_eq!(get_sample_count(&viewer.wait_without_heartbeat_until(is_quiescent)), idle_sample_count);
    viewer.wait_until(|status| get_sample_count(status) > idle_sample_count);
}

#[test]
fn picking_skips_the_fog_boundary() {
    let fog = r#"fog: (medium: "mist", extent: ((-2, 0, -2), (2, 2, 2))), media: {"mist": (scattering: 0.1)}, objects"#;
    let viewer = ViewerProcess::from_scene(&SCENE.replace("objects", fog).replace("(shape: Plane), ", ""));
    let depth = viewer.post("pick", json!({"x": 0.5, "y": 0.5})).expect_json()["depth"].as_f64().unwrap();
    assert!((depth - (1.5f64.hypot(4.0) - 0.5)).abs() < 1e-4, "{depth}");
    assert_eq!(viewer.post("pick", json!({"x": 0.0, "y": 0.0})).expect_json(), Value::Null);
}

#[test]
fn picking_is_accurate_far_from_the_origin() {
    let viewer =
        ViewerProcess::from_scene(&SCENE.replace("(0, 2, 4)", "(1e7, 2, 4)").replace("(0, 0.5, 0)", "(1e7, 0.5, 0)"));
    let pick = viewer.post("pick", json!({"x": 0.5, "y": 0.5})).expect_json();
    assert!((pick["depth"].as_f64().unwrap() - (1.5f64.hypot(4.0) - 0.5)).abs() < 1e-4, "{pick}");
    assert!((pick["point"][0].as_f64().unwrap() - 1e7).abs() < 1e-4, "{pick}");
}

#[test]
fn mirrored_matrix_camera_stays_mirrored_when_moved() {
    let format_matrix = |x: f64| format!("matrix: ((1, 0, 0, {x}), (0, 1, 0, 0.5), (0, 0, -1, 4))");
    let scene = |x| SCENE.replace("position: (0, 2, 4), target: (0, 0.5, 0)", &format_matrix(x));
    let viewer = ViewerProcess::from_scene(&scene(0.0));
    let status = viewer.wait_until_done();
    assert!((get_setting(&status, "camera.target")[2].as_f64().unwrap() - 0.5).abs() < 1e-4);
    assert_eq!(
        (&status["scene"]["is_mirrored"], &status["scene"]["has_unsaved_changes"]),
        (&json!(true), &json!(false))
    );
    viewer.post("settings", json!({"camera.position": [0.5, 0.5, 4], "camera.target": [0.5, 0.5, 0]})).expect_json();
    assert_matches_library_render(&viewer, &scene(0.5));
}

#[test]
fn metrics_use_a_pinned_frame_or_a_file_as_reference() {
    let viewer = ViewerProcess::from_scene(SCENE);
    let relmse = |route| viewer.get(route).expect_json()["metrics"][0][1].as_str().unwrap().parse::<f64>().unwrap();
    viewer.wait_until_done();
    viewer.get("relative-mse").assert_fails_with(409, "no reference");
    viewer.post("reference", json!("pin")).expect_json();
    let pinned = viewer.get("frame").body;
    assert_eq!(relmse("relative-mse"), 0.0);

    viewer.post("settings", json!({"render.mode": "Whitted"})).expect_json();
    viewer.wait_until_done();
    let expected = relative_mse(
        &render_expected_image(&SCENE.replace("samples: 4", "samples: 4, mode: Whitted")),
        &render_expected_image(SCENE),
    );
    assert!([relmse("relative-mse"), relmse("metrics")].iter().all(|error| (error / expected - 1.0).abs() < 1e-3));
    assert_eq!(viewer.get("reference-frame").body, pinned);

    let saved = viewer.post("save-image", json!({"png": {"exposure": 1}})).expect_json();
    viewer.post("reference", json!({ "file": saved })).expect_json();
    assert!(relmse("relative-mse?exposure=1") < 1e-4 && relmse("relative-mse") > 1e-2);

    let small = Image::from_fn(4, 3, |_, _| [0.25; 3]);
    Output::create(viewer.resolve_path("small.exr")).unwrap().write(&small, &Look::default(), &[]).unwrap();
    viewer.post("reference", json!({"file": "small.exr"})).expect_json();
    viewer.get("relative-mse").assert_fails_with(409, "4 × 3");
    // The reference is narrower than the frame, and covers x from 1/18 to 17/18.
    assert_eq!(viewer.get("pixel?x=0.94&y=1").expect_json()["reference"], json!([0.25, 0.25, 0.25]));
    assert_eq!(viewer.get("pixel?x=0.95&y=1").expect_json()["reference"], Value::Null);
}

#[test]
fn denoise_switch_keeps_the_samples_and_matches_the_library() {
    let viewer = ViewerProcess::from_scene(SCENE);
    let statistics = viewer.wait_until_done()["statistics"].clone();
    viewer.post("settings", json!({"film.denoise": "Builtin"})).expect_json();
    let status = viewer.wait_until(|status| status["frame"]["name"] == "4 spp, denoised");
    assert_eq!(status["statistics"], statistics);
    assert_matches_library_render(&viewer, &SCENE.replace("film: (", "film: (denoise: Builtin, "));
}
