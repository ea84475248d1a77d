//! Tests of scenes, visibility, cameras, animation pointers and exposure.

use glam::DVec3;
use serde_json::{Value, json};

use super::{
    animate_property, build_animated_gltf, build_base_gltf, build_non_blender_gltf, build_scene, import_model,
    load_file, mesh, parse_file,
};
use crate::scene::{Light, Scene};

/// Returns a triangle that fills the centre of the image, lit from the camera by a directional light of `intensity`.
fn build_lit_gltf(mut file: Value, intensity: f32) -> Value {
    file["scenes"][0]["nodes"] = json!([0, 1]);
    file["nodes"] = json!([
        {"mesh": 0},
        {"camera": 0, "translation": [0.3, 0.3, 2], "extensions": {"KHR_lights_punctual": {"light": 0}}},
    ]);
    file["materials"][0] = json!({});
    file["extensions"]["KHR_lights_punctual"]["lights"] = json!([{"type": "directional", "intensity": intensity}]);
    file
}

fn build_default_scene(file: &Value) -> Scene {
    build_scene(&parse_file(file).unwrap(), None, 0.0).unwrap().0
}

#[test]
fn optional_parts_of_the_schema_may_be_absent() {
    let mut file = build_animated_gltf(0);
    file["scenes"] = json!([{"name": "Empty"}, file["scenes"][0]]);
    file["animations"][0]["channels"][0]["target"] = json!({"path": "rotation"});
    file["meshes"][0]["primitives"].as_array_mut().unwrap().push(json!({"attributes": {"NORMAL": 0}}));
    file["extensions"]["KHR_lights_punctual"]["lights"][0] = json!({"type": "spot", "spot": {}});
    file["accessors"][0]["count"] = json!(3.0);
    assert_eq!(load_file(&file, &[]).1.scene.objects.len(), 2);
    file["scenes"] = json!([]);
    assert_eq!(load_file(&file, &[]).1.scene.objects.len(), 2);
    let warnings = load_file(&json!({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{}]}), &[]).1.warnings;
    assert!(warnings[0].contains("no visible faces"), "{warnings:?}");
}

#[test]
fn zero_scale_flattens_along_one_axis_and_hides_along_two() {
    let mut file = build_base_gltf();
    file["nodes"][0]["scale"] = json!([1, 1, 0]);
    file["nodes"][1]["rotation"] = json!([0.6, 0, 0, 0.8]);
    file["nodes"][4]["scale"] = json!([0, 1, 0]);
    let objects = load_file(&file, &[]).1.scene.objects;
    let [object] = &objects[..] else { panic!("{objects:?}") };
    let corner = object.transform().affine().transform_point3(DVec3::Y);
    assert!(corner.abs_diff_eq(DVec3::new(1.0, 5.28, 0.0), 2e-5), "{corner}");
    assert_eq!(mesh::load_mesh(&parse_file(&file).unwrap(), None).unwrap().triangles.len(), 1);
}

#[test]
fn invisible_node_hides_descendants_and_lights_but_not_cameras() {
    let mut file = build_base_gltf();
    for (node, is_visible) in [(0, false), (1, true), (2, false), (3, false)] {
        file["nodes"][node]["extensions"]["KHR_node_visibility"] = json!({"visible": is_visible});
    }
    let model = import_model(&file);
    assert!(model.scene.objects.iter().map(|object| object.hidden).eq([true, false]));
    assert!(model.scene.lights.is_empty() && model.has_camera);
    assert_eq!(mesh::load_mesh(&parse_file(&file).unwrap(), None).unwrap().triangles.len(), 1);
}

#[test]
fn camera_is_selected_by_node_name_camera_name_or_index() {
    let mut file = build_base_gltf();
    file["cameras"] = json!([file["cameras"][0], {"name": "Wide", "perspective": {"yfov": 1, "znear": 1}}]);
    file["nodes"][4]["camera"] = json!(1);
    let file = parse_file(&file).unwrap();
    let get_fov = |name| build_scene(&file, Some(name), 0.0).map(|(scene, _)| scene.camera.fov.to_radians());
    assert_eq!(["0", "1", "Wide", "gem"].map(get_fov), [0.5, 1.0, 1.0, 1.0].map(Ok));
    assert_eq!(get_fov("2"), Err("has no camera `2`; its cameras are: 0, 1 `gem`".to_owned()));
}

#[test]
fn animation_pointers_are_evaluated_at_the_render_time() {
    let mut file = build_non_blender_gltf();
    file["nodes"][0]["extensions"]["KHR_node_visibility"] = json!({});
    animate_property(&mut file, "/nodes/0/extensions/KHR_node_visibility/visible", "STEP", [[0.0], [1.0]]);
    animate_property(&mut file, "/cameras/0/perspective/yfov", "LINEAR", [[0.5], [1.5]]);
    animate_property(&mut file, "/extensions/KHR_lights_punctual/lights/0/intensity", "LINEAR", [[0.0], [4.0]]);
    animate_property(&mut file, "/materials/0/emissiveFactor", "LINEAR", [[0.0; 3], [0.0, 0.0, 1.0]]);
    let (_directory, mut loaded) = load_file(&file, &["render.time=0.5", "camera.near=0.25"]);
    loaded.scene.render.seed = 7;
    for time in [0.5f32, 1.0] {
        let scene = &loaded.scene;
        assert_eq!(scene.objects[0].hidden, time < 1.0);
        assert_eq!(scene.camera.fov, (0.5 + time).to_degrees());
        assert!(matches!(&scene.lights[0], Light::Spot(spot) if spot.intensity.rgb() == [4.0 * time, 2.0 * time, 0.0]));
        assert_eq!((scene.camera.near, scene.render.seed), (0.25, 7));
        loaded.set_time(1.0).unwrap();
    }
    let part = mesh::load_posed_mesh(&parse_file(&file).unwrap(), 0, 1, 0.25).unwrap().parts.remove(0);
    assert_eq!(part.emission, Some([0.0, 0.0, 2.0].into()));
}

#[test]
fn exposure_compensates_only_for_extreme_intensities() {
    // A white surface has the radiance intensity / π, which the exposure maps to 0.7.
    for (intensity, expected) in [(1000.0, -9.0), (100_000.0, -15.5), (3.0, 0.0), (0.01, 8.0), (0.0, 0.0)] {
        let exposure = build_default_scene(&build_lit_gltf(build_non_blender_gltf(), intensity)).film.exposure;
        assert_eq!(exposure, expected, "intensity = {intensity}");
    }
    assert_eq!(build_default_scene(&build_lit_gltf(build_base_gltf(), 683.0 * 20.0)).film.exposure, 0.0);

    let mut file = build_lit_gltf(build_non_blender_gltf(), 4000.0);
    file["extensions"]["KHR_lights_punctual"]["lights"][0]["type"] = json!("point");
    file["materials"][0] = json!({"extensions": {"KHR_materials_unlit": {}}});
    let scene = build_default_scene(&file);
    assert_eq!((scene.film.exposure, scene.objects[0].emission_scale), (-9.0, 512.0));
}

#[test]
fn small_emitter_does_not_replace_the_default_light() {
    let mut file = build_base_gltf();
    file["scenes"][0]["nodes"] = json!([0, 1]);
    file["meshes"] = json!([file["meshes"][0], {"primitives": [{"attributes": {"POSITION": 0}}]}]);
    for (scale, light_count) in [(0.1, 0), (0.05, 1)] {
        file["nodes"] = json!([{"mesh": 0, "scale": [scale, scale, scale]}, {"mesh": 1}]);
        assert_eq!(build_default_scene(&file).lights.len(), light_count, "scale = {scale}");
    }
}
