//! Builds the displaced mesh of a water surface for one view.

use glam::{DVec2, I64Vec2, UVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::field::WaveField;
use super::tessellation::{RootGrid, Tessellation, Vertex, tessellate};
use super::view::{EdgeLengthTarget, WaveView};
use crate::compile::geometry::mesh::{MIN_CHUNK_LEN, MotionSteps, TriangleMesh};

/// An unbounded surface extends at least 1.5 times this far from the camera.
const MIN_ROOT_CELL_SIZE: f64 = 65_536.0;
/// It also extends this many times the camera's height, so that its edge is within a pixel of the horizon.
const ROOT_CELL_SIZE_PER_HEIGHT: f64 = 16_384.0;

/// Returns the mesh, which has no normals, and records its edge lengths and height in `field`.
pub(super) fn build_wave_mesh(field: &mut WaveField, view: &WaveView) -> TriangleMesh {
    let target = EdgeLengthTarget::new(view, field);
    field.surface.edge_lengths = target.get_field_in_view();
    let Tessellation { vertices, triangles } =
        tessellate(&build_root_grid(field, view), |position| target.eval(position));
    let displace_step =
        |step: u32| displace_vertices(field, &vertices, step as f32 / field.interval_count.max(1) as f32);
    let compute_uv = |vertex: &Vertex| {
        let uv = field.size.map_or(vertex.rest_position, |size| (vertex.rest_position + field.origin) / size);
        (uv * DVec2::new(1.0, -1.0) + if field.size.is_some() { 0.5 } else { 0.0 }).as_vec2()
    };
    let count = field.interval_count + 1;
    let positions: Vec<Vec3> = (0..count).flat_map(displace_step).collect();
    let uvs = vertices.iter().map(compute_uv).collect();
    field.max_height = positions.iter().fold(0.0, |max_height, position| position.y.abs().max(max_height));
    TriangleMesh {
        positions,
        uvs,
        triangles,
        motion_steps: (count > 1).then_some(MotionSteps { count, shutter_interval: field.shutter_interval }),
        ..TriangleMesh::default()
    }
}

fn build_root_grid(field: &WaveField, view: &WaveView) -> RootGrid {
    if let Some(size) = field.size {
        let cell_counts = (size / size.min_element()).round();
        return RootGrid {
            min_corner: -0.5 * size - field.origin,
            cell_size: size / cell_counts,
            cell_counts: cell_counts.as_uvec2(),
            first_cell: I64Vec2::ZERO,
        };
    }
    let min_size = MIN_ROOT_CELL_SIZE.max(ROOT_CELL_SIZE_PER_HEIGHT * view.center.y.abs().max(view.cone_radius));
    let cell_size = min_size.log2().ceil().exp2();
    let first_cell = ((view.center.xz() + field.origin) / cell_size).round() - 2.0;
    RootGrid {
        min_corner: first_cell * cell_size - field.origin,
        cell_size: DVec2::splat(cell_size),
        cell_counts: UVec2::splat(4),
        first_cell: first_cell.as_i64vec2(),
    }
}

fn displace_vertices(field: &WaveField, vertices: &[Vertex], shutter_fraction: f32) -> Vec<Vec3> {
    let displace = |vertex: &Vertex| {
        let rest_position = vertex.rest_position.as_vec2();
        Vec3::new(rest_position.x, 0.0, rest_position.y)
            + field.eval_displacement(rest_position, vertex.edge_length as f32, shutter_fraction)
    };
    let mut positions: Vec<Vec3> = vertices.par_iter().with_min_len(MIN_CHUNK_LEN).map(displace).collect();
    for (index, vertex) in vertices.iter().enumerate().filter(|(_, vertex)| vertex.morph_weight < 1.0) {
        let [start, end] = vertex.parents.map(|parent| positions[parent as usize]);
        positions[index] = start.midpoint(end).lerp(positions[index], vertex.morph_weight);
    }
    positions
}
