//! The binary container of glTF.

use crate::formats::asset::ParseResult;

const HEADER_SIZE: usize = 12;

/// The JSON text of a file, and its embedded buffer, which is empty if it has none.
pub(super) struct Chunks<'a> {
    pub json: &'a [u8],
    pub binary: &'a [u8],
}

/// Splits a GLB file into its chunks. Any other file is JSON as a whole.
pub(super) fn split_chunks(file: &[u8]) -> ParseResult<Chunks<'_>> {
    if !file.starts_with(b"glTF") {
        return Ok(Chunks { json: file, binary: &[] });
    }
    let read_word = |offset: usize| {
        let word = file.get(offset..).and_then(<[u8]>::first_chunk);
        word.map(|&word| u32::from_le_bytes(word) as usize).ok_or("is a truncated GLB file".to_owned())
    };
    let version = read_word(4)?;
    if version != 2 {
        return Err(format!("is a GLB file of version {version}, but only version 2 is supported"));
    }
    let file_length = read_word(8)?;
    let mut chunks = Chunks { json: &[], binary: &[] };
    let mut offset = HEADER_SIZE;
    while offset + 8 <= file_length {
        let length = read_word(offset)?;
        let data = file.get(offset + 8..).and_then(|rest| rest.get(..length));
        let data =
            data.ok_or_else(|| format!("is a truncated GLB file: the chunk at byte {offset} has {length} bytes"))?;
        match &file[offset + 4..offset + 8] {
            b"JSON" => chunks.json = data,
            b"BIN\0" => chunks.binary = data,
            _ => {}
        }
        offset += 8 + length;
    }
    Ok(chunks)
}
