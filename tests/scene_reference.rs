//! Generates the tables of docs/scene-reference.md from the doc comments of the scene types, and checks each documented
//! default against the parser.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tidelight::formats::ron;
use tidelight::scene::{Material, Medium, Scene};

const SCENE_REFERENCE_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/scene-reference.md");
const GENERATED_SECTION_MARKER: &str =
    "<!-- The rest is made from src/scene by `UPDATE_DOCS=1 cargo test scene_reference`. -->\n";
/// Table labels of the types that are written as plain values.
const PRIMITIVE_TYPE_LABELS: [(&str, &str); 13] = [
    ("f32", "number"),
    ("f64", "number"),
    ("u32", "integer"),
    ("u64", "integer"),
    ("i32", "integer"),
    ("u8", "byte"),
    ("bool", "true or false"),
    ("String", "text"),
    ("PathBuf", "path"),
    ("Color", "[colour](#values)"),
    ("Scale", "number or 3 numbers"),
    ("Matrix", "3 rows of 4 numbers"),
    ("UvTransform", "2 rows of 3 numbers"),
];

#[derive(Default)]
struct TypeDeclaration {
    doc_comment: String,
    is_enum: bool,
    members: Vec<MemberDeclaration>,
}

/// A field or a variant. A variant with fields of its own has the type `Enum::Variant`.
struct MemberDeclaration {
    name: String,
    type_name: String,
    doc_comment: String,
}

/// Parses the type declarations under `path`, including those inside macros. Relies on rustfmt layout.
fn parse_type_declarations(path: &Path, types: &mut BTreeMap<String, TypeDeclaration>) {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().for_each(|entry| parse_type_declarations(&entry.unwrap().path(), types));
    }
    let mut doc_comment = String::new();
    let mut open_types = Vec::<String>::new();
    let mut in_macro = false;
    for raw_line in fs::read_to_string(path).unwrap().lines() {
        let line = raw_line.trim().trim_start_matches("pub ");
        if !raw_line.is_empty() && !raw_line.starts_with(' ') {
            in_macro = raw_line.ends_with("! {");
        }
        if let Some(comment) = line.strip_prefix("///") {
            doc_comment.push_str(comment);
            continue;
        } else if line.starts_with("#[") {
            continue;
        }
        let doc_comment = std::mem::take(&mut doc_comment).trim().replace("[`", "`").replace("`]", "`");
        let heading = line.strip_suffix(" {");
        match open_types.last().cloned() {
            Some(_) if line.starts_with('}') => _ = open_types.pop(),
            Some(owner) if line.starts_with(char::is_alphabetic) => {
                let (name, type_name) =
                    line.split_once([':', '(']).unwrap_or((line.trim_end_matches([',', ' ', '{']), ""));
                let type_name = type_name.split(" = ").next().unwrap().trim().trim_end_matches(',');
                let mut type_name =
                    if types[&owner].is_enum { type_name.trim_end_matches(')') } else { type_name }.to_owned();
                if heading.is_some() {
                    type_name = format!("{owner}::{name}");
                    types.insert(
                        type_name.clone(),
                        TypeDeclaration { doc_comment: doc_comment.clone(), ..TypeDeclaration::default() },
                    );
                    open_types.push(type_name.clone());
                }
                types.get_mut(&owner).unwrap().members.push(MemberDeclaration {
                    name: name.into(),
                    type_name,
                    doc_comment,
                });
            }
            None if raw_line.starts_with("pub struct")
                || raw_line.starts_with("pub enum")
                || (in_macro && raw_line.starts_with(' ')) =>
            {
                let Some(name) = heading.and_then(|heading| heading.rsplit(' ').next()) else { continue };
                types.insert(
                    name.into(),
                    TypeDeclaration { doc_comment, is_enum: line.starts_with("enum"), members: Vec::new() },
                );
                open_types.push(name.into());
            }
            _ => {}
        }
    }
}

fn strip_wrapper_type<'a>(type_name: &'a str, wrapper: &str) -> Option<&'a str> {
    type_name.strip_prefix(wrapper)?.strip_suffix('>')
}

struct TypeDescription<'a> {
    /// The text of the table cell.
    label: String,
    /// The scene type inside any containers; `None` for primitive types.
    element_type: Option<&'a str>,
    /// RON text of the containers, with `§` where the element goes.
    template: String,
}

struct ReachableType {
    name: String,
    declaration: TypeDeclaration,
    /// RON text of a scene that contains this type, with `§` where its fields go.
    template: String,
}

fn describe_type(type_name: &str) -> TypeDescription<'_> {
    if let Some(inner) = ["Option<", "Box<", "Arc<"].iter().find_map(|wrapper| strip_wrapper_type(type_name, wrapper)) {
        return describe_type(inner);
    }
    for (wrapper, label, template) in [("Vec<", "list of", "[§]"), ("BTreeMap<String, ", "names with", "{\"a\": §}")]
    {
        if let Some(inner) = strip_wrapper_type(type_name, wrapper).map(describe_type) {
            return TypeDescription {
                label: format!("{label} {}", inner.label),
                element_type: inner.element_type,
                template: template.replace('§', &inner.template),
            };
        }
    }
    let label = if let Some(array) = type_name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        let (item, count) = array.rsplit_once("; ").unwrap_or((array, "list of"));
        format!("{count} {}{}", if item.starts_with('[') { "rows of " } else { "" }, describe_type(item).label)
            + if item.starts_with('[') { "" } else { "s" }
    } else if let Some(tuple) = type_name.strip_prefix('(') {
        format!("{} {}s", tuple.split(',').count(), describe_type(tuple.split(',').next().unwrap()).label)
    } else if let Some((_, label)) = PRIMITIVE_TYPE_LABELS.iter().find(|(primitive, _)| *primitive == type_name) {
        label.to_string()
    } else if type_name.is_empty() {
        String::new()
    } else {
        let label = format!("[{type_name}](#{})", type_name.replace("::", "").to_lowercase());
        return TypeDescription { label, element_type: Some(type_name), template: "§".into() };
    };
    TypeDescription { label, element_type: None, template: "§".into() }
}

/// Returns every type that a scene can contain, in documentation order.
fn collect_reachable_types() -> Vec<ReachableType> {
    let mut types = BTreeMap::new();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    parse_type_declarations(&source.join("scene"), &mut types);
    parse_type_declarations(&source.join("imaging/tone_mapping.rs"), &mut types);
    parse_type_declarations(&source.join("imaging/denoise/pipeline.rs"), &mut types);
    let mut reachable = Vec::<ReachableType>::new();
    let mut pending = vec![("Scene".to_owned(), "§".to_owned())];
    while let Some((name, template)) = pending.pop() {
        let Some(declaration) = types.remove(&name) else {
            assert!(reachable.iter().any(|visited| visited.name == name), "the declaration of {name} was not found");
            continue;
        };
        for member in declaration.members.iter().rev() {
            if let TypeDescription { element_type: Some(element_type), template: value, .. } =
                describe_type(&member.type_name)
            {
                let text = if declaration.is_enum {
                    format!("{}{value}", member.name)
                } else {
                    format!("({}: {value})", member.name)
                };
                pending.push((element_type.into(), template.replace('§', &text)));
            }
        }
        reachable.push(ReachableType { name, declaration, template: template.replace('§', "(§)") });
    }
    reachable
}

fn generate_tables() -> String {
    let format_names =
        |names: Vec<&str>| names.iter().map(|name| format!("`\"{name}\"`")).collect::<Vec<_>>().join(", ");
    let materials = format_names(Material::PRESETS.to_vec());
    let media = format_names(Medium::preset_names().collect());
    let mut text = format!("\n## Presets\n\n- Materials: {materials}.\n- Media: {media}.\n");
    for ReachableType { name, declaration, .. } in collect_reachable_types() {
        let columns = if declaration.is_enum { "Kind | Fields" } else { "Field | Type" };
        text += &format!("\n## {name}\n\n{}\n\n| {columns} | Meaning |\n|---|---|---|\n", declaration.doc_comment);
        for MemberDeclaration { name: member, type_name, doc_comment } in declaration.members {
            assert!(!doc_comment.is_empty(), "{name}.{member} has no comment");
            // A constant texture is written as the colour alone.
            let member = if member == "Constant" { "a colour".into() } else { format!("`{member}`") };
            text +=
                &format!("| {member} | {} | {} |\n", describe_type(&type_name).label, doc_comment.replace('|', "\\|"));
        }
    }
    text
}

#[test]
fn scene_reference_is_up_to_date() {
    let page = fs::read_to_string(SCENE_REFERENCE_PATH).unwrap().replace("\r\n", "\n");
    let expected = format!(
        "{}{GENERATED_SECTION_MARKER}{}",
        page.split_once(GENERATED_SECTION_MARKER).unwrap().0,
        generate_tables()
    );
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(SCENE_REFERENCE_PATH, expected).unwrap();
    }
    assert!(page == expected, "docs/scene-reference.md is out of date: run UPDATE_DOCS=1 cargo test scene_reference");
}

#[test]
fn documented_defaults_match_the_parser() {
    let mut checked_count = 0;
    let mut mismatches = Vec::new();
    for ReachableType { name, declaration, template } in
        collect_reachable_types().into_iter().filter(|reachable| !reachable.declaration.is_enum)
    {
        let parse_fields = |fields: &str| ron::from_str::<Scene>(&template.replace('§', fields)).ok();
        for member in declaration.members.iter().filter(|member| !member.type_name.starts_with("Option")) {
            let Some(documented_default) = member.doc_comment.split("Default").nth(1) else { continue };
            let documented_default =
                documented_default.trim_start_matches(':').trim().trim_end_matches('.').trim_matches('`');
            if let (Some(with_default), Some(with_explicit)) =
                (parse_fields(""), parse_fields(&format!("{}: {documented_default}", member.name)))
            {
                checked_count += 1;
                mismatches.extend(
                    (with_default != with_explicit)
                        .then(|| format!("{name}.{} does not default to {documented_default}", member.name)),
                );
            }
        }
    }
    assert!(
        mismatches.is_empty() && checked_count > 150,
        "checked_count = {checked_count}, expected > 150; mismatches = {mismatches:#?}, expected none"
    );
}
