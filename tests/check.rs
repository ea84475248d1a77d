//! `tidelight check` end to end.

use crate::cli_runner::{CommandOutput, assert_contains, collapse_whitespace};
use crate::test_directory::TestDirectory;

const SCENE: &str = r#"(camera: (), lights: [Sky()], objects: [(shape: Mesh(file: "tile.obj"), position: (0, 3, 0))])"#;
const TILE_OBJ: &str = "mtllib lost.mtl\nv 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 4\nusemtl slate\nf 1 2 3 4\n";

fn run_check(scene: &str, tile_obj: &str) -> CommandOutput {
    TestDirectory::new().with_file("scene.ron", scene).with_file("tile.obj", tile_obj).run("check scene.ron")
}

#[test]
fn check_prints_statistics_and_warns_about_missing_mtl() {
    let CommandOutput { stdout, stderr, .. } = run_check(SCENE, TILE_OBJ).assert_success();
    let listing = collapse_whitespace(&stdout);
    for expected in
        ["Triangles 2", "Bounds [0, 3, 0] to [2, 4, 4]", r#"tile.obj: 2 triangles; materials: "slate""#, "Memory about"]
    {
        assert_contains(&listing, expected);
    }
    assert_contains(&stderr, "lost.mtl");
}

#[test]
fn check_lists_used_resources_and_skips_hidden_objects() {
    let scene = r#"(camera: (), lights: [Sky()], fog: (medium: "mist"), materials: {"spare": Diffuse()}, objects: [
        (shape: Mesh(file: "tile.obj"), material: "gold"), (shape: Mesh(file: "tile.obj"), normals: Flat),
        (shape: Mesh(file: "lost.obj"), hidden: true)])"#;
    let listing = collapse_whitespace(&run_check(scene, TILE_OBJ).assert_success().stdout);
    for expected in
        [r#"Materials "gold"; unused: "spare" Media "mist""#, r#"tile.obj: 2 triangles; materials: "slate""#]
    {
        assert_contains(&listing, expected);
    }
}

#[test]
fn mesh_error_names_file_and_line() {
    run_check(SCENE, &format!("{TILE_OBJ}f 1 2 9\n")).assert_fails_with("tile.obj: line 8: a face uses vertex 9");
}

#[test]
fn closed_stdout_is_not_an_error() {
    let directory = TestDirectory::new();
    directory.write("scene.ron", "(lights: [Sky()])");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    CommandOutput::from_command(directory.build_command("check scene.ron").stdout(writer)).assert_success();
}

#[test]
fn check_prints_the_inferred_up_axis_media_and_sheets() {
    let scene = r#"(camera: (position: (0, -3, -1), target: (0, 0, -1), up: (0, 0, 1)),
        media: {"ink": (absorption: 0.5)}, materials: {"sea": Glass(ior: 1.33, medium: "ink")},
        objects: [(shape: Rectangle(size: (40, 40)), axis: Z, material: "sea"),
                  (shape: Rectangle(), position: (0, 0, 5), material: "glass")],
        lights: [Point(position: (0, 0, 3))])"#;
    let listing = collapse_whitespace(&run_check(scene, TILE_OBJ).assert_success().stdout);
    for expected in [
        "Up Z",
        r#"camera: in the medium "ink""#,
        "lights[0]: in no medium",
        "objects[0]: the top of a substance",
        "objects[1]: a thin pane",
    ] {
        assert_contains(&listing, expected);
    }
}
