//! Parses MTL material libraries.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glam::Vec3;

use super::statement::{Statement, find_referenced_file, parse_statements, split_first_token};
use crate::formats::asset::read_regular_file;
use crate::scene::texture::{Channel, ImageTexture, Wrap};

/// The statements of one `newmtl` block, by lower-case keyword. A scalar is stored in all three channels.
#[derive(Clone, Default)]
pub(super) struct MtlMaterial {
    pub values: HashMap<&'static str, Vec3>,
    pub texture_maps: HashMap<&'static str, TextureMap>,
    /// Whether it is Blender's Principled BSDF, whose roughness is in `Ns` and whose metallic is in `Ka`.
    pub is_principled: bool,
}

#[derive(Clone)]
pub(super) struct TextureMap {
    pub image: ImageTexture,
    /// The `-bm` option.
    pub bump_multiplier: f32,
}

const VALUE_KEYWORDS: [&str; 12] = ["ka", "kd", "ks", "ke", "tf", "ns", "ni", "d", "tr", "illum", "pr", "pm"];
const TEXTURE_MAP_KEYWORDS: [&str; 7] = ["kd", "ks", "ke", "d", "pr", "pm", "bump"];

/// The result of resolving the `mtllib` statements of an OBJ file.
#[derive(Default)]
pub(super) struct LibrarySearch<'a> {
    /// The existing files, without duplicates, in order of first mention.
    pub files: Vec<PathBuf>,
    /// The statements that name no existing file.
    pub unresolved_statements: Vec<&'a Statement<'a>>,
}

/// Resolves the `mtllib` statements of the OBJ file at `path`.
pub(super) fn find_libraries<'a>(statements: &'a [Statement<'a>], path: &Path) -> LibrarySearch<'a> {
    let mut search = LibrarySearch::default();
    for statement in statements {
        // The argument is one name with spaces, or several names in which spaces are escaped.
        let names = statement.split_keyword().1;
        let files: Vec<_> = match find_referenced_file(path, names) {
            Some(file) => vec![file],
            None if !names.contains(char::is_whitespace) => Vec::new(),
            None => names
                .replace("\\ ", "\0")
                .split_whitespace()
                .filter_map(|name| find_referenced_file(path, &name.replace('\0', " ")))
                .collect(),
        };
        if files.is_empty() {
            search.unresolved_statements.push(statement);
        }
        for file in files {
            if !search.files.contains(&file) {
                search.files.push(file);
            }
        }
    }
    search
}

/// Returns the materials in `files` by name. An unreadable file or statement adds to `warnings`.
pub(super) fn load_libraries(files: &[PathBuf], warnings: &mut Vec<String>) -> HashMap<String, MtlMaterial> {
    let mut materials = HashMap::new();
    for file in files {
        let library_warnings = match read_regular_file(file) {
            Ok(bytes) => parse_library(&encoding_rs::UTF_8.decode(&bytes).0, file, &mut materials),
            Err(cause) => vec![cause],
        };
        warnings.extend(library_warnings.iter().map(|warning| format!("{}: {warning}", file.display())));
    }
    materials
}

/// Adds the materials in `text` to `materials`, and returns a warning for each ignored statement.
fn parse_library(text: &str, path: &Path, materials: &mut HashMap<String, MtlMaterial>) -> Vec<String> {
    // Blender writes normal maps under the keyword for height maps.
    let bump_key = if text.starts_with("# Blender") { "norm" } else { "bump" };
    // Since 3.2, Blender writes its version, and the Principled BSDF parameters can be recovered.
    let is_principled = text.strip_prefix("# Blender ").is_some_and(|rest| rest.starts_with(char::is_numeric));
    let mut warnings = Vec::new();
    let mut material = &mut MtlMaterial::default();
    for statement in parse_statements(text) {
        let (keyword, rest) = statement.split_keyword();
        let map_key = match &*keyword {
            "bump" | "map_bump" => Some(bump_key),
            "norm" | "map_norm" => Some("norm"),
            "map_ns" if is_principled => Some("pr"),
            "map_refl" if is_principled => Some("pm"),
            other => TEXTURE_MAP_KEYWORDS.into_iter().find(|&key| other.strip_prefix("map_") == Some(key)),
        };
        if keyword == "newmtl" {
            material = materials
                .entry(rest.to_owned())
                .insert_entry(MtlMaterial { is_principled, ..MtlMaterial::default() })
                .into_mut();
        } else if let Some(key) =
            VALUE_KEYWORDS.into_iter().find(|&key| key == keyword || (key, &*keyword) == ("tf", "kt"))
        {
            match parse_value(rest) {
                Some(value) => drop(material.values.insert(key, value)),
                None if key == "ka" => {}
                None => warnings.push(statement.format_error("is ignored: it needs one or three non-negative numbers")),
            }
        } else if let Some(key) = map_key {
            match parse_texture_map(rest, path) {
                Some(map) => drop(material.texture_maps.insert(key, map)),
                None => warnings.push(statement.format_error("is ignored: the texture does not exist")),
            }
        }
    }
    warnings
}

fn parse_value(text: &str) -> Option<Vec3> {
    let numbers =
        text.split_whitespace().filter(|&token| token != "-halo").map(parse_number).collect::<Option<Vec<_>>>()?;
    let value = match numbers[..] {
        [grey] => Vec3::splat(grey),
        [red, green, blue] | [red, green, blue, _] => Vec3::new(red, green, blue),
        _ => return None,
    };
    (value.min_element() >= 0.0).then_some(value)
}

fn parse_number(token: &str) -> Option<f32> {
    const MAX_MAGNITUDE: f32 = 1e12;
    token.parse().ok().filter(|number: &f32| number.abs() < MAX_MAGNITUDE)
}

/// Parses a file name, which may contain spaces, and the options before and after it.
pub(super) fn parse_texture_map(mut text: &str, path: &Path) -> Option<TextureMap> {
    let mut map = TextureMap { image: ImageTexture::default(), bump_multiplier: 1.0 };
    let mut offset = [0.0; 3];
    let mut scale = [1.0; 3];
    let mut name = String::new();
    while !text.is_empty() {
        let (token, rest) = split_first_token(text);
        let (argument, after_argument) = split_first_token(rest);
        text = match token {
            "-o" => consume_numbers(rest, &mut offset),
            "-s" => consume_numbers(rest, &mut scale),
            "-bm" => consume_numbers(rest, std::slice::from_mut(&mut map.bump_multiplier)),
            "-t" | "-mm" | "-boost" | "-texres" => consume_numbers(rest, &mut [0.0; 3]),
            "-blendu" | "-blendv" | "-cc" | "-type" | "-colorspace" => after_argument,
            "-clamp" => {
                map.image.wrap = if argument == "on" { Wrap::Clamp } else { Wrap::Repeat };
                after_argument
            }
            "-imfchan" => {
                map.image.channel = match argument {
                    "r" => Some(Channel::Red),
                    "g" => Some(Channel::Green),
                    "b" => Some(Channel::Blue),
                    "m" => Some(Channel::Alpha),
                    _ => None,
                };
                after_argument
            }
            _ => {
                name.push_str(&text[..text.len() - rest.len()]);
                rest
            }
        };
    }
    map.image.file = find_referenced_file(path, name.trim_end())?;
    if (offset, scale) != ([0.0; 3], [1.0; 3]) {
        map.image.uv_transform = Some([[scale[0], 0.0, offset[0]], [0.0, scale[1], offset[1]]]);
    }
    Some(map)
}

/// Parses up to `numbers.len()` leading numbers of `text` into `numbers`, and returns the remaining text.
fn consume_numbers<'a>(mut text: &'a str, numbers: &mut [f32]) -> &'a str {
    for output in numbers {
        let (token, rest) = split_first_token(text);
        let Some(number) = parse_number(token) else { break };
        *output = number;
        text = rest;
    }
    text
}
