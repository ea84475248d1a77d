//! Emission guiding: a learned distribution over the lights and each light's emission domain.

use glam::Vec2;

use crate::kernel::sampling::{Cdf, QuadtreeNode, Quadtrees};

/// One quadtree for each light, whose root has the light's index.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct EmissionDistribution<'a> {
    pub lights: Cdf<'a>,
    pub nodes: &'a [QuadtreeNode],
}

impl EmissionDistribution<'_> {
    /// Returns a domain point and its pdf per domain area, including the light selection pmf.
    #[inline]
    pub fn sample(&self, light: u32, u: Vec2) -> (Vec2, f32) {
        let (point, pdf) = Quadtrees(self.nodes).sample(light, u);
        (point, self.lights.pmf(light as usize) * pdf)
    }

    /// Returns the pdf of [`Self::sample`].
    #[inline]
    pub fn pdf(&self, light: u32, point: Vec2) -> f32 {
        self.lights.pmf(light as usize) * Quadtrees(self.nodes).pdf(light, point)
    }
}
