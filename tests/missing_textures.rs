//! A missing texture is an error if the scene itself names it, and a warning if a model file does.

use crate::cli_runner::assert_contains;
use crate::test_directory::TestDirectory;

#[test]
fn missing_texture_in_ron_is_reported_at_its_position() {
    for (prefix, suffix) in [
        (r#"materials: {"wood.001": Mask(opacity:"#, ")}"),
        ("objects: [(), (hidden: true, emission:", ")]"),
        ("objects: [(shape: Group(objects: [(shape: Rectangle(), displacement: (texture:", "))]))]"),
    ] {
        let text = format!("({prefix} // \"gone.png\"\nImage(file: \"gone.png\"){suffix})");
        let stderr = TestDirectory::new().with_file("a.ron", text).run("check a.ron").assert_exit_code(2).stderr;
        assert_contains(&stderr, "a.ron:2:13:");
        assert_contains(&stderr, "gone.png does not exist");
    }
}

#[test]
fn missing_texture_in_mitsuba_is_reported_at_its_position() {
    let bsdf = r#"<bsdf type="diffuse" id="a"><texture type="bitmap" name="reflectance">
<string name="filename" value="gone.png"/></texture></bsdf>"#;
    for shape in [r#"<shape type="cube"><ref id="a"/></shape>"#, r#"<shape type="cube"/>"#] {
        let directory = TestDirectory::new()
            .with_file("part.xml", bsdf)
            .with_file("a.xml", format!(r#"<scene version="3.0.0"><include filename="part.xml"/>{shape}</scene>"#));
        let stderr = directory.run("check a.xml").assert_exit_code(2).stderr;
        assert_contains(&stderr, "part.xml:2:");
        assert_contains(&stderr, "gone.png does not exist");
    }
}

#[test]
fn override_can_name_or_replace_a_missing_texture() {
    let text = r#"(objects: [()], materials: {"wood": Diffuse(color: Image(file: "gone.png"))})"#;
    let directory = TestDirectory::new().with_file("a.ron", text);
    directory.run_successfully("check a.ron --set materials.wood.color=0.5");
    directory
        .assert_fails_with(r#"check a.ron --set materials.wood.color=Image(file:"b.png")"#, "--set: materials.wood");
}

#[test]
fn missing_texture_of_a_model_is_a_warning() {
    let directory = TestDirectory::new()
        .with_file("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl wood\nf 1 2 3\n")
        .with_file("a.mtl", "newmtl wood\nmap_Kd gone.png\n")
        .with_file("a.ron", r#"(objects: [(shape: Mesh(file: "a.obj"))])"#);
    for scene in ["a.obj", "a.ron"] {
        assert_contains(&directory.run_successfully(&format!("render {scene} --size 2x2 --spp 1")).stderr, "gone.png");
    }
}
