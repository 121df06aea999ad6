//! The fields of a payload that the agent chooses, and which of them a tested text comes from.

use serde_json::Value;

pub use crate::host::{Field, Role};

/// Starts every word of a baseline call, so that a test of the payload can be told from any other.
pub const MARKER: &str = "some-";

/// The chosen strings of a payload, those that guards test most coming first.
pub fn fields(payload: &Value) -> Vec<Field<'_>> {
    const TOP: [&str; 5] = ["prompt", "last_assistant_message", "task_subject", "command_args", "file_path"];
    let mut fields = Vec::new();
    for (parent, object) in [
        ("tool_input.", &payload["tool_input"]),
        ("tool_response.", &payload["tool_response"]),
        ("", payload),
    ] {
        for (key, value) in object.as_object().into_iter().flatten() {
            if let Some(value) = value.as_str().filter(|_| !parent.is_empty() || TOP.contains(&key.as_str()))
            {
                fields.push(Field { path: format!("{parent}{key}"), role: Role::of(key), value });
            }
        }
    }
    fields.sort_by_key(|field| field.role == Role::Text);
    fields
}

/// The field that a tested text was taken from, judged by what they share.
pub fn origin<'a, 'b>(fields: &'a [Field<'b>], subject: &str) -> Option<&'a Field<'b>> {
    let subject = subject.trim().to_lowercase();
    if subject.is_empty() {
        return None;
    }
    let find = |related: &dyn Fn(&str) -> bool| {
        fields.iter().find(|field| !field.value.is_empty() && related(&field.value.to_lowercase()))
    };
    let shares_word = |value: &str| {
        let mut words =
            value.split([' ', '/', '\n']).filter(|word| word.starts_with(MARKER) || word.len() > 3);
        words.next_back().is_some_and(|word| subject.contains(word))
    };
    let holds = |field: &&Field| {
        let value = field.value.to_lowercase();
        let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric());
        let is_whole = |at: usize, end: usize| {
            (is_edge(value[..at].chars().next_back()) || is_edge(subject.chars().next()))
                && is_edge(value[end..].chars().next())
        };
        // A short text is inside many words by chance.
        let fits = |at: usize, end: usize| subject.len() > 5 || is_whole(at, end);
        value.match_indices(&subject).any(|(at, _)| fits(at, at + subject.len()))
    };
    find(&|value| value == subject)
        .or_else(|| fields.iter().find(holds))
        .or_else(|| find(&|value| subject.contains(value)))
        .or_else(|| find(&shares_word))
}
