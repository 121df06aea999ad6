//! Tools, launches and clients in a platform's own source.

mod clients;
mod frameworks;
mod gateways;
mod launches;
mod tools;
mod uncovered;

use serde_json::{Value, json};

use crate::support::Repo;

fn repo(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    for (path, text) in files {
        repo.file(path, text);
    }
    repo
}

/// Gives the project a guard that refuses shell commands with these words in them.
fn guard(repo: &Repo, words: &str, allow: &[&str]) {
    let command =
        format!("if grep -q '{words}'; then echo 'Refused: {words} is for the pipeline.' >&2; exit 2; fi");
    let hooks =
        json!({"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}]});
    repo.settings(json!({"permissions": {"allow": allow}, "hooks": hooks}));
}

/// Each finding of one rule as `severity path:line`.
fn reported(repo: &Repo, rule: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    repo.findings(rule)
        .iter()
        .map(|found| format!("{} {}:{}", text(&found["severity"]), text(&found["path"]), found["line"]))
        .collect()
}
