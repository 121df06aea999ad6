//! What jq does with JSON values: order, arithmetic, paths and formats.

use std::cmp::Ordering;

use serde_json::{Map, Value};

use crate::interpreter::End;
use crate::interpreter::programs::text::{decode_base64, encode_base64};
use crate::interpreter::programs::tool::{Stop, fits, known, unmodelled};

/// Why a filter yields no more.
pub enum Fault {
    /// An error that `try` can catch.
    Error(Value),
    /// `halt` and `halt_error`.
    Halt(i32),
    Stop(Stop),
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<End> for Fault {
    fn from(end: End) -> Self {
        Self::Stop(end.into())
    }
}

pub type Eval<T = ()> = Result<T, Fault>;

pub fn error<T>(message: String) -> Eval<T> {
    Err(Fault::Error(message.into()))
}

/// An error about a value of the wrong type.
pub fn refuse<T>(value: &Value, why: &str) -> Eval<T> {
    error(format!("{} ({value}) {why}", type_name(value)))
}

pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e17 { (value as i64).into() } else { value.into() }
}

pub fn truthy(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false))
}

fn rank(value: &Value) -> usize {
    match value {
        Value::Null => 0,
        Value::Bool(_) => 1,
        Value::Number(_) => 2,
        Value::String(_) => 3,
        Value::Array(_) => 4,
        Value::Object(_) => 5,
    }
}

pub fn type_name(value: &Value) -> &'static str {
    ["null", "boolean", "number", "string", "array", "object"][rank(value)]
}

pub fn to_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// About how many bytes a value takes.
pub fn weight(value: &Value) -> usize {
    16 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(entries) => entries.iter().map(|(key, value)| key.len() + weight(value)).sum(),
        _ => 0,
    }
}

pub fn sorted_keys(entries: &Map<String, Value>) -> Vec<&String> {
    let mut keys: Vec<_> = entries.keys().collect();
    keys.sort();
    keys
}

pub fn order(a: &Value, b: &Value) -> Ordering {
    let first_difference = |pairs: &mut dyn Iterator<Item = (&Value, &Value)>| {
        pairs.map(|(a, b)| order(a, b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    };
    match (a, b) {
        (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
        (Value::Number(a), Value::Number(b)) => {
            a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(Ordering::Equal)
        }
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Array(a), Value::Array(b)) => {
            first_difference(&mut a.iter().zip(b)).then(a.len().cmp(&b.len()))
        }
        (Value::Object(a), Value::Object(b)) => {
            let keys = sorted_keys(a);
            let mut pairs = keys.iter().filter_map(|key| a.get(*key).zip(b.get(*key)));
            keys.cmp(&sorted_keys(b)).then_with(|| first_difference(&mut pairs))
        }
        _ => rank(a).cmp(&rank(b)),
    }
}

pub fn contains(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::String(whole), Value::String(part)) => whole.contains(part),
        (Value::Array(whole), Value::Array(parts)) => {
            parts.iter().all(|part| whole.iter().any(|item| contains(item, part)))
        }
        (Value::Object(whole), Value::Object(parts)) => {
            parts.iter().all(|(key, part)| whole.get(key).is_some_and(|item| contains(item, part)))
        }
        _ => order(whole, part).is_eq(),
    }
}

pub fn arithmetic(operator: &str, left: &Value, right: &Value) -> Eval<Value> {
    if let Some((a, b)) = left.as_f64().zip(right.as_f64()) {
        return Ok(number(match operator {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" if b != 0.0 => a / b,
            "%" if b.trunc() != 0.0 => a.trunc() % b.trunc(),
            _ => return refuse(left, "cannot be divided because the divisor is zero"),
        }));
    }
    Ok(match (operator, left, right) {
        ("+", Value::Null, other) | ("+", other, Value::Null) => other.clone(),
        ("+", Value::String(a), Value::String(b)) => format!("{a}{b}").into(),
        ("+", Value::Array(a), Value::Array(b)) => a.iter().chain(b).cloned().collect(),
        ("+" | "*", Value::Object(a), Value::Object(b)) => {
            let mut merged = a.clone();
            for (key, value) in b {
                let deep = a.get(key).filter(|old| operator == "*" && old.is_object() && value.is_object());
                merged.insert(
                    key.clone(),
                    deep.map_or_else(|| Ok(value.clone()), |old| arithmetic("*", old, value))?,
                );
            }
            merged.into()
        }
        ("-", Value::Array(a), Value::Array(b)) => {
            a.iter().filter(|item| !b.contains(item)).cloned().collect()
        }
        ("/", Value::String(text), Value::String(separator)) => match (known(text)?, known(separator)?) {
            ("", _) => Value::Array(Vec::new()),
            (_, "") => text.chars().map(String::from).collect(),
            _ => text.split(separator).collect(),
        },
        ("*", Value::String(_), Value::Number(_)) | ("*", Value::Number(_), Value::String(_)) => {
            unmodelled("a repeated string")?
        }
        _ => return refuse(left, &format!("and {} ({right}) cannot take `{operator}`", type_name(right))),
    })
}

fn position(index: &Value, length: usize) -> Option<usize> {
    let index = index.as_f64()?;
    Some(if index < 0.0 { index + length as f64 } else { index })
        .filter(|index| *index >= 0.0)
        .map(|index| index as usize)
}

pub fn index<'v>(target: &'v Value, key: &Value) -> Eval<Option<&'v Value>> {
    match (target, key) {
        (Value::Object(entries), Value::String(key)) => Ok(entries.get(known(key)?)),
        (Value::Array(items), Value::Number(_)) => {
            Ok(position(key, items.len()).and_then(|at| items.get(at)))
        }
        (Value::Null, Value::String(_) | Value::Number(_) | Value::Null) => Ok(None),
        (Value::Array(_), Value::Array(_)) => Ok(unmodelled("an array as an index")?),
        (_, Value::String(_)) => error(format!("Cannot index {} with string {key}", type_name(target))),
        _ => error(format!("Cannot index {} with {}", type_name(target), type_name(key))),
    }
}

pub fn slice(target: &Value, from: &Value, to: &Value) -> Eval<Value> {
    let bounds = |length: usize| {
        let bound =
            |value: &Value, open| if value.is_null() { open } else { position(value, length).unwrap_or(0) };
        (bound(from, 0), bound(to, length))
    };
    Ok(match target {
        Value::Null => Value::Null,
        Value::String(text) => {
            let (from, to) = bounds(text.chars().count());
            text.chars().take(to).skip(from).collect::<String>().into()
        }
        Value::Array(items) => {
            let (from, to) = bounds(items.len());
            items.iter().take(to).skip(from).cloned().collect()
        }
        _ => return error(format!("Cannot index {} with object", type_name(target))),
    })
}

pub fn get_path(value: &Value, path: &[Value]) -> Eval<Value> {
    Ok(path
        .iter()
        .try_fold(value, |value, key| Eval::Ok(index(value, key)?.unwrap_or(&Value::Null)))?
        .clone())
}

/// Sets the value at a path or, with `None`, deletes it.
pub fn set_path(target: &mut Value, path: &[Value], value: Option<Value>) -> Eval {
    let Some((key, rest)) = path.split_first() else {
        *target = value.unwrap_or_default();
        return Ok(());
    };
    fits(path.len() * 1024)?;
    if index(target, key)?.is_none() && value.is_none() {
        return Ok(());
    }
    if target.is_null() {
        *target = if key.is_string() { Map::new().into() } else { Value::Array(Vec::new()) };
    }
    let deleting = rest.is_empty() && value.is_none();
    match (target, key) {
        (Value::Object(entries), Value::String(key)) if deleting => drop(entries.shift_remove(key)),
        (Value::Object(entries), Value::String(key)) => {
            set_path(entries.entry(key).or_insert(Value::Null), rest, value)?
        }
        (Value::Array(items), _) => {
            let Some(at) = position(key, items.len()) else {
                return error("Out of bounds negative array index".into());
            };
            fits(at.saturating_mul(16))?;
            items.resize(items.len().max(at + 1), Value::Null);
            if deleting { drop(items.remove(at)) } else { set_path(&mut items[at], rest, value)? }
        }
        _ => {}
    }
    Ok(())
}

pub fn format(name: &str, value: &Value) -> Eval<String> {
    let row = |separator: &str, null: &str, quote: fn(&str) -> String| {
        let cells = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let cell = |cell: &Value| match cell {
            Value::String(text) => Ok(quote(text)),
            Value::Null => Ok(null.to_owned()),
            Value::Array(_) | Value::Object(_) => refuse(cell, &format!("is not valid in @{name}")),
            _ => Ok(cell.to_string()),
        };
        Ok(cells.iter().map(cell).collect::<Eval<Vec<_>>>()?.join(separator))
    };
    let text = to_text(value);
    match name {
        "text" => Ok(text),
        "json" => Ok(value.to_string()),
        "csv" | "tsv" if !value.is_array() => {
            refuse(value, &format!("cannot be {name}-formatted, only array"))
        }
        "csv" => row(",", "", |text| format!("\"{}\"", text.replace('"', "\"\""))),
        "tsv" => row("\t", "", |text| {
            text.replace('\\', r"\\").replace('\t', r"\t").replace('\n', r"\n").replace('\r', r"\r")
        }),
        "sh" => row(" ", "null", |text| format!("'{}'", text.replace('\'', r"'\''"))),
        "base64" => Ok(encode_base64(known(&text)?)),
        "base64d" => {
            decode_base64(known(&text)?).map_or_else(|| refuse(value, "is not valid base64 data"), Ok)
        }
        "uri" => {
            let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
            let encode =
                |byte: u8| if plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") };
            Ok(known(&text)?.bytes().map(encode).collect())
        }
        _ => Ok(unmodelled(format!("`@{name}`"))?),
    }
}
