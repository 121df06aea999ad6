//! Holes and choices in English. It is for people: no code reads it back.

use std::cmp::Ordering;
use std::fmt;

use super::choice::{Choice, Claim};
use super::hole::{Call, FilePart, Hole, Origin, Phrase, is_hole};
use crate::source::Loc;
use crate::syntax::Language;
use crate::syntax::regex::Dialect;

/// Bytes after which a hole's further origins are left out.
const LONG: usize = 300;
/// Bytes in the words for a worked-out value, after which a claim names only what it was worked out from.
const READABLE: usize = 90;

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut words = String::new();
        phrase(self, &mut words);
        f.write_str(&words)
    }
}

impl fmt::Display for Hole {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut words = String::new();
        origin(&self.origin, &mut words);
        f.write_str(&words)
    }
}

fn phrase(phrase: &Phrase, out: &mut String) {
    if let Some(alone) = phrase.origin() {
        return origin(alone, out);
    }
    let mut holes = phrase.holes.iter();
    for c in phrase.text.trim_end().chars() {
        match is_hole(c).then(|| holes.next()).flatten() {
            Some(hole) => {
                // It may stand inside code, which its own backticks would end.
                let start = out.len();
                origin(&hole.origin, out);
                let words = out.split_off(start).replace('`', "");
                out.extend(["<", &words, ">"]);
            }
            None => out.push(c),
        }
    }
}

fn quoted(before: &str, text: &Phrase, out: &mut String) {
    if text.origin().is_some() {
        out.push_str(before);
        return phrase(text, out);
    }
    out.extend([before, "`"]);
    phrase(text, out);
    out.push('`');
}

fn call(before: &str, call: &Call, out: &mut String) {
    quoted(before, &call.line, out);
    if let Some(folder) = &call.folder {
        quoted(" in ", folder, out);
    }
    if call.repeat > 0 {
        out.push_str(", run again,");
    }
}

/// The value from which this one was derived step by step, and the number of steps.
fn chain_start(mut value: &Phrase) -> (&Phrase, usize) {
    let mut steps = 0;
    while let Some(Origin::Derived { from, .. } | Origin::Item { list: from, .. }) = value.origin() {
        (value, steps) = (from, steps + 1);
    }
    (value, steps)
}

/// The words for the subject of a claim.
fn subject(text: &Phrase, tested_at: &Loc) -> String {
    let whole = text.to_string();
    let (mut root, mut has_formula) = (text, false);
    while let Some(
        Origin::Derived { from, .. } | Origin::Item { list: from, .. } | Origin::Count { list: from, .. },
    ) = root.holes.first().map(|hole| &hole.origin).filter(|_| root.holes.len() == 1)
    {
        has_formula |= from.origin().is_none();
        root = from;
    }
    match root.holes.as_slice() {
        [only] if !std::ptr::eq(root, text) && (has_formula || whole.len() > READABLE) => {
            format!("the value tested on line {}, which comes from {only},", tested_at.line())
        }
        _ => whole,
    }
}

/// The file, if the text is the time now less the time at which that file changed.
fn aged_file(formula: &Phrase) -> Option<&Phrase> {
    let ([now, then], "-") = (formula.holes.as_slice(), formula.text.trim_matches(is_hole).trim()) else {
        return None;
    };
    match (&now.origin, &then.origin) {
        (Origin::Clock(_), Origin::File { name, part: FilePart::Time }) => Some(name),
        _ => None,
    }
}

fn origin(origin: &Origin, out: &mut String) {
    if out.len() > LONG {
        return out.push('…');
    }
    let (before, from) = match origin {
        Origin::Status(made) => return call("", made, out),
        Origin::Output(made) => return call("the output of ", made, out),
        Origin::File { name, part } => {
            let before = match part {
                FilePart::Entry => "",
                FilePart::Content => "the content of ",
                FilePart::Time => "the time of ",
                FilePart::Details => "the file ",
                FilePart::Listing => "the files at ",
                FilePart::Match => "a file like ",
            };
            match name.origin() {
                None => return quoted(before, name, out),
                Some(Origin::File { .. }) => (before.to_owned(), name),
                Some(_) => (format!("{}the file named by ", before.trim_start_matches("the file ")), name),
            }
        }
        Origin::Clock(name)
        | Origin::Machine(name)
        | Origin::Fresh(name)
        | Origin::Unmodelled { what: name, .. } => {
            return out.push_str(name);
        }
        Origin::Derived { from, .. } if let Some(name) = aged_file(from) => {
            return quoted(
                if name.origin().is_some() { "the age of the file named by " } else { "the age of " },
                name,
                out,
            );
        }
        // Of a long chain of steps, the last and where it starts say enough.
        Origin::Derived { how, from } if let (start, 2..) = chain_start(from) => {
            (format!("{how} in "), start)
        }
        Origin::Derived { how, from } => (format!("{how} of "), from),
        Origin::Item { number, list } => (format!("item {number} of "), list),
        Origin::Count { name, list, .. } => (format!("{name} over "), list),
    };
    out.push_str(&before);
    phrase(from, out);
}

impl Choice {
    /// The claim as this path answered it.
    pub fn statement(&self) -> String {
        self.worded(self.answer)
    }

    /// The claim, as if it held.
    pub fn supposition(&self) -> String {
        self.worded(true)
    }

    fn worded(&self, holds: bool) -> String {
        const IS: (&str, &str) = ("is", "is not");
        // Two values that are each pieced together from unknowns read better as the script writes them.
        if let Claim::Fits(Dialect::Equals, other) = &self.claim
            && self.subject.holes.len().min(other.holes.len()) > 1
            && !self.loc.text().contains('\n')
        {
            let relation = if holds { "are equal" } else { "differ" };
            return format!("the two sides of `{}` {relation}", self.loc.text());
        }
        let is_time =
            |text: &Phrase| matches!(text.origin(), Some(Origin::File { part: FilePart::Time, .. }));
        let ((yes, no), object) = match &self.claim {
            Claim::Succeeds => (("succeeds", "fails"), String::new()),
            Claim::Exits(status) => (("exits", "does not exit"), status.to_string()),
            Claim::Exists => (("exists", "does not exist"), String::new()),
            Claim::IsLink => (IS, "a link".into()),
            Claim::IsEmpty => (IS, "empty".into()),
            Claim::IsMissing => (IS, "missing".into()),
            Claim::IsFalse => (IS, "false".into()),
            Claim::IsA(kind) => (IS, format!("a `{kind}`")),
            Claim::Parses(format) => (IS, format!("valid {format}")),
            Claim::IsSuccess => (IS, "a success".into()),
            Claim::Refuses => (IS, "a refusal".into()),
            Claim::HasMoreThan(count) => (("has", "does not have"), format!("{} items or more", count + 1)),
            Claim::Fits(dialect, text) => {
                let verb = match dialect {
                    Dialect::Equals => IS,
                    Dialect::Contains => ("contains", "does not contain"),
                    Dialect::Prefix => ("starts with", "does not start with"),
                    Dialect::Suffix => ("ends with", "does not end with"),
                    _ => ("matches", "does not match"),
                };
                (verb, if text.origin().is_some() { text.to_string() } else { format!("`{text}`") })
            }
            Claim::Compares(relation, other) => match (relation, is_time(&self.subject) && is_time(other)) {
                (Ordering::Equal, _) => (("equals", "does not equal"), other.to_string()),
                (Ordering::Less, true) => (IS, format!("before {other}")),
                (Ordering::Less, false) => (IS, format!("less than {other}")),
                (Ordering::Greater, true) => (IS, format!("after {other}")),
                (Ordering::Greater, false) => (IS, format!("more than {other}")),
            },
        };
        let is_age =
            matches!(self.subject.origin(), Some(Origin::Derived { from, .. }) if aged_file(from).is_some());
        let unit = match Language::of_path(self.loc.path()) {
            _ if !is_age || !matches!(&self.claim, Claim::Compares(_, bound) if bound.holes.is_empty()) => "",
            Some(language) if language.is_javascript() => " ms",
            _ => " seconds",
        };
        let words =
            format!("{} {} {object}{unit}", subject(&self.subject, &self.loc), if holds { yes } else { no });
        self.hidden.iter().fold(words.trim_end().to_owned(), |words, (text, name)| words.replace(text, name))
    }
}
