//! The errors of image comparison.

use std::path::PathBuf;

use crate::imaging::{self, Fault};

/// Why two images could not be compared.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    /// A file or directory could not be read.
    #[error(transparent)]
    File(#[from] imaging::Error),
    /// An image is empty, or its pixel count does not match its size.
    #[error(transparent)]
    Image(#[from] Fault),
    /// The sizes differ.
    #[error("the sizes differ: the test is {}x{} and the reference is {}x{}", test[0], test[1], reference[0], reference[1])]
    Sizes {
        /// The test's width and height.
        test: [u32; 2],
        /// The reference's width and height.
        reference: [u32; 2],
    },
    /// The mask's size differs from that of the images.
    #[error("the mask is {}x{} and the images are {}x{}", mask[0], mask[1], images[0], images[1])]
    MaskSize {
        /// The mask's width and height.
        mask: [u32; 2],
        /// The images' width and height.
        images: [u32; 2],
    },
    /// The mask excludes every pixel.
    #[error("the mask is black everywhere: it must be white where the images are to be compared")]
    EmptyMask,
    /// Neither directory contains an image.
    #[error("there are no images in {} or in {}", .0[0].display(), .0[1].display())]
    NoImages([PathBuf; 2]),
}
