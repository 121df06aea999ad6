//! JSON as every command prints it.

use serde_json::Value;

use super::terminal::plain_json;
use crate::source::secrets;

pub const SCHEMA: u32 = 1;

pub fn pretty(value: &Value) -> String {
    plain_json(format!("{:#}\n", masked(value)))
}

pub fn line(value: &Value) -> String {
    plain_json(format!("{}\n", masked(value)))
}

fn masked(value: &Value) -> Value {
    match value {
        Value::String(text) => secrets::mask(text).into(),
        Value::Array(items) => items.iter().map(masked).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), masked(value))).collect(),
        other => other.clone(),
    }
}
