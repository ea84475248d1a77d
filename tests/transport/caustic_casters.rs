//! Caustic intensity for every light type and every kind of caustic caster.

use std::f64::consts::PI;

use super::flat_water::{build_flat_water_scene, with_camera_above_water};
use super::surfaces::{IRRADIANCE_BEHIND_SPHERE, build_glass_sphere_scene};
use super::{
    RELATIVE_TOLERANCE, TestScene, assert_images_match, assert_relative_eq, assert_within_tolerance, compute_mean,
    extract_layer, iter_gray_values,
};

/// The roughness below which a microfacet lobe is a delta lobe, and that above which it casts no photon caustics.
const ROUGHNESS_THRESHOLDS: [f64; 2] = [5e-4, 0.25];

#[test]
fn caustic_is_visible_through_glass_and_in_a_mirror() {
    let scene = build_glass_sphere_scene(3.0).with_delta_sun(0.0).with_samples(32);
    let scene = scene.with_camera("position: (2, 1, 0), target: (0, 0, 0), projection: Orthographic(size: 0.01)");
    let slab =
        r#"shape: Box(size: (0.3, 0.02, 0.3)), material: "glass", position: (1, 0.5, 0), rotate: (0, 0, -63.435)"#;
    // These depth limits exclude internal reflection in the sphere and the slab, so each slab face transmits 0.96.
    assert_relative_eq(
        "through glass",
        scene.with_object(slab).with_max_depth(6).measure_irradiance(),
        IRRADIANCE_BEHIND_SPHERE * 0.96 * 0.96,
    );
    let mirror = r#"shape: Rectangle(size: (0.1, 0.1)), material: "mirror", position: (1, 0.5, 0), rotate: (0, 0, 90)"#;
    let mirrored = scene
        .with_object(mirror)
        .with_override("camera.position=(0.5, 0.75, 0)")
        .with_override("camera.target=(1, 0.5, 0)");
    assert_relative_eq("in a mirror", mirrored.with_max_depth(5).measure_irradiance(), IRRADIANCE_BEHIND_SPHERE);
}

#[test]
fn glass_sphere_focuses_every_light_type() {
    // The light is 6 radii above the sphere's centre, so it is imaged 2 radii below the centre, 1 above the floor.
    let scene =
        build_glass_sphere_scene(3.0).with_override("camera.projection.size=0.03").with_max_depth(4).with_samples(64);
    let with_emitter = |shape: &str| {
        let radiance = 1.0 / (PI * 0.01 * 0.01);
        scene.with_object(format!("shape: {shape}, emission: {radiance}, position: (0, 9, 0), rotate: (180, 0, 0)"))
    };
    let lights = [
        ("point", scene.with_light("Point(position: (0, 9, 0))")),
        ("spot", scene.with_light("Spot(position: (0, 9, 0))")),
        ("sphere", with_emitter("Sphere(radius: 0.01)")),
        ("disc", with_emitter("Disc(radius: 0.01)")),
        ("mesh", with_emitter("Rectangle(size: (0.0177245, 0.0177245))")),
    ];
    for (name, scene) in lights {
        assert_relative_eq(name, scene.measure_irradiance(), IRRADIANCE_BEHIND_SPHERE * 2.0 * 2.0 / 36.0);
    }
    let unlit = scene.with_light("Sun(irradiance: 0)");
    assert_relative_eq(
        "with a zero-power light",
        unlit.with_delta_sun(0.0).measure_irradiance(),
        IRRADIANCE_BEHIND_SPHERE,
    );
    let daylit = scene.with_light("Daylight(direction: (0, 1, 0))");
    let unoccluded_irradiance = daylit.with_edit(|scene| scene.objects.truncate(1)).measure_irradiance();
    let caustic_irradiance =
        compute_mean(&extract_layer(&daylit.render_with_layers(), "caustic")) * PI / super::LOW_ALBEDO;
    assert!(
        caustic_irradiance > 0.7 * unoccluded_irradiance,
        "caustic_irradiance = {caustic_irradiance}, expected > 0.7 * {unoccluded_irradiance}"
    );
}

fn build_rough_water_scene(roughness: f64) -> TestScene {
    build_flat_water_scene("grey").with_material("water", format!("Glass(ior: 1.3333334, roughness: {roughness})"))
}

/// Returns a rough mirror floor under flat water, with the sun's glossy reflection filling the image.
fn build_rough_floor_scene(roughness: f64) -> TestScene {
    let scene =
        build_flat_water_scene("floor").with_material("floor", format!("Mirror(color: 0.7, roughness: {roughness})"));
    scene.with_camera("position: (0, -0.5, 0), target: (-0.1, -1, 0), fov: 30")
}

#[test]
fn rough_casters_agree_with_path_tracing() {
    for roughness in [0.01, 0.1, 0.24, 0.5, 1.0] {
        let scene = build_rough_water_scene(roughness).with_sun_disc(20.0, 50.0).with_samples(512);
        assert_relative_eq(roughness, scene.measure_radiance(), scene.with_path_tracing(1024).measure_radiance());
    }
}

#[test]
fn rough_receivers_agree_with_path_tracing() {
    for roughness in [0.01, 0.1, 0.24, 0.5, 1.0] {
        let scene = build_rough_floor_scene(roughness).with_sun_disc(20.0, 50.0);
        assert_relative_eq(roughness, scene.measure_radiance(), scene.with_path_tracing(1024).measure_radiance());
        let scene = with_camera_above_water(&scene);
        assert_relative_eq(
            format!("{roughness} from the air"),
            scene.measure_radiance(),
            scene.with_path_tracing(1024).measure_radiance(),
        );
    }
}

#[test]
fn caustic_is_continuous_across_roughness_thresholds() {
    for threshold in ROUGHNESS_THRESHOLDS {
        let measure_both_sides = |build_scene: &dyn Fn(f64) -> TestScene| {
            [0.999, 1.001].map(|factor| build_scene(factor * threshold).measure_radiance())
        };
        let [below, above] =
            measure_both_sides(&|roughness| build_rough_water_scene(roughness).with_delta_sun(20.0).with_samples(256));
        assert_relative_eq(format!("caster at {threshold}"), above, below);
        let [below, above] = measure_both_sides(&|roughness| {
            build_rough_floor_scene(roughness).with_sun_disc(20.0, 10.0).with_samples(256)
        });
        assert_relative_eq(format!("receiver at {threshold}"), above, below);
    }
}

#[test]
fn water_with_shading_normals_matches_path_tracing() {
    let floor = TestScene::new(256).with_plane("grey", -1.0).with_sun_disc(40.0, 50.0);
    let coarse = "Water(size: (12, 12), waves: [(amplitude: 0.08, wavelength: 1.5, direction: 20)], segments: 20)";
    let bumps = "Bump(material: Glass(ior: 1.33), height: Noise(scale: 2, octaves: 1, mapping: Solid), scale: 0.3)";
    let variants = [
        ("coarse", floor.with_object(format!(r#"shape: {coarse}, material: "water""#))),
        ("bumped", floor.with_material("water", bumps).with_plane("water", 0.0)),
    ];
    for (name, scene) in variants {
        for (view, height) in [("in the water", -0.5), ("from the air", 1.0)] {
            let scene = scene
                .with_top_down_camera([0.0, height, 0.0], 2.0)
                .with_override(format!("camera.target=(0.3, {}, 0)", height - 1.0));
            let with_photons = scene.with_override("photons.caustic.count=2000");
            assert_images_match(
                format!("{name}, {view}"),
                &with_photons.render_image(),
                &scene.with_path_tracing(1024).render_image(),
            );
        }
    }
}

#[test]
fn glass_cube_passes_white_furnace_test() {
    for (roughness, lower_bound) in [(0.0, 0.985), (1e-6, 0.985), (0.05, 0.9)] {
        let scene =
            TestScene::new(512).with_light("Sky()").with_material("cube", format!("Glass(roughness: {roughness})"));
        let scene =
            scene.with_object(r#"shape: Box(), material: "cube""#).with_camera("position: (3, 2.5, 4), fov: 25");
        let image = scene.with_override("film.size=(8, 8)").with_samples(2048).render_image();
        let (min_radiance, max_radiance) = iter_gray_values(&image)
            .fold((1.0, 0.0), |(min_radiance, max_radiance), value| (value.min(min_radiance), value.max(max_radiance)));
        assert_within_tolerance(format!("{roughness}, brightest"), (max_radiance - 1.0).max(0.0), RELATIVE_TOLERANCE);
        assert!(
            min_radiance > lower_bound,
            "roughness {roughness}: min_radiance = {min_radiance}, expected > {lower_bound}"
        );
    }
}

#[test]
fn scene_without_casters_emits_no_photons() {
    let scene = TestScene::new(4).with_plane("grey", -1.0).with_object("").with_delta_sun(30.0);
    let count_emitted_photons =
        |scene: &TestScene| scene.render_with_layers().summary.photons.iter().map(|count| count.emitted).sum::<u64>();
    assert_eq!(count_emitted_photons(&scene), 0);
    assert_eq!(count_emitted_photons(&scene.with_override("photons.caustic.count=1e9")), 0);
    assert!(count_emitted_photons(&scene.with_override("objects[1].material=glass")) > 0);
}

#[test]
fn zero_normals_and_degenerate_faces_do_not_change_radiance() {
    let format_mesh = |material: &str, normal: &str, extra_faces: &str| {
        let positions = "(-9, 0, -9), (-9, 0, 9), (9, 0, 9), (9, 0, -9), (0, 0, 0)";
        let normals = [normal; 5].join(", ");
        let faces = format!("(0, 1, 2), (0, 2, 3), {extra_faces}");
        format!("shape: Triangles(positions: [{positions}], normals: [{normals}], faces: [{faces}]), {material}")
    };
    let emitter_fields = r#"material: "black", emission: 1, position: (0, 20, 0), rotate: (180, 0, 0)"#;
    let [degenerate, valid] =
        [("(0, 0, 0)", "(0, 0, 1), (0, 4, 2), (3, 3, 3)"), ("(0, 1, 0)", "")].map(|(normal, extra)| {
            let scene = TestScene::new(512)
                .with_object(format_mesh(r#"material: "water""#, normal, extra))
                .with_object(format_mesh(emitter_fields, normal, extra));
            scene.with_plane("grey", -1.0).with_top_down_camera([0.0, -0.5, 0.0], 1.0).measure_radiance()
        });
    assert_relative_eq("degenerate mesh", degenerate, valid);
}
