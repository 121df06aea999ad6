//! For `unreachable-branch`: a script waits for a value that its event never carries.

use std::sync::LazyLock;

use indexmap::IndexSet;

use crate::decide::HookResult;
use crate::host::{Host, Tool};
use crate::interpreter::{Act, Mode, Step, World};
use crate::policy::Severity;
use crate::probe::ledger::{Entry, Proof, Status};
use crate::probe::{MARKER, Profile, baseline};
use crate::rules::{Finding, Project, describe};
use crate::settings::Hook;
use crate::source::{Gap, Loc};

#[derive(serde::Deserialize)]
struct Runs {
    failed: Vec<String>,
}

static RUNS: LazyLock<Runs> = LazyLock::new(|| table!("catalog/runs"));

/// Tool names that are drawn from one test.
const NAMES: usize = 4;

pub fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    old_name(project, hook, profile)
        .or_else(|| foreign_name(project, hook, profile))
        .or_else(|| failure_text(project, hook, profile))
}

fn places(answer: &HookResult) -> impl Iterator<Item = &Loc> {
    answer.outcomes.iter().flat_map(|outcome| &outcome.trace.steps).map(|step| &step.loc)
}

fn other_names(tool: &Tool) -> impl Iterator<Item = String> {
    let names = tool.aliases.iter().chain(&tool.like).cloned().chain([tool.name.to_lowercase()]);
    names.filter(|name| *name != tool.name)
}

/// A matcher may take a tool's old name, or Claude Code's, but the payload carries the host's own.
fn old_name(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let usual = profile.baselines().first()?.payload.tool()?;
    let is_renamed = |tool: &&Tool| other_names(tool).next().is_some() && hook.matcher.matches(&tool.name);
    let renamed: Vec<&Tool> = hook.event.tools().iter().filter(is_renamed).collect();
    let (loc, tool, old) = profile.steps().find_map(|step| {
        let Act::Test { pattern, subject, result: false } = &step.act else { return None };
        let takes = |name: &str| pattern.source.contains(name) && pattern.is_match(name) == Ok(true);
        renamed
            .iter()
            .copied()
            .filter(|tool| (**subject == *usual || **subject == *tool.name) && !takes(&tool.name))
            .find_map(|tool| Some((&step.loc, tool, other_names(tool).find(|old| takes(old))?)))
    })?;
    let real = baseline::call(hook.event, &tool.name, project.dir);
    let run = |payload| project.run_in(hook, payload, &World::past_launch_faults(), Mode::Cover);
    let (now, then) = (run(&real), run(&real.with_tool(&old)));
    let is_known = |step: &Step| matches!(&step.act, Act::Test { pattern, subject, result: true } if **subject == *tool.name && pattern.source.contains(&tool.name));
    let knows_both = now.outcomes.iter().any(|outcome| outcome.trace.steps.iter().any(is_known));
    let is_on_patch = |act: &Act| matches!(act, Act::Test { pattern, result: true, .. } if pattern.source.contains("File:"));
    let reads_patch =
        real.patch().is_some() && now.outcomes.iter().any(|outcome| outcome.acts().any(is_on_patch));
    if knows_both || reads_patch || places(&then).all(|place| places(&now).any(|own| own == place)) {
        return None;
    }
    let message = format!(
        "the script waits for the tool name `{old}`, but the payload says `{}`, so what follows this test never runs",
        tool.name
    );
    // A name on a list of tools to skip only spares the hook some work.
    let has_effect = |act: &Act| matches!(act, Act::Write { .. } | Act::Call { .. });
    let skips = places(&then).count() < places(&now).count()
        && then
            .outcomes
            .iter()
            .all(|outcome| outcome.reading.context.is_none() && !outcome.acts().any(has_effect));
    let matters = !hook.matcher.is_all() && !skips
        || then.can_refuse()
        || project.is_guard(hook) && !profile.tries_to_refuse();
    let finding = Finding::new(if matters { Severity::Warning } else { Severity::Note }, loc, message);
    let patch = real
        .patch()
        .map_or("", |_| ", and take the files from the `*** Update File:` and like lines of its patch");
    Some(finding.help(format!("Test for `{}` too{patch}.", tool.name)).shown_by(&real))
}

/// All that a guard would refuse lies behind the name of a tool that its host does not have.
fn foreign_name(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let is_undelivered = |entry: &Entry| matches!(entry.status, Status::Dead(Proof::Undelivered));
    let (entries, usual) = (&profile.ledger.entries, &profile.baselines().first()?.payload);
    let first =
        entries.first().filter(|_| entries.iter().all(is_undelivered) && !profile.tries_to_refuse())?;
    hook.matcher.reach(usual).filter(|_| hook.event.gates_tool() && !hook.imported)?;
    let waited_for = |step: &Step| match &step.act {
        Act::Test { pattern, subject, .. } if Some(&**subject) == usual.tool() => pattern.samples(NAMES),
        _ => Vec::new(),
    };
    let mut names: IndexSet<String> = profile.steps().flat_map(waited_for).collect();
    names.retain(|name| name.len() > 2 && name.chars().all(|c| c.is_alphanumeric() || c == '_'));
    let is_known =
        |name: &String| hook.event.tool(name).is_some() || hook.event.is_mcp(name) || name.contains("mcp");
    names.first().filter(|_| !names.iter().any(is_known))?;
    let names: Vec<String> = names.iter().take(NAMES).map(|name| describe::code(name)).collect();
    let message = format!(
        "the script waits for the tool name {}, which {} never sends, so the guard refuses nothing",
        names.join(" or "),
        hook.host()
    );
    let help = format!("Test for the name in the payload, such as `{}`.", usual.tool()?);
    // The same files serve Copilot in VS Code, whose tools have other names.
    let may_be_for_editor = hook.host() == Host::Copilot;
    let why = "it waits for a tool that Copilot CLI lacks; Copilot in VS Code is not modelled";
    project.cover_gaps.add(may_be_for_editor.then(|| Gap::new(first.loc.clone(), why)));
    let severity = if may_be_for_editor { Severity::Note } else { Severity::Warning };
    Some(Finding::new(severity, &first.loc, message).help(help).shown_by(usual))
}

/// A command that fails goes to PostToolUseFailure alone. In a pipeline it may still get here, hence a note.
fn failure_text(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let on_failure = |other: &Hook| other.event.is("PostToolUseFailure") && other.label() == hook.label();
    let payload = &profile.baselines().iter().find(|probe| probe.payload.command().is_some())?.payload;
    if !project.wants_notes
        || !hook.host().is_claude()
        || !hook.event.is("PostToolUse")
        || project.settings.hooks.iter().any(on_failure)
    {
        return None;
    }
    let output = payload.text("tool_response.stdout").filter(|text| text.starts_with(MARKER))?.to_lowercase();
    let (loc, pattern) = profile.steps().find_map(|step| {
        let Act::Test { pattern, subject, .. } = &step.act else { return None };
        let source = pattern.source.to_lowercase();
        let wants_failure = source.split('|').all(|part| RUNS.failed.iter().any(|sign| part.contains(sign)));
        (wants_failure && subject.to_lowercase().contains(&output)).then_some((&step.loc, pattern))
    })?;
    let message = format!(
        "the script looks for {} in a command's output, but PostToolUse does not fire for a command that fails",
        describe::code(&pattern.source)
    );
    let help = "Register it on PostToolUseFailure, whose `error` holds the exit code and the output.";
    Some(Finding::note(loc, message).help(help).shown_by(payload))
}
