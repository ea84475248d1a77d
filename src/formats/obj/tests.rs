//! Tests of the OBJ and MTL readers.

use std::fs;

use glam::Vec2;

use super::*;
use crate::formats::mutation::{assert_mesh_invariants, fuzz_parser};
use crate::scene::material::{Bump, Glass, Mask};
use crate::scene::texture::{ImageTexture, Wrap};
use crate::scene::{Material, Texture};

const SQUARE_VERTICES: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

fn parse_obj_text(text: &str) -> ParseResult<MeshData> {
    parse_obj(text.as_bytes(), Path::new("nowhere/mesh.obj"))
}

/// Loads a triangle whose MTL block is `statements`, from a directory that also contains `Old Oak.png`.
fn load_triangle_with_material(directory: &Path, statements: &[u8]) -> MeshData {
    fs::write(directory.join("Old Oak.png"), "").unwrap();
    fs::write(directory.join("my library.mtl"), [b"newmtl Material #2\n", statements].concat()).unwrap();
    let text = format!("mtllib my library.mtl\n{SQUARE_VERTICES}usemtl Material #2\nf 1 2 3\n");
    parse_obj(text.as_bytes(), &directory.join("mesh.obj")).unwrap()
}

fn parse_material(statements: &str) -> Material {
    load_triangle_with_material(tempfile::tempdir().unwrap().path(), statements.as_bytes())
        .parts
        .remove(0)
        .material
        .unwrap()
}

#[test]
fn irregular_syntax_parses_to_the_same_mesh() {
    let expected = parse_obj_text(&format!("{SQUARE_VERTICES}f 1 2 3 4\n")).unwrap();
    assert_eq!(expected.triangles, [[0, 1, 2], [0, 2, 3]]);
    let irregular = "\u{feff}v 0 0 0 # first\r\n\tV 1 0 0 1.0\r\nv 1 \\\r\n 1 0\r\ng\r\nv .0 +1 0\r\nl 1 2\r\nf -4 2 \\\r\n-2 4#end";
    assert_eq!(parse_obj_text(irregular).unwrap(), expected);
    assert_eq!(parse_obj_text(&irregular.replace("\r\n", "\r")).unwrap(), expected);
    let latin1 = [b"# caf\xe9\no caf\xe9\nf 1 2 3 4\n", SQUARE_VERTICES.as_bytes()].concat();
    assert_eq!(parse_obj(&latin1, Path::new("mesh.obj")).unwrap(), expected);
}

#[test]
fn faces_keep_their_attribute_layout() {
    let mesh =
        parse_obj_text(&format!("{SQUARE_VERTICES}vn 0 0 1\nvt 0.5\nf 1 2 3\nf 1//1 3//1 4//1\nf 4/1 3/1 2/1\n"))
            .unwrap();
    let normals = mesh.normals.unwrap();
    let uvs = mesh.uvs.unwrap();
    let corners = mesh.triangles.iter().map(|triangle| triangle[2] as usize);
    let vertices: Vec<_> = corners.map(|corner| (mesh.positions[corner], normals[corner], uvs[corner])).collect();
    assert_eq!(vertices.len(), 3);
    assert!(vertices.contains(&(Vec3::new(1.0, 1.0, 0.0), Vec3::ZERO, Vec2::ZERO)));
    assert!(vertices.contains(&(Vec3::Y, Vec3::Z, Vec2::ZERO)));
    assert!(vertices.contains(&(Vec3::X, Vec3::ZERO, Vec2::new(0.5, 0.0))));
}

#[test]
fn vertices_without_a_colour_are_white() {
    let mesh = parse_obj_text("v 0 0 0\nv 1 0 0 1 0 0\nv 0 1 0 1\nf 1 2 3\n").unwrap();
    assert_eq!(mesh.colors.unwrap(), [Vec3::ONE, Vec3::X, Vec3::ONE]);
    let bytes = parse_obj_text("v 0 0 0\nv 1 0 0 255 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    assert_eq!(bytes.colors.unwrap(), [Vec3::ONE, Vec3::X, Vec3::ONE]);
}

#[test]
fn faces_are_grouped_by_material_and_missing_library_warns() {
    let faces = "g a\nusemtl red\nf 1 2 3\ng a\nusemtl blue\nf 1 3 4\nusemtl red\nf 2 3 4\n";
    let mesh = parse_obj_text(&format!("mtllib gone.mtl\n{SQUARE_VERTICES}{faces}")).unwrap();
    let parts: Vec<_> = mesh.parts.iter().map(|part| (&*part.name, part.triangles.clone())).collect();
    assert_eq!(parts, [("red", 0..2), ("blue", 2..3)]);
    assert!(mesh.warnings[0].contains("gone.mtl"));
}

#[test]
fn errors_report_line_number() {
    for (line, cause) in [
        ("f 1 2 5", "uses vertex 5"),
        ("f 1 2 -5", "past the first vertex"),
        ("f 0 1 2", "counts from 1"),
        ("f 1 2 x", "not a whole number"),
        ("v 1,5 2 3", "not a number"),
        ("v 1 2", "too few"),
        ("v 1 2 3 1 red 0\nf 1 2 5", "not a number"),
        ("vn 0 0 1x", "not a number"),
        ("f 1 2 4294967297", "uses vertex 4294967297"),
        ("f 1 2 9\nf -1 2 5", "uses vertex 9"),
        ("f 1 5", "uses vertex 5"),
    ] {
        let error = parse_obj_text(&format!("{SQUARE_VERTICES}\n{line}\nf 1 2 3\n")).unwrap_err();
        assert!(error.starts_with("line 6: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn non_numeric_color_of_an_unused_vertex_is_an_error() {
    let error = parse_obj_text("v 0 0 0 1 0 0\nv 9 9 9 1 red 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nf 1 3 4\n").unwrap_err();
    assert_eq!(error, "line 2: `v 9 9 9 1 red 0` has a value that is not a number");
}

#[test]
fn material_names_in_legacy_encodings_stay_distinct() {
    let directory = tempfile::tempdir().unwrap();
    // Windows-1251, then bytes that are white space in Latin-1, then Shift JIS that ends in a backslash.
    let names: [&[u8]; 6] = [b"\xf1\xf2\xee\xeb", b"\xf1\xf2\xf3\xeb", b"\xa0x", b"\x85x", b"x", b"\x95\x5c"];
    let get_reflectance = |index: usize| index as f32 / 8.0;
    let mut library = Vec::new();
    let mut file = format!("mtllib a.mtl\n{SQUARE_VERTICES}").into_bytes();
    for (index, name) in names.into_iter().enumerate() {
        library.extend([b"newmtl ", name, format!("\nKd {}\n", get_reflectance(index)).as_bytes()].concat());
        file.extend([b"usemtl ", name, b"\nf 1 2 3\n"].concat());
    }
    fs::write(directory.path().join("a.mtl"), library).unwrap();
    let parts = parse_obj(&file, &directory.path().join("a.obj")).unwrap().parts;
    let expected: Vec<_> = (0..names.len()).map(|index| Some(Material::diffuse(get_reflectance(index)))).collect();
    assert_eq!(parts.into_iter().map(|part| part.material).collect::<Vec<_>>(), expected);
}

#[test]
fn companion_files_include_textures_and_missing_libraries() {
    let directory = tempfile::tempdir().unwrap();
    load_triangle_with_material(directory.path(), b"map_Kd Old Oak.png");
    let files = find_companion_files(b"mtllib gone.mtl\nmtllib my library.mtl\n", &directory.path().join("mesh.obj"));
    assert_eq!(files, ["my library.mtl", "Old Oak.png", "gone.mtl"].map(|name| directory.path().join(name)));
}

#[test]
fn mtl_blocks_convert_to_expected_materials() {
    assert_eq!(parse_material("Kd 0.25"), Material::diffuse(0.25));
    assert_eq!(parse_material("Kd 0.25\nillum 4\nTf 1 1 1\nNi 1"), Material::diffuse(0.25));
    let color = [1.0, 0.5, 0.5].into();
    assert_eq!(
        parse_material("illum 7\nNi 1.33\nTf 1 .5 .5"),
        Material::Glass(Glass { ior: 1.33, color, ..Glass::default() })
    );
    let masked = Material::Mask(Mask { material: Material::diffuse(0.25).into(), opacity: 0.75.into() });
    assert_eq!(parse_material("Kd 0.25\nTr 0.25"), masked);
    assert_eq!(parse_material("Kd 0.25\nd 0.75\nTr 0.5"), masked);
    assert!(
        matches!(parse_material("Ks 0.5 0.5 0.5\nNs 198"), Material::Plastic(plastic) if plastic.roughness == 0.1.into())
    );
    assert!(matches!(parse_material("Ks 0.9 0.9 0.9\nillum 5"), Material::Blend(blend) if blend.amount == 0.9.into()));
    assert!(
        matches!(parse_material("Pr 0.2\nPm 1"), Material::Pbr(pbr) if pbr.metallic == 1.0.into() && pbr.roughness == 0.2.into())
    );
}

#[test]
fn blenders_roughness_and_metallic_are_recovered() {
    let directory = tempfile::tempdir().unwrap();
    let library = directory.path().join("gold.mtl");
    for (statements, metallic) in
        [("Ka 1 1 1\nillum 2\nPm 0", 0.0), ("Ka .75 .75 .75\nillum 3", 0.75), ("Ka 1\nillum 6", 1.0)]
    {
        fs::write(&library, format!("# Blender 5.0.1 MTL File: 'None'\nnewmtl a\nNs 250\nKs 0.5\n{statements}"))
            .unwrap();
        let material = mtl::load_libraries(std::slice::from_ref(&library), &mut Vec::new())["a"].to_material(1.0);
        assert!(
            matches!(material, Material::Pbr(pbr) if pbr.metallic == metallic.into() && pbr.roughness == 0.5.into())
        );
    }
}

#[test]
fn texture_map_options_are_parsed() {
    let directory = tempfile::tempdir().unwrap();
    let statements = b"Kd 1\nKe 17 12 4\nmap_Kd -s 2 3 -clamp on -o 0.5 C:\\wood\\old oak.PNG\nbump Old Oak.png -bm 0\nmap_Ks gone.png";
    let mut mesh = load_triangle_with_material(directory.path(), statements);
    let image = ImageTexture { file: directory.path().join("Old Oak.png"), ..ImageTexture::default() };
    let transformed_image =
        ImageTexture { wrap: Wrap::Clamp, uv_transform: Some([[2.0, 0.0, 0.5], [0.0, 3.0, 0.0]]), ..image.clone() };
    let expected = Bump { material: Material::diffuse(transformed_image).into(), height: image.into(), scale: 0.0 };
    let part = mesh.parts.remove(0);
    assert_eq!(part.material, Some(Material::Bump(expected)));
    assert_eq!(part.emission, Some(Texture::from([17.0, 12.0, 4.0])));
    assert!(matches!(&mesh.warnings[..], [warning] if warning.contains("line 6") && warning.contains("gone.png")));
}

#[test]
fn fuzz_obj_never_panics() {
    let faces = "v 0.5 0.2 0 1 0 0\nvt 0 1\nvn 0 0 1\nusemtl a\nf 1/1/1 2/1/1 3/1/1 5/1/1 4/1/1\nusemtl b\nf -1 -2 \\\n-3\nf 1//1 2//1 3//1\n";
    fuzz_parser(format!("{SQUARE_VERTICES}{faces}").as_bytes(), |file| {
        assert_mesh_invariants(parse_obj(file, Path::new("nowhere/mesh.obj")))
    });
}

#[test]
fn fuzz_mtl_yields_valid_material() {
    let directory = tempfile::tempdir().unwrap();
    let statements =
        b"Kd 1 0 0\nKs 0.5 0.4 0.3\nNs 10\nNi 1.4\nd 0.5\nTf 0.1\nKe 2\nillum 7\nbump -bm 2 -s 1 2 Old Oak.png\n";
    fuzz_parser(statements, |statements| {
        assert_mesh_invariants(Ok(load_triangle_with_material(directory.path(), statements)))
    });
}
