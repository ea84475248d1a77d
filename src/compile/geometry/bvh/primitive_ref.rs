//! Primitive references and the bounds that the BVH builder computes over them.

use glam::{BVec4A, Vec3A, Vec3Swizzles, Vec4};
use rayon::prelude::*;

use crate::kernel::math::INVALID_INDEX;
use crate::kernel::shape::bvh::BVH_WIDTH;

/// Ranges with more primitives than this are reduced in parallel.
pub(super) const MAX_SERIAL_PRIMITIVE_COUNT: usize = 1 << 15;

/// Bounds of a triangle or of a whole object. The `w` lanes store the bits of the object and primitive indices.
#[derive(Clone, Copy)]
pub struct PrimitiveRef {
    min: Vec4,
    max: Vec4,
}

impl PrimitiveRef {
    /// `primitive` is `INVALID_INDEX` for a whole object.
    #[inline]
    pub fn new(min: Vec3A, max: Vec3A, object: u32, primitive: u32) -> Self {
        Self { min: min.extend(f32::from_bits(object)), max: max.extend(f32::from_bits(primitive)) }
    }

    #[inline]
    pub(super) fn object_index(&self) -> u32 {
        self.min.w.to_bits()
    }

    #[inline]
    pub(super) fn primitive_index(&self) -> u32 {
        self.max.w.to_bits()
    }

    /// Returns the number of leaf lanes that it occupies: 1 for a triangle, all of them for an object.
    #[inline]
    pub(super) fn lane_count(&self) -> u32 {
        if self.primitive_index() == INVALID_INDEX { BVH_WIDTH as u32 } else { 1 }
    }

    #[inline]
    pub(super) fn bounds(&self) -> SimdBounds {
        // Index bits are denormal floats, on which arithmetic is slow.
        let clear_index_lane =
            |corner| Vec3A::from_vec4(Vec4::select(BVec4A::new(true, true, true, false), corner, Vec4::ZERO));
        SimdBounds { min: clear_index_lane(self.min), max: clear_index_lane(self.max) }
    }
}

/// An axis-aligned bounding box in SIMD registers.
#[derive(Clone, Copy)]
pub(super) struct SimdBounds {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl SimdBounds {
    pub const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn size(&self) -> Vec3A {
        self.max - self.min
    }

    #[inline]
    pub fn doubled_centroid(&self) -> Vec3A {
        self.min + self.max
    }

    #[inline]
    pub fn half_area(&self) -> f32 {
        self.size().dot(self.size().yzx())
    }
}

/// Bounds of a range of primitives.
#[derive(Clone, Copy)]
pub(super) struct RangeBounds {
    pub bounds: SimdBounds,
    /// Bounds of the doubled centroids, `min + max`.
    pub centroid_bounds: SimdBounds,
    /// Maximum primitive extent along each axis.
    pub max_primitive_size: Vec3A,
}

impl RangeBounds {
    const EMPTY: Self =
        Self { bounds: SimdBounds::EMPTY, centroid_bounds: SimdBounds::EMPTY, max_primitive_size: Vec3A::ZERO };

    pub fn from_primitives(primitives: &[PrimitiveRef]) -> Self {
        if primitives.len() > MAX_SERIAL_PRIMITIVE_COUNT {
            return primitives
                .par_chunks(MAX_SERIAL_PRIMITIVE_COUNT / 2)
                .map(Self::from_primitives)
                .reduce(|| Self::EMPTY, Self::union);
        }
        primitives.iter().map(PrimitiveRef::bounds).fold(Self::EMPTY, |range_bounds, bounds| {
            let doubled_centroid = bounds.doubled_centroid();
            range_bounds.union(Self {
                bounds,
                centroid_bounds: SimdBounds { min: doubled_centroid, max: doubled_centroid },
                max_primitive_size: bounds.size(),
            })
        })
    }

    #[inline]
    fn union(self, other: Self) -> Self {
        let bounds = self.bounds.union(other.bounds);
        let centroid_bounds = self.centroid_bounds.union(other.centroid_bounds);
        Self { bounds, centroid_bounds, max_primitive_size: self.max_primitive_size.max(other.max_primitive_size) }
    }
}
