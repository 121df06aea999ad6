//! Gemini CLI reads stdout, or stderr if that is empty. JSON there decides, and otherwise the status.

use super::*;

pub(super) fn read(ending: Ending, event: &Event) -> Reading {
    let Ending { exit, stdout, stderr } = ending;
    let text = if stdout.is_empty() { stderr.trim() } else { stdout };
    let is_scalar = matches!(serde_json::from_str(text), Ok(Value::Number(_) | Value::Bool(_)));
    let outranked = |reading: Reading| match exit {
        Exit::Status(2) if reading.verdict.lets_through() && reading.flaw.is_none() => {
            waived(Waiver::Outranked, reading)
        }
        _ => reading,
    };
    match (classify(text), exit) {
        (Text::Empty, Exit::Status(2)) => waived(Waiver::Silent, failed()),
        (Text::Empty, _) => Reading { failed: exit != Exit::Status(0), ..Reading::default() },
        (Text::Object(object), _) => outranked(json(&object, event)),
        _ if is_scalar => outranked(Reading::default()),
        (_, Exit::Status(2..)) => {
            blocks(basis_of(exit), text, Reading { failed: exit != Exit::Status(2), ..Reading::default() })
        }
        (printed, _) => Reading {
            failed: exit != Exit::Status(0),
            system_message: Some(text.to_owned()),
            flaw: if let Text::Broken(flaw) = printed {
                Some(flaw)
            } else {
                output::overlooked_text(text, "")
            },
            ..Reading::default()
        },
    }
}

fn json(object: &Object, event: &Event) -> Reading {
    let words: &[&str] = if event.gates_tool() { &["deny", "block", "ask"] } else { &["deny", "block"] };
    let mut reading = decided(object, &[("decision", "reason", words)]);
    reading.updated_input =
        value_at(object, "hookSpecificOutput.tool_input").filter(|_| event.gates_tool()).cloned();
    reading.context = text_at(object, "hookSpecificOutput.additionalContext").map(str::to_owned);
    reading.system_message = text_at(object, "systemMessage").map(str::to_owned);
    match (object.get("continue") == Some(&Value::Bool(false)), event.block) {
        (true, Block::Prevents) => blocks(Basis::Json, text_at(object, "stopReason").unwrap_or(""), reading),
        (true, Block::Continues) => Reading { verdict: Verdict::Pass, ..reading },
        _ if event.gates_tool()
            && value_at(object, "hookSpecificOutput.updatedInput").is_some()
            && reading.updated_input.is_none() =>
        {
            let (why, fix) =
                ("Gemini CLI does not read `updatedInput`".into(), "Name it `tool_input`.".into());
            Reading { flaw: Some(Flaw { kind: FlawKind::Ignored, why, fix, meant: None }), ..reading }
        }
        _ => with_overlooked(object, event, reading),
    }
}
