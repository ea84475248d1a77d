//! Tests of the Mitsuba reader.

use std::fs;

use glam::{DVec3, Vec3};
use proptest::prelude::*;

use super::*;
use crate::formats::mutation::{build_seeded_config, mutate_tokens};
use crate::formats::{LoadOptions, load, ron};
use crate::scene::{FovAxis, Light, Texture};

const SCENE_XML: &str = r#"<scene version="0.5.0">
<default name="depth" value="7"/>
<integrator type="moment"><integrator type="path"><integer name="maxDepth" value="$depth"/></integrator></integrator>
<sensor type="thinlens"><string name="focalLength" value="50mm"/><float name="apertureRadius" value="0.1"/>
  <transform name="toWorld"><lookAt origin="0, 1, 4" target="0, 1, 0" up="0, 1, 0"/></transform>
  <film type="hdrfilm"><integer name="width" value="80"/><integer name="cropWidth" value="20"/></film></sensor>
<shape type="cylinder"><point name="p0" x="1"/><point name="p1" x="1" y="2"/><ref id="other"/></shape>
<shape type="cube"><transform name="toWorld"><scale x="2"/><rotate z="1" angle="90"/><translate y="1"/></transform>
  <medium type="homogeneous" name="interior"><rgb name="sigmaS" value="1, 2, 3"/></medium></shape>
<shape type="sphere"><bsdf type="dielectric"><string name="intIOR" value="Water"/></bsdf>
  <medium type="homogeneous" name="exterior"><rgb name="sigmaS" value="1, 2, 3"/></medium></shape>
<shape type="disk"><emitter type="area"><spectrum name="radiance" value="400:0, 500:8, 600:15.6, 700:18.4"/></emitter></shape>
<bsdf type="twosided" id="wall"><bsdf type="diffuse">
  <spectrum name="reflectance" value="400:0.04, 500:0.05, 600:0.55, 700:0.63"/></bsdf></bsdf>
<alias id="wall" as="other"/>
<shape type="shapegroup" id="lump"><shape type="rectangle"><bsdf type="mask"><bsdf type="roughconductor"/>
  <texture type="checkerboard" name="opacity"><float name="uscale" value="3"/></texture></bsdf></shape></shape>
<shape type="instance"><ref id="lump"/><transform name="toWorld"><matrix value="1 0 0 5 0 1 0 0 0 0 1 0 0 0 0 1"/></transform></shape>
<emitter type="directional"><vector name="direction" y="-1"/></emitter>
</scene>"#;

/// Writes `files`, pairs of path and text, to a temporary directory and loads the first.
fn load_files(files: &[(&str, &str)], defines: &[&str]) -> Result<Loaded, Error> {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let options = LoadOptions { defines: defines.iter().map(|define| define.to_string()).collect(), sets: Vec::new() };
    load(directory.path().join(files[0].0), &options)
}

fn load_text(text: &str) -> Result<Loaded, Error> {
    load_files(&[("scene.xml", text)], &[])
}

fn append_to_scene_xml(addition: &str) -> String {
    SCENE_XML.replace("</scene>", &format!("{addition}</scene>"))
}

fn get_object_material(scene: &Scene, object_index: usize) -> &Material {
    &scene.materials[scene.objects[object_index].material.as_ref().unwrap()]
}

#[test]
fn camera_and_shape_transforms_match_mitsuba() {
    let Loaded { scene, warnings, .. } = load_text(SCENE_XML).unwrap();
    assert_eq!(warnings, [""; 0]);
    assert_eq!((scene.render.max_depth, scene.film.window().1), (Some(7), [20, 576]));
    assert!((scene.camera.fov - 46.793).abs() < 1e-3 && scene.camera.fov_axis == FovAxis::Diagonal);
    assert_eq!(scene.camera.placement().x_axis, DVec3::NEG_X);
    let to_world =
        |object_index: usize, point| scene.objects[object_index].transform().affine().transform_point3(point);
    assert!(to_world(0, DVec3::Z * 2.0).abs_diff_eq(DVec3::new(1.0, 2.0, 0.0), 1e-12));
    assert!(to_world(1, DVec3::X).abs_diff_eq(DVec3::Y * 3.0, 1e-12));
    assert_eq!((scene.objects[4].hidden, scene.objects[5].position), (true, [5.0, 0.0, 0.0]));
    assert!(matches!(&scene.lights[..], [Light::Sun(sun)] if sun.direction == [0.0, 1.0, 0.0] && sun.angle == 0.0));
}

#[test]
fn media_and_iors_are_preserved() {
    let scene = load_text(SCENE_XML).unwrap().scene;
    assert!(matches!(get_object_material(&scene, 1), Material::Invisible(_)));
    assert!(
        matches!(get_object_material(&scene, 2), Material::Glass(glass) if (glass.ior, glass.outside_ior) == (1.333, Some(1.000277)))
    );
    assert_eq!(get_object_material(&scene, 3), &Material::diffuse(0.0));
    assert_eq!(scene.objects[1].inside, scene.objects[2].outside, "equal media are one medium");
    assert_eq!(scene.media[scene.objects[1].inside.as_ref().unwrap()].coefficients(), ([0.0; 3], [1.0, 2.0, 3.0], 0.0));
}

#[test]
fn spectra_convert_to_the_same_rgb_as_mitsuba_3_9() {
    let scene = load_text(SCENE_XML).unwrap().scene;
    let assert_color_matches = |texture: &Texture, expected: [f32; 3]| {
        let tolerance = 2e-3 * Vec3::from(expected).max_element();
        assert!(Vec3::from(texture.constant().unwrap().rgb()).abs_diff_eq(expected.into(), tolerance), "{texture:?}");
    };
    assert_color_matches(scene.objects[3].emission.as_ref().unwrap(), [20.7108, 10.8546, 2.77115]);
    let Material::Diffuse(wall) = get_object_material(&scene, 0) else { panic!("twosided needs no wrapper") };
    assert_color_matches(&wall.color, [0.684171, 0.252551, 0.009817]);
}

#[test]
fn bitmap_v_is_flipped_except_on_obj() {
    let text = append_to_scene_xml(
        r#"<bsdf type="twosided" id="poster"><bsdf type="diffuse">
        <texture type="bitmap" name="reflectance"><string name="filename" value="a.png"/></texture></bsdf></bsdf>
        <shape type="obj"><string name="filename" value="a.obj"/><ref id="poster"/></shape>
        <shape type="rectangle"><ref id="poster"/></shape>"#,
    );
    let scene = load_files(&[("scene.xml", &text), ("a.png", "")], &[]).unwrap().scene;
    let get_uv_transform = |object_index| match get_object_material(&scene, object_index) {
        Material::Diffuse(crate::scene::material::Diffuse { color: Texture::Image(image) }) => image.uv_transform,
        other => panic!("{other:?}"),
    };
    assert_eq!((get_uv_transform(6), get_uv_transform(7)), (None, Some([[1.0, 0.0, 0.0], [0.0, -1.0, 1.0]])));
}

#[test]
fn includes_use_search_path_and_inherit_parameters() {
    let main = r#"<scene version="3.0.0"><path value="parts"/><include filename="$which.xml"/>
        <sensor type="perspective"/><emitter type="envmap"><string name="filename" value="sky.exr"/></emitter></scene>"#;
    let included =
        r#"<scene><default name="r" value="1"/><shape type="sphere"><float name="radius" value="$r"/></shape></scene>"#;
    let files = [("main.xml", main), ("parts/ball.xml", included), ("parts/sky.exr", "")];
    let loaded = load_files(&files, &["which=ball", "r=3"]).unwrap();
    assert_eq!(loaded.scene.objects[0].shape, Shape::Sphere(crate::scene::Sphere { radius: 3.0 }));
    assert!(loaded.files.len() == 3 && loaded.files.iter().zip(files).all(|(path, (name, _))| path.ends_with(name)));
    assert!(load_files(&files, &[]).unwrap_err().to_string().contains("-D which=VALUE"));
    assert!(load_files(&files, &["which=ball", "wich=2"]).unwrap_err().to_string().contains("did you mean `which`"));
}

#[test]
fn longest_matching_parameter_is_substituted() {
    let defaults = [("r", 1), ("res", 2), ("res0a", 3), ("resx", 4)]
        .map(|(name, value)| format!(r#"<default name="{name}" value="{value}"/>"#));
    let sphere = r#"<shape type="sphere"><point name="center" x="$res1" y="$resx" z="$r0"/></shape>"#;
    let scene = load_text(&append_to_scene_xml(&(defaults.concat() + sphere))).unwrap().scene;
    assert_eq!(scene.objects.last().unwrap().position, [21.0, 4.0, 10.0]);
}

#[test]
fn invalid_elements_report_line_number() {
    let nest_merges = |depth| r#"<shape type="merge">"#.repeat(depth) + &"</shape>".repeat(depth);
    let wrap_in_sphere = |contents: &str| format!(r#"<shape type="sphere">{contents}</shape>"#);
    for (addition, expected) in [
        (wrap_in_sphere(r#"<bsdf type="difuse"/>"#), "did you mean `diffuse`?"),
        (wrap_in_sphere(r#"<ref id="wal"/>"#), "unknown id `wal`; did you mean `wall`?"),
        (wrap_in_sphere(r#"<float name="radius" value="nan"/>"#), "only finite numbers"),
        (wrap_in_sphere(r#"<float name="radius" value="-1"/>"#), "objects[6].shape.radius"),
        (wrap_in_sphere(r#"<string name="radius" value="1"/>"#), "`radius` must be a <float>"),
        (wrap_in_sphere(r#"<transform name="toWorld"><scale y="0"/></transform>"#), "flattens the object"),
        (wrap_in_sphere(r#"<flaot name="radius" value="1"/>"#), "did you mean `float`?"),
        (r#"<bsdf type="mask" id="loop"><ref id="loop"/></bsdf>"#.into(), "refers to itself"),
        (r#"<bsdf type="null" id="wall"/>"#.into(), "given twice"),
        (r#"<include filename="scene.xml"/>"#.into(), "includes itself"),
        (r#"<include filename="absent.xml"/>"#.into(), "absent.xml"),
        ("<shape>".into(), "not well-formed"),
        (nest_merges(60_000), "nested over 64 deep"),
    ] {
        let error = load_text(&append_to_scene_xml(&addition)).unwrap_err();
        assert!(error.to_string().contains(expected) && error.position().unwrap().0 == 20, "{error}");
    }
    // At this depth the XML parser's own limit applies, and its error has no position.
    assert!(
        load_text(&append_to_scene_xml(&nest_merges(100_000))).unwrap_err().to_string().contains("too deeply nested")
    );
}

#[test]
fn misspelt_property_warns_with_line_number() {
    let warnings = load_text(&append_to_scene_xml(r#"<shape type="sphere"><float name="raduis" value="2"/></shape>"#))
        .unwrap()
        .warnings;
    assert!(
        matches!(&warnings[..], [warning] if warning.ends_with(":20:22: ignored: unknown property `raduis`; did you mean `radius`?"))
    );
}

#[test]
fn repeated_warnings_are_deduplicated() {
    let shapes = r#"<shape type="sphere"><float name="tint" value="2"/></shape>"#.repeat(3);
    let warnings = load_text(&append_to_scene_xml(&shapes)).unwrap().warnings;
    assert!(matches!(&warnings[..], [warning] if warning.ends_with("(3 times)")), "{warnings:?}");
}

#[test]
fn exponential_expansion_is_rejected() {
    let repeat_levels =
        |line: fn(usize, usize) -> String| (1..50).map(|level| line(level, level - 1)).collect::<String>();
    let blends = repeat_levels(|level, previous_level| {
        format!(
            r#"<bsdf type="blendbsdf" id="b{level}"><ref id="b{previous_level}"/><ref id="b{previous_level}"/></bsdf>"#
        )
    });
    let error = load_text(&append_to_scene_xml(&format!(r#"<bsdf type="null" id="b0"/>{blends}"#))).unwrap_err();
    assert!(error.to_string().contains("more than 1024 plugins"), "{error}");
    let defaults = repeat_levels(|level, previous_level| {
        format!(r#"<default name="p{level}_" value="$p{previous_level}_$p{previous_level}_"/>"#)
    });
    let error = load_text(&append_to_scene_xml(&format!(r#"<default name="p0_" value="x"/>{defaults}"#))).unwrap_err();
    assert!(error.to_string().contains("parameters add over"), "{error}");
    let merges = repeat_levels(|level, previous_level| {
        format!(
            r#"<shape type="merge" id="m{level}"><ref id="m{previous_level}"/><ref id="m{previous_level}"/></shape>"#
        )
    });
    let error = load_text(&append_to_scene_xml(&format!(r#"<shape type="sphere" id="m0"/>{merges}"#))).unwrap_err();
    assert!(error.to_string().contains("cannot be used twice"), "{error}");
}

#[test]
fn missing_camera_and_light_get_defaults() {
    let text = r#"<scene version="3.0.0"><shape type="sphere"><point name="center" x="100"/></shape></scene>"#;
    let Loaded { scene, warnings, .. } = load_text(text).unwrap();
    assert_eq!((scene.camera.target, scene.lights.is_empty(), warnings.len()), ([100.0, 0.0, 0.0], false, 2));
}

proptest! {
    #![proptest_config(build_seeded_config())]

    #[test]
    fn fuzz_xml_is_rejected_or_round_trips_through_ron(text in mutate_tokens(SCENE_XML)) {
        if let Ok(Loaded { scene, .. }) = load_text(&text) {
            prop_assert_eq!(ron::from_str::<Scene>(&ron::to_string(&scene)?)?, scene);
        }
    }
}
