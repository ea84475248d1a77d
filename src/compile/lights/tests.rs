//! Tests of light compilation and sampling.

use std::f32::consts::{PI, TAU};

use glam::{DVec3, Vec2, Vec3};
use tempfile::TempDir;

use super::*;
use crate::compile::geometry::{GeometryBuffers, flatten_scene};
use crate::formats::parse_ron;
use crate::kernel::light::{EmissionSample, LightSample};
use crate::kernel::math::Ray;
use crate::kernel::sampling::{Rng, Sampler, SamplerKind, chi_square, warp};
use crate::kernel::shape::ObjectBindings;

struct LightFixture {
    geometry: GeometryBuffers,
    materials: MaterialBuffers,
    lights: LightBuffers,
}

impl LightFixture {
    /// `fields` are those of a scene, whose files are in `directory`.
    fn try_new(fields: &str, directory: &std::path::Path) -> Result<Self, CompileError> {
        let scene = parse_ron(&format!("({fields})"), directory).unwrap().scene;
        let instances = flatten_scene(&scene)?;
        let bindings: Vec<_> = assign_light_indices(&instances)
            .into_iter()
            .map(|light| ObjectBindings { light, ..ObjectBindings::default() })
            .collect();
        let geometry = GeometryBuffers::build(&instances, &bindings, &vec![false; instances.len()]);
        let mut materials = MaterialBuffers::default();
        let buffers = LightBuffers::build(&scene, &instances, geometry.as_view(), &mut materials)?;
        Ok(Self { geometry, materials, lights: buffers })
    }

    fn new(fields: &str) -> Self {
        Self::try_new(fields, ".".as_ref()).unwrap()
    }

    /// `light` may name the file `map.pfm`.
    fn with_environment_map(
        light: &str,
        [width, height]: [u32; 2],
        texel: impl Fn(u32, u32) -> f32,
    ) -> Result<Self, CompileError> {
        let directory = TempDir::new().unwrap();
        let mut bytes = format!("Pf\n{width} {height}\n-1.0\n").into_bytes();
        bytes.extend((0..width * height).flat_map(|i| texel(i % width, height - 1 - i / width).to_le_bytes()));
        std::fs::write(directory.path().join("map.pfm"), bytes).unwrap();
        Self::try_new(&format!("lights: [{light}]"), directory.path())
    }

    fn as_view(&self) -> Lights<'_> {
        self.lights.as_view(self.geometry.as_view(), self.materials.as_view().textures)
    }

    /// Estimates irradiance in the green channel by light sampling alone.
    fn estimate_irradiance(&self, position: Vec3, normal: Vec3) -> f32 {
        const SAMPLE_COUNT: u64 = 1 << 15;
        let lights = self.as_view();
        let estimate = |index| {
            let u = Sampler::new(SamplerKind::Sobol, 1, 1, index).get_4d(0);
            let sample = lights.sample(position, normal, u.z, Vec2::new(u.x, u.y), 0.0)?;
            Some(f64::from(sample.radiance.y * sample.direction.dot(normal).max(0.0) / sample.pdf))
        };
        ((0..SAMPLE_COUNT).filter_map(estimate).sum::<f64>() / SAMPLE_COUNT as f64) as f32
    }
}

fn sample_light(lights: &Lights, position: Vec3, rng: &mut Rng) -> Option<LightSample> {
    lights.sample(position, Vec3::Y, rng.next_1d(), rng.next_2d(), 0.0)
}

#[track_caller]
fn assert_relative_eq(actual: f32, expected: f32, tolerance: f32) {
    assert!((actual - expected).abs() <= tolerance * expected, "{actual} should be {expected}");
}

const ENVIRONMENT_LIGHT_RON: &str = r#"Environment(file: "map.pfm")"#;

#[test]
fn irradiance_matches_analytic_value_for_each_light_kind() {
    let disc = "shape: Disc(radius: 1), position: (0, 2, 0), emission: 1";
    let cases = [
        (format!("objects: [({disc}, rotate: (180, 0, 0))]"), PI / 5.0),
        (format!("objects: [({disc}, emits_both_sides: true)]"), PI / 5.0),
        (format!("objects: [({disc})]"), 0.0),
        ("objects: [(position: (0, 2, 0), emission: Checker(a: 0, b: 2, scale: 64))]".into(), PI / 4.0),
        ("objects: [(emission: 0), (position: (0, 2, 0), emission: 2, emission_scale: 3)]".into(), 1.5 * PI),
        ("lights: [Point(position: (0, 3, 4), intensity: 25)]".into(), 0.6),
        ("lights: [Spot(position: (0, 1, 0), target: (1, 0, 0), beam: 40, cutoff: 60)]".into(), 0.75),
        ("lights: [Spot(position: (0, 2, 0), cutoff: 0.01)]".into(), 0.25),
        ("lights: [Sun(direction: (0, 3, 4), irradiance: 2, angle: 0)]".into(), 1.2),
        (
            "lights: [Sun(irradiance: 2, angle: 0.005), Sun(irradiance: 1, angle: 170), Point(position: (0, 1, 0))]"
                .into(),
            4.0,
        ),
    ];
    for (fields, expected) in cases {
        assert_relative_eq(LightFixture::new(&fields).estimate_irradiance(Vec3::ZERO, Vec3::Y), expected, 5e-3);
    }
}

#[test]
fn emission_matches_reported_power_and_bounds() {
    let fixture = LightFixture::new(
        "objects: [(shape: Rectangle(), rotate: (30, 50, 0), scale: (-1, 1, 2), emission: 1),
                   (shape: Disc(), rotate: (70, 0, 0), scale: (1, -1, 1), flip_normals: true, emission: 1),
                   (shape: Triangle(), rotate: (10, 20, 30), flip_normals: true, emission: 1),
                   (shape: Box(), emission: 1), (shape: Disc(), emission: 1, emits_both_sides: true)],
         lights: [Point(), Spot(cutoff: 50)]",
    );
    let lights = fixture.as_view();
    let mut rng = Rng::new(2);
    for light in 0..lights.light_count() {
        let info = lights.get_info(light);
        let mut power = 0.0;
        assert_eq!(lights.clip_ray(light, &Ray::new(2.0 * Vec3::Y, Vec3::X, 0.0)).is_none(), light == 6);
        for index in 0..8192 {
            let Some(EmissionSample::Local { interaction: point, pdf_area, is_delta }) =
                lights.sample_emission(light, rng.next_2d(), None, 0.0)
            else {
                panic!()
            };
            let direction = warp::sample_uniform_sphere(Vec2::new(
                (index as f32 + 0.5) / 8192.0,
                (index as f32 * 0.618_034).fract(),
            ));
            let surface = lights.eval_emitted_radiance(light, &point, direction, 0.0)
                * point.geometric_normal.dot(direction).abs();
            let intensity = if is_delta { lights.eval_intensity(light, direction, 0.0) } else { surface / pdf_area };
            assert!(point.position.distance(info.center) <= info.radius * 1.0001);
            assert!(
                intensity.x == 0.0
                    || lights.clip_ray(light, &Ray::new(point.position + direction, direction, 0.0)).is_some(),
                "light {light}"
            );
            power += intensity.x / (warp::uniform_sphere_pdf() * 8192.0);
        }
        assert_relative_eq(power, info.power, 0.04);
    }
}

#[test]
fn area_light_samples_match_pdf() {
    let fixture = LightFixture::new(
        "objects: [(position: (1, 2, 0), emission: 3),
                   (shape: Disc(), position: (-2, 1, 0), rotate: (0, 0, -120), emission: 1)]",
    );
    let lights = fixture.as_view();
    let pdf = |direction| {
        let ray = Ray::new(Vec3::ZERO, direction, 0.0);
        let point = |hit| lights.geometry.compute_interaction(&ray, &hit);
        let light_pdf = |light| {
            Some(
                lights.selection_pmf(light, Vec3::ZERO, Vec3::Y)
                    * lights.area_light_pdf(light, Vec3::ZERO, &point(lights.geometry.intersect(light, &ray)?), 0.0),
            )
        };
        (0..2).filter_map(light_pdf).sum()
    };
    chi_square::assert_directions_match_pdf(
        "area lights",
        |rng| Some(sample_light(&lights, Vec3::ZERO, rng)?.direction),
        pdf,
    );
}

#[test]
fn distant_light_samples_match_pdf() {
    let rotated_lights =
        r#"Environment(file: "map.pfm", transform: (rotate: (20, 70, 0), scale: (-1, 1, 1))), Sun(angle: 60)"#;
    let fixtures =
        [
            LightFixture::with_environment_map(rotated_lights, [7, 5], |x, y| ((x * 5 + y * 3) % 4) as f32).unwrap(),
            LightFixture::with_environment_map(ENVIRONMENT_LIGHT_RON, [16, 8], |x, y| {
                if (x, y) == (0, 3) { 100.0 } else { 0.1 }
            })
            .unwrap(),
            LightFixture::new("lights: [Daylight(angle: 40, up: (0, 0, 1))]"),
        ];
    for fixture in fixtures {
        let lights = fixture.as_view();
        let pdf = |direction| {
            lights
                .distant_lights()
                .iter()
                .map(|&light| {
                    lights.selection_pmf(light, Vec3::ZERO, Vec3::Y)
                        * lights.eval_distant_light(light, Vec3::ZERO, direction, 0.0).pdf
                })
                .sum()
        };
        chi_square::assert_directions_match_pdf(
            "distant lights",
            |rng| Some(sample_light(&lights, Vec3::ZERO, rng)?.direction),
            pdf,
        );
        let mut rng = Rng::new(1);
        for sample in (0..500).filter_map(|_| sample_light(&lights, Vec3::ZERO, &mut rng)) {
            assert!(
                lights
                    .eval_distant_light(sample.light, Vec3::ZERO, sample.direction, 0.0)
                    .radiance
                    .abs_diff_eq(sample.radiance, 5e-3)
            );
        }
    }
}

#[test]
fn small_sun_evaluation_matches_sampling() {
    let fixture = LightFixture::new("lights: [Sun(direction: (1, 2, 3), angle: 0.02)]");
    let lights = fixture.as_view();
    let mut rng = Rng::new(1);
    let wider = crate::kernel::light::SunLight::new(lights.get_info(0).axis, Rgb::ONE, 0.02f32.to_radians());
    let hits = |direction| lights.eval_distant_light(0, Vec3::ZERO, direction, 0.0).radiance != Rgb::ZERO;
    let around = |_: &u32| hits(wider.frame.to_world(warp::sample_uniform_cone(rng.next_2d(), wider.one_minus_cos)));
    assert_relative_eq((0..40_000).filter(around).count() as f32, 10_000.0, 0.03);
    assert!(
        (0..10_000).filter(|_| hits(sample_light(&lights, Vec3::ZERO, &mut rng).unwrap().direction)).count() > 9980
    );
}

#[test]
fn environment_texel_directions_match_mitsuba() {
    for (column, row) in [(5, 2), (0, 3), (15, 4), (3, 0), (9, 7)] {
        let fixture = LightFixture::with_environment_map(ENVIRONMENT_LIGHT_RON, [16, 8], |x, y| {
            if (x, y) == (column, row) { 1e6 } else { 0.0 }
        })
        .unwrap();
        let direction = |x: f32, y: f32| {
            let around = TAU * (column as f32 + 0.5 + x) / 16.0;
            let down = PI * (row as f32 + y) / 7.0;
            (Vec3::new(around.sin() * down.sin(), down.cos(), -around.cos() * down.sin()), down.sin().max(0.0))
        };
        let normal = direction(0.0, 0.0).0;
        let mut expected = 0.0;
        for (x, y) in (0..10_000).map(|i| ((i % 100) as f32 / 50.0 - 0.99, (i / 100) as f32 / 50.0 - 0.99)) {
            let (direction, sin) = direction(x, y);
            expected += (1.0 - x.abs()) * (1.0 - y.abs()) * direction.dot(normal) * sin * (TAU / 800.0) * (PI / 350.0);
        }
        assert_relative_eq(fixture.estimate_irradiance(Vec3::ZERO, normal), 1e6 * expected, 2e-3);
        assert!(fixture.as_view().get_info(0).axis.abs_diff_eq(normal, 1e-5));
    }
}

#[test]
fn degenerate_maps_load_and_non_finite_maps_are_rejected() {
    assert_relative_eq(
        LightFixture::with_environment_map(ENVIRONMENT_LIGHT_RON, [1, 1], |_, _| 2.0)
            .unwrap()
            .estimate_irradiance(Vec3::ZERO, Vec3::X),
        TAU,
        2e-3,
    );
    for non_positive in [0.0, -1.0] {
        assert_eq!(
            LightFixture::with_environment_map(ENVIRONMENT_LIGHT_RON, [4, 2], |_, _| non_positive)
                .unwrap()
                .as_view()
                .light_count(),
            0
        );
    }
    for non_finite in [f32::NAN, f32::INFINITY] {
        let message = LightFixture::with_environment_map(ENVIRONMENT_LIGHT_RON, [4, 2], |x, y| {
            if (x, y) == (2, 1) { non_finite } else { 1.0 }
        })
        .err()
        .unwrap()
        .to_string();
        assert!(message.contains("map.pfm") && message.contains("(2, 1)"), "{message}");
    }
}

#[test]
fn skies_and_backdrops_are_visible_but_not_sampled() {
    let lights = r#"Sky(radiance: 2), Backdrop(file: "map.pfm", mapping: Cylindrical)"#;
    let fixture = LightFixture::with_environment_map(lights, [8, 2], |_, y| y as f32).unwrap();
    let lights = fixture.as_view();
    assert!(sample_light(&lights, Vec3::ZERO, &mut Rng::new(1)).is_none() && !lights.get_info(0).emits_photons);
    assert_eq!(
        (lights.distant_lights(), lights.eval_distant_light(0, Vec3::ZERO, Vec3::X, 0.0).radiance),
        (&[0][..], Rgb::splat(2.0))
    );
    assert_eq!(lights.eval_distant_light(0, Vec3::ZERO, Vec3::Y, 0.0).pdf, 0.0);
    assert_relative_eq(lights.eval_backdrop(Vec3::new(1.0, PI / 8.0, 0.0).normalize()).unwrap().x, 0.25, 1e-4);
    assert_eq!(lights.eval_backdrop(Vec3::NEG_Y), Some(Rgb::ONE));
}

#[test]
fn daylight_peak_is_near_the_sun_for_any_up_axis() {
    let fixture = LightFixture::new("lights: [Daylight(direction: (-3, 1, 2), up: (0, 0, 1), turbidity: 4)]");
    assert!(fixture.as_view().get_info(1).axis.dot(fixture.as_view().get_info(0).axis) > 0.99);
}

#[test]
fn environment_selection_pmf_grows_with_nonuniformity() {
    let selection_pmf = |texel: fn(u32, u32) -> f32| {
        let fixture =
            LightFixture::with_environment_map(&format!("{ENVIRONMENT_LIGHT_RON}, Sun(irradiance: 6)"), [16, 8], texel)
                .unwrap();
        assert_relative_eq(fixture.as_view().get_info(0).power, 4.0 * PI, 0.05);
        fixture.as_view().selection_pmf(0, Vec3::ZERO, Vec3::Y)
    };
    assert!(selection_pmf(|_, _| 1.0) < 0.1 && selection_pmf(|x, y| if (x, y) == (2, 3) { 76.0 } else { 0.0 }) > 0.45);
}

#[test]
fn keyframes_transform_local_and_distant_lights() {
    let turn = "keyframes: [(time: 0), (time: 1, rotate: (0, 0, 180))]";
    let fixture = LightFixture::new(&format!(
        "camera: (shutter: (close: 1)),
         lights: [Spot(position: (2, 0, 0), {turn}), Sun(direction: (1, 0, 0), angle: 0, {turn})]"
    ));
    let lights = fixture.as_view();
    let time = 0.5;
    for light in 0..2 {
        let sample = lights.sample_incident_radiance(light, Vec3::ZERO, Vec2::ZERO, time).unwrap();
        assert!(sample.direction.abs_diff_eq(Vec3::Y, 1e-4) && lights.selection_pmf(light, Vec3::ZERO, Vec3::Y) > 0.0);
    }
    assert!(lights.get_info(0).radius >= 2.0);
    let later = LightFixture::new(&format!("render: (time: 1), lights: [Point(position: (0, -2, 0), {turn})]"));
    assert_relative_eq(later.estimate_irradiance(Vec3::ZERO, Vec3::Y), 0.25, 1e-4);
}

/// Builds 60 rectangle lights and 140 spot lights with random positions and orientations, and a dim sun.
fn build_many_lights_fixture() -> LightFixture {
    let mut rng = Rng::new(9);
    let mut random_triple = |size: f32| {
        (DVec3::from(rng.next_2d().extend(rng.next_1d())) * f64::from(size)).to_array().map(|v| v.to_string()).join(",")
    };
    let panels: String = (0..60)
        .map(|_| {
            format!(
                "(shape: Rectangle(), emission: 1, position: ({}), rotate: ({})),",
                random_triple(30.0),
                random_triple(360.0)
            )
        })
        .collect();
    let spots: String = (0..140)
        .map(|_| format!("Spot(cutoff: 40, position: ({}), target: ({})),", random_triple(30.0), random_triple(30.0)))
        .collect();
    LightFixture::new(&format!("objects: [{panels}], lights: [{spots} Sun(irradiance: 0.01)]"))
}

#[test]
fn light_bvh_matches_pmf_and_covers_contributing_lights() {
    let fixture = build_many_lights_fixture();
    let mut rng = Rng::new(4);
    let lights = fixture.as_view();
    for _ in 0..200 {
        let position = rng.next_2d().extend(rng.next_1d()) * 30.0;
        let normal = warp::sample_uniform_sphere(rng.next_2d());
        for light in 0..lights.light_count() {
            assert!(
                lights.sample_incident_radiance(light, position, rng.next_2d(), 0.0).is_none()
                    || lights.selection_pmf(light, position, normal) > 0.0
            );
        }
        let u_light = rng.next_1d();
        let u = rng.next_2d();
        if let Some(sample) = lights.sample(position, normal, u_light, u, 0.0) {
            let conditional_sample = lights.sample_incident_radiance(sample.light, position, u, 0.0).unwrap();
            assert_relative_eq(
                sample.pdf,
                conditional_sample.pdf * lights.selection_pmf(sample.light, position, normal),
                1e-5,
            );
        }
    }
    let position = Vec3::splat(15.0);
    let select_light = |rng: &mut Rng| Some(lights.sample(position, Vec3::Y, rng.next_1d(), rng.next_2d(), 0.0)?.light);
    let contributing_lights = (0..lights.light_count())
        .filter(|&light| light >= 60 && lights.sample_incident_radiance(light, position, Vec2::ZERO, 0.0).is_some());
    let selections: Vec<u32> = (0..100_000).filter_map(|_| select_light(&mut rng)).collect();
    for light in contributing_lights {
        let count = selections.iter().filter(|&&select_light| select_light == light).count() as f32;
        let expected = 1e5 * lights.selection_pmf(light, position, Vec3::Y);
        assert!((count - expected).abs() < 5.0 * expected.sqrt() + 1.0, "{count} for {expected}");
    }
}

#[test]
fn light_selection_for_ray_matches_pmf() {
    let fixture = build_many_lights_fixture();
    let steps = 100_000;
    let lights = fixture.as_view();
    let ray = Ray::new(Vec3::splat(15.0), Vec3::X, 0.0).with_t_max(10.0);
    let selections: Vec<_> =
        (0..steps).map(|step| lights.sample_light_for_ray(&ray, step as f32 / steps as f32).unwrap()).collect();
    for run in selections.chunk_by(|a, b| a.0 == b.0) {
        assert!((run.len() as f32 - steps as f32 * run[0].1).abs() < 2.0, "{} for {:?}", run.len(), run[0]);
    }
}

#[test]
fn selection_prefers_near_lights_unless_occluded() {
    let row: String = (0..100).map(|x| format!("Point(position: ({}, 1, 0)),", 10 * x)).collect();
    let mut fixture = LightFixture::new(&format!("lights: [{row}]"));
    let selection_pmf = |fixture: &LightFixture| fixture.as_view().selection_pmf(40, Vec3::X * 400.0, Vec3::Y);
    assert!(selection_pmf(&fixture) > 0.2, "{}", selection_pmf(&fixture));
    fixture.lights.bvh =
        fixture.lights.build_visibility_weighted_bvh(&(0..100).map(|light| f32::from(light != 40)).collect::<Vec<_>>());
    assert!(selection_pmf(&fixture) > 0.0 && selection_pmf(&fixture) < 0.1, "{}", selection_pmf(&fixture));
}
