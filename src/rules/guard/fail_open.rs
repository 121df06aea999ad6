//! A failure lets a guarded call through.

use std::collections::BTreeMap;

use crate::decide::{HTTP, MODEL, Outcome};
use crate::host::Block;
use crate::interpreter::{Act, Choice, Claim, Mode, Source, World, has_hole};
use crate::policy::Severity;
use crate::probe::{Direction, Failure, Fault, Profile, Witness, candidates};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::{Handler, Hook};
use crate::source::Loc;

pub const RULE: Rule = rule!("fail-open", check);

/// Nearly every guard needs one of these to read its input at all.
const RUNTIMES: [&str; 11] =
    ["jq", "python3", "python", "node", "uv", "bun", "npx", "tsx", "deno", "perl", "uvx"];
/// They only look at this machine, and seldom fail. That a Mac has no `timeout` is `platform-dependent`'s.
const LOCAL: [&str; 13] =
    ["timeout", "git", "jj", "find", "ls", "stat", "date", "ps", "pgrep", "lsof", "file", "tmux", "du"];

fn check(project: &Project) -> Vec<Finding> {
    let mut findings = project.each_hook(|project, hook, profile| {
        if !should_close(hook) {
            return Vec::new();
        }
        let matters = |fault: &Fault| {
            !lacks_runtime(fault)
                && fault.program().is_some_and(|name| project.wants_notes || !LOCAL.contains(&name))
        };
        let mut found = dependencies(hook, &open_under(project, hook, &matters));
        found.extend(early_exit(project, hook, profile).or_else(|| awkward_input(project, hook, profile)));
        if found.is_empty() && project.wants_notes {
            found.extend(catch_all(project, hook, profile));
        }
        found
    });
    let guards =
        project.starting_hooks().into_iter().filter(|hook| project.wants_notes && should_close(hook));
    findings.extend(missing_runtimes(
        &guards.flat_map(|hook| open_under(project, hook, &lacks_runtime)).collect::<Vec<_>>(),
    ));
    findings
}

/// A Stop gate should give way, and an advisory hook may.
fn should_close(hook: &Hook) -> bool {
    hook.event.block == Block::Prevents && !hook.background
}

fn lacks_runtime(fault: &Fault) -> bool {
    matches!(fault, Fault::Absent(name) if RUNTIMES.contains(&name.as_str()))
}

/// Those of the `wanted` faults that open the guard, unless that is a declared choice.
fn open_under(project: &Project, hook: &Hook, wanted: &dyn Fn(&Fault) -> bool) -> Vec<Failure> {
    let mut rows = project.failures_among(hook, wanted);
    rows.retain(|row| row.direction == Direction::Open && row.declared.is_none());
    rows
}

/// One note for the project, with every guard that it affects.
fn missing_runtimes(rows: &[Failure]) -> Option<Finding> {
    let first = rows.first()?;
    let mut names: Vec<String> =
        rows.iter().filter_map(|row| row.fault.program()).map(describe::code).collect();
    names.sort();
    names.dedup();
    let message =
        format!("on a machine without {}, a guard that needs it lets every call through", names.join(" or "));
    let program = first.fault.program()?;
    let refusal = match first.payload.host().is_claude() {
        true => "exit 2".to_owned(),
        false => format!("{{ echo 'No {program}.' >&2; exit 2; }}"),
    };
    let help = format!(
        "Test for it first and exit with 2, as in `command -v {program} >/dev/null || {refusal}`; or declare \
         the choice with a `hookproof: fail-open <reason>` comment."
    );
    let finding = Finding::note(&first.loc, message).help(help).shown_by(&first.payload).key("runtime");
    Some(
        rows.iter()
            .fold(finding, |finding, row| finding.related(&row.loc, format!("open when {}", row.fault))),
    )
}

/// One finding for each service or checker, on the worst way in which it can fail.
fn dependencies(hook: &Hook, rows: &[Failure]) -> Vec<Finding> {
    let mut worst: BTreeMap<&str, Finding> = BTreeMap::new();
    for row in rows {
        let Some((name, finding)) = row.fault.program().zip(dependency(hook, row)) else { continue };
        let better = |known: &Finding| {
            finding.severity > known.severity
                || (finding.severity == known.severity && matches!(row.fault, Fault::Failing(_)))
        };
        if worst.get(name).is_none_or(better) {
            worst.insert(name, finding.key(format!("{name} {}", hook.label())));
        }
    }
    // Of what is only worth a note, one is enough.
    let mut findings: Vec<Finding> = worst.into_values().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings.truncate(findings.iter().filter(|finding| finding.severity > Severity::Note).count().max(1));
    findings
}

fn dependency(hook: &Hook, row: &Failure) -> Option<Finding> {
    let name = row.fault.program()?;
    let named = row.module.clone().map(|module| match row.fault {
        Fault::Hanging(_) => Fault::Hanging(module),
        Fault::Garbled(_) => Fault::Garbled(module),
        _ => Fault::Failing(module),
    });
    let (call, fault) = (describe::call(&row.payload), named.as_ref().unwrap_or(&row.fault));
    let remote = matches!(hook.handler, Handler::Http(_) | Handler::Mcp);
    let local = LOCAL.contains(&name) || row.converts || name == MODEL || (remote && !reads_as_guard(hook));
    let field = hook.host().facts().fail_closed.as_ref().filter(|_| !hook.imported);
    let add_field = field
        .map_or("Give the call a limit below the hook's, and refuse when it runs out.".into(), |field| {
            format!("Add `{field}` to the handler.")
        });
    let outlast = format!(
        "Make `timeout` longer than the script's own limit{}.",
        field.map(|field| format!(", and add `{field}`")).unwrap_or_default()
    );
    let close = match &hook.handler {
        _ if remote && field.is_some() => add_field.as_str(),
        _ if remote => "Make the request from a command hook, which can refuse when it fails.",
        Handler::Prompt(_) | Handler::Agent(_) => {
            "Prompt and agent handlers always fail open: put a hard rule in a command hook."
        }
        _ if row.caught => {
            "Refuse in the handler, or declare the choice with a `hookproof: fail-open <reason>` comment. \
             The host does not see a swallowed error."
        }
        _ if !hook.host().is_claude() => {
            "Print a reason on stderr and exit with 2 when it fails, or declare the choice with a \
             `hookproof: fail-open <reason>` comment."
        }
        _ => {
            "Exit with 2 when it fails, or declare the choice with a `hookproof: fail-open <reason>` comment."
        }
    };
    let (severity, message, help) = match (fault, row.limit) {
        (Fault::Hanging(_), Some(limit)) if limit >= hook.timeout && !row.caught => (
            if LOCAL.contains(&name) { Severity::Note } else { Severity::Warning },
            format!(
                "the script gives `{name}` {limit} s and the host ends the hook after {} s, so when it is \
                 slow {call} goes ahead",
                hook.timeout
            ),
            outlast.as_str(),
        ),
        (Fault::Hanging(_), None) if !local && !remote => (
            Severity::Note,
            format!("when {fault} for {} s, the host ends the hook and {call} goes ahead", hook.timeout),
            add_field.as_str(),
        ),
        (Fault::Hanging(_), None) => return None,
        // A checker that succeeds has passed the call, whatever it prints.
        (Fault::Garbled(_), _) if !row.caught && name != HTTP => return None,
        _ => (
            if local || is_said_to_be_meant(&row.loc) { Severity::Note } else { Severity::Warning },
            format!("when {fault}, the guard lets {call} through"),
            close,
        ),
    };
    Some(Finding::new(severity, &row.loc, message).help(help).shown_by(&row.payload))
}

/// A comment beside it, or the head of the file, says that to fail open is intended, though not in the form that
/// declares it.
fn is_said_to_be_meant(loc: &Loc) -> bool {
    const HEAD: usize = 20;
    let says = |line: usize, words: &[&str]| {
        let text = loc.file.line_loc(line).text().to_lowercase().replace('-', " ");
        words.iter().any(|word| text.contains(word))
    };
    let fails_open = |line: usize| says(line, &["fail open", "fails open", "failing open"]);
    let is_meant = |line: usize| {
        fails_open(line) && says(line, &["intention", "deliberate", "on purpose", "by design"])
            || says(line, &["graceful degradation", "degrades gracefully", "degrade gracefully"])
    };
    let (line, last) = (loc.line(), loc.file.text.lines().count());
    (1..HEAD.min(line)).chain(line.saturating_sub(4).max(1)..=line).any(is_meant)
        || (line.saturating_sub(1).max(1)..=last.min(line + 1)).any(fails_open)
}

/// An http or mcp_tool handler may only be a logger. Its name and status line are all there is to go by.
fn reads_as_guard(hook: &Hook) -> bool {
    const LOGS: [&str; 9] =
        ["log", "telemetry", "metric", "event", "notif", "trace", "observ", "record", "track"];
    const GUARDS: [&str; 10] =
        ["polic", "authoriz", "approv", "deny", "guard", "gate", "check", "valid", "permi", "decid"];
    let text =
        format!("{} {}", hook.label(), hook.fields.node.text("statusMessage").unwrap_or("")).to_lowercase();
    GUARDS.iter().any(|word| text.contains(word)) || !LOGS.iter().any(|word| text.contains(word))
}

fn abort(outcome: &Outcome) -> Option<&Loc> {
    let step = outcome
        .trace
        .steps
        .get(outcome.deciding_step()?)
        .filter(|step| matches!(step.act, Act::Abort { .. }))?;
    (outcome.is_real() && outcome.verdict().lets_through()).then_some(&step.loc)
}

/// `set -e` ends the script before the test that would have refused.
fn early_exit(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    profile.outcomes().find_map(|(_, outcome)| abort(outcome))?;
    let plain_failure = |outcome: &Outcome| {
        // A file whose name comes from outside has most likely just been listed.
        let fails = |choice: &Choice| match choice.claim {
            Claim::Exists => choice
                .sources
                .iter()
                .any(|source| matches!(source, Source::File(path) if has_hole(&path.to_string_lossy()))),
            ref claim => *claim == Claim::Succeeds,
        };
        outcome.trace.choices.last().is_some_and(|choice| fails(choice) && !choice.answer)
    };
    let comes_before = |loc: &Loc, witness: &Witness| {
        witness.outcome().trace.steps.iter().any(|step| loc.contains(&step.loc))
    };
    let (payload, loc) = profile.witnesses.iter().take(12).find_map(|witness| {
        // The call itself in another state, or the part of it that meets the refusing test.
        let fields = witness.payload.fields();
        let bare = witness.trigger.iter().flat_map(|(_, pattern)| pattern.samples(1)).filter_map(|sample| {
            let field = fields.first().filter(|field| field.role == candidates::Role::Command)?;
            Some(witness.payload.with(&field.path, sample))
        });
        std::iter::once(witness.payload.clone()).chain(bare).find_map(|payload| {
            let answer = project.run_in(hook, &payload, &World::past_launch_faults(), Mode::Cover);
            let mut aborts =
                answer.outcomes.iter().filter(|outcome| !plain_failure(outcome)).filter_map(abort);
            let loc = aborts.find(|loc| comes_before(loc, witness))?.clone();
            Some((payload, loc))
        })
    })?;
    let message = format!(
        "`set -e` ends the script here when this finds nothing, before the check, so {} goes ahead",
        describe::call(&payload)
    );
    let finding = Finding::warning(&loc, message).help(match hook.host().is_claude() {
        true => "Add `|| true` to this command, and `trap 'exit 2' ERR` for the rest.",
        false => "Add `|| true` to this command, and `trap 'echo failed >&2; exit 2' ERR` for the rest.",
    });
    Some(finding.shown_by(&payload)).filter(|_| project.declared(hook, &[&loc], None).is_none())
}

/// A refused command goes through once an apostrophe makes the guard's tokeniser raise.
fn awkward_input(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let raises =
        |outcome: &Outcome| outcome.acts().any(|act| matches!(act, Act::Raise { deliberate: false, .. }));
    profile.awkward()?.answer.outcomes.iter().find(|outcome| raises(outcome))?;
    let witness = profile
        .witnesses
        .iter()
        .find(|witness| witness.payload.command().is_some() && witness.trigger.is_some())?;
    let witness = project.as_typed(hook, witness);
    let command = witness.payload.command()?;
    let [payload, plain] =
        ["it's", "it is"].map(|words| witness.payload.with_command(format!("{command} # {words} fine")));
    let answer = project.run(hook, &payload);
    let outcome = answer
        .real()
        .find(|outcome| raises(outcome) && outcome.reading.flaw.is_none())
        .filter(|_| answer.never_refuses() && project.run(hook, &plain).can_refuse())?;
    let raise = outcome.last(|act| matches!(act, Act::Raise { .. }))?;
    let loc = outcome.last(|act| matches!(act, Act::Caught)).map_or(&raise.loc, |handler| &handler.loc);
    let message = format!(
        "an unpaired quote makes the guard raise an exception, so {} goes ahead",
        describe::call(&payload)
    );
    let severity = if is_said_to_be_meant(loc) { Severity::Note } else { Severity::Warning };
    let finding = Finding::new(severity, loc, message).related(&raise.loc, "raised here").shown_by(&payload);
    Some(finding.help("Refuse what cannot be parsed, or test the raw command then."))
        .filter(|_| project.declared(hook, &[loc], None).is_none())
}

/// A handler for every exception stands round the checks, and lets the call through.
fn catch_all(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let guarded = |outcome: &Outcome| outcome.acts().any(|act| matches!(act, Act::Try));
    let (payload, _) =
        profile.outcomes().find(|(_, outcome)| guarded(outcome)).filter(|_| project.is_guard(hook))?;
    let payload = profile.witnesses.first().map_or(payload, |witness| &witness.payload);
    // Input of the wrong type stands for any exception that the checks themselves may raise.
    let odd = project.run_in(hook, &payload.with_input(1), &World::past_launch_faults(), Mode::Cover);
    let torn = project.run_in(
        hook,
        payload,
        &World { torn_input: true, ..World::past_launch_faults() },
        Mode::Cover,
    );
    let handler = odd
        .outcomes
        .iter()
        .chain(&torn.outcomes)
        .filter(|outcome| outcome.is_real() && outcome.verdict().lets_through())
        .find_map(|outcome| {
            let handler = &outcome.last(|act| matches!(act, Act::Caught))?.loc;
            let catches_all =
                outcome.trace.steps.iter().any(|step| matches!(step.act, Act::Try) && step.loc == *handler);
            (catches_all && outcome.reading.flaw.is_none()).then_some(handler)
        })?;
    let finding =
        Finding::note(handler, "this handler takes any exception of the guard, and lets the call through");
    let help = "Refuse here, or declare the choice with a `hookproof: fail-open <reason>` comment.";
    Some(finding.help(help)).filter(|_| project.declared(hook, &[handler], None).is_none())
}
