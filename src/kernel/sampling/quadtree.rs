//! Piecewise-constant distributions over the square [-1, 1]², sampled by hierarchical warping (Clarberg et al. 2005).

use glam::Vec2;

use crate::kernel::math::ONE_MINUS_EPSILON;

/// A square with four quadrants, indexed by 2 * column + row.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct QuadtreeNode {
    /// P(column 0), and P(row 0 | column) for each column.
    first_column_probability: f32,
    first_row_probabilities: [f32; 2],
    /// 1 / P(column) and 1 / P(row | column) for each quadrant, which save two divisions per level.
    inverse_probabilities: [Vec2; 4],
    /// 0 for a quadrant with a uniform pdf.
    children: [u32; 4],
}

impl QuadtreeNode {
    /// Each quadrant's probability is proportional to its mass.
    pub fn new(masses: [f64; 4], children: [u32; 4]) -> Self {
        let compute_probability =
            |first: f64, second: f64| if first + second > 0.0 { (first / (first + second)) as f32 } else { 0.5 };
        let [a, b, c, d] = masses;
        let first_column_probability = compute_probability(a + b, c + d);
        let first_row_probabilities = [compute_probability(a, b), compute_probability(c, d)];
        let inverse_probabilities = core::array::from_fn(|quadrant| {
            let quadrant_offset = Vec2::new((quadrant / 2) as f32, (quadrant % 2) as f32);
            (quadrant_offset - Vec2::new(first_column_probability, first_row_probabilities[quadrant / 2])).abs().recip()
        });
        Self { first_column_probability, first_row_probabilities, inverse_probabilities, children }
    }
}

/// The nodes of any number of quadtrees, each identified by the index of its root.
#[derive(Clone, Copy, Debug)]
pub struct Quadtrees<'a>(pub &'a [QuadtreeNode]);

impl Quadtrees<'_> {
    /// Returns a point and its pdf per unit area. The warp is monotonic in each node, so it preserves stratification.
    #[inline]
    pub fn sample(&self, root: u32, mut u: Vec2) -> (Vec2, f32) {
        let mut index = root;
        let mut corner = Vec2::NEG_ONE;
        let mut size = 2.0;
        let mut inverse_pdf = 4.0;
        loop {
            let QuadtreeNode { first_column_probability, first_row_probabilities, inverse_probabilities, children } =
                &self.0[index as usize];
            let column = usize::from(u.x >= *first_column_probability);
            let row = usize::from(u.y >= first_row_probabilities[column]);
            let quadrant_offset = Vec2::new(column as f32, row as f32);
            let inverse_probability = inverse_probabilities[2 * column + row];
            u = ((u - quadrant_offset * Vec2::new(*first_column_probability, first_row_probabilities[column]))
                * inverse_probability)
                .min(Vec2::splat(ONE_MINUS_EPSILON));
            size *= 0.5;
            corner += size * quadrant_offset;
            inverse_pdf *= 0.25 * inverse_probability.element_product();
            index = children[2 * column + row];
            if index == 0 {
                return (corner + size * u, 1.0 / inverse_pdf);
            }
        }
    }

    /// Returns the pdf of [`Self::sample`].
    #[inline]
    pub fn pdf(&self, root: u32, point: Vec2) -> f32 {
        if !point.abs().cmple(Vec2::ONE).all() {
            return 0.0;
        }
        let mut index = root;
        let mut center = Vec2::ZERO;
        let mut step = 0.5;
        let mut inverse_pdf = 4.0;
        loop {
            let QuadtreeNode { inverse_probabilities, children, .. } = &self.0[index as usize];
            let is_upper = point.cmpge(center);
            let quadrant = 2 * usize::from(is_upper.x) + usize::from(is_upper.y);
            inverse_pdf *= 0.25 * inverse_probabilities[quadrant].element_product();
            index = children[quadrant];
            if index == 0 {
                return 1.0 / inverse_pdf;
            }
            center += Vec2::select(is_upper, Vec2::splat(step), Vec2::splat(-step));
            step *= 0.5;
        }
    }
}
