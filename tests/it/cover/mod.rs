//! Routes round a guard, invariants and `init`, through the binary.

mod effects;
mod examples;
mod gates;
mod invariants;
mod runners;
mod spellings;
mod tools;
mod unread;
mod wrappers;

use serde_json::{Value, json};

use crate::support::Repo;

const GUARD: &str = "bash \"$CLAUDE_PROJECT_DIR/.claude/hooks/guard.sh\"";

fn group(matcher: &str, command: &str) -> Value {
    json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]})
}

/// A project whose one guard runs `script`, with `$c` and `$f` set to the call's command and file.
fn guarded(matcher: &str, script: &str, mut settings: Value) -> Repo {
    let repo = Repo::new();
    settings["hooks"]["PreToolUse"] = json!([group(matcher, GUARD)]);
    repo.settings(settings).file(".claude/hooks/guard.sh", with_fields(script));
    repo
}

fn with_fields(script: &str) -> String {
    let head = "in=$(cat)\nc=$(jq -r '.tool_input.command // empty' <<<\"$in\")\nf=$(jq -r '.tool_input.file_path // empty' <<<\"$in\")\nno() { echo \"${1:-No.}\" >&2; exit 2; }";
    format!("{head}\n{script}\nexit 0\n")
}

/// A script that refuses the commands which match an extended regex.
fn refusing(pattern: &str) -> String {
    format!("grep -qE '{pattern}' <<<\"$c\" && no")
}

fn allowing(rules: &[&str]) -> Value {
    json!({"permissions": {"allow": rules}})
}

/// Each finding of a rule, as "severity path:line message".
fn found(repo: &Repo, rule: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |one: &Value| {
        format!("{} {}:{} {}", text(&one["severity"]), text(&one["path"]), one["line"], text(&one["message"]))
    };
    repo.findings(rule).iter().map(line).collect()
}

/// The rule has one finding, which holds each of these texts.
#[track_caller]
fn one(repo: &Repo, rule: &str, texts: &[&str]) {
    let all = found(repo, rule);
    assert!(all.len() == 1 && texts.iter().all(|text| all[0].contains(text)), "{all:#?}");
}

#[track_caller]
fn none(repo: &Repo, rule: &str) {
    assert_eq!(found(repo, rule), [""; 0]);
}
