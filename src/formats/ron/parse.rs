//! Parses RON text with the `ron` crate into a flat index of the byte range of each value.
//!
//! `ron` checks the syntax, but passes neither offsets nor variant names to a visitor. [`IndexBuilder`] recovers both by
//! advancing a cursor of its own over each token that `ron` reads.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::error::TextError;
use crate::scene::limits::MAX_NESTING_DEPTH;

/// Bounds the recursion of the parser and the deserializer. Any text within `MAX_NESTING_DEPTH` is accepted.
const MAX_BRACKET_DEPTH: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    None,
    Some,
    Bool,
    Number,
    String,
    FieldName,
    List,
    /// Includes `()` and a bare name, which have no items.
    Tuple,
    Struct,
    Map,
}

/// One value or key. Elements are stored in pre-order; the children of a struct or map alternate key and value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Element {
    pub kind: Kind,
    /// The byte offset of the first character, which is that of the name if there is one.
    pub start: u32,
    /// The byte offset after the last character.
    pub end: u32,
    /// The index of the first element that is not a descendant.
    pub next_index: u32,
}

/// Returns the elements of `text`, or its first syntax error.
pub(super) fn parse_elements(text: &str) -> Result<Vec<Element>, TextError> {
    if u32::try_from(text.len()).is_err() {
        return Err(TextError::new(format!("the text has {} bytes, more than {}", text.len(), u32::MAX)));
    }
    let options = ron::Options::default().without_recursion_limit();
    let create_deserializer = |text| {
        ron::Deserializer::from_str_with_options(text, &options).map_err(|error| {
            let position = error.span.end;
            let line_start: usize = text.split_inclusive('\n').take(position.line - 1).map(str::len).sum();
            let column_offset: usize = text[line_start..].chars().take(position.col - 1).map(char::len_utf8).sum();
            convert_error(&error.code, line_start + column_offset)
        })
    };
    // `#![enable(..)]` attributes are skipped: `deserialize` accepts the same forms with and without them.
    let body = create_deserializer(text)?.remainder();
    if body.is_empty() {
        return Err(TextError::new("the text is empty"));
    }
    let mut deserializer = create_deserializer(body)?;
    let mut builder = IndexBuilder { text, offset: text.len() - body.len(), depth: 0, elements: Vec::new() };
    match builder.deserialize(&mut deserializer).and_then(|()| deserializer.end()) {
        Ok(()) => Ok(builder.elements),
        Err(error) => {
            // An unterminated comment or string is reported where it starts.
            let offset = match error {
                ron::Error::UnclosedBlockComment => {
                    text[builder.offset..].find("/*").map(|start| builder.offset + start)
                }
                ron::Error::ExpectedStringEnd => builder.elements.last().map(|string| string.start as usize),
                _ => None,
            };
            Err(convert_error(&error, offset.unwrap_or(text.len() - deserializer.remainder().len())))
        }
    }
}

fn convert_error(error: &ron::Error, offset: usize) -> TextError {
    let mut message = match error {
        ron::Error::ExpectedComma => "expected a comma or the matching closing bracket".to_owned(),
        ron::Error::UnexpectedChar(character) => format!("expected a value, but found `{character}`"),
        ron::Error::ExpectedIdentifier | ron::Error::SuggestRawIdentifier(_) => "expected a field name".to_owned(),
        _ => error.to_string(),
    };
    if let Some(initial) = message.get_mut(..1) {
        initial.make_ascii_lowercase();
    }
    TextError::new(message).with_span(offset..offset + 1)
}

/// Returns `text` without its leading whitespace and comments.
pub(super) fn skip_trivia(text: &str) -> &str {
    let text = text.trim_ascii_start();
    if text.starts_with(|character: char| character.is_ascii_graphic() && character != '/') {
        return text;
    }
    ron::Deserializer::from_str(text).map_or(text, |deserializer| deserializer.remainder())
}

/// Returns the identifier or number at the start of `text`, which is empty if there is neither.
pub(super) fn get_leading_word(text: &str) -> &str {
    let is_delimiter = |character: char| match character {
        '_' | '.' | '+' | '-' | '#' => false,
        // RON counts the left-to-right and right-to-left marks as whitespace.
        '\u{200e}' | '\u{200f}' => true,
        _ if character.is_ascii() => !character.is_ascii_alphanumeric(),
        _ => character.is_whitespace(),
    };
    &text[..text.find(is_delimiter).unwrap_or(text.len())]
}

/// Returns the length in bytes of the string literal at the start of `text`, or 0 if it is malformed.
fn measure_string_literal(text: &str) -> usize {
    let Ok(mut deserializer) = ron::Deserializer::from_str(text) else { return 0 };
    deserializer.deserialize_str(IgnoredAny).map_or(0, |_| text.len() - deserializer.remainder().len())
}

/// As a seed it appends one value and its descendants to `elements`; as a visitor, the contents of a bracket pair.
struct IndexBuilder<'a> {
    text: &'a str,
    /// The byte offset after the last token that was indexed.
    offset: usize,
    depth: usize,
    elements: Vec<Element>,
}

impl<'a> IndexBuilder<'a> {
    /// Advances to the next token and returns the text from there on.
    fn seek_token(&mut self) -> &'a str {
        let remainder = skip_trivia(&self.text[self.offset..]);
        self.offset = self.text.len() - remainder.len();
        remainder
    }

    /// Advances past the next token if it is one of the ASCII characters `delimiters`, and returns whether it was.
    fn skip_delimiter(&mut self, delimiters: &[char]) -> bool {
        let is_present = self.seek_token().starts_with(delimiters);
        self.offset += usize::from(is_present);
        is_present
    }

    fn skip_closing_bracket(&mut self) {
        self.skip_delimiter(&[',']);
        self.skip_delimiter(&[')', ']', '}']);
    }

    /// Appends an element without children that covers the next `length` bytes.
    fn push_element(&mut self, kind: Kind, length: usize) {
        let start = self.offset as u32;
        self.offset += length;
        self.elements.push(Element {
            kind,
            start,
            end: self.offset as u32,
            next_index: self.elements.len() as u32 + 1,
        });
    }

    /// Appends a value that may have brackets. `name_length` is that of the name before them, in bytes.
    fn push_compound<'de, D: Deserializer<'de>>(
        &mut self,
        deserializer: D,
        name_length: usize,
    ) -> Result<(), D::Error> {
        let index = self.elements.len();
        self.push_element(Kind::Tuple, name_length);
        self.depth += 1;
        let kind = deserializer.deserialize_any(&mut *self)?;
        self.depth -= 1;
        let next_index = self.elements.len() as u32;
        self.elements[index] = Element { kind, end: self.offset as u32, next_index, ..self.elements[index] };
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut IndexBuilder<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.depth > MAX_BRACKET_DEPTH {
            return Err(de::Error::custom(format!("brackets are nested over {MAX_NESTING_DEPTH} deep")));
        }
        self.skip_delimiter(&[',', ':']);
        let remainder = self.seek_token();
        let word = get_leading_word(remainder);
        let is_quoted = remainder[word.len()..].starts_with(['"', '\'']);
        if is_quoted && matches!(word.trim_end_matches('#'), "" | "r" | "b" | "br") {
            if remainder.starts_with(['b', '\'']) {
                return Err(de::Error::custom("expected text in plain double quotes"));
            }
            self.push_element(Kind::String, measure_string_literal(remainder));
            return deserializer.deserialize_str(IgnoredAny).map(drop);
        }
        match word {
            "true" | "false" | "None" => {
                self.push_element(if word == "None" { Kind::None } else { Kind::Bool }, word.len());
                deserializer.deserialize_any(IgnoredAny).map(drop)
            }
            _ if word.starts_with("0x") => {
                self.push_element(Kind::Number, word.len());
                deserializer.deserialize_u64(IgnoredAny).map(drop)
            }
            _ if matches!(word, "inf" | "NaN") || matches!(word.as_bytes(), [b'0'..=b'9' | b'+' | b'-' | b'.', ..]) => {
                self.push_element(Kind::Number, word.len());
                deserializer.deserialize_f64(IgnoredAny).map(drop)
            }
            _ => self.push_compound(deserializer, word.len()),
        }
    }
}

impl<'de> Visitor<'de> for &mut IndexBuilder<'_> {
    type Value = Kind;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a name or an opening bracket")
    }

    /// Called for `()` and for a bare name.
    fn visit_unit<E: de::Error>(self) -> Result<Kind, E> {
        if self.text[self.offset..].starts_with("()") {
            self.offset += "()".len();
        }
        Ok(Kind::Tuple)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Kind, D::Error> {
        self.skip_delimiter(&['(']);
        DeserializeSeed::deserialize(&mut *self, deserializer)?;
        self.skip_closing_bracket();
        Ok(Kind::Some)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Kind, A::Error> {
        let kind = if self.seek_token().starts_with('[') { Kind::List } else { Kind::Tuple };
        self.skip_delimiter(&['[', '(']);
        while items.next_element_seed(&mut *self)?.is_some() {}
        self.skip_closing_bracket();
        Ok(kind)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Kind, A::Error> {
        if self.skip_delimiter(&['{']) {
            while entries.next_key_seed(&mut *self)?.is_some() {
                entries.next_value_seed(&mut *self)?;
            }
            self.skip_closing_bracket();
            return Ok(Kind::Map);
        }
        self.skip_delimiter(&['(']);
        while entries.next_key_seed(FieldNameSeed(self))?.is_some() {
            entries.next_value_seed(&mut *self)?;
        }
        self.skip_closing_bracket();
        Ok(Kind::Struct)
    }
}

struct FieldNameSeed<'b, 'a>(&'b mut IndexBuilder<'a>);

impl<'de> DeserializeSeed<'de> for FieldNameSeed<'_, '_> {
    type Value = IgnoredAny;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<IgnoredAny, D::Error> {
        let Self(builder) = self;
        builder.skip_delimiter(&[',']);
        let name = get_leading_word(builder.seek_token());
        builder.push_element(Kind::FieldName, name.len());
        deserializer.deserialize_identifier(IgnoredAny)
    }
}
