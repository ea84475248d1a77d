//! Diagnoses of synthetic differences.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::Gamma;

use super::*;
use crate::imaging::Image;
use crate::imaging::compare::Range;

const WIDTH: u32 = 192;
const HEIGHT: u32 = 128;

/// Returns a sinusoidal pattern on a linear gradient.
fn eval_test_pattern(x: f32, y: f32) -> f32 {
    0.3 + x / 400.0 + 0.2 * (x * 0.5).sin() * (y * 0.4).cos()
}

fn build_image(mut value: impl FnMut(f32, f32) -> f32) -> Image {
    Image::from_fn(WIDTH, HEIGHT, |x, y| {
        let value = value(x as f32, y as f32);
        [value, 0.8 * value, 0.6 * value]
    })
}

/// Multiplies by noise of mean 1 and relative `deviation`, skewed like that of a render.
fn build_noisy_image(seed: u64, deviation: f32, value: impl Fn(f32, f32) -> f32) -> Image {
    let mut rng = StdRng::seed_from_u64(seed);
    let noise = Gamma::new(deviation.powi(-2), deviation.powi(2)).unwrap();
    build_image(|x, y| value(x, y) * rng.sample(noise))
}

fn diagnose(test: &Image, reference: &Image) -> Diagnosis {
    Diagnosis::new(&ImagePair { test, reference, range: Range::High, test_std_error: None })
}

fn diagnose_against_pattern(test: &Image) -> Diagnosis {
    diagnose(test, &build_image(eval_test_pattern))
}

#[test]
fn equal_and_nearly_equal_images_are_recognised() {
    assert_eq!(diagnose_against_pattern(&build_image(eval_test_pattern)).verdict, Verdict::Identical);
    assert_eq!(
        diagnose_against_pattern(&build_image(|x, y| eval_test_pattern(x, y) * 1.001)).verdict,
        Verdict::Negligible
    );
}

#[test]
fn noise_is_not_classified_as_bias() {
    for (seed, deviation) in (0..).zip([0.02, 0.1, 0.5, 1.0, 2.0]) {
        let test = build_noisy_image(seed, deviation, eval_test_pattern);
        assert_eq!(diagnose_against_pattern(&test).verdict, Verdict::Noise, "{deviation}");
        assert_eq!(
            diagnose(&test, &build_noisy_image(seed + 9, deviation, eval_test_pattern)).verdict,
            Verdict::Noise,
            "{deviation}"
        );
    }
}

#[test]
fn three_percent_is_found_under_noise_ten_times_as_strong() {
    let diagnosis = diagnose_against_pattern(&build_noisy_image(1, 0.3, |x, y| 0.97 * eval_test_pattern(x, y)));
    assert_eq!(diagnosis.verdict, Verdict::NoiseAndBias);
    let Finding::Overall { change } = diagnosis.findings[0] else { panic!("{diagnosis}") };
    assert!((change[1] + 0.03).abs() < 0.008, "{diagnosis}");
}

#[test]
fn a_missing_patch_of_light_is_located_at_any_scale() {
    for scale in [1e-4, 1.0, 1e4] {
        let dimmed = |x: f32, y: f32| scale * eval_test_pattern(x, y) * if x < 48.0 && y >= 96.0 { 0.5 } else { 1.0 };
        let text = diagnose(&build_noisy_image(2, 0.02, dimmed), &build_image(|x, y| scale * eval_test_pattern(x, y)))
            .to_string();
        assert!(text.ends_with("average out. The test is 50% darker at the lower left (x 0-47, y 96-127)."), "{text}");
    }
}

#[test]
fn light_on_black_is_reported_as_stray_light() {
    let diagnosis = diagnose(&build_image(|x, _| if x < 32.0 { 0.1 } else { 0.0 }), &build_image(|_, _| 0.0));
    assert_eq!(
        diagnosis.findings,
        [Finding::StrayLight { region: Region { left: 0, top: 0, width: 32, height: HEIGHT } }]
    );
}

#[test]
fn tint_is_reported_per_channel() {
    let mut test = build_image(eval_test_pattern);
    test.pixels.iter_mut().for_each(|pixel| pixel[2] *= 1.2);
    assert!(diagnose_against_pattern(&test).to_string().ends_with("throughout: red +0.0%, green +0.0%, blue +20%."));
}

#[test]
fn shift_and_blur_are_not_classified_as_noise() {
    let shifted = diagnose_against_pattern(&build_image(|x, y| eval_test_pattern(x - 0.5, y + 0.3))).to_string();
    assert!(shifted.contains("0.5 pixels right and 0.3 up"), "{shifted}");
    let blurred = build_image(|x, y| {
        (eval_test_pattern(x - 1.0, y - 1.0)
            + eval_test_pattern(x + 1.0, y - 1.0)
            + eval_test_pattern(x - 1.0, y + 1.0)
            + eval_test_pattern(x + 1.0, y + 1.0))
            / 4.0
    });
    assert_eq!(diagnose_against_pattern(&blurred).verdict, Verdict::Smoother);
}

#[test]
fn known_standard_error_explains_correlated_noise() {
    let test = build_image(|x, y| eval_test_pattern(x, y) + if x < 32.0 && y < 32.0 { 0.05 } else { 0.0 });
    let reference = build_image(eval_test_pattern);
    assert_eq!(diagnose(&test, &reference).verdict, Verdict::Bias);
    let std_error = vec![0.5; test.pixels.len()];
    let pair = ImagePair { test: &test, reference: &reference, range: Range::High, test_std_error: Some(&std_error) };
    assert_eq!(Diagnosis::new(&pair).verdict, Verdict::Noise);
}
