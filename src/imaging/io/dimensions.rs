//! Validates image dimensions before allocation and encoding.

use super::error::Fault;
use crate::imaging::image::{Image, MAX_PIXELS};

impl Image {
    /// Checks that the lengths of `pixels` and `alpha` equal `width * height`.
    pub(in crate::imaging) fn validate_dimensions(&self) -> Result<(), Fault> {
        let count = checked_pixel_count(self.width.into(), self.height.into())?;
        if self.pixels.len() == count && self.alpha.as_ref().is_none_or(|alpha| alpha.len() == count) {
            return Ok(());
        }
        Err(Fault::Malformed(format!("the pixels do not fill a {}x{} image", self.width, self.height)))
    }
}

/// Returns `width * height`, or an error unless it is from 1 to [`MAX_PIXELS`].
pub(super) fn checked_pixel_count(width: u64, height: u64) -> Result<usize, Fault> {
    match width.checked_mul(height) {
        Some(count @ 1..=MAX_PIXELS) => Ok(count as usize),
        _ => Err(Fault::Size { width, height }),
    }
}
