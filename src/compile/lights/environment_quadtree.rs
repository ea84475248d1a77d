//! Builds the quadtree that importance-samples an environment map.

use std::f64::consts::{PI, TAU};

use glam::UVec2;
use rayon::prelude::*;

use crate::kernel::light::LatLongMap;
use crate::kernel::math::channel_mean;
use crate::kernel::sampling::QuadtreeNode;

/// A square is subdivided if sampling it uniformly would add more than this to the relative variance of a sample.
const MAX_VARIANCE_PER_LEAF: f64 = 1e-5;
/// The side, in patches, from which the quadrants of a square are built in parallel.
const MIN_PARALLEL_SIDE: u32 = 256;

/// An environment map's quadtree and statistics.
pub(super) struct EnvironmentQuadtree {
    pub root_node: u32,
    /// See `EnvironmentLight::half_side`.
    pub half_side: f32,
    /// The integral of the channel mean over the sphere.
    pub power: f32,
    /// The fraction of the power that exceeds the mean radiance.
    pub nonuniform_fraction: f32,
    /// The largest solid-angle pdf of a patch.
    pub max_pdf: f32,
}

/// Sums over the patches of a square.
#[derive(Default)]
struct Square {
    power: f64,
    squared_power: f64,
    nonuniform_power: f64,
    max_radiance: f64,
    /// In the order of a `QuadtreeNode`'s quadrants; `None` if the square is sampled uniformly.
    quadrants: Option<Box<[Square; 4]>>,
}

struct Patches<'a> {
    image: &'a LatLongMap,
    texels: &'a [[f32; 3]],
    /// The solid angle of a patch in each row.
    solid_angles: Vec<f64>,
}

impl Patches<'_> {
    fn get_radiance(&self, patch: UVec2) -> f64 {
        (0.25 * channel_mean(self.image.get_corner_texels(self.texels, patch).iter().sum())).into()
    }

    fn integrate_power(&self) -> f64 {
        let integrate_row = |(y, solid_angle): (usize, &f64)| {
            solid_angle * (0..self.image.width).map(|x| self.get_radiance(UVec2::new(x, y as u32))).sum::<f64>()
        };
        self.solid_angles.par_iter().enumerate().map(integrate_row).collect::<Vec<_>>().iter().sum()
    }

    fn build_square(&self, corner: UVec2, side: u32, total_power: f64) -> Square {
        if corner.cmpge(self.image.patch_counts()).any() {
            return Square::default();
        }
        if side == 1 {
            let radiance = self.get_radiance(corner);
            let solid_angle = self.solid_angles[corner.y as usize];
            return Square {
                power: radiance * solid_angle,
                squared_power: (radiance * solid_angle).powi(2),
                nonuniform_power: (radiance - total_power / (2.0 * TAU)).max(0.0) * solid_angle,
                max_radiance: radiance,
                quadrants: None,
            };
        }
        let build_quadrant = |index: u32| {
            self.build_square(corner + UVec2::new(index / 2, index % 2) * (side / 2), side / 2, total_power)
        };
        let quadrants = if side < MIN_PARALLEL_SIDE {
            [0, 1, 2, 3].map(build_quadrant)
        } else {
            let ([a, b], [c, d]) = rayon::join(|| [0, 1].map(build_quadrant), || [2, 3].map(build_quadrant));
            [a, b, c, d]
        };
        let sum = |get: fn(&Square) -> f64| quadrants.iter().map(get).sum::<f64>();
        let power = sum(|square| square.power);
        let squared_power = sum(|square| square.squared_power);
        let added_variance = (f64::from(side).powi(2) * squared_power / power - power) / total_power;
        Square {
            power,
            squared_power,
            nonuniform_power: sum(|square| square.nonuniform_power),
            max_radiance: quadrants.iter().map(|square| square.max_radiance).fold(0.0, f64::max),
            quadrants: (added_variance > MAX_VARIANCE_PER_LEAF).then(|| Box::new(quadrants)),
        }
    }
}

/// Appends the nodes of `square` and returns the index of its own.
fn append_nodes(square: &Square, nodes: &mut Vec<QuadtreeNode>) -> u32 {
    // The node is reserved first, because index 0 cannot be a child.
    let index = nodes.len();
    nodes.push(QuadtreeNode::new([1.0; 4], [0; 4]));
    if let Some(quadrants) = &square.quadrants {
        let children =
            quadrants.each_ref().map(|child| if child.quadrants.is_some() { append_nodes(child, nodes) } else { 0 });
        nodes[index] = QuadtreeNode::new(quadrants.each_ref().map(|child| child.power), children);
    }
    index as u32
}

impl EnvironmentQuadtree {
    /// Appends the quadtree of `image` to `nodes`.
    pub fn build(image: &LatLongMap, texels: &[[f32; 3]], nodes: &mut Vec<QuadtreeNode>) -> Self {
        let counts = image.patch_counts();
        let get_cosine = |edge: u32| (PI * f64::from(edge) / f64::from(counts.y)).cos();
        let solid_angles =
            (0..counts.y).map(|row| (get_cosine(row) - get_cosine(row + 1)) * TAU / f64::from(counts.x)).collect();
        let patches = Patches { image, texels, solid_angles };
        let power = patches.integrate_power();
        let side = counts.max_element().next_power_of_two();
        let root = patches.build_square(UVec2::ZERO, side, power);
        Self {
            root_node: append_nodes(&root, nodes),
            half_side: 0.5 * side as f32,
            power: power as f32,
            nonuniform_fraction: (root.nonuniform_power / power) as f32,
            max_pdf: (root.max_radiance / power) as f32,
        }
    }
}
