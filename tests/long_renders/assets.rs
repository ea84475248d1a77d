//! Checkpoint validation of assets that a scene references indirectly, through other files.

use std::fs;

use tidelight::formats::{LoadOptions, companion_files, load};

use super::create_scene_directory;
use crate::test_directory::TestDirectory;

const GLTF_SCENE: &str = r#"{
    "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
    "materials": [{"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0}}],
    "textures": [{"source": 0}], "images": [{"uri": "lueur%20%C3%A9.ppm"}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"byteLength": 36, "uri": "corners.bin"}]
}"#;
const MITSUBA_SCENE: &str =
    r#"<scene version="3.0.0"><include filename="ball.xml"/><emitter type="constant"/></scene>"#;

fn make_ppm_bytes(red: u8) -> Vec<u8> {
    format!("P3 1 1 255 {red} 0 0\n").into()
}

fn make_vertex_buffer(width: f32) -> Vec<u8> {
    [0.0, 0.0, 0.0, width, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat()
}

fn make_sphere_xml(radius: u8) -> Vec<u8> {
    format!(r#"<shape type="sphere"><float name="radius" value="{radius}"/></shape>"#).into()
}

fn create_asset_directory() -> TestDirectory {
    let directory = create_scene_directory();
    directory.write("floor.mtl", "newmtl clay\nmap_Kd clay.ppm\n");
    directory.write("light.gltf", GLTF_SCENE);
    directory.write("light.ron", r#"(camera: (), objects: [(shape: Mesh(file: "light.gltf"))])"#);
    directory.write("main.xml", MITSUBA_SCENE);
    directory.write("corners.bin", make_vertex_buffer(1.0));
    directory.write("ball.xml", make_sphere_xml(1));
    ["clay.ppm", "lueur é.ppm"].into_iter().for_each(|name| directory.write(name, make_ppm_bytes(200)));
    directory
}

#[test]
fn indirect_assets_are_listed_and_changing_one_prevents_resume() {
    for (scene, file, new_contents, expected_message) in [
        ("scene.ron", "clay.ppm", make_ppm_bytes(100), "clay.ppm has changed"),
        ("light.gltf", "lueur é.ppm", make_ppm_bytes(100), "lueur é.ppm has changed"),
        ("light.ron", "corners.bin", make_vertex_buffer(2.0), "corners.bin has changed"),
        ("main.xml", "ball.xml", make_sphere_xml(2), "has changed"),
    ] {
        let directory = create_asset_directory();
        let direct_files = load(directory.join(scene), &LoadOptions::default()).unwrap().files;
        let indirect_files: Vec<_> = direct_files.iter().flat_map(|file| companion_files(file)).collect();
        assert!(
            [direct_files, indirect_files].concat().contains(&directory.join(file)),
            "{file} is not among the dependencies of {scene}"
        );

        let render_command = format!("render {scene} --size 4x4 --spp 1");
        directory.run_successfully(&format!("{render_command} --checkpoint kept"));
        directory.run_successfully(&format!("{render_command} --resume kept"));
        directory.write(file, new_contents);
        directory.assert_fails_with(&format!("{render_command} --resume kept"), expected_message);
    }
}

#[test]
fn resume_error_names_a_deleted_asset() {
    let directory = create_asset_directory();
    directory.run_successfully("render scene.ron --spp 1 --checkpoint kept");
    fs::remove_file(directory.join("clay.ppm")).unwrap();
    directory.assert_fails_with("render scene.ron --resume kept", "clay.ppm has changed");
}
