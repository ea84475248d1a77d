//! Reloading changed files, and saving scenes and images.

use std::collections::BTreeSet;
use std::{fs, thread};

use serde_json::json;
use tidelight::formats::{LoadOptions, load};

use super::{SCENE, ViewerProcess, get_setting};

/// Writes a temporary file and renames it, as many editors do.
fn replace_file_atomically(viewer: &ViewerProcess, name: &str, text: &str) {
    fs::write(viewer.resolve_path(".swap"), text).unwrap();
    fs::rename(viewer.resolve_path(".swap"), viewer.resolve_path(name)).unwrap();
}

fn read_scene_file(viewer: &ViewerProcess) -> String {
    fs::read_to_string(viewer.resolve_path("ball.ron")).unwrap()
}

#[test]
fn file_edit_is_merged_with_page_edits() {
    let viewer = ViewerProcess::from_scene(SCENE);
    viewer.post("settings", json!({"camera.fov": 50, "photons.caustic.count": 100})).expect_json();
    viewer.wait_until_done();
    let before = viewer.get_red_channel(0.95, 0.95);
    replace_file_atomically(
        &viewer,
        "ball.ron",
        &SCENE.replace("2000", "3000").replace("irradiance: 3", "irradiance: 6"),
    );
    let status = viewer
        .wait_until(|status| get_setting(status, "photons.caustic.count") == 3000 && status["worker_state"] == "done");
    assert_eq!(get_setting(&status, "camera.fov"), 50.0);
    assert!((viewer.get_red_channel(0.95, 0.95) / before - 2.0).abs() < 0.1);
}

#[test]
fn load_error_reports_its_line_and_keeps_the_frame() {
    let viewer = ViewerProcess::from_scene(SCENE);
    let valid_status = viewer.wait_until_done();
    fs::write(viewer.resolve_path("ball.ron"), SCENE.replace("radius: 0.5", "radius: -1")).unwrap();
    let error_status =
        viewer.wait_until(|status| status["error"].as_str().is_some_and(|message| message.contains("radius: -1")));
    assert!(error_status["error"].as_str().unwrap().starts_with("ball.ron:7:"), "{}", error_status["error"]);
    assert_eq!(error_status["frame"], valid_status["frame"]);

    // The fixed file differs only in a comment, so the render does not restart.
    fs::write(viewer.resolve_path("ball.ron"), format!("// fixed\n{SCENE}")).unwrap();
    assert_eq!(
        viewer.wait_until(|status| status["error"].is_null() && status["worker_state"] == "done")["frame"],
        valid_status["frame"]
    );
}

#[test]
fn assets_are_watched_even_before_they_exist() {
    let viewer = ViewerProcess::from_scene(&SCENE.replace("(shape: Plane)", r#"(shape: Mesh(file: "floor.obj"))"#));
    let error_status = viewer.wait_until(|status| status["error"].is_string());
    assert!(error_status["error"].as_str().unwrap().contains("floor.obj: cannot be read"), "{}", error_status["error"]);
    replace_file_atomically(
        &viewer,
        "floor.obj",
        "mtllib floor.mtl\nv -9 0 9\nv 9 0 9\nv 0 0 -9\nusemtl paint\nf 1 2 3\n",
    );
    viewer.wait_until_done();
    let grey = viewer.get_red_channel(0.95, 0.95);
    replace_file_atomically(&viewer, "floor.mtl", "newmtl paint\nKd 0.1 0.1 0.1\n");
    viewer.wait_until(|_| viewer.get_red_channel(0.95, 0.95) < 0.5 * grey);
    viewer.wait_until_done();
    let dark = viewer.get_red_channel(0.95, 0.95);
    replace_file_atomically(&viewer, "floor.mtl", "newmtl paint\nKd 0.8 0.8 0.8\n");
    viewer.wait_until(|_| viewer.get_red_channel(0.95, 0.95) > 3.0 * dark);
}

#[test]
fn saving_writes_camera_and_photons_and_keeps_every_comment() {
    let viewer = ViewerProcess::from_scene(SCENE);
    let changes = json!({"camera.position": [1, 2.5, 3], "photons.caustic.count": null, "photons.volume.radius": 0.1, "film.size": [8, 8]});
    assert_eq!(viewer.post("settings", changes).expect_json()["scene"]["has_unsaved_changes"], true);
    let before = viewer.wait_until_done();
    let after = viewer.post("save-scene", json!(null)).expect_json();
    assert_eq!((&after["scene"]["has_unsaved_changes"], &after["frame"]), (&json!(false), &before["frame"]));
    let expected = SCENE.replace("(0, 2, 4)", "(1.0, 2.5, 3.0)");
    assert_eq!(read_scene_file(&viewer), expected.replace("2000 /* few */)", "None /* few */), volume: (radius: 0.1)"));
}

#[test]
fn saving_never_overwrites_an_edit() {
    let viewer = ViewerProcess::from_scene(SCENE);
    viewer.post("settings", json!({"photons.caustic.count": 77})).expect_json();
    let unfinished = SCENE.replace("lights: [", "lights: [Sky(");
    replace_file_atomically(&viewer, "ball.ron", &unfinished);
    viewer.post("save-scene", json!(null)).assert_fails_with(409, "has changed");
    assert_eq!(read_scene_file(&viewer), unfinished);

    let finished = SCENE.replace("samples: 4", "samples: 2");
    replace_file_atomically(&viewer, "ball.ron", &finished);
    viewer.wait_until(|status| get_setting(status, "render.samples") == 2);
    viewer.post("save-scene", json!(null)).expect_json();
    assert_eq!(read_scene_file(&viewer), finished.replace("2000", "77"));
    assert_eq!(fs::read_dir(viewer.resolve_path("")).unwrap().count(), 1);
}

#[test]
fn default_camera_is_saved_in_full() {
    let viewer = ViewerProcess::from_scene(
        "(film: (size: (16, 16)), objects: [(shape: Sphere(radius: 9), position: (5, 5, 5))])",
    );
    let camera = || load(viewer.resolve_path("ball.ron"), &LoadOptions::default()).unwrap().scene.camera;
    let mut expected = camera();
    expected.position = [40.0; 3];
    viewer.post("settings", json!({"camera.position": expected.position})).expect_json();
    viewer.post("save-scene", json!(null)).expect_json();
    assert_eq!(camera(), expected);
}

#[test]
fn images_get_new_names_and_other_formats_are_not_written_to() {
    let viewer = ViewerProcess::from_scene(SCENE);
    viewer.wait_until_done();
    fs::write(viewer.resolve_path("ball-001.png"), "existing").unwrap();
    assert_eq!(viewer.post("save-image", json!({"png": {}})).expect_json(), "ball-002.png");
    assert_eq!(fs::read(viewer.resolve_path("ball-001.png")).unwrap(), b"existing");

    fs::write(viewer.resolve_path("tile.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    assert_eq!(viewer.post("open", json!("tile.obj")).expect_json()["scene"]["can_save"], false);
    viewer.post("save-scene", json!(null)).assert_fails_with(409, "only RON");
}

#[test]
fn saving_keeps_comments_inside_a_tuple() {
    let scene = SCENE.replace("(0, 2, 4)", "(\n0, // centred\n/* eye level */ 2, 4)");
    let viewer = ViewerProcess::from_scene(&scene);
    viewer.post("settings", json!({"camera.position": [0, 2.5, 4]})).expect_json();
    viewer.post("save-scene", json!(null)).expect_json();
    assert_eq!(read_scene_file(&viewer), scene.replace("*/ 2,", "*/ 2.5,"));
}

#[test]
fn concurrent_image_saves_get_distinct_names() {
    const SAVE_COUNT: usize = 8;
    let viewer = ViewerProcess::from_scene(SCENE);
    viewer.wait_until_done();
    let save_image = |exposure: usize| {
        let name = viewer.post("save-image", json!({"png": {"exposure": -(exposure as f32)}})).expect_json();
        fs::read(viewer.resolve_path(name.as_str().unwrap())).unwrap()
    };
    let images: BTreeSet<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..SAVE_COUNT).map(|exposure| scope.spawn(move || save_image(exposure))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(images.len(), SAVE_COUNT);
    assert_eq!(fs::read_dir(viewer.resolve_path("")).unwrap().count(), SAVE_COUNT + 1);
}
