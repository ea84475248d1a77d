//! Image files, tone mapping, denoising and error metrics.
//!
//! An [`Image`] always holds linear RGB. [`Image::read`] decodes a file's transfer function, and [`Output::write`]
//! applies a [`Look`] and the sRGB curve for low dynamic range formats.

mod bloom;
mod color_space;
pub mod compare;
pub(crate) mod cryptomatte;
pub(crate) mod denoise;
mod edge_detection;

mod image;
mod io;
mod look;
mod median;
pub mod page;

pub mod srgb;
mod tone_mapping;

pub use denoise::{Denoiser, OidnError};
pub(crate) use edge_detection::draw_outlines;

pub(crate) use image::luminance;
pub use image::{Image, Layer, MAX_PIXELS};
pub use io::{
    CameraMatrices, Encoding, Error, Fault, Format, Metadata, Output, Precision, check_writable, read_fingerprint,
    write_atomically,
};
pub(crate) use io::{IntegerImage, Raster, SampleDepth, read_std_error, resolve_symlinks, write_durably};
pub use look::Look;
pub(crate) use median::median;
pub use tone_mapping::ToneMap;
