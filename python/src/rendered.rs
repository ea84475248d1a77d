//! The result of a render.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tidelight::imaging::{Format, Look, Output};
use tidelight::render;

use crate::array::{convert_image, create_float_array};
use crate::errors::to_file_error;
use crate::value::serialize_to_python;
use crate::worker::run_task;

type Matrix = [[f32; 4]; 4];

#[pyclass(frozen, module = "tidelight._native")]
pub struct Rendered {
    pub rendered: render::Rendered,
    pub look: Look,
}

#[pymethods]
impl Rendered {
    fn get_image<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert_image(py, &self.rendered.image)
    }

    /// Returns an array of shape (H, W, C) for each layer, or (H, W) if it has one channel.
    fn get_layers<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let image = &self.rendered.image;
        let layers = PyDict::new(py);
        for layer in &self.rendered.layers {
            let get_pixel = |index: usize| layer.channels.iter().map(move |(_, values)| values[index]);
            let values: Vec<f32> = (0..image.pixels.len()).flat_map(get_pixel).collect();
            let shape = [image.height as usize, image.width as usize, layer.channels.len()];
            let axis_count = if layer.channels.len() == 1 { 2 } else { 3 };
            layers.set_item(&layer.name, create_float_array(py, &values, &shape[..axis_count])?)?;
        }
        Ok(layers)
    }

    /// Returns `world_to_camera` and `world_to_ndc`, for row vectors.
    fn get_camera_matrices(&self) -> (Option<Matrix>, Option<Matrix>) {
        let camera = self.rendered.metadata.camera;
        (camera.map(|camera| camera.world_to_camera), camera.and_then(|camera| camera.world_to_ndc))
    }

    fn get_attributes(&self) -> BTreeMap<String, String> {
        self.rendered.metadata.attributes.clone()
    }

    fn get_summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        serialize_to_python(py, &self.rendered.summary)
    }

    fn get_warnings(&self) -> Vec<String> {
        self.rendered.warnings.clone()
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let render::Rendered { image, layers, metadata, .. } = &self.rendered;
        run_task(py, || {
            Output::create(path)
                .and_then(|output| output.with_metadata(metadata.clone()).write(image, &self.look, layers))
                .map_err(to_file_error)
        })
    }

    fn encode_png(&self, py: Python) -> PyResult<Vec<u8>> {
        run_task(py, || self.rendered.image.encode(Format::Png, &self.look).map_err(to_file_error))
    }
}
