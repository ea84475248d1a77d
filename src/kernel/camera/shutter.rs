//! Shutter time sampling for motion blur.

use crate::kernel::math::float::sqrt;

/// A trapezoidal shutter curve: it opens linearly, stays open and closes linearly.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Shutter {
    pub open_time: f32,
    pub duration: f32,
    /// The fraction of `duration` that each ramp takes: 0 for a box, 0.5 for a triangle.
    pub ramp_fraction: f32,
}

impl Shutter {
    /// Samples a time in proportion to the shutter curve. The result increases with `u`.
    #[inline]
    pub fn sample_time(&self, u: f32) -> f32 {
        // The area under the trapezoid, measured from its nearer end.
        let area = u.min(1.0 - u) * (1.0 - self.ramp_fraction);
        let fraction_from_end = if 2.0 * area < self.ramp_fraction {
            sqrt(2.0 * area * self.ramp_fraction)
        } else {
            area + 0.5 * self.ramp_fraction
        };
        self.open_time + self.duration * if u < 0.5 { fraction_from_end } else { 1.0 - fraction_from_end }
    }
}
