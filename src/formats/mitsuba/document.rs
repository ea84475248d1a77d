//! Mitsuba XML as a table of plugins, with includes, parameters and references resolved.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use roxmltree::Node;

use super::element::{PluginElement, Property, Warning};
use super::value::{Parameter, PropertyValue, XmlElement};
use crate::formats::asset::resolve_path;
use crate::formats::error::{Error, SourceFile, SourceSpan};
use crate::scene::{format_unknown_name, limits};

const PLUGIN_TAGS: [&str; 12] = [
    "bsdf",
    "emitter",
    "film",
    "integrator",
    "medium",
    "phase",
    "rfilter",
    "sampler",
    "sensor",
    "shape",
    "texture",
    "volume",
];

/// A parsed scene with its includes. Element 0 is the root.
#[derive(Default)]
pub(super) struct Document {
    pub elements: Vec<PluginElement>,
    pub indices_by_id: HashMap<String, usize>,
    /// Whether it is written for Mitsuba 0.x, some of whose defaults differ.
    pub is_legacy: bool,
    pub warnings: RefCell<Vec<Warning>>,
    /// Included files and spectra.
    pub dependency_files: RefCell<Vec<PathBuf>>,
    /// The directories in which file names are resolved, in search order.
    search_path: Vec<PathBuf>,
}

impl Document {
    /// Reads `source`, which came from `file`.
    pub fn from_source(source: &SourceFile, file: &Path, defines: &[String]) -> Result<Self, Error> {
        let mut reader = DocumentReader::default();
        for define in defines {
            let (name, value) =
                define.split_once('=').ok_or_else(|| Error::new(format!("-D {define}: expected name=value")))?;
            reader
                .parameters
                .insert(name.trim().to_owned(), Parameter { value: value.to_owned(), is_used: Cell::new(false) });
        }
        let defined_names: Vec<String> = reader.parameters.keys().cloned().collect();
        reader.document.search_path.extend(file.parent().map(Path::to_owned));
        reader.document.elements.push(PluginElement::new("scene", String::new(), None, source.create_span(0..0)));
        reader.read_file(source, file, 0, 0)?;
        if let Some(unused) = defined_names.iter().find(|name| !reader.parameters[*name].is_used.get()) {
            let known_names = reader
                .parameters
                .iter()
                .filter(|(_, parameter)| parameter.is_used.get())
                .map(|(name, _)| name.as_str());
            return Err(Error::in_file(file, format!("-D: {}", format_unknown_name("parameter", unused, known_names))));
        }
        reader.resolve_references()
    }

    /// Returns the first existing path for `name` on the search path, or else the path in its first directory.
    pub fn resolve_filename(&self, name: &str) -> PathBuf {
        let candidates = || self.search_path.iter().map(|directory| resolve_path(directory, Path::new(name)));
        candidates().find(|path| path.exists()).or_else(|| candidates().next()).unwrap_or_else(|| name.into())
    }

    /// Returns the size of the subtree at `index`, following references, and checks it against the limits. `cache` is
    /// indexed like `elements`.
    fn measure_subtree(
        &self,
        index: usize,
        depth: usize,
        cache: &mut [Option<SubtreeSize>],
    ) -> Result<SubtreeSize, Error> {
        let element = &self.elements[index];
        if depth + cache[index].map_or(0, |size| size.height) > limits::MAX_NESTING_DEPTH {
            let message =
                format!("this element refers to itself, or is nested over {} deep", limits::MAX_NESTING_DEPTH);
            return Err(element.span.create_error(message));
        }
        if let Some(size) = cache[index] {
            return Ok(size);
        }
        let mut plugin_count = 1_usize;
        let mut height = 0;
        for property in &element.properties {
            if let PropertyValue::Plugin(child) = property.value {
                let child_size = self.measure_subtree(child, depth + 1, cache)?;
                plugin_count = plugin_count.saturating_add(child_size.plugin_count);
                height = height.max(child_size.height + 1);
            }
        }
        if plugin_count > limits::MAX_MATERIAL_NODES && !matches!(element.tag, "scene" | "shape") {
            return Err(element
                .span
                .create_error(format!("this element contains more than {} plugins", limits::MAX_MATERIAL_NODES)));
        }
        Ok(*cache[index].insert(SubtreeSize { plugin_count, height }))
    }
}

#[derive(Clone, Copy)]
struct SubtreeSize {
    /// The number of plugins, counting one for each reference to it.
    plugin_count: usize,
    /// The number of levels below the root of the subtree.
    height: usize,
}

/// `<alias as="name" id="target_id"/>`.
struct Alias {
    name: String,
    target_id: String,
    span: SourceSpan,
}

#[derive(Default)]
struct DocumentReader {
    document: Document,
    parameters: BTreeMap<String, Parameter>,
    aliases: Vec<Alias>,
    /// The chain of includes that leads to the file being read.
    include_stack: Vec<PathBuf>,
    included_byte_count: u64,
}

impl DocumentReader {
    fn read_file(&mut self, source: &SourceFile, file: &Path, parent_index: usize, depth: usize) -> Result<(), Error> {
        let xml = roxmltree::Document::parse(source.text()).map_err(|error| convert_syntax_error(source, &error))?;
        let root = xml.root_element();
        let is_main_file = self.include_stack.is_empty();
        self.include_stack.push(file.to_owned());
        if is_main_file {
            self.document.is_legacy = root.attribute("version").is_some_and(|version| version.trim().starts_with("0."));
        }
        if root.tag_name().name().eq_ignore_ascii_case("scene") {
            self.read_children(root, source, parent_index, depth)?;
        } else if is_main_file {
            return Err(self
                .wrap_node(root, source)
                .create_error("this is not a Mitsuba scene, which starts with <scene>"));
        } else {
            self.read_node(root, source, parent_index, depth)?;
        }
        self.include_stack.pop();
        Ok(())
    }

    fn wrap_node<'a>(&'a self, node: Node<'a, 'a>, source: &'a SourceFile) -> XmlElement<'a> {
        XmlElement { node, source, parameters: &self.parameters }
    }

    fn get_current_directory(&self) -> &Path {
        self.include_stack.last().and_then(|file| file.parent()).unwrap_or(Path::new(""))
    }

    fn read_children(
        &mut self,
        node: Node,
        source: &SourceFile,
        parent_index: usize,
        depth: usize,
    ) -> Result<(), Error> {
        node.children()
            .filter(Node::is_element)
            .try_for_each(|child| self.read_node(child, source, parent_index, depth + 1))
    }

    fn read_node(&mut self, node: Node, source: &SourceFile, parent_index: usize, depth: usize) -> Result<(), Error> {
        let xml_element = self.wrap_node(node, source);
        if depth > limits::MAX_NESTING_DEPTH {
            return Err(xml_element
                .create_error(format!("elements and includes are nested over {} deep", limits::MAX_NESTING_DEPTH)));
        }
        let span = xml_element.get_start_tag_span();
        let tag = xml_element.get_tag_name();
        let name = xml_element.get_attribute("name")?.map(|name| to_snake_case(&name)).unwrap_or_default();
        let value = match tag.as_str() {
            "default" => {
                let parameter = Parameter { value: xml_element.require_attribute("value")?, is_used: Cell::new(false) };
                self.parameters.entry(xml_element.require_attribute("name")?).or_insert(parameter);
                return Ok(());
            }
            "path" => {
                let directory =
                    resolve_path(self.get_current_directory(), Path::new(&xml_element.require_attribute("value")?));
                self.document.search_path.insert(0, directory);
                return Ok(());
            }
            "alias" => {
                self.aliases.push(Alias {
                    name: xml_element.require_attribute("as")?,
                    target_id: xml_element.require_attribute("id")?,
                    span,
                });
                return Ok(());
            }
            "include" => {
                return self.read_include(&xml_element.require_attribute("filename")?, &span, parent_index, depth);
            }
            "ref" => PropertyValue::Reference(xml_element.require_attribute("id")?),
            "spectrum" if node.has_attribute("type") => self.read_plugin("texture", node, source, depth)?,
            "subsurface" => {
                return Err(
                    xml_element.create_error("subsurface models are not supported; use a dielectric with a medium")
                );
            }
            "postprocess" => return Err(xml_element.create_error("post-processing filters are not supported")),
            "import" => return Err(xml_element.create_error("Python extensions are not supported")),
            _ => match PLUGIN_TAGS.into_iter().find(|plugin_tag| *plugin_tag == tag) {
                Some(tag) => self.read_plugin(tag, node, source, depth)?,
                None => xml_element.read_value(&PLUGIN_TAGS)?,
            },
        };
        self.document.elements[parent_index].properties.push(Property { name, value, span, is_used: Cell::new(false) });
        Ok(())
    }

    fn read_plugin(
        &mut self,
        tag: &'static str,
        node: Node,
        source: &SourceFile,
        depth: usize,
    ) -> Result<PropertyValue, Error> {
        let xml_element = self.wrap_node(node, source);
        let element = PluginElement::new(
            tag,
            xml_element.require_attribute("type")?.trim().to_lowercase(),
            xml_element.get_attribute("id")?,
            xml_element.get_start_tag_span(),
        );
        let index = self.document.elements.len();
        if let Some(id) = &element.id {
            self.register_id(id.clone(), index, &element.span)?;
        }
        self.document.elements.push(element);
        self.read_children(node, source, index, depth)?;
        Ok(PropertyValue::Plugin(index))
    }

    fn register_id(&mut self, id: String, index: usize, span: &SourceSpan) -> Result<(), Error> {
        if self.document.indices_by_id.contains_key(&id) {
            return Err(span.create_error(format!("the id `{id}` is given twice")));
        }
        self.document.indices_by_id.insert(id, index);
        Ok(())
    }

    fn read_include(&mut self, name: &str, span: &SourceSpan, parent_index: usize, depth: usize) -> Result<(), Error> {
        let resolve_beside_current_file = || resolve_path(self.get_current_directory(), Path::new(name));
        let file = Some(self.document.resolve_filename(name))
            .filter(|file| file.exists())
            .unwrap_or_else(resolve_beside_current_file);
        let source = SourceFile::from_file(&file).map_err(|error| span.create_error(error))?;
        let canonical_path = file.canonicalize().ok();
        if self.include_stack.iter().any(|ancestor| ancestor.canonicalize().ok() == canonical_path) {
            return Err(span.create_error(format!("`{name}` includes itself")));
        }
        self.included_byte_count += source.text().len() as u64;
        if self.document.dependency_files.get_mut().len() >= limits::MAX_INCLUDES
            || self.included_byte_count > limits::MAX_SCENE_FILE_BYTES
        {
            let max_file_count = limits::MAX_INCLUDES;
            let max_byte_count = limits::MAX_SCENE_FILE_BYTES;
            return Err(span.create_error(format!(
                "a scene may include at most {max_file_count} files and {max_byte_count} bytes"
            )));
        }
        self.document.dependency_files.get_mut().push(file.clone());
        self.read_file(&source, &file, parent_index, depth)
    }

    /// Replaces each reference, which may be a forward reference, by the index of its plugin.
    fn resolve_references(mut self) -> Result<Document, Error> {
        let find_index = |ids: &HashMap<String, usize>, id: &str, span: &SourceSpan| {
            let create_unknown_id_error = || {
                let mut known_names: Vec<_> = ids.keys().map(String::as_str).collect();
                known_names.sort_unstable();
                span.create_error(format_unknown_name("id", id, known_names))
            };
            ids.get(id).copied().ok_or_else(create_unknown_id_error)
        };
        for Alias { name, target_id, span } in std::mem::take(&mut self.aliases) {
            self.register_id(name, find_index(&self.document.indices_by_id, &target_id, &span)?, &span)?;
        }
        let mut document = self.document;
        for property in document.elements.iter_mut().flat_map(|element| &mut element.properties) {
            if let PropertyValue::Reference(id) = &property.value {
                property.value = PropertyValue::Plugin(find_index(&document.indices_by_id, id, &property.span)?);
            }
        }
        document.measure_subtree(0, 0, &mut vec![None; document.elements.len()])?;
        Ok(document)
    }
}

fn convert_syntax_error(source: &SourceFile, error: &roxmltree::Error) -> Error {
    use roxmltree::Error::{UnclosedRootNode, UnexpectedEndOfStream};
    let text = source.text();
    let position = error.pos();
    let line_start: usize = text.split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
    let column: usize = text[line_start..].chars().take(position.col as usize - 1).map(char::len_utf8).sum();
    let is_truncated = matches!(error, UnclosedRootNode | UnexpectedEndOfStream);
    let offset = if is_truncated { text.trim_end().len() } else { line_start + column };
    source.create_error(offset..offset, format!("this is not well-formed XML: {error}"))
}

/// Converts Mitsuba 0.5 names such as `intIOR` and `toWorld` to `int_ior` and `to_world`.
fn to_snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len() + 2);
    let mut after_lowercase = false;
    for character in name.trim().chars() {
        if character.is_ascii_uppercase() && after_lowercase {
            snake.push('_');
        }
        after_lowercase = character.is_ascii_lowercase();
        snake.push(character.to_ascii_lowercase());
    }
    snake
}
