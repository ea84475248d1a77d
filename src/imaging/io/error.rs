//! Errors in reading and writing image files.

use std::io;
use std::path::{Path, PathBuf};

use crate::imaging::image::MAX_PIXELS;

/// A [`Fault`] and the path of the affected file.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("cannot {operation} {}: {fault}", path.display())]
pub struct Error {
    operation: &'static str,
    /// The path that the caller passed.
    pub path: PathBuf,
    /// The cause.
    pub fault: Fault,
}

impl Error {
    pub(in crate::imaging) fn from_read_failure(path: &Path, fault: impl Into<Fault>) -> Self {
        Self { operation: "read", path: path.to_owned(), fault: fault.into() }
    }

    pub(in crate::imaging) fn from_write_failure(path: &Path, fault: impl Into<Fault>) -> Self {
        Self { operation: "write", path: path.to_owned(), fault: fault.into() }
    }
}

/// Why an image could not be decoded or encoded.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// An I/O error.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The magic bytes match no supported format.
    #[error("not an EXR, HDR, PFM, PNG, JPEG, PPM, TGA, BMP, TIFF, WebP or GIF image")]
    UnknownFormat,
    /// The output path has no supported extension.
    #[error("the name must end in .exr, .png, .jpg, .hdr, .pfm or .ppm")]
    UnknownExtension,
    /// The image is empty, or has more than [`MAX_PIXELS`].
    #[error("the image is {width}x{height}, but must have from 1 to {MAX_PIXELS} pixels")]
    Size {
        /// The declared width.
        width: u64,
        /// The declared height.
        height: u64,
    },
    /// The file is truncated.
    #[error("the file is cut short")]
    CutShort,
    /// The data violate the format's specification.
    #[error("{0}")]
    Malformed(String),
}

impl From<image::ImageError> for Fault {
    fn from(error: image::ImageError) -> Self {
        match error {
            image::ImageError::IoError(error) if error.kind() != io::ErrorKind::UnexpectedEof => Self::Io(error),
            image::ImageError::IoError(_) => Self::CutShort,
            other => Self::Malformed(other.to_string()),
        }
    }
}

impl From<exr::error::Error> for Fault {
    fn from(error: exr::error::Error) -> Self {
        match error {
            exr::error::Error::Io(error) => Self::Io(error),
            other => Self::Malformed(format!("EXR data are {other}")),
        }
    }
}
