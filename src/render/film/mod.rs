//! The film: accumulates batches, and resolves the sums into images and AOVs.

mod accumulation;
pub mod aovs;
mod cel_shading;
mod denoising;
mod light_groups;
mod noise;
pub mod photon_overlay;
pub mod resolve;
mod shadow_catcher;
pub mod surface_pass;
pub mod surfaces;

pub use accumulation::{AovSums, Film, PixelSums};
pub use light_groups::LightGroupSums;
pub use noise::NoiseSums;
