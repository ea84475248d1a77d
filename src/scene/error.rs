//! The validation error, and suggestions for unknown names.

/// An invalid value in a scene.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{path}: {message}")]
pub struct Invalid {
    /// Field path of the value, such as `objects[2].shape.radius`.
    pub path: String,
    /// Why the value is invalid.
    pub message: String,
}

impl Invalid {
    /// Creates an error for the value at `path`.
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }

    /// Creates an error for an unknown `name` of a `kind` such as "material", as [`format_unknown_name`] formats it.
    pub(crate) fn from_unknown_name<'a>(
        path: impl Into<String>,
        kind: &str,
        name: &str,
        known_names: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::new(path, format_unknown_name(kind, name, known_names))
    }
}

/// Formats an unknown-name message that suggests the most similar of `known_names`, or else lists them.
pub fn format_unknown_name<'a>(kind: &str, name: &str, known_names: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_LISTED_NAMES: usize = 24;
    const MIN_SIMILARITY: f64 = 0.7;
    const MAX_COMPARED_CHARS: usize = 256;
    let known_names: Vec<&str> = known_names.into_iter().collect();
    let lowercase_name: String = name.chars().take(MAX_COMPARED_CHARS).flat_map(char::to_lowercase).collect();
    let scored =
        known_names.iter().map(|&candidate| (strsim::jaro(&lowercase_name, &candidate.to_lowercase()), candidate));
    let suggestion = match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((similarity, nearest)) if similarity >= MIN_SIMILARITY => format!("; did you mean `{nearest}`?"),
        Some(_) if known_names.len() <= MAX_LISTED_NAMES => format!("; expected one of `{}`", known_names.join("`, `")),
        _ => String::new(),
    };
    format!("unknown {kind} `{name}`{suggestion}")
}
