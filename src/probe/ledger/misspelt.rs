//! Patterns that are valid, and in which an operator is spelled as another dialect has it.

use crate::probe::candidates::Role;
use crate::routes::catalog;
use crate::syntax::regex::{Dialect, Pattern};

const PIPE_READERS: &str = "awk base64 bash cat curl grep head jq less nc node perl python python3 sed sh sort sudo tail tee xargs zsh";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slip {
    /// This operator of `grep -E`, in a basic pattern.
    Extended(char),
    /// The `\|` of a basic pattern, in an extended one.
    Basic,
    /// A glob has this way to list alternatives, which is not read at this place.
    Alternatives(&'static str),
    /// The string that holds the pattern has used up the backslash before this letter.
    Backslash(char),
}

impl Slip {
    pub fn words(self) -> String {
        match self {
            Self::Extended(operator) => {
                format!("has a `{operator}`, which is plain text to `grep` and `sed` without `-E`")
            }
            Self::Basic => r"has a `\|`, which is a plain `|` in an extended pattern".into(),
            Self::Alternatives(syntax) => format!("has a `{syntax}`, which is plain text in this glob"),
            Self::Backslash(letter) => {
                format!("is written in a string, which uses up the backslash of `\\{letter}`")
            }
        }
    }
}

/// The slip, and the pattern that was meant. `script` is the text of the file that tests it.
pub fn meant(pattern: &Pattern, role: Role, script: &str) -> Option<(Slip, Pattern)> {
    let source = &*pattern.source;
    let respelled = |source: String| Pattern { source: source.into(), ..pattern.clone() };
    let (slip, meant) = match pattern.dialect {
        Dialect::Basic => (
            Slip::Extended(extended_operator(source)?),
            Pattern { dialect: Dialect::Extended, ..pattern.clone() },
        ),
        Dialect::Extended if !source.replace(r"\|", "").contains('|') && lists_words(source, r"\|") => {
            (Slip::Basic, respelled(source.replace(r"\|", "|")))
        }
        Dialect::Glob if role == Role::Path => {
            let (syntax, first) = first_alternative(source)?;
            (Slip::Alternatives(syntax), respelled(first))
        }
        Dialect::Python | Dialect::JavaScript if source.contains('\u{8}') => {
            (Slip::Backslash('b'), respelled(with_blanks(source, script).replace('\u{8}', r"\b")))
        }
        Dialect::JavaScript if source.contains("s+") || source.contains("s*") => {
            (Slip::Backslash('s'), respelled(with_blanks(source, script)))
        }
        _ => return None,
    };
    (meant != *pattern && meant.check().is_ok()).then_some((slip, meant))
}

/// An author who escapes one operator knows the dialect, and means the others as they stand.
fn extended_operator(source: &str) -> Option<char> {
    if [r"\|", r"\+", r"\(", r"\?", r"\{"].iter().any(|operator| source.contains(operator)) {
        return None;
    }
    let repeats = |(at, _): (usize, &str)| {
        let before = &source[..at];
        let follows_class =
            [r"\s", r"\S", r"\w", ":]]", "9]", "z]", "Z]"].iter().any(|own| before.ends_with(own));
        // `git push origin +main` forces the push.
        follows_class && !ends_in_brackets(before) && !before.contains("push")
    };
    if source.match_indices('+').any(repeats) { Some('+') } else { lists_words(source, "|").then_some('|') }
}

fn ends_in_brackets(start: &str) -> bool {
    start.matches('[').count() > start.matches(']').count()
}

/// Each bar stands between two words, and none leads to a program that reads a pipe.
fn lists_words(source: &str, bar: &str) -> bool {
    let parts: Vec<&str> = source.split(bar).collect();
    let is_joint = |pair: &[&str]| {
        let next = pair[1].trim_start_matches(['\\', '.', '^', '-', '/']);
        pair[0].ends_with(|c: char| c.is_alphanumeric() || "$/".contains(c))
            && next.starts_with(char::is_alphanumeric)
            && !pair[1].starts_with(r"\s")
            && !ends_in_brackets(pair[0])
    };
    let reads_pipe = |part: &str| {
        let word = part.split(|c: char| !c.is_alphanumeric()).next().unwrap_or("");
        PIPE_READERS.split(' ').any(|own| own == word) || catalog::is_interpreter(word)
    };
    let is_pipeline = parts.len() == 2 && !parts[0].contains('(') && reads_pipe(parts[1]);
    parts.len() > 1 && parts.windows(2).all(is_joint) && !is_pipeline
}

/// `*.{pem,key}` and `*.pem|*.key` each give `*.pem`.
fn first_alternative(glob: &str) -> Option<(&'static str, String)> {
    let braced = || {
        let (before, rest) = glob.split_once('{')?;
        let (list, after) = rest.split_once('}')?;
        Some(("{a,b}", [before, list.split_once(',')?.0, after].concat()))
    };
    let barred = || {
        glob.split_once('|').filter(|(first, _)| !first.contains(['(', '[', '\\']) && !first.ends_with('*'))
    };
    braced()
        .or_else(|| barred().filter(|(first, _)| first.contains('.')).map(|(first, _)| ("|", first.into())))
}

/// The source with a backslash before each `s+` and `s*` that has one in the script.
fn with_blanks(source: &str, script: &str) -> String {
    let mut meant = String::new();
    for (at, c) in source.char_indices() {
        let (before, rest) = source.split_at(at);
        let word = before.rsplit(|c: char| !c.is_alphanumeric() && c != '-').next().unwrap_or("");
        if let Some(repeat) = ["s+", "s*"].into_iter().find(|own| rest.starts_with(own))
            && !word.is_empty()
            && script.contains(&format!("{word}\\{repeat}"))
            && !script.contains(&format!("{word}{repeat}"))
        {
            meant.push('\\');
        }
        meant.push(c);
    }
    meant
}
