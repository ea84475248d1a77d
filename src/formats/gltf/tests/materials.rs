//! Tests of material extensions and of the vertex attributes that materials read.

use glam::{Vec2, Vec3};
use serde_json::{Value, json};

use super::{build_non_blender_gltf, import_model, mesh, parse_file, set_attribute};
use crate::scene::material::Pbr;
use crate::scene::texture::{Channel, ImageTexture};
use crate::scene::{Material, MeshData, MeshPart, Texture};

fn load_mesh_with_material(mut file: Value, material: Value) -> MeshData {
    file["materials"][0] = material;
    mesh::load_mesh(&parse_file(&file).unwrap(), Some(0)).unwrap()
}

fn load_part(material: Value) -> MeshPart {
    load_mesh_with_material(build_non_blender_gltf(), material).parts.remove(0)
}

fn load_pbr(extensions: Value) -> Pbr {
    match load_part(json!({"extensions": extensions})).material {
        Some(Material::Pbr(pbr)) => pbr,
        material => panic!("{material:?}"),
    }
}

fn get_image(texture: &Texture) -> &ImageTexture {
    match texture {
        Texture::Image(image) => image,
        Texture::Product(factors) => get_image(&factors[0]),
        Texture::Mix(mix) => get_image(&mix.amount),
        _ => panic!("{texture:?} has no image"),
    }
}

#[test]
fn layer_factors_and_defaults_follow_the_specification() {
    let pbr = load_pbr(json!({
        "KHR_materials_specular": {"specularFactor": 0.5, "specularColorFactor": [2, 1, 0]},
        "KHR_materials_clearcoat": {"clearcoatFactor": 0.75, "clearcoatRoughnessFactor": 0.25},
        "KHR_materials_sheen": {"sheenColorFactor": [1, 0, 0.5]},
        "KHR_materials_anisotropy": {"anisotropyStrength": 0.625, "anisotropyRotation": 1},
        "KHR_materials_iridescence": {"iridescenceFactor": 1, "iridescenceThicknessMaximum": 600},
        "KHR_materials_diffuse_transmission": {"diffuseTransmissionFactor": 0.125, "diffuseTransmissionColorFactor": [0, 1, 0]},
    }));
    let expected = Pbr {
        specular: 0.5.into(),
        specular_color: [2.0, 1.0, 0.0].into(),
        clearcoat: 0.75.into(),
        clearcoat_roughness: 0.25.into(),
        sheen_color: [1.0, 0.0, 0.5].into(),
        sheen_roughness: 0.0.into(),
        anisotropy: 0.625.into(),
        anisotropy_rotation: 1f32.to_degrees(),
        iridescence: 1.0.into(),
        iridescence_ior: 1.3,
        iridescence_thickness: 600.0.into(),
        diffuse_transmission: 0.125.into(),
        diffuse_transmission_color: [0.0, 1.0, 0.0].into(),
        ..load_pbr(json!({}))
    };
    assert_eq!(pbr, expected);
}

#[test]
fn layer_textures_use_the_specified_channels() {
    let texture = json!({"index": 0});
    let pbr = load_pbr(json!({
        "KHR_materials_specular": {"specularTexture": texture},
        "KHR_materials_clearcoat": {
            "clearcoatFactor": 1, "clearcoatTexture": texture,
            "clearcoatRoughnessFactor": 1, "clearcoatRoughnessTexture": texture,
            "clearcoatNormalTexture": {"index": 0, "scale": 2},
        },
        "KHR_materials_sheen": {"sheenRoughnessFactor": 1, "sheenRoughnessTexture": texture},
        "KHR_materials_anisotropy": {"anisotropyStrength": 1, "anisotropyTexture": texture},
        "KHR_materials_iridescence": {"iridescenceFactor": 1, "iridescenceTexture": texture, "iridescenceThicknessTexture": texture},
        "KHR_materials_diffuse_transmission": {"diffuseTransmissionFactor": 1, "diffuseTransmissionTexture": texture},
    }));
    for (texture, channel) in [
        (&pbr.specular, Channel::Alpha),
        (&pbr.clearcoat, Channel::Red),
        (&pbr.clearcoat_roughness, Channel::Green),
        (&pbr.sheen_roughness, Channel::Alpha),
        (&pbr.anisotropy, Channel::Blue),
        (&pbr.iridescence, Channel::Red),
        (&pbr.iridescence_thickness, Channel::Green),
        (&pbr.diffuse_transmission, Channel::Alpha),
    ] {
        assert_eq!(get_image(texture).channel, Some(channel));
    }
    assert!(matches!(&pbr.iridescence_thickness, Texture::Mix(mix) if mix.a == 100.0.into() && mix.b == 400.0.into()));
    assert!(pbr.anisotropy_direction.is_some() && pbr.clearcoat_normals.is_some());
    assert_eq!(pbr.clearcoat_normal_strength, 2.0);
}

#[test]
fn specular_glossiness_becomes_a_tinted_dielectric() {
    let workflow = json!({"diffuseFactor": [0.8, 0, 0, 1], "specularFactor": [1, 0.5, 0], "glossinessFactor": 0.25});
    let pbr = load_pbr(json!({"KHR_materials_pbrSpecularGlossiness": workflow}));
    assert_eq!([pbr.color, pbr.metallic, pbr.roughness], [[0.8, 0.0, 0.0].into(), 0.0.into(), 0.75.into()]);
    let reflectance =
        Vec3::from(pbr.specular_color.constant().unwrap().rgb()) * ((pbr.ior - 1.0) / (pbr.ior + 1.0)).powi(2);
    assert!(reflectance.abs_diff_eq(Vec3::new(1.0, 0.5, 0.0), 1e-6));
}

#[test]
fn unlit_material_emits_its_base_color_and_reflects_nothing() {
    let part = load_part(json!({
        "pbrMetallicRoughness": {"baseColorFactor": [0.8, 0, 0, 1]},
        "emissiveFactor": [0, 1, 0],
        "extensions": {"KHR_materials_unlit": {}},
    }));
    assert_eq!(part.material, Some(Material::diffuse(0.0)));
    assert_eq!(part.emission, Some([0.8, 0.0, 0.0].into()));
}

#[test]
fn texture_prefers_webp_and_may_have_no_source() {
    let material = json!({"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0}});
    let mut file = build_non_blender_gltf();
    file["images"] = json!([file["images"][0], {"uri": "data:image/webp;base64,BAUG"}]);
    file["textures"][0]["extensions"] = json!({"EXT_texture_webp": {"source": 1}});
    let emission = load_mesh_with_material(file.clone(), material.clone()).parts.remove(0).emission.unwrap();
    assert_eq!(get_image(&emission).embedded.as_deref(), Some(&[4, 5, 6][..]));
    file["textures"][0] = json!({});
    assert_eq!(load_mesh_with_material(file, material).parts[0].emission, Some(1.0.into()));
}

#[test]
fn vertex_alpha_applies_unless_the_material_is_opaque() {
    let mut file = build_non_blender_gltf();
    set_attribute(&mut file, "COLOR_0", [[1.0, 1.0, 1.0, 0.25]; 3]);
    let mut import_opacity = |mode: &str| {
        file["materials"][0] = json!({"name": "m", "alphaMode": mode, "alphaCutoff": 0.75});
        match import_model(&file).scene.materials.remove("m") {
            Some(Material::Mask(mask)) => Some(mask.opacity),
            _ => None,
        }
    };
    let alpha = Texture::Product(vec![1.0.into(), Texture::VertexAlpha]);
    assert_eq!(import_opacity("OPAQUE"), None);
    assert!(
        matches!(import_opacity("MASK"), Some(Texture::Mix(mix)) if mix.amount == alpha && mix.cutoff == Some(0.75))
    );
    assert_eq!(import_opacity("BLEND"), Some(alpha));
}

#[test]
fn each_texture_reads_its_own_uv_set_and_the_normal_map_reads_the_first() {
    let mut file = build_non_blender_gltf();
    set_attribute(&mut file, "TEXCOORD_1", [[0.5, 0.125]; 3]);
    let mesh = load_mesh_with_material(
        file,
        json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "normalTexture": {"index": 0, "texCoord": 1}}),
    );
    let Some(Material::NormalMap(normal_map)) = &mesh.parts[0].material else { panic!("{mesh:?}") };
    let Material::Pbr(pbr) = &*normal_map.material else { panic!("{mesh:?}") };
    assert_eq!([get_image(&normal_map.normals).uv_set, get_image(&pbr.color).uv_set], [0, 1]);
    assert_eq!([mesh.uvs.unwrap()[0], mesh.extra_uvs[0][0]], [Vec2::new(0.5, 0.875), Vec2::new(0.0, 0.75)]);
}
