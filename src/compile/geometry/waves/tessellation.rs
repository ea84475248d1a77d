//! Adaptive tessellation of a rectangle by longest-edge bisection (Lindstrom and Pascucci, "Terrain Simplification
//! Simplified", 2002).
//!
//! An edge is split if it is longer than the target length at its midpoint. If the target changes by at most
//! 2 (√2 - 1) = 0.83 per unit distance, an edge that is split has all its ancestors split, so there are no cracks. The
//! vertices lie on a fixed lattice, and each emerges gradually from the edge that it splits, so nothing pops.

use std::collections::HashMap;
use std::f64::consts::SQRT_2;

use glam::{DVec2, I64Vec2, UVec2};
use rayon::prelude::*;

use crate::compile::geometry::mesh::MIN_CHUNK_LEN;

/// A vertex has fully emerged when its edge exceeds the target by this fraction.
const MORPH_RANGE: f64 = 0.3;
/// Shorter edges than this fraction of their distance from the origin are not split, as `f32` would not resolve them.
const MIN_RELATIVE_EDGE_LENGTH: f64 = 1.0 / 1_048_576.0;

/// The cells that are bisected, each of two triangles.
pub(super) struct RootGrid {
    pub min_corner: DVec2,
    pub cell_size: DVec2,
    pub cell_counts: UVec2,
    /// The index of the first cell in a fixed lattice. Its parity sets the directions of the diagonals.
    pub first_cell: I64Vec2,
}

#[derive(Clone, Copy)]
pub(super) struct Vertex {
    pub rest_position: DVec2,
    /// The target edge length.
    pub edge_length: f64,
    /// The ends of the edge that it splits, which are earlier vertices.
    pub parents: [u32; 2],
    /// 0 if it lies on that edge, and 1 if it is independent of it.
    pub morph_weight: f32,
}

pub(super) struct Tessellation {
    pub vertices: Vec<Vertex>,
    /// They face +Y if the rest positions are (x, z).
    pub triangles: Vec<[u32; 3]>,
}

pub(super) fn tessellate(grid: &RootGrid, eval_target: impl Fn(DVec2) -> f64 + Sync) -> Tessellation {
    let eval_target = |position: DVec2| eval_target(position) + MIN_RELATIVE_EDGE_LENGTH * position.length();
    let width = grid.cell_counts.x + 1;
    let build_root_vertex = |index: u32| {
        let rest_position = grid.min_corner + UVec2::new(index % width, index / width).as_dvec2() * grid.cell_size;
        Vertex { rest_position, edge_length: eval_target(rest_position), parents: [0; 2], morph_weight: 1.0 }
    };
    let mut vertices: Vec<Vertex> = (0..width * (grid.cell_counts.y + 1)).map(build_root_vertex).collect();
    let mut pending = build_root_triangles(grid);
    let mut triangles = Vec::new();
    let mut edge_length = SQRT_2 * grid.cell_size.max_element();
    while !pending.is_empty() {
        let get_midpoint =
            |a: u32, b: u32| vertices[a as usize].rest_position.midpoint(vertices[b as usize].rest_position);
        let targets: Vec<f64> =
            pending.par_iter().with_min_len(MIN_CHUNK_LEN).map(|&[_, a, b]| eval_target(get_midpoint(a, b))).collect();
        let mut new_vertices = Vec::new();
        let mut midpoint_indices = HashMap::with_capacity(pending.len() / 2);
        let mut children = Vec::new();
        for (&[apex, a, b], target) in pending.iter().zip(targets) {
            let excess = edge_length / target - 1.0;
            if excess > 0.0 {
                let key = u64::from(a.min(b)) << 32 | u64::from(a.max(b));
                let midpoint = *midpoint_indices.entry(key).or_insert_with(|| {
                    let morph_weight = (excess / MORPH_RANGE).min(1.0) as f32;
                    let rest_position = get_midpoint(a, b);
                    new_vertices.push(Vertex { rest_position, edge_length: target, parents: [a, b], morph_weight });
                    (vertices.len() + new_vertices.len() - 1) as u32
                });
                children.extend([[midpoint, apex, a], [midpoint, b, apex]]);
            } else {
                triangles.push([apex, a, b]);
            }
        }
        vertices.append(&mut new_vertices);
        pending = children;
        edge_length /= SQRT_2;
    }
    Tessellation { vertices, triangles }
}

/// The first vertex of each triangle is opposite its longest edge.
fn build_root_triangles(grid: &RootGrid) -> Vec<[u32; 3]> {
    let width = grid.cell_counts.x + 1;
    let split_cell = |index: u32| {
        let cell = UVec2::new(index % grid.cell_counts.x, index / grid.cell_counts.x);
        let first = cell.y * width + cell.x;
        let mut corners = [first, first + width, first + width + 1, first + 1];
        corners.rotate_left((grid.first_cell + cell.as_i64vec2()).element_sum().rem_euclid(2) as usize);
        let [a, b, c, d] = corners;
        [[b, c, a], [d, a, c]]
    };
    (0..grid.cell_counts.element_product()).flat_map(split_cell).collect()
}
