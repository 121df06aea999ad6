//! How the hosts other than Claude Code read a hook's exit status and output.

mod codex;
mod copilot;
mod cursor;
mod gemini;

use serde_json::Value;

use super::event::Decides;
use super::output::{self, Object, unknown_in};
use super::{
    Basis, Block, Ending, Event, Exit, Flaw, FlawKind, Host, Reading, Terms, UNKNOWN_TEXT, Verdict, Waiver,
};

pub(super) fn read(ending: Ending, terms: Terms) -> Reading {
    let read = |stdout| {
        let ending = Ending { stdout, ..ending };
        let mut reading = match terms.event.host {
            _ if matches!(ending.exit, Exit::Timeout) => failed(),
            Host::Copilot => copilot::read(ending, terms.event),
            Host::Cursor => cursor::read(ending, terms),
            Host::Gemini => gemini::read(ending, terms.event),
            _ => codex::read(ending, terms.event),
        };
        if terms.event.block == Block::Nothing {
            reading.waive(Waiver::Event);
        } else if reading.failed && terms.fail_closed && terms.event.honours_on_failure() {
            reading = blocks(Basis::Failure, ending.stderr, reading);
        }
        if terms.background {
            reading.waive(Waiver::Background);
            reading.updated_input = None;
        }
        reading
    };
    // Unknown text at either end may be empty, or may spoil the JSON.
    let stdout = output::trim(ending.stdout);
    let known = stdout.trim_matches(|c: char| c.is_whitespace() || UNKNOWN_TEXT.contains(&c));
    let reading = read(stdout);
    if known.len() < stdout.len() && read(known).verdict != reading.verdict {
        return Reading { verdict: Verdict::Unknown, hangs_on: unknown_in(stdout), ..Reading::default() };
    }
    reading
}

enum Text {
    Empty,
    Object(Object),
    /// It looks like JSON, and is not.
    Broken(Flaw),
    Plain,
}

fn classify(text: &str) -> Text {
    let text = output::trim(text);
    if !text.starts_with('{') || !text.ends_with('}') {
        return if text.is_empty() { Text::Empty } else { Text::Plain };
    }
    let text = output::quote_unknowns(text);
    serde_json::from_str(&text).map_or_else(|_| Text::Broken(output::syntax_flaw(&text)), Text::Object)
}

fn failed() -> Reading {
    Reading { failed: true, ..Reading::default() }
}

fn blocks(basis: Basis, reason: &str, reading: Reading) -> Reading {
    Reading { verdict: Verdict::Block, basis, reason: reason.trim().to_owned(), waived: None, ..reading }
}

/// A status at which the shell could not start the script is nobody's decision.
fn basis_of(exit: Exit) -> Basis {
    if matches!(exit, Exit::Status(1..126)) { Basis::Exit2 } else { Basis::Failure }
}

fn waived(waiver: Waiver, reading: Reading) -> Reading {
    Reading { waived: Some((Verdict::Block, waiver)), ..reading }
}

fn text_at<'a>(object: &'a Object, path: &str) -> Option<&'a str> {
    value_at(object, path)?.as_str()
}

fn value_at<'a>(object: &'a Object, path: &str) -> Option<&'a Value> {
    let mut keys = path.split('.');
    let first = object.get(keys.next()?)?;
    keys.try_fold(first, |value, key| value.get(key))
}

/// The strongest decision among some fields. Each comes with the field of its reason, and the words that it takes.
fn decided(object: &Object, fields: &[(&str, &str, &[&str])]) -> Reading {
    let mut reading = Reading { basis: Basis::Json, ..Reading::default() };
    for (field, reason, words) in fields {
        let word = text_at(object, field).unwrap_or("");
        let verdict = match word {
            _ if unknown_in(word).is_some() => Verdict::Unknown,
            _ if !words.contains(&word) => continue,
            "allow" => Verdict::Allow,
            "ask" => Verdict::Ask,
            _ => Verdict::Block,
        };
        if verdict > reading.verdict {
            (reading.verdict, reading.hangs_on) = (verdict, unknown_in(word));
            reading.reason = text_at(object, reason).unwrap_or("").to_owned();
        }
    }
    reading
}

/// Notes a refusal that stands in a field which this host does not read.
fn with_overlooked(object: &Object, event: &Event, reading: Reading) -> Reading {
    let stops = (event.gates_tool() && object.get("continue") == Some(&Value::Bool(false)))
        .then(|| (Verdict::Block, "continue".to_owned()));
    let meant = output::decision_in(object, 0).filter(|(meant, _)| meant.refuses()).or(stops);
    let flaw =
        meant.filter(|_| reading.verdict.lets_through() && !event.decides.is_empty()).map(|(meant, path)| {
            let value = value_at(object, &path).map(ToString::to_string).unwrap_or_default();
            let why = format!("{} takes no decision from `{path}: {value}` on {event}", event.host);
            Flaw { kind: FlawKind::Misplaced, why, fix: event.how_to_refuse(), meant: Some(meant) }
        });
    Reading { flaw: reading.flaw.clone().or(flaw), ..reading }
}

/// A refusal that the host drops for a fault in its JSON.
fn rejected(object: &Object, why: String, fix: String) -> Reading {
    Reading {
        flaw: Some(Flaw { kind: FlawKind::Schema, why, fix, meant: output::meant(object) }),
        ..failed()
    }
}

fn without_reason(object: &Object, event: &Event) -> Reading {
    rejected(object, format!("{} drops a refusal that has no reason", event.host), event.how_to_refuse())
}

impl Event {
    /// Advice: the answer by which a hook leaves the decision to a person. None where the host has none.
    pub fn how_to_ask(&self) -> Option<&'static str> {
        match self.host {
            _ if !self.gates_tool() => None,
            Host::Codex => None,
            Host::Cursor if self.is_for_one_tool() => Some(r#"`"permission": "ask"`"#),
            Host::Cursor => Some(r#"`"permission": "ask"` from `beforeShellExecution`"#),
            Host::Gemini => Some(r#"`"decision": "ask"`"#),
            Host::Claude | Host::Copilot => Some("`ask`"),
        }
    }

    /// Advice: how a hook refuses at this event.
    pub fn how_to_refuse(&self) -> String {
        let print = |json: &str| format!("Print `{json}` on stdout, alone, and exit with 0.");
        let decides = |how| self.decides.contains(&how);
        match self.host {
            _ if self.block == Block::Nothing => {
                format!("A {self} hook cannot decide anything: move the check to an event that can.")
            }
            Host::Cursor if decides(Decides::Continue) => {
                print(r#"{"continue": false, "user_message": "..."}"#)
            }
            Host::Cursor if self.block == Block::Continues => print(r#"{"followup_message": "..."}"#),
            Host::Cursor => print(r#"{"permission": "deny", "agent_message": "..."}"#),
            Host::Copilot if decides(Decides::Permission) => {
                print(r#"{"permissionDecision": "deny", "permissionDecisionReason": "..."}"#)
            }
            Host::Copilot if decides(Decides::Behavior) => print(r#"{"behavior": "deny", "message": "..."}"#),
            Host::Claude if !self.exit_2_blocks() => output::how_to_refuse(self),
            _ if !self.exit_2_blocks() => print(r#"{"decision": "block", "reason": "..."}"#),
            Host::Claude => "Exit with 2, and print the reason on stderr.".into(),
            _ => "Exit with 2, with the reason on stderr and nothing on stdout.".into(),
        }
    }
}
