//! The running totals of a render.

use std::time::Duration;

use crate::kernel::integrator::PhotonTechnique;
use crate::render::batch::{BatchOutput, PassTimes};
use crate::render::photon_technique::{PerTechnique, SceneMap};
use crate::render::schedule::batch_plan::BatchPlan;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PhotonTotals {
    pub emitted: u64,
    pub stored: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RenderCounters {
    /// Planned camera samples per pixel, over the complete batches.
    pub samples_per_pixel: u64,
    pub batch_count: u64,
    pub emitted_counts: PerTechnique<u64>,
    /// Indexed by light, then by [`SceneMap`].
    pub light_photon_counts: Vec<[PhotonTotals; SceneMap::ALL.len()]>,
    pub load_time: Duration,
    pub pilot_time: Duration,
    pub pass_times: PassTimes,
    /// The total time of the runs before this one.
    pub previous_runs_time: Duration,
}

impl RenderCounters {
    pub fn new(light_count: usize, load_time: Duration) -> Self {
        Self { light_photon_counts: vec![Default::default(); light_count], load_time, ..Self::default() }
    }

    pub fn accumulate_batch(&mut self, plan: &BatchPlan, output: &BatchOutput, is_complete: bool) {
        self.samples_per_pixel += if is_complete { plan.samples_per_pixel.into() } else { 0 };
        self.batch_count += 1;
        for (technique, pass) in PhotonTechnique::ALL.into_iter().zip(&output.photon_passes) {
            self.emitted_counts[technique as usize] += u64::from(plan.photon_counts[technique as usize]);
            let map_index = technique.schedule_properties().scene_map as usize;
            for counts in &pass.light_photon_counts {
                let totals = &mut self.light_photon_counts[counts.light_index as usize][map_index];
                totals.emitted += counts.emitted_count;
                totals.stored += counts.stored_count;
            }
        }
        self.pass_times.accumulate(&output.pass_times);
    }

    /// Adds the totals of another run.
    pub fn merge(&mut self, other: &Self) {
        self.emitted_counts.iter_mut().zip(other.emitted_counts).for_each(|(sum, count)| *sum += count);
        for (totals, other) in
            self.light_photon_counts.iter_mut().flatten().zip(other.light_photon_counts.as_flattened())
        {
            totals.emitted += other.emitted;
            totals.stored += other.stored;
        }
        self.samples_per_pixel += other.samples_per_pixel;
        self.batch_count += other.batch_count;
        self.load_time += other.load_time;
        self.pilot_time += other.pilot_time;
        self.previous_runs_time += other.previous_runs_time;
        self.pass_times.accumulate(&other.pass_times);
    }
}
