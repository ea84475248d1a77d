//! Ray queries and their results.

use glam::Vec2;

use crate::kernel::math::{INVALID_INDEX, Ray};

/// A ray-surface intersection. [`Geometry::compute_interaction`](super::Geometry::compute_interaction) expands it.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub distance: f32,
    pub object: u32,
    /// The triangle index in a mesh. Other shapes store here and in `uv` the data that reconstructs the point.
    pub primitive: u32,
    /// The barycentric coordinates of the triangle's second and third vertices.
    pub uv: Vec2,
    /// Whether the ray hits another surface so close behind this one that the two may coincide.
    pub has_neighbor: bool,
}

impl Hit {
    #[inline]
    pub fn new(primitive: u32, distance: f32) -> Self {
        Self { distance, object: INVALID_INDEX, primitive, uv: Vec2::ZERO, has_neighbor: false }
    }
}

/// The result of a shadow ray query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occlusion {
    None,
    Opaque,
    /// The ray hits at least one transparent object, and no opaque one.
    Transparent,
}

/// Ray queries over the open interval from 0 to `ray.t_max`.
pub trait Intersector {
    fn intersect_closest(&self, ray: &Ray) -> Option<Hit>;
    fn test_occlusion(&self, ray: &Ray) -> Occlusion;
    /// Visits, in no particular order, every triangle that the ray hits and its first hit on every other shape.
    fn for_each_hit(&self, ray: &Ray, visit: impl FnMut(Hit));
}

#[inline]
pub(super) fn is_in_ray_interval(distance: f32, ray: &Ray) -> bool {
    (distance > 0.0) & (distance < ray.t_max)
}
