//! Infinite bounding cones.

use glam::Vec3;

use super::Ray;
use super::float::{safe_sqrt, square};

/// A cone with a larger `one_minus_cos` is nearly a half-space or wider, and clips nothing.
const MAX_CLIPPING_ONE_MINUS_COS: f32 = 0.99;
/// Added to the sine of the half-angle, to cover rounding.
const SINE_MARGIN: f32 = 1e-6;

/// The points whose direction from `apex` is within a half-angle of `axis`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Cone {
    pub apex: Vec3,
    pub axis: Vec3,
    /// 1 - cos(half-angle), which keeps a narrow cone precise.
    pub one_minus_cos: f32,
}

impl Cone {
    pub const UNBOUNDED: Self = Self { apex: Vec3::ZERO, axis: Vec3::Y, one_minus_cos: 2.0 };

    /// Returns the distance at which `ray` enters the cone and the segment inside it, or `None` if it misses. A cone of
    /// about a half-space or wider returns the whole ray.
    #[inline]
    pub fn clip_ray(&self, ray: &Ray) -> Option<(f32, Ray)> {
        if self.one_minus_cos > MAX_CLIPPING_ONE_MINUS_COS {
            return Some((0.0, *ray));
        }
        // Solving about the point closest to the apex keeps the quadratic well conditioned for a narrow cone.
        let t_closest = (self.apex - ray.origin).dot(ray.direction);
        let offset = ray.point_at(t_closest) - self.apex;
        let sin_squared = square(safe_sqrt(self.one_minus_cos * (2.0 - self.one_minus_cos)) + SINE_MARGIN);
        let axial_offset = offset.dot(self.axis);
        let axial_direction = ray.direction.dot(self.axis);
        let a = sin_squared - ray.direction.cross(self.axis).length_squared();
        let half_b = axial_offset * axial_direction;
        // The discriminant, in terms of sines: those of cosines would cancel.
        let moment = offset.cross(ray.direction);
        let root =
            safe_sqrt((1.0 - sin_squared) * (sin_squared * moment.length_squared() - square(moment.dot(self.axis))));
        let [t_low, t_high] = [-root, root].map(|root| t_closest + (root * a.signum() - half_b) / a);
        let (t_start, t_end) = match (a < 0.0, axial_direction > 0.0) {
            (true, _) if axial_offset + axial_direction * (0.5 * (t_low + t_high) - t_closest) < 0.0 => return None,
            (true, _) => (t_low, t_high),
            (false, true) => (t_high, f32::INFINITY),
            (false, false) => (0.0, t_low),
        };
        let t_start = t_start.max(0.0);
        let t_end = t_end.min(ray.t_max);
        (t_start < t_end).then(|| (t_start, Ray { origin: ray.point_at(t_start), t_max: t_end - t_start, ..*ray }))
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};
    use rand_distr::UnitSphere;

    use super::*;

    #[test]
    fn clip_ray_returns_the_segment_inside_the_cone() {
        let mut rng = StdRng::seed_from_u64(5);
        for _ in 0..2000 {
            let [axis, start, direction] = [(); 3].map(|()| Vec3::from_array(rng.sample(UnitSphere)));
            let cone = Cone { apex: Vec3::new(1.0, 2.0, 3.0), axis, one_minus_cos: rng.random_range(0.001..0.9) };
            let ray = Ray::new(cone.apex + 3.0 * start, direction, 0.0);
            let clipped_range = cone.clip_ray(&ray).map_or(0.0..0.0, |(start, segment)| start..start + segment.t_max);
            for distance in (1..40).map(|step| 0.5 * step as f32) {
                let cosine_margin =
                    (ray.point_at(distance) - cone.apex).normalize().dot(axis) - (1.0 - cone.one_minus_cos);
                assert!(
                    cosine_margin.abs() < 1e-3 || (cosine_margin > 0.0) == clipped_range.contains(&distance),
                    "{ray:?} {cone:?}"
                );
            }
        }
    }

    #[test]
    fn clip_ray_is_tight_for_a_narrow_cone() {
        let axis = Vec3::new(0.48, 0.6, 0.64);
        let (direction, side) = axis.any_orthonormal_pair();
        for half_angle in [0.1f32, 0.01, 0.001].map(f32::to_radians) {
            let cone = Cone { apex: Vec3::ZERO, axis, one_minus_cos: 0.5 * square(half_angle) };
            let clip_at = |offset: f32| cone.clip_ray(&Ray::new(axis + offset * side - direction, direction, 0.0));
            let length_ratio = clip_at(0.0).unwrap().1.t_max / (2.0 * half_angle);
            assert!((0.999..1.1).contains(&length_ratio), "half_angle = {half_angle}: length_ratio = {length_ratio}");
            assert!(clip_at(0.99 * half_angle).is_some() && clip_at(1.2 * half_angle).is_none());
        }
    }
}
