//! Light selection by stochastic traversal of a light BVH (after Conty Estevez and Kulla, "Importance Sampling of Many
//! Lights with Adaptive Tree Splitting", 2018).
//!
//! Each step selects a child in proportion to its importance, I cos θ_light cos θ_receiver / r², estimated from its
//! bounds. A light's pmf is the product of the probabilities from the root to its leaf.

use glam::Vec3;

use crate::kernel::math::float::{sqrt, square};
use crate::kernel::math::{INVALID_INDEX, ONE_MINUS_EPSILON, Ray};

/// Lower bound on the distance to a light, which prevents division by zero.
const MIN_DISTANCE: f32 = 1e-12;

/// Spatial and directional bounds on the emission of a set of lights.
///
/// A point at `offset` from `center` is lit only if `axis · offset + cone_offset |offset| + plane_offset > 0`. This
/// describes a cone without trigonometry: `cone_offset` is 0 for a planar light, -cos(cutoff angle) for a spot light
/// and 2 for an omnidirectional light.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LightBounds {
    pub center: Vec3,
    pub radius: f32,
    pub axis: Vec3,
    pub cone_offset: f32,
    pub plane_offset: f32,
    /// Scales the cone term, which reaches full importance at 1.
    pub falloff_scale: f32,
    /// The maximum radiant intensity. For distant lights it is the irradiance, and the fields above are unused.
    pub max_intensity: f32,
    pub is_distant: bool,
}

impl LightBounds {
    /// The `cone_offset` of lights that emit in all directions.
    pub const OMNIDIRECTIONAL_CONE_OFFSET: f32 = 2.0;

    /// Returns omnidirectional bounds with `max_intensity` = 0.
    pub fn new_omnidirectional(center: Vec3, radius: f32) -> Self {
        let cone_offset = Self::OMNIDIRECTIONAL_CONE_OFFSET;
        Self {
            center,
            radius,
            axis: Vec3::Y,
            cone_offset,
            plane_offset: 0.0,
            falloff_scale: 1.0,
            max_intensity: 0.0,
            is_distant: false,
        }
    }

    /// Estimates the irradiance at `reference_point`. Returns 0 only if the lights cannot reach it.
    #[inline]
    fn estimate_importance(&self, reference_point: Vec3, normal: Vec3) -> f32 {
        /// Keeps grazing lights selectable, because shading normals and narrow lobes can make their contribution large.
        const MIN_COSINE: f32 = 0.05;
        if self.is_distant {
            return self.max_intensity;
        }
        let offset = reference_point - self.center;
        let distance = offset.length();
        let inverse_distance = distance.max(self.radius).max(MIN_DISTANCE).recip();
        let emission_factor = (self.axis.dot(offset) + self.cone_offset * distance + self.plane_offset)
            * inverse_distance
            * self.falloff_scale;
        let emission_factor = if self.cone_offset < Self::OMNIDIRECTIONAL_CONE_OFFSET { emission_factor } else { 1.0 };
        let incidence_factor =
            if normal == Vec3::ZERO { 1.0 } else { (normal.dot(offset).abs() + self.radius) * inverse_distance };
        self.max_intensity
            * emission_factor.clamp(0.0, 1.0)
            * incidence_factor.clamp(MIN_COSINE, 1.0)
            * square(inverse_distance)
    }

    /// Estimates the integral of the irradiance along `ray`.
    #[inline]
    fn estimate_ray_importance(&self, ray: &Ray) -> f32 {
        let offset = self.center - ray.origin;
        let t_closest = offset.dot(ray.direction).max(0.0).min(ray.t_max);
        let closest_distance =
            sqrt((offset - t_closest * ray.direction).length_squared() + square(self.radius)).max(MIN_DISTANCE);
        self.max_intensity / (closest_distance * (closest_distance / ray.t_max).max(1.0))
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LightBvhNode {
    pub bounds: LightBounds,
    pub parent: u32,
    /// The index of the first of two adjacent children, or `INVALID_INDEX` for a leaf.
    pub first_child: u32,
    /// The light index of a leaf.
    pub light: u32,
}

/// A binary tree over the lights that can be selected. The root is node 0, unless `nodes` is empty.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LightBvh<'a> {
    pub nodes: &'a [LightBvhNode],
    /// The leaf node of each light, or `INVALID_INDEX`.
    pub leaf_indices: &'a [u32],
    /// The root of the subtree of exactly the lights at a finite distance, or `INVALID_INDEX`.
    pub local_lights_root: u32,
}

impl LightBvh<'_> {
    /// Returns a light index and its pmf, or `None` if no light can reach `reference_point`.
    #[inline]
    pub fn sample_light(&self, reference_point: Vec3, normal: Vec3, u: f32) -> Option<(u32, f32)> {
        self.sample_leaf(0, u, |bounds| bounds.estimate_importance(reference_point, normal))
    }

    #[inline]
    pub(super) fn sample_light_for_ray(&self, ray: &Ray, u: f32) -> Option<(u32, f32)> {
        self.sample_leaf(self.local_lights_root, u, |bounds| bounds.estimate_ray_importance(ray))
    }

    #[inline]
    fn sample_leaf(&self, root: u32, mut u: f32, importance: impl Fn(&LightBounds) -> f32) -> Option<(u32, f32)> {
        let mut node = self.nodes.get(root as usize)?;
        let mut pmf = 1.0;
        while node.first_child != INVALID_INDEX {
            let first_probability = self.compute_first_child_probability(node.first_child, &importance)?;
            let (child, cdf_start, probability) = if u < first_probability {
                (0, 0.0, first_probability)
            } else {
                (1, first_probability, 1.0 - first_probability)
            };
            u = ((u - cdf_start) / probability).min(ONE_MINUS_EPSILON);
            pmf *= probability;
            node = &self.nodes[(node.first_child + child) as usize];
        }
        Some((node.light, pmf))
    }

    #[inline]
    pub(super) fn pmf(&self, light_index: u32, reference_point: Vec3, normal: Vec3) -> f32 {
        let importance = |bounds: &LightBounds| bounds.estimate_importance(reference_point, normal);
        let mut index = self.leaf_indices[light_index as usize];
        let mut pmf = 1.0;
        if index == INVALID_INDEX {
            return 0.0;
        }
        while index != 0 {
            let parent = self.nodes[index as usize].parent;
            let first_child = self.nodes[parent as usize].first_child;
            let Some(first_probability) = self.compute_first_child_probability(first_child, &importance) else {
                return 0.0;
            };
            pmf *= if index == first_child { first_probability } else { 1.0 - first_probability };
            index = parent;
        }
        pmf
    }

    /// Returns the probability of selecting `first_child` over its sibling, or `None` if both have zero importance.
    #[inline]
    fn compute_first_child_probability(
        &self,
        first_child: u32,
        importance: &impl Fn(&LightBounds) -> f32,
    ) -> Option<f32> {
        /// The more important child may be occluded, so the other one keeps at least this probability.
        const MIN_CHILD_PROBABILITY: f32 = 0.05;
        let child_importance = |child: u32| importance(&self.nodes[child as usize].bounds).min(0.25 * f32::MAX);
        let first_importance = child_importance(first_child);
        let second_importance = child_importance(first_child + 1);
        match (first_importance > 0.0, second_importance > 0.0) {
            (true, true) => Some(
                (first_importance / (first_importance + second_importance))
                    .clamp(MIN_CHILD_PROBABILITY, 1.0 - MIN_CHILD_PROBABILITY),
            ),
            (false, false) => None,
            (is_first_nonzero, _) => Some(f32::from(is_first_nonzero)),
        }
    }
}
