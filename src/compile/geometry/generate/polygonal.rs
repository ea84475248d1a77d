//! Meshes of rectangles, boxes, triangles and bilinear patches.

use glam::{Vec2, Vec3};

use super::uv_grid::{UvGrid, uv_to_position};
use crate::compile::geometry::mesh::TriangleMesh;
use crate::scene::{Axis, Cuboid, Patch, Rectangle, Triangle};

const SINGLE_QUAD_GRID: UvGrid = UvGrid { column_count: 1, row_count: 1 };

pub(super) fn build_rectangle_mesh(rectangle: &Rectangle) -> TriangleMesh {
    SINGLE_QUAD_GRID.build_mesh(
        SINGLE_QUAD_GRID
            .map_vertices(|column, row| uv_to_position(rectangle.size, SINGLE_QUAD_GRID.get_uv(column, row), 0.0)),
        Vec::new(),
    )
}

pub(super) fn build_cuboid_mesh(cuboid: &Cuboid, axis: Axis) -> TriangleMesh {
    let [x, y, z] = Vec3::AXES;
    // Each face's normal and the directions of u and v: upright on the sides, or as on Mitsuba's cube.
    let faces = match axis {
        Axis::Y => [[x, -z, y], [-x, z, y], [y, x, -z], [-y, x, z], [z, x, y], [-z, -x, y]],
        Axis::Z => [[x, y, -z], [-x, y, z], [y, -x, -z], [-y, z, x], [z, y, x], [-z, -y, x]],
    };
    let mut mesh = TriangleMesh::default();
    for [normal, u, v] in faces {
        let corner = |column, row| {
            let offset = SINGLE_QUAD_GRID.get_uv(column, row) - 0.5;
            (0.5 * normal + u * offset.x + v * offset.y) * Vec3::from(cuboid.size)
        };
        let mut face = SINGLE_QUAD_GRID.build_mesh(SINGLE_QUAD_GRID.map_vertices(corner), Vec::new());
        if u.cross(v) != normal {
            face.flip_orientation();
        }
        mesh.append_mesh(face);
    }
    mesh
}

pub(super) fn build_triangle_mesh(triangle: &Triangle) -> TriangleMesh {
    let positions = triangle.corners.map(Vec3::from).into();
    let uvs = vec![Vec2::ZERO, Vec2::X, Vec2::Y];
    TriangleMesh { positions, uvs, triangles: vec![[0, 1, 2]], ..TriangleMesh::default() }
}

pub(super) fn build_patch_mesh(patch: &Patch) -> TriangleMesh {
    let grid = UvGrid { column_count: patch.segments, row_count: patch.segments };
    let [a, b, c, d] = patch.corners.map(Vec3::from);
    let position = |uv: Vec2| a.lerp(b, uv.x).lerp(d.lerp(c, uv.x), uv.y);
    let normal = |uv: Vec2| (b - a).lerp(c - d, uv.y).cross((d - a).lerp(c - b, uv.x)).normalize_or_zero();
    grid.build_mesh(
        grid.map_vertices(|column, row| position(grid.get_uv(column, row))),
        grid.map_vertices(|column, row| normal(grid.get_uv(column, row))),
    )
}
