//! A change that only takes something out of the way from a guard's input to its tests.
//!
//! A guard decodes, splits and tidies its input for the sake of some call, which the search may not think of. To
//! restructure code adds some, so a bare removal that no ledger explains is worth a person's look.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::edits::Knowledge;
use super::trial::Fate;
use super::{Holder, calls, tried};
use crate::probe::Profile;
use crate::rules::Project;
use crate::settings::Hook;
use crate::source::Loc;
use crate::syntax::Language;
use crate::triage::lines::Lines;
use crate::triage::pair::Pair;

/// The place of such a removal from the `changed` files of `hook`, whose place `own` has taken.
pub fn unexplained<'a>(
    (old, hook): (&'a Project<'a>, &'a Hook),
    (new, own): (&'a Project<'a>, &'a Hook),
    (before, now): (&Knowledge, &Knowledge),
    changed: &[&PathBuf],
    lines: &Lines,
) -> Option<Loc> {
    let size = |profile: &Profile| (profile.ledger.entries.len(), profile.ledger.exemptions.len());
    let profile = old.profile(hook);
    // A rule or an exemption that is gone has been tried on both versions.
    (size(&profile) == size(&new.profile(own))).then_some(())?;
    let letters = |code: &[(String, Loc)]| -> String { code.iter().map(substance).collect() };
    let (way, mut place) = (way_to_tests(&profile), None);
    for edit in changed.iter().flat_map(|file| lines.edits(file)) {
        let (was, is) = (before.code(&edit.old), now.code(&edit.new));
        let (whole, rest) = (letters(&was), letters(&is));
        let mut left = whole.chars();
        rest.chars().all(|kept| left.any(|letter| letter == kept)).then_some(())?;
        let is_cut = |line: &(String, Loc)| {
            way.contains(&line.1) && is.iter().all(|kept| substance(kept) != substance(line))
        };
        place = place.or((whole != rest && was.iter().any(is_cut)).then_some(edit.place));
    }
    // To drop an anchor or a condition may be the way to refuse more.
    let refuses_more = || {
        let backwards = Pair { old: new, new: Some(old) };
        let gains = tried(Holder::Hook(own), backwards, calls::for_touched_hook(backwards, own));
        gains.iter().any(|gain| matches!(gain.fate, Fate::Passes | Fate::Depends | Fate::Asks))
    };
    place.filter(|_| !refuses_more())
}

/// The line without what a formatter or a linter would take out.
fn substance((text, loc): &(String, Loc)) -> String {
    // Elsewhere `//` is jq's default or a division, and code follows it.
    let is_javascript = Language::of_path(loc.path()).is_some_and(|language| language.is_javascript());
    let code = text.split(if is_javascript { " // " } else { " # " }).next().unwrap_or(text);
    code.replace("cat |", "").replace(|c: char| c.is_whitespace() || "(){};,".contains(c), "")
}

/// The lines that test the call, and those that give a value to a name which one of these lines uses.
fn way_to_tests(profile: &Profile) -> BTreeSet<Loc> {
    let mut way: BTreeSet<Loc> =
        profile.patterns().iter().map(|(loc, _)| loc.file.line_loc(loc.line())).collect();
    let files: BTreeSet<Loc> = way.iter().map(|loc| loc.file.line_loc(1)).collect();
    let all =
        files.iter().flat_map(|top| (1..=top.file.text.lines().count()).map(|line| top.file.line_loc(line)));
    let mut others: Vec<Loc> = all.filter(|line| assigned(line.text()).is_some()).collect();
    let mut used: BTreeSet<String> = BTreeSet::new();
    let mut fresh: Vec<Loc> = way.iter().cloned().collect();
    while !fresh.is_empty() {
        used.extend(fresh.iter().flat_map(|line| names(line.text())).map(str::to_owned));
        fresh = others
            .extract_if(.., |line| assigned(line.text()).is_some_and(|name| used.contains(name)))
            .collect();
        way.extend(fresh.iter().cloned());
    }
    way
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

/// The name that a line of any of our languages starts by assigning, or by looping over.
fn assigned(line: &str) -> Option<&str> {
    let (target, _) =
        line.split_once('=').or_else(|| line.split_once(" in ")).or_else(|| line.split_once(" of "))?;
    let is_keyword =
        |word: &&str| ["const", "declare", "export", "for", "let", "local", "readonly", "var"].contains(word);
    names(target)
        .find(|word| !is_keyword(word))
        .filter(|word| !["if", "elif", "while", "echo"].contains(word))
}
