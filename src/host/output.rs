//! A hook's stdout as the host parses it, and why it rejects or overlooks some.

use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use super::event::Decides;
use super::{Event, Verdict};
use crate::syntax::data;

/// Each of these characters stands for text that the analysis does not know.
pub const UNKNOWN_TEXT: RangeInclusive<char> = '\u{F0000}'..='\u{FFFFD}';
/// The keys at the top of an answer that Claude Code reads.
pub const ANSWER_KEYS: [&str; 8] = [
    "decision",
    "continue",
    "suppressOutput",
    "stopReason",
    "reason",
    "systemMessage",
    "terminalSequence",
    "hookSpecificOutput",
];

/// Why JSON that a hook printed does not do what it says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    pub kind: FlawKind,
    /// A clause for a message: "`hookSpecificOutput` has no `hookEventName`".
    pub why: String,
    /// A sentence that says how to mend it.
    pub fix: String,
    /// The decision that it seems to have meant. None when it holds none.
    pub meant: Option<Verdict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlawKind {
    /// Not JSON, or several objects. The host counts a failure.
    Syntax,
    /// A field has the wrong type or value. The host counts a failure, and applies none of it.
    Schema,
    /// Other text stands around it, so all of it is plain text.
    Noise,
    OnStderr,
    /// A decision is in a field that the host does not read at this event.
    Misplaced,
    /// Context or a rewritten input is in a field that the host does not read.
    Ignored,
}

pub(super) type Object = Map<String, Value>;

pub(super) enum Printed {
    Text,
    Json(Object),
    Rejected(Flaw),
}

pub(super) fn unknown_in(text: &str) -> Option<char> {
    text.chars().find(|c| UNKNOWN_TEXT.contains(c))
}

pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}')
}

pub(super) fn parse(stdout: &str, event: &Event) -> Printed {
    let text = trim(stdout);
    if !text.starts_with('{') || !text.ends_with('}') {
        return Printed::Text;
    }
    let text = quote_unknowns(text);
    match serde_json::from_str::<Object>(&text) {
        Ok(object) => match schema_fault(&object, event) {
            Some((why, fix)) => {
                Printed::Rejected(Flaw { kind: FlawKind::Schema, why, fix, meant: meant(&object) })
            }
            None => Printed::Json(object),
        },
        Err(_) => Printed::Rejected(syntax_flaw(&text)),
    }
}

/// Unknown text where a JSON value belongs is taken for one.
pub(super) fn quote_unknowns(text: &str) -> String {
    let (mut quoted, mut inside, mut escaped) = (String::with_capacity(text.len()), false, false);
    for c in text.chars() {
        if !inside && UNKNOWN_TEXT.contains(&c) {
            quoted.extend(['"', c, '"']);
            continue;
        }
        inside ^= c == '"' && !escaped;
        escaped = inside && c == '\\' && !escaped;
        quoted.push(c);
    }
    quoted
}

pub(super) fn syntax_flaw(text: &str) -> Flaw {
    let objects = serde_json::Deserializer::from_str(text).into_iter::<Object>();
    let (why, fix) = if objects.take(2).flatten().count() == 2 {
        ("stdout holds more than one JSON object".to_owned(), "Print one object and exit.")
    } else {
        let cause = data::json(text).err().map_or("unexpected text".into(), |error| error.message);
        (
            format!("stdout is not valid JSON: it has {cause}"),
            "Build it with `jq -n --arg` or a JSON library.",
        )
    };
    Flaw { kind: FlawKind::Syntax, why, fix: fix.into(), meant: meant_by_text(text) }
}

type Fault = (String, String);

fn schema_fault(object: &Object, event: &Event) -> Option<Fault> {
    let specific = object.get("hookSpecificOutput").and_then(Value::as_object);
    if specific.is_some() && event.output.is_empty() {
        let fix = match event.name.ends_with("Compact") {
            true => {
                "For the agent, save the text to a file, and print it from a SessionStart hook with the matcher `compact`. \
                 For the summary, print plain text from a PreCompact command."
            }
            false => "Leave it out; `systemMessage` shows text to the user.",
        };
        return Some((format!("the host rejects `hookSpecificOutput` on {event}"), fix.into()));
    }
    if let Some(fault) = ANSWER_KEYS.iter().find_map(|name| field_fault(name, object.get(*name)?, event)) {
        return Some(fault);
    }
    let specific = specific?;
    let name_it = format!("Put `\"hookEventName\": \"{event}\"` in `hookSpecificOutput`.");
    match specific.get("hookEventName") {
        None => return Some(("`hookSpecificOutput` has no `hookEventName`".into(), name_it)),
        Some(name) if *name != event.name && !is_unknown(name) => {
            return Some((format!("`hookEventName` is `{name}` on a {event} hook"), name_it));
        }
        Some(_) => {}
    }
    event.output.iter().find_map(|name| match (name.as_str(), specific.get(name)?) {
        ("decision", decision) => behavior_fault(decision, event),
        (name, value) => field_fault(name, value, event),
    })
}

fn behavior_fault(decision: &Value, event: &Event) -> Option<Fault> {
    match decision.get("behavior") {
        Some(behavior) => field_fault("behavior", behavior, event),
        None if is_unknown(decision) => None,
        None => Some(("`decision` is not an object with a `behavior`".into(), how_to_refuse(event))),
    }
}

fn is_unknown(value: &Value) -> bool {
    value.as_str().and_then(unknown_in).is_some()
}

fn field_fault(name: &str, value: &Value, event: &Event) -> Option<Fault> {
    let one_of = |words: &[&str]| {
        let why = format!("`{name}` is `{value}`, and the host takes only `{}`", words.join("`, `"));
        let fix = match word_verdict(value) {
            Some(meant @ (Verdict::Block | Verdict::Ask)) if name == "decision" => how_to_say(meant, event),
            _ if name == "decision" => "Leave `decision` out when the hook has no objection.".into(),
            _ => format!("Give `{name}` one of those values."),
        };
        (!words.iter().any(|word| value == word)).then_some((why, fix))
    };
    let typed = |right: bool, kind: &str| {
        let found = if value.is_null() { "null".into() } else { format!("not {kind}") };
        (!right).then(|| (format!("`{name}` is {found}"), format!("Make `{name}` {kind}, or leave it out.")))
    };
    match name {
        _ if is_unknown(value) => None,
        "decision" => one_of(&["block", "approve"]),
        "permissionDecision" => one_of(&["allow", "deny", "ask", "defer"]),
        "behavior" => one_of(&["allow", "deny"]),
        "action" => one_of(&["accept", "decline", "cancel"]),
        "continue" | "suppressOutput" | "retry" | "reloadSkills" | "suppressOriginalPrompt" => {
            typed(value.is_boolean(), "a boolean")
        }
        "hookSpecificOutput" | "updatedInput" | "content" => typed(value.is_object(), "an object"),
        "watchPaths" => typed(value.is_array(), "a list"),
        "updatedToolOutput" | "updatedMCPToolOutput" => None,
        _ => typed(value.is_string(), "a string"),
    }
}

/// The JSON that refuses at this event, as advice.
pub(super) fn how_to_refuse(event: &Event) -> String {
    let specific = |fields: &str| {
        format!("Print `{{\"hookSpecificOutput\": {{\"hookEventName\": \"{event}\", {fields}}}}}`.")
    };
    if event.decides.contains(&Decides::Permission) {
        specific(r#""permissionDecision": "deny", "permissionDecisionReason": "...""#)
    } else if event.decides.contains(&Decides::Behavior) {
        specific(r#""decision": {"behavior": "deny", "message": "..."}"#)
    } else if event.decides.contains(&Decides::Decision) {
        r#"Print `{"decision": "block", "reason": "..."}`."#.into()
    } else {
        format!("A {event} hook cannot decide anything: move the check to an event that can.")
    }
}

/// The same for the decision that the author chose.
fn how_to_say(meant: Verdict, event: &Event) -> String {
    match meant {
        Verdict::Ask if event.decides.contains(&Decides::Permission) => {
            how_to_refuse(event).replace("deny", "ask")
        }
        _ if meant.refuses() => how_to_refuse(event),
        _ => how_to_refuse(event).replace("deny", "allow"),
    }
}

/// Keys under which people put a decision, rightly or not.
const TEXT_AROUND: &str = "stdout has other text around the JSON, so the host takes all of it for plain text";
const DECISION_KEYS: [&str; 7] =
    ["permissionDecision", "permission_decision", "decision", "behavior", "permission", "action", "verdict"];

fn word_verdict(value: &Value) -> Option<Verdict> {
    match value.as_str()?.to_ascii_lowercase().as_str() {
        "deny" | "denied" | "block" | "blocked" | "reject" | "refuse" => Some(Verdict::Block),
        "ask" | "confirm" => Some(Verdict::Ask),
        "allow" | "approve" => Some(Verdict::Allow),
        _ => None,
    }
}

/// The strongest decision anywhere near the top of the object, and the dotted path of its field.
pub(super) fn decision_in(object: &Object, depth: usize) -> Option<(Verdict, String)> {
    let found = object.iter().filter_map(|(key, value)| match (key.as_str(), value) {
        ("block" | "blocked" | "deny", Value::Bool(true))
        | ("allow" | "allowed" | "approve" | "approved" | "ok", Value::Bool(false)) => {
            Some((Verdict::Block, key.clone()))
        }
        (_, Value::Object(inner))
            if depth < 2
                && (["hookSpecificOutput", "hook_specific_output", "decision", "output"]
                    .contains(&key.as_str())
                    || inner.contains_key("permissionDecision")) =>
        {
            decision_in(inner, depth + 1).map(|(verdict, path)| (verdict, format!("{key}.{path}")))
        }
        _ if DECISION_KEYS.contains(&key.as_str()) => {
            word_verdict(value).map(|verdict| (verdict, key.clone()))
        }
        _ => None,
    });
    found.max_by_key(|(verdict, _)| *verdict)
}

pub(super) fn meant(object: &Object) -> Option<Verdict> {
    decision_in(object, 0).map(|(verdict, _)| verdict)
}

/// The strongest decision that text spells out, whether or not it parses.
fn meant_by_text(text: &str) -> Option<Verdict> {
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    let keyed = words.windows(2).filter(|pair| DECISION_KEYS[..4].contains(&pair[0]));
    keyed.filter_map(|pair| word_verdict(&pair[1].into())).max()
}

/// What is wrong with output that the host took for plain text.
pub(super) fn overlooked_text(stdout: &str, stderr: &str) -> Option<Flaw> {
    let decision = |text: &str| meant_by_text(text.get(text.find('{')?..text.rfind('}')?)?);
    let flaw = |kind, why: &str, fix: &str, meant| Flaw {
        kind,
        why: why.into(),
        fix: fix.into(),
        meant: Some(meant),
    };
    if let Some(meant) = decision(stdout) {
        return Some(match trim(stdout).as_bytes() {
            [b'[', .., b']'] => flaw(
                FlawKind::Noise,
                "stdout is a JSON list, not an object",
                "Print the object alone.",
                meant,
            ),
            _ => flaw(FlawKind::Noise, TEXT_AROUND, "Send everything but the JSON to stderr.", meant),
        });
    }
    let meant = decision(stderr)?;
    Some(flaw(
        FlawKind::OnStderr,
        "the JSON goes to stderr, and the host parses only stdout",
        "Print it to stdout.",
        meant,
    ))
}

/// `"continue": false` among other text, from a hook that stands before a call.
pub(super) fn overlooked_halt(stdout: &str, event: &Event) -> Option<Flaw> {
    let json = stdout.get(stdout.find('{')?..stdout.rfind('}')?)?;
    let halts = json.split_whitespace().collect::<String>().contains(r#""continue":false"#);
    (halts && event.gates_tool()).then(|| Flaw {
        kind: FlawKind::Noise,
        why: TEXT_AROUND.into(),
        fix: "Send all text to stderr, and exit with 2: `\"continue\": false` alone lets the call run."
            .into(),
        meant: Some(Verdict::Block),
    })
}

/// What a valid object says in vain, given the verdict that the host read from it.
pub(super) fn overlooked_fields(object: &Object, read: Verdict, event: &Event) -> Option<Flaw> {
    if let Some((meant, path)) =
        decision_in(object, 0).filter(|(meant, _)| *meant > read && !event.decides.is_empty())
        && (meant.refuses() || event.gates_tool())
    {
        let level = if path.contains('.') { "" } else { " at the top level" };
        let why = format!("the host does not read `{path}`{level} on {event}");
        let fix = how_to_say(meant, event);
        return Some(Flaw { kind: FlawKind::Misplaced, why, fix, meant: Some(meant) });
    }
    let nested = ["additionalContext", "updatedInput", "updatedToolOutput"];
    let specific = object.get("hookSpecificOutput");
    let astray = nested.into_iter().find(|name| {
        object.contains_key(*name)
            && specific.and_then(|specific| specific.get(name)).is_none()
            && event.output.iter().any(|field| field == name)
    })?;
    Some(Flaw {
        kind: FlawKind::Ignored,
        why: format!("`{astray}` is at the top level, where the host does not read it"),
        fix: match event.block {
            super::Block::Continues => "Use `systemMessage`, which the user sees; or `reason` with a block, which keeps the agent working.".into(),
            _ => format!("Move it into `hookSpecificOutput`, beside `\"hookEventName\": \"{event}\"`."),
        },
        meant: None,
    })
}
