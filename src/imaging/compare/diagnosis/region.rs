//! Rectangles of pixels.

use serde::Serialize;

/// A rectangle of pixels, with rows counted from the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Region {
    /// Its first column.
    pub left: u32,
    /// Its first row.
    pub top: u32,
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

impl Region {
    /// Returns the column count and the cells of a grid of nearly equal cells, about `side` pixels wide.
    pub(super) fn split_into_grid(self, side: u32) -> (usize, Vec<Self>) {
        let split_interval = |start: u32, length: u32| -> Vec<(u32, u32)> {
            let count = ((length + side / 2) / side).max(1);
            let edge = |index: u32| (u64::from(length) * u64::from(index) / u64::from(count)) as u32;
            (0..count).map(|index| (start + edge(index), edge(index + 1) - edge(index))).collect()
        };
        let columns = split_interval(self.left, self.width);
        let rows = split_interval(self.top, self.height);
        let row = |&(top, height)| columns.iter().map(move |&(left, width)| Self { left, top, width, height });
        (columns.len(), rows.iter().flat_map(row).collect())
    }

    pub(super) fn union(self, other: Self) -> Self {
        let left = self.left.min(other.left);
        let top = self.top.min(other.top);
        let right = (self.left + self.width).max(other.left + other.width);
        let bottom = (self.top + self.height).max(other.top + other.height);
        Self { left, top, width: right - left, height: bottom - top }
    }

    /// Describes its location in an image of `size`, such as "at the lower left (x 0-63, y 128-191)".
    pub(super) fn format_location(self, size: [u32; 2]) -> String {
        const LOCATION_LABELS: [[&str; 3]; 3] = [
            ["at the upper left", "at the top", "at the upper right"],
            ["at the left", "in the centre", "at the right"],
            ["at the lower left", "at the bottom", "at the lower right"],
        ];
        let Self { left, top, width, height } = self;
        let third = |start: u32, length: u32, image_length: u32| (3 * (start + length / 2) / image_length) as usize;
        let is_broad = 3 * width > 2 * size[0] && 3 * height > 2 * size[1];
        let label = LOCATION_LABELS[third(top, height, size[1])][third(left, width, size[0])];
        let label = if is_broad { "across much of the image" } else { label };
        format!("{label} (x {left}-{}, y {top}-{})", left + width - 1, top + height - 1)
    }
}
