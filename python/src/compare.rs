//! Reads and compares images.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyString;
use tidelight::imaging::compare::{Comparison, Range};
use tidelight::imaging::{Encoding, Format, Image};

use crate::array::{Array, convert_image, create_float_array};
use crate::errors::{to_argument_error, to_file_error};
use crate::value::serialize_to_python;
use crate::worker::run_task;

/// Returns the image in `source`, a path or an array, and its format. `name` is the parameter's, for errors.
pub fn extract_image(name: &str, source: &Bound<PyAny>) -> PyResult<(Image, Format)> {
    if source.is_instance_of::<PyString>() {
        let path: PathBuf = source.extract()?;
        return run_task(source.py(), || Image::read_with_format(path, Encoding::Auto).map_err(to_file_error));
    }
    let image = Array::from_python(source)?.to_image();
    Ok((image.map_err(|message| to_argument_error(format!("{name}: {message}")))?, Format::Exr))
}

#[pyfunction]
pub fn read_image<'py>(path: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
    convert_image(path.py(), &extract_image("path", path)?.0)
}

/// Returns the fields of the command line's JSON, with `explanation` and `flip_map`.
#[pyfunction]
pub fn compare_images<'py>(test: &Bound<'py, PyAny>, reference: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = test.py();
    let (test, test_format) = extract_image("test", test)?;
    let (reference, reference_format) = extract_image("reference", reference)?;
    let shape = [test.height as usize, test.width as usize];
    let range = Range::of(&[test_format, reference_format]);
    let comparison = run_task(py, || Comparison::new(test, reference, range).map_err(to_argument_error))?;
    let fields = serialize_to_python(py, &comparison)?;
    // JSON has no infinity.
    fields.set_item("psnr", comparison.metrics.psnr)?;
    fields.set_item("explanation", comparison.diagnosis.to_string())?;
    fields.set_item("flip_map", create_float_array(py, comparison.flip_map(), &shape)?)?;
    Ok(fields)
}
