//! Splatting of light tracing contributions.

use core::ops::Range;

use glam::Vec2;

use crate::kernel::camera::Filter;
use crate::kernel::math::float::square;
use crate::kernel::math::{Rgb, channel_mean};
use crate::kernel::scene_view::SceneView;

/// Returns the values per pixel of a splat image: one for each light group.
#[inline]
pub fn get_splat_stride(scene: &SceneView) -> usize {
    scene.lights.group_count.max(1) as usize
}

/// Calls `add` with the index and filter weight of each pixel in `rows` whose filter contains `raster`.
#[inline]
pub fn for_each_filter_tap(
    filter: &Filter,
    raster: Vec2,
    width: usize,
    rows: Range<usize>,
    mut add: impl FnMut(usize, f32),
) {
    let iter_taps = |coordinate: f32, range: Range<usize>| {
        let first = (coordinate + (0.5 - filter.radius())) as usize;
        let end = (coordinate + (0.5 + filter.radius())) as usize;
        (first.max(range.start)..end.min(range.end))
            .map(move |pixel| (pixel, filter.eval_1d(coordinate - 0.5 - pixel as f32)))
    };
    for (y, row_weight) in iter_taps(raster.y, rows) {
        for (x, column_weight) in iter_taps(raster.x, 0..width) {
            add(y * width + x, row_weight * column_weight);
        }
    }
}

/// Returns a splat's contribution to the sum of the pixels' relative variances.
#[inline]
pub fn compute_score(raster: Vec2, radiance: Rgb, size: [u32; 2], rel_mse_weights: &[f32]) -> f32 {
    let [width, height] = size.map(|side| side as usize);
    let x = (raster.x as usize).min(width - 1);
    let y = (raster.y as usize).min(height - 1);
    square(channel_mean(radiance)) * rel_mse_weights[y * width + x]
}
