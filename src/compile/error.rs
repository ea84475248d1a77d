//! The errors of scene compilation.

use crate::scene::Invalid;

/// Why a scene could not be compiled.
#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    /// A value in the scene is invalid.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// A file that the scene names could not be read.
    #[error(transparent)]
    File(Box<dyn std::error::Error + Send + Sync>),
}

impl CompileError {
    /// Wraps the error of a file reader.
    pub(crate) fn file(error: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::File(Box::new(error))
    }
}
