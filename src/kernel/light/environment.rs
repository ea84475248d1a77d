//! Image-based infinite lights (pbrt-v4, section 12.5).
//!
//! A quadtree selects a patch, and the bilinear interpolant is then sampled exactly within it: pdf = pmf(patch) × (L /
//! mean L of the patch) × patch count / (2π² sin θ), where L is the channel mean. The tree is subdivided only where the
//! map varies, so that it stays in the cache.

use core::f32::consts::PI;

use glam::{Vec2, Vec3};

use super::lat_long_map::{LatLongMap, bilerp};
use super::{DistantLightSample, Lights};
use crate::kernel::math::float::{sqrt, square};
use crate::kernel::math::{Frame, Rgb, channel_mean};
use crate::kernel::sampling::Quadtrees;

/// A latitude-longitude environment map that illuminates the scene.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct EnvironmentLight {
    pub frame: Frame,
    pub image: LatLongMap,
    /// The index in `Lights::environment_nodes` of the quadtree's root.
    pub root_node: u32,
    /// Half the side of the quadtree's square, in patches. The map lies in its top left corner.
    pub half_side: f32,
    /// The largest solid-angle pdf of a patch.
    pub max_pdf: f32,
}

impl EnvironmentLight {
    pub(super) fn sample(&self, lights: &Lights, frame: &Frame, u: Vec2) -> Option<DistantLightSample> {
        let (point, point_pdf) = Quadtrees(lights.environment_nodes).sample(self.root_node, u);
        let position = point * self.half_side + self.half_side;
        let patch = position.as_uvec2();
        if patch.cmpge(self.image.patch_counts()).any() {
            return None;
        }
        let u_patch = position - patch.as_vec2();
        let corners = self.image.get_corner_texels(lights.texels, patch);
        let [top_left, top_right, bottom_left, bottom_right] = corners.map(channel_mean);
        let y = sample_linear(top_left + top_right, bottom_left + bottom_right, u_patch.y);
        let left_value = top_left + (bottom_left - top_left) * y;
        let right_value = top_right + (bottom_right - top_right) * y;
        let patch_offset = Vec2::new(sample_linear(left_value, right_value, u_patch.x), y);
        let (direction, sin_theta) = LatLongMap::uv_to_direction(self.image.patch_to_uv(patch, patch_offset));
        let radiance = bilerp(&corners, patch_offset);
        let pdf = self.compute_solid_angle_pdf(point_pdf, &corners, radiance, sin_theta);
        (pdf > 0.0).then(|| DistantLightSample { direction: frame.to_world(direction), radiance, pdf, is_delta: false })
    }

    /// Returns the radiance and the pdf of `direction`, which is in the light's local frame.
    pub(super) fn eval_radiance_and_pdf(&self, lights: &Lights, direction: Vec3) -> (Rgb, f32) {
        let (uv, sin_theta) = LatLongMap::direction_to_uv(direction);
        let (patch, patch_offset) = self.image.uv_to_patch(uv);
        let corners = self.image.get_corner_texels(lights.texels, patch);
        let point = (patch.as_vec2() + 0.5) / self.half_side - 1.0;
        let point_pdf = Quadtrees(lights.environment_nodes).pdf(self.root_node, point);
        let radiance = bilerp(&corners, patch_offset);
        (radiance, self.compute_solid_angle_pdf(point_pdf, &corners, radiance, sin_theta))
    }

    /// `point_pdf` is the quadtree's pdf.
    #[inline]
    fn compute_solid_angle_pdf(&self, point_pdf: f32, corners: &[Rgb; 4], radiance: Rgb, sin_theta: f32) -> f32 {
        let patch_pmf = point_pdf / square(self.half_side);
        let patch_mean = 0.25 * channel_mean(corners.iter().sum());
        let patch_solid_angle =
            2.0 * square(PI) * sin_theta.max(f32::EPSILON) / self.image.patch_counts().element_product() as f32;
        if patch_mean > 0.0 { patch_pmf * (channel_mean(radiance) / patch_mean) / patch_solid_angle } else { 0.0 }
    }
}

/// Samples x in [0, 1] with a pdf proportional to lerp(`start`, `end`, x).
#[inline]
fn sample_linear(start: f32, end: f32, u: f32) -> f32 {
    let start = start / (start + end);
    let denominator = start + sqrt((1.0 - u) * square(start) + u * square(1.0 - start));
    if denominator > 0.0 { (u / denominator).min(1.0) } else { u }
}
