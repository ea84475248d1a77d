//! The processors that render a batch.

pub mod cpu;
#[cfg(feature = "cuda")]
pub(super) mod cuda;
mod interface;

pub(super) use interface::Backend;
