//! The process's failure exit codes.

/// A comparison completed, and failed its check.
pub const EXIT_THRESHOLD_EXCEEDED: u8 = 1;
/// Any error.
pub const EXIT_ERROR: u8 = 2;
