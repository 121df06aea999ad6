//! Finds where a rule is written, which for an item of a list or a rule file is not where it is tested.

use std::sync::Arc;

use super::Test;
use crate::source::{File, Loc, Span};

pub struct Sources {
    /// The files that a hook runs or reads.
    pub files: Vec<Arc<File>>,
    /// The places at which it tests the payload.
    pub tests: Vec<Loc>,
}

impl Sources {
    pub fn written_at(&self, tested_at: &Loc, test: &Test) -> Loc {
        let Some(pattern) = test.pattern() else { return tested_at.clone() };
        let one = if let Test::Matches(_, Some(one)) = test { Some(&*one.text) } else { None };
        let whole = self.find(tested_at, pattern.source.trim_matches(super::flaws::STRAYS));
        let found = match (whole, one) {
            (Some(whole), Some(one)) if whole.text().contains('\n') => within(&whole, one).or(Some(whole)),
            (Some(whole), _) => Some(whole),
            (None, _) if let Some(own) = filled_in(&tested_at.file, &pattern.source, one) => Some(own),
            // A pattern that is put together from a list.
            (None, Some(one)) => holders(&pattern.source, one).find_map(|item| self.find(tested_at, item)),
            (None, None) => cores(&pattern.source).find_map(|core| self.find(tested_at, &core)),
        };
        found.unwrap_or_else(|| tested_at.clone())
    }

    /// At the test itself, or else as a whole item: quoted, or alone on its line.
    fn find(&self, tested_at: &Loc, text: &str) -> Option<Loc> {
        if text.is_empty() {
            return None;
        }
        let doubled = text.replace('\\', "\\\\");
        let mut spellings =
            vec![text.to_owned(), doubled.replace('"', "\\\""), doubled, text.replace('$', "\\$")];
        spellings.dedup();
        let here = spellings.iter().find_map(|text| within(tested_at, text));
        here.or_else(|| {
            let files = [&tested_at.file]
                .into_iter()
                .chain(self.files.iter().filter(|file| file.path != tested_at.file.path));
            let items = files.flat_map(|file| spellings.iter().flat_map(move |text| items(file, text)));
            // What is written inside another test belongs to that one.
            let mut items = items.filter(|item| !self.tests.iter().any(|test| test.contains(item)));
            let first = items.next()?;
            // Of several lists that have it, the nearest above the test.
            let is_above = |loc: &Loc| loc.path() == tested_at.path() && loc.span.start <= tested_at.span.end;
            Some(items.take_while(is_above).last().unwrap_or(first))
        })
    }
}

/// The string that gives `source` once its variables are filled in, as `"${START}\\.netrc"` does. Of several, the one that
/// spells out the most. `one` is an alternative of the pattern, which may be written elsewhere.
fn filled_in(file: &Arc<File>, source: &str, one: Option<&str>) -> Option<Loc> {
    let spelled = |line: &str| {
        let (_, rest) = line.trim_start().split_once('"').filter(|(before, _)| !before.starts_with('#'))?;
        let (string, _) = rest.rsplit_once('"')?;
        let mut pieces = string.split("${").enumerate().map(|(at, piece)| match at {
            0 => Some(piece.replace(r"\\", r"\")),
            _ => Some(piece.split_once('}')?.1.replace(r"\\", r"\")),
        });
        let (mut left, mut own) = (source.strip_prefix(&pieces.next()??)?, String::new());
        let first = &source[..source.len() - left.len()];
        for piece in pieces {
            let piece = piece?;
            left = left.split_once(&piece).map(|(_, after)| if piece.is_empty() { left } else { after })?;
            own += &piece;
        }
        let own = format!("{first}{own}");
        let is_elsewhere = one.is_some_and(|one| {
            one.contains(char::is_alphabetic) && !one.contains("[:") && !own.contains(one)
        });
        (own.chars().filter(|c| c.is_alphabetic()).count() > 2 && !is_elsewhere).then_some(own.len())
    };
    let lines = file.text.lines().enumerate().filter(|(_, line)| line.contains("${"));
    let (at, _) =
        lines.filter_map(|(at, line)| Some((at, spelled(line)?))).max_by_key(|(_, length)| *length)?;
    Some(file.line_loc(at + 1))
}

/// The items of a list, joined with `|` into `source`, that the alternative `one` may be written in, the whole item first.
/// A text that several items hold, or none, would be found by chance.
fn holders<'a>(source: &'a str, one: &'a str) -> impl Iterator<Item = &'a str> {
    let (mut depth, mut escaped) = (0, false);
    let items = source.split(move |c| {
        let is_plain = !std::mem::replace(&mut escaped, false);
        match c {
            '\\' if is_plain => escaped = true,
            '(' | '[' if is_plain => depth += 1,
            ')' | ']' if is_plain => depth -= 1,
            _ => {}
        }
        c == '|' && is_plain && depth == 0
    });
    let holding: Vec<&str> = items.filter(|item| item.replace('\\', "").contains(one)).collect();
    let only = holding.first().copied().filter(|_| holding.len() == 1);
    only.into_iter().chain(Some(one).filter(|one| !holding.is_empty() && one.contains(char::is_alphanumeric)))
}

fn within(loc: &Loc, text: &str) -> Option<Loc> {
    let start = loc.span.start as usize + loc.text().find(text)?;
    Some(loc.file.loc(Span::new(start, start + text.len())))
}

fn items<'a>(file: &'a Arc<File>, text: &'a str) -> impl Iterator<Item = Loc> {
    let is_item = move |at: &usize| {
        let (before, after) = (&file.text[..*at], &file.text[at + text.len()..]);
        let line = before.rsplit('\n').next().unwrap_or("").trim_start();
        let is_comment = line.starts_with(['#', '*']) || line.starts_with("//");
        let is_bare = |c: char| c.is_whitespace() || "(|=,[".contains(c);
        let stands_alone = match (before.chars().next_back(), after.chars().next()) {
            (Some(open @ ('"' | '\'' | '`' | '/')), Some(close)) if open == close => true,
            (open, close) => {
                let is_prose = line.contains("echo ") || line.contains("print");
                !is_prose
                    && open.is_none_or(|c| is_bare(c) || "\"'".contains(c))
                    && close.is_none_or(|c| is_bare(c) || ")]\"':".contains(c))
            }
        };
        stands_alone && !is_comment
    };
    let starts = memchr::memmem::find_iter(file.text.as_bytes(), text.as_bytes());
    starts.filter(is_item).map(|at| file.loc(Span::new(at, at + text.len())))
}

/// What may be left of an item in a pattern that the script has built round it.
fn cores(source: &str) -> impl Iterator<Item = String> {
    let bare = source.trim_matches(['*', '^', '$', ' ']).trim_start_matches("\\b").trim_end_matches("\\b");
    let pieces = bare.split(['(', ')', '[', ']', '|', '*', '+', '?']).filter(|piece| !piece.starts_with(':'));
    let longest =
        pieces.max_by_key(|piece| piece.chars().filter(|c| c.is_alphanumeric()).count()).unwrap_or("");
    let cores = [bare, bare.trim_start_matches('/').trim_end_matches('/'), longest.trim_matches('/')];
    cores.into_iter().flat_map(|core| [core.to_owned(), core.replace('\\', "")]).filter(|core| core.len() > 1)
}
