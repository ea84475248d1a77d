//! Converts the library's errors to the exceptions of `tidelight._errors`.

use std::error::Error;
use std::fmt::Display;

use pyo3::{PyErr, import_exception};
use tidelight::formats::Loaded;
use tidelight::render;

import_exception!(tidelight._errors, SceneError);
import_exception!(tidelight._errors, FileError);
import_exception!(tidelight._errors, DeviceError);
import_exception!(tidelight._errors, ArgumentError);
import_exception!(tidelight._errors, InternalError);

pub fn to_scene_error(error: impl Display) -> PyErr {
    SceneError::new_err(error.to_string())
}

pub fn to_argument_error(error: impl Display) -> PyErr {
    ArgumentError::new_err(error.to_string())
}

/// The message includes the causes of `error`, as that of the command line does.
pub fn to_file_error(error: impl Error) -> PyErr {
    FileError::new_err(format_with_causes(&error))
}

fn format_with_causes(error: &dyn Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}

/// `source`, if given, adds the position in the scene file to the message.
pub fn convert_render_error(error: impl Into<render::Error>, source: Option<&Loaded>) -> PyErr {
    match (error.into(), source) {
        (render::Error::Invalid(invalid), Some(source)) => to_scene_error(source.explain(&invalid)),
        (render::Error::Invalid(invalid), None) => to_scene_error(invalid),
        (render::Error::File(cause), Some(source)) if let Some(located) = source.locate_asset_error(&*cause) => {
            to_file_error(located)
        }
        (render::Error::Device(cause), _) => DeviceError::new_err(cause.to_string()),
        (error, _) => to_file_error(error),
    }
}
