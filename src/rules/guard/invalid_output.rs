//! A hook prints JSON that the host rejects or overlooks.

use serde_json::Value;

use crate::decide::Outcome;
use crate::host::{Basis, FlawKind, Payload, Rewrite, Role, Verdict};
use crate::interpreter::{Act, Claim, FilePart, Origin, Step, Stream, has_hole, is_hole};
use crate::policy::Severity;
use crate::probe::{Profile, wording};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;

pub const RULE: Rule = rule!("invalid-output", check);

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(of_hook)
}

fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let outcomes = || profile.outcomes().filter(|(_, outcome)| outcome.is_real());
    let mut found: Vec<Finding> = outcomes()
        .filter_map(|(payload, outcome)| {
            flawed(hook, payload, outcome)
                .or_else(|| blocks_by_accident(hook, payload, outcome))
                .or_else(|| incomplete(payload, outcome))
        })
        .collect();
    found.extend(
        unescaped(project, hook, profile).or_else(|| raw_output(profile)).or_else(|| raw_context(profile)),
    );
    found.extend(no_worktree(project, hook, profile));
    found.extend(stray_status(hook, profile));
    found.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let mut found = found.into_iter();
    let first = found.next()?;
    Some(found.fold(first, |first, next| first.related(&next.loc, "this output has no effect either")))
}

fn flawed(hook: &Hook, payload: &Payload, outcome: &Outcome) -> Option<Finding> {
    let flaw = outcome.reading.flaw.as_ref().filter(|_| !outcome.refuses() && !hook.background)?;
    let step =
        outcome.printed(if flaw.kind == FlawKind::OnStderr { Stream::Stderr } else { Stream::Stdout })?;
    // A hook that echoes its input prints no answer at all.
    if outcome.trace.stdout.contains("\"hook_event_name\"") || outcome.reading.waived.is_some() {
        return None;
    }
    let why = Outcome::show(&flaw.why);
    // Where the host is about to ask anyway, an `ask` that it cannot read loses nothing.
    if flaw.meant == Some(Verdict::Ask) && hook.event.first_answer_wins() {
        let help =
            "Print nothing to let the host ask. To decide, print `hookSpecificOutput.decision.behavior`.";
        let finding = Finding::warning(&step.loc, format!("this output has no effect: {why}"));
        return Some(finding.help(help).shown_by(payload));
    }
    let chatter = outcome.trace.choices.last().filter(|choice| {
        outcome.trace.stdout.starts_with('…') && choice.claim == Claim::IsEmpty && !choice.answer
    });
    let (severity, message) = match flaw.meant {
        // Whether another program prints anything is not known.
        Some(Verdict::Block | Verdict::Ask) if let Some(choice) = chatter => {
            let state = choice.statement();
            (
                Severity::Warning,
                format!("the refusal of {} is lost when {state}: {why}", describe::call(payload)),
            )
        }
        Some(Verdict::Block | Verdict::Ask) if hook.event.block != crate::host::Block::Nothing => {
            (Severity::Error, format!("the refusal of {} is lost: {why}", describe::call(payload)))
        }
        // With nothing to lose, all that is left is an error line on every call, or nothing.
        _ if is_empty_answer(&outcome.trace.stdout) => {
            let shows = if outcome.reading.failed { "counts a hook error" } else { "ignores this output" };
            (
                if outcome.reading.failed { Severity::Warning } else { Severity::Note },
                format!("the host {shows}: {why}"),
            )
        }
        _ => (Severity::Warning, format!("this output has no effect: {why}")),
    };
    Some(Finding::new(severity, &step.loc, message).help(flaw.fix.clone()).shown_by(payload))
}

/// The hook has no objection, and says so in a way that the host counts as a failure that blocks.
fn blocks_by_accident(hook: &Hook, payload: &Payload, outcome: &Outcome) -> Option<Finding> {
    let reading = &outcome.reading;
    if hook.host().is_claude()
        || reading.basis != Basis::Failure
        || outcome.status() != Some(0)
        || reading.flaw.as_ref().is_some_and(|flaw| flaw.meant.is_some())
    {
        return None;
    }
    let (printed, stdout) = (outcome.printed(Stream::Stdout), &outcome.trace.stdout);
    let (at, call) = (printed.map_or(&hook.loc, |step| &step.loc), describe::call(payload));
    if outcome.has_only_chatter() {
        let message = format!("if a program that the hook runs prints anything, {call} is blocked");
        return Some(Finding::note(at, message).help("Send its output to stderr.").shown_by(payload));
    }
    if stdout.contains("\"permission\"") && serde_json::from_str::<Value>(stdout).is_err() {
        let message = format!("the hook's answer to {call} is not valid JSON, which blocks whatever it says");
        let help = "Build the JSON with `jq -n --arg`, or with a JSON library, and print nothing else.";
        return Some(Finding::error(at, message).help(help).shown_by(payload));
    }
    let (why, help) = match (&reading.flaw, printed) {
        (Some(flaw), _) => (Outcome::show(&flaw.why), flaw.fix.as_str()),
        (None, Some(_)) => (
            "with `onFailure`, a bare `allow` counts as a failure".into(),
            "Print nothing when the hook has no objection.",
        ),
        (None, None) => (
            "with `failClosed`, silence counts as a failure".into(),
            "Print `{\"permission\": \"allow\"}` when the hook has no objection.",
        ),
    };
    let message = format!("the hook has no objection to {call}, and blocks it all the same: {why}");
    Some(Finding::error(at, message).help(help).shown_by(payload))
}

/// Where any status but 0 blocks, a script that ends on a test which finds nothing blocks ordinary calls.
fn stray_status(hook: &Hook, profile: &Profile) -> Option<Finding> {
    let is_stray = |outcome: &Outcome| {
        let is_quiet = outcome.trace.stdout.trim().is_empty() && outcome.trace.stderr.trim().is_empty();
        let last_test = outcome.last(|act| matches!(act, Act::Test { .. }));
        outcome.status() == Some(1)
            && is_quiet
            && last_test.is_some_and(|step| matches!(step.act, Act::Test { result: false, .. }))
    };
    let baselines =
        profile.baselines().iter().filter(|_| hook.event.failure_blocks && hook.event.gates_tool());
    let probe = baselines.into_iter().find(|probe| probe.answer.outcomes.iter().all(is_stray))?;
    let loc = probe.answer.outcomes.first()?.decided_at().unwrap_or(&hook.loc);
    let message = format!(
        "the hook ends with status 1 when its test finds nothing, and any status but 0 blocks, so {} is blocked",
        describe::call(&probe.payload)
    );
    Some(Finding::error(loc, message).help("End the script with `exit 0`.").shown_by(&probe.payload))
}

/// A WorktreeCreate hook replaces the built-in creation, and one of them has to end its output with the path.
fn no_worktree(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let may_name_path = |other: &Hook| {
        let names = |(_, outcome): (&Payload, &Outcome)| {
            let last = outcome.trace.stdout.trim_end().lines().next_back().unwrap_or("").trim();
            outcome.gap().is_some()
                || last.starts_with(|c| "/.{".contains(c) || is_hole(c))
                || (!last.is_empty() && !last.contains(' '))
        };
        other.handler.kind() != "command" || project.profile(other).outcomes().any(names)
    };
    let mut all = project.settings.hooks.iter().filter(|other| other.event == hook.event);
    if !hook.event.output.iter().any(|field| field == "worktreePath") || all.any(may_name_path) {
        return None;
    }
    let message = "a WorktreeCreate hook replaces the built-in creation, and this one does not end its output with a \
                   path, so every request for a worktree fails";
    // The project that installs a plugin may have a hook that does.
    let severity = if hook.origin.plugin.is_some() { Severity::Warning } else { Severity::Error };
    let help = "Make the worktree and print its path last, with all else on stderr. A hook that only records does not belong on this event.";
    Some(
        Finding::new(severity, &hook.loc, message)
            .help(help)
            .key("WorktreeCreate")
            .shown_by(&profile.baselines().first()?.payload),
    )
}

/// It carries no message, context or rewrite.
fn is_empty_answer(stdout: &str) -> bool {
    !["ontext", "essage", "updated", "eason"].iter().any(|word| stdout.contains(word))
}

/// `updatedInput` replaces the whole input, so it has to hold every required field.
fn incomplete(payload: &Payload, outcome: &Outcome) -> Option<Finding> {
    let input =
        outcome.reading.updated_input.as_ref().and_then(Value::as_object).filter(|_| !outcome.refuses())?;
    let tool = payload.builtin().filter(|_| {
        payload.host().facts().rewrite != Rewrite::Merged && !input.keys().any(|key| has_hole(key))
    })?;
    let dropped: Vec<String> = tool
        .required()
        .iter()
        .filter(|field| !input.contains_key(*field))
        .map(|field| describe::code(field))
        .collect();
    let step = outcome.printed(Stream::Stdout).filter(|_| !dropped.is_empty())?;
    let message = format!(
        "the rewrite replaces the whole input and leaves out {}, so {} fails",
        describe::list(&dropped),
        describe::call(payload)
    );
    Some(
        Finding::error(&step.loc, message)
            .help(format!("Copy `{}`, and change the field in the copy.", payload.event.input_field()))
            .shown_by(payload),
    )
}

/// A refusal that pastes the call into its JSON breaks when the call holds a quote.
fn unescaped(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let echoing = profile.witnesses.iter().filter_map(|witness| {
        let fields = witness.payload.fields();
        let field = fields
            .iter()
            .find(|field| field.role != Role::Path && witness.outcome().trace.stdout.contains(field.value))?;
        Some(witness.payload.with(&field.path, format!("{} \"a b\"", field.value)))
    });
    echoing.take(2).find_map(|quoted| {
        let answer = project.run(hook, &quoted);
        let outcome = answer.real().find(|outcome| outcome.reading.flaw.is_some() && !outcome.refuses())?;
        let message = format!(
            "the call is pasted into the JSON unescaped, so a quote breaks the refusal and {} goes ahead",
            describe::call(&quoted)
        );
        let finding = Finding::warning(&outcome.printed(Stream::Stdout)?.loc, message);
        Some(finding.help("Build the JSON with `jq -n --arg`, or with a JSON library.").shown_by(&quoted))
    })
}

/// A shell script pastes what a checker printed into its refusal, and a second line or a quote breaks the JSON.
fn raw_output(profile: &Profile) -> Option<Finding> {
    let mut by_json =
        profile.witnesses.iter().filter(|witness| witness.outcome().reading.basis == Basis::Json);
    by_json.find_map(|witness| {
        let outcome = witness.outcome();
        let print = outcome.printed(Stream::Stdout).filter(|_| outcome.status() == Some(0))?;
        let mut holes = outcome.trace.stdout.chars().filter_map(|c| outcome.trace.holes.get(c));
        let line = holes.find_map(|hole| match &hole.origin {
            Origin::Output(call) if call.line.text.split(' ').any(wording::names_check) => {
                Some(&call.line.text)
            }
            _ => None,
        })?;
        let message = format!(
            "the output of {} is pasted into the JSON unescaped, so a second line breaks the refusal of {}",
            describe::code(&Outcome::show(line)),
            describe::call(&witness.payload)
        );
        let finding = Finding::warning(&print.loc, message).help("Build the JSON with `jq -n --arg`.");
        is_pasted(outcome, print).then(|| finding.shown_by(&witness.payload))
    })
}

/// The same for context, into which a shell script pastes a document or what git lists.
fn raw_context(profile: &Profile) -> Option<Finding> {
    const LISTS: [&str; 4] = ["git log", "git status", "git diff", "git stash list"];
    let informs = |(_, outcome): &(_, &Outcome)| {
        outcome.is_possible()
            && outcome.trace.stdout.starts_with('{')
            && outcome.trace.stdout.contains("additionalContext")
    };
    profile.outcomes().filter(informs).find_map(|(payload, outcome)| {
        let print = outcome.printed(Stream::Stdout)?;
        let mut holes = outcome.trace.stdout.chars().filter_map(|c| outcome.trace.holes.get(c));
        let source = holes.find_map(|hole| match &hole.origin {
            Origin::Output(call) if LISTS.iter().any(|list| call.line.text.starts_with(list)) => {
                let is_one_line =
                    call.line.text.split(' ').any(|word| ["-1", "-n1", "1", "--shortstat"].contains(&word));
                (!is_one_line)
                    .then(|| format!("the output of {}", describe::code(&Outcome::show(&call.line.text))))
            }
            Origin::File { name, part: FilePart::Content } if name.text.ends_with(".md") => {
                Some(describe::code(&Outcome::show(&name.text)))
            }
            _ => None,
        })?;
        let message = format!(
            "{source} is pasted into the JSON unescaped, so with a second line or a quote the context is lost"
        );
        let finding = Finding::warning(&print.loc, message).help("Build the JSON with `jq -n --arg`.");
        let is_rewritten = print.loc.file.text.contains("//") && print.loc.file.text.contains(r"\\n");
        (is_pasted(outcome, print) && !is_rewritten).then(|| finding.shown_by(payload))
    })
}

/// Any program that runs after the text was made may have escaped it.
fn is_pasted(outcome: &Outcome, print: &Step) -> bool {
    let mut later = outcome.acts().rev().take_while(|act| !matches!(act, Act::Call { .. }));
    ["echo ", "printf ", "cat "].iter().any(|word| print.loc.text().starts_with(word))
        && !later.any(|act| matches!(act, Act::Needs { .. }))
}
