//! A bijection of the sphere that maps the hemisphere of one normal onto that of another.
//!
//! A shading normal tilted by δ has a different horizon from the geometric normal. The directions between the two
//! horizons are on opposite sides of the two surfaces, and discarding them loses energy. Warping every direction into
//! the shading hemisphere before scattering, and back afterwards, discards none. Unlike a view-dependent correction of
//! the normal, a bijection has an exact adjoint, so photons and camera paths agree.
//!
//! The warp rotates each direction about the axis in which the horizons intersect. On the side that the normal tilts
//! to, an elevation φ in [0, W] about that axis becomes G(φ) = φ + δ x (2 - x) in [0, W + δ], where x = φ / W. The
//! opposite side uses the inverse of G. Elsewhere the warp is the identity, and its Jacobian is continuous.

use core::f32::consts::FRAC_PI_6;

use glam::Vec3;

use crate::kernel::math::float::{atan2, safe_sqrt, sin_cos, sqrt, square};

/// W / δ. A wider band displaces more directions; a narrower one has a larger Jacobian.
const BAND_WIDTH_PER_TILT: f32 = 2.0;
/// The upper limit of W, in radians.
const MAX_BAND_WIDTH: f32 = FRAC_PI_6;
/// The δ below which the normals count as equal, because their cross product is imprecise.
const MIN_TILT: f32 = 1e-4;

#[derive(Clone, Copy, Debug)]
pub(super) struct WarpedDirection {
    pub direction: Vec3,
    /// Solid angle after the warp per solid angle before it.
    pub jacobian: f32,
}

impl WarpedDirection {
    #[inline]
    pub fn new_unwarped(direction: Vec3) -> Self {
        Self { direction, jacobian: 1.0 }
    }
}

/// Maps `direction` to the side of `target_normal` on which it is of `source_normal`. The normals must be in the same
/// hemisphere. Exchanging them gives the inverse.
#[inline]
pub(super) fn warp_direction(direction: Vec3, source_normal: Vec3, target_normal: Vec3) -> WarpedDirection {
    // sin(W + δ) is at most (1 + W / δ) times the chord between the normals.
    let max_sine_squared = square(1.0 + BAND_WIDTH_PER_TILT) * source_normal.distance_squared(target_normal);
    if square(direction.dot(source_normal)) >= max_sine_squared {
        WarpedDirection::new_unwarped(direction)
    } else {
        warp_grazing_direction(direction, source_normal, target_normal)
    }
}

#[inline(never)]
fn warp_grazing_direction(direction: Vec3, source_normal: Vec3, target_normal: Vec3) -> WarpedDirection {
    let (axis, sin_tilt) = source_normal.cross(target_normal).normalize_and_length();
    if sin_tilt < MIN_TILT {
        return WarpedDirection::new_unwarped(direction);
    }
    let tilt = atan2(sin_tilt, source_normal.dot(target_normal));
    let band_width = (BAND_WIDTH_PER_TILT * tilt).min(MAX_BAND_WIDTH);
    let normal_component = direction.dot(source_normal);
    let tangent_component = direction.dot(axis.cross(source_normal));
    // The compressed band reaches past the pole if W + δ exceeds 90°.
    let side = normal_component.signum();
    let compressed_elevation = atan2(normal_component.abs(), -side * tangent_component);
    let is_expanded = compressed_elevation > band_width + tilt;
    let elevation =
        if is_expanded { atan2(normal_component.abs(), side * tangent_component) } else { compressed_elevation };
    let (warped_elevation, jacobian) = if is_expanded && elevation < band_width {
        let x = elevation / band_width;
        (elevation + tilt * x * (2.0 - x), 1.0 + 2.0 * tilt * (1.0 - x) / band_width)
    } else if !is_expanded {
        let linear_coefficient = band_width + 2.0 * tilt;
        let root = safe_sqrt(square(linear_coefficient) - 4.0 * tilt * elevation);
        (2.0 * band_width * elevation / (linear_coefficient + root), band_width / root)
    } else {
        return WarpedDirection::new_unwarped(direction);
    };
    let (sin, cos) = sin_cos(warped_elevation);
    let radial = side * (target_normal * sin + axis.cross(target_normal) * if is_expanded { cos } else { -cos });
    let warped = axis * direction.dot(axis) + radial * sqrt(square(normal_component) + square(tangent_component));
    WarpedDirection { direction: warped.normalize(), jacobian }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::math::Frame;
    use crate::kernel::sampling::{Rng, warp};

    #[test]
    fn warp_preserves_side_is_invertible_and_returns_its_jacobian() {
        const STEP: f32 = 1e-3;
        let mut rng = Rng::new(1);
        for tilt in [5f32, 20.0, 45.0, 85.0].map(f32::to_radians) {
            let tilted_normal = Vec3::new(0.6 * tilt.sin(), 0.8 * tilt.sin(), tilt.cos());
            let warp_forward = |direction: Vec3| warp_direction(direction.normalize(), Vec3::Z, tilted_normal);
            for _ in 0..2000 {
                let direction = warp::sample_uniform_sphere(rng.next_2d());
                let warped = warp_forward(direction);
                assert!(warped.direction.dot(tilted_normal) * direction.z > 0.0, "{tilt}, {direction}");
                let restored = warp_direction(warped.direction, tilted_normal, Vec3::Z);
                assert!(restored.direction.distance(direction) < 1e-5, "{tilt}, {direction}");
                assert!((restored.jacobian * warped.jacobian - 1.0).abs() < 1e-3, "{tilt}, {direction}");
                // The Jacobian is discontinuous only on the horizon.
                if direction.z.abs() > 50.0 * STEP {
                    let frame = Frame::from_z(direction);
                    let [x, y] = [frame.x, frame.y].map(|axis| {
                        warp_forward(direction + STEP * axis).direction
                            - warp_forward(direction - STEP * axis).direction
                    });
                    let measured_jacobian = x.cross(y).length() / square(2.0 * STEP);
                    assert!((measured_jacobian / warped.jacobian - 1.0).abs() < 0.03, "{tilt}, {direction}");
                }
            }
        }
    }
}
