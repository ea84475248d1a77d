//! A module imports only the modules below it, and no files import each other in a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Each parent module with its children, from the highest layer to the lowest.
const LAYER_ORDERS: [(&str, &str); 2] = [
    ("", "cli viewer tune render compile formats scene imaging kernel units"),
    ("kernel", "device dispatch integrator scene_view camera light medium material bsdf texture shape sampling math"),
];

/// The segments of a path below the crate root.
type ModulePath = Vec<String>;

/// Returns every file in `directory` and its subdirectories, sorted.
pub fn list_files_recursively(directory: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
        .into_iter()
        .flat_map(|path| if path.is_dir() { list_files_recursively(&path) } else { vec![path] })
        .collect()
}

fn split_path(text: &str) -> ModulePath {
    text.split("::").filter(|segment| !segment.is_empty()).map(String::from).collect()
}

/// Returns the source of each file under `src`, by module path.
fn read_sources() -> BTreeMap<ModulePath, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = list_files_recursively(&root)
        .into_iter()
        .filter(|file| file.extension().is_some_and(|extension| extension == "rs"));
    let sources = files.map(|file| {
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let segments = name.iter().filter_map(|segment| segment.to_str()).filter(|&segment| segment != "mod");
        (segments.map(String::from).collect::<ModulePath>(), fs::read_to_string(&file).unwrap())
    });
    sources.filter(|(module, _)| !matches!(module[0].as_str(), "lib" | "main")).collect()
}

/// Returns every path of two or more segments in `code`, with the groups of `use` statements expanded.
fn parse_paths(code: &str) -> Vec<ModulePath> {
    let lines = code.lines().map(|line| line.split("//").next().unwrap_or(line));
    let text = lines.collect::<Vec<_>>().join(" ").replace("::", " :: ");
    let text: String =
        text.chars().flat_map(|c| if "{}(),;<>[]&$|!".contains(c) { vec![' ', c, ' '] } else { vec![c] }).collect();
    let mut paths = Vec::new();
    let mut group_prefixes: Vec<ModulePath> = Vec::new();
    let mut path = ModulePath::new();
    let mut continues_path = false;
    for token in text.split_whitespace() {
        match token {
            "::" => {}
            "{" if continues_path => group_prefixes.push(path.clone()),
            _ if continues_path && !path.is_empty() => path.push(token.to_owned()),
            _ => {
                if path.len() > 1 && Some(&path) != group_prefixes.last() {
                    paths.push(path);
                }
                if token == "}" {
                    group_prefixes.pop();
                }
                path = group_prefixes.last().cloned().unwrap_or_default();
                path.extend((token != "," && token != "}").then(|| token.to_owned()));
            }
        }
        continues_path = token == "::" || (continues_path && token == "{");
    }
    paths
}

/// Resolves `path`, as written in `module`, against the crate root. An external crate's path resolves to a child of
/// `module` that does not exist.
fn make_absolute(module: &[String], path: &[String]) -> ModulePath {
    let parent_count = path.iter().take_while(|&segment| segment == "super").count();
    match path[0].as_str() {
        "crate" | "tidelight" => path[1..].to_vec(),
        "self" => [module, &path[1..]].concat(),
        _ => [&module[..module.len().saturating_sub(parent_count)], &path[parent_count..]].concat(),
    }
}

fn find_imports(module: &[String], code: &str) -> Vec<ModulePath> {
    parse_paths(code).iter().map(|path| make_absolute(module, path)).collect()
}

/// Splits a file into its code and its trailing inline test module.
fn split_off_tests(source: &str) -> (&str, &str) {
    source.split_once("mod tests {").unwrap_or((source, ""))
}

/// Returns the paths that `module` imports from a higher layer.
fn find_upward_imports(module: &[String], source: &str) -> Vec<String> {
    let (code, tests) = split_off_tests(source);
    let test_module = [module, &["tests".to_owned()]].concat();
    let imports = [find_imports(module, code), find_imports(&test_module, tests)].concat();
    let mut upward_imports = Vec::new();
    for (parent, order) in LAYER_ORDERS {
        let parent = split_path(parent);
        let find_layer = |path: &[String]| {
            let child = path.strip_prefix(&parent[..])?.first()?;
            Some(order.split(' ').position(|name| name == child))
        };
        let Some(layer) = find_layer(module) else { continue };
        let layer = layer.unwrap_or_else(|| panic!("{module:?} is missing from LAYER_ORDERS"));
        let is_upward = |path: &&ModulePath| find_layer(path).flatten().is_some_and(|other| other < layer);
        upward_imports.extend(imports.iter().filter(is_upward).map(|path| path.join("::")));
    }
    upward_imports
}

/// Maps each file to the files that define what it imports. A `pub use` is followed, and is not itself an import.
fn build_import_graph(sources: &BTreeMap<ModulePath, String>) -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
    let mut reexports = BTreeMap::new();
    let mut imports = BTreeMap::new();
    for (module, source) in sources.iter().filter(|(module, _)| module.last().unwrap() != "tests") {
        let is_reexport =
            |statement: &&str| statement.lines().any(|line| line.starts_with("pub") && line.contains(" use "));
        let (public_uses, code): (Vec<_>, Vec<_>) =
            split_off_tests(source).0.split_inclusive(";\n").partition(is_reexport);
        for target in find_imports(module, &public_uses.concat()) {
            reexports.insert([module, &target[target.len() - 1..]].concat(), target);
        }
        imports.insert(module, find_imports(module, &code.concat()));
    }
    let find_defining_file = |mut path: ModulePath| loop {
        let length = (1..=path.len()).rev().find(|&length| sources.contains_key(&path[..length]))?;
        match path.get(..=length).and_then(|item| reexports.get(item).filter(|target| *target != item)) {
            Some(target) => path = target.clone(),
            None => return Some(path[..length].to_vec()),
        }
    };
    let resolve = |(module, paths): (&ModulePath, Vec<ModulePath>)| {
        (module.clone(), paths.into_iter().filter_map(find_defining_file).filter(|file| file != module).collect())
    };
    imports.into_iter().map(resolve).collect()
}

/// Returns the shortest import cycle through each file that is part of one, starting at the cycle's first file in order.
fn find_cycles(sources: &BTreeMap<ModulePath, String>) -> BTreeSet<String> {
    let graph = build_import_graph(sources);
    let find_shortest_cycle = |start: &ModulePath| {
        let mut visited = BTreeSet::new();
        let mut queue = std::collections::VecDeque::from([vec![start]]);
        while let Some(chain) = queue.pop_front() {
            for next in graph.get(*chain.last()?).into_iter().flatten() {
                if next == start {
                    return Some(chain.iter().map(|file| file.join("::")).collect::<Vec<_>>().join(" -> "));
                }
                if next > start && visited.insert(next) {
                    queue.push_back([&chain[..], &[next]].concat());
                }
            }
        }
        None
    };
    graph.keys().filter_map(find_shortest_cycle).collect()
}

#[test]
fn no_module_imports_a_higher_layer() {
    let mut violations = Vec::new();
    for (module, source) in read_sources() {
        let upward_imports = find_upward_imports(&module, &source);
        violations.extend(upward_imports.into_iter().map(|path| format!("{} imports {path}", module.join("::"))));
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn no_files_import_each_other_in_a_cycle() {
    let cycles = find_cycles(&read_sources());
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn every_import_syntax_is_detected() {
    let count_upward = |source| find_upward_imports(&split_path("kernel::shape::disc"), source).len();
    for source in [
        "use crate::kernel::light::Sun;",
        "use crate::kernel::{math::{Ray, Rgb}, light::Sun};",
        "use crate::{kernel::light};",
        "use super::super::light;",
        "fn f(_: &crate::kernel::scene_view::SceneView) {}",
        "mod tests { use super::super::super::light::*; }",
    ] {
        assert_eq!(count_upward(source), 1, "{source}");
    }
    assert_eq!(count_upward("use super::light; use crate::kernel::math::Ray; // crate::kernel::light"), 0);
}

#[test]
fn a_cycle_is_detected_through_a_reexport() {
    let find = |second_source: &str| {
        let sources = [("m", "pub use a::A;\npub use b::B;\n"), ("m::a", "use super::B;\n"), ("m::b", second_source)];
        find_cycles(&sources.into_iter().map(|(module, source)| (split_path(module), source.to_owned())).collect())
    };
    assert_eq!(find("use crate::m::A;\n"), BTreeSet::from(["m::a -> m::b".to_owned()]));
    assert_eq!(find("use std::fs;\n"), BTreeSet::new());
}
