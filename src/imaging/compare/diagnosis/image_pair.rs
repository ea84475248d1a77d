//! The input of a diagnosis.

use crate::imaging::Image;
use crate::imaging::compare::Range;

/// Both images have the same size.
pub(in crate::imaging::compare) struct ImagePair<'a> {
    pub test: &'a Image,
    pub reference: &'a Image,
    pub range: Range,
    /// The standard error of each pixel of the test, if the renderer has measured it.
    pub test_std_error: Option<&'a [f32]>,
}
