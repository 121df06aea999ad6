//! For `cannot-block` and `absent-input`: a script ends before it has read its input or done anything.

use std::sync::Arc;

use crate::host::Block;
use crate::interpreter::{Act, Start, Step};
use crate::policy::Severity;
use crate::probe::ledger::Reason;
use crate::probe::{Profile, wording};
use crate::rules::{Finding, Project, describe};
use crate::settings::Hook;
use crate::source::{File, Loc, Span};

/// How Python and JavaScript get at a script's first argument.
const ARGUMENTS: [&str; 5] = ["sys.argv[1", "len(sys.argv)", "argv[2]", "argv.slice(2)", "argv.length"];

/// Each rule has its own hooks: `for_guards` asks for those whose text has a refusal.
pub fn of_hook(project: &Project, hook: &Hook, profile: &Profile, for_guards: bool) -> Option<Finding> {
    if let Some(finding) = exits_unread(hook, profile) {
        return for_guards.then_some(finding);
    }
    let (payload, first) = profile.outcomes().next()?;
    let script = first.acts().rev().find_map(|act| match act {
        Act::Script { path, start: Start::Direct | Start::Through, found: true, .. } => {
            project.tree.read(path).ok()
        }
        _ => None,
    })?;
    if !does_nothing(profile, &script) {
        return None;
    }
    let can_stop = matches!(hook.event.block, Block::Prevents | Block::Continues);
    let is_guard = can_stop && wording::spells_refusal(&script.text);
    let own = |wanted: fn(&Act) -> bool| {
        first.trace.steps.iter().rfind(|step| wanted(&step.act) && step.loc.path() == script.path)
    };
    let (exit, branch) =
        (own(|act| matches!(act, Act::Exit { .. })), own(|act| matches!(act, Act::Branch { .. })));
    let function = project.runner.outline(hook, first)?.first_function(&script.path);
    let argument = ARGUMENTS.iter().find_map(|written| place_of(&script, written));
    let calls_nothing =
        "Call it at the end of the script, with the payload read from stdin. The host only runs the file.";
    let (loc, fault, help) = match (exit, branch) {
        (_, Some(branch)) if exit.is_none() && is_main_test(&branch.loc) => (
            branch.loc.clone(),
            "this test fails when the host starts the script, and nothing else in it is run",
            "Correct the test of whether the file is the main program, or call the function without it.",
        ),
        // `absent-input` finds this from the ledger.
        _ if argument.is_some() && profile.ledger.dead().next().is_some() => return None,
        (_, Some(_)) if hook.event.is_tool() => (
            argument?,
            "the script takes its input from an argument, and the host passes none",
            "Read the JSON payload from stdin.",
        ),
        (Some(exit), None)
            if script.text.find("stdin.on(").is_some_and(|at| at < exit.loc.span.range().start) =>
        {
            (
                exit.loc.clone(),
                "the script exits here before its input has arrived",
                "Exit only once the check has finished: await it, or drop this exit.",
            )
        }
        (None, None) => (function?, "the script defines functions and runs none of them", calls_nothing),
        _ => return None,
    };
    let (severity, then) = match is_guard {
        _ if script.text.lines().any(says_disabled) => (Severity::Note, "the hook does nothing"),
        true => (Severity::Error, describe::unguarded(hook)),
        false => (Severity::Warning, "the hook does nothing"),
    };
    (is_guard == for_guards)
        .then(|| Finding::new(severity, &loc, format!("{fault}, so {then}")).help(help).shown_by(payload))
}

/// Every path is known, has no effect, and turns on nothing that could be otherwise.
fn does_nothing(profile: &Profile, script: &File) -> bool {
    let has_branch =
        profile.steps().any(|step| matches!(step.act, Act::Branch { .. }) && step.loc.path() == script.path);
    let is_idle = |step: &Step| match &step.act {
        Act::Script { found, .. } => *found,
        Act::Needs { .. } => step.loc.path() != script.path,
        Act::Env { set: false, .. } | Act::Read { .. } => !has_branch,
        Act::Print { text, .. } => text.to_lowercase().contains("usage"),
        Act::Env { .. } | Act::Test { .. } | Act::Compare { .. } | Act::Branch { .. } | Act::Exit { .. } => {
            true
        }
        Act::Uses { .. } | Act::Resolves { .. } | Act::Try => true,
        _ => false,
    };
    profile.steps().all(is_idle)
        && profile.outcomes().all(|(_, outcome)| outcome.is_real() && !outcome.refuses())
}

/// Only a comment speaks of the hook itself. A message may say that of what it refuses.
fn says_disabled(line: &str) -> bool {
    ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark))
        && line.to_lowercase().contains("disabled")
}

fn is_main_test(condition: &Loc) -> bool {
    ["__name__", "import.meta", "require.main", "BASH_SOURCE"]
        .iter()
        .any(|name| condition.text().contains(name))
}

fn place_of(script: &Arc<File>, written: &str) -> Option<Loc> {
    let start = script.text.find(written)?;
    Some(script.loc(Span::new(start, start + written.len())))
}

/// The script has a refusal, and always ends before it reads its input, as when it does not await its `main`.
fn exits_unread(hook: &Hook, profile: &Profile) -> Option<Finding> {
    let (entry, _) = profile.ledger.open().find(|(_, reason)| matches!(reason, Reason::NoCall))?;
    let (payload, outcome) = profile.outcomes().next()?;
    let exit = outcome.last(|act| matches!(act, Act::Exit { status: 0 }))?;
    let looks = |step: &Step| {
        matches!(step.act, Act::Stdin { .. } | Act::Env { set: false, .. })
            || (matches!(step.act, Act::Branch { .. }) && step.loc.path() == exit.loc.path())
    };
    let is_blind =
        !profile.steps().any(looks) && profile.outcomes().all(|(_, outcome)| outcome.gap().is_none());
    let message =
        format!("the hook exits here before it has read its input, so {}", describe::unguarded(hook));
    let finding = Finding::warning(&exit.loc, message)
        .help("Exit only once the check has finished: await it, or drop this exit.")
        .related(&entry.loc, "never reached");
    is_blind.then(|| finding.shown_by(payload))
}
