//! The interface between a session and a processor.

use crate::render::batch::{BatchInput, BatchOutput};
use crate::render::error::DeviceError;

/// Renders batches of the compiled scene for which it was created.
pub(in crate::render) trait Backend: Send + Sync {
    /// Returns the value of `Summary::device`.
    fn name(&self) -> String;

    /// Runs the photon passes, then the camera pass. Once `input.should_stop` returns true, the remaining pixels are
    /// left without samples.
    fn render_batch(&mut self, input: &BatchInput) -> Result<BatchOutput, DeviceError>;
}
