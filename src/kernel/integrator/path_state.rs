//! The state that camera paths and photon paths have in common.

use glam::{Vec2, Vec3, Vec4};

use crate::kernel::math::{Ray, Rgb};
use crate::kernel::medium::{MediumStack, PhaseFunction};
use crate::kernel::sampling::{Sampler, SplitIndex};

/// The outcome of tracing a segment through a medium.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MediumEvent {
    ReachedSurface,
    Scattered,
    Terminated,
}

/// A non-specular vertex, with the solid-angle pdf of the direction towards the light.
#[derive(Clone, Copy, Debug)]
pub(super) struct NonSpecularVertex {
    pub position: Vec3,
    /// Zero in a medium.
    pub normal: Vec3,
    pub pdf: f32,
}

/// A path, with the ray of its next segment.
#[derive(Clone, Copy, Debug)]
pub(super) struct PathState {
    pub throughput: Rgb,
    /// The RGB weight of `wavelength`. It is kept out of `throughput` because a gather applies it once for both
    /// subpaths.
    pub wavelength_weight: Rgb,
    pub ray: Ray,
    pub medium_stack: MediumStack,
    /// The number of segments, the next one included.
    pub depth: u32,
    /// The number of scattering events in media.
    pub medium_event_count: u32,
    /// The current index of refraction over that at the path's start.
    pub eta: f32,
    /// In nanometres; 0 until the path meets a dispersive surface.
    pub wavelength: f32,
    /// The last 4D sampler dimension drawn. Dimensions 0 and 1 start the path.
    pub dimension: u32,
    pub split_index: SplitIndex,
}

impl PathState {
    /// After this many surface vertices, even a lossless path survives with at most `FORCED_RR_PROBABILITY`.
    const FORCED_RR_DEPTH: u32 = 512;
    const FORCED_RR_PROBABILITY: f32 = 0.995;
    /// The range of scattering events in media over which a lossless path survives with 1 - 1 / (2n) at the n-th. A
    /// random walk stays in a dense medium for n events with a probability of order 1 / √n, and the weight grows as √n,
    /// so both the variance and the cost grow only as log n. A constant probability would make the variance infinite.
    const MEDIUM_RR_DEPTHS: core::ops::Range<u32> = 1 << 12..1 << 20;

    #[inline]
    pub fn new(ray: Ray, throughput: Rgb, medium_stack: MediumStack) -> Self {
        Self {
            throughput,
            wavelength_weight: Rgb::ONE,
            ray,
            medium_stack,
            depth: 1,
            medium_event_count: 0,
            eta: 1.0,
            wavelength: 0.0,
            dimension: 1,
            split_index: SplitIndex::UNSPLIT,
        }
    }

    #[inline]
    pub fn next_4d(&mut self, sampler: &mut Sampler) -> Vec4 {
        self.dimension = self.dimension.saturating_add(1);
        sampler.get_split_4d(self.split_index, self.dimension)
    }

    /// Returns whether the path survives, with probability min(1, `relative_throughput`), and compensates its
    /// throughput.
    #[inline]
    pub fn apply_russian_roulette(&mut self, relative_throughput: f32, u: f32) -> bool {
        let surface_count = self.depth - self.medium_event_count;
        let max_probability =
            if surface_count >= Self::FORCED_RR_DEPTH || self.medium_event_count >= Self::MEDIUM_RR_DEPTHS.end {
                Self::FORCED_RR_PROBABILITY
            } else if self.medium_event_count >= Self::MEDIUM_RR_DEPTHS.start {
                1.0 - 0.5 / self.medium_event_count as f32
            } else {
                1.0
            };
        let probability = relative_throughput.min(max_probability);
        self.throughput /= probability;
        u < probability && relative_throughput > 0.0
    }

    /// Scatters at `distance` along the ray. Returns the phase function's value, which is also the pdf.
    #[inline]
    pub fn scatter_in_medium(&mut self, phase: &PhaseFunction, distance: f32, u: Vec2) -> f32 {
        let direction = phase.sample(self.ray.direction, u);
        let pdf = phase.eval(direction.dot(self.ray.direction));
        self.ray = Ray::new(self.ray.point_at(distance), direction, self.ray.time);
        self.depth += 1;
        self.medium_event_count += 1;
        pdf
    }
}
