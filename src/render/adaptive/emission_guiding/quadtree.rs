//! Builds the quadtrees that the kernel samples by hierarchical warping (Clarberg et al. 2005).

use glam::DVec2;

use super::cell::QuadtreeCell;
use crate::kernel::integrator::EmissionDistribution;
use crate::kernel::sampling::Cdf;
use crate::kernel::sampling::QuadtreeNode;
use crate::render::adaptive::parameters::GLOBAL_PRIOR_FRACTION;

/// The buffers of an [`EmissionDistribution`].
#[derive(Clone, Debug, Default)]
pub struct EmissionQuadtrees {
    light_cdf: Vec<f32>,
    nodes: Vec<QuadtreeNode>,
}

/// In each weight, `x` is the learned component and `y` the prior.
#[derive(Clone, Copy, Default)]
struct BuildNode {
    light_index: usize,
    weights: [DVec2; 4],
    children: [u32; 4],
}

impl EmissionQuadtrees {
    /// The weights of `prior_cells` are probabilities, and those of `learned_cells` integrals of the squared photon
    /// contribution. `defensive_fraction` of each light's photons follows its prior.
    pub fn new(
        light_count: usize,
        prior_cells: &[QuadtreeCell],
        learned_cells: &[QuadtreeCell],
        defensive_fraction: f64,
    ) -> Self {
        let mut build_nodes =
            (0..light_count).map(|light| BuildNode { light_index: light, ..BuildNode::default() }).collect::<Vec<_>>();
        let learned_cells = learned_cells.iter().flat_map(|cell| cell.apply_smoothing()).map(|cell| (cell, DVec2::X));
        for (cell, component) in learned_cells.chain(prior_cells.iter().map(|&cell| (cell, DVec2::Y))) {
            *find_or_insert_cell(&mut build_nodes, &cell) += component * cell.weight;
        }
        let light_weights: Vec<_> =
            (0..light_count).map(|light| propagate_weights(&mut build_nodes, light, DVec2::ZERO, 1.0)).collect();
        let total: DVec2 = light_weights.iter().sum();
        let learned_normalization = if total.x > 0.0 { 1.0 / total.x } else { 0.0 };
        let compute_mixture = |light: usize| {
            let prior_scale = if light_weights[light].y > 0.0 {
                light_weights[light].x * learned_normalization / light_weights[light].y
            } else {
                0.0
            };
            DVec2::new(
                (1.0 - defensive_fraction - GLOBAL_PRIOR_FRACTION) * learned_normalization,
                defensive_fraction * prior_scale + GLOBAL_PRIOR_FRACTION / total.y,
            )
        };
        let nodes = build_nodes.iter().map(|BuildNode { light_index: light, weights, children }| {
            QuadtreeNode::new(weights.map(|weight| weight.dot(compute_mixture(*light))), *children)
        });
        let mut light_cdf: Vec<_> =
            (0..light_count).map(|light| light_weights[light].dot(compute_mixture(light)) as f32).collect();
        Cdf::build_in_place(&mut light_cdf);
        Self { light_cdf, nodes: nodes.collect() }
    }

    pub fn view(&self) -> EmissionDistribution<'_> {
        EmissionDistribution { lights: Cdf(&self.light_cdf), nodes: &self.nodes }
    }
}

/// Returns the weights of `cell`, after inserting any missing ancestors.
fn find_or_insert_cell<'a>(build_nodes: &'a mut Vec<BuildNode>, cell: &QuadtreeCell) -> &'a mut DVec2 {
    let quadrant = |shift: u32| (2 * (cell.coordinates[0] >> shift & 1) + (cell.coordinates[1] >> shift & 1)) as usize;
    let mut node = cell.light_index as usize;
    for shift in (1..cell.level).rev() {
        if build_nodes[node].children[quadrant(shift)] == 0 {
            build_nodes[node].children[quadrant(shift)] = build_nodes.len() as u32;
            build_nodes.push(BuildNode { light_index: cell.light_index as usize, ..BuildNode::default() });
        }
        node = build_nodes[node].children[quadrant(shift)] as usize;
    }
    &mut build_nodes[node].weights[quadrant(0)]
}

/// Pushes weights down to the leaves, replaces each by its subtree's photon allocation, and returns their sum.
fn propagate_weights(build_nodes: &mut [BuildNode], node: usize, inherited: DVec2, quadrant_area: f64) -> DVec2 {
    for quadrant in 0..4 {
        let weight = build_nodes[node].weights[quadrant] + inherited / 4.0;
        build_nodes[node].weights[quadrant] = match build_nodes[node].children[quadrant] {
            0 => DVec2::new((weight.x * quadrant_area).sqrt(), weight.y),
            child => propagate_weights(build_nodes, child as usize, weight, quadrant_area / 4.0),
        };
    }
    build_nodes[node].weights.iter().sum()
}

#[cfg(test)]
mod tests {
    use glam::Vec2;

    use super::*;
    use crate::kernel::sampling::{Sampler, SamplerKind};

    #[test]
    fn samples_match_pdf_and_concentrate_in_learned_cell() {
        let prior_cells = [[0, 0], [0, 1], [1, 0], [1, 1]].map(|coordinates| QuadtreeCell {
            light_index: 0,
            level: 1,
            coordinates,
            weight: 0.25,
        });
        let target = Vec2::new(0.3, -0.6);
        let quadtrees =
            EmissionQuadtrees::new(1, &prior_cells, &[QuadtreeCell::from_point(0, target, 0.01, 1.0)], 0.07);
        let distribution = quadtrees.view();
        let count = 1 << 16;
        let mut area = 0.0;
        let mut left_area = 0.0;
        let mut near_count = 0;
        for index in 0..count {
            let u = Sampler::new(SamplerKind::Sobol, 3, 0, index).get_4d(0);
            let (point, pdf) = distribution.sample(0, Vec2::new(u.x, u.y));
            near_count += u64::from(point.distance(target) < 0.1);
            area += 1.0 / f64::from(pdf) / count as f64;
            left_area += f64::from(point.x < -0.5) / f64::from(distribution.pdf(0, point)) / count as f64;
        }
        assert!((area - 4.0).abs() < 0.02 && (left_area - 1.0).abs() < 0.02, "area = {area}, left_area = {left_area}");
        assert!(near_count > count * 85 / 100, "near_count = {near_count}");
    }
}
