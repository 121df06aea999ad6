//! Layers, the host's contract, and the rules of loading and selection.

mod discovery;
mod host;
mod layers;
mod load;
mod other_advice;
mod other_hosts;
mod permissions;
mod promises;
mod select;

use serde_json::{Value, json};

use crate::support::Repo;

fn handler(command: &str) -> Value {
    json!({"type": "command", "command": command})
}

/// Settings with one Bash hook.
fn bash_hook(command: &str) -> Value {
    json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [handler(command)]}]}})
}

/// One field of each item, as text.
fn column(items: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    items.as_array().unwrap().iter().map(|item| text(&item[field])).collect()
}

fn severities(repo: &Repo, rule: &str) -> Vec<String> {
    column(&repo.findings(rule).into(), "severity")
}
