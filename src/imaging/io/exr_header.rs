//! Writes metadata to the header of an OpenEXR file.

use std::io::Cursor;

use exr::meta::Headers;
use exr::meta::attribute::{AttributeValue, Text};
use exr::meta::header::Header;

use super::error::Fault;
use super::metadata::Metadata;

/// The size of the magic number and the version, which precede the attributes.
pub(super) const ATTRIBUTES_OFFSET: usize = 8;

/// OpenEXR text is UTF-8.
pub(super) fn encode_text(text: &str) -> Text {
    Text::from_slice_unchecked(text.as_bytes())
}

pub(super) fn add_metadata(header: &mut Header, Metadata { camera, attributes }: &Metadata) {
    let flatten = |rows: [[f32; 4]; 4]| bytemuck::cast(rows);
    let own_attributes = &mut header.own_attributes;
    own_attributes.world_to_camera = camera.map(|camera| flatten(camera.world_to_camera));
    own_attributes.world_to_normalized_device = camera.and_then(|camera| camera.world_to_ndc).map(flatten);
    own_attributes.other =
        attributes.iter().map(|(name, value)| (encode_text(name), AttributeValue::Text(encode_text(value)))).collect();
}

/// Returns the encoded attributes of `header`, sorted by name. The `exr` crate writes them in the order of a hash map,
/// which would make equal renders different files.
pub(super) fn encode_sorted_attributes(header: &Header) -> Result<Vec<u8>, Fault> {
    let mut file = Cursor::new(Vec::new());
    let headers = Headers::from_elem(header.clone(), 1);
    match exr::block::write(&mut file, headers, true, |_, _| Err(exr::error::Error::Aborted)) {
        Ok(()) | Err(exr::error::Error::Aborted) => {}
        Err(error) => return Err(error.into()),
    }
    let mut remainder = &file.get_ref()[ATTRIBUTES_OFFSET..];
    let mut attributes = Vec::new();
    while let Some(length) = measure_attribute(remainder) {
        attributes.extend(remainder.split_off(..length));
    }
    attributes.sort_unstable();
    Ok(attributes.concat())
}

/// Returns the length of the first attribute, or `None` at the end of the header. An attribute is a name and a type name
/// that end with zero bytes, a 32-bit size and a value.
fn measure_attribute(bytes: &[u8]) -> Option<usize> {
    let mut terminators = memchr::memchr_iter(0, bytes);
    terminators.next().filter(|&name_length| name_length > 0)?;
    let size_offset = terminators.next()? + 1;
    Some(size_offset + size_of::<u32>() + u32::from_le_bytes(*bytes[size_offset..].first_chunk()?) as usize)
}
