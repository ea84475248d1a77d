//! Tidelight's own scene format: reading, writing and editing in place.

mod assign;
mod deserialize;
mod document;
mod embedded_images;
mod error;
mod parse;
#[doc(hidden)]
pub mod path;
mod replace;
mod splice;
#[cfg(test)]
mod tests;
mod write;

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use serde::de::DeserializeOwned;

use self::deserialize::{deserialize_node, deserialize_text};
use self::document::Document;
use self::error::TextError;
use super::error::{BYTE_ORDER_MARK, Error, SourceFile};
use crate::imaging::write_atomically;
use crate::scene::Scene;

/// Reads any scene type, such as a material, from RON text. The result is not validated.
///
/// ```
/// let color: tidelight::scene::Color = tidelight::formats::ron::from_str("Kelvin(3200)")?;
/// assert!(color.rgb()[0] > color.rgb()[2]);
/// # Ok::<(), tidelight::formats::Error>(())
/// ```
pub fn from_str<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    let source = SourceFile::from_text(text);
    deserialize_text(source.text()).map_err(|error| locate_error(error, &source))
}

/// Like [`from_str`], but the error is only a message, without a position.
#[cfg(feature = "viewer")]
pub(crate) fn parse_value<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    deserialize_text(text).map_err(|error| error.message)
}

/// Returns the scene in `source` and the names of the top-level fields that the text contains.
pub(super) fn parse_scene(source: &SourceFile) -> Result<(Scene, Vec<String>), Error> {
    let document = Document::parse(source.text()).map_err(|error| locate_error(error, source))?;
    let root = document.get_root();
    let scene = deserialize_node(root).map_err(|error| locate_error(error, source))?;
    Ok((scene, root.entries().filter_map(|entry| entry.key.parse_string()).map(String::from).collect()))
}

fn locate_error(error: TextError, source: &SourceFile) -> Error {
    source.create_error(error.span.unwrap_or_default(), error.message)
}

/// Returns the text of a scene file that reads back as `scene`, with defaults omitted.
pub fn to_string(scene: &Scene) -> Result<String, Error> {
    write::format_scene(scene).map_err(|error| Error::new(format!("the scene cannot be written: {error}")))
}

/// Formats a number, tuple or variant for [`edit`], with a space after each comma and colon. `value` must contain no
/// strings.
pub(crate) fn format_value(value: &impl serde::Serialize) -> Result<String, Error> {
    Ok(write::serialize_all_fields(value).map_err(Error::new)?.replace(',', ", ").replace(':', ": "))
}

/// Writes `scene` to `file` atomically, with its paths made relative to the directory of `file`.
pub fn save(scene: &Scene, file: impl AsRef<Path>) -> Result<(), Error> {
    let file = file.as_ref();
    let create_write_error = |error| Error::in_file(file, format!("cannot be written: {error}"));
    let output_directory = canonicalize_parent(file).map_err(create_write_error)?;
    let mut scene = scene.clone();
    for path in scene.files_mut() {
        if let (Ok(asset_directory), Some(name)) = (canonicalize_parent(path), path.file_name()) {
            *path = compute_relative_path(&output_directory, &asset_directory).join(name);
        }
    }
    let text = to_string(&scene)?;
    write_atomically(file, |writer| writer.write_all(text.as_bytes())).map_err(create_write_error)
}

fn canonicalize_parent(file: &Path) -> io::Result<PathBuf> {
    std::path::absolute(file)?.with_file_name("").canonicalize()
}

/// Returns `target` relative to `base`, both absolute, or `target` itself if their only common component is the root.
fn compute_relative_path(base: &Path, target: &Path) -> PathBuf {
    let common_count = base.components().zip(target.components()).take_while(|(left, right)| left == right).count();
    if common_count <= 1 {
        return target.to_owned();
    }
    let ascent = base.components().skip(common_count).map(|_| Component::ParentDir);
    ascent.chain(target.components().skip(common_count)).collect()
}

/// Sets RON values at paths in the text of a scene. Missing fields are added; comments and whitespace are preserved.
///
/// ```
/// let text = "(photons: (caustic: (count: 1000 /* few */)))";
/// let edited = tidelight::formats::ron::edit(text, &[("photons.caustic.count", "1e6"), ("photons.aim", "false")])?;
/// assert_eq!(edited, "(photons: (caustic: (count: 1e6 /* few */), aim: false))");
/// # Ok::<(), tidelight::formats::Error>(())
/// ```
pub fn edit(text: &str, changes: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<String, Error> {
    let body = text.trim_start_matches(BYTE_ORDER_MARK);
    from_str::<Scene>(body)?;
    let mut edited = body.to_owned();
    for (path, value) in changes {
        let path = path.as_ref();
        let value = value.as_ref();
        let create_error = |error| Error::new(format!("{path}={value}: {error}"));
        edited = splice::splice_value(&edited, path, value).map_err(create_error)?;
        deserialize_text::<Scene>(&edited).map_err(create_error)?;
    }
    Ok(format!("{}{edited}", &text[..text.len() - body.len()]))
}

/// Applies one `path=value` to a scene from any format. The result is not validated.
///
/// Shells remove quotes and interpret brackets, so `material=water` and `film.size=640,480` are accepted too.
pub fn set(scene: &mut Scene, assignment: &str) -> Result<(), Error> {
    let create_error = |message: &dyn Display| Error::new(format!("--set {assignment}: {message}"));
    let (path, value) = assignment
        .split_once('=')
        .map(|(path, value)| (path.trim(), value.trim()))
        .filter(|(path, value)| !path.is_empty() && !value.is_empty())
        .ok_or_else(|| create_error(&"expected path=value, such as photons.caustic.count=1e6"))?;
    assign::assign_in_scene(scene, path, value).map_err(|error| create_error(&error))
}

/// Returns the byte range of the first string literal within the value at `path` whose contents satisfy `predicate`.
pub(super) fn find_string_span(text: &str, path: &str, predicate: impl Fn(&str) -> bool) -> Option<Range<usize>> {
    let document = Document::parse(text).ok()?;
    let (parent, _) = document.get_root().follow_path(path);
    let mut literals = parent.descendants().filter(|node| node.kind() == parse::Kind::String);
    literals.find(|node| node.parse_string().is_some_and(|contents| predicate(&contents))).map(|node| node.span())
}

/// Returns the byte range of the value at `path`, or of its nearest ancestor that `text` contains.
pub(super) fn find_value_span(text: &str, path: &str) -> Range<usize> {
    let Ok(document) = Document::parse(text) else { return 0..0 };
    let (node, rest) = document.get_root().follow_path(path);
    let start = node.span().start;
    if rest.is_empty() || node.name().is_some() { node.get_error_span() } else { start..start + 1 }
}
