//! Finds the photon counts and radii that minimise a render's error at equal time, using short trial renders.
//!
//! ```
//! use std::time::Duration;
//! use tidelight::{formats, tune};
//!
//! let text = r#"(
//!     film: (size: (48, 32)),
//!     photons: (caustic: (count: 5 /* far too few */)),
//!     objects: [(shape: Sphere(radius: 0.5), material: "glass"), (shape: Plane, position: (0, -1, 0))],
//!     lights: [Sun()],
//! )"#;
//! let scene = formats::parse_ron(text, ".")?.scene;
//! # { // Shadows `tune::tune`, so that this example does not depend on the machine's speed.
//! # mod tune {
//! #     pub use tidelight::tune::*;
//! #     pub fn tune(scene: &tidelight::scene::Scene, options: &Options, observe: fn(&Trial)) -> Result<Tuning, Error> {
//! #         tune_with_clock(scene, options, Clock::Simulated, observe)
//! #     }
//! # }
//! let options = tune::Options { time: Duration::from_secs(3), ..tune::Options::default() };
//! let tuning = tune::tune(&scene, &options, |trial| println!("{}: {:.2e}", trial.name(), trial.error()))?;
//!
//! assert!(tuning.edit(text)?.contains("/* far too few */"));
//! assert!(tuning.report("Glass ball")?.to_html().contains("<svg"));
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod advice;
mod clock;
mod error;
mod error_estimator;
mod format;
mod options;
mod report;
mod runner;
mod search;
mod sweep;
mod trial;

use std::time::Duration;

pub use advice::Advice;
#[doc(hidden)]
pub use clock::Clock;
pub use error::Error;
pub use options::Options;
use runner::{TrialEvaluator, TrialRunner};
pub use sweep::Sweep;
pub use trial::{Change, Trial};

use crate::formats;
use crate::imaging::{Image, Look};

use crate::scene::Scene;

/// The result of tuning.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// Every setting that was tried, starting with the scene's own.
    pub trials: Vec<Trial>,
    /// The index of the trial that is significantly better than the scene's own settings, if any.
    pub winner: Option<usize>,
    /// Why caustics may be missing or poor.
    pub advice: Vec<Advice>,
    /// The length of the render that the errors are predicted for.
    pub length: Duration,
    /// The width and height of the trials. Counts, radii and errors are given for the scene's own size.
    pub trial_size: [u32; 2],
    /// The hits of a small batch of photons, drawn over the image.
    pub landings: Image,
    /// The reference that the trials were compared with.
    mean_reference: Image,
    look: Look,
    /// In scene units, at the scene's own size.
    pixel_width: Option<f32>,
}

impl Tuning {
    /// Returns the winner's changes to the scene, which are empty without a winner.
    pub fn changes(&self) -> &[Change] {
        self.winner.map_or(&[], |winner| &self.trials[winner].changes)
    }

    /// Returns the RON `text` with [`Self::changes`] applied. Comments and whitespace are preserved.
    pub fn edit(&self, text: &str) -> Result<String, formats::Error> {
        let changes: Vec<_> = self.changes().iter().map(|change| (&change.path, &change.value)).collect();
        formats::ron::edit(text, &changes)
    }
}

/// Tunes `scene`, calling `observe` after each trial. Trials are timed, so other load on the machine disturbs them.
pub fn tune(scene: &Scene, options: &Options, observe: impl FnMut(&Trial)) -> Result<Tuning, Error> {
    tune_with_clock(scene, options, Clock::from_environment(), observe)
}

/// Like [`tune`], with all times measured on `clock`.
#[doc(hidden)]
pub fn tune_with_clock(
    scene: &Scene,
    options: &Options,
    clock: Clock,
    mut observe: impl FnMut(&Trial),
) -> Result<Tuning, Error> {
    let combinations = sweep::enumerate_combinations(scene, &options.sweeps)?;
    let count_search_trials = |map_count| {
        if combinations.is_empty() { search::estimate_trial_count(map_count) } else { combinations.len() + 1 }
    };
    let mut runner = TrialRunner::new(
        scene,
        options,
        clock,
        |map_count| count_search_trials(map_count) + search::CONFIRMATION_TRIAL_COUNT,
        &mut observe,
    )?;
    let advice = advice::collect_advice(scene, &runner.measurements);

    let mut trials = vec![runner.run_trial(Vec::new())?];
    let candidates = if combinations.is_empty() {
        let pixel_width = runner.measurements.pixel_width;
        search::run_coordinate_descent(&mut runner, &scene.photons, pixel_width, &mut trials)?
    } else {
        search::run_grid_search(&mut runner, combinations, &mut trials)?
    };
    let winner = search::confirm_winner(&mut runner, &mut trials, candidates)?;
    let mean_reference = runner.mean_reference().clone();
    let photon_hits = &runner.measurements.photon_hits;
    Ok(Tuning {
        trials,
        winner,
        advice,
        length: runner.target_duration(),
        trial_size: [mean_reference.width, mean_reference.height],
        landings: photon_hits.over(&mean_reference.resized(photon_hits.size)),
        mean_reference,
        look: scene.film.look(),
        pixel_width: runner.measurements.pixel_width,
    })
}
