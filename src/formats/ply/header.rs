//! The PLY header, which declares the encoding, the elements and their properties.

use crate::formats::asset::{ParseResult, quote_excerpt};
use crate::formats::text::decode_text;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ScalarType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

impl ScalarType {
    fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return None,
        })
    }

    pub fn get_byte_count(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

pub(super) struct Property {
    pub name: String,
    pub value_type: ScalarType,
    /// The type of the length prefix, if the property is a list.
    pub length_type: Option<ScalarType>,
}

pub(super) struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

impl Element {
    /// Returns the column indices of the first of `name_sets` whose scalar properties are all present.
    pub fn find_scalar_columns<const N: usize>(&self, name_sets: &[[&str; N]]) -> Option<[usize; N]> {
        let find_column =
            |name| self.properties.iter().position(|property| property.name == name && property.length_type.is_none());
        name_sets
            .iter()
            .find_map(|names| names.iter().map(|&name| find_column(name)).collect::<Option<Vec<_>>>()?.try_into().ok())
    }

    /// Returns the column index of the first list property that has one of `names`.
    pub fn find_list_column(&self, names: &[&str]) -> Option<usize> {
        self.properties.iter().position(|property| property.length_type.is_some() && names.contains(&&*property.name))
    }
}

pub(super) struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// The argument of each `comment TextureFile` line.
    pub texture_names: Vec<String>,
    /// The byte offset of the first record.
    pub body_offset: usize,
}

/// Returns the byte that ends a line. Files from classic Mac OS use a lone carriage return.
pub(super) fn detect_line_terminator(file: &[u8]) -> u8 {
    if file.starts_with(b"ply\r") && !file.starts_with(b"ply\r\n") { b'\r' } else { b'\n' }
}

pub(super) fn parse_header(file: &[u8]) -> ParseResult<Header> {
    let mut encoding = None;
    let mut elements: Vec<Element> = Vec::new();
    let mut texture_names = Vec::new();
    let mut body_offset = 0;
    let mut has_magic = false;
    let terminator = detect_line_terminator(file);
    for (line_number, line) in (1..).zip(file.split_inclusive(|&byte| byte == terminator)) {
        body_offset += line.len();
        let original_line = decode_text(line);
        let line = original_line.to_ascii_lowercase();
        let format_line_error =
            || format!("line {line_number}: {} is not a valid header line", quote_excerpt(line.trim()));
        let parse_type = |name| {
            ScalarType::from_name(name)
                .ok_or_else(|| format!("line {line_number}: unknown type {}", quote_excerpt(name)))
        };
        match line.split_whitespace().take(6).collect::<Vec<_>>()[..] {
            [] => {}
            ["ply"] => has_magic = true,
            _ if !has_magic => break,
            ["format", "ascii", ..] => encoding = Some(Encoding::Ascii),
            ["format", "binary_little_endian", ..] => encoding = Some(Encoding::LittleEndian),
            ["format", "binary_big_endian", ..] => encoding = Some(Encoding::BigEndian),
            ["element", name, count] => {
                let count = count.parse().map_err(|_| format_line_error())?;
                elements.push(Element { name: name.to_owned(), count, properties: Vec::new() });
            }
            ["property", ref types @ .., name] => {
                let (length_type, value_type) = match *types {
                    [item] => (None, parse_type(item)?),
                    ["list", length_type, item] => (Some(parse_type(length_type)?), parse_type(item)?),
                    _ => return Err(format_line_error()),
                };
                let element = elements.last_mut().ok_or_else(format_line_error)?;
                element.properties.push(Property { name: name.to_owned(), value_type, length_type });
            }
            ["comment" | "obj_info", keyword @ ("texturefile" | "texturefile:"), _, ..] => {
                let name_length = line.split_once(keyword).map_or(0, |(_, name)| name.len());
                texture_names.push(original_line[line.len() - name_length..].trim_ascii().to_owned());
            }
            ["end_header"] => {
                let encoding = encoding.ok_or("the header has no `format` line")?;
                return Ok(Header { encoding, elements, texture_names, body_offset });
            }
            ["format" | "element" | "property", ..] => return Err(format_line_error()),
            // Comments, which some exporters write without the keyword.
            _ => {}
        }
    }
    Err(if has_magic { "the header has no `end_header` line" } else { "is not a PLY file: it must start with `ply`" }
        .into())
}
