//! Cases in which the photon pass and the camera pass could treat a surface or a medium inconsistently.

use tidelight::formats::parse_ron;
use tidelight::render::{Options, render};

fn measure_mean_radiance(settings: &str, body: &str) -> f32 {
    let scene = parse_ron(&format!("(film: (size: (12, 12)), render: ({settings}), {body})"), ".").unwrap().scene;
    let image = render(&scene, &Options::default()).unwrap().image;
    image.pixels.as_flattened().iter().sum::<f32>() / (3 * image.pixels.len()) as f32
}

#[track_caller]
fn assert_relative_eq(measured: f32, expected: f32) {
    assert!((measured / expected - 1.0).abs() < 0.025, "measured = {measured}, expected {expected} ± 2.5%");
}

#[test]
fn blend_material_receives_caustic_in_proportion_to_its_weight() {
    let measure_floor_radiance = |material: &str| {
        let body = format!(
            r#"camera: (position: (0, 2, 0.3), target: (0, -1, 0), fov: 20), materials: {{"floor": {material}}},
            objects: [(shape: Plane, material: "water"), (shape: Plane, material: "floor", position: (0, -1, 0))],
            lights: [Sun(direction: (1, 1, 0), angle: 0)]"#
        );
        measure_mean_radiance("samples: 128, max_depth: 4", &body)
    };
    assert_relative_eq(
        measure_floor_radiance("Blend(a: Diffuse(color: 0.8), b: Mirror(color: 0), amount: 0.5)"),
        measure_floor_radiance("Diffuse(color: 0.4)"),
    );
}

#[test]
fn explicit_medium_overrides_surrounding_water() {
    let body = r#"camera: (position: (0, 0, 5), target: (0, 0, 0), fov: 2), media: {"ink": (absorption: 1)},
        materials: {"edge": Invisible()}, lights: [Sky()],
        objects: [(shape: Box(size: (4, 4, 4)), material: "water"), (shape: Box(size: (1, 1, 1)), material: "edge", inside: "ink")]"#;
    // The front face reflects 2%; the remainder crosses the absorbing medium at least once.
    assert_relative_eq(measure_mean_radiance("samples: 256", body), 0.0204 + 0.9596 * f32::exp(-1.0) + 0.0026);
}

#[test]
fn path_splitting_terminates_for_highly_reflective_coat() {
    let body = r#"camera: (position: (0, 0, 0.5), target: (0.3, 0.2, 0)), materials: {"wall": Plastic(ior: 100)},
        objects: [(shape: Box(size: (2, 2, 2)), material: "wall")], lights: [Point(position: (0, 0.5, 0))]"#;
    let radiance = measure_mean_radiance("samples: 4", body);
    assert!(radiance > 0.0, "radiance = {radiance}, expected > 0");
}
