//! Applies `--set` assignments. Only the object, material, medium, light or settings addressed are converted to text.

use std::collections::BTreeMap;
use std::mem;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::deserialize::deserialize_text;
use super::embedded_images::EmbeddedImages;
use super::error::TextError;
use super::path::{select_child, split_first_key};
use super::splice::{create_index_error, create_name_error, splice_value};
use super::write::serialize_all_fields;
use crate::scene::{Object, Scene, Shape};

/// Sets the field at `path` to the RON text `value`. On error, `scene` is unchanged.
pub(super) fn assign_in_scene(scene: &mut Scene, path: &str, value: &str) -> Result<(), TextError> {
    match split_first_key(path) {
        ("objects", rest) => assign_in_list(&mut scene.objects, rest, value, get_object_name, assign_in_object),
        ("lights", rest) => assign_in_list(&mut scene.lights, rest, value, |_| None, assign),
        ("materials", rest) => assign_in_map(&mut scene.materials, rest, value, assign_in_textured),
        ("media", rest) => assign_in_map(&mut scene.media, rest, value, assign),
        _ => {
            let objects = mem::take(&mut scene.objects);
            let lights = mem::take(&mut scene.lights);
            let materials = mem::take(&mut scene.materials);
            let media = mem::take(&mut scene.media);
            let result = assign(scene, path, value);
            *scene = Scene { objects, lights, materials, media, ..mem::take(scene) };
            result
        }
    }
}

/// A function that takes a target, a path relative to it, and the RON text of the new value.
type Assign<T> = fn(&mut T, &str, &str) -> Result<(), TextError>;

fn get_object_name(object: &Object) -> Option<&str> {
    object.name.as_deref()
}

fn assign_in_list<T: Serialize + DeserializeOwned>(
    items: &mut Vec<T>,
    path: &str,
    value: &str,
    get_name: fn(&T) -> Option<&str>,
    assign_in_item: Assign<T>,
) -> Result<(), TextError> {
    if path.is_empty() {
        return assign(items, path, value);
    }
    let named_indices = items.iter().enumerate().filter_map(|(index, item)| Some((get_name(item)?, index)));
    let (key, _) = split_first_key(path);
    match select_child(path, |index| (index < items.len()).then_some(index), named_indices) {
        Some((index, rest)) => assign_in_item(&mut items[index], rest, value),
        None if key.parse::<usize>().is_ok() => Err(create_index_error(key, items.len())),
        None => Err(create_name_error(key, items.iter().filter_map(get_name))),
    }
}

fn assign_in_map<T: Serialize + DeserializeOwned>(
    entries: &mut BTreeMap<String, T>,
    path: &str,
    value: &str,
    assign_in_entry: Assign<T>,
) -> Result<(), TextError> {
    if path.is_empty() {
        return assign(entries, path, value);
    }
    if let Some((entry, rest)) = select_child(path, |_| None, entries.iter_mut()) {
        return assign_in_entry(entry, rest, value);
    }
    let (name, rest) = split_first_key(path);
    if !rest.is_empty() {
        return Err(create_name_error(name, entries.keys()));
    }
    entries.insert(name.to_owned(), parse_shell_value(value, deserialize_text)?);
    Ok(())
}

fn assign_in_object(object: &mut Object, path: &str, value: &str) -> Result<(), TextError> {
    match (split_first_key(path), &mut object.shape) {
        _ if path.is_empty() => assign(object, path, value),
        (("shape", rest), Shape::Group(group)) if let ("objects", member_path) = split_first_key(rest) => {
            assign_in_list(&mut group.objects, member_path, value, get_object_name, assign_in_object)
        }
        (("shape", rest), shape) => assign(shape, rest, value),
        (_, shape) => {
            // The shape may be a large mesh or group.
            let shape = mem::take(shape);
            let result = assign_in_textured(object, path, value);
            object.shape = shape;
            result
        }
    }
}

fn assign_in_textured<T>(target: &mut T, path: &str, value: &str) -> Result<(), TextError>
where
    T: Serialize + DeserializeOwned + EmbeddedImages,
{
    let addresses_image_byte = path.contains("embedded[") || path.contains("embedded.");
    if addresses_image_byte {
        return assign(target, path, value);
    }
    target.change_without_images(|target| assign(target, path, value))
}

/// Replaces `target` if `path` is empty. Otherwise serializes it, edits the text and deserializes the result.
fn assign<T: Serialize + DeserializeOwned>(target: &mut T, path: &str, value: &str) -> Result<(), TextError> {
    *target = if path.is_empty() {
        parse_shell_value(value, deserialize_text)?
    } else {
        let text = serialize_all_fields(target)?;
        parse_shell_value(value, |value| deserialize_text(&splice_value(&text, path, value)?))?
    };
    Ok(())
}

/// Calls `parse` with `value`, and if that fails, again with the brackets or quotes that a shell may have removed.
/// If both fail, returns the first error.
fn parse_shell_value<T>(value: &str, parse: impl Fn(&str) -> Result<T, TextError>) -> Result<T, TextError> {
    parse(value).or_else(|error| {
        let delimited = if value.contains(',') { format!("({value})") } else { format!("{value:?}") };
        parse(&delimited).map_err(|_| error)
    })
}
