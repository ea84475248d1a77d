//! Point and spot lights with a radius, which become area lights on transparent spheres.

use std::f32::consts::{PI, TAU};

use super::context::LightContext;
use super::{LightBuffers, LightSceneIndex};
use crate::compile::CompileError;
use crate::compile::geometry::{MaterialSource, ShapeInstance, flatten_scene};
use crate::kernel::light::{Emitter, PointLight, SpotProfile};
use crate::scene::material::Mask;
use crate::scene::{self, Light, Material, Object, Scene, Shape, Sphere, SpotLight, Texture};

/// Returns a sphere for each light of `scene` that has a radius. Its radiance is the intensity over π r².
pub(in crate::compile) fn build_sphere_instances(scene: &Scene) -> Result<Vec<ShapeInstance>, CompileError> {
    // Unlike `Invisible`, a mask is not the boundary of a medium.
    let mask = Mask { opacity: Texture::Constant(0.0.into()), material: Material::diffuse(0.0).into() };
    let mut instances = Vec::new();
    for (index, light) in scene.lights.iter().enumerate() {
        let (Light::Point(scene::PointLight { position, intensity, radius, .. })
        | Light::Spot(SpotLight { position, intensity, radius, .. })) = *light
        else {
            continue;
        };
        if radius == 0.0 {
            continue;
        }
        let object = Object {
            position,
            emission: Some(Texture::Constant(intensity)),
            emission_scale: 1.0 / (PI * radius * radius),
            light_group: light.group().map(Into::into),
            keyframes: light.keyframes().to_vec(),
            ..Object::new(Shape::Sphere(Sphere { radius }))
        };
        let camera = scene::Camera { shutter: scene.camera.shutter, ..scene::Camera::default() };
        let sphere_scene = Scene { objects: vec![object], camera, render: scene.render.clone(), ..Scene::default() };
        for mut instance in flatten_scene(&sphere_scene)? {
            instance.material = MaterialSource::Imported(Material::Mask(mask.clone()).into());
            instance.field_path = format!("lights[{index}]");
            instance.inside_medium = light.medium().map(Into::into);
            instance.outside_medium = light.medium().map(Into::into);
            instances.push(instance);
        }
    }
    Ok(instances)
}

impl LightBuffers {
    /// Restricts the emission of a spot light's sphere to the cone of `profile`, whose peak intensity is 1.
    pub(super) fn apply_spot_profile(
        &mut self,
        context: &LightContext,
        profile: PointLight,
        objects: &[ShapeInstance],
    ) {
        let is_its_sphere = |source: &LightSceneIndex| matches!(*source, LightSceneIndex::Object(index) if objects[index].field_path == context.field_path);
        let Some(index) = self.scene_indices.iter().position(is_its_sphere) else { return };
        let (keys, transform) = context.get_keys_and_static_transform();
        let light = &mut self.lights[index];
        if let Emitter::Area(area) = &mut light.emitter {
            area.spot = SpotProfile::Cone(profile.transformed_by(&transform));
        }
        light.first_key = self.transform_keys.len() as u32;
        light.key_count = keys.len() as u32;
        self.transform_keys.extend(keys);
        self.light_infos[index].power *= profile.estimate_solid_angle() / (2.0 * TAU);
    }
}
