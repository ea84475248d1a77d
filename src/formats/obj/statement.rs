//! The lines of OBJ and MTL files, without their comments and continuations.

use std::borrow::Cow;

use memchr::{memchr2, memchr3};

use crate::formats::asset::quote_excerpt;

/// One logical line: a keyword and its arguments.
pub(super) struct Statement<'a> {
    /// The one-based number of its first line.
    pub line_number: usize,
    pub text: Cow<'a, str>,
}

impl Statement<'_> {
    /// Returns the keyword, in lower case, and the arguments.
    #[inline]
    pub fn split_keyword(&self) -> (Cow<'_, str>, &str) {
        let (keyword, arguments) = split_first_token(&self.text);
        let has_uppercase = keyword.bytes().any(|byte| byte.is_ascii_uppercase());
        (if has_uppercase { keyword.to_ascii_lowercase().into() } else { keyword.into() }, arguments)
    }

    pub fn format_error(&self, cause: &str) -> String {
        format!("line {}: {} {cause}", self.line_number, quote_excerpt(&self.text))
    }
}

#[inline]
pub(super) fn split_first_token(text: &str) -> (&str, &str) {
    let (token, rest) = text.split_at(text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len()));
    (token, rest.trim_ascii_start())
}

pub(super) fn parse_statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    let mut remaining = text;
    let lines = std::iter::from_fn(move || (!remaining.is_empty()).then(|| consume_line(&mut remaining)));
    let mut lines = (1..).zip(lines).filter(|(_, text)| !text.is_empty());
    std::iter::from_fn(move || {
        let (line_number, first_line) = lines.next()?;
        let mut text = Cow::Borrowed(first_line);
        while is_continued(&text) {
            let joined = text.to_mut();
            joined.pop();
            joined.push(' ');
            joined.push_str(lines.next().map_or("", |(_, next_line)| next_line));
        }
        Some(Statement { line_number, text })
    })
}

/// After a non-ASCII byte, a backslash is the second byte of a Shift JIS, GBK or Big5 character.
#[inline]
fn is_continued(line: &str) -> bool {
    line.strip_suffix('\\').is_some_and(|before| before.bytes().next_back().is_none_or(|byte| byte.is_ascii()))
}

/// Removes one line that ends in LF, CR LF or CR from `remaining`. Returns it trimmed and without its comment.
#[inline]
fn consume_line<'a>(remaining: &mut &'a str) -> &'a str {
    let bytes = remaining.as_bytes();
    let mut length = memchr3(b'\n', b'\r', b'#', bytes).unwrap_or(bytes.len());
    let has_hash = bytes.get(length) == Some(&b'#');
    if has_hash {
        length = memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len());
    }
    let (line, rest) = remaining.split_at(length);
    *remaining = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
    let line = line.trim_matches(|character: char| character <= ' ');
    if has_hash { strip_comment(line) } else { line }
}

/// In names, `#` starts a comment only if it stands alone, because 3ds Max calls its materials "Material #25".
fn strip_comment(line: &str) -> &str {
    let keyword = split_first_token(line).0.to_ascii_lowercase();
    let has_name_argument =
        matches!(&*keyword, "usemtl" | "newmtl" | "mtllib" | "bump" | "norm") || keyword.starts_with("map_");
    let marker = if has_name_argument { " # " } else { "#" };
    line.split_once(marker).map_or(line, |(before, _)| before).trim_ascii_end()
}
