//! Area and solid-angle sampling of shapes, against ray tracing.

use std::f32::consts::PI;

use glam::Vec2;

use super::*;

const SHAPES: [&str; 12] = [
    "shape: Sphere(radius: 0.7)",
    "shape: Sphere(), scale: (1, 0.3, 0.6), rotate: (30, 0, 10)",
    "shape: Rectangle(size: (2, 1)), rotate: (20, 0, 0)",
    "shape: Triangle(), rotate: (60, 0, 0)",
    "shape: Box(size: (1, 0.4, 1.5)), scale: (-1, 1, 1)",
    "shape: Ring(), scale: (1, 1, 0.5), flip_normals: true",
    "shape: Cylinder(radius: 0.5, capped: false), rotate: (0, 0, 50)",
    "shape: Cone(top_radius: 0.3), scale: (0.5, 1, 0.8)",
    "shape: Cone(), rotate: (100, 0, 0)",
    "shape: Torus(radius: 0.7, segments: 24)",
    "shape: Box(size: (1, 1, 0.3)), keyframes: [(), (time: 1, rotate: (0, 90, 0), scale: (2, 0.5, 1))]",
    "shape: Water(waves: [(amplitude: 0.3, wavelength: 2)])",
];
const TIME: f32 = 0.37;
const REFERENCE_POINT: Vec3 = Vec3::new(0.9, 1.6, 1.2);

fn generate_stratified_samples(side: u32) -> impl Iterator<Item = Vec2> {
    let mut rng = Rng::new(11);
    (0..side * side).map(move |index| {
        (Vec2::new((index % side) as f32, (index / side) as f32) + rng.next_2d() * 0.999) / side as f32
    })
}

/// Returns (x, y, z, 1). Its integral over directions holds the first moments and the solid angle of the visible
/// surface.
fn compute_position_moments(point: &SurfaceInteraction) -> glam::DVec4 {
    point.position.as_dvec3().extend(1.0)
}

#[test]
fn solid_angle_sampling_matches_traced_rays_and_its_pdf() {
    for shape in SHAPES {
        let fixture = GeometryFixture::new(&format!("({shape})"));
        let geometry = fixture.buffers.as_view();
        let visible_points = generate_stratified_samples(400).filter_map(|u| {
            fixture.trace_ray(&Ray::new(REFERENCE_POINT, warp::sample_uniform_sphere(u).normalize(), TIME))
        });
        let traced_moments = visible_points.map(|point| compute_position_moments(&point)).sum::<glam::DVec4>()
            * f64::from(4.0 * PI)
            / 160_000.0;

        let mut sampled_moments = glam::DVec4::ZERO;
        for (point, pdf) in generate_stratified_samples(200)
            .filter_map(|u| geometry.sample_solid_angle(0, true, REFERENCE_POINT, u, TIME))
        {
            let hit = fixture.trace_ray(&make_ray_toward(REFERENCE_POINT, point.position, TIME));
            let Some(hit) = hit.filter(|hit| hit.position.distance(point.position) < 1e-3) else { continue };
            if hit.geometric_normal.dot(point.geometric_normal) > 0.999
                && hit.geometric_normal.dot((REFERENCE_POINT - hit.position).normalize()).abs() > 0.05
            {
                assert!(
                    (geometry.solid_angle_pdf(true, REFERENCE_POINT, &hit, TIME) / pdf - 1.0).abs() < 0.02,
                    "{shape}: solid_angle_pdf differs from the sampled pdf = {pdf} by 2% or more"
                );
            }
            sampled_moments += compute_position_moments(&point) / f64::from(pdf) / 40_000.0;
        }
        assert!(
            sampled_moments.abs_diff_eq(traced_moments, 0.015 * traced_moments.w),
            "{shape}: sampled_moments = {sampled_moments}, expected {traced_moments}"
        );
    }
}

#[test]
fn mean_reciprocal_pdf_equals_area() {
    let cases = [
        ("shape: Sphere(radius: 2), scale: 0.5", 4.0 * PI),
        ("shape: Box(size: (1, 2, 3)), scale: (2, 1, 1)", 32.0),
        ("shape: Ring(), scale: (2, 7, 3)", 4.5 * PI),
        ("shape: Cone(radius: 3, height: 4)", 24.0 * PI),
        ("shape: Cylinder(capped: false), scale: 2", 8.0 * PI),
    ];
    for (shape, area) in cases {
        let fixture = GeometryFixture::new(&format!("({shape})"));
        let mean = generate_stratified_samples(30)
            .map(|u| fixture.buffers.as_view().sample_area(0, u, 0.0).1.recip())
            .sum::<f32>()
            / 900.0;
        assert!(
            (mean / area - 1.0).abs() < 1e-4 && (fixture.instances[0].area / area - 1.0).abs() < 1e-5,
            "{shape}: mean of 1 / pdf = {mean}, instance area = {}, expected {area}",
            fixture.instances[0].area
        );
    }
}

#[test]
fn rectangle_sampling_is_affine() {
    let fixture = GeometryFixture::new("(shape: Rectangle(size: (3, 1)), rotate: (10, 20, 30))");
    let sample_position = |u: Vec2| fixture.buffers.as_view().sample_area(0, u, 0.0).0.position;
    let corner = sample_position(Vec2::ZERO);
    let across = sample_position(Vec2::X);
    let along = sample_position(Vec2::Y);
    for u in generate_stratified_samples(10) {
        assert_vector_eq(
            "position",
            sample_position(u),
            corner + (across - corner) * u.x + (along - corner) * u.y,
            1e-4,
        );
    }
}

#[test]
fn triangles_are_sampled_in_proportion_to_area() {
    let fixture = GeometryFixture::new(
        "(shape: Triangles(positions: [(0,0,0), (1,0,0), (0,1,0), (0,0,3), (2,0,0)],
          faces: [(0,0,1), (0,1,2), (0,1,4), (0,2,3), (3,3,3)]))",
    );
    let mut counts = [0; 5];
    for u in generate_stratified_samples(20).chain([Vec2::ZERO, Vec2::splat(1.0f32.next_down())]) {
        let (point, pdf) = fixture.buffers.as_view().sample_area(0, u, 0.0);
        assert!(
            point.geometric_normal.is_normalized() && point.shading_normal.is_normalized() && pdf == 0.5,
            "point = {point:?}, pdf = {pdf}, expected unit normals and pdf 0.5"
        );
        counts[point.primitive as usize] += 1;
    }
    assert_eq!(counts, [0, 101, 0, 301, 0]);
}
