//! Pairs the images of two directories by name.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use super::Error;
use crate::imaging::{self, Format};

/// Returns the sorted names of the images in either directory, without hidden files and subdirectories.
///
/// A name in only one directory is included, so that the missing image causes an error when it is read.
///
/// ```no_run
/// use std::path::Path;
/// use tidelight::imaging::compare::{Comparison, image_names};
///
/// let tests = Path::new("renders");
/// let references = Path::new("references");
/// for name in image_names(tests, references)? {
///     let comparison = Comparison::of_files(tests.join(&name), references.join(&name))?;
///     println!("{}: {}", name.display(), comparison.diagnosis);
/// }
/// # Ok::<(), tidelight::imaging::compare::Error>(())
/// ```
pub fn image_names(tests: &Path, references: &Path) -> Result<Vec<OsString>, Error> {
    let mut names = BTreeSet::new();
    for directory in [tests, references] {
        let make_read_error = |error| imaging::Error::from_read_failure(directory, error);
        for entry in directory.read_dir().map_err(make_read_error)? {
            let entry = entry.map_err(make_read_error)?;
            let name = entry.file_name();
            let path = entry.path();
            if has_image_extension(&path) && !path.is_dir() && !name.as_encoded_bytes().starts_with(b".") {
                names.insert(name);
            }
        }
    }
    if names.is_empty() {
        return Err(Error::NoImages([tests.to_owned(), references.to_owned()]));
    }
    Ok(names.into_iter().collect())
}

/// Includes formats that cannot be read, so that such a file causes an image error instead of being overlooked.
pub fn has_image_extension(path: &Path) -> bool {
    const OTHER_EXTENSIONS: [&str; 7] = ["dng", "dpx", "heic", "jp2", "jxl", "psd", "tx"];
    let is_extension = |other: &&str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(other));
    Format::of_path(path).is_some()
        || image::ImageFormat::from_path(path).is_ok()
        || OTHER_EXTENSIONS.iter().any(is_extension)
}
