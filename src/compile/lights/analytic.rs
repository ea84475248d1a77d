//! Compiles the entries of the scene's `lights`, which have no geometry.

use std::f32::consts::{PI, TAU};

use glam::{DVec3, Vec3};

use super::bounds::{LightBoundsAndPower, merge_light_bounds};
use super::context::LightContext;
use super::daylight::Atmosphere;
use super::environment_quadtree::EnvironmentQuadtree;
use super::hosek_wilkie::HosekWilkieSky;
use super::{LightBuffers, LightSceneIndex, environment_map};
use crate::compile::CompileError;
use crate::compile::geometry::ShapeInstance;
use crate::compile::motion::TransformTrack;
use crate::imaging::Image;
use crate::kernel::light::{Backdrop, Emitter, EnvironmentLight, LightBounds, PointLight, SunLight};
use crate::kernel::math::{Frame, Rgb, channel_mean};
use crate::scene::light::{BackdropMapping, Daylight, SkyModel};
use crate::scene::{self, Invalid, Transform};

/// The default `beam` of a spot light, as a fraction of its `cutoff`.
const DEFAULT_BEAM_FRACTION: f32 = 0.75;
/// Lower limit on the fraction of an environment map's power that counts in light selection.
const MIN_NONUNIFORM_FRACTION: f32 = 0.1;

impl LightBuffers {
    pub(super) fn add_analytic_light(
        &mut self,
        light: &scene::Light,
        index: usize,
        shutter_interval: [f32; 2],
        objects: &[ShapeInstance],
    ) -> Result<(), CompileError> {
        let field_path = format!("lights[{index}]");
        let transform_track =
            TransformTrack::new(light.keyframes(), shutter_interval, &format!("{field_path}.keyframes"))?;
        let context = &LightContext { scene_index: LightSceneIndex::Light(index), field_path, transform_track };
        match light {
            scene::Light::Sun(sun) => {
                self.add_sun(context, normalize_direction(sun.direction), sun.irradiance.rgb().into(), sun.angle)
            }
            scene::Light::Sky(sky) => self.add_sky(context, sky.radiance.rgb().into()),
            scene::Light::Daylight(daylight) => self.add_daylight(context, daylight)?,
            scene::Light::Environment(map) => {
                let image =
                    environment_map::read_scaled_image(&map.file, map.strength.rgb().into(), &context.field_path)?;
                self.add_environment(context, image, transform_to_frame(&map.transform))?;
            }
            scene::Light::Backdrop(backdrop) => self.add_backdrop(context, backdrop)?,
            scene::Light::Beam(beam) => self.add_beam(context, beam),
            // Its sphere is already an area light.
            scene::Light::Point(point) if point.radius > 0.0 => {}
            scene::Light::Point(point) => {
                self.add_point_light(
                    context,
                    PointLight::new_isotropic(point.intensity.rgb().into(), DVec3::from(point.position).as_vec3()),
                );
            }
            scene::Light::Spot(spot) => {
                let position = DVec3::from(spot.position);
                let target = DVec3::from(spot.target);
                let [beam, cutoff] =
                    [spot.beam.unwrap_or(DEFAULT_BEAM_FRACTION * spot.cutoff), spot.cutoff].map(f32::to_radians);
                let peak = if spot.radius > 0.0 { Rgb::ONE } else { spot.intensity.rgb().into() };
                let axis = normalize_direction((target - position).into());
                let light = PointLight::new_spot(peak, position.as_vec3(), axis, beam, cutoff);
                match spot.radius > 0.0 {
                    true => self.apply_spot_profile(context, light, objects),
                    false => self.add_point_light(context, light),
                }
            }
        }
        Ok(())
    }

    fn add_point_light(&mut self, context: &LightContext, light: PointLight) {
        if light.peak_intensity == Rgb::ZERO {
            return;
        }
        let power = channel_mean(light.peak_intensity) * light.estimate_solid_angle();
        let one_minus_cos = |angle: f32| 2.0 * (0.5 * angle).sin().powi(2);
        let compute_key_bounds = |transform| {
            let PointLight { position, axis, .. } = light.transformed_by(&transform);
            let omnidirectional = LightBounds::new_omnidirectional(position, 0.0);
            // The margin covers the rounding of a cosine near one.
            let cone_offset = one_minus_cos(light.cutoff_angle) - 1.0 + 1e-6;
            let falloff_scale =
                (one_minus_cos(light.cutoff_angle) - one_minus_cos(light.falloff_start_angle)).max(1e-6).recip();
            if light.falloff_start_angle < PI {
                LightBounds { axis, cone_offset, falloff_scale, ..omnidirectional }
            } else {
                omnidirectional
            }
        };
        let light_bounds = LightBounds {
            max_intensity: channel_mean(light.peak_intensity),
            ..merge_light_bounds(&context.iter_key_transforms().map(compute_key_bounds).collect::<Vec<_>>())
        };
        let (keys, transform) = context.get_keys_and_static_transform();
        self.push_light(
            Emitter::Point(light.transformed_by(&transform)),
            keys,
            LightBoundsAndPower { bounds: light_bounds, power },
            context.scene_index,
        );
    }

    fn add_sun(&mut self, context: &LightContext, direction: Vec3, irradiance: Rgb, diameter: f32) {
        if irradiance == Rgb::ZERO {
            return;
        }
        let (keys, transform) = context.get_keys_and_static_transform();
        let sun =
            SunLight::new(transform.transform_vector3(direction).normalize(), irradiance, 0.5 * diameter.to_radians());
        let bounds_and_power = compute_distant_light_bounds(
            context,
            direction,
            sun.one_minus_cos - 1.0,
            channel_mean(sun.integrate_radiance()),
            channel_mean(irradiance),
        );
        self.push_light(Emitter::Sun(sun), keys, bounds_and_power, context.scene_index);
    }

    fn add_sky(&mut self, context: &LightContext, radiance: Rgb) {
        if radiance != Rgb::ZERO {
            self.push_light(
                Emitter::UniformEnvironment(radiance),
                &[],
                compute_distant_light_bounds(context, Vec3::Y, 1.0, 2.0 * TAU * channel_mean(radiance), 0.0),
                context.scene_index,
            );
        }
    }

    fn add_daylight(&mut self, context: &LightContext, daylight: &Daylight) -> Result<(), Invalid> {
        let sun = normalize_direction(daylight.direction);
        let up = normalize_direction(daylight.up);
        let irradiance = Rgb::from(daylight.irradiance.rgb());
        let ground_albedo = daylight.ground.rgb().into();
        let sky_irradiance = irradiance * daylight.sky_scale;
        let (sun_fraction, sky_map) = match daylight.model {
            SkyModel::Scattering => {
                let atmosphere = Atmosphere::new(sun.dot(up), daylight.turbidity, ground_albedo);
                (atmosphere.eval_sun_transmittance(), atmosphere.bake_sky_map(sky_irradiance))
            }
            SkyModel::HosekWilkie => {
                let sky = HosekWilkieSky::new(sun.dot(up), daylight.turbidity, ground_albedo);
                (sky.eval_sun_irradiance(), sky.bake_sky_map(sky_irradiance))
            }
        };
        self.add_sun(context, sun, irradiance * sun_fraction * daylight.sun_scale, daylight.angle);
        let horizon_frame = Frame::from_z_and_tangent(up, up.cross(sun));
        self.add_environment(context, sky_map, Frame { x: horizon_frame.x, y: up, z: -horizon_frame.y })
    }

    fn add_environment(&mut self, context: &LightContext, image: Image, axes: Frame) -> Result<(), Invalid> {
        let image = environment_map::append_texels(image, &mut self.texels, &context.field_path)?;
        let EnvironmentQuadtree { root_node, half_side, power, nonuniform_fraction, max_pdf } =
            EnvironmentQuadtree::build(&image, &self.texels, &mut self.environment_nodes);
        if power > 0.0 {
            let peak_direction = axes.to_world(environment_map::find_peak_direction(&image, &self.texels));
            let (keys, transform) = context.get_keys_and_static_transform();
            let map = EnvironmentLight { frame: axes.transformed_by(&transform), image, root_node, half_side, max_pdf };
            // Half of the map is below any surface's horizon. BSDF sampling handles its uniform part well, so that part
            // is excluded from its selection weight.
            let max_intensity = 0.5 * power * nonuniform_fraction.max(MIN_NONUNIFORM_FRACTION);
            self.push_light(
                Emitter::Environment(map),
                keys,
                compute_distant_light_bounds(context, peak_direction, 1.0, power, max_intensity),
                context.scene_index,
            );
        }
        Ok(())
    }

    fn add_backdrop(&mut self, context: &LightContext, backdrop: &scene::light::Backdrop) -> Result<(), CompileError> {
        if !self.backdrops.is_empty() {
            return Err(Invalid::new(&context.field_path, "a scene can have only one backdrop").into());
        }
        let image = match &backdrop.file {
            Some(file) => environment_map::read_scaled_image(file, backdrop.color.rgb().into(), &context.field_path)?,
            None => Image::from_fn(1, 1, |_, _| backdrop.color.rgb()),
        };
        let image = environment_map::append_texels(image, &mut self.texels, &context.field_path)?;
        let is_cylindrical = backdrop.mapping == BackdropMapping::Cylindrical;
        self.backdrops.push(Backdrop { frame: transform_to_frame(&backdrop.transform), image, is_cylindrical });
        Ok(())
    }
}

/// Returns the bounds of a distant light in a cone around `axis`, widened to cover its animation. A light with
/// `max_intensity` 0 is never selected.
fn compute_distant_light_bounds(
    context: &LightContext,
    axis: Vec3,
    cone_offset: f32,
    power: f32,
    max_intensity: f32,
) -> LightBoundsAndPower {
    let cone = LightBounds { cone_offset, is_distant: true, ..LightBounds::new_omnidirectional(Vec3::ZERO, 0.0) };
    let cones: Vec<_> = context
        .iter_key_transforms()
        .map(|transform| LightBounds { axis: transform.transform_vector3(axis).normalize(), ..cone })
        .collect();
    LightBoundsAndPower { bounds: LightBounds { max_intensity, ..merge_light_bounds(&cones) }, power }
}

fn normalize_direction(direction: [f64; 3]) -> Vec3 {
    DVec3::from(direction).normalize().as_vec3()
}

fn transform_to_frame(transform: &Transform) -> Frame {
    Frame { x: Vec3::X, y: Vec3::Y, z: Vec3::Z }.transformed_by(&transform.affine().as_affine3a())
}
