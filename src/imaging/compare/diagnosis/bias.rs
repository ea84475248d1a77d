//! Detects statistically significant differences in brightness.

use glam::DVec3;

use super::tiles::{TileGrid, TileStatistics};
use super::{Finding, Region};
use crate::imaging::compare::Range;
use crate::imaging::median;

/// The z-score that a mean must exceed. It is high because hundreds of tiles are tested and render noise is
/// heavy-tailed.
const MIN_Z_SCORE: f64 = 6.0;
/// Smaller relative changes are not reported, because quantisation to 8 bits or RGBE causes them.
const MIN_GLOBAL_BIAS: f64 = 0.005;
const MIN_LOCAL_BIAS: f64 = 0.02;
/// The fraction of lit tiles that must change in the same direction for a global bias.
const MIN_SAME_SIGN_FRACTION: f64 = 0.75;
/// Noise shifts a tile's mean: most tiles lack their rare bright samples, and a tone map is not linear. The mean may
/// therefore differ by this multiple of the standard deviation by which one image is the noisier.
const LOCAL_NOISE_SHIFT_FACTOR: f64 = 1.0;
/// The same for the whole of a tone-mapped image. In linear images the bright samples make up for it.
const GLOBAL_NOISE_SHIFT_FACTOR: f64 = 0.25;
/// Multiplies those factors where the noisier image is the brighter.
const NOISE_BRIGHTENING_WEIGHT: f64 = 0.6;
/// A reported region encloses the tiles whose change is at least this fraction of its largest.
const MIN_FRACTION_OF_PEAK: f64 = 0.6;
const MAX_REPORTED_REGION_COUNT: usize = 3;

/// Returns the findings, largest first, and the fraction of the squared difference that they explain.
pub(super) fn detect_bias(grid: &TileGrid, range: Range) -> (Vec<Finding>, f64) {
    let global_bias = estimate_global_bias(grid, range);
    let expected = |tile: &TileStatistics| global_bias.filter(|_| tile.is_lit).unwrap_or_default();
    let excess = |tile: &TileStatistics| {
        let excess = tile.mean_difference - expected(tile);
        let noise_shift = excess.map(|change| LOCAL_NOISE_SHIFT_FACTOR * compute_excess_std_dev(tile, change, range));
        let is_large = excess.abs().min(tile.mean_difference.abs()).cmpgt(MIN_LOCAL_BIAS + noise_shift);
        (is_large & excess.abs().cmpgt(MIN_Z_SCORE * tile.standard_error)).any().then_some(excess)
    };
    let excesses: Vec<Option<DVec3>> = grid.tiles.iter().map(excess).collect();

    // A missing caustic varies within its tiles, and continues into adjacent ones where it is too thin to be significant.
    let explain_tile = |index: usize, tile: &TileStatistics| {
        let is_in_patch = grid.find_neighbors(index).any(|neighbor| {
            excesses[neighbor].is_some_and(|excess| excess.dot(tile.mean_difference - expected(tile)) > 0.0)
        });
        match is_in_patch {
            true => tile.coherent_squared_difference.max(tile.mean_difference.length_squared()),
            false => expected(tile).length_squared(),
        }
    };
    // No tile counts for more than a 100% difference, or one firefly would outweigh the rest of the image.
    let mut explained_sum = 0.0;
    let mut total_sum = 0.0;
    for (index, tile) in grid.tiles.iter().enumerate() {
        let squared_difference = tile.mean_squared_difference.element_sum();
        let weight = (3.0 / squared_difference).min(1.0);
        explained_sum += weight * explain_tile(index, tile);
        total_sum += weight * squared_difference;
    }

    let mut findings = Vec::from_iter(global_bias.map(|change| Finding::Overall { change: change.into() }));
    // A tile that has changed less than the whole image is not worth pointing at.
    let is_notable = |tile: &TileStatistics, excess: &DVec3| excess.dot(tile.mean_difference) > 0.0;
    let excesses =
        grid.tiles.iter().zip(excesses).map(|(tile, excess)| excess.filter(|excess| is_notable(tile, excess)));
    findings.extend(
        find_connected_components(grid, excesses.collect()).iter().take(MAX_REPORTED_REGION_COUNT).filter_map(
            |component| {
                let tiles = component.iter().map(|&index| &grid.tiles[index]);
                let change = tiles.clone().map(|tile| tile.mean_difference).sum::<DVec3>() / component.len() as f64;
                let region = tiles.clone().map(|tile| tile.region).reduce(Region::union)?;
                let is_stray =
                    change.element_sum() > 0.0 && 2 * tiles.filter(|tile| tile.is_lit).count() < component.len();
                Some(if is_stray {
                    Finding::StrayLight { region }
                } else {
                    Finding::Patch { region, change: change.into() }
                })
            },
        ),
    );
    (findings, explained_sum / total_sum)
}

/// Returns the standard deviation of the noise that can have caused `change`, the test's relative brightness.
fn compute_excess_std_dev(tile: &TileStatistics, change: f64, range: Range) -> f64 {
    let darker_image_excess = -change.signum() * tile.excess_test_variance;
    // The toe of a tone curve lets noise brighten an image too, but only slightly.
    let brightening_weight = if range == Range::Low { NOISE_BRIGHTENING_WEIGHT } else { 0.0 };
    darker_image_excess.max(-darker_image_excess * brightening_weight * brightening_weight).sqrt()
}

/// Returns the median change of the lit tiles, if in some channel it is significant and most tiles have its sign.
fn estimate_global_bias(grid: &TileGrid, range: Range) -> Option<DVec3> {
    let lit_tiles: Vec<&TileStatistics> = grid.tiles.iter().filter(|tile| tile.is_lit).collect();
    let [red, green, blue] =
        [0, 1, 2].map(|channel| median(lit_tiles.iter().map(|tile| tile.mean_difference[channel])));
    let median_change = DVec3::new(red?, green?, blue?);
    // Rare bright samples leave most tiles a little dark, so the mean has to agree with the median.
    let total: DVec3 = lit_tiles.iter().map(|tile| tile.mean_difference).sum();
    let total_standard_error =
        lit_tiles.iter().map(|tile| tile.standard_error * tile.standard_error).sum::<DVec3>().map(f64::sqrt);
    let is_significant = |channel: usize| {
        let sign = median_change[channel].signum();
        let same_sign_count =
            lit_tiles.iter().filter(|tile| tile.mean_difference[channel] * sign > MIN_GLOBAL_BIAS / 2.0).count();
        let std_dev = median(lit_tiles.iter().map(|tile| compute_excess_std_dev(tile, sign, range))).unwrap_or(0.0);
        let noise_shift = GLOBAL_NOISE_SHIFT_FACTOR * std_dev;
        median_change[channel].abs() > MIN_GLOBAL_BIAS + if range == Range::Low { noise_shift } else { 0.0 }
            && same_sign_count as f64 >= MIN_SAME_SIGN_FRACTION * lit_tiles.len() as f64
            && total[channel] * sign > MIN_Z_SCORE * total_standard_error[channel]
    };
    (0..3).any(is_significant).then_some(median_change)
}

/// Returns the groups of adjacent tiles whose excess has the same direction, by descending total magnitude. Each
/// is cut down to the tiles that differ most.
fn find_connected_components(grid: &TileGrid, mut unvisited: Vec<Option<DVec3>>) -> Vec<Vec<usize>> {
    let magnitudes: Vec<f64> =
        unvisited.iter().map(|excess| excess.map_or(0.0, |excess| excess.abs().max_element().min(1.0))).collect();
    let mut components = Vec::new();
    for start_index in 0..unvisited.len() {
        let Some(direction) = unvisited[start_index].take() else { continue };
        let mut members = vec![start_index];
        let mut queue_index = 0;
        while let Some(&member) = members.get(queue_index) {
            queue_index += 1;
            for other in grid.find_neighbors(member) {
                if unvisited[other].take_if(|excess| excess.dot(direction) > 0.0).is_some() {
                    members.push(other);
                }
            }
        }
        let peak = members.iter().map(|&member| magnitudes[member]).fold(0.0, f64::max);
        members.retain(|&member| magnitudes[member] >= MIN_FRACTION_OF_PEAK * peak);
        components.push((members.iter().map(|&member| magnitudes[member]).sum::<f64>(), members));
    }
    components.sort_by(|a, b| b.0.total_cmp(&a.0));
    components.into_iter().map(|(_, members)| members).collect()
}
