//! Axis-aligned bounding boxes.

use glam::{BVec3, Vec3};

use super::Ray;

/// An axis-aligned box.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn from_points(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::union_point)
    }

    #[inline]
    pub fn union_point(self, point: Vec3) -> Self {
        Self { min: self.min.min(point), max: self.max.max(point) }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn with_margin(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    #[inline]
    pub fn center(&self) -> Vec3 {
        0.5 * (self.min + self.max)
    }

    #[inline]
    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    /// Returns the radius of the bounding sphere.
    #[inline]
    pub fn radius(&self) -> f32 {
        0.5 * self.size().length()
    }

    pub fn corners(&self) -> [Vec3; 8] {
        core::array::from_fn(|i| Vec3::select(BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), self.max, self.min))
    }

    /// Returns the interval `(t_near, t_far)` of `ray` inside the box (slab test), or `None` if it is empty.
    #[inline]
    pub fn clip_ray(&self, ray: &Ray) -> Option<(f32, f32)> {
        let mut t_near = 0.0f32;
        let mut t_far = ray.t_max;
        for axis in 0..3 {
            let inverse_direction = ray.direction[axis].recip();
            let [t_min_plane, t_max_plane] =
                [self.min, self.max].map(|corner| (corner[axis] - ray.origin[axis]) * inverse_direction);
            let (t_entry, t_exit) =
                if inverse_direction < 0.0 { (t_max_plane, t_min_plane) } else { (t_min_plane, t_max_plane) };
            t_near = t_near.max(t_entry);
            t_far = t_far.min(t_exit);
        }
        (t_near <= t_far).then_some((t_near, t_far))
    }
}
