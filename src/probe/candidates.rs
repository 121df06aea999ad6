//! Which of the fields that the agent chooses a tested text comes from.

use std::borrow::Cow;

pub use crate::host::{Field, Role};

/// Starts every word of a baseline call, so that a test of the payload can be told from any other.
pub const MARKER: &str = "some-";

/// How much of a field is searched for its last word.
const LAST_BYTES: usize = 256;

/// The field that a tested text was taken from, judged by what they share.
pub fn origin<'a, 'b>(fields: &'a [Field<'b>], subject: &str) -> Option<&'a Field<'b>> {
    let subject = &*lowered(subject.trim());
    if subject.is_empty() {
        return None;
    }
    let values: Vec<Cow<str>> = fields.iter().map(|field| lowered(field.value)).collect();
    let find = |related: &dyn Fn(&str) -> bool| {
        fields.get(values.iter().position(|value| !value.is_empty() && related(value))?)
    };
    let shares_word = |value: &str| {
        let end = &value[value.floor_char_boundary(value.len().saturating_sub(LAST_BYTES))..];
        let mut words = end.split([' ', '/', '\n']).filter(|word| word.starts_with(MARKER) || word.len() > 3);
        words.next_back().is_some_and(|word| subject.contains(word))
    };
    let holds = |value: &str| {
        let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric());
        let is_whole = |at: usize, end: usize| {
            (is_edge(value[..at].chars().next_back()) || is_edge(subject.chars().next()))
                && is_edge(value[end..].chars().next())
        };
        // A short text is inside many words by chance.
        let fits = |at: usize, end: usize| subject.len() > 5 || is_whole(at, end);
        value.match_indices(subject).any(|(at, _)| fits(at, at + subject.len()))
    };
    find(&|value| value == subject)
        .or_else(|| find(&holds))
        .or_else(|| find(&|value| subject.contains(value)))
        .or_else(|| find(&shares_word))
}

fn lowered(text: &str) -> Cow<'_, str> {
    let is_lower = text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    if is_lower { text.into() } else { text.to_lowercase().into() }
}
