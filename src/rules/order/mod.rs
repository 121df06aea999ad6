//! Hooks that get in each other's way. Each rule is a query on the graph, confirmed by one call that reaches both.

mod decision_conflict;
mod duplicate_hook;
mod gate_deadlock;
mod order_dependency;
mod rewrite_race;
mod unchecked_rewrite;
mod write_race;

use super::{Project, Rule, describe};
use crate::decide::{HookResult, Outcome};
use crate::host::Payload;
use crate::interpreter::{Mode, World};
use crate::probe::graph::EDITED;
use crate::probe::ledger::plainly;
use crate::settings::Hook;

pub const RULES: &[Rule] = &[
    rewrite_race::RULE,
    unchecked_rewrite::RULE,
    decision_conflict::RULE,
    order_dependency::RULE,
    write_race::RULE,
    duplicate_hook::RULE,
    gate_deadlock::RULE,
];

const MOST_TRIED: usize = 12;

/// Calls on which one of the hooks does what `does` asks, and for which the host runs both.
fn shared_calls(
    project: &Project,
    pair: [&Hook; 2],
    does: impl Fn(&Payload, &Outcome) -> bool,
) -> Vec<Payload> {
    let profiles = pair.map(|hook| project.profile(hook));
    let tools: Vec<&str> = profiles
        .iter()
        .flat_map(|profile| profile.baselines())
        .filter_map(|probe| probe.payload.tool())
        .collect();
    let mut calls: Vec<Payload> = Vec::new();
    for profile in &profiles {
        let doing = profile
            .probes
            .iter()
            .filter(|probe| probe.answer.outcomes.iter().any(|outcome| does(&probe.payload, outcome)));
        for payload in doing.map(|probe| &probe.payload).take(MOST_TRIED) {
            // One hook's probe of Edit may meet the other only as a Write.
            let retold = tools
                .iter()
                .filter_map(|tool| Some(Payload::about(payload.event, tool, payload.path()?, project.dir)));
            let call = std::iter::once(payload.clone())
                .chain(retold.filter(|call| call.path().is_some()))
                .find(|call| runs_both(project, pair, call));
            // Each is confirmed by a run, so the one in ordinary words can go first.
            for call in call.into_iter().flat_map(|call| [plainly(&call), call]) {
                calls.extend((!calls.contains(&call) && runs_both(project, pair, &call)).then_some(call));
            }
        }
    }
    calls
}

fn runs_both(project: &Project, pair: [&Hook; 2], payload: &Payload) -> bool {
    pair.iter().any(|scoped| {
        let selected = project.settings.select_in(project.tree, payload, &scoped.origin.scope).run;
        pair.iter().all(|hook| selected.iter().any(|chosen| chosen.hook.id == hook.id))
    })
}

/// What `find` gives for the first possible path of this hook on this call for which it gives anything.
fn on_path<T>(
    project: &Project,
    hook: &Hook,
    payload: &Payload,
    mut find: impl FnMut(&Outcome) -> Option<T>,
) -> Option<T> {
    let mut among = |answer: &HookResult| {
        answer.outcomes.iter().filter(|outcome| outcome.is_possible()).find_map(&mut find)
    };
    let profile = project.profile(hook);
    let known = profile.probes.iter().find(|probe| probe.payload == *payload);
    known
        .and_then(|probe| among(&probe.answer))
        .or_else(|| among(&project.run_in(hook, payload, &World::past_launch_faults(), Mode::Cover)))
}

/// A file of the graph, for a message.
fn file(project: &Project, path: &str) -> String {
    if path == EDITED { "the edited file".into() } else { describe::file(project, path.as_ref()) }
}

fn pair_key(a: &Hook, b: &Hook) -> String {
    format!("{} {}\n{}", a.event, a.label(), b.label())
}
