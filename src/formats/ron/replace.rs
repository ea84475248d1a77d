//! Replaces one RON value by another, and preserves the comments inside it.

use std::ops::Range;

use super::document::{Node, Number};
use super::parse::{Kind, skip_trivia};

/// Returns `text`, which contains `old`, with `old` replaced by `new`. Where both have the same structure, only the
/// scalars that differ are replaced. Elsewhere the comments of the old value are moved in front of the new one.
pub(super) fn replace_value(text: &str, old: Node, new: Node) -> String {
    let mut replacements = Vec::new();
    collect_replacements(old, new, &mut replacements);
    let mut edited = String::with_capacity(text.len());
    let mut offset = 0;
    for replacement in replacements {
        edited.push_str(&text[offset..replacement.span.start]);
        edited.push_str(&replacement.text);
        offset = replacement.span.end;
    }
    edited + &text[offset..]
}

struct Replacement {
    span: Range<usize>,
    text: String,
}

/// Appends to `replacements` in text order.
fn collect_replacements(old: Node, new: Node, replacements: &mut Vec<Replacement>) {
    if has_same_structure(old, new) {
        for (old_child, new_child) in list_values(old).zip(list_values(new)) {
            collect_replacements(old_child, new_child, replacements);
        }
    } else if !is_same_number(old, new) {
        replacements.push(Replacement { span: old.span(), text: extract_comments(old) + new.text() });
    }
}

fn list_values(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.items().chain(node.entries().map(|entry| entry.value))
}

/// Returns whether both nodes have children, and the same kind, name, keys and item count.
fn has_same_structure(old: Node, new: Node) -> bool {
    old.has_children()
        && old.kind() == new.kind()
        && old.name() == new.name()
        && old.items().count() == new.items().count()
        && old.entries().map(|entry| entry.key.text()).eq(new.entries().map(|entry| entry.key.text()))
}

/// Returns whether both nodes are the same number, possibly in different notations such as `2` and `2.0`.
fn is_same_number(old: Node, new: Node) -> bool {
    if old.kind() != Kind::Number || new.kind() != Kind::Number {
        return false;
    }
    match (old.parse_number(), new.parse_number()) {
        (Ok(Number::Float(old)), Ok(Number::Float(new))) => old.to_bits() == new.to_bits(),
        (Ok(Number::Integer(old)), Ok(Number::Float(new))) => {
            (old as f64).to_bits() == new.to_bits() && old == new as i128
        }
        _ => false,
    }
}

/// Returns the comments inside `node`, each with the whitespace after it, which ends a line comment.
fn extract_comments(node: Node) -> String {
    let text = node.text();
    let node_start = node.span().start;
    let mut comments = String::new();
    let mut offset = 0;
    let string_spans = node.descendants().filter(|child| child.kind() == Kind::String).map(Node::span);
    for string_span in string_spans.chain(std::iter::once(node.span().end..node.span().end)) {
        // Outside string literals, a slash can only start a comment.
        let mut remainder = &text[offset..string_span.start - node_start];
        while let Some(start) = remainder.find('/') {
            let comment = &remainder[start..];
            remainder = skip_trivia(comment);
            comments.push_str(&comment[..comment.len() - remainder.len()]);
            if !comments.ends_with(char::is_whitespace) {
                comments.push(' ');
            }
        }
        offset = string_span.end - node_start;
    }
    comments
}

#[cfg(test)]
mod tests {
    use crate::formats::ron::edit;

    #[track_caller]
    fn assert_camera_edit(field: &str, old: &str, value: &str, expected: &str) {
        let format_scene = |text| format!("(camera: ({field}: {text}))");
        assert_eq!(edit(&format_scene(old), &[(format!("camera.{field}"), value)]).unwrap(), format_scene(expected));
    }

    #[test]
    fn comments_and_layout_inside_a_value_stay_in_position() {
        let old = "(\r\n  0, // x\r\n  /* up /* nested */ */ 2e0,\r\n  4 // z\r\n)";
        assert_camera_edit("position", old, "(1.5, 2.0, 4.0)", &old.replace("0, // x", "1.5, // x"));
        let old = "((1, 0, 0, 0), // right\n (0, 1, 0, 0 /* y */), (0, 0, 1, 0))";
        let value = "((1.0, 0.0, 0.0, 0.0), (0.0, 1.0, 0.0, 7.0), (0.0, 0.0, 1.0, 0.0))";
        assert_camera_edit("matrix", old, value, &old.replace("0 /* y", "7.0 /* y"));
        let old = "Orthographic(size: 2 /* metres */)";
        assert_camera_edit("projection", old, "Orthographic(size: 3.5)", &old.replace('2', "3.5"));
    }

    #[test]
    fn comments_move_in_front_of_a_value_with_another_structure() {
        let old = "Orthographic(/* a */size: 2 // b / c\n)";
        assert_camera_edit("projection", old, "Fisheye", "/* a */ // b / c\nFisheye");
    }

    #[test]
    fn slashes_in_strings_are_not_comments() {
        let text = r#"(objects: [(shape: Mesh(file: "a//b/*.obj" /* "scan" */))])"#;
        let edited = edit(text, &[("objects[0].shape", "Sphere")]).unwrap();
        assert_eq!(edited, r#"(objects: [(shape: /* "scan" */ Sphere)])"#);
    }
}
