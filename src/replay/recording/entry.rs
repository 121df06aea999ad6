//! What one line says. A line is an entry of the host's transcript, or a hook payload that a logger kept.

use serde_json::Value;

use super::call::{Failure, Fate, Refuser};

/// Entries that say nothing about a tool call.
const HOUSEKEEPING: &[&str] = &[
    "agent-name",
    "agent-setting",
    "ai-title",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "call-started",
    "cost-state",
    "custom-title",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "relocated",
    "result",
    "summary",
    "system",
    "tag",
    "tools-used",
    "worktree-state",
];

/// Releases before `permissionDecision` show a refusal only in the first line of the result.
const WORDING: &[(&str, Fate)] = &[
    ("PreToolUse:", Fate::Refused(Refuser::Hook)),
    ("blocked by hook", Fate::Refused(Refuser::Hook)),
    ("Permission to use ", Fate::Refused(Refuser::Rule)),
    ("denied by your permission settings", Fate::Refused(Refuser::Rule)),
    ("The user doesn't want to", Fate::Refused(Refuser::Prompt)),
    ("requires approval", Fate::Refused(Refuser::Prompt)),
    ("requested permissions to", Fate::Refused(Refuser::Prompt)),
    ("<tool_use_error>", Fate::Invalid),
];

pub enum Event {
    /// A call was made. A payload from after the tool tells its fate at once.
    Use {
        id: String,
        tool: String,
        input: Value,
        end: Option<End>,
    },
    End {
        id: String,
        end: End,
    },
    Failure {
        id: String,
        failure: Failure,
    },
}

pub struct End {
    pub fate: Fate,
    pub response: Option<Value>,
}

/// The first of these fields that holds text.
pub fn text<'a>(entry: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| entry.get(name)?.as_str())
}

fn owned(entry: &Value, name: &str) -> String {
    text(entry, &[name]).unwrap_or_default().to_owned()
}

fn take(entry: &mut Value, name: &str) -> Option<Value> {
    entry.get_mut(name).map(Value::take)
}

/// `None` for a line of a kind that we do not know. Inputs and responses are moved out of the entry.
pub fn events(entry: &mut Value) -> Option<Vec<Event>> {
    if text(entry, &["hook_event_name", "tool_name"]).is_some() {
        return Some(payload(entry).into_iter().collect());
    }
    match text(entry, &["type"])? {
        "assistant" => Some(blocks(entry, "tool_use").map(tool_use).collect()),
        "user" => Some(blocks(entry, "tool_result").map(|block| tool_result(entry, &block)).collect()),
        "attachment" => Some(entry.get("attachment").and_then(failure).into_iter().collect()),
        other => HOUSEKEEPING.contains(&other).then(Vec::new),
    }
}

fn blocks(entry: &mut Value, kind: &'static str) -> impl Iterator<Item = Value> + use<> {
    let blocks = match entry.get_mut("message").and_then(|message| take(message, "content")) {
        Some(Value::Array(blocks)) => blocks,
        _ => Vec::new(),
    };
    blocks.into_iter().filter(move |block| block["type"] == kind)
}

fn tool_use(mut block: Value) -> Event {
    let input = take(&mut block, "input").unwrap_or_default();
    Event::Use { id: owned(&block, "id"), tool: owned(&block, "name"), input, end: None }
}

fn tool_result(entry: &mut Value, block: &Value) -> Event {
    let end = End { fate: fate(entry, block), response: take(entry, "toolUseResult") };
    Event::End { id: owned(block, "tool_use_id"), end }
}

fn fate(entry: &Value, block: &Value) -> Fate {
    if block["is_error"] != true {
        return Fate::Completed;
    }
    let decision = &entry["permissionDecision"];
    match text(decision, &["decision"]) {
        Some("accept") => Fate::Failed,
        Some(_) if decision["source"] == "hook" => Fate::Refused(Refuser::Hook),
        Some(_) if decision.get("ruleSource").is_some() && entry["toolDenialKind"] != "user-rejected" => {
            Fate::Refused(Refuser::Rule)
        }
        Some(_) => Fate::Refused(Refuser::Prompt),
        None => {
            let content = &block["content"];
            let said = content.as_str().or(content[0]["text"].as_str()).unwrap_or("");
            let first = said.lines().next().unwrap_or("");
            WORDING.iter().find(|(words, _)| first.contains(words)).map_or(Fate::Failed, |(_, fate)| *fate)
        }
    }
}

fn failure(attachment: &Value) -> Option<Event> {
    // A timeout is recorded as a cancellation.
    let kinds = ["hook_non_blocking_error", "hook_error_during_execution", "hook_cancelled"];
    if !kinds.contains(&text(attachment, &["type"])?) {
        return None;
    }
    let hook = text(attachment, &["command"]).map(str::to_owned);
    let message = text(attachment, &["stderr", "content"]).unwrap_or("").chars().take(500).collect();
    let failure = Failure { hook, message };
    (attachment["hookEvent"] == "PreToolUse")
        .then(|| Event::Failure { id: owned(attachment, "toolUseID"), failure })
}

fn payload(entry: &mut Value) -> Option<Event> {
    let fate = match text(entry, &["hook_event_name"]) {
        Some("PostToolUse") => Some(Fate::Completed),
        Some("PostToolUseFailure") => Some(Fate::Failed),
        Some("PermissionDenied") => Some(Fate::Refused(Refuser::Prompt)),
        Some("PreToolUse") => None,
        Some(_) => return None,
        None => entry.get("tool_response").map(|_| Fate::Completed),
    };
    Some(Event::Use {
        id: owned(entry, "tool_use_id"),
        tool: text(entry, &["tool_name"])?.to_owned(),
        input: take(entry, "tool_input").unwrap_or_default(),
        end: fate.map(|fate| End { fate, response: take(entry, "tool_response") }),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn older_results_are_read_by_their_first_line() {
        let of = |content: Value| fate(&json!({}), &json!({"is_error": true, "content": content}));
        assert_eq!(of(json!("PreToolUse:Bash hook error: no")), Fate::Refused(Refuser::Hook));
        assert_eq!(
            of(json!([{"text": "Permission to use Bash has been denied."}])),
            Fate::Refused(Refuser::Rule)
        );
        assert_eq!(of(json!("Exit code 1\nPreToolUse:Bash hook error: quoted")), Fate::Failed);
    }
}
