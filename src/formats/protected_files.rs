//! The guard that keeps a command from writing over its inputs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::error::Error;
use crate::imaging::resolve_symlinks;

/// Files that must not be written, under any spelling of their paths or through any link.
///
/// A file that does not exist is protected too, because an image written there would become a texture of the scene.
///
/// ```
/// use tidelight::formats::{LoadOptions, ProtectedFiles, load};
///
/// let loaded = load("scenes/pool.ron", &LoadOptions::default())?;
/// let protected_files = ProtectedFiles::new(loaded.list_referenced_files());
/// assert!(protected_files.check_output("scenes/../scenes/pool.ron").is_err());
/// assert!(protected_files.check_output("pool.png").is_ok());
/// # Ok::<(), tidelight::formats::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ProtectedFiles(HashSet<FileKey>);

impl ProtectedFiles {
    /// Protects the files at `paths`.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(paths.into_iter().flat_map(|path| compute_file_keys(path.as_ref())).collect())
    }

    /// Returns whether `path` names a protected file.
    pub fn contains(&self, path: impl AsRef<Path>) -> bool {
        compute_file_keys(path.as_ref()).any(|key| self.0.contains(&key))
    }

    /// Returns an error if `output` names a protected file.
    pub fn check_output(&self, output: impl AsRef<Path>) -> Result<(), Error> {
        let output = output.as_ref();
        if self.contains(output) {
            let cause = "it is one of the files being read, or one of them refers to it";
            return Err(Error::new(format!("cannot write {}: {cause}", output.display())));
        }
        Ok(())
    }
}

/// Two paths name the same file if they share a key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum FileKey {
    CanonicalPath(PathBuf),
    /// Identifies hard links, bind mounts and names that differ in letter case on a case-insensitive file system.
    #[cfg(unix)]
    Inode {
        device: u64,
        number: u64,
    },
}

fn compute_file_keys(path: &Path) -> impl Iterator<Item = FileKey> + use<> {
    let inode = cfg_select! {
        unix => {{
            use std::os::unix::fs::MetadataExt;
            path.metadata().ok().map(|metadata| FileKey::Inode { device: metadata.dev(), number: metadata.ino() })
        }}
        _ => None,
    };
    let canonical_path = path.canonicalize().ok().or_else(|| canonicalize_missing_file(path));
    canonical_path.map(FileKey::CanonicalPath).into_iter().chain(inode)
}

/// Returns the canonical path that a file created at `path` would have, or `None` if its directory does not exist.
fn canonicalize_missing_file(path: &Path) -> Option<PathBuf> {
    let target = std::path::absolute(resolve_symlinks(path).ok()?).ok()?;
    Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?))
}
