//! Chooses the settings to try, and confirms that the best of them is an improvement.

use std::collections::{BTreeMap, BTreeSet};

use super::error_estimator::{ErrorComponents, SIGNIFICANT_Z_SCORE};
use super::runner::TrialEvaluator;
use super::{Change, Error, Trial};
use crate::scene::{Photons, limits};

/// The best trial, the automatic settings and the baseline are measured again this many times, because the minimum of many noisy estimates is
/// biased low. Standard errors alone are too optimistic: neighbouring pixels share photons, and timing varies.
const CONFIRMATION_ROUND_COUNT: usize = 3;
pub(super) const CONFIRMATION_TRIAL_COUNT: usize = 3 * CONFIRMATION_ROUND_COUNT;
/// Explicit values replace automatic ones only below this error ratio. Trials are smaller and shorter than the render,
/// so they overstate small gains, and automatic values adapt to the render as it proceeds.
const MAX_RATIO_TO_AUTOMATIC: f64 = 0.8;
const MAX_STEPS: usize = 5;

/// A field that the search changes, and the factor of one step.
struct Parameter {
    map_name: &'static str,
    is_radius: bool,
    step_factor: f64,
}

const PARAMETERS: [Parameter; 4] = [
    Parameter { map_name: "caustic", is_radius: false, step_factor: 3.0 },
    Parameter { map_name: "volume", is_radius: false, step_factor: 3.0 },
    Parameter { map_name: "caustic", is_radius: true, step_factor: 2.0 },
    Parameter { map_name: "volume", is_radius: true, step_factor: 2.0 },
];

/// The indices of the trials that may be recommended.
#[derive(Clone, Copy)]
pub(super) struct Candidates {
    best_index: usize,
    /// `None` for a sweep, which tries only the values that it is given.
    automatic_index: Option<usize>,
}

/// A value for each of [`PARAMETERS`]; `None` is automatic.
type ParameterValues = [Option<f64>; PARAMETERS.len()];

impl Parameter {
    /// Returns the explicit or automatic value that `trial` used, or `None` if the map was not in use.
    fn get_effective_value(&self, trial: &Trial, pixel_width: Option<f32>) -> Option<f64> {
        let map = trial.maps.iter().find(|map| map.map == self.map_name)?;
        let radius = || map.radius.or_else(|| Some(map.radius_in_pixels? * pixel_width?)).map(f64::from);
        if self.is_radius { radius() } else { Some(map.count) }
    }

    /// The search cannot resolve more than two significant digits.
    fn round_to_two_digits(&self, value: f64) -> f64 {
        let value = format!("{value:.1e}").parse().unwrap_or(value);
        if self.is_radius { value } else { value.round().clamp(1.0, limits::MAX_PHOTONS as f64) }
    }

    fn build_change(&self, value: Option<f64>) -> Change {
        let path = format!("photons.{}.{}", self.map_name, if self.is_radius { "radius" } else { "count" });
        Change { path, value: value.map_or("None".into(), |value| value.to_string()) }
    }
}

/// Counts the baseline, the automatic settings, and three steps for each of a map's two parameters.
pub(super) fn estimate_trial_count(map_count: usize) -> usize {
    2 + 6 * map_count
}

/// Starts from the better of the baseline `trials[0]` and the automatic settings, and steps one parameter at a time
/// while the error falls.
pub(super) fn run_coordinate_descent(
    evaluator: &mut impl TrialEvaluator,
    photons: &Photons,
    pixel_width: Option<f32>,
    trials: &mut Vec<Trial>,
) -> Result<Candidates, Error> {
    let baseline_values: ParameterValues = PARAMETERS.map(|parameter| {
        let map = if parameter.map_name == "volume" { photons.volume } else { photons.caustic };
        if parameter.is_radius { map.radius.map(f64::from) } else { map.count.map(|count| count as f64) }
    });
    let changes = |values: ParameterValues| {
        let changed = PARAMETERS
            .iter()
            .zip(values)
            .zip(baseline_values)
            .filter(|((_, value), baseline_value)| value != baseline_value);
        changed.map(|((parameter, value), _)| parameter.build_change(value)).collect()
    };
    let mut best_index = 0;
    let mut values = baseline_values;
    let in_use = PARAMETERS.map(|parameter| trials[0].maps.iter().any(|map| map.map == parameter.map_name));
    let automatic: ParameterValues = std::array::from_fn(|index| baseline_values[index].filter(|_| !in_use[index]));
    let automatic_index = Some(usize::from(automatic != baseline_values));
    if automatic != baseline_values {
        trials.push(evaluator.run_trial(changes(automatic))?);
        if trials[1].is_significantly_better(&trials[0], 0.0) {
            best_index = 1;
            values = automatic;
        }
    }
    for (index, parameter) in PARAMETERS.iter().enumerate() {
        let Some(start) = parameter.get_effective_value(&trials[best_index], pixel_width) else { continue };
        let previous_best_index = best_index;
        for factor in [parameter.step_factor.recip(), parameter.step_factor] {
            for step_count in 1..=MAX_STEPS {
                if !evaluator.has_time_for_trials(1 + CONFIRMATION_TRIAL_COUNT) {
                    return Ok(Candidates { best_index, automatic_index });
                }
                let mut next_values = values;
                next_values[index] = Some(parameter.round_to_two_digits(start * factor.powi(step_count as i32)));
                let trial = evaluator.run_trial(changes(next_values))?;
                let is_improvement = trial.is_significantly_better(&trials[best_index], 1.0);
                trials.push(trial);
                if !is_improvement {
                    break;
                }
                best_index = trials.len() - 1;
                values = next_values;
            }
            if best_index != previous_best_index {
                break;
            }
        }
    }
    Ok(Candidates { best_index, automatic_index })
}

/// Tries each of `settings`.
pub(super) fn run_grid_search(
    evaluator: &mut impl TrialEvaluator,
    settings: Vec<Vec<Change>>,
    trials: &mut Vec<Trial>,
) -> Result<Candidates, Error> {
    let mut best_index = 0;
    for changes in settings {
        let trial = evaluator.run_trial(changes)?;
        best_index = if trial.is_significantly_better(&trials[best_index], 0.0) { trials.len() } else { best_index };
        trials.push(trial);
    }
    Ok(Candidates { best_index, automatic_index: None })
}

/// Measures the candidates and the baseline again, and replaces their errors. Returns the index of the trial to recommend
/// instead of the baseline, if there is one.
pub(super) fn confirm_winner(
    evaluator: &mut impl TrialEvaluator,
    trials: &mut [Trial],
    Candidates { best_index, automatic_index }: Candidates,
) -> Result<Option<usize>, Error> {
    let indices = BTreeSet::from([0, best_index, automatic_index.unwrap_or(0)]);
    if indices.len() == 1 {
        return Ok(None);
    }
    let mut rounds = Vec::new();
    for _ in 0..CONFIRMATION_ROUND_COUNT {
        let measure = |&index: &usize| Ok((index, evaluator.run_trial(trials[index].changes.clone())?));
        rounds.push(indices.iter().map(measure).collect::<Result<BTreeMap<_, _>, Error>>()?);
    }
    for &index in &indices {
        let errors: Vec<_> = rounds.iter().map(|round| round[&index].errors).collect();
        trials[index].errors = ErrorComponents::compute_mean(&errors);
    }
    let beats = |index: usize, rival_index: usize| {
        rounds.iter().all(|round| round[&index].is_significantly_better(&round[&rival_index], 0.0))
            && trials[index].is_significantly_better(&trials[rival_index], SIGNIFICANT_Z_SCORE)
    };
    let beats_automatic = |automatic_index: usize| {
        beats(best_index, automatic_index)
            && trials[best_index].error() < MAX_RATIO_TO_AUTOMATIC * trials[automatic_index].error()
    };
    let index = automatic_index.filter(|&index| !beats_automatic(index)).unwrap_or(best_index);
    Ok(beats(index, 0).then_some(index))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::sampling::Rng;
    use crate::render::MapInUse;
    use crate::scene::Scene;
    use crate::tune::error_estimator::GroupedEstimate;
    use crate::tune::sweep;

    const PIXEL_WIDTH: f32 = 0.01;

    /// An error model in which photons take time from camera samples, and the radius trades variance for bias.
    struct MockEvaluator {
        scene: Scene,
        automatic_count: f64,
        rng: Rng,
    }

    fn compute_mock_errors(count: f64, radius: f64) -> [f64; 2] {
        let pixels = radius / f64::from(PIXEL_WIDTH);
        [(1.0 + count / 1e5) * (1.0 + 4e5 / (count * pixels * pixels)), 0.01 * pixels.powi(4)]
    }

    impl TrialEvaluator for MockEvaluator {
        fn run_trial(&mut self, changes: Vec<Change>) -> Result<Trial, Error> {
            let map = sweep::apply_changes(&self.scene, &changes)?.photons.caustic;
            let count = map.count.map_or(self.automatic_count, |count| count as f64);
            let [variance, squared_bias] = compute_mock_errors(count, map.radius.unwrap_or(2.0 * PIXEL_WIDTH).into())
                .map(|error| {
                    GroupedEstimate(std::array::from_fn(|_| error * f64::from(0.8 + 0.4 * self.rng.next_1d())))
                });
            let maps = vec![MapInUse { map: "caustic", count, radius: map.radius, radius_in_pixels: Some(2.0) }];
            Ok(Trial {
                changes,
                maps,
                history: Vec::new(),
                image: Default::default(),
                errors: ErrorComponents { variance, squared_bias },
            })
        }

        fn has_time_for_trials(&self, _: usize) -> bool {
            true
        }
    }

    /// Returns the error of the winner, if there is one.
    fn find_tuned_error(count: Option<u64>, radius: Option<f32>, automatic_count: f64, seed: u64) -> Option<f64> {
        let mut scene = Scene::default();
        scene.photons.caustic.count = count;
        scene.photons.caustic.radius = radius;
        let mut evaluator = MockEvaluator { scene: scene.clone(), automatic_count, rng: Rng::new(seed) };
        let mut trials = vec![evaluator.run_trial(Vec::new()).unwrap()];
        let candidates =
            run_coordinate_descent(&mut evaluator, &scene.photons, Some(PIXEL_WIDTH), &mut trials).unwrap();
        confirm_winner(&mut evaluator, &mut trials, candidates).unwrap().map(|index| trials[index].error())
    }

    #[test]
    fn search_approaches_the_optimum_despite_poor_automatic_settings() {
        let grid = (0..60).flat_map(|i| (0..40).map(move |j| (1e3 * 1.2f64.powi(i), 0.002 * 1.1f64.powi(j))));
        let min_error =
            grid.map(|(count, radius)| compute_mock_errors(count, radius).iter().sum()).fold(f64::INFINITY, f64::min);
        for (count, radius) in [(Some(1000), None), (Some(10_000_000), None), (None, Some(0.5))] {
            for automatic_count in [3e3, 1e5, 3e6] {
                let error = find_tuned_error(count, radius, automatic_count, 1).unwrap();
                assert!(
                    error < 1.25 * min_error,
                    "{count:?} {radius:?} {automatic_count}: error = {error}, min_error = {min_error}"
                );
            }
        }
    }

    #[test]
    fn small_gain_over_automatic_settings_is_not_recommended() {
        let scene = Scene::default();
        let mut evaluator = MockEvaluator { scene, automatic_count: 1e5, rng: Rng::new(1) };
        let [count, radius] = [&PARAMETERS[0], &PARAMETERS[2]];
        let settings = [vec![count.build_change(Some(1e3))], vec![], vec![radius.build_change(Some(0.026))]];
        let mut trials = settings.map(|changes| evaluator.run_trial(changes).unwrap());
        let candidates = Candidates { best_index: 2, automatic_index: Some(1) };
        assert_eq!(confirm_winner(&mut evaluator, &mut trials, candidates).unwrap(), Some(1));
        assert!(trials[2].error() < trials[1].error());
    }

    #[test]
    fn optimal_settings_have_no_winner() {
        for seed in 0..20 {
            assert_eq!(find_tuned_error(Some(80_000), Some(0.026), 1e5, seed), None);
        }
    }
}
