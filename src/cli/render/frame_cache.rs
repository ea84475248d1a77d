//! What `--frames` keeps from one frame to the next, until one of the scene's files is edited.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use miette::Result;
use tidelight::formats::expand_file_references;
use tidelight::render::FrameCompiler;
use tidelight::scene::Scene;

use super::frame_fingerprint::hash_scene;

/// The metadata by which an edit is detected. Its fields are `None` for a missing file.
#[derive(PartialEq)]
struct FileStamp {
    path: PathBuf,
    byte_count: Option<u64>,
    modified_at: Option<SystemTime>,
}

impl FileStamp {
    fn read(path: &Path) -> Self {
        let metadata = path.metadata().ok();
        Self {
            path: path.to_owned(),
            byte_count: metadata.as_ref().map(|metadata| metadata.len()),
            modified_at: metadata.and_then(|metadata| metadata.modified().ok()),
        }
    }
}

#[derive(Default)]
pub struct FrameCache {
    pub compiler: FrameCompiler,
    scene_hash: Option<u64>,
    /// The files that the previous frame names directly. They differ between the frames of a mesh sequence.
    scene_files: Vec<PathBuf>,
    /// `scene_files` and the files that they refer to.
    stamps: Vec<FileStamp>,
}

impl FrameCache {
    /// Clears the cache if a file was edited, and returns [`hash_scene`] of `scene`, which may differ from the previous
    /// frame's only in its time and its sequence files.
    pub fn refresh_scene_hash(&mut self, scene: &mut Scene) -> Result<u64> {
        if self.stamps.iter().any(|stamp| FileStamp::read(&stamp.path) != *stamp) {
            *self = Self::default();
        }
        let scene_files: Vec<PathBuf> = scene.files_mut().into_iter().map(|file| file.clone()).collect();
        if let Some(scene_hash) = self.scene_hash.filter(|_| scene_files == self.scene_files) {
            return Ok(scene_hash);
        }
        self.stamps = expand_file_references(scene_files.clone()).iter().map(|file| FileStamp::read(file)).collect();
        self.scene_files = scene_files;
        Ok(*self.scene_hash.insert(hash_scene(scene)?))
    }
}
