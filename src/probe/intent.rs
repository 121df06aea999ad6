//! Finds the paths that mean to refuse and do not.

use super::wording;
use crate::decide::Outcome;
use crate::host::{Basis, Block, Payload, Verdict, Waiver};
use crate::interpreter::{Act, Step, Stream};
use crate::source::Loc;
use crate::syntax::Language;

/// Why a refusal has no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// It exits with this status, which is not 2.
    Status(i32),
    /// A script exits 2, and what runs it does not pass that on.
    Swallowed,
    /// Python or JavaScript asks to exit with 2, and a handler or a later exit overrules that.
    TakenBack,
    /// A function returns 2, and nothing makes that the exit status.
    Returned,
    /// It exits with the `$?` of `! check`, which is 0 when the check fails.
    Negated,
    /// It prints a decision, which never gets to the host.
    Unheard,
    Waived(Waiver),
    /// The host rejects or overlooks its JSON.
    Output,
    /// `continue: false`, which lets the pending call run.
    EndsTurn,
    /// At a Stop it answers a failed check with `continue`, which never keeps the agent working.
    Continue,
    /// It claims to prevent what has already happened.
    TooLate,
}

#[derive(Clone, Debug)]
pub struct Intent {
    pub loss: Loss,
    /// Where it refuses.
    pub loc: Loc,
    pub message: String,
    /// The message or the decision leaves no doubt.
    pub certain: bool,
}

pub fn intent(payload: &Payload, outcome: &Outcome) -> Option<Intent> {
    let (event, reading) = (payload.event, &outcome.reading);
    let found = |loss, loc: &Loc, message: &str, certain| {
        Some(Intent { loss, loc: loc.clone(), message: message.into(), certain })
    };
    let (step, said) = (&outcome.trace.steps[outcome.deciding_step()?], outcome.said());
    if outcome.refuses() {
        let late = event.block == Block::Feedback
            && wording::claims_prevention(said)
            && !said.chars().any(crate::interpreter::is_hole);
        // With no outside state on the path, it is the call that has failed some test.
        let is_about_call = || {
            is_triggered(payload, outcome)
                || outcome.trace.choices.is_empty()
                    && outcome.acts().any(
                        |act| matches!(act, Act::Test { subject, .. } if Some(&**subject) == payload.path()),
                    )
        };
        return found(Loss::TooLate, &step.loc, said, true).filter(|_| late && is_about_call());
    }
    if reading.flaw.as_ref().is_some_and(|flaw| flaw.meant.is_some_and(Verdict::refuses)) {
        return found(Loss::Output, &step.loc, said, true);
    }
    let deliberate = matches!(step.act, Act::Exit { .. } | Act::Print { .. });
    if let Some((_, waiver)) = reading.waived.filter(|(verdict, _)| verdict.refuses()) {
        // After the action, or where nothing can be blocked, exit 2 is also the way to show a message.
        let meant = event.block == Block::Prevents
            || matches!(waiver, Waiver::Status | Waiver::Silent | Waiver::Outranked)
                && (event.block == Block::Continues
                    || is_triggered(payload, outcome)
                    || !wording::reports_trouble(said))
            || wording::claims_prevention(said);
        // With no check run, "not found" is about the hook's own input.
        let runs_check = outcome.acts().any(|act| matches!(act, Act::Call { .. }));
        let certain = waiver != Waiver::Status
            || runs_check
            || is_triggered(payload, outcome)
            || !wording::reports_trouble(said);
        return found(Loss::Waived(waiver), &step.loc, said, certain).filter(|_| meant && deliberate);
    }
    if !matches!(event.block, Block::Prevents | Block::Continues) {
        return None;
    }
    if event.block == Block::Continues && continues_in_vain(outcome) {
        return found(Loss::Continue, &outcome.printed(Stream::Stdout)?.loc, "", false);
    }
    if reading.ends_turn {
        return found(Loss::EndsTurn, &step.loc, said, true).filter(|_| event.gates_tool());
    }
    if let Some(intent) = swallowed(payload, outcome) {
        return Some(intent);
    }
    if outcome.status() == Some(0) {
        return passes_all_the_same(payload, outcome);
    }
    let (status, said, handles_error) = match &step.act {
        Act::Exit { status } => {
            (*status, said, outcome.acts().any(|act| matches!(act, Act::Caught | Act::Crash)))
        }
        Act::Raise { message, deliberate: true, .. } if wording::refuses(message) => {
            (outcome.status()?, message.as_str(), false)
        }
        _ => return None,
    };
    if said.is_empty() || wording::only_warns(said) {
        return None;
    }
    let certain = wording::claims_prevention(said);
    let misses_input = outcome.acts().any(|act| {
        matches!(act, Act::Env { name, set: false } if said.contains(name) && crate::host::never_set(name).is_some())
    });
    let meant = match event.block {
        Block::Prevents if !handles_error => {
            wording::refuses(said) || is_triggered(payload, outcome) && !misses_input
        }
        _ => certain || (!handles_error && wording::holds_back(said)),
    };
    found(Loss::Status(status), &step.loc, said, certain).filter(|_| meant)
}

/// After a check has failed, it prints `continue` with an order to the agent, and no decision.
fn continues_in_vain(outcome: &Outcome) -> bool {
    let stdout = &outcome.trace.stdout;
    let answer =
        stdout.contains("\"continue\"").then(|| serde_json::from_str::<serde_json::Value>(stdout).ok());
    let Some(answer) = answer.flatten().filter(|_| outcome.failed_call().is_some()) else { return false };
    let mut texts = ["reason", "stopReason"].into_iter().filter_map(|key| answer[key].as_str());
    texts.any(|text| wording::holds_back(text) || text.to_lowercase().contains("keep working"))
}

/// A pattern matched something that the agent chose.
fn is_triggered(payload: &Payload, outcome: &Outcome) -> bool {
    super::profile::trigger(payload, outcome).is_some()
}

/// The path exits 0 with no answer, after it has printed a decision elsewhere, said that it refuses, or returned 2.
fn passes_all_the_same(payload: &Payload, outcome: &Outcome) -> Option<Intent> {
    if outcome.reading.basis != Basis::Nothing {
        return None;
    }
    let denies = |act: &Act| {
        matches!(act, Act::Print { stream: Stream::Stdout, text }
            if text.starts_with('{') && text.contains("ecision\"") && wording::spells_refusal(text))
    };
    let (loss, print, message) = match outcome.last(denies) {
        Some(print) if outcome.trace.stdout.is_empty() => (Loss::Unheard, print, ""),
        _ => {
            let print = outcome.printed(Stream::Stderr).or(outcome.printed(Stream::Stdout))?;
            let mut next = print.loc.file.text.get(print.loc.span.range().end..)?.split(['\n', ';']).take(3);
            match next.any(|statement| statement.trim() == "return 2") {
                true => (Loss::Returned, print, outcome.said()),
                false if exits_with_negation(outcome) => (Loss::Negated, print, outcome.said()),
                false => wording::announces_refusal(outcome.said()).then_some((
                    Loss::Status(0),
                    print,
                    outcome.said(),
                ))?,
            }
        }
    };
    let has_ground = is_triggered(payload, outcome) || outcome.failed_call().is_some();
    has_ground.then(|| Intent { loss, loc: print.loc.clone(), message: message.into(), certain: false })
}

/// The last branch is `if ! check`, and behind it the script exits with `$?`.
fn exits_with_negation(outcome: &Outcome) -> bool {
    let test = outcome.last(|act| matches!(act, Act::Branch { taken: true, .. }));
    let exit = outcome.last(|act| matches!(act, Act::Exit { .. }));
    test.zip(exit).is_some_and(|(test, exit)| {
        let between = test.loc.file.text.get(test.loc.span.range().end..exit.loc.span.range().end);
        test.loc.text().starts_with("! ")
            && exit.loc.text().contains('$')
            && between.is_some_and(|text| text.contains("$?"))
    })
}

/// An `exit 2` on a path that ends without any decision. With a message on stderr just before it, there is no doubt.
fn swallowed(payload: &Payload, outcome: &Outcome) -> Option<Intent> {
    if outcome.trace.stdout.trim_start().starts_with('{') {
        return None;
    }
    let steps = &outcome.trace.steps;
    let exit = steps.iter().position(|step| match &step.act {
        Act::Raise { class, message, .. } => class == "SystemExit" && message == "2",
        act => *act == Act::Exit { status: 2 },
    })?;
    let place = &steps[exit].loc;
    let overrules = |step: &Step| {
        matches!(step.act, Act::Exit { status } if status != 2) && step.loc.path() == place.path()
    };
    let is_overruled = steps[exit].act != Act::Exit { status: 2 }
        || Language::of_path(place.path()).is_some() && steps[exit + 1..].iter().any(overrules);
    let mut before =
        steps[..exit].iter().rev().take_while(|step| !matches!(step.act, Act::Test { .. } | Act::Chose));
    let message = before.find_map(|step| match &step.act {
        Act::Print { stream: Stream::Stderr, text } if !text.trim().is_empty() => Some(&**text),
        _ => None,
    });
    let is_meant = match message {
        Some(message) => !message.to_lowercase().contains("usage") && !wording::only_warns(message),
        // What goes on to look at the status has been sent a signal, and no refusal.
        None => {
            is_triggered(payload, outcome)
                && !steps[exit..]
                    .iter()
                    .any(|step| matches!(step.act, Act::Compare { .. } | Act::Test { .. }))
        }
    };
    is_meant.then(|| Intent {
        loss: if is_overruled { Loss::TakenBack } else { Loss::Swallowed },
        loc: place.clone(),
        message: message.unwrap_or("").into(),
        certain: message.is_some(),
    })
}
