//! Compiles a `Beam`.

use std::f32::consts::PI;

use glam::{DVec3, Vec2, Vec3};

use super::LightBuffers;
use super::bounds::LightBoundsAndPower;
use super::context::LightContext;
use crate::kernel::light::{BeamLight, Emitter, LightBounds};
use crate::kernel::math::{Frame, Rgb, channel_mean};
use crate::scene::{Beam, BeamShape};

impl LightBuffers {
    pub(super) fn add_beam(&mut self, context: &LightContext, beam: &Beam) {
        let irradiance = Rgb::from(beam.irradiance.rgb());
        if irradiance == Rgb::ZERO {
            return;
        }
        let axis = (DVec3::from(beam.target) - DVec3::from(beam.position)).normalize();
        let (half_extents, is_disc) = match beam.shape {
            BeamShape::Disc { radius } => (Vec2::splat(radius), true),
            BeamShape::Rectangle { size } => (0.5 * Vec2::from(size), false),
        };
        let width_axis = DVec3::from(beam.up).cross(axis).try_normalize().unwrap_or(DVec3::X);
        let (keys, transform) = context.get_keys_and_static_transform();
        let light = BeamLight {
            irradiance,
            position: DVec3::from(beam.position).as_vec3(),
            frame: Frame::from_z_and_tangent(axis.as_vec3(), width_axis.as_vec3()),
            half_extents,
            is_disc,
        }
        .transformed_by(&transform);
        // Its irradiance does not fall with distance, so it is selected like a distant light.
        let bounds = LightBounds {
            axis: -light.frame.z,
            max_intensity: channel_mean(irradiance),
            is_distant: true,
            ..LightBounds::new_omnidirectional(Vec3::ZERO, 0.0)
        };
        let area = half_extents.element_product() * if is_disc { PI } else { 4.0 };
        let power = channel_mean(irradiance) * area;
        self.push_light(Emitter::Beam(light), keys, LightBoundsAndPower { bounds, power }, context.scene_index);
    }
}
