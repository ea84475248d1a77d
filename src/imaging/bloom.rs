//! Bloom: the glare of a lens, as a convolution that conserves energy.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::image::Image;

/// The radii of the glare's lobes, as fractions of the image diagonal. They have equal energy, so that their sum falls
/// with about the square of the distance (Spencer et al. 1995).
const LOBE_RADII: [f32; 4] = [0.002, 0.006, 0.018, 0.054];
/// This many box filters approximate a Gaussian.
const BOX_FILTER_COUNT: usize = 3;

/// Spreads `fraction` of each pixel over its surroundings. Light is reflected at the image's edges, so the sum of the
/// pixels is unchanged.
pub(super) fn apply_bloom(image: &mut Image, fraction: f32) {
    if image.pixels.is_empty() {
        return;
    }
    let sanitize = |&pixel: &[f32; 3]| Some(Vec3::from(pixel)).filter(|color| color.is_finite()).unwrap_or_default();
    let source: Vec<_> = image.pixels.iter().map(sanitize).collect();
    image.pixels.iter_mut().for_each(|pixel| *pixel = pixel.map(|value| value * (1.0 - fraction)));
    let diagonal = (image.width as f32).hypot(image.height as f32);
    for relative_radius in LOBE_RADII {
        let radius = (relative_radius * diagonal).round().max(1.0) as usize;
        let columns = blur_and_transpose(&source, image.width as usize, radius);
        for (pixel, glare) in image.pixels.iter_mut().zip(blur_and_transpose(&columns, image.height as usize, radius)) {
            *pixel = (Vec3::from(*pixel) + glare * (fraction / LOBE_RADII.len() as f32)).into();
        }
    }
}

fn blur_and_transpose(pixels: &[Vec3], width: usize, radius: usize) -> Vec<Vec3> {
    let blur_row = |row: &[Vec3]| (0..BOX_FILTER_COUNT).fold(row.to_vec(), |row, _| apply_box_filter(&row, radius));
    let rows: Vec<_> = pixels.par_chunks(width).map(blur_row).collect();
    (0..pixels.len()).into_par_iter().map(|index| rows[index % rows.len()][index / rows.len()]).collect()
}

fn apply_box_filter(row: &[Vec3], radius: usize) -> Vec<Vec3> {
    let length = row.len() as isize;
    let radius = radius as isize;
    let get_mirrored = |index: isize| {
        let index = if (0..length).contains(&index) { index } else { index.rem_euclid(2 * length) };
        row[index.min(2 * length - 1 - index) as usize].as_dvec3()
    };
    let mut sum: DVec3 = (-radius - 1..radius).map(get_mirrored).sum();
    let slide_window = |center: isize| {
        sum += get_mirrored(center + radius) - get_mirrored(center - radius - 1);
        (sum / (2 * radius + 1) as f64).as_vec3()
    };
    (0..length).map(slide_window).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bloom_spreads_light_and_conserves_its_sum_at_the_edges() {
        for [width, height] in [[64, 48], [200, 1], [3, 2]] {
            let mut image = Image::from_fn(width, height, |x, y| [if x + y == 0 { 100.0 } else { 0.0 }; 3]);
            apply_bloom(&mut image, 0.25);
            let sum: f32 = image.pixels.iter().map(|pixel| pixel[1]).sum();
            assert!((sum - 100.0).abs() < 1e-3, "sum = {sum} at {width}x{height}");
            assert!((75.0..90.0).contains(&image.pixels[0][1]) && image.pixels[2][1] > 0.1, "{width}x{height}");
        }
    }
}
