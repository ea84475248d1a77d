//! File access, path resolution and the error type of asset readers.

use std::fs;
use std::path::{Path, PathBuf};

use super::file_search::find_file;

/// Why a mesh, a grid or a glTF file could not be read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct AssetError {
    /// The file that could not be read.
    pub path: PathBuf,
    /// The cause, with its position in the file if known.
    pub cause: String,
}

impl AssetError {
    pub(super) fn new(path: &Path, cause: impl Into<String>) -> Self {
        Self { path: path.to_owned(), cause: cause.into() }
    }
}

/// A parsed value, or an error message to which the caller adds the file name.
pub(super) type ParseResult<T> = Result<T, String>;

pub(super) fn get_lowercase_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub(super) fn read_regular_file(path: &Path) -> ParseResult<Vec<u8>> {
    let format_read_error = |error| format!("cannot be read: {error}");
    // Reading a pipe or a device might never finish.
    if !fs::metadata(path).map_err(format_read_error)?.is_file() {
        return Err("is not a regular file".to_owned());
    }
    fs::read(path).map_err(format_read_error)
}

/// Quotes the first `MAX_CHAR_COUNT` characters of `text` for a message, with control characters replaced by spaces.
pub(super) fn quote_excerpt(text: &str) -> String {
    const MAX_CHAR_COUNT: usize = 60;
    let excerpt: String = text.chars().take(MAX_CHAR_COUNT).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("`{excerpt}{}`", if text.chars().nth(MAX_CHAR_COUNT).is_some() { "..." } else { "" })
}

/// Resolves `path`, as written in a scene file, against `directory`. Backslashes are separators on every platform. If
/// it does not exist, a file whose path differs only in letter case and Unicode form replaces it.
pub(super) fn resolve_path(directory: &Path, path: &Path) -> PathBuf {
    let path = match path.to_str() {
        Some(text) if path.is_relative() => text.replace('\\', "/").into(),
        _ => path.to_owned(),
    };
    let exact_path = directory.join(&path);
    if exact_path.exists() { exact_path } else { find_file(directory, &path).unwrap_or(exact_path) }
}
