//! Changes one value in RON text and preserves every other byte.

use super::document::{Document, Entry, Node};
use super::error::TextError;
use super::parse::{Kind, skip_trivia};
use super::path::split_first_key;
use super::replace::replace_value;
use crate::scene::format_unknown_name;

/// Returns `text` with the RON text `value` at `path`. Missing fields along `path` are added.
pub(super) fn splice_value(text: &str, path: &str, value: &str) -> Result<String, TextError> {
    let value_document = Document::parse(value)?;
    let document = Document::parse(text)?;
    let (node, rest) = document.get_root().follow_path(path);
    if rest.is_empty() {
        return Ok(replace_value(text, node, value_document.get_root()));
    }
    let value = value_document.get_root().text();
    let span = node.span();
    let mut edited = text.to_owned();
    let (key, nested_path) = split_first_key(rest);
    let new_entry = match node.kind() {
        Kind::Map if nested_path.is_empty() => format!("{key:?}: {value}"),
        Kind::Map => return Err(create_name_error(key, node.entries().filter_map(|entry| entry.key.parse_string()))),
        Kind::List | Kind::Tuple if key.parse::<usize>().is_ok() => {
            return Err(create_index_error(key, node.items().count()));
        }
        Kind::List => return Err(create_name_error(key, node.items().filter_map(Node::find_name_field))),
        Kind::Struct | Kind::None => format_nested_field(rest, value)?,
        Kind::Tuple if !node.has_children() => format_nested_field(rest, value)?,
        _ => {
            let parent_path = path[..path.len() - rest.len()].trim_start_matches('.');
            return Err(TextError::new(format!("`{parent_path}` has no field `{key}`")));
        }
    };
    match node.entries().last() {
        Some(last_entry) => append_entry(&mut edited, node, last_entry, &new_entry),
        None if node.kind() == Kind::None => edited.replace_range(span, &format!("({new_entry})")),
        None if node.text().ends_with([')', '}']) => edited.insert_str(span.end - 1, &new_entry),
        None => edited.insert_str(span.end, &format!("({new_entry})")),
    }
    Ok(edited)
}

pub(super) fn create_name_error(name: &str, known_names: impl Iterator<Item = impl AsRef<str>>) -> TextError {
    let known_names: Vec<_> = known_names.collect();
    TextError::new(format_unknown_name("name", name, known_names.iter().map(AsRef::as_ref)))
}

pub(super) fn create_index_error(index: &str, item_count: usize) -> TextError {
    TextError::new(format!("there is no item {index}: there are {item_count}, counted from 0"))
}

/// Formats the non-empty path `a.b.c` and the value `1` as `a: (b: (c: 1))`.
fn format_nested_field(mut path: &str, value: &str) -> Result<String, TextError> {
    let is_identifier_character = |character: char| character.is_alphanumeric() || character == '_';
    let mut keys = Vec::new();
    while !path.is_empty() {
        let (key, rest) = split_first_key(path);
        if !key.starts_with(char::is_alphabetic) || !key.chars().all(is_identifier_character) {
            return Err(TextError::new(format!("there is no field or item `{key}` here")));
        }
        keys.push(key);
        path = rest;
    }
    Ok(format!("{}: {value}{}", keys.join(": ("), ")".repeat(keys.len() - 1)))
}

/// Inserts `new_entry` after `last_entry`: on a new line if `last_entry` has a line to itself, otherwise on the same line.
fn append_entry(text: &mut String, parent: Node, last_entry: Entry, new_entry: &str) {
    let closing_bracket_offset = parent.span().end - 1;
    let content_end = text[..closing_bracket_offset].trim_end().len();
    let key_start = last_entry.key.span().start;
    let line_start = text[..key_start].rfind('\n').map_or(0, |newline| newline + 1);
    let indent = &text[line_start..key_start];
    match text[content_end..closing_bracket_offset].find(['\r', '\n']) {
        Some(distance) if indent.trim().is_empty() => {
            let line_end = content_end + distance;
            let newline = if text[line_end..].starts_with('\r') { "\r\n" } else { "\n" };
            let has_trailing_comma = skip_trivia(&text[last_entry.end..]).starts_with(',');
            let comma = if has_trailing_comma { "," } else { "" };
            text.insert_str(line_end, &format!("{newline}{indent}{new_entry}{comma}"));
            if !has_trailing_comma {
                text.insert(last_entry.end, ',');
            }
        }
        _ => text.insert_str(last_entry.end, &format!(", {new_entry}")),
    }
}
