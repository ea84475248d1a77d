//! Compiles lights into the kernel's buffers.
//!
//! Area lights come first, in object order, followed by the scene's `lights`. Lights with zero emission are omitted.

mod analytic;
mod area;
mod beam;
mod bounds;
mod bvh;
mod context;
mod daylight;
mod environment_map;
mod environment_quadtree;
mod hosek_wilkie;
mod sphere;
#[cfg(test)]
mod tests;

use bounds::LightBoundsAndPower;
pub use bvh::LightBvhBuffers;
use rayon::prelude::*;
pub(super) use sphere::build_sphere_instances;

use super::CompileError;
use super::geometry::ShapeInstance;
use super::materials::MaterialBuffers;
use crate::kernel::light::{
    AreaLight, Backdrop, Emitter, Light, LightBounds, LightInfo, Lights, MAX_GLINT_SOLID_ANGLE, SpotProfile,
};
use crate::kernel::math::{INVALID_INDEX, Rgb};
use crate::kernel::sampling::QuadtreeNode;
use crate::kernel::shape::{Geometry, TransformKey, Visibility};
use crate::kernel::texture::Textures;
use crate::scene::{Scene, Texture};

/// Owns the buffers behind [`Lights`].
#[derive(Clone, Debug, Default)]
pub struct LightBuffers {
    lights: Vec<Light>,
    light_infos: Vec<LightInfo>,
    light_bounds: Vec<LightBounds>,
    scene_indices: Vec<LightSceneIndex>,
    distant_indices: Vec<u32>,
    bvh: LightBvhBuffers,
    transform_keys: Vec<TransformKey>,
    texels: Vec<[f32; 3]>,
    environment_nodes: Vec<QuadtreeNode>,
    backdrops: Vec<Backdrop>,
}

/// The part of the scene that a light was compiled from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LightSceneIndex {
    /// An index into the shape instances.
    Object(usize),
    /// An index into the scene's `lights`.
    Light(usize),
}

/// Returns each object's light index for its `ObjectBindings`, or `INVALID_INDEX` if it does not emit.
pub fn assign_light_indices(objects: &[ShapeInstance]) -> Vec<u32> {
    let mut next_index = 0..;
    objects.iter().map(|object| get_emission(object).and_then(|_| next_index.next()).unwrap_or(INVALID_INDEX)).collect()
}

/// Returns an object's emission as a factor and an optional texture, or `None` if it is zero.
fn get_emission(object: &ShapeInstance) -> Option<(Rgb, Option<&Texture>)> {
    let emission = object.emission.as_ref()?;
    let (color, texture) = match &emission.radiance {
        Texture::Constant(color) => (color.rgb().into(), None),
        texture => (Rgb::ONE, Some(texture)),
    };
    Some((color * emission.scale, texture)).filter(|(radiance, _)| *radiance != Rgb::ZERO)
}

impl LightBuffers {
    /// Builds the lights of a valid scene. Emission textures are added to `materials`.
    pub fn build(
        scene: &Scene,
        objects: &[ShapeInstance],
        geometry: Geometry,
        materials: &mut MaterialBuffers,
    ) -> Result<Self, CompileError> {
        let shutter_interval = scene.shutter_interval();
        let mut area_lights = Vec::new();
        for (object, instance) in (0..).zip(objects) {
            let (Some((radiance, texture)), Some(bounds)) = (get_emission(instance), instance.bounds) else { continue };
            let texture = texture.map_or(Ok(INVALID_INDEX), |texture| materials.add_texture(texture))?;
            let is_two_sided = instance.emission.as_ref().is_some_and(|emission| emission.is_two_sided);
            let quad =
                area::detect_quad_light(object, &geometry).filter(|_| texture == INVALID_INDEX).unwrap_or_default();
            area_lights.push((
                AreaLight { radiance, object, texture, quad, is_two_sided, spot: SpotProfile::Uniform },
                bounds,
                instance.area,
            ));
        }
        let textures = materials.as_view().textures;
        let compute_bounds = |(area, bounds, surface_area): &_| {
            area::compute_bounds_and_power(area, *bounds, *surface_area, &geometry, &textures, shutter_interval[0])
        };
        let bounds_and_powers: Vec<LightBoundsAndPower> =
            area_lights.par_iter().with_min_len(16).map(compute_bounds).collect();

        let mut buffers = Self::default();
        for ((area, ..), bounds_and_power) in area_lights.into_iter().zip(bounds_and_powers) {
            buffers.push_light(
                Emitter::Area(area),
                &[],
                bounds_and_power,
                LightSceneIndex::Object(area.object as usize),
            );
        }
        for (index, light) in scene.lights.iter().enumerate() {
            buffers.add_analytic_light(light, index, shutter_interval, objects)?;
        }
        buffers.apply_visibilities(scene, objects);
        buffers.bvh = LightBvhBuffers::build(&buffers.light_bounds);
        Ok(buffers)
    }

    pub fn as_view<'a>(&'a self, geometry: Geometry<'a>, textures: Textures<'a>) -> Lights<'a> {
        Lights {
            lights: &self.lights,
            infos: &self.light_infos,
            distant_lights: &self.distant_indices,
            bvh: self.bvh.as_view(),
            transform_keys: &self.transform_keys,
            texels: &self.texels,
            environment_nodes: &self.environment_nodes,
            backdrops: &self.backdrops,
            geometry,
            textures,
        }
    }

    /// Returns the source of each light, by light index.
    pub fn scene_indices(&self) -> &[LightSceneIndex] {
        &self.scene_indices
    }

    /// Returns a light BVH whose selection weights are scaled by each light's `visibility` in [0, 1]. Visibility is
    /// clamped to a positive minimum, so no light gets probability 0.
    pub fn build_visibility_weighted_bvh(&self, visibility: &[f32]) -> LightBvhBuffers {
        const MIN_VISIBILITY: f32 = 1e-8;
        let mut light_bounds = self.light_bounds.clone();
        for (bounds, visibility) in light_bounds.iter_mut().zip(visibility) {
            bounds.max_intensity *= visibility.max(MIN_VISIBILITY);
        }
        LightBvhBuffers::build(&light_bounds)
    }

    /// Returns whether any light other than an area light moves during the shutter interval.
    pub fn has_motion(&self) -> bool {
        !self.transform_keys.is_empty()
    }

    /// Copies each light's visibility from the scene. A light that only primary rays see is never sampled.
    fn apply_visibilities(&mut self, scene: &Scene, objects: &[ShapeInstance]) {
        for ((info, bounds), scene_index) in
            self.light_infos.iter_mut().zip(&mut self.light_bounds).zip(&self.scene_indices)
        {
            info.visibility = match *scene_index {
                LightSceneIndex::Object(index) => objects[index].visibility.into(),
                LightSceneIndex::Light(index) => scene.lights[index].visibility().into(),
            };
            info.casts_glints &=
                info.visibility == Visibility::All && (!info.is_delta || scene.render.delta_light_glints);
            if info.visibility == Visibility::Primary {
                info.emits_photons = false;
                bounds.max_intensity = 0.0;
            }
        }
    }

    fn push_light(
        &mut self,
        emitter: Emitter,
        keys: &[TransformKey],
        LightBoundsAndPower { bounds: light_bounds, power }: LightBoundsAndPower,
        scene_index: LightSceneIndex,
    ) {
        let is_delta = match emitter {
            Emitter::Point(_) | Emitter::Beam(_) => true,
            Emitter::Sun(sun) => sun.is_delta(),
            _ => false,
        };
        let casts_glints = match emitter {
            Emitter::Area(_) | Emitter::Point(_) => true,
            Emitter::Sun(sun) => std::f32::consts::TAU * sun.one_minus_cos < MAX_GLINT_SOLID_ANGLE,
            Emitter::Environment(map) => map.max_pdf * MAX_GLINT_SOLID_ANGLE > 1.0,
            Emitter::UniformEnvironment(_) | Emitter::Beam(_) => false,
        };
        let LightBounds { is_distant, center, radius, axis, max_intensity, .. } = light_bounds;
        if is_distant && !is_delta {
            self.distant_indices.push(self.lights.len() as u32);
        }
        self.light_infos.push(LightInfo {
            is_distant,
            is_delta,
            is_beam: matches!(emitter, Emitter::Beam(_)),
            casts_glints,
            emits_photons: max_intensity > 0.0,
            visibility: Visibility::All,
            center,
            radius,
            axis,
            power,
        });
        self.lights.push(Light { emitter, first_key: self.transform_keys.len() as u32, key_count: keys.len() as u32 });
        self.transform_keys.extend(keys);
        self.light_bounds.push(light_bounds);
        self.scene_indices.push(scene_index);
    }
}
