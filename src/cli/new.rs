//! `tidelight new`: writes a starter scene.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use miette::{IntoDiagnostic, Result, WrapErr, miette};

pub const SCENE_FILE_NAME: &str = "scene.ron";
const SCENE_TEMPLATE: &str = include_str!("../../scenes/pool.ron");

#[derive(clap::Args)]
#[command(after_help = "Example:
  tidelight new pool
  tidelight render pool/scene.ron -o pool.png")]
pub struct Args {
    /// The directory for scene.ron, created if missing. An existing scene.ron is never overwritten
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

pub fn run_command(Args { directory }: Args) -> Result<ExitCode> {
    let path = directory.join(SCENE_FILE_NAME);
    let name = path.display();
    fs::create_dir_all(&directory)
        .into_diagnostic()
        .wrap_err(format!("cannot create the directory {}", directory.display()))?;
    write_template(&path).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => miette!(help = "choose another directory", "{name} already exists"),
        _ => miette!("cannot write {name}: {error}"),
    })?;
    writeln!(io::stderr(), "Wrote {name}. To see it: tidelight render \"{name}\"").ok();
    Ok(ExitCode::SUCCESS)
}

fn write_template(path: &Path) -> io::Result<()> {
    let write_result = File::create_new(path)?.write_all(SCENE_TEMPLATE.as_bytes());
    write_result.inspect_err(|_| _ = fs::remove_file(path))
}
