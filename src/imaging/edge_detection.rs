//! Outlines for cel shading, detected with the Sobel operator on normals and depths.

use glam::Vec3;

use super::image::Image;

/// The change of the unit normal across a pixel at which outline opacity is 0 and 1 (about 25° and 45°).
const NORMAL_EDGE_THRESHOLDS: [f32; 2] = [0.45, 0.8];
/// The same for a depth discontinuity, as a fraction of the depth, which is independent of the scene's scale.
const DEPTH_EDGE_THRESHOLDS: [f32; 2] = [0.03, 0.08];

/// Draws black lines along silhouettes and creases.
///
/// `normal` and `depth` have a value for each pixel. A depth that is zero or infinite marks the background.
///
/// # Panics
/// If `normal` or `depth` does not have one element per pixel.
pub fn draw_outlines(image: &mut Image, normal: &[[f32; 3]], depth: &[f32]) {
    assert!(
        normal.len() == image.pixels.len() && depth.len() == image.pixels.len(),
        "normal and depth need one element per pixel"
    );
    let width = image.width as usize;
    let height = image.height as usize;
    // Inverse depth is almost linear in screen space on any plane, even one that extends to the horizon.
    let get_inverse_depth = |index: usize| if depth[index] > 0.0 { depth[index].recip() } else { 0.0 };
    for (index, pixel) in image.pixels.iter_mut().enumerate() {
        let x = index % width;
        let y = index / width;
        let neighborhood = get_neighbor_indices(y, height)
            .map(|row| get_neighbor_indices(x, width).map(|column| row * width + column));
        let normal_gradient =
            compute_sobel_magnitude(neighborhood.map(|row| row.map(|index| Vec3::from(normal[index]))));
        let is_inside = (1..width - 1).contains(&x) && (1..height - 1).contains(&y);
        let depth_discontinuity = if is_inside {
            compute_relative_second_derivative(neighborhood.map(|row| row.map(get_inverse_depth)))
        } else {
            0.0
        };
        let opacity = linear_step(normal_gradient, NORMAL_EDGE_THRESHOLDS)
            .max(linear_step(depth_discontinuity, DEPTH_EDGE_THRESHOLDS));
        *pixel = pixel.map(|value| value * (1.0 - opacity));
        if let Some(alpha) = &mut image.alpha {
            alpha[index] += opacity * (1.0 - alpha[index]);
        }
    }
}

fn get_neighbor_indices(center: usize, count: usize) -> [usize; 3] {
    [center.saturating_sub(1), center, (center + 1).min(count - 1)]
}

/// Returns the gradient magnitude, normalized so that an axis-aligned step edge returns its height.
fn compute_sobel_magnitude([[a, b, c], [d, _, f], [g, h, i]]: [[Vec3; 3]; 3]) -> f32 {
    let horizontal = (c - a) + 2.0 * (f - d) + (i - g);
    let vertical = (g - a) + 2.0 * (h - b) + (i - c);
    (horizontal.length_squared() + vertical.length_squared()).sqrt() / 4.0
}

/// Returns the magnitude of the second-order Sobel operator, which is zero on a linear ramp, divided by the maximum
/// value.
fn compute_relative_second_derivative(values: [[f32; 3]; 3]) -> f32 {
    let [[a, b, c], [d, e, f], [g, h, i]] = values;
    let horizontal = (a - 2.0 * b + c) + 2.0 * (d - 2.0 * e + f) + (g - 2.0 * h + i);
    let vertical = (a - 2.0 * d + g) + 2.0 * (b - 2.0 * e + h) + (c - 2.0 * f + i);
    let max_value = values.into_iter().flatten().fold(f32::MIN_POSITIVE, f32::max);
    horizontal.hypot(vertical) / (4.0 * max_value)
}

fn linear_step(value: f32, [start, end]: [f32; 2]) -> f32 {
    ((value - start) / (end - start)).clamp(0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the outlined columns in the middle row of a white image whose normal and depth depend only on the
    /// column.
    fn find_outlined_columns(normal: impl Fn(usize) -> [f32; 3], depth: impl Fn(usize) -> f32) -> Vec<u32> {
        let mut image = Image::from_fn(8, 3, |_, _| [1.0; 3]);
        let columns = (0..24).map(|index| index % 8);
        draw_outlines(
            &mut image,
            &columns.clone().map(normal).collect::<Vec<_>>(),
            &columns.map(depth).collect::<Vec<_>>(),
        );
        (0..8).filter(|&x| image.pixel(x, 1)[0] < 0.5).collect()
    }

    const UP_NORMAL: [f32; 3] = [0.0, 1.0, 0.0];

    #[test]
    fn creases_steps_and_silhouettes_are_outlined_at_any_scale() {
        assert_eq!(find_outlined_columns(|x| if x < 4 { UP_NORMAL } else { [1.0, 0.0, 0.0] }, |_| 1.0), [3, 4]);
        for (near, far) in [(1e-3, 2e-3), (1e3, 2e3), (1.0, 0.0), (1.0, f32::INFINITY)] {
            assert_eq!(find_outlined_columns(|_| UP_NORMAL, |x| if x < 4 { near } else { far }), [3, 4]);
        }
    }

    #[test]
    fn plane_extending_to_the_horizon_has_no_outline() {
        assert!(find_outlined_columns(|_| UP_NORMAL, |x| 1.0 / (x as f32 + 0.1)).is_empty());
    }
}
