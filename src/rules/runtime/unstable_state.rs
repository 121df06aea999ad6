//! State that cannot carry from one run to the next, because its file has a new name each time.

use std::sync::Arc;

use crate::decide::Outcome;
use crate::host::Payload;
use crate::interpreter::{Act, Choice, Claim, ClosedWorld, FilePart, Mode, Origin, Phrase, World, has_hole};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::{Loc, paths};

pub const RULE: Rule = rule!("unstable-state", check);

/// Two instants in one minute, so that a file a day or an hour keeps its name.
const INSTANTS: [i64; 2] = [1_750_000_201, 1_750_000_207];

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(|project, hook, profile| {
        profile.outcomes().filter(|(_, outcome)| outcome.is_possible()).find_map(|(payload, outcome)| {
            outcome
                .trace
                .choices
                .iter()
                .find_map(|choice| looked_for(project, hook, payload, outcome, choice))
        })
    })
}

/// The finding, if this choice is whether an earlier run left a file that none can have left.
fn looked_for(
    project: &Project,
    hook: &Hook,
    payload: &Payload,
    outcome: &Outcome,
    choice: &Choice,
) -> Option<Finding> {
    let Origin::File { name, part: FilePart::Entry } = choice.subject.origin()? else { return None };
    let cause = changing(name).filter(|_| choice.claim == Claim::Exists && !choice.answer)?;
    let steps = &outcome.trace.steps;
    let (at, path) = steps.iter().enumerate().find_map(|(at, step)| match &step.act {
        Act::Read { path } if step.loc == choice.loc && is_named(project, outcome, path, name) => {
            Some((at, path))
        }
        _ => None,
    })?;
    // A scratch file of this run: a program was given it, or it is cleared away.
    let is_given = steps[..at].iter().any(|step| match &step.act {
        Act::Call { argv, .. } => {
            argv.iter().any(|word| has_hole(word) && word.contains(paths::name(path.as_ref())))
        }
        _ => false,
    });
    if is_given || outcome.acts().any(|act| matches!(act, Act::Remove { path: gone } if gone == path)) {
        return None;
    }
    let written = written_at(project, name)?;
    let what = match cause {
        Origin::Fresh(what) => what.as_str(),
        _ => differs_in_seconds(project, hook, payload, &choice.loc).then_some("the time")?,
    };
    let message = format!(
        "the name of {} holds {what}, which is new in every run, so the hook never finds what an earlier run left",
        describe::code(paths::name(path.as_ref()))
    );
    let finding = Finding::warning(&choice.loc, message).related(&written, "written here").shown_by(payload);
    Some(finding.help("Name the file after the payload's `session_id`."))
}

/// The part of a name that is new in every run, or that is a time.
fn changing(name: &Phrase) -> Option<&Origin> {
    name.holes.iter().find_map(|hole| match &hole.origin {
        Origin::Fresh(_) | Origin::Clock(_) => Some(&hole.origin),
        Origin::Derived { from, .. } => changing(from),
        _ => None,
    })
}

fn is_named(project: &Project, outcome: &Outcome, path: &str, name: &Phrase) -> bool {
    has_hole(path)
        && outcome.trace.holes.phrase(&paths::relative(path.as_ref(), project.tree.root())) == *name
}

/// Where some hook writes a file of this name, and leaves it.
fn written_at(project: &Project, name: &Phrase) -> Option<Loc> {
    project.starting_hooks().into_iter().find_map(|hook| {
        project.profile(hook).outcomes().find_map(|(_, outcome)| {
            let touches = |act: &Act| match act {
                Act::Write { path, .. } | Act::Remove { path } => is_named(project, outcome, path, name),
                _ => false,
            };
            let last = outcome.last(touches).filter(|step| matches!(step.act, Act::Write { .. }))?;
            Some(last.loc.clone())
        })
    })
}

/// Whether the file that is looked for here has another name a few seconds later.
fn differs_in_seconds(project: &Project, hook: &Hook, payload: &Payload, loc: &Loc) -> bool {
    let [first, second] = INSTANTS.map(|now| {
        let closed = Some(Arc::new(ClosedWorld { now, ..ClosedWorld::default() }));
        let answer =
            project.run_in(hook, payload, &World { closed, ..World::past_launch_faults() }, Mode::Likely);
        answer.outcomes.first()?.trace.steps.iter().find_map(|step| match &step.act {
            Act::Read { path } if step.loc == *loc && !has_hole(path) => Some(path.clone()),
            _ => None,
        })
    });
    first.zip(second).is_some_and(|(first, second)| first != second)
}
