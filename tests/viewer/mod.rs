//! Tests of `tidelight view` through its HTTP routes. Each test has its own process, directory and port.

mod reload_and_save;
mod rendering;
mod request_validation;
mod scene_sources;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::test_directory::TestDirectory;

const SCENE: &str = r#"// A glass ball under the sun.
(
    camera: (position: (0, 2, 4), target: (0, 0.5, 0)), // from the front
    film: (size: (48, 32)),
    render: (samples: 4),
    photons: (caustic: (count: 2000 /* few */)),
    objects: [(shape: Plane), (shape: Sphere(radius: 0.5), material: "glass", position: (0, 0.5, 0))],
    lights: [Sun(direction: (1, 2, 1), irradiance: 3)],
)
"#;
const TIMEOUT: Duration = Duration::from_secs(120);

struct HttpResponse {
    status_code: u16,
    raw_headers: String,
    body: Vec<u8>,
}

impl HttpResponse {
    fn body_text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    fn expect_json(&self) -> Value {
        assert_eq!(self.status_code, 200, "{}", self.body_text());
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    fn assert_fails_with(&self, status_code: u16, expected_text: &str) {
        assert!(
            self.status_code == status_code && self.body_text().contains(expected_text),
            "{}: {}",
            self.status_code,
            self.body_text()
        );
    }
}

struct ViewerProcess {
    process: Child,
    /// Contains `root`, the served directory, and the files that must be outside it.
    temp_directory: TestDirectory,
    host: String,
    token: String,
}

impl ViewerProcess {
    /// Starts a viewer with `scene` open as `ball.ron`.
    fn from_scene(scene: &str) -> Self {
        Self::from_directory(TestDirectory::new().with_file("root/ball.ron", scene), "root/ball.ron")
    }

    /// Runs `tidelight view` with `arguments` in `temp_directory`.
    fn from_directory(temp_directory: TestDirectory, arguments: &str) -> Self {
        let mut command = temp_directory.build_command(&format!("view {arguments} --no-open"));
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let address = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let parts: Vec<_> = address.split('/').collect();
        Self { process, temp_directory, host: parts[2].into(), token: parts[3].into() }
    }

    fn resolve_path(&self, name: &str) -> PathBuf {
        self.temp_directory.path().join("root").join(name)
    }

    fn send_request(&self, method: &str, target: &str, headers: &[(&str, &str)], body: &str) -> HttpResponse {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let trailer = format!("Connection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(format!("{method} {target} HTTP/1.1\r\n{headers}{trailer}").as_bytes()).unwrap();
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let body = bytes.split_off(bytes.windows(4).position(|window| window == b"\r\n\r\n").unwrap() + 4);
        let raw_headers = String::from_utf8(bytes).unwrap();
        HttpResponse { status_code: raw_headers[9..12].parse().unwrap(), raw_headers, body }
    }

    fn get(&self, route: &str) -> HttpResponse {
        self.send_request("GET", &format!("/{}/{route}", self.token), &[("Host", &self.host)], "")
    }

    fn post(&self, route: &str, body: Value) -> HttpResponse {
        let headers = [("Host", &*self.host), ("Origin", &format!("http://{}", self.host))];
        self.send_request("POST", &format!("/{}/{route}", self.token), &headers, &body.to_string())
    }

    /// Long-polls the status as an open page does, until `predicate` holds.
    #[track_caller]
    fn wait_until(&self, predicate: impl Fn(&Value) -> bool) -> Value {
        self.poll_status("status?", predicate)
    }

    /// Like [`Self::wait_until`], without counting as an open page.
    #[track_caller]
    fn wait_without_heartbeat_until(&self, predicate: impl Fn(&Value) -> bool) -> Value {
        self.poll_status("status?passive=true&", predicate)
    }

    #[track_caller]
    fn poll_status(&self, route_prefix: &str, predicate: impl Fn(&Value) -> bool) -> Value {
        let start_time = Instant::now();
        let mut version = 0;
        loop {
            let status = self.get(&format!("{route_prefix}since={version}")).expect_json();
            if predicate(&status) {
                return status;
            }
            assert!(start_time.elapsed() < TIMEOUT, "timed out with status = {status:#}");
            version = status["version"].as_u64().unwrap();
        }
    }

    #[track_caller]
    fn wait_until_done(&self) -> Value {
        self.wait_until(|status| status["worker_state"] == "done")
    }

    /// Returns the red channel at `x` and `y`, given in fractions of the width and height.
    fn get_red_channel(&self, x: f32, y: f32) -> f64 {
        self.get(&format!("pixel?x={x}&y={y}")).expect_json()["frame"][0].as_f64().unwrap()
    }
}

impl Drop for ViewerProcess {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn get_setting<'a>(status: &'a Value, path: &str) -> &'a Value {
    &status["scene"]["settings"][path]
}
