//! The geometry of one surface: a triangle mesh or an analytic shape.

use std::f64::consts::PI;
use std::sync::Arc;

use super::mesh::FinalizedMesh;
use crate::kernel::math::Bounds;
use crate::kernel::shape::ShapeKind;
use crate::scene::compute_analytic_bounds;

#[derive(Clone, Debug)]
pub(super) enum ShapeGeometry {
    Mesh(Arc<FinalizedMesh>),
    /// Any kind except `ShapeKind::Mesh`.
    Analytic(ShapeKind),
}

impl ShapeGeometry {
    pub fn triangle_count(&self) -> usize {
        if let Self::Mesh(finalized) = self { finalized.mesh.triangles.len() } else { 0 }
    }

    pub fn is_deforming(&self) -> bool {
        matches!(self, Self::Mesh(finalized) if finalized.mesh.motion_steps.is_some())
    }

    /// Returns conservative bounds, or `None` for a plane.
    pub fn bounds(&self) -> Option<Bounds> {
        match self {
            Self::Mesh(finalized) => Some(finalized.bounds),
            // `center ± radius` is rounded, so widen it by one ulp.
            Self::Analytic(sphere @ ShapeKind::Sphere(_)) => compute_analytic_bounds(sphere)
                .map(|Bounds { min, max }| Bounds { min: min.map(f32::next_down), max: max.map(f32::next_up) }),
            Self::Analytic(shape) => compute_analytic_bounds(shape),
        }
    }

    /// Returns the surface area. For a fractal it is that of the bounding sphere or cube.
    pub fn area(&self) -> f64 {
        let circle_area = |radius: f32| PI * f64::from(radius).powi(2);
        match self {
            Self::Mesh(finalized) => finalized.area,
            Self::Analytic(ShapeKind::Sphere(sphere)) => 4.0 * circle_area(sphere.radius),
            Self::Analytic(ShapeKind::Disc(disc)) => circle_area(disc.radius) - circle_area(disc.inner_radius),
            Self::Analytic(ShapeKind::Cone(cone)) => cone.compute_surface_areas().map(f64::from).iter().sum(),
            Self::Analytic(ShapeKind::Mandelbulb(bulb)) => 4.0 * circle_area(bulb.bounding_radius()),
            Self::Analytic(ShapeKind::Menger(_)) => 24.0,
            Self::Analytic(ShapeKind::Plane | ShapeKind::Mesh(_)) => f64::INFINITY,
        }
    }

    pub fn is_closed(&self) -> bool {
        match self {
            Self::Mesh(finalized) => finalized.is_closed,
            Self::Analytic(ShapeKind::Cone(cone)) => cone.is_capped,
            Self::Analytic(shape) => {
                matches!(shape, ShapeKind::Sphere(_) | ShapeKind::Mandelbulb(_) | ShapeKind::Menger(_))
            }
        }
    }
}
