//! Writes a file under the first unused numbered name, such as `pool-003.png`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::imaging::{self, Output};
use crate::viewer::http_error::{HttpError, HttpResult};

/// Calls `write` with a temporary output, and moves the result next to `scene`. The move never replaces a file, so
/// concurrent saves get distinct names.
pub(crate) fn write_numbered_image(
    scene: &Path,
    extension: &str,
    write: impl FnOnce(&Output) -> Result<(), imaging::Error>,
) -> HttpResult<PathBuf> {
    let create_error = |cause: &dyn std::fmt::Display| {
        HttpError::internal_server_error(format!("cannot save an image beside the scene: {cause}"))
    };
    let temp_directory = tempfile::tempdir_in(scene.with_file_name("")).map_err(|error| create_error(&error.kind()))?;
    let image_path = temp_directory.path().join(format!("image.{extension}"));
    Output::create(&image_path).and_then(|output| write(&output)).map_err(|error| create_error(&error.fault))?;
    let mut temp_path = TempPath::try_from_path(image_path).map_err(|error| create_error(&error))?;
    let stem = scene.file_stem().unwrap_or_default().to_string_lossy();
    for number in 1..=u16::MAX {
        let path = scene.with_file_name(format!("{stem}-{number:03}.{extension}"));
        match temp_path.persist_noclobber(&path) {
            Ok(()) => return Ok(path),
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => temp_path = failure.path,
            Err(failure) => return Err(create_error(&failure.error)),
        }
    }
    Err(create_error(&"every numbered name is in use"))
}
