//! Pixel reconstruction filters.

use serde::{Deserialize, Serialize};

/// A pixel's reconstruction filter. The shapes and widths are Mitsuba's defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Filter {
    /// Uniform weight over the pixel.
    Box,
    /// Linear falloff with a radius of one pixel.
    #[default]
    Tent,
    /// A Gaussian with a standard deviation of half a pixel, cut off at two pixels.
    Gaussian,
    /// The Mitchell-Netravali cubic with B = C = 1/3, two pixels in radius. It sharpens a little.
    Mitchell,
    /// A Lanczos-windowed sinc, three pixels in radius. It is the sharpest, and causes ringing.
    Sinc,
}
