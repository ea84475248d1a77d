//! Token-level mutations of a scene file.

use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Syntax fragments, and numbers at the limits of their types.
const REPLACEMENT_TOKENS: [&str; 30] = [
    "",
    "(",
    ")",
    "[",
    "]",
    "{",
    "<",
    "/>",
    "\"",
    ",",
    ":",
    ".",
    "$",
    "é",
    "\0",
    "\r\n",
    "//",
    "/*",
    "None",
    "()",
    "0",
    "-1",
    "-",
    "0.5",
    "1e-45",
    "1e38",
    "1e999",
    "NaN",
    "4294967296",
    "99999999999999999999999999999999999999999",
];

/// Generates copies of `text` with one or two tokens replaced by [`REPLACEMENT_TOKENS`] or by other tokens of `text`.
pub fn mutate_tokens(text: &'static str) -> impl Strategy<Value = String> {
    let is_word_character = |character: char| character.is_alphanumeric() || "._-".contains(character);
    let mut tokens = Vec::new();
    for piece in text.split_inclusive(|character| !is_word_character(character)) {
        let word = piece.trim_end_matches(|character| !is_word_character(character));
        tokens.extend([word, &piece[word.len()..]].into_iter().filter(|token| !token.is_empty()));
    }
    let replacement = prop_oneof![select(&REPLACEMENT_TOKENS[..]), select(tokens.clone())];
    prop::collection::vec((any::<Index>(), replacement), 1..3).prop_map(move |changes| {
        let mut tokens = tokens.clone();
        changes.into_iter().for_each(|(index, replacement)| *index.get_mut(&mut tokens) = replacement);
        tokens.concat()
    })
}
