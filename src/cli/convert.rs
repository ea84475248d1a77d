//! `tidelight convert`: writes any scene as RON.

use std::path::PathBuf;
use std::process::ExitCode;

use miette::{Result, ensure};
use tidelight::formats::{ProtectedFiles, ron};

use super::args::SceneArgs;
use super::outputs::{has_extension, is_same_file};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tidelight convert scene.xml scene.ron
  tidelight convert teapot.obj teapot.ron --set film.size=1920,1080")]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    /// The RON file to write. It references meshes and images by relative paths, without copying them
    #[arg(value_name = "OUT.ron")]
    output: PathBuf,
    /// Replace OUT.ron if it exists
    #[arg(long)]
    force: bool,
}

pub fn run_command(args: Args) -> Result<ExitCode> {
    let output = args.output.display();
    ensure!(has_extension(&args.output, "ron"), "cannot write {output}: the name must end in .ron");
    let loaded = args.scene.load_scene()?;
    let is_input = is_same_file(&args.scene.path, &args.output);
    ensure!(!is_input, "cannot write {output}: it is the scene being read, and its comments would be lost");
    ProtectedFiles::new(loaded.list_referenced_files()).check_output(&args.output)?;
    ensure!(args.force || !args.output.exists(), "{output} already exists; add --force to replace it");
    ron::save(&loaded.scene, &args.output)?;
    Ok(ExitCode::SUCCESS)
}
