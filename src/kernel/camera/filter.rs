//! Pixel reconstruction filters, applied by filter importance sampling (Ernst, Stamminger and Greiner 2006).

use glam::Vec2;

use crate::kernel::math::float::sqrt;
use crate::kernel::sampling::Cdf;

const BIN_COUNT: usize = 96;

/// A separable pixel filter. Sample positions are distributed by it, so each sample contributes to one pixel only.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one filter, and the kernel has no heap")]
pub enum Filter {
    Box,
    Tent,
    Tabulated(FilterTable),
}

/// A piecewise-constant table of the positive half of an even filter profile.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct FilterTable {
    radius: f32,
    /// ∫ |profile| / ∫ profile.
    weight_scale: f32,
    cdf: [f32; BIN_COUNT],
    is_negative: [bool; BIN_COUNT],
}

impl FilterTable {
    /// Tabulates `profile`, a function of the distance in pixels.
    pub fn new(radius: f32, profile: impl Fn(f32) -> f32) -> Self {
        let values: [f32; BIN_COUNT] =
            core::array::from_fn(|bin| profile((bin as f32 + 0.5) * radius / BIN_COUNT as f32));
        let mut cdf = values.map(f32::abs);
        let weight_scale = Cdf::build_in_place(&mut cdf) as f32 / values.iter().sum::<f32>();
        Self { radius, weight_scale, cdf, is_negative: values.map(|value| value < 0.0) }
    }

    #[inline]
    fn sample(&self, u: f32) -> (f32, f32) {
        let u_signed = 2.0 * u - 1.0;
        let bin = Cdf(&self.cdf).sample(u_signed.abs());
        let distance = (bin.index as f32 + bin.u_remapped) * (self.radius / BIN_COUNT as f32);
        (distance.copysign(u_signed), if self.is_negative[bin.index] { -self.weight_scale } else { self.weight_scale })
    }
}

impl Filter {
    /// Returns an offset from the pixel centre in pixels, and a weight that has mean 1 and may be negative.
    #[inline]
    pub fn sample(&self, u: Vec2) -> (Vec2, f32) {
        match self {
            Self::Box => (u - 0.5, 1.0),
            Self::Tent => (u.map(|u| (1.0 - sqrt(2.0 * u.min(1.0 - u))).copysign(u - 0.5)), 1.0),
            Self::Tabulated(table) => {
                let (x, weight_x) = table.sample(u.x);
                let (y, weight_y) = table.sample(u.y);
                (Vec2::new(x, y), weight_x * weight_y)
            }
        }
    }

    /// Returns the normalised 1D filter at `offset`, which must be within the radius.
    #[inline]
    pub fn eval_1d(&self, offset: f32) -> f32 {
        match self {
            Self::Box => 1.0,
            Self::Tent => 1.0 - offset.abs(),
            Self::Tabulated(table) => {
                let bins_per_pixel = BIN_COUNT as f32 / table.radius;
                let bin = ((offset.abs() * bins_per_pixel) as usize).min(BIN_COUNT - 1);
                0.5 * bins_per_pixel
                    * Cdf(&table.cdf).pmf(bin)
                    * if table.is_negative[bin] { -table.weight_scale } else { table.weight_scale }
            }
        }
    }

    /// Returns the half-width of the support in pixels.
    #[inline]
    pub fn radius(&self) -> f32 {
        match self {
            Self::Box => 0.5,
            Self::Tent => 1.0,
            Self::Tabulated(table) => table.radius,
        }
    }
}
