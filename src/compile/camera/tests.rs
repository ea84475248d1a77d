//! Tests of camera compilation and ray generation.

use glam::{Vec2, Vec3};

use super::*;
use crate::kernel::sampling::Rng;
use crate::scene::camera::Projection::{Fisheye, Orthographic};
use crate::scene::{Crop, Filter, Keyframe};

const RESOLUTION: [u32; 2] = [80, 60];

fn build_camera_buffers(camera: scene::Camera, film: Film) -> CameraBuffers {
    camera.validate("camera").unwrap();
    build_camera(&Scene { camera, film, ..Scene::default() }, RESOLUTION).unwrap()
}

/// At the origin, looking along -Z.
fn build_base_camera() -> scene::Camera {
    scene::Camera { position: [0.0; 3], target: [0.0, 0.0, -4.0], fov: 90.0, ..Default::default() }
}

fn compute_ray_direction(camera: scene::Camera, x: f32, y: f32) -> Vec3 {
    build_camera_buffers(camera, Film::default())
        .as_view()
        .generate_ray(Vec2::new(x, y), Vec2::ZERO, 0.0)
        .unwrap()
        .ray
        .direction
}

#[track_caller]
fn assert_direction_eq(actual: Vec3, x: f32, y: f32, z: f32) {
    assert!(actual.abs_diff_eq(Vec3::new(x, y, z).normalize(), 1e-5), "{actual}");
}

fn build_orbiting_camera() -> scene::Camera {
    let keyframes = vec![Keyframe::default(), Keyframe { time: 1.0, rotate: [0.0, 90.0, 0.0], ..Keyframe::default() }];
    let shutter = scene::camera::Shutter { close: Some(1.0), ..Default::default() };
    scene::Camera { position: [0.0, 0.0, 2.0], keyframes, shutter, ..build_base_camera() }
}

#[test]
fn the_field_of_view_spans_the_chosen_axis() {
    assert_direction_eq(compute_ray_direction(build_base_camera(), 80.0, 0.0), 1.0, 0.75, -1.0);
    for (fov_axis, half) in
        [(FovAxis::Y, 30.0), (FovAxis::Smaller, 30.0), (FovAxis::Larger, 40.0), (FovAxis::Diagonal, 50.0)]
    {
        assert_direction_eq(
            compute_ray_direction(scene::Camera { fov_axis, ..build_base_camera() }, 80.0, 30.0),
            40.0,
            0.0,
            -half,
        );
    }
    assert_direction_eq(
        compute_ray_direction(scene::Camera { projection: Fisheye, fov: 180.0, ..build_base_camera() }, 80.0, 30.0),
        1.0,
        0.0,
        0.0,
    );
}

#[test]
fn matrices_follow_mitsuba_and_may_mirror() {
    let build_matrix = |x| Some([[x, 0.0, 0.0, 0.0], [0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 2.0, 0.0]]);
    assert_direction_eq(
        compute_ray_direction(scene::Camera { matrix: build_matrix(2.0), ..build_base_camera() }, 0.0, 0.0),
        1.0,
        0.75,
        1.0,
    );
    assert_direction_eq(
        compute_ray_direction(scene::Camera { matrix: build_matrix(-2.0), ..build_base_camera() }, 0.0, 0.0),
        -1.0,
        0.75,
        1.0,
    );
}

#[test]
fn any_axis_can_be_up_and_the_camera_can_look_along_it() {
    let z_up = scene::Camera { target: [0.0, 1.0, 0.0], up: [0.0, 0.0, 1.0], ..build_base_camera() };
    assert_direction_eq(compute_ray_direction(z_up, 80.0, 0.0), 1.0, 1.0, 0.75);
    assert_direction_eq(
        compute_ray_direction(scene::Camera { target: [0.0, -1.0, 0.0], ..build_base_camera() }, 80.0, 0.0),
        1.0,
        -1.0,
        -0.75,
    );
}

#[test]
fn crop_preserves_rays() {
    let cropped = build_camera_buffers(
        build_base_camera(),
        Film { crop: Some(Crop { min: [0.25, 0.5], max: [0.75, 1.0] }), ..Film::default() },
    );
    assert_eq!(cropped.resolution(), [40, 30]);
    assert_eq!(
        cropped.as_view().generate_ray(Vec2::ONE, Vec2::ZERO, 0.0).unwrap().ray.direction,
        compute_ray_direction(build_base_camera(), 21.0, 31.0)
    );
}

#[test]
fn importance_sampling_inverts_ray_generation() {
    let cameras = [
        scene::Camera { near: 0.5, far: Some(50.0), shift: [0.1, -0.2], vignetting: true, ..build_base_camera() },
        scene::Camera { aperture: 0.3, near: 0.2, ..Default::default() },
        scene::Camera { projection: Fisheye, fov: 250.0, near: 0.3, ..Default::default() },
        scene::Camera { projection: Orthographic { size: 3.0 }, near: 0.1, ..Default::default() },
        build_orbiting_camera(),
    ];
    let mut rng = Rng::new(5);
    for description in cameras {
        let buffers = build_camera_buffers(description, Film::default());
        let camera = buffers.as_view();
        for _ in 0..200 {
            let raster = rng.next_2d() * Vec2::new(80.0, 60.0);
            let lens = rng.next_2d();
            let time = rng.next_1d();
            let camera_ray = camera.generate_ray(raster, lens, time).unwrap();
            let distance = 1.0 + 5.0 * rng.next_1d();
            let point = camera_ray.ray.point_at(distance);
            let actual = camera.sample_importance(point, lens, time).unwrap();
            assert!(
                actual.raster_position.abs_diff_eq(raster, 2e-3)
                    && actual.origin.abs_diff_eq(camera_ray.ray.origin, 1e-5)
            );
            assert!(
                actual.direction.abs_diff_eq(-camera_ray.ray.direction, 1e-5)
                    && (actual.distance - distance).abs() < 1e-4
            );
            assert!((actual.weight - camera_ray.weight).abs() < 1e-5);

            let intersect_plane = |step: Vec2| {
                let ray = camera.generate_ray(raster + step, lens, time).unwrap().ray;
                ray.point_at((point - ray.origin).dot(actual.direction) / ray.direction.dot(actual.direction))
            };
            let [across, down] =
                [Vec2::X, Vec2::Y].map(|axis| 5.0 * (intersect_plane(0.1 * axis) - intersect_plane(-0.1 * axis)));
            assert!((across.cross(down).length() * actual.pixels_per_area - 1.0).abs() < 2e-3);
        }
    }
}

#[test]
fn importance_is_zero_outside_image_or_clip_range() {
    let buffers =
        build_camera_buffers(scene::Camera { near: 1.0, far: Some(3.0), ..build_base_camera() }, Film::default());
    let is_visible = |x, z| buffers.as_view().sample_importance(Vec3::new(x, 0.0, z), Vec2::ZERO, 0.0).is_some();
    assert!(is_visible(0.0, -2.0) && is_visible(2.8, -2.9));
    assert!(!is_visible(0.0, 2.0) && !is_visible(0.8, -0.9) && !is_visible(0.0, -3.1) && !is_visible(2.1, -2.0));
}

#[test]
fn thin_lens_focuses_on_target_with_cos4_vignetting() {
    let buffers =
        build_camera_buffers(scene::Camera { aperture: 0.5, vignetting: true, ..build_base_camera() }, Film::default());
    let generate_ray = |lens| buffers.as_view().generate_ray(Vec2::new(80.0, 30.0), lens, 0.0).unwrap();
    let rim = generate_ray(Vec2::new(1.0, 0.3)).ray;
    assert!((rim.origin.length() - 0.5).abs() < 1e-5);
    assert!(rim.point_at(-4.0 / rim.direction.z).abs_diff_eq(Vec3::new(4.0, 0.0, -4.0), 1e-5));
    assert!((generate_ray(Vec2::ZERO).weight - 0.25).abs() < 1e-6);
}

#[test]
fn keyframes_transform_static_and_animated_cameras() {
    let moving = build_camera_buffers(build_orbiting_camera(), Film::default());
    assert!(
        moving.as_view().is_animated()
            && moving.as_view().position_at(0.5).abs_diff_eq(Vec3::new(1.0, 0.0, 1.0) * 2f32.sqrt(), 1e-3)
    );
    let shutter = scene::camera::Shutter { open: 1.0, ..Default::default() };
    assert_direction_eq(
        compute_ray_direction(scene::Camera { shutter, ..build_orbiting_camera() }, 80.0, 0.0),
        -1.0,
        0.75,
        -1.0,
    );
}

#[test]
fn shutter_times_follow_its_shape() {
    let time = |ramp, u| Shutter { open_time: 1.0, duration: 2.0, ramp_fraction: ramp }.sample_time(u);
    for (ramp, u, expected) in
        [(0.0, 0.2, 1.4), (0.5, 0.125, 1.5), (0.5, 0.875, 2.5), (0.25, 1.0 / 6.0, 1.5), (0.25, 2.0 / 3.0, 2.25)]
    {
        assert!((time(ramp, u) - expected).abs() < 1e-6, "{ramp} {u}");
    }
}

#[test]
fn filters_have_unit_weight_and_expected_variance() {
    // The variances are the second moments of the continuous profiles.
    let cases = [
        (Filter::Box, 1.0 / 12.0),
        (Filter::Tent, 1.0 / 6.0),
        (Filter::Gaussian, 0.2486),
        (Filter::Mitchell, 1.0 / 9.0),
        (Filter::Sinc, 0.0),
    ];
    for (kind, variance) in cases {
        let filter = filter::build_filter(kind);
        let count = 200_000;
        let mut sums = glam::DVec3::ZERO;
        for index in 0..count {
            let u =
                Vec2::new((index as f32 + 0.5) / count as f32, (f64::from(index) * 0.618_033_988_75).fract() as f32);
            let (offset, weight) = filter.sample(u);
            assert!(offset.abs().max_element() <= filter.radius());
            sums += (weight * Vec3::new(1.0, offset.x, offset.y * offset.y)).as_dvec3() / f64::from(count);
        }
        assert!(sums.abs_diff_eq(glam::dvec3(1.0, 0.0, variance), 1.5e-3), "{kind:?}: {sums}");
    }
}

fn collect_lens_points(camera: scene::Camera) -> Vec<Vec2> {
    let buffers = build_camera_buffers(camera, Film::default());
    let mut rng = Rng::new(0);
    let sample_lens = |_| buffers.as_view().generate_ray(Vec2::ZERO, rng.next_2d(), 0.0).unwrap().ray.origin.truncate();
    (0..20_000).map(sample_lens).collect()
}

#[test]
fn f_number_divides_the_focal_length() {
    // On a 36 mm sensor, 90° is a focal length of 18 mm.
    let points = collect_lens_points(scene::Camera { f_number: Some(2.0), ..build_base_camera() });
    let radius = points.iter().map(|point| point.length()).fold(0.0, f32::max);
    assert!((radius - 0.0045).abs() < 1e-5, "radius = {radius}");
    assert!(scene::Camera { f_number: Some(2.0), aperture: 0.1, ..build_base_camera() }.validate("camera").is_err());
}

#[test]
fn blades_make_a_uniform_polygon() {
    for (blade_rotation, corner) in [(0.0, Vec2::Y), (90.0, Vec2::NEG_X)] {
        let camera = scene::Camera { aperture: 1.0, blades: Some(3), blade_rotation, ..build_base_camera() };
        let heights: Vec<_> = collect_lens_points(camera).iter().map(|point| point.dot(corner)).collect();
        assert!(heights.iter().all(|height| (-0.5001..=1.0001).contains(height)));
        // The part of a triangle above its centroid has 4/9 of its area.
        let upper_fraction = heights.iter().filter(|&&height| height > 0.0).count() as f32 / heights.len() as f32;
        assert!((upper_fraction - 4.0 / 9.0).abs() < 0.015, "upper_fraction = {upper_fraction}");
    }
}
