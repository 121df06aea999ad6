//! Two parallel hooks rewrite one input or output.

use serde_json::Value;

use crate::decide::Outcome;
use crate::host::Rewrite;
use crate::interpreter::Stream;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;

pub const RULE: Rule = rule!("rewrite-race", check);

fn check(project: &Project) -> Vec<Finding> {
    let graph = project.graph();
    let rewrites = |hook: &Hook| graph.flows[hook.id].rewrites_input || graph.flows[hook.id].rewrites_output;
    graph
        .parallel(&project.settings.hooks, |a, b| rewrites(a) && rewrites(b))
        .into_iter()
        .filter_map(|(_, a, b)| race(project, a, b))
        .collect()
}

fn rewrite(outcome: &Outcome) -> Option<&Value> {
    outcome.reading.updated_input.as_ref().or(outcome.reading.updated_output.as_ref())
}

fn race(project: &Project, a: &Hook, b: &Hook) -> Option<Finding> {
    // One script under two names is `duplicate-hook`'s.
    let scripts = project.scripts_of(a);
    if !scripts.is_empty()
        && scripts == project.scripts_of(b)
        && super::duplicate_hook::is_same_work(project, a, b)
    {
        return None;
    }
    super::shared_calls(project, [a, b], |_, outcome| rewrite(outcome).is_some()).into_iter().find_map(|payload| {
        let printed = |hook| {
            super::on_path(project, hook, &payload, |outcome| {
                Some(rewrite(outcome).and(outcome.printed(Stream::Stdout))?.loc.clone())
            })
        };
        let (first, second) = (printed(a)?, printed(b)?);
        let what = if a.event.gates_tool() { "input" } else { "output" };
        let (winner, order) = match a.host().facts().rewrite {
            Rewrite::Slowest => ("the slower one", " The order in the file means nothing."),
            Rewrite::First => ("the first one listed", ""),
            Rewrite::Merged => ("the last one listed", ""),
        };
        let call = describe::call(&payload);
        let message = format!("two hooks rewrite the {what} of {call} in parallel; {winner} wins, and the other's change is lost");
        let finding = Finding::warning(&b.loc, message)
            .related(&second, "its rewrite")
            .related(&a.loc, "the other hook")
            .related(&first, "the other rewrite");
        Some(
            finding
                .help(format!("Make both changes in one hook.{order}"))
                .shown_by(&payload)
                .key(super::pair_key(a, b)),
        )
    })
}
