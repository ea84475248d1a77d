//! Pixels that hold NaN or infinity.

use serde::Serialize;

use crate::imaging::Image;

/// The maximum number of pixel coordinates that a message lists.
const MAX_LISTED_PIXEL_COUNT: usize = 5;

/// The pixels of one image that hold NaN or infinity in any channel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct NonFinite {
    /// The number of such pixels.
    pub count: usize,
    /// Column and row of the first few, in reading order.
    pub first: Vec<[u32; 2]>,
    #[serde(skip)]
    pub(super) pixel_indices: Vec<usize>,
}

impl NonFinite {
    pub(super) fn from_image(image: &Image) -> Self {
        let is_finite =
            |index: usize| image.pixels[index].iter().chain([&image.coverage(index)]).all(|value| value.is_finite());
        let indices: Vec<usize> = (0..image.pixels.len()).filter(|&index| !is_finite(index)).collect();
        let to_coordinates = |&index: &usize| [index as u32 % image.width, index as u32 / image.width];
        Self {
            count: indices.len(),
            first: indices.iter().take(MAX_LISTED_PIXEL_COUNT).map(to_coordinates).collect(),
            pixel_indices: indices,
        }
    }

    /// Returns a sentence about the image called `name`, if it has such pixels.
    pub(super) fn format_message(&self, name: &str) -> Option<String> {
        let coordinates: Vec<String> = self.first.iter().map(|[x, y]| format!("({x}, {y})")).collect();
        let count = self.count;
        let coordinates = coordinates.join(", ");
        let plural = if count == 1 { "" } else { "s" };
        let more = if count > MAX_LISTED_PIXEL_COUNT {
            format!(" and {} more", count - MAX_LISTED_PIXEL_COUNT)
        } else {
            String::new()
        };
        (count > 0).then(|| {
            format!(
                "The {name} has {count} NaN or infinite pixel{plural}, left out of the metrics: {coordinates}{more}."
            )
        })
    }
}
