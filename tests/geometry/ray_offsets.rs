//! Spawned rays neither self-intersect nor skip nearby surfaces, at any scale and position.

use tidelight::kernel::shape::Occlusion;

use super::*;

const CONVEX_SOLIDS: [&str; 6] = [
    "shape: Sphere()",
    "shape: Sphere(), matrix: ((1, 0.4, 0, 0), (0, 0.5, 0, 0), (0, 0, -1.5, 0))",
    "shape: Box()",
    "shape: Box(), keyframes: [(), (time: 1, rotate: (0, 80, 0))]",
    "shape: Cylinder(height: 2), matrix: ((1, 0, 0, 0), (0, 1, 0, -1), (0, 0, 1, 0))",
    "shape: Cone(height: 2), matrix: ((1, 0, 0, 0), (0, 1, 0, -0.7), (0, 0, 1, 0))",
];

/// Scales, and distances from the origin in units of the scale.
const SCALES_AND_DISTANCES: [(f32, f32); 5] = [(1.0, 0.0), (1e-3, 0.0), (1e3, 0.0), (1.0, 5e3), (1e-3, 300.0)];

fn for_each_convex_solid(mut check: impl FnMut(&GeometryFixture, Vec3, f32, &str)) {
    for (solid, (scale, relative_distance)) in
        CONVEX_SOLIDS.iter().flat_map(|solid| SCALES_AND_DISTANCES.map(|setting| (solid, setting)))
    {
        for rotate in ["(0, 0, 0)", "(20, 33, 71)"] {
            let center = Vec3::new(1.0, -0.3, 0.6) * relative_distance * scale;
            let object =
                format!("({solid}, rotate: {rotate}, scale: {scale}, position: {:?})", <(_, _, _)>::from(center));
            check(&GeometryFixture::new(&object), center, scale, &object);
        }
    }
}

#[test]
fn spawned_rays_do_not_self_intersect_convex_solids() {
    for_each_convex_solid(|fixture, center, scale, name| {
        let mut rng = Rng::new(5);
        for index in 0..3000 {
            let distance = if index % 2 == 0 { 3.0 } else { 2000.0 };
            let time = rng.next_1d();
            let origin = center + sample_uniform_direction(&mut rng) * distance * scale;
            let ray = make_ray_toward(origin, center + sample_uniform_direction(&mut rng) * 0.3 * scale, time);
            let point = fixture.trace_ray(&ray).unwrap_or_else(|| panic!("{name}: missed by {ray:?}"));
            assert!(
                point.geometric_normal.dot(ray.direction) < 0.0,
                "{name}: point = {point:?}, expected a front face"
            );

            let direction = sample_uniform_direction(&mut rng);
            let next_hit = fixture.trace_ray(&point.spawn_ray(direction, time));
            let cos_theta = direction.dot(point.geometric_normal);
            if cos_theta > 1e-3 {
                assert_eq!(next_hit, None, "{name}: from {point:?}");
            } else if cos_theta < -0.1
                && let Some(exit) = next_hit
            {
                assert!(exit.geometric_normal.dot(direction) > 0.0, "{name}: entered twice from {point:?}");
            }
        }
    });
}

#[test]
fn rays_do_not_leak_out_of_closed_solids() {
    for_each_convex_solid(|fixture, center, scale, name| {
        let mut rng = Rng::new(6);
        let mut leak_count = 0;
        let mut ray = Ray::new(center, Vec3::X, 0.5);
        for _ in 0..5000 {
            let Some(point) = fixture.trace_ray(&ray).filter(|point| point.geometric_normal.dot(ray.direction) > 0.0)
            else {
                leak_count += 1;
                ray = Ray::new(center, sample_uniform_direction(&mut rng), 0.5);
                continue;
            };
            ray =
                point.spawn_ray((sample_uniform_direction(&mut rng) - 1.001 * point.geometric_normal).normalize(), 0.5);
        }
        // Far from the origin, f32 rounding leaves gaps along the edges, of a few 1e-4 of the size of the solid.
        let max_leak_count = if center.length() > 1000.0 * scale { 10 } else { 1 };
        assert!(leak_count <= max_leak_count, "{name}: leak_count = {leak_count}, expected <= {max_leak_count}");
    });
}

#[test]
fn large_floor_has_small_position_error() {
    for floor in ["Rectangle(size: (1000, 1000))", "Rectangle(size: (100000, 100000))", "Plane", "Disc(radius: 500)"] {
        let fixture = GeometryFixture::new(&format!("(shape: {floor})"));
        let mut rng = Rng::new(7);
        for _ in 0..1000 {
            let target = (sample_uniform_direction(&mut rng) * 0.05).with_y(0.0);
            let point = fixture.trace_ray(&make_ray_toward(Vec3::new(0.02, 0.1, 0.0), target, 0.0)).unwrap();
            assert!(
                point.position.distance(target) < 1e-6 && point.position_error < 1e-4,
                "{floor}: point = {point:?}, expected position {target} and position_error < 1e-4"
            );
            assert_eq!(fixture.trace_ray(&point.spawn_ray(sample_uniform_direction(&mut rng), 0.0)), None);
        }
    }
}

#[test]
fn tilted_large_floor_does_not_self_intersect() {
    for floor in ["Rectangle(size: (1000, 3))", "Rectangle(size: (1000, 1000))", "Plane"] {
        let fixture = GeometryFixture::new(&format!("(shape: {floor}, rotate: (17, 40, 8))"));
        let mut rng = Rng::new(8);
        for _ in 0..5000 {
            let origin = sample_uniform_direction(&mut rng) * 2000.0f32.powf(rng.next_1d());
            let Some(point) = fixture.trace_ray(&make_ray_toward(origin, sample_uniform_direction(&mut rng), 0.0))
            else {
                continue;
            };
            let direction = sample_uniform_direction(&mut rng);
            assert!(
                direction.dot(point.geometric_normal).abs() < 1e-3
                    || fixture.trace_ray(&point.spawn_ray(direction, 0.0)).is_none(),
                "{floor}: self-intersection from {point:?} along {direction}"
            );
        }
    }
}

#[test]
fn shadow_ray_is_not_occluded_by_its_endpoints() {
    for (light, height) in [("Rectangle()", 2.0), ("Disc(radius: 35)", 2000.0), ("Sphere(radius: 0.01)", 50.0)] {
        let fixture = GeometryFixture::new(&format!(
            "(shape: {light}, position: (0.3, {height}, 0), rotate: (160, 20, 0)), (shape: Rectangle(), rotate: (3, 0, 4))"
        ));
        let geometry = fixture.buffers.as_view();
        let intersector = fixture.intersector();
        let mut rng = Rng::new(9);
        for _ in 0..3000 {
            let (from, _) = geometry.sample_area(1, rng.next_2d(), 0.0);
            let (to, _) = geometry.sample_solid_angle(0, true, from.position, rng.next_2d(), 0.0).unwrap();
            let rays = [
                from.spawn_ray_to(to.position, to.position_error, 0.0),
                from.spawn_ray_to_surface(to.position, to.geometric_normal, to.position_error, 0.0),
                to.spawn_ray_to_surface(from.position, from.geometric_normal, from.position_error, 0.0),
            ];
            // At grazing angles, the chord through a small distant sphere is shorter than the rounding error of the
            // ray.
            let is_grazing = to.geometric_normal.dot(rays[0].direction).abs() < 0.1;
            assert!(
                is_grazing || rays.iter().all(|ray| intersector.test_occlusion(ray) == Occlusion::None),
                "{light}: the shadow ray to {to:?} is occluded, expected no occlusion"
            );
        }
    }
}

#[test]
fn rays_enter_and_exit_fractals() {
    for fractal in ["Menger(levels: 3)", "Mandelbulb(iterations: 4)"] {
        let fixture = GeometryFixture::new(&format!("(shape: {fractal}, rotate: (10, 20, 0))"));
        let mut rng = Rng::new(10);
        let mut entry_count = 0;
        let mut failure_count = 0;
        for _ in 0..1000 {
            let ray = make_ray_toward(
                sample_uniform_direction(&mut rng) * 300.0,
                sample_uniform_direction(&mut rng) * 0.7,
                0.0,
            );
            let Some(entry) = fixture.trace_ray(&ray) else { continue };
            let exit = fixture.trace_ray(&entry.spawn_ray(ray.direction, 0.0));
            let is_consistent = entry.geometric_normal.dot(ray.direction) < 0.0
                && fixture.trace_ray(&entry.spawn_ray(-ray.direction, 0.0)).is_none()
                && exit.is_some_and(|exit| exit.geometric_normal.dot(ray.direction) > 0.0);
            entry_count += 1;
            failure_count += u32::from(!is_consistent);
        }
        // Sphere tracing can miss a corner thinner than its minimum step.
        assert!(
            entry_count > 700 && failure_count <= entry_count / 100,
            "{fractal}: entry_count = {entry_count}, expected > 700; failure_count = {failure_count}, expected <= 1% of it"
        );
    }
}
