//! The integers and bounds-checked arrays of glTF's JSON.

use std::fmt;
use std::ops::Deref;

use serde::Deserialize;

use crate::formats::asset::ParseResult;

/// A non-negative integer, such as an index. glTF allows it to be written as `3.0` or `3e0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Integer(pub usize);

impl TryFrom<f64> for Integer {
    type Error = String;

    fn try_from(number: f64) -> ParseResult<Self> {
        let is_integer = number >= 0.0 && number.fract() == 0.0;
        is_integer.then_some(Self(number as usize)).ok_or_else(|| format!("{number} is not a non-negative integer"))
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// An array whose elements other objects refer to by index.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Array<T>(Vec<T>);

impl<T> Array<T> {
    /// Returns element `index`, or an error that names its type.
    pub fn get(&self, index: Integer) -> ParseResult<&T> {
        self.0.get(index.0).ok_or_else(|| {
            let type_name = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
            format!("{} {index} does not exist", type_name.to_lowercase())
        })
    }
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}
