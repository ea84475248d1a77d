//! The clock that budgets and measures trials.

use std::time::{Duration, Instant};

use crate::render::Summary;

/// If this environment variable is set, [`tune`](super::tune) uses [`Clock::Simulated`]. For tests of the command.
const SIMULATED_CLOCK_VARIABLE: &str = "TIDELIGHT_SIMULATED_CLOCK";
const SIMULATED_SECONDS_PER_SAMPLE: f64 = 1e-5;
const SIMULATED_SECONDS_PER_PHOTON: f64 = 4e-6;

/// The source of time for tuning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// Real time.
    Wall,
    /// A fixed time per camera sample and per emitted photon, which makes tuning deterministic.
    Simulated,
}

impl Clock {
    pub(super) fn from_environment() -> Self {
        if std::env::var_os(SIMULATED_CLOCK_VARIABLE).is_some() { Self::Simulated } else { Self::Wall }
    }
}

/// Returns the time on [`Clock::Simulated`] of the render that `summary` describes.
pub(super) fn compute_simulated_seconds(summary: &Summary) -> f64 {
    let sample_count = summary.samples * summary.size.map(f64::from).iter().product::<f64>();
    let photon_count: u64 = summary.photons.iter().map(|count| count.emitted).sum();
    SIMULATED_SECONDS_PER_SAMPLE * sample_count + SIMULATED_SECONDS_PER_PHOTON * photon_count as f64
}

/// Measures the time since tuning began.
pub(super) enum Stopwatch {
    Wall { start_time: Instant },
    Simulated { elapsed: Duration },
}

impl Stopwatch {
    pub fn start(clock: Clock) -> Self {
        match clock {
            Clock::Wall => Self::Wall { start_time: Instant::now() },
            Clock::Simulated => Self::Simulated { elapsed: Duration::ZERO },
        }
    }

    pub fn is_simulated(&self) -> bool {
        matches!(self, Self::Simulated { .. })
    }

    pub fn elapsed(&self) -> Duration {
        match self {
            Self::Wall { start_time } => start_time.elapsed(),
            Self::Simulated { elapsed } => *elapsed,
        }
    }

    /// Advances a simulated clock by a render that took `seconds`.
    pub fn record_render(&mut self, seconds: f64) {
        if let Self::Simulated { elapsed } = self {
            *elapsed += Duration::from_secs_f64(seconds);
        }
    }
}
