//! Where Cursor asks for a permission, output that is no valid answer blocks. All this was read, not measured.

use super::*;

const PERMISSION: &[&str] = &["deny", "ask", "allow"];

pub(super) fn read(ending: Ending, terms: Terms) -> Reading {
    let (Ending { exit, stdout, stderr }, event) = (ending, terms.event);
    let asks = event.decides.contains(&Decides::Permission);
    let invalid = |why: &str| {
        let fix = "Print one JSON object with a `permission` on stdout, and all else on stderr.".into();
        let flaw = Flaw { kind: FlawKind::Noise, why: why.into(), fix, meant: None };
        blocks(Basis::Failure, "", Reading { flaw: Some(flaw), ..failed() })
    };
    // Log lines may come before the answer.
    let starts = stdout.match_indices("\n{").map(|(at, _)| at + 1);
    let object = std::iter::once(0).chain(starts).take(64).find_map(|at| match classify(stdout.get(at..)?) {
        Text::Object(object) => Some(object),
        _ => None,
    });
    match (exit, object) {
        (Exit::Status(2), _) if event.block == Block::Continues => waived(Waiver::Status, failed()),
        (Exit::Status(2), object) => {
            let reason = object.map(|object| json(&object, event).reason).filter(|reason| !reason.is_empty());
            blocks(
                Basis::Exit2,
                reason.as_deref().unwrap_or(if stderr.trim().is_empty() { stdout } else { stderr }),
                Reading::default(),
            )
        }
        (Exit::Status(0), Some(object)) => {
            let word = object.get("permission").filter(|_| asks).map(|word| word.as_str().unwrap_or(""));
            match word.is_some_and(|word| !PERMISSION.contains(&word) && unknown_in(word).is_none()) {
                true => invalid("`permission` is not `allow`, `deny` or `ask`"),
                false => json(&object, event),
            }
        }
        // With `failClosed`, silence is a failure too.
        (Exit::Status(0), None) if stdout.is_empty() => {
            Reading { failed: asks && terms.fail_closed, ..Reading::default() }
        }
        (Exit::Status(0), None) if asks => invalid("stdout is not a JSON object"),
        (Exit::Status(0), None) => {
            Reading { flaw: output::overlooked_text(stdout, ""), ..Reading::default() }
        }
        (_, Some(object)) if output::meant(&object).is_some_and(Verdict::refuses) => rejected(
            &object,
            "Cursor ignores stdout after a status other than 0 and 2".into(),
            "Exit with 0 once it is printed.".into(),
        ),
        _ => failed(),
    }
}

fn json(object: &Object, event: &Event) -> Reading {
    let (general, stops) =
        (event == event.host.before_tool(), object.get("continue") == Some(&Value::Bool(false)));
    let mut reading = match event.decides.first() {
        Some(Decides::Permission) if general => decided(
            object,
            &[
                ("permission", "agent_message", &["deny", "allow"]),
                (
                    "hookSpecificOutput.permissionDecision",
                    "hookSpecificOutput.permissionDecisionReason",
                    &["deny"],
                ),
                ("decision", "reason", &["block", "deny"]),
            ],
        ),
        Some(Decides::Permission) => decided(object, &[("permission", "agent_message", PERMISSION)]),
        Some(Decides::Continue) => decided(object, &[]),
        _ => decided(object, &[("decision", "reason", &["block"])]),
    };
    let said = ["agent_message", "user_message", "agentMessage", "userMessage"]
        .into_iter()
        .find_map(|key| text_at(object, key));
    let followup = text_at(object, "followup_message")
        .filter(|text| event.block == Block::Continues && !text.is_empty());
    if let Some(text) = followup {
        reading = blocks(Basis::Json, text, reading);
    } else if event.block == Block::Continues
        && reading.verdict == Verdict::Block
        && reading.reason.is_empty()
    {
        return without_reason(object, event);
    } else if (stops && (general || event.decides.contains(&Decides::Continue)))
        || (reading.verdict == Verdict::Ask && !event.is_tool())
    {
        reading.verdict = Verdict::Block;
    } else if reading.verdict == Verdict::Allow {
        // It is how a Cursor hook says that it has no objection.
        reading.verdict = Verdict::Pass;
    }
    if reading.reason.is_empty() {
        reading.reason = said.unwrap_or("").to_owned();
    }
    reading.updated_input = object.get("updated_input").filter(|_| general).cloned();
    reading.context = text_at(object, "additional_context").map(str::to_owned);
    reading.system_message = text_at(object, "user_message").map(str::to_owned);
    with_overlooked(object, event, reading)
}
