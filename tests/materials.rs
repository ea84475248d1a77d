//! Non-reciprocal BSDFs must produce the same image in radiance and importance transport (Veach 1997, chapter 5).

use tidelight::{formats, render};

struct ScreenMeasurement {
    radiance: f32,
    stored_photon_count: u64,
}

/// Measures a screen that a small light reaches only by scattering at a sheet of `material`. The screen is above the
/// sheet if `side` is 1, and below it if `side` is -1.
fn measure_screen_radiance(material: &str, side: f32, settings: &str) -> ScreenMeasurement {
    let camera_y = 1.5 * side;
    let screen_y = 2.0 * side;
    let text = format!(
        r#"(
            camera: (position: (1.5, {camera_y}, 0), target: (1.5, {screen_y}, 0), up: (0, 0, 1), fov: 100),
            film: (size: (32, 32)),
            render: (max_depth: 3, {settings}),
            photons: (caustic: (count: 20000)),
            materials: {{"sheet": {material}}},
            objects: [
                (shape: Rectangle(size: (40, 40)), material: "sheet"),
                (shape: Rectangle(size: (4, 4)), material: "white", position: (1.5, {screen_y}, 0)),
                (shape: Disc(radius: 0.05), emission: 1000, position: (-2, 1, 0), rotate: (180, 0, 0)),
            ],
        )"#
    );
    let scene = formats::parse_ron(&text, ".").unwrap().scene;
    let render::Rendered { image, summary, .. } = render::render(&scene, &render::Options::default()).unwrap();
    let radiance = image.pixels.iter().map(|pixel| pixel[1]).sum::<f32>() / image.pixels.len() as f32;
    ScreenMeasurement { radiance, stored_photon_count: summary.photons.iter().map(|count| count.stored).sum() }
}

#[test]
fn photon_mapping_matches_path_tracing_for_non_reciprocal_bsdfs() {
    for (material, side) in [
        ("Phong(color: 0, specular: 0.9, exponent: 12)", 1.0),
        ("Bump(material: Mirror(roughness: 0.15), height: Noise(scale: 2, octaves: 1), scale: 0.2)", 1.0),
        ("NormalMap(material: Metal(conductor: Silver, roughness: 0.15), normals: (0.62, 0.5, 1))", 1.0),
        ("NormalMap(material: Glass(outside_ior: 1, roughness: 0.2), normals: (0.62, 0.5, 1))", -1.0),
    ] {
        let ScreenMeasurement { radiance, stored_photon_count } =
            measure_screen_radiance(material, side, "mode: Photons, samples: 128");
        let expected = measure_screen_radiance(material, side, "mode: Path, samples: 3072").radiance;
        assert!(
            stored_photon_count > 10_000,
            "{material}: stored_photon_count = {stored_photon_count}, expected > 10000"
        );
        assert!(
            (radiance / expected - 1.0).abs() < 0.01,
            "{material}: radiance = {radiance}, expected {expected} ± 1%"
        );
    }
}
