//! Parsed plugin elements, with a record of which properties were used.

use std::cell::{Cell, RefCell};

use super::value::PropertyValue;
use crate::formats::error::{Error, SourceSpan};
use crate::scene::format_unknown_name;

pub(super) struct Warning {
    pub span: SourceSpan,
    pub message: String,
}

/// A plugin element, `<tag type="plugin_type" id="id">`, with its properties.
pub(super) struct PluginElement {
    pub tag: &'static str,
    pub plugin_type: String,
    pub id: Option<String>,
    pub span: SourceSpan,
    pub properties: Vec<Property>,
    /// The property names that were queried, which are the suggestions for a misspelt name.
    queried_names: RefCell<Vec<&'static str>>,
}

pub(super) struct Property {
    /// In snake case; empty if it has none.
    pub name: String,
    pub value: PropertyValue,
    pub span: SourceSpan,
    pub is_used: Cell<bool>,
}

impl PluginElement {
    pub fn new(tag: &'static str, plugin_type: String, id: Option<String>, span: SourceSpan) -> Self {
        Self { tag, plugin_type, id, span, properties: Vec::new(), queried_names: RefCell::default() }
    }

    /// Returns the first property called `name` and marks it as used.
    pub fn query_property(&self, name: &'static str) -> Option<&Property> {
        let mut queried_names = self.queried_names.borrow_mut();
        if !queried_names.contains(&name) {
            queried_names.push(name);
        }
        self.properties.iter().find(|property| property.name == name).inspect(|property| property.is_used.set(true))
    }

    /// Returns an error for the first unused property, which might have changed the image. A plugin that was never
    /// queried is not part of the scene, and passes.
    pub fn reject_unused_properties(&self) -> Result<(), Error> {
        let queried_names = self.queried_names.borrow();
        let unused = self.properties.iter().find(|property| !property.is_used.get() && !queried_names.is_empty());
        let Some(property) = unused else { return Ok(()) };
        Err(property.span.create_error(match property.name.as_str() {
            "" => format!("a {} {} does not use this element", self.plugin_type, self.tag),
            name if queried_names.contains(&name) => format!("`{name}` is given twice"),
            name => format_unknown_name("or unsupported property", name, queried_names.iter().copied()),
        }))
    }
}
