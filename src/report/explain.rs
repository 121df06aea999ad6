//! What happens to one call, as text and as JSON.

use std::path::Path;

use serde_json::{Value, json};

use super::terminal::{Ink, Terminal, plain};
use crate::decide::{Decision, HookResult, Outcome, Ran, call_text, clip};
use crate::host::{Approval, Payload, Verdict};
use crate::interpreter::End;
use crate::probe::{Direction, Failure};
use crate::source::{Loc, paths};

/// Different outcomes shown for one hook.
const WAYS_SHOWN: usize = 6;

/// One hook's fault table for the call, in the order of [`Decision::hooks`].
pub type Tables = [Vec<Failure>];

/// `unasked` says why the permission check would let the call run without a prompt.
pub fn json(decision: &Decision, tables: &Tables, unasked: Option<Approval>, base: &Path) -> Value {
    let place = |loc: &Loc| json!({"path": paths::relative(loc.path(), base), "line": loc.line()});
    let hook = |(index, ran): (usize, &Ran)| {
        let Ran { hook, answer, .. } = ran;
        let outcome = |outcome: &Outcome| json!({"verdict": outcome.verdict(), "when": when(answer, outcome), "at": outcome.decided_at().map(place), "message": Outcome::show(&outcome.reading.reason)});
        let fault = |row: &Failure| {
            let declared = row.declared.as_ref().map(|(reason, _)| reason);
            json!({"fault": row.fault.to_string(), "direction": row.direction, "at": place(&row.loc), "declared": declared})
        };
        json!({
            "path": paths::relative(hook.loc.path(), base),
            "line": hook.loc.line(),
            "command": hook.label(),
            "verdict": answer.verdict,
            "possible": answer.possible,
            "layer": hook.origin.layer,
            "outcomes": distinct(answer).into_iter().map(outcome).collect::<Vec<_>>(),
            "not_analysed": answer.gap.as_ref().map(|gap| json!({"at": place(&gap.loc), "reason": gap.reason})),
            "faults": tables.get(index).into_iter().flatten().map(fault).collect::<Vec<_>>(),
        })
    };
    json!({
        "verdict": decision.verdict,
        "possible": decision.possible,
        "rule": decision.rule.map(|rule| rule.ruling.name()),
        "unasked": unasked.map(|approval| match approval {
            Approval::Rule(allow) => allow.rule.text.as_str(),
            Approval::Mode => "mode",
            Approval::Harmless => "read-only",
        }),
        "hooks": decision.hooks.iter().enumerate().map(hook).collect::<Vec<_>>(),
    })
}

pub fn text(
    payload: &Payload,
    decision: &Decision,
    tables: &Tables,
    unasked: Option<Approval>,
    terminal: &Terminal,
) -> String {
    let call = call_text(payload.value());
    let heading = if payload.event.is_tool() { format!("{} {call}", payload.event) } else { call };
    let mut out = format!("{}\n", terminal.paint(Ink::Bold, &heading));
    if decision.hooks.is_empty() {
        out += "\n  No hook runs.\n";
    }
    for (index, ran) in decision.hooks.iter().enumerate() {
        let (place, label) = (terminal.place(&ran.hook.loc), clip(&ran.hook.label(), 100));
        let origin = terminal.paint(Ink::Dim, &format!("({})", ran.hook.origin));
        out += &format!(
            "\n  {} {place} {origin}\n{:10}{}\n",
            badge(ran.answer.verdict, terminal),
            "",
            plain(&label)
        );
        for line in
            hook_lines(&ran.answer, terminal).into_iter().chain(table_lines(tables.get(index), terminal))
        {
            out += &format!("{:10}{line}\n", "");
        }
    }
    if let Some(rule) = decision.rule {
        let (name, text) = (rule.ruling.name(), plain(&rule.rule.text));
        out += &format!("\n  {name:7} {} permission rule `{text}`\n", terminal.place(&rule.loc));
    }
    if let (None, Some(Approval::Rule(allow))) = (decision.rule, unasked) {
        out += &format!(
            "\n  allow   {} `{}` skips the prompt\n",
            terminal.place(&allow.loc),
            plain(&allow.rule.text)
        );
    }
    out + &format!(
        "\nOutcome: {} {}\n",
        badge(decision.verdict, terminal).trim_end(),
        meaning(payload, decision)
    )
}

fn badge(verdict: Verdict, terminal: &Terminal) -> String {
    let ink = match verdict {
        Verdict::Block | Verdict::Ask => Ink::Red,
        Verdict::Pass | Verdict::Allow => Ink::Green,
        Verdict::Depends | Verdict::Unknown => Ink::Yellow,
    };
    terminal.paint(ink, verdict.name()) + &" ".repeat(7 - verdict.name().len())
}

fn meaning(payload: &Payload, decision: &Decision) -> String {
    use crate::host::Block;
    let possible: Vec<&str> = decision.possible.iter().map(|verdict| verdict.name()).collect();
    let words = match (decision.verdict, payload.event.block) {
        (Verdict::Depends, _) => return format!("({}, by state outside the call)", possible.join(" or ")),
        (Verdict::Block, Block::Continues) => "the agent has to go on",
        (Verdict::Block, Block::Feedback) => "the action has happened, and the model is told",
        (Verdict::Block, _) => "it does not happen",
        (Verdict::Ask, _) => "a person is asked",
        (Verdict::Allow, _) => "it runs without a prompt",
        (Verdict::Pass, _) => "no hook objects",
        (Verdict::Unknown, _) => "a hook could not be analysed",
    };
    format!("({words})")
}

/// One path for each verdict and deciding line, refusals first.
fn distinct(answer: &HookResult) -> Vec<&Outcome> {
    let mut outcomes: Vec<&Outcome> = Vec::new();
    let settled = answer.possible.len() == 1;
    for outcome in
        answer.outcomes.iter().filter(|outcome| outcome.gap().is_none() && (outcome.is_real() || settled))
    {
        let alike = |other: &&Outcome| {
            other.verdict() == outcome.verdict() && (settled || other.decided_at() == outcome.decided_at())
        };
        if !outcomes.iter().any(alike) {
            outcomes.push(outcome);
        }
    }
    outcomes.sort_by_key(|outcome| std::cmp::Reverse(outcome.verdict()));
    outcomes
}

fn when(answer: &HookResult, outcome: &Outcome) -> Vec<String> {
    answer.conditions(outcome).into_iter().map(|choice| Outcome::show(&choice.statement())).collect()
}

fn hook_lines(answer: &HookResult, terminal: &Terminal) -> Vec<String> {
    let mut lines = Vec::new();
    for outcome in distinct(answer).into_iter().take(WAYS_SHOWN) {
        let at = outcome.decided_at().map(|loc| format!(" at {}", terminal.place(loc))).unwrap_or_default();
        let conditions = when(answer, outcome);
        let when = if conditions.is_empty() {
            String::new()
        } else {
            format!(" when {}", clip(&conditions.join(", and "), 300))
        };
        lines.push(format!("{}{at}{}", outcome.verdict(), plain(&when)));
        lines.extend(
            remark(outcome).map(|remark| format!("  {}", terminal.paint(Ink::Dim, &clip(&remark, 200)))),
        );
    }
    lines.extend(
        answer
            .gap
            .iter()
            .map(|gap| format!("not analysed at {}: {}", terminal.place(&gap.loc), plain(&gap.reason))),
    );
    lines
}

/// What the hook says, or why what it did has no effect.
fn remark(outcome: &Outcome) -> Option<String> {
    let (reading, last_words) =
        (&outcome.reading, Outcome::show(outcome.trace.stderr.trim().lines().last().unwrap_or("")));
    Some(match (&outcome.trace.end, &reading.flaw) {
        _ if outcome.refuses() && !reading.reason.is_empty() => {
            format!("\"{}\"", Outcome::show(&reading.reason))
        }
        (_, Some(flaw)) => format!("its output has no effect: {}", Outcome::show(&flaw.why)),
        (End::Timeout, _) => "it times out".into(),
        (End::Signal, _) => "a signal ends it".into(),
        _ if reading.waived.is_some() => "the host takes no decision from it here".into(),
        (End::Exit(status), _) if reading.failed && !outcome.refuses() => {
            format!("it exits {status}, which does not block. {last_words}")
        }
        _ if reading.updated_input.is_some() => "it rewrites the input".into(),
        _ if reading.updated_output.is_some() => "it rewrites the output".into(),
        _ => return None,
    })
}

fn table_lines(table: Option<&Vec<Failure>>, terminal: &Terminal) -> Vec<String> {
    let Some(rows) = table.filter(|rows| !rows.is_empty()) else { return Vec::new() };
    let faults: Vec<String> = rows.iter().map(|row| plain(&row.fault.to_string()).into_owned()).collect();
    let width = faults.iter().map(|fault| fault.chars().count()).max().unwrap_or(0);
    let line = |(row, fault): (&Failure, &String)| {
        let ink = if row.direction == Direction::Open { Ink::Yellow } else { Ink::Dim };
        let direction = terminal.paint(ink, &format!("{:8}", row.direction.name()));
        let declared = row
            .declared
            .as_ref()
            .map(|(reason, _)| format!("  declared: {}", plain(reason)))
            .unwrap_or_default();
        format!("  {fault:width$}  {direction}  {}{declared}", terminal.place(&row.loc))
    };
    std::iter::once("which way it fails when:".to_owned()).chain(rows.iter().zip(&faults).map(line)).collect()
}
