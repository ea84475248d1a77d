//! Tests of the PLY reader.

use super::*;
use crate::formats::mutation::{assert_mesh_invariants, fuzz_parser};
use crate::scene::{Material, Texture};

const ENCODINGS: [&str; 3] = ["ascii", "binary_little_endian", "binary_big_endian"];
const POSITION_PROPERTIES: &str = "property float x\nproperty float y\nproperty float z\n";

fn parse_bytes(file: &[u8]) -> ParseResult<MeshData> {
    parse_ply(file, Path::new("nowhere/mesh.ply"))
}

/// Encodes a PLY file. `records` has one record per line, and each number has a type suffix: `b`yte, `i`nt, `f`loat or
/// `d`ouble.
fn encode_ply(encoding: &str, header: &str, records: &str) -> Vec<u8> {
    let mut bytes = format!("ply\nformat {encoding} 1.0\ncomment test data\n{header}end_header\n").into_bytes();
    if encoding == "ascii" {
        bytes.extend(records.replace(['b', 'i', 'f', 'd'], "").bytes());
        return bytes;
    }
    for token in records.split_whitespace() {
        let (number, type_suffix) = token.split_at(token.len() - 1);
        let number: f64 = number.parse().unwrap();
        let mut value = match type_suffix {
            "b" => vec![number as u8],
            "i" => (number as i32).to_le_bytes().to_vec(),
            "f" => (number as f32).to_le_bytes().to_vec(),
            _ => number.to_le_bytes().to_vec(),
        };
        if encoding == "binary_big_endian" {
            value.reverse();
        }
        bytes.extend(value);
    }
    bytes
}

/// Encodes a triangle and a quad. The arguments set the header's counts and the quad's last index.
fn encode_triangle_and_quad(encoding: &str, vertex_count: u64, face_count: u64, last_index: i32) -> Vec<u8> {
    let header = format!(
        "element vertex {vertex_count}\n{POSITION_PROPERTIES}element face {face_count}\nproperty list uchar int vertex_indices\n"
    );
    let points = "0f 0f 0f\n2f 0f 0f\n2f 2f 0f\n0f 2f 0f\n1f 3f 0f\n";
    encode_ply(encoding, &header, &format!("{points}3b 3i 2i 4i\n4b 0i 1i 2i {last_index}i\n"))
}

fn encode_reordered_properties(encoding: &str) -> Vec<u8> {
    let header = "element face 1\nproperty int flags\nproperty list int uchar vertex_index\n\
        element edge 1\nproperty list uchar float weights\n\
        element vertex 3\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n\
        property double z\nproperty double y\nproperty double x\nproperty float s\nproperty float t\n";
    let vertices = "255b 0b 128b 3d 2d 1d 0.25f 0.5f\n0b 0b 0b 0d 1d 0d 0f 0f\n0b 0b 0b 0d 0d 1d 0f 0f\n";
    encode_ply(encoding, header, &format!("9i 3i 2b 1b 0b\n2b 0.5f 0.5f\n{vertices}"))
}

fn encode_per_face_attributes(encoding: &str) -> Vec<u8> {
    let header = format!(
        "element vertex 3\n{POSITION_PROPERTIES}element face 2\nproperty list uchar int vertex_indices\n\
        property list uchar float texcoord\nproperty float red\nproperty float green\nproperty float blue\n"
    );
    let faces = "3b 0i 1i 2i 6b 0f 0f 1f 0f 0f 1f 1f 0f 0f\n3b 2i 1i 0i 6b 0.5f 0.5f 1f 0f 0f 1f 0f 0f 1f\n";
    encode_ply(encoding, &header, &format!("0f 0f 0f\n1f 0f 0f\n0f 1f 0f\n{faces}"))
}

#[test]
fn all_encodings_parse_to_the_same_mesh() {
    for encoding in ENCODINGS {
        let mesh = parse_bytes(&encode_triangle_and_quad(encoding, 5, 2, 3)).unwrap();
        assert_eq!(mesh.triangles, [[3, 2, 4], [0, 1, 2], [0, 2, 3]]);
        assert_eq!(mesh.positions[4], Vec3::new(1.0, 3.0, 0.0));
    }
}

#[test]
fn elements_and_properties_may_come_in_any_order() {
    for encoding in ENCODINGS {
        let mesh = parse_bytes(&encode_reordered_properties(encoding)).unwrap();
        assert_eq!(mesh.triangles, [[2, 1, 0]]);
        assert_eq!((mesh.positions[0], mesh.uvs.unwrap()[0]), (Vec3::new(1.0, 2.0, 3.0), Vec2::new(0.25, 0.5)));
        assert!(mesh.colors.unwrap()[0].abs_diff_eq(Vec3::new(1.0, 0.0, 0.21586), 1e-5));
    }
}

#[test]
fn per_face_colors_and_uvs_are_preserved() {
    let mesh = parse_bytes(&encode_per_face_attributes("binary_little_endian")).unwrap();
    let corner = mesh.triangles[1][0] as usize;
    assert_eq!((mesh.positions[corner], mesh.uvs.unwrap()[corner]), (Vec3::Y, Vec2::splat(0.5)));
    assert_eq!(mesh.colors.unwrap(), [[Vec3::X; 3], [Vec3::Z; 3]].concat());
}

#[test]
fn texture_files_become_one_part_each() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("scan.ply");
    let textures = ["Scan 0.png", "scan1.png"].map(|name| directory.path().join(name));
    textures.iter().for_each(|texture| std::fs::write(texture, "").unwrap());
    let header = format!(
        "comment TextureFile Scan 0.png\r\ncomment texturefile C:\\job\\scan1.png\ncomment TextureFile gone.png\n\
        element vertex 4\n{POSITION_PROPERTIES}property float s\nproperty float t\n\
        element face 4\nproperty list uchar int vertex_indices\nproperty int texnumber\n"
    );
    let vertices = "0 0 0 0 0\n1 0 0 1 0\n1 1 0 1 1\n0 1 0 0 1\n";
    let file = encode_ply("ascii", &header, &format!("{vertices}3 1 2 3 -1\n4 0 1 2 3 1\n3 3 2 1 0\n3 0 1 3 2\n"));
    let mesh = parse_ply(&file, &path).unwrap();
    assert_eq!(mesh.triangles, [[3, 2, 1], [0, 1, 2], [0, 2, 3], [0, 1, 3], [1, 2, 3]]);
    let [first, second] = textures.clone().map(|texture| Some(Material::diffuse(Texture::image(texture))));
    let parts: Vec<_> = mesh.parts.into_iter().map(|part| (part.triangles, part.material)).collect();
    assert_eq!(parts, [(0..1, first.clone()), (1..3, second), (3..4, None), (4..5, None)]);
    assert!(matches!(&mesh.warnings[..], [warning] if warning.contains("gone.png")));
    assert_eq!(find_companion_files(&file, &path), textures);

    let header = header.replace("element face 4", "element face 1").replace("property int texnumber\n", "");
    let mesh = parse_ply(&encode_ply("ascii", &header, &format!("{vertices}3 0 1 2\n")), &path).unwrap();
    assert!(matches!(&mesh.parts[..], [part] if part.material == first));
}

#[test]
fn strips_restart_and_keep_their_winding() {
    let header =
        format!("element vertex 4\n{POSITION_PROPERTIES}element tristrips 1\nproperty list int int vertex_indices\n");
    let strips = encode_ply("ascii", &header, "0 0 0\n1 0 0\n0 1 0\n1 1 0\n8 0 1 2 3 -1 3 1 0\n");
    assert_eq!(parse_bytes(&strips).unwrap().triangles, [[0, 1, 2], [2, 1, 3], [3, 1, 0]]);
}

#[test]
fn bom_line_endings_and_letter_case_are_ignored() {
    let original = encode_triangle_and_quad("ascii", 5, 2, 3);
    let variant = format!("\u{feff}{}\r\n", String::from_utf8_lossy(&original).replace('\n', " \r\n").to_uppercase());
    for variant in [variant, String::from_utf8_lossy(&original).replace('\n', "\r")] {
        assert_eq!(parse_bytes(variant.as_bytes()).unwrap(), parse_bytes(&original).unwrap());
    }
}

#[test]
fn invalid_counts_and_indices_are_rejected() {
    for encoding in ENCODINGS {
        let get_error = |vertex_count, face_count, last_index| {
            parse_bytes(&encode_triangle_and_quad(encoding, vertex_count, face_count, last_index)).unwrap_err()
        };
        assert!(get_error(1 << 60, 2, 3).contains("declares"));
        assert!(get_error(5, 3, 3).contains("face 3 of 3: the file ends"));
        assert!(get_error(5, 1, 3).contains("too low"));
        assert!(get_error(5, 2, 5).contains("face 2 of 2: it uses vertex 5"));
        assert!(get_error(5, 2, -1).contains("vertex -1"));
        assert!(
            parse_bytes(&encode_triangle_and_quad(encoding, 4, 2, 3)).is_err()
                && parse_bytes(&encode_triangle_and_quad(encoding, 6, 2, 3)).is_err()
        );
    }
}

#[test]
fn fuzz_ply_never_panics() {
    for encoding in ENCODINGS {
        for file in [
            encode_triangle_and_quad(encoding, 5, 2, 3),
            encode_reordered_properties(encoding),
            encode_per_face_attributes(encoding),
        ] {
            fuzz_parser(&file, |file| assert_mesh_invariants(parse_bytes(file)));
        }
    }
}
