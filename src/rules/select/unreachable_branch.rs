//! A script handles a tool or event that its registration never delivers.

use crate::host::{Block, Offered, Payload};
use crate::interpreter::{Act, Mode, World};
use crate::policy::Severity;
use crate::probe::{Profile, baseline};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::Loc;

pub const RULE: Rule = rule!("unreachable-branch", check);

const MOST_TRIED: usize = 8;

fn check(project: &Project) -> Vec<Finding> {
    [project.each_hook(of_hook), project.each_hook(super::undelivered::of_hook)].concat()
}

fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    // A matcher that takes nothing has its own finding.
    let first = profile.baselines().first().filter(|probe| hook.matcher.reach(&probe.payload).is_some())?;
    let script = project.scripts_of(hook);
    // A test in a shared module is there for whichever hook loads it.
    let is_sibling = |other: &&Hook, test: &Loc| {
        let theirs = project.scripts_of(other);
        other.label() == hook.label()
            || script.first().is_some_and(|script| theirs.contains(script))
            || theirs.iter().any(|own| own == test.path())
    };
    let delivered = |test: &Loc, payload: &Payload| {
        let mut siblings = project.settings.hooks.iter().filter(|other| is_sibling(other, test));
        // A branch for another event is for whichever tools the script gets there.
        let takes = |other: &Hook, given: &Payload| {
            payload.event != hook.event || other.matcher.reach(given).is_some()
        };
        siblings.any(|other| other.given(payload).is_some_and(|given| takes(other, &given)))
    };
    let mut named = named_calls(project, hook, profile, &first.payload);
    named.retain(|(test, payload)| payload.event.block != Block::Nothing && !delivered(test, payload));
    let (loc, payload, refused) = named.into_iter().take(MOST_TRIED).find_map(|(loc, payload)| {
        let refused = project.refused_from(hook, &payload)?;
        Some((loc, payload, refused))
    })?;
    let (what, help) = match payload.tool().filter(|_| payload.event == hook.event) {
        Some(tool) if hook.event.is_for_one_tool() => (
            tool.to_owned(),
            format!("Register the hook on an event that fires for `{tool}` too, or remove the branch."),
        ),
        Some(tool) => (tool.to_owned(), format!("Add `{tool}` to the matcher, or remove the branch.")),
        None => (
            payload.event.name.clone(),
            format!("Register the hook on {} too, or remove the branch.", payload.event),
        ),
    };
    let registered = if hook.event.is_tool() {
        let same = project
            .settings
            .hooks
            .iter()
            .filter(|own| own.event == hook.event && own.label() == hook.label());
        let matchers: Vec<String> = same.map(|own| describe::code(own.matcher.text())).collect();
        format!("{} with the matcher {}", hook.event, matchers.join(" or "))
    } else {
        hook.event.name.clone()
    };
    let message = format!(
        "the script has a rule for {what}, but runs only on {registered}, so {} is never refused",
        describe::call(&refused)
    );
    let rare = payload
        .builtin()
        .is_some_and(|tool| tool.offered == Offered::Conditional || tool.name == "NotebookEdit");
    Some(
        Finding::new(if rare { Severity::Note } else { Severity::Warning }, &loc, message)
            .help(help)
            .shown_by(&refused),
    )
}

/// A call for each tool and event that the script compares its payload with.
fn named_calls(project: &Project, hook: &Hook, profile: &Profile, usual: &Payload) -> Vec<(Loc, Payload)> {
    let mut calls: Vec<(Loc, Payload)> = Vec::new();
    // A branch after the one that was taken is never tested, so a run on no known name finds it.
    let strangers = [(hook.event.name_field(), "some-event"), (hook.event.tool_field(), "some-tool-name")];
    for (field, name) in strangers.into_iter().filter(|(field, _)| {
        profile.steps().any(|step| matches!(&step.act, Act::Field { path, present: true } if path == field))
    }) {
        let answer =
            project.run_in(hook, &usual.with(field, name), &World::past_launch_faults(), Mode::Cover);
        for step in answer.outcomes.iter().flat_map(|outcome| &outcome.trace.steps) {
            if let Act::Test { pattern, subject, .. } = &step.act
                && subject.trim() == name
            {
                for call in pattern.samples(6).iter().filter_map(|name| call_named(project, name, usual)) {
                    if calls.iter().all(|(_, known)| *known != call) {
                        calls.push((step.loc.clone(), call));
                    }
                }
            }
        }
    }
    calls
}

fn call_named(project: &Project, name: &str, usual: &Payload) -> Option<Payload> {
    match usual.host().own_event(name) {
        Some(event) => Some(baseline::sample(event, usual.tool().unwrap_or("Bash"), project.dir)),
        None => (usual.event.tool(name).is_some_and(|tool| tool.name == name) || usual.event.is_mcp(name))
            .then(|| baseline::call(usual.event, name, project.dir))
            .filter(|_| usual.event.is_tool()),
    }
}
