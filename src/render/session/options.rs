//! How a render is run, as opposed to what it shows.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::shard::Shard;
use crate::render::device::Device;

/// Settings that belong to a run rather than to the scene. Renders use rayon's current thread pool.
#[derive(Clone, Debug)]
pub struct Options {
    /// Render for this long, instead of to the scene's sample count.
    pub time: Option<Duration>,
    /// Render until [`Summary::noise`](crate::render::Summary::noise) is this low, instead of to the scene's sample count.
    pub noise: Option<f64>,
    /// Stop at this many samples per pixel, even if `time` and `noise` are not reached.
    pub samples: Option<u32>,
    /// The shard to render. `samples` and `noise` apply to all shards together. Default: [`Shard::WHOLE`].
    pub shard: Shard,
    /// When `time` started to run. Default: when the render is set up.
    pub started: Option<Instant>,
    /// Also render the layers (AOVs), which `docs/layers.md` defines.
    pub layers: bool,
    /// The limit on the bytes of one batch's photons. Default: 600 MB.
    pub memory: u64,
    /// What to render on. Default: [`Device::Auto`].
    pub device: Device,
    /// Stops the render from another thread.
    pub cancel: Cancel,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            time: None,
            noise: None,
            samples: None,
            shard: Shard::WHOLE,
            started: None,
            layers: false,
            memory: 600_000_000,
            device: Device::Auto,
            cancel: Cancel::default(),
        }
    }
}

/// A cancellation flag for a render. Clones refer to the same flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

/// For a flag that something else sets, such as a signal handler.
impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}

impl Cancel {
    /// Requests that the render stop. The image so far is kept.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Clears the flag, so that the render can continue.
    pub fn reset(&self) {
        self.0.store(false, Relaxed);
    }

    /// Returns whether the flag is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// The progress of a render.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// From 0 to 1.
    pub fraction: f64,
    /// Camera samples per pixel so far.
    pub samples: u64,
    /// Since the render started.
    pub elapsed: Duration,
}
