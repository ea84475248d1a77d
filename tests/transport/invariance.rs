//! Changes to a scene or its settings that must not change the converged image.

use std::sync::LazyLock;

use glam::DVec3;
use tidelight::imaging::Image;
use tidelight::render::{Options, Session};
use tidelight::scene::{Group, Object, Projection, Scale, Scene, Shape};

use super::{TestScene, assert_images_match, assert_relative_eq, compute_mean};

/// Returns an area light and a sun above wavy scattering water, with a floor and a submerged sphere. Every visible
/// point is lit through the water surface.
pub fn build_wavy_water_scene() -> TestScene {
    let waves = "waves: [(amplitude: 0.03, wavelength: 1.3), (amplitude: 0.02, wavelength: 0.9, direction: 70)]";
    TestScene::new(192)
        .with_override("film.filter=Box")
        .with_water_medium("scattering: 0.2, absorption: 0.2, anisotropy: 0.3")
        .with_object(format!(r#"shape: Water(size: (12, 12), {waves}, segments: 80), material: "water""#))
        .with_object(r#"shape: Rectangle(size: (12, 12)), material: "grey", position: (0, -1, 0)"#)
        .with_object(r#"shape: Sphere(radius: 0.3), material: "white", position: (-0.9, -0.7, 0.2)"#)
        .with_object(r#"shape: Disc(radius: 0.2), emission: 20, position: (-2, 3, 1), rotate: (180, 0, 0)"#)
        .with_sun_disc(40.0, 3.0)
        .with_camera("position: (-1.5, 2, 0), target: (0.3, -0.2, 0), fov: 25")
}

/// A camera in the air gathers from the photon maps; a camera in the water receives light-traced splats.
pub fn build_camera_variants() -> [(&'static str, TestScene); 2] {
    [
        ("from the air", build_wavy_water_scene()),
        ("in the water", build_wavy_water_scene().with_top_down_camera([-0.3, -0.15, 0.0], 1.5)),
    ]
}

static REFERENCE_IMAGES: LazyLock<[Image; 2]> =
    LazyLock::new(|| build_camera_variants().map(|(_, scene)| scene.with_samples(768).render_image()));

#[track_caller]
fn assert_image_invariant(label: &str, edit: impl Fn(&TestScene) -> TestScene) {
    for ((view, scene), reference) in build_camera_variants().iter().zip(&*REFERENCE_IMAGES) {
        assert_images_match(format!("{label}, {view}"), &edit(scene).render_image(), reference);
    }
}

/// Scales the scene by `scale`, whose components must have equal magnitude, and then translates it by `shift`.
fn transform_scene(scene: &TestScene, scale: DVec3, shift: DVec3) -> TestScene {
    scene.with_edit(|scene| {
        let group = Object::new(Shape::Group(Group { objects: std::mem::take(&mut scene.objects) }));
        scene.objects = vec![Object { position: shift.into(), scale: Scale(scale.into()), ..group }];
        for point in [&mut scene.camera.position, &mut scene.camera.target] {
            *point = (DVec3::from(*point) * scale + shift).into();
        }
        if let Projection::Orthographic { size } = &mut scene.camera.projection {
            *size *= scale.y as f32;
        }
        scene.media.values_mut().for_each(|medium| medium.scale /= scale.y as f32);
    })
}

#[test]
fn image_is_invariant_to_photon_maps() {
    for (view, scene) in build_camera_variants() {
        let scene = scene
            .with_override("lights[0].angle=70")
            .with_override("objects[3].shape.radius=1.5")
            .with_override("objects[3].emission=0.5");
        let path_traced = scene.with_path_tracing(2048).render_image();
        assert_images_match(view, &scene.with_samples(512).render_image(), &path_traced);
        for map in ["caustic", "volume"] {
            let image = scene.with_override(format!("photons.{map}.enabled=false")).with_samples(768).render_image();
            assert_images_match(format!("no {map} map, {view}"), &image, &path_traced);
        }
    }
}

#[test]
fn image_is_invariant_to_photon_count() {
    for (count, samples) in [(500, 2048), (4000, 256)] {
        let with_count = |scene: &TestScene, map| scene.with_override(format!("photons.{map}.count={count}"));
        assert_image_invariant(&count.to_string(), |scene| {
            with_count(&with_count(scene, "caustic"), "volume").with_samples(samples)
        });
    }
}

#[test]
fn image_is_invariant_to_gather_radius() {
    for (radius, samples) in [(0.03, 768), (0.2, 192)] {
        let with_radius = |scene: &TestScene, map| scene.with_override(format!("photons.{map}.radius={radius}"));
        assert_image_invariant(&radius.to_string(), |scene| {
            with_radius(&with_radius(scene, "caustic"), "volume").with_samples(samples)
        });
    }
}

#[test]
fn image_is_invariant_to_emission_guiding() {
    // Without emission guiding, the image converges only if it covers much of the water.
    let small = build_wavy_water_scene()
        .with_override("objects[0].shape.size=(3, 3)")
        .with_override("objects[1].shape.size=(3, 3)")
        .with_water_medium("absorption: 0.2");
    for (view, height) in [("from the air", 1.0), ("in the water", -0.15)] {
        let scene = small.with_top_down_camera([0.5, height, 0.0], 2.0).with_override("photons.caustic.count=2000");
        assert_images_match(view, &scene.with_override("photons.aim=false").render_image(), &scene.render_image());
    }
}

#[test]
fn image_is_invariant_to_resolution() {
    assert_image_invariant("coarse", |scene| scene.with_override("film.size=(8, 8)").with_samples(768));
    assert_image_invariant("fine", |scene| scene.with_override("film.size=(48, 48)").with_samples(24));
}

#[test]
fn image_is_invariant_to_field_of_view() {
    for ((view, scene), reference) in build_camera_variants().iter().zip(&*REFERENCE_IMAGES) {
        let twice_as_wide = scene.with_edit(|Scene { camera, .. }| match &mut camera.projection {
            Projection::Orthographic { size } => *size *= 2.0,
            _ => camera.fov = 2.0 * (2.0 * (0.5 * camera.fov).to_radians().tan()).atan().to_degrees(),
        });
        assert_images_match(
            view,
            &twice_as_wide.with_override("film.size=(32, 32)").render_image().crop([8, 8], [16, 16]),
            reference,
        );
    }
}

#[test]
fn image_is_invariant_to_scene_scale() {
    for scale in [1e-3, 1e3] {
        assert_image_invariant(&scale.to_string(), |scene| transform_scene(scene, DVec3::splat(scale), DVec3::ZERO));
    }
}

#[test]
fn image_is_invariant_to_distance_from_origin() {
    for distance in [300.0, 1e7] {
        assert_image_invariant(&distance.to_string(), |scene| {
            transform_scene(scene, DVec3::ONE, DVec3::new(1.0, 0.3, -2.0) * distance)
        });
    }
}

#[test]
fn lights_media_and_keyframes_are_accurate_far_from_origin() {
    let build_scene_at = |offset: f64| {
        let format_position = |x: f64, y: f64, z: f64| format!("({}, {}, {})", offset + x, offset + y, offset + z);
        let format_keyframes = |x: f64| format!("keyframes: [(), (time: 1, position: ({x}, 0, 0))]");
        let density =
            format!("Noise(transform: (position: {}, scale: 4), frequency: 2)", format_position(-2.0, 0.0, -2.0));
        TestScene::new(1024)
            .with_medium("mist", format!("scattering: 0.5, density: {density}"))
            .with_override(format!(
                r#"fog=(medium: "mist", extent: ({}, {}))"#,
                format_position(-1.0, -1.0, -2.0),
                format_position(2.0, 2.0, 2.0)
            ))
            .with_plane("grey", offset)
            .with_object(format!(
                r#"shape: Sphere(radius: 0.5), material: "glass", position: {}"#,
                format_position(0.0, 0.7, 0.0)
            ))
            .with_light(format!("Point(position: {}, {})", format_position(1.0, 3.0, 0.0), format_keyframes(-1.0)))
            .with_light(format!(
                "Spot(position: {}, target: {})",
                format_position(-2.0, 3.0, 0.0),
                format_position(0.0, 0.0, 0.0)
            ))
            .with_camera(format!(
                "position: {}, target: {}, shutter: (close: 1), {}",
                format_position(0.0, 2.0, 3.0),
                format_position(0.0, 0.3, 0.0),
                format_keyframes(0.5)
            ))
    };
    assert_images_match("1e7", &build_scene_at(1e7).render_image(), &build_scene_at(0.0).render_image());
}

#[test]
fn image_is_invariant_to_winding_of_two_sided_surface() {
    assert_image_invariant("flipped", |scene| {
        scene.with_override("objects[1].flip_normals=true").with_override("objects[2].flip_normals=true")
    });
}

#[test]
fn image_is_invariant_to_mirroring_transform() {
    // The sun direction lies in the plane of reflection.
    for ((view, scene), reference) in build_camera_variants().iter().zip(&*REFERENCE_IMAGES) {
        let mut mirrored = transform_scene(scene, DVec3::new(1.0, 1.0, -1.0), DVec3::ZERO);
        let up = scene.0.camera.placement().matrix3.y_axis;
        mirrored.0.camera.up = [up.x, up.y, -up.z];
        let image = mirrored.render_image();
        assert_images_match(view, &Image::from_fn(16, 16, |x, y| image.pixel(15 - x, y)), reference);
    }
}

#[test]
fn image_is_invariant_to_index_matched_boundary() {
    let sphere = r#"shape: Sphere(radius: 0.35), material: "match", position: (0.4, -0.5, 0)"#;
    let in_air = r#"shape: Box(size: (3, 1, 3)), material: "nothing", position: (-0.5, 1, 0)"#;
    for (inside, outside) in
        [(r#"Invisible(medium: "murk")"#, "Invisible()"), (r#"Glass(ior: 1.3333334, medium: "murk")"#, "Glass(ior: 1)")]
    {
        assert_image_invariant(outside, |scene| {
            scene
                .with_material("match", inside)
                .with_material("nothing", outside)
                .with_object(sphere)
                .with_object(in_air)
        });
    }
}

#[test]
fn output_is_bit_identical_at_any_thread_count() {
    let moving = build_wavy_water_scene()
        .with_override("camera.shutter.close=0.05")
        .with_override("materials.water.dispersion=Water");
    for scene in [build_camera_variants()[1].1.clone(), moving] {
        let scene = scene.with_override("film.size=(72, 48)").with_samples(6);
        let [single_threaded, others @ ..] = [1, 2, 5].map(|threads| {
            let rendered = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| scene.render_with_layers());
            (rendered.image, rendered.layers, rendered.summary.photons)
        });
        assert!(
            others.iter().all(|other| *other == single_threaded),
            "2 or 5 threads changed the output, expected equal bits"
        );
        assert!(
            scene.with_edit(|scene| scene.render.seed += 1).render_image() != single_threaded.0,
            "another seed did not change the image"
        );
    }
}

#[test]
fn photon_count_above_memory_limit_is_split_into_batches() {
    const MEMORY_LIMIT_BYTES: u64 = 4_000_000;
    let scene = build_camera_variants()[1].1.with_override("photons.caustic.count=1e10");
    let options = Options { memory: MEMORY_LIMIT_BYTES, ..Options::default() };
    let mut session = Session::new(&scene.0, &options).unwrap();
    for batch in 1..=232 {
        session.step();
        let stored_photon_count: u64 = session.summary().photons.iter().map(|count| count.stored).sum();
        assert!(
            stored_photon_count > 0
                && stored_photon_count * size_of::<tidelight::kernel::integrator::Photon>() as u64
                    <= batch * MEMORY_LIMIT_BYTES,
            "batch {batch}: stored_photon_count = {stored_photon_count}, expected > 0 and at most {MEMORY_LIMIT_BYTES} bytes per batch"
        );
    }
    assert_relative_eq("partial render", compute_mean(&session.image()), compute_mean(&REFERENCE_IMAGES[1]));
}
