//! Perspective projection with a pinhole or a thin lens (pbrt-v4, section 5.2). The screen is the plane z = 1.

use glam::{Vec2, Vec3};

use super::camera_space::{CameraSpaceRay, ProjectedPoint};
use crate::kernel::math::float::{sin_cos_turns, sqrt, square};
use crate::kernel::sampling::warp;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Perspective {
    /// In scene units; 0 for a pinhole.
    pub lens_radius: f32,
    /// The sides of the polygonal aperture that is inscribed in the lens; 0 for a round one.
    pub blade_count: u32,
    /// The angle of its first corner, in turns from the x axis towards the y axis.
    pub blade_angle: f32,
    /// The reciprocal of the depth of the plane of focus.
    pub inverse_focus_distance: f32,
    /// Whether rays are weighted by cos⁴ θ.
    pub has_vignetting: bool,
}

impl Perspective {
    #[inline]
    pub(super) fn generate_ray(&self, screen_position: Vec2, u_lens: Vec2) -> CameraSpaceRay {
        let origin = self.sample_lens(u_lens);
        self.build_ray(origin, screen_position - origin * self.inverse_focus_distance)
    }

    #[inline]
    pub(super) fn project_point(&self, point: Vec3, u_lens: Vec2) -> Option<ProjectedPoint> {
        (point.z > 0.0).then(|| {
            let origin = self.sample_lens(u_lens);
            let slope = (point.truncate() - origin) / point.z;
            let camera_ray = self.build_ray(origin, slope);
            let distance = point.z * camera_ray.distance_per_depth;
            let jacobian = camera_ray.distance_per_depth / square(point.z);
            ProjectedPoint {
                ray: camera_ray,
                screen_position: slope + origin * self.inverse_focus_distance,
                distance,
                jacobian,
            }
        })
    }

    #[inline]
    fn sample_lens(&self, u_lens: Vec2) -> Vec2 {
        if self.lens_radius == 0.0 {
            return Vec2::ZERO;
        }
        self.lens_radius
            * if self.blade_count == 0 { warp::sample_uniform_disc(u_lens) } else { self.sample_polygon(u_lens) }
    }

    /// Samples the polygon uniformly: `u.y` selects a point of its perimeter, and `u.x` the distance towards it.
    fn sample_polygon(&self, u: Vec2) -> Vec2 {
        let perimeter_position = u.y * self.blade_count as f32;
        let side = perimeter_position as u32;
        let compute_corner = |index: u32| {
            let (sin, cos) =
                sin_cos_turns((index % self.blade_count) as f32 / self.blade_count as f32 + self.blade_angle);
            Vec2::new(cos, sin)
        };
        compute_corner(side).lerp(compute_corner(side + 1), perimeter_position - side as f32) * sqrt(u.x)
    }

    #[inline]
    fn build_ray(&self, origin: Vec2, slope: Vec2) -> CameraSpaceRay {
        let (direction, distance_per_depth) = slope.extend(1.0).normalize_and_length();
        let weight = if self.has_vignetting { square(square(direction.z)) } else { 1.0 };
        CameraSpaceRay { origin: origin.extend(0.0), direction, distance_per_depth, weight }
    }
}
