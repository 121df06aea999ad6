//! The hook exits non-zero on an ordinary event, with nothing to say.

use crate::decide::Outcome;
use crate::host::Payload;
use crate::interpreter::{Act, Choice, Claim, Source};
use crate::probe::{Probe, Profile, intent, trigger};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;

pub const RULE: Rule = rule!("spurious-failure", check);

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(of_hook)
}

fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    // Behind an `if`, the ordinary call is the one that it describes.
    let probes = if hook.condition.is_some() { &profile.probes } else { profile.baselines() };
    probes.iter().filter(|_| !hook.background).find_map(|Probe { payload, answer }| {
        let outcome = answer.outcomes.first().filter(|outcome| fails_unmeant(payload, outcome))?;
        let steps = &outcome.trace.steps;
        let step = steps.get(outcome.deciding_step()?).filter(|_| project.delivers(hook, payload))?;
        let choice = outcome.trace.choices.last().filter(|_| answer.outcomes.iter().any(|other| !other.reading.failed));
        if choice.is_some_and(|choice| !is_ordinary(choice)) {
            return None;
        }
        let unset = outcome.last(|act| matches!(act, Act::Env { set: false, .. })).filter(|read| read.loc.line() == step.loc.line());
        let when = match (choice, unset.map(|read| &read.act)) {
            (Some(choice), _) => format!("when {}, ", choice.supposition()),
            (_, Some(Act::Env { name, .. })) => format!("while `{name}` is unset, "),
            _ => String::new(),
        };
        let (cause, help) = match step.act {
            Act::Exit { .. } => ("the hook exits", "Exit with 0 when there is nothing to do."),
            _ => (
                "this test is the last command, so the hook exits",
                "Write `if TEST; then …; fi` in place of `TEST && …`, which keeps the status of a real failure.",
            ),
        };
        let effect = if outcome.refuses() { "which blocks it" } else { "and the user sees a hook error" };
        let message = format!("{when}{cause} {} on {}, {effect}", outcome.status()?, describe::call(payload));
        Some(Finding::warning(&step.loc, message).help(help).shown_by(payload))
    })
}

/// It fails in silence, and for no reason that another rule reports.
fn fails_unmeant(payload: &Payload, outcome: &Outcome) -> bool {
    let is_other_fault = |act: &Act| match act {
        Act::Env { name, set: false } => crate::host::never_set(name).is_some() || name.parse::<u8>().is_ok(),
        Act::Stdin { spent } => *spent,
        Act::Script { found, .. } => !found,
        Act::Crash | Act::Abort { .. } | Act::Defect(_) | Act::Raise { .. } => true,
        _ => false,
    };
    let is_refusal = || intent(payload, outcome).is_some() || trigger(payload, outcome).is_some();
    outcome.is_real()
        && outcome.reading.failed
        && outcome.status() == Some(1)
        && outcome.trace.stderr.trim().is_empty()
        && !outcome.acts().any(is_other_fault)
        && !is_refusal()
}

/// A file is absent, or a search finds nothing. A program that fails is a real failure.
fn is_ordinary(choice: &Choice) -> bool {
    match choice.claim {
        // A file that the call itself names is there.
        Claim::Exists => !choice.sources.iter().any(|source| {
            matches!(source, Source::File(path) if path.to_string_lossy().contains(crate::probe::MARKER))
        }),
        Claim::IsEmpty | Claim::Fits(..) | Claim::Compares(..) => true,
        _ => false,
    }
}
