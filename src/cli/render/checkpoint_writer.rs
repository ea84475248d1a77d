//! Manages a render's checkpoint file. No file is accessed until a checkpoint is needed.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use miette::{IntoDiagnostic, Result, ensure, miette};
use tidelight::imaging::{Format, check_writable};
use tidelight::render::{Checkpoint, Fingerprint, Session};
use tidelight::scene::Scene;

use crate::cli::outputs::is_same_file;
use crate::cli::terminal;

pub struct CheckpointWriter {
    path: PathBuf,
    /// The time at which loading of the scene's files started.
    loaded_at: SystemTime,
    fingerprint: Option<Fingerprint>,
    /// The version of the file at `path` that this render last wrote, or resumed from.
    own_version: Option<FileVersion>,
}

/// Changes whenever a file is replaced.
#[derive(Clone, Copy, PartialEq)]
struct FileVersion {
    byte_count: u64,
    modified: Option<SystemTime>,
}

fn read_file_version(path: &Path) -> Option<FileVersion> {
    let metadata = fs::metadata(path).ok()?;
    Some(FileVersion { byte_count: metadata.len(), modified: metadata.modified().ok() })
}

/// Returns the first of `path`, `path.2`, `path.3` and so on that does not exist.
fn find_unused_path(path: &Path) -> PathBuf {
    let mut candidate = path.to_owned();
    let mut number = 1_u64;
    while candidate.symlink_metadata().is_ok() {
        number += 1;
        candidate = path.with_added_extension(number.to_string());
    }
    candidate
}

impl CheckpointWriter {
    pub fn new(path: PathBuf, loaded_at: SystemTime) -> Self {
        Self { path, loaded_at, fingerprint: None, own_version: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Checks before rendering that an explicitly requested checkpoint can be written, and computes the fingerprint.
    pub fn validate_path(&mut self, scene: &Scene) -> Result<()> {
        let path = self.path.display();
        ensure!(Format::of_path(&self.path).is_none(), "{path}: a checkpoint cannot have the name of an image");
        check_writable(&self.path).map_err(|error| miette!("{path}: cannot be written: {error}"))?;
        self.ensure_absent_or_checkpoint()?;
        self.fingerprint = Some(Fingerprint::of(scene)?);
        Ok(())
    }

    /// Returns whether a checkpoint was requested, or has been read or written.
    pub fn is_in_use(&self) -> bool {
        self.fingerprint.is_some()
    }

    pub fn record_resume_path(&mut self, path: &Path) {
        self.own_version = read_file_version(path).filter(|_| is_same_file(path, &self.path));
    }

    pub fn get_or_compute_fingerprint(&mut self, scene: &Scene) -> Result<&Fingerprint> {
        let fingerprint = match self.fingerprint.take() {
            Some(cached) => cached,
            None => {
                let mut fingerprint = Fingerprint::of(scene)?;
                for file in fingerprint.disown_edits_since(self.loaded_at) {
                    terminal::print_warnings(&[format!(
                        "{} changed while rendering, so --resume will refuse",
                        file.display()
                    )]);
                }
                fingerprint
            }
        };
        Ok(self.fingerprint.insert(fingerprint))
    }

    /// Saves `session` without overwriting the checkpoint of another run. That of an earlier run is renamed. If a
    /// concurrent run has taken over the path, this one continues under another name.
    pub fn save_checkpoint(&mut self, session: &mut Session, scene: &Scene) -> Result<()> {
        self.get_or_compute_fingerprint(scene)?;
        let version = read_file_version(&self.path).filter(|version| version.byte_count > 0);
        if version.is_none() || version == self.own_version {
            return self.write_checkpoint(session, scene);
        }
        if self.own_version.is_none() {
            return self.back_up_and_write_checkpoint(session, scene);
        }
        let unused_path = find_unused_path(&self.path);
        terminal::print_warnings(&[format!(
            "another process replaced {}, so this render's checkpoint is now {}",
            self.path.display(),
            unused_path.display()
        )]);
        self.path = unused_path;
        self.write_checkpoint(session, scene)
    }

    fn back_up_and_write_checkpoint(&mut self, session: &mut Session, scene: &Scene) -> Result<()> {
        self.ensure_absent_or_checkpoint()?;
        let backup_path = find_unused_path(&self.path.with_added_extension("previous"));
        let backup_name = backup_path.display();
        fs::rename(&self.path, &backup_path).map_err(|error| miette!("{backup_name}: cannot be written: {error}"))?;
        let write_result = self.write_checkpoint(session, scene);
        let is_restored = write_result.is_err() && fs::rename(&backup_path, &self.path).is_ok();
        if !is_restored {
            terminal::print_warnings(&[format!(
                "{} held an earlier render, which is now in {backup_name}; to continue that one, use --resume {backup_name}",
                self.path.display()
            )]);
        }
        write_result
    }

    fn write_checkpoint(&mut self, session: &mut Session, scene: &Scene) -> Result<()> {
        let path = self.path.clone();
        self.write_copy(session, scene, &path)?;
        self.own_version = read_file_version(&path);
        Ok(())
    }

    /// Saves `session` to `path`, which replaces any file there.
    pub fn write_copy(&mut self, session: &mut Session, scene: &Scene, path: &Path) -> Result<()> {
        session.save(path, self.get_or_compute_fingerprint(scene)?).into_diagnostic()
    }

    /// Removes the checkpoint, if it is the one that this render wrote or resumed from.
    pub fn remove_checkpoint(&self) {
        if self.own_version.is_some() && self.own_version == read_file_version(&self.path) {
            fs::remove_file(&self.path).ok();
        }
    }

    fn ensure_absent_or_checkpoint(&self) -> Result<()> {
        let is_replaceable = !self.path.exists() || Checkpoint::is_at(&self.path);
        ensure!(is_replaceable, "{}: is not a Tidelight checkpoint, and is left as it is", self.path.display());
        Ok(())
    }
}
