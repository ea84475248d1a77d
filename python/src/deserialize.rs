//! Deserializes any scene type from a [`Value`]. A kind is its name, or a dict whose only key is its name.

use std::cell::RefCell;
use std::fmt::Display;
use std::path::Path;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Unexpected, Visitor};
use tempfile::TempPath;
use tidelight::scene::format_unknown_name;

use crate::array_deserializer::{Subarray, forward_methods, visit_integer};
use crate::array_files::{write_grid_file, write_image_file};
use crate::value::{Value, ValueError, is_kind_name};

type Result<T> = std::result::Result<T, ValueError>;

/// Resolves the `file` fields of deserialized values.
pub struct FileResolver<'a> {
    /// The base of relative paths.
    pub directory: &'a Path,
    /// The files that were written for arrays.
    pub array_files: RefCell<Vec<TempPath>>,
}

impl FileResolver<'_> {
    pub fn deserialize_value<T: DeserializeOwned>(&self, value: &Value) -> Result<T> {
        T::deserialize(ValueDeserializer { value, resolver: self })
    }

    /// Returns the path for the `file` field of the struct `struct_name`, or `None` if `value` is not a file.
    fn resolve_file(&self, value: &Value, struct_name: &str) -> Result<Option<Value>> {
        let path = match value {
            Value::Text(path) if !path.is_empty() => self.directory.join(path),
            Value::Array(array) => {
                let file = if struct_name == "Grid" { write_grid_file(array) } else { write_image_file(array) };
                self.array_files.borrow_mut().push_mut(file.map_err(ValueError::new)?).to_path_buf()
            }
            _ => return Ok(None),
        };
        Ok(Some(Value::Text(path.to_string_lossy().into())))
    }
}

impl de::Error for ValueError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self::new(format_unknown_name("field", field, expected.iter().copied()))
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self::new(format_unknown_name("kind", variant, expected.iter().copied()))
    }

    fn invalid_type(actual: Unexpected, expected: &dyn de::Expected) -> Self {
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "f32" | "f64" => "a number",
            "u8" | "u16" | "u32" | "u64" | "usize" => "an integer",
            "a map" => "a dict",
            other if other.starts_with("struct ") => "a dict",
            other => other,
        };
        Self::new(format!("expected {expected}, but found {actual}"))
    }
}

#[derive(Clone, Copy)]
struct ValueDeserializer<'a> {
    value: &'a Value,
    resolver: &'a FileResolver<'a>,
}

impl<'a> ValueDeserializer<'a> {
    fn as_variant(self) -> Option<Variant<'a>> {
        static NO_FIELDS: Value = Value::Map(Vec::new());
        let (name, value) = match self.value {
            Value::Text(name) => (name, &NO_FIELDS),
            Value::Map(entries) if let [(name, value)] = &entries[..] => (name, value),
            _ => return None,
        };
        Some(Variant { name, content: Self { value, ..self } })
    }

    fn visit_entries<'de, V: Visitor<'de>>(self, struct_name: Option<&str>, visitor: V) -> Result<V::Value> {
        let Value::Map(entries) = self.value else { return self.visit_untagged(visitor) };
        visitor.visit_map(EntryAccess { entries, struct_name, resolver: self.resolver })
    }

    fn visit_untagged<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value {
            Value::None => visitor.visit_none(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Integer(value) => visitor.visit_f64(*value as f64),
            Value::Float(value) => visitor.visit_f64(*value),
            Value::Text(text) => visitor.visit_str(text),
            Value::List(items) => {
                let mut access = ItemAccess { items: items.iter().enumerate(), resolver: self.resolver };
                let value = visitor.visit_seq(&mut access)?;
                match items.len() - access.items.len() {
                    count if count == items.len() => Ok(value),
                    count => Err(ValueError::new(format!("expected {count} values, but found {}", items.len()))),
                }
            }
            Value::Map(_) => Err(de::Error::invalid_type(Unexpected::Other("a dict"), &visitor)),
            Value::Array(array) => Subarray::new(array).deserialize_any(visitor),
        }
    }

    fn deserialize_integer<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match *self.value {
            Value::Integer(integer) => visit_integer(integer, visitor),
            Value::Float(float) if float.fract() == 0.0 => visit_integer(float as i128, visitor),
            _ => self.visit_untagged(visitor),
        }
    }
}

impl<'de> Deserializer<'de> for ValueDeserializer<'_> {
    type Error = ValueError;

    /// Serves the types with several notations, such as a texture.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.as_variant().filter(|variant| is_kind_name(variant.name)) {
            Some(variant) => visitor.visit_enum(variant),
            None => self.visit_untagged(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if matches!(self.value, Value::None) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.visit_entries(None, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, name: &str, fields: &[&str], visitor: V) -> Result<V::Value> {
        if !matches!(self.value, Value::Map(_)) {
            return Err(ValueError::new(format!("expected a dict with keys from `{}`", fields.join("`, `"))));
        }
        self.visit_entries(Some(name), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, variants: &[&str], visitor: V) -> Result<V::Value> {
        let Some(variant) = self.as_variant() else {
            let names = variants.join("`, `");
            return Err(ValueError::new(format!("expected one of `{names}`, as a str or as the only key of a dict")));
        };
        let name = variants.iter().copied().find(|name| name.eq_ignore_ascii_case(variant.name));
        visitor.visit_enum(Variant { name: name.unwrap_or(variant.name), ..variant })
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        match self.value {
            Value::Array(array) => Subarray::new(array).deserialize_tuple(length, visitor),
            Value::List(items) if items.len() != length => {
                Err(ValueError::new(format!("expected {length} values, but found {}", items.len())))
            }
            _ => self.visit_untagged(visitor),
        }
    }

    forward_methods!(deserialize_integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward_methods!(deserialize_integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    forward_methods!(visit_untagged: deserialize_bool deserialize_f32 deserialize_f64 deserialize_seq);
    forward_methods!(visit_untagged: deserialize_str deserialize_string);

    serde::forward_to_deserialize_any!(char bytes byte_buf unit unit_struct tuple_struct identifier ignored_any);
}

struct Variant<'a> {
    name: &'a str,
    content: ValueDeserializer<'a>,
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = ValueError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((seed.deserialize(StrDeserializer::<ValueError>::new(self.name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = ValueError;

    fn unit_variant(self) -> Result<()> {
        match self.content.value {
            Value::Map(entries) if entries.is_empty() => Ok(()),
            _ => Err(ValueError::new("this kind takes no fields")),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.content)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.content.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value> {
        self.content.deserialize_struct("", fields, visitor)
    }
}

struct ItemAccess<'a> {
    items: std::iter::Enumerate<std::slice::Iter<'a, Value>>,
    resolver: &'a FileResolver<'a>,
}

impl<'de> de::SeqAccess<'de> for ItemAccess<'_> {
    type Error = ValueError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((index, value)) = self.items.next() else { return Ok(None) };
        let item = seed.deserialize(ValueDeserializer { value, resolver: self.resolver });
        item.map(Some).map_err(|error| error.with_index(index))
    }
}

struct EntryAccess<'a> {
    /// The entries whose values have not been read.
    entries: &'a [(String, Value)],
    /// `None` for a map.
    struct_name: Option<&'a str>,
    resolver: &'a FileResolver<'a>,
}

impl<'de> de::MapAccess<'de> for EntryAccess<'_> {
    type Error = ValueError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.entries.first().map(|(key, _)| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (key, value) = self.entries.split_off_first().ok_or_else(|| ValueError::new("a value is missing"))?;
        let add_key = |error: ValueError| error.with_key(key);
        let path = match self.struct_name {
            Some("MeshFile") if key == "file" && matches!(value, Value::Array(_)) => {
                return Err(add_key(ValueError::new("expected a path; a `Triangles` shape takes arrays")));
            }
            Some(name) if key == "file" => self.resolver.resolve_file(value, name).map_err(add_key)?,
            _ => None,
        };
        seed.deserialize(ValueDeserializer { value: path.as_ref().unwrap_or(value), resolver: self.resolver })
            .map_err(add_key)
    }
}
