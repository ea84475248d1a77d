//! Finds files whose paths were written on another machine, where letter case and Unicode form may not matter.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::text::{decode_text, list_decodings};

/// The most directories that are searched at one depth. Several match only if their names differ just in case or form.
const MAX_CANDIDATE_COUNT: usize = 16;
/// The most trailing components of a path that are tried in the directory of the file that names it.
const MAX_SUFFIX_COMPONENT_COUNT: usize = 8;

/// Resolves the path `name` that is written in the file `referrer`. If it does not exist, its trailing components are
/// tried in the directory of `referrer`, longest first.
pub(super) fn find_referenced_file(referrer: &Path, name: &str) -> Option<PathBuf> {
    let directory = referrer.parent()?;
    list_decodings(name.trim_matches('"')).into_iter().find_map(|name| {
        let name = name.replace('\\', "/");
        let suffixes = name.rmatch_indices('/').take(MAX_SUFFIX_COMPONENT_COUNT).map(|(index, _)| &name[index + 1..]);
        let mut candidates: Vec<&str> = suffixes.filter(|suffix| !suffix.starts_with('/')).chain([&*name]).collect();
        candidates.reverse();
        candidates.into_iter().find_map(|candidate| find_file(directory, Path::new(candidate)))
    })
}

/// Returns the file at `path` in `directory`, or else one whose path differs only in letter case and Unicode form.
pub(super) fn find_file(directory: &Path, path: &Path) -> Option<PathBuf> {
    let exact_path = directory.join(path);
    if exact_path.is_file() {
        return Some(exact_path);
    }
    let mut candidates = vec![directory.to_owned()];
    for component in path.components() {
        candidates = match component {
            Component::Normal(name) => {
                candidates.iter().flat_map(|parent| list_matches(parent, name)).take(MAX_CANDIDATE_COUNT).collect()
            }
            _ => candidates.iter().map(|parent| parent.join(component)).collect(),
        };
    }
    candidates.into_iter().find(|candidate| candidate.is_file())
}

/// Returns the entries of `directory` that match `name`, with an exact match first.
fn list_matches(directory: &Path, name: &OsStr) -> Vec<PathBuf> {
    let folded_name = fold_name(name);
    let entries = Path::new(".").join(directory).read_dir().into_iter().flatten().flatten();
    let entry_names = entries.map(|entry| entry.file_name());
    let mut matches: Vec<_> = entry_names.filter(|other| other != name && fold_name(other) == folded_name).collect();
    matches.sort();
    // A directory may allow access without allowing a listing.
    let exact_match = Some(directory.join(name)).filter(|path| path.exists());
    exact_match.into_iter().chain(matches.iter().map(|other| directory.join(other))).collect()
}

/// Returns `name` in lower case and normalization form D.
fn fold_name(name: &OsStr) -> String {
    decode_text(name.as_encoded_bytes()).nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Creates `files`, and returns the one that the bytes `name` in a material library refer to.
    fn find_among(files: &[&str], name: &[u8]) -> Option<String> {
        let directory = tempfile::tempdir().unwrap();
        for file in files {
            fs::create_dir_all(directory.path().join(file).parent().unwrap()).unwrap();
            fs::write(directory.path().join(file), file).unwrap();
        }
        let path = find_referenced_file(&directory.path().join("a.mtl"), &decode_text(name))?;
        Some(fs::read_to_string(path).unwrap())
    }

    #[test]
    fn case_unicode_form_and_code_page_are_ignored() {
        for (file, name) in [
            ("textures/wood/red.png", b"Textures\\WOOD\\Red.PNG".as_slice()),
            ("e\u{301}te\u{301}/che\u{302}ne.png", "\u{c9}t\u{e9}/Ch\u{ea}ne.png".as_bytes()),
            ("ch\u{ea}ne.png", "che\u{302}ne.png".as_bytes()),
            ("ch\u{ea}ne.png", b"ch\xeane.png"),
            ("стол.png", b"\xd1\xf2\xee\xeb.png"),
            // The second byte of this Shift JIS character is a backslash.
            ("表.png", b"\x95\x5c.png"),
        ] {
            assert_eq!(find_among(&[file], name).as_deref(), Some(file));
        }
        assert_eq!(find_among(&["chene.png"], "ch\u{ea}ne.png".as_bytes()), None);
    }

    #[test]
    fn longest_existing_suffix_is_preferred() {
        let files = ["red.png", "maps/red.png", "Maps/blue.png"];
        assert_eq!(find_among(&files, b"C:\\job\\MAPS\\red.png").as_deref(), Some("maps/red.png"));
        assert_eq!(find_among(&files, b"maps/blue.png").as_deref(), Some("Maps/blue.png"));
        assert_eq!(find_among(&files, b"gone//red.png").as_deref(), Some("red.png"));
    }
}
