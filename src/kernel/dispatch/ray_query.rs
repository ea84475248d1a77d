//! Closest-hit and occlusion queries, independent of the BVH traversal.

use glam::Vec3A;

use crate::kernel::math::{INVALID_INDEX, Ray};
use crate::kernel::shape::bvh::TrianglePacket;
use crate::kernel::shape::{Geometry, Hit, Mesh, Occlusion, RELATIVE_SEARCH_RANGE, UNIT_ROUNDOFF};

/// Scales each box's exit distance by more than the rounding error of both tests, so that traversal is watertight (Ize
/// 2013).
pub const CONSERVATIVE_EXIT_SCALE: f32 = 1.0 + 12.0 * UNIT_ROUNDOFF;
/// Replaces 1 / 0. Unlike infinity it produces no NaN, and its product with a coordinate is finite.
const MAX_INVERSE_DIRECTION: f32 = 1e22;

#[inline(always)]
pub fn compute_inverse_direction(ray: &Ray) -> Vec3A {
    Vec3A::from(ray.direction)
        .recip()
        .min(Vec3A::splat(MAX_INVERSE_DIRECTION))
        .max(Vec3A::splat(-MAX_INVERSE_DIRECTION))
}

/// The state of a query during traversal.
pub trait RayQuery {
    /// Whether children are visited in order of distance.
    const IS_FRONT_TO_BACK: bool;
    /// Returns the distance beyond which hits are irrelevant.
    fn t_max(&self, ray: &Ray) -> f32;
    /// Records a hit below `t_max`. Returns whether traversal can stop.
    fn record_hit(&mut self, hit: Hit, geometry: &Geometry) -> bool;
}

/// Finds the closest hit, and whether another lies within the coincidence range behind it.
pub struct ClosestHitQuery {
    closest: Hit,
    second_distance: f32,
    /// The coincidence range at the ray's origin.
    origin_range: f32,
    t_max: f32,
}

impl ClosestHitQuery {
    #[inline(always)]
    pub fn new(ray: &Ray, geometry: &Geometry) -> Self {
        Self {
            closest: Hit::new(0, f32::INFINITY),
            second_distance: f32::INFINITY,
            origin_range: geometry.compute_coincidence_range(ray.origin),
            t_max: ray.t_max,
        }
    }

    #[inline(always)]
    pub fn into_hit(self) -> Option<Hit> {
        let has_neighbor = self.second_distance < self.t_max;
        (self.closest.object != INVALID_INDEX).then_some(Hit { has_neighbor, ..self.closest })
    }
}

impl RayQuery for ClosestHitQuery {
    const IS_FRONT_TO_BACK: bool = true;

    #[inline(always)]
    fn t_max(&self, _: &Ray) -> f32 {
        self.t_max
    }

    #[inline(always)]
    fn record_hit(&mut self, hit: Hit, _: &Geometry) -> bool {
        if hit.distance < self.closest.distance {
            self.second_distance = self.closest.distance;
            self.closest = hit;
            self.t_max = self.t_max.min(hit.distance * (1.0 + RELATIVE_SEARCH_RANGE) + self.origin_range);
        } else {
            self.second_distance = self.second_distance.min(hit.distance);
        }
        false
    }
}

/// Passes every hit to a closure.
pub struct AllHitsQuery<F>(pub F);

impl<F: FnMut(Hit)> RayQuery for AllHitsQuery<F> {
    const IS_FRONT_TO_BACK: bool = false;

    #[inline(always)]
    fn t_max(&self, ray: &Ray) -> f32 {
        ray.t_max
    }

    #[inline(always)]
    fn record_hit(&mut self, hit: Hit, _: &Geometry) -> bool {
        (self.0)(hit);
        false
    }
}

impl RayQuery for Occlusion {
    const IS_FRONT_TO_BACK: bool = false;

    #[inline(always)]
    fn t_max(&self, ray: &Ray) -> f32 {
        ray.t_max
    }

    #[inline(always)]
    fn record_hit(&mut self, hit: Hit, geometry: &Geometry) -> bool {
        *self = if geometry.objects[hit.object as usize].is_transparent { Self::Transparent } else { Self::Opaque };
        *self == Self::Opaque
    }
}

/// An object that refers to a mesh's bottom-level BVH.
#[derive(Clone, Copy)]
pub struct MeshInstance {
    pub object_index: u32,
    /// For a deforming mesh, the motion step before the ray's time and the weight of the next.
    pub keyframe_blend: Option<(u32, f32)>,
}

impl MeshInstance {
    #[inline(always)]
    pub fn new(object: u32, mesh: &Mesh, time: f32) -> Self {
        Self { object_index: object, keyframe_blend: (mesh.motion_step_count > 1).then(|| mesh.find_motion_step(time)) }
    }
}

/// Returns `hit` with the object and primitive indices of `lane`.
#[inline(always)]
pub fn set_hit_indices(hit: Hit, packet: &TrianglePacket, lane: usize, instance: Option<MeshInstance>) -> Hit {
    let [object, primitive] = packet.primitive_ids[lane];
    Hit { object: instance.map_or(object, |instance| instance.object_index), primitive, ..hit }
}
