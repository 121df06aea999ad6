//! The line of source shown with a finding: clipped, plain, and without secrets.

use std::ops::Range;

use super::terminal::plain;
use crate::source::secrets::{self, HIDDEN};
use crate::source::{File, Loc, paths};

/// Characters kept before the span, and from its start on.
const BEFORE: usize = 60;
const FROM: usize = 100;
const SECRET_KEYS: [&str; 2] = ["env", "headers"];

pub struct Excerpt {
    pub text: String,
    /// The bytes of `text` that the place covers.
    pub mark: Range<usize>,
}

/// The first line of a place. `None` when the file's text is not at hand, or is private.
pub fn excerpt(loc: &Loc) -> Option<Excerpt> {
    let text = &Some(&loc.file).filter(|file| !file.private)?.text;
    let start = *loc.file.line_starts().get(loc.line() - 1)? as usize;
    let end = start + text.get(start..)?.lines().next()?.len();
    let within = |at: u32| text.floor_char_boundary((at as usize).clamp(start, end));
    let (from, to) = (within(loc.span.start), within(loc.span.end));
    let first = text[start..from].char_indices().rev().nth(BEFORE).map_or(start, |(at, _)| start + at);
    let last = text[from..end].char_indices().nth(FROM).map_or(end, |(at, _)| from + at);
    let secrets = secrets(&loc.file, start..end);
    let show = |range: Range<usize>| {
        let mut shown = String::new();
        for (at, c) in text[range.clone()].char_indices() {
            match secrets.iter().find(|secret| secret.contains(&(range.start + at))) {
                Some(secret) if secret.start == range.start + at || at == 0 => shown.push_str(HIDDEN),
                Some(_) => {}
                None => shown.push(if c == '\t' { ' ' } else { c }),
            }
        }
        plain(&shown).into_owned()
    };
    let head = if first > start { format!("…{}", show(first..from)) } else { show(first..from) };
    let marked = show(from..to.min(last));
    let tail = show(to.min(last)..last) + if last < end { "…" } else { "" };
    Some(Excerpt { mark: head.len()..head.len() + marked.len(), text: head + &marked + &tail })
}

/// What to hide of a line, in order: the credentials in it, and every value of `env` and `headers`.
pub(super) fn secrets(file: &File, line: Range<usize>) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = match paths::extension(&file.path) {
        "md" | "yml" | "yaml" => yaml_secret(&file.text, line.clone()).into_iter().collect(),
        _ if file.text.trim_start().starts_with(['{', '[', '/']) => json_secrets(&file.text, line.end),
        _ => Vec::new(),
    };
    let known = secrets::spans(&file.text[line.clone()]);
    found.extend(known.into_iter().map(|span| line.start + span.start..line.start + span.end));
    found.sort_by_key(|span| span.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    found
}

/// The values under a secret key. It reads tokens and not a tree, since broken files get excerpts too.
fn json_secrets(text: &str, until: usize) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let (mut found, mut at, mut depth) = (Vec::new(), 0, 0usize);
    let (mut secret_depth, mut last_word, mut in_value) = (None, "", false);
    while at < until {
        let start = at;
        at += 1;
        match bytes[start] {
            b':' => {
                in_value = true;
                if secret_depth.is_none() && SECRET_KEYS.contains(&last_word) {
                    (secret_depth, last_word) = (Some(depth), "");
                }
            }
            b'{' => (depth, in_value) = (depth + 1, false),
            b'[' => depth += 1,
            b'}' | b']' => {
                depth = depth.saturating_sub(1);
                secret_depth = secret_depth.filter(|secret| depth > *secret);
            }
            b',' => secret_depth = secret_depth.filter(|secret| depth > *secret),
            byte if byte.is_ascii_whitespace() => {}
            byte => {
                let quoted = matches!(byte, b'"' | b'\'');
                let ends = |next: u8| {
                    if quoted { next == byte || next == b'\n' } else { b",:{}[]\n".contains(&next) }
                };
                while bytes.get(at).is_some_and(|next| !ends(*next)) {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                let word = start + usize::from(quoted)..at.min(bytes.len());
                at += usize::from(quoted);
                let is_key = text.get(at..).is_some_and(|rest| rest.trim_start().starts_with(':'));
                last_word = text.get(word.clone()).unwrap_or("");
                if secret_depth.is_some() && (in_value || !is_key) {
                    found.push(word);
                }
                in_value = false;
            }
        }
    }
    found
}

/// The rest of a line that holds a secret key, or that is indented below one.
fn yaml_secret(text: &str, line: Range<usize>) -> Option<Range<usize>> {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let opens =
        |line: &str| SECRET_KEYS.iter().find_map(|key| Some(line.find(&format!("{key}:"))? + key.len() + 1));
    let own = &text[line.clone()];
    if let Some(value) = opens(own) {
        return Some(line.start + value..line.end);
    }
    let mut level = indent(own);
    for parent in text[..line.start].lines().rev().filter(|parent| !parent.trim().is_empty()) {
        if indent(parent) < level {
            level = indent(parent);
            if opens(parent).is_some() {
                return Some(line.start + own.find(": ").map_or(indent(own), |colon| colon + 2)..line.end);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Encoding, Span};

    fn shown(name: &str, text: &str, word: &str) -> (String, String) {
        let at = text.find(word).unwrap();
        let loc = File::new(name.into(), text.into(), Encoding::Utf8).loc(Span::new(at, at + word.len()));
        let excerpt = excerpt(&loc).unwrap();
        (excerpt.text[excerpt.mark].to_owned(), excerpt.text)
    }

    #[test]
    fn values_of_env_and_headers_are_masked_even_in_a_broken_file() {
        let text = r#"{"env": {"A": "s3\"cret", "B": 77,}, "model": "x", "headers": {"K": "tok"#;
        let masked = r#"{"env": {"A": "***", "B": ***,}, "model": "x", "headers": {"K": "***"#;
        assert_eq!(shown("s.json", text, "model"), ("model".into(), masked.into()));
        assert_eq!(shown("a.md", "---\nheaders:\n  Key: tok\nname: n\n", "Key").1, "  Key: ***");
        assert_eq!(shown("a.md", "---\nheaders:\n  Key: tok\nname: n\n", "name").1, "name: n");
    }

    #[test]
    fn a_long_line_is_clipped_round_the_span() {
        let (marked, text) = shown("a.sh", &format!("{0}here{0}", "é".repeat(500)), "here");
        assert_eq!(marked, "here");
        assert!(text.starts_with('…') && text.ends_with('…') && text.chars().count() < 170);
    }
}
