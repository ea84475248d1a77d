//! Tests of Draco and meshopt, on data from their reference encoders.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glam::{Vec2, Vec3};
use serde_json::{Value, json};

use super::{mesh, parse_file};
use crate::formats::asset::ParseResult;
use crate::formats::gltf::value::Integer;
use crate::formats::mutation::{assert_mesh_invariants, fuzz_parser};

/// A unit square whose texture coordinates and red and green channels equal x and y, with an alpha of 51 / 255.
const DRACO_SQUARE: &str = "RFJBQ08CAgEBAAAABAICAgAAAR//ARH/ARH/ARED/wAAAAAAAQAAAQAJAwAAAgEDCQIAAQIBAgIEAAIBAQEBAAMDATABEAMAKIKY\
    AAAAAAD/PwAAAAAAAAAAAAAAAAAAAACAPw4BAQEAAwMBIAEgAwDwg6YAAAAAAP8PAAAAAAAAAAAAAAAAgD8MAQEBAQJnATABCAEE/4sBBAUAwuyjgQAAAAD/AAAA";
const MESHOPT_TRIANGLES: &str = "4fAQAHaHVmd4qYZliWiYAWkAAA==";
const MESHOPT_INDICES: &str = "0RTBixEKAAAAAA==";
const MESHOPT_OCTAHEDRAL_16: &str = "oaqqAAAAAAAAAAAAAAAAAAD/B5IE/wcBgAAA";

fn build_buffer(bytes: &[u8]) -> Value {
    json!({"byteLength": bytes.len(), "uri": format!("data:;base64,{}", STANDARD.encode(bytes))})
}

fn build_draco_gltf(compressed: &[u8]) -> Value {
    let attributes = json!({"POSITION": 0, "TEXCOORD_0": 1, "COLOR_0": 2});
    let extensions = json!({"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": attributes}});
    json!({
        "asset": {"version": "2.0"},
        "extensionsRequired": ["KHR_draco_mesh_compression"],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": 3, "extensions": extensions}]}],
        "accessors": [
            {"type": "VEC3", "componentType": 5126, "count": 4},
            {"type": "VEC2", "componentType": 5126, "count": 4},
            {"type": "VEC4", "componentType": 5121, "count": 4, "normalized": true},
            {"type": "SCALAR", "componentType": 5123, "count": 6},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": compressed.len()}],
        "buffers": [build_buffer(compressed)],
    })
}

/// Returns the components of an accessor in a compressed view. `view` has its `mode`, `filter`, `count` and
/// `byteStride`, and `accessor` its types.
fn read_meshopt_accessor(compressed: &[u8], mut view: Value, mut accessor: Value) -> ParseResult<Vec<f32>> {
    view["buffer"] = json!(0);
    view["byteLength"] = json!(compressed.len());
    accessor["bufferView"] = json!(0);
    accessor["count"] = view["count"].clone();
    let fallback = json!({"uri": "absent.bin", "extensions": {"EXT_meshopt_compression": {"fallback": true}}});
    let file = json!({
        "asset": {"version": "2.0"},
        "extensionsRequired": ["EXT_meshopt_compression", "KHR_meshopt_compression", "KHR_mesh_quantization"],
        "accessors": [accessor],
        "bufferViews": [{"buffer": 1, "byteLength": 12, "extensions": {"KHR_meshopt_compression": view}}],
        "buffers": [build_buffer(compressed), fallback],
    });
    parse_file(&file)?.document.read_components(Integer(0))
}

#[test]
fn draco_primitive_decodes_all_attributes() {
    let file = parse_file(&build_draco_gltf(&STANDARD.decode(DRACO_SQUARE).unwrap())).unwrap();
    let mesh = mesh::load_mesh(&file, Some(0)).unwrap();
    assert_eq!(mesh.triangles.len(), 2);
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
        assert!((b - a).cross(c - a).abs_diff_eq(Vec3::Z, 1e-6));
    }
    for (vertex, &position) in mesh.positions.iter().enumerate() {
        assert!(mesh.uvs.as_ref().unwrap()[vertex].abs_diff_eq(Vec2::new(position.x, position.y), 1e-6));
        assert!(mesh.colors.as_ref().unwrap()[vertex].abs_diff_eq(position, 1e-6));
    }
    assert_eq!(mesh.alphas.unwrap(), [0.2; 4]);
}

#[test]
fn meshopt_filters_restore_encoded_values() {
    let exponential = "oAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABgA9ADg//QABAD0";
    let quaternion = "oAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACS+u77/Qc=";
    let direction = &[0.6, 0.0, -0.8, -1.0][..];
    let color = &[0.2, 0.4, 0.9, 0.6][..];
    for (filter, component_type, stride, data, expected, tolerance) in [
        ("EXPONENTIAL", 5126, 12, exponential, &[1.5, -2.0, 0.25][..], 0.0),
        ("OCTAHEDRAL", 5120, 4, "oaoAAAAAAAAAAAAAAAAAAAAAAAAAf0l/gQA=", direction, 1e-2),
        ("OCTAHEDRAL", 5122, 8, MESHOPT_OCTAHEDRAL_16, direction, 1e-3),
        ("QUATERNION", 5122, 8, quaternion, &[-0.36, 0.8, 0.0, -0.48], 1e-3),
        ("COLOR", 5121, 4, "oaoAAAAAAAAAAAAAAAAAAAAAAAAAeqftzAA=", color, 1e-2),
        ("COLOR", 5123, 8, "oaqqAAAAAAAAAAAAAAAAAACaB2f6zf7MDAAA", color, 1e-3),
    ] {
        let view = json!({"mode": "ATTRIBUTES", "filter": filter, "count": 1, "byteStride": stride});
        let accessor =
            json!({"type": format!("VEC{}", expected.len()), "componentType": component_type, "normalized": true});
        let actual = read_meshopt_accessor(&STANDARD.decode(data).unwrap(), view, accessor).unwrap();
        let is_close = (0..expected.len()).all(|index| (actual[index] - expected[index]).abs() <= tolerance);
        assert!(is_close, "{filter} with byteStride {stride}: {actual:?}, expected {expected:?}");
    }
}

#[test]
fn meshopt_indices_decode_or_report_cause() {
    let read_indices = |data: &str, mode: &str, count: u32, stride: u32| {
        let view = json!({"mode": mode, "count": count, "byteStride": stride});
        let accessor = json!({"type": "SCALAR", "componentType": if stride == 2 { 5123 } else { 5125 }});
        read_meshopt_accessor(&STANDARD.decode(data).unwrap(), view, accessor)
    };
    assert_eq!(read_indices(MESHOPT_TRIANGLES, "TRIANGLES", 6, 2).unwrap(), [0.0, 1.0, 2.0, 2.0, 1.0, 3.0]);
    assert_eq!(read_indices(MESHOPT_INDICES, "INDICES", 3, 4).unwrap(), [5.0, 70000.0, 2.0]);
    for (mode, count, stride, cause) in [
        ("TRIANGLES", 5, 2, "multiple of 3"),
        ("TRIANGLES", 3 << 20, 4, "more than"),
        ("INDICES", 6, 2, "corrupt"),
        ("ATTRIBUTES", 1, 6, "byteStride 6"),
    ] {
        let error = read_indices(MESHOPT_TRIANGLES, mode, count, stride).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn fuzz_compressed_data_never_panics() {
    fuzz_parser(&STANDARD.decode(DRACO_SQUARE).unwrap(), |data| {
        assert_mesh_invariants(mesh::load_mesh(&parse_file(&build_draco_gltf(data)).unwrap(), Some(0)));
    });
    for (data, view) in [
        (MESHOPT_TRIANGLES, json!({"mode": "TRIANGLES", "count": 6, "byteStride": 2})),
        (MESHOPT_INDICES, json!({"mode": "INDICES", "count": 3, "byteStride": 4})),
        (MESHOPT_OCTAHEDRAL_16, json!({"mode": "ATTRIBUTES", "filter": "COLOR", "count": 1, "byteStride": 8})),
    ] {
        fuzz_parser(&STANDARD.decode(data).unwrap(), |data| {
            drop(read_meshopt_accessor(data, view.clone(), json!({"type": "SCALAR", "componentType": 5121})));
        });
    }
}
