//! Converts any colour notation to linear RGB.

use std::path::Path;

use pyo3::prelude::*;
use tidelight::scene::{Color, Light, Scene, Sky};

use crate::deserialize::FileResolver;
use crate::errors::to_scene_error;
use crate::value::Value;

/// Returns the linear RGB of a colour as a scene writes it, such as `"#ff8800"` or `{"Kelvin": 5600}`.
#[pyfunction]
pub fn convert_color(color: &Bound<PyAny>) -> PyResult<[f32; 3]> {
    let resolver = FileResolver { directory: Path::new(""), array_files: Default::default() };
    let radiance: Color = resolver.deserialize_value(&Value::from_python(color)?)?;
    let scene = Scene { lights: vec![Light::Sky(Sky { radiance })], ..Scene::default() };
    scene.validate().map_err(|invalid| to_scene_error(format!("color: {}", invalid.message)))?;
    Ok(radiance.rgb())
}
