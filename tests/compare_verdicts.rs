//! The verdict of `compare` on generated pairs of renders.

use glam::Vec3;
use tidelight::formats::{self, LoadOptions};
use tidelight::imaging::compare::{Comparison, Range, Verdict};
use tidelight::imaging::{Encoding, Format, Image};
use tidelight::render::{Options, render};

const MIN_CORRECT_FRACTION: f64 = 0.95;
const NOISE: &[Verdict] = &[Verdict::Noise];
const ANY_BIAS: &[Verdict] = &[Verdict::Bias, Verdict::NoiseAndBias, Verdict::Smoother];

/// Returns the sum of `image` at each offset, times that offset's weight.
fn convolve(image: &Image, taps: &[([i32; 2], f32)]) -> Image {
    Image::from_fn(image.width, image.height, |x, y| {
        let weighted = taps.iter().map(|&([step_x, step_y], weight)| {
            let x = x.saturating_add_signed(step_x).min(image.width - 1);
            let y = y.saturating_add_signed(step_y).min(image.height - 1);
            weight * Vec3::from(image.pixel(x, y))
        });
        weighted.sum::<Vec3>().into()
    })
}

/// Returns a description of each wrong verdict, and the number of pairs.
fn list_wrong_verdicts(scene_name: &str) -> (Vec<String>, usize) {
    let path = format!("{}/scenes/{scene_name}.ron", env!("CARGO_MANIFEST_DIR"));
    let mut scene = formats::load(path, &LoadOptions::default()).unwrap().scene;
    scene.film.size = [160, 90];
    let look = scene.film.look();
    let mut render_variant = |samples, has_caustic_map| {
        scene.render.samples = samples;
        scene.render.seed += 1;
        scene.photons.caustic.enabled = has_caustic_map;
        render(&scene, &Options::default()).unwrap().image
    };
    let reference = render_variant(32, true);
    let independent = render_variant(24, true);
    let blur_taps = [[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]].map(|offset| (offset, 0.2));
    let cases = [
        ("2 samples", render_variant(2, true), NOISE),
        ("10 samples", render_variant(10, true), NOISE),
        ("no caustic map", render_variant(24, false), &[Verdict::Bias]),
        ("brighter", convolve(&independent, &[([0, 0], 1.03)]), ANY_BIAS),
        ("darker", convolve(&independent, &[([0, 0], 0.97)]), ANY_BIAS),
        ("shifted", convolve(&independent, &[([1, 0], 1.0)]), ANY_BIAS),
        ("blurred", convolve(&independent, &blur_taps), ANY_BIAS),
        ("another seed", independent, NOISE),
    ];
    let mut wrong_verdicts = Vec::new();
    for (name, test, expected) in &cases {
        for format in [Format::Exr, Format::Png] {
            let [test, reference] = [test, &reference]
                .map(|image| Image::decode(&image.encode(format, &look).unwrap(), Encoding::Auto).unwrap());
            let diagnosis = Comparison::new(test, reference, Range::of(&[format])).unwrap().diagnosis;
            if !expected.contains(&diagnosis.verdict) {
                wrong_verdicts.push(format!("{scene_name}, {name}, {format:?}: {diagnosis}"));
            }
        }
    }
    (wrong_verdicts, 2 * cases.len())
}

#[test]
fn verdicts_on_rendered_pairs_are_correct() {
    let results = ["prism", "ring", "pool"].map(list_wrong_verdicts);
    let pair_count: usize = results.iter().map(|(_, pair_count)| pair_count).sum();
    let wrong_verdicts: Vec<_> = results.into_iter().flat_map(|(wrong_verdicts, _)| wrong_verdicts).collect();
    let correct_fraction = 1.0 - wrong_verdicts.len() as f64 / pair_count as f64;
    assert!(correct_fraction >= MIN_CORRECT_FRACTION, "{wrong_verdicts:#?}");
}
