//! Photons and camera rays that form one path must have nearly the same time.

use tidelight::imaging::Image;

use super::flat_water::{build_flat_water_scene, with_camera_above_water};
use super::{TestScene, assert_images_match, assert_relative_eq, assert_within_tolerance};

/// Returns the RON of a black square that is at `position` for one half of the first second, and far away for the
/// other.
fn format_animated_occluder(position: &str, size: f64, is_early: bool) -> String {
    let [early, late] = if is_early { [0, 50] } else { [50, 0] };
    format!(
        r#"shape: Rectangle(size: ({size}, {size})), material: "black", position: {position},
           keyframes: [(time: 0.4999, position: (0, 0, {early})), (time: 0.5001, position: (0, 0, {late}))]"#
    )
}

#[test]
fn light_and_camera_visibility_use_the_same_time() {
    let sunlit = build_flat_water_scene("dark").with_delta_sun(45.0).with_max_depth(4).with_samples(256);
    let views = [
        ("in the water", sunlit.with_top_down_camera([0.0, -0.1, 0.0], 0.2), "(0, -0.2, 0)"),
        ("from the air", with_camera_above_water(&sunlit).with_override("camera.projection.size=0.2"), "(0, 0.5, 0)"),
    ];
    for (view, scene, occluder_position) in views {
        let static_radiance = scene.measure_radiance();
        let with_open_shutter = scene.with_override("camera.shutter.close=1");
        let shaded = with_open_shutter.with_object(format_animated_occluder("(-3.6, 3, 0)", 2.0, true));
        let with_view_blocked = |is_early| {
            shaded.with_object(format_animated_occluder(occluder_position, 0.3, is_early)).measure_radiance()
        };
        assert_relative_eq(format!("{view}, same half"), with_view_blocked(true), 0.5 * static_radiance);
        assert_within_tolerance(format!("{view}, opposite halves"), with_view_blocked(false) / static_radiance, 0.001);
    }
}

#[test]
fn motion_blur_matches_mean_of_static_frames() {
    const FRAME_COUNT: u32 = 64;
    let scene = TestScene::new(512)
        .with_material("tiles", "Diffuse(color: Checker(a: 0.8, b: 0.1, scale: 1))")
        .with_object(r#"shape: Plane, material: "tiles", keyframes: [(), (time: 1, position: (-1, 0.3, 0))]"#)
        .with_object(
            r#"material: "glass", position: (-0.5, 1.6, 0), keyframes: [(), (time: 1, position: (1.5, 0, 0.5))]"#,
        )
        .with_delta_sun(20.0)
        .with_camera("position: (0.8, 3, 4), target: (0.8, 0.7, 0), fov: 35");
    let frames = (0..FRAME_COUNT).map(|frame| {
        let frame_scene = scene.with_samples(8).with_edit(|scene| {
            scene.render.time = (f64::from(frame) + 0.5) / f64::from(FRAME_COUNT);
            scene.render.seed = scene.render.seed * 100 + u64::from(frame);
        });
        frame_scene.render_image()
    });
    let frames: Vec<_> = frames.collect();
    let mean = Image::from_fn(16, 16, |x, y| {
        [0, 1, 2].map(|channel| frames.iter().map(|frame| frame.pixel(x, y)[channel]).sum::<f32>() / FRAME_COUNT as f32)
    });
    assert_images_match("blurred", &scene.with_override("camera.shutter.close=1").render_image(), &mean);
}

#[test]
fn fast_object_leaves_a_uniform_streak_in_one_batch() {
    // The glass only makes the render store photons. The emitter is 1/128 as wide as its streak.
    let scene = TestScene::new(1)
        .with_object(r#"material: "glass", position: (0, 0, 200)"#)
        .with_object(
            r#"shape: Rectangle(size: (1, 128)), material: "black", emission: 1,
               keyframes: [(position: (-64, 0, 0)), (time: 1, position: (64, 0, 0))]"#,
        )
        .with_camera("position: (0, 1, 0), target: (0, 0, 0), up: (0, 0, -1), projection: Orthographic(size: 128)")
        .with_override("film.size=(128, 128)")
        .with_override("film.filter=Box")
        .with_override("camera.shutter.close=1");
    let image = scene.render_image();
    let lit_column_count = (0..128).filter(|&x| (0..128).any(|y| image.pixel(x, y)[0] > 0.0)).count();
    // Each column expects one hit, so 63% are lit. 16 discrete times would light at most 32.
    assert!(lit_column_count > 55, "lit_column_count = {lit_column_count}");
}

#[test]
fn fast_receiver_gathers_its_photons() {
    let sunlit = TestScene::new(64).with_plane("water", 0.0).with_delta_sun(30.0).with_max_depth(4);
    let measure_with_keyframes = |keyframes: &str| {
        sunlit
            .with_object(format!(r#"shape: Plane, material: "dark", position: (0, -1, 0), keyframes: [{keyframes}]"#))
            .with_top_down_camera([0.0, 1.0, 0.0], 0.5)
            .with_override("camera.shutter.close=1")
            .measure_radiance()
    };
    assert_relative_eq(
        "radiance",
        measure_with_keyframes("(), (time: 1, position: (0, -2, 0))"),
        measure_with_keyframes(""),
    );
}
