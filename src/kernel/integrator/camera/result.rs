//! The output of one camera sample.

use super::LightPathAov;
use crate::kernel::math::Rgb;

/// The radiance, alpha and statistics of one camera sample. Costs are in the units of [`cost`](crate::kernel::integrator::cost).
#[derive(Clone, Copy, Debug, Default)]
pub struct SampleResult {
    pub aovs: [Rgb; LightPathAov::COUNT],
    /// Whether the specular prefix met a surface with a specular lobe.
    pub has_specular_hit: bool,
    pub alpha: f32,
    pub cost: u32,
    /// The sum of the squared channel means of the radiance found after the last gather.
    pub post_gather_square: f32,
    pub post_gather_cost: u32,
    /// The same sum for the radiance received through path reuse.
    pub reused_square: f32,
    /// The cost of the reconnections alone.
    pub reuse_cost: u32,
}
