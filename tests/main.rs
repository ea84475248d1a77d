//! Integration tests of the public API and the `tidelight` executable.

mod check;
mod child_process;
mod cli_runner;
mod command_reference;
mod compare;
mod convert;
mod device;
mod doc_snippets;
mod geometry;
mod image_files;
mod image_metrics;
mod layering;
mod long_renders;
mod materials;
mod missing_textures;
mod models;
mod new_and_completions;
mod protected_files;
mod references;
mod render_command;
mod scene_reference;
mod scenes;
mod test_directory;
mod transport;
mod tune;
mod viewer;
