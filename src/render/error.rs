//! The errors of a render.

use crate::compile::CompileError;
use crate::scene::Invalid;

/// Why a scene could not be rendered.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A value in the scene is invalid.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// A file that the scene names could not be read.
    #[error(transparent)]
    File(Box<dyn std::error::Error + Send + Sync>),
    /// The requested GPU cannot render the scene. This holds a [`DeviceError`].
    #[error(transparent)]
    Device(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Wraps the error of a file reader.
    pub fn file(error: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::File(Box::new(error))
    }
}

impl From<CompileError> for Error {
    fn from(error: CompileError) -> Self {
        match error {
            CompileError::Invalid(invalid) => Self::Invalid(invalid),
            CompileError::File(source) => Self::File(source),
        }
    }
}

/// An error of the GPU back end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DeviceError {
    /// There is no driver, or no GPU that can run this build's code.
    #[error("cannot use CUDA: {0}; --device cpu needs no GPU")]
    Unavailable(String),
    /// The scene, the film and the photons of a batch do not fit.
    #[error("the GPU has too little free memory for this render; try a lower --memory or --size, or --device cpu")]
    Memory,
    /// The GPU or its driver failed during a batch.
    #[error("the GPU failed: {0}")]
    Fault(String),
}

impl From<DeviceError> for Error {
    fn from(error: DeviceError) -> Self {
        Self::Device(Box::new(error))
    }
}
