//! Light visibility: spends fewer shadow rays on lights that are usually occluded.

use super::parameters::{
    ALWAYS_OCCLUDED_RAYS_PER_LIGHT, MAX_UNPOOLED_RAY_COUNT, OCCLUDED_NEE_PROBABILITY, PRIOR_RAY_COUNT,
};
use crate::render::batch::{BatchOutput, ShadowRayCounts, add_visibility_counts};

/// Shadow ray counts over all training batches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LightVisibility {
    /// For all lights together: index 0 outside media, index 1 inside.
    pub total_counts: [ShadowRayCounts; 2],
    /// For each light. Empty if the scene has only one.
    pub light_counts: Vec<ShadowRayCounts>,
}

impl LightVisibility {
    pub fn update(&mut self, output: &BatchOutput) {
        add_visibility_counts(&mut self.total_counts, &output.total_visibility_counts);
        if output.light_visibility_counts.len() > 1 {
            self.light_counts.resize(output.light_visibility_counts.len(), ShadowRayCounts::default());
            add_visibility_counts(&mut self.light_counts, &output.light_visibility_counts);
        }
    }

    /// Estimates P(shadow ray is unoccluded) for each light, or returns `None` without per-light counts. Never-visible
    /// lights with more than `MAX_UNPOOLED_RAY_COUNT` rays use the ray count of all never-visible lights.
    pub fn estimate_visibilities(&self) -> Option<Vec<f32>> {
        let never_visible = self.light_counts.iter().filter(|counts| counts.unoccluded == 0);
        let pooled_ray_count: u64 = never_visible.map(|counts| counts.traced).sum();
        let estimate_visibility = |counts: &ShadowRayCounts| {
            let is_pooled = counts.unoccluded == 0 && counts.traced > MAX_UNPOOLED_RAY_COUNT;
            let ray_count = if is_pooled { pooled_ray_count } else { counts.traced };
            (counts.unoccluded as f32 + PRIOR_RAY_COUNT) / (ray_count as f32 + PRIOR_RAY_COUNT)
        };
        (!self.light_counts.is_empty()).then(|| self.light_counts.iter().map(estimate_visibility).collect())
    }

    /// Returns the probability of next-event estimation, indexed like `total_counts`.
    pub fn compute_nee_probabilities(&self, light_count: usize) -> [f32; 2] {
        self.total_counts.map(|counts| {
            let is_always_occluded =
                counts.unoccluded == 0 && counts.traced > ALWAYS_OCCLUDED_RAYS_PER_LIGHT * light_count as u64;
            if is_always_occluded { OCCLUDED_NEE_PROBABILITY } else { 1.0 }
        })
    }
}
