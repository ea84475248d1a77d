//! The 2D domain over which emission is guided.
//!
//! The light samples two of a photon's four dimensions: the point on a local light, or the direction of a distant one.
//! The other two are a target near the scene, so that a distant or wide light is guided as precisely as a point light.
//! The origin is at the view centre, where floats are densest. A narrow spot light would cover too little of such a
//! domain for photons to find it, so its domain is its own cone.

use glam::{Vec2, Vec3};

use crate::kernel::light::{BeamLight, Lights};
use crate::kernel::math::Frame;
use crate::kernel::math::float::{safe_sqrt, sqrt, square};

/// A map from the square [-1, 1]² to target points.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum EmissionDomain {
    /// For a local light: a sphere around it, in Lambert's azimuthal equal-area projection about the frame's z axis.
    Sphere { centre: Vec3, radius: f32, frame: Frame },
    /// For a narrow spot light: the directions about the frame's z axis, in the same projection but magnified by
    /// 1 / `scale`. The frame moves with the light; see [`Self::apply_light_motion`].
    Cone { scale: f32, frame: Frame },
    /// For a distant light: a plane through `centre`, perpendicular to the emitted direction.
    Plane { centre: Vec3, half_width: f32, tangent: Vec3, is_unbounded: bool },
    /// For a beam: its aperture's bounding rectangle, which moves with it.
    Aperture { centre: Vec3, frame: Frame, half_extents: Vec2 },
}

/// The intersection of a ray with a domain.
#[derive(Clone, Copy, Debug)]
pub struct DomainPoint {
    pub point: Vec2,
    /// Domain area per solid angle for a local light, or per perpendicular area for a distant light.
    pub jacobian: f32,
}

impl EmissionDomain {
    /// Returns the domain of `light` at `time`.
    #[inline]
    pub fn apply_light_motion(self, lights: &Lights, light: u32, time: f32) -> Self {
        match self {
            Self::Cone { scale, frame } => Self::Cone { scale, frame: lights.transform_frame(light, &frame, time) },
            Self::Aperture { .. } => lights.get_beam(light, time).map_or(self, |beam| Self::from_beam(&beam)),
            _ => self,
        }
    }

    #[inline]
    pub fn from_beam(beam: &BeamLight) -> Self {
        Self::Aperture { centre: beam.position, frame: beam.frame, half_extents: beam.half_extents }
    }

    /// Returns the position that a photon of a spherical domain passes through. Returns `None` outside the domain, and
    /// for other domains.
    #[inline]
    pub fn to_target(&self, point: Vec2) -> Option<Vec3> {
        let Self::Sphere { centre, radius, frame } = *self else { return None };
        Some(centre + radius * frame.to_world(unproject_equal_area(point)?))
    }

    /// Returns the direction of a photon from `origin` on a local light. Returns `None` outside the domain, and for a
    /// distant light.
    #[inline]
    pub fn to_direction(&self, point: Vec2, origin: Vec3) -> Option<Vec3> {
        match *self {
            Self::Sphere { .. } => (self.to_target(point)? - origin).try_normalize(),
            Self::Cone { scale, frame } => frame.to_world(unproject_equal_area(scale * point)?).try_normalize(),
            Self::Plane { .. } | Self::Aperture { .. } => None,
        }
    }

    /// Returns a position that a photon from a distant light passes through. Returns `None` outside the domain, and for
    /// a local light.
    #[inline]
    pub fn to_position(&self, point: Vec2, emitted_direction: Vec3) -> Option<Vec3> {
        match *self {
            Self::Sphere { .. } | Self::Cone { .. } | Self::Aperture { .. } => None,
            Self::Plane { centre, half_width, tangent, is_unbounded } => {
                let plane_point = if is_unbounded { point / (1.0 - point.abs()) } else { point };
                let position = centre
                    + Frame::from_z_and_tangent(emitted_direction, tangent)
                        .to_world((half_width * plane_point).extend(0.0));
                position.is_finite().then_some(position)
            }
        }
    }

    /// The inverse of [`Self::to_direction`] and [`Self::to_position`] for a photon through `ray_point`, which for a
    /// local light is its origin.
    #[inline]
    pub fn project(&self, ray_point: Vec3, emitted_direction: Vec3) -> DomainPoint {
        match *self {
            Self::Sphere { centre, radius, frame } => {
                let start = (ray_point - centre) / radius;
                let t_closest = start.dot(emitted_direction);
                let cos_theta = safe_sqrt(square(t_closest) + 1.0 - start.length_squared());
                let local = frame.to_local(start + emitted_direction * (cos_theta - t_closest));
                DomainPoint {
                    point: project_equal_area(local),
                    jacobian: 0.25 * square(cos_theta - t_closest) / cos_theta,
                }
            }
            Self::Cone { scale, frame } => DomainPoint {
                point: project_equal_area(frame.to_local(emitted_direction)) / scale,
                jacobian: 0.25 / square(scale),
            },
            Self::Aperture { centre, frame, half_extents } => DomainPoint {
                point: frame.to_local(ray_point - centre).truncate() / half_extents,
                jacobian: half_extents.element_product().recip(),
            },
            Self::Plane { centre, half_width, tangent, is_unbounded } => {
                let plane_point =
                    Frame::from_z_and_tangent(emitted_direction, tangent).to_local(ray_point - centre).truncate()
                        / half_width;
                let compression = if is_unbounded { 1.0 / (1.0 + plane_point.abs()) } else { Vec2::ONE };
                DomainPoint {
                    point: plane_point * compression,
                    jacobian: square(compression.element_product() / half_width),
                }
            }
        }
    }
}

/// Maps a unit vector at angle θ from +z to the point of the unit disc at radius sin(θ / 2).
#[inline]
fn project_equal_area(direction: Vec3) -> Vec2 {
    direction.truncate() / sqrt((2.0 + 2.0 * direction.z).max(1e-12))
}

/// The inverse of [`project_equal_area`]. Returns `None` outside the unit disc.
#[inline]
fn unproject_equal_area(point: Vec2) -> Option<Vec3> {
    let radius_squared = point.length_squared();
    (radius_squared < 1.0).then(|| (2.0 * safe_sqrt(1.0 - radius_squared) * point).extend(1.0 - 2.0 * radius_squared))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn project_inverts_the_mapping_and_returns_its_jacobian() {
        let centre = Vec3::new(1.0, 2.0, 3.0);
        let direction = Vec3::new(0.6, 0.0, 0.8);
        let light_position = centre + Vec3::new(0.5, -0.7, 0.3);
        let plane = |is_unbounded| EmissionDomain::Plane { centre, half_width: 3.0, tangent: Vec3::Y, is_unbounded };
        for domain in [
            EmissionDomain::Sphere { centre, radius: 2.0, frame: Frame::from_z(direction) },
            EmissionDomain::Cone { scale: 0.2, frame: Frame::from_z(direction) },
            plane(false),
            plane(true),
        ] {
            let local = !matches!(domain, EmissionDomain::Plane { .. });
            // The Jacobian is relative to a direction for a local light, and to a position for a distant one.
            let emitted = |point| {
                if local { domain.to_direction(point, light_position) } else { domain.to_position(point, direction) }
                    .unwrap()
            };
            let point = Vec2::new(0.3, -0.45);
            let step = 2e-3;
            let projected = if local {
                domain.project(light_position, emitted(point))
            } else {
                domain.project(emitted(point), direction)
            };
            assert!(projected.point.distance(point) < 1e-5, "{domain:?}");
            let side = |axis: Vec2| emitted(point + axis * step / 2.0) - emitted(point - axis * step / 2.0);
            let measured = step * step / side(Vec2::X).cross(side(Vec2::Y)).length();
            assert!((measured / projected.jacobian - 1.0).abs() < 2e-3, "{domain:?}");
        }
    }
}
