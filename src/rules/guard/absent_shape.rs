//! For `absent-input`: a hook looks in a tool's response, the transcript or a file for what the host has not put there.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::decide::HookResult;
use crate::host::{self, Payload};
use crate::interpreter::{Act, Claim, Mode, Source, Step, World};
use crate::probe::ledger::plainly;
use crate::probe::{Probe, Profile};
use crate::rules::{Finding, Project};
use crate::settings::Hook;
use crate::source::{Loc, paths};

const PLANTED: &str = "planted-value";
const STATUS_FIELDS: [&str; 5] = ["exitcode", "returncode", "exitstatus", "code", "status"];

pub fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    // The shapes are Claude Code's.
    hook.host().is_claude().then_some(())?;
    exit_status(project, hook, profile)
        .or_else(|| transcript(project, hook, profile))
        .or_else(|| file_before_write(hook, profile))
        .or_else(|| only_stderr(hook, profile))
}

/// A command's two streams both arrive in `stdout`.
fn only_stderr(hook: &Hook, profile: &Profile) -> Option<Finding> {
    let probe = profile
        .baselines()
        .iter()
        .find(|probe| probe.payload.command().is_some() && hook.event.is("PostToolUse"))?;
    let reading = |field: &str| {
        profile.steps().find(|step| matches!(&step.act, Act::Field { path, .. } if path == field))
    };
    let step = reading("tool_response.stderr").filter(|step| !step.loc.file.text.contains("stdout"))?;
    let message = "`tool_response.stderr` is empty, since a command's errors arrive in `stdout`, so the hook sees nothing there";
    Some(Finding::warning(&step.loc, message).help("Read `tool_response.stdout`.").shown_by(&probe.payload))
}

/// A scan for secrets reads the file from disk, where the new text has not yet arrived.
fn file_before_write(hook: &Hook, profile: &Profile) -> Option<Finding> {
    let reads_text = |step: &Step| matches!(&step.act, Act::Field { path, .. } if path.ends_with(".content") || path.ends_with(".new_string"));
    let is_for_writes_only =
        |probe: &Probe| matches!(probe.payload.tool(), Some("Write" | "Edit" | "NotebookEdit"));
    if !hook.event.gates_tool()
        || !profile.baselines().iter().all(is_for_writes_only)
        || profile.steps().any(reads_text)
    {
        return None;
    }
    profile.witnesses.iter().find_map(|witness| {
        let target = Source::File(witness.payload.path()?.into());
        let said = witness.outcome().said().to_lowercase();
        ["secret", "credential", "api key", "access key"].iter().find(|word| said.contains(*word))?;
        let scan = witness.outcome().trace.choices.iter().rfind(|choice| {
            choice.answer && matches!(choice.claim, Claim::Fits(..)) && choice.sources.contains(&target)
        })?;
        let message = "the guard scans the file on disk before the call has run, so it never sees the text that is being written";
        let help = "Scan `tool_input.content` for Write, and `tool_input.new_string` for Edit.";
        Some(Finding::warning(&scan.loc, message).help(help).shown_by(&plainly(&witness.payload)))
    })
}

fn steps(answer: &HookResult) -> impl Iterator<Item = &Step> {
    answer.outcomes.iter().flat_map(|outcome| &outcome.trace.steps)
}

fn is_effect(step: &&Step) -> bool {
    matches!(step.act, Act::Write { .. } | Act::Call { .. } | Act::Print { .. })
}

/// The response to a shell command has no exit status.
fn exit_status(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let mut reads = profile
        .outcomes()
        .flat_map(|(payload, outcome)| outcome.trace.steps.iter().map(move |step| (payload, step)));
    let (step, path) = reads.find_map(|(payload, step)| {
        let Act::Field { path, present: false } = &step.act else { return None };
        let (holder, name) = path.split_once('.').filter(|_| payload.command().is_some())?;
        ["tool_response", "tool_result", "tool_output"].contains(&holder).then_some(())?;
        let is_status = STATUS_FIELDS.contains(&name.replace('_', "").to_lowercase().as_str());
        (is_status && payload.builtin()?.responds_with(name) == Some(false)).then_some((step, path))
    })?;
    let also_on_failure =
        |other: &Hook| other.event.is("PostToolUseFailure") && other.label() == hook.label();
    if project.settings.hooks.iter().any(also_on_failure) || profile.gap().is_some() {
        return None;
    }
    let reached: FxHashSet<&Loc> = profile.steps().filter(is_effect).map(|step| &step.loc).collect();
    let reads_it = |answer: &HookResult| steps(answer).any(|own| own.loc == step.loc);
    let mut calls =
        profile.probes.iter().filter(|probe| reads_it(&probe.answer)).take(4).map(|probe| &probe.payload);
    let (payload, missed) = calls.find_map(|payload| {
        [0, 1].into_iter().find_map(|status| {
            let given =
                project.run_in(hook, &payload.with(path, status), &World::past_launch_faults(), Mode::Lean);
            let missed = steps(&given).filter(is_effect).find(|step| !reached.contains(&step.loc))?;
            Some((payload, missed.loc.clone()))
        })
    })?;
    let message =
        format!("a command's response has no `{path}`, so what the hook does with a status never happens");
    let help = "PostToolUse follows a command that succeeded. One that fails goes to PostToolUseFailure, \
                whose `error` starts with `Exit code N`.";
    Some(Finding::warning(&step.loc, message).related(&missed, "never reached").help(help).shown_by(payload))
}

/// The hook gets something out of a transcript only if that has another shape than the real one.
fn transcript(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let (payload, read) = profile.outcomes().find_map(|(payload, outcome)| {
        let file = paths::text(payload.transcript_path()?);
        Some((payload, outcome.last(|act| matches!(act, Act::Read { path } if *path == file))?))
    })?;
    let run = |text: String| with_transcript(project, hook, payload, text);
    let real = run(host::transcript(PLANTED))?;
    let is_parse_error = |step: &Step| matches!(step.act, Act::Raise { deliberate: false, .. });
    if real.gap.is_some() || steps(&real).any(|step| holds_planted(&step.act)) {
        return None;
    }
    let flat = [
        json!({"role": "user", "content": PLANTED}),
        json!({"type": "tool_use", "tool_name": "Bash", "name": "Bash", "tool_input": {"command": PLANTED}, "input": {"command": PLANTED}}),
        json!({"role": "assistant", "content": PLANTED}),
    ];
    let lines: String = flat.iter().map(|line| format!("{line}\n")).collect();
    let reached: FxHashSet<&Loc> = steps(&real).map(|step| &step.loc).collect();
    let gains = |text: String| {
        run(text).is_some_and(|other| {
            steps(&other).any(|step| {
                holds_planted(&step.act)
                    || (matches!(step.act, Act::Write { .. }) && !reached.contains(&step.loc))
            })
        })
    };
    let fault = if steps(&real).any(is_parse_error) && gains(Value::from(flat.to_vec()).to_string()) {
        "the transcript is one JSON object a line, not one JSON list"
    } else if gains(lines) {
        "no line of the transcript has `role`, `content` or a tool at its top level"
    } else {
        return None;
    };
    let help = "Parse each line, and read `message.role` and `message.content`. The assistant's content is a list \
                of blocks, and a tool call is a block of the type `tool_use`.";
    Some(
        Finding::warning(&read.loc, format!("{fault}, so the hook finds nothing in it"))
            .help(help)
            .shown_by(payload),
    )
}

fn with_transcript(
    project: &Project,
    hook: &Hook,
    payload: &Payload,
    text: String,
) -> Option<std::sync::Arc<HookResult>> {
    let world =
        World { files: vec![(payload.transcript_path()?.to_owned(), text)], ..World::past_launch_faults() };
    Some(project.run_in(hook, payload, &world, Mode::Lean))
}

/// The text of a message is tested or passed on. A whole line of JSON is not yet that.
fn holds_planted(act: &Act) -> bool {
    let holds = |text: &str| text.contains(PLANTED) && !text.trim_start().starts_with(['{', '[']);
    match act {
        Act::Test { subject, .. } => holds(subject),
        Act::Print { text, .. } => holds(text),
        Act::Call { argv, .. } => argv.iter().any(|word| holds(word)),
        _ => false,
    }
}
