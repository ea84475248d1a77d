//! Checkpoints: a render's state in a file, to resume or to merge with other shards.

mod contents;
mod error;
mod file;
mod fingerprint;
mod loaded;
mod merge;
#[cfg(test)]
mod tests;
mod v1;
mod v2;

pub(super) use contents::CheckpointContents;
pub use error::{CheckpointError, Refusal};
pub use fingerprint::Fingerprint;
pub use loaded::Checkpoint;
pub use merge::Merged;
