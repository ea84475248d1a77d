//! The geometry, orientation and texture coordinates of each shape.

use std::f32::consts::TAU;

use glam::Vec2;
use tidelight::scene::{Heightfield, Object, Shape};

use super::*;
use crate::test_directory::TestDirectory;

#[test]
fn shapes_have_expected_positions_and_normals() {
    let slope = std::f32::consts::FRAC_1_SQRT_2;
    let cases = [
        ("Sphere(radius: 2)", [1.2, 0.0], Some((1.6, [0.6, 0.8, 0.0]))),
        ("Rectangle(size: (4, 1))", [1.9, 0.4], Some((0.0, [0.0, 1.0, 0.0]))),
        ("Rectangle(size: (4, 1))", [0.4, 0.6], None),
        ("Box(size: (1, 3, 1))", [0.4, 0.4], Some((1.5, [0.0, 1.0, 0.0]))),
        ("Ring()", [0.7, 0.0], Some((0.0, [0.0, 1.0, 0.0]))),
        ("Ring()", [0.4, 0.0], None),
        ("Cylinder(height: 2)", [0.5, 0.5], Some((2.0, [0.0, 1.0, 0.0]))),
        ("Cylinder(capped: false)", [0.5, 0.5], None),
        ("Cone()", [0.25, 0.0], Some((0.75, [slope, slope, 0.0]))),
        ("Cone(top_radius: 0.5, capped: false)", [0.25, 0.0], None),
        ("Cone(radius: 0.5, top_radius: 1.5, capped: false)", [0.0, 1.0], Some((0.5, [0.0, -slope, slope]))),
        ("Plane", [1e5, -3e4], Some((0.0, [0.0, 1.0, 0.0]))),
        ("Torus()", [0.0, 1.15], Some((0.2, [0.0, 0.8, 0.6]))),
        ("Torus()", [0.0, 0.7], None),
        ("Lathe(profile: [(0, 0), (1, 0), (1, 2), (0, 2)])", [0.9, 0.0], Some((2.0, [0.0, 1.0, 0.0]))),
        ("Patch(corners: ((0,0,0), (0,0,1), (1,1,1), (1,0,0)))", [0.5, 0.5], Some((0.25, [-0.408, 0.816, -0.408]))),
        ("Menger()", [0.0, 0.0], None),
        ("Menger(levels: 2)", [0.667, 0.667], None),
        ("Menger(levels: 1)", [0.667, 0.667], Some((1.0, [0.0, 1.0, 0.0]))),
    ];
    for (shape, [x, z], expected) in cases {
        let point = GeometryFixture::new(&format!("(shape: {shape})")).trace_downward_ray(x, z, 0.0);
        assert_eq!(point.is_some(), expected.is_some(), "{shape}");
        let (Some(point), Some((y, normal))) = (point, expected) else { continue };
        assert!((point.position.y - y).abs() < 1e-3, "{shape}: point = {point:?}, expected y = {y}");
        assert!(
            point.shading_normal.distance(normal.into()) < 5e-3 && point.geometric_normal.dot(normal.into()) > 0.99,
            "{shape}: point = {point:?}, expected normal {normal:?}"
        );
    }
}

#[test]
fn mandelbulb_axis_extent_matches_escape_bounds() {
    // For y -> y^8 + c, that is at c = (7 / 8) 8^(-1 / 7) and at c = -2^(1 / 7).
    let fixture = GeometryFixture::new("(shape: Mandelbulb(iterations: 64))");
    let bottom = fixture.trace_ray(&Ray::new(Vec3::NEG_Y * 5.0, Vec3::Y, 0.0)).unwrap();
    assert!((bottom.position.y + 2.0f32.powf(1.0 / 7.0)).abs() < 3e-3, "bottom = {bottom:?}, expected y = -2^(1/7)");
    let top_y = fixture.trace_downward_ray(0.0, 0.0, 0.0).unwrap().position.y;
    assert!((0.65..0.75).contains(&top_y), "top_y = {top_y}, expected in 0.65..0.75");
}

#[test]
fn dpdu_and_dpdv_match_finite_differences() {
    let shapes = ["Sphere()", "Rectangle()", "Box()", "Ring()", "Cylinder()", "Cone()", "Plane", "Torus()", "Patch()"];
    for (shape, axis) in shapes.iter().flat_map(|shape| [(shape, "Y"), (shape, "Z")]) {
        let fixture = GeometryFixture::new(&format!(
            "(shape: {shape}, axis: {axis}, rotate: (9, 20, 30), scale: (1, 1.3, -0.8))"
        ));
        let geometry = fixture.buffers.as_view();
        let mut rng = Rng::new(12);
        let mut pair_count = 0;
        let mut mismatch_count = 0;
        for _ in 0..300 {
            let origin = sample_uniform_direction(&mut rng) * 4.0;
            let target = sample_uniform_direction(&mut rng) * 0.8;
            let points = [target, target + 2e-3 * sample_uniform_direction(&mut rng)]
                .map(|to| fixture.trace_ray(&make_ray_toward(origin, to, 0.0)));
            let [Some(first_point), Some(other)] = points else { continue };
            let attributes = geometry.compute_attributes(&first_point, 0.0);
            let displacement = other.position - first_point.position;
            let uv_delta = geometry.compute_attributes(&other, 0.0).uv - attributes.uv;
            let error = (attributes.dpdu * uv_delta.x + attributes.dpdv * uv_delta.y).distance(displacement);
            pair_count += 1;
            mismatch_count += u32::from(error > 0.05 * displacement.length());
        }
        // Some pairs straddle a seam or an edge.
        assert!(
            pair_count > 50 && mismatch_count <= pair_count / 20,
            "{shape} along {axis}: pair_count = {pair_count}, expected > 50; mismatch_count = {mismatch_count}, expected <= 5% of it"
        );
    }
}

#[test]
fn z_axis_shapes_match_mitsuba_uvs() {
    let cases = [
        ("Sphere()", Vec3::new(0.0, 0.6, 0.8), Vec2::new(0.25, 0.8f32.acos() / std::f32::consts::PI)),
        ("Rectangle()", Vec3::new(0.5, -0.8, 0.0), Vec2::new(0.75, 0.1)),
        ("Disc()", Vec3::new(0.0, -0.5, 0.0), Vec2::new(0.5, 0.75)),
        ("Cylinder(capped: false)", Vec3::new(-1.0, 0.0, 0.3), Vec2::new(0.5, 0.3)),
        ("Box()", Vec3::new(1.0, 0.5, 0.8), Vec2::new(0.75, 0.1)),
    ];
    for (shape, target, uv) in cases {
        let fixture = GeometryFixture::new(&format!("(shape: {shape}, axis: Z)"));
        let point = fixture.trace_ray(&make_ray_toward(target * 2.0 + Vec3::Z * 0.5, target, 0.0)).unwrap();
        assert!(
            fixture.buffers.as_view().compute_attributes(&point, 0.0).uv.distance(uv) < 1e-4,
            "{shape}: point = {point:?}, expected uv = {uv}"
        );
    }
}

#[test]
fn wave_has_analytic_normals_and_deep_water_phase_speed() {
    let fixture =
        GeometryFixture::new("(shape: Water(waves: [(amplitude: 0.05, wavelength: 1, direction: 30)], segments: 100))");
    assert!(fixture.instances[0].has_motion && !fixture.instances[0].is_closed);
    let wave_vector = Vec2::from_angle(30f32.to_radians()) * TAU;
    let mut rng = Rng::new(13);
    for _ in 0..500 {
        let position = rng.next_2d() * 1.9 - 0.95;
        let time = rng.next_1d();
        let angle = wave_vector.dot(position) - (9.81 * TAU).sqrt() * time;
        let slope = wave_vector * 0.05 * angle.cos();
        let point = fixture.trace_downward_ray(position.x, position.y, time).unwrap();
        assert_abs_diff_eq("position.y", point.position.y, 0.05 * angle.sin(), 6e-4);
        assert_vector_eq("shading_normal", point.shading_normal, Vec3::new(-slope.x, 1.0, -slope.y).normalize(), 5e-3);
    }
}

#[test]
fn wind_waves_have_requested_rms_slope_and_depend_on_seed() {
    let build_water = |seed: u32| {
        GeometryFixture::new(&format!("(shape: Water(size: (8, 8), speed: 0, wind: (slope: 0.2, seed: {seed})))"))
    };
    let first = build_water(1);
    let same_seed = build_water(1);
    let other_seed = build_water(2);
    assert!(!first.instances[0].has_motion);
    assert_eq!(first.trace_downward_ray(0.1, 0.2, 0.0), same_seed.trace_downward_ray(0.1, 0.2, 0.0));
    assert_ne!(first.trace_downward_ray(0.1, 0.2, 0.0), other_seed.trace_downward_ray(0.1, 0.2, 0.0));
    let normals = first.buffers.as_view().normals;
    let mean_square = normals.iter().map(|n| (n.x * n.x + n.z * n.z) / (n.y * n.y)).sum::<f32>() / normals.len() as f32;
    assert!((mean_square.sqrt() - 0.2).abs() < 0.01, "RMS slope = {}, expected 0.2", mean_square.sqrt());
}

#[test]
fn heightfield_keeps_16_bits_with_top_row_at_negative_z() {
    let directory = TestDirectory::new();
    let file = directory.join("hill.png");
    let heights = |x: u32, y: u32| image::Luma([if (x, y) == (1, 1) { 40_001u16 } else { 0 }]);
    image::ImageBuffer::from_fn(5, 5, heights).save(&file).unwrap();
    let hill = Object::new(Shape::Heightfield(Heightfield { file, size: [4.0, 8.0], height: 2.0 }));
    let fixture = GeometryFixture::from_scene(&Scene { objects: vec![hill], ..Scene::default() });
    let peak = fixture.trace_downward_ray(-1.0, -2.0, 0.0).unwrap();
    assert!(
        (peak.position.y - 2.0 * 40_001.0 / 65_535.0).abs() < 1e-5 && peak.geometric_normal.y > 0.0,
        "peak = {peak:?}, expected y = 2 * 40001 / 65535 and an upward normal"
    );
    assert_eq!(fixture.trace_downward_ray(-1.0, 2.0, 0.0).unwrap().position.y, 0.0);
}

#[test]
fn displacement_moves_a_surface_by_its_texture() {
    let checker = "displacement: (texture: Checker(a: 1, b: 0, scale: 2), height: 0.3, triangles: 2000)";
    let fixture = GeometryFixture::new(&format!("(shape: Rectangle(), {checker})"));
    assert_eq!(fixture.buffers.as_view().triangles.len(), 2048);
    let mut heights =
        [(-0.3, -0.3), (0.3, -0.3)].map(|(x, z)| fixture.trace_downward_ray(x, z, 0.0).unwrap().position.y);
    heights.sort_by(f32::total_cmp);
    assert_eq!(heights, [0.0, 0.3]);

    let displaced_sphere =
        GeometryFixture::new("(shape: Sphere(), displacement: (texture: 0.5, height: 1, triangles: 20000))");
    let point = displaced_sphere.trace_downward_ray(0.9, 0.0, 0.0).unwrap();
    assert_abs_diff_eq("position.y", point.position.y, 1.2, 2e-3);
    assert_vector_eq("shading_normal", point.shading_normal, Vec3::new(0.6, 0.8, 0.0), 1e-2);
}

#[test]
fn displacement_image_is_linear_unless_marked_srgb() {
    let directory = TestDirectory::new();
    let file = directory.join("height.ppm");
    std::fs::write(&file, "P3 1 1 255 102 102 102\n").unwrap();
    for (encoding, height) in [("Auto", 0.4), ("Srgb", 0.1329)] {
        let texture = format!("Image(file: {file:?}, encoding: {encoding})");
        let fixture = GeometryFixture::new(&format!(
            "(shape: Rectangle(), displacement: (texture: {texture}, height: 1, triangles: 8))"
        ));
        let measured_height = fixture.trace_downward_ray(0.1, 0.2, 0.0).unwrap().position.y;
        assert!(
            (measured_height - height).abs() < 1e-4,
            "{encoding}: measured_height = {measured_height}, expected {height}"
        );
    }
}

#[test]
fn displacement_keeps_meshes_watertight() {
    for shape in ["Sphere()", "Box()", "Cylinder()", "Cone()", "Torus(segments: 12)"] {
        let fixture = GeometryFixture::new(&format!(
            "(shape: {shape}, displacement: (texture: Checker(scale: 3), triangles: 3000))"
        ));
        assert!(
            fixture.instances[0].is_closed && fixture.buffers.as_view().triangles.len() >= 3000,
            "{shape}: expected a closed mesh of at least 3000 triangles"
        );
        assert!(fixture.trace_downward_ray(0.9, 0.1, 0.0).unwrap().geometric_normal.y > 0.0, "{shape}");
    }
}

#[test]
fn every_object_in_example_scenes_is_visible() {
    for name in ["shapes", "object-motion"] {
        let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("scenes/examples/{name}.ron"));
        let scene = tidelight::formats::load(&path, &Default::default()).unwrap().scene;
        let fixture = GeometryFixture::from_scene(&scene);
        let mut rng = Rng::new(14);
        let camera = tidelight::compile::camera::build_camera(&scene, [960, 540]).unwrap();
        let mut is_visible = vec![false; fixture.instances.len()];
        for _ in 0..20_000 {
            let view = camera.as_view().generate_ray(rng.next_2d() * Vec2::new(960.0, 540.0), Vec2::ZERO, 0.0).unwrap();
            if let Some(point) = fixture.trace_ray(&view.ray) {
                is_visible[point.object as usize] = true;
            }
        }
        assert!(
            is_visible.iter().all(|&is_visible| is_visible),
            "{name}: is_visible = {is_visible:?}, expected all true"
        );
    }
}
