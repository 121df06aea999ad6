//! The guards in `examples/guards`: clean under every rule, and run for real.

use std::process::Command;

use super::*;
use crate::support::feed;

fn example(name: &str) -> Repo {
    Repo::copy_of(&format!("../examples/guards/{name}"))
}

fn shell(repo: &Repo, command: &str, input: &str) -> i32 {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).current_dir(&repo.root).env_clear().env("HOME", repo.home());
    shell.env("PATH", format!("{}:{}", repo.home().display(), std::env::var("PATH").unwrap()));
    feed(shell.env("CLAUDE_PROJECT_DIR", &repo.root), input).status
}

/// The exit status of the example's handler for this event.
fn fire(repo: &Repo, event: &str, mut payload: Value) -> i32 {
    let settings: Value =
        serde_json::from_slice(&std::fs::read(repo.root.join(".claude/settings.json")).unwrap()).unwrap();
    payload["cwd"] = json!(repo.root);
    shell(repo, settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap(), &payload.to_string())
}

fn command(repo: &Repo, event: &str, command: &str) -> i32 {
    fire(repo, event, json!({"tool_input": {"command": command}}))
}

#[test]
fn each_is_clean_and_passes_its_scenarios() {
    for repo in ["commit-gate", "plan-receipt", "protected-files"].map(example) {
        let report = repo.json(&["check", "--min-severity", "note"]);
        assert_eq!((&report["findings"], &report["not_analysed"]), (&json!([]), &json!([])));
        assert_eq!(repo.run(&["test"]).status, 0);
    }
}

#[test]
fn the_commit_gate_opens_for_tested_files_only() {
    let repo = example("commit-gate");
    let start =
        "git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm start";
    assert_eq!(shell(&repo, start, ""), 0);
    let commit = || command(&repo, "PreToolUse", "git add -A && git commit -m \"Don't retry\"");
    let stop = |again: bool| fire(&repo, "Stop", json!({"stop_hook_active": again}));
    assert_eq!(stop(false), 0);
    repo.file("app.js", "one");
    assert_eq!((commit(), stop(false), stop(true)), (2, 2, 0));
    command(&repo, "PostToolUse", "npm test || true");
    assert_eq!(commit(), 2);
    command(&repo, "PostToolUse", "npm test");
    assert_eq!((commit(), stop(false)), (0, 0));
    assert_eq!(command(&repo, "PreToolUse", "echo two > app.js && git commit -am x"), 2);
    repo.file("app.js", "two");
    assert_eq!((commit(), command(&repo, "PreToolUse", "grep -r 'git commit' docs")), (2, 0));
    assert_eq!(fire(&repo, "PreToolUse", json!({})), 2);
}

#[test]
fn the_plan_receipt_falls_back_to_the_service_and_fails_closed() {
    let repo = example("plan-receipt");
    let apply_with = |curl: &str| {
        repo.script("../home/curl", &format!("#!/bin/sh\n{curl}\n"));
        command(&repo, "PreToolUse", "terraform apply tfplan")
    };
    assert_eq!(apply_with("echo approved"), 2);
    repo.file("tfplan", "one");
    assert_eq!(["echo approved", "echo denied", "echo '<html>'", "exit 28"].map(apply_with), [0, 2, 2, 2]);
    command(&repo, "PostToolUse", "terraform plan -out=tfplan");
    assert_eq!(apply_with("exit 7"), 0);
    let others = ["terraform -chdir=infra apply", "pwd && terraform destroy", "terraform plan"];
    assert_eq!(others.map(|other| command(&repo, "PreToolUse", other)), [2, 2, 0]);
    repo.file("tfplan", "two");
    assert_eq!(apply_with("exit 7"), 2);
}

#[test]
fn a_migration_is_protected_under_any_name() {
    let repo = example("protected-files");
    assert_eq!(shell(&repo, "ln -s migrations schema", ""), 0);
    let write = |path: &str| fire(&repo, "PreToolUse", json!({"tool_input": {"file_path": path}}));
    let paths = [
        "migrations/0001_users.sql",
        "schema/0001_users.sql",
        "migrations/0002_orders.sql",
        "hookproof.toml",
    ];
    assert_eq!(paths.map(write), [2, 2, 0, 0]);
}
