//! Piecewise-linear transfer functions from a volume's scalar value to density and albedo.

use crate::kernel::math::Rgb;

/// The density and albedo at one scalar value.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ColorStop {
    pub albedo: Rgb,
    pub value: f32,
    pub density: f32,
}

/// One or more stops, sorted by increasing `value`.
#[derive(Clone, Copy, Debug)]
pub struct ColorMap<'a>(pub &'a [ColorStop]);

impl ColorMap<'_> {
    /// Interpolates the stops around `value`, and clamps outside their range.
    #[inline]
    pub fn eval(&self, value: f32) -> ColorStop {
        let next_index = self.0.partition_point(|stop| stop.value <= value);
        let low = self.0[next_index.saturating_sub(1)];
        let high = self.0[next_index.min(self.0.len() - 1)];
        let t = if high.value > low.value { (value - low.value) / (high.value - low.value) } else { 0.0 };
        let density = low.density + (high.density - low.density) * t;
        ColorStop { albedo: low.albedo.lerp(high.albedo, t), value, density }
    }

    /// Returns the minimum and maximum density for values from `low` to `high`.
    pub fn compute_density_bounds(&self, (low, high): (f32, f32)) -> (f32, f32) {
        let interior_stops = self.0.iter().copied().filter(|stop| stop.value > low && stop.value < high);
        let stops = interior_stops.chain([self.eval(low), self.eval(high)]);
        stops.fold((f32::INFINITY, 0.0), |(min_density, max_density), stop| {
            (min_density.min(stop.density), stop.density.max(max_density))
        })
    }
}
