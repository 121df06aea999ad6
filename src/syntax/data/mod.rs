//! JSON, TOML, YAML and Markdown frontmatter as one tree, with the span of every key and value.

mod json;
mod toml;
mod yaml;

use serde_json::Value;

pub use self::toml::toml;
pub use json::{json, lenient_json, mended_json, without_comments};
pub use yaml::{frontmatter, frontmatter_span, yaml};

use super::ParseError;
use crate::source::{Span, limits};

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// With its quotes or brackets.
    pub span: Span,
    pub data: Data,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Null,
    Bool(bool),
    Number(f64),
    String(String),
    List(Vec<Node>),
    /// In the order written, duplicate keys included.
    Map(Vec<Entry>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: String,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    /// The entry with this key. Of duplicates, the last counts.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().rfind(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// The string under this key.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// Every entry as written; none unless this is a map.
    pub fn entries(&self) -> &[Entry] {
        match &self.data {
            Data::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The entries that count: for each key its last value, in the place of its first.
    pub fn members(&self) -> impl Iterator<Item = &Entry> {
        let by_key: indexmap::IndexMap<&str, &Entry> =
            self.entries().iter().map(|entry| (entry.key.as_str(), entry)).collect();
        by_key.into_values()
    }

    /// The items; none unless this is a list.
    pub fn items(&self) -> &[Node] {
        match &self.data {
            Data::List(items) => items,
            _ => &[],
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.data {
            Data::Bool(flag) => Some(flag),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match self.data {
            Data::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.data, Data::List(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    /// Its type, for a sentence: "a string".
    pub fn kind(&self) -> &'static str {
        match self.data {
            Data::Null => "null",
            Data::Bool(_) => "a boolean",
            Data::Number(_) => "a number",
            Data::String(_) => "a string",
            Data::List(_) => "a list",
            Data::Map(_) => "an object",
        }
    }

    pub fn to_value(&self) -> Value {
        /// Whole numbers below this are exact in an `f64`.
        const EXACT: f64 = 9e15;
        match &self.data {
            Data::Null => Value::Null,
            Data::Bool(flag) => Value::from(*flag),
            Data::Number(number) if number.fract() == 0.0 && number.abs() < EXACT => {
                Value::from(*number as i64)
            }
            Data::Number(number) => Value::from(*number),
            Data::String(text) => Value::from(text.as_str()),
            Data::List(items) => items.iter().map(Node::to_value).collect(),
            Data::Map(entries) => {
                entries.iter().map(|entry| (entry.key.clone(), entry.value.to_value())).collect()
            }
        }
    }
}

fn too_deep(span: Span) -> ParseError {
    ParseError { span, message: format!("nesting deeper than {} levels", limits::NESTING), certain: false }
}
