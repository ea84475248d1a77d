//! Accumulation of each light group's radiance.

use glam::Vec3;

use crate::kernel::light::MAX_LIGHT_GROUP_COUNT;
use crate::kernel::math::Rgb;

/// Holds the radiance of a path by light group, until its weight in each pixel is known.
pub struct LightGroupAccumulator<'a> {
    /// Each pixel's `group_count` sums. Empty if the batch has no light groups.
    sums: &'a mut [Vec3],
    group_count: usize,
    pending: [Rgb; MAX_LIGHT_GROUP_COUNT],
}

impl<'a> LightGroupAccumulator<'a> {
    #[inline]
    pub fn new(sums: &'a mut [Vec3], pixel_count: usize) -> Self {
        Self { group_count: sums.len() / pixel_count.max(1), sums, pending: [Rgb::ZERO; _] }
    }

    #[inline]
    pub fn add_radiance(&mut self, group: u8, radiance: Rgb) {
        if usize::from(group) < self.group_count {
            self.pending[usize::from(group)] += radiance;
        }
    }

    /// Adds the pending radiance to each of the `receivers`, which are pixel indices with weights, and clears it.
    #[inline]
    pub fn distribute_radiance(&mut self, receivers: impl Iterator<Item = (usize, Rgb)>) {
        if self.group_count == 0 {
            return;
        }
        let pending = &mut self.pending[..self.group_count];
        for (pixel_index, weight) in receivers {
            for (sum, radiance) in self.sums[pixel_index * self.group_count..].iter_mut().zip(&*pending) {
                let contribution = *radiance * weight;
                if contribution.is_finite() {
                    *sum += Vec3::from(contribution);
                }
            }
        }
        pending.fill(Rgb::ZERO);
    }
}
