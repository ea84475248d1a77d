//! Trains path guiding: subdivides a batch's records by position and normal, and fits a mixture to each cell.

mod fit;
mod partition;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use self::fit::FittedMixture;
use self::partition::{Split, partition_records};
use super::efficiency;
use super::parameters::{
    GUIDE_PROBABILITIES, GUIDE_RECORDS_PER_SAMPLE, MAX_GUIDE_RECORDS, MAX_GUIDED_BATCH_WEIGHT,
    MAX_GUIDED_SECOND_MOMENT, MAX_SKY_SECOND_MOMENT, MIN_GUIDED_VARIANCE_REDUCTION, MIN_NEE_PROBABILITY,
    MIN_RECORDS_PER_GUIDE_CELL, RELATIVE_NEE_COST, SKY_GUIDE_PROBABILITY, SKY_SAMPLE_COUNT,
};
use crate::kernel::integrator::guiding::{
    GuideCell, GuideNode, GuideRecord, GuideRecordKind, GuidingField, LobeMixture,
};
use crate::kernel::math::INVALID_INDEX;

/// Owns the buffers of a [`GuidingField`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PathGuide {
    pub nodes: Vec<GuideNode>,
    pub cells: Vec<GuideCell>,
    /// ln of the factor by which the cells are predicted to reduce the second moment of a bounce.
    pub log_variance_reduction: f64,
}

/// Returns the records to keep per camera sample.
pub fn compute_record_rate(pixel_count: usize, samples_per_pixel: u32) -> f32 {
    GUIDE_RECORDS_PER_SAMPLE.min(MAX_GUIDE_RECORDS / (pixel_count as f32 * samples_per_pixel.max(1) as f32))
}

impl PathGuide {
    pub fn as_view(&self) -> GuidingField<'_> {
        GuidingField { nodes: &self.nodes, cells: &self.cells }
    }

    pub fn get_variance_reduction(&self) -> f64 {
        self.log_variance_reduction.exp()
    }

    /// Returns whether every lookup ends, in bounds. A guide read from a file may not be valid.
    pub fn is_valid(&self) -> bool {
        let is_node_valid = |(index, node): (usize, &GuideNode)| {
            node.axis >= GuideNode::LEAF || (index + 1..self.nodes.len() - 1).contains(&(node.index as usize))
        };
        self.nodes.iter().enumerate().all(is_node_valid) && self.log_variance_reduction.is_finite()
    }

    /// Replaces the field with one fitted to `records`, if there are enough of them. They are from `pixel_count` pixels.
    pub fn update(&mut self, records: &[GuideRecord], pixel_count: usize) {
        if records.len() < MIN_RECORDS_PER_GUIDE_CELL {
            return;
        }
        let mut records = records.to_vec();
        let mut nodes = vec![GuideNode { axis: GuideNode::LEAF, split: 0.0, index: INVALID_INDEX }];
        let mut leaves = Vec::new();
        let mut level = vec![(0, &mut records[..])];
        while !level.is_empty() {
            let splits: Vec<_> = level.par_iter_mut().map(|(_, records)| partition_records(records)).collect();
            for ((node_index, records), split) in std::mem::take(&mut level).into_iter().zip(splits) {
                let Some(Split { axis, value, lower_count }) = split else {
                    leaves.push((node_index, records));
                    continue;
                };
                let first_child = nodes.len();
                nodes.extend([nodes[node_index]; 2]);
                nodes[node_index] = GuideNode { axis: axis as u32, split: value, index: first_child as u32 };
                let (lower, upper) = records.split_at_mut(lower_count);
                level.extend([(first_child, lower), (first_child + 1, upper)]);
            }
        }
        let fits: Vec<_> = leaves.par_iter().map(|(_, records)| train_cell(records)).collect();
        let mut cells = Vec::new();
        let mut weight_sum = 0.0;
        let mut weighted_moment_sum = 0.0;
        for ((node_index, _), trained) in leaves.iter().zip(fits) {
            weight_sum += f64::from(trained.weight);
            weighted_moment_sum += f64::from(trained.weight * trained.relative_second_moment);
            if trained.cell.probability > 0.0 || trained.cell.nee_probability < 1.0 || trained.cell.sky_sample_count > 0
            {
                nodes[*node_index].index = cells.len() as u32;
                cells.push(trained.cell);
            }
        }
        // Each pixel's relative radiance is about 1. What the records lack of it, such as caustics, is not guided.
        let unrecorded_weight = (pixel_count as f64 - weight_sum).max(0.0);
        let variance_reduction =
            ((weight_sum + unrecorded_weight) / (weighted_moment_sum + unrecorded_weight)).min(MAX_GUIDED_BATCH_WEIGHT);
        *self = if variance_reduction >= MIN_GUIDED_VARIANCE_REDUCTION {
            Self { nodes, cells, log_variance_reduction: variance_reduction.ln() }
        } else {
            Self::default()
        };
    }
}

struct TrainedCell {
    cell: GuideCell,
    /// The cell's contribution to the image.
    weight: f32,
    /// The predicted second moment of its samples over that without guiding.
    relative_second_moment: f32,
}

fn train_cell(records: &[GuideRecord]) -> TrainedCell {
    let [bsdf_samples, light_samples, sky_samples] =
        [GuideRecordKind::Bounce, GuideRecordKind::Light, GuideRecordKind::Sky]
            .map(|kind| records.iter().copied().filter(|record| record.kind == kind).collect::<Vec<_>>());
    // A light sample taken with probability q has 1 / q times the second moment of one that is always taken.
    let light_moment: f32 = light_samples.iter().map(|record| record.weight * record.contribution * record.pdf).sum();
    let bsdf_moment: f32 = bsdf_samples.iter().map(|record| record.weight * record.contribution).sum();
    let effort = efficiency::compute_relative_effort(light_moment / bsdf_moment, RELATIVE_NEE_COST);
    let has_evidence = bsdf_samples.len() >= MIN_RECORDS_PER_GUIDE_CELL;
    let nee_probability = if has_evidence && effort < 1.0 { effort.max(MIN_NEE_PROBABILITY) } else { 1.0 };
    let bounce_fit = fit::fit_mixture(&bsdf_samples, GUIDE_PROBABILITIES, MAX_GUIDED_SECOND_MOMENT);
    let sky_fit = fit::fit_mixture(&sky_samples, [SKY_GUIDE_PROBABILITY], MAX_SKY_SECOND_MOMENT);
    let sum_weights = |records: &[GuideRecord]| records.iter().map(|record| record.weight).sum::<f32>();
    let sky_weight = if sky_fit.is_some() { sum_weights(&sky_samples) } else { 0.0 };
    let bounce_weight = sum_weights(&bsdf_samples);
    let weight = sky_weight + bounce_weight + sum_weights(&light_samples);
    let compute_saving = |fitted: &Option<FittedMixture>, fitted_weight: f32| {
        fitted.as_ref().map_or(0.0, |fitted| fitted_weight / weight * (1.0 - fitted.relative_second_moment))
    };
    let get_mixture =
        |fitted: &Option<FittedMixture>| fitted.as_ref().map_or(LobeMixture::default(), |fitted| fitted.mixture);
    TrainedCell {
        cell: GuideCell {
            mixture: get_mixture(&bounce_fit),
            probability: bounce_fit.as_ref().map_or(0.0, |fitted| fitted.probability),
            nee_probability,
            sky_mixture: get_mixture(&sky_fit),
            sky_sample_count: if sky_fit.is_some() { SKY_SAMPLE_COUNT } else { 0 },
        },
        weight,
        relative_second_moment: 1.0 - compute_saving(&bounce_fit, bounce_weight) - compute_saving(&sky_fit, sky_weight),
    }
}
