//! Discs and annuli.

use glam::{Vec2, Vec3};

use super::azimuth::{
    compute_azimuth_tangent, compute_azimuth_turns, compute_radial_direction, turns_to_radial_direction,
};
use super::{Hit, SurfaceAttributes, SurfaceInteraction, plane};
use crate::kernel::math::{Ray, float};

/// A disc or annulus in the plane y = 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Disc {
    pub radius: f32,
    pub inner_radius: f32,
}

impl Disc {
    #[inline]
    pub(super) fn intersect(&self, ray: &Ray) -> Option<Hit> {
        let radius_squared_range = float::square(self.inner_radius)..=float::square(self.radius);
        plane::intersect(ray)
            .filter(|hit| radius_squared_range.contains(&ray.point_at(hit.distance).with_y(0.0).length_squared()))
    }

    pub(super) fn compute_attributes(&self, local_position: Vec3) -> SurfaceAttributes {
        let width = self.radius - self.inner_radius;
        let uv = Vec2::new(
            (local_position.with_y(0.0).length() - self.inner_radius) / width,
            compute_azimuth_turns(local_position),
        );
        SurfaceAttributes::new(
            local_position,
            uv,
            compute_radial_direction(local_position) * width,
            compute_azimuth_tangent(local_position),
        )
    }

    #[inline]
    pub(super) fn sample(&self, u: Vec2) -> SurfaceInteraction {
        let inner_radius_squared = float::square(self.inner_radius);
        plane::compute_interaction(
            turns_to_radial_direction(u.y)
                * float::sqrt(inner_radius_squared + u.x * (float::square(self.radius) - inner_radius_squared)),
        )
    }
}
