//! Exported layers, and what single events promise to plugins and settings.

use serde_json::json;

use super::{bash_hook, handler, severities};
use crate::support::Repo;

const REFUSES: &str = "#!/bin/sh\necho no >&2; exit 2\n";

#[test]
fn an_exported_layer_keeps_its_scripts() {
    for (flag, export, folder, file, command) in [
        ("--managed", "../x", "../x", "managed-settings.json", "/etc/claude-code/guard.sh"),
        ("--etc", "../x", "../x/claude-code", "managed-settings.json", "/etc/claude-code/guard.sh"),
        ("--user", "../x", "../x", "settings.json", "~/.claude/guard.sh"),
        ("--home", "../x", "../x/.claude", "settings.json", "sh \"$HOME/.claude/guard.sh\""),
    ] {
        let repo = Repo::new();
        repo.file(&format!("{folder}/{file}"), bash_hook(command).to_string())
            .script(&format!("{folder}/guard.sh"), REFUSES);
        let answer = repo.json(&["explain", "--call", "Bash(ls)", flag, export]);
        assert_eq!(answer["hooks"][0]["outcomes"][0]["message"], "no", "{flag}: {answer}");
    }
}

#[test]
fn a_scanned_hook_cannot_read_the_rest_of_an_exported_home() {
    let repo = Repo::new();
    repo.file("../x/.claude/.credentials.json", "hunter2").hook(
        "PreToolUse",
        "Bash",
        "cat ~/.claude/.credentials.json >&2; exit 2",
    );
    assert!(!repo.run(&["explain", "--call", "Bash(ls)", "--home", "../x"]).stdout.contains("hunter2"));
}

#[test]
fn a_plugin_cannot_make_the_end_of_a_session_wait() {
    let repo = Repo::new();
    let slow = json!({"type": "command", "command": "sleep 3; date >> log", "timeout": 15});
    let hooks = json!({"hooks": {"SessionEnd": [{"hooks": [slow]}]}});
    repo.settings(hooks.clone());
    assert!(repo.findings("timeout-too-short").is_empty());
    repo.file("p/.claude-plugin/plugin.json", r#"{"name": "p"}"#)
        .file("p/hooks/hooks.json", hooks.to_string());
    assert_eq!(severities(&repo, "timeout-too-short"), ["error"]);
}

#[test]
fn a_child_session_repeats_the_hook_unless_it_is_kept_out() {
    for (command, repeats) in [
        ("claude -p hi", true),
        ("[ \"$(jq -r .stop_hook_active)\" = true ] && exit 0; claude -p hi", true),
        ("claude --bare -p hi", false),
        ("cd /tmp && claude -p hi", false),
        ("claude --version", false),
        ("[ -e /tmp/lock ] && exit 0; touch /tmp/lock; claude -p hi; rm /tmp/lock", false),
    ] {
        let repo = Repo::new();
        repo.settings(json!({"hooks": {"Stop": [{"hooks": [handler(command)]}]}}));
        assert_eq!(!repo.findings("hook-recursion").is_empty(), repeats, "{command}");
    }
}
