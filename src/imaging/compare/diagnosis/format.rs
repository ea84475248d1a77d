//! Formats a diagnosis as sentences.

use std::fmt;

use super::{Diagnosis, Finding, Verdict};

/// Channels are listed separately if their spread exceeds this fraction of the largest change.
const MIN_CHANNEL_SPREAD_FRACTION: f64 = 0.5;

impl Diagnosis {
    /// Returns the verdict, followed by a sentence for each finding.
    pub fn sentences(&self) -> Vec<String> {
        let verdict = match self.verdict {
            Verdict::Identical => "The images are identical.",
            Verdict::Negligible => "The difference is negligible: under 0.5% in every part of the image.",
            Verdict::Noise => "The difference looks like noise: it averages out, so more samples should shrink it.",
            Verdict::Bias => "The difference looks like bias: it does not average out.",
            Verdict::NoiseAndBias => "The difference is mostly noise, but there is bias under it.",
            Verdict::Smoother => "The difference looks like blur in the test.",
        };
        let mut sentences = vec![verdict.to_owned()];
        sentences.extend(self.findings.iter().map(|&finding| self.format_finding(finding)));
        sentences
    }

    pub(in crate::imaging::compare) fn format_finding(&self, finding: Finding) -> String {
        match finding {
            Finding::Overall { change } => format_bias(change, "throughout"),
            Finding::Patch { region, change } => format_bias(change, &region.format_location(self.image_size)),
            Finding::StrayLight { region } => {
                format!(
                    "The test has light {}, where the reference is nearly black.",
                    region.format_location(self.image_size)
                )
            }
            Finding::Shift { right, down } => {
                let horizontal = if right < 0.0 { "left" } else { "right" };
                let vertical = if down < 0.0 { "up" } else { "down" };
                format!(
                    "The test is shifted, by about {:.1} pixels {horizontal} and {:.1} {vertical}.",
                    right.abs(),
                    down.abs()
                )
            }
            Finding::Smoother => "The test's edges are softer than the reference's.".into(),
            Finding::Noisiest { region, level } => {
                format!(
                    "The noise is strongest {}, at {} of the brightness.",
                    region.format_location(self.image_size),
                    format_percentage(level)
                )
            }
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.sentences().join(" "))
    }
}

fn format_bias(change: [f64; 3], location: &str) -> String {
    let change = glam::DVec3::from(change);
    if change.max_element() - change.min_element() > MIN_CHANNEL_SPREAD_FRACTION * change.abs().max_element() {
        let [red, green, blue] = change
            .to_array()
            .map(|value| format!("{}{}", if value < 0.0 { '-' } else { '+' }, format_percentage(value)));
        return format!("The test has another colour {location}: red {red}, green {green}, blue {blue}.");
    }
    let mean = change.element_sum() / 3.0;
    format!("The test is {} {} {location}.", format_percentage(mean), if mean < 0.0 { "darker" } else { "brighter" })
}

fn format_percentage(fraction: f64) -> String {
    let percent = 100.0 * fraction.abs();
    format!("{percent:.*}%", usize::from(percent < 9.95))
}
