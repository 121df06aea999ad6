//! The rules of the guard stage: for each way to go wrong, the finding and its nearest miss.

mod failure;
mod faults;
mod hidden;
mod input;
mod ledger;
mod meant;
mod quiet;
mod refusal;
mod shown;
mod slips;
mod undone;

use serde_json::Value;

use crate::support::Repo;

pub const GUARD: &str = "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/guard.sh";
pub const COMMAND: &str = "cmd=$(jq -r '.tool_input.command // empty')\n";

/// A project whose one hook is this bash script.
pub fn shell(event: &str, matcher: &str, body: &str) -> Repo {
    let repo = Repo::new();
    repo.hook(event, matcher, GUARD)
        .script(".claude/hooks/guard.sh", &format!("#!/usr/bin/env bash\n{body}\n"));
    repo
}

/// A Bash guard that has the command in `$cmd`.
pub fn on_command(body: &str) -> Repo {
    shell("PreToolUse", "Bash", &format!("{COMMAND}{body}"))
}

/// A Bash guard in Python that has the command in `cmd`, on line 3.
pub fn python(body: &str) -> Repo {
    let repo = Repo::new();
    let head =
        "import json, os, shlex, subprocess, sys\ncmd = json.load(sys.stdin)['tool_input']['command']\n";
    repo.hook("PreToolUse", "Bash", "python3 \"$CLAUDE_PROJECT_DIR\"/guard.py")
        .file("guard.py", format!("{head}{body}\n"));
    repo
}

/// A hook in JavaScript.
pub fn node(event: &str, matcher: &str, script: &str) -> Repo {
    let repo = Repo::new();
    repo.hook(event, matcher, "node \"$CLAUDE_PROJECT_DIR\"/guard.js").file("guard.js", script);
    repo
}

/// A Bash guard in JavaScript that has the command in `cmd`.
pub fn node_on_command(body: &str) -> Repo {
    let head = "const cmd = JSON.parse(require('fs').readFileSync(0, 'utf8')).tool_input.command;";
    node("PreToolUse", "Bash", &format!("{head}\n{body}\n"))
}

pub fn stop_gate(body: &str) -> Repo {
    shell("Stop", "", &format!("[ \"$(jq -r .stop_hook_active)\" = true ] && exit 0\n{body}"))
}

/// The severities of a rule's findings.
pub fn severities(repo: &Repo, rule: &str) -> Vec<String> {
    repo.findings(rule).iter().map(|finding| finding["severity"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
pub fn only(repo: &Repo, rule: &str) -> Value {
    let mut findings = repo.findings(rule);
    assert_eq!(findings.len(), 1, "{findings:#?}");
    findings.remove(0)
}

#[track_caller]
pub fn assert_says(finding: &Value, words: &str) {
    assert!(finding["message"].as_str().unwrap().contains(words), "{finding:#}");
}

#[track_caller]
pub fn assert_none(repo: &Repo, rule: &str) {
    assert_eq!(repo.findings(rule), Vec::<Value>::new());
}
