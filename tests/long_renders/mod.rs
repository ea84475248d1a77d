//! Checkpoints, stopping criteria, frames and shards, end to end.

mod assets;
mod frames;
#[cfg(unix)]
mod interruption;
mod recovery;
mod resume;
mod shards;
#[cfg(unix)]
mod slurm;
mod termination;

use serde_json::Value;

use crate::test_directory::TestDirectory;

const SCENE: &str = r#"(
    camera: (position: (0, 3, 4), target: (0, 0.5, 0), fov: 30),
    film: (size: (32, 24)),
    render: (samples: 8),
    objects: [(shape: Mesh(file: "floor.obj")), (shape: Sphere(radius: 0.5), material: "glass", position: (0, 1, 0))],
    lights: [Point(position: (1, 4, 1), intensity: 20), Point(position: (-1, 3, 0), intensity: 5)],
)"#;
const FLOOR_OBJ: &str = "mtllib floor.mtl\nv -3 0 3\nv 3 0 3\nv 3 0 -3\nv -3 0 -3\nusemtl clay\nf 1 2 3 4\n";

/// Creates a directory with `scene.ron` and its assets.
fn create_scene_directory() -> TestDirectory {
    TestDirectory::new()
        .with_file("scene.ron", SCENE)
        .with_file("floor.obj", FLOOR_OBJ)
        .with_file("floor.mtl", "newmtl clay\nKd 0.6 0.5 0.4\n")
}

/// Returns the sorted file names, except those that [`create_scene_directory`] writes.
fn list_output_files(directory: &TestDirectory) -> Vec<String> {
    directory.list_files().into_iter().filter(|name| name != "scene.ron" && !name.starts_with("floor.")).collect()
}

fn get_json_number(summary: &Value, key: &str) -> f64 {
    summary[key].as_f64().unwrap()
}
