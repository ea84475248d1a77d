//! Typed access to the properties and children of a plugin.

use std::fmt::Display;
use std::path::PathBuf;

use glam::{DAffine3, DVec3};

use super::document::Document;
use super::element::{PluginElement, Property, Warning};
use super::value::PropertyValue;
use crate::formats::error::Error;
use crate::scene::{Keyframe, Transform, format_unknown_name};

/// A handle to a [`PluginElement`] in its document.
#[derive(Clone, Copy)]
pub(super) struct Plugin<'a> {
    pub document: &'a Document,
    pub element_index: usize,
    /// Whether the plugin is used on a mesh whose v Mitsuba replaces by 1 - v. The flip is applied to the textures
    /// instead of the mesh.
    pub is_v_flipped: bool,
}

impl<'a> Plugin<'a> {
    pub fn element(self) -> &'a PluginElement {
        &self.document.elements[self.element_index]
    }

    pub fn plugin_type(self) -> &'a str {
        &self.element().plugin_type
    }

    pub fn create_error(self, message: impl Display) -> Error {
        self.element().span.create_error(message)
    }

    pub fn add_warning(self, message: impl Display) {
        self.document
            .warnings
            .borrow_mut()
            .push(Warning { span: self.element().span.clone(), message: message.to_string() });
    }

    /// Returns the error for a plugin type that is not in the space-separated list `supported`.
    pub fn create_unsupported_error(self, supported: &str) -> Error {
        let message = format_unknown_name(
            &format!("or unsupported {}", self.element().tag),
            self.plugin_type(),
            supported.split(' '),
        );
        self.create_error(message)
    }

    pub fn get_property(self, name: &'static str) -> Option<&'a Property> {
        self.element().query_property(name)
    }

    pub fn has_property(self, name: &'static str) -> bool {
        self.get_property(name).is_some()
    }

    /// Marks the space-separated properties `names`, which do not affect the image, as used.
    pub fn ignore_properties(self, names: &'static str) {
        names.split(' ').for_each(|name| _ = self.get_property(name));
    }

    /// Marks the properties whose names start with `prefix` as used.
    pub fn ignore_properties_with_prefix(self, prefix: &str) {
        let properties = self.element().properties.iter();
        properties.filter(|property| property.name.starts_with(prefix)).for_each(|property| property.is_used.set(true));
    }

    /// Marks every property as used.
    pub fn ignore_all_properties(self) {
        self.element().properties.iter().for_each(|property| property.is_used.set(true));
    }

    /// Returns an error if any of the space-separated properties `names` is present.
    pub fn reject_properties(self, names: &'static str) -> Result<(), Error> {
        match names.split(' ').find_map(|name| self.get_property(name)) {
            Some(property) => Err(property.span.create_error(format!("`{}` is not supported", property.name))),
            None => Ok(()),
        }
    }

    fn get_typed_property<T>(
        self,
        name: &'static str,
        expected: &str,
        extract: impl Fn(&'a PropertyValue) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let convert = |property: &'a Property| {
            extract(&property.value).ok_or_else(|| property.span.create_error(format!("`{name}` must be {expected}")))
        };
        self.get_property(name).map(convert).transpose()
    }

    pub fn get_bool(self, name: &'static str) -> Result<Option<bool>, Error> {
        self.get_typed_property(name, "a <boolean>", |value| {
            if let PropertyValue::Boolean(flag) = value { Some(*flag) } else { None }
        })
    }

    pub fn get_f64(self, name: &'static str) -> Result<Option<f64>, Error> {
        self.get_typed_property(name, "a <float>", |value| {
            if let PropertyValue::Number(number) = value { Some(*number) } else { None }
        })
    }

    pub fn get_f32_or(self, name: &'static str, default: f32) -> Result<f32, Error> {
        Ok(self.get_f64(name)?.map_or(default, |number| number as f32))
    }

    pub fn get_u32(self, name: &'static str) -> Result<Option<u32>, Error> {
        self.get_typed_property(name, "a whole number from 0 to 4294967295", |value| match *value {
            PropertyValue::Number(number) if f64::from(number as u32) == number => Some(number as u32),
            _ => None,
        })
    }

    pub fn get_string(self, name: &'static str) -> Result<Option<&'a str>, Error> {
        self.get_typed_property(name, "a <string>", |value| {
            if let PropertyValue::String(text) = value { Some(text.as_str()) } else { None }
        })
    }

    /// Returns the entry of `options` that the string property `name` selects, ignoring letter case.
    pub fn get_enum<T: Copy>(self, name: &'static str, options: &[(&str, T)]) -> Result<Option<T>, Error> {
        let (Some(text), Some(property)) = (self.get_string(name)?, self.get_property(name)) else { return Ok(None) };
        match options.iter().find(|(option, _)| option.eq_ignore_ascii_case(text.trim())) {
            Some((_, value)) => Ok(Some(*value)),
            None => Err(property.span.create_error(format_unknown_name(
                name,
                text,
                options.iter().map(|(option, _)| *option),
            ))),
        }
    }

    pub fn get_vector(self, name: &'static str) -> Result<Option<DVec3>, Error> {
        self.get_typed_property(name, "a <point> or <vector>", |value| {
            if let PropertyValue::Vector(vector) = value { Some(*vector) } else { None }
        })
    }

    pub fn get_file_path(self) -> Result<PathBuf, Error> {
        let name = self.get_string("filename")?.ok_or_else(|| self.create_error("`filename` is required"))?;
        Ok(self.document.resolve_filename(name))
    }

    pub fn get_transform(self, name: &'static str) -> Result<DAffine3, Error> {
        let transform = self.get_typed_property(name, "a <transform>", |value| {
            if let PropertyValue::Transform(transform) = value { Some(*transform) } else { None }
        });
        Ok(transform?.unwrap_or(DAffine3::IDENTITY))
    }

    /// Returns `to_world` as a static transform with no keyframes, or as the identity with keyframes.
    pub fn get_animated_transform(self) -> Result<(DAffine3, Vec<Keyframe>), Error> {
        match self.get_property("to_world").map(|property| &property.value) {
            Some(PropertyValue::Animation(frames)) => {
                let keyframes =
                    frames.iter().map(|&(time, transform)| Keyframe::new(time, Transform::from_affine(transform)));
                Ok((DAffine3::IDENTITY, keyframes.collect()))
            }
            _ => Ok((self.get_transform("to_world")?, Vec::new())),
        }
    }

    pub fn get_nested_plugin(self, property: &Property) -> Option<Self> {
        if let PropertyValue::Plugin(index) = property.value {
            Some(Self { element_index: index, ..self })
        } else {
            None
        }
    }

    /// Returns the nested or referenced plugins with this `tag`, under any property name, and marks them as used.
    pub fn find_children(self, tag: &'static str) -> impl Iterator<Item = Self> {
        self.element().properties.iter().filter_map(move |property| {
            self.get_nested_plugin(property)
                .filter(|child| child.element().tag == tag)
                .inspect(|_| property.is_used.set(true))
        })
    }

    pub fn find_child(self, tag: &'static str) -> Option<Self> {
        self.find_children(tag).next()
    }

    /// Returns the plugin in the property `name`. It is an error if its tag is not `tag`.
    pub fn get_named_child(self, name: &'static str, tag: &str) -> Result<Option<Self>, Error> {
        self.get_typed_property(name, &format!("a <{tag}>"), |value| match *value {
            PropertyValue::Plugin(index) if self.document.elements[index].tag == tag => {
                Some(Self { element_index: index, ..self })
            }
            _ => None,
        })
    }
}
