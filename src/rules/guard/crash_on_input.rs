//! A payload that the host can send crashes the hook.

use crate::decide::Outcome;
use crate::host::Payload;
use crate::interpreter::{Act, Defect, Step, has_hole};
use crate::policy::Severity;
use crate::probe::{Probe, Profile};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;

pub const RULE: Rule = rule!("crash-on-input", check);

const INCREMENT_HELP: &str = "Write `n=$((n + 1))`, which never fails.";

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(|project, hook, profile| {
        of_hook(project, hook, profile).or_else(|| counts_from_zero(profile))
    })
}

fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    // Only a crash on every path is the payload's doing and not the world's.
    let (payload, outcome, step) = profile.probes.iter().find_map(|Probe { payload, answer }| {
        let outcome = answer.outcomes.first().filter(|outcome| !is_mistyped(payload, outcome))?;
        let step = crash(outcome).filter(|step| {
            answer.outcomes.iter().all(|other| crash(other).is_some_and(|own| own.loc == step.loc))
        })?;
        // Another hook has written the file by then, perhaps by way of a temporary name.
        let is_written = |act: &Act| matches!(act, Act::Read { path } if project.graph().flows.iter().any(|flow| flow.writes.iter().any(|own| own.starts_with(path))));
        let before = outcome.trace.steps.iter().take_while(|own| !std::ptr::eq(*own, step)).last();
        (project.delivers(hook, payload) && !before.is_some_and(|own| is_written(&own.act))).then_some((payload, outcome, step))
    })?;
    let is_guard = project.is_guard(hook);
    let awkward = profile.awkward().is_some_and(|probe| probe.payload == *payload);
    let (what, seen, help) = match &step.act {
        Act::Raise { class, message, .. } => (
            format!("raises {}", describe::code(&format!("{class}: {message}"))),
            "the traceback",
            help(payload, outcome),
        ),
        _ if is_increment(step) => {
            ("ends the script with an error".into(), "a hook error", INCREMENT_HELP.into())
        }
        _ => (
            "ends the script with an error".into(),
            "a hook error",
            "Give the variable a default, or add `|| true` to a command that may find nothing.".into(),
        ),
    };
    // A guard that these two let a refused call slip past is `fail-open`'s.
    if is_guard
        && !profile.witnesses.is_empty()
        && !outcome.refuses()
        && (awkward || outcome.trace.stderr.is_empty())
    {
        return None;
    }
    let reading = match outcome.refuses() {
        true => "the call is blocked".to_owned(),
        false if is_guard => describe::unguarded(hook).to_owned(),
        false => "the hook does not finish".to_owned(),
    };
    let message =
        format!("{} {what} here, so {reading}, and {seen} reaches the transcript", describe::call(payload));
    let severity = if is_guard && profile.witnesses.is_empty() && profile.gap().is_none() && !awkward {
        Severity::Error
    } else {
        Severity::Warning
    };
    Some(Finding::new(severity, &step.loc, message).help(help).shown_by(payload))
}

/// `((n++))` fails when `n` was 0, whichever way the script has come there.
fn counts_from_zero(profile: &Profile) -> Option<Finding> {
    profile.outcomes().filter(|(_, outcome)| outcome.is_real()).find_map(|(payload, outcome)| {
        let step = outcome.last(|act| matches!(act, Act::Abort { .. })).filter(|step| is_increment(step))?;
        let message = format!(
            "{} fails when the count was 0, so `set -e` ends the script here",
            describe::code(step.loc.text())
        );
        Some(Finding::warning(&step.loc, message).help(INCREMENT_HELP).shown_by(payload))
    })
}

fn is_increment(step: &Step) -> bool {
    step.loc.text().starts_with("((") && step.loc.text().replace(' ', "").ends_with("++))")
}

/// The search gives a server's fields texts and numbers, where the server may take a list or an object.
fn is_mistyped(payload: &Payload, outcome: &Outcome) -> bool {
    let is_made_up =
        payload.builtin().is_none() && payload.input().as_object().is_some_and(|all| !all.is_empty());
    let last_field = outcome.acts().rfind(|act| matches!(act, Act::Field { .. }));
    is_made_up && matches!(last_field, Some(Act::Field { present: true, .. }))
}

/// The step that ends the hook with an error that nobody meant.
fn crash(outcome: &Outcome) -> Option<&Step> {
    // What follows from input that is not there is `absent-input`'s.
    let starved = |act: &Act| {
        matches!(
            act,
            Act::Stdin { spent: true }
                | Act::Defect(Defect::StreamByName(_) | Defect::BadPattern(_))
                | Act::Script { found: false, .. }
        )
    };
    let unset = |act: &Act| matches!(act, Act::Env { name, set: false } if crate::host::never_set(name).is_some() || name == "1");
    if !outcome.is_real() || !outcome.reading.failed || outcome.acts().any(|act| starved(act) || unset(act)) {
        return None;
    }
    let step = outcome.last(|act| matches!(act, Act::Raise { .. } | Act::Abort { .. }))?;
    match &step.act {
        Act::Raise { deliberate: false, message, .. } if !has_hole(message) => {
            outcome.last(|act| matches!(act, Act::Crash)).and(Some(step))
        }
        Act::Abort { .. } if outcome.trace.choices.is_empty() && outcome.decided_at() == Some(&step.loc) => {
            Some(step)
        }
        _ => None,
    }
}

fn help(payload: &Payload, outcome: &Outcome) -> String {
    match outcome.acts().rfind(|act| matches!(act, Act::Field { .. })) {
        Some(Act::Field { path, present: false }) => {
            let of = payload.tool().map_or(payload.event.name.as_str(), |tool| tool);
            format!(
                "{of} has no `{path}`: read it with a default, or test `{}` first.",
                payload.event.tool_field()
            )
        }
        _ => "Handle this input, or catch the exception and decide there.".into(),
    }
}
