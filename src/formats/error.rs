//! Load errors with their position in a scene file.

use std::fmt::{self, Display};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use miette::{LabeledSpan, NamedSource};

use super::asset;
use crate::scene::limits::MAX_SCENE_FILE_BYTES;

/// An error has no excerpt if its line or an adjacent one is longer than this.
const MAX_EXCERPT_LINE_BYTES: usize = 1000;

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

/// The reason why a scene could not be loaded. It displays as `file:line:column: message`; `miette` adds an excerpt.
#[derive(Clone)]
pub struct Error {
    message: String,
    span: Option<SourceSpan>,
}

impl Error {
    /// Creates an error without a source position.
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), span: None }
    }

    /// Creates an error about a file as a whole.
    pub fn in_file(file: &Path, message: impl Display) -> Self {
        Self::new(format!("{}: {message}", file.display()))
    }

    /// Returns the line and the column, both counted from 1, if the error has a source position.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.span.as_ref().map(SourceSpan::compute_line_and_column)
    }

    fn get_excerpt_span(&self) -> Option<&SourceSpan> {
        self.span.as_ref().filter(|span| {
            let (before, after) = span.source.text().split_at(span.byte_range.start);
            let mut excerpt_lines = before.rsplit('\n').take(2).chain(after.split('\n').take(2));
            !span.source.text().is_empty() && excerpt_lines.all(|line| line.len() <= MAX_EXCERPT_LINE_BYTES)
        })
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(span) = &self.span {
            let (line, column) = span.compute_line_and_column();
            write!(formatter, "{}:{line}:{column}: ", span.source.0.name())?;
        }
        formatter.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}

impl miette::Diagnostic for Error {
    fn source_code(&self) -> Option<&dyn miette::SourceCode> {
        Some(&*self.get_excerpt_span()?.source.0)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let SourceSpan { source, byte_range } = self.get_excerpt_span()?;
        let first_line = source.text()[byte_range.clone()].lines().next().unwrap_or_default();
        Some(Box::new(std::iter::once(LabeledSpan::underline(byte_range.start..byte_range.start + first_line.len()))))
    }
}

/// The name and text of a scene file, cheap to clone.
#[derive(Clone, Debug)]
pub(super) struct SourceFile(Arc<NamedSource<String>>);

impl SourceFile {
    pub fn new(name: &str, text: &str) -> Self {
        Self(Arc::new(NamedSource::new(name, text.trim_start_matches(BYTE_ORDER_MARK).to_owned())))
    }

    pub fn from_text(text: &str) -> Self {
        Self::new("<text>", text)
    }

    pub fn from_file(file: &Path) -> Result<Self, Error> {
        if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_SCENE_FILE_BYTES) {
            return Err(Error::in_file(file, format!("a scene file may have at most {MAX_SCENE_FILE_BYTES} bytes")));
        }
        let bytes = asset::read_regular_file(file).map_err(|cause| Error::in_file(file, cause))?;
        Ok(Self::new(&file.display().to_string(), &encoding_rs::UTF_8.decode(&bytes).0))
    }

    pub fn text(&self) -> &str {
        self.0.inner()
    }

    pub fn create_span(&self, span: Range<usize>) -> SourceSpan {
        let start = self.text().floor_char_boundary(span.start);
        SourceSpan { source: self.clone(), byte_range: start..self.text().floor_char_boundary(span.end).max(start) }
    }

    pub fn create_error(&self, span: Range<usize>, message: impl Display) -> Error {
        self.create_span(span).create_error(message)
    }
}

/// A byte range of a scene file.
#[derive(Clone, Debug)]
pub(super) struct SourceSpan {
    source: SourceFile,
    byte_range: Range<usize>,
}

impl SourceSpan {
    pub fn create_error(&self, message: impl Display) -> Error {
        Error { message: message.to_string(), span: Some(self.clone()) }
    }

    fn compute_line_and_column(&self) -> (usize, usize) {
        let before = &self.source.text()[..self.byte_range.start];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
    }
}
