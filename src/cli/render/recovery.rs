//! Saves files in another directory when their own cannot be written.

use std::env;
use std::path::{Path, PathBuf};

use miette::{Report, Result, miette};

const DIRECTORY_PREFIX: &str = "tidelight-recovered-";

/// A new directory, so that nothing in it is overwritten. It is created by the first write that succeeds.
#[derive(Default)]
pub struct RecoveryDirectory(Option<PathBuf>);

impl RecoveryDirectory {
    /// Calls `write_file` with a path that has the file name of `failed_path`. Returns `error`, the failure to write
    /// `failed_path`, extended by the path that was written instead, if any.
    pub fn recover_file(
        &mut self,
        failed_path: &Path,
        error: Report,
        write_file: impl FnMut(&Path) -> Result<()>,
    ) -> Report {
        match self.write_in_any_directory(failed_path, write_file) {
            Some(path) => miette!("{error}; saved as {} instead", path.display()),
            None => error,
        }
    }

    fn write_in_any_directory(
        &mut self,
        failed_path: &Path,
        mut write_file: impl FnMut(&Path) -> Result<()>,
    ) -> Option<PathBuf> {
        let file_name = failed_path.file_name()?;
        let mut write_in = |directory: &Path| Some(directory.join(file_name)).filter(|path| write_file(path).is_ok());
        if let Some(path) = self.0.as_deref().and_then(&mut write_in) {
            return Some(path);
        }
        [env::current_dir().ok(), env::home_dir(), Some(env::temp_dir())].into_iter().flatten().find_map(|parent| {
            let directory = tempfile::Builder::new().prefix(DIRECTORY_PREFIX).tempdir_in(parent).ok()?;
            let path = write_in(directory.path())?;
            self.0 = Some(directory.keep());
            Some(path)
        })
    }
}
