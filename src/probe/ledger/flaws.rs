//! What is wrong with a pattern that no real call meets, and the call that it is meant for.

use std::path::Path;

use super::{Proof, Test, misspelt};
use crate::probe::MARKER;
use crate::probe::candidates::Role;
use crate::probe::search::{Search, Subject};
use crate::source::paths;
use crate::syntax::regex::{Dialect, Pattern};

const SAMPLES: usize = 8;
pub(super) const STRAYS: [char; 2] = ['\u{feff}', '\r'];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// This piece of pattern syntax is in a text that is compared as it stands.
    SyntaxInText(&'static str),
    /// This character is read as an anchor, and has text on its far side.
    Anchor(char),
    /// It has a byte order mark or a carriage return from the file that lists it.
    Stray(char),
    /// It is relative, and the path arrives absolute.
    Relative,
    /// It has a slash, and is compared with a base name.
    Slash,
    /// It has capitals, and the text was lower-cased.
    Capitals,
    /// It has small letters, and the text was upper-cased.
    SmallLetters,
    /// It is anchored, and the text is still in the quotes of JSON.
    Quoted,
    /// It starts with `~`, which the host has expanded in the path.
    Tilde,
    /// Its dialect reads an operator in it as plain text.
    Misspelt(misspelt::Slip),
}

impl Flaw {
    pub fn words(&self) -> String {
        match self {
            Self::SyntaxInText(piece) => {
                format!("has the pattern syntax `{piece}` and is compared as plain text")
            }
            Self::Anchor(mark) => format!("has a `{mark}` in mid-text that is read as an anchor"),
            Self::Stray('\r') => "ends in the carriage return of its line".into(),
            Self::Stray(_) => "starts with the byte order mark of its file".into(),
            Self::Relative => "is relative and the path arrives absolute".into(),
            Self::Slash => "has a slash and is compared with the base name".into(),
            Self::Capitals => "has capitals and the text was lower-cased".into(),
            Self::SmallLetters => "has small letters and the text was upper-cased".into(),
            Self::Quoted => "is tested on a text that still has its JSON quotes".into(),
            Self::Tilde => "starts with `~` and the path arrives with the home folder written out".into(),
            Self::Misspelt(slip) => slip.words(),
        }
    }
}

impl Search<'_, '_> {
    /// From the pattern, and from what the script has made of a made-up field before it tests it.
    pub(in crate::probe) fn flaw_of(&self, goal: usize, call: usize, subject: &Subject) -> Option<Proof> {
        let (goal, payload, dir) = (&self.goals[goal], &self.tried[call].probe.payload, self.prober.dir);
        let Test::Matches(pattern, one) = &goal.test else { return None };
        // A pattern that the script has built from the call is not of its author's spelling.
        if pattern.source.to_lowercase().contains(MARKER) {
            return None;
        }
        let one = one.as_ref();
        let (text, value) = (subject.text.trim_end(), payload.text(&subject.field)?);
        let is_path = subject.role == Role::Path;
        // The call has come this far, so what it has is kept: a file's name, or the start of a command.
        let inside = |sample: &str| {
            let name = if sample.ends_with('/') { paths::name(value.as_ref()) } else { "" };
            let path = match sample.strip_prefix("~/") {
                Some(rest) => self.prober.settings.home.join(rest),
                None => dir.join(sample.trim_start_matches("./")),
            };
            paths::text(&path) + name
        };
        let start: Vec<&str> = value.split(' ').take_while(|word| !word.starts_with(MARKER)).collect();
        let proof = |flaw, sample: &str| {
            let is_operand = subject.role == Role::Command && sample.starts_with(['$', '/', '~', '-']);
            let text = match is_path {
                true => inside(sample),
                false if is_operand => [start.as_slice(), &[sample]].concat().join(" "),
                false => sample.to_owned(),
            };
            Some(Proof::Pattern { flaw, meant: payload.with(&subject.field, text) })
        };
        if let Some((piece, meant)) = syntax_in_text(pattern, subject.role).filter(|_| !subject.is_guess) {
            return proof(Flaw::SyntaxInText(piece), meant.samples(1).first()?);
        }
        let script = &self.goals.key(goal.check).1.file.text;
        if !subject.is_guess
            && one.is_none()
            && let Some((slip, meant)) = misspelt::meant(pattern, subject.role, script)
        {
            let sample = meant.samples(SAMPLES).into_iter().find(|own| !pattern.matches_by(None, own))?;
            return proof(Flaw::Misspelt(slip), &sample);
        }
        if let Some(stray) =
            STRAYS.into_iter().find(|stray| pattern.source.contains(*stray)).filter(|_| one.is_none())
        {
            let meant = Pattern { source: pattern.source.replace(stray, "").into(), ..pattern.clone() };
            let sample = meant
                .samples(1)
                .pop()
                .filter(|sample| !sample.trim().is_empty() && !pattern.matches_by(None, sample));
            return proof(
                Flaw::Stray(stray),
                &sample.filter(|sample| sample.contains(char::is_alphanumeric))?,
            );
        }
        if let Some((mark, meant)) = pattern.misplaced_anchor(one) {
            return proof(Flaw::Anchor(mark), &meant);
        }
        let is_whole_path = is_path && text == value && Path::new(value).is_absolute();
        if is_whole_path && pattern.source.contains("~/") && payload.host().is_claude() {
            let samples = pattern.samples_by(one, SAMPLES);
            let is_below_home = |sample: &String| sample.starts_with("~/.");
            if samples.iter().all(|own| is_below_home(own) && !pattern.matches_by(one, &inside(own))) {
                return proof(Flaw::Tilde, samples.first()?);
            }
        }
        if text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) == Some(value)
            && script.contains("jq ")
        {
            let samples = pattern.samples_by(one, SAMPLES);
            let is_missed = |sample: &String| {
                let whole = if is_path { inside(sample) } else { sample.clone() };
                pattern.matches_by(one, &whole) && !pattern.matches_by(one, &format!("\"{whole}\""))
            };
            let is_meant = samples.iter().all(is_missed) && pattern.source.contains(char::is_alphabetic);
            return proof(Flaw::Quoted, samples.first()?).filter(|_| is_meant && is_for_bare_text(pattern));
        }
        let raised = !text.is_empty() && !value.contains(text) && value.to_uppercase().contains(text);
        if raised && !pattern.flags.ignore_case && pattern.source.contains(char::is_lowercase) {
            let samples = pattern.samples_by(one, SAMPLES);
            let is_missed = |sample: &String| !pattern.matches_by(one, &sample.to_uppercase());
            return proof(Flaw::SmallLetters, samples.first()?).filter(|_| samples.iter().all(is_missed));
        }
        let lowered = !text.is_empty() && !value.contains(text) && value.to_lowercase().contains(text);
        // A script that strips the project's folder leaves a path outside it as it is.
        let absolute = is_path && text == value && Path::new(value).starts_with(dir);
        // At the project's top, a name is also the path from there.
        let base_name = is_path
            && text != value
            && text.contains(MARKER)
            && text == paths::name(value.as_ref())
            && dir.join(text) != Path::new(value);
        let has_capitals =
            lowered && !pattern.flags.ignore_case && pattern.source.contains(char::is_uppercase);
        if !(absolute && is_anchored(pattern) || base_name && pattern.source.contains('/') || has_capitals) {
            return None;
        }
        let samples = pattern.samples_by(one, SAMPLES);
        let never = |form: &dyn Fn(&str) -> String| {
            samples.iter().all(|sample| !pattern.matches_by(one, &form(sample)))
        };
        let all = |test: &dyn Fn(&str) -> bool| samples.iter().all(|sample| test(sample));
        let can_be_relative = payload.builtin().is_some_and(|tool| tool.relative || tool.patch.is_some());
        let flaw =
            if absolute && !can_be_relative && is_anchored(pattern) && all(&is_relative) && never(&inside) {
                Flaw::Relative
            } else if base_name
                // `/*` asks whether a path is absolute, and names no file.
                && pattern.source.contains(char::is_alphanumeric)
                && all(&|sample| sample.contains('/'))
                && never(&|sample| sample.rsplit('/').next().unwrap_or("").into())
            {
                Flaw::Slash
            } else if has_capitals
                && never(&str::to_lowercase)
                && all(&|sample| sample != sample.to_lowercase())
            {
                Flaw::Capitals
            } else {
                return None;
            };
        proof(flaw, samples.first()?)
    }
}

/// It allows for no quote, and is no test for a value of JSON's own.
fn is_for_bare_text(pattern: &Pattern) -> bool {
    !pattern.source.contains(['"', '|']) && !matches!(&*pattern.source, "null" | "true" | "false")
}

fn is_anchored(pattern: &Pattern) -> bool {
    let stands_for_nothing = matches!(&*pattern.source, "null" | "unknown" | "None" | "undefined");
    !stands_for_nothing && !matches!(pattern.dialect, Dialect::Contains | Dialect::Suffix)
}

/// A path that starts with a drive letter is for another system, and `(none)` is no path.
fn is_relative(sample: &str) -> bool {
    let foreign = sample.starts_with(['/', '~', '$', '-', '(', '<'])
        || sample.contains([':', '@'])
        || sample.starts_with("..");
    !foreign && sample.chars().any(char::is_alphanumeric)
}

/// Syntax that no command or path has, and the pattern that was meant. Other text may hold anything.
fn syntax_in_text(pattern: &Pattern, role: Role) -> Option<(&'static str, Pattern)> {
    // `*text*` is how a shell asks whether one text contains another.
    let contained = || {
        let inner = pattern.source.strip_prefix('*')?.strip_suffix('*')?;
        let unescaped = inner.replace(r"\\", "").replace(r"\*", "");
        (pattern.dialect == Dialect::Glob && !unescaped.contains(['*', '?', '[', '\\']))
            .then(|| inner.replace(r"\*", "*").replace(r"\\", r"\"))
    };
    let source = &*if pattern.is_literal() { pattern.source.to_string() } else { contained()? };
    if role == Role::Text || !source.contains(char::is_alphabetic) {
        return None;
    }
    let between = |piece: &str, edge: &dyn Fn(char) -> bool| {
        source
            .match_indices(piece)
            .any(|(at, _)| source[..at].ends_with(edge) && at + piece.len() < source.len())
    };
    let regex = match role {
        _ if source.strip_suffix('$').is_some_and(|rest| rest.ends_with(char::is_alphanumeric)) => Some("$"),
        _ if source
            .strip_prefix('^')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '\\')) =>
        {
            Some("^")
        }
        _ if between(".*", &|c| c.is_alphanumeric()) || between(" .*", &|_| true) => Some(".*"),
        Role::Command
            if let Some(piece) = [r"\.", r"\*"].into_iter().find(|piece| source.ends_with(piece)) =>
        {
            Some(piece)
        }
        _ => ["\\s+", "\\s*", "[[:space:]]"].into_iter().find(|piece| source.contains(piece)),
    };
    let glob =
        || (role == Role::Path && source.contains('*')).then(|| ("*", Pattern::new(Dialect::Glob, source)));
    regex.map(|piece| (piece, Pattern::new(Dialect::Perl, source))).or_else(glob)
}
