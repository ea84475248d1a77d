//! The errors of checkpoints.

use std::path::{Path, PathBuf};

use crate::imaging::OidnError;
use crate::render::session::shard::Shard;

/// A checkpoint that could not be read, written, resumed or merged.
#[derive(Debug, thiserror::Error)]
#[error("{}: {refusal}", path.display())]
pub struct CheckpointError {
    /// The path of the checkpoint.
    pub path: PathBuf,
    /// What is wrong with it.
    pub refusal: Refusal,
}

/// What is wrong with a checkpoint.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// Reading the file failed.
    #[error("cannot be read: {0}")]
    Unreadable(std::io::Error),
    /// Writing the file failed. An existing file of that name is unchanged.
    #[error("cannot be written: {0}")]
    Unwritable(std::io::Error),
    /// It is some other kind of file.
    #[error("is not a Tidelight checkpoint")]
    OtherKind,
    /// It has a version that this release does not know.
    #[error("has version {0} of the checkpoint format, which needs a later release of Tidelight")]
    Version(u32),
    /// It is truncated, modified or inconsistent.
    #[error("is damaged: {0}")]
    Damaged(String),
    /// It shows another scene, which differs in the part or file named.
    #[error("is of another render: {0} has changed")]
    Changed(String),
    /// It holds a different shard from the one being resumed.
    #[error("holds shard {found}, not shard {wanted}")]
    #[allow(missing_docs)]
    OtherShard { found: Shard, wanted: Shard },
    /// It does not belong with the checkpoints that it was to be merged with.
    #[error("is not of the same render as {}: {difference} differs", first.display())]
    #[allow(missing_docs)]
    Foreign { first: PathBuf, difference: String },
    /// Its shard has already been merged, from the file named.
    #[error("holds shard {0}, and so does {file}", file = .1.display())]
    Duplicate(Shard, PathBuf),
    /// Layers were requested, and it has none.
    #[error("has no layers: they must be asked for from the start of a render")]
    NoLayers,
    /// The requested denoiser is not installed.
    #[error("cannot be denoised: {0}")]
    NoDenoiser(OidnError),
    /// Neither it nor any checkpoint merged with it has samples.
    #[error("has no samples: it was stopped before its first batch ended")]
    Empty,
}

impl Refusal {
    pub(in crate::render) fn with_path(self, path: &Path) -> CheckpointError {
        CheckpointError { path: path.to_owned(), refusal: self }
    }

    pub(super) fn from_corruption(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}
