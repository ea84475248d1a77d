//! Tests of the synthesised waves and of their mesh.

use std::collections::HashMap;
use std::f64::consts::TAU;

use glam::{DAffine3, DVec2, Vec2, Vec3, Vec3Swizzles};

use super::ocean::build_ocean_field;
use super::spectrum::WindSpectrum;
use super::*;
use crate::kernel::sampling::Rng;
use crate::kernel::shape::WaveSample;
use crate::scene::{Camera, Ocean, Scene, Swell, Water, Wind};

const POINT_COUNT: u32 = 20_000;

fn build_field(ocean: &Ocean, time: f32) -> WaveField {
    build_ocean_field(ocean, DVec2::ZERO, [time; 2])
}

fn eval_field(field: &WaveField, position: Vec2) -> WaveSample {
    let mut sum = WaveSample::default();
    field.bands.iter().for_each(|band| sum.add_weighted(&band.eval(&field.texels, position, 0.0), 1.0));
    sum
}

/// Returns the mean of `eval` over random points of a square of 4 km.
fn average_over_surface(eval: impl Fn(Vec2) -> f32) -> f64 {
    let mut rng = Rng::new(1);
    (0..POINT_COUNT).map(|_| f64::from(eval(4000.0 * (rng.next_2d() - 0.5)))).sum::<f64>() / f64::from(POINT_COUNT)
}

fn measure_significant_height(field: &WaveField) -> f64 {
    4.0 * average_over_surface(|position| eval_field(field, position).value.y.powi(2)).sqrt()
}

#[track_caller]
fn assert_relative_eq(label: impl std::fmt::Debug, measured: f64, expected: f64, tolerance: f64) {
    assert!((measured / expected - 1.0).abs() < tolerance, "{label:?}: measured {measured}, expected {expected}");
}

#[test]
fn significant_wave_height_matches_the_spectrum() {
    // A fully developed sea has Hs = 0.26 U² / g, and a young one Hs = 0.0016 U sqrt(fetch / g) by JONSWAP.
    for (wind_speed, fetch, empirical_height) in [(10.0, 1e7, 2.65), (12.0, 1e4, 0.613)] {
        let ocean = Ocean { wind_speed, fetch, direction: 30.0, ..Ocean::default() };
        let spectrum = WindSpectrum::new(&ocean).unwrap();
        let eval_polar_cell = |index: u32| {
            let wave_number = 0.005 * (0.02 * f64::from(index / 32)).exp();
            let direction = DVec2::from_angle(TAU * f64::from(index % 32) / 32.0);
            spectrum.eval(direction * wave_number) * wave_number.powi(2) * 0.02 * TAU / 32.0
        };
        let expected = 4.0 * (0..32 * 500).map(eval_polar_cell).sum::<f64>().sqrt();
        let measured = measure_significant_height(&build_field(&ocean, 3.0));
        assert_relative_eq(&ocean, measured, expected, 0.02);
        assert_relative_eq(&ocean, measured, empirical_height, 0.15);
    }
}

#[test]
fn slope_variance_matches_cox_and_munk() {
    for wind_speed in [1.5, 3.0, 7.0, 12.0] {
        let field = build_field(&Ocean { wind_speed, fetch: 1e6, ..Ocean::default() }, 0.0);
        let residual = field.surface.residual_covariance.as_dvec3();
        let along = residual.x + average_over_surface(|position| eval_field(&field, position).x_derivative.y.powi(2));
        let across = residual.y + average_over_surface(|position| eval_field(&field, position).z_derivative.y.powi(2));
        let declared: Vec3 = field.bands.iter().map(|band| band.slope_covariance).sum();
        assert_relative_eq(wind_speed, along, f64::from(declared.x) + residual.x, 0.03);
        assert_relative_eq(wind_speed, along + across, 0.003 + 0.00512 * f64::from(wind_speed), 0.04);
        assert!(along > 1.2 * across, "wind_speed = {wind_speed}: along = {along}, across = {across}");
    }
}

#[test]
fn swell_has_its_height_and_travels_by_the_dispersion_relation() {
    // The phase speed is sqrt(g tanh(k depth) / k).
    for (depth, phase_speed) in [(None, 8.835), (Some(2.0), 4.384)] {
        let swell = Some(Swell { height: 1.5, wavelength: 50.0, direction: 90.0 });
        let ocean = Ocean { wind_speed: 0.0, swell, depth, ..Ocean::default() };
        let [start, end] = [0.0, 1.0].map(|time| build_field(&ocean, time));
        assert_relative_eq(depth, measure_significant_height(&start), 1.5, 0.02);
        let correlate = |distance: f32| {
            let eval_height = |field, position| eval_field(field, position).value.y;
            average_over_surface(|point| eval_height(&start, point) * eval_height(&end, point + Vec2::Y * distance))
        };
        let distance = f64::atan2(correlate(12.5), correlate(0.0)) * 50.0 / TAU;
        assert_relative_eq(depth, distance, phase_speed, 0.04);
    }
}

#[test]
fn crests_are_compressed_and_carry_the_foam() {
    let field = build_field(&Ocean { wind_speed: 15.0, ..Ocean::default() }, 0.0);
    let has_foam = |position| f32::from(eval_field(&field, position).value.w > field.surface.foam_threshold);
    let coverage = average_over_surface(has_foam);
    assert_relative_eq("coverage", coverage, 3.84e-6 * 15f64.powf(3.41), 0.15);
    let foam_height = average_over_surface(|point| has_foam(point) * eval_field(&field, point).value.y) / coverage;
    assert!(foam_height > field.height_variance.sqrt(), "foam_height = {foam_height}");
    let eval_stretch_times_height = |position| {
        let sample = eval_field(&field, position);
        (sample.x_derivative.x + sample.z_derivative.z) * sample.value.y
    };
    assert!(average_over_surface(eval_stretch_times_height) < -0.02);
}

#[test]
fn waves_do_not_depend_on_the_origin() {
    let origin = DVec2::new(2048.0, -1024.0);
    let ocean = Ocean::default();
    let water = Water { wind: Some(Wind::default()), ..Water::default() };
    let build_fields =
        |origin| [build_ocean_field(&ocean, origin, [2.0; 2]), water::build_water_field(&water, origin, [2.0; 2])];
    for (unshifted, shifted) in build_fields(DVec2::ZERO).iter().zip(&build_fields(origin)) {
        let position = Vec2::new(3.0, 5.0);
        let difference = eval_field(shifted, position).value - eval_field(unshifted, position + origin.as_vec2()).value;
        assert!(difference.truncate().length() < 2e-4, "difference = {difference}");
    }
}

fn build_mesh(shape: &Shape, camera: Camera) -> TriangleMesh {
    let mut scene = Scene { camera, ..Scene::default() };
    scene.film.size = [160, 90];
    build_wave_surface(shape, &WaveView::new(&scene, DAffine3::IDENTITY).unwrap(), [0.0; 2]).unwrap().0
}

#[test]
fn mesh_has_no_cracks_and_covers_its_rectangle() {
    let strip = Water { size: [700.0, 90.0], wind: Some(Wind::default()), ..Water::default() };
    let cameras = [
        "(position: (3, 2, 1), target: (0, 1, -9), fov: 20)",
        "(position: (0, -1, 0), target: (1, 0, 1), fov: 300, projection: Fisheye)",
        "(position: (0, 9, 0), target: (1, 5, 9), projection: Orthographic(size: 20))",
    ];
    for camera in cameras {
        let mesh = build_mesh(&Shape::Water(strip.clone()), ron::from_str(camera).unwrap());
        let mut edge_counts = HashMap::new();
        for (start, end) in mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
            *edge_counts.entry([start.min(end), start.max(end)]).or_insert(0) += if start < end { 1 } else { -1 };
        }
        let get_length = |[start, end]: [u32; 2]| {
            f64::from(mesh.positions[start as usize].xz().distance(mesh.positions[end as usize].xz()))
        };
        let open_length = edge_counts.into_iter().filter(|&(_, count)| count != 0).map(|(edge, _)| get_length(edge));
        assert!(mesh.triangles.len() > 2000, "{camera}");
        assert_relative_eq(camera, open_length.sum(), 2.0 * (700.0 + 90.0), 1e-6);
    }
}

#[test]
fn mesh_changes_continuously_with_the_camera() {
    let shape = Shape::Ocean(Ocean::default());
    let [before, after] = [0.0, 0.002]
        .map(|x| build_mesh(&shape, Camera { position: [x, 2.0, 0.0], target: [x, 0.0, -9.0], ..Camera::default() }));
    // The texture coordinates are the rest positions, which are exact.
    let get_key = |uv: Vec2| (uv + 0.0).to_array().map(f32::to_bits);
    let get_old_edge_midpoint = |&[_, a, b]: &[u32; 3]| {
        let [a, b] = [a as usize, b as usize];
        (get_key(before.uvs[a].midpoint(before.uvs[b])), before.positions[a].midpoint(before.positions[b]))
    };
    let midpoints: HashMap<_, _> = before.triangles.iter().map(get_old_edge_midpoint).collect();
    let vertices: HashMap<_, _> = before.uvs.iter().map(|&uv| get_key(uv)).zip(&before.positions).collect();
    let mut new_vertex_count = 0;
    for (&uv, position) in after.uvs.iter().zip(&after.positions) {
        let old_position = vertices.get(&get_key(uv)).copied().unwrap_or_else(|| {
            new_vertex_count += 1;
            &midpoints[&get_key(uv)]
        });
        assert!((position.y - old_position.y).abs() < 3e-4, "the vertex at {old_position} moved to {position}");
    }
    assert!(new_vertex_count > 0);
}
