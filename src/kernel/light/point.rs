//! Point and spot lights. The perpendicular irradiance at distance r is I(θ) / r², where θ is the angle from the axis.
//!
//! I(θ) = `peak_intensity` × clamp((cutoff - θ) / (cutoff - falloff start), 0, 1), as in Mitsuba's `spot`.

use glam::{Affine3A, Vec3};

use super::LightSample;
use crate::kernel::math::float::{asin, sin, sqrt, square};
use crate::kernel::math::{Cone, Rgb};

/// A point light, or a spot light whose intensity falls linearly in angle.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PointLight {
    pub peak_intensity: Rgb,
    pub position: Vec3,
    pub axis: Vec3,
    /// In radians, like `cutoff_angle`.
    pub falloff_start_angle: f32,
    pub cutoff_angle: f32,
    /// (2 sin(θ / 2))² at the two angles. Cosines would lose the precision of a narrow beam.
    squared_chord_lengths: [f32; 2],
}

impl PointLight {
    /// In radians. `f32` directions are too coarse to sample a narrower cone, so it is widened at equal flux.
    const MIN_CUTOFF_ANGLE: f32 = 1e-5;

    pub fn new_isotropic(peak_intensity: Rgb, position: Vec3) -> Self {
        let max_angle = core::f32::consts::PI;
        Self {
            squared_chord_lengths: [f32::INFINITY; 2],
            ..Self::new_spot(peak_intensity, position, Vec3::Y, max_angle, max_angle)
        }
    }

    pub fn new_spot(
        peak_intensity: Rgb,
        position: Vec3,
        axis: Vec3,
        falloff_start_angle: f32,
        cutoff_angle: f32,
    ) -> Self {
        let narrowing = (cutoff_angle / Self::MIN_CUTOFF_ANGLE).clamp(f32::MIN_POSITIVE, 1.0);
        let peak_intensity = peak_intensity * narrowing * narrowing;
        let falloff_start_angle = falloff_start_angle / narrowing;
        let cutoff_angle = cutoff_angle / narrowing;
        let squared_chord_lengths = [falloff_start_angle, cutoff_angle].map(|angle| square(2.0 * sin(0.5 * angle)));
        Self { peak_intensity, position, axis, falloff_start_angle, cutoff_angle, squared_chord_lengths }
    }

    #[inline]
    pub fn transformed_by(&self, transform: &Affine3A) -> Self {
        let axis = transform.transform_vector3(self.axis).normalize_or(self.axis);
        Self { position: transform.transform_point3(self.position), axis, ..*self }
    }

    /// Approximates the integral of the intensity over its peak.
    pub fn estimate_solid_angle(&self) -> f32 {
        4.0 * core::f32::consts::PI * square(sin(0.25 * (self.falloff_start_angle + self.cutoff_angle)))
    }

    #[inline]
    pub(super) fn get_cone(&self) -> Cone {
        Cone { apex: self.position, axis: self.axis, one_minus_cos: (0.5 * self.squared_chord_lengths[1]).min(2.0) }
    }

    #[inline]
    pub(super) fn eval_intensity(&self, emission_direction: Vec3) -> Rgb {
        let chord_squared = emission_direction.distance_squared(self.axis);
        if chord_squared <= self.squared_chord_lengths[0] {
            self.peak_intensity
        } else if chord_squared >= self.squared_chord_lengths[1] {
            Rgb::ZERO
        } else {
            let angle = 2.0 * asin(0.5 * sqrt(chord_squared));
            self.peak_intensity
                * ((self.cutoff_angle - angle) / (self.cutoff_angle - self.falloff_start_angle)).clamp(0.0, 1.0)
        }
    }

    #[inline]
    pub(super) fn sample(&self, light: u32, reference_point: Vec3) -> Option<LightSample> {
        let (direction, distance) = (self.position - reference_point).normalize_and_length();
        (distance > 0.0).then(|| LightSample {
            light,
            direction,
            distance,
            position: self.position,
            position_error: 0.0,
            normal: -direction,
            radiance: self.eval_intensity(-direction) / square(distance),
            pdf: 1.0,
            is_delta: true,
        })
    }
}
