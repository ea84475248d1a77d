//! The division of specular emission between camera paths and the glint solver.

use core::f32::consts::PI;

use glam::Vec3;

use super::Lights;
use crate::kernel::math::float::square;

/// In steradians. A light that subtends less than this is left to the glint solver.
pub const MAX_GLINT_SOLID_ANGLE: f32 = 0.1;

impl Lights<'_> {
    /// Returns whether the light's bounds subtend a small solid angle at `reference_point`, or it is a distant light
    /// with such a part.
    #[inline]
    pub fn may_be_glint_source(&self, light_index: u32, reference_point: Vec3) -> bool {
        let info = &self.infos[light_index as usize];
        info.casts_glints
            && (info.is_distant
                || info.is_delta
                || PI * square(info.radius) < MAX_GLINT_SOLID_ANGLE * info.center.distance_squared(reference_point))
    }

    /// Returns whether the glint solver estimates the light that reaches `reference_point` from a direction which
    /// [`Self::sample_incident_radiance`] samples with `pdf`.
    #[inline]
    pub fn is_glint_source(&self, light_index: u32, reference_point: Vec3, pdf: f32) -> bool {
        self.may_be_glint_source(light_index, reference_point)
            && (!self.is_sky(light_index) || pdf * MAX_GLINT_SOLID_ANGLE > 1.0)
    }
}
