//! A 60° prism with n = 1.5046 + 0.0042 / λ² (λ in µm), at minimum deviation.
//!
//! Images are RGB, so a wavelength is located by the fraction of the light that is deviated further.

use tidelight::kernel::light::spectrum;

use super::{TestScene, assert_within_tolerance, extract_layer, iter_gray_values};

/// The wavelength in nanometres, and the minimum deviation in degrees.
const SPECTRAL_LINES: [(f32, f64); 3] = [(486.1, 39.138), (587.6, 38.644), (656.3, 38.432)];
const CENTRAL_DEVIATION_DEGREES: f64 = SPECTRAL_LINES[1].1;
/// 2% of the angle between the outer lines. The higher Fresnel reflectance of blue shifts its line by a third of this.
const TOLERANCE_DEGREES: f64 = 0.015;

/// The apex points up, and light inside the prism travels along X.
fn build_prism_scene(samples: u32) -> TestScene {
    let corners = "(-0.05, -0.04, -0.5), (0.05, -0.04, -0.5), (0, 0.04660254, -0.5),
                   (-0.05, -0.04, 0.5), (0.05, -0.04, 0.5), (0, 0.04660254, 0.5)";
    let faces = "(0, 2, 1), (3, 4, 5), (0, 1, 4), (0, 4, 3), (1, 2, 5), (1, 5, 4), (2, 0, 3), (2, 3, 5)";
    let shape = format!("Triangles(positions: [{corners}], faces: [{faces}])");
    let glass = TestScene::new(samples).with_material("crown", "Glass(dispersion: Cauchy(a: 1.5046, b: 0.0042))");
    // The base would reflect white light into the middle of the spectrum.
    let occluder = r#"shape: Rectangle(size: (0.1, 1)), material: "black", position: (0, -0.0401, 0)"#;
    glass.with_object(format!(r#"shape: {shape}, material: "crown""#)).with_object(occluder)
}

/// Returns the RON of the point in the XY plane at `degrees` above +X.
fn format_polar_position(degrees: f64, distance: f64) -> String {
    let (sin, cos) = degrees.to_radians().sin_cos();
    format!("({}, {}, 0)", distance * cos, distance * sin)
}

fn compute_wavelength_cdf(nanometres: f32) -> f64 {
    (0..10_000).filter(|&step| spectrum::sample_wavelength(step as f32 / 1e4).0 < nanometres).count() as f64 / 1e4
}

#[test]
fn camera_ray_deviation_matches_cauchy_dispersion() {
    let camera_position = format_polar_position(180.0 + CENTRAL_DEVIATION_DEGREES / 2.0, 1.0);
    let scene = build_prism_scene(64)
        .with_camera(format!("position: {camera_position}, projection: Orthographic(size: 0.01)"))
        .with_max_depth(3);
    // A sun of diameter 20°, whose upper edge is `deviation` degrees from the view direction.
    let measure_radiance_beyond = |deviation: f64| {
        scene
            .with_light(format!(
                "Sun(direction: {}, angle: 20)",
                format_polar_position(CENTRAL_DEVIATION_DEGREES / 2.0 - deviation - 10.0, 1.0)
            ))
            .measure_radiance()
    };
    let total_radiance = measure_radiance_beyond(35.0);
    for (nanometres, deviation) in SPECTRAL_LINES {
        let cdf = compute_wavelength_cdf(nanometres);
        let lower_bound = measure_radiance_beyond(deviation + TOLERANCE_DEGREES) / total_radiance;
        let upper_bound = measure_radiance_beyond(deviation - TOLERANCE_DEGREES) / total_radiance;
        assert!(
            (lower_bound..upper_bound).contains(&cdf),
            "{nanometres} nm: cdf = {cdf}, expected in {lower_bound}..{upper_bound}"
        );
    }
}

#[test]
fn photon_deviation_matches_cauchy_dispersion() {
    const SCREEN_DISTANCE: f64 = 1000.0;
    const VIEW_HEIGHT: f64 = 50.0;
    const ROW_COUNT: u32 = 400;
    let [camera_position, screen_center] = [SCREEN_DISTANCE - 1.0, SCREEN_DISTANCE]
        .map(|distance| format_polar_position(-CENTRAL_DEVIATION_DEGREES / 2.0, distance));
    let scene = build_prism_scene(64)
        .with_light(format!(
            "Sun(direction: {}, angle: 0)",
            format_polar_position(180.0 + CENTRAL_DEVIATION_DEGREES / 2.0, 1.0)
        ))
        .with_object(format!(
            "shape: Rectangle(size: (60, 60)), position: {screen_center}, rotate: (0, 0, {})",
            90.0 - CENTRAL_DEVIATION_DEGREES / 2.0
        ))
        .with_camera(format!(
            "position: {camera_position}, target: {screen_center}, projection: Orthographic(size: {VIEW_HEIGHT}), fov_axis: Y"
        ))
        .with_override(format!("film=(size: (11, {ROW_COUNT}), filter: Box)"))
        .with_override("photons.caustic.count=4000")
        .with_max_depth(4);
    let spectrum = extract_layer(&scene.render_with_layers(), "caustic");
    let row_sums: Vec<f64> =
        (0..ROW_COUNT).rev().map(|y| iter_gray_values(&spectrum.crop([0, y], [11, 1])).sum()).collect();
    let total: f64 = row_sums.iter().sum();
    for (nanometres, deviation) in SPECTRAL_LINES {
        let mut remaining = compute_wavelength_cdf(nanometres) * total;
        let row = row_sums.iter().position(|row_sum| {
            remaining -= row_sum;
            remaining < 0.0
        });
        let from_bottom = row.map(|row| row as f64 + 1.0 + remaining / row_sums[row]).unwrap() / f64::from(ROW_COUNT);
        let measured =
            CENTRAL_DEVIATION_DEGREES + ((0.5 - from_bottom) * VIEW_HEIGHT / SCREEN_DISTANCE).atan().to_degrees();
        assert_within_tolerance(nanometres, measured - deviation, TOLERANCE_DEGREES);
    }
}
