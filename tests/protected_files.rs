//! No command writes over a file that its scene refers to.

use std::fs;

use crate::cli_runner::assert_contains;
use crate::test_directory::TestDirectory;

const REFUSAL: &str = "one of the files being read";
/// Readers detect the format from the contents, so this is a valid texture under any name.
const TEXTURE: &str = "P3 1 1 255 200 0 0\n";
const TRIANGLE_OBJ: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl wood\nf 1 2 3\n";
const CHAIR_MTL: &str = "newmtl wood\nmap_Kd -s 2 2 CHAIR.png\nmap_Ka ambient.png\ndisp -mm 0 1 height map.png
map_Ks absent.png\nnewmtl unused\nmap_Kd first.png\nmap_Kd second.png\n";
const SCAN_PLY: &str = "ply\r\nformat ascii 1.0\r\ncomment TextureFile scan.png\r\nelement vertex 3\r
property float x\r\nproperty float y\r\nproperty float z\r\nelement face 1\r
property list uchar int vertex_indices\r\nend_header\r\n0 0 0\r\n1 0 0\r\n0 1 0\r\n3 0 1 2\r\n";
const UNLOADABLE_GLTF: &str = r#"{"extensionsRequired": ["VENDOR_unknown"], "images": [{"uri": "a%20b.png"}]}"#;
const CHAIR_RON: &str = r#"(
    film: (size: (4, 4)), render: (samples: 1), camera: (), lights: [Sky()],
    materials: {"spare": Diffuse(color: Image(file: "spare-1.png"))},
    objects: [
        (shape: Mesh(file: "chair.obj")),
        (shape: Mesh(file: "hidden.gltf"), hidden: true),
        (shape: Mesh(file: "hidden.glb"), hidden: true),
    ],
)"#;
const MITSUBA_BSDF: &str = r#"<bsdf type="diffuse" id="unused"><texture type="bitmap" name="reflectance">
    <string name="filename" value="unused.png"/></texture></bsdf>"#;
const TEXTURE_NAMES: [&str; 9] = [
    "chair.png",
    "ambient.png",
    "height map.png",
    "first.png",
    "second.png",
    "spare-1.png",
    "a b.png",
    "binary.png",
    "unused.png",
];

fn build_glb(json: &str) -> Vec<u8> {
    let length = json.len() as u32;
    let [version, total_length, json_length] = [2, length + 24, length].map(u32::to_le_bytes);
    [b"glTF".as_slice(), &version, &total_length, &json_length, b"JSON", json.as_bytes(), b"rest"].concat()
}

fn create_chair_directory() -> TestDirectory {
    let directory = TestDirectory::new()
        .with_file("chair.ron", CHAIR_RON)
        .with_file("chair.obj", format!("\u{feff}MTLLIB chair.mtl\r\nmtllib empty.mtl\r\n{TRIANGLE_OBJ}"))
        .with_file("chair.mtl", CHAIR_MTL)
        .with_file("empty.mtl", "")
        .with_file("hidden.gltf", UNLOADABLE_GLTF)
        .with_file("hidden.glb", build_glb(r#"{"images": [{"uri": "binary.png"}]}"#))
        .with_file("bsdf.xml", MITSUBA_BSDF)
        .with_file("main.xml", r#"<scene version="3.0.0"><include filename="bsdf.xml"/><shape type="cube"/></scene>"#);
    TEXTURE_NAMES.iter().for_each(|name| directory.write(name, TEXTURE));
    directory
}

#[track_caller]
fn assert_textures_intact(directory: &TestDirectory) {
    for name in TEXTURE_NAMES {
        assert!(directory.read(name) == TEXTURE.as_bytes(), "{name} was overwritten");
    }
}

#[test]
fn default_output_avoids_the_textures_of_the_scene() {
    let directory = create_chair_directory().with_file("scan.ply", SCAN_PLY).with_file("scan.png", TEXTURE);
    for scene in ["chair.ron", "chair.obj", "scan.ply"] {
        let stem = scene.split('.').next().unwrap();
        let output_name = format!("{stem}-render.png");
        let stderr = directory.run_successfully(&format!("render {scene} --size 4x4 --spp 1")).stderr;
        assert_contains(&stderr, &format!("refers to {stem}.png, so the output is named {output_name}"));
        assert_eq!(directory.read_image(&output_name).width, 4);
        assert_eq!(directory.read_text(&format!("{stem}.png")), TEXTURE);
        fs::remove_file(directory.join(output_name)).unwrap();
    }
}

#[test]
fn render_refuses_indirect_unused_and_missing_textures() {
    let directory = create_chair_directory();
    for name in TEXTURE_NAMES.into_iter().chain(["absent.png"]) {
        let scene = if name == "unused.png" { "main.xml" } else { "chair.ron" };
        crate::cli_runner::run_cli(&directory, ["render", scene, "-o", name]).assert_fails_with(REFUSAL);
    }
    directory.assert_fails_with("render chair.ron --set materials.spare.color=0.5 -o spare-1.png", REFUSAL);
    assert_textures_intact(&directory);
}

#[test]
fn every_command_refuses_a_referenced_file() {
    let directory = create_chair_directory().with_file("reference.ppm", TEXTURE);
    directory.run_successfully("render chair.ron --checkpoint kept -o image.png");
    directory.write("kept.png", directory.read("kept"));
    fs::hard_link(directory.join("chair.mtl"), directory.join("page.html")).unwrap();
    fs::hard_link(directory.join("chair.mtl"), directory.join("link.ron")).unwrap();
    for command_line in [
        "render chair.ron --frames 1 -o spare-#.png",
        "render chair.ron --shard 1/1 -o chair.png",
        "render chair.ron --checkpoint empty.mtl",
        "render chair.ron --resume kept.png --checkpoint other -o kept.png",
        "merge kept -o ambient.png",
        "merge kept.png -o kept.png",
        "compare chair.ron reference.ppm --diff chair.png",
        "compare chair.ron reference.ppm --report page.html",
        "tune chair.ron --report page.html",
        "convert chair.ron link.ron --force",
    ] {
        directory.assert_fails_with(command_line, REFUSAL);
    }
    assert_textures_intact(&directory);
}

#[cfg(unix)]
#[test]
fn links_and_other_spellings_are_refused() {
    use std::os::unix::fs::symlink;

    let directory = create_chair_directory().with_file("sub/file", "");
    symlink("chair.png", directory.join("soft.png")).unwrap();
    symlink("absent.png", directory.join("dangling.png")).unwrap();
    symlink(".", directory.join("here")).unwrap();
    fs::hard_link(directory.join("chair.png"), directory.join("hard.png")).unwrap();
    for name in ["soft.png", "dangling.png", "hard.png", "here/chair.png", "sub/../chair.png", "here/absent.png"] {
        directory.assert_fails_with(&format!("render chair.ron -o {name}"), REFUSAL);
    }
    assert_textures_intact(&directory);
}

#[test]
fn convert_replaces_a_scene_only_with_force() {
    let directory = create_chair_directory().with_file("mine.ron", "() // kept");
    directory.assert_fails_with("convert main.xml mine.ron", "mine.ron already exists; add --force");
    assert_eq!(directory.read_text("mine.ron"), "() // kept");
    directory.run_successfully("convert main.xml mine.ron --force");
    assert_contains(&directory.read_text("mine.ron"), "objects");
}
