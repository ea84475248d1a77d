//! Tests that the attributes and the deformation of a glTF mesh reach the kernel.

use glam::{Vec2, Vec3};
use serde_json::json;

use super::{GeometryBuffers, flatten_scene};
use crate::compile::textures::{TextureBuffers, TextureUsage};
use crate::formats::parse_ron;
use crate::kernel::shape::ObjectBindings;
use crate::scene::Texture;
use crate::scene::texture::{Encoding, ImageTexture};

/// Compiles a triangle in the XY plane, in two parts, which a morph target raises to z = time. Its first UV set is
/// (x, y), its second is (0.75, 0.5), its tangent is +Y with the bitangent +X, and its alpha is 0.25.
fn compile_triangle(object_fields: &str, scene_fields: &str) -> GeometryBuffers {
    let attributes: [(&str, Vec<f32>); 7] = [
        ("VEC3", vec![0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]),
        ("VEC3", [0.0, 0.0, 1.0].repeat(3)),
        ("VEC4", [0.0, 1.0, 0.0, -1.0].repeat(3)),
        ("VEC2", vec![0.0, 1.0, 1.0, 1.0, 0.0, 0.0]),
        ("VEC2", [0.75, 0.5].repeat(3)),
        ("VEC4", [1.0, 0.5, 0.0, 0.25].repeat(3)),
        ("SCALAR", vec![0.0, 1.0, 2.0]),
    ];
    let mut bytes: Vec<u8> = Vec::new();
    let accessors = attributes.map(|(kind, values)| {
        let accessor =
            json!({"bufferView": 0, "byteOffset": bytes.len(), "componentType": 5126, "count": 3, "type": kind});
        bytes.extend(values.into_iter().flat_map(f32::to_le_bytes));
        accessor
    });
    let primitives = [0, 1].map(|material| {
        let attributes =
            json!({"POSITION": 0, "NORMAL": 1, "TANGENT": 2, "TEXCOORD_0": 3, "TEXCOORD_1": 4, "COLOR_0": 5});
        json!({"attributes": attributes, "targets": [{"POSITION": 1}], "material": material})
    });
    let file = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": primitives}],
        "materials": [{}, {"normalTexture": {"index": 0}, "pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "texCoord": 1}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "data:;base64,AQID"}],
        "animations": [{
            "channels": [{"sampler": 0, "target": {"node": 0, "path": "weights"}}],
            "samplers": [{"input": 6, "output": 6}],
        }],
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"uri": "a.bin", "byteLength": bytes.len()}],
    });
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("a.bin"), bytes).unwrap();
    std::fs::write(directory.path().join("a.gltf"), file.to_string()).unwrap();
    let text =
        format!(r#"(objects: [(shape: Mesh(file: "a.gltf", part: 0, node: 0), {object_fields})], {scene_fields})"#);
    let instances = flatten_scene(&parse_ron(&text, directory.path()).unwrap().scene).unwrap();
    GeometryBuffers::build(&instances, &[ObjectBindings::default(); 2], &[false; 2])
}

#[test]
fn textures_read_vertex_alpha_stored_tangents_and_their_uv_set() {
    let buffers = compile_triangle("scale: (-1, 1, 1)", "");
    let geometry = buffers.as_view();
    let attributes = geometry.compute_attributes(&geometry.sample_area(1, Vec2::splat(0.1), 0.0).0, 0.0);
    assert!(attributes.dpdu.abs_diff_eq(Vec3::Y, 1e-6), "{attributes:?}");
    assert!(attributes.dpdv.abs_diff_eq(Vec3::NEG_X, 1e-6), "{attributes:?}");

    let mut textures = TextureBuffers::default();
    let mut eval_texture = |texture: Texture| {
        let index = textures.add_texture(&texture, TextureUsage::Scalar).unwrap();
        textures.as_view().eval(index, &attributes).x
    };
    assert!((eval_texture(Texture::VertexAlpha) - 0.25).abs() < 1e-6);
    // The left texel is black and the right one is white.
    let embedded = Some(b"P6 2 1 255\n\0\0\0\xff\xff\xff"[..].into());
    let image = ImageTexture { embedded, encoding: Encoding::Linear, ..ImageTexture::default() };
    assert!(eval_texture(image.clone().into()) < 0.5);
    assert!(eval_texture(ImageTexture { uv_set: 1, ..image }.into()) > 0.999);
}

#[test]
fn deformation_follows_the_time_within_the_shutter_interval() {
    let buffers = compile_triangle("", "render: (time: 1), camera: (shutter: (open: 0, close: 0.5))");
    for object in 0..2 {
        for time in [1.0, 1.2, 1.5] {
            let height = buffers.as_view().sample_area(object, Vec2::splat(0.3), time).0.position.z;
            assert!((height - time).abs() < 1e-5, "object {object}: height = {height}, expected {time}");
        }
    }
}
