//! Recompiles an edited scene, and keeps its BVHs if no surface has changed.

use std::sync::Arc;

use super::{CompiledFrame, FrameCompiler};
use crate::compile::compiled_scene::FlattenedScene;
use crate::compile::{CompileError, CompiledScene};
use crate::scene::{Light, Scene};

impl FrameCompiler {
    /// Like [`Self::compile_frame`], but reuses more. The previous result is returned after any change that
    /// [`Scene::find_recompilation`] allows, and after a change of `render.time` that moves nothing. Its BVHs are kept
    /// if only lights without a radius differ and it is no longer in use.
    ///
    /// # Errors
    ///
    /// As for [`CompiledScene::new`].
    pub fn compile_incrementally(&mut self, scene: &Scene) -> Result<Arc<CompiledScene>, CompileError> {
        scene.validate()?;
        // The default extent of a fog, which is a surface, depends on the lights and on the camera's keyframes.
        let has_automatic_fog = scene.fog.as_ref().is_some_and(|fog| fog.extent.is_none());
        let has_animated_surfaces =
            self.scan_for_animation(&scene.objects) || (has_automatic_fog && !scene.camera.keyframes.is_empty());
        let Some(mut previous) = self.previous_frame.take() else { return self.compile_frame(scene) };
        let previous_time = previous.scene.render.time;
        let has_animated_lights = scene.lights.iter().any(|light| !light.keyframes().is_empty());
        let has_same_lights =
            previous.scene.lights == scene.lights && (previous_time == scene.render.time || !has_animated_lights);

        let previous_lights = std::mem::replace(&mut previous.scene.lights, scene.lights.clone());
        if !has_animated_surfaces {
            previous.scene.render.time = scene.render.time;
        }
        let has_same_surfaces =
            previous.scene.find_recompilation(scene).is_none() && (has_same_lights || !has_automatic_fog);
        if !has_same_surfaces {
            previous.scene.lights = previous_lights;
            previous.scene.render.time = previous_time;
            self.previous_frame = Some(previous);
            return self.compile_frame(scene);
        }
        if !has_same_lights {
            let Some(compiled) = Arc::into_inner(previous.compiled) else { return self.compile_frame(scene) };
            let flattened = FlattenedScene::new(scene, &mut self.shape_cache)?;
            let extents = flattened.instances.iter().map(Into::into).collect();
            // The orientation of open surfaces can depend on the camera, unless the scene states its `up`.
            let has_same_orientation =
                compiled.sheets.is_empty() || scene.up.is_some() || scene.camera == previous.scene.camera;
            // A light with a radius is a surface.
            let has_spheres = previous_lights.iter().chain(&scene.lights).any(Light::is_sphere);
            let is_reusable = has_same_orientation && !has_spheres && flattened.render_origin == compiled.render_origin;
            let textures = compiled.materials.textures.into_cached_images();
            let compiled = CompiledScene::with_geometry(flattened, textures, is_reusable.then_some(compiled.geometry))?;
            previous.scene.camera.clone_from(&scene.camera);
            previous = CompiledFrame { scene: previous.scene, compiled: Arc::new(compiled), extents };
        }
        Ok(Arc::clone(&self.previous_frame.insert(previous).compiled))
    }
}
