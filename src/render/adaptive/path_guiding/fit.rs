//! Fits a lobe mixture to weighted records by expectation maximisation (Vorba et al. 2014), and chooses how often to
//! sample it.
//!
//! A lobe's parallax is the regression of its directions on their positions. It therefore finds the point that they pass
//! through, such as a window, even if no surface is there.

use std::f32::consts::GOLDEN_RATIO;

use glam::Vec3;

use crate::kernel::integrator::guiding::{GuideRecord, LOBE_COUNT, LobeMixture, PerLobe};
use crate::render::adaptive::parameters::{
    GUIDE_FIT_ITERATIONS, GUIDE_VALIDATION_STRIDE, LOBE_SHARPNESS_RANGE, MIN_RECORDS_PER_GUIDE_CELL,
    PRIOR_LOBE_RECORD_COUNT, PRIOR_LOBE_SHARPNESS,
};

pub struct FittedMixture {
    pub mixture: LobeMixture,
    /// The probability of sampling it.
    pub probability: f32,
    /// The second moment of a guided sample over that of an unguided one.
    pub relative_second_moment: f32,
}

/// Returns `None` unless sampling the mixture with one of `probabilities` brings the relative second moment down to
/// `max_second_moment`.
pub fn fit_mixture<const N: usize>(
    records: &[GuideRecord],
    probabilities: [f32; N],
    max_second_moment: f32,
) -> Option<FittedMixture> {
    if records.len() < MIN_RECORDS_PER_GUIDE_CELL {
        return None;
    }
    let select = |is_withheld: bool| {
        let indexed = records.iter().enumerate();
        indexed
            .filter(move |(index, _)| (index % GUIDE_VALIDATION_STRIDE == 0) == is_withheld)
            .map(|(_, record)| record)
    };
    // Weights are capped at √n times their mean (Ionides 2008), or one outlier would take a whole cell.
    let mean_weight = records.iter().map(|record| record.weight).sum::<f32>() / records.len() as f32;
    let max_weight = (records.len() as f32).sqrt();
    let get_weight = |record: &GuideRecord| (record.weight / mean_weight).min(max_weight);
    let mut mixture = initialize_mixture(records, get_weight);
    for _ in 0..GUIDE_FIT_ITERATIONS {
        refine_mixture(&mut mixture, select(false), get_weight);
    }
    // A record of contribution c and pdf p adds c² p / q to the second moment under the pdf q.
    let mut unguided_moment = 0.0;
    let mut guided_moments = probabilities.map(|_| 0.0);
    for record in select(true) {
        let guide_pdf = mixture.pdf(&mixture.compute_axes(record.position), record.direction);
        let moment = get_weight(record) * record.contribution.min(max_weight * mean_weight) * record.pdf;
        unguided_moment += moment / record.bsdf_pdf;
        for (sum, probability) in guided_moments.iter_mut().zip(probabilities) {
            *sum += moment / (probability * guide_pdf + (1.0 - probability) * record.bsdf_pdf);
        }
    }
    let (moment, probability) = guided_moments.into_iter().zip(probabilities).min_by(|a, b| a.0.total_cmp(&b.0))?;
    let relative_second_moment = moment / unguided_moment;
    (relative_second_moment <= max_second_moment).then(|| {
        refine_mixture(&mut mixture, records.iter(), get_weight);
        FittedMixture { mixture, probability, relative_second_moment }
    })
}

/// Centres each lobe on a record, selected by its weight times its distance from the earlier lobes, as in k-means++.
fn initialize_mixture(records: &[GuideRecord], get_weight: impl Fn(&GuideRecord) -> f32) -> LobeMixture {
    let origin = records[0].position;
    let mean_offset = records.iter().map(|record| record.position - origin).sum::<Vec3>() / records.len() as f32;
    let mut mixture = LobeMixture {
        pivot: origin + mean_offset,
        sharpness: [PRIOR_LOBE_SHARPNESS; LOBE_COUNT],
        weights: [1.0 / LOBE_COUNT as f32; LOBE_COUNT],
        ..LobeMixture::default()
    };
    let mut distances = vec![1.0f32; records.len()];
    for lobe in 0..LOBE_COUNT {
        let scores = records.iter().zip(&distances).map(|(record, distance)| get_weight(record) * distance);
        let mut remaining = scores.clone().sum::<f32>() * (GOLDEN_RATIO * (lobe + 1) as f32).fract();
        let index = scores
            .take_while(|score| {
                remaining -= score;
                remaining > 0.0
            })
            .count();
        let axis = records[index.min(records.len() - 1)].direction;
        set_axis(&mut mixture, lobe, axis);
        for (distance, record) in distances.iter_mut().zip(records) {
            *distance = distance.min(record.direction.distance(axis));
        }
    }
    mixture.normalize();
    mixture
}

fn set_axis(mixture: &mut LobeMixture, lobe: usize, axis: Vec3) {
    mixture.axes.iter_mut().zip(axis.to_array()).for_each(|(components, value)| components[lobe] = value);
}

/// Sums over records, weighted by each lobe's responsibility.
#[derive(Default)]
struct LobeSums {
    weight: PerLobe,
    squared_weight: PerLobe,
    /// Of t / (1 + κt), with t = 1 - cos θ.
    deviation: PerLobe,
    /// The remaining sums have the further weight 1 / (1 + κt), which discounts the lobe's tail.
    core_weight: PerLobe,
    direction: [PerLobe; 3],
    offset: [PerLobe; 3],
    direction_dot_offset: PerLobe,
    /// Of the squared part of the offset that is perpendicular to the direction.
    squared_lateral_offset: PerLobe,
}

/// Runs one iteration of expectation maximisation.
fn refine_mixture<'a>(
    mixture: &mut LobeMixture,
    records: impl Iterator<Item = &'a GuideRecord>,
    get_weight: impl Fn(&GuideRecord) -> f32,
) {
    let prior = PRIOR_LOBE_RECORD_COUNT;
    let mut sums = LobeSums::default();
    for record in records {
        let deviations = mixture.compute_axes(record.position).compute_deviations(record.direction);
        let mut falloffs = [0.0; LOBE_COUNT];
        let mut pdfs = [0.0; LOBE_COUNT];
        for lobe in 0..LOBE_COUNT {
            falloffs[lobe] = 1.0 / (1.0 + mixture.sharpness[lobe] * deviations[lobe]);
            pdfs[lobe] = mixture.peak_pdfs[lobe] * falloffs[lobe] * falloffs[lobe] * falloffs[lobe];
        }
        let scale = get_weight(record) / pdfs.iter().sum::<f32>();
        let offset = record.position - mixture.pivot;
        let along = offset.dot(record.direction);
        let squared_lateral_offset = offset.length_squared() - along * along;
        for lobe in 0..LOBE_COUNT {
            let weight = pdfs[lobe] * scale;
            let core_weight = weight * falloffs[lobe];
            sums.weight[lobe] += weight;
            sums.squared_weight[lobe] += weight * weight;
            sums.deviation[lobe] += core_weight * deviations[lobe];
            sums.core_weight[lobe] += core_weight;
            sums.direction[0][lobe] += core_weight * record.direction.x;
            sums.direction[1][lobe] += core_weight * record.direction.y;
            sums.direction[2][lobe] += core_weight * record.direction.z;
            sums.offset[0][lobe] += core_weight * offset.x;
            sums.offset[1][lobe] += core_weight * offset.y;
            sums.offset[2][lobe] += core_weight * offset.z;
            sums.direction_dot_offset[lobe] += core_weight * along;
            sums.squared_lateral_offset[lobe] += core_weight * squared_lateral_offset;
        }
    }
    let total_weight: f32 = sums.weight.iter().sum();
    let mean_squared_offset = sums.squared_lateral_offset.iter().sum::<f32>() / sums.core_weight.iter().sum::<f32>();
    for lobe in 0..LOBE_COUNT {
        mixture.weights[lobe] = (sums.weight[lobe] + prior) / (total_weight + LOBE_COUNT as f32 * prior);
        let get_mean = |sums_by_axis: &[PerLobe; 3]| {
            Vec3::new(sums_by_axis[0][lobe], sums_by_axis[1][lobe], sums_by_axis[2][lobe]) / sums.core_weight[lobe]
        };
        let mean_direction = get_mean(&sums.direction);
        let mean_offset = get_mean(&sums.offset);
        let record_count = sums.weight[lobe].powi(2) / sums.squared_weight[lobe];
        let Some(axis) = mean_direction.try_normalize().filter(|_| record_count.is_finite()) else { continue };
        let covariance = sums.direction_dot_offset[lobe] / sums.core_weight[lobe] - mean_direction.dot(mean_offset);
        let variance = sums.squared_lateral_offset[lobe] / sums.core_weight[lobe]
            - mean_offset.reject_from_normalized(axis).length_squared();
        let parallax = -covariance / (variance.max(0.0) + prior / record_count * mean_squared_offset);
        let parallax = if parallax.is_finite() { parallax.max(0.0) } else { 0.0 };
        mixture.parallax[lobe] = parallax;
        set_axis(mixture, lobe, axis + parallax * mean_offset);
        // The likelihood is stationary where 3 κ E[t / (1 + κt)] = 1 - 1 / ((1 + κ) (1 + 2κ)).
        let sharpness = mixture.sharpness[lobe];
        let truncation = 1.0 - 1.0 / ((1.0 + sharpness) * (1.0 + 2.0 * sharpness));
        let spread = 3.0 * sums.deviation[lobe] / (sums.weight[lobe] * truncation);
        let regularized_spread = (record_count * spread + prior / (PRIOR_LOBE_SHARPNESS * record_count))
            / (record_count + prior / record_count);
        mixture.sharpness[lobe] = regularized_spread.recip().clamp(LOBE_SHARPNESS_RANGE[0], LOBE_SHARPNESS_RANGE[1]);
    }
    mixture.normalize();
}
