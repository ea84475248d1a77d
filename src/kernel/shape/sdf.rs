//! Signed distance fields, intersected by sphere tracing (Hart 1996).

use glam::Vec3;

use super::hit::is_in_ray_interval;
use super::{Hit, Sphere, SurfaceAttributes, SurfaceInteraction, UNIT_ROUNDOFF};
use crate::kernel::math::{Bounds, Ray};

/// The tolerance of the root, in shape space, where the shapes are about 2 units wide.
const BISECTION_TOLERANCE: f32 = 16.0 * UNIT_ROUNDOFF;

pub(super) trait SignedDistanceField {
    /// Returns a value that is negative inside, and whose magnitude is at most about the distance to the surface.
    fn eval_distance(&self, point: Vec3) -> f32;
    /// Returns the half-width of a cube about the origin that contains the surface.
    fn half_extent(&self) -> f32;
    /// Returns the size of the smallest feature, which is the minimum step.
    fn min_step_size(&self) -> f32;

    /// Steps until the sign changes, then bisects. `ray` may start inside or outside.
    fn intersect(&self, ray: &Ray) -> Option<Hit> {
        let corner = Vec3::splat(self.half_extent() * 1.01);
        let (t_entry, t_exit) = Bounds { min: -corner, max: corner }.clip_ray(ray)?;
        let (direction, direction_length) = ray.direction.normalize_and_length();
        let start = ray.point_at(t_entry);
        let length = ((t_exit - t_entry) * direction_length).min(4.0 * corner.x);
        let mut signed_distance = self.eval_distance(start);
        let starts_inside = signed_distance < 0.0;
        let mut t_low = 0.0;
        let mut t_high = 0.0;
        while (signed_distance < 0.0) == starts_inside {
            if t_high >= length {
                return None;
            }
            t_low = t_high;
            t_high = (t_high + signed_distance.abs().max(self.min_step_size())).min(length);
            signed_distance = self.eval_distance(start + direction * t_high);
        }
        while t_high - t_low > BISECTION_TOLERANCE {
            let t_middle = 0.5 * (t_low + t_high);
            if (self.eval_distance(start + direction * t_middle) < 0.0) == starts_inside {
                t_low = t_middle
            } else {
                t_high = t_middle
            }
        }
        // The hit stores the position, because reconstructing it from a large distance would be imprecise.
        let distance = t_entry + t_high / direction_length;
        let point = start + direction * t_high;
        let hit = Hit { uv: point.truncate(), ..Hit::new(point.z.to_bits(), distance) };
        is_in_ray_interval(distance, ray).then_some(hit)
    }

    fn compute_interaction(&self, hit: &Hit) -> SurfaceInteraction {
        let position = hit.uv.extend(f32::from_bits(hit.primitive));
        let step = (self.min_step_size() / 16.0).clamp(4.0 * BISECTION_TOLERANCE, 32.0 * BISECTION_TOLERANCE);
        let central_difference =
            |axis: Vec3| self.eval_distance(position + axis * step) - self.eval_distance(position - axis * step);
        let gradient = Vec3::new(central_difference(Vec3::X), central_difference(Vec3::Y), central_difference(Vec3::Z));
        SurfaceInteraction::new(position, gradient.normalize_or(Vec3::Y), step.min(8.0 * BISECTION_TOLERANCE))
    }
}

/// A distance field has no parameterisation, so it uses that of the unit sphere.
pub(super) fn compute_attributes(local_position: Vec3) -> SurfaceAttributes {
    Sphere { center: Vec3::ZERO, radius: 1.0, is_v_flipped: false }.compute_attributes(local_position)
}
