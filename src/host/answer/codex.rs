//! Codex blocks on exit 2 with a message, and on JSON that is exactly right.

use super::*;

const TOP: [&str; 7] =
    ["continue", "stopReason", "suppressOutput", "systemMessage", "decision", "reason", "hookSpecificOutput"];

pub(super) fn read(ending: Ending, event: &Event) -> Reading {
    let Ending { exit, stdout, stderr } = ending;
    match (exit, classify(stdout)) {
        (Exit::Status(2), _) if !stderr.trim().is_empty() => blocks(Basis::Exit2, stderr, Reading::default()),
        // A program whose output we do not know may have written to stderr too.
        (Exit::Status(2), _) if unknown_in(stdout).is_some() && event.block != Block::Nothing => {
            Reading { verdict: Verdict::Unknown, hangs_on: unknown_in(stdout), ..Reading::default() }
        }
        (Exit::Status(2), _) => waived(Waiver::Silent, failed()),
        (Exit::Status(0), Text::Object(object)) => json(&object, event),
        (Exit::Status(0), Text::Broken(flaw)) => Reading { flaw: Some(flaw), ..failed() },
        (Exit::Status(0), _) => Reading {
            context: (event.context && !stdout.is_empty()).then(|| stdout.to_owned()),
            flaw: output::overlooked_text(stdout, stderr),
            ..Reading::default()
        },
        (_, Text::Object(object)) if output::meant(&object).is_some_and(Verdict::refuses) => rejected(
            &object,
            "Codex reads JSON only after exit 0".into(),
            "Exit with 0 once it is printed.".into(),
        ),
        _ => failed(),
    }
}

fn json(object: &Object, event: &Event) -> Reading {
    const SPECIFIC: &str = "hookSpecificOutput";
    let specific = object.get(SPECIFIC).and_then(Value::as_object);
    let is_known = |key: &&String| *key == "hookEventName" || event.output.contains(key);
    let stray = object.keys().find(|key| !TOP.contains(&key.as_str()));
    // Other events may take more than we know of.
    let stray = stray
        .or(specific.and_then(|specific| specific.keys().find(|key| !is_known(key))))
        .filter(|_| event.is("PreToolUse"));
    let unsupported = [("continue", false), ("suppressOutput", true)]
        .into_iter()
        .find(|(key, value)| event.is("PreToolUse") && object.get(*key) == Some(&Value::Bool(*value)));
    if let Some(key) = stray.map(String::as_str).or(unsupported.map(|(key, _)| key)) {
        let mut reading =
            rejected(object, format!("Codex drops an answer that holds `{key}`"), event.how_to_refuse());
        if let Some(flaw) = reading.flaw.as_mut().filter(|_| key == "continue") {
            flaw.meant = Some(Verdict::Block);
        }
        return reading;
    }
    if specific.is_some_and(|specific| !specific.contains_key("hookEventName")) {
        let fix = format!("Put `\"hookEventName\": \"{event}\"` in it.");
        return rejected(object, "`hookSpecificOutput` has no `hookEventName`".into(), fix);
    }
    let field: (&str, &str, &[&str]) = match event.decides.contains(&Decides::Behavior) {
        true => (
            "hookSpecificOutput.decision.behavior",
            "hookSpecificOutput.decision.message",
            &["deny", "allow"],
        ),
        false if event.gates_tool() => (
            "hookSpecificOutput.permissionDecision",
            "hookSpecificOutput.permissionDecisionReason",
            &["deny"],
        ),
        false => ("", "", &[]),
    };
    let mut reading = decided(object, &[("decision", "reason", &["block"]), field]);
    if reading.verdict == Verdict::Block
        && reading.reason.trim().is_empty()
        && !event.decides.contains(&Decides::Behavior)
    {
        return without_reason(object, event);
    }
    let permission = text_at(object, "hookSpecificOutput.permissionDecision");
    reading.updated_input =
        value_at(object, "hookSpecificOutput.updatedInput").filter(|_| permission == Some("allow")).cloned();
    reading.failed =
        reading.verdict == Verdict::Pass && permission.is_some() && reading.updated_input.is_none();
    reading.context = text_at(object, "hookSpecificOutput.additionalContext").map(str::to_owned);
    reading.system_message = text_at(object, "systemMessage").map(str::to_owned);
    if event.block == Block::Continues && object.get("continue") == Some(&Value::Bool(false)) {
        reading.verdict = Verdict::Pass;
        return reading;
    }
    with_overlooked(object, event, reading)
}
