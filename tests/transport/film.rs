//! Samplers, filters, cameras, crops and alpha, for camera rays and for light-traced splats.

use tidelight::imaging::Image;

use super::flat_water::{DIRECT_IRRADIANCE, RADIANCE_IN_WATER, build_flat_water_scene};
use super::{
    LOW_ALBEDO, TestScene, assert_images_match, assert_relative_eq, assert_within_tolerance, compute_mean,
    iter_gray_values,
};

/// Returns a row of 16 pixels of unit width, with radiance 1 left of `edge` and 0 right of it.
fn build_emissive_edge_scene(edge: f64) -> TestScene {
    let emitter = format!("shape: Rectangle(size: (40, 40)), emission: 1, position: ({}, 0, 0)", edge - 28.0);
    TestScene::new(8192)
        .with_object(emitter)
        .with_top_down_camera([0.0, 1.0, 0.0], 16.0)
        .with_override("film.size=(16, 1)")
}

#[test]
fn every_sampler_converges() {
    for sampler in ["Sobol", "Random", "Jittered", "Grid", "Center"] {
        assert_relative_eq(
            sampler,
            build_flat_water_scene("grey")
                .with_delta_sun(30.0)
                .with_samples(256)
                .with_override(format!("film.sampler={sampler}"))
                .measure_radiance(),
            RADIANCE_IN_WATER[1],
        );
    }
}

#[test]
fn each_sampler_has_its_documented_sample_positions() {
    let measure_coverage = |sampler: &str, samples, edge: f64| {
        let scene = build_emissive_edge_scene(8.0 + edge)
            .with_override("film.filter=Box")
            .with_override(format!("film.sampler={sampler}"));
        f64::from(scene.with_samples(samples).render_image().pixel(8, 0)[0])
    };
    assert_eq!([0.49, 0.51].map(|edge| measure_coverage("Center", 16, edge)), [0.0, 1.0]);
    // A grid of 16 has four columns a quarter of a pixel apart, at any offset.
    let grid_coverages = [0.1, 0.35, 0.6, 0.85].map(|edge| measure_coverage("Grid", 16, edge));
    assert!([[0.0, 0.25, 0.5, 0.75], [0.25, 0.5, 0.75, 1.0]].contains(&grid_coverages), "{grid_coverages:?}");
    assert_eq!(measure_coverage("Jittered", 16, 0.75), 0.75);
    assert_relative_eq("jittered", measure_coverage("Jittered", 4096, 0.3), 0.3);
    assert_relative_eq("Sobol", measure_coverage("Sobol", 1024, 0.3), 0.3);
    assert_within_tolerance("random", measure_coverage("Random", 16384, 0.3) - 0.3, 0.015);
}

#[test]
fn each_filter_has_its_analytic_edge_response() {
    // The integral of each filter beyond 0.5 pixels and beyond 1.5 pixels.
    let tail_integrals = [
        ("Box", [0.0, 0.0]),
        ("Tent", [0.125, 0.0]),
        ("Gaussian", [0.158402, 0.001186]),
        ("Mitchell", [0.120660, -0.007813]),
        ("Sinc", [0.068253, -0.017500]),
    ];
    for (filter, tail_integrals) in tail_integrals {
        let film = format!("film=(size: (16, 2), filter: {filter})");
        // Sunlight through flat water, past a black occluder, forms the same edge from photons.
        let occluder = r#"shape: Rectangle(size: (40, 40)), material: "black", position: (20, 1, 0)"#;
        let photon_scene = build_flat_water_scene("dark")
            .with_delta_sun(0.0)
            .with_object(occluder)
            .with_top_down_camera([0.0, -0.5, 0.0], 16.0)
            .with_max_depth(3);
        let photon_scene = photon_scene.with_override("photons.caustic.count=500");
        let full_radiance = DIRECT_IRRADIANCE[0] * LOW_ALBEDO / std::f64::consts::PI;
        for (estimator, scene, full_radiance) in
            [("camera", build_emissive_edge_scene(8.0), 1.0), ("photons", photon_scene, full_radiance)]
        {
            let image = scene.with_override(&film).render_image();
            for (column, expected) in
                [(0, 1.0), (7, 1.0 - tail_integrals[0]), (8, tail_integrals[0]), (9, tail_integrals[1]), (15, 0.0)]
            {
                let measured = compute_mean(&image.crop([column, 0], [1, 2])) / full_radiance;
                assert_within_tolerance(
                    format!("{filter} by {estimator}, column {column}"),
                    measured - expected,
                    0.015,
                );
            }
        }
    }
}

#[test]
fn light_tracing_supports_every_camera_model() {
    let cameras =
        ["fov: 100", "aperture: 0.1, focus_distance: 0.3", "projection: Fisheye, fov: 90", "shift: (0.4, -0.2)"];
    for camera in cameras {
        let scene = build_flat_water_scene("dark")
            .with_delta_sun(30.0)
            .with_camera(format!("position: (0, -0.3, 0.1), target: (0, -1, 0), {camera}"));
        let floor = Image::from_fn(2, 2, |_, _| [(DIRECT_IRRADIANCE[1] * LOW_ALBEDO / std::f64::consts::PI) as f32; 3]);
        assert_images_match(camera, &scene.with_samples(16).render_image(), &floor);
    }
    let vignetted =
        build_flat_water_scene("dark").with_delta_sun(30.0).with_override("camera.vignetting=true").with_samples(16);
    let in_air = vignetted.with_edit(|scene| drop(scene.objects.remove(0)));
    assert_relative_eq(
        "vignetting",
        vignetted.measure_radiance() / in_air.measure_radiance(),
        DIRECT_IRRADIANCE[1] / 30f64.to_radians().cos(),
    );
}

#[test]
fn crop_matches_region_of_full_image() {
    let scene = TestScene::new(128)
        .with_plane("grey", -1.5)
        .with_object(r#"material: "glass""#)
        .with_delta_sun(40.0)
        .with_override("film.size=(32, 24)");
    let scene = scene.with_camera("position: (0, 3, 4), target: (0, -0.7, 0)");
    let cropped = scene.with_override("film.crop=(min: (0.5, 0.25), max: (1, 0.75))").with_samples(128).render_image();
    assert_eq!((cropped.width, cropped.height), (16, 12));
    assert_images_match("crop", &cropped, &scene.with_samples(128).render_image().crop([16, 6], [16, 12]));
}

#[test]
fn transparent_background_writes_alpha_and_still_illuminates() {
    let scene = TestScene::new(1024).with_light("Sky()").with_top_down_camera([0.0, 3.0, 0.0], 4.0);
    assert_eq!(scene.with_object("").render_image().alpha, None);
    let scene = scene
        .with_material("masked", "Mask(material: Diffuse(color: 0), opacity: 0.25)")
        .with_override("film.transparent=true");
    let disc_coverage = std::f64::consts::PI / 16.0;
    for (material, coverage, radiance) in [
        ("grey", disc_coverage, 0.5 * disc_coverage),
        ("glass", disc_coverage, disc_coverage),
        ("masked", 0.4375 * disc_coverage, 0.0),
    ] {
        let image = scene.with_object(format!(r#"material: "{material}""#)).render_image();
        let alpha = image.alpha.as_ref().unwrap();
        assert_relative_eq(format!("{material} alpha"), f64::from(alpha.iter().sum::<f32>()) / 256.0, coverage);
        assert_within_tolerance(format!("{material} colour"), (compute_mean(&image) - radiance) / disc_coverage, 0.007);
        assert_eq!((alpha[0], iter_gray_values(&image).next()), (0.0, Some(0.0)));
    }
}
