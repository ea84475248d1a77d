//! The temporary-directory fixture, with methods that run `tidelight` inside it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use tidelight::imaging::{Encoding, Image, Look, Output};

use crate::cli_runner::{self, CommandOutput};

/// A temporary directory that is deleted on drop. Each `name` is relative to it, and each `command_line` holds the
/// arguments of `tidelight`, separated by whitespace.
pub struct TestDirectory(TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with_file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(name, contents);
        self
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join(name)
    }

    /// Creates the parent directories of `name`, and returns its absolute path.
    pub fn create_parents(&self, name: &str) -> PathBuf {
        let path = self.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.create_parents(name), contents).unwrap();
    }

    /// Encodes `image` in the format that the extension of `name` selects.
    pub fn write_image(&self, name: &str, image: &Image) {
        Output::create(self.create_parents(name)).unwrap().write(image, &Look::default(), &[]).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.join(name)).unwrap()
    }

    #[track_caller]
    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    #[track_caller]
    pub fn read_image(&self, name: &str) -> Image {
        Image::read(self.join(name), Encoding::Auto).unwrap()
    }

    /// Returns the sorted names of the top-level entries.
    pub fn list_files(&self) -> Vec<String> {
        let entries = fs::read_dir(self).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[track_caller]
    pub fn assert_files_equal(&self, name: &str, expected_name: &str) {
        assert!(
            self.read(name) == self.read(expected_name),
            "{name} differs from {expected_name}, expected equal bytes"
        );
    }

    pub fn build_command(&self, command_line: &str) -> Command {
        cli_runner::build_command(self, command_line.split_whitespace())
    }

    pub fn run(&self, command_line: &str) -> CommandOutput {
        CommandOutput::from_command(&mut self.build_command(command_line))
    }

    #[track_caller]
    pub fn run_successfully(&self, command_line: &str) -> CommandOutput {
        self.run(command_line).assert_success()
    }

    /// Runs the command with `--json`, asserts success and parses stdout.
    #[track_caller]
    pub fn run_json(&self, command_line: &str) -> Value {
        serde_json::from_str(&self.run_successfully(&format!("{command_line} --json")).stdout).unwrap()
    }

    /// Asserts exit code 2 and `expected_message` in stderr. Whitespace and gutter characters are ignored, because long
    /// errors are wrapped, even within a path.
    #[track_caller]
    pub fn assert_fails_with(&self, command_line: &str, expected_message: &str) {
        let stderr = self.run(command_line).assert_exit_code(2).stderr;
        let strip_wrapping = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '│', "");
        assert!(
            strip_wrapping(&stderr).contains(&strip_wrapping(expected_message)),
            "`{command_line}`: stderr = {stderr:?}, expected it to contain {expected_message:?}"
        );
    }
}

impl AsRef<Path> for TestDirectory {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}
