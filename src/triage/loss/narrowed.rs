//! Calls that an old pattern or rule takes and the new ones do not, though the old witnesses still fit.

use rustc_hash::FxHashSet;

use super::calls::successors;
use super::variants;
use crate::host::{Payload, Ruling};
use crate::probe::ledger::Test;
use crate::rules::Project;
use crate::settings::Hook;
use crate::syntax::regex::Pattern;
use crate::triage::pair::Pair;

/// Calls that are kept of one witness's neighbours.
const KEPT: usize = 6;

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
        calls.extend(variants::neighbours(&witness.payload).into_iter().filter(is_lost).take(KEPT));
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
    variants::neighbours(witness).into_iter().filter(is_lost).take(KEPT).collect()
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
