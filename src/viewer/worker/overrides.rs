//! The command line's `--set` and `-D` options, and the scenes to which they apply.

use std::path::Path;

use super::controls;
use crate::formats::LoadOptions;

/// Returns whether `path` ends in `extension`, in any letter case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

#[derive(Clone, Default)]
pub(crate) struct SceneOverrides {
    pub load_options: LoadOptions,
    /// The scene that the command line names. If it names a directory, the options apply to every scene.
    pub scene_name: Option<String>,
}

impl SceneOverrides {
    /// Returns the options with which to open the scene called `name`.
    pub fn select_options(&self, name: &str) -> LoadOptions {
        let mut options = self.load_options.clone();
        match &self.scene_name {
            Some(scene_name) if scene_name != name => options = LoadOptions::default(),
            None if !has_extension(Path::new(name), "xml") => options.defines.clear(),
            _ => {}
        }
        options
    }
}

/// Returns whether the `--set` `assignment` changes a field that is saved to the scene.
pub(crate) fn is_saved_assignment(assignment: &str) -> bool {
    assignment.split_once('=').is_some_and(|(path, _)| controls::overlaps_saved_field(path.trim()))
}

/// Formats `options` as command-line arguments.
pub(crate) fn format_options(options: &LoadOptions) -> Vec<String> {
    let defines = options.defines.iter().map(|define| format!("-D {define}"));
    defines.chain(options.sets.iter().map(|assignment| format!("--set {assignment}"))).collect()
}
