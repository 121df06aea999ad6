//! Equal file times go the unsafe way: in doubt, a gate on an action should block and a Stop gate give way.

use crate::decide::HookResult;
use crate::host::Block;
use crate::interpreter::{Act, Mode, World, is_hole};
use crate::policy::Severity;
use crate::probe::Profile;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::{Loc, paths};

pub const RULE: Rule = rule!("timestamp-tie", check);

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(of_hook)
}

fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let compares = |answer: &HookResult| {
        answer.outcomes.iter().any(|outcome| outcome.acts().any(|act| matches!(act, Act::Times { .. })))
    };
    let payload = &profile.witnesses.iter().find(|witness| compares(&witness.answer))?.payload;
    let usual = project.run(hook, payload);
    let tied =
        project.run_in(hook, payload, &World { equal_times: true, ..World::past_launch_faults() }, Mode::All);
    let stop_gate = hook.event.block == Block::Continues;
    // The outcome that must not come of a tie.
    let wrong = |refuses: &bool| *refuses == stop_gate;
    tied.real().filter(|outcome| wrong(&outcome.refuses())).flat_map(|outcome| &outcome.trace.steps).find_map(
        |step| {
            let Act::Times { left, right, result, shell } = &step.act else { return None };
            let other_side = refusals_when(&usual, &step.loc, !result);
            if other_side.is_empty() || other_side.iter().any(wrong) {
                return None;
            }
            let files = format!("{} and {}", describe::file(project, left), describe::file(project, right));
            // Nobody could act on a file that we cannot name.
            let severity = if [left, right].iter().any(|path| paths::name(path).chars().all(is_hole)) {
                Severity::Note
            } else {
                Severity::Warning
            };
            let seconds = if *shell { " (bash 3.2, as on macOS, compares whole seconds)" } else { "" };
            let (reading, help) = match stop_gate {
                true => (
                    "this Stop gate stays shut after a fresh run",
                    "Give way on a tie: block only when the change is strictly newer than the result.",
                ),
                false => (
                    "this gate opens on a result that may be stale",
                    "Block on a tie: pass only when the result is strictly newer than the change.",
                ),
            };
            Some(
                Finding::new(
                    severity,
                    &step.loc,
                    format!("when {files} have equal times{seconds}, {reading}"),
                )
                .help(help)
                .shown_by(payload),
            )
        },
    )
}

/// Whether each path refuses on which the comparison at `loc` has this result.
fn refusals_when(answer: &HookResult, loc: &Loc, wanted: bool) -> Vec<bool> {
    let goes = |step: &crate::interpreter::Step| {
        step.loc == *loc && matches!(step.act, Act::Times { result, .. } if result == wanted)
    };
    answer
        .real()
        .filter(|outcome| outcome.trace.steps.iter().any(goes))
        .map(|outcome| outcome.refuses())
        .collect()
}
