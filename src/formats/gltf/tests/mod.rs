//! Tests of the glTF reader.

mod compression;
mod deformation;
mod materials;
mod scenes;

use std::path::Path;

use base64::Engine;
use glam::{DAffine3, DQuat, DVec3, Vec2, Vec3};
use serde_json::{Value, json};

use super::import::import_nodes;
use super::nodes::read_instance_transforms;
use super::{GltfFile, build_scene, mesh};
use crate::formats::asset::ParseResult;
use crate::formats::imported_model::ImportedModel;
use crate::formats::mutation::{assert_mesh_invariants, fuzz_parser};
use crate::formats::{LoadOptions, Loaded, load};
use crate::scene::limits::MAX_OBJECTS;
use crate::scene::material::{Dispersion, Pbr};
use crate::scene::{FovAxis, Light, Material, Texture};

/// A triangle's positions and texture coordinates, two times, and two rotations 170° apart about Y.
fn build_buffer_bytes() -> Vec<u8> {
    let (sin, cos) = 85f32.to_radians().sin_cos();
    let floats = [&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0][..], &[0.0, 0.25, 1.0, 1.0, 0.0, 0.0], &[0.0, 1.0]];
    let rotations = [0.0, 0.0, 0.0, 1.0, 0.0, sin, 0.0, cos];
    floats.concat().into_iter().chain(rotations).flat_map(f32::to_le_bytes).chain([0, 1, 2, 0]).collect()
}

fn build_base_gltf() -> Value {
    let data = base64::engine::general_purpose::STANDARD.encode(build_buffer_bytes());
    json!({
        "asset": {"version": "2.0", "generator": "Khronos glTF Blender I/O v4.2.57"},
        "scenes": [{"nodes": [0, 2, 3, 4]}],
        "nodes": [
            {"name": "arm", "translation": [0, 5, 0], "scale": [1, 1, 2], "children": [1]},
            {"name": "gem", "mesh": 0, "translation": [1, 0, 0]},
            {"camera": 0, "translation": [3, 0, 0], "rotation": [0, 0.5f32.sqrt(), 0, 0.5f32.sqrt()]},
            {"translation": [0, 0, 4], "extensions": {"KHR_lights_punctual": {"light": 0}}},
            {"name": "gem", "mesh": 0, "scale": [-1, 1, 1]},
        ],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.5, "aspectRatio": 2, "znear": 0.1}}],
        "extensions": {"KHR_lights_punctual": {"lights": [
            {"type": "spot", "intensity": 6830, "color": [1, 0.5, 0], "spot": {"innerConeAngle": 0.25, "outerConeAngle": 0.5}},
        ]}},
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 4, "material": 0}]}],
        "materials": [{
            "name": "ruby",
            "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0},
            "emissiveFactor": [1, 0.5, 0],
            "extensions": {
                "KHR_materials_emissive_strength": {"emissiveStrength": 8},
                "KHR_materials_transmission": {"transmissionFactor": 1},
                "KHR_materials_ior": {"ior": 1.75},
                "KHR_materials_dispersion": {"dispersion": 0.5},
                "KHR_materials_volume": {"thicknessFactor": 1, "attenuationDistance": 2, "attenuationColor": [1, 0.5, 0.25]},
            },
        }],
        "textures": [{"source": 0}],
        "images": [{"uri": "data:image/png;base64,AQID"}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC2"},
            {"bufferView": 0, "byteOffset": 60, "componentType": 5126, "count": 2, "type": "SCALAR"},
            {"bufferView": 0, "byteOffset": 68, "componentType": 5126, "count": 2, "type": "VEC4"},
            {"bufferView": 0, "byteOffset": 100, "componentType": 5121, "count": 3, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 104}],
        "buffers": [{"byteLength": 104, "uri": format!("data:application/octet-stream;base64,{data}")}],
    })
}

fn build_non_blender_gltf() -> Value {
    let mut file = build_base_gltf();
    file["asset"]["generator"] = json!("Another exporter");
    file
}

/// Returns a file with a sparse morph target, as Blender writes it: zero except for (1, 0, 0) at vertex 2.
fn build_morph_target_gltf() -> Value {
    let mut file = build_base_gltf();
    let indices = json!({"bufferView": 0, "byteOffset": 102, "componentType": 5121});
    let sparse = json!({"count": 1, "indices": indices, "values": {"bufferView": 0, "byteOffset": 12}});
    let key = json!({"componentType": 5126, "count": 3, "type": "VEC3", "sparse": sparse});
    file["accessors"].as_array_mut().unwrap().push(key);
    file["meshes"][0]["weights"] = json!([0.25]);
    file["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 5}]);
    file
}

fn build_animated_gltf(node: u32) -> Value {
    let mut file = build_base_gltf();
    file["animations"] = json!([{
        "channels": [{"sampler": 0, "target": {"node": node, "path": "rotation"}}],
        "samplers": [{"input": 2, "output": 3}],
    }]);
    file
}

fn build_textured_gltf() -> Value {
    let mut file = build_base_gltf();
    let transform = json!({"offset": [0.1, 0.2], "rotation": std::f32::consts::FRAC_PI_2, "scale": [2, 3]});
    let texture = json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    file["materials"][0] = json!({"pbrMetallicRoughness": {"baseColorTexture": texture}});
    file
}

fn encode_glb(mut file: Value) -> Vec<u8> {
    file["buffers"][0] = json!({"byteLength": 104});
    let chunk = |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), kind, data].concat();
    let chunks = [chunk(b"JSON", file.to_string().as_bytes()), chunk(b"BIN\0", &build_buffer_bytes())].concat();
    [&b"glTF\x02\0\0\0"[..], &(chunks.len() as u32 + 12).to_le_bytes(), &chunks].concat()
}

fn parse_file(file: &Value) -> ParseResult<GltfFile> {
    GltfFile::parse(file.to_string().as_bytes(), Path::new("nowhere/model.gltf"))
}

fn import_model(file: &Value) -> ImportedModel {
    import_nodes(&parse_file(file).unwrap(), None, 0.0).unwrap().model
}

/// Appends `element` to the top-level array `name`, and returns its index.
fn append_element(file: &mut Value, name: &str, element: Value) -> usize {
    if file[name].is_null() {
        file[name] = json!([]);
    }
    let array = file[name].as_array_mut().unwrap();
    array.push(element);
    array.len() - 1
}

/// Appends a float accessor in a buffer of its own, and returns its index.
fn append_accessor<const N: usize>(file: &mut Value, elements: &[[f32; N]]) -> usize {
    let bytes: &[u8] = bytemuck::cast_slice(elements.as_flattened());
    let uri = format!("data:;base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes));
    let buffer = append_element(file, "buffers", json!({"byteLength": bytes.len(), "uri": uri}));
    let view = append_element(file, "bufferViews", json!({"buffer": buffer, "byteLength": bytes.len()}));
    let element_type = match N {
        1 => "SCALAR".to_owned(),
        16 => "MAT4".to_owned(),
        _ => format!("VEC{N}"),
    };
    let accessor = json!({"bufferView": view, "componentType": 5126, "count": elements.len(), "type": element_type});
    append_element(file, "accessors", accessor)
}

/// Adds a vertex attribute to the first primitive.
fn set_attribute<const N: usize>(file: &mut Value, name: &str, elements: [[f32; N]; 3]) {
    let accessor = append_accessor(file, &elements);
    file["meshes"][0]["primitives"][0]["attributes"][name] = json!(accessor);
}

/// Animates the property at `pointer` through `values` at times 0 and 1.
fn animate_property<const N: usize>(file: &mut Value, pointer: &str, interpolation: &str, values: [[f32; N]; 2]) {
    let output = append_accessor(file, &values);
    let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
    let sampler = json!({"input": 2, "output": output, "interpolation": interpolation});
    append_element(file, "animations", json!({"channels": [{"sampler": 0, "target": target}], "samplers": [sampler]}));
}

/// Writes `file` to a temporary directory, which must outlive the scene, and loads it with the `--set` assignments.
fn load_file(file: &Value, assignments: &[&str]) -> (tempfile::TempDir, Loaded) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model.gltf");
    std::fs::write(&path, file.to_string()).unwrap();
    let options =
        LoadOptions { sets: assignments.iter().map(|text| text.to_string()).collect(), ..LoadOptions::default() };
    let loaded = load(path, &options).unwrap();
    (directory, loaded)
}

#[test]
fn nodes_transform_meshes_camera_and_lights() {
    let scene = import_model(&build_base_gltf()).scene;
    let [first, second] = &scene.objects[..] else { panic!("{:?}", scene.objects) };
    assert_eq!(first.shape, second.shape);
    assert_ne!(first.name, second.name);
    assert_eq!(first.transform().affine().transform_point3(DVec3::Z), DVec3::new(1.0, 5.0, 2.0));
    assert!(DVec3::from(scene.camera.target).abs_diff_eq(DVec3::new(2.0, 0.0, 0.0), 1e-6));
    assert_eq!((scene.camera.fov, scene.camera.fov_axis), (0.5f32.to_degrees(), FovAxis::Y));
    assert_eq!(scene.film.size[0], 2 * scene.film.size[1]);
    let [Light::Spot(spot)] = &scene.lights[..] else { panic!("{:?}", scene.lights) };
    assert_eq!(
        (spot.target, spot.intensity.rgb(), spot.cutoff),
        ([0.0, 0.0, 3.0], [10.0, 5.0, 0.0], 0.5f32.to_degrees())
    );
}

#[test]
fn only_radiance_above_one_counts_as_emitter() {
    let mut file = build_base_gltf();
    assert!(import_model(&file).has_emitters);
    file["materials"][0] = json!({"emissiveFactor": [1, 1, 1]});
    assert!(!import_model(&file).has_emitters);
}

#[test]
fn volume_extension_creates_interior_medium() {
    let scene = import_model(&build_base_gltf()).scene;
    let Material::Pbr(ruby) = &scene.materials["ruby"] else { panic!("{:?}", scene.materials) };
    assert!(ruby.is_refractive_volume());
    assert_eq!((ruby.ior, ruby.dispersion), (1.75, Some(Dispersion::Abbe(40.0))));
    assert_eq!(ruby.medium.as_deref(), Some("ruby"));
    let absorption = |file| Vec3::from(import_model(&file).scene.media["ruby"].absorption.unwrap().rgb());
    assert!((absorption(build_non_blender_gltf()) * -2.0).exp().abs_diff_eq(Vec3::new(1.0, 0.5, 0.25), 1e-6));
    // In Cycles, absorption = density × (1 - colour).
    assert_eq!(absorption(build_base_gltf()), Vec3::new(0.0, 0.25, 0.375));
}

#[test]
fn base_color_is_total_transmittance_of_glass() {
    let mut file = build_base_gltf();
    file["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 0.25, 0, 1]);
    for (thickness, interface_color) in [(1, [1.0, 0.5, 0.0]), (0, [1.0, 0.25, 0.0])] {
        file["materials"][0]["extensions"]["KHR_materials_volume"]["thicknessFactor"] = json!(thickness);
        assert!(
            matches!(&import_model(&file).scene.materials["ruby"], Material::Pbr(pbr) if pbr.color == interface_color.into())
        );
    }
}

#[test]
fn emission_is_two_sided_if_double_sided_or_from_blender() {
    let both_sides = |file: &Value| import_model(file).scene.objects[0].emits_both_sides;
    let mut file = build_non_blender_gltf();
    assert!(both_sides(&build_base_gltf()) && !both_sides(&file));
    file["materials"][0]["doubleSided"] = json!(true);
    assert!(both_sides(&file));
}

#[test]
fn spot_light_preserves_flux() {
    let integrate_flux = |falloff: &dyn Fn(f32) -> f32| -> f32 {
        (0..500).map(|step| (step as f32 + 0.5) / 1000.0).map(|angle| falloff(angle) * angle.sin()).sum()
    };
    let compute_imported_flux = |file| {
        let Light::Spot(spot) = import_model(&file).scene.lights.remove(0) else { panic!("not a spot") };
        integrate_flux(&|angle| ((spot.cutoff - angle.to_degrees()) / (spot.cutoff - spot.beam.unwrap())).min(1.0))
    };
    let eval_ramp =
        |angle: f32, inner_cosine: f32| ((angle.cos() - 0.5f32.cos()) / (inner_cosine - 0.5f32.cos())).min(1.0);
    let gltf_flux = integrate_flux(&|angle| eval_ramp(angle, 0.25f32.cos()).powi(2));
    let cycles_flux = integrate_flux(&|angle| {
        let t = eval_ramp(angle, 0.5f32.cos().midpoint(1.0));
        t * t * (3.0 - 2.0 * t)
    });
    assert!((compute_imported_flux(build_non_blender_gltf()) / gltf_flux - 1.0).abs() < 0.01);
    assert!((compute_imported_flux(build_base_gltf()) / cycles_flux - 1.0).abs() < 0.01);
}

#[test]
fn blender_mesh_without_material_uses_blender_default() {
    let mut file = build_base_gltf();
    file["meshes"][0]["primitives"][0]["material"] = Value::Null;
    let material = mesh::load_mesh(&parse_file(&file).unwrap(), Some(0)).unwrap().parts.remove(0).material;
    assert!(matches!(material, Some(Material::Pbr(pbr)) if pbr.color == 0.8.into() && pbr.roughness == 0.5.into()));
}

#[test]
fn multiple_cameras_warn_with_selected_name() {
    let mut file = build_base_gltf();
    assert!(import_model(&file).warnings.is_empty());
    file["cameras"] = json!([file["cameras"][0], file["cameras"][0]]);
    file["nodes"][2]["name"] = json!("Caméra 1");
    file["nodes"][4]["camera"] = json!(1);
    assert!(matches!(&import_model(&file).warnings[..], [warning] if warning.contains("`Caméra 1`")));
}

#[test]
fn sparse_morph_target_displaces_vertices_by_weight() {
    let positions = mesh::load_mesh(&parse_file(&build_morph_target_gltf()).unwrap(), Some(0)).unwrap().positions;
    assert_eq!(positions, [Vec3::ZERO, Vec3::X, Vec3::new(0.25, 1.0, 0.0)]);
}

#[test]
fn instances_count_towards_the_limit_of_objects() {
    let mut file = build_base_gltf();
    file["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    let document = parse_file(&file).unwrap().document;
    let node = &document.root.nodes[0];
    assert_eq!(read_instance_transforms(&document, node, MAX_OBJECTS - 3).unwrap()[1].translation, DVec3::X);
    assert!(read_instance_transforms(&document, node, MAX_OBJECTS - 2).unwrap_err().contains("limit"));
}

#[test]
fn glb_matches_gltf_and_v_is_flipped() {
    let mesh = mesh::load_mesh(&parse_file(&build_base_gltf()).unwrap(), Some(0)).unwrap();
    assert_eq!(
        mesh::load_mesh(&GltfFile::parse(&encode_glb(build_base_gltf()), Path::new("model.glb")).unwrap(), Some(0))
            .unwrap(),
        mesh
    );
    assert_eq!(mesh.uvs.unwrap()[0], Vec2::new(0.0, 0.75));
    assert_eq!(mesh.parts[0].emission, Some([8.0, 4.0, 0.0].into()));
}

#[test]
fn merged_scene_keeps_mirrored_faces_outward() {
    let mesh = mesh::load_mesh(&parse_file(&build_base_gltf()).unwrap(), None).unwrap();
    assert_eq!(mesh.bounds(), Some((Vec3::NEG_X, Vec3::new(2.0, 6.0, 0.0))));
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|corner| mesh.positions[corner as usize]);
        assert_eq!((b - a).cross(c - a), Vec3::Z);
    }
}

#[test]
fn embedded_texture_loads_with_mesh_and_keeps_uv_transform() {
    assert!(import_model(&build_textured_gltf()).scene.materials.is_empty());
    let mesh = mesh::load_mesh(&parse_file(&build_textured_gltf()).unwrap(), Some(0)).unwrap();
    let Some(Material::Pbr(Pbr { color: Texture::Image(image), .. })) = &mesh.parts[0].material else {
        panic!("{mesh:?}")
    };
    assert_eq!(image.embedded.as_deref(), Some(&[1, 2, 3][..]));
    assert_eq!(image.file, Path::new("model.gltf#image0"));
    // In glTF's convention, (0.5, 0.25) is scaled to (1, 0.75), rotated to (0.75, -1) and translated to (0.85, -0.8).
    let transformed_uv = image.uv_transform.unwrap().map(|row| Vec3::from(row).dot(Vec3::new(0.5, 0.75, 1.0)));
    assert!(Vec2::from(transformed_uv).abs_diff_eq(Vec2::new(0.85, 1.8), 1e-6));
}

#[test]
fn animation_is_inherited_and_continuous_beyond_90_degrees() {
    let get_rotation = |time: f64| DAffine3::from_quat(DQuat::from_rotation_y((170.0 * time).to_radians()));
    let parent_translation = DAffine3::from_translation(DVec3::Y * 5.0);
    let parent_scale = DAffine3::from_scale(DVec3::new(1.0, 1.0, 2.0));
    let child_translation = DAffine3::from_translation(DVec3::X);
    for node in [0, 1] {
        let keyframes = import_model(&build_animated_gltf(node)).scene.objects.remove(0).keyframes;
        assert_eq!(keyframes.len(), 25);
        for keyframe in &keyframes {
            let rotation = get_rotation(keyframe.time);
            let expected = if node == 0 {
                parent_translation * rotation * parent_scale * child_translation
            } else {
                parent_translation * parent_scale * child_translation * rotation
            };
            assert!(keyframe.transform().affine().abs_diff_eq(expected, 1e-5), "{keyframe:?}");
        }
        assert!(keyframes.array_windows().all(|[a, b]| DVec3::from(a.rotate).distance(b.rotate.into()) < 15.0));
    }
}

#[test]
fn invalid_files_report_cause() {
    for (pointer, value, cause) in [
        ("/nodes/0/children/0", json!(0), "own ancestor"),
        ("/nodes/1/mesh", json!(7), "mesh 7 does not exist"),
        ("/accessors/4/count", json!(1 << 20), "do not fit"),
        ("/accessors/0/count", json!(u64::MAX), "limit"),
        (
            "/accessors/4",
            json!({"componentType": 5121, "count": 1 << 20, "type": "SCALAR"}),
            "more than the file can contain",
        ),
        ("/accessors/4/byteOffset", json!(14), "uses vertex 128"),
        ("/bufferViews/0/byteLength", json!(105), "truncated"),
        ("/nodes/1/mesh", json!(0.5), "0.5 is not a non-negative integer at line 1"),
        ("/accessors/0/componentType", json!(5124), "componentType 5124"),
        ("/asset/version", json!("1.0"), "version `1.0`"),
        ("/buffers/0/uri", json!("lost%20data.bin"), "lost data.bin"),
    ] {
        let mut file = build_base_gltf();
        *file.pointer_mut(pointer).unwrap() = value;
        let error = parse_file(&file).and_then(|document| mesh::load_mesh(&document, None)).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn fuzz_gltf_never_panics() {
    for file in [
        build_animated_gltf(0).to_string().into_bytes(),
        build_textured_gltf().to_string().into_bytes(),
        encode_glb(build_animated_gltf(2)),
        deformation::build_skinned_gltf().to_string().into_bytes(),
        encode_glb(build_morph_target_gltf()),
    ] {
        fuzz_parser(&file, |file| {
            if let Ok(document) = GltfFile::parse(file, Path::new("nowhere/model.gltf")) {
                drop(build_scene(&document, None, 0.5));
                assert_mesh_invariants(mesh::load_mesh(&document, None));
            }
        });
    }
}
