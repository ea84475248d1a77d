//! Colours, rays, frames, bounding volumes and float functions.

mod bounds;
mod cone;
pub mod float;
mod frame;
mod ray;

pub use bounds::Bounds;
pub use cone::Cone;
pub use frame::Frame;
use glam::Vec3A;
pub use ray::Ray;

/// Linear sRGB.
pub type Rgb = Vec3A;

/// The table index that means "none".
pub const INVALID_INDEX: u32 = u32::MAX;

/// The largest `f32` below one.
pub const ONE_MINUS_EPSILON: f32 = 1.0 - f32::EPSILON / 2.0;

/// Returns (r + g + b) / 3.
#[inline]
pub fn channel_mean(color: Rgb) -> f32 {
    color.element_sum() * (1.0 / 3.0)
}

/// Returns the luminance Y, with the Rec. 709 coefficients.
#[inline]
pub fn luminance(color: Rgb) -> f32 {
    color.dot(Rgb::new(0.2126, 0.7152, 0.0722))
}
