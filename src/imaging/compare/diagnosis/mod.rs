//! Classifies a difference as noise or bias. Noise cancels when pixels are averaged; bias does not.

mod bias;
mod finding;
mod format;
mod image_pair;
mod region;
mod shift_and_blur;
#[cfg(test)]
mod tests;
mod tiles;

use serde::Serialize;

pub use finding::Finding;
pub(super) use image_pair::ImagePair;
pub use region::Region;
use tiles::{TileGrid, TileStatistics};

/// If bias explains a smaller fraction of the squared difference, noise is reported too.
const MIN_PURE_BIAS_FRACTION: f64 = 0.25;
/// A relative RMS difference below this in every tile is negligible.
const MAX_NEGLIGIBLE_DIFFERENCE: f64 = 0.005;

/// What kind of difference two images have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Every pixel is equal.
    Identical,
    /// Under half a percent everywhere.
    Negligible,
    /// It averages out.
    Noise,
    /// It does not average out, or it is a shift.
    Bias,
    /// Mostly noise, with bias underneath.
    NoiseAndBias,
    /// The test is blurred.
    Smoother,
}

/// The kind of difference between two images, and where it is. Displays as plain sentences.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnosis {
    /// The kind of difference.
    pub verdict: Verdict,
    /// The supporting observations, most important first.
    pub findings: Vec<Finding>,
    #[serde(skip)]
    image_size: [u32; 2],
}

impl Diagnosis {
    pub(super) fn new(pair: &ImagePair) -> Self {
        let (verdict, findings) = classify_difference(pair);
        Self { verdict, findings, image_size: [pair.test.width, pair.test.height] }
    }
}

fn classify_difference(pair @ &ImagePair { test, reference, range, .. }: &ImagePair) -> (Verdict, Vec<Finding>) {
    if test.pixels == reference.pixels {
        return (Verdict::Identical, Vec::new());
    }
    let grid = TileGrid::from_images(pair);
    if grid.tiles.iter().all(|tile| tile.mean_squared_difference.max_element().sqrt() < MAX_NEGLIGIBLE_DIFFERENCE) {
        return (Verdict::Negligible, Vec::new());
    }
    let (biases, explained_fraction) = bias::detect_bias(&grid, range);
    let pattern = shift_and_blur::detect_shift_or_blur(test, reference);
    // A shift or a blur moves energy between tiles, so their local biases would be redundant.
    let has_pattern = pattern.is_some_and(|(_, fraction)| 2.0 * fraction > explained_fraction);
    let is_kept = |bias: &Finding| !has_pattern || matches!(bias, Finding::Overall { .. });
    let mut findings: Vec<_> = biases.into_iter().filter(is_kept).collect();
    let verdict = match pattern.filter(|_| has_pattern) {
        Some((finding, fraction)) => {
            findings.push(finding);
            match finding {
                Finding::Smoother if findings.len() == 1 => Verdict::Smoother,
                _ if fraction.max(explained_fraction) >= MIN_PURE_BIAS_FRACTION => Verdict::Bias,
                _ => Verdict::NoiseAndBias,
            }
        }
        None if explained_fraction >= MIN_PURE_BIAS_FRACTION => Verdict::Bias,
        None => {
            let verdict = if findings.is_empty() { Verdict::Noise } else { Verdict::NoiseAndBias };
            findings.extend(find_noisiest_tile(&grid));
            verdict
        }
    };
    (verdict, findings)
}

fn find_noisiest_tile(grid: &TileGrid) -> Option<Finding> {
    let variance = |tile: &TileStatistics| {
        (tile.mean_squared_difference - tile.mean_difference * tile.mean_difference).element_sum() / 3.0
    };
    let tile = grid.tiles.iter().max_by(|a, b| variance(a).total_cmp(&variance(b)))?;
    Some(Finding::Noisiest { region: tile.region, level: variance(tile).max(0.0).sqrt() })
}
