//! Runs the `tidelight` executable and checks its output.

use std::path::Path;
use std::process::{Command, Output};

pub const EXECUTABLE_PATH: &str = env!("CARGO_BIN_EXE_tidelight");

pub fn build_command<'a>(working_directory: impl AsRef<Path>, arguments: impl IntoIterator<Item = &'a str>) -> Command {
    let mut command = Command::new(EXECUTABLE_PATH);
    command.current_dir(working_directory).args(arguments);
    command
}

/// Runs `tidelight` to completion.
pub fn run_cli<'a>(working_directory: impl AsRef<Path>, arguments: impl IntoIterator<Item = &'a str>) -> CommandOutput {
    CommandOutput::from_command(&mut build_command(working_directory, arguments))
}

#[derive(Debug)]
pub struct CommandOutput {
    /// `None` if a signal terminated the process.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for CommandOutput {
    fn from(output: Output) -> Self {
        Self {
            exit_code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl CommandOutput {
    /// Runs `command` to completion.
    pub fn from_command(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn assert_exit_code(self, expected_code: i32) -> Self {
        assert_eq!(self.exit_code, Some(expected_code), "exit code of {self:?}");
        self
    }

    #[track_caller]
    pub fn assert_success(self) -> Self {
        self.assert_exit_code(0)
    }

    /// Asserts exit code 2, empty stdout, and `expected_message` in stderr.
    #[track_caller]
    pub fn assert_fails_with(&self, expected_message: &str) {
        assert!(
            self.exit_code == Some(2) && self.stdout.is_empty() && self.stderr.contains(expected_message),
            "{self:?}, expected exit code 2, empty stdout and {expected_message:?} in stderr"
        );
    }
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "text = {text:?}, expected it to contain {expected:?}");
}

/// Replaces each run of whitespace with one space, which undoes column alignment and line wrapping.
pub fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
