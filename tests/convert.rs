//! `tidelight convert` end to end.

use std::fs;

use tidelight::formats::{LoadOptions, load};

use crate::cli_runner::{self, assert_contains};
use crate::test_directory::TestDirectory;

const SCENE: &str = r#"<scene version="3.0.0">
    <sensor type="perspective"><float name="fov" value="$fov"/></sensor>
    <shape type="obj"><string name="filename" value="my mesh.obj"/><bsdf type="roughplastic"/></shape>
    <emitter type="constant"/>
</scene>"#;

fn create_scene_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    fs::create_dir(directory.join("out")).unwrap();
    directory.write("in/scene.xml", SCENE);
    directory.write("in/my mesh.obj", "v 0 0 1\nv 1 0 1\nv 0 1 1\nf 1 3 2\n");
    directory
}

#[test]
fn converted_scene_equals_source_scene() {
    let directory = create_scene_directory();
    directory.run_successfully("convert in/scene.xml out/scene.ron -D fov=30 --set render.seed=7");
    let converted_path = directory.join("out/scene.ron");
    assert_contains(&directory.read_text("out/scene.ron"), "\"../in/my mesh.obj\"");
    let options = LoadOptions { sets: vec!["render.seed=7".into()], defines: vec!["fov=30".into()], camera: None };
    let [source, converted] =
        [load(directory.join("in/scene.xml"), &options), load(converted_path, &LoadOptions::default())].map(|loaded| {
            let mut scene = loaded.unwrap().scene;
            scene.files_mut().into_iter().for_each(|file| *file = file.canonicalize().unwrap());
            scene
        });
    assert_eq!(converted, source);
}

#[test]
fn failed_conversion_exits_with_code_2_and_writes_nothing() {
    let directory = create_scene_directory();
    directory.write("mine.ron", "() // kept");
    for ([input, output], expected) in [
        (["in/scene.xml", "out/scene.ron"], "scene.xml:2:32"),
        (["mine.ron", "out/scene.xml"], ".ron"),
        (["mine.ron", "./mine.ron"], "comments"),
        (["mine.ron", "absent/scene.ron"], "absent/scene.ron"),
    ] {
        cli_runner::run_cli(&directory, ["convert", input, output]).assert_fails_with(expected);
    }
    assert_eq!(fs::read_dir(directory.join("out")).unwrap().count(), 0);
    assert_eq!(directory.read_text("mine.ron"), "() // kept");
}
