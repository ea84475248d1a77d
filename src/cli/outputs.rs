//! The output files of a command, and their validation before rendering starts.

use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, Result, WrapErr, ensure};
use tidelight::formats::ProtectedFiles;
use tidelight::imaging::{Error, Format, Look, Output, check_writable};
use tidelight::render::Rendered;

use super::args::ImageArgs;

pub struct ImageOutputs(Vec<Output>);

impl ImageOutputs {
    /// Checks that each of `paths` is writable and is not protected, and that there is an EXR file if
    /// layers are requested.
    pub fn create(paths: &[PathBuf], image_args: &ImageArgs, protected_files: &ProtectedFiles) -> Result<Self> {
        let create_output = |path| Ok::<_, Error>(Output::create(path)?.with_precision(image_args.get_precision()));
        let outputs = paths.iter().map(create_output).collect::<Result<Vec<_>, _>>().into_diagnostic()?;
        let can_store_layers = outputs.is_empty() || outputs.iter().any(|output| output.format() == Format::Exr);
        ensure!(can_store_layers || !image_args.layers, "--layers needs an EXR file to put them in: add -o NAME.exr");
        paths.iter().try_for_each(|path| protected_files.check_output(path))?;
        Ok(Self(outputs))
    }

    /// Stores in each image the fingerprint that `compute_fingerprint` returns for its format.
    pub fn with_fingerprints(self, compute_fingerprint: impl Fn(Format) -> u64) -> Self {
        let add_fingerprint = |output: Output| {
            let fingerprint = compute_fingerprint(output.format());
            output.with_fingerprint(fingerprint)
        };
        Self(self.0.into_iter().map(add_fingerprint).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Output> {
        self.0.iter()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(Output::path)
    }

    /// Attempts to write every output, and returns the first error.
    pub fn write_images(&self, rendered: &Rendered, look: &Look) -> Result<()> {
        let results: Vec<_> = self.0.iter().map(|output| write_rendered(output.clone(), rendered, look)).collect();
        results.into_iter().collect()
    }
}

pub fn write_rendered(output: Output, rendered: &Rendered, look: &Look) -> Result<()> {
    output.with_metadata(rendered.metadata.clone()).write(&rendered.image, look, &rendered.layers).into_diagnostic()
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// Fails if `output` is one of the `inputs`, so that a mistyped path cannot overwrite a texture or a reference image.
pub fn ensure_not_input<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>, output: &Path) -> Result<()> {
    Ok(ProtectedFiles::new(inputs).check_output(output)?)
}

pub fn validate_report_path(path: &Path) -> Result<()> {
    let is_html = has_extension(path, "html") || has_extension(path, "htm");
    ensure!(is_html, "{}: the name of a report must end in .html", format_write_error(path));
    check_writable(path).into_diagnostic().wrap_err_with(|| format_write_error(path))
}

pub fn format_write_error(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
