//! A Stop gate that never gives up.

use std::path::Path;

use crate::decide::Outcome;
use crate::host::{Block, Payload};
use crate::interpreter::{Act, Choice, Claim, Mode, Node, Origin, Phrase, Source, Stream, World};
use crate::policy::Scenario;
use crate::probe::{Profile, refusal_site};
use crate::rules::{Finding, Project, Rule, describe};
use crate::scenario::{self, Conversation};
use crate::settings::{Handler, Hook};
use crate::source::{Loc, System};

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
    if profile.witnesses.is_empty() {
        return by_context(project, hook, profile);
    }
    // What the agent said last, it can change; that is a way out.
    let witness = profile.witnesses.iter().find(|witness| witness.trigger.is_none())?;
    if super::no_live_rule::only_after_a_block(hook, profile).is_some() {
        return None;
    }
    let again = witness.payload.with("stop_hook_active", true);
    let answer = project.run_in(hook, &again, &World::past_launch_faults(), Mode::Cover);
    let blocks: Vec<&Outcome> = answer.real().filter(|outcome| refusal_site(outcome).is_some()).collect();
    if blocks.iter().any(|outcome| looks_at_time(outcome)) {
        return None;
    }
    if let Some(counting) = blocks.iter().find(|outcome| fuse(outcome).is_some()) {
        return stuck_fuse(project, hook, &again, counting);
    }
    let message = format!(
        "this gate blocks every {} for as long as its check fails, so a fault that the agent cannot mend keeps the turn going{}",
        hook.event,
        hook.host()
            .facts()
            .stop_cap
            .map(|cap| format!(", until the host overrules it after {cap} blocks"))
            .unwrap_or_default()
    );
    let is_pythons =
        |act: &Act| matches!(act, Act::Test { subject, result: false, .. } if &**subject == "True");
    let help = match blocks.first()?.acts().any(is_pythons) {
        true => "Python prints `stop_hook_active` as `True`, with a capital: compare it with that.",
        false => "Let the agent stop when `stop_hook_active` is true, or count the attempts in a file.",
    };
    Some(Finding::warning(refusal_site(blocks.first()?)?, message).help(help).shown_by(&again))
}

/// At a Stop, context keeps the turn going as a block does.
fn by_context(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let informs = |outcome: &Outcome| outcome.reading.context.is_some() && !outcome.reading.ends_turn;
    let (payload, _) = profile.outcomes().find(|(_, outcome)| informs(outcome) && hook.event.is("Stop"))?;
    let again = payload.with("stop_hook_active", true);
    let answer = project.run_in(hook, &again, &World::past_launch_faults(), Mode::Cover);
    let mut repeats =
        answer.real().filter(|outcome| informs(outcome) && hook.host().is_claude() && !hook.background);
    let first = repeats
        .next()
        .filter(|_| answer.outcomes.iter().all(|own| fuse(own).is_none() && !looks_at_time(own)))?;
    let message = "at Stop, `additionalContext` keeps the turn going, and this hook gives it again on each attempt to stop";
    let help = "Print nothing when `stop_hook_active` is true, or print a `systemMessage` for the user.";
    Some(Finding::warning(&first.printed(Stream::Stdout)?.loc, message).help(help).shown_by(&again))
}

/// The step that changes a file which the path has consulted, as a counter or a marker is.
fn fuse(outcome: &Outcome) -> Option<(&Loc, &str)> {
    let steps = &outcome.trace.steps;
    let read_before = |at: usize, file: &str| {
        steps[..at].iter().any(|step| matches!(&step.act, Act::Read { path } if path == file))
    };
    // The next run cannot find a file whose name is new in every run.
    let is_scratch = |path: &str| {
        outcome.trace.holes.phrase(path).holes.iter().any(|hole| matches!(hole.origin, Origin::Fresh(_)))
    };
    steps.iter().enumerate().find_map(|(at, step)| match &step.act {
        Act::Write { path, .. } | Act::Remove { path }
            if read_before(at, path) && !path.ends_with(".log") && !is_scratch(path) =>
        {
            Some((&step.loc, path.as_str()))
        }
        _ => None,
    })
}

/// It reads the transcript, which grows with every attempt, or it turns on the clock.
fn looks_at_time(outcome: &Outcome) -> bool {
    let is_timed = |choice: &Choice| {
        choice.sources == [Source::Ambient]
            && matches!(choice.claim, Claim::Compares(relation, _) if relation.is_ne())
    };
    outcome.acts().any(|act| matches!(act, Act::Read { path } if path.ends_with(".jsonl")))
        || outcome.trace.choices.iter().any(is_timed)
}

/// Tries to stop again and again, a day apart, in a world in which the gate blocks. A fuse is stuck once a block
/// leaves every file as it found it.
fn stuck_fuse(project: &Project, hook: &Hook, again: &Payload, blocking: &Outcome) -> Option<Finding> {
    const ATTEMPTS: usize = 4;
    let stated = scenario::world_of(blocking, project.dir);
    let mut conversation = Conversation::new(project, Scenario::START, &stated, System::Linux);
    let texts = |conversation: &Conversation| -> Vec<_> {
        let files = conversation.closed.files.iter();
        let text = |node: &Node| if let Node::File { text, .. } = node { Some(text.clone()) } else { None };
        files.map(|(path, node)| (path.clone(), text(node), matches!(node, Node::Uncertain(_)))).collect()
    };
    for _ in 0..ATTEMPTS {
        let before = texts(&conversation);
        let decision = conversation.call(again);
        let answer = &decision.hooks.iter().find(|ran| ran.hook.id == hook.id)?.answer;
        let (loc, path) = answer.outcomes.first().filter(|_| answer.always_refuses()).and_then(fuse)?;
        let is_known = |(_, text, uncertain): &(_, Option<Option<Phrase>>, bool)| {
            !uncertain && text.iter().flatten().all(|text| text.holes.is_empty())
        };
        if texts(&conversation) == before && before.iter().all(is_known) {
            let message = format!(
                "this writes {} as it was, so the fuse never counts and the gate blocks every {} while its check fails",
                describe::file(project, Path::new(path)),
                hook.event
            );
            return Some(
                Finding::warning(loc, message).help("Raise the count before you write it.").shown_by(again),
            );
        }
        conversation.wait(86_400);
    }
    None
}
