//! Field paths such as `objects[2].shape.radius` and `materials.tile.001.color`.

/// Splits `.a.b`, `[2].b` or `["a"].b` into the first key or index and the remaining path.
pub fn split_first_key(path: &str) -> (&str, &str) {
    if let Some((key, rest)) = path.strip_prefix('[').and_then(|bracketed| bracketed.split_once(']')) {
        return (key.trim_matches('"'), rest);
    }
    let path = path.strip_prefix('.').unwrap_or(path);
    let key_end = path.char_indices().skip(1).find(|(_, character)| matches!(character, '.' | '['));
    path.split_at(key_end.map_or(path.len(), |(offset, _)| offset))
}

/// Returns the child that `path` starts with and the remaining path. An index takes precedence over a name.
pub fn select_child<T>(
    path: &str,
    get_by_index: impl FnOnce(usize) -> Option<T>,
    named_children: impl Iterator<Item = (impl AsRef<str>, T)>,
) -> Option<(T, &str)> {
    if path.is_empty() {
        return None;
    }
    let (first_key, rest) = split_first_key(path);
    if let Some(child) = first_key.parse().ok().and_then(get_by_index) {
        return Some((child, rest));
    }
    // Names may contain dots, as Blender's do, so the longest match is selected.
    let matches = named_children.filter_map(|(name, child)| {
        let name = name.as_ref();
        let suffix = path.trim_start_matches('.').strip_prefix(name);
        let suffix = suffix.filter(|suffix| suffix.is_empty() || suffix.starts_with(['.', '[']));
        Some((child, suffix.or((name == first_key).then_some(rest))?))
    });
    matches.min_by_key(|(_, rest)| rest.len())
}
