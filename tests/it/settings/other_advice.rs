//! Rules speak in the terms of the host that they judge.

use serde_json::{Value, json};

use crate::support::Repo;

fn grouped(repo: &Repo, file: &str, hooks: &[(&str, &str)]) {
    let entry = |(event, command): &(&str, &str)| {
        ((*event).to_owned(), json!([{"hooks": [{"type": "command", "command": command}]}]))
    };
    repo.file(file, json!({"hooks": hooks.iter().map(entry).collect::<serde_json::Map<_, _>>()}).to_string());
}

fn on_copilot(commands: &[&str]) -> Repo {
    let hooks: Vec<Value> =
        commands.iter().map(|command| json!({"type": "command", "bash": command})).collect();
    let repo = Repo::new();
    repo.file(".github/hooks/hooks.json", json!({"version": 1, "hooks": {"preToolUse": hooks}}).to_string());
    repo
}

fn help(repo: &Repo, rule: &str) -> String {
    repo.findings(rule)[0]["help"].as_str().unwrap().to_owned()
}

#[test]
fn a_host_that_cannot_ask_is_not_advised_to() {
    let guard = "c=$(jq -r .tool_input.command); [[ $c == *PRETTY_PLEASE* ]] && exit 0; \
                 [[ $c == *dropdb* ]] && { echo No >&2; exit 2; }; exit 0";
    let (codex, gemini) = (Repo::new(), Repo::new());
    grouped(&codex, ".codex/hooks.json", &[("PreToolUse", guard)]);
    grouped(&gemini, ".gemini/settings.json", &[("BeforeTool", guard)]);
    assert!(help(&codex, "escape-hatch").starts_with("Remove the exception"));
    assert!(help(&gemini, "escape-hatch").contains(r#""decision": "ask""#));
}

#[test]
fn a_rider_is_put_in_the_hosts_own_field() {
    let approver = |test: &str| {
        let allow = r#"echo '{"permissionDecision": "allow"}'"#;
        on_copilot(&[&format!("c=$(jq -r .toolArgs.command); [[ $c == {test} ]] && {allow}; exit 0")])
    };
    let counts = ["'git status'", "'git status'*"].map(|test| approver(test).findings("blanket-allow").len());
    assert_eq!(counts, [0, 1]);
}

#[test]
fn hooks_that_run_one_at_a_time_do_not_race() {
    let repo = on_copilot(&["true", "true; true", "echo a > state", "echo b > state"]);
    assert_eq!(repo.findings("write-race"), Vec::<Value>::new());
}

#[test]
fn evidence_is_weak_where_the_event_also_follows_a_failure() {
    let gate = "c=$(jq -r .tool_input.command); [[ $c == 'git commit'* && ! -f .tested ]] && \
                { echo 'Run `npm test` first.' >&2; exit 2; }; exit 0";
    let recorder = "c=$(jq -r .tool_input.command); [[ $c == 'npm test' ]] && touch .tested; exit 0";
    let count = |file: &str| {
        let repo = Repo::new();
        grouped(&repo, file, &[("PreToolUse", gate), ("PostToolUse", recorder)]);
        repo.findings("weak-evidence").len()
    };
    assert_eq!([".claude/settings.json", ".codex/hooks.json"].map(count), [0, 1]);
}

#[test]
fn a_missing_script_says_what_follows_on_each_host() {
    let repo = on_copilot(&["true"]);
    repo.hook("PreToolUse", "Bash", "\"$CLAUDE_PROJECT_DIR\"/gone.sh");
    let message = repo.findings("missing-script")[0]["message"].to_string();
    assert!(message.contains("goes ahead; on Copilot") && message.contains("blocks every"), "{message}");
}

#[test]
fn advice_on_a_name_also_mends_the_form() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash(git commit.*)", "exit 2");
    assert!(help(&repo, "dead-matcher").contains("Bash(git commit*)"));
    repo.settings(json!({"hooks": {"stop": [{"command": "exit 2"}]}}));
    assert!(help(&repo, "unknown-event").contains("become groups"));
    assert_eq!(repo.findings("unknown-event")[0]["fixable"], false);
}

/// As measured with a server `my-docs` that has a tool `save-note`.
#[test]
fn codex_writes_a_hyphen_in_an_mcp_name_as_an_underscore() {
    let matching = |matcher: &str| {
        let repo = Repo::new();
        let hooks =
            json!([{"matcher": matcher, "hooks": [{"type": "command", "command": "echo No >&2; exit 2"}]}]);
        repo.file(".codex/config.toml", "[mcp_servers.my-docs]\ncommand = 'docs'\n")
            .file(".codex/hooks.json", json!({"hooks": {"PreToolUse": hooks}}).to_string());
        repo.findings("dead-matcher")
    };
    assert_eq!(matching("mcp__my_docs__.*"), Vec::<Value>::new());
    assert_eq!(matching("mcp__my-docs__save-note")[0]["help"], "Write `mcp__my_docs__save_note`.");
}

#[test]
fn a_hook_that_complains_of_its_set_up_refuses_nothing() {
    let saying = |message: &str| {
        let (repo, command) = (Repo::new(), format!("echo '{message}' >&2; exit 2"));
        let hooks = json!({"postToolUse": [{"type": "command", "bash": command}]});
        repo.file(".github/hooks/hooks.json", json!({"version": 1, "hooks": hooks}).to_string());
        repo.findings("cannot-block").len()
    };
    assert_eq!((saying("The tests are red."), saying("AUDIT_REPO is not set.")), (1, 0));
}

#[test]
fn a_tool_name_of_some_other_agent_is_dead_on_gemini() {
    for (matcher, dead) in
        [("write_to_file|replace_file_content", 1), (".*run_command.*", 1), ("write_file", 0)]
    {
        let (repo, hook) = (Repo::new(), json!({"type": "command", "command": "echo No >&2; exit 2"}));
        repo.file(
            ".gemini/settings.json",
            json!({"hooks": {"BeforeTool": [{"matcher": matcher, "hooks": [hook]}]}}).to_string(),
        );
        assert_eq!(repo.findings("dead-matcher").len(), dead, "{matcher}");
    }
}

#[test]
fn a_stop_gate_means_to_refuse_whatever_it_says_has_failed() {
    let (repo, hook) =
        (Repo::new(), json!({"type": "command", "bash": "echo 'The build failed to link.' >&2; exit 2"}));
    repo.file(".github/hooks/hooks.json", json!({"version": 1, "hooks": {"agentStop": [hook]}}).to_string());
    assert_eq!(repo.findings("cannot-block").len(), 1);
}
