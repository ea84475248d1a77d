//! Prints results, warnings and errors.

use std::fmt::Display;
use std::io::{self, Write};

use miette::{MietteHandlerOpts, Report, Result, miette};
use tidelight::formats::Loaded;
use tidelight::render;

/// Prints a line to standard output. A broken pipe, as `head` causes, is not an error.
pub fn print_line(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(miette!("cannot write to standard output: {error}"))
        }
        _ => Ok(()),
    }
}

pub fn print_warnings(warnings: &[String]) {
    warnings.iter().try_for_each(|warning| writeln!(io::stderr(), "warning: {warning}")).ok();
}

/// Disables line wrapping in error reports, which would split file paths.
pub fn disable_error_line_wrapping() {
    miette::set_hook(Box::new(|_| Box::new(MietteHandlerOpts::new().wrap_lines(false).build()))).ok();
}

/// Converts a scene compilation error to a report that points at its span in the scene file.
pub fn attach_source_span(loaded: &Loaded, error: impl Into<render::Error>) -> Report {
    match error.into() {
        render::Error::Invalid(invalid) => loaded.explain(&invalid).into(),
        render::Error::File(cause) if let Some(located) = loaded.locate_asset_error(&*cause) => located.into(),
        other => Report::from_err(other),
    }
}
