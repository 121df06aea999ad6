//! A reason or reminder is printed where nobody sees it.

use std::sync::LazyLock;

use crate::decide::Outcome;
use crate::host::{Basis, Block, Flaw, FlawKind, Host, Payload, Verdict};
use crate::interpreter::{Act, Choice, Claim, Phrase, Stream, Trace, is_hole};
use crate::policy::Severity;
use crate::probe::{Profile, intent, wording};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::paths;

pub const RULE: Rule = rule!("lost-message", check);

#[derive(serde::Deserialize)]
struct Runs {
    on_stdout: Vec<String>,
}

static RUNS: LazyLock<Runs> = LazyLock::new(|| table!("catalog/runs"));

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(|_, hook, profile| {
        let is_heard = profile.outcomes().any(|(_, outcome)| outcome.reading.basis != Basis::Nothing);
        let outcomes = profile.outcomes().filter(|(_, outcome)| outcome.is_real());
        let found = outcomes.filter_map(|(payload, outcome)| match &outcome.reading.flaw {
            Some(flaw) => beside_refusal(payload, outcome, flaw),
            None => reason(payload, outcome)
                .or_else(|| checker_on_stdout(payload, outcome))
                .or_else(|| for_user_only(payload, outcome))
                .or_else(|| reminder(hook, profile, payload, outcome))
                .or_else(|| unread_key(payload, outcome))
                .or_else(|| complaints(hook, payload, outcome).filter(|_| !is_heard)),
        });
        found.reduce(|worst, next| if next.severity > worst.severity { next } else { worst })
    })
}

/// The refusal stands, so `invalid-output` has nothing to say of it.
fn beside_refusal(payload: &Payload, outcome: &Outcome, flaw: &Flaw) -> Option<Finding> {
    let step =
        outcome.printed(Stream::Stdout).filter(|_| outcome.refuses() && flaw.kind == FlawKind::Ignored)?;
    let message = format!("a part of the refusal reaches nobody: {}", Outcome::show(&flaw.why));
    Some(Finding::note(&step.loc, message).help("Put that text in the refusal's reason.").shown_by(payload))
}

/// Exit 2 passes stderr on, and nothing else.
fn reason(payload: &Payload, outcome: &Outcome) -> Option<Finding> {
    if outcome.reading.basis != Basis::Exit2 || !outcome.reading.reason.is_empty() {
        return None;
    }
    if payload.host() == Host::Copilot {
        let step = outcome.printed(Stream::Stderr).or(outcome.printed(Stream::Stdout))?;
        let message = format!(
            "the reason for the block, {}, is not shown to the model after a status other than 0",
            describe::said(payload, outcome.said())
        );
        return Some(Finding::note(&step.loc, message).help(payload.event.how_to_refuse()).shown_by(payload));
    }
    let calls_out = outcome.acts().any(|act| matches!(act, Act::Call { .. }));
    let finding = match outcome.printed(Stream::Stdout) {
        Some(step) if outcome.trace.stdout.chars().any(|c| c.is_alphanumeric() && !is_hole(c)) => {
            let message = format!(
                "the reason for the block, {}, goes to stdout, and after exit 2 the model sees only stderr",
                describe::said(payload, &outcome.trace.stdout)
            );
            Finding::warning(&step.loc, message)
                .help("Print it on stderr: `>&2`, `file=sys.stderr`, `console.error`.")
        }
        // A checker's own complaints may be on stderr.
        _ if calls_out || !outcome.trace.stdout.is_empty() => return None,
        _ => Finding::note(
            outcome.decided_at()?,
            "the hook blocks without a reason, so the model can only guess and try again",
        )
        .help("Print the reason on stderr, and do not redirect it."),
    };
    Some(finding.shown_by(payload))
}

/// A gate exits 2 when its checker fails, and what the checker has found is on stdout.
fn checker_on_stdout(payload: &Payload, outcome: &Outcome) -> Option<Finding> {
    let Trace { stdout, stderr, holes, .. } = &outcome.trace;
    if outcome.reading.basis != Basis::Exit2 || !payload.host().is_claude() || stderr.contains(is_hole) {
        return None;
    }
    let failed = outcome.failed_call()?;
    let call = failed.subject.call()?;
    let checker = call
        .line
        .text
        .split(' ')
        .map(|word| paths::name(word.as_ref()))
        .find(|word| RUNS.on_stdout.iter().any(|own| own == word))?;
    let is_printed =
        stdout.chars().filter(|c| is_hole(*c)).any(|c| holes.phrase(&c.to_string()).call() == Some(call));
    // A message of the hook's own may be all that it means to say.
    let is_relied_on = stderr.trim().is_empty() || is_printed && stderr.to_lowercase().contains("above");
    let message = format!(
        "`{checker}` prints what it finds on stdout, and after exit 2 the model sees only stderr, so it is not told what to mend"
    );
    let finding =
        Finding::new(if is_relied_on { Severity::Warning } else { Severity::Note }, &failed.loc, message);
    (is_printed || is_relied_on)
        .then(|| finding.help("Send its output to stderr, as with `>&2`.").shown_by(payload))
}

/// Text for the model stands under a key that only the user is shown.
fn for_user_only(payload: &Payload, outcome: &Outcome) -> Option<Finding> {
    let reading = &outcome.reading;
    if !payload.host().is_claude()
        || !reading.reason.is_empty()
        || reading.context.is_some()
        || reading.ends_turn
    {
        return None;
    }
    let answer: serde_json::Value = serde_json::from_str(&outcome.trace.stdout).ok()?;
    let keys = ["systemMessage", "stopReason"].into_iter().take(if outcome.refuses() { 2 } else { 1 });
    let (key, text) = keys.filter_map(|key| Some((key, answer[key].as_str()?))).next()?;
    let has_channel = payload.event.output.iter().any(|own| own == "additionalContext");
    let (severity, help) = match outcome.verdict() {
        Verdict::Block if payload.event.name != "UserPromptSubmit" => (
            if payload.event.block == Block::Continues { Severity::Warning } else { Severity::Note },
            "Give it as the refusal's reason.",
        ),
        Verdict::Pass
            if has_channel && payload.event.block != Block::Continues && wording::addresses_model(text) =>
        {
            (Severity::Warning, "Print it as `hookSpecificOutput.additionalContext`.")
        }
        _ => return None,
    };
    let message = format!("{} is in `{key}`, which never reaches the model", describe::said(payload, text));
    Some(Finding::new(severity, &outcome.printed(Stream::Stdout)?.loc, message).help(help).shown_by(payload))
}

/// All that it prints is JSON with one sentence, under a key that the host does not read.
fn unread_key(payload: &Payload, outcome: &Outcome) -> Option<Finding> {
    let reading = &outcome.reading;
    let is_heard =
        reading.context.is_some() || reading.system_message.is_some() || !reading.reason.is_empty();
    if is_heard
        || outcome.status() != Some(0)
        || outcome.verdict() != Verdict::Pass
        || !payload.host().is_claude()
    {
        return None;
    }
    let mut object: serde_json::Map<_, _> = serde_json::from_str(&outcome.trace.stdout).ok()?;
    if let Some(inner) = object.get("hookSpecificOutput").and_then(|inner| inner.as_object()) {
        let is_unread = |key: &String| key != "hookEventName" && !payload.event.output.contains(key);
        let unread = inner.iter().filter(|(key, _)| is_unread(key));
        object = unread.map(|(key, value)| (format!("hookSpecificOutput.{key}"), value.clone())).collect();
    }
    let (key, text) = object.iter().next().filter(|(key, _)| {
        object.len() == 1 && (*key == "reason" || !crate::host::ANSWER_KEYS.contains(&key.as_str()))
    })?;
    let text = text.as_str().filter(|text| text.split_whitespace().count() > 3)?;
    let message = format!(
        "{} reaches nobody: the host does not read {}",
        describe::said(payload, text),
        describe::code(key)
    );
    let help = "Print it as `hookSpecificOutput.additionalContext` for the model, or `systemMessage` for the user, alone on stdout.";
    Some(Finding::note(&outcome.printed(Stream::Stdout)?.loc, message).help(help).shown_by(payload))
}

/// After an edit the hook prints what a checker says of the file, and exits 0.
fn complaints(hook: &Hook, payload: &Payload, outcome: &Outcome) -> Option<Finding> {
    const MENDS: [&str; 4] = ["--fix", "--write", "format", "fmt"];
    let is_plain = outcome.status() == Some(0) && outcome.reading.basis == Basis::Nothing;
    (is_plain
        && payload.path().is_some()
        && hook.host().is_claude()
        && hook.event.is("PostToolUse")
        && !hook.background)
        .then_some(())?;
    let printed = outcome.trace.stdout.chars().chain(outcome.trace.stderr.chars()).filter(|c| is_hole(*c));
    let printed: Vec<Phrase> = printed.map(|c| outcome.trace.holes.phrase(&c.to_string())).collect();
    let call = printed.iter().filter_map(Phrase::call).find(|call| {
        let words = || call.line.text.split(' ').filter(|word| !word.contains('/'));
        let has_passed = |choice: &Choice| {
            choice.claim == Claim::Succeeds && choice.answer && choice.subject.call() == Some(call)
        };
        words().any(wording::names_check)
            && !words().any(|word| MENDS.contains(&word))
            && !outcome.trace.choices.iter().any(has_passed)
    })?;
    let message = format!(
        "what {} finds reaches neither the model nor the user, since the hook exits 0",
        describe::code(&Outcome::show(
            &call.line.text.replace(&format!("{}/", paths::text(payload.cwd())), "")
        ))
    );
    let step = outcome.last(
        |act| matches!(act, Act::Call { argv, .. } if argv.iter().any(|word| wording::names_check(word))),
    )?;
    let help = "When it fails, print its output on stderr and exit with 2.";
    Some(Finding::note(&step.loc, message).help(help).shown_by(payload))
}

/// After exit 0, plain text reaches only the debug log at most events.
fn reminder(hook: &Hook, profile: &Profile, payload: &Payload, outcome: &Outcome) -> Option<Finding> {
    let reading = &outcome.reading;
    // At an event that the model hears nothing from, a hook has no better channel to choose.
    let has_channel =
        hook.event.block != Block::Nothing || hook.event.context || hook.event.is("SubagentStart");
    let delivered =
        reading.context.is_some() || reading.system_message.is_some() || !reading.verdict.lets_through();
    // Where the others send plain text is not known.
    if !matches!(hook.host(), Host::Claude | Host::Codex)
        || outcome.status() != Some(0)
        || delivered
        || !has_channel
        || hook.background
        || hook.event.is("PreCompact")
    {
        return None;
    }
    // What a hook says of its own troubles is for whoever reads the log.
    if outcome.acts().any(|act| matches!(act, Act::Caught | Act::Exit { status: 2 })) {
        return None;
    }
    // A refusal that comes to nothing is `cannot-block`'s.
    if intent(payload, outcome).is_some_and(|own| super::cannot_block::is_meant(profile, &own)) {
        return None;
    }
    let lost = outcome.trace.steps.iter().filter_map(|step| {
        let Act::Print { text, .. } = &step.act else { return None };
        // JSON is read as such unless a program before it has printed too, which we cannot know.
        let may_be_read = text.starts_with('{') && outcome.trace.stdout.contains(is_hole);
        let on_stdout =
            reading.basis != Basis::Json && !may_be_read && outcome.trace.stdout.contains(text.trim());
        let stream = if on_stdout {
            Stream::Stdout
        } else {
            outcome.trace.stderr.contains(text.trim()).then_some(Stream::Stderr)?
        };
        (wording::instructs(text) || wording::warns(text)).then_some((step, stream, text))
    });
    let (step, stream, text) = lost.min_by_key(|(.., text)| !wording::instructs(text))?;
    let troubled = wording::reports_trouble(&outcome.trace.stderr) || wording::reports_trouble(text);
    let fate = if hook.host().is_claude() { "goes to the debug log" } else { "is not passed on" };
    let name = if stream == Stream::Stdout { "plain stdout" } else { "stderr" };
    let message = format!(
        "{} reaches neither the model nor the user: at {}, {name} with exit 0 {fate}",
        describe::said(payload, text),
        hook.event
    );
    let help = match hook.event.block {
        _ if hook.event.context => "Print it on stdout, which this event passes to the model.",
        // To block on every path would keep the agent from ever finishing.
        Block::Continues if outcome.trace.choices.is_empty() => {
            "Print `{\"systemMessage\": …}` for the user."
        }
        Block::Continues => {
            "Print `{\"systemMessage\": …}` for the user, or `{\"decision\": \"block\", \"reason\": …}` for the model."
        }
        _ => {
            "Print JSON with `hookSpecificOutput.additionalContext` for the model, or `systemMessage` for the user."
        }
    };
    let severity = if wording::instructs(text) && !troubled { Severity::Warning } else { Severity::Note };
    Some(Finding::new(severity, &step.loc, message).help(help).shown_by(payload))
}
