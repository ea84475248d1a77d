//! Lists of numbers in attributes and spectrum files.

/// Parses numbers separated by commas or whitespace. Returns `None` unless all are finite as `f32`.
pub(super) fn parse_numbers(text: &str) -> Option<Vec<f64>> {
    let tokens =
        text.split(|character: char| character == ',' || character.is_whitespace()).filter(|token| !token.is_empty());
    tokens.map(|token| token.parse().ok().filter(|number: &f64| (*number as f32).is_finite())).collect()
}
