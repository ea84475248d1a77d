//! Groups, instances, orientation, normals and mesh files.

use std::sync::Arc;

use tidelight::compile::geometry::MaterialSource;

use super::*;
use crate::cli_runner::assert_contains;
use crate::test_directory::TestDirectory;

const TETRAHEDRON_POSITIONS: &str = "positions: [(0,0,0), (1,0,0), (0,1,0), (0,0,1)]";
const OUTWARD_FACES: &str = "faces: [(0,2,1), (0,1,3), (0,3,2), (1,2,3)]";
const INWARD_FACES: &str = "faces: [(0,1,2), (0,3,1), (0,2,3), (1,3,2)]";

fn get_flatten_error(objects: &str) -> String {
    flatten_scene(&parse_scene(objects)).unwrap_err().to_string()
}

#[test]
fn orientation_is_detected_kept_or_flipped() {
    let moving = "keyframes: [(), (time: 1, position: (0, 0.1, 0))]";
    let inward_normals = format!("{OUTWARD_FACES}, normals: [(1,1,1), (-3,1,1), (1,-3,1), (1,1,-3)]");
    let cases = [
        (OUTWARD_FACES, String::new(), true),
        (OUTWARD_FACES, "scale: (1, -1, 1)".into(), true),
        (OUTWARD_FACES, format!("scale: (1, -1, 1), {moving}"), true),
        (OUTWARD_FACES, "flip_normals: true".into(), false),
        (INWARD_FACES, String::new(), true),
        (INWARD_FACES, "keep_winding: true".into(), false),
        (INWARD_FACES, r#"inside: "water""#.into(), false),
        (&inward_normals, "keep_winding: true".into(), false),
        (&inward_normals, String::new(), true),
    ];
    for (faces, options, is_outward) in cases {
        let fixture = GeometryFixture::new(&format!("(shape: Triangles({TETRAHEDRON_POSITIONS}, {faces}), {options})"));
        let point = fixture.trace_downward_ray(0.2, 0.2, 0.0).unwrap();
        assert_eq!(point.geometric_normal.y > 0.0, is_outward, "{faces}, {options}");
        assert!(
            point.geometric_normal.dot(point.shading_normal) > 0.0 && fixture.instances[0].is_closed,
            "{faces}, {options}: point = {point:?}, expected a closed mesh and both normals on one side"
        );
    }
}

#[test]
fn only_surfaces_without_boundary_are_closed() {
    let closed = ["Box()", "Torus()", "Cone()", "Lathe(profile: [(1, 0), (2, 0), (2, 1), (1, 0)])"];
    let open = ["Rectangle()", "Cylinder(capped: false)", "Lathe(profile: [(1, 0), (1, 1)])", "Water(segments: 50)"];
    for shape in closed.iter().chain(&open) {
        assert_eq!(
            GeometryFixture::new(&format!("(shape: {shape})")).instances[0].is_closed,
            closed.contains(shape),
            "{shape}"
        );
    }
}

#[test]
fn computed_normals_are_weighted_by_angle_and_respect_creases() {
    let get_corner_normal = |options: &str| {
        let fixture =
            GeometryFixture::new(&format!("(shape: Triangles({TETRAHEDRON_POSITIONS}, {OUTWARD_FACES}), {options})"));
        fixture.trace_downward_ray(0.9998, 0.0001, 0.0).unwrap().shading_normal
    };
    let slanted = Vec3::ONE.normalize();
    let weighted = (slanted * 60.0 + (Vec3::NEG_Y + Vec3::NEG_Z) * 45.0).normalize();
    assert_vector_eq("shading_normal", get_corner_normal("normals: Smooth"), weighted, 1e-3);
    assert_vector_eq("shading_normal", get_corner_normal("normals: Auto"), slanted, 1e-5);
    assert_vector_eq("shading_normal", get_corner_normal("normals: Flat"), slanted, 1e-5);

    let roof = "positions: [(0,0.2,1), (0,0.2,-1), (-1,0,0), (1,0,0)], faces: [(0,1,2), (1,0,3)]";
    let ridge =
        GeometryFixture::new(&format!("(shape: Triangles({roof}))")).trace_downward_ray(1e-4, 0.0, 0.0).unwrap();
    assert_vector_eq("shading_normal", ridge.shading_normal, Vec3::Y, 1e-3);
}

#[test]
fn zero_normals_fall_back_to_face_normals() {
    let normals = "normals: [(0,0,0), (0,0,0), (0,0,0), (0,0,0)]";
    let point =
        GeometryFixture::new(&format!("(shape: Triangles({TETRAHEDRON_POSITIONS}, {OUTWARD_FACES}, {normals}))"))
            .trace_downward_ray(0.2, 0.2, 0.0);
    assert_vector_eq("shading_normal", point.unwrap().shading_normal, Vec3::ONE.normalize(), 1e-6);
}

#[test]
fn group_members_inherit_transform_material_and_emission() {
    let fixture = GeometryFixture::new(
        r#"(name: "pair", hidden: true, rotate: (0, 90, 0), shape: Group(objects: [
               (position: (3, 0, 0)), (position: (-3, 0, 0), material: "member"), (hidden: true)])),
           (shape: Instance(of: "pair"), material: "shared", emission: 2, scale: 2, position: (0, 1, 0))"#,
    );
    let named = |name: &str| MaterialSource::Named(name.into());
    assert_eq!(
        fixture.instances.iter().map(|instance| instance.material.clone()).collect::<Vec<_>>(),
        [named("shared"), named("member")]
    );
    assert!(fixture.instances.iter().all(|instance| instance.emission.is_some()));
    assert_eq!(fixture.instances[1].field_path, "objects[0].shape.objects[1]");
    let top = fixture.trace_downward_ray(0.0, -6.0, 0.0).unwrap();
    assert_eq!(top.object, 0);
    assert_abs_diff_eq("position.y", top.position.y, 3.0, 1e-5);
}

#[test]
fn identical_procedural_shapes_are_deduplicated() {
    let format_torus = |x: u8, tube: f32| format!("(shape: Torus(tube_radius: {tube}), position: ({x}, 0, 0)),");
    let count_triangles = |fixture: &GeometryFixture| fixture.buffers.as_view().triangles.len();
    let fixture = GeometryFixture::new(
        &[format_torus(0, 0.25), format_torus(5, 0.25), format_torus(10, 0.25), format_torus(15, 0.5)].concat(),
    );
    assert_eq!(count_triangles(&fixture), 2 * count_triangles(&GeometryFixture::new(&format_torus(0, 0.25))));
    for (x, top) in [(1.0, 0.25), (11.0, 0.25), (16.0, 0.5)] {
        assert_abs_diff_eq("position.y", fixture.trace_downward_ray(x, 0.0, 0.0).unwrap().position.y, top, 1e-3);
    }
}

#[test]
fn multi_turn_rotation_stays_rigid_inside_moving_group() {
    let fixture = GeometryFixture::new(
        "(keyframes: [(), (time: 1, position: (0, 2, 0))], shape: Group(objects: [
            (shape: Rectangle(size: (2, 0.01)), keyframes: [(), (time: 1, rotate: (0, 720, 0))])]))",
    );
    for time in (0..100).map(|step| step as f32 / 99.0) {
        let (sin, cos) = (720.0 * time).to_radians().sin_cos();
        let tip = fixture.trace_downward_ray(0.999 * cos, -0.999 * sin, time).unwrap();
        assert_abs_diff_eq("position.y", tip.position.y, 2.0 * time, 1e-5);
        assert_abs_diff_eq(
            "local_position.x",
            fixture.buffers.as_view().compute_attributes(&tip, time).local_position.x,
            0.999,
            1e-3,
        );
        assert_eq!(fixture.trace_downward_ray(1.001 * cos, -1.001 * sin, time), None);
    }
}

#[test]
fn instances_share_their_mesh() {
    let build_instances = |copy_count: u32| {
        let format_instance = |index: u32| {
            format!(r#"(shape: Instance(of: "tree"), position: ({}, 0, {})),"#, index % 100 * 3, index / 100 * 3)
        };
        GeometryFixture::new(
            &((0..copy_count).map(format_instance).collect::<String>()
                + r#"(name: "tree", shape: Torus(), hidden: true)"#),
        )
    };
    let single = build_instances(1);
    let many = build_instances(10_000);
    let added_bytes = many.buffers.size_in_bytes() - single.buffers.size_in_bytes();
    assert!(added_bytes < 4_000_000, "added_bytes = {added_bytes}, expected < 4000000");
    assert_eq!(many.trace_downward_ray(298.0, 297.0, 0.0).unwrap().object, 9999);
}

#[test]
fn mesh_file_splits_by_material_unless_overridden() {
    let directory = TestDirectory::new();
    let obj = "mtllib a.mtl\nv 0 0 0\nv 0 0 1\nv 1 0 0\nv 1 0 1\nusemtl red\nf 1 2 3\nusemtl light\nf 4 3 2\n";
    directory.write("a.obj", obj);
    directory.write("a.mtl", "newmtl red\nKd 1 0 0\nnewmtl light\nKe 5 5 5\n");
    let mesh = format!("shape: Mesh(file: {:?})", directory.join("a.obj"));
    let fixture = GeometryFixture::new(&format!(
        r#"({mesh}), ({mesh}, position: (2, 0, 0)), ({mesh}, material: "m", scale: -1)"#
    ));

    let is_emissive: Vec<bool> = fixture.instances.iter().map(|instance| instance.emission.is_some()).collect();
    assert_eq!(is_emissive, [false, true, false, true, false]);
    let sources = [&fixture.instances[0].material, &fixture.instances[2].material];
    assert!(matches!(sources, [MaterialSource::Imported(a), MaterialSource::Imported(b)] if Arc::ptr_eq(a, b)));
    assert_eq!([0.1, 0.9, 2.9].map(|x| fixture.trace_downward_ray(x, 0.5, 0.0).unwrap().object), [0, 1, 3]);
}

#[test]
fn errors_name_the_field_path() {
    let cases = [
        (r#"(name: "ball"), (shape: Instance(of: "bal"))"#, "objects[1].shape.of: unknown object `bal`; did you mean"),
        (r#"(name: "a"), (name: "a"), (shape: Instance(of: "a"))"#, "both objects[0] and objects[1]"),
        (
            r#"(name: "a", shape: Group(objects: [(shape: Instance(of: "a"))]))"#,
            "objects[0]: holds an instance of itself",
        ),
        ("(shape: Plane, emission: 1)", "objects[0].emission: planes and fractals cannot emit"),
        ("(shape: Sphere(radius: 1e30))", "objects[0]: reaches farther than"),
        ("(shape: Water(wind: (), speed: 1e9))", "objects[0].shape: the waves move too far"),
        (r#"(shape: Mesh(file: "nowhere.obj"))"#, "nowhere.obj"),
    ];
    for (objects, expected) in cases {
        assert_contains(&get_flatten_error(objects), expected);
    }
}

#[test]
fn exponential_instance_expansion_is_rejected() {
    let format_level = |level: u32| {
        let members = format!(r#"(shape: Instance(of: "{level}")),"#).repeat(100);
        format!(r#"(name: "{}", hidden: {}, shape: Group(objects: [{members}])),"#, level + 1, level < 9)
    };
    let objects = (0..10).map(format_level).collect::<String>() + r#"(name: "0", hidden: true)"#;
    assert_contains(&get_flatten_error(&objects), "expand to more than");
}
