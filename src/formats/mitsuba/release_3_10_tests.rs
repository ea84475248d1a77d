//! Tests of the conversion of features up to Mitsuba 3.10. The expected values come from that release.

use glam::DVec3;

use super::tests::{get_object_material, load_text};
use crate::formats::{Error, Loaded};
use crate::scene::material::{Blend, Pbr};
use crate::scene::{BeamShape, Daylight, Light, Material, Sampler, Scene, Texture, Visibility};

const CONSTANT_EMITTER: &str = r#"<emitter type="constant"/>"#;
const HIDING_INTEGRATOR: &str = r#"<integrator type="path"><boolean name="hide_emitters" value="true"/></integrator>"#;

fn load_version(version: &str, contents: &str) -> Result<Loaded, Error> {
    load_text(&format!(r#"<scene version="{version}">{contents}</scene>"#))
}

fn load_scene(contents: &str) -> Scene {
    load_version("3.0.0", contents).unwrap().scene
}

fn format_floats(properties: &[(&str, f64)]) -> String {
    properties.iter().map(|(name, value)| format!(r#"<float name="{name}" value="{value}"/>"#)).collect()
}

fn load_material(bsdf_type: &str, properties: &str) -> Material {
    let bsdf = format!(r#"<bsdf type="twosided"><bsdf type="{bsdf_type}">{properties}</bsdf></bsdf>"#);
    get_object_material(&load_scene(&format!(r#"<shape type="sphere">{bsdf}</shape>"#)), 0).clone()
}

fn load_daylight(version: &str, properties: &str) -> Daylight {
    let scene = load_version(version, &format!(r#"<emitter type="sunsky">{properties}</emitter>"#)).unwrap().scene;
    let [Light::Daylight(daylight)] = &scene.lights[..] else { panic!("lights = {:?}", scene.lights) };
    daylight.clone()
}

#[track_caller]
fn assert_constant_eq(texture: &Texture, expected: f32) {
    let value = texture.constant().unwrap().rgb()[1];
    assert!((value - expected).abs() < 1e-3, "value = {value}, expected {expected}");
}

#[test]
fn sun_position_follows_time_and_location() {
    let cape_town = format_floats(&[
        ("latitude", -33.9),
        ("longitude", 18.4),
        ("timezone", 2.0),
        ("year", 2024.0),
        ("month", 1.0),
        ("day", 20.0),
        ("hour", 9.0),
        ("minute", 30.0),
    ]);
    let rotation = r#"<transform name="to_world"><rotate x="1" angle="-90"/></transform>"#;
    let explicit = format!(r#"{rotation}<vector name="sun_direction" value="0, 0.6, 0.8"/>"#);
    for (version, properties, expected) in [
        ("3.0.0", "", [0.0513854, 0.691748, 0.720308]),
        ("3.0.0", &cape_town, [-0.036782, -0.737416, 0.674437]),
        ("3.0.0", rotation, [0.0513854, 0.720308, -0.691748]),
        ("3.0.0", &explicit, [0.0, 0.6, 0.8]),
        ("0.6.0", "", [-0.691748, 0.720308, 0.0513854]),
    ] {
        // Mitsuba rounds the Julian date to a quarter of a day, which moves the sun by up to 0.002 radians.
        let direction = DVec3::from(load_daylight(version, properties).direction);
        assert!(direction.abs_diff_eq(expected.into(), 0.002), "direction = {direction}, expected {expected:?}");
    }
}

#[test]
fn named_conductors_have_mitsubas_indices() {
    for (name, expected_eta) in
        [("Be", 3.185), ("a-C", 2.2271), ("Na_palik", 0.0561), ("Cu_palik", 0.9197), ("cu", 0.9237)]
    {
        let material = load_material("conductor", &format!(r#"<string name="material" value="{name}"/>"#));
        let Material::Metal(metal) = material else { panic!("material = {material:?}") };
        assert_eq!(metal.conductor.unwrap().index().0[1], expected_eta, "name = {name}");
    }
}

#[test]
fn ward_lobes_keep_their_reflectances() {
    let properties = format_floats(&[("diffuseReflectance", 0.3), ("specularReflectance", 0.1), ("alphaV", 0.4)]);
    let Material::Blend(Blend { a, b, amount }) = load_material("ward", &properties) else {
        panic!("expected a blend")
    };
    let (Material::Diffuse(diffuse), Material::Mirror(mirror)) = (*a, *b) else { panic!("expected two lobes") };
    assert_constant_eq(&amount, 0.25);
    assert_constant_eq(&diffuse.color, 0.3 / 0.75);
    assert_constant_eq(&mirror.color, 0.1 / 0.25);
    assert_eq!((mirror.roughness, mirror.roughness_v), (0.1.into(), Some(0.4.into())));
}

#[test]
fn principled_anisotropy_keeps_both_alphas() {
    let material = load_material("principled", &format_floats(&[("anisotropic", 0.8), ("roughness", 0.4)]));
    let Material::Pbr(Pbr { roughness, anisotropy, .. }) = material else { panic!("material = {material:?}") };
    let aspect = (1.0_f32 - 0.9 * 0.8).sqrt();
    let alpha_u = 0.16 / aspect;
    let alpha_v = 0.16 * aspect;
    assert_constant_eq(&roughness, alpha_v.sqrt());
    assert_constant_eq(&anisotropy, ((alpha_u - alpha_v) / (1.0 - alpha_v)).sqrt());
}

#[test]
fn shape_with_medium_and_no_bsdf_is_diffuse() {
    let scene = load_scene(r#"<shape type="sphere"><medium type="homogeneous" name="interior"/></shape>"#);
    assert_eq!(get_object_material(&scene, 0), &Material::diffuse(0.5).one_sided());
}

#[test]
fn film_is_transparent_only_with_alpha_and_no_visible_environment() {
    for (pixel_format, contents, expected) in [
        ("rgba", String::new(), true),
        ("rgba", CONSTANT_EMITTER.into(), false),
        ("rgba", format!("{HIDING_INTEGRATOR}{CONSTANT_EMITTER}"), true),
        ("rgb", format!("{HIDING_INTEGRATOR}{CONSTANT_EMITTER}"), false),
    ] {
        let film = format!(r#"<film type="hdrfilm"><string name="pixel_format" value="{pixel_format}"/></film>"#);
        let scene = load_scene(&format!(r#"<sensor type="perspective">{film}</sensor>{contents}"#));
        assert_eq!(scene.film.transparent, expected, "pixel_format = {pixel_format}, contents = {contents}");
    }
}

#[test]
fn hide_emitters_combines_with_visibility() {
    let format_shape = |visibility, emitter| {
        format!(r#"<shape type="disk"><string name="visibility" value="{visibility}"/>{emitter}</shape>"#)
    };
    let area = r#"<emitter type="area"/>"#;
    let shapes = [format_shape("all", area), format_shape("primary", area), format_shape("primary", "")].concat();
    let objects = load_scene(&format!("{HIDING_INTEGRATOR}{shapes}")).objects;
    assert_eq!(objects[0].visibility, Visibility::Secondary);
    assert!(objects[1].hidden);
    assert_eq!((objects[2].visibility, objects[2].hidden), (Visibility::Primary, false));
}

#[test]
fn hidden_environment_and_portal_add_no_light() {
    let hidden = r#"<emitter type="constant"><string name="visibility" value="hidden"/></emitter>"#;
    assert_eq!(load_scene(&format!(r#"{hidden}<emitter type="portal"/><shape type="disk"/>"#)).lights, []);
}

#[test]
fn sensor_without_jitter_samples_pixel_centres() {
    let scene = load_scene(r#"<sensor type="perspective"><boolean name="jitter" value="false"/></sensor>"#);
    assert_eq!(scene.film.sampler, Sampler::Center);
}

#[test]
fn displacement_is_measured_after_the_mesh_transform() {
    let properties = format_floats(&[("height", 0.8), ("scale", 6.0)]);
    let mesh = r#"<shape type="obj"><string name="filename" value="a.obj"/>
        <transform name="to_world"><scale value="3"/></transform><bsdf type="null"/></shape>"#;
    let scene = load_scene(&format!(r#"<shape type="displace">{properties}{mesh}</shape>"#));
    let displacement = scene.objects[0].displacement.as_ref().unwrap();
    assert_eq!((displacement.height, displacement.midlevel, displacement.triangles), (2.0, 0.5, 1));
    assert!(matches!(get_object_material(&scene, 0), Material::Invisible(_)));
}

#[test]
fn unsupported_and_invalid_features_are_errors() {
    let format_sunsky = |properties: &str| format!(r#"<emitter type="sunsky">{properties}</emitter>"#);
    let format_bsdf = |bsdf: &str| format!(r#"<shape type="disk">{bsdf}</shape>"#);
    for (contents, expected) in [
        (r#"<film type="hdrfilm"><postprocess type="bloom"/></film>"#.into(), "post-processing filters"),
        (r#"<import filename="a.py"/>"#.into(), "Python extensions"),
        (r#"<integrator type="path"><integer name="max_dpeth" value="2"/></integrator>"#.into(), "`max_depth`?"),
        (r#"<emitter type="point"><string name="visibility" value="hidden"/></emitter>"#.into(), "`visibility`"),
        (format_sunsky(&format_floats(&[("month", 13.0)])), "`month` is 13"),
        (format_sunsky(&format_floats(&[("turbidity", 11.0)])), "turbidity"),
        (format_sunsky(r#"<vector name="sun_direction" z="1"/><float name="hour" value="9"/>"#), "not both"),
        (format_bsdf(r#"<bsdf type="conductor"><string name="material" value="TiO3"/></bsdf>"#), "conductor `TiO3`"),
        (format_bsdf(r#"<bsdf type="principled"><float name="diff_trans" value="1"/></bsdf>"#), "`diff_trans`"),
    ] {
        let error = load_version("3.0.0", &contents).unwrap_err();
        assert!(error.to_string().contains(expected) && error.position().is_some(), "error = {error}");
    }
}

#[test]
fn directional_area_emitter_becomes_a_beam() {
    let format_shape = |shape_type| {
        format!(
            r#"<shape type="{shape_type}"><transform name="to_world"><scale x="2" y="3"/></transform>
               <emitter type="directionalarea"><float name="radiance" value="5"/></emitter></shape>"#
        )
    };
    let scene = load_scene(&format_shape("rectangle"));
    let [Light::Beam(beam)] = &scene.lights[..] else { panic!("lights = {:?}", scene.lights) };
    assert_eq!(beam.shape, BeamShape::Rectangle { size: [4.0, 6.0] });
    assert_eq!(beam.target, [0.0, 0.0, 1.0]);
    assert_eq!(beam.irradiance.rgb(), [5.0; 3]);
    assert!(load_version("3.0.0", &format_shape("disk")).unwrap_err().to_string().contains("circular disk"));
}
