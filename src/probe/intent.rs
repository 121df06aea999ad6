//! Finds the paths that mean to refuse and do not.

use super::wording;
use crate::decide::Outcome;
use crate::host::{Block, Payload, Verdict, Waiver};
use crate::interpreter::{Act, Stream};
use crate::source::Loc;

/// Why a refusal has no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// It exits with this status, which is not 2.
    Status(i32),
    /// A script exits 2, and what runs it does not pass that on.
    Swallowed,
    Waived(Waiver),
    /// The host rejects or overlooks its JSON.
    Output,
    /// `continue: false`, which lets the pending call run.
    EndsTurn,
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
    let at = outcome.deciding_step()?;
    let (step, said) = (&outcome.trace.steps[at], outcome.said());
    if outcome.refuses() {
        let late = event.block == Block::Feedback
            && wording::claims_prevention(said)
            && !said.chars().any(crate::interpreter::is_hole);
        return found(Loss::TooLate, &step.loc, said, true)
            .filter(|_| late && is_triggered(payload, outcome));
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
    if reading.ends_turn {
        return found(Loss::EndsTurn, &step.loc, said, true).filter(|_| event.gates_tool());
    }
    if let Some((loc, message)) = swallowed(outcome) {
        return found(Loss::Swallowed, loc, message, true);
    }
    let Act::Exit { status } = step.act else { return None };
    let handles_error = outcome.acts().any(|act| matches!(act, Act::Caught | Act::Crash));
    if status == 0 || said.is_empty() || wording::only_warns(said) {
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

/// A pattern matched something that the agent chose.
fn is_triggered(payload: &Payload, outcome: &Outcome) -> bool {
    super::profile::trigger(payload, outcome).is_some()
}

/// An `exit 2` with a message just before it, on a path that ends without any decision.
fn swallowed(outcome: &Outcome) -> Option<(&Loc, &str)> {
    if outcome.trace.stdout.trim_start().starts_with('{') {
        return None;
    }
    let steps = &outcome.trace.steps;
    let exit = steps.iter().position(|step| matches!(step.act, Act::Exit { status: 2 }))?;
    let mut before =
        steps[..exit].iter().rev().take_while(|step| !matches!(step.act, Act::Test { .. } | Act::Chose));
    let message = before.find_map(|step| match &step.act {
        Act::Print { stream: Stream::Stderr, text } if !text.trim().is_empty() => Some(&**text),
        _ => None,
    })?;
    let usage = message.to_lowercase().contains("usage");
    (!usage && !wording::only_warns(message)).then_some((&steps[exit].loc, message))
}
