//! A checkpoint that has been read from a file.

use std::path::{Path, PathBuf};

use super::contents::CheckpointContents;
use super::error::{CheckpointError, Refusal};
use super::file;
use super::fingerprint::Fingerprint;
use crate::render::session::shard::Shard;

/// A file that [`Session::save`](crate::render::Session::save) wrote.
///
/// ```
/// use tidelight::render::{Checkpoint, Fingerprint, Options, Session};
///
/// # let directory = tempfile::tempdir()?;
/// let path = directory.path().join("ball.checkpoint");
/// let text = "(film: (size: (8, 6)), render: (samples: 4), objects: [()], lights: [Sky()])";
/// let scene = tidelight::formats::parse_ron(text, ".")?.scene;
/// let fingerprint = Fingerprint::of(&scene)?;
///
/// let mut first = Session::new(&scene, &Options::default())?;
/// first.step();
/// first.save(&path, &fingerprint)?;
///
/// let mut second = Session::new(&scene, &Options::default())?;
/// second.resume(Checkpoint::read(&path)?, &fingerprint)?;
/// assert_eq!(second.image(), first.image());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Checkpoint {
    pub(in crate::render) path: PathBuf,
    pub(in crate::render) contents: CheckpointContents<'static>,
}

impl Checkpoint {
    /// Reads and verifies a file of this release or any earlier one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, CheckpointError> {
        let path = path.as_ref();
        Ok(Self {
            contents: file::read_checkpoint(path).map_err(|refusal| refusal.with_path(path))?,
            path: path.to_owned(),
        })
    }

    /// Returns whether the file starts with the checkpoint signature, so that overwriting it destroys no other kind of
    /// file.
    pub fn is_at(path: impl AsRef<Path>) -> bool {
        file::open_checkpoint(path.as_ref()).is_ok()
    }

    /// Returns the paths that the scene's meshes, textures and other assets had when the checkpoint was written.
    pub fn list_asset_files(&self) -> Vec<PathBuf> {
        self.contents.fingerprint.assets.iter().map(|asset| asset.path.clone()).collect()
    }

    /// Returns an error that names the difference, unless the checkpoint has this `fingerprint` and `shard`.
    pub fn check(&self, fingerprint: &Fingerprint, shard: Shard) -> Result<(), CheckpointError> {
        let found = self.contents.shard;
        let refusal = match fingerprint.find_difference(&self.contents.fingerprint) {
            Err(error) => Refusal::from_corruption(error),
            Ok(Some(difference)) => Refusal::Changed(difference),
            Ok(None) if found != shard => Refusal::OtherShard { found, wanted: shard },
            Ok(None) => return Ok(()),
        };
        Err(refusal.with_path(&self.path))
    }
}

impl CheckpointContents<'_> {
    pub fn write(&self, path: &Path) -> Result<(), CheckpointError> {
        file::write_checkpoint(self, path).map_err(|refusal| refusal.with_path(path))
    }
}
