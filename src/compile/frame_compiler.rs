//! Compiles the frames of an animation, reusing what has not changed since the previous frame.

mod incremental;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use glam::DVec3;

use super::compiled_scene::FlattenedScene;
use super::geometry::ShapeCache;
use super::render_origin::{InstanceExtent, choose_render_origin};
use super::{CompileError, CompiledScene};
use crate::formats::has_animation;
use crate::scene::{Object, Scene, Shape};

/// Compiles a series of similar scenes, such as one scene at successive values of `render.time`.
///
/// If only the camera's keyframes move anything, the previous [`CompiledScene`] is returned. Otherwise its meshes and, unless it is still in
/// use, its textures are reused. Files are identified by path, so use a new `FrameCompiler` after one has been edited.
/// Each result renders exactly as that of [`CompiledScene::new`] does.
///
/// ```no_run
/// use tidelight::formats::{LoadOptions, load};
/// use tidelight::render::{FrameCompiler, Options, Session};
///
/// let mut scene = load("scenes/pool.ron", &LoadOptions::default())?.scene;
/// let mut compiler = FrameCompiler::default();
/// for frame in 0..24 {
///     scene.render.time = f64::from(frame) / 24.0;
///     let mut session = Session::from_compiled(&scene, compiler.compile_frame(&scene)?, &Options::default())?;
///     session.run(|_| {});
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct FrameCompiler {
    previous_frame: Option<CompiledFrame>,
    shape_cache: ShapeCache,
    /// Whether each mesh file has an animation of its own.
    is_file_animated: HashMap<PathBuf, bool>,
}

struct CompiledFrame {
    scene: Scene,
    compiled: Arc<CompiledScene>,
    /// In render space.
    extents: Vec<InstanceExtent>,
}

impl FrameCompiler {
    /// Returns the compiled form of `scene`.
    ///
    /// # Errors
    ///
    /// As for [`CompiledScene::new`].
    pub fn compile_frame(&mut self, scene: &Scene) -> Result<Arc<CompiledScene>, CompileError> {
        scene.validate()?;
        let mut textures = Default::default();
        if let Some(mut previous) = self.previous_frame.take() {
            let has_animated_objects = self.scan_for_animation(&scene.objects);
            let has_animated_lights = scene.lights.iter().any(|light| !light.keyframes().is_empty());
            previous.scene.render.time = scene.render.time;
            if !has_animated_objects && !has_animated_lights && previous.can_render(scene) {
                return Ok(Arc::clone(&self.previous_frame.insert(previous).compiled));
            }
            self.shape_cache.evict_files(|file| self.is_file_animated.get(file) == Some(&true));
            if let Some(compiled) = Arc::into_inner(previous.compiled) {
                textures = compiled.materials.textures.into_cached_images();
            }
        }
        let flattened = FlattenedScene::new(scene, &mut self.shape_cache)?;
        let extents = flattened.instances.iter().map(InstanceExtent::from).collect();
        let compiled = Arc::new(CompiledScene::from_flattened(flattened, textures)?);
        self.previous_frame = Some(CompiledFrame { scene: scene.clone(), compiled: Arc::clone(&compiled), extents });
        Ok(compiled)
    }

    /// Returns whether any of `objects` depends on the time, and adds all their mesh files to `is_file_animated`.
    fn scan_for_animation(&mut self, objects: &[Object]) -> bool {
        let mut is_animated = false;
        for object in objects {
            is_animated |= !object.keyframes.is_empty();
            is_animated |= match &object.shape {
                Shape::Water(water) => water.speed != 0.0,
                Shape::Triangles(triangles) => !triangles.motion.is_empty(),
                Shape::Ocean(ocean) => ocean.speed != 0.0,
                Shape::Mesh(mesh) => {
                    *self.is_file_animated.entry(mesh.file.clone()).or_insert_with(|| has_animation(&mesh.file))
                }
                _ => self.scan_for_animation(object.members()),
            };
        }
        is_animated
    }
}

impl CompiledFrame {
    /// Returns whether compiling `scene`, whose objects and lights are static, would give `self.compiled` again.
    fn can_render(&self, scene: &Scene) -> bool {
        // The camera's position determines the default fog extent, the mesh of an ocean, the render origin, and the
        // bounds of a scene that has only planes.
        let is_independent_of_camera = || {
            scene.fog.as_ref().is_none_or(|fog| fog.extent.is_some())
                && !scene.objects.iter().any(Object::is_view_dependent)
                && self.compiled.render_origin == DVec3::ZERO
                && choose_render_origin(scene, self.extents.iter().copied()).is_none()
                && self.extents.iter().any(|extent| extent.bounds.is_some())
        };
        self.scene.find_recompilation(scene).is_none()
            && scene.camera == self.scene.camera
            && (scene.camera.keyframes.is_empty() || is_independent_of_camera())
    }
}
