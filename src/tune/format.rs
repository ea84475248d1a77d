//! Formats the result as a table and sentences, for the terminal and the report.

use std::fmt;

use super::trial::compute_interval;
use super::{Trial, Tuning};

pub(super) const TABLE_HEADER: [&str; 8] = ["", "Setting", "In use", "Noise", "Blur", "Error", "Ratio", "Interval"];
pub(super) const TABLE_LEGEND: &str = "* marks the setting to use. In use: each map's photons per camera sample per pixel, \
    and its first gather radius, in scene units or in pixel widths (px). Noise is variance and Blur is squared bias, both \
    as relative MSE; Error is their sum. Ratio is the error over that of the present settings. Its interval covers the \
    noise of the trials, but not their extrapolation to the full size and time.";
/// A trial whose ratio is below this looks like a gain, so the verdict says why it is not recommended.
const MAX_NOTABLE_RATIO: f64 = 0.9;

fn format_map_settings(trial: &Trial) -> String {
    let maps = trial.maps.iter().map(|map| {
        let in_pixels = || format!("{} px", map.radius_in_pixels.unwrap_or_default());
        format!("{} {:.1e}, {}", map.map, map.count, map.radius.map_or_else(in_pixels, |radius| radius.to_string()))
    });
    maps.collect::<Vec<_>>().join("; ")
}

impl Tuning {
    pub(super) fn format_table_rows(&self) -> impl Iterator<Item = [String; TABLE_HEADER.len()]> {
        let format_error = |value: f64| if value > 0.0 { format!("{value:.2e}") } else { "-".into() };
        self.trials.iter().enumerate().map(move |(index, trial)| {
            let marker = if index == self.winner.unwrap_or(0) { "*" } else { "" };
            let [variance, squared_bias, error] = [trial.noise(), trial.blur(), trial.error()].map(format_error);
            [
                marker.into(),
                trial.name(),
                format_map_settings(trial),
                variance,
                squared_bias,
                error,
                format!("{:.2}", self.compute_error_ratio(trial)),
                if index == 0 { String::new() } else { self.format_ratio_interval(trial) },
            ]
        })
    }

    fn compute_error_ratio(&self, trial: &Trial) -> f64 {
        let baseline_error = self.trials[0].error();
        if trial.error() == baseline_error { 1.0 } else { trial.error() / baseline_error }
    }

    fn format_ratio_interval(&self, trial: &Trial) -> String {
        let relative_std_error = trial.compute_relative_std_error().hypot(self.trials[0].compute_relative_std_error());
        let [low, high] = compute_interval(self.compute_error_ratio(trial), relative_std_error);
        format!("{low:.2} to {high:.2}")
    }

    pub(super) fn format_caption(&self) -> String {
        let [width, height] = self.trial_size;
        let seconds = self.length.as_secs_f64();
        format!("Relative MSE predicted for a render of {seconds:.2} s, from trials at {width}x{height}.")
    }

    /// Returns the conclusion, and the reason for it.
    pub fn verdict(&self) -> String {
        let Some(winner) = self.winner.map(|winner| &self.trials[winner]) else {
            return format!("Nothing beats the present settings by more than noise.{}", self.explain_rejection());
        };
        let present = &self.trials[0];
        let reduces_blur = present.blur() - winner.blur() > present.noise() - winner.noise();
        format!(
            "{} has {:.2} times the error of the present settings ({}), mainly because it has less {}.",
            winner.name(),
            self.compute_error_ratio(winner),
            self.format_ratio_interval(winner),
            if reduces_blur { "blur" } else { "noise in the same time" }
        )
    }

    fn explain_rejection(&self) -> String {
        let lowest = self.trials.iter().min_by(|a, b| a.error().total_cmp(&b.error()));
        lowest.filter(|trial| self.compute_error_ratio(trial) < MAX_NOTABLE_RATIO).map_or(String::new(), |trial| {
            format!(
                " {} measured {:.2} ({}), but the lowest of many noisy ratios is too low, and a setting is recommended \
                 only if it keeps a clear lead in repeated trials.",
                trial.name(),
                self.compute_error_ratio(trial),
                self.format_ratio_interval(trial)
            )
        })
    }
}

/// The table of trials, the advice and the verdict.
impl fmt::Display for Tuning {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rows: Vec<_> = [TABLE_HEADER.map(String::from)].into_iter().chain(self.format_table_rows()).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        writeln!(formatter, "{}\n", self.format_caption())?;
        for row in &rows {
            let cells: Vec<_> =
                row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column))).collect();
            writeln!(formatter, "{}", cells.join("  ").trim_end())?;
        }
        writeln!(formatter)?;
        self.advice.iter().try_for_each(|advice| writeln!(formatter, "{advice}"))?;
        write!(formatter, "{}", self.verdict())
    }
}
