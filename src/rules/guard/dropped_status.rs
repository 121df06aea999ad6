//! For `cannot-block`: a gate runs a check, and loses its status before it tests that.

use crate::decide::Outcome;
use crate::host::{Block, Payload};
use crate::interpreter::{Act, Choice, Sides, Step, World};
use crate::probe::ledger::{Entry, Proof};
use crate::probe::{Profile, wording};
use crate::rules::{Finding, Project, describe};
use crate::settings::Hook;
use crate::source::Loc;

/// How far below a check its status is still tested, or its exception handled.
const LINES: usize = 12;
const TEST_IT: &str = "Test the command itself, as in `if ! out=$(…); then`.";

pub fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    if hook.event.block == Block::Nothing || hook.background {
        return None;
    }
    aborts_before_status(hook, profile).or_else(|| {
        let mut seen = Vec::new();
        profile.outcomes().filter(|(_, outcome)| outcome.is_possible()).find_map(|(payload, outcome)| {
            let mut steps = outcome.trace.steps.iter().enumerate();
            steps.find_map(|(at, call)| {
                let Act::Call { argv, .. } = &call.act else { return None };
                let is_check = argv.iter().any(|word| !word.contains('/') && wording::names_check(word));
                (is_check && !seen.contains(&&call.loc)).then(|| seen.push(&call.loc))?;
                (!is_heeded(profile, argv)).then_some(())?;
                let (refusal, cause, help) = in_shell(project, hook, profile, payload, outcome, at)
                    .or_else(|| never_raised(profile, &call.loc))?;
                let then = match hook.event.block {
                    Block::Feedback => "the agent never hears of it",
                    _ => describe::unguarded(hook),
                };
                let check = describe::code(
                    &Outcome::show(&argv.join(" ")).replace(&format!("{}/", payload.cwd().display()), ""),
                );
                let message = format!("when {check} fails, {cause}, so {then}");
                let finding = Finding::warning(&call.loc, message).related(&refusal, "never reached");
                Some(finding.help(help).shown_by(payload))
            })
        })
    })
}

/// The refusal that is missed, why, and the fix.
type Dropped = (Loc, &'static str, &'static str);

/// A test of the status goes one way on every path, and the other way refuses.
fn in_shell(
    project: &Project,
    hook: &Hook,
    profile: &Profile,
    payload: &Payload,
    outcome: &Outcome,
    at: usize,
) -> Option<Dropped> {
    let (call, later) = (&outcome.trace.steps[at].loc, &outcome.trace.steps[at + 1..]);
    let branches = || later.iter().filter(|step| matches!(step.act, Act::Branch { .. }));
    let test = branches().find(|step| tests_status(&step.loc, call))?;
    // The operands of `a || b` come before the whole.
    let test = branches()
        .skip_while(|step| !std::ptr::eq(*step, test))
        .take_while(|step| step.loc.contains(&test.loc))
        .last()?;
    let between = call.file.text.get(call.span.range().start..test.loc.span.range().end)?;
    let own = between.split("$?").next()?.replace("||", "or");
    let is_aborted = |step: &Step| matches!(step.act, Act::Abort { .. }) && step.loc.contains(call);
    let (cause, help) = match () {
        () if profile.steps().any(is_aborted) => ("`set -e` ends the script before it tests `$?`", TEST_IT),
        () if own.lines().next()?.contains('|') => (
            "the status that is tested is that of the pipe's last command",
            "Put `set -o pipefail` before it.",
        ),
        () if ["local ", "export ", "declare ", "readonly "]
            .iter()
            .any(|word| call.line_text().contains(word)) =>
        {
            (
                "the status that is tested is that of the declaration",
                "Declare the variable on one line, and assign it on the next.",
            )
        }
        () if is_only_overwritten(between) => ("`$?` has become the status of the command after it", TEST_IT),
        () => return None,
    };
    let goes_otherwise =
        |step: &Step| step.loc == test.loc && matches!(step.act, Act::Branch { .. }) && step.act != test.act;
    if profile.steps().any(goes_otherwise) || profile.has_too_many_paths {
        return None;
    }
    let survey = project.runner.survey(hook, payload, &World::past_launch_faults(), &Sides::default());
    let is_behind = |outcome: &&Outcome| {
        let mut forced =
            outcome.trace.steps.iter().filter(|step| matches!(step.act, Act::Branch { forced: true, .. }));
        outcome.refuses() && forced.next().is_some_and(|step| test.loc.contains(&step.loc))
    };
    Some((survey.outcomes.iter().find(is_behind)?.decided_at()?.clone(), cause, help))
}

/// Between the check and `$?` stands nothing whose own status anyone would test.
fn is_only_overwritten(between: &str) -> bool {
    let mut lines = between.lines().skip(1).map(str::trim).take_while(|line| !line.contains("$?"));
    lines.all(|line| line.is_empty() || ["#", "echo ", "printf "].iter().any(|start| line.starts_with(start)))
}

/// Some path refuses for what the check printed or returned.
fn is_heeded(profile: &Profile, argv: &[String]) -> bool {
    let is_about_it = |choice: &Choice| {
        choice.subject.call().zip(argv.first()).is_some_and(|(own, program)| own.line.text.contains(program))
    };
    profile.outcomes().any(|(_, outcome)| outcome.refuses() && outcome.trace.choices.iter().any(is_about_it))
}

/// The condition is the pipe that has the call, or reads `$?`, perhaps by way of a variable.
fn tests_status(condition: &Loc, call: &Loc) -> bool {
    let is_near = condition.path() == call.path() && condition.line() <= call.line() + LINES;
    let Some(between) =
        call.file.text.get(call.span.range().end..condition.span.range().end).filter(|_| is_near)
    else {
        return false;
    };
    if condition.contains(call) {
        return between.replace("||", "").contains('|');
    }
    let before = between.split("$?").next().filter(|before| before.len() < between.len());
    let saved = before.and_then(|before| before.strip_suffix('=')?.rsplit([' ', '\n', '\t', ';']).next());
    match saved {
        Some(name) => condition.text().contains(name),
        None => before.is_some() && between.matches("$?").count() == 1 && condition.text().contains("$?"),
    }
}

/// The refusal is in the handler of an exception, and nothing on any path looks at what the check did.
fn never_raised(profile: &Profile, call: &Loc) -> Option<Dropped> {
    let handles = |(entry, proof): &(&Entry, &Proof)| {
        matches!(proof, Proof::OnError)
            && entry.loc.path() == call.path()
            && (call.line()..=call.line() + LINES).contains(&entry.loc.line())
    };
    let (entry, _) = profile.ledger.dead().find(handles)?;
    // A handler for a timeout or a missing program is not meant for a check that fails.
    let handler = call.file.text.get(call.span.range().end..entry.loc.span.range().end)?;
    let is_for_failure = handler.contains("CalledProcessError")
        || handler.contains("catch") && handler.to_lowercase().contains("fail");
    let mut choices = profile.outcomes().flat_map(|(_, outcome)| &outcome.trace.choices);
    if !is_for_failure
        || choices.any(|choice| choice.loc.path() == call.path() && choice.loc.line() >= call.line())
    {
        return None;
    }
    let help =
        "Test its status, or have it raise: `check=True`, or `execSync` with no pipe after the command.";
    Some((entry.loc.clone(), "no exception is raised for the handler that refuses", help))
}

/// Under `set -e`, a command that fails ends the script before the next line can test `$?` and refuse.
fn aborts_before_status(hook: &Hook, profile: &Profile) -> Option<Finding> {
    profile.outcomes().filter(|(_, outcome)| outcome.is_real() && !outcome.refuses()).find_map(
        |(payload, outcome)| {
            let step = outcome.last(|act| matches!(act, Act::Abort { .. }))?;
            let Act::Abort { status } = step.act else { return None };
            let rest = step.loc.file.text.get(step.loc.span.range().end..)?;
            let mut statements = rest.split(['\n', ';']).skip(1).map(str::trim);
            statements
                .find(|next| !next.is_empty() && !next.starts_with('#'))
                .filter(|next| next.contains("$?"))?;
            let is_behind = |(entry, _): &(&Entry, _)| {
                entry.loc.path() == step.loc.path() && entry.loc.line() >= step.loc.line()
            };
            let (entry, _) = profile.ledger.open().find(is_behind)?;
            let message = format!(
                "when this fails, `set -e` ends the script with status {status} before it tests `$?`, so {}",
                describe::unguarded(hook)
            );
            let finding = Finding::warning(&step.loc, message).related(&entry.loc, "never reached");
            Some(finding.help(TEST_IT).shown_by(payload))
        },
    )
}
