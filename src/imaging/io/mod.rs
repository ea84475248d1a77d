//! Image file readers and writers.

mod atomic;
mod dimensions;
mod error;
mod exr_channels;
mod exr_header;
mod exr_writer;
mod fingerprint;
mod format;
mod metadata;
mod openexr;
mod output;
mod pfm;
mod raster;
mod read;
mod rgbe;
mod std_error;

pub use atomic::{check_writable, write_atomically};
pub(crate) use atomic::{resolve_symlinks, write_durably};
pub use error::{Error, Fault};
pub use fingerprint::read_fingerprint;
pub use format::Format;
pub use metadata::{CameraMatrices, Metadata};
pub use output::{Output, Precision};
pub use raster::Encoding;
pub(crate) use raster::{IntegerImage, Raster, SampleDepth};
pub(crate) use std_error::read_std_error;
