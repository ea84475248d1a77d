//! A regular grid of vertices over the unit square of texture coordinates.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::compile::geometry::mesh::{MIN_CHUNK_LEN, TriangleMesh};

/// Rows of vertices over the unit square of texture coordinates, with `u` along each row.
#[derive(Clone, Copy)]
pub(super) struct UvGrid {
    /// Cells along `u`.
    pub column_count: u32,
    /// Cells along `v`.
    pub row_count: u32,
}

impl UvGrid {
    pub fn get_uv(self, column: u32, row: u32) -> Vec2 {
        Vec2::new(column as f32 / self.column_count as f32, row as f32 / self.row_count as f32)
    }

    /// Returns `value(column, row)` for each vertex, in row-major order.
    pub fn map_vertices<T: Send>(self, value: impl Fn(u32, u32) -> T + Sync) -> Vec<T> {
        let width = self.column_count + 1;
        (0..width * (self.row_count + 1))
            .into_par_iter()
            .with_min_len(MIN_CHUNK_LEN)
            .map(|i| value(i % width, i / width))
            .collect()
    }

    /// The outward side is that of dp/du x dp/dv.
    pub fn build_mesh(self, positions: Vec<Vec3>, normals: Vec<Vec3>) -> TriangleMesh {
        let triangle = |index: u32| {
            let cell = index / 2;
            let width = self.column_count + 1;
            let low = cell + cell / self.column_count;
            if index.is_multiple_of(2) { [low, low + 1, low + width] } else { [low + width + 1, low + width, low + 1] }
        };
        let triangles = (0..2 * self.column_count * self.row_count)
            .into_par_iter()
            .with_min_len(MIN_CHUNK_LEN)
            .map(triangle)
            .collect();
        TriangleMesh {
            positions,
            normals,
            uvs: self.map_vertices(|column, row| self.get_uv(column, row)),
            triangles,
            ..TriangleMesh::default()
        }
    }
}

/// Returns the point at `uv` of a horizontal rectangle centred on the origin. `u` runs along +X and `v` along -Z.
pub(super) fn uv_to_position(size: [f32; 2], uv: Vec2, height: f32) -> Vec3 {
    Vec3::new((uv.x - 0.5) * size[0], height, (0.5 - uv.y) * size[1])
}
