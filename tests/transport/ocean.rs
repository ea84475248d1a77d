//! Water whose detail follows the camera: an `Ocean`, and a large `Water`.

use std::f64::consts::{PI, TAU};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::flat_water::{DIRECT_IRRADIANCE, RADIANCE_IN_AIR, with_camera_above_water};
use super::{
    TestScene, assert_relative_eq, assert_within_tolerance, compute_mean, compute_mean_color, iter_gray_values,
};

const WATER_IOR: f64 = 4.0 / 3.0;
const HORIZON_CAMERA: &str = "position: (0, 3, 0), target: (0, 0, -12), fov: 30";

fn build_ocean_scene(samples: u32, fields: &str) -> TestScene {
    TestScene::new(samples).with_object(format!(r#"shape: Ocean({fields}), material: "water""#))
}

/// Returns the reflectance for light in the air at `cosine` from the normal.
fn eval_fresnel(cosine: f64) -> f64 {
    let refracted = (WATER_IOR.powi(2) - 1.0 + cosine * cosine).sqrt();
    let eval_term = |incident: f64| ((incident - refracted) / (incident + refracted)).powi(2);
    0.5 * (eval_term(cosine) + eval_term(WATER_IOR.powi(2) * cosine))
}

#[test]
fn white_furnace_holds_out_to_the_horizon() {
    let scene = build_ocean_scene(128, "wind_speed: 12").with_plane("mirror", -20.0).with_light("Sky()");
    let image = scene.with_camera(HORIZON_CAMERA).render_image();
    for first_row in [0, 4, 8, 12] {
        let mean = compute_mean(&image.crop([0, first_row], [16, 4]));
        assert_within_tolerance(format!("rows from {first_row}"), mean - 1.0, 0.01);
    }
}

#[test]
fn calm_ocean_is_flat_water() {
    for (index, angle) in [0.0, 30.0, 60.0].into_iter().enumerate() {
        let scene = build_ocean_scene(16, "wind_speed: 0").with_delta_sun(angle);
        let submerged = scene.with_plane("dark", -1.0).with_top_down_camera([0.0, -0.5, 0.0], 1.0);
        assert_relative_eq(angle, submerged.measure_irradiance(), DIRECT_IRRADIANCE[index]);
        let above = with_camera_above_water(&scene.with_plane("grey", -1.0).with_samples(48));
        assert_relative_eq(angle, above.measure_radiance(), RADIANCE_IN_AIR[index]);
    }
}

#[test]
fn glitter_has_the_width_that_cox_and_munk_measured() {
    // Seen from above, a facet of tilt β reflects a sun at 2β with L = F p(tan β) / (4 cos⁴ β).
    let mean_square_slope = 0.003 + 0.00512 * 7.0;
    let scene = build_ocean_scene(16, "wind_speed: 7, foam: 0, direction: 45")
        .with_plane("black", -20.0)
        .with_top_down_camera([0.0, 50.0, 0.0], 4000.0);
    let [peak, flank] = [0.0, 20.0].map(|angle| scene.with_delta_sun(angle).measure_radiance());
    let tilt = 10f64.to_radians();
    let pdf_ratio = flank / peak * tilt.cos().powi(4) * eval_fresnel(1.0) / eval_fresnel(tilt.cos());
    // The wind is diagonal to the sun's plane, and its anisotropy narrows the lobe there by up to 5%.
    assert_within_tolerance("width", -tilt.tan().powi(2) / pdf_ratio.ln() / mean_square_slope - 0.975, 0.03);
    assert_within_tolerance("peak", peak * 4.0 * PI * mean_square_slope / eval_fresnel(1.0) - 1.0125, 0.02);
}

#[test]
fn mean_radiance_does_not_depend_on_the_resolution() {
    // The sky's reflection, in a strip from the horizon to 25° below it.
    let scene = build_ocean_scene(1, "wind_speed: 7, foam: 0, direction: 90")
        .with_water_medium("absorption: 10")
        .with_light("Sky()")
        .with_camera("position: (0, 3, 0), target: (0, 0.3, -12), fov: 25, fov_axis: Y")
        .with_override("film.filter=Box");
    let [coarse, fine] = [("(32, 192)", 8), ("(128, 768)", 1)].map(|(size, samples)| {
        scene.with_override(format!("film.size={size}")).with_samples(samples).measure_radiance()
    });
    assert_relative_eq("fine against coarse", fine, coarse);
}

/// Returns the irradiance on a black bed at `bed_depth` under a flat surface and a sun at 60°, by analogue Monte Carlo
/// in one dimension. The water has an extinction of 1, an albedo of 0.8 and a mean cosine of 0.7.
fn simulate_irradiance(bed_depth: f64) -> f64 {
    const PHOTON_COUNT: u32 = 300_000;
    const G: f64 = 0.7;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let reaches_bed = |_: &u32| {
        let mut depth = 0.0;
        let mut cosine = (1.0 - 0.75 / WATER_IOR.powi(2)).sqrt();
        loop {
            depth -= cosine * (1.0 - rng.random::<f64>()).ln();
            if depth >= bed_depth {
                return true;
            } else if depth < 0.0 {
                let air_cosine_squared = 1.0 - WATER_IOR.powi(2) * (1.0 - cosine * cosine);
                if air_cosine_squared > 0.0 && rng.random::<f64>() > eval_fresnel(air_cosine_squared.sqrt()) {
                    return false;
                }
                depth = 0.0;
                cosine = -cosine;
            } else if rng.random_bool(0.8) {
                let ratio = (1.0 - G * G) / (1.0 - G + 2.0 * G * rng.random::<f64>());
                let deflection = (1.0 + G * G - ratio * ratio) / (2.0 * G);
                let sines = ((1.0 - cosine * cosine) * (1.0 - deflection * deflection)).max(0.0).sqrt();
                cosine = cosine * deflection + sines * (TAU * rng.random::<f64>()).cos();
            } else {
                return false;
            }
        }
    };
    DIRECT_IRRADIANCE[2] * (0..PHOTON_COUNT).filter(reaches_bed).count() as f64 / f64::from(PHOTON_COUNT)
}

#[test]
fn irradiance_falls_with_depth_as_in_one_dimension() {
    for depth in [1.0, 4.0] {
        // The ripples of a light air hardly change the mean.
        let scene = build_ocean_scene(64, "wind_speed: 0.7")
            .with_water_medium("absorption: 0.2, scattering: 0.8, anisotropy: 0.7")
            .with_plane("dark", -depth)
            .with_top_down_camera([0.0, 1e-5 - depth, 0.0], 20.0)
            .with_sun_disc(60.0, 0.53);
        assert_relative_eq(depth, scene.measure_irradiance(), simulate_irradiance(depth));
    }
}

#[test]
fn large_water_transmits_what_flat_water_does() {
    let scene = TestScene::new(64)
        .with_object(r#"shape: Water(size: (2000, 2000), wind: (wavelengths: (0.4, 6))), material: "water""#)
        .with_plane("dark", -2.0)
        .with_delta_sun(30.0)
        .with_top_down_camera([300.0, -1.0, 0.0], 30.0);
    assert_relative_eq("irradiance", scene.measure_irradiance(), DIRECT_IRRADIANCE[1]);
}

#[test]
fn large_water_has_no_black_facets() {
    let scene = TestScene::new(128)
        .with_object(
            r#"shape: Water(size: (2000, 2000), wind: (slope: 0.14, wavelengths: (0.4, 6))), material: "water""#,
        )
        .with_plane("mirror", -3.0)
        .with_light("Sky()")
        .with_camera(HORIZON_CAMERA);
    let darkest = iter_gray_values(&scene.render_image()).fold(f64::INFINITY, f64::min);
    assert!(darkest > 0.8, "darkest = {darkest}, expected about 1");
}

#[test]
fn near_plane_splits_the_view_at_the_waterline() {
    let image = build_ocean_scene(4, "wind_speed: 0.5")
        .with_water_medium("absorption: 100")
        .with_light("Sky()")
        .with_camera("position: (0, 0, 0), target: (0, 0, -1), near: 0.5")
        .render_image();
    assert_relative_eq("above", compute_mean(&image.crop([0, 0], [16, 6])), 1.0);
    assert_within_tolerance("below", compute_mean(&image.crop([0, 10], [16, 6])), 1e-4);
}

#[test]
fn no_light_rises_from_bottomless_water() {
    // Only the lower half of the sky could light this panel, which is under a black one.
    let scene = build_ocean_scene(16, "wind_speed: 0")
        .with_water_medium("absorption: 0.01")
        .with_object(r#"shape: Rectangle(size: (1, 1)), material: "white", position: (0, 0.1, 0)"#)
        .with_object(r#"shape: Rectangle(size: (400, 400)), material: "black", position: (0, 0.2, 0)"#)
        .with_light("Sky()")
        .with_camera("position: (0, 0.05, 0), target: (0, 1, 0)");
    let color = compute_mean_color(&scene.render_image());
    assert!(color.max_element() < 1e-3, "color = {color}");
}
