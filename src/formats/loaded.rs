//! A loaded scene, and the mapping from its field paths to positions in its source files.

use std::path::PathBuf;

use super::error::{Error, SourceFile, SourceSpan};
use super::ron;
use crate::scene::{Invalid, Object, Scene};

/// A valid scene with its warnings and source files.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The scene, with every path in it resolved.
    pub scene: Scene,
    /// What was ignored, replaced or added. Each warning names its file.
    pub warnings: Vec<String>,
    /// The scene file, the files it includes and the files it references, without duplicates.
    pub files: Vec<PathBuf>,
    /// Files that the source names, which the scene may not use.
    pub(super) declared_files: Vec<DeclaredFile>,
    pub(super) source_map: SourceMap,
    /// The `--set` assignments that were applied.
    pub(super) overrides: Vec<String>,
    pub(super) explicit_fields: ExplicitFields,
}

/// A file that a Mitsuba element names, or that the scene named before its overrides.
#[derive(Clone, Debug)]
pub(super) struct DeclaredFile {
    pub path: PathBuf,
    /// The position of a Mitsuba property.
    pub span: Option<SourceSpan>,
    pub is_texture: bool,
}

/// Maps a field path such as `objects[2].shape` to its source text.
#[derive(Clone, Debug)]
pub(super) enum SourceMap {
    /// The text is parsed again when a path is looked up.
    Ron(SourceFile),
    /// Field paths, each with the span of the XML element that it was created from.
    ElementSpans(Vec<(String, SourceSpan)>),
}

impl Loaded {
    pub(super) fn new(scene: Scene, source_map: SourceMap) -> Self {
        Self {
            scene,
            warnings: Vec::new(),
            files: Vec::new(),
            declared_files: Vec::new(),
            source_map,
            overrides: Vec::new(),
            explicit_fields: ExplicitFields { has_camera: true, has_lights: true },
        }
    }

    /// Returns a validation error with its file, line and column, or with the assignment that caused it.
    pub fn explain(&self, invalid: &Invalid) -> Error {
        let contains_error = |path: &str| {
            invalid.path.strip_prefix(path.trim()).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let is_cause = |assignment: &&String| {
            assignment.split('=').next().is_some_and(|path| contains_error(&self.to_indexed_path(path.trim())))
        };
        if let Some(assignment) = self.overrides.iter().rfind(is_cause) {
            return Error::new(format!("--set {assignment}: {invalid}"));
        }
        match &self.source_map {
            SourceMap::Ron(source) => source.create_error(ron::find_value_span(source.text(), &invalid.path), invalid),
            SourceMap::ElementSpans(spans) => {
                let innermost =
                    spans.iter().filter(|(path, _)| contains_error(path)).max_by_key(|(path, _)| path.len());
                match (innermost, self.files.first()) {
                    (Some((_, span)), _) => span.create_error(invalid),
                    (None, Some(file)) => Error::in_file(file, invalid),
                    (None, None) => Error::new(invalid),
                }
            }
        }
    }

    /// Returns a `--set` path with `objects.NAME` replaced by `objects[INDEX]`, the form that validation errors use.
    fn to_indexed_path(&self, path: &str) -> String {
        let replace_name = |(index, object): (usize, &Object)| {
            let rest = path.strip_prefix("objects.")?.strip_prefix(object.name.as_deref()?)?;
            (rest.is_empty() || rest.starts_with('.')).then(|| format!("objects[{index}]{rest}"))
        };
        self.scene.objects.iter().enumerate().find_map(replace_name).unwrap_or_else(|| path.to_owned())
    }
}

/// Which top-level fields the scene file contains.
#[derive(Clone, Copy, Debug)]
pub(super) struct ExplicitFields {
    pub has_camera: bool,
    pub has_lights: bool,
}
