//! The container of every format version: a signature, the version, a body, and a checksum of all three.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::contents::CheckpointContents;
use super::error::Refusal;
use super::v1;
use crate::imaging::write_durably;

const SIGNATURE: &[u8] = b"Tidelight checkpoint\n";
/// The version that is written.
const FORMAT_VERSION: u32 = 1;

/// Hashes the bytes that it writes to `inner`.
struct HashingWriter<W> {
    inner: W,
    hasher: Xxh3,
}

impl<W: Write> Write for HashingWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).inspect(|&count| self.hasher.update(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

pub(super) fn encode_checkpoint(contents: &CheckpointContents, writer: &mut impl Write) -> io::Result<()> {
    let mut hashing_writer = BufWriter::new(HashingWriter { inner: &mut *writer, hasher: Xxh3::new() });
    hashing_writer.write_all(SIGNATURE)?;
    hashing_writer.write_all(&FORMAT_VERSION.to_le_bytes())?;
    v1::encode(contents, &mut hashing_writer)?;
    let checksum = hashing_writer.into_inner().map_err(io::IntoInnerError::into_error)?.hasher.digest();
    writer.write_all(&checksum.to_le_bytes())
}

pub(super) fn decode_checkpoint(bytes: &[u8]) -> Result<CheckpointContents<'static>, Refusal> {
    let truncation_error = || Refusal::from_corruption("it is truncated");
    let (payload, checksum) = bytes.split_last_chunk().ok_or_else(truncation_error)?;
    let (version, body) =
        payload.strip_prefix(SIGNATURE).and_then(<[u8]>::split_first_chunk).ok_or_else(truncation_error)?;
    if xxh3_64(payload) != u64::from_le_bytes(*checksum) {
        return Err(Refusal::from_corruption("its checksum does not match, so it is truncated or modified"));
    }
    match u32::from_le_bytes(*version) {
        1 => v1::decode(body)?.validate(),
        unknown_version => Err(Refusal::Version(unknown_version)),
    }
}

/// Opens a checkpoint, positioned after its signature.
pub(super) fn open_checkpoint(path: &Path) -> Result<File, Refusal> {
    if !fs::metadata(path).map_err(Refusal::Unreadable)?.is_file() {
        return Err(Refusal::OtherKind);
    }
    let file = File::open(path).map_err(Refusal::Unreadable)?;
    let mut prefix = Vec::new();
    (&file).take(SIGNATURE.len() as u64).read_to_end(&mut prefix).map_err(Refusal::Unreadable)?;
    if SIGNATURE.starts_with(&prefix) { Ok(file) } else { Err(Refusal::OtherKind) }
}

pub(super) fn read_checkpoint(path: &Path) -> Result<CheckpointContents<'static>, Refusal> {
    let mut bytes = SIGNATURE.to_vec();
    open_checkpoint(path)?.read_to_end(&mut bytes).map_err(Refusal::Unreadable)?;
    decode_checkpoint(&bytes)
}

pub(super) fn write_checkpoint(contents: &CheckpointContents, path: &Path) -> Result<(), Refusal> {
    write_durably(path, |writer| encode_checkpoint(contents, writer)).map_err(Refusal::Unwritable)
}
