//! Tests of reading, writing, editing and `--set`.

use std::sync::Arc;

use proptest::prelude::*;

use super::*;
use crate::formats::mutation::{build_seeded_config, mutate_tokens};
use crate::formats::parse_ron;
use crate::scene::texture::ImageTexture;
use crate::scene::{Color, Material, Mode, Shape, Texture};

const SCENE: &str = r##"// A pool.
(
    camera: (position: (0, 2, 3), fov: 40), // from the deck
    photons: (
        caustic: (count: 200_000 /* plenty */, radius: Some(0.01)),
        aim: true // no comma
    ),
    materials: {
        "tile.001": Diffuse(color: Checker(a: (0.8, 0.7, 0.6), b: "#fff", scale: 4)),
        "wet": Glass(ior: 1.333, medium: "mist"),
    },
    media: {"mist": (scattering: 0.05)},
    objects: [
        (name: "ball", shape: Sphere(radius: 0.5), material: "wet", position: (0, 1, 0)),
        (shape: Group(objects: [(shape: Mesh(file: "é a\\b.obj"), emission: Kelvin(3200), scale: (1, 2, 3))])),
        (shape: Plane, material: "gold"),
    ],
    lights: [Sun(direction: (1, 2, 1)), Sky],
)
"##;

fn parse_example_scene() -> Scene {
    from_str(SCENE).unwrap()
}

fn get_error_after_replacing(from: &str, to: &str) -> String {
    assert!(SCENE.contains(from));
    parse_ron(&SCENE.replace(from, to), "").unwrap_err().to_string()
}

#[test]
fn shorthands_are_read_and_paths_resolved() {
    let loaded = parse_ron(SCENE, "here").unwrap();
    assert_eq!(loaded.scene.photons.caustic.count, Some(200_000));
    assert_eq!(loaded.scene.objects[1].members()[0].emission, Some(Texture::Constant(Color::Kelvin(3200.0))));
    assert_eq!(loaded.files, [std::path::Path::new("here/é a/b.obj")]);
    assert_eq!(from_str::<Scene>("()").unwrap(), Scene::default());
}

#[test]
fn a_bom_crlf_and_an_enable_line_change_nothing() {
    let text = format!("\u{feff}#![enable(implicit_some)]\n{SCENE}").replace('\n', "\r\n");
    assert_eq!(from_str::<Scene>(&text).unwrap(), parse_example_scene());
}

#[test]
fn errors_have_a_line_a_column_and_the_nearest_name() {
    for (from, to, expected) in [
        ("fov", "fvo", "3:35: unknown field `fvo`"),
        ("radius: 0.5", "raduis: 0.5", "14:38: unknown field `raduis`; did you mean `radius`?"),
        ("Sphere", "Shpere", "14:31: unknown kind `Shpere`; did you mean `Sphere`?"),
        ("Checker", "Chequer", "9:36: unknown kind `Chequer`; did you mean `Checker`?"),
        ("fov: 40", "fov: \"wide\"", "3:40: expected a number, but found string \"wide\""),
        ("fov: 40", "fov: 40, fov: 41", "3:44: `fov` is given twice"),
        ("(0, 2, 3)", "(0, 2, 3, 4)", "3:24: expected 3 values, but found 4"),
        ("200_000", "2.5", "5:26: expected a whole number"),
        ("200_000", "-1", "5:26: must not be negative"),
        ("200_000", "1e30", "5:26: is too large"),
        ("radius: 0.5", "radius: NaN", "14:46: objects[0].shape.radius: must be finite"),
        ("(1, 2, 3)", "(1, 0, 3)", "15:98: objects[1].shape.objects[0].scale: must not be zero"),
        ("scale: 4", "scale: inf", "9:82: materials.tile.001.color.scale: must be finite"),
        ("\"gold\"", "\"glod\"", "16:34: objects[2].material: unknown material `glod`; did you mean `gold`?"),
        (
            "medium: \"mist\"",
            "medium: \"myst\"",
            "10:42: materials.wet.medium: unknown medium `myst`; did you mean `mist`?",
        ),
        ("    camera", "    version: 2, camera", "3:14: version: this program reads version 1"),
        ("fov: 40),", "fov: 40)", "4:5: "),
    ] {
        let message = get_error_after_replacing(from, to);
        assert!(message.starts_with(&format!("<text>:{expected}")), "{message}");
    }
}

#[test]
fn diagnostic_report_shows_the_source_line() {
    let error = parse_ron(&SCENE.replace("fov", "fow"), "").unwrap_err();
    let mut report = String::new();
    let handler = miette::GraphicalReportHandler::new_themed(miette::GraphicalTheme::none());
    handler.render_report(&mut report, &error).unwrap();
    assert!(report.contains("camera: (position: (0, 2, 3), fow: 40)") && report.contains("^^^"), "{report}");
}

#[test]
fn deep_nesting_is_rejected() {
    for opening_text in ["(", "[", "Some(", "(objects: [(shape: Group"] {
        assert!(parse_ron(&opening_text.repeat(100_000), "").is_err());
    }
    let error = parse_ron(&format!("(objects: {}", "[".repeat(300)), "").unwrap_err();
    assert!(error.to_string().contains("nested over 64 deep"), "{error}");
}

#[test]
fn parsing_stops_at_the_first_syntax_error() {
    for (repeated, column) in [("[{1:}", 16), ("[(1, [)]", 18), ("[Some()]", 18)] {
        let error = parse_ron(&format!("(objects: [{}])", repeated.repeat(300)), "").unwrap_err();
        assert_eq!(error.position(), Some((1, column)), "{error}");
    }
}

#[test]
fn attributes_comments_and_brackets_in_strings_are_accepted() {
    let text = r##"#![enable(implicit_some)] Scene(objects: [(name: Some(r#"]"("#), /* ) */ shape: Sphere,),],) // }"##;
    assert_eq!(parse_ron(text, "").unwrap().scene.objects[0].name.as_deref(), Some("]\"("));
}

#[test]
fn set_reaches_any_field() {
    let mut scene = parse_example_scene();
    for assignment in [
        "photons.volume.count=1e10",
        "photons.caustic.radius = None",
        "film.size=64,48",
        "film.crop.max=(0.5, 0.5)",
        "render.mode=path",
        "camera.position[1]=7",
        "objects.ball.shape.radius=2",
        "objects[2].material=chalk",
        "materials.chalk=Diffuse(color: 0.9)",
        "materials.tile.001.color=0.25",
    ] {
        set(&mut scene, assignment).unwrap();
    }
    assert_eq!((scene.photons.volume.count, scene.photons.caustic.radius), (Some(10_000_000_000), None));
    assert_eq!((scene.film.window().1, scene.render.mode, scene.camera.position[1]), ([32, 24], Mode::Path, 7.0));
    assert_eq!(scene.objects[0].shape, Shape::Sphere(crate::scene::Sphere { radius: 2.0 }));
    assert_eq!(scene.objects[2].material.as_deref(), Some("chalk"));
    assert_eq!(
        (&scene.materials["chalk"], &scene.materials["tile.001"]),
        (&Material::diffuse(0.9), &Material::diffuse(0.25))
    );
}

#[test]
fn invalid_set_is_reported_and_changes_nothing() {
    for (assignment, expected) in [
        ("photons.caustc.count=1", "did you mean `caustic`?"),
        ("materials.wte.ior=1", "unknown name `wte`"),
        ("objects[9].hidden=true", "there are 3"),
        ("camera.fov.x=1", "`camera.fov` has no field `x`"),
        ("camera.fov=wide", "expected a number"),
        ("camera.fov", "expected path=value"),
        ("=()", "expected path=value"),
    ] {
        let mut changed = parse_example_scene();
        let message = set(&mut changed, assignment).unwrap_err().to_string();
        assert!(message.starts_with(&format!("--set {assignment}: ")) && message.contains(expected), "{message}");
        assert_eq!(changed, parse_example_scene());
    }
}

#[test]
fn edits_preserve_every_other_byte() {
    let changes = [("photons.caustic.count", "5e4"), ("photons.volume.radius", "0.2"), ("camera.near", "1")];
    let expected = SCENE
        .replace("200_000", "5e4")
        .replace("true // no comma", "true, // no comma\n        volume: (radius: 0.2)")
        .replace("fov: 40", "fov: 40, near: 1");
    assert_eq!(edit(SCENE, &changes).unwrap(), expected);
    let add_bom_and_crlf = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(edit(&add_bom_and_crlf(SCENE), &changes).unwrap(), add_bom_and_crlf(&expected));
    assert_eq!(edit("( /* new */ )", &[("photons.aim", "false")]).unwrap(), "( /* new */ photons: (aim: false))");
    assert!(edit(SCENE, &[("lights[1].radiance", "2")]).unwrap().contains("Sky(radiance: 2)]"));
    assert!(edit(SCENE, &[("photons.amm", "true")]).is_err());
}

#[test]
fn written_text_omits_defaults_and_round_trips() {
    let text = to_string(&parse_example_scene()).unwrap();
    assert_eq!(from_str::<Scene>(&text).unwrap(), parse_example_scene());
    assert!(text.contains("\n    camera: (position: (0, 2, 3), fov: 40),\n"), "{text}");
    assert!(text.contains("\n        (shape: Plane, material: \"gold\"),\n"), "{text}");
    assert!(!text.contains("film") && !text.contains("aim"), "{text}");
}

proptest! {
    #![proptest_config(build_seeded_config())]

    #[test]
    fn fuzz_mutated_text_is_rejected_with_a_position_or_round_trips(text in mutate_tokens(SCENE)) {
        match parse_ron(&text, "") {
            Err(error) => prop_assert!(error.position().is_some()),
            Ok(loaded) => prop_assert_eq!(from_str::<Scene>(&to_string(&loaded.scene)?)?, loaded.scene),
        }
    }

    #[test]
    fn fuzz_edit_and_set_produce_the_same_scene(text in mutate_tokens(SCENE), count in 1..1_000_000_u64) {
        let Ok(mut expected) = from_str::<Scene>(&text) else { return Ok(()) };
        set(&mut expected, &format!("photons.volume.count={count}"))?;
        let edited: Scene = from_str(&edit(&text, &[("photons.volume.count", count.to_string())])?)?;
        prop_assert_eq!(format!("{edited:?}"), format!("{expected:?}"));
    }

    #[test]
    fn fuzz_mutated_assignment_never_panics(assignment in mutate_tokens("objects[1].shape.objects[0].scale[2]=Some(1e3)")) {
        _ = set(&mut parse_example_scene(), &assignment);
    }
}

#[test]
fn defaults_are_omitted_next_to_long_lists() {
    let [positions, faces] = [40, 30].map(|count| vec!["(0, 1, 2)"; count].join(", "));
    let text = format!("(objects: [(shape: Triangles(positions: [{positions}], faces: [{faces}]), scale: 2)])");
    let scene: Scene = from_str(&text).unwrap();
    let written = to_string(&scene).unwrap();
    assert!(!written.contains("normals") && !written.contains("rotate"), "{written}");
    assert_eq!(from_str::<Scene>(&written).unwrap(), scene);
}

#[test]
fn numbers_are_read_in_every_notation() {
    for (text, expected) in [(".5", 0.5), ("40.", 40.0), ("-.25", -0.25), ("+1_000", 1e3), ("0x10", 16.0), ("-0", 0.0)]
    {
        assert_eq!(from_str::<f64>(text).unwrap().to_bits(), f64::to_bits(expected), "text = {text}");
    }
    assert_eq!(from_str::<u64>("18446744073709551615").unwrap(), u64::MAX);
    for text in ["1..2", "1.2.3", "1e", "-", "1f32", "0x", "0x1..2"] {
        assert!(from_str::<f64>(text).is_err(), "text = {text}");
    }
    assert_eq!(edit("(camera: (fov: 40.))", &[("camera.near", ".5")]).unwrap(), "(camera: (fov: 40., near: .5))");
}

#[test]
fn equivalent_variant_forms_are_equal() {
    for text in ["Sphere", "sphere", "Sphere()", "Sphere ( )", "Sphere((radius: 1))", "Sphere /* ( */ (radius: 1,)"] {
        assert_eq!(from_str::<Shape>(text).unwrap(), Shape::default(), "text = {text}");
    }
}

#[test]
fn set_reaches_group_members() {
    let mut scene = parse_example_scene();
    set(&mut scene, "objects[1].shape.objects[0].name=member").unwrap();
    set(&mut scene, "objects[1].shape.objects.member.hidden=true").unwrap();
    set(&mut scene, "objects[1].position=1,2,3").unwrap();
    assert!(scene.objects[1].members()[0].hidden);
    assert_eq!(scene.objects[1].position, [1.0, 2.0, 3.0]);
}

#[test]
fn set_does_not_copy_embedded_images() {
    let bytes: Arc<[u8]> = Arc::from([1, 2, 3]);
    let image = ImageTexture { embedded: Some(Arc::clone(&bytes)), ..ImageTexture::default() };
    let mut scene = parse_example_scene();
    let material = crate::scene::material::Pbr { color: Texture::Image(Box::new(image)), ..Default::default() };
    scene.objects[0].emission = Some(material.color.clone());
    scene.materials.insert("textured".into(), Material::Pbr(material));
    for assignment in ["film.size=64,48", "materials.textured.roughness=0.1", "objects.ball.emission.scale=2"] {
        set(&mut scene, assignment).unwrap();
        assert_eq!(Arc::strong_count(&bytes), 3, "assignment = {assignment}");
    }
    assert!(set(&mut scene, "materials.textured.roughnes=0.1").is_err());
    assert_eq!(Arc::strong_count(&bytes), 3);
}

#[test]
fn syntax_errors_state_what_is_expected() {
    for (text, expected) in [
        ("(camera: (fov: ))", "1:16: expected a value, but found `)`"),
        ("(camera: (fov: 4]", "1:17: expected a comma or the matching closing bracket"),
        ("(camera: (), 3)", "1:14: expected a field name"),
        ("(fog: (medium: \"a))", "1:16: expected end of string"),
        ("(camera: (), /* a\n)", "1:14: unclosed block comment"),
        ("(materials: {a: Glass})", "1:14: expected a name in double quotes"),
        ("// a", "1:1: the text is empty"),
    ] {
        assert_eq!(from_str::<Scene>(text).unwrap_err().to_string(), format!("<text>:{expected}"));
    }
}

#[test]
fn written_text_keeps_the_up_axis() {
    let scene: Scene = from_str("(up: Z)").unwrap();
    assert_eq!(from_str::<Scene>(&to_string(&scene).unwrap()).unwrap(), scene);
}
