//! Operations on the spatial and directional bounds of lights.

use glam::Vec3;

use crate::kernel::light::LightBounds;
use crate::kernel::math::Bounds;

pub(super) struct LightBoundsAndPower {
    pub bounds: LightBounds,
    pub power: f32,
}

pub(super) fn compute_aabb(bounds: &LightBounds) -> Bounds {
    Bounds::from_points([bounds.center]).with_margin(bounds.radius)
}

/// Returns bounds that enclose all of `parts`, which must not be empty.
pub(super) fn merge_light_bounds(parts: &[LightBounds]) -> LightBounds {
    if let [only] = parts {
        return *only;
    }
    let max_over_parts =
        |value: &dyn Fn(&LightBounds) -> f32| parts.iter().map(value).fold(f32::NEG_INFINITY, f32::max);
    let center = parts.iter().map(compute_aabb).fold(Bounds::EMPTY, Bounds::union).center();
    let axis = parts.iter().map(|part| part.axis).sum::<Vec3>().normalize_or(Vec3::Y);
    let cone_offset = max_over_parts(&|part| part.cone_offset + part.axis.distance(axis))
        .min(LightBounds::OMNIDIRECTIONAL_CONE_OFFSET);
    let plane_offset = max_over_parts(&|part| {
        let shift = center - part.center;
        part.plane_offset + part.axis.dot(shift) + part.cone_offset.abs() * shift.length()
    });
    LightBounds {
        center,
        radius: max_over_parts(&|part| part.center.distance(center) + part.radius),
        axis,
        cone_offset,
        plane_offset: plane_offset.max(0.0),
        falloff_scale: max_over_parts(&|part| part.falloff_scale),
        max_intensity: parts.iter().map(|part| part.max_intensity).sum(),
        is_distant: parts[0].is_distant,
    }
}
