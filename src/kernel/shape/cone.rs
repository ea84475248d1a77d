//! Truncated cones and cylinders.

use core::f32::consts::PI;

use glam::{Vec2, Vec3};

use super::azimuth::{
    compute_azimuth_tangent, compute_azimuth_turns, compute_radial_direction, turns_to_radial_direction,
};
use super::hit::is_in_ray_interval;
use super::{Disc, Hit, SurfaceAttributes, SurfaceInteraction, UNIT_ROUNDOFF};
use crate::kernel::math::{Ray, float};

const LATERAL_SURFACE: u32 = 0;
const BASE_CAP: u32 = 1;
const TOP_CAP: u32 = 2;

/// A possibly truncated cone from y = 0 to y = `height`. With equal radii it is a cylinder.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cone {
    pub base_radius: f32,
    pub top_radius: f32,
    pub height: f32,
    pub is_capped: bool,
}

impl Cone {
    /// Returns the areas of the lateral surface, the base cap and the top cap.
    pub fn compute_surface_areas(&self) -> [f32; 3] {
        let slant_height = Vec2::new(self.top_radius - self.base_radius, self.height).length();
        let cap_area = |radius: f32| if self.is_capped { PI * radius * radius } else { 0.0 };
        [
            PI * (self.base_radius + self.top_radius) * slant_height,
            cap_area(self.base_radius),
            cap_area(self.top_radius),
        ]
    }

    fn radius_slope(&self) -> f32 {
        (self.top_radius - self.base_radius) / self.height
    }

    fn max_radius(&self) -> f32 {
        self.base_radius.max(self.top_radius)
    }

    /// The solid is convex, so the ray's interval inside it is the intersection of its intervals in the infinite cone
    /// and in the slab between the caps. This is watertight at the rims.
    pub(super) fn intersect(&self, ray: &Ray) -> Option<Hit> {
        let direction = ray.direction;
        let base = Hit::new(BASE_CAP, -ray.origin.y / direction.y);
        let top = Hit::new(TOP_CAP, (self.height - ray.origin.y) / direction.y);
        let (mut entry, mut exit) = if base.distance < top.distance { (base, top) } else { (top, base) };
        let (lateral_entry, lateral_exit) = self.intersect_infinite_cone(ray)?;
        if lateral_entry >= entry.distance {
            entry = Hit::new(LATERAL_SURFACE, lateral_entry);
        }
        if lateral_exit <= exit.distance {
            exit = Hit::new(LATERAL_SURFACE, lateral_exit);
        }
        let is_valid = |hit: &Hit| {
            entry.distance <= exit.distance
                && is_in_ray_interval(hit.distance, ray)
                && (self.is_capped || hit.primitive == LATERAL_SURFACE)
        };
        [entry, exit].into_iter().find(is_valid)
    }

    /// Returns the interval of the ray's line inside the nappe of the infinite cone that contains the shape.
    fn intersect_infinite_cone(&self, ray: &Ray) -> Option<(f32, f32)> {
        let slope = self.radius_slope();
        let radial_direction = Vec2::new(ray.direction.x, ray.direction.z);
        // For a distant origin, the quadratic is solved about a point near the shape to avoid cancellation.
        let to_center = Vec3::new(0.0, 0.5 * self.height, 0.0) - ray.origin;
        let is_far = Vec2::new(to_center.x, to_center.z).length_squared() > float::square(2.0 * self.max_radius())
            || (slope * to_center.y).abs() > 2.0 * self.max_radius();
        let weighted_direction = ray.direction.with_y(ray.direction.y * slope * slope);
        let t_shift =
            if is_far { to_center.dot(weighted_direction) / ray.direction.dot(weighted_direction) } else { 0.0 };
        let origin = ray.point_at(t_shift);
        let offset = Vec2::new(origin.x, origin.z);
        let radius = self.base_radius + slope * origin.y;
        let radius_rate = slope * ray.direction.y;

        let a = radial_direction.length_squared() - radius_rate * radius_rate;
        let half_b = offset.dot(radial_direction) - radius * radius_rate;
        let c = offset.length_squared() - radius * radius;
        if a == 0.0 && half_b == 0.0 {
            return (c <= 0.0).then_some((f32::NEG_INFINITY, f32::INFINITY));
        }
        // This form of the discriminant stays precise near the apex.
        let discriminant = (offset * radius_rate - radial_direction * radius).length_squared()
            - float::square(offset.perp_dot(radial_direction));
        if discriminant < 0.0 && a >= 0.0 {
            return None;
        }
        let q = -(half_b + float::safe_sqrt(discriminant).copysign(half_b));
        let t_low = (q / a).min(c / q) + t_shift;
        let t_high = (q / a).max(c / q) + t_shift;
        Some(match (a >= 0.0, radius_rate > 0.0) {
            (true, _) => (t_low, t_high),
            (false, true) => (t_high, f32::INFINITY),
            (false, false) => (f32::NEG_INFINITY, t_low),
        })
    }

    pub(super) fn compute_interaction(&self, approximate_position: Vec3, primitive: u32) -> SurfaceInteraction {
        let radial_error = 16.0 * UNIT_ROUNDOFF * self.max_radius();
        let (position, normal, error) = if primitive == LATERAL_SURFACE {
            // The margin from the rims keeps a spawned ray on the correct side of the caps.
            let margin = (4.0 * UNIT_ROUNDOFF * self.height + 2.0 * radial_error).min(0.25 * self.height);
            let outward = compute_radial_direction(approximate_position);
            let y = approximate_position.y.max(margin).min(self.height - margin);
            let normal = outward.with_y(-self.radius_slope()).normalize();
            (
                (outward * (self.base_radius + self.radius_slope() * y)).with_y(y),
                normal,
                radial_error * normal.with_y(0.0).length(),
            )
        } else {
            let (y, radius, normal_y) =
                if primitive == TOP_CAP { (self.height, self.top_radius, 1.0) } else { (0.0, self.base_radius, -1.0) };
            (
                approximate_position.with_y(0.0).clamp_length_max((radius - radial_error).max(0.0)).with_y(y),
                Vec3::Y * normal_y,
                radial_error / 256.0,
            )
        };
        let error = error + SurfaceInteraction::compute_rounding_error(position, normal);
        SurfaceInteraction { primitive, ..SurfaceInteraction::new(position, normal, error) }
    }

    pub(super) fn compute_attributes(&self, local_position: Vec3, primitive: u32) -> SurfaceAttributes {
        if primitive != LATERAL_SURFACE {
            return self.get_cap_disc(primitive).compute_attributes(local_position);
        }
        let dpdv =
            (compute_radial_direction(local_position) * (self.top_radius - self.base_radius)).with_y(self.height);
        SurfaceAttributes::new(
            local_position,
            Vec2::new(compute_azimuth_turns(local_position), local_position.y / self.height),
            compute_azimuth_tangent(local_position),
            dpdv,
        )
    }

    fn get_cap_disc(&self, primitive: u32) -> Disc {
        Disc { radius: if primitive == TOP_CAP { self.top_radius } else { self.base_radius }, inner_radius: 0.0 }
    }

    pub(super) fn sample(&self, u: Vec2) -> SurfaceInteraction {
        let [lateral_area, base_area, top_area] = self.compute_surface_areas();
        let area = u.x * (lateral_area + base_area + top_area);
        if self.is_capped && area >= lateral_area {
            let is_on_top = top_area > 0.0 && area - lateral_area >= base_area;
            let (primitive, area_fraction) = if is_on_top {
                (TOP_CAP, (area - lateral_area - base_area) / top_area)
            } else {
                (BASE_CAP, (area - lateral_area) / base_area)
            };
            return self.compute_interaction(
                self.get_cap_disc(primitive).sample(u.with_x(area_fraction.max(0.0))).position,
                primitive,
            );
        }
        let area_fraction = area / lateral_area;
        let base_radius = self.base_radius;
        let top_radius = self.top_radius;
        let radius = float::safe_sqrt(
            base_radius * base_radius + area_fraction * (top_radius * top_radius - base_radius * base_radius),
        );
        self.compute_interaction(
            turns_to_radial_direction(u.y)
                .with_y(self.height * area_fraction * (base_radius + top_radius) / (base_radius + radius)),
            LATERAL_SURFACE,
        )
    }
}
