//! The results of `hookproof test`, as text and as JSON.

use std::path::Path;

use serde_json::{Value, json};

use super::terminal::{Ink, Terminal, count, plain};
use crate::decide::{Outcome, clip};
use crate::scenario::{Failure, Trial};
use crate::source::{Loc, paths};

fn status(trial: &Trial) -> &'static str {
    match (&trial.failure, trial.checked) {
        (Some(_), _) => "failed",
        (None, 0) => "skipped",
        (None, _) => "passed",
    }
}

pub fn json(trials: &[Trial], base: &Path) -> Value {
    let place = |loc: &Loc| json!({"path": paths::relative(loc.path(), base), "line": loc.line()});
    let failure = |failure: &Failure| {
        json!({
            "step": failure.number,
            "at": place(&failure.step.call.loc),
            "call": failure.step.call.text,
            "expected": failure.expected,
            "verdict": failure.decision.verdict,
            "decided_at": failure.decided().into_iter().map(|(loc, _)| place(loc)).collect::<Vec<_>>(),
            "unstated": failure.unstated(),
        })
    };
    let trial = |trial: &Trial| {
        let gaps = trial.gaps.iter().map(|gap| json!({"at": place(&gap.loc), "reason": gap.reason}));
        json!({
            "name": trial.scenario.name,
            "path": paths::relative(trial.scenario.loc.path(), base),
            "line": trial.scenario.loc.line(),
            "status": status(trial),
            "failure": trial.failure.as_ref().map(failure),
            "not_analysed": gaps.collect::<Vec<_>>(),
        })
    };
    json!({"schema": 1, "scenarios": trials.iter().map(trial).collect::<Vec<_>>()})
}

pub fn text(trials: &[Trial], terminal: &Terminal) -> String {
    let mut out = String::new();
    for trial in trials {
        let badge = match (&trial.failure, trial.checked) {
            (Some(_), _) => terminal.paint(Ink::Red, "FAIL"),
            (None, 0) => terminal.paint(Ink::Yellow, "skip"),
            (None, _) => terminal.paint(Ink::Green, "ok  "),
        };
        let idle = if trial.failure.is_none() && trial.checked == 0 { " (no step has `expect`)" } else { "" };
        out += &format!("{badge}  {}{idle}\n", plain(&trial.scenario.name));
        let mut lines =
            trial.failure.as_ref().map(|failure| failure_lines(failure, terminal)).unwrap_or_default();
        lines.extend(trial.gaps.iter().map(|gap| {
            format!(
                "{}: later steps do not see what it writes: {}",
                terminal.place(&gap.loc),
                plain(&gap.reason)
            )
        }));
        lines.iter().for_each(|line| out += &format!("      {line}\n"));
    }
    let tally = |name: &str| trials.iter().filter(|trial| status(trial) == name).count();
    let skipped = Some(tally("skipped")).filter(|count| *count > 0).map(|count| format!(", {count} skipped"));
    let (all, passed, failed) = (count(trials.len(), "scenario"), tally("passed"), tally("failed"));
    out + &format!("\n{all}: {passed} passed, {failed} failed{}.\n", skipped.unwrap_or_default())
}

fn failure_lines(failure: &Failure, terminal: &Terminal) -> Vec<String> {
    let mut lines =
        vec![format!("{}: {}", terminal.place(&failure.step.call.loc), plain(&failure.summary()))];
    for (loc, said) in failure.decided() {
        let code =
            if loc.file.private { String::new() } else { format!(": {}", clip(loc.line_text().trim(), 100)) };
        lines.push(format!("decided at {}{}", terminal.place(loc), terminal.paint(Ink::Dim, &code)));
        lines
            .extend((!said.is_empty()).then(|| format!("  \"{}\"", plain(&clip(&Outcome::show(said), 200)))));
    }
    lines.extend(failure.decision.hooks.is_empty().then(|| "No hook runs for this call.".to_owned()));
    lines.extend(failure.unstated().map(|advice| plain(&advice).into_owned()));
    lines
}
