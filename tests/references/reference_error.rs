//! Error metrics between a low-sample render and a converged reference.

use std::fmt;

use tidelight::imaging::Image;

const MAX_MEAN_ERROR: f32 = 0.015;
const MAX_BLOCK_ERROR: f32 = 0.1;
const MAX_PIXEL_ERROR: f32 = 0.02;
/// Added to the denominator of a block's relative error. Adaptive sampling leaves nearly black regions noisy.
const BLOCK_ERROR_EPSILON: f32 = 0.03;
const PIXEL_ERROR_EPSILON: f32 = 0.1;
const BLOCK_GRID_SIZE: [u32; 2] = [8, 6];

/// Relative errors, (actual - expected) / (expected + epsilon). The first two are those of the worst colour channel.
pub struct ReferenceError {
    is_finite: bool,
    /// Error of the image mean.
    mean_error: f32,
    /// Error of the worst block mean.
    worst_block_error: f32,
    /// Mean of min(error², 1) over all pixels and channels.
    pixel_error: f32,
}

impl ReferenceError {
    /// `reference` may be larger than `image`.
    pub fn new(image: &Image, reference: &Image) -> Self {
        let is_finite = image.pixels.as_flattened().iter().all(|value| value.is_finite());
        let [actual, expected] = mask_highlights_and_clamp(image, reference);
        let compute_errors = |size: [u32; 2], epsilon: f32| -> Vec<f32> {
            let [actual, expected] = [&actual, &expected].map(|image| image.resized(size).pixels);
            let pairs = actual.as_flattened().iter().zip(expected.as_flattened());
            pairs.map(|(actual, expected)| (actual - expected) / (expected + epsilon)).collect()
        };
        let find_worst = |errors: Vec<f32>| errors.into_iter().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap();
        let image_size = [image.width, image.height];
        let squared_errors: Vec<f32> =
            compute_errors(image_size, PIXEL_ERROR_EPSILON).iter().map(|error| error.powi(2).min(1.0)).collect();
        Self {
            is_finite,
            mean_error: find_worst(compute_errors([1, 1], 1e-9)),
            worst_block_error: find_worst(compute_errors(BLOCK_GRID_SIZE, BLOCK_ERROR_EPSILON)),
            pixel_error: squared_errors.iter().sum::<f32>() / squared_errors.len() as f32,
        }
    }

    pub fn is_within_tolerance(&self) -> bool {
        let errors_and_limits = [
            (self.mean_error, MAX_MEAN_ERROR),
            (self.worst_block_error, MAX_BLOCK_ERROR),
            (self.pixel_error, MAX_PIXEL_ERROR),
        ];
        self.is_finite && errors_and_limits.iter().all(|(error, limit)| error.abs() <= *limit)
    }
}

impl fmt::Display for ReferenceError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mean = 100.0 * self.mean_error;
        let block = 100.0 * self.worst_block_error;
        write!(formatter, "mean {mean:+.2}%, worst block {block:+.1}%, pixel error {:.4}", self.pixel_error)?;
        if self.is_finite { Ok(()) } else { write!(formatter, ", and pixels that are not finite") }
    }
}

fn compute_median(image: &Image) -> f32 {
    let mut values = image.pixels.as_flattened().to_vec();
    values.sort_by(f32::total_cmp);
    values[values.len() / 2]
}

/// Returns both images at the size of `image`, with emitters and specular highlights set to 0 and fireflies clamped. At
/// low sample counts their variance would dominate the means.
fn mask_highlights_and_clamp(image: &Image, reference: &Image) -> [Image; 2] {
    let scale = reference.width / image.width;
    let median = compute_median(reference);
    let get_footprint =
        |coordinate: u32, side: u32| (coordinate * scale).saturating_sub(1)..((coordinate + 1) * scale + 1).min(side);
    let find_local_max = |x, y, channel: usize| {
        let pixels =
            get_footprint(y, reference.height).flat_map(|y| get_footprint(x, reference.width).map(move |x| (x, y)));
        pixels.map(|(x, y)| reference.pixel(x, y)[channel]).fold(0.0, f32::max)
    };
    [image, &reference.resized([image.width, image.height])].map(|source| {
        Image::from_fn(image.width, image.height, |x, y| {
            let local_max = [0, 1, 2].map(|channel| find_local_max(x, y, channel));
            let is_highlight = local_max.iter().any(|value| *value > 10.0 * median + 3.0);
            let clamp_channel =
                |channel: usize| source.pixel(x, y)[channel].min(4.0 * local_max[channel] + 2.0 * median);
            if is_highlight { [0.0; 3] } else { [0, 1, 2].map(clamp_channel) }
        })
    })
}
