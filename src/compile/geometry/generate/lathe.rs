//! Surfaces of revolution.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::uv_grid::UvGrid;
use crate::compile::geometry::mesh::TriangleMesh;
use crate::compile::geometry::normals::COS_CREASE_ANGLE;
use crate::scene::{Lathe, Torus};

/// A point (radius, y) of a profile, with its normal in the same plane.
#[derive(Clone, Copy)]
pub(super) struct ProfileVertex {
    pub position: Vec2,
    pub normal: Vec2,
    pub v: f32,
}

pub(super) fn build_torus_mesh(&Torus { radius, tube_radius, segments }: &Torus) -> TriangleMesh {
    let row_count = segments / 2;
    let get_vertex = |row: u32| {
        let normal = -Vec2::from_angle(TAU * (row % row_count) as f32 / row_count as f32);
        ProfileVertex {
            position: Vec2::new(radius, 0.0) + normal * tube_radius,
            normal,
            v: row as f32 / row_count as f32,
        }
    };
    revolve_profile(&(0..=row_count).map(get_vertex).collect::<Vec<_>>(), segments)
}

pub(super) fn build_lathe_mesh(lathe: &Lathe) -> TriangleMesh {
    let mut points: Vec<Vec2> = lathe.profile.iter().copied().map(Vec2::from).collect();
    points.dedup();
    let normals: Vec<Vec2> = points.windows(2).map(|ends| (ends[0] - ends[1]).perp().normalize_or_zero()).collect();
    let length: f32 = points.windows(2).map(|ends| ends[0].distance(ends[1])).sum();
    let last = normals.len() - 1;
    let is_loop = points.first() == points.last();

    let mut profile = Vec::new();
    let mut v = 0.0;
    for (index, &point) in points.iter().enumerate() {
        let previous_normal = normals[if index > 0 { index - 1 } else { last * usize::from(is_loop) }];
        let next_normal = normals[if index <= last { index } else { last * usize::from(!is_loop) }];
        v += point.distance(points[index.saturating_sub(1)]) / length;
        let mut push_vertex = |normal: Vec2| profile.push(ProfileVertex { position: point, normal, v });
        if previous_normal.dot(next_normal) < COS_CREASE_ANGLE {
            push_vertex(previous_normal);
            push_vertex(next_normal);
        } else if point.x == 0.0 && next_normal.y * next_normal.y - next_normal.x * next_normal.x >= COS_CREASE_ANGLE {
            // On the axis the profile meets its own mirror image.
            push_vertex(Vec2::new(0.0, next_normal.y.signum()));
        } else {
            push_vertex((previous_normal + next_normal).normalize());
        }
    }
    revolve_profile(&profile, lathe.segments)
}

/// Revolves `profile` about Y from +X towards -Z, the direction of `u` on analytic shapes.
pub(super) fn revolve_profile(profile: &[ProfileVertex], segments: u32) -> TriangleMesh {
    let grid = UvGrid { column_count: segments, row_count: profile.len() as u32 - 1 };
    let rotate_point = |planar: Vec2, column: u32| {
        let (sin, cos) = (TAU * (column % segments) as f32 / segments as f32).sin_cos();
        Vec3::new(planar.x * cos, planar.y, -planar.x * sin)
    };
    let positions = grid.map_vertices(|column, row| rotate_point(profile[row as usize].position, column));
    let mut mesh =
        grid.build_mesh(positions, grid.map_vertices(|column, row| rotate_point(profile[row as usize].normal, column)));
    mesh.uvs = grid.map_vertices(|column, row| grid.get_uv(column, row).with_y(profile[row as usize].v));
    // Remove the degenerate triangles at creases and poles.
    mesh.triangles.retain(|triangle| {
        let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
        a != b && b != c && c != a
    });
    mesh
}
