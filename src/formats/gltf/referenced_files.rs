//! Lists the external files of a glTF file, without validating it or reading its buffers.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::document::resolve_uri;

/// The GLB header and the header of the JSON chunk.
const GLB_PREFIX_BYTES: u64 = 20;
const JSON_LENGTH_OFFSET: usize = 12;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources {
    buffers: Vec<Resource>,
    images: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    uri: Option<String>,
}

/// Returns `None` if the file at `path` has no readable JSON.
pub(in crate::formats) fn list_referenced_files(path: &Path) -> Option<Vec<PathBuf>> {
    let json = read_json(path)?;
    let Resources { buffers, images } =
        serde_json::from_str(encoding_rs::UTF_8.decode(&json).0.trim_end_matches('\0')).ok()?;
    let uris = buffers.into_iter().chain(images).filter_map(|resource| resource.uri);
    Some(uris.filter(|uri| !uri.starts_with("data:")).map(|uri| resolve_uri(path, &uri)).collect())
}

fn read_json(path: &Path) -> Option<Vec<u8>> {
    let file = File::open(path).ok()?;
    let mut bytes = Vec::new();
    (&file).take(GLB_PREFIX_BYTES).read_to_end(&mut bytes).ok()?;
    let mut remaining_length = u64::MAX;
    if bytes.starts_with(b"glTF") {
        remaining_length = u32::from_le_bytes(*bytes.get(JSON_LENGTH_OFFSET..)?.first_chunk()?).into();
        bytes.clear();
    }
    file.take(remaining_length).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
