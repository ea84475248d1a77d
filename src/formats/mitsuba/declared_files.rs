//! Lists the files that a Mitsuba document names, including those of plugins that are ignored or never referenced.

use super::document::Document;
use super::value::PropertyValue;
use crate::formats::loaded::DeclaredFile;

pub(super) fn list_declared_files(document: &Document) -> Vec<DeclaredFile> {
    let mut files = Vec::new();
    for element in &document.elements {
        for property in &element.properties {
            let name = match &property.value {
                PropertyValue::String(name) if property.name == "filename" => name,
                PropertyValue::SpectrumFile(name) => name,
                _ => continue,
            };
            files.push(DeclaredFile {
                path: document.resolve_filename(name),
                span: Some(property.span.clone()),
                is_texture: element.tag == "texture",
            });
        }
    }
    files
}
