//! Reads and writes the field at a path such as `objects[2].shape.radius`. Only the object, material, medium or
//! settings that contain the field are converted to a [`Value`].

use std::collections::BTreeMap;
use std::mem;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tidelight::formats::ron::path::{select_child, split_first_key};
use tidelight::scene::{Object, Scene, format_unknown_name};

use crate::deserialize::FileResolver;
use crate::value::{Value, ValueError, is_kind_name};

/// The value that was read, or [`Value::None`] after a write.
type AccessResult = Result<Value, ValueError>;

#[derive(Clone, Copy)]
pub enum Access<'a> {
    Read,
    Write(&'a Value, &'a FileResolver<'a>),
}

/// Returns whether `path` is outside the objects, materials and media.
pub fn is_setting_or_light(path: &str) -> bool {
    !matches!(split_first_key(path).0, "" | "objects" | "materials" | "media")
}

impl Access<'_> {
    /// On error, `scene` is unchanged.
    pub fn apply_to_scene(self, scene: &mut Scene, path: &str) -> AccessResult {
        let (section, rest) = split_first_key(path);
        let result = match section {
            "" => return self.apply_to_field(scene, rest),
            "objects" => self.apply_to_objects(&mut scene.objects, rest),
            "materials" => self.apply_to_map(&mut scene.materials, rest),
            "media" => self.apply_to_map(&mut scene.media, rest),
            _ => {
                let objects = mem::take(&mut scene.objects);
                let materials = mem::take(&mut scene.materials);
                let media = mem::take(&mut scene.media);
                let result = self.apply_to_field(scene, path);
                *scene = Scene { objects, materials, media, ..mem::take(scene) };
                return result;
            }
        };
        result.map_err(|error| error.with_key(section))
    }

    fn apply_to_objects(self, objects: &mut Vec<Object>, path: &str) -> AccessResult {
        if path.is_empty() {
            return self.apply_to_field(objects, path);
        }
        let count = objects.len();
        let names = objects.iter().enumerate().filter_map(|(index, object)| Some((object.name.as_deref()?, index)));
        match (select_child(path, Some, names.clone()), self) {
            (Some((index, rest)), _) if index < count => {
                self.apply_to_object(&mut objects[index], rest).map_err(|error| error.with_index(index))
            }
            (Some((index, "")), Self::Write(value, resolver)) if index == count => {
                objects.push(resolver.deserialize_value(value).map_err(|error| error.with_index(index))?);
                Ok(Value::None)
            }
            (Some((index, _)), _) => Err(create_index_error(index, count)),
            (None, _) => Err(create_name_error("name", path, names.map(|(name, _)| name))),
        }
    }

    fn apply_to_object(self, object: &mut Object, path: &str) -> AccessResult {
        match split_first_key(path) {
            ("", _) => self.apply_to_field(object, path),
            ("shape", rest) => self.apply_to_field(&mut object.shape, rest).map_err(|error| error.with_key("shape")),
            _ => {
                // The shape may be a large mesh.
                let shape = mem::take(&mut object.shape);
                let result = self.apply_to_field(object, path);
                object.shape = shape;
                result
            }
        }
    }

    fn apply_to_map<T: Serialize + DeserializeOwned>(self, map: &mut BTreeMap<String, T>, path: &str) -> AccessResult {
        if path.is_empty() {
            return self.apply_to_field(map, path);
        }
        let entries = map.iter_mut().map(|(name, entry)| (name, (name, entry)));
        if let Some(((name, entry), rest)) = select_child(path, |_| None, entries) {
            return self.apply_to_field(entry, rest).map_err(|error| error.with_key(name));
        }
        let ((name, ""), Self::Write(value, resolver)) = (split_first_key(path), self) else {
            return Err(create_name_error("name", path, map.keys().map(String::as_str)));
        };
        map.insert(name.into(), resolver.deserialize_value(value).map_err(|error| error.with_key(name))?);
        Ok(Value::None)
    }

    fn apply_to_field<T: Serialize + DeserializeOwned>(self, target: &mut T, path: &str) -> AccessResult {
        match self {
            Self::Read => return find_field(&mut Value::from_serializable(target)?, path, false).cloned(),
            Self::Write(value, resolver) if path.is_empty() => *target = resolver.deserialize_value(value)?,
            Self::Write(value, resolver) => {
                let mut root = Value::from_serializable(target)?;
                *find_field(&mut root, path, true)? = value.clone();
                *target = resolver.deserialize_value(&root)?;
            }
        }
        Ok(Value::None)
    }
}

/// Returns the value at `path`. If `may_insert`, a missing field, or the item after a list's last, is added as `None`.
fn find_field<'a>(value: &'a mut Value, path: &str, may_insert: bool) -> Result<&'a mut Value, ValueError> {
    if path.is_empty() {
        return Ok(value);
    }
    if may_insert && matches!(value, Value::None) {
        *value = Value::Map(Vec::new());
    }
    let (key, rest) = split_first_key(path);
    match value {
        Value::Map(entries) => {
            let index = match entries.iter().position(|(name, _)| name == key) {
                Some(index) => index,
                None if entries.len() == 1 && is_kind_name(&entries[0].0) => {
                    return find_field(&mut entries[0].1, path, may_insert);
                }
                None if may_insert => {
                    entries.push((key.into(), Value::None));
                    entries.len() - 1
                }
                None => return Err(create_name_error("field", path, entries.iter().map(|(name, _)| name.as_str()))),
            };
            find_field(&mut entries[index].1, rest, may_insert).map_err(|error| error.with_key(key))
        }
        Value::List(items) => {
            let names = items.iter().enumerate().filter_map(|(index, item)| Some((get_name(item)?, index)));
            let (index, rest) = select_child(path, Some, names.clone())
                .ok_or_else(|| create_name_error("name", path, names.map(|(name, _)| name)))?;
            if may_insert && index == items.len() {
                items.push(Value::None);
            }
            let count = items.len();
            let item = items.get_mut(index).ok_or_else(|| create_index_error(index, count))?;
            find_field(item, rest, may_insert).map_err(|error| error.with_index(index))
        }
        _ => Err(ValueError::new(format!("has no field `{key}`"))),
    }
}

fn get_name(value: &Value) -> Option<&str> {
    let Value::Map(entries) = value else { return None };
    entries.iter().find_map(|(key, value)| match value {
        Value::Text(name) if key == "name" => Some(name.as_str()),
        _ => None,
    })
}

fn create_name_error<'a>(kind: &str, path: &str, known_names: impl Iterator<Item = &'a str>) -> ValueError {
    ValueError::new(format_unknown_name(kind, split_first_key(path).0, known_names))
}

fn create_index_error(index: usize, count: usize) -> ValueError {
    ValueError::new(format!("index {index} is out of range for {count} items"))
}
