//! An editable scene, with its compiled form.

use std::collections::HashSet;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyo3::prelude::*;
use tempfile::TempPath;
use tidelight::formats::{self, LoadOptions, Loaded};
use tidelight::render::{self, CompiledScene, FrameCompiler};
use tidelight::scene::{self, Object, Shape, Triangles};

use crate::deserialize::FileResolver;
use crate::errors::{FileError, convert_render_error, to_file_error, to_scene_error};
use crate::export::save_scene;
use crate::field_access::{Access, is_setting_or_light};
use crate::value::Value;
use crate::worker::{Worker, catch_panic, run_task};

#[pyclass(module = "tidelight._native")]
#[derive(Default)]
pub struct Scene {
    pub scene: scene::Scene,
    /// The base of relative paths in assigned values.
    directory: PathBuf,
    /// The file that the scene was loaded from. Its own `scene` is empty.
    source: Option<Loaded>,
    /// The latest assignment to each path of a loaded scene, in order.
    edits: Vec<(String, Value)>,
    array_files: Vec<TempPath>,
    compiler: FrameCompiler,
    /// `None` after an object, a material or a medium has changed.
    compilation: Option<Compilation>,
}

pub struct Compilation {
    /// The scene without the arrays of its inline meshes, which is cheap to compare and to copy.
    pub outline: scene::Scene,
    pub compiled: Arc<CompiledScene>,
}

#[pymethods]
impl Scene {
    #[new]
    fn new(py: Python, description: &Bound<PyAny>, directory: PathBuf) -> PyResult<Self> {
        let description = Value::from_python(description)?;
        run_task(py, || {
            let mut scene = Self { directory, ..Self::default() };
            scene.write_field("", &description)?;
            scene.scene.validate().map_err(to_scene_error)?;
            Ok(scene)
        })
    }

    #[staticmethod]
    fn load(
        py: Python,
        path: PathBuf,
        sets: Vec<String>,
        defines: Vec<String>,
        camera: Option<String>,
    ) -> PyResult<Self> {
        run_task(py, || {
            let loaded = formats::load(&path, &LoadOptions { sets, defines, camera })
                .map_err(|error| if path.is_file() { to_scene_error(error) } else { to_file_error(error) })?;
            Ok(Self::from_loaded(loaded, std::path::absolute(&path)?.with_file_name("")))
        })
    }

    #[staticmethod]
    fn parse_ron(py: Python, text: &str, directory: PathBuf) -> PyResult<Self> {
        run_task(py, || Ok(Self::from_loaded(formats::parse_ron(text, &directory).map_err(to_scene_error)?, directory)))
    }

    fn get_load_warnings(&self) -> Vec<String> {
        self.source.iter().flat_map(|source| source.warnings.clone()).collect()
    }

    fn get_field<'py>(&mut self, py: Python<'py>, path: &str) -> PyResult<Bound<'py, PyAny>> {
        catch_panic(|| Access::Read.apply_to_scene(&mut self.scene, path)?.to_python(py))
    }

    fn get_object_count(&self) -> usize {
        self.scene.objects.len()
    }

    fn set_field(&mut self, py: Python, path: &str, value: &Bound<PyAny>) -> PyResult<()> {
        let value = Value::from_python(value).map_err(|error| error.with_prefix(path))?;
        Worker { thread_count: Some(1), ..Worker::default() }.run_task(py, || {
            let previous_time = self.scene.render.time;
            self.write_field(path, &value)?;
            if self.source.is_some() {
                self.edits.retain(|(edited_path, _)| edited_path != path);
                self.edits.push((path.into(), value));
            }
            if self.scene.render.time == previous_time { Ok(()) } else { self.reload_animated_source() }
        })
    }

    /// Returns the warnings of the compilation.
    fn compile(&mut self, py: Python, threads: Option<usize>) -> PyResult<Vec<String>> {
        let worker = Worker { thread_count: threads, ..Worker::default() };
        worker.run_task(py, || Ok(self.update_compilation()?.compiled.warnings().to_vec()))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        run_task(py, || save_scene(self.scene.clone(), &self.array_files, &path))
    }
}

impl Scene {
    fn from_loaded(mut loaded: Loaded, directory: PathBuf) -> Self {
        Self { scene: mem::take(&mut loaded.scene), directory, source: Some(loaded), ..Self::default() }
    }

    fn write_field(&mut self, path: &str, value: &Value) -> PyResult<()> {
        let resolver = FileResolver { directory: &self.directory, array_files: Default::default() };
        Access::Write(value, &resolver).apply_to_scene(&mut self.scene, path)?;
        self.array_files.extend(resolver.array_files.into_inner());
        if !self.array_files.is_empty() {
            let used_files: HashSet<&Path> = self.scene.files_mut().into_iter().map(|file| file.as_path()).collect();
            self.array_files.retain(|file| used_files.contains(&**file));
        }
        if !is_setting_or_light(path) {
            self.compilation = None;
        }
        Ok(())
    }

    /// Imports a file whose properties depend on the time again, and repeats the edits.
    fn reload_animated_source(&mut self) -> PyResult<()> {
        let Some(source) = &mut self.source else { return Ok(()) };
        let time = self.scene.render.time;
        mem::swap(&mut source.scene, &mut self.scene);
        let is_reloaded = source.set_time(time);
        mem::swap(&mut source.scene, &mut self.scene);
        if is_reloaded.map_err(to_scene_error)? {
            self.compilation = None;
            self.compiler = FrameCompiler::default();
            self.edits.clone().iter().try_for_each(|(path, value)| self.write_field(path, value))?;
        }
        Ok(())
    }

    /// Compiles whatever has changed since the previous call.
    pub fn update_compilation(&mut self) -> PyResult<&Compilation> {
        let outline = create_outline(&mut self.scene);
        outline.validate().map_err(|invalid| self.convert_error(invalid))?;
        // The previous compilation is dropped first, because the compiler reuses only buffers that it alone owns.
        let reusable =
            self.compilation.take().filter(|previous| previous.outline.find_recompilation(&outline).is_none());
        let compiled = match reusable {
            Some(previous) => previous.compiled,
            None => {
                self.check_new_files_exist()?;
                self.compiler.compile_incrementally(&self.scene).map_err(|error| self.convert_error(error))?
            }
        };
        Ok(self.compilation.insert(Compilation { outline, compiled }))
    }

    /// Compilation only warns of a missing texture, because loading has checked those that the user named.
    fn check_new_files_exist(&mut self) -> PyResult<()> {
        let loaded_files: HashSet<_> = self.source.iter().flat_map(|source| &source.files).collect();
        match self.scene.files_mut().into_iter().find(|file| !loaded_files.contains(&**file) && !file.exists()) {
            Some(file) => Err(FileError::new_err(format!("{} does not exist", file.display()))),
            None => Ok(()),
        }
    }

    /// Positions in the scene file are reported only while the scene is unedited.
    pub fn convert_error(&self, error: impl Into<render::Error>) -> PyErr {
        convert_render_error(error, self.source.as_ref().filter(|_| self.edits.is_empty()))
    }
}

fn create_outline(scene: &mut scene::Scene) -> scene::Scene {
    let mut meshes = Vec::new();
    visit_inline_meshes(&mut scene.objects, &mut |mesh| meshes.push(mem::take(mesh)));
    let outline = scene.clone();
    let mut meshes = meshes.into_iter();
    visit_inline_meshes(&mut scene.objects, &mut |mesh| *mesh = meshes.next().unwrap_or_default());
    outline
}

fn visit_inline_meshes(objects: &mut [Object], visit: &mut dyn FnMut(&mut Triangles)) {
    for object in objects {
        match &mut object.shape {
            Shape::Triangles(mesh) => visit(mesh),
            Shape::Group(group) => visit_inline_meshes(&mut group.objects, visit),
            _ => {}
        }
    }
}
