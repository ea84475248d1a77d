//! Requests and arguments that the viewer rejects.

use std::fs;
use std::net::TcpListener;

use serde_json::json;
use tidelight::imaging::{Image, Look, Output};

use super::{SCENE, ViewerProcess, get_setting};
use crate::cli_runner;
use crate::test_directory::TestDirectory;

const GET_ROUTES: &str = " page/main.js status files frame reference-frame pixel?x=0&y=0 relative-mse metrics missing";
const POST_ROUTES: &str = "open settings revert preferences run-state pick reference save-image save-scene";

fn list_routes() -> impl Iterator<Item = (&'static str, &'static str)> {
    GET_ROUTES.split(' ').map(|route| ("GET", route)).chain(POST_ROUTES.split(' ').map(|route| ("POST", route)))
}

#[test]
fn every_route_needs_this_runs_token() {
    let [viewer, other] = [SCENE; 2].map(ViewerProcess::from_scene);
    assert!(viewer.host.starts_with("127.0.0.1:") && viewer.token.len() == 32);
    let headers = [("Host", &*viewer.host), ("Origin", &format!("http://{}", viewer.host))];
    for (method, route) in list_routes() {
        for token in ["", &other.token, &viewer.token[..31], &format!("{}0", viewer.token)] {
            viewer
                .send_request(method, &format!("/{token}/{route}"), &headers, "")
                .assert_fails_with(403, "whole address");
        }
    }
}

#[test]
fn every_route_checks_host_and_origin() {
    let viewer = ViewerProcess::from_scene(SCENE);
    let viewer_host = &*viewer.host;
    let port = viewer.host.split(':').nth(1).unwrap();
    for (method, route) in list_routes() {
        let send =
            |headers: &[(&str, &str)]| viewer.send_request(method, &format!("/{}/{route}", viewer.token), headers, "");
        for host in [&format!("site.invalid:{port}"), &format!("localhost.invalid:{port}"), "127.0.0.1:1", "localhost"]
        {
            send(&[("Host", host), ("Origin", &format!("http://{host}"))]).assert_fails_with(403, "Host");
        }
        for origin in ["http://site.invalid", "null", "http://127.0.0.1:1", &format!("https://{viewer_host}")] {
            send(&[("Host", viewer_host), ("Origin", origin)]).assert_fails_with(403, "Origin");
        }
        if method == "POST" {
            send(&[("Host", viewer_host)]).assert_fails_with(403, "Origin");
        }
    }
    let page =
        viewer.send_request("GET", &format!("/{}/", viewer.token), &[("Host", &format!("localhost:{port}"))], "");
    assert!(
        page.status_code == 200 && page.raw_headers.contains("content-security-policy: default-src 'self'"),
        "{}",
        page.raw_headers
    );
}

#[test]
fn file_access_is_confined_to_scenes_and_images_under_the_root() {
    let viewer = ViewerProcess::from_scene(SCENE);
    let grey = Image::from_fn(4, 4, |_, _| [0.5; 3]);
    for directory in ["deep", ".hidden"] {
        fs::create_dir(viewer.resolve_path(directory)).unwrap();
    }
    for name in ["../outside", "deep/Größe 1", ".hidden/a"] {
        fs::write(viewer.resolve_path(&format!("{name}.ron")), SCENE).unwrap();
        Output::create(viewer.resolve_path(&format!("{name}.png")))
            .unwrap()
            .write(&grey, &Look::default(), &[])
            .unwrap();
    }
    fs::write(viewer.resolve_path("notes.txt"), "private").unwrap();
    let absolute = viewer.temp_directory.path().join("outside").display().to_string();
    let mut stems = vec!["../outside", "deep/../../outside", &absolute];
    #[cfg(unix)]
    {
        let links = [("link.ron", "../outside.ron"), ("link.png", "../outside.png"), ("up", "..")];
        for (link, target) in links.into_iter().chain([("notes.ron", "notes.txt"), ("notes.png", "notes.txt")]) {
            std::os::unix::fs::symlink(target, viewer.resolve_path(link)).unwrap();
        }
        stems.extend(["link", "up/outside", "notes"]);
    }
    for stem in stems {
        viewer.post("open", json!(format!("{stem}.ron"))).assert_fails_with(403, "is not a scene");
        viewer.post("reference", json!({"file": format!("{stem}.png")})).assert_fails_with(403, "is not an image");
    }
    viewer.post("open", json!("notes.txt")).assert_fails_with(403, "is not a scene");
    viewer.post("reference", json!({"file": "ball.ron"})).assert_fails_with(403, "is not an image");
    viewer.post("open", json!("lost.ron")).assert_fails_with(404, "lost.ron");
    viewer.get("page/..%2Fball.ron").assert_fails_with(404, "no such file");

    let listing =
        json!({"scenes": ["ball.ron", "deep/Größe 1.ron"], "images": ["deep/Größe 1.png"], "is_truncated": false});
    assert_eq!(viewer.get("files").expect_json(), listing);
    assert_eq!(viewer.post("open", json!("deep/Größe 1.ron")).expect_json()["scene_name"], "deep/Größe 1.ron");
}

#[test]
fn invalid_setting_is_reported_and_changes_nothing() {
    let viewer = ViewerProcess::from_scene(SCENE);
    let before = viewer.wait_until_done();
    for (route, body, expected_text) in [
        ("settings", json!({"camera.fov": 30, "objects": []}), "cannot change objects"),
        ("settings", json!({"camera.fov": 30, "photons.caustic.radius": -1}), "photons.caustic.radius"),
        ("settings", json!({"camera.position": [0, 0.5, 0]}), "must differ"),
        ("settings", json!({"camera.aperture": 1e300}), "camera.aperture"),
        ("settings", json!({"film.size": [16000, 16000]}), "at most"),
        ("settings", json!({"render.mode": "Magic"}), "render.mode"),
        ("settings", json!("camera"), "not valid for this route"),
        ("settings", json!({"film.size": [5e9, 1]}), "film.size: is too large"),
        ("settings", json!({"render.samples": -1}), "render.samples: must not be negative"),
        ("settings", json!({"render.mode": {"Cel": {"bands": 1.5}}}), "render.mode: expected a whole number"),
        ("preferences", json!({"layer": "caustics"}), "did you mean `caustic`"),
        ("preferences", json!({"threads": 60000}), "threads"),
        ("preferences", json!({"time_limit": -1}), "time limit"),
        ("run-state", json!("explode"), "not valid for this route"),
    ] {
        viewer.post(route, body).assert_fails_with(400, expected_text);
    }
    let after = viewer.wait_until_done();
    assert_eq!((&after["scene"], &after["frame"]), (&before["scene"], &before["frame"]));
    assert_eq!(get_setting(&after, "camera.fov"), 45.0);
    assert_eq!(viewer.get("pixel?x=-7&y=1e30").status_code, 200);
}

#[test]
fn invalid_path_or_occupied_port_is_a_fatal_error() {
    let directory = TestDirectory::new();
    let occupied_listener = TcpListener::bind("127.0.0.1:0").unwrap();
    fs::write(directory.path().join("notes.txt"), "").unwrap();
    let port = occupied_listener.local_addr().unwrap().port().to_string();
    for (args, expected_text) in
        [(["lost.ron", "0"], "lost.ron"), (["notes.txt", "0"], ".ron"), ([".", &port], "cannot listen")]
    {
        cli_runner::run_cli(&directory, ["view", args[0], "--port", args[1], "--no-open"])
            .assert_fails_with(expected_text);
    }
}
