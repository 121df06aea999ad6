//! What a byte search can tell of a source file before it is parsed.

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use memchr::memmem;

use super::sources::Family;
use crate::source::Span;

/// A file without one of these starts `claude` with its hooks.
pub const SKIP_MARKS: [&str; 6] = [
    "--bare",
    "--safe-mode",
    "--setting-sources",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_CODE_SAFE_MODE",
    "disableAllHooks",
];

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

fn leading_word(text: &str) -> &str {
    text.split(|letter| !is_word(letter)).next().unwrap_or("")
}

/// The part of its line that comes before `at`.
fn line_before(text: &str, at: usize) -> &str {
    let near = &text[text.floor_char_boundary(at.saturating_sub(400))..at];
    near.rsplit('\n').next().unwrap_or("").trim_start()
}

pub fn contains(text: &str, needle: &str) -> bool {
    memmem::find(text.as_bytes(), needle.as_bytes()).is_some()
}

/// Words that every file is searched for, in one pass.
pub struct Needles(AhoCorasick);

impl Needles {
    pub fn of(words: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let mut builder = AhoCorasick::builder();
        // The search is done by the vector prefilter, which needs this kind of match. The automaton is the quickest to build.
        builder.match_kind(MatchKind::LeftmostFirst).kind(Some(AhoCorasickKind::NoncontiguousNFA));
        Self(builder.build(words).expect("a catalog's few words fit an automaton"))
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.0.find(text).is_some()
    }
}

pub fn may_skip_hooks(text: &str) -> bool {
    contains(text, "claude") && SKIP_MARKS.iter().any(|mark| contains(text, mark))
}

/// Whether the file imports a way to start a process.
pub fn may_spawn(text: &str) -> bool {
    ["subprocess", "child_process", "execa", "os.system", "os.popen", "Bun.spawn"]
        .iter()
        .any(|word| contains(text, word))
}

/// Where `word` stands on its own, outside comment lines.
pub fn words<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = Span> + 'a {
    let found = memmem::find_iter(text.as_bytes(), word).map(|at| Span::new(at, at + word.len()));
    found.filter(|span| {
        let (before, after) = (line_before(text, span.range().start), &text[span.range().end..]);
        !before.ends_with(is_word)
            && !after.starts_with(is_word)
            && !["#", "//", "*", "/*"].iter().any(|mark| before.starts_with(mark))
    })
}

pub fn mentions(text: &str, word: &str) -> bool {
    !word.is_empty() && words(text, word).next().is_some()
}

/// Where `name` is called, or defined as a function.
pub fn call_places<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    let found = memmem::find_iter(text.as_bytes(), name);
    found.filter(|at| text[at + name.len()..].starts_with(['(', '<']) && !text[..*at].ends_with(is_word))
}

pub fn calls(text: &str, name: &str) -> bool {
    call_places(text, name).next().is_some()
}

/// Whether the text seems to define a function, a method or a class of this name.
pub fn defines(text: &str, name: &str) -> bool {
    words(text, name).any(|span| {
        let (before, after) = (line_before(text, span.range().start), &text[span.range().end..]);
        ["def ", "class ", "function ", "func ", "fn ", "struct "]
            .iter()
            .any(|keyword| before.ends_with(keyword))
            || after.starts_with('(')
                && (before.ends_with("async ") || before.starts_with("func (") && before.ends_with(") "))
    })
}

pub fn is_generated(text: &str) -> bool {
    let start = &text[..text.floor_char_boundary(2_000)];
    let minified =
        text.len() > 20_000 && !start.trim_start_matches(|letter| letter != '\n').trim_start().contains('\n');
    minified || start.lines().take(5).any(|line| line.contains("@generated") || line.contains("DO NOT EDIT"))
}

/// Gives each imported module, and for Python's `from`, the text that lists the names.
pub fn imports<'a>(text: &'a str, family: Family, mut found: impl FnMut(&'a str, &'a str)) {
    let each = |needle: &'static str| {
        memmem::find_iter(text.as_bytes(), needle).map(move |at| (at, &text[at + needle.len()..]))
    };
    let line = |rest: &'a str| rest.lines().next().unwrap_or("");
    let group = |rest: &'a str| {
        rest.strip_prefix('(').map_or(line(rest), |rest| rest.split(')').next().unwrap_or(""))
    };
    match family {
        Family::Python => each("import ").for_each(|(at, rest)| match line_before(text, at) {
            "" => line(rest)
                .split(',')
                .filter_map(|part| part.split_whitespace().next())
                .for_each(|module| found(module, "")),
            before => {
                before.strip_prefix("from ").into_iter().for_each(|module| found(module.trim(), group(rest)))
            }
        }),
        Family::Script => {
            for (_, rest) in each("from").chain(each("import")).chain(each("require(")) {
                let quoted = rest.trim_start_matches([' ', '(']).strip_prefix(['"', '\'']);
                quoted
                    .and_then(|rest| rest.split(['"', '\'', '\n']).next())
                    .into_iter()
                    .for_each(|module| found(module, ""));
            }
        }
        Family::Go => each("\nimport ")
            .flat_map(|(_, rest)| group(rest).split('"').skip(1).step_by(2))
            .for_each(|module| found(module, "")),
        Family::Rust => {
            for (at, _) in each("::") {
                let before = &text.as_bytes()[..at];
                let length = before
                    .iter()
                    .rev()
                    .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
                    .count();
                let (start, name) = before.split_at(at - length);
                if start.last() != Some(&b':') && name.first().is_some_and(u8::is_ascii_lowercase) {
                    found(&text[start.len()..at], "");
                }
            }
        }
    }
}

/// The method that this line seems to define.
pub fn defined(line: &str, family: Family) -> Option<&str> {
    let trimmed = line.trim_start();
    let after = |modifiers: &[&str]| {
        modifiers.iter().fold(trimmed, |rest, word| rest.strip_prefix(word).unwrap_or(rest))
    };
    let rest = match family {
        Family::Python => after(&["async "]).strip_prefix("def ")?,
        Family::Go => line.strip_prefix("func (")?.split_once(") ")?.1,
        Family::Rust => {
            after(&["pub ", "pub(crate) ", "pub(super) ", "const ", "async "]).strip_prefix("fn ")?
        }
        Family::Script => {
            let rest = after(&["public ", "private ", "protected ", "static ", "override ", "async "]);
            let opens = rest[leading_word(rest).len()..].starts_with(['(', '<'])
                && line.trim_end().ends_with(['{', '(', ',']);
            Some(rest).filter(|_| opens && (1..=4).contains(&(line.len() - trimmed.len())))?
        }
    };
    Some(leading_word(rest)).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn modules(text: &str, family: Family) -> Vec<&str> {
        let mut found = Vec::new();
        imports(text, family, |module, _| found.push(module));
        found
    }

    #[test]
    fn imports_are_found_without_parsing() {
        assert_eq!(
            modules("import a.b as c, d\n  from .e import (f,\n g)\n# import h", Family::Python),
            ["a.b", "d", ".e"]
        );
        assert_eq!(
            modules("import {a} from 'b'; import \"c\"; require('d')", Family::Script),
            ["b", "c", "d"]
        );
        assert_eq!(modules("package p\nimport (\n x \"a/b\"\n\"c\"\n)\n", Family::Go), ["a/b", "c"]);
        assert_eq!(modules("use aws_sdk_s3::config::Builder; Vec::new()", Family::Rust), ["aws_sdk_s3"]);
    }

    #[test]
    fn a_comment_is_no_mention() {
        assert!(!mentions("# a proxy\nproxying = 1", "proxy") && mentions("Client(proxy=url)", "proxy"));
    }
}
