//! Before a tool, Copilot blocks on any status but 0. Elsewhere only JSON counts.

use super::*;

const PERMISSION: &[&str] = &["deny", "ask", "allow"];

pub(super) fn read(ending: Ending, event: &Event) -> Reading {
    let Ending { exit, stdout, stderr } = ending;
    let reading = match classify(stdout) {
        Text::Object(object) => json(&object, event),
        Text::Broken(flaw) => Reading { flaw: Some(flaw), ..Reading::default() },
        _ => Reading { flaw: output::overlooked_text(stdout, stderr), ..Reading::default() },
    };
    let behavior = event.decides.contains(&Decides::Behavior);
    match exit {
        Exit::Status(0) => reading,
        _ if event.failure_blocks && reading.verdict == Verdict::Block => reading,
        // The model is not shown stderr.
        _ if event.failure_blocks || (behavior && exit == Exit::Status(2)) => {
            blocks(basis_of(exit), "", Reading { failed: exit != Exit::Status(2), ..Reading::default() })
        }
        Exit::Status(2) if reading.verdict == Verdict::Block => reading,
        Exit::Status(2) => {
            waived(if event.block == Block::Nothing { Waiver::Event } else { Waiver::Status }, failed())
        }
        _ => failed(),
    }
}

fn json(object: &Object, event: &Event) -> Reading {
    // Only under Claude Code's spelling of the event.
    let specific = |name: &str| {
        value_at(object, &format!("hookSpecificOutput.{name}")).filter(|_| event.dialect.renamed)
    };
    let nested =
        ("hookSpecificOutput.permissionDecision", "hookSpecificOutput.permissionDecisionReason", PERMISSION);
    let flat = ("permissionDecision", "permissionDecisionReason", PERMISSION);
    let mut reading = match event.decides.first() {
        Some(Decides::Permission) if event.dialect.renamed => decided(object, &[flat, nested]),
        Some(Decides::Permission) => decided(object, &[flat]),
        Some(Decides::Behavior) => decided(
            object,
            &[
                ("behavior", "message", &["deny", "allow"]),
                (
                    "hookSpecificOutput.decision.behavior",
                    "hookSpecificOutput.decision.message",
                    &["deny", "allow"],
                ),
            ],
        ),
        _ => decided(object, &[("decision", "reason", &["block"])]),
    };
    if event.block == Block::Continues
        && reading.verdict == Verdict::Block
        && reading.reason.trim().is_empty()
    {
        return without_reason(object, event);
    }
    reading.updated_input =
        object.get("modifiedArgs").or(specific("updatedInput")).filter(|_| event.gates_tool()).cloned();
    reading.context = object
        .get("additionalContext")
        .or(specific("additionalContext"))
        .and_then(Value::as_str)
        .map(str::to_owned);
    with_overlooked(object, event, reading)
}
