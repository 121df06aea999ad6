//! The files of task runners as one tree of data, whatever their format.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::source::{File, Span, paths};
use crate::syntax::data::{self, Data, Entry, Node};

/// The file's data, or the place where it stops making sense. One with no extension is TOML.
pub fn parse(file: &File) -> Result<Node, Span> {
    match paths::extension(&file.path) {
        "json" | "jsonc" => data::lenient_json(&file.text).ok_or(Span::default()),
        "yml" | "yaml" => data::yaml(&file.text).map_err(|error| error.span),
        "ini" => Ok(ini(&file.text)),
        _ => match DeTable::parse(&file.text) {
            Ok(table) => Ok(Node { span: span(table.span()), data: of_table(table.get_ref()) }),
            Err(error) => Err(error.span().map(span).unwrap_or_default()),
        },
    }
}

fn span(range: std::ops::Range<usize>) -> Span {
    Span::new(range.start, range.end)
}

fn of_table(table: &DeTable) -> Data {
    let mut entries: Vec<Entry> = table
        .iter()
        .map(|(key, value)| Entry {
            key: key.get_ref().to_string(),
            key_span: span(key.span()),
            value: of_value(value),
        })
        .collect();
    entries.sort_by_key(|entry| entry.key_span.start);
    Data::Map(entries)
}

fn of_value(value: &Spanned<DeValue>) -> Node {
    let data = match value.get_ref() {
        DeValue::String(text) => Data::String(text.to_string()),
        DeValue::Boolean(flag) => Data::Bool(*flag),
        DeValue::Array(items) => Data::List(items.iter().map(of_value).collect()),
        DeValue::Table(table) => of_table(table),
        _ => Data::Null,
    };
    Node { span: span(value.span()), data }
}

/// Sections of keys, as tox reads them: each value is the list of its lines.
fn ini(text: &str) -> Node {
    let entry = |key: &str, at: Span, data| Entry {
        key: key.trim().into(),
        key_span: at,
        value: Node { span: at, data },
    };
    let (mut sections, mut end): (Vec<Entry>, usize) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let place = |part: &str| {
            Span::new(end - part.trim_start().len(), end - part.trim_start().len() + part.trim().len())
        };
        if line.trim().is_empty() || line.trim_start().starts_with(['#', ';']) {
            continue;
        }
        if let Some(name) = line.trim_end().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            sections.push(entry(name, place(line), Data::Map(Vec::new())));
            continue;
        }
        let Some(Data::Map(keys)) = sections.last_mut().map(|section| &mut section.value.data) else {
            continue;
        };
        let mut value = line;
        if let Some((key, rest)) = line.split_once(['=', ':']).filter(|_| !line.starts_with([' ', '\t'])) {
            keys.push(entry(key, place(line), Data::List(Vec::new())));
            value = rest;
        }
        let Some(Data::List(lines)) = keys.last_mut().map(|key| &mut key.value.data) else { continue };
        match lines.last_mut() {
            _ if value.trim().is_empty() => {}
            Some(Node { span, data: Data::String(before) }) if before.ends_with('\\') => {
                before.extend(["\n", value.trim()]);
                span.end = place(value).end;
            }
            _ => lines
                .push(Node { span: place(value), data: Data::String(without_marks(value.trim()).into()) }),
        }
    }
    Node { span: Span::new(0, end), data: Data::Map(sections) }
}

/// A line without the `-` that ignores its failure, or the `name:` that limits it to some environments.
fn without_marks(line: &str) -> &str {
    let limited = line.split_once(": ").filter(|(names, _)| !names.contains([' ', '"', '\'']));
    limited.map_or(line, |(_, rest)| rest).trim_start_matches(['-', ' '])
}

/// A value that a path of keys leads to.
pub struct Found<'n> {
    pub node: &'n Node,
    pub key_span: Span,
    /// What each `*` took, where that was a key.
    pub taken: Vec<&'n str>,
}

/// The values at `path`: keys parted by dots, where `*` is any key or item and `a*` any key that starts so.
pub fn select<'n>(root: &'n Node, path: &str) -> Vec<Found<'n>> {
    let start = vec![Found { node: root, key_span: root.span, taken: Vec::new() }];
    path.split('.').fold(start, |all, part| all.iter().flat_map(|found| below(found, part)).collect())
}

fn below<'n>(found: &Found<'n>, part: &str) -> Vec<Found<'n>> {
    let next = |node, key_span, key: Option<&'n str>| Found {
        node,
        key_span,
        taken: found.taken.iter().copied().chain(key).collect(),
    };
    let Some(start) = part.strip_suffix('*') else {
        return found
            .node
            .entry(part)
            .map(|entry| next(&entry.value, entry.key_span, None))
            .into_iter()
            .collect();
    };
    let keyed =
        |entry: &'n Entry| Some(next(&entry.value, entry.key_span, Some(entry.key.strip_prefix(start)?)));
    let items = found.node.items().iter().map(|item| next(item, item.span, None));
    found.node.members().filter_map(keyed).chain(items).collect()
}
