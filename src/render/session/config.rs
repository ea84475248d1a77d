//! Session settings that are not part of the stable API.

use super::warm_start::WarmStart;
use crate::render::switches::Techniques;

/// Settings of a session that tuning, the viewer, tests and benchmarks need.
#[derive(Clone, Copy)]
pub struct SessionConfig<'a> {
    /// Replaces the pilot passes if it is compatible with the scene. The image then depends on it.
    pub warm_start: Option<&'a WarmStart>,
    /// Multiplies every gather radius, so that a short trial can have the bias of a long render.
    pub radius_multiplier: f32,
    /// Starts the clock of `Options::time` after the pilot passes.
    pub excludes_setup_time: bool,
    /// The variance-reduction techniques to use.
    pub techniques: Techniques,
}

impl Default for SessionConfig<'_> {
    fn default() -> Self {
        Self { warm_start: None, radius_multiplier: 1.0, excludes_setup_time: false, techniques: Techniques::default() }
    }
}
