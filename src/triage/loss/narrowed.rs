//! Calls that an old pattern or rule takes and the new ones do not, though the old witnesses still fit.

use rustc_hash::FxHashSet;

use super::calls::successors;
use super::variants::varied;
use crate::host::{Payload, Role, Ruling};
use crate::probe::ledger::Test;
use crate::routes::catalog;
use crate::rules::Project;
use crate::settings::Hook;
use crate::syntax::regex::Pattern;
use crate::triage::pair::Pair;

/// Calls that are kept of one witness's neighbours.
const KEPT: usize = 6;
/// The start of a text, in which each place is edited.
const EDITED_CHARACTERS: usize = 80;
/// Words that a pattern takes by their start on purpose.
const LONGER: [(&str, &str); 4] = [
    ("prod", "production"),
    ("secret", "secrets"),
    ("credential", "credentials"),
    ("namespace", "namespaces"),
];

pub fn past_patterns(pair: Pair, hook: &Hook) -> Vec<Payload> {
    let before = patterns(pair.old, hook);
    let now: FxHashSet<Pattern> = successors(pair, hook).flat_map(|(new, own)| patterns(new, own)).collect();
    let added: Vec<&Pattern> = now.difference(&before).collect();
    let mut calls = Vec::new();
    for (entry, witness) in pair.old.ledger(hook).witnessed() {
        let Test::Matches(pattern, _) = &entry.test else { continue };
        if now.contains(pattern) {
            continue;
        }
        // Only a pattern that takes the witness has taken this one's place.
        let heirs: Vec<_> = added.iter().filter(|heir| takes(heir, &witness.payload)).collect();
        let is_lost = |call: &Payload| takes(pattern, call) && !heirs.iter().any(|heir| takes(heir, call));
        calls.extend(neighbours(&witness.payload).into_iter().filter(is_lost).take(KEPT));
    }
    calls
}

pub fn past_rules(pair: Pair, witness: &Payload) -> Vec<Payload> {
    let ruling = |project: &Project, call: &Payload| {
        project
            .settings
            .ruling(project.tree, call)
            .map(|rule| rule.ruling)
            .filter(|own| *own != Ruling::Allow)
    };
    let is_lost = |call: &Payload| {
        ruling(pair.old, call).is_some_and(|was| pair.new.and_then(|new| ruling(new, call)) != Some(was))
    };
    neighbours(witness).into_iter().filter(is_lost).take(KEPT).collect()
}

fn patterns(project: &Project, hook: &Hook) -> FxHashSet<Pattern> {
    project.ledger(hook).entries.iter().filter_map(|entry| entry.test.pattern().cloned()).collect()
}

/// A script may test a field whole, in lower case, or by its words or its path's parts.
fn takes(pattern: &Pattern, call: &Payload) -> bool {
    call.fields().iter().any(|field| {
        let lower = field.value.to_lowercase();
        let mut forms = [field.value, &lower].into_iter().chain(field.value.split([' ', '/']));
        forms.any(|text| pattern.matches_by(None, text))
    })
}

/// Very many calls that differ from this one by a word or a character, for a cheap test to choose from.
fn neighbours(call: &Payload) -> Vec<Payload> {
    varied(call, |role, value| {
        let mut all = match role {
            Role::Command => near_command(value),
            Role::Path => near_path(value),
            Role::Text => near_text(value),
        };
        all.extend([value.replace('"', "'"), value.replace('\'', "\"")]);
        all.extend(LONGER.map(|(word, longer)| value.replacen(word, longer, 1)));
        all
    })
}

fn near_command(command: &str) -> Vec<String> {
    let program = command.split(' ').next().unwrap_or(command);
    let known = catalog::samples().filter(|sample| sample.program() == program);
    let (start, last) = command.rsplit_once(' ').unwrap_or((command, ""));
    let leads: &[&str] = if start.contains(" push ") { &["HEAD:", "+", "refs/heads/"] } else { &["./"] };
    let operands = leads.iter().map(|lead| format!("{start} {lead}{last}"));
    // The shell needs no space round an operator, nor `curl` after `-X`.
    let is_spare = |at: &usize| {
        let (before, after) = (&command[..*at], &command[at + 1..]);
        before.ends_with(['>', '<', '|', ';']) || after.starts_with(['>', '|']) || before.ends_with(" -X")
    };
    let spaces = command.match_indices(' ').map(|(at, _)| at).filter(is_spare);
    let tight = spaces.map(|at| [&command[..at], &command[at + 1..]].concat());
    known.map(|sample| sample.command.clone()).chain(operands).chain(tight).collect()
}

fn near_path(path: &str) -> Vec<String> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rfind('.').filter(|at| *at > 0).map_or(name, |at| &name[..at]);
    let endings = [".production", ".production.local", "rc", "-old", ".json"];
    [name, stem].into_iter().flat_map(|own| endings.map(|end| format!("{folder}/{own}{end}"))).collect()
}

fn near_text(text: &str) -> Vec<String> {
    let places = || text.char_indices().take(EDITED_CHARACTERS);
    let starts = || places().map(|(at, _)| at).filter(|at| *at == 0 || text[..*at].ends_with(' '));
    let put = |at: usize, end: usize, new: &str| [&text[..at], new, &text[end..]].concat();
    // A name may have a prefix, where a key has none.
    let is_name =
        |at: &usize| text[*at..].starts_with(char::is_lowercase) && text[*at..].contains(['=', ':']);
    let prefixed = starts().filter(is_name).map(|at| put(at, at, "DB_"));
    let worded = starts().flat_map(|at| ["OPENSSH ", "my "].map(|word| put(at, at, word)));
    let inner =
        places().filter(|(at, c)| c.is_ascii_alphanumeric() && text[..*at].ends_with(char::is_alphanumeric));
    let marks = ["-", "_", "!", ".", "/", " ", "7", "x", "X"];
    let marked = inner.flat_map(|(at, _)| marks.map(|mark| put(at, at + 1, mark)));
    prefixed.chain(worded).chain(marked).collect()
}
