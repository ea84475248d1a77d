//! Tests of skins and morph targets.

use glam::{DAffine3, Mat4, Vec3, Vec4};
use serde_json::{Value, json};

use super::{
    animate_property, append_accessor, build_animated_gltf, build_base_gltf, build_morph_target_gltf, import_model,
    mesh, parse_file, set_attribute,
};
use crate::scene::Shape;

/// Returns a triangle in node 1, whose vertices follow joint 0, joint 1 and both. Joint 0 is at (0, 0, 2), and joint 1,
/// its child, is bound at (1, 0, 0) and moves from there to (1, 4, 0) in its parent.
pub(super) fn build_skinned_gltf() -> Value {
    let mut file = build_base_gltf();
    file["scenes"][0]["nodes"] = json!([0, 2]);
    file["nodes"] = json!([
        {"translation": [0, 5, 0], "children": [1]},
        {"mesh": 0, "skin": 0, "scale": [0, 0, 0]},
        {"translation": [0, 0, 2], "children": [3]},
        {"translation": [1, 2, 0]},
    ]);
    let matrices =
        append_accessor(&mut file, &[Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_X)].map(|m| m.to_cols_array()));
    file["skins"] = json!([{"joints": [2, 3], "inverseBindMatrices": matrices}]);
    set_attribute(&mut file, "JOINTS_0", [[0.0; 4], [1.0, 0.0, 0.0, 0.0], [0.0; 4]]);
    set_attribute(&mut file, "WEIGHTS_0", [[1.0, 0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [0.75, 0.0, 0.0, 0.0]]);
    set_attribute(&mut file, "JOINTS_1", [[1.0; 4]; 3]);
    set_attribute(&mut file, "WEIGHTS_1", [[0.0; 4], [0.0; 4], [0.0, 0.0, 0.0, 0.25]]);
    animate_property(&mut file, "/nodes/3/translation", "LINEAR", [[1.0, 0.0, 0.0], [1.0, 4.0, 0.0]]);
    file
}

fn load_posed_positions(file: &Value, node: u32, time: f64) -> Vec<Vec3> {
    mesh::load_posed_mesh(&parse_file(file).unwrap(), 0, node, time).unwrap().positions
}

#[test]
fn skinned_mesh_follows_joints_and_not_its_node() {
    let file = build_skinned_gltf();
    let get_expected =
        |lift: f32| [Vec3::new(0.0, 0.0, 2.0), Vec3::new(1.0, lift, 2.0), Vec3::new(0.0, 1.0 + lift / 4.0, 2.0)];
    assert_eq!(load_posed_positions(&file, 1, 0.0), get_expected(0.0));
    assert_eq!(load_posed_positions(&file, 1, 0.75), get_expected(3.0));
    assert_eq!(mesh::load_mesh(&parse_file(&file).unwrap(), None).unwrap().positions, get_expected(2.0));
    let object = import_model(&file).scene.objects.remove(0);
    assert_eq!(object.transform().affine(), DAffine3::IDENTITY);
    assert!(matches!(object.shape, Shape::Mesh(mesh) if mesh.node == Some(1)));
}

#[test]
fn mirroring_joint_keeps_normals_tangents_and_winding_consistent() {
    let mut file = build_skinned_gltf();
    file["nodes"][2]["scale"] = json!([-1, 1, 1]);
    file["materials"][0] = json!({"normalTexture": {"index": 0}});
    set_attribute(&mut file, "NORMAL", [[0.6, 0.0, 0.8]; 3]);
    set_attribute(&mut file, "TANGENT", [[0.8, 0.0, -0.6, 1.0]; 3]);
    let mesh = mesh::load_posed_mesh(&parse_file(&file).unwrap(), 0, 1, 0.0).unwrap();
    assert!(mesh.normals.unwrap()[0].abs_diff_eq(Vec3::new(-0.6, 0.0, 0.8), 1e-6));
    assert!(mesh.tangents.unwrap()[0].abs_diff_eq(Vec4::new(-0.8, 0.0, -0.6, -1.0), 1e-6));
    assert_eq!(mesh.triangles, [[0, 2, 1]]);
}

#[test]
fn invalid_skin_reports_cause() {
    for (joints, cause) in [(json!([2]), "uses joint 1"), (json!([2, 9]), "node 9"), (json!([2, 3, 3]), "inverse bind")]
    {
        let mut file = build_skinned_gltf();
        file["skins"][0]["joints"] = joints;
        let error = mesh::load_mesh(&parse_file(&file).unwrap(), None).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn morph_weights_come_from_animation_then_node_then_mesh() {
    let mut file = build_morph_target_gltf();
    let get_offset = |file: &Value, node| load_posed_positions(file, node, 0.75)[2].x;
    file["nodes"][1]["weights"] = json!([0.5]);
    assert_eq!([get_offset(&file, 1), get_offset(&file, 4)], [0.5, 0.25]);
    let mut animated = file.clone();
    animated["animations"] = build_animated_gltf(1)["animations"].clone();
    animated["animations"][0]["channels"][0]["target"]["path"] = json!("weights");
    animated["animations"][0]["samplers"][0]["output"] = json!(2);
    assert_eq!([get_offset(&animated, 1), get_offset(&animated, 4)], [0.75, 0.25]);
    animate_property(&mut file, "/nodes/1/weights/0", "LINEAR", [[0.0], [2.0]]);
    assert_eq!(get_offset(&file, 1), 1.5);
    let nodes = import_model(&animated).scene.objects.into_iter().map(|object| match object.shape {
        Shape::Mesh(mesh) => mesh.node,
        shape => panic!("{shape:?}"),
    });
    assert!(nodes.eq([Some(1), None]));
}
