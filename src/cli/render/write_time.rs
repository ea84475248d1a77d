//! Estimates the time to resolve and write the images of a render, which is subtracted from `--time`.

use std::path::Path;
use std::time::Duration;

use tidelight::imaging::Denoiser;

use crate::cli::outputs::has_extension;

/// For each file, in any format.
const SECONDS_PER_PIXEL: f64 = 3e-8;
/// The processor time to resolve and compress one channel of one pixel of an EXR file. All threads share this work.
const SECONDS_PER_EXR_VALUE: f64 = 7e-8;
/// Smaller EXR files are not compressed.
const MIN_COMPRESSED_VALUE_COUNT: f64 = 5e5;
const COLOR_CHANNEL_COUNT: f64 = 3.0;
const LAYER_CHANNEL_COUNT: f64 = 52.0;
/// The processor time of each denoiser for one pixel.
const BUILTIN_SECONDS_PER_PIXEL: f64 = 4e-6;
const OIDN_SECONDS_PER_PIXEL: f64 = 13e-6;

fn count_threads() -> f64 {
    rayon::current_num_threads().min(std::thread::available_parallelism().map_or(1, usize::from)) as f64
}

pub fn estimate_denoising_time(denoiser: Option<Denoiser>, pixel_count: f64) -> Duration {
    let seconds_per_pixel = match denoiser {
        None => 0.0,
        Some(Denoiser::Builtin) => BUILTIN_SECONDS_PER_PIXEL,
        Some(Denoiser::Oidn) => OIDN_SECONDS_PER_PIXEL,
    };
    Duration::from_secs_f64(seconds_per_pixel * pixel_count / count_threads())
}

pub fn estimate_write_time<'a>(paths: impl Iterator<Item = &'a Path>, pixel_count: f64, has_layers: bool) -> Duration {
    let value_count = pixel_count * (COLOR_CHANNEL_COUNT + if has_layers { LAYER_CHANNEL_COUNT } else { 0.0 });
    let thread_count = count_threads();
    let estimate_seconds = |path: &Path| {
        let is_compressed = has_extension(path, "exr") && value_count > MIN_COMPRESSED_VALUE_COUNT;
        let compression_seconds = if is_compressed { SECONDS_PER_EXR_VALUE * value_count / thread_count } else { 0.0 };
        SECONDS_PER_PIXEL * pixel_count + compression_seconds
    };
    Duration::from_secs_f64(paths.map(estimate_seconds).fold(0.0, |sum, seconds| sum + seconds))
}
