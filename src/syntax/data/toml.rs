//! TOML as the same tree.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Data, Entry, Node, too_deep};
use crate::source::{Span, limits};
use crate::syntax::ParseError;

pub fn toml(text: &str) -> Result<Node, ParseError> {
    let table = DeTable::parse(text).map_err(|error| {
        let range = error.span().unwrap_or_default();
        let span = Span::new(text.floor_char_boundary(range.start), text.ceil_char_boundary(range.end));
        ParseError { span, message: error.message().to_owned(), certain: true }
    })?;
    lower(&Spanned::new(table.span(), DeValue::Table(table.into_inner())), 0)
}

fn lower(value: &Spanned<DeValue>, depth: usize) -> Result<Node, ParseError> {
    let span = Span::new(value.span().start, value.span().end);
    if depth > limits::NESTING {
        return Err(too_deep(span));
    }
    let data = match value.get_ref() {
        DeValue::String(text) => Data::String(text.to_string()),
        DeValue::Integer(number) => Data::Number(
            i64::from_str_radix(number.as_str(), number.radix()).map_or(f64::NAN, |number| number as f64),
        ),
        DeValue::Float(number) => Data::Number(number.as_str().parse().unwrap_or(f64::NAN)),
        DeValue::Boolean(flag) => Data::Bool(*flag),
        DeValue::Datetime(time) => Data::String(time.to_string()),
        DeValue::Array(items) => {
            Data::List(items.iter().map(|item| lower(item, depth + 1)).collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => {
            let entry = |(key, value): (&Spanned<toml::de::DeString>, _)| {
                let key_span = Span::new(key.span().start, key.span().end);
                Ok(Entry { key: key.get_ref().to_string(), key_span, value: lower(value, depth + 1)? })
            };
            let mut entries: Vec<Entry> = table.iter().map(entry).collect::<Result<_, _>>()?;
            entries.sort_by_key(|entry| entry.key_span);
            Data::Map(entries)
        }
    };
    Ok(Node { span, data })
}
