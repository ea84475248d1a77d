//! Passes the page's URL to the browser in a private file, because every local user can read a command line.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

use tempfile::TempPath;

/// Creates an HTML file that redirects to `url`. Only its owner can read it, and it is deleted on drop.
pub(crate) fn create_launch_file(url: &str) -> io::Result<TempPath> {
    let mut file = tempfile::Builder::new().prefix("tidelight-").suffix(".html").tempfile_in(select_directory())?;
    writeln!(file, r#"<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0; url={url}">"#)?;
    writeln!(file, r#"<title>Tidelight</title><a href="{url}">Open the viewer</a>"#)?;
    Ok(file.into_temp_path())
}

/// A browser that is installed as a snap has its own temporary directory, but can read the home directory.
fn select_directory() -> PathBuf {
    env::home_dir().filter(|home| home.join("snap").is_dir()).unwrap_or_else(env::temp_dir)
}
