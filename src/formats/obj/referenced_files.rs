//! Lists the files that an OBJ file and its MTL files name, including maps that are not rendered.

use std::fs;
use std::path::{Path, PathBuf};

use super::mtl::{find_libraries, parse_texture_map};
use super::statement::{find_referenced_file, parse_statements};
use crate::formats::asset::resolve_path;

const LIBRARY_KEYWORD: &[u8] = b"mtllib";
/// The MTL keywords that name an image but do not start with `map_`.
const UNPREFIXED_MAP_KEYWORDS: [&str; 5] = ["bump", "decal", "disp", "norm", "refl"];

/// Returns `None` if the OBJ file at `path` cannot be read.
pub(in crate::formats) fn list_referenced_files(path: &Path) -> Option<Vec<PathBuf>> {
    let library_lines = extract_library_lines(&fs::read(path).ok()?);
    let source = encoding_rs::UTF_8.decode(&library_lines).0;
    let statements: Vec<_> = parse_statements(&source).collect();
    let mut files = find_libraries(&statements, path).files;
    let maps: Vec<_> = files.iter().filter_map(|library| list_library_maps(library)).flatten().collect();
    files.extend(maps);
    files.extend(statements.iter().flat_map(|statement| list_candidate_paths(path, statement.split_keyword().1)));
    Some(files)
}

/// Returns the paths at which a file that `referrer` calls `name` is found, or would be if it existed.
pub(in crate::formats) fn list_candidate_paths(referrer: &Path, name: &str) -> Vec<PathBuf> {
    let literal_path = resolve_path(referrer.parent().unwrap_or(referrer), Path::new(name.trim_matches('"')));
    find_referenced_file(referrer, name).into_iter().chain([literal_path]).collect()
}

/// Returns the `mtllib` lines with their continuation lines. This is much faster than parsing every statement.
fn extract_library_lines(file: &[u8]) -> Vec<u8> {
    let mut library_lines = Vec::new();
    let mut is_continued = false;
    let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    for line in file.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii) {
        let keyword = line.get(..LIBRARY_KEYWORD.len()).unwrap_or_default();
        if !line.is_empty() && (is_continued || keyword.eq_ignore_ascii_case(LIBRARY_KEYWORD)) {
            library_lines.extend(line.iter().chain(b"\n"));
            is_continued = line.ends_with(b"\\");
        }
    }
    library_lines
}

fn list_library_maps(library: &Path) -> Option<Vec<PathBuf>> {
    let bytes = fs::read(library).ok()?;
    let mut files = Vec::new();
    for statement in parse_statements(&encoding_rs::UTF_8.decode(&bytes).0) {
        let (keyword, arguments) = statement.split_keyword();
        if keyword.starts_with("map_") || UNPREFIXED_MAP_KEYWORDS.contains(&&*keyword) {
            files.extend(parse_texture_map(arguments, library).map(|map| map.image.file));
            // These cover a missing file, and a name that follows an unknown option.
            let names = [Some(arguments), arguments.split_whitespace().next_back()];
            files.extend(names.into_iter().flatten().flat_map(|name| list_candidate_paths(library, name)));
        }
    }
    Some(files)
}
