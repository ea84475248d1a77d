//! Reloading after files and directories are repaired, and the command line's overrides.

use std::fs;

use serde_json::{Value, json};

use super::{SCENE, ViewerProcess, get_setting};
use crate::cli_runner::assert_contains;
use crate::test_directory::TestDirectory;

const TRIANGLE_OBJ: &str = "v -9 0 9\nv 9 0 9\nv 0 0 -9\nf 1 2 3\n";
const XML_SCENE: &str = r#"<scene version="3.0.0">
    <default name="fov" value="30"/>
    <sensor type="perspective">
        <float name="fov" value="$fov"/>
        <sampler type="independent"><integer name="sample_count" value="1"/></sampler>
        <film type="hdrfilm"><integer name="width" value="8"/><integer name="height" value="8"/></film>
    </sensor>
    <shape type="sphere"/>
</scene>"#;

fn start_viewer(files: &[(&str, &str)], arguments: &str) -> ViewerProcess {
    let directory = TestDirectory::new();
    files.iter().for_each(|(name, contents)| directory.write(name, contents));
    ViewerProcess::from_directory(directory, arguments)
}

#[track_caller]
fn wait_for_error(viewer: &ViewerProcess, expected_text: &str) -> String {
    let status = viewer.wait_until(|status| status["error"].as_str().is_some_and(|text| text.contains(expected_text)));
    status["error"].as_str().unwrap().to_owned()
}

#[track_caller]
fn wait_until_repaired(viewer: &ViewerProcess) -> Value {
    viewer.wait_until(|status| status["error"].is_null() && status["worker_state"] == "done")
}

#[test]
fn include_is_reloaded_through_each_stage_of_its_repair() {
    let shape = r#"<include filename="parts/paint.xml"/><shape type="sphere"><ref id="paint"/></shape>"#;
    let viewer = start_viewer(&[("root/a.xml", &XML_SCENE.replace(r#"<shape type="sphere"/>"#, shape))], "root/a.xml");
    let write_include = |text| viewer.temp_directory.write("root/parts/paint.xml", text);
    wait_for_error(&viewer, "paint.xml: cannot be read");
    write_include("<bsdf type=diffuse/>");
    wait_for_error(&viewer, "paint.xml:1:");
    // This error is reported in the main file, but is repaired in the include.
    write_include(r#"<bsdf type="diffuse" id="other"/>"#);
    wait_for_error(&viewer, "`paint`");
    write_include(r#"<bsdf type="diffuse" id="paint"/>"#);
    wait_until_repaired(&viewer);
}

#[test]
fn missing_mesh_is_reported_with_its_line_and_loaded_from_a_new_directory() {
    let ron = SCENE.replace("(shape: Plane)", r#"(shape: Mesh(file: "new/deep/floor.obj"))"#);
    let xml =
        XML_SCENE.replace(r#""sphere"/>"#, r#""obj"><string name="filename" value="new/deep/floor.obj"/></shape>"#);
    for (name, text, expected_position) in [("root/a.ron", ron, "a.ron:7:"), ("root/a.xml", xml, "a.xml:8:")] {
        let viewer = start_viewer(&[(name, &text)], name);
        assert_contains(&wait_for_error(&viewer, "new/deep/floor.obj: cannot be read"), expected_position);
        viewer.temp_directory.assert_fails_with(&format!("check {name}"), expected_position);
        viewer.temp_directory.write("root/new/deep/floor.obj", TRIANGLE_OBJ);
        wait_until_repaired(&viewer);
    }
}

#[test]
fn material_library_in_a_new_directory_is_loaded() {
    let scene = SCENE.replace("(shape: Plane)", r#"(shape: Mesh(file: "floor.obj"))"#);
    let mesh = format!("mtllib new/floor.mtl\nusemtl paint\n{TRIANGLE_OBJ}");
    let viewer = start_viewer(&[("root/a.ron", &scene), ("root/floor.obj", &mesh)], "root/a.ron");
    viewer.wait_until_done();
    let default_red = viewer.get_red_channel(0.95, 0.95);
    viewer.temp_directory.write("root/new/floor.mtl", "newmtl paint\nKd 0.1 0.1 0.1\n");
    viewer.wait_until(|_| viewer.get_red_channel(0.95, 0.95) < 0.5 * default_red);
}

#[test]
fn restored_directory_is_reloaded_and_watched_again() {
    let viewer = ViewerProcess::from_scene(SCENE);
    viewer.wait_until_done();
    fs::rename(viewer.temp_directory.join("root"), viewer.temp_directory.join("moved")).unwrap();
    wait_for_error(&viewer, "ball.ron");
    for sample_count in [2, 3] {
        viewer.temp_directory.write("root/ball.ron", SCENE.replace("samples: 4", &format!("samples: {sample_count}")));
        viewer.wait_until(|status| status["error"].is_null() && get_setting(status, "render.samples") == sample_count);
    }
}

#[test]
fn reload_drops_only_the_edit_that_became_invalid() {
    let viewer = ViewerProcess::from_scene(SCENE);
    viewer.post("settings", json!({"camera.aperture": 0.1, "photons.caustic.count": 77})).expect_json();
    viewer.temp_directory.write("root/ball.ron", SCENE.replace("camera: (", "camera: (projection: Fisheye, "));
    let status = viewer.wait_until(|status| get_setting(status, "camera.projection") == "Fisheye");
    assert_eq!(get_setting(&status, "photons.caustic.count"), 77);
    assert_contains(&status["warnings"].to_string(), "change to camera.aperture was dropped");
}

#[test]
fn set_applies_to_the_named_scene_until_it_is_saved() {
    let arguments = "root/a.ron --set photons.caustic.count=50 --set render.samples=1";
    let viewer = start_viewer(&[("root/a.ron", SCENE), ("root/b.ron", SCENE)], arguments);
    let get_count = |status: Value| get_setting(&status, "photons.caustic.count").clone();
    assert_eq!(viewer.wait_until_done()["scene"]["has_unsaved_changes"], true);
    assert_eq!(get_count(viewer.post("open", json!("b.ron")).expect_json()), 2000);
    assert_eq!(get_count(viewer.post("open", json!("a.ron")).expect_json()), 50);

    viewer.post("settings", json!({"photons.caustic.count": 60})).expect_json();
    let status = viewer.post("save-scene", json!(null)).expect_json();
    assert_eq!(status["scene"]["overrides"], json!(["--set render.samples=1"]));
    let saved = viewer.temp_directory.read_text("root/a.ron");
    assert_eq!(saved, SCENE.replace("2000", "60"));
    viewer.temp_directory.write("root/a.ron", saved.replace("(48, 32)", "(8, 8)"));
    let status = viewer.wait_until(|status| get_setting(status, "film.size")[0] == 8);
    assert_eq!(get_setting(&status, "render.samples"), 1);
    assert_eq!(get_count(status), 60);
}

#[test]
fn overrides_of_a_directory_apply_to_every_scene() {
    let viewer =
        start_viewer(&[("root/a.xml", XML_SCENE), ("root/b.ron", SCENE)], "root -D fov=50 --set render.samples=2");
    for (name, expected_fov) in [("a.xml", 50.0), ("b.ron", 45.0)] {
        let status = viewer.post("open", json!(name)).expect_json();
        assert_eq!(get_setting(&status, "camera.fov"), expected_fov, "{name}");
        assert_eq!(get_setting(&status, "render.samples"), 2, "{name}");
    }
}

#[test]
fn invalid_override_is_a_fatal_error() {
    let directory = TestDirectory::new().with_file("a.ron", SCENE).with_file("a.xml", XML_SCENE);
    directory.assert_fails_with("view a.ron --no-open --set camera.fob=3", "--set camera.fob=3");
    directory.assert_fails_with("view a.xml --no-open -D fob=3", "`fob`");
}
