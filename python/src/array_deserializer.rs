//! Deserializes lists and tuples of numbers from an [`Array`].

use std::ops::Range;

use serde::de::{DeserializeSeed, Deserializer, SeqAccess, Visitor};

use crate::array::{Array, Elements};
use crate::value::ValueError;

type Result<T> = std::result::Result<T, ValueError>;

pub fn visit_integer<'de, V: Visitor<'de>>(integer: i128, visitor: V) -> Result<V::Value> {
    let value = match (u64::try_from(integer), i64::try_from(integer)) {
        (Ok(unsigned), _) => visitor.visit_u64::<ValueError>(unsigned).ok(),
        (_, Ok(signed)) => visitor.visit_i64::<ValueError>(signed).ok(),
        _ => None,
    };
    value.ok_or_else(|| ValueError::new(if integer < 0 { "must not be negative" } else { "is too large" }))
}

macro_rules! forward_methods {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )*};
}
pub(crate) use forward_methods;

/// The part of `array` that results from indexing its first `axis` axes.
#[derive(Clone, Copy)]
pub struct Subarray<'a> {
    array: &'a Array,
    axis: usize,
    /// The row-major index among the subarrays with the same `axis`.
    index: usize,
}

impl<'a> Subarray<'a> {
    pub fn new(array: &'a Array) -> Self {
        Self { array, axis: 0, index: 0 }
    }

    fn get_length(self) -> Option<usize> {
        self.array.shape.get(self.axis).copied()
    }

    #[cold]
    fn create_error(self, expected: &str) -> ValueError {
        ValueError::new(self.array.format_mismatch(expected))
    }

    #[cold]
    fn create_axis_count_error(self) -> ValueError {
        self.create_error(&format!("an array with ndim = {}", self.axis))
    }

    #[inline]
    fn deserialize_integer<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let integer = match &self.array.elements {
            _ if self.get_length().is_some() => return Err(self.create_axis_count_error()),
            Elements::U8(values) => values[self.index].into(),
            Elements::U16(values) => values[self.index].into(),
            Elements::I64(values) => values[self.index].into(),
            _ => return Err(self.create_error("an integer dtype")),
        };
        visit_integer(integer, visitor).map_err(|error| ValueError::new(format!("{integer} {error}")))
    }

    #[inline]
    fn deserialize_float<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(match &self.array.elements {
            _ if self.get_length().is_some() => return Err(self.create_axis_count_error()),
            Elements::U8(values) => values[self.index].into(),
            Elements::U16(values) => values[self.index].into(),
            Elements::I64(values) => values[self.index] as f64,
            Elements::F32(values) => values[self.index].into(),
            Elements::F64(values) => values[self.index],
            Elements::Unsupported => return Err(self.create_error("an integer or floating-point dtype")),
        })
    }

    #[inline]
    fn get_rows(self, length: usize) -> Rows<'a> {
        Rows { parent: self, indices: self.index * length..(self.index + 1) * length }
    }
}

impl<'de> Deserializer<'de> for Subarray<'_> {
    type Error = ValueError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Some(length) = self.get_length() else { return self.deserialize_float(visitor) };
        let mut rows = self.get_rows(length);
        let value = visitor.visit_seq(&mut rows)?;
        match length - rows.indices.len() {
            count if count == length => Ok(value),
            count => Err(self.create_error(&format!("length {count} along axis {}", self.axis))),
        }
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        if self.get_length() != Some(length) {
            return Err(self.create_error(&format!("length {length} along axis {}", self.axis)));
        }
        visitor.visit_seq(self.get_rows(length))
    }

    forward_methods!(deserialize_integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward_methods!(deserialize_float: deserialize_f32 deserialize_f64);

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 char str string bytes byte_buf option unit unit_struct newtype_struct seq tuple_struct map
        struct enum identifier ignored_any
    }
}

struct Rows<'a> {
    parent: Subarray<'a>,
    indices: Range<usize>,
}

impl<'de> SeqAccess<'de> for Rows<'_> {
    type Error = ValueError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(index) = self.indices.next() else { return Ok(None) };
        seed.deserialize(Subarray { axis: self.parent.axis + 1, index, ..self.parent }).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.indices.len())
    }
}
