//! The mean difference in each tile of the image, and its standard error.

use glam::DVec3;

use super::{ImagePair, Region};
use crate::imaging::Image;

/// Pixels are first averaged in square cells, because photon kernels and wide filters correlate neighbouring errors.
/// The longer side of the image has at most this many cells.
const MAX_CELLS_PER_AXIS: u32 = 128;
const MIN_CELL_SIZE: u32 = 2;
/// Cells along the side of a tile.
const CELLS_PER_TILE_SIDE: u32 = 8;
/// Differences are relative to a tile's brightness, or to this fraction of the typical tile's if that is more.
const MIN_BRIGHTNESS_FRACTION: f64 = 0.05;

/// The offsets to a pixel's neighbours: along the axes, then diagonally.
const STEPS: [[i32; 2]; 4] = [[1, 0], [0, 1], [1, 1], [-1, 1]];

/// All but `region` and `is_lit` are per channel and relative to the reference's brightness there.
pub(super) struct TileStatistics {
    pub region: Region,
    /// Whether the reference is bright enough here for `mean_difference` to be a true ratio.
    pub is_lit: bool,
    /// The mean of test minus reference.
    pub mean_difference: DVec3,
    /// The standard error of `mean_difference`.
    pub standard_error: DVec3,
    /// The mean squared difference of single pixels.
    pub mean_squared_difference: DVec3,
    /// The part of `mean_squared_difference`, summed over the channels, that adjacent pixels have in common.
    pub coherent_squared_difference: f64,
    /// The variance of a pixel of the test minus that of the reference, as a mean over the channels.
    pub excess_test_variance: f64,
}

pub(super) struct TileGrid {
    pub column_count: usize,
    pub tiles: Vec<TileStatistics>,
}

impl TileGrid {
    pub fn from_images(&ImagePair { test, reference, test_std_error, .. }: &ImagePair) -> Self {
        let image_region = Region { left: 0, top: 0, width: test.width, height: test.height };
        let cell = test.width.max(test.height).div_ceil(MAX_CELLS_PER_AXIS).max(MIN_CELL_SIZE);
        let (column_count, regions) = image_region.split_into_grid(cell * CELLS_PER_TILE_SIDE);

        let brightness = |region: &Region| compute_region_mean(region, |x, y| get_pixel_f64(reference, x, y).abs());
        let brightnesses: Vec<DVec3> = regions.iter().map(brightness).collect();
        // A geometric mean, so that a visible light does not make all other tiles count as dark.
        let logs: Vec<f64> =
            brightnesses.iter().map(|tile| tile.max_element().ln()).filter(|log| log.is_finite()).collect();
        let min_brightness = MIN_BRIGHTNESS_FRACTION * (logs.iter().sum::<f64>() / logs.len().max(1) as f64).exp();

        let tile = |(region, brightness): (Region, DVec3)| {
            let scale = brightness
                .max(DVec3::splat(min_brightness.max(MIN_BRIGHTNESS_FRACTION * brightness.max_element())))
                .recip();
            let brightness_scale = scale.recip().element_sum() / 3.0;
            let difference = |x, y| (get_pixel_f64(test, x, y) - get_pixel_f64(reference, x, y)) * scale;
            let (column_count, cells) = region.split_into_grid(cell);
            let cells: Vec<DVec3> = cells.iter().map(|cell| compute_region_mean(cell, difference)).collect();
            let [test_variance, reference_variance] = [test, reference].map(|image| {
                let get_value = |x, y| get_pixel_f64(image, x, y) * scale;
                let compute_variance =
                    |step| compute_pair_mean(&region, step, get_value, |a, b| 0.5 * (a - b) * (a - b));
                STEPS[..2].iter().map(|&step| compute_variance(step)).sum::<f64>() / 6.0
            });
            let known_variance = test_std_error.map_or(DVec3::ZERO, |std_error| {
                let get_std_error = |x, y| f64::from(std_error[(y * test.width + x) as usize]);
                compute_region_mean(&region, |x, y| DVec3::splat((get_std_error(x, y) / brightness_scale).powi(2)))
            });
            let known_standard_error = (known_variance / f64::from(region.width * region.height)).map(f64::sqrt);
            let covariances = STEPS.map(|step| compute_pair_mean(&region, step, difference, |a, b| a * b));
            TileStatistics {
                region,
                coherent_squared_difference: covariances.into_iter().fold(0.0, f64::max),
                // The detail that the images share cancels.
                excess_test_variance: test_variance - reference_variance,
                is_lit: brightness.max_element() > min_brightness,
                mean_difference: compute_region_mean(&region, difference),
                standard_error: estimate_standard_error(&cells, column_count).max(known_standard_error),
                mean_squared_difference: compute_region_mean(&region, |x, y| {
                    difference(x, y).map(|value| value * value)
                }),
            }
        };
        Self { column_count, tiles: regions.into_iter().zip(brightnesses).map(tile).collect() }
    }

    /// Returns `index` and the indices of the up to eight tiles adjacent to it.
    pub fn find_neighbors(&self, index: usize) -> impl Iterator<Item = usize> {
        let is_adjacent = move |a: usize, b: usize| a.abs_diff(b) <= 1;
        let column_count = self.column_count;
        (0..self.tiles.len()).filter(move |other| {
            is_adjacent(other % column_count, index % column_count)
                && is_adjacent(other / column_count, index / column_count)
        })
    }
}

fn get_pixel_f64(image: &Image, x: u32, y: u32) -> DVec3 {
    image.pixel(x, y).map(f64::from).into()
}

fn compute_region_mean(region: &Region, value: impl Fn(u32, u32) -> DVec3) -> DVec3 {
    let row = |y| (region.left..region.left + region.width).map(|x| value(x, y)).sum::<DVec3>();
    (region.top..region.top + region.height).map(row).sum::<DVec3>() / f64::from(region.width * region.height)
}

/// Returns the mean of `combine`, summed over the channels, for the pairs of pixels in `region` that are `step` apart.
fn compute_pair_mean(
    region: &Region,
    [step_x, step_y]: [i32; 2],
    get_value: impl Fn(u32, u32) -> DVec3,
    combine: fn(DVec3, DVec3) -> DVec3,
) -> f64 {
    let origins = Region {
        left: region.left + u32::from(step_x < 0),
        top: region.top,
        width: region.width - step_x.unsigned_abs(),
        height: region.height - step_y.unsigned_abs(),
    };
    if origins.width == 0 || origins.height == 0 {
        return 0.0;
    }
    let combine_pair = |x: u32, y: u32| {
        combine(get_value(x, y), get_value(x.wrapping_add_signed(step_x), y.wrapping_add_signed(step_y)))
    };
    compute_region_mean(&origins, combine_pair).element_sum()
}

/// Returns the standard error of the mean of `cells`. The variance is estimated from differences between neighbours,
/// which a smooth bias does not inflate.
fn estimate_standard_error(cells: &[DVec3], column_count: usize) -> DVec3 {
    let horizontal_pairs = cells.chunks(column_count).flat_map(|row| row.iter().zip(&row[1..]));
    let squared_differences: Vec<DVec3> =
        horizontal_pairs.chain(cells.iter().zip(&cells[column_count..])).map(|(a, b)| (a - b) * (a - b)).collect();
    (squared_differences.iter().sum::<DVec3>() / (2 * squared_differences.len().max(1) * cells.len()) as f64)
        .map(f64::sqrt)
}
