//! A tree of plain values, between Python's objects and the library's serde types.

use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PySequence, PyString};
use serde::Serialize;
use serde_json::Value as Json;

use crate::array::{Array, Elements};
use crate::errors::{InternalError, to_scene_error};

/// A kind with fields takes two levels. The limit also stops a container that contains itself.
const MAX_DEPTH: usize = 128;

#[derive(Clone)]
pub enum Value {
    None,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(String),
    List(Vec<Value>),
    /// A struct, a map, or a kind with fields, whose only key is the kind's name.
    Map(Vec<(String, Value)>),
    Array(Arc<Array>),
}

/// An error in the value at `path`.
#[derive(Debug)]
pub struct ValueError {
    pub path: String,
    pub message: String,
}

impl ValueError {
    pub fn new(message: impl ToString) -> Self {
        Self { path: String::new(), message: message.to_string() }
    }

    pub fn with_prefix(self, prefix: &str) -> Self {
        Self { path: format!("{prefix}{}", self.path), ..self }
    }

    pub fn with_key(self, key: &str) -> Self {
        self.with_prefix(&format!(".{key}"))
    }

    pub fn with_index(self, index: usize) -> Self {
        self.with_prefix(&format!("[{index}]"))
    }
}

impl std::fmt::Display for ValueError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.path.trim_start_matches('.') {
            "" => formatter.write_str(&self.message),
            path => write!(formatter, "{path}: {}", self.message),
        }
    }
}

impl std::error::Error for ValueError {}

impl From<ValueError> for PyErr {
    fn from(error: ValueError) -> Self {
        to_scene_error(error)
    }
}

impl From<PyErr> for ValueError {
    fn from(error: PyErr) -> Self {
        Self::new(error)
    }
}

/// Returns whether `name` is that of a kind, such as `Sphere`, and not that of a field.
pub fn is_kind_name(name: &str) -> bool {
    name.starts_with(|character: char| character.is_ascii_uppercase())
}

impl Value {
    pub fn from_python(object: &Bound<PyAny>) -> Result<Self, ValueError> {
        Self::from_nested_object(object, 0)
    }

    fn from_nested_object(object: &Bound<PyAny>, depth: usize) -> Result<Self, ValueError> {
        if depth > MAX_DEPTH {
            return Err(ValueError::new(format!("is nested more than {MAX_DEPTH} levels deep")));
        }
        let convert_child = |child: &Bound<PyAny>| Self::from_nested_object(child, depth + 1);
        Ok(if object.is_none() {
            Self::None
        } else if object.is_instance_of::<PyFloat>() {
            Self::Float(object.extract()?)
        } else if object.is_instance_of::<PyBool>() {
            Self::Bool(object.extract()?)
        } else if object.is_instance_of::<PyInt>() {
            Self::Integer(object.extract().map_err(|_| ValueError::new("is too large"))?)
        } else if object.is_instance_of::<PyString>() {
            Self::Text(object.extract()?)
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            let elements = Elements::U8(bytes.as_bytes().into());
            Self::Array(Arc::new(Array { dtype: "uint8".into(), shape: vec![bytes.as_bytes().len()], elements }))
        } else if let Ok(mapping) = object.cast::<PyMapping>() {
            let convert_entry = |entry: Bound<PyAny>| {
                let (key, value): (Bound<PyAny>, Bound<PyAny>) = entry.extract()?;
                let key: String = key.extract().map_err(|_| ValueError::new(format!("the key {key} is not a str")))?;
                let add_key = |error: ValueError| if is_kind_name(&key) { error } else { error.with_key(&key) };
                let value = convert_child(&value).map_err(add_key)?;
                Ok((key, value))
            };
            Self::Map(mapping.items()?.iter().map(convert_entry).collect::<Result<_, ValueError>>()?)
        } else if let Ok(sequence) = object.cast::<PySequence>() {
            let convert_item = |(index, item)| convert_child(&item).map_err(|error| error.with_index(index));
            Self::List(sequence.to_list()?.iter().enumerate().map(convert_item).collect::<Result<_, _>>()?)
        } else if object.hasattr("__array__")? {
            let array = Array::from_python(object)?;
            if array.shape.is_empty() {
                convert_child(&object.call_method0("item")?)?
            } else {
                Self::Array(array.into())
            }
        } else if object.hasattr("__fspath__")? {
            convert_child(&object.call_method0("__fspath__")?)?
        } else {
            return Err(ValueError::new(format!("a scene cannot contain a `{}`", object.get_type().name()?)));
        })
    }

    pub fn from_serializable(value: &impl Serialize) -> Result<Self, ValueError> {
        serde_json::to_value(value).map(Self::from_json).map_err(ValueError::new)
    }

    fn from_json(json: Json) -> Self {
        match json {
            Json::Null => Self::None,
            Json::Bool(value) => Self::Bool(value),
            Json::Number(number) => {
                number.as_i128().map_or_else(|| Self::Float(number.as_f64().unwrap_or(f64::NAN)), Self::Integer)
            }
            Json::String(text) => Self::Text(text),
            Json::Array(items) => Self::List(items.into_iter().map(Self::from_json).collect()),
            Json::Object(map) => Self::Map(map.into_iter().map(|(key, value)| (key, Self::from_json(value))).collect()),
        }
    }

    pub fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self {
            Self::None => py.None().into_bound_py_any(py),
            Self::Bool(value) => value.into_bound_py_any(py),
            Self::Integer(value) => value.into_bound_py_any(py),
            Self::Float(value) => shorten_float(*value).into_bound_py_any(py),
            Self::Text(text) => text.into_bound_py_any(py),
            Self::List(items) => {
                let items = items.iter().map(|item| item.to_python(py)).collect::<PyResult<Vec<_>>>()?;
                Ok(PyList::new(py, items)?.into_any())
            }
            Self::Map(entries) => {
                let dict = PyDict::new(py);
                entries.iter().try_for_each(|(key, value)| dict.set_item(key, value.to_python(py)?))?;
                Ok(dict.into_any())
            }
            Self::Array(_) => Err(InternalError::new_err("a serialized value contains an array")),
        }
    }
}

/// Converts `value` to dicts, lists, numbers and strings.
pub fn serialize_to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    Value::from_serializable(value)?.to_python(py)
}

/// Returns 0.1 for the `f32` nearest to 0.1, and not 0.10000000149.
fn shorten_float(value: f64) -> f64 {
    let single = value as f32;
    if f64::from(single) == value { single.to_string().parse().unwrap_or(value) } else { value }
}
