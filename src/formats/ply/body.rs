//! The records of a PLY file, in any of its three encodings.

use super::header::{Element, Encoding, ScalarType, detect_line_terminator};
use crate::formats::asset::{ParseResult, quote_excerpt};

const TRUNCATION_ERROR: &str = "the file ends here; it is truncated, or a count in its header is too high";

/// One vertex, face or other element instance. Both vectors are indexed by property column.
pub(super) struct Record {
    pub scalars: Vec<f64>,
    pub lists: Vec<Vec<f64>>,
}

/// A cursor over the records of a file.
#[derive(Clone)]
pub(super) struct BodyReader<'a> {
    pub file: &'a [u8],
    pub remaining: &'a [u8],
    pub encoding: Encoding,
}

impl BodyReader<'_> {
    /// Returns an error if the remaining bytes cannot contain `element.count` records, which bounds allocations for
    /// them.
    pub fn check_element_fits(&self, element: &Element) -> ParseResult<()> {
        let get_min_byte_count =
            |value_type: ScalarType| if self.encoding == Encoding::Ascii { 1 } else { value_type.get_byte_count() };
        let min_record_bytes: usize = element
            .properties
            .iter()
            .map(|property| get_min_byte_count(property.length_type.unwrap_or(property.value_type)))
            .sum();
        if element.count.saturating_mul(min_record_bytes) > self.remaining.len() {
            let count = element.count;
            let name = quote_excerpt(&element.name);
            let remaining_byte_count = self.remaining.len();
            return Err(format!(
                "the header declares {count} of element {name}, but only {remaining_byte_count} bytes remain"
            ));
        }
        Ok(())
    }

    /// Calls `visit` on each record of `element` from `first_index` on. The cursor must be at that record.
    pub fn for_each_record(
        &mut self,
        element: &Element,
        first_index: usize,
        mut visit: impl FnMut(&Record) -> ParseResult<()>,
    ) -> ParseResult<()> {
        let property_count = element.properties.len();
        if property_count == 0 {
            return Ok(());
        }
        let mut record = Record { scalars: vec![0.0; property_count], lists: vec![Vec::new(); property_count] };
        for index in first_index..element.count {
            self.read_record(element, &mut record).and_then(|()| visit(&record)).map_err(|cause| {
                format!("{}, {} {} of {}: {cause}", self.format_position(), element.name, index + 1, element.count)
            })?;
        }
        Ok(())
    }

    pub fn expect_end(&mut self) -> ParseResult<()> {
        let is_ascii = self.encoding == Encoding::Ascii;
        self.skip_while(|byte| byte.is_ascii_whitespace() || (is_ascii && byte.is_ascii_control()));
        match self.remaining {
            [] => Ok(()),
            _ => Err(format!(
                "{}: the file continues after its last element; a count in its header is too low",
                self.format_position()
            )),
        }
    }

    fn format_position(&self) -> String {
        let before = &self.file[..self.file.len() - self.remaining.len()];
        match self.encoding {
            Encoding::Ascii => {
                format!("line {}", before.split(|&byte| byte == detect_line_terminator(self.file)).count())
            }
            _ => format!("byte {}", before.len()),
        }
    }

    fn read_record(&mut self, element: &Element, record: &mut Record) -> ParseResult<()> {
        for (column, property) in element.properties.iter().enumerate() {
            let Some(length_type) = property.length_type else {
                record.scalars[column] = self.read_scalar(property.value_type)?;
                continue;
            };
            let length = self.read_scalar(length_type)?;
            if length != length as u32 as f64 {
                return Err(format!("{length} is not the length of a list"));
            }
            if length as usize > self.remaining.len() {
                return Err(TRUNCATION_ERROR.to_owned());
            }
            record.lists[column].clear();
            for _ in 0..length as u32 {
                record.lists[column].push(self.read_scalar(property.value_type)?);
            }
        }
        if self.encoding == Encoding::Ascii {
            self.skip_while(|byte| byte == b' ' || byte == b'\t');
            if self.remaining.first().is_some_and(|&byte| byte > b' ') {
                return Err("the line has more values than the header describes".to_owned());
            }
        }
        Ok(())
    }

    #[inline]
    fn read_scalar(&mut self, value_type: ScalarType) -> ParseResult<f64> {
        if self.encoding == Encoding::Ascii {
            return self.read_ascii_number();
        }
        let number = match value_type {
            ScalarType::I8 => self.read_le_bytes().map(i8::from_le_bytes).map(f64::from),
            ScalarType::U8 => self.read_le_bytes().map(u8::from_le_bytes).map(f64::from),
            ScalarType::I16 => self.read_le_bytes().map(i16::from_le_bytes).map(f64::from),
            ScalarType::U16 => self.read_le_bytes().map(u16::from_le_bytes).map(f64::from),
            ScalarType::I32 => self.read_le_bytes().map(i32::from_le_bytes).map(f64::from),
            ScalarType::U32 => self.read_le_bytes().map(u32::from_le_bytes).map(f64::from),
            ScalarType::F32 => self.read_le_bytes().map(f32::from_le_bytes).map(f64::from),
            ScalarType::F64 => self.read_le_bytes().map(f64::from_le_bytes),
        };
        number.ok_or_else(|| TRUNCATION_ERROR.to_owned())
    }

    /// Reads `N` bytes and returns them in little-endian order.
    #[inline]
    fn read_le_bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (&(mut bytes), remaining) = self.remaining.split_first_chunk()?;
        self.remaining = remaining;
        if self.encoding == Encoding::BigEndian {
            bytes.reverse();
        }
        Some(bytes)
    }

    fn read_ascii_number(&mut self) -> ParseResult<f64> {
        self.skip_while(|byte| byte <= b' ');
        let start = self.remaining;
        self.skip_while(|byte| byte > b' ');
        match String::from_utf8_lossy(&start[..start.len() - self.remaining.len()]) {
            token if token.is_empty() => Err(TRUNCATION_ERROR.to_owned()),
            token => token.parse().map_err(|_| format!("{} is not a number", quote_excerpt(&token))),
        }
    }

    fn skip_while(&mut self, predicate: impl Fn(u8) -> bool) {
        self.remaining = &self.remaining[self.remaining.iter().take_while(|&&byte| predicate(byte)).count()..];
    }
}
