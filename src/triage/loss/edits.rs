//! Which changed lines of a guard the two ledgers account for.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::rules::Project;
use crate::settings::Hook;
use crate::source::Loc;
use crate::triage::lines::Lines;

/// What one version's analysis knows of a guard's lines.
#[derive(Default)]
pub struct Knowledge {
    /// Lines that hold a witnessed or dead rule, or that only refusing paths run.
    settled: FxHashSet<(PathBuf, usize)>,
    /// Lines that hold an open entry.
    open: FxHashSet<(PathBuf, usize)>,
    /// All that the guard was seen to say.
    said: String,
}

impl Knowledge {
    pub fn add(&mut self, project: &Project, hook: &Hook) {
        let (profile, line) = (project.profile(hook), |loc: &Loc| (loc.path().to_owned(), loc.line()));
        let (mut refusing, mut passing, mut said) =
            (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        for (_, outcome) in profile.outcomes() {
            if outcome.refuses() { &mut refusing } else { &mut passing }
                .extend(outcome.trace.steps.iter().map(|step| &step.loc));
            said.extend([outcome.trace.stderr.as_str(), &outcome.reading.reason]);
        }
        let passing: FxHashSet<_> = passing.into_iter().map(line).collect();
        self.settled.extend(refusing.into_iter().map(line).filter(|line| !passing.contains(line)));
        self.settled.extend(profile.ledger.entries.iter().map(|entry| line(&entry.loc)));
        self.open.extend(profile.ledger.open().map(|(entry, _)| line(&entry.loc)));
        self.said.extend(said);
    }

    /// The lines that matter, each without its messages.
    pub fn code(&self, lines: &[Loc]) -> Vec<(String, Loc)> {
        let is_said = |text: &str| {
            text.contains(' ')
                && text
                    .split(['$', '{', '\\'])
                    .next()
                    .is_some_and(|start| start.len() > 7 && self.said.contains(start))
        };
        let without_messages =
            |loc: &Loc| loc.text().split(['"', '\'', '`']).filter(|part| !is_said(part)).collect::<String>();
        lines.iter().filter(|loc| is_code(loc)).map(|loc| (without_messages(loc), loc.clone())).collect()
    }

    fn settles(&self, (text, loc): &(String, Loc)) -> bool {
        let line = (loc.path().to_owned(), loc.line());
        let is_closer = matches!(text.as_str(), "fi" | "then") || !text.contains(char::is_alphanumeric);
        !self.open.contains(&line) && (is_closer || self.settled.contains(&line))
    }
}

/// The first line of `file` whose change may alter what the guard does in a way that no witness would show.
pub fn unsettled(file: &Path, lines: &Lines, base: &Knowledge, head: &Knowledge) -> Option<Loc> {
    lines.edits(file).into_iter().find_map(|edit| {
        let (old, new) = (base.code(&edit.old), head.code(&edit.new));
        // In Python the indentation is code.
        let is_python = crate::source::paths::extension(file) == "py";
        let shape = |(text, loc): &(String, Loc)| (text.clone(), if is_python { loc.column() } else { 0 });
        if old.iter().map(shape).eq(new.iter().map(shape)) {
            return None;
        }
        // A witness for one entry of a data file says nothing of a number on the same line.
        let is_data = ["json", "toml", "yaml", "yml"].contains(&crate::source::paths::extension(file));
        if is_data && numbers(&old).any(|number| numbers(&new).all(|own| own != number)) {
            return Some(edit.place);
        }
        match new.iter().find(|line| !head.settles(line)) {
            Some((_, loc)) => Some(loc.clone()),
            None => old.iter().any(|line| !base.settles(line)).then_some(edit.place),
        }
    })
}

fn numbers(lines: &[(String, Loc)]) -> impl Iterator<Item = &str> {
    let words = lines.iter().flat_map(|(text, _)| text.split([' ', ',', '}', ']']));
    words.filter(|word| word.parse::<f64>().is_ok())
}

fn is_code(line: &Loc) -> bool {
    let text = line.text();
    let is_comment = (text.starts_with('#') && !text.starts_with("#!"))
        || ["//", "/* ", "/**", "* ", "*/"].iter().any(|mark| text.starts_with(mark));
    !text.is_empty() && !is_comment
}
