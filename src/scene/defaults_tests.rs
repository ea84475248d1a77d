//! Pins the defaults of scene format 1.
//!
//! A checkpoint stores its scene with default values omitted, so changing a default changes the scene that an existing
//! checkpoint describes. Such a change needs a new [`VERSION`]. A new field only needs an entry here, with a default
//! that preserves the previous behaviour.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::material::{
    Blend, Bump, Diffuse, Distribution, Glass, Invisible, Mask, Metal, Mirror, NormalMap, Pbr, Phong, Plastic, Sided,
    ThinGlass,
};
use super::texture::{Checker, Encoding, ImageTexture, Mapping, Marble, Mix, Noise, Power, TextureFilter, Wrap};
use super::*;

const TRANSFORM_FIELDS: &str = "position: (0.0, 0.0, 0.0), rotate: (0.0, 0.0, 0.0), scale: 1.0, matrix: None";
const DEFAULT_MATERIAL: &str = "Diffuse((color: 0.5))";

/// Asserts that `value` serialises to `expected`, ignoring whitespace.
#[track_caller]
fn assert_serializes_to(value: &impl Serialize, expected: &str) {
    assert_eq!(ron::to_string(value).unwrap(), expected.split_whitespace().collect::<String>());
}

/// Asserts that `T::default()` and a `T` deserialised with every field omitted both have exactly `expected_fields`.
#[track_caller]
fn assert_default_fields<T: Default + Serialize + DeserializeOwned>(expected_fields: &str) {
    let expected = format!("({expected_fields})");
    assert_serializes_to(&T::default(), &expected);
    assert_serializes_to(&ron::from_str::<T>("()").unwrap(), &expected);
}

#[test]
fn scene_defaults_match_format_1() {
    let expected = Scene {
        version: 1,
        camera: Camera::default(),
        film: Film::default(),
        render: Render::default(),
        photons: Photons::default(),
        fog: None,
        up: None,
        materials: BTreeMap::new(),
        media: BTreeMap::new(),
        objects: Vec::new(),
        lights: Vec::new(),
    };
    assert_eq!(Scene::default(), expected);
    assert_eq!(ron::from_str::<Scene>("()").unwrap(), expected);
}

#[test]
fn camera_defaults_match_format_1() {
    let shutter = "open: 0.0, close: None, shape: Box";
    assert_default_fields::<Shutter>(shutter);
    assert_default_fields::<Camera>(&format!(
        "position: (0.0, 1.0, 5.0), target: (0.0, 0.0, 0.0), up: (0.0, 1.0, 0.0), matrix: None,
        projection: Perspective, fov: 45.0, fov_axis: X, shift: (0.0, 0.0), aperture: 0.0, f_number: None,
        sensor_size: 0.036, blades: None, blade_rotation: 0.0, focus_distance: None,
        vignetting: false, near: 0.0, far: None, shutter: ({shutter}), medium: None"
    ));
}

#[test]
fn settings_defaults_match_format_1() {
    assert_default_fields::<Film>(
        "size: (960, 540), exposure: 0.0, tone_map: Clamp, auto_exposure: false, white_balance: 6500.0, bloom: 0.0,
        denoise: None, filter: Tent, sampler: Sobol, crop: None,
        transparent: false, transparent_glass: false",
    );
    assert_default_fields::<Crop>("min: (0.0, 0.0), max: (1.0, 1.0)");
    assert_default_fields::<Render>(
        "samples: 64, mode: Photons, max_depth: None, seed: 0, time: 0.0, clip_shading_normals: false, \
         delta_light_glints: true",
    );
    assert_default_fields::<Cel>("bands: 4, outlines: true");
    let photon_map = "enabled: true, count: None, radius: None";
    assert_default_fields::<PhotonMap>(photon_map);
    assert_default_fields::<Photons>(&format!("caustic: ({photon_map}), volume: ({photon_map}), aim: true"));
}

#[test]
fn object_defaults_match_format_1() {
    assert_default_fields::<Transform>(TRANSFORM_FIELDS);
    assert_default_fields::<Keyframe>(&format!("time: 0.0, {TRANSFORM_FIELDS}"));
    assert_default_fields::<Object>(&format!(
        "name: None, shape: Sphere((radius: 1.0)), material: None, emission: None, emission_scale: 1.0,
        emits_both_sides: false, inside: None, outside: None, {TRANSFORM_FIELDS}, keyframes: [], axis: Y,
        normals: Auto, flip_normals: false, keep_winding: false, sheet: None, displacement: None, hidden: false,
        visibility: All, shadow_catcher: false"
    ));
    let displacement: Displacement = ron::from_str("(texture: 1.0)").unwrap();
    assert_serializes_to(&displacement, "(texture: 1.0, height: 0.1, midlevel: 0.0, triangles: 100000)");
}

#[test]
fn shape_defaults_match_format_1() {
    assert_default_fields::<Sphere>("radius: 1.0");
    assert_default_fields::<Rectangle>("size: (2.0, 2.0)");
    assert_default_fields::<Cuboid>("size: (2.0, 2.0, 2.0)");
    assert_default_fields::<Disc>("radius: 1.0");
    assert_default_fields::<Ring>("radius: 1.0, inner_radius: 0.5");
    assert_default_fields::<Cylinder>("radius: 1.0, height: 1.0, capped: true");
    assert_default_fields::<Cone>("radius: 1.0, top_radius: 0.0, height: 1.0, capped: true");
    assert_default_fields::<Triangle>("corners: ((0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0))");
    assert_default_fields::<Patch>(
        "corners: ((-1.0, 0.0, 1.0), (1.0, 0.0, 1.0), (1.0, 0.0, -1.0), (-1.0, 0.0, -1.0)), segments: 64",
    );
    assert_default_fields::<Torus>("radius: 1.0, tube_radius: 0.25, segments: 192");
    assert_default_fields::<Lathe>("profile: [], segments: 128");
    assert_default_fields::<MeshFile>(r#"file: "", part: None, flip_v: false, node: None"#);
    assert_default_fields::<Triangles>("positions: [], faces: [], normals: [], uvs: [], colors: [], motion: []");
    assert_default_fields::<Heightfield>(r#"file: "", size: (2.0, 2.0), height: 0.25"#);
    assert_default_fields::<Mandelbulb>("power: 8, iterations: 8");
    assert_default_fields::<Menger>("levels: 4");
    assert_default_fields::<Group>("objects: []");
    assert_default_fields::<Instance>(r#"of: """#);
    assert_default_fields::<Water>("size: (2.0, 2.0), waves: [], wind: None, segments: None, speed: 1.0");
    assert_default_fields::<Ocean>(
        "wind_speed: 5.0, fetch: 100000.0, direction: 0.0, swell: None, depth: None, choppiness: 1.0, foam: 1.0,
        speed: 1.0, seed: 0",
    );
    assert_default_fields::<Swell>("height: 1.0, wavelength: 100.0, direction: 0.0");
    assert_default_fields::<Wave>("amplitude: 0.01, wavelength: 0.5, direction: 0.0, phase: 0.0");
    assert_default_fields::<Wind>(
        "slope: 0.1, wavelengths: (0.25, 1.5), direction: 0.0, spread: 60.0, count: 48, seed: 0",
    );
}

#[test]
fn material_defaults_match_format_1() {
    let roughness = "roughness: 0.0, roughness_v: None, distribution: Ggx";
    assert_default_fields::<Diffuse>("color: 0.5");
    assert_default_fields::<Mirror>(&format!("color: 1.0, {roughness}"));
    assert_default_fields::<Metal>(&format!("conductor: None, color: 1.0, {roughness}"));
    assert_default_fields::<Glass>(&format!(
        "ior: 1.5, outside_ior: None, dispersion: None, medium: None, priority: None, color: 1.0, reflection: 1.0,
        {roughness}"
    ));
    assert_default_fields::<ThinGlass>("ior: 1.5, color: 1.0, reflection: 1.0, roughness: 0.0");
    assert_default_fields::<Plastic>(
        "color: 0.5, reflection: 1.0, ior: 1.49, roughness: 0.0, distribution: Ggx, nonlinear: false",
    );
    assert_default_fields::<Phong>("color: 0.5, specular: 0.2, exponent: 30.0");
    assert_default_fields::<Pbr>(
        "color: 0.8, metallic: 0.0, roughness: 0.5, transmission: 0.0, ior: 1.5, thin: false, dispersion: None,
        medium: None, priority: None, specular: 1.0, specular_color: 1.0, clearcoat: 0.0, clearcoat_roughness: 0.0,
        clearcoat_normals: None, clearcoat_normal_strength: 1.0, sheen_color: 0.0, sheen_roughness: 0.5,
        anisotropy: 0.0, anisotropy_rotation: 0.0, anisotropy_direction: None, iridescence: 0.0, iridescence_ior: 1.3,
        iridescence_thickness: 400.0, diffuse_transmission: 0.0, diffuse_transmission_color: 1.0",
    );
    assert_default_fields::<Invisible>("medium: None, priority: None");
    assert_default_fields::<Blend>(&format!("a: {DEFAULT_MATERIAL}, b: {DEFAULT_MATERIAL}, amount: 0.5"));
    assert_default_fields::<Mask>(&format!("material: {DEFAULT_MATERIAL}, opacity: 0.5"));
    assert_default_fields::<Bump>(&format!("material: {DEFAULT_MATERIAL}, height: 0.0, scale: 0.01"));
    assert_default_fields::<NormalMap>(&format!(
        "material: {DEFAULT_MATERIAL}, normals: (0.5, 0.5, 1.0), strength: 1.0"
    ));
    assert_default_fields::<Sided>(&format!("front: {DEFAULT_MATERIAL}, back: None"));
}

#[test]
fn texture_defaults_match_format_1() {
    assert_default_fields::<ImageTexture>(
        r#"file: "", encoding: Auto, channel: None, filter: Bilinear, wrap: Repeat, wrap_v: None, mapping: Uv,
        scale: 1.0, uv_transform: None, uv_set: 0"#,
    );
    assert_default_fields::<Checker>("a: 0.8, b: 0.2, mapping: Uv, scale: 8.0, uv_transform: None");
    assert_default_fields::<Noise>("a: 0.0, b: 1.0, octaves: 4, mapping: Solid, scale: 4.0, uv_transform: None");
    assert_default_fields::<Marble>(
        "a: 0.85, b: 0.15, turbulence: 1.5, octaves: 5, mapping: Solid, scale: 2.0, uv_transform: None",
    );
    assert_default_fields::<Power>("base: 1.0, exponent: 1.0");
    assert_default_fields::<Mix>("a: 0.0, b: 1.0, amount: 0.5, cutoff: None");
}

#[test]
fn light_defaults_match_format_1() {
    assert_default_fields::<Sun>("direction: (0.0, 1.0, 0.0), irradiance: 3.0, angle: 0.53, visibility: All");
    assert_default_fields::<Sky>("radiance: 1.0");
    assert_default_fields::<Daylight>(
        "direction: (1.0, 1.0, 1.0), up: (0.0, 1.0, 0.0), irradiance: 4.0, angle: 0.53, turbidity: 2.0, ground: 0.2,
        model: Scattering, sun_scale: 1.0, sky_scale: 1.0, visibility: All",
    );
    assert_default_fields::<Environment>(&format!(
        r#"file: "", strength: 1.0, transform: ({TRANSFORM_FIELDS}), visibility: All"#
    ));
    assert_default_fields::<Backdrop>(&format!(
        "file: None, color: 1.0, mapping: Spherical, transform: ({TRANSFORM_FIELDS})"
    ));
    assert_default_fields::<Beam>(
        "position: (0.0, 1.0, 0.0), target: (0.0, 0.0, 0.0), shape: Disc(radius: 0.01), up: (0.0, 1.0, 0.0), \
         irradiance: 1.0, medium: None",
    );
    assert_default_fields::<PointLight>("position: (0.0, 0.0, 0.0), intensity: 1.0, radius: 0.0, medium: None");
    assert_default_fields::<SpotLight>(
        "position: (0.0, 1.0, 0.0), target: (0.0, 0.0, 0.0), intensity: 1.0, radius: 0.0, cutoff: 20.0, beam: None, medium: None",
    );
}

#[test]
fn medium_defaults_match_format_1() {
    assert_default_fields::<Medium>(
        "preset: None, absorption: None, scattering: None, anisotropy: None, backscatter: None, scale: 1.0, density: None,
        albedo: None",
    );
    assert_default_fields::<Grid>(&format!(
        r#"file: "", raw: None, transform: ({TRANSFORM_FIELDS}), use_file_bounds: false, nearest: false"#
    ));
    assert_default_fields::<NoiseDensity>(&format!(
        "transform: ({TRANSFORM_FIELDS}), frequency: 4.0, octaves: 4, coverage: 0.5, fade: 0.0, seed: 0"
    ));
    assert_default_fields::<ColorStop>("value: 0.0, color: 1.0, opacity: 1.0");
    assert_default_fields::<Fog>(r#"medium: "", extent: None"#);
    let layout: RawLayout = ron::from_str("(size: (1, 2, 3))").unwrap();
    assert_serializes_to(&layout, "(size: (1, 2, 3), format: U8, big_endian: false)");

    assert_eq!(Medium::default().coefficients(), ([0.0; 3], [0.0; 3], 0.0));
    let heterogeneous = Medium { density: Some(Density::Noise(NoiseDensity::default())), ..Medium::default() };
    assert_eq!(heterogeneous.coefficients(), ([0.0; 3], [1.0; 3], 0.0));
}

/// Covers the `Default` implementations that no struct default above uses.
#[test]
fn enum_defaults_match_format_1() {
    assert_serializes_to(&Color::default(), "0.0");
    assert_serializes_to(&Texture::default(), "0.0");
    assert_serializes_to(&Material::default(), DEFAULT_MATERIAL);
    assert_eq!(Axis::default(), Axis::Y);
    assert_eq!(Normals::default(), Normals::Auto);
    assert_eq!(Sampler::default(), Sampler::Sobol);
    assert_eq!(Mode::default(), Mode::Photons);
    assert_eq!(Distribution::default(), Distribution::Ggx);
    assert_eq!(Mapping::default(), Mapping::Uv);
    assert_eq!(Encoding::default(), Encoding::Auto);
    assert_eq!(TextureFilter::default(), TextureFilter::Bilinear);
    assert_eq!(Wrap::default(), Wrap::Repeat);
}
