//! Tests of medium compilation and tracking.

use glam::{DVec3, Vec3};
use tempfile::TempDir;

use super::*;
use crate::kernel::math::Ray;
use crate::kernel::medium::{EquiangularDistribution, HenyeyGreenstein};
use crate::kernel::sampling::{Rng, chi_square};
use crate::scene::medium::{ColorStop, Density, Grid, NoiseDensity};
use crate::scene::{Color, Transform};

const SAMPLE_COUNT: u32 = 60_000;

fn build_medium_buffers(medium: &scene::Medium) -> MediumBuffers {
    medium.validate("medium").unwrap();
    let mut buffers = MediumBuffers::default();
    buffers.add_medium(medium).unwrap();
    buffers
}

/// Writes a `.vol` file with bounds from -1 to 1.
fn write_grid_file(directory: &TempDir, size: [u32; 3], values: &[f32]) -> Grid {
    let channels = values.len() as u32 / size.iter().product::<u32>();
    let mut bytes = b"VOL\x03".to_vec();
    bytes.extend([1, size[0], size[1], size[2], channels].iter().flat_map(|number| number.to_le_bytes()));
    bytes.extend([-1.0, -1.0, -1.0, 1.0, 1.0, 1.0].iter().chain(values).flat_map(|value: &f32| value.to_le_bytes()));
    let file = directory.path().join(format!("{}.vol", values.len()));
    std::fs::write(&file, bytes).unwrap();
    Grid { file, ..Grid::default() }
}

/// Returns the mean transmittance, and the mean weights of transmitted and of scattered distance samples.
fn estimate_transport_means(media: &Media, ray: &Ray) -> [DVec3; 3] {
    let mut rng = Rng::new(7);
    let mut sums = [DVec3::ZERO; 3];
    let throughput = Rgb::new(0.5, 1.0, 0.7);
    for trial in 0..SAMPLE_COUNT {
        sums[0] += media.estimate_transmittance(0, ray, &mut rng).as_dvec3();
        let sample = media.sample_distance(0, ray, throughput, (trial as f32 + 0.5) / SAMPLE_COUNT as f32, &mut rng);
        assert!(sample.weight.min_element() >= 0.0 && sample.weight.dot(throughput) <= 2.201, "{sample:?}");
        sums[1 + usize::from(sample.distance.is_some())] += sample.weight.as_dvec3();
    }
    sums.map(|sum| sum / f64::from(SAMPLE_COUNT))
}

#[track_caller]
fn assert_matches_beer_lambert(media: &Media, ray: &Ray, depth: [f64; 3], albedo: [f64; 3], tolerance: f64) {
    let transmittance = (-DVec3::from(depth)).exp();
    let expected = [transmittance, transmittance, (1.0 - transmittance) * DVec3::from(albedo)];
    let actual = estimate_transport_means(media, ray);
    assert!((0..3).all(|i| actual[i].abs_diff_eq(expected[i], tolerance)), "{actual:?} should be {expected:?}");
}

fn build_x_axis_ray() -> Ray {
    Ray::new(Vec3::new(-3.0, 0.4, 0.6), Vec3::X, 0.0)
}

#[test]
fn homogeneous_medium_matches_beer_lambert_per_channel() {
    let ray = build_x_axis_ray().with_t_max(0.5);
    let chromatic = build_medium_buffers(&scene::Medium::uniform([0.05, 0.5, 2.0], [0.05, 0.5, 8.0], 0.0));
    assert_matches_beer_lambert(&chromatic.as_view(), &ray, [0.05, 0.5, 5.0], [0.5, 0.5, 0.8], 3e-4);
    let grey_scattering = build_medium_buffers(&scene::Medium::uniform([0.0, 1.0, 3.0], [1.0; 3], 0.0));
    assert_matches_beer_lambert(&grey_scattering.as_view(), &ray, [0.5, 1.0, 2.0], [1.0, 0.5, 0.25], 3e-4);
}

#[test]
fn zero_extinction_channel_is_transmitted_over_infinite_distance() {
    let medium = build_medium_buffers(&scene::Medium::uniform([0.0, 1.0, 1.0], [0.0, 3.0, 0.0], 0.0));
    assert_matches_beer_lambert(
        &medium.as_view(),
        &build_x_axis_ray(),
        [0.0, f64::INFINITY, f64::INFINITY],
        [0.0, 0.75, 0.0],
        3e-4,
    );
}

#[test]
fn tracking_a_ramp_matches_its_integral_at_any_scale() {
    let directory = TempDir::new().unwrap();
    let ramp: Vec<f32> = (0..16).map(|x| x as f32 / 15.0).collect();
    for scale in [1e-3, 1.0, 1e3] {
        let transform = Transform { scale: scale.into(), ..Transform::default() };
        let density = Some(Density::Grid(Grid { transform, ..write_grid_file(&directory, [16, 1, 1], &ramp) }));
        let uniform = scene::Medium::uniform([0.0, 0.5, 1.0], [0.0, 0.5, 3.0], 0.0);
        let medium = build_medium_buffers(&scene::Medium { density, scale: 1.0 / scale as f32, ..uniform });
        let ray = Ray { origin: build_x_axis_ray().origin * scale as f32, ..build_x_axis_ray() };
        assert_matches_beer_lambert(&medium.as_view(), &ray, [0.0, 0.5, 2.0], [0.0, 0.5, 0.75], 0.008);
    }
}

#[test]
fn colour_grids_and_file_bounds_are_honoured() {
    let directory = TempDir::new().unwrap();
    let density = Grid {
        use_file_bounds: true,
        nearest: true,
        ..write_grid_file(&directory, [2, 1, 1], &[1.0, 0.0, -5.0, 0.0, 2.0, 0.0])
    };
    let albedo = Some(write_grid_file(&directory, [1, 1, 1], &[0.2, 0.9, 0.5]));
    let medium = build_medium_buffers(&scene::Medium {
        density: Some(Density::Grid(density)),
        albedo: albedo.clone(),
        ..Default::default()
    });
    assert_matches_beer_lambert(&medium.as_view(), &build_x_axis_ray(), [1.0, 2.0, 0.0], [0.2, 0.9, 0.5], 0.008);
    let only_albedo =
        build_medium_buffers(&scene::Medium { albedo, ..scene::Medium::uniform([1.0; 3], [0.0; 3], 0.0) });
    assert!(only_albedo.as_view().is_scattering(0));
    assert_matches_beer_lambert(
        &only_albedo.as_view(),
        &build_x_axis_ray().with_t_max(1.0),
        [1.0; 3],
        [0.2, 0.9, 0.5],
        3e-4,
    );
}

#[test]
fn color_map_resolves_a_band_between_two_voxels() {
    let directory = TempDir::new().unwrap();
    let stop = |value, opacity| ColorStop { value, opacity, color: Color::new(0.9, 0.5, 0.1) };
    let medium = build_medium_buffers(&scene::Medium {
        density: Some(Density::Grid(write_grid_file(&directory, [2, 1, 1], &[-1.0, 1.0]))),
        color_map: vec![stop(-0.4, 0.0), stop(0.0, 10.0), stop(0.4, 0.0)],
        ..Default::default()
    });
    assert_matches_beer_lambert(&medium.as_view(), &build_x_axis_ray(), [1.0; 3], [0.9, 0.5, 0.1], 0.008);
}

#[test]
fn noise_tracking_matches_ray_marching() {
    let density = Some(Density::Noise(NoiseDensity { coverage: 0.7, fade: 0.3, ..NoiseDensity::default() }));
    let buffers = build_medium_buffers(&scene::Medium { density, scale: 9.0, ..Default::default() });
    let media = buffers.as_view();
    for origin in [Vec3::new(2.0, 1.3, -0.4), Vec3::new(0.4, 0.3, 0.7)] {
        let ray = Ray::new(origin, (Vec3::splat(0.52) - origin).normalize(), 0.0);
        let depth: f64 =
            (0..8000).map(|i| f64::from(media.eval_sigma_s(0, ray.point_at((i as f32 + 0.5) * 5e-4)).x) * 5e-4).sum();
        assert!(depth > 0.1);
        assert_matches_beer_lambert(&media, &ray, [depth; 3], [1.0; 3], 0.008);
    }
}

#[test]
fn noise_respects_bounds_and_coverage() {
    let mut rng = Rng::new(3);
    let mut point = || rng.next_2d().extend(rng.next_1d());
    for coverage in [0.2, 0.5, 0.8] {
        let noise = compile_noise(&NoiseDensity { coverage, frequency: 12.0, ..NoiseDensity::default() });
        let mut filled = 0.0;
        for _ in 0..4000 {
            let low = point();
            let size = point() * 0.03;
            let (min, max) = noise.compute_value_bounds(low, low + size);
            let value = noise.eval(low + size * point());
            assert!(min - 1e-4 <= value && value <= max + 1e-4);
            filled += f32::from(value > 0.0) / 4000.0;
        }
        assert!((filled - coverage).abs() < 0.06, "{filled} for {coverage}");
    }
}

#[test]
fn equiangular_samples_match_pdf() {
    for (center, t_max) in
        [(Vec3::new(2.0, 0.1, 0.0), 5.0), (Vec3::NEG_X, 3.0), (Vec3::ONE, f32::INFINITY), (Vec3::X * 4.0, 1.0)]
    {
        let distribution =
            EquiangularDistribution::new(&Ray::new(Vec3::ZERO, Vec3::X, 0.0).with_t_max(t_max), center, 0.0);
        for u in [0.1, 0.5, 0.9] {
            let step = distribution.sample(u).0 / 4000.0;
            let mass: f32 = (0..4000).map(|i| distribution.pdf((i as f32 + 0.5) * step) * step).sum();
            assert!((mass - u).abs() < 1e-3, "{mass} for {u} and {center}");
        }
        assert!(distribution.sample(0.999_999).0 <= t_max);
    }
}

#[test]
fn presets_are_valid_and_can_be_adjusted() {
    for name in scene::Medium::preset_names() {
        scene::Medium::preset(&name.to_uppercase()).unwrap().validate(name).unwrap();
    }
    let adjusted =
        scene::Medium { preset: Some("pool".into()), scattering: Some(0.5.into()), scale: 2.0, ..Default::default() };
    assert_eq!(adjusted.coefficients(), ([0.551, 0.113, 0.01958], [1.0; 3], 0.0));
    let misspelt = scene::Medium { preset: Some("pol".into()), ..Default::default() };
    assert_eq!(misspelt.validate("media.a").unwrap_err().path, "media.a.preset");
}

#[test]
fn the_phase_function_is_sampled_exactly_and_has_its_mean_cosine() {
    let direction = Vec3::new(1.0, -2.0, 2.0) / 3.0;
    for anisotropy in [-0.7, 0.0, 1e-6, 0.5, 0.924] {
        let phase = HenyeyGreenstein { anisotropy };
        let mut rng = Rng::new(1);
        chi_square::assert_directions_match_pdf(
            "phase",
            |rng| Some(phase.sample(direction, rng.next_2d())),
            |wi| phase.eval(wi.dot(direction)),
        );
        let mean = (0..SAMPLE_COUNT).map(|_| phase.sample(direction, rng.next_2d()).dot(direction)).sum::<f32>()
            / SAMPLE_COUNT as f32;
        assert!((mean - anisotropy).abs() < 0.01);
    }
}

#[test]
fn sea_water_phase_function_has_its_backscatter_and_forward_peak() {
    let direction = Vec3::new(1.0, -2.0, 2.0) / 3.0;
    // The fraction of the light that is deflected by less than `degrees`, by the midpoint rule.
    let integrate = |phase: &PhaseFunction, degrees: f32| {
        let step = degrees.to_radians() / 4000.0;
        let eval_ring = |angle: f32| std::f32::consts::TAU * angle.sin() * phase.eval(angle.cos()) * step;
        (0..4000).map(|index| eval_ring((index as f32 + 0.5) * step)).sum::<f32>()
    };
    for backscatter in [0.005, 0.02, 0.2, 0.5] {
        let phase = sea_water::build_phase_function(backscatter);
        assert!((integrate(&phase, 90.0) + backscatter - 1.0).abs() < 5e-4, "backscatter = {backscatter}");
        let mut rng = Rng::new(1);
        let cosines: Vec<f32> =
            (0..SAMPLE_COUNT).map(|_| phase.sample(direction, rng.next_2d()).dot(direction)).collect();
        for degrees in [1f32, 10.0, 45.0, 120.0] {
            let sampled = cosines.iter().filter(|&&cosine| cosine > degrees.to_radians().cos()).count() as f32;
            assert!(
                (sampled / SAMPLE_COUNT as f32 - integrate(&phase, degrees)).abs() < 0.007,
                "{backscatter}, {degrees}"
            );
        }
    }
    // Petzold's integrals for San Diego Harbor.
    for (degrees, expected) in [(1.585, 0.301), (6.31, 0.561), (15.0, 0.750), (45.0, 0.928)] {
        assert!((integrate(&sea_water::build_phase_function(0.02), degrees) - expected).abs() < 0.015, "{degrees}");
    }
}

#[test]
fn anisotropy_replaces_the_phase_function_of_a_jerlov_preset() {
    let build_phase_function = |text: &str| {
        let mut buffers = MediumBuffers::default();
        buffers.add_medium(&ron::from_str(text).unwrap()).unwrap();
        *buffers.as_view().get_phase_function(0)
    };
    assert!(build_phase_function(r#"(preset: Some("jerlov_ii"))"#).eval(1.0) > 100.0);
    let replaced = build_phase_function(r#"(preset: Some("jerlov_ii"), anisotropy: Some(0.5))"#);
    assert_eq!(replaced, PhaseFunction::from_anisotropy(0.5));
}

#[test]
fn excessive_optical_depth_is_rejected() {
    let density = Some(Density::Noise(NoiseDensity::default()));
    let error =
        MediumBuffers::default().add_medium(&scene::Medium { density, scale: 1e20, ..Default::default() }).unwrap_err();
    assert!(error.to_string().contains("mean free paths"), "{error}");
}
