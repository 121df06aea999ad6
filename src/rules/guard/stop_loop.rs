//! A Stop gate that never gives up.

use crate::decide::Outcome;
use crate::host::Block;
use crate::interpreter::{Act, Claim, Mode, Source, World};
use crate::probe::{Profile, refusal_site};
use crate::rules::{Finding, Project, Rule};
use crate::settings::{Handler, Hook};

pub const RULE: Rule = rule!("stop-loop", check);

fn check(project: &Project) -> Vec<Finding> {
    let mut findings = project.each_hook(of_hook).into_iter();
    // Gates in one file have one cure.
    let mut merged: Vec<Finding> = findings.next().into_iter().collect();
    for next in findings {
        match merged.iter_mut().find(|known| known.loc.path() == next.loc.path()) {
            Some(known) => *known = known.clone().related(&next.loc, "the same here"),
            None => merged.push(next),
        }
    }
    merged
}

fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let scripted = matches!(hook.handler, Handler::Command(_) | Handler::Exec(_) | Handler::Callback { .. });
    if hook.event.block != Block::Continues || !hook.event.has_field("stop_hook_active") || !scripted {
        return None;
    }
    // What the agent said last, it can change; that is a way out.
    let witness = profile.witnesses.iter().find(|witness| witness.trigger.is_none())?;
    let again = witness.payload.with("stop_hook_active", true);
    let answer = project.run_in(hook, &again, &World::past_launch_faults(), Mode::Cover);
    let blocks: Vec<&Outcome> = answer.real().filter(|outcome| refusal_site(outcome).is_some()).collect();
    if blocks.iter().any(|outcome| has_fuse(outcome)) {
        return None;
    }
    let message = format!(
        "this gate blocks every {} for as long as its check fails, so a fault that the agent cannot mend keeps the turn going",
        hook.event
    );
    let help = "Let the agent stop when `stop_hook_active` is true, or count the attempts in a file.";
    Some(Finding::warning(refusal_site(blocks.first()?)?, message).help(help).shown_by(&again))
}

/// The block changes a file that the path also consults, as a counter or a marker does; or it reads the
/// transcript, which grows with every attempt; or it turns on the clock.
fn has_fuse(outcome: &Outcome) -> bool {
    let steps = &outcome.trace.steps;
    let read_before = |at: usize, file: &str| {
        steps[..at].iter().any(|step| matches!(&step.act, Act::Read { path } if path == file))
    };
    let changes = steps.iter().enumerate().any(|(at, step)| match &step.act {
        Act::Write { path, .. } | Act::Remove { path } => read_before(at, path) && !path.ends_with(".log"),
        Act::Read { path } => path.ends_with(".jsonl"),
        _ => false,
    });
    changes
        || outcome.trace.choices.iter().any(|choice| {
            choice.sources == [Source::Ambient]
                && matches!(choice.claim, Claim::Compares(relation, _) if relation.is_ne())
        })
}
