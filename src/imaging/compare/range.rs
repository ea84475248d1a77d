//! The dynamic range in which two images are compared.

use serde::Serialize;

use crate::imaging::Format;

/// The dynamic range of a pair of images.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Range {
    /// From 0 to 1, as on a screen. Anything else is clipped before comparing.
    #[serde(rename = "ldr")]
    Low,
    /// Unbounded linear values.
    #[serde(rename = "hdr")]
    High,
}

impl Range {
    /// Returns `High` only if all `formats` are HDR, because a clipped image cannot match values above 1.
    pub fn of(formats: &[Format]) -> Self {
        if formats.iter().all(|format| format.is_high_dynamic_range()) { Self::High } else { Self::Low }
    }
}
