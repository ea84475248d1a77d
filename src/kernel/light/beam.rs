//! Parallel beams from a disc or a rectangle. The irradiance is constant inside the beam, and its direction is a delta
//! distribution.

use glam::{Affine3A, Vec2, Vec3};

use super::LightSample;
use crate::kernel::math::{Frame, Ray, Rgb};
use crate::kernel::shape::UNIT_ROUNDOFF;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct BeamLight {
    pub irradiance: Rgb,
    /// The centre of the aperture.
    pub position: Vec3,
    /// `frame.z` is the emission direction.
    pub frame: Frame,
    /// Along `frame.x` and `frame.y`.
    pub half_extents: Vec2,
    pub is_disc: bool,
}

impl BeamLight {
    /// Moves and rotates the beam. Its cross-section is not scaled.
    #[inline]
    pub fn transformed_by(&self, transform: &Affine3A) -> Self {
        Self {
            position: transform.transform_point3(self.position),
            frame: self.frame.transformed_by(transform),
            ..*self
        }
    }

    /// Returns whether `point`, in units of `half_extents`, is within the aperture.
    #[inline]
    pub fn contains(&self, point: Vec2) -> bool {
        if self.is_disc { point.length_squared() <= 1.0 } else { point.abs().max_element() <= 1.0 }
    }

    /// Returns the position of `point`, in units of `half_extents`, just clear of any surface in the aperture's plane.
    #[inline]
    pub fn locate_aperture_point(&self, point: Vec2) -> Vec3 {
        let clearance = 32.0 * UNIT_ROUNDOFF * (self.position.abs().element_sum() + self.half_extents.element_sum());
        self.position + self.frame.to_world((point * self.half_extents).extend(clearance))
    }

    #[inline]
    pub(super) fn sample(&self, light: u32, reference_point: Vec3) -> Option<LightSample> {
        let local = self.frame.to_local(reference_point - self.position);
        let point = local.truncate() / self.half_extents;
        (local.z > 0.0 && self.contains(point)).then(|| LightSample {
            light,
            direction: -self.frame.z,
            distance: local.z,
            position: self.locate_aperture_point(point),
            position_error: 0.0,
            normal: self.frame.z,
            radiance: self.irradiance,
            pdf: 1.0,
            is_delta: true,
        })
    }

    /// Returns the distance at which `ray` enters the beam's bounding prism and the segment inside it.
    #[inline]
    pub(super) fn clip_ray(&self, ray: &Ray) -> Option<(f32, Ray)> {
        let origin = self.frame.to_local(ray.origin - self.position);
        let inverse_direction = self.frame.to_local(ray.direction).recip();
        let t_low = ((-self.half_extents).extend(0.0) - origin) * inverse_direction;
        let t_high = (self.half_extents.extend(f32::INFINITY) - origin) * inverse_direction;
        let t_start = t_low.min(t_high).max_element().max(0.0);
        let t_end = t_low.max(t_high).min_element().min(ray.t_max);
        (t_start < t_end).then(|| (t_start, Ray { origin: ray.point_at(t_start), t_max: t_end - t_start, ..*ray }))
    }
}
