//! Applies FLIP's colour and feature filters to one image, a band of rows at a time.

use super::color::{opponent_to_hunt_lab, rgb_to_opponent};
use super::exposure::{Exposure, apply_tone_map};
use super::filter::{BLOCK_SIZE, FilterBank, MAX_FILTER_RADIUS, convolve_1d};
use crate::imaging::Image;

pub(super) const ROWS_PER_BAND: usize = 64;

pub(super) struct FilteredImage<'a> {
    image: &'a Image,
    filters: &'a FilterBank,
    /// The band in opponent colours, padded on all sides by repeating the edge for `MAX_FILTER_RADIUS` pixels.
    opponent_planes: [Vec<f32>; 3],
    /// One row after the vertical pass of a filter. Its length is the row pitch of `opponent_planes`.
    vertical_pass_row: Vec<f32>,
    /// The rows that `filter_row` returns.
    output_rows: [Vec<f32>; 5],
    scratch_row: Vec<f32>,
}

impl<'a> FilteredImage<'a> {
    pub fn new(image: &'a Image, filters: &'a FilterBank) -> Self {
        let row = vec![0.0; (image.width as usize).next_multiple_of(BLOCK_SIZE)];
        let pitch = (row.len() + 2 * MAX_FILTER_RADIUS).next_multiple_of(BLOCK_SIZE);
        let row_count = ROWS_PER_BAND.min(image.height as usize) + 2 * MAX_FILTER_RADIUS;
        Self {
            image,
            filters,
            opponent_planes: std::array::from_fn(|_| vec![0.0; pitch * row_count]),
            vertical_pass_row: vec![0.0; pitch],
            output_rows: std::array::from_fn(|_| row.clone()),
            scratch_row: row,
        }
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.image.width as usize
    }

    /// Loads the band of `row_count` rows that starts at row `top`.
    #[inline(always)]
    pub fn load_band(&mut self, top: usize, row_count: usize, exposure: Exposure) {
        let width = self.width();
        let pitch = self.vertical_pass_row.len();
        for row in 0..row_count + 2 * MAX_FILTER_RADIUS {
            let y = (top + row).saturating_sub(MAX_FILTER_RADIUS).min(self.image.height as usize - 1);
            let pixels = &self.image.pixels[y * width..][..width];
            let [a, b, c] =
                self.opponent_planes.each_mut().map(|plane| &mut plane[row * pitch + MAX_FILTER_RADIUS..][..width]);
            for x in 0..width {
                [a[x], b[x], c[x]] = pixels[x];
            }
            if let Exposure::Gain(gain) = exposure {
                for x in 0..width {
                    [a[x], b[x], c[x]] =
                        [apply_tone_map(a[x] * gain), apply_tone_map(b[x] * gain), apply_tone_map(c[x] * gain)];
                }
            }
            for x in 0..width {
                [a[x], b[x], c[x]] = rgb_to_opponent([a[x], b[x], c[x]]);
            }
            for plane in &mut self.opponent_planes {
                let line = &mut plane[row * pitch..][..pitch];
                let first = line[MAX_FILTER_RADIUS];
                let last = line[MAX_FILTER_RADIUS + width - 1];
                line[..MAX_FILTER_RADIUS].fill(first);
                line[MAX_FILTER_RADIUS + width..].fill(last);
            }
        }
    }

    /// Returns, for one row of the band, the three Hunt-adjusted L*a*b* channels and the edge and point magnitudes.
    #[inline(always)]
    pub fn filter_row(&mut self, row: usize) -> [&[f32]; 5] {
        let width = self.width();
        let pitch = self.vertical_pass_row.len();
        let Self {
            filters,
            opponent_planes,
            vertical_pass_row,
            output_rows: [a, b, c, edges, points],
            scratch_row,
            ..
        } = self;
        let [luminance, red_green, yellow_blue] = opponent_planes.each_ref().map(|plane| &plane[row * pitch..]);

        apply_separable_filter(a, luminance, vertical_pass_row, [&filters.luminance_csf; 2]);
        apply_separable_filter(b, red_green, vertical_pass_row, [&filters.red_green_csf; 2]);
        apply_separable_filter(c, yellow_blue, vertical_pass_row, [&filters.yellow_blue_csf[0]; 2]);
        apply_separable_filter(scratch_row, yellow_blue, vertical_pass_row, [&filters.yellow_blue_csf[1]; 2]);
        let a = &mut a[..width];
        let b = &mut b[..width];
        let c = &mut c[..width];
        let second_gaussian = &scratch_row[..width];
        for x in 0..width {
            [a[x], b[x], c[x]] = opponent_to_hunt_lab([a[x], b[x], c[x] + second_gaussian[x]]);
        }

        for (magnitudes, detector) in [(&mut *edges, &filters.edge_detector), (&mut *points, &filters.point_detector)] {
            apply_separable_filter(magnitudes, luminance, vertical_pass_row, [detector, &filters.gaussian]);
            apply_separable_filter(scratch_row, luminance, vertical_pass_row, [&filters.gaussian, detector]);
            for (horizontal, vertical) in magnitudes.iter_mut().zip(scratch_row.iter()) {
                *horizontal = (*horizontal * *horizontal + vertical * vertical).sqrt();
            }
        }
        [a, b, c, &edges[..width], &points[..width]]
    }
}

#[inline(always)]
fn apply_separable_filter(
    output: &mut [f32],
    plane: &[f32],
    vertical_pass_row: &mut [f32],
    [horizontal, vertical]: [&[f32]; 2],
) {
    let pitch = vertical_pass_row.len();
    convolve_1d(vertical_pass_row, plane, pitch, vertical);
    convolve_1d(output, vertical_pass_row, 1, horizontal);
}
