//! File names with a run of `#` for a frame number, such as `mesh-####.ply`.

use std::path::{Path, PathBuf};

/// A file name that is split at its last run of `#`.
struct FramePattern<'a> {
    prefix: &'a str,
    digit_count: usize,
    suffix: &'a str,
}

impl<'a> FramePattern<'a> {
    fn from_path(path: &'a Path) -> Option<Self> {
        let (before, suffix) = path.file_name()?.to_str()?.rsplit_once('#')?;
        let prefix = before.trim_end_matches('#');
        Some(Self { prefix, digit_count: before.len() - prefix.len() + 1, suffix })
    }

    fn format_name(&self, frame: u32) -> String {
        let Self { prefix, digit_count, suffix } = *self;
        format!("{prefix}{frame:0digit_count$}{suffix}")
    }

    fn parse_frame(&self, name: &str) -> Option<u32> {
        let frame = name.strip_prefix(self.prefix)?.strip_suffix(self.suffix)?.parse().ok()?;
        (self.format_name(frame) == name).then_some(frame)
    }
}

/// Replaces the last run of `#` in the file name of `pattern` with the zero-padded `frame`. Returns `None` if there is
/// no `#`.
pub fn format_frame_path(pattern: &Path, frame: u32) -> Option<PathBuf> {
    Some(pattern.with_file_name(FramePattern::from_path(pattern)?.format_name(frame)))
}

/// Returns the existing files that match `path`, in frame order. The result is empty if `path` has no `#`, or is itself
/// the name of a file.
pub(super) fn list_frame_files(path: &Path) -> Vec<PathBuf> {
    let Some(pattern) = FramePattern::from_path(path).filter(|_| !path.exists()) else { return Vec::new() };
    let directory = Path::new(".").join(path.parent().unwrap_or(path));
    let entries = directory.read_dir().into_iter().flatten().flatten();
    let mut frames: Vec<u32> = entries.filter_map(|entry| pattern.parse_frame(entry.file_name().to_str()?)).collect();
    frames.sort_unstable();
    frames.into_iter().map(|frame| path.with_file_name(pattern.format_name(frame))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frame_number_replaces_last_hash_run_in_file_name() {
        let format_path = |pattern: &str, frame| format_frame_path(pattern.as_ref(), frame);
        assert_eq!(format_path("take#2/#1-###.png", 7), Some("take#2/#1-007.png".into()));
        assert_eq!(format_path("#.png", 123), Some("123.png".into()));
        assert_eq!(format_path("##/pool.png", 7), None);
    }

    #[test]
    fn frame_files_are_listed_in_numeric_order() {
        let directory = tempfile::tempdir().unwrap();
        let get_path = |name: &str| directory.path().join(name);
        for name in ["a-100.ply", "a-99.ply", "a-07.ply", "a-8.ply", "a-+9.ply", "a-10.obj", "b #.ply", "b 1.ply"] {
            std::fs::write(get_path(name), "").unwrap();
        }
        assert_eq!(list_frame_files(&get_path("a-##.ply")), ["a-07.ply", "a-99.ply", "a-100.ply"].map(get_path));
        assert!(list_frame_files(&get_path("b #.ply")).is_empty());
    }
}
