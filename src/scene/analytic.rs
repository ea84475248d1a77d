//! The shapes that are intersected analytically, and their bounds. Camera framing and scene compilation both use them.

use glam::Vec3;

use super::{Axis, Object, Shape};
use crate::kernel::math::Bounds;
use crate::kernel::shape::{Cone, Disc, Mandelbulb, MengerSponge, ShapeKind, Sphere};

impl Object {
    /// Returns the kernel's form of the shape, about the Y axis, or `None` for a mesh, a group or an instance.
    pub(crate) fn to_analytic_shape(&self) -> Option<ShapeKind> {
        Some(match &self.shape {
            Shape::Sphere(sphere) => ShapeKind::Sphere(Sphere {
                center: Vec3::ZERO,
                radius: sphere.radius,
                is_v_flipped: self.axis == Axis::Z,
            }),
            Shape::Disc(disc) => ShapeKind::Disc(Disc { radius: disc.radius, inner_radius: 0.0 }),
            Shape::Ring(ring) => ShapeKind::Disc(Disc { radius: ring.radius, inner_radius: ring.inner_radius }),
            Shape::Cylinder(cylinder) => ShapeKind::Cone(Cone {
                base_radius: cylinder.radius,
                top_radius: cylinder.radius,
                height: cylinder.height,
                is_capped: cylinder.capped,
            }),
            Shape::Cone(cone) => ShapeKind::Cone(Cone {
                base_radius: cone.radius,
                top_radius: cone.top_radius,
                height: cone.height,
                is_capped: cone.capped,
            }),
            Shape::Plane => ShapeKind::Plane,
            Shape::Mandelbulb(bulb) => ShapeKind::Mandelbulb(Mandelbulb::new(bulb.power, bulb.iterations)),
            Shape::Menger(sponge) => ShapeKind::Menger(MengerSponge { level_count: sponge.levels }),
            _ => return None,
        })
    }
}

/// Returns the bounds of `shape`, or `None` for a plane or a mesh.
pub(crate) fn compute_analytic_bounds(shape: &ShapeKind) -> Option<Bounds> {
    let bound_cylinder = |radius: f32, height: f32| Bounds {
        min: Vec3::new(-radius, 0.0, -radius),
        max: Vec3::new(radius, height, radius),
    };
    let bound_cube = |center: Vec3, half_size: f32| Bounds { min: center, max: center }.with_margin(half_size);
    match shape {
        ShapeKind::Sphere(sphere) => Some(bound_cube(sphere.center, sphere.radius)),
        ShapeKind::Disc(disc) => Some(bound_cylinder(disc.radius, 0.0)),
        ShapeKind::Cone(cone) => Some(bound_cylinder(cone.base_radius.max(cone.top_radius), cone.height)),
        ShapeKind::Mandelbulb(bulb) => Some(bound_cube(Vec3::ZERO, bulb.bounding_radius())),
        ShapeKind::Menger(_) => Some(bound_cube(Vec3::ZERO, 1.0)),
        ShapeKind::Plane | ShapeKind::Mesh(_) => None,
    }
}
