//! Atomic file replacement: a reader sees either the complete old file or the complete new one.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Linux's limit on consecutive symbolic links.
const MAX_SYMLINK_DEPTH: usize = 40;
const BUFFER_BYTES: usize = 1 << 16;

/// Calls `write_contents` on a temporary file in the directory of `path`, then renames that file to `path`.
///
/// On any failure, including a full disk, the old file is unchanged and the temporary file is removed. Symbolic links
/// are followed, not replaced. The permissions of an existing file are preserved.
///
/// ```
/// use std::io::Write;
///
/// # let directory = tempfile::tempdir()?;
/// let path = directory.path().join("notes.txt");
/// tidelight::imaging::write_atomically(&path, |writer| writer.write_all(b"whole"))?;
/// assert_eq!(std::fs::read(&path)?, b"whole");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn write_atomically(
    path: impl AsRef<Path>,
    write_contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> io::Result<()> {
    let target = resolve_symlinks(path.as_ref())?;
    let (file, temp_file) = create_temp_file(&target)?.into_parts();
    let mut writer = BufWriter::with_capacity(BUFFER_BYTES, file);
    write_contents(&mut writer)?;
    writer.flush()?;
    drop(writer);
    temp_file.persist(&target).map_err(|persist_error| persist_error.error)
}

/// Like [`write_atomically`], and the new file survives a power failure once this returns.
pub(crate) fn write_durably(
    path: &Path,
    write_contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> io::Result<()> {
    write_atomically(path, |writer| {
        write_contents(writer)?;
        writer.flush()?;
        // Without this, a power failure could persist the rename but not the data.
        writer.get_ref().sync_data()
    })?;
    // Persists the rename. Errors are ignored, because not every platform and file system can sync a directory.
    File::open(get_parent_directory(&resolve_symlinks(path)?)).and_then(|directory| directory.sync_all()).ok();
    Ok(())
}

/// Checks that [`write_atomically`] can write `path`, without modifying it.
pub fn check_writable(path: impl AsRef<Path>) -> io::Result<()> {
    create_temp_file(&resolve_symlinks(path.as_ref())?).map(drop)
}

/// Unlike `canonicalize`, this accepts a link to a file that does not exist yet.
pub(crate) fn resolve_symlinks(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMLINK_DEPTH {
        match fs::read_link(&path) {
            Ok(next) => path = path.with_file_name(next),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

fn get_parent_directory(path: &Path) -> &Path {
    path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn create_temp_file(target: &Path) -> io::Result<NamedTempFile> {
    let permissions = match fs::metadata(target) {
        Ok(metadata) if metadata.is_dir() => return Err(io::Error::other("it is a directory")),
        Ok(metadata) if !metadata.is_file() => return Err(io::Error::other("it is not a regular file")),
        Ok(metadata) => {
            // Checks write permission, which a rename would ignore.
            File::options().append(true).open(target)?;
            Some(metadata.permissions())
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let directory = get_parent_directory(target);
    if !directory.is_dir() {
        return Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no directory {}", directory.display())));
    }
    // Uses `File::create_new` because tempfile's default permissions allow only the owner to read.
    let temp_file = tempfile::Builder::new().prefix(".tidelight-").make_in(directory, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        // Errors are ignored, because some file systems do not support permissions.
        temp_file.as_file().set_permissions(permissions).ok();
    }
    Ok(temp_file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failed_write_leaves_only_the_old_file() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a");
        fs::write(&path, "old").unwrap();
        let result = write_atomically(&path, |writer| {
            writer.write_all(&[0; 3 * BUFFER_BYTES])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(result.unwrap_err().kind(), io::ErrorKind::StorageFull);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }

    #[test]
    fn check_writable_creates_no_file_and_reports_the_cause() {
        let directory = tempfile::tempdir().unwrap();
        check_writable(directory.path().join("a")).unwrap();
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);
        assert!(check_writable(directory.path()).unwrap_err().to_string().contains("is a directory"));
        assert!(check_writable(directory.path().join("b/a")).unwrap_err().to_string().contains("no directory"));
    }

    #[cfg(unix)]
    #[test]
    fn write_preserves_symlinks_and_permissions() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let directory = tempfile::tempdir().unwrap();
        let [link, target, regular_file, cycle] =
            ["link", "target", "plain", "cycle"].map(|name| directory.path().join(name));
        let get_mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        symlink("target", &link).unwrap();
        fs::write(&regular_file, "").unwrap();
        write_atomically(&link, |writer| writer.write_all(b"first")).unwrap();
        assert_eq!(get_mode(&target), get_mode(&regular_file));

        fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
        write_atomically(&link, |writer| writer.write_all(b"second")).unwrap();
        assert!(link.is_symlink());
        assert_eq!((fs::read(&target).unwrap(), get_mode(&target)), (b"second".to_vec(), 0o640));

        symlink("cycle", &cycle).unwrap();
        assert!(check_writable(&cycle).is_err());
    }
}
