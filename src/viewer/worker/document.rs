//! An open scene: the contents of its file, and the page's edits.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme};

use super::camera_pose;
use super::controls::{self, ControlValues};
use super::overrides::has_extension;
use crate::formats::{self, LoadOptions, Loaded, ron};
use crate::imaging::write_atomically;
use crate::render::{CompileError, CompiledScene};
use crate::scene::limits::{MAX_SCENE_FILE_BYTES, MAX_VIEWER_PIXELS};
use crate::scene::{Camera, Recompilation, Scene};
use crate::viewer::http_error::{HttpError, HttpResult};

const WRITE_CONFLICT_MESSAGE: &str = "the file has changed since it was last read, so it was not written";

/// A parsed scene file whose assets are not loaded yet.
pub(crate) struct ParsedSceneFile {
    loaded: Loaded,
    /// The bytes of a RON file, read before parsing so that any later edit is detected.
    source: Option<Vec<u8>>,
}

impl ParsedSceneFile {
    pub fn from_path(path: &Path, options: &LoadOptions) -> Result<Self, String> {
        let source = has_extension(path, "ron").then(|| read_source(path).ok()).flatten();
        Ok(Self { loaded: formats::load(path, options).map_err(|error| format_diagnostic(&error))?, source })
    }

    /// Returns the scene file and the files that it references.
    pub fn files(&self) -> &[PathBuf] {
        &self.loaded.files
    }

    pub fn is_ron(&self) -> bool {
        self.source.is_some()
    }

    fn compile_scene(&self, scene: &Scene) -> Result<Arc<CompiledScene>, String> {
        CompiledScene::new(scene).map(Arc::new).map_err(|error| match error {
            CompileError::Invalid(invalid) => format_diagnostic(&self.loaded.explain(&invalid)),
            CompileError::File(cause) if let Some(located) = self.loaded.locate_asset_error(&*cause) => {
                format_diagnostic(&located)
            }
            other => format_diagnostic(&*miette::Report::from_err(other)),
        })
    }
}

fn read_source(path: &Path) -> io::Result<Vec<u8>> {
    match path.metadata()?.len() {
        0..=MAX_SCENE_FILE_BYTES => std::fs::read(path),
        _ => Err(io::ErrorKind::FileTooLarge.into()),
    }
}

/// Returns the error message followed by the source lines around its span.
fn format_diagnostic(error: &dyn Diagnostic) -> String {
    let mut text = String::new();
    let theme = GraphicalTheme::unicode_nocolor();
    _ = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).render_report(&mut text, error);
    text.trim_start().trim_start_matches('×').trim().to_owned()
}

pub(crate) struct SceneDocument {
    parsed_file: ParsedSceneFile,
    /// The file's scene, with a look-at camera and a size within `MAX_VIEWER_PIXELS`.
    original_scene: Scene,
    /// `original_scene` with the page's edits.
    pub scene: Scene,
    pub compiled_scene: Arc<CompiledScene>,
    /// The scene that `compiled_scene` was built from.
    compiled_source: Arc<Scene>,
    pub warnings: Vec<String>,
}

fn is_within_pixel_limit(size: [u32; 2]) -> bool {
    u64::from(size[0]) * u64::from(size[1]) <= MAX_VIEWER_PIXELS
}

impl SceneDocument {
    /// Keeps the edits of the `previous` document, except in fields that the file changed too. Reuses its compiled
    /// scene if no asset changed and no recompilation is required.
    pub fn new(parsed_file: ParsedSceneFile, previous: Option<&Self>, assets_changed: bool) -> Result<Self, String> {
        let mut original_scene = parsed_file.loaded.scene.clone();
        let reusable = previous.filter(|previous| {
            let recompilation = previous.parsed_file.loaded.scene.find_recompilation(&original_scene);
            !assets_changed && recompilation != Some(Recompilation::Contents)
        });
        let compiled_scene = match reusable {
            Some(previous) => previous.compiled_scene.clone(),
            None => parsed_file.compile_scene(&original_scene)?,
        };
        let mut warnings = [&parsed_file.loaded.warnings[..], &compiled_scene.warnings].concat();
        while !is_within_pixel_limit(original_scene.film.size) {
            original_scene.film.size = original_scene.film.size.map(|side| side.div_ceil(2));
        }
        if original_scene.film.size != parsed_file.loaded.scene.film.size {
            warnings.push(format!("film.size was reduced: the viewer shows at most {MAX_VIEWER_PIXELS} pixels"));
        }
        camera_pose::matrix_to_look_at(&mut original_scene, &compiled_scene);
        let compiled_source =
            reusable.map_or_else(|| Arc::new(original_scene.clone()), |previous| previous.compiled_source.clone());
        let mut document = Self {
            parsed_file,
            scene: original_scene.clone(),
            original_scene,
            compiled_scene,
            compiled_source,
            warnings,
        };
        if let Some(previous) = previous {
            let edits = controls::find_non_conflicting_edits(
                &previous.original_scene,
                &previous.scene,
                &document.original_scene,
            );
            document.restore_edits(edits);
        }
        Ok(document)
    }

    /// Applies `edits`. Each one that has become invalid, such as an aperture on a fisheye camera, is dropped with a
    /// warning.
    fn restore_edits(&mut self, edits: ControlValues) {
        if self.apply_changes(&edits).is_ok() {
            return;
        }
        for (path, value) in edits {
            if let Err(error) = self.apply_changes(&[(path.clone(), value)].into()) {
                self.warnings.push(format!("the unsaved change to {path} was dropped: {}", error.message));
            }
        }
    }

    /// Returns whether `parsed_file` has the same RON source as this document.
    pub fn has_same_source(&self, parsed_file: &ParsedSceneFile) -> bool {
        parsed_file.is_ron() && parsed_file.source == self.parsed_file.source
    }

    /// Applies all of `values` or none, and returns the previous scene.
    pub fn apply_changes(&mut self, values: &ControlValues) -> HttpResult<Scene> {
        let mut scene = self.scene.clone();
        controls::write_values(&mut scene, values)?;
        let get_pose = |camera: &Camera| [camera.position, camera.target, camera.up];
        if get_pose(&scene.camera) != get_pose(&self.scene.camera) {
            Camera { matrix: None, ..scene.camera.clone() }.validate("camera").map_err(HttpError::bad_request)?;
            camera_pose::look_at_to_matrix(&mut scene.camera);
        }
        scene.validate().map_err(HttpError::bad_request)?;
        if !is_within_pixel_limit(scene.film.size) {
            return Err(HttpError::bad_request(format!(
                "film.size: the viewer shows at most {MAX_VIEWER_PIXELS} pixels"
            )));
        }
        Ok(std::mem::replace(&mut self.scene, scene))
    }

    /// Discards the page's edits, and returns the previous scene.
    pub fn revert_changes(&mut self) -> Scene {
        std::mem::replace(&mut self.scene, self.original_scene.clone())
    }

    /// Recompiles the scene if the edits require it. With `is_preview`, a stale fog extent or water mesh is tolerated.
    pub fn recompile_if_stale(&mut self, is_preview: bool) -> Result<(), String> {
        let is_stale = match self.compiled_source.find_recompilation(&self.scene) {
            Some(Recompilation::Contents) => true,
            Some(Recompilation::FogExtent | Recompilation::WaterDetail) => !is_preview,
            None => false,
        };
        if is_stale {
            self.compiled_scene = self.parsed_file.compile_scene(&self.scene)?;
            self.compiled_source = Arc::new(self.scene.clone());
        }
        Ok(())
    }

    pub fn can_save(&self) -> bool {
        self.parsed_file.is_ron()
    }

    /// Returns the paths of the fields that the page has changed.
    pub fn list_edited_fields(&self) -> Vec<&'static str> {
        controls::list_changed_paths(&self.original_scene, &self.scene)
    }

    /// Returns the film size without the page's edits.
    pub fn get_original_size(&self) -> [u32; 2] {
        self.original_scene.film.size
    }

    pub fn has_unsaved_changes(&self) -> bool {
        controls::collect_changes_to_save(&self.original_scene, &self.scene).is_ok_and(|changes| !changes.is_empty())
    }

    /// Writes the camera and photon settings to `path`. Fails if the file has changed since it was read.
    pub fn save_changes(&mut self, path: &Path) -> HttpResult<()> {
        let source = self.parsed_file.source.as_deref();
        let source =
            source.ok_or_else(|| HttpError::conflict("only RON scenes can be saved to; see `tidelight convert`"))?;
        let text = str::from_utf8(source).map_err(|_| HttpError::conflict("the file is not UTF-8 text"))?;
        // Compare with the literal text, so that a default camera that loading added is written in full.
        let changes = ron::from_str(text)
            .and_then(|literal_scene| controls::collect_changes_to_save(&literal_scene, &self.scene));
        let edited = changes.and_then(|changes| ron::edit(text, &changes)).map_err(HttpError::internal_server_error)?;
        let mut is_unchanged = true;
        let result = write_atomically(path, |writer| {
            writer.write_all(edited.as_bytes())?;
            // Checking just before the rename minimises the window for a concurrent write.
            is_unchanged = read_source(path)? == source;
            if is_unchanged { Ok(()) } else { Err(io::Error::other(WRITE_CONFLICT_MESSAGE)) }
        });
        result.map_err(|error| {
            if is_unchanged { HttpError::internal_server_error(error) } else { HttpError::conflict(error) }
        })?;
        self.parsed_file.source = Some(edited.into());
        self.original_scene.camera = self.scene.camera.clone();
        self.original_scene.photons = self.scene.photons.clone();
        Ok(())
    }
}
