//! Tessellates analytic shapes, preserving their texture coordinates.

use std::f32::consts::PI;

use glam::{Vec2, Vec2Swizzles};

use super::lathe::{ProfileVertex, revolve_profile};
use crate::compile::geometry::mesh::TriangleMesh;
use crate::kernel::shape::ShapeKind;

/// Returns a mesh with at least `min_triangle_count` triangles, or `None` for planes and fractals.
pub fn tessellate_shape(shape: &ShapeKind, min_triangle_count: u32) -> Option<TriangleMesh> {
    let row_count = (min_triangle_count / 4).isqrt() + 3;
    let revolve_curve = |get_vertex: &dyn Fn(f32) -> ProfileVertex| {
        revolve_profile(
            &(0..=row_count).map(|row| get_vertex(row as f32 / row_count as f32)).collect::<Vec<_>>(),
            2 * row_count,
        )
    };
    let revolve_segment = |start: Vec2, end: Vec2| {
        let normal = (start - end).perp().normalize_or_zero();
        revolve_curve(&|v| ProfileVertex { position: start * (1.0 - v) + end * v, normal, v })
    };
    let build_disc = |inner_radius: f32, radius: f32, y: f32, faces_up: bool| {
        let mut mesh = revolve_segment(Vec2::new(inner_radius, y), Vec2::new(radius, y));
        mesh.uvs.iter_mut().for_each(|uv| *uv = uv.yx());
        if faces_up {
            mesh.flip_orientation();
        }
        mesh
    };
    match shape {
        ShapeKind::Sphere(sphere) => Some(revolve_curve(&|v| {
            let normal = Vec2::new((PI * v.min(1.0 - v)).sin(), -(PI * v).cos());
            ProfileVertex { position: normal * sphere.radius, normal, v: if sphere.is_v_flipped { 1.0 - v } else { v } }
        })),
        ShapeKind::Disc(disc) => Some(build_disc(disc.inner_radius, disc.radius, 0.0, true)),
        ShapeKind::Cone(cone) => {
            let mut mesh = revolve_segment(Vec2::new(cone.base_radius, 0.0), Vec2::new(cone.top_radius, cone.height));
            if cone.is_capped {
                mesh.append_mesh(build_disc(0.0, cone.base_radius, 0.0, false));
                mesh.append_mesh(build_disc(0.0, cone.top_radius, cone.height, true));
            }
            Some(mesh)
        }
        ShapeKind::Mesh(_) | ShapeKind::Plane | ShapeKind::Mandelbulb(_) | ShapeKind::Menger(_) => None,
    }
}
