//! Converts the page's JSON values to typed fields, with the error messages of a scene file.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::formats::ron;
use crate::viewer::http_error::{HttpError, HttpResult};

/// Returns `value` as the type of the field called `name`.
pub(crate) fn parse_field<T: DeserializeOwned>(name: &str, value: &Value) -> HttpResult<T> {
    ron::parse_value(&format_as_ron(value)).map_err(|message| HttpError::bad_request(format!("{name}: {message}")))
}

/// No field holds text, so a string is a variant name, as is a capitalised key.
fn format_as_ron(value: &Value) -> String {
    let format_tuple = |items: Vec<String>| format!("({})", items.join(", "));
    match value {
        Value::Null => "None".into(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::String(name) => name.clone(),
        Value::Array(items) => format_tuple(items.iter().map(format_as_ron).collect()),
        Value::Object(entries) => match entries.iter().next() {
            Some((name, fields)) if name.starts_with(char::is_uppercase) => format!("{name}{}", format_as_ron(fields)),
            _ => format_tuple(entries.iter().map(|(key, value)| format!("{key}: {}", format_as_ron(value))).collect()),
        },
    }
}
