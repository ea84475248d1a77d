//! Light selection, sampling and evaluation.
//!
//! A `direction` points to the light; an `emission_direction` points away from it. `reference_point` is the point being
//! lit. The pdf of next-event estimation is the light's selection pmf times its solid angle pdf.

mod area;
mod backdrop;
mod beam;
mod bvh;
mod emission;
mod environment;
mod glint_source;
mod lat_long_map;
mod point;
mod sample;
pub mod spectrum;
mod sun;

pub use area::{AreaLight, QuadLight, SpotProfile};
pub use backdrop::Backdrop;
pub use beam::BeamLight;
pub use bvh::{LightBounds, LightBvh, LightBvhNode};
pub use emission::{EmissionSample, LightInfo};
pub use environment::EnvironmentLight;
use glam::{Affine3A, Vec2, Vec3};
pub use glint_source::MAX_GLINT_SOLID_ANGLE;
pub use lat_long_map::LatLongMap;
pub use point::PointLight;
use sample::DistantLightSample;
pub use sample::LightSample;
pub use sun::SunLight;

use super::math::{Frame, Ray, Rgb};
use super::sampling::QuadtreeNode;
use super::shape::{AnimatedTransform, Geometry, SurfaceInteraction, TransformKey};
use super::texture::Textures;

/// The type of a light, with its parameters.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum Emitter {
    Area(AreaLight),
    Point(PointLight),
    Sun(SunLight),
    /// Constant radiance from all directions. BSDF sampling handles it best, so it is never selected and emits no
    /// photons.
    UniformEnvironment(Rgb),
    Environment(EnvironmentLight),
    Beam(BeamLight),
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Light {
    pub emitter: Emitter,
    /// With `key_count`, a range of [`Lights::transform_keys`]. An area light moves with its object, and has
    /// keys only for its spot profile.
    pub first_key: u32,
    pub key_count: u32,
}

/// All lights of a scene.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Lights<'a> {
    pub lights: &'a [Light],
    pub infos: &'a [LightInfo],
    /// The indices of the distant lights that a ray can hit.
    pub distant_lights: &'a [u32],
    pub bvh: LightBvh<'a>,
    pub transform_keys: &'a [TransformKey],
    pub texels: &'a [[f32; 3]],
    /// The sampling quadtrees of all environment lights.
    pub environment_nodes: &'a [QuadtreeNode],
    /// At most one element.
    pub backdrops: &'a [Backdrop],
    pub geometry: Geometry<'a>,
    pub textures: Textures<'a>,
}

impl<'a> Lights<'a> {
    #[inline]
    pub fn light_count(&self) -> u32 {
        self.lights.len() as u32
    }

    /// Selects a light with `u_light` and samples a direction to it with `u`. `normal` may have either sign, and is
    /// zero in a medium.
    #[inline]
    pub fn sample(&self, reference_point: Vec3, normal: Vec3, u_light: f32, u: Vec2, time: f32) -> Option<LightSample> {
        let (light_index, pmf) = self.bvh.sample_light(reference_point, normal, u_light)?;
        let sample = self.sample_incident_radiance(light_index, reference_point, u, time)?;
        Some(LightSample { pdf: sample.pdf * pmf, ..sample })
    }

    /// Samples a direction to one light, as pbrt's `SampleLi`. Returns `None` if the incident radiance is zero.
    #[inline]
    pub fn sample_incident_radiance(
        &self,
        light_index: u32,
        reference_point: Vec3,
        u: Vec2,
        time: f32,
    ) -> Option<LightSample> {
        let sample = match self.get_emitter(light_index) {
            Emitter::Area(area) => area.sample(self, light_index, reference_point, u, time)?,
            Emitter::Point(point_light) => {
                self.transform_point_light(light_index, point_light, time).sample(light_index, reference_point)?
            }
            Emitter::Beam(beam) => self.transform_beam(light_index, beam, time).sample(light_index, reference_point)?,
            _ => self.sample_distant_light(light_index, u, time)?.into_light_sample(light_index, reference_point),
        };
        (sample.radiance != Rgb::ZERO).then_some(sample)
    }

    /// Returns the probability that [`Self::sample`] selects `light_index`.
    #[inline]
    pub fn selection_pmf(&self, light_index: u32, reference_point: Vec3, normal: Vec3) -> f32 {
        self.bvh.pmf(light_index, reference_point, normal)
    }

    /// Selects a local light for in-scattering along `ray`. Returns its index and pmf.
    #[inline]
    pub fn sample_light_for_ray(&self, ray: &Ray, u: f32) -> Option<(u32, f32)> {
        self.bvh.sample_light_for_ray(ray, u)
    }

    /// Returns the radiance that an area light emits at `interaction`, and 0 for other lights.
    #[inline]
    pub fn eval_emitted_radiance(
        &self,
        light_index: u32,
        interaction: &SurfaceInteraction,
        emission_direction: Vec3,
        time: f32,
    ) -> Rgb {
        match self.get_emitter(light_index) {
            Emitter::Area(area) => area.eval_emitted_radiance(self, light_index, interaction, emission_direction, time),
            _ => Rgb::ZERO,
        }
    }

    /// Returns the solid angle pdf with which [`Self::sample_incident_radiance`] samples `interaction` on an area light.
    #[inline]
    pub fn area_light_pdf(
        &self,
        light_index: u32,
        reference_point: Vec3,
        interaction: &SurfaceInteraction,
        time: f32,
    ) -> f32 {
        let is_two_sided = matches!(self.get_emitter(light_index), Emitter::Area(area) if area.is_two_sided);
        self.geometry.solid_angle_pdf(is_two_sided, reference_point, interaction, time)
    }

    /// Returns the indices of the distant lights that a ray can hit.
    #[inline]
    pub fn distant_lights(&self) -> &'a [u32] {
        self.distant_lights
    }

    /// Returns a distant light's radiance from `direction`, with the pdf of [`Self::sample_incident_radiance`].
    #[inline]
    pub fn eval_distant_light(
        &self,
        light_index: u32,
        reference_point: Vec3,
        direction: Vec3,
        time: f32,
    ) -> LightSample {
        let (radiance, pdf) = match self.get_emitter(light_index) {
            Emitter::UniformEnvironment(radiance) => (*radiance, 0.0),
            Emitter::Sun(sun) => {
                sun.eval_radiance_and_pdf(&self.transform_frame(light_index, &sun.frame, time), direction)
            }
            Emitter::Environment(environment) => {
                let frame = self.transform_frame(light_index, &environment.frame, time);
                environment.eval_radiance_and_pdf(self, frame.to_local(direction))
            }
            _ => (Rgb::ZERO, 0.0),
        };
        DistantLightSample { direction, radiance, pdf, is_delta: false }.into_light_sample(light_index, reference_point)
    }

    /// Returns whether the light surrounds the scene.
    #[inline]
    pub fn is_sky(&self, light_index: u32) -> bool {
        matches!(self.get_emitter(light_index), Emitter::UniformEnvironment(_) | Emitter::Environment(_))
    }

    /// Returns the radiance that the camera sees instead of the distant lights, if the scene has a backdrop.
    #[inline]
    pub fn eval_backdrop(&self, direction: Vec3) -> Option<Rgb> {
        self.backdrops.first().map(|backdrop| backdrop.eval(self.texels, direction))
    }

    #[inline]
    fn get_emitter(&self, light_index: u32) -> &'a Emitter {
        &self.lights[light_index as usize].emitter
    }

    #[inline]
    fn sample_distant_light(&self, light_index: u32, u: Vec2, time: f32) -> Option<DistantLightSample> {
        match self.get_emitter(light_index) {
            Emitter::Sun(sun) => Some(sun.sample(&self.transform_frame(light_index, &sun.frame, time), u)),
            Emitter::Environment(environment) => {
                environment.sample(self, &self.transform_frame(light_index, &environment.frame, time), u)
            }
            _ => None,
        }
    }

    /// Returns the light's transform at `time`, or `None` if it has no keyframes.
    #[inline]
    fn interpolate_transform(&self, light_index: u32, time: f32) -> Option<Affine3A> {
        let Light { first_key, key_count, .. } = self.lights[light_index as usize];
        (key_count > 0).then(|| {
            AnimatedTransform(&self.transform_keys[first_key as usize..][..key_count as usize]).interpolate_affine(time)
        })
    }

    /// Applies the light's keyframes at `time` to `frame`.
    #[inline]
    pub fn transform_frame(&self, light_index: u32, frame: &Frame, time: f32) -> Frame {
        self.interpolate_transform(light_index, time).map_or(*frame, |transform| frame.transformed_by(&transform))
    }

    #[inline]
    fn transform_beam(&self, light_index: u32, beam: &BeamLight, time: f32) -> BeamLight {
        self.interpolate_transform(light_index, time).map_or(*beam, |transform| beam.transformed_by(&transform))
    }

    #[inline]
    fn transform_point_light(&self, light_index: u32, point_light: &PointLight, time: f32) -> PointLight {
        self.interpolate_transform(light_index, time)
            .map_or(*point_light, |transform| point_light.transformed_by(&transform))
    }
}
