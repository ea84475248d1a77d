//! Checks docs/commands.md against the `-h` output.

use std::collections::BTreeSet;

use crate::cli_runner;

const COMMANDS_MARKDOWN: &str = include_str!("../docs/commands.md");

fn get_help_text(command: &[&str]) -> String {
    cli_runner::run_cli(".", [command, &["-h"]].concat()).assert_success().stdout
}

fn extract_flags<'a>(entries: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let words = entries.flat_map(|entry| entry.split([' ', ',', '`']));
    words.filter(|word| word.starts_with('-') && !matches!(*word, "-h" | "--help")).collect()
}

#[test]
fn every_command_has_a_section_listing_exactly_its_flags() {
    let overview = get_help_text(&[]);
    let command_lines = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> =
        command_lines.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(commands.contains(&"render"), "commands = {commands:?}, expected to include render");
    for command in commands {
        let section = COMMANDS_MARKDOWN.split("\n## ").find(|section| section.lines().next() == Some(command));
        let section = section.unwrap_or_else(|| panic!("docs/commands.md has no section for {command}"));
        let first_cells = section.lines().filter_map(|row| row.strip_prefix("| ")?.split('|').next());
        let help = get_help_text(&[command]);
        let entries = help.lines().map(str::trim).filter(|line| line.starts_with('-'));
        assert_eq!(
            extract_flags(first_cells),
            extract_flags(entries.filter_map(|line| line.split("  ").next())),
            "documented flags (left) and `-h` flags (right) of {command}"
        );
    }
}
