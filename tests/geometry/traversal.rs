//! BVH traversal against brute force, and watertightness.

use glam::Vec3;
use proptest::prelude::{ProptestConfig, prop_assert, proptest};
use proptest::test_runner::RngSeed;
use tidelight::kernel::shape::{Geometry, Hit, Occlusion, ShapeKind, triangle};
use tidelight::scene::{Object, Shape, Triangles};

use super::*;

fn intersect_brute_force(geometry: &Geometry, ray: &Ray) -> Vec<Hit> {
    let mut hits = Vec::new();
    for (object, record) in (0..).zip(geometry.objects) {
        let ShapeKind::Mesh(mesh) = record.shape else {
            hits.extend(geometry.intersect(object, ray));
            continue;
        };
        let local = geometry.ray_to_shape_space(object, ray);
        for primitive in 0..mesh.triangle_count {
            let hit = triangle::intersect(mesh.get_triangle_positions(geometry, primitive, ray.time), &local);
            hits.extend(hit.map(|hit| Hit { object, primitive, ..hit }));
        }
    }
    hits
}

/// Asserts that traversal matches brute force on `ray_count` random rays, and returns the number that hit.
fn compare_with_brute_force(fixture: &GeometryFixture, rng: &mut Rng, ray_count: usize) -> usize {
    let geometry = fixture.buffers.as_view();
    let intersector = fixture.intersector();
    let check_ray = |index: &usize| {
        let origin = sample_uniform_direction(rng) * 4.0 * rng.next_1d();
        let mut ray = make_ray_toward(origin, sample_uniform_direction(rng), rng.next_1d());
        match index % 4 {
            0 => ray.direction = Vec3::AXES[index / 4 % 3] * rng.next_1d().mul_add(2.0, -1.0).signum(),
            1 => ray.t_max = 4.0 * rng.next_1d(),
            _ => {}
        }
        let hits = intersect_brute_force(&geometry, &ray);
        let nearest = hits.iter().map(|hit| hit.distance).reduce(f32::min);
        let closest_hit = intersector.intersect_closest(&ray);
        assert_eq!(closest_hit.map(|hit| hit.distance), nearest, "{ray:?}");
        assert!(
            closest_hit.is_none_or(|closest_hit| hits.contains(&Hit { has_neighbor: false, ..closest_hit })),
            "{closest_hit:?} is not among {hits:?}"
        );
        let is_tied = hits.iter().filter(|hit| Some(hit.distance) == nearest).count() > 1;
        assert!(!is_tied || closest_hit.is_some_and(|hit| hit.has_neighbor), "a tie among {hits:?} is not flagged");
        let mut visit_count = 0;
        intersector.for_each_hit(&ray, |_| visit_count += 1);
        assert_eq!(visit_count, hits.len(), "{ray:?}");

        let is_opaque = hits.iter().any(|hit| !geometry.objects[hit.object as usize].is_transparent);
        let non_opaque_occlusion = if hits.is_empty() { Occlusion::None } else { Occlusion::Transparent };
        assert_eq!(intersector.test_occlusion(&ray), if is_opaque { Occlusion::Opaque } else { non_opaque_occlusion });
        closest_hit.is_some()
    };
    (0..ray_count).filter(check_ray).count()
}

fn build_triangle_soup(vertices: Vec<Vec3>) -> Object {
    let faces = (0..vertices.len() as u32 / 3).map(|face| [3 * face, 3 * face + 1, 3 * face + 2]).collect();
    let positions = vertices.into_iter().map(Into::into).collect();
    Object::new(Shape::Triangles(Triangles { positions, faces, ..Triangles::default() }))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn random_triangles_match_brute_force(seed: u64, count in 0..1500usize, size in 0.01..2.0f32, has_alpha: bool) {
        let mut rng = Rng::new(seed);
        let mut vertices = Vec::new();
        for _ in 0..count {
            let center = sample_uniform_direction(&mut rng) * 2.0 * rng.next_1d();
let size = size * rng.next_1d().powi(3);
            vertices.extend([(); 3].map(|()| center + sample_uniform_direction(&mut rng) * size));
        }
        let mut scene = parse_scene("(shape: Sphere(radius: 0.3)), (shape: Box(), position: (0, -2, 0), rotate: (5, 0, 9))");
        scene.objects.push(Object { material: has_alpha.then(|| "masked".into()), ..build_triangle_soup(vertices) });
        prop_assert!(compare_with_brute_force(&GeometryFixture::from_scene(&scene), &mut rng, 200) > 0);
    }
}

#[test]
fn instances_motion_and_analytic_shapes_match_brute_force() {
    let copies = (0..12).map(|index| {
        let x = f64::from(index) / 3.0 - 2.0;
        let degrees = 31 * index;
        format!(
            r#"(shape: Instance(of: "t"), position: ({x}, 1, 0), rotate: ({degrees}, 7, 0), scale: (0.3, -0.5, 0.2)),"#
        )
    });
    let others = r#"
        (name: "t", shape: Torus(segments: 48), hidden: true),
        (shape: Box(size: (2, 0.1, 0.2)), keyframes: [(), (time: 1, rotate: (0, 720, 0), position: (0, 0, 1))]),
        (shape: Water(size: (3, 3), waves: [(amplitude: 0.2, wavelength: 2)]), position: (0, -1, 0), material: "masked"),
        (shape: Plane, position: (0, -3, 0), rotate: (10, 0, 0)),
        (shape: Sphere(), scale: (0.2, 0.4, 0.3), position: (1, 0, -1), material: "masked"),
        (shape: Cone(radius: 0.4), position: (-1, 0, 1), rotate: (40, 0, 10)),
        (shape: Cylinder(radius: 0.2, capped: false), position: (-1, 0, -1)),
        (shape: Ring(), position: (0, 2, 0), axis: Z)"#;
    let fixture = GeometryFixture::new(&(copies.collect::<String>() + others));
    let hit_count = compare_with_brute_force(&fixture, &mut Rng::new(2), 600);
    assert!(hit_count > 300, "hit_count = {hit_count}, expected > 300");
}

#[test]
fn coincident_and_geometrically_shrinking_triangles_match_brute_force() {
    let unit = [Vec3::X, Vec3::Y, Vec3::new(-1.0, -1.0, 0.5)];
    let equal = unit.repeat(3000);
    let shrinking = (0..600).flat_map(|step| unit.map(|corner| (corner + Vec3::X) * 0.9f32.powi(step))).collect();
    for vertices in [equal, shrinking] {
        let fixture =
            GeometryFixture::from_scene(&Scene { objects: vec![build_triangle_soup(vertices)], ..Scene::default() });
        let hit_count = compare_with_brute_force(&fixture, &mut Rng::new(3), 100);
        assert!(hit_count > 0, "hit_count = {hit_count}, expected > 0");
    }
}

#[test]
fn empty_scene_and_invalid_rays_report_no_hit() {
    assert_eq!(GeometryFixture::new("").trace_ray(&Ray::new(Vec3::ZERO, Vec3::X, 0.0)), None);
    let fixture = GeometryFixture::new("(shape: Box()), (shape: Sphere()), (shape: Menger()), (shape: Cone())");
    for direction in [Vec3::NAN, Vec3::ZERO] {
        assert_eq!(fixture.trace_ray(&Ray::new(Vec3::splat(0.1), direction, 0.0)), None);
    }
}

#[test]
fn closed_mesh_is_watertight_at_edges_and_vertices() {
    let lathe = "Lathe(profile: [(0, -1), (0.7, -0.8), (1, 0), (0.9, 0.3), (0.4, 0.9), (0, 1)], segments: 61)";
    let placements =
        ["", "rotate: (13, 57, 5), position: (300, 20, -70)", "keyframes: [(), (time: 1, rotate: (0, 0, 9))]"];
    for placement in placements {
        let fixture = GeometryFixture::new(&format!("(shape: {lathe}, {placement})"));
        let geometry = fixture.buffers.as_view();
        let mut rng = Rng::new(4);
        let ShapeKind::Mesh(mesh) = geometry.objects[0].shape else { panic!("a lathe is a mesh") };
        let center = fixture.instances[0].bounds.unwrap().center();
        for index in 0..60_000 {
            let [a, b, _] = mesh.get_triangle_positions(&geometry, index % mesh.triangle_count, 0.0);
            let target = if index % 7 < 2 { a } else { a.lerp(b, rng.next_1d()) };
            let ray = make_ray_toward(center + 0.5 * sample_uniform_direction(&mut rng), target, 0.0);
            assert!(fixture.trace_ray(&ray).is_some(), "{placement}: {ray:?} missed, expected a hit");
            assert_eq!(fixture.intersector().test_occlusion(&ray), Occlusion::Opaque);
        }
    }
}

#[test]
fn rays_through_grid_vertices_hit() {
    let fixture = GeometryFixture::new("(shape: Water(size: (4, 4), segments: 64))");
    for (x, z) in (1..64).flat_map(|x| (1..64).map(move |z| (x as f32 / 16.0 - 2.0, z as f32 / 16.0 - 2.0))) {
        assert!(fixture.trace_downward_ray(x, z, 0.0).is_some(), "the ray at ({x}, {z}) missed, expected a hit");
    }
}

#[test]
fn bvh_is_independent_of_thread_count() {
    let scene = parse_scene("(shape: Torus(segments: 300)), (shape: Rectangle(size: (100, 100)))");
    let [one_thread, five_threads] = [1, 5].map(|threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| GeometryFixture::from_scene(&scene))
    });
    let get_layout = |fixture: &GeometryFixture| {
        let bvh = fixture.buffers.as_bvh_view();
        let primitive_ids: Vec<_> = bvh.packets.iter().map(|packet| packet.primitive_ids).collect();
        (
            bvh.nodes.iter().map(|node| (node.child_bounds, node.children)).collect::<Vec<_>>(),
            primitive_ids,
            fixture.instances[0].area,
        )
    };
    assert!(get_layout(&one_thread) == get_layout(&five_threads), "the BVH differs between 1 and 5 threads");
}
