//! Writes scenes with defaults omitted, short numbers, and one line for each value that fits on one.

use std::any::type_name;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use ron::extensions::Extensions;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::deserialize::deserialize_text;
use super::document::{Document, Entry, Node, Number};
use super::error::TextError;
use super::parse::Kind;
use crate::scene::Scene;

/// The length of a line in bytes, including its newline, above which a value is split.
const MAX_LINE_BYTES: usize = 120;
const NUMBERS_PER_LINE: usize = 16;
const INDENT: &str = "    ";
/// The magnitudes that are written without an exponent.
const DECIMAL_NOTATION_RANGE: std::ops::Range<f64> = 1e-5..1e9;

/// Serializes every field of `value` on one line.
pub(super) fn serialize_all_fields<T: Serialize>(value: &T) -> Result<String, TextError> {
    let extensions = Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES | Extensions::UNWRAP_NEWTYPES;
    let options = ron::Options::default().with_default_extension(extensions).without_recursion_limit();
    options.to_string(value).map_err(TextError::new)
}

pub(super) fn format_scene(scene: &Scene) -> Result<String, TextError> {
    let Scene { version, camera, film, render, photons, fog, up, materials, media, objects, lights } = scene;
    let mut writer = SceneWriter { text: "(\n".into(), defaults: HashMap::new() };
    // `camera` and `lights` are always written, because `load` adds them to a file that has none.
    writer.write_value(1, "version: ", version, IfEmpty::Write)?;
    writer.write_value(1, "camera: ", camera, IfEmpty::Write)?;
    writer.write_value(1, "film: ", film, IfEmpty::Omit)?;
    writer.write_value(1, "render: ", render, IfEmpty::Omit)?;
    writer.write_value(1, "photons: ", photons, IfEmpty::Omit)?;
    writer.write_value(1, "fog: ", fog, IfEmpty::Omit)?;
    writer.write_value(1, "up: ", up, if up.is_some() { IfEmpty::Write } else { IfEmpty::Omit })?;
    writer.write_map("materials", materials)?;
    writer.write_map("media", media)?;
    writer.write_list("objects", objects, IfEmpty::Omit)?;
    writer.write_list("lights", lights, IfEmpty::Write)?;
    Ok(writer.text + ")\n")
}

/// What to do with a value that has no children once defaults are omitted.
#[derive(Clone, Copy, PartialEq)]
enum IfEmpty {
    Write,
    Omit,
}

struct SceneWriter {
    text: String,
    /// The one-line text of each field's default, by type path. `None` if the field is required or its default is not
    /// serialized.
    defaults: HashMap<String, Option<String>>,
}

impl SceneWriter {
    fn write_map<T>(&mut self, field: &str, values: &BTreeMap<String, T>) -> Result<(), TextError>
    where
        T: Serialize + DeserializeOwned,
    {
        if !values.is_empty() {
            _ = writeln!(self.text, "{INDENT}{field}: {{");
            for (name, value) in values {
                self.write_value(2, &format!("{name:?}: "), value, IfEmpty::Write)?;
            }
            _ = writeln!(self.text, "{INDENT}}},");
        }
        Ok(())
    }

    fn write_list<T>(&mut self, field: &str, values: &[T], if_empty: IfEmpty) -> Result<(), TextError>
    where
        T: Serialize + DeserializeOwned,
    {
        if !values.is_empty() {
            _ = writeln!(self.text, "{INDENT}{field}: [");
            values.iter().try_for_each(|value| self.write_value(2, "", value, IfEmpty::Write))?;
            _ = writeln!(self.text, "{INDENT}],");
        } else if if_empty == IfEmpty::Write {
            _ = writeln!(self.text, "{INDENT}{field}: [],");
        }
        Ok(())
    }

    fn write_value<T>(&mut self, depth: usize, label: &str, value: &T, if_empty: IfEmpty) -> Result<(), TextError>
    where
        T: Serialize + DeserializeOwned,
    {
        let full_text = serialize_all_fields(value)?;
        let document = Document::parse(&full_text)?;
        let root = document.get_root();
        let mut default_indices = Vec::new();
        let probe = |field: Entry| probe_default::<T>(root, field);
        self.collect_default_fields(root, &mut type_name::<T>().to_owned(), &probe, &mut default_indices);
        let printer = Printer { is_visible: &|_, child| default_indices.binary_search(&child.index()).is_err() };
        if if_empty == IfEmpty::Write || printer.get_children(root).next().is_some() {
            printer.write_lines(&mut self.text, depth, label, root);
        }
        Ok(())
    }

    /// Appends the indices of the field values under `node` that equal their defaults, in ascending order.
    /// `type_path` identifies the type of `node` by the root type and the variants and fields that lead to it.
    fn collect_default_fields(
        &mut self,
        node: Node,
        type_path: &mut String,
        probe: &dyn Fn(Entry) -> Option<String>,
        default_indices: &mut Vec<usize>,
    ) {
        if !node.has_children() {
            return;
        }
        let parent_length = type_path.len();
        type_path.extend(["/", node.name().unwrap_or_default()]);
        let node_length = type_path.len();
        node.items().for_each(|item| self.collect_default_fields(item, type_path, probe, default_indices));
        for entry in node.entries() {
            type_path.truncate(node_length);
            if node.kind() == Kind::Struct {
                type_path.extend([".", entry.key.text()]);
                if !self.defaults.contains_key(type_path) {
                    self.defaults.insert(type_path.clone(), probe(entry));
                }
                if let Some(default) = &self.defaults[type_path]
                    && Printer::UNFILTERED.format_line(entry.value, default.len()).as_ref() == Some(default)
                {
                    default_indices.push(entry.value.index());
                    continue;
                }
            }
            self.collect_default_fields(entry.value, type_path, probe, default_indices);
        }
        type_path.truncate(parent_length);
    }
}

/// Returns the one-line text of the default of `field`, by deserializing `root` as a `T` without that field.
/// List items that do not contain `field` are dropped too, so the cost does not depend on the length of lists.
fn probe_default<T: Serialize + DeserializeOwned>(root: Node, field: Entry) -> Option<String> {
    let is_visible = |parent: Node, child: Node| match parent.kind() {
        Kind::List => child.contains(field.value),
        _ => child.index() != field.value.index(),
    };
    let reduced_text = Printer { is_visible: &is_visible }.format_line(root, usize::MAX)?;
    let full_text = serialize_all_fields(&deserialize_text::<T>(&reduced_text).ok()?).ok()?;
    let document = Document::parse(&full_text).ok()?;
    // Descend through both documents together, from the root to the field.
    let mut node = root;
    let mut counterpart = document.get_root();
    while node.index() != field.value.index() {
        if let Some(entry) = node.entries().find(|entry| entry.value.contains(field.value)) {
            counterpart = counterpart.entries().find(|other| other.key.text() == entry.key.text())?.value;
            node = entry.value;
        } else {
            let (index, item) = node.items().enumerate().find(|(_, item)| item.contains(field.value))?;
            counterpart = counterpart.items().nth(if node.kind() == Kind::List { 0 } else { index })?;
            node = item;
        }
    }
    Printer::UNFILTERED.format_line(counterpart, usize::MAX)
}

/// Formats nodes, without the children for which `is_visible(parent, child)` is false.
struct Printer<'f> {
    is_visible: &'f dyn Fn(Node, Node) -> bool,
}

impl Printer<'_> {
    const UNFILTERED: Self = Self { is_visible: &|_, _| true };

    /// Returns each visible child with its key, if it has one.
    fn get_children<'a>(&self, node: Node<'a>) -> impl Iterator<Item = (Option<&'a str>, Node<'a>)> {
        let entries = node.entries().map(|entry| (Some(entry.key.text()), entry.value));
        entries.chain(node.items().map(|item| (None, item))).filter(move |(_, child)| (self.is_visible)(node, *child))
    }

    /// Returns `node` on one line, or `None` if that takes more than `max_bytes`.
    fn format_line(&self, node: Node, max_bytes: usize) -> Option<String> {
        let mut line = String::new();
        self.write_inline(&mut line, node, max_bytes);
        (line.len() <= max_bytes).then_some(line)
    }

    /// Appends `node` without line breaks. Skips the remaining children once `text` is longer than `max_bytes`.
    fn write_inline(&self, text: &mut String, node: Node, max_bytes: usize) {
        match node.kind() {
            Kind::Number => write_number(text, node),
            Kind::String => _ = write!(text, "{:?}", node.parse_string().unwrap_or_default()),
            Kind::List | Kind::Tuple | Kind::Struct | Kind::Map => {
                let [opening_bracket, closing_bracket] = get_brackets(node);
                text.extend([node.name().unwrap_or_default(), opening_bracket]);
                for (index, (key, child)) in self.get_children(node).enumerate() {
                    if text.len() > max_bytes {
                        break;
                    }
                    if index > 0 {
                        text.push_str(", ");
                    }
                    if let Some(key) = key {
                        text.extend([key, ": "]);
                    }
                    self.write_inline(text, child, max_bytes);
                }
                text.push_str(closing_bracket);
            }
            Kind::None | Kind::Some | Kind::Bool | Kind::FieldName => text.push_str(node.text()),
        }
    }

    /// Appends `label`, `node` and a comma, indented by `depth` levels, on one line if they fit.
    fn write_lines(&self, text: &mut String, depth: usize, label: &str, node: Node) {
        let indent = INDENT.repeat(depth);
        let max_bytes = text.len() + MAX_LINE_BYTES;
        text.extend([&indent, label]);
        let value_start = text.len();
        self.write_inline(text, node, max_bytes);
        text.push_str(",\n");
        if text.len() <= max_bytes || self.get_children(node).next().is_none() {
            return;
        }
        text.truncate(value_start);
        let [opening_bracket, closing_bracket] = get_brackets(node);
        text.extend([node.name().unwrap_or_default(), opening_bracket, "\n"]);
        if node.items().next().is_some_and(|item| item.kind() == Kind::Number) {
            let mut items = node.items().peekable();
            while items.peek().is_some() {
                text.extend([&indent, INDENT]);
                for item in items.by_ref().take(NUMBERS_PER_LINE) {
                    self.write_inline(text, item, usize::MAX);
                    text.push_str(", ");
                }
                text.pop();
                text.push('\n');
            }
        } else {
            for (key, child) in self.get_children(node) {
                self.write_lines(text, depth + 1, &key.map(|key| format!("{key}: ")).unwrap_or_default(), child);
            }
        }
        text.extend([&indent, closing_bracket, ",\n"]);
    }
}

fn get_brackets(node: Node) -> [&'static str; 2] {
    match node.kind() {
        Kind::List => ["[", "]"],
        Kind::Map => ["{", "}"],
        Kind::Tuple if !node.has_children() && node.name().is_some() => ["", ""],
        _ => ["(", ")"],
    }
}

fn write_number(text: &mut String, node: Node) {
    _ = match node.parse_number() {
        Ok(Number::Float(0.0)) => write!(text, "0"),
        Ok(Number::Float(float)) if DECIMAL_NOTATION_RANGE.contains(&float.abs()) => write!(text, "{float}"),
        Ok(Number::Float(float)) => write!(text, "{float:e}"),
        Ok(Number::Integer(_)) | Err(_) => text.write_str(node.text()),
    };
}
