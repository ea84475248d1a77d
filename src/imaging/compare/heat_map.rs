//! The FLIP error map in false colour, with a legend.

use super::Comparison;
use crate::imaging::{Image, srgb};

/// Evenly spaced sRGB colours for errors from 0 to 1. Lightness is monotonic, so they also work in greyscale.
pub(super) const COLORMAP: [[u8; 3]; 5] = [[0, 0, 4], [81, 18, 124], [183, 55, 121], [252, 137, 97], [252, 253, 191]];
/// Marks NaN and infinity, and is unlike any colour of `COLORMAP`.
const NON_FINITE_COLOR: [f32; 3] = [0.0, 1.0, 1.0];
const BACKGROUND_COLOR: [f32; 3] = [0.015; 3];
const TEXT_COLOR: [f32; 3] = [0.85; 3];

/// In legend pixels, which are scaled by an integer factor for large images.
const MIN_LEGEND_SIZE: [u32; 2] = [128, 24];
const LEGEND_MARGIN: u32 = 3;
const GLYPH_ADVANCE: u32 = 4;

impl Comparison {
    /// Returns the FLIP error of each pixel in false colour, above a legend. NaN and infinite pixels are cyan.
    ///
    /// ```
    /// use tidelight::imaging::compare::{Comparison, Range};
    /// use tidelight::imaging::{Image, Look, Output};
    ///
    /// let [test, reference] = [0.4, 0.5].map(|grey| Image::from_fn(160, 90, |_, _| [grey; 3]));
    /// let heat_map = Comparison::new(test, reference, Range::Low)?.heat_map();
    /// # let directory = tempfile::tempdir()?;
    /// Output::create(directory.path().join("diff.png"))?.write(&heat_map, &Look::default(), &[])?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn heat_map(&self) -> Image {
        let map = self.render_heat_map_without_legend();
        let width = map.width.max(MIN_LEGEND_SIZE[0]);
        let legend_scale = (width / (2 * MIN_LEGEND_SIZE[0])).clamp(1, 8);
        let legend = render_legend(width.div_ceil(legend_scale), self.non_finite_indices().next().is_some());
        Image::from_fn(width, map.height + legend.height * legend_scale, |x, y| match y.checked_sub(map.height) {
            Some(legend_y) => legend.pixel(x / legend_scale, legend_y / legend_scale),
            None if x < map.width => map.pixel(x, y),
            None => BACKGROUND_COLOR,
        })
    }

    pub(super) fn render_heat_map_without_legend(&self) -> Image {
        let palette: Vec<_> = (0..=u8::MAX).map(|level| eval_colormap(f32::from(level) / 255.0)).collect();
        let mut pixels: Vec<_> =
            self.flip_map.iter().map(|error| palette[usize::from((error * 255.0 + 0.5) as u8)]).collect();
        self.non_finite_indices().for_each(|index| pixels[index] = NON_FINITE_COLOR);
        Image { width: self.test.width, height: self.test.height, pixels, alpha: None }
    }
}

fn eval_colormap(error: f32) -> [f32; 3] {
    let position = error * (COLORMAP.len() - 1) as f32;
    let step = (position as usize).min(COLORMAP.len() - 2);
    std::array::from_fn(|channel| {
        let [from, to] = [step, step + 1].map(|step| f32::from(COLORMAP[step][channel]) / 255.0);
        srgb::decode(from + (to - from) * (position - step as f32))
    })
}

fn render_legend(width: u32, has_non_finite: bool) -> Image {
    let left = LEGEND_MARGIN;
    let bar_width = width - 2 * LEGEND_MARGIN;
    let in_bar = |x, y| (left..left + bar_width).contains(&x) && (10..15).contains(&y);
    let mut legend = Image::from_fn(width, MIN_LEGEND_SIZE[1], |x, y| match in_bar(x, y) {
        true => eval_colormap((x - left) as f32 / (bar_width - 1) as f32),
        false => BACKGROUND_COLOR,
    });
    draw_text(&mut legend, "FLIP ERROR", [left, 3], TEXT_COLOR);
    if has_non_finite {
        draw_text(&mut legend, "NAN OR INF", [left + bar_width + 1 - 10 * GLYPH_ADVANCE, 3], NON_FINITE_COLOR);
    }
    for (quarter, label) in (0..).zip(["0", "0.25", "0.5", "0.75", "1"]) {
        let tick = left + (bar_width - 1) * quarter / 4;
        let label_width = label.len() as u32 * GLYPH_ADVANCE - 1;
        legend.pixels[(15 * width + tick) as usize] = TEXT_COLOR;
        draw_text(&mut legend, label, [tick - label_width / 2, 17], TEXT_COLOR);
    }
    legend
}

fn draw_text(image: &mut Image, text: &str, [left, top]: [u32; 2], color: [f32; 3]) {
    for (index, character) in (0..).zip(text.chars()) {
        for (row, bits) in (0..).zip(get_glyph_bitmap(character)) {
            for column in (0..3).filter(|column| bits & (0b100 >> column) != 0) {
                image.pixels[((top + row) * image.width + left + index * GLYPH_ADVANCE + column) as usize] = color;
            }
        }
    }
}

/// Returns a 3x5 bitmap. Only the characters of the legend are defined.
fn get_glyph_bitmap(character: char) -> [u8; 5] {
    match character {
        '0' => [0b111, 0b101, 0b101, 0b101, 0b111],
        '1' => [0b010, 0b110, 0b010, 0b010, 0b111],
        '2' => [0b111, 0b001, 0b111, 0b100, 0b111],
        '5' => [0b111, 0b100, 0b111, 0b001, 0b111],
        '7' => [0b111, 0b001, 0b001, 0b010, 0b010],
        '.' => [0b000, 0b000, 0b000, 0b000, 0b010],
        'A' => [0b010, 0b101, 0b111, 0b101, 0b101],
        'E' => [0b111, 0b100, 0b110, 0b100, 0b111],
        'F' => [0b111, 0b100, 0b110, 0b100, 0b100],
        'I' => [0b111, 0b010, 0b010, 0b010, 0b111],
        'L' => [0b100, 0b100, 0b100, 0b100, 0b111],
        'N' => [0b110, 0b101, 0b101, 0b101, 0b101],
        'O' => [0b010, 0b101, 0b101, 0b101, 0b010],
        'P' => [0b110, 0b101, 0b110, 0b100, 0b100],
        'R' => [0b110, 0b101, 0b110, 0b101, 0b101],
        _ => [0; 5],
    }
}
