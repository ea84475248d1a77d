//! The denoiser.
//!
//! Each light-path layer is divided by the albedo and filtered at four scales (`wavelet`). Starting from the raw layer,
//! each scale is blended in where an estimate of the error says that it helps (`blend`). The estimate falls with the
//! noise, so the result converges to the raw image. Open Image Denoise is one more candidate in the same blend.

mod blend;
mod estimate;
mod features;
mod input;
mod layer_filter;
mod oidn;
mod parameters;
mod pipeline;
mod planes;
#[cfg(test)]
mod tests;
mod wavelet;

pub(crate) use input::{DenoiserInput, LayerKind, NoisyPixel, PixelFeatures};
pub use oidn::OidnError;
pub use pipeline::Denoiser;
pub(crate) use pipeline::{BYTES_PER_PIXEL, denoise_image};
