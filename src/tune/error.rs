//! The errors of tuning.

use std::time::Duration;

use crate::render;

/// Why a scene could not be tuned.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The scene cannot be rendered.
    #[error(transparent)]
    Render(#[from] render::Error),
    /// A sweep has an unknown field path or an invalid value.
    #[error("cannot sweep {0}")]
    Sweep(String),
    /// The reference has the wrong aspect ratio, or invalid pixels.
    #[error("the reference {0}")]
    Reference(String),
    /// The time budget is too short. Holds an estimate of the minimum.
    #[error("there is too little time to tune this scene: allow at least {:.1} s", .0.as_secs_f64())]
    TooShort(Duration),
}
