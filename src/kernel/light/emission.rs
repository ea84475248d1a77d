//! Emission sampling for photon paths, as in pbrt's `SampleLe`.
//!
//! The emission pdf factors into a positional and a directional part. This module samples the position on a local light
//! or the direction of a distant light; the integrator samples the other part with emission guiding.

use glam::{Vec2, Vec3};

use super::{BeamLight, DistantLightSample, Emitter, Lights};
use crate::kernel::math::{Ray, Rgb};
use crate::kernel::shape::{SurfaceInteraction, Visibility};

/// The origin of a photon on a local light, or its direction from a distant light.
#[derive(Clone, Copy, Debug)]
pub enum EmissionSample {
    /// A point on an area light, whose radiance is [`Lights::eval_emitted_radiance`]. If `is_delta`, it is a point or
    /// spot light instead: use [`Lights::eval_intensity`]; `pdf_area` is 1 and the normal is the light's axis.
    Local { interaction: SurfaceInteraction, pdf_area: f32, is_delta: bool },
    /// `direction` points to the light. If `is_delta`, `radiance` is the perpendicular irradiance and `pdf` is 1.
    Distant { direction: Vec3, radiance: Rgb, pdf: f32, is_delta: bool },
    /// The integrator samples the point of its aperture.
    Beam(BeamLight),
}

/// Flags, bounds and power of a light over the whole shutter interval.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LightInfo {
    /// Whether its irradiance does not fall with distance. This includes beams.
    pub is_distant: bool,
    pub is_delta: bool,
    pub is_beam: bool,
    /// Whether [`Lights::is_glint_source`] can be true.
    pub casts_glints: bool,
    pub emits_photons: bool,
    pub visibility: Visibility,
    /// With `radius`, the bounding sphere of a local light.
    pub center: Vec3,
    pub radius: f32,
    /// For a distant light, the direction to its brightest region.
    pub axis: Vec3,
    /// The channel mean of the flux; for a light at infinity, of the radiance integrated over all directions.
    pub power: f32,
}

impl LightInfo {
    pub fn is_at_infinity(&self) -> bool {
        self.is_distant && !self.is_beam
    }
}

impl Lights<'_> {
    #[inline]
    pub fn get_info(&self, light_index: u32) -> LightInfo {
        self.infos[light_index as usize]
    }

    /// Returns the distance at which `ray` enters the bounds of the light's illumination, and the segment inside them.
    #[inline]
    pub fn clip_ray(&self, light_index: u32, ray: &Ray) -> Option<(f32, Ray)> {
        match self.get_emitter(light_index) {
            Emitter::Point(point_light) => {
                self.transform_point_light(light_index, point_light, ray.time).get_cone().clip_ray(ray)
            }
            Emitter::Beam(beam) => self.transform_beam(light_index, beam, ray.time).clip_ray(ray),
            _ => Some((0.0, *ray)),
        }
    }

    /// Returns the light at `time`, if it is a beam.
    #[inline]
    pub fn get_beam(&self, light_index: u32, time: f32) -> Option<BeamLight> {
        let Emitter::Beam(beam) = self.get_emitter(light_index) else { return None };
        Some(self.transform_beam(light_index, beam, time))
    }

    /// Samples the origin of a photon, if possible among the points that face its `target`. Returns `None` if the pdf is invalid, and for a uniform environment.
    #[inline]
    pub fn sample_emission(
        &self,
        light_index: u32,
        u: Vec2,
        target: Option<Vec3>,
        time: f32,
    ) -> Option<EmissionSample> {
        match self.get_emitter(light_index) {
            Emitter::Area(area) => {
                let (interaction, pdf_area) = match target {
                    Some(target) => {
                        let (point, pdf) =
                            self.geometry.sample_solid_angle(area.object, area.is_two_sided, target, u, time)?;
                        let (direction, distance) = (target - point.position).normalize_and_length();
                        (point, pdf * direction.dot(point.geometric_normal).abs() / (distance * distance))
                    }
                    None => self.geometry.sample_area(area.object, u, time),
                };
                (pdf_area > 0.0 && pdf_area.is_finite()).then_some(EmissionSample::Local {
                    interaction,
                    pdf_area,
                    is_delta: false,
                })
            }
            Emitter::Point(point_light) => {
                let point_light = self.transform_point_light(light_index, point_light, time);
                Some(EmissionSample::Local {
                    interaction: SurfaceInteraction::new(point_light.position, point_light.axis, 0.0),
                    pdf_area: 1.0,
                    is_delta: true,
                })
            }
            Emitter::Beam(_) => self.get_beam(light_index, time).map(EmissionSample::Beam),
            _ => {
                let DistantLightSample { direction, radiance, pdf, is_delta } =
                    self.sample_distant_light(light_index, u, time)?;
                Some(EmissionSample::Distant { direction, radiance, pdf, is_delta })
            }
        }
    }

    /// Returns the radiant intensity of a point or spot light, and 0 for other lights.
    #[inline]
    pub fn eval_intensity(&self, light_index: u32, emission_direction: Vec3, time: f32) -> Rgb {
        match self.get_emitter(light_index) {
            Emitter::Point(point_light) => {
                self.transform_point_light(light_index, point_light, time).eval_intensity(emission_direction)
            }
            _ => Rgb::ZERO,
        }
    }
}
