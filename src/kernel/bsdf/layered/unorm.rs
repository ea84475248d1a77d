//! 16-bit fixed-point storage, which lets all the layers fit in a `Bxdf`.

use crate::kernel::math::Rgb;

/// A value from 0 to 1. Both ends are exact.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Unorm16(u16);

impl Unorm16 {
    /// Clamps `value` to [0, 1].
    #[inline]
    pub fn new(value: f32) -> Self {
        Self((value * f32::from(u16::MAX) + 0.5) as u16)
    }

    #[inline]
    pub fn to_f32(self) -> f32 {
        f32::from(self.0) / f32::from(u16::MAX)
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.0 == 0
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct UnormRgb([Unorm16; 3]);

impl UnormRgb {
    /// Clamps each channel to [0, 1].
    #[inline]
    pub fn new(color: Rgb) -> Self {
        Self(color.to_array().map(Unorm16::new))
    }

    #[inline]
    pub fn to_rgb(self) -> Rgb {
        Rgb::from(self.0.map(Unorm16::to_f32))
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.0.iter().all(|channel| channel.is_zero())
    }
}
