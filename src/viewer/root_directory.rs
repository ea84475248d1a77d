//! The directory to which the page's file access is confined.

use std::collections::VecDeque;
use std::io;
use std::path::{Component, Path, PathBuf};

use axum::http::StatusCode;
use serde::Serialize;

use super::http_error::{HttpError, HttpResult};
use crate::imaging::Format;
use crate::scene::limits::MAX_DIRECTORY_ENTRIES;

const SCENE_EXTENSIONS: [&str; 7] = ["ron", "xml", "gltf", "glb", "obj", "ply", "stl"];
/// Directories that build tools fill with thousands of files.
const IGNORED_DIRECTORIES: [&str; 2] = ["target", "node_modules"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileKind {
    Scene,
    Image,
}

impl FileKind {
    fn from_path(path: &Path) -> Option<Self> {
        let is_scene = |extension: &str| SCENE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        let scene = is_scene(path.extension()?.to_str()?).then_some(Self::Scene);
        scene.or(Format::of_path(path).map(|_| Self::Image))
    }
}

/// Paths relative to the root directory, with forward slashes.
#[derive(Default, Serialize)]
pub(super) struct FileListing {
    scenes: Vec<String>,
    images: Vec<String>,
    /// Whether `MAX_DIRECTORY_ENTRIES` was reached, so that the deepest entries are missing.
    is_truncated: bool,
}

#[derive(Clone)]
pub(super) struct RootDirectory {
    path: PathBuf,
}

impl RootDirectory {
    /// Returns `path` if it is a directory; otherwise its parent, and the scene's file name.
    pub fn from_path(path: &Path) -> io::Result<(Self, Option<String>)> {
        let mut root = path.canonicalize()?;
        if root.is_dir() {
            return Ok((Self { path: root }, None));
        }
        let name = root
            .file_name()
            .and_then(|name| name.to_str())
            .filter(|_| FileKind::from_path(&root) == Some(FileKind::Scene));
        let make_extension_error =
            || io::Error::other(format!("a scene's name must end in .{}", SCENE_EXTENSIONS.join(", .")));
        let name = name.ok_or_else(make_extension_error)?.to_owned();
        root.pop();
        Ok((Self { path: root }, Some(name)))
    }

    /// Returns the canonical path of `name` if, after resolving symlinks, it is a file of `kind` under the root.
    pub fn resolve_file(&self, name: &str, kind: FileKind) -> HttpResult<PathBuf> {
        let noun = if kind == FileKind::Scene { "a scene" } else { "an image" };
        let make_forbidden_error = || HttpError::forbidden(format!("{name} is not {noun} in the viewer's directory"));
        let has_only_normal_components =
            Path::new(name).components().all(|component| matches!(component, Component::Normal(_)));
        if !has_only_normal_components || FileKind::from_path(Path::new(name)) != Some(kind) {
            return Err(make_forbidden_error());
        }
        let make_not_found_error = |error| HttpError::new(StatusCode::NOT_FOUND, format!("{name}: {error}"));
        let path = self.path.join(name).canonicalize().map_err(make_not_found_error)?;
        let is_allowed = path.starts_with(&self.path) && FileKind::from_path(&path) == Some(kind) && path.is_file();
        is_allowed.then_some(path).ok_or_else(make_forbidden_error)
    }

    /// Returns `text` with paths under the root made relative.
    pub fn strip_root_prefix(&self, text: &str) -> String {
        match self.path.parent() {
            Some(_) => text.replace(&format!("{}{}", self.path.display(), std::path::MAIN_SEPARATOR), ""),
            None => text.to_owned(),
        }
    }

    /// Lists scenes and images breadth first. Skips hidden files and symlinks to directories.
    pub fn list_files(&self) -> FileListing {
        let mut listing = FileListing::default();
        let mut pending_directories = VecDeque::from([String::new()]);
        let mut entry_count = 0;
        while let Some(prefix) = pending_directories.pop_front() {
            let entries = self.path.join(&prefix).read_dir().into_iter().flatten().flatten();
            let mut entries: Vec<_> = entries.take(MAX_DIRECTORY_ENTRIES - entry_count).collect();
            entries.sort_by_cached_key(|entry| entry.file_name().to_ascii_lowercase());
            entry_count += entries.len();
            for entry in entries {
                let Ok(file_name) = entry.file_name().into_string() else { continue };
                if file_name.starts_with('.') || IGNORED_DIRECTORIES.contains(&file_name.as_str()) {
                    continue;
                }
                let name = format!("{prefix}{file_name}");
                match FileKind::from_path(Path::new(&name)).filter(|&kind| self.resolve_file(&name, kind).is_ok()) {
                    Some(FileKind::Scene) => listing.scenes.push(name),
                    Some(FileKind::Image) => listing.images.push(name),
                    None if entry.file_type().is_ok_and(|file_type| file_type.is_dir()) => {
                        pending_directories.push_back(name + "/")
                    }
                    None => {}
                }
            }
        }
        FileListing { is_truncated: entry_count == MAX_DIRECTORY_ENTRIES, ..listing }
    }
}
