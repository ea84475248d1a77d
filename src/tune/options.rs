//! The parameters of a tuning run.

use std::time::Duration;

use super::Sweep;
use crate::imaging::Image;
use crate::render;

/// The target render and the time budget.
#[derive(Clone, Debug)]
pub struct Options {
    /// How long tuning may take, loading included. Default: 60 s.
    pub time: Duration,
    /// The length of the render to tune for. Default: as long as the scene's samples take at automatic settings.
    pub length: Option<Duration>,
    /// A converged image of the scene, of any size with the same aspect ratio. Default: none.
    pub reference: Option<Image>,
    /// Tries every combination of these values, instead of searching. Default: none.
    pub sweeps: Vec<Sweep>,
    /// The device that the trials run on, and that the settings are tuned for. Default: automatic.
    pub device: render::Device,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(60),
            length: None,
            reference: None,
            sweeps: Vec::new(),
            device: render::Device::Auto,
        }
    }
}
