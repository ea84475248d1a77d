//! Image metrics against other implementations and closed-form values.

use tidelight::imaging::Image;
use tidelight::imaging::compare::{Comparison, Metric, Range, Threshold};

/// Returns coloured blocks with noise and a blue cast proportional to `distortion`. `transfer` maps values in [0, 1].
fn make_block_image(size: [u32; 2], distortion: u32, transfer: fn(f32) -> f32) -> Image {
    Image::from_fn(size[0], size[1], |x, y| {
        [0, 1, 2].map(|channel| {
            let code = (x / 5 * 37 + y / 7 * 59 + channel * 83) % 200
                + (x * y + channel * x) % (1 + distortion) * 3
                + distortion * (channel / 2);
            transfer(code as f32 / 255.0)
        })
    })
}

fn compare_block_images(size: [u32; 2], transfer: fn(f32) -> f32, range: Range) -> Comparison {
    Comparison::new(make_block_image(size, 12, transfer), make_block_image(size, 0, transfer), range).unwrap()
}

fn make_constant_image(value: f32) -> Image {
    Image::from_fn(20, 10, |_, _| [value; 3])
}

#[track_caller]
fn assert_abs_diff_eq(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() < tolerance, "value = {value}, expected {expected} ± {tolerance}");
}

/// The expected values come from flip-evaluator 1.7 and scikit-image. The first size spans several bands of rows, and
/// the second is smaller than the filter kernels.
#[test]
fn flip_ssim_and_psnr_agree_with_other_implementations() {
    for (size, [ldr_flip, hdr_flip, ssim, psnr]) in [
        ([75, 150], [0.350_648, 0.589_852, 0.919_141, 20.382_260]),
        ([9, 8], [0.361_926, 0.659_036, 0.853_213, 20.482_817]),
    ] {
        let ldr_metrics = compare_block_images(size, tidelight::imaging::srgb::decode, Range::Low).metrics;
        let hdr_metrics = compare_block_images(size, |value| (16.0 * value - 8.0).exp2(), Range::High).metrics;
        assert_abs_diff_eq(ldr_metrics.flip, ldr_flip, 5e-5);
        assert_abs_diff_eq(hdr_metrics.flip, hdr_flip, 5e-5);
        assert_abs_diff_eq(ldr_metrics.ssim, ssim, 1e-5);
        assert_abs_diff_eq(ldr_metrics.psnr, psnr, 1e-4);
    }
}

#[test]
fn values_above_one_count_only_in_hdr_range() {
    let hdr_metrics = Comparison::new(make_constant_image(3.0), make_constant_image(2.0), Range::High).unwrap().metrics;
    assert_abs_diff_eq(hdr_metrics.relmse, 1.0 / 4.01, 1e-9);
    assert_abs_diff_eq(hdr_metrics.rmse, 1.0, 1e-9);
    assert_abs_diff_eq(hdr_metrics.mean_ratio, 1.5, 1e-6);
    assert_eq!(
        Comparison::new(make_constant_image(3.0), make_constant_image(2.0), Range::Low).unwrap().metrics.rmse,
        0.0
    );
}

#[test]
fn degenerate_images_have_zero_error_against_themselves() {
    let single_pixel = Image::from_fn(1, 1, |_, _| [0.3; 3]);
    for image in [
        make_constant_image(0.0),
        make_constant_image(-1.0),
        make_constant_image(1e-30),
        make_constant_image(1e38),
        single_pixel,
        make_block_image([1, 70], 3, |value| value),
        make_block_image([70, 1], 3, |value| value),
    ] {
        let metrics = Comparison::new(image.clone(), image, Range::High).unwrap().metrics;
        assert_eq!([metrics.relmse, metrics.rmse, metrics.flip, metrics.mean_ratio], [0.0, 0.0, 0.0, 1.0]);
        assert_eq!(metrics.psnr, f64::INFINITY);
        assert_abs_diff_eq(metrics.ssim, 1.0, 1e-9);
    }
}

#[test]
fn thresholds_limit_the_worse_side_of_each_metric() {
    let comparison = compare_block_images([9, 8], |value| value, Range::Low);
    for metric in Metric::ALL {
        let value = metric.of(&comparison.metrics);
        let limit = if metric == Metric::MeanRatio { value - 1.0 } else { value };
        let passes = [0.99, 1.01].map(|factor| comparison.passes(Some(Threshold { metric, limit: limit * factor })));
        let higher_is_better = matches!(metric, Metric::Psnr | Metric::Ssim);
        assert_eq!(passes, [higher_is_better, !higher_is_better], "{metric}");
    }
}

#[test]
fn nan_and_infinity_are_counted_located_marked_and_never_pass() {
    let mut test = make_constant_image(0.5);
    let mut reference = make_constant_image(0.5);
    test.pixels[43][1] = f32::NAN;
    test.pixels[199][0] = f32::NEG_INFINITY;
    reference.pixels[0][2] = f32::INFINITY;
    for range in [Range::Low, Range::High] {
        let comparison = Comparison::new(test.clone(), reference.clone(), range).unwrap();
        assert_eq!(comparison.non_finite_test.first, [[3, 2], [19, 9]]);
        assert_eq!((comparison.non_finite_test.count, comparison.non_finite_reference.count), (2, 1));
        assert_eq!(comparison.metrics.flip, 0.0);
        assert_eq!(comparison.heat_map().pixel(3, 2), [0.0, 1.0, 1.0]);
        assert!(!comparison.passes(None));
        assert!(!comparison.passes(Some(Threshold { metric: Metric::Flip, limit: 1.0 })));
    }
}

#[test]
fn size_mismatch_error_names_both_sizes() {
    let error = Comparison::new(make_constant_image(0.0), make_block_image([10, 20], 0, |value| value), Range::Low)
        .unwrap_err();
    assert_eq!(error.to_string(), "the sizes differ: the test is 20x10 and the reference is 10x20");
}
