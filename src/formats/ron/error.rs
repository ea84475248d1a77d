//! The error type of the RON parser, deserializer and editor.

use std::fmt::Display;
use std::ops::Range;

use serde::de::{self, Unexpected};

use crate::scene::format_unknown_name;

/// An error with an optional byte range in the text, but no file name.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct TextError {
    pub message: String,
    pub span: Option<Range<usize>>,
}

impl TextError {
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), span: None }
    }

    /// Sets the span unless there is one, so that an error is attributed to the innermost value.
    pub fn with_span(self, span: Range<usize>) -> Self {
        Self { span: self.span.or(Some(span)), ..self }
    }
}

impl de::Error for TextError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self::new(format_unknown_name("field", field, expected.iter().copied()))
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self::new(format_unknown_name("kind", variant, expected.iter().copied()))
    }

    fn invalid_type(actual: Unexpected, expected: &dyn de::Expected) -> Self {
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "f32" | "f64" => "a number".into(),
            "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number".into(),
            "a string" | "path string" => "text in double quotes".into(),
            "a sequence" => "a list in [square brackets]".into(),
            "a map" => "named entries in {\"curly\": brackets}".into(),
            other => other.replace("an array of length", "a tuple of size"),
        };
        let actual = match actual {
            Unexpected::Seq => "a list or tuple".into(),
            Unexpected::Map => "named fields".into(),
            Unexpected::Enum => "a bare name".into(),
            Unexpected::Option => "`None`".into(),
            other => other.to_string(),
        };
        Self::new(format!("expected {expected}, but found {actual}"))
    }
}
