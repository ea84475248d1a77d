//! `tidelight._native`, on which the `tidelight` Python package is built.

mod array;
mod array_deserializer;
mod array_files;
mod color;
mod compare;
mod deserialize;
mod errors;
mod export;
mod field_access;
mod rendered;
mod scene;
mod session;
mod tune;
mod value;
mod worker;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::process::ExitCode;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        color::convert_color,
        compare::{compare_images, read_image},
        rendered::Rendered,
        scene::Scene,
        session::Session,
        tune::tune_scene,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `tidelight` program, and returns its exit status.
    #[pyfunction]
    fn run_program(py: Python, arguments: Vec<OsString>) -> u8 {
        let exit_code = py.detach(|| tidelight::cli::run_program(arguments));
        (0..u8::MAX).find(|&status| ExitCode::from(status) == exit_code).unwrap_or(u8::MAX)
    }
}
