//! Detects changes to the files of a scene.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};
use std::{io, mem, thread};

const MIN_POLL_INTERVAL: Duration = Duration::from_millis(80);
/// The minimum poll interval as a multiple of the duration of a poll, which bounds the cost of many files.
const POLL_BACKOFF_FACTOR: u32 = 50;

pub(crate) type PathSet = BTreeSet<PathBuf>;

/// The metadata that changes when a file is written or replaced.
#[derive(PartialEq)]
struct FileVersion {
    byte_count: u64,
    modification_time: Option<SystemTime>,
    /// The inode, and the seconds and nanoseconds of its last change. A copy that preserves times changes these too.
    #[cfg(unix)]
    inode_state: (u64, i64, i64),
}

impl FileVersion {
    /// Returns `None` if the file does not exist.
    fn from_path(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        let metadata = path.metadata().ok()?;
        Some(Self {
            byte_count: metadata.len(),
            modification_time: metadata.modified().ok(),
            #[cfg(unix)]
            inode_state: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

/// Polls metadata by path. Unlike change notifications, this covers directories that are created, moved or replaced
/// later, retargeted symlinks, and network file systems.
#[derive(Default)]
pub(crate) struct FileWatcher {
    versions: Mutex<BTreeMap<PathBuf, Option<FileVersion>>>,
}

impl FileWatcher {
    /// Starts a thread that calls `on_change` with the paths of changed files. Editors save in several steps, so the
    /// call waits for a poll that finds no further change.
    pub fn spawn(on_change: impl Fn(PathSet) + Send + 'static) -> io::Result<Arc<Self>> {
        let watcher = Arc::<Self>::default();
        let weak_watcher = Arc::downgrade(&watcher);
        thread::Builder::new().name("watch".into()).spawn(move || {
            let mut pending_files = PathSet::new();
            while let Some(watcher) = weak_watcher.upgrade() {
                let start_time = Instant::now();
                let changed_files = watcher.poll_changes();
                if changed_files.is_empty() && !pending_files.is_empty() {
                    on_change(mem::take(&mut pending_files));
                }
                pending_files.extend(changed_files);
                thread::sleep(MIN_POLL_INTERVAL.max(POLL_BACKOFF_FACTOR * start_time.elapsed().min(MIN_POLL_INTERVAL)));
            }
        })?;
        Ok(watcher)
    }

    pub fn clear(&self) {
        self.lock_versions().clear();
    }

    /// Starts watching `files`. Neither they nor their directories need to exist.
    pub fn add_files(&self, files: impl IntoIterator<Item = PathBuf>) {
        for file in files {
            self.lock_versions().entry(file).or_insert_with_key(|file| FileVersion::from_path(file));
        }
    }

    fn lock_versions(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Option<FileVersion>>> {
        self.versions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the files that have changed since the last poll.
    fn poll_changes(&self) -> PathSet {
        let mut changed_files = PathSet::new();
        for (file, version) in self.lock_versions().iter_mut() {
            if mem::replace(version, FileVersion::from_path(file)) != *version {
                changed_files.insert(file.clone());
            }
        }
        changed_files
    }
}
