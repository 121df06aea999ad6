//! From a hook's exit status and output to its effect.

use serde_json::Value;

use super::event::{Decides, Ignores};
use super::output::{self, Object, Printed, unknown_in};
use super::{Block, Event, Flaw, Host, Reach, UNKNOWN_TEXT, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Status(i32),
    Signal,
    Timeout,
    /// The host could not, or would not, start it.
    NotStarted,
}

#[derive(Clone, Copy, Debug)]
pub struct Ending<'a> {
    pub exit: Exit,
    pub stdout: &'a str,
    pub stderr: &'a str,
}

/// What else decides how the host reads an ending.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub event: &'static Event,
    /// `async` or `asyncRewake`.
    pub background: bool,
    /// `"onFailure": "block"`.
    pub fail_closed: bool,
    pub plugin: bool,
    pub reach: Reach,
}

/// What the verdict rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Basis {
    #[default]
    Nothing,
    /// An exit status that refuses: 2, and on some hosts others too.
    Exit2,
    Json,
    /// A failure that counts as a block.
    Failure,
}

/// Why a decision that the hook gave properly has no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiver {
    Background,
    /// The event cannot block, or not by exit status.
    Event,
    /// Exit 2 with nothing on stdout and "No such file" on stderr passes for a missing script.
    LooksMissing,
    /// The event can block, but takes no notice of exit 2.
    Status,
    /// Exit 2 counts only with a message, and there is none where the host looks.
    Silent,
    /// JSON on stdout decides, whatever the status.
    Outranked,
    /// A Bash hook cannot approve a Monitor command.
    AsBash,
    /// The decision is `defer`, which holds the call only under `claude -p`.
    Deferred,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    /// Never `Depends`. `Unknown` when the decision itself is unknown text.
    pub verdict: Verdict,
    pub basis: Basis,
    /// What the host passes on with a decision: stderr after exit 2, or the JSON's reason.
    pub reason: String,
    pub updated_input: Option<Value>,
    pub updated_output: Option<Value>,
    /// What reaches the model: `additionalContext`, or plain stdout at an event that passes it on.
    pub context: Option<String>,
    pub system_message: Option<String>,
    /// `continue: false`: the turn ends, though a pending call still runs.
    pub ends_turn: bool,
    /// The host counts a hook failure.
    pub failed: bool,
    /// The decision that was lost, and why.
    pub waived: Option<(Verdict, Waiver)>,
    pub flaw: Option<Flaw>,
    /// Unknown text on stdout that could change the verdict. Where stdout is nothing else, the verdict
    /// takes it for plain text.
    pub hangs_on: Option<char>,
}

pub fn read_ending(ending: Ending, terms: Terms) -> Reading {
    match terms.event.host {
        Host::Claude => as_claude_code(ending, terms),
        _ => super::answer::read(ending, terms),
    }
}

fn as_claude_code(ending: Ending, terms: Terms) -> Reading {
    let event = terms.event;
    let mut reading = match ending.exit {
        Exit::Timeout | Exit::NotStarted => Reading { failed: true, ..Reading::default() },
        _ => read_stdout(ending, event),
    };
    match ending.exit {
        Exit::Status(2) => exit_2(&mut reading, ending, terms),
        Exit::Status(0) => {}
        // Valid JSON stands whatever the status, unless failures block.
        _ => reading.failed |= terms.fail_closed || reading.basis != Basis::Json,
    }
    let closed = (terms.fail_closed && event.honours_on_failure())
        || event.failure_blocks
        || (event.timeout_blocks && ending.exit == Exit::Timeout);
    if reading.failed && closed && reading.verdict != Verdict::Block {
        reading = Reading { verdict: Verdict::Block, basis: Basis::Failure, hangs_on: None, ..reading };
        reading.reason = ending.stderr.trim().to_owned();
    }
    if terms.background || (!terms.fail_closed && asks_for_background(ending.stdout)) {
        reading.waive(Waiver::Background);
        (reading.updated_input, reading.updated_output, reading.hangs_on) = (None, None, None);
        // What follows that first line is read line by line.
        if !terms.background {
            (reading.failed, reading.flaw) = (false, None);
        }
    } else if terms.reach == Reach::AsBash {
        reading.updated_input = None;
        if reading.verdict == Verdict::Allow {
            reading.waive(Waiver::AsBash);
        }
    }
    reading
}

impl Reading {
    pub(super) fn waive(&mut self, waiver: Waiver) {
        if self.verdict != Verdict::Pass && self.basis != Basis::Failure {
            self.waived = Some((self.verdict, waiver));
        }
        (self.verdict, self.basis) = (Verdict::Pass, Basis::Nothing);
    }
}

fn exit_2(reading: &mut Reading, ending: Ending, terms: Terms) {
    let ignores = |what| terms.event.ignores.contains(&what);
    let stderr = ending.stderr.to_ascii_lowercase();
    let looks_missing = ending.stdout.trim().is_empty()
        && (stderr.contains("no such file") || stderr.contains("can't open"))
        && (ignores(Ignores::MissingFile) || (terms.plugin && ignores(Ignores::MissingFileInPlugin)));
    if reading.reason.is_empty() || reading.verdict != Verdict::Block {
        reading.reason = ending.stderr.trim().to_owned();
    }
    if !terms.event.exit_2_blocks() || looks_missing {
        if reading.verdict == Verdict::Pass {
            reading.waived =
                Some((Verdict::Block, if looks_missing { Waiver::LooksMissing } else { Waiver::Event }));
            reading.failed |= terms.fail_closed && !looks_missing;
        }
    } else if !(reading.ends_turn && terms.event.block == Block::Continues) {
        (reading.verdict, reading.basis, reading.hangs_on) = (Verdict::Block, Basis::Exit2, None);
    }
}

/// A first line of `{"async": true}` sends the hook to the background.
fn asks_for_background(stdout: &str) -> bool {
    let first = stdout.lines().next().filter(|line| line.contains("\"async\""));
    first
        .and_then(|line| serde_json::from_str::<Value>(line).ok())
        .is_some_and(|value| value["async"] == true)
}

fn read_stdout(ending: Ending, event: &Event) -> Reading {
    let stdout = output::trim(ending.stdout);
    let known = stdout.trim_matches(|c: char| c.is_whitespace() || UNKNOWN_TEXT.contains(&c));
    if known.len() < stdout.len() {
        // Unknown text at either end may be empty, or may spoil or complete the JSON.
        let bare = read_stdout(Ending { stdout: known, ..ending }, event);
        let opens = stdout.starts_with(|c| c == '{' || UNKNOWN_TEXT.contains(&c));
        let closes = stdout.ends_with(|c| c == '}' || UNKNOWN_TEXT.contains(&c));
        if opens && closes && !event.decides.is_empty() {
            let decided =
                bare.verdict != Verdict::Pass || (stdout.starts_with('{') && bare.basis != Basis::Json);
            let verdict = if decided { Verdict::Unknown } else { Verdict::Pass };
            let context = bare.context.or_else(|| event.context.then(|| stdout.to_owned()));
            return Reading { verdict, context, hangs_on: unknown_in(stdout), ..Reading::default() };
        }
    }
    match output::parse(stdout, event) {
        Printed::Json(object) => read_json(&object, ending.stderr, event),
        Printed::Rejected(flaw) => Reading { failed: true, flaw: Some(flaw), ..Reading::default() },
        Printed::Text => Reading {
            context: (event.context && ending.exit == Exit::Status(0) && !stdout.is_empty())
                .then(|| stdout.to_owned()),
            flaw: output::overlooked_text(stdout, ending.stderr)
                .or_else(|| output::overlooked_halt(stdout, event)),
            ..Reading::default()
        },
    }
}

fn read_json(object: &Object, stderr: &str, event: &Event) -> Reading {
    let null = &Value::Null;
    let top = |name: &str| object.get(name).unwrap_or(null);
    let specific = |name: &str| match event.output.iter().any(|field| field == name) {
        true => &top("hookSpecificOutput")[name],
        false => null,
    };
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let some = |values: [&Value; 2]| values.into_iter().find(|value| !value.is_null()).cloned();
    let behavior = specific("decision");
    let mut reading = Reading {
        basis: Basis::Json,
        updated_input: some([specific("updatedInput"), &behavior["updatedInput"]]),
        updated_output: some([specific("updatedToolOutput"), specific("updatedMCPToolOutput")]),
        context: text(specific("additionalContext")),
        system_message: text(top("systemMessage")),
        ends_turn: top("continue") == false,
        ..Reading::default()
    };
    let legacy = if event.decides.contains(&Decides::Decision) { top("decision") } else { null };
    // A `hookSpecificOutput` that is itself unknown text may hold any decision.
    let decisions = [
        (legacy, top("reason")),
        (specific("permissionDecision"), specific("permissionDecisionReason")),
        (&behavior["behavior"], &behavior["message"]),
        (specific("action"), top("reason")),
        (behavior, null),
        (if event.gates_tool() { top("hookSpecificOutput") } else { null }, null),
    ];
    for (word, reason) in decisions {
        let word = word.as_str().unwrap_or("");
        let verdict = verdict_of(word, event);
        if verdict != Verdict::Pass && verdict >= reading.verdict {
            (reading.verdict, reading.hangs_on) = (verdict, unknown_in(word));
            reading.reason = text(reason).or_else(|| text(top("reason"))).unwrap_or_default();
        }
    }
    if reading.ends_turn && event.block == Block::Continues {
        reading.verdict = Verdict::Pass;
    } else if reading.verdict == Verdict::Pass && specific("permissionDecision") == "defer" {
        reading.waived = Some((Verdict::Block, Waiver::Deferred));
    } else if event.block == Block::Nothing && top("decision") == "block" {
        reading.waived = Some((Verdict::Block, Waiver::Event));
    } else {
        reading.flaw = output::overlooked_fields(object, reading.verdict, event);
        if reading.flaw.is_none() && reading.verdict == Verdict::Pass {
            reading.flaw = output::overlooked_text("", stderr);
        }
    }
    reading
}

fn verdict_of(word: &str, event: &Event) -> Verdict {
    let skill_shell = event.is("PreSkillShellCommand");
    match word {
        "block" | "deny" | "decline" => Verdict::Block,
        // Nobody can be asked while a skill expands, and nothing needs approving.
        "ask" | "defer" if skill_shell => Verdict::Block,
        "ask" => Verdict::Ask,
        "allow" | "approve"
            if !skill_shell && (event.gates_tool() || event.decides.contains(&Decides::Permission)) =>
        {
            Verdict::Allow
        }
        _ if unknown_in(word).is_some() => Verdict::Unknown,
        _ => Verdict::Pass,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::{FlawKind, event};

    const DENY: &str = r#"{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "no"}}"#;

    fn read(name: &str, status: i32, stdout: &str, stderr: &str, fail_closed: bool) -> Reading {
        let terms = Terms {
            event: event(name).unwrap(),
            background: false,
            fail_closed,
            plugin: false,
            reach: Reach::Direct,
        };
        read_ending(Ending { exit: Exit::Status(status), stdout, stderr }, terms)
    }

    #[test]
    fn json_decides_whatever_the_status() {
        let denied = read("PreToolUse", 1, DENY, "", false);
        assert_eq!((denied.verdict, denied.reason.as_str(), denied.failed), (Verdict::Block, "no", false));
        assert_eq!(read("PreToolUse", 1, "", "no", false).verdict, Verdict::Pass);
        assert_eq!(read("PreToolUse", 1, "", "no", true).verdict, Verdict::Block);
    }

    #[test]
    fn lost_refusals_say_why() {
        for (stdout, kind, failed) in [
            (format!("checking\n{DENY}"), FlawKind::Noise, false),
            (format!("{{}}\n{DENY}"), FlawKind::Syntax, true),
            (DENY.replace("\"no\"", "null"), FlawKind::Schema, true),
            (r#"{"decision": "deny"}"#.into(), FlawKind::Schema, true),
            (r#"{"permissionDecision": "deny"}"#.into(), FlawKind::Misplaced, false),
            (r#"{"block": true}"#.into(), FlawKind::Misplaced, false),
        ] {
            let reading = read("PreToolUse", 0, &stdout, "", false);
            let flaw = reading.flaw.unwrap();
            assert_eq!((reading.verdict, reading.failed), (Verdict::Pass, failed), "{stdout}");
            assert_eq!((flaw.kind, flaw.meant), (kind, Some(Verdict::Block)), "{stdout}");
        }
    }

    #[test]
    fn a_stop_gate_that_looks_missing_gives_way() {
        let reading = read("Stop", 2, "", "lint: No such file or directory", false);
        assert_eq!(
            (reading.verdict, reading.waived),
            (Verdict::Pass, Some((Verdict::Block, Waiver::LooksMissing)))
        );
    }

    #[test]
    fn unknown_text_matters_only_where_it_could_decide() {
        let verdict = |stdout: String| read("PreToolUse", 0, &stdout, "", false).verdict;
        assert_eq!(verdict(DENY.replace("\"no\"", "\u{F0000}")), Verdict::Block);
        assert_eq!(verdict(DENY.replace("deny", "\u{F0000}")), Verdict::Unknown);
        assert_eq!(verdict(format!("\u{F0000}\n{DENY}")), Verdict::Unknown);
        assert_eq!(verdict("branch \u{F0000}".into()), Verdict::Pass);
    }
}
