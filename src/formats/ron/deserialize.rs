//! Deserializes a parsed [`Node`], with the forms that scene files allow beyond those of `ron`'s own deserializer.
//!
//! These are a bare `Sphere` for `Sphere()`, `1e6` for an integer, variant names in any case, and `Kelvin(5600)` where
//! a type accepts several forms. `Some(..)` and the brackets of a newtype are optional.

use std::collections::HashSet;
use std::marker::PhantomData;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};

use super::document::{Document, Entry, Node, Number};
use super::error::TextError;
use super::parse::Kind;

/// How many of a struct's fields an error message shows as an example.
const EXAMPLE_FIELD_COUNT: usize = 3;

pub(super) fn deserialize_text<T: DeserializeOwned>(text: &str) -> Result<T, TextError> {
    deserialize_node(Document::parse(text)?.get_root())
}

pub(super) fn deserialize_node<T: DeserializeOwned>(node: Node) -> Result<T, TextError> {
    deserialize_with_seed(node, PhantomData)
}

fn deserialize_with_seed<'de, S: DeserializeSeed<'de>>(node: Node, seed: S) -> Result<S::Value, TextError> {
    let deserializer = NodeDeserializer { node, name: node.name() };
    seed.deserialize(deserializer).map_err(|error| error.with_span(node.get_error_span()))
}

/// Checks that every key of a struct or map is a string or field name, and is unique.
fn check_keys(node: Node) -> Result<(), TextError> {
    let mut keys = HashSet::new();
    for entry in node.entries() {
        let create_error = |message: &str| TextError::new(message).with_span(entry.key.span());
        let key = entry.key.parse_string().ok_or_else(|| create_error("expected a name in double quotes"))?;
        if let Some(duplicate) = keys.replace(key) {
            return Err(create_error(&format!("`{duplicate}` is given twice")));
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct NodeDeserializer<'a> {
    node: Node<'a>,
    /// The node's name, or `None` once it has been consumed as a variant name.
    name: Option<&'a str>,
}

impl NodeDeserializer<'_> {
    fn deserialize_integer<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TextError> {
        if self.node.kind() != Kind::Number {
            return self.deserialize_any(visitor);
        }
        let integer = match self.node.parse_number()? {
            Number::Integer(integer) => integer,
            Number::Float(float) if float.fract() == 0.0 => float as i128,
            Number::Float(float) => return visitor.visit_f64(float),
        };
        let value = match (u64::try_from(integer), i64::try_from(integer)) {
            (Ok(unsigned), _) => visitor.visit_u64::<TextError>(unsigned).ok(),
            (_, Ok(signed)) => visitor.visit_i64::<TextError>(signed).ok(),
            _ => None,
        };
        value.ok_or_else(|| TextError::new(if integer < 0 { "must not be negative" } else { "is too large" }))
    }

    fn visit_items<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TextError> {
        let item_count = self.node.items().count();
        let mut access = ItemAccess { items: self.node.items(), remaining_count: item_count };
        let value = visitor.visit_seq(&mut access)?;
        if access.remaining_count > 0 {
            let expected_count = item_count - access.remaining_count;
            return Err(TextError::new(format!("expected {expected_count} values, but found {item_count}")));
        }
        Ok(value)
    }

    fn visit_entries<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TextError> {
        check_keys(self.node)?;
        visitor.visit_map(EntryAccess { entries: self.node.entries(), pending_value: None })
    }
}

macro_rules! forward_to_deserialize_integer {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TextError> {
            self.deserialize_integer(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for NodeDeserializer<'_> {
    type Error = TextError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TextError> {
        if self.name.is_some() {
            return visitor.visit_enum(self);
        }
        match self.node.kind() {
            Kind::None => visitor.visit_none(),
            Kind::Some => unreachable!("a Node never refers to a Some(..) wrapper"),
            Kind::Bool => visitor.visit_bool(self.node.text() == "true"),
            Kind::Number => visitor.visit_f64(match self.node.parse_number()? {
                Number::Integer(integer) => integer as f64,
                Number::Float(float) => float,
            }),
            Kind::String | Kind::FieldName => visitor.visit_str(&self.node.parse_string().unwrap_or_default()),
            Kind::List | Kind::Tuple => self.visit_items(visitor),
            Kind::Struct | Kind::Map => self.visit_entries(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TextError> {
        if self.node.kind() == Kind::None { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, TextError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, TextError> {
        let is_empty_tuple = self.node.kind() == Kind::Tuple && !self.node.has_children();
        if self.name.is_none_or(|actual| actual == name) && (self.node.kind() == Kind::Struct || is_empty_tuple) {
            return self.visit_entries(visitor);
        }
        let example: Vec<_> = fields.iter().take(EXAMPLE_FIELD_COUNT).map(|field| format!("{field}: ..")).collect();
        Err(TextError::new(format!("expected named fields in round brackets, like ({})", example.join(", "))))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, TextError> {
        let Some(actual) = self.name else {
            return Err(TextError::new(format!("expected one of `{}`", variants.join("`, `"))));
        };
        let name = variants.iter().copied().find(|variant| variant.eq_ignore_ascii_case(actual)).or(self.name);
        visitor.visit_enum(Self { name, ..self })
    }

    forward_to_deserialize_integer!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward_to_deserialize_integer!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);

    serde::forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map identifier ignored_any
    }
}

impl<'de> de::EnumAccess<'de> for NodeDeserializer<'_> {
    type Error = TextError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), TextError> {
        let variant = seed.deserialize(StrDeserializer::<TextError>::new(self.name.unwrap_or_default()))?;
        Ok((variant, Self { name: None, ..self }))
    }
}

impl<'de> de::VariantAccess<'de> for NodeDeserializer<'_> {
    type Error = TextError;

    fn unit_variant(self) -> Result<(), TextError> {
        if self.node.has_children() { Err(TextError::new("this kind takes no fields")) } else { Ok(()) }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, TextError> {
        match self.node.get_single_item() {
            Some(content) => deserialize_with_seed(content, seed),
            None => seed.deserialize(self),
        }
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, TextError> {
        self.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, TextError> {
        self.deserialize_struct("", fields, visitor)
    }
}

struct ItemAccess<I> {
    items: I,
    remaining_count: usize,
}

impl<'de, 'a, I: Iterator<Item = Node<'a>>> de::SeqAccess<'de> for ItemAccess<I> {
    type Error = TextError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, TextError> {
        let Some(item) = self.items.next() else { return Ok(None) };
        self.remaining_count -= 1;
        deserialize_with_seed(item, seed).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.remaining_count)
    }
}

struct EntryAccess<'a, I> {
    entries: I,
    /// The value of the key that was read last.
    pending_value: Option<Node<'a>>,
}

impl<'de, 'a, I: Iterator<Item = Entry<'a>>> de::MapAccess<'de> for EntryAccess<'a, I> {
    type Error = TextError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, TextError> {
        let Some(entry) = self.entries.next() else { return Ok(None) };
        self.pending_value = Some(entry.value);
        let key = seed.deserialize(StrDeserializer::<TextError>::new(&entry.key.parse_string().unwrap_or_default()));
        key.map(Some).map_err(|error| error.with_span(entry.key.span()))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, TextError> {
        deserialize_with_seed(self.pending_value.take().ok_or_else(|| TextError::new("a value is missing"))?, seed)
    }
}
