//! Copies NumPy arrays to and from Rust.

use bytemuck::Pod;
use pyo3::buffer::{Element, PyBuffer};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use tidelight::imaging::{Image, MAX_PIXELS};

/// The elements of an array in row-major order. Other dtypes are widened to one of these.
pub enum Elements {
    U8(Vec<u8>),
    U16(Vec<u16>),
    I64(Vec<i64>),
    F32(Vec<f32>),
    F64(Vec<f64>),
    Unsupported,
}

pub struct Array {
    /// NumPy's name of the original dtype.
    pub dtype: String,
    pub shape: Vec<usize>,
    pub elements: Elements,
}

impl Array {
    /// Copies anything that `numpy.asarray` accepts.
    pub fn from_python(object: &Bound<PyAny>) -> PyResult<Self> {
        let numpy = object.py().import("numpy")?;
        let array = numpy.call_method1("asarray", (object,))?;
        let dtype = array.getattr("dtype")?;
        let kind: char = dtype.getattr("kind")?.extract()?;
        let element_bytes: usize = dtype.getattr("itemsize")?.extract()?;
        let elements = match (kind, element_bytes) {
            ('u', 1) => Elements::U8(copy_elements(&numpy, &array, "uint8")?),
            ('u', 2) => Elements::U16(copy_elements(&numpy, &array, "uint16")?),
            ('u' | 'i', _) => Elements::I64(copy_elements(&numpy, &array, "int64")?),
            ('f', ..=4) => Elements::F32(copy_elements(&numpy, &array, "float32")?),
            ('f', _) => Elements::F64(copy_elements(&numpy, &array, "float64")?),
            _ => Elements::Unsupported,
        };
        Ok(Self { dtype: dtype.getattr("name")?.extract()?, shape: array.getattr("shape")?.extract()?, elements })
    }

    /// Returns a phrase such as `an array of shape (4, 3) and dtype float32`.
    pub fn format_description(&self) -> String {
        let lengths: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        let suffix = if lengths.len() == 1 { "," } else { "" };
        format!("an array of shape ({}{suffix}) and dtype {}", lengths.join(", "), self.dtype)
    }

    /// Returns the elements if they are floats.
    pub fn to_floats(&self) -> Option<Vec<f32>> {
        match &self.elements {
            Elements::F32(values) => Some(values.clone()),
            Elements::F64(values) => Some(values.iter().map(|&value| value as f32).collect()),
            _ => None,
        }
    }

    /// Returns the height, the width and the channel count, or an error if the shape is not that of an image.
    pub fn get_image_shape(&self) -> Result<[usize; 3], String> {
        let shape = match self.shape[..] {
            [height @ (1..), width @ (1..)] => [height, width, 1],
            [height @ (1..), width @ (1..), channel_count @ (1 | 3 | 4)] => [height, width, channel_count],
            _ => return Err(self.format_mismatch("an image of shape (H, W), (H, W, 3) or (H, W, 4)")),
        };
        if (shape[0] * shape[1]) as u64 > MAX_PIXELS {
            return Err(self.format_mismatch(&format!("an image of at most {MAX_PIXELS} pixels")));
        }
        Ok(shape)
    }

    pub fn to_image(&self) -> Result<Image, String> {
        let [height, width, channel_count] = self.get_image_shape()?;
        let values = self.to_floats().ok_or_else(|| self.format_mismatch("an image with a floating-point dtype"))?;
        let pixels = values.chunks(channel_count);
        Ok(Image {
            width: width as u32,
            height: height as u32,
            alpha: (channel_count == 4).then(|| pixels.clone().map(|pixel| pixel[3]).collect()),
            pixels: pixels.map(|pixel| std::array::from_fn(|channel| pixel[channel % channel_count])).collect(),
        })
    }

    pub fn format_mismatch(&self, expected: &str) -> String {
        format!("expected {expected}, but found {}", self.format_description())
    }
}

fn copy_elements<T: Element>(numpy: &Bound<PyModule>, array: &Bound<PyAny>, dtype: &str) -> PyResult<Vec<T>> {
    // "C" is row-major order, and "A" is aligned.
    let converted = numpy.call_method1("require", (array, dtype, ["C", "A"]))?.call_method0("ravel")?;
    if converted.len()? == 0 {
        return Ok(Vec::new());
    }
    PyBuffer::get(&converted)?.to_vec(array.py())
}

/// Returns a writable `float32` array of `shape`.
pub fn create_float_array<'py>(py: Python<'py>, values: &[impl Pod], shape: &[usize]) -> PyResult<Bound<'py, PyAny>> {
    let bytes = PyByteArray::new(py, bytemuck::cast_slice(values));
    py.import("numpy")?.call_method1("frombuffer", (bytes, "float32"))?.call_method1("reshape", (shape,))
}

/// Returns an array of shape (H, W, 3), or (H, W, 4) if `image` has alpha.
pub fn convert_image<'py>(py: Python<'py>, image: &Image) -> PyResult<Bound<'py, PyAny>> {
    let [height, width] = [image.height, image.width].map(|length| length as usize);
    let Some(alphas) = &image.alpha else { return create_float_array(py, &image.pixels, &[height, width, 3]) };
    let pixels = image.pixels.iter().zip(alphas).map(|(&[red, green, blue], &alpha)| [red, green, blue, alpha]);
    create_float_array(py, &pixels.collect::<Vec<_>>(), &[height, width, 4])
}
