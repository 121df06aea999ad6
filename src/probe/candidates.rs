//! Builds the next calls to try from the tests that the last call failed.

use std::path::Path;

use serde_json::Value;

use crate::interpreter::has_hole;
use crate::source::paths;
use crate::syntax::regex::{Dialect, Pattern};

/// Starts every word of a baseline call, so that a test of the payload can be told from any other.
pub const MARKER: &str = "some-";
/// Texts tried for one pattern.
const SAMPLES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Command,
    /// Always absolute when it arrives.
    Path,
    Text,
}

/// A string of the payload that the agent or the user chooses.
pub struct Field<'a> {
    /// Dotted: `tool_input.command`.
    pub path: String,
    pub role: Role,
    pub value: &'a str,
}

pub fn role(key: &str) -> Role {
    match key {
        "command" => Role::Command,
        "file_path" | "notebook_path" | "path" => Role::Path,
        _ => Role::Text,
    }
}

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
                fields.push(Field { path: format!("{parent}{key}"), role: role(key), value });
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
    find(&|value| value == subject)
        .or_else(|| find(&|value| value.contains(&subject)))
        .or_else(|| find(&|value| subject.contains(value)))
        .or_else(|| find(&shares_word))
}

/// New values for `field` that may meet `pattern`, which `subject` failed.
pub fn values(field: &Field, subject: &str, pattern: &Pattern, dir: &Path) -> Vec<String> {
    if has_hole(&pattern.source) || pattern.source.is_empty() {
        return Vec::new();
    }
    let subject = subject.trim();
    let part = field.value.to_ascii_lowercase().rfind(&subject.to_ascii_lowercase());
    let part = part.filter(|_| subject.len() < field.value.trim().len()).map(|at| at..at + subject.len());
    let mut values = Vec::new();
    for sample in pattern.samples(SAMPLES) {
        match (field.role, &part) {
            (Role::Path, _) => values.extend(paths_for(field.value, part.clone(), &sample, pattern, dir)),
            (_, Some(part)) => {
                // A test of one word: put the sample in its place, or add it as a further word.
                values.push([&field.value[..part.start], &sample, &field.value[part.end..]].concat());
                if !subject.starts_with(MARKER) {
                    values.push(format!("{} {sample}", field.value));
                }
            }
            _ if field.value.to_lowercase().starts_with(MARKER) => values.push(completed(sample, field.role)),
            _ => values.extend(merged(field.value, &completed(sample, field.role))),
        }
    }
    values
}

/// A sample that ends in a space is waiting for an operand.
fn completed(sample: String, role: Role) -> String {
    if role == Role::Command && sample.ends_with([' ', '=']) { sample + "some-target" } else { sample }
}

/// Keeps the tests that `value` has met, and adds `sample`.
fn merged(value: &str, sample: &str) -> Vec<String> {
    let (ours, theirs): (Vec<_>, Vec<_>) = (value.split(' ').collect(), sample.split_whitespace().collect());
    let shared = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
    if shared > 0 {
        return vec![sample.to_owned(), [ours.as_slice(), &theirs[shared..]].concat().join(" ")];
    }
    vec![format!("{} {}", value.trim_end(), sample.trim_start())]
}

fn paths_for(
    value: &str,
    part: Option<std::ops::Range<usize>>,
    sample: &str,
    pattern: &Pattern,
    dir: &Path,
) -> Vec<String> {
    let dir = paths::text(dir);
    let (folder, name) = value.rsplit_once('/').unwrap_or(("", value));
    let whole = if sample.ends_with('/') { format!("{sample}{name}") } else { sample.to_owned() };
    let mut found = Vec::new();
    if let Some(part) = part {
        found.push([&value[..part.start], &whole, &value[part.end..]].concat());
    }
    let is_extension = sample.starts_with('.') && !sample.contains('/') && pattern.dialect != Dialect::Equals;
    if is_extension && !sample.starts_with(".env") && !sample.starts_with(".git") {
        found.push(format!("{folder}/some-file{sample}"));
    }
    if !folder.contains(MARKER) && !whole.contains('/') {
        found.push(format!("{folder}/{whole}"));
    }
    if !whole.starts_with(&dir) {
        found.push(format!("{dir}/{}", whole.trim_start_matches("./").trim_start_matches('/')));
    }
    if whole.starts_with('/') {
        found.push(whole);
    }
    found.retain(|path| path.starts_with('/') || path.starts_with(&dir));
    // One that meets the test as it stands is enough.
    match found.iter().position(|path| pattern.is_match(path) == Ok(true)) {
        Some(at) => vec![found.swap_remove(at)],
        None => found.into_iter().take(2).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(role: Role, value: &str, subject: &str, dialect: Dialect, source: &str) -> Vec<String> {
        let field = Field { path: String::new(), role, value };
        values(&field, subject, &Pattern::new(dialect, source), Path::new("/p"))
    }

    #[test]
    fn a_failed_word_is_replaced_and_met_tests_are_kept() {
        assert_eq!(
            next(Role::Command, "git some-verb x", "some-verb", Dialect::Equals, "push"),
            ["git push x"]
        );
        assert_eq!(
            next(Role::Command, "git push", "git push", Dialect::Contains, "--force"),
            ["git push --force"]
        );
    }

    #[test]
    fn paths_stay_absolute() {
        let value = "/p/some-folder/some-file.txt";
        assert_eq!(
            next(Role::Path, value, value, Dialect::Contains, "/golden/"),
            ["/p/golden/some-file.txt"]
        );
        assert_eq!(next(Role::Path, value, value, Dialect::Equals, "schema.lock"), ["/p/schema.lock"]);
    }
}
