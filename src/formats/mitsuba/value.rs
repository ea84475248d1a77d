//! Parses the XML elements that are values rather than plugins: numbers, colours and transforms.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Display;

use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};
use roxmltree::Node;

use super::number::parse_numbers;
use super::spectrum::Spectrum;
use crate::formats::error::{Error, SourceFile, SourceSpan};
use crate::scene::{Color, format_unknown_name, limits};

const VALUE_TAGS: [&str; 17] = [
    "alias",
    "animation",
    "blackbody",
    "boolean",
    "default",
    "float",
    "include",
    "integer",
    "path",
    "point",
    "ref",
    "rgb",
    "spectrum",
    "srgb",
    "string",
    "transform",
    "vector",
];

/// The largest accepted deviation of a 4 × 4 matrix's last row from (0, 0, 0, 1).
const AFFINE_ROW_TOLERANCE: f64 = 1e-5;

/// The value of a `$name`.
pub(super) struct Parameter {
    pub value: String,
    pub is_used: Cell<bool>,
}

/// The value of a property.
pub(super) enum PropertyValue {
    Boolean(bool),
    Number(f64),
    String(String),
    Vector(DVec3),
    Spectrum(Spectrum),
    SpectrumFile(String),
    Transform(DAffine3),
    /// Transforms with their times.
    Animation(Vec<(f64, DAffine3)>),
    /// An id. It is replaced by `Plugin` when references are resolved.
    Reference(String),
    /// An index into the document's elements.
    Plugin(usize),
}

/// An XML element, whose attributes are read with each `$name` replaced.
#[derive(Clone, Copy)]
pub(super) struct XmlElement<'a> {
    pub node: Node<'a, 'a>,
    pub source: &'a SourceFile,
    pub parameters: &'a BTreeMap<String, Parameter>,
}

impl XmlElement<'_> {
    pub fn get_tag_name(&self) -> String {
        self.node.tag_name().name().to_ascii_lowercase()
    }

    /// Returns the span of the start tag, without the children.
    pub fn get_start_tag_span(&self) -> SourceSpan {
        let range = self.node.range();
        self.source.create_span(range.start..self.node.first_child().map_or(range.end, |child| child.range().start))
    }

    pub fn create_error(&self, message: impl Display) -> Error {
        self.get_start_tag_span().create_error(message)
    }

    pub fn get_attribute(&self, attribute: &str) -> Result<Option<String>, Error> {
        self.node.attribute(attribute).map(|text| self.substitute_parameters(text)).transpose()
    }

    pub fn require_attribute(&self, attribute: &str) -> Result<String, Error> {
        self.get_attribute(attribute)?
            .ok_or_else(|| self.create_error(format!("<{}> needs a `{attribute}`", self.get_tag_name())))
    }

    fn substitute_parameters(&self, text: &str) -> Result<String, Error> {
        let mut segments = text.split('$');
        let mut replaced = segments.next().unwrap_or_default().to_owned();
        for segment in segments {
            if replaced.ends_with('\\') {
                replaced.pop();
                replaced.extend(["$", segment]);
                continue;
            }
            // Of the parameter names that are prefixes of `segment`, the longest sorts last.
            let mut candidates = self.parameters.range(..=segment.to_owned());
            let Some((name, parameter)) = candidates.rfind(|(name, _)| segment.starts_with(*name)) else {
                let name = segment
                    .split(|character: char| !character.is_alphanumeric() && character != '_')
                    .next()
                    .unwrap_or(segment);
                return Err(
                    self.create_error(format!("`${name}` has no value; set it with -D {name}=VALUE or <default>"))
                );
            };
            parameter.is_used.set(true);
            replaced.extend([&parameter.value, &segment[name.len()..]]);
            if replaced.len() > text.len() + limits::MAX_PARAMETER_BYTES {
                return Err(
                    self.create_error(format!("parameters add over {} bytes here", limits::MAX_PARAMETER_BYTES))
                );
            }
        }
        Ok(replaced)
    }

    fn read_numbers(&self, attribute: &str) -> Result<Vec<f64>, Error> {
        let text = self.require_attribute(attribute)?;
        parse_numbers(&text).ok_or_else(|| self.create_error(format!("`{attribute}` must hold only finite numbers")))
    }

    fn read_number(&self, attribute: &str) -> Result<f64, Error> {
        match self.read_numbers(attribute)?[..] {
            [number] => Ok(number),
            _ => Err(self.create_error(format!("`{attribute}` must be one number"))),
        }
    }

    fn read_number_or(&self, attribute: &str, default: f64) -> Result<f64, Error> {
        if self.node.has_attribute(attribute) { self.read_number(attribute) } else { Ok(default) }
    }

    fn read_vec3_attribute(&self, attribute: &str) -> Result<DVec3, Error> {
        match self.read_numbers(attribute)?[..] {
            [scalar] => Ok(DVec3::splat(scalar)),
            [x, y, z] => Ok(DVec3::new(x, y, z)),
            _ => Err(self.create_error(format!("`{attribute}` must be one number or three"))),
        }
    }

    fn read_vector(&self, default: f64) -> Result<DVec3, Error> {
        if self.node.has_attribute("value") {
            return self.read_vec3_attribute("value");
        }
        Ok(DVec3::new(
            self.read_number_or("x", default)?,
            self.read_number_or("y", default)?,
            self.read_number_or("z", default)?,
        ))
    }

    fn get_children(&self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(|node| Self { node, ..*self })
    }

    /// Parses this element as a value. The error for an unknown tag suggests [`VALUE_TAGS`] and `other_tags`.
    pub fn read_value(&self, other_tags: &[&str]) -> Result<PropertyValue, Error> {
        Ok(match self.get_tag_name().as_str() {
            "float" | "integer" => PropertyValue::Number(self.read_number("value")?),
            "string" => PropertyValue::String(self.require_attribute("value")?),
            "boolean" => {
                let flag = self.require_attribute("value")?.trim().to_ascii_lowercase().parse();
                PropertyValue::Boolean(flag.map_err(|_| self.create_error("`value` must be true or false"))?)
            }
            "point" | "vector" => PropertyValue::Vector(self.read_vector(0.0)?),
            "rgb" => PropertyValue::Spectrum(Spectrum::Rgb(self.read_vec3_attribute("value")?.as_vec3().to_array())),
            "srgb" => {
                let color = match Color::from_hex(self.require_attribute("value")?.trim()) {
                    Some(color) => color,
                    None => Color::from_display(self.read_vec3_attribute("value")?.as_vec3().to_array()),
                };
                PropertyValue::Spectrum(Spectrum::Rgb(color.rgb()))
            }
            "spectrum" => match self.get_attribute("filename")? {
                Some(name) => PropertyValue::SpectrumFile(name),
                None => PropertyValue::Spectrum(
                    Spectrum::parse(&self.require_attribute("value")?).map_err(|cause| self.create_error(cause))?,
                ),
            },
            "blackbody" => {
                let kelvin =
                    self.require_attribute("temperature")?.trim().trim_end_matches(['K', 'k']).trim_end().parse();
                let kelvin = kelvin.map_err(|_| self.create_error("`temperature` must be a number of kelvins"))?;
                PropertyValue::Spectrum(Spectrum::BlackBody { kelvin, scale: self.read_number_or("scale", 1.0)? })
            }
            "transform" => PropertyValue::Transform(self.read_transform()?),
            "animation" => {
                let keys = self.get_children().map(|key| Ok((key.read_number("time")?, key.read_transform()?)));
                PropertyValue::Animation(keys.collect::<Result<_, Error>>()?)
            }
            other => {
                return Err(self.create_error(format_unknown_name(
                    "element",
                    other,
                    VALUE_TAGS.iter().chain(other_tags).copied(),
                )));
            }
        })
    }

    fn read_transform(&self) -> Result<DAffine3, Error> {
        self.get_children().try_fold(DAffine3::IDENTITY, |accumulated, operation| {
            Ok(operation.read_transform_operation()? * accumulated)
        })
    }

    fn read_transform_operation(&self) -> Result<DAffine3, Error> {
        match self.get_tag_name().as_str() {
            "translate" => Ok(DAffine3::from_translation(self.read_vector(0.0)?)),
            "scale" => Ok(DAffine3::from_scale(self.read_vector(1.0)?)),
            "rotate" => {
                let axis = self
                    .read_vector(0.0)?
                    .try_normalize()
                    .ok_or_else(|| self.create_error("the axis must not be zero"))?;
                Ok(DAffine3::from_axis_angle(axis, self.read_number("angle")?.to_radians()))
            }
            "matrix" => self.read_matrix(),
            "lookat" => self.read_look_at(),
            other => Err(self.create_error(format_unknown_name(
                "transform operation",
                other,
                ["translate", "scale", "rotate", "matrix", "lookat"],
            ))),
        }
    }

    fn read_matrix(&self) -> Result<DAffine3, Error> {
        let numbers = self.read_numbers("value")?;
        match numbers.len() {
            9 => Ok(DAffine3::from_mat3(DMat3::from_cols_slice(&numbers).transpose())),
            16 if DVec4::from_slice(&numbers[12..]).abs_diff_eq(DVec4::W, AFFINE_ROW_TOLERANCE) => {
                Ok(DAffine3::from_mat4(DMat4::from_cols_slice(&numbers).transpose()))
            }
            16 => Err(self.create_error("the last row of a matrix must be 0 0 0 1")),
            count => Err(self.create_error(format!("a matrix has 9 or 16 numbers, not {count}"))),
        }
    }

    fn read_look_at(&self) -> Result<DAffine3, Error> {
        let origin = self.read_vec3_attribute("origin")?;
        let forward = (self.read_vec3_attribute("target")? - origin).try_normalize();
        let forward = forward.ok_or_else(|| self.create_error("`target` must differ from `origin`"))?;
        let up = if self.node.has_attribute("up") {
            self.read_vec3_attribute("up")?
        } else {
            forward.any_orthonormal_pair().0
        };
        let left = up
            .cross(forward)
            .try_normalize()
            .ok_or_else(|| self.create_error("`up` must not be parallel to the view direction"))?;
        Ok(DAffine3::from_cols(left, forward.cross(left), forward, origin))
    }
}
