//! Formats commands so that they can be pasted into a POSIX shell.

use std::ffi::OsString;
use std::sync::OnceLock;

use tidelight::imaging::page::Page;

/// The arguments after the program's name. Under Python they differ from those of the process.
static ARGUMENTS: OnceLock<Vec<String>> = OnceLock::new();

/// Stores `arguments`, which start with the program's name, for [`record_command_line`].
pub fn store_arguments(arguments: &[OsString]) {
    ARGUMENTS.get_or_init(|| arguments.iter().skip(1).map(|argument| argument.to_string_lossy().into()).collect());
}

/// Returns a `tidelight` command with `arguments`, each quoted if it needs to be.
pub fn format_command(arguments: impl IntoIterator<Item = String>) -> String {
    let words: Vec<String> = ["tidelight".into()].into_iter().chain(arguments).collect();
    // Quoting fails only for a NUL byte, which no argument can contain.
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// Adds the command line of this process to `page`.
pub fn record_command_line(page: &mut Page) {
    let arguments = ARGUMENTS.get().into_iter().flatten().cloned();
    page.add_command(concat!("Made by version ", env!("CARGO_PKG_VERSION"), " with"), &format_command(arguments));
}
