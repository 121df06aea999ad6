//! Keeps scanned text as text on a terminal, and adds colour.

use std::borrow::Cow;
use std::path::PathBuf;

use crate::source::{Loc, paths, secrets};

/// Control characters, and those that reorder or hide text.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// What follows `::` in the commands of GitHub's runner.
const RUNNER_COMMANDS: [&str; 12] = [
    "error",
    "warning",
    "notice",
    "debug",
    "group",
    "endgroup",
    "echo",
    "add-",
    "set-",
    "save-state",
    "stop-commands",
    "remove-matcher",
];

/// `text` on one line and without secrets, with every unsafe character spelled out. Every format but JSON passes
/// scanned text through here before it lays it out.
pub fn plain(text: &str) -> Cow<'_, str> {
    let text = secrets::mask(text);
    if !text.chars().any(is_unsafe) && !text.contains("::") && !text.contains("##") {
        return text;
    }
    let spell = |c: char| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() };
    defused(&text.chars().map(spell).collect::<String>()).into()
}

/// With a space in whatever a CI runner would take for a command: `::error`, `##[error]`, `##vso[…]`.
pub fn defused(text: &str) -> String {
    with_commands(text, |sign| format!("{sign} "))
}

/// With the first character of each such command replaced.
fn with_commands(text: &str, replacement: impl Fn(char) -> String) -> String {
    let is_command = |at: &usize| {
        let (before, rest) = text.split_at(*at);
        match (rest.strip_prefix("::"), rest.strip_prefix("##")) {
            (Some(name), _)
                if !before.ends_with(|c: char| c.is_alphanumeric() || c == '_')
                    || before.ends_with("\\n") =>
            {
                let starts = |command: &&str| {
                    name.get(..command.len()).is_some_and(|own| own.eq_ignore_ascii_case(command))
                };
                RUNNER_COMMANDS.iter().any(starts)
            }
            (_, Some(rest)) => ["[", "vso[", "teamcity["].iter().any(|opening| rest.starts_with(opening)),
            _ => false,
        }
    };
    let (mut done, mut from) = (String::with_capacity(text.len()), 0);
    for at in memchr::memchr2_iter(b':', b'#', text.as_bytes()).filter(is_command) {
        done.extend([&text[from..at], &replacement(text.as_bytes()[at].into())]);
        from = at + 1;
    }
    done + &text[from..]
}

/// JSON text with the unsafe characters that JSON leaves raw escaped too, and the commands of CI runners.
pub fn plain_json(json: String) -> String {
    let json = with_commands(&json, |sign| format!("\\u{:04x}", sign as u32));
    let raw = |c: char| c > '~' && is_unsafe(c);
    if !json.chars().any(raw) {
        return json;
    }
    json.chars().map(|c| if raw(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() }).collect()
}

#[derive(Clone, Copy)]
pub enum Ink {
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
}

/// Where text output goes.
#[derive(Clone)]
pub struct Terminal {
    pub colour: bool,
    pub width: usize,
    /// Paths are shown relative to this folder.
    pub base: PathBuf,
}

impl Terminal {
    /// `text` made plain, and coloured if colour is on.
    pub fn paint(&self, ink: Ink, text: &str) -> String {
        if self.colour {
            format!("\x1b[{}m{}\x1b[0m", ink as u8, plain(text))
        } else {
            plain(text).into_owned()
        }
    }

    pub fn path(&self, path: &std::path::Path) -> String {
        plain(&paths::relative(path, &self.base)).into_owned()
    }

    /// `path:line`
    pub fn place(&self, loc: &Loc) -> String {
        format!("{}:{}", self.path(loc.path()), loc.line())
    }
}

/// "1 hook", "2 hooks".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_reordering_marks_are_spelled_out() {
        assert_eq!(plain("a\x1b[2J\u{202E}é\n"), "a\\u{1b}[2J\\u{202e}é\\n");
        assert_eq!(plain_json("\"\u{9b}é\"\n".into()), "\"\\u009bé\"\n");
    }
}
