//! Diffuse area lights (pbrt-v4, section 12.4).
//!
//! A point sampled with area pdf p_A has the solid angle pdf p_A r² / |cos θ|, where r is its distance and θ the angle
//! at the light.

use glam::{Vec2, Vec3};

use super::{LightSample, Lights, PointLight};
use crate::kernel::math::{INVALID_INDEX, Rgb};
use crate::kernel::shape::SurfaceInteraction;

/// An emissive object.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct AreaLight {
    pub radiance: Rgb,
    pub object: u32,
    /// The index of a texture that multiplies `radiance`, or `INVALID_INDEX`.
    pub texture: u32,
    pub is_two_sided: bool,
    /// The fast path for the most common area light, which is sampled without reading its mesh.
    pub quad: QuadLight,
    pub spot: SpotProfile,
}

/// The factor on an area light's radiance in each direction.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum SpotProfile {
    Uniform,
    /// The intensity of a spot light, which is subject to the area light's keyframes.
    Cone(PointLight),
}

/// A static, untextured parallelogram.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct QuadLight {
    pub corner: Vec3,
    pub edges: [Vec3; 2],
    pub normal: Vec3,
    pub position_error: f32,
    /// 0 if the light is not a quad.
    pub inverse_area: f32,
}

impl AreaLight {
    #[inline]
    pub(super) fn eval_emitted_radiance(
        &self,
        lights: &Lights,
        light: u32,
        interaction: &SurfaceInteraction,
        emission_direction: Vec3,
        time: f32,
    ) -> Rgb {
        if !self.is_two_sided && interaction.geometric_normal.dot(emission_direction) <= 0.0 {
            Rgb::ZERO
        } else if let SpotProfile::Cone(profile) = &self.spot {
            self.radiance * lights.transform_point_light(light, profile, time).eval_intensity(emission_direction)
        } else if self.texture == INVALID_INDEX {
            self.radiance
        } else {
            self.radiance
                * lights.textures.eval_at_interaction(self.texture, &lights.geometry, interaction, time).max(Rgb::ZERO)
        }
    }

    #[inline]
    pub(super) fn sample(
        &self,
        lights: &Lights,
        light: u32,
        reference_point: Vec3,
        u: Vec2,
        time: f32,
    ) -> Option<LightSample> {
        let QuadLight { corner, edges, normal, position_error, inverse_area } = self.quad;
        if inverse_area > 0.0 {
            let position = corner + edges[0] * u.x + edges[1] * u.y;
            let (direction, distance) = (position - reference_point).normalize_and_length();
            let cos_theta = -normal.dot(direction);
            let pdf = inverse_area * distance * distance / if self.is_two_sided { cos_theta.abs() } else { cos_theta };
            let radiance = self.radiance;
            let sample = LightSample {
                light,
                direction,
                distance,
                position,
                position_error,
                normal,
                radiance,
                pdf,
                is_delta: false,
            };
            return (pdf > 0.0 && pdf.is_finite()).then_some(sample);
        }
        let (interaction, pdf) =
            lights.geometry.sample_solid_angle(self.object, self.is_two_sided, reference_point, u, time)?;
        let SurfaceInteraction { position, geometric_normal: normal, position_error, .. } = interaction;
        let (direction, distance) = (position - reference_point).normalize_and_length();
        (distance > 0.0 && pdf > 0.0 && pdf.is_finite()).then(|| {
            let radiance = self.eval_emitted_radiance(lights, light, &interaction, -direction, time);
            LightSample { light, direction, distance, position, position_error, normal, radiance, pdf, is_delta: false }
        })
    }
}
