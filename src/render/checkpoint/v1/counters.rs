//! The stored render counters. They are RON, so the field names are the format.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::adaptive_state::TECHNIQUE_COUNT;
use crate::render::batch::PassTimes;
use crate::render::session::counters::{PhotonTotals, RenderCounters};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredCounters {
    samples: u64,
    batches: u64,
    emitted: [u64; TECHNIQUE_COUNT],
    /// Indexed by light, then by map (caustic, volume), then emitted and stored.
    lights: Vec<[[u64; 2]; 2]>,
    loading: Duration,
    rehearsal: Duration,
    times: StoredPassTimes,
    earlier: Duration,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPassTimes {
    emission: Duration,
    maps: Duration,
    camera: Duration,
}

impl From<&RenderCounters> for StoredCounters {
    fn from(counters: &RenderCounters) -> Self {
        let times = &counters.pass_times;
        Self {
            samples: counters.samples_per_pixel,
            batches: counters.batch_count,
            emitted: counters.emitted_counts,
            lights: counters
                .light_photon_counts
                .iter()
                .map(|maps| maps.map(|totals| [totals.emitted, totals.stored]))
                .collect(),
            loading: counters.load_time,
            rehearsal: counters.pilot_time,
            times: StoredPassTimes { emission: times.photon_pass, maps: times.map_build, camera: times.camera_pass },
            earlier: counters.previous_runs_time,
        }
    }
}

impl From<StoredCounters> for RenderCounters {
    fn from(stored: StoredCounters) -> Self {
        let times = stored.times;
        Self {
            samples_per_pixel: stored.samples,
            batch_count: stored.batches,
            emitted_counts: stored.emitted,
            light_photon_counts: stored
                .lights
                .iter()
                .map(|maps| maps.map(|[emitted, stored]| PhotonTotals { emitted, stored }))
                .collect(),
            load_time: stored.loading,
            pilot_time: stored.rehearsal,
            pass_times: PassTimes { photon_pass: times.emission, map_build: times.maps, camera_pass: times.camera },
            previous_runs_time: stored.earlier,
        }
    }
}
