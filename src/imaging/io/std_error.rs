//! Reads the standard error that a render stores beside its image.

use std::path::Path;

use exr::prelude::{ReadChannels, ReadLayers, ReadSpecificChannel, Vec2};

use super::dimensions::checked_pixel_count;

/// Returns the `error` layer of an EXR file row by row, or `None` if there is no readable one.
pub(crate) fn read_std_error(path: &Path) -> Option<Vec<f32>> {
    let allocate = |Vec2(width, height): Vec2<usize>, _: &_| {
        (width, vec![0.0; checked_pixel_count(width as u64, height as u64).unwrap_or(0)])
    };
    let store = |(width, values): &mut (usize, Vec<f32>), Vec2(x, y): Vec2<usize>, (value,): (f32,)| {
        values.get_mut(y * *width + x).into_iter().for_each(|slot| *slot = value);
    };
    let channels = exr::prelude::read().no_deep_data().largest_resolution_level().specific_channels();
    let reader = channels.required("error.Y").collect_pixels(allocate, store).first_valid_layer().all_attributes();
    Some(reader.from_file(path).ok()?.layer_data.channel_data.pixels.1)
}
