//! Why a host lets through a call that another one refuses.

use std::path::PathBuf;

use crate::decide::{Decision, Outcome, Ran};
use crate::host::{Payload, Verdict, Waiver};
use crate::interpreter::{Act, Defect, End};
use crate::rules::describe::code;
use crate::rules::{Project, describe};
use crate::settings::Hook;
use crate::source::{Loc, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Dropped,
    NoHook,
    Matcher,
    Launch,
    Field,
    ToolName,
    Answer,
    NoRule,
}

pub struct Reason {
    pub cause: Cause,
    /// A clause.
    pub why: String,
    pub help: String,
    /// What to mend on that host, and the handler that it belongs to.
    pub loc: Option<Loc>,
    pub hook: Option<Loc>,
}

/// A guard of another host, by what would show that this host runs it too.
pub struct Original<'a> {
    pub hook: &'a Hook,
    pub scripts: Vec<PathBuf>,
}

impl Original<'_> {
    /// The same command, or a script of the same name.
    fn is_run_by(&self, target: &Project, hook: &Hook) -> bool {
        let label = hook.label();
        let stem = |script: &PathBuf| script.file_stem().map(|stem| stem.to_string_lossy().into_owned());
        let entry = self.scripts.first();
        label == self.hook.label()
            || entry.and_then(stem).is_some_and(|stem| label.contains(&format!("/{stem}.")))
            || entry.is_some_and(|script| target.scripts_of(hook).contains(script))
    }
}

pub fn reason(target: &Project, original: &Original, call: &Payload, decision: &Decision) -> Reason {
    let is_twin = |hook: &Hook| original.is_run_by(target, hook);
    let mut ran: Vec<(&Ran, bool)> = decision.hooks.iter().map(|ran| (ran, is_twin(ran.hook))).collect();
    ran.sort_by_key(|(_, twin)| !twin);
    let of_hook = |(ran, twin): &(&Ran, bool)| {
        let mut reasons =
            ran.answer.outcomes.iter().filter(|outcome| outcome.is_real()).filter_map(|outcome| {
                ignored_answer(ran, outcome).or_else(|| twin.then(|| missed(target, ran, outcome)).flatten())
            });
        reasons.next().map(|reason| Reason { hook: Some(ran.hook.loc.clone()), ..reason })
    };
    let beside = || target.settings.hooks.iter().filter(|hook| hook.event.coincides_with(call.event));
    let runs_twin = ran.first().is_some_and(|(_, twin)| *twin);
    let unmatched = || {
        beside()
            .find(|hook| !runs_twin && is_twin(hook) && hook.given(call).is_some())
            .map(|hook| matcher(hook, call))
    };
    let found = ran.iter().find_map(of_hook).or_else(unmatched).or_else(|| dropped(target, call));
    found.unwrap_or_else(|| {
        let (host, tool) = (target.settings.host, call.tool().unwrap_or(""));
        let guard = ran.iter().find(|(ran, twin)| *twin || target.is_guard(ran.hook)).map(|(ran, _)| ran.hook);
        match guard {
            Some(hook) => Reason {
                cause: Cause::NoRule,
                why: "the guard that runs there has no working rule for it".into(),
                help: "Add or mend the rule there, or keep one list of rules that the guards of both hosts read.".into(),
                loc: Some(hook.loc.clone()),
                hook: None,
            },
            None => Reason {
                cause: Cause::NoHook,
                why: format!("no guard there sees {}", code(tool)),
                help: format!(
                    "Register a guard in `{}`, on `{}` with the matcher `{tool}`{}. `hookproof rule uncovered-host` shows one that serves several hosts.",
                    host.facts().file,
                    call.event,
                    if call.patch().is_some() { ", and have it read the files that the patch names" } else { "" }
                ),
                loc: None,
                hook: None,
            },
        }
    })
}

fn found(cause: Cause, why: String, help: String, loc: Option<&Loc>) -> Option<Reason> {
    Some(Reason { cause, why, help, loc: loc.cloned(), hook: None })
}

/// The hook refuses, in a way that this host does not read.
fn ignored_answer(ran: &Ran, outcome: &Outcome) -> Option<Reason> {
    let reading = &outcome.reading;
    let lost = reading.flaw.as_ref().filter(|flaw| flaw.meant.is_some_and(Verdict::refuses));
    let why = match (lost, reading.waived.map(|(_, waiver)| waiver)) {
        (Some(flaw), _) => format!("the guard's answer is ignored ({})", Outcome::show(&flaw.why)),
        (_, Some(Waiver::Silent)) => "an exit 2 with nothing on stderr does not block there".into(),
        (_, Some(Waiver::Outranked)) => {
            "what the guard prints on stdout is read in place of its exit 2".into()
        }
        (_, Some(Waiver::Background)) => "the guard runs in the background there".into(),
        _ => return None,
    };
    found(Cause::Answer, why, ran.hook.event.how_to_refuse(), outcome.decided_at())
}

/// The same guard runs, and does not get as far as its rule.
fn missed(target: &Project, ran: &Ran, outcome: &Outcome) -> Option<Reason> {
    let (hook, call) = (ran.hook, &ran.payload);
    if outcome.trace.end == End::Timeout {
        let why = format!("the host ends the guard after {} s", hook.timeout);
        return found(Cause::Launch, why, "Raise its `timeout`.".into(), None);
    }
    let wanted =
        call.fields().into_iter().next().map(|field| field.path.split('#').next().unwrap_or("").to_owned());
    let reads_subject = outcome
        .acts()
        .any(|act| matches!(act, Act::Field { path, present: true } if Some(path) == wanted.as_ref()));
    let steps = || outcome.trace.steps.iter().filter(|_| !reads_subject);
    let launch = outcome.trace.steps.iter().find_map(|step| match &step.act {
        Act::Script { found: false, written, .. } if outcome.status() != Some(0) => {
            let help = format!("Locate the script from `{}`.", hook.host().facts().project_dir);
            found(
                Cause::Launch,
                format!("the guard does not start there, as {} is not found", code(written)),
                help,
                Some(&step.loc),
            )
        }
        Act::Defect(Defect::NotExecutable(path)) if outcome.status() != Some(0) => {
            let why = format!(
                "the guard does not start there, as {} is not executable",
                describe::file(target, path)
            );
            found(Cause::Launch, why, "Commit it with the mode bit.".into(), Some(&step.loc))
        }
        _ => None,
    });
    let tool_name = || {
        let (tool, name) = (call.builtin()?, call.tool()?);
        let tests = || {
            outcome.trace.steps.iter().filter_map(|step| match &step.act {
                Act::Test { pattern, subject, result }
                    if subject.trim() == name && !pattern.source.is_empty() =>
                {
                    Some((step, pattern, *result))
                }
                _ => None,
            })
        };
        let (step, expected) = tests().find_map(|(step, pattern, _)| {
            Some((step, tool.like.iter().find(|like| *like != name && pattern.is_match(like) == Ok(true))?))
        })?;
        let why = format!("the guard waits for the tool `{expected}`, which is `{name}` there");
        found(Cause::ToolName, why, format!("Test for `{name}` too."), Some(&step.loc))
            .filter(|_| tests().all(|(.., result)| !result))
    };
    let field = || {
        let (step, path) = steps().find_map(|step| match &step.act {
            Act::Field { path, present: false } => Some((step, path)),
            _ => None,
        })?;
        let wanted = wanted.as_ref()?;
        let help = match call.patch() {
            Some(_) => format!(
                "Read the patch in `{wanted}` too: its `*** Add File:`, `*** Update File:` and `*** Delete File:` lines name the files."
            ),
            None => format!("Read `{wanted}` too."),
        };
        found(
            Cause::Field,
            format!("the guard reads `{path}`, which that payload lacks"),
            help,
            Some(&step.loc),
        )
    };
    let relative = || {
        let path = call.subject().filter(|path| call.path().is_some_and(|absolute| absolute != *path))?;
        target.run(hook, &call.with_path(call.path()?.as_ref())).can_refuse().then_some(())?;
        let why = format!(
            "the path arrives there as {}, and not as {}",
            code(path),
            describe::code(&format!("…/{}", paths::relative(call.path()?.as_ref(), target.dir)))
        );
        found(Cause::Field, why, "Join the path to the payload's `cwd` before testing it.".into(), None)
    };
    let unread = || {
        let is_unread = outcome.status() == Some(0)
            && !outcome.acts().any(|act| matches!(act, Act::Stdin { .. } | Act::Script { found: false, .. }));
        let help = "Remove the test that ends it here, or make it hold in every checkout.".into();
        let loc = outcome.last(|act| matches!(act, Act::Exit { .. })).filter(|_| is_unread)?;
        found(Cause::Launch, "the guard leaves there before it reads the call".into(), help, Some(&loc.loc))
    };
    launch.or_else(unread).or_else(tool_name).or_else(field).or_else(relative)
}

fn matcher(hook: &Hook, call: &Payload) -> Reason {
    let given = hook.given(call);
    let value = given.as_deref().and_then(Payload::matched).unwrap_or("");
    let written = hook.matcher_loc.as_ref().map_or(hook.matcher.text(), |loc| loc.text().trim_matches('"'));
    let help = match hook.event.matches_tools() {
        true => format!("Add `{value}` to the matcher."),
        false => "Leave the matcher out, and let the script decide.".into(),
    };
    Reason {
        cause: Cause::Matcher,
        why: format!("the guard's matcher {} does not take {} there", code(written), code(value)),
        help,
        loc: hook.matcher_loc.clone(),
        hook: Some(hook.loc.clone()),
    }
}

/// A hook for such calls is written down there, and not in force.
fn dropped(target: &Project, call: &Payload) -> Option<Reason> {
    let (_, defect) = target.settings.lost().find(|(lost, _)| {
        call.event.host.event(&lost.event).is_some_and(|event| event.coincides_with(call.event))
    })?;
    let help = if defect.fix.is_empty() { "Put that right first.".into() } else { defect.fix.clone() };
    found(
        Cause::Dropped,
        format!("its hook is not in force there ({})", defect.what),
        help,
        Some(&defect.loc),
    )
}
